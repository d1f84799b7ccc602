"""Which plots a picture is shown in, and how high each is."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workbench.core.units import reference
from workbench.drawing.spec import Axis, Image, Line, Plot, Role
from workbench.engine.inspect.picture import Picture
from workbench.engine.signals.result import Trace
from workbench.plots import sound
from workbench.plots.signals import signal_plot

MOST_SPECTROGRAMS = 3  # more channels than this share a plot, as its lanes


@dataclass(frozen=True)
class Pane:
    """One of the plots, and its channels in the order of their places on its y axis."""

    kind: Literal["waveform", "spectrogram", "lanes", "curve", "signal", "closer"]
    plot: Plot
    channels: tuple[int, ...] = ()
    height: float = 1.0
    trace: Trace | None = None  # of a signal


def curve_pane(plot: Plot) -> Pane:
    """A curve over time. A heatmap needs more height than a line."""
    return Pane("curve", plot, height=2.4 if plot.y.categories else 1.4)


def signal_pane(trace: Trace, name: str, duration_s: float, late_s: float, is_placed: bool) -> Pane:
    """A signal's lane, whose scale holds still while it is dragged. Its top is for its name."""
    plot = signal_plot(trace, name, (0.0, duration_s), late_s)
    values = trace.signal.values
    known = values[np.isfinite(values)]
    if trace.source != "log" or is_placed:
        inside = trace.signal.at(np.clip(trace.signal.times_s, 0, duration_s))
        known = inside[np.isfinite(inside)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    reach = max(high - low, abs(high) / 20) or 1.0
    y = Axis("", trace.unit, limits=(low - 0.1 * reach, low + 1.25 * reach))
    if is_placed:
        return Pane("signal", replace(plot, title=name, y=y), height=1.0, trace=trace)
    marks = [
        replace(m, dash="dashed", colour=Role.WARNING) for m in plot.marks if isinstance(m, Line)
    ]
    title = f"{name}: not lined up. Drag the curve into place."
    return Pane("signal", Plot(title, plot.x, y, marks), height=1.0, trace=trace)


def closer_pane(name: str, shown: Plot | str) -> Pane:
    """A closer look at the selection, or what is said in its place."""
    if isinstance(shown, str):
        plot = Plot(f"{name}: {shown}", Axis(), Axis(limits=(-0.5, 0.5), categories=[""]), [])
        return Pane("closer", plot, height=0.6)
    is_image = isinstance(shown.marks[0], Image)
    title = f"{name}: {shown.note}" if shown.note else name
    return Pane("closer", replace(shown, title=title), height=6.0 if is_image else 2.5)


def panes_of(
    picture: Picture, axis: Axis, display: sound.Display, tops_db: dict[str, float], lines: float
) -> list[Pane]:
    """The waveform, then the spectrograms, in the height of so many lines of text.

    A lane needs a line for its name, so the waveforms give way where there is no room for both.
    """
    channels, panes = picture.view.channels, []
    is_tight = len(channels) > MOST_SPECTROGRAMS and lines < 2.5 * len(channels)
    if (display.waveform and not is_tight) or picture.spectrogram is None:
        height = max(1 + 0.12 * (len(channels) - 1), 0.55 * len(channels))
        panes.append(Pane("waveform", sound.waveform_plot(picture), channels, height))
    if picture.spectrogram is None:
        return panes
    plots = sound.spectrogram_plots(picture, axis, display, tops_db)
    by_channel, height = dict(zip(channels, plots, strict=True)), max(3.2 / len(channels), 0.75)
    if len(channels) <= MOST_SPECTROGRAMS:
        return [*panes, *(Pane("spectrogram", p, (c,), height) for c, p in by_channel.items())]
    units = [reference(each.unit).level_unit for each in picture.channels]
    for unit in dict.fromkeys(units):
        group = tuple(c for c, own in zip(channels, units, strict=True) if own == unit)
        plot = sound.in_lanes([by_channel[each] for each in group])
        panes.append(Pane("lanes", plot, group[::-1], height * len(group)))
    return panes
