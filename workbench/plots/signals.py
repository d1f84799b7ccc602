"""rpm, road speed and other signals over the time of their recording."""

import numpy as np

from workbench.drawing.spec import Axis, Line, Plot, Role
from workbench.engine.signals.result import Signals, Trace
from workbench.plots.sound import time_axis


def signal_name(found: Signals, trace: Trace) -> str:
    """What a trace is called in a plot or a menu."""
    if trace is found.best_rpm:
        return f"Engine speed, from {'the log' if trace.source == 'log' else _source(trace)}"
    return "Road speed" if trace is found.best_speed else trace.name


def signal_plot(trace: Trace, name: str, span_s: tuple[float, float], late_s: float = 0.0) -> Plot:
    """The trace within a span, drawn `late_s` later than it lies."""
    times_s, values = trace.signal.times_s + late_s, trace.signal.values
    first, last = np.searchsorted(times_s, span_s)
    inside = slice(max(first - 1, 0), last + 1)
    line = Line(times_s[inside], values[inside], colour=Role.ACCENT)
    return Plot("", time_axis(*span_s), Axis(name, trace.unit), [line])


def _source(trace: Trace) -> str:
    return "the sound" if trace.source == "sound" else trace.name
