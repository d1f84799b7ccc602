"""Drawing a recording, and saving it as heard."""

from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name

from workbench.api.arguments import ModelLike, as_model, one_clip
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.drawing.spec import Axis, Figure, Plot
from workbench.engine.inspect.listening import Listening, Part, save_heard
from workbench.engine.inspect.picture import FFT_SIZES, MAX_STACKED, Picture, Pictures, View
from workbench.engine.inspect.pyramid import build_pyramids
from workbench.engine.inspect.reader import Reader
from workbench.plots import sound

COLUMNS, ROWS = 1200, 400  # few enough that a printed page keeps every one


@dataclass(frozen=True)
class Curve:
    """`job` names a function of a clip, a model and a progress handle that gives a plot."""

    title: str
    job: str
    about: str
    needs_model: bool = False


CURVES = {
    "level": Curve("Level", "measurement:level_curve", "The time-weighted level."),
    "loudness": Curve(
        "Loudness", "measurement:loudness_curve", "ISO 532-1. It needs a calibration."
    ),
    "tilt": Curve("Spectral slope", "speech:tilt_curve", "How the spectrum rises or falls."),
    "entropy": Curve("Entropy", "speech:entropy_curve", "How evenly the spectrum is spread."),
    "flatness": Curve("Flatness", "speech:flatness_curve", "High for noise and low for tones."),
    "energy-ratio": Curve("Energy ratio", "speech:energy_ratio_curve", "High band against low."),
    "features": Curve("Features", "speech:feature_heatmap", "The features of each frame."),
    "scores": Curve("Class scores", "recognition:score_curve", "Each class's score.", True),
}


def spectrogram_figure(
    recording: str | Path | Clip,
    *,
    all_channels: bool = False,
    scale: sound.FrequencyScale = "linear",
    fft_size: int = 1024,
    range_db: float | None = None,
    top_db: float | None = None,
    above_background: bool = False,
    progress: Progress = SILENT,
) -> Figure:
    """Spectrograms in which each pixel holds its highest level. A `Clip` narrows time and band."""
    clip = one_clip(recording)
    if fft_size not in FFT_SIZES:
        raise InputError(
            f"{fft_size} is not an FFT size. Give one of {', '.join(map(str, FFT_SIZES))}."
        )
    display = sound.Display(scale, fft_size, top_db=top_db, above_background=above_background)
    if range_db is not None:
        display = replace(display, range_db=range_db, background_range_db=range_db)
    with Reader(clip, progress) as reader:
        axis = _narrowed(sound.frequency_axis(scale, reader.info.rate_hz, fft_size), clip)
        view = replace(
            _view(reader, all_channels),
            row_edges_hz=sound.row_edges_hz(axis, ROWS),
            fft_size=fft_size,
            above_background=above_background,
        )
        picture = _exact(reader, view, progress)
    plots = sound.spectrogram_plots(picture, axis, display, sound.top_levels_db(picture))
    return Figure(clip.name, plots, link_x=True)


def waveform_figure(
    recording: str | Path | Clip, *, all_channels: bool = False, progress: Progress = SILENT
) -> Figure:
    """Waveforms that keep every peak, however long the recording."""
    clip = one_clip(recording)
    with Reader(clip, progress) as reader:
        view = _view(reader, all_channels)
        _exact(reader, view, progress)
        alone = [_exact(reader, replace(view, channels=(c,)), progress) for c in view.channels]
    return Figure(clip.name, [sound.waveform_plot(each) for each in alone], link_x=True)


def curve_plot(
    recording: str | Path | Clip,
    kind: str,
    model: ModelLike | None = None,
    progress: Progress = SILENT,
) -> Plot:
    """One of `CURVES` over time."""
    if kind not in CURVES:
        raise InputError(f"There is no curve {kind!r}. Choose {', '.join(CURVES)}.")
    if model is None and CURVES[kind].needs_model:
        raise InputError(f"The {kind} curve needs a model. Train one, or give its file.")
    loaded = None if model is None else as_model(model)
    job = resolve_name(f"workbench.api.{CURVES[kind].job}")
    plot: Plot = job(one_clip(recording), loaded, progress=progress)
    return plot


def save_sound(
    recording: str | Path | Clip,
    path: str | Path,
    *,
    speed: float = 1.0,
    keep_pitch: bool = True,
    part: Part = "all",
    gain_db: float = 0.0,
    without: Clip | None = None,
    progress: Progress = SILENT,
) -> Path:
    """Write a WAV of what the window would play. A `Clip` narrows time and band."""
    listening = Listening(speed, keep_pitch, part, gain_db, without)
    return save_heard(one_clip(recording), listening, Path(path), progress)


def _view(reader: Reader, all_channels: bool) -> View:
    every = tuple(range(len(reader.channels)))
    if all_channels and len(every) > MAX_STACKED:
        raise InputError(
            f"{reader.clip.path}: has {len(every)} channels, and a figure holds {MAX_STACKED}. "
            "Choose a channel."
        )
    start_s, end_s = (at / reader.info.rate_hz for at in reader.frames_of(reader.clip))
    return View(
        start_s, end_s, every if all_channels else reader.usual_channels(reader.clip), COLUMNS
    )


def _narrowed(axis: Axis, clip: Clip) -> Axis:
    assert axis.limits is not None
    low_hz, high_hz = (
        clip.low_hz or axis.limits[0],
        min(clip.high_hz or axis.limits[1], axis.limits[1]),
    )
    if not 0 <= low_hz < high_hz:
        raise InputError(
            f"{clip.path}: has nothing in that band. Give one within 0 to {axis.limits[1]:g} Hz."
        )
    return replace(axis, limits=(low_hz, high_hz))


def _exact(reader: Reader, view: View, progress: Progress) -> Picture:
    picture = Pictures(reader).picture(view, progress=progress)
    if not picture.provisional:
        return picture
    build_pyramids(reader.clip, view.channels, view.fft_size, progress)
    return Pictures(reader).picture(view, progress=progress)
