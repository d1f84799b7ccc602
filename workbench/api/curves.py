"""The curves that can be drawn over the time of one recording."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.drawing.spec import Plot
from workbench.engine.measure.job import measure_channel
from workbench.engine.measure.limits import Measurements
from workbench.engine.signals.job import signals_of
from workbench.engine.spectra.history import followed
from workbench.engine.speech.curves import Cue, cue_curves, feature_curves
from workbench.plots.measurement import level_plot, loudness_plot
from workbench.plots.signals import signal_name, signal_plot
from workbench.plots.slopes import slope_curve_plot
from workbench.plots.speech_time import cue_plot, feature_plot
from workbench.project.model_file import Model


class Curve(NamedTuple):
    title: str
    draw: Callable[[Clip, Model | None, Progress], Plot]
    about: str
    uses_model: bool = False
    needs_model: bool = False


def _level(clip: Clip, _: Model | None, progress: Progress) -> Plot:
    return level_plot(Measurements([measure_channel(clip, ["levels"], progress=progress)]))


def _loudness(clip: Clip, _: Model | None, progress: Progress) -> Plot:
    row = measure_channel(clip, ["loudness", "events"], progress=progress)
    return loudness_plot(Measurements([row]))


def _tilt(clip: Clip, _: Model | None, progress: Progress) -> Plot:
    return slope_curve_plot(followed(clip, progress))


def _cue(name: Cue, clip: Clip, _: Model | None, progress: Progress) -> Plot:
    return cue_plot(cue_curves(clip, name, progress), name)


def _features(clip: Clip, model: Model | None, progress: Progress) -> Plot:
    return feature_plot(feature_curves(clip, model, progress))


def signal_curve(name: str, clip: Clip, progress: Progress) -> Plot:
    """The `rpm`, the `speed`, or the signal of this name."""
    found = signals_of(clip, progress.muted(), also=[name])
    if name in ("rpm", "speed"):
        found.needed_shaft() if name == "rpm" else found.needed_speed()
    trace = {"rpm": found.best_rpm, "speed": found.best_speed}.get(name) or found.named(name)
    if trace is None:
        names = ", ".join([*CURVES, "rpm", "speed", *(each.name for each in found.traces[:30])])
        raise InputError(f"There is no curve {name!r}. Choose {names}.")
    for note in found.notes:
        progress.warn(note)
    span_s = clip.start_s or 0.0, min(clip.end_s or found.duration_s, found.duration_s)
    if span_s[0] >= span_s[1]:
        raise InputError(f"{clip.path}: has no such span. Give one within {found.duration_s:g} s.")
    plot = signal_plot(trace, signal_name(found, trace), span_s)
    return replace(plot, title=clip.name)


def _scores(clip: Clip, model: Model | None, progress: Progress) -> Plot:
    from workbench.api.recognition import score_curve  # which the window need not load to start

    return score_curve(clip, model, progress)


CURVES = {
    "level": Curve("Level", _level, "The time-weighted level."),
    "loudness": Curve("Loudness", _loudness, "ISO 532-1. It needs a calibration."),
    "tilt": Curve("Spectral slope", _tilt, "How the spectrum rises or falls."),
    "entropy": Curve("Entropy", partial(_cue, "entropy"), "How evenly the spectrum is spread."),
    "flatness": Curve("Flatness", partial(_cue, "flatness"), "High for noise and low for tones."),
    "energy-ratio": Curve("Energy ratio", partial(_cue, "energy ratio"), "High band against low."),
    "features": Curve("Features", _features, "The features of each frame.", uses_model=True),
    "scores": Curve(
        "Class scores", _scores, "Each class's score.", uses_model=True, needs_model=True
    ),
}
