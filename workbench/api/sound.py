"""Drawing a recording, and saving it as heard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from workbench.api import analysis
from workbench.api.analysis import Analysis
from workbench.api.arguments import ModelLike, one_clip
from workbench.api.curves import CURVES, signal_curve
from workbench.audio.formats import beginning_of
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.drawing.spec import Axis, Figure, Plot, as_figure
from workbench.engine.clips.dataset import Source
from workbench.engine.inspect.listening import Listening, Part, save_heard
from workbench.engine.inspect.picture import MAX_STACKED, Picture, Pictures, View
from workbench.engine.inspect.pyramid import build_pyramids
from workbench.engine.inspect.reader import Reader
from workbench.engine.inspect.short_sounds import check_fft_size
from workbench.engine.orders.listening import order_filter
from workbench.engine.settings import about
from workbench.plots import sound
from workbench.project.model_file import Model
from workbench.project.result import Result

COLUMNS, ROWS = 1200, 400  # few enough that a printed page keeps every one
BEGINNING_S = 30

_AllChannels = Annotated[bool, about("Stack every channel")]


@dataclass(frozen=True, eq=False)
class Drawing(Result):
    """A result that is no more than its figure."""

    shown: Figure


def _spectrogram(
    clip: Clip,
    *,
    all_channels: _AllChannels = False,
    low_hz: Annotated[float | None, about("The lowest frequency shown", 0)] = None,
    high_hz: Annotated[float | None, about("The highest frequency shown", 0)] = None,
    scale: Annotated[sound.FrequencyScale, about("Of frequency")] = "linear",
    fft_size: Annotated[int, about("A power of two, 64 to 16384")] = 1024,
    range_db: Annotated[float | None, about("What the colours cover", 1, 300)] = None,
    top_db: Annotated[float | None, about("The brightest level", -300, 300)] = None,
    above_background: Annotated[bool, about("Subtract each band's running background")] = False,
    progress: Progress = SILENT,
) -> Drawing:
    """Spectrograms in which each pixel holds its highest level. A `Clip` narrows time and band."""
    clip = replace(clip, low_hz=low_hz or clip.low_hz, high_hz=high_hz or clip.high_hz)
    check_fft_size(fft_size)
    display = sound.Display(scale, fft_size, top_db=top_db, above_background=above_background)
    if range_db is not None:
        display = replace(display, range_db=range_db, background_range_db=range_db)
    plots = spectrogram_of(clip, display, progress, all_channels)
    return Drawing(Figure(clip.name, plots, link_x=True))


def spectrogram_of(
    clip: Clip,
    display: sound.Display,
    progress: Progress,
    all_channels: bool = False,
    columns: int = COLUMNS,
) -> list[Plot]:
    """A plot for each channel that is shown."""
    with Reader(clip, progress) as reader:
        axis = sound.frequency_axis(display.scale, reader.info.rate_hz, display.fft_size)
        axis = _narrowed(axis, clip)
        view = replace(
            _view(reader, all_channels),
            width=columns,
            row_edges_hz=sound.row_edges_hz(axis, ROWS),
            fft_size=display.fft_size,
            above_background=display.above_background,
        )
        picture = _exact(reader, view, progress)
    return sound.spectrogram_plots(picture, axis, display, sound.top_levels_db(picture))


def decode(clip: Clip, display: sound.Display, progress: Progress = SILENT) -> None:
    """Open a file, so that it opens quickly from then on. A long one publishes its start first."""
    if source := beginning_of(clip, BEGINNING_S):
        start = replace(clip, path=source.path, source=source)
        title = "Its beginning, while the rest is decoded"
        progress.publish(Figure(title, spectrogram_of(start, display, progress), link_x=True))
    Reader(clip, progress).close()


def _waveform(
    clip: Clip, *, all_channels: _AllChannels = False, progress: Progress = SILENT
) -> Drawing:
    """Waveforms that keep every peak, however long the recording."""
    with Reader(clip, progress) as reader:
        view = _view(reader, all_channels)
        _exact(reader, view, progress)
        alone = [_exact(reader, replace(view, channels=(c,)), progress) for c in view.channels]
    return Drawing(Figure(clip.name, [sound.waveform_plot(each) for each in alone], link_x=True))


def _curve(
    kind: Annotated[str, about("", metavar="KIND")],
    clip: Clip,
    model: Annotated[Model | None, about("For scores, and for the model's own features")] = None,
    progress: Progress = SILENT,
) -> Drawing:
    """One of `CURVES`, `rpm`, `speed` or a signal's name, over time."""
    if kind not in CURVES:
        return Drawing(as_figure(signal_curve(kind, clip, progress)))
    if model is None and CURVES[kind].needs_model:
        raise InputError(f"The {kind} curve needs a model. Train one, or give its file.")
    return Drawing(as_figure(CURVES[kind].draw(clip, model, progress)))


def shown_figure(drawing: Drawing) -> Figure:
    return drawing.shown


spectrogram = Analysis("spectrogram", _spectrogram, [analysis.View("spectrogram", shown_figure)])
waveform = Analysis("waveform", _waveform, [analysis.View("waveform", shown_figure)])
curve = Analysis(
    "curve",
    _curve,
    [analysis.View("curve", shown_figure)],
    about=f"Draw a curve over time. KIND is {', '.join(CURVES)}, rpm, speed, "
    "or the name of a signal.",
)


def spectrogram_figure(recording: Source, **settings: Any) -> Figure:
    """The figure of `spectrogram`."""
    return spectrogram(recording, **settings).shown


def waveform_figure(recording: Source, **settings: Any) -> Figure:
    """The figure of `waveform`."""
    return waveform(recording, **settings).shown


def curve_plot(
    recording: Source, kind: str, model: ModelLike | None = None, progress: Progress = SILENT
) -> Plot:
    """The plot of `curve`."""
    return curve(kind, recording, model, progress=progress).shown.plots[0]


def save_sound(
    recording: str | Path | Clip,
    path: str | Path,
    *,
    speed: float = 1.0,
    keep_pitch: bool = True,
    part: Part = "all",
    gain_db: float = 0.0,
    without: Clip | None = None,
    only_orders: Sequence[float] = (),
    without_orders: Sequence[float] = (),
    progress: Progress = SILENT,
) -> Path:
    """Write a WAV of what the window would play. A `Clip` narrows time and band."""
    clip = one_clip(recording)
    orders = order_filter(clip, only_orders, without_orders, progress)
    listening = Listening(speed, keep_pitch, part, gain_db, without, orders=orders)
    return save_heard(clip, listening, Path(path), progress)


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
