"""Several recordings' spectrograms on one scale, above their curves."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.drawing.spec import Figure, Image, Line, Plot
from workbench.plots.sound import time_axis


def on_one_colour_scale(plots: Sequence[Plot]) -> list[Plot]:
    """Spectrograms, of which those in one unit have the colour bar that reaches highest."""
    images = [_image(plot) for plot in plots]
    bars = {each.bar.unit: each.bar for each in sorted(images, key=lambda e: e.bar.limits[1])}
    return [
        replace(plot, marks=[replace(image, bar=bars[image.bar.unit])])
        for plot, image in zip(plots, images, strict=True)
    ]


def stacked_figure(
    names: Sequence[str],
    clips: Sequence[Clip],
    pictures: Sequence[Plot],
    curves: Sequence[Plot],
    steps_hz: Array,
) -> Figure:
    """Each recording has a picture, and perhaps a plot whose first line is its curve."""
    spans_s = [plot.x.limits or (0, 0) for plot in pictures]
    x = time_axis(0, max(end_s - start_s for start_s, end_s in spans_s))
    x = replace(x, label="Time from its start") if any(s for s, _ in spans_s) else x
    lows_hz, highs_hz = zip(*(plot.y.limits or (0, 0) for plot in pictures), strict=True)
    y = replace(pictures[0].y, limits=(min(lows_hz), max(highs_hz)))
    sensors = dict.fromkeys(plot.title for plot in pictures)
    plots, overlaid = [], dict[str, Plot]()
    for at, plot in enumerate(on_one_colour_scale(pictures)):
        name, image, start_s = names[at], _image(plot), spans_s[at][0]
        image = replace(image, x=(image.x[0] - start_s, image.x[1] - start_s), clip=clips[at])
        plots.append(Plot(f"{name}, {plot.title}" if len(sensors) > 1 else name, x, y, [image]))
        for curve in curves[at : at + 1]:
            first = next(mark for mark in curve.marks if isinstance(mark, Line))
            line = Line(first.x - start_s, first.y, name, at, width=1.0, clip=clips[at])
            alike = overlaid.get(curve.y.unit, Plot("", x, replace(curve.y, limits=None), []))
            overlaid[curve.y.unit] = replace(alike, marks=[*alike.marks, line])
    units = {_image(plot).bar.unit for plot in plots}
    steps = " to ".join(dict.fromkeys(f"{hz:.3g}" for hz in (steps_hz.min(), steps_hz.max())))
    note = f"Hann window, {steps} Hz resolution. Each pixel holds its highest level."
    note += " Each unit has its own colour scale." * (len(units) > 1)
    title = f"Spectrograms, {pictures[0].title}" if len(sensors) == 1 and clips[0].channel else ""
    return Figure(title or "Spectrograms", [*plots, *overlaid.values()], note=note, link_x=True)


def _image(plot: Plot) -> Image:
    return next(mark for mark in plot.marks if isinstance(mark, Image))
