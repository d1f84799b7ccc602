"""The low-audible speech paper's figures: a column for each recording or noise level."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import band_name
from workbench.drawing.spec import Axis, ColourBar, Figure, Image, Line, Mark, Plot
from workbench.engine.settings import about
from workbench.engine.speech.curves import FrameCurves
from workbench.engine.speech.rasta import RastaAnalysis, Stages

_RANGE_DB = 50.0

_Row = Callable[[Stages], tuple[Axis, list[Mark]]]


def rasta_figure(
    found: RastaAnalysis,
    by_band: Annotated[bool, about("Draw the entropy of four bands, not of the whole")] = False,
) -> Figure:
    """RASTA-PLP output above spectral entropy, on one scale for every recording or noise level."""
    low, high = np.quantile(np.concatenate([s.output_db for s in found.stages]), (0.005, 0.999))
    bar = ColourBar("RASTA-PLP", "dB", (float(low), float(high)), "spectrogram")
    shown = slice(1, None) if by_band else slice(1)
    entropies = np.concatenate([each.entropies[:, shown] for each in found.stages])
    limits = float(entropies.min()) - 0.1, float(entropies.max()) + 0.1
    names = _bands(found)[shown] if by_band else [""]

    def entropy(each: Stages) -> tuple[Axis, list[Mark]]:
        curves = _curves(found, each, each.entropies[:, shown])
        return Axis("Entropy", "nats", limits=limits), [
            Line(curves.times_s, values, name, index, width=1.0, clip=each.clip)
            for index, (name, values) in enumerate(zip(names, curves.values.T, strict=True))
        ]

    rows = (lambda each: _spectrum(found, each, each.output_db, bar), entropy)
    return _figure("RASTA-PLP and spectral entropy", found, rows)


def bands_figure(found: RastaAnalysis) -> Figure:
    """Critical-band spectra above the same after the RASTA filter, which removes what is steady."""
    top = 5 * float(np.ceil(max(each.bands_db.max() for each in found.stages) / 5))
    reach = _reach([each.filtered_db for each in found.stages])
    level = ColourBar("Band level", "dB", (top - _RANGE_DB, top), "spectrogram")
    change = ColourBar("After RASTA", "dB", (-reach, reach), "diverging")
    rows: tuple[_Row, _Row] = (
        lambda each: _spectrum(found, each, each.bands_db, level),
        lambda each: _spectrum(found, each, each.filtered_db, change),
    )
    return _figure("Critical-band and RASTA-filtered spectra", found, rows)


def _figure(title: str, found: RastaAnalysis, rows: Sequence[_Row]) -> Figure:
    # Each is named, since at a column's width they stand under one another.
    plots = [Plot(s.name, Axis("Time", "s"), *row(s)) for row in rows for s in found.stages]
    together = len({each.clip.start_s or 0 for each in found.stages}) == 1
    return Figure(title, plots, len(found.stages), link_x=together)


def _curves(found: RastaAnalysis, each: Stages, values: Array) -> FrameCurves:
    return FrameCurves.of(each.clip, (), each.times_s, values, found.step_s)


def _spectrum(
    found: RastaAnalysis, each: Stages, values: Array, bar: ColourBar
) -> tuple[Axis, list[Mark]]:
    curves, half = _curves(found, each, values), found.bands_bark[1] / 2
    ends = -half, found.bands_bark[-1] + half
    return Axis("Frequency", "Bark", limits=ends), [
        Image(curves.values.T, curves.span_s, ends, bar, each.clip)
    ]


def _reach(values: Sequence[Array]) -> float:
    """The size that all but a few of the values stay within."""
    return float(np.quantile(np.abs(np.concatenate(values)), 0.995)) or 1.0


def _bands(found: RastaAnalysis) -> list[str]:
    edges_hz = np.linspace(0, found.rate_hz / 2, found.stages[0].entropies.shape[1])
    return [band_name(*ends) for ends in ((0, edges_hz[-1]), *pairwise(edges_hz))]


def rasta_table(found: RastaAnalysis) -> Table:
    """The size of the RASTA filter's output, and the mean entropy in each band."""
    columns = [
        Column("Recording"),
        Column("RASTA output (dB RMS)", ".2f", "How much the critical bands change as speech does"),
        *(Column(f"Entropy, {name} (nats)", ".2f", "Its mean over time") for name in _bands(found)),
    ]
    rows: list[tuple[Cell, ...]] = [
        (each.name, float(np.sqrt(np.mean(each.filtered_db**2))), *each.entropies.mean(0).tolist())
        for each in found.stages
    ]
    return Table("RASTA and entropy", columns, rows, [each.clip for each in found.stages])


def frame_table(found: RastaAnalysis) -> Table:
    """Every value of every frame, unscaled."""
    first = found.stages[0]
    headings = [
        *("Recording", "Time (s)"),
        *(
            f"{kind} {bark:.1f} Bark (dB)"
            for kind in ("Band", "RASTA", "RASTA-PLP")
            for bark in found.bands_bark
        ),
        *(f"r{index}" for index in range(first.cepstra.shape[1])),
        *(f"Entropy, {name} (nats)" for name in _bands(found)),
    ]
    rows = [
        (each.name, *row)
        for each in found.stages
        for row in np.column_stack(
            [
                each.times_s,
                each.bands_db,
                each.filtered_db,
                each.output_db,
                each.cepstra,
                each.entropies,
            ]
        ).tolist()
    ]
    return Table("Frames", [*map(Column, headings)], rows)
