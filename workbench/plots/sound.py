"""Waveforms and spectrograms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.units import reference
from workbench.core.wording import with_minus
from workbench.drawing.scales import to_position, to_value
from workbench.drawing.spec import Axis, ColourBar, Image, Line, Mark, Plot, Points, Role, Rule
from workbench.engine.inspect.picture import Picture, Waveform

FrequencyScale = Literal["linear", "log", "mel"]

_DOTTED_SAMPLES = 150


@dataclass(frozen=True)
class Display:
    """How a recording is shown. With no `top_db`, the colours end at its highest level."""

    scale: FrequencyScale = "linear"
    fft_size: int = 1024
    range_db: float = 100.0
    top_db: float | None = None
    above_background: bool = False
    background_range_db: float = 30.0
    waveform: bool = True
    spectrogram: bool = True
    high_pass_hz: float = 0.0  # of the waveform


def time_axis(start_s: float, end_s: float) -> Axis:
    """Seconds from the start of the file."""
    return Axis("Time", "s", limits=(start_s, end_s))


def frequency_axis(scale: FrequencyScale, rate_hz: float, fft_size: int) -> Axis:
    """All that the recording holds. A log axis starts at the first bin, or at 20 Hz if lower."""
    low_hz = min(rate_hz / fft_size, max(20.0, rate_hz / fft_size / 2)) if scale == "log" else 0.0
    return Axis("Frequency", "Hz", scale, (low_hz, rate_hz / 2))


def row_edges_hz(axis: Axis, rows: int) -> tuple[float, ...]:
    """The edges of rows that are equally high on the axis."""
    assert axis.limits is not None
    low, high = to_position(axis, axis.limits)
    edges = to_value(axis, np.linspace(low, high, rows + 1))
    return (axis.limits[0], *edges[1:-1].tolist(), axis.limits[1])


def top_levels_db(picture: Picture) -> dict[str, float]:
    """For each level unit, the round level just above the picture's highest."""
    assert picture.spectrogram is not None
    tops: dict[str, float] = {}
    for channel, levels in zip(picture.channels, picture.spectrogram.levels_db, strict=True):
        unit = reference(channel.unit).level_unit
        tops[unit] = max(tops.get(unit, -np.inf), levels.max())
    return {unit: top_level_db(top) for unit, top in tops.items()}


def top_level_db(levels_db: Array | float) -> float:
    """The round level just above the highest, or 0 for silence."""
    top_db = 5 * float(np.ceil(np.max(levels_db) / 5))
    return top_db if top_db > -200 else 0.0


def spectrogram_plots(
    picture: Picture, axis: Axis, display: Display, tops_db: Mapping[str, float]
) -> list[Plot]:
    """One plot a channel. `display.top_db` is in the first channel's unit."""
    found, view = picture.spectrogram, picture.view
    assert found is not None
    units = [reference(each.unit).level_unit for each in picture.channels]
    if display.top_db is not None:
        tops_db = {**tops_db, units[0]: display.top_db}
    x, band_hz = time_axis(view.start_s, view.end_s), (view.row_edges_hz[0], view.row_edges_hz[-1])
    plots = []
    for channel, unit, levels in zip(picture.channels, units, found.levels_db, strict=True):
        if view.above_background:
            name, unit, limits = "Above background", "dB", (0.0, display.background_range_db)
        else:
            name, limits = "Level", (tops_db[unit] - display.range_db, tops_db[unit])
        bar = ColourBar(name, unit, limits, "spectrogram")
        image = Image(levels, (found.start_s, found.end_s), band_hz, bar)
        plots.append(Plot(channel.name, x, axis, [image]))
    return plots


def in_lanes(plots: Sequence[Plot]) -> Plot:
    """Spectrograms with one colour bar as the lanes of one plot, the first at the top."""
    images = [mark for plot in plots[::-1] for mark in plot.marks if isinstance(mark, Image)]
    limits, (low_hz, high_hz) = (-0.5, len(plots) - 0.5), images[0].y
    image = replace(images[0], values=np.concatenate([each.values for each in images]), y=limits)
    names = [plot.title for plot in plots[::-1]]
    y = Axis(f"Each {low_hz:.0f}–{high_hz:.0f} Hz", categories=names, limits=limits)
    rules = [
        Rule("y", lane - 0.5, colour=Role.MUTED, dash="solid") for lane in range(1, len(plots))
    ]
    return Plot("", plots[0].x, y, [image, *rules])


def waveform_plot(picture: Picture) -> Plot:
    """One channel in its unit, or several in lanes. Lanes of one unit share one scale."""
    wave, channels = picture.waveform, picture.channels
    x = time_axis(picture.view.start_s, picture.view.end_s)
    above = f"above {wave.high_pass_hz:g} Hz" if wave.high_pass_hz else ""
    if len(channels) == 1:
        low, high = _limits(wave.low, wave.high)
        margin = 0.03 * (high - low)
        y = Axis("Amplitude", channels[0].unit, limits=(low - margin, high + margin))
        title = ", ".join(filter(None, (channels[0].name, above)))
        return Plot(title, x, y, _trace(wave, wave.low[0], wave.high[0]))
    traces: list[Mark] = []
    for lane, channel in enumerate(channels):
        alike = [each.unit == channel.unit for each in channels]
        low, high = _limits(wave.low[alike], wave.high[alike])
        # The axis runs downwards, so that the first channel is at the top.
        ends = (lane + 0.5 - (each[lane] - low) / (high - low) for each in (wave.high, wave.low))
        traces += _trace(wave, *ends)
    names = [each.name for each in channels]
    # The lanes' scale can be stated only if they all have the same.
    extent = f"±{high:.4g}" if low == -high else with_minus(f"{low:.4g} to {high:.4g}")
    scale = f"{extent} {channels[0].unit}" if all(alike) else ""
    y = Axis(scale, categories=names, limits=(-0.5, len(names) - 0.5), inverted=True)
    return Plot(above and f"All {above}", x, y, traces)


def band_of(clip: Clip, nyquist_hz: float) -> tuple[float, float] | None:
    """The clip's band, if it has one."""
    if clip.low_hz is None and clip.high_hz is None:
        return None
    return clip.low_hz or 0.0, clip.high_hz or nyquist_hz


def _trace(wave: Waveform, low: Array, high: Array) -> list[Mark]:
    if wave.frames_per_column == 1:
        line = Line(wave.times_s, low, colour=Role.ACCENT, width=1.0)
        dots = Points(wave.times_s, low, colour=Role.ACCENT, size=4.0)
        return [line, dots] if len(low) <= _DOTTED_SAMPLES else [line]
    # One stroke through every column's two ends: unlike a filled band, it is never too thin to see.
    ends = np.stack([low, high], axis=1)
    ends[1::2] = ends[1::2, ::-1]
    return [Line(np.repeat(wave.times_s, 2), ends.ravel(), colour=Role.ACCENT, width=1.0)]


def _limits(low: Array, high: Array) -> tuple[float, float]:
    """Round limits about zero, or about the middle of a signal that is far from zero."""
    least, most = float(low.min()), float(high.max())
    middle = (
        (least + most) / 2 if least * most > 0 and most - least < abs(most + least) / 8 else 0.0
    )
    reach = max(most - middle, middle - least) or abs(middle) / 10 or 1.0
    decade = 10 ** np.floor(np.log10(reach))
    reach = next(decade * step for step in (1, 1.5, 2, 3, 5, 7, 10, 15) if decade * step >= reach)
    return middle - reach, middle + reach
