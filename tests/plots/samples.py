"""Figures that between them use every mark and scale."""

from pathlib import Path

import numpy as np

from workbench.core.clip import Clip
from workbench.drawing.boxes import boxes, spread
from workbench.drawing.spec import (
    Axis,
    Band,
    Cells,
    ColourBar,
    Figure,
    Image,
    Line,
    Plot,
    Points,
    Role,
    Rule,
    Span,
    Text,
)

NAMES = ("异响 <b>", "Türgeräusch $5 $6", "_hidden", "=SUM(A1)")
CLIPS = [Clip(Path(f"take-{n}.wav"), extra={"rig": "B"}) for n in range(4)]


def curves():
    rng = np.random.default_rng(0)
    f_hz = np.linspace(0, 8000, 513)
    marks = [Span((100, 4000), label="Fit", handle="band")]
    for index, name in enumerate(NAMES):
        level = -30 - 8 * index - 10 * np.log10(f_hz + 10) + rng.normal(0, 0.4, len(f_hz))
        marks += [
            Band(f_hz, level - 2, level + 2, colour=name),
            Line(f_hz, level, name, name, clip=CLIPS[index]),
        ]
    marks += [Rule("y", -45, "Limit", Role.BAD, handle="limit"), Text(1000, -52, "Peak")]
    return Plot("Curves", Axis("Frequency", "Hz", "log"), Axis("Level", "dB"), marks, "A note.")


def det():
    false = np.geomspace(1e-4, 0.5, 50)
    marks = [Line(false, false[::-1], "A"), Points(np.array([0.01]), np.array([0.01]), "EER", 1)]
    axes = Axis("False alarms", scale="probit"), Axis("Misses", scale="probit")
    return Plot("DET", *axes, marks, square=True)


def box_plot():
    samples = np.random.default_rng(1).lognormal(np.arange(4)[:, None], 0.5, (4, 12))
    marks = [boxes(samples, label="Takes")]
    marks += [
        Points(spread(index, 12), each, clips=[CLIPS[index]] * 12)
        for index, each in enumerate(samples)
    ]
    return Plot("Boxes", Axis("Class", categories=NAMES), Axis("KL", "nats", "log"), marks)


def confusion():
    values = np.arange(16.0).reshape(4, 4)
    values[0, 3] = np.nan
    texts = [[f"{value:.0f}" for value in row] for row in np.nan_to_num(values)]
    clips = [[CLIPS[row : row + column] for column in range(4)] for row in range(4)]
    cells = Cells(values, ColourBar("Count", "", (0, 15)), texts, clips)
    x, y = Axis("Named", categories=NAMES), Axis("True", categories=NAMES, inverted=True)
    return Plot("Confusion", x, y, [cells], square=True)


def picture():
    values = np.add.outer(np.linspace(-80, -20, 100), np.linspace(0, 20, 300))
    image = Image(values, (0, 3), (0, 8000), ColourBar("Level", "dBFS", (-80, 0), "spectrogram"))
    box = Span((1, 1.5), (500, 2000), "knock", "knock", clip=CLIPS[0])
    return Plot("Picture", Axis("Time", "s"), Axis("Frequency", "Hz", "mel"), [image, box])


def histogram():
    counts, edges = np.histogram(np.random.default_rng(2).normal(size=500), 20)
    marks = [
        Line(edges, counts, "True", steps=True, filled=True),
        Rule("x", 0.5, "Threshold", handle="t"),
    ]
    return Plot("Scores", Axis("Score"), Axis("Trials"), marks)


def everything():
    plots = [curves(), det(), box_plot(), confusion(), picture(), histogram()]
    return Figure("Every mark", plots, 2, "Synthetic data.")


def heatmaps(count=20):
    rng = np.random.default_rng(3)
    names = [f"{kind}c{n}" for kind in ("", "Δ", "ΔΔ") for n in range(13)]
    bar = ColourBar("Correlation", "", (-1, 1), "diverging")
    x, y = Axis(categories=names), Axis(categories=names, inverted=True)
    plots = [
        Plot(f"Class {n}", x, y, [Cells(np.corrcoef(rng.normal(size=(39, 30))), bar)], square=True)
        for n in range(count)
    ]
    return Figure("Correlation", plots, count)
