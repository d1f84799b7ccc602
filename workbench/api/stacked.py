"""Several recordings over time, on one scale."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from workbench.api.analysis import Analysis, View
from workbench.api.curves import CURVES, signal_curve
from workbench.api.sound import COLUMNS, Drawing, shown_figure, spectrogram_of
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.drawing.spec import Plot
from workbench.engine.inspect.picture import FFT_SIZES
from workbench.engine.settings import about
from workbench.engine.spectra.groups import grouped
from workbench.engine.spectra.sensors import on_one_sensor, open_at_any_rate
from workbench.plots import sound
from workbench.plots.stacked import stacked_figure

MOST_RECORDINGS = 12

Curve = Literal["level", "loudness", "tilt", "rpm", "speed", "none"]
_CURVES = {"Level": "level", "Loudness": "loudness", "Spectral slope": "tilt"}
_CURVES |= {"Engine speed": "rpm", "Road speed": "speed", "None": "none"}


def _spectrograms(
    clips: Sequence[Clip],
    *,
    sensor: Annotated[
        str,
        about("A name or a number. Usually the loudest of the first recording", lowest="Loudest"),
    ] = "",
    curve: Annotated[Curve, about("What is overlaid below", options=_CURVES)] = "level",
    scale: Annotated[sound.FrequencyScale, about("Of frequency", label="Frequency")] = "mel",
    resolution_hz: Annotated[
        float, about("Between spectral lines, as nearly as each rate allows", 0.1, 1000)
    ] = 25.0,
    high_hz: Annotated[
        float | None, about("The highest frequency shown", 1, 5e5, label="Up to")
    ] = None,
    range_db: Annotated[float, about("What the colours cover", 1, 300)] = 80.0,
    progress: Progress = SILENT,
) -> Drawing:
    """Spectrograms of one sensor with one time, frequency and colour scale, above their curves.

    Each recording's time runs from its own start.
    """
    named = {name: each[0] for name, each in grouped(clips, "file").items()}
    if len(named) > MOST_RECORDINGS:
        raise InputError(
            f"{len(named):,} recordings are too many to stack. Choose at most {MOST_RECORDINGS}."
        )
    clips = [replace(each, channel=sensor or each.channel) for each in named.values()]
    clips, spans = on_one_sensor(clips, progress), []
    for clip in clips:
        with open_at_any_rate(clip, progress) as source:
            spans.append((source.info.rate_hz, source.duration_s))
    rates_hz, durations_s = np.transpose(spans)
    sizes = np.array(FFT_SIZES)
    sizes = sizes[np.abs(np.log(rates_hz[:, None] / sizes / resolution_hz)).argmin(axis=1)]
    own = progress if len(clips) == 1 else progress.quiet()

    def drawn(at: int) -> tuple[Plot, Plot | None]:
        # A column holds its highest level, so all must be equally long.
        columns = max(round(COLUMNS * durations_s[at] / durations_s.max()), 1)
        display = sound.Display(scale, int(sizes[at]), range_db)
        whole = replace(clips[at], low_hz=None, high_hz=high_hz)
        (picture,) = spectrogram_of(whole, display, own.part(0, 0.5), columns=columns)
        if curve in CURVES:
            return picture, CURVES[curve].draw(clips[at], None, own.part(0.5, 1))
        return picture, None if curve == "none" else signal_curve(
            curve, clips[at], own.part(0.5, 1)
        )

    made = parallel_map(drawn, range(len(clips)), progress, "Spectrograms")
    pictures, curves = [each for each, _ in made], [each for _, each in made if each]
    return Drawing(stacked_figure(list(named), clips, pictures, curves, rates_hz / sizes))


spectrograms = Analysis(
    "spectrograms",
    _spectrograms,
    [View("spectrograms", shown_figure)],
    about=f"Select up to {MOST_RECORDINGS} recordings in the library. Their spectrograms are "
    "stacked on one scale, above their curves.",
    verb="Stack",
    icon="view-agenda-outline",
    demo="road_test",
)
