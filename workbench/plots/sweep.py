"""A sweep as a heatmap and as a table."""

from typing import Annotated, Literal

import numpy as np

from workbench.core.table import Column, Table
from workbench.drawing.spec import Axis, Cells, ColourBar, Line, Mark, Plot, Role
from workbench.engine.settings import about
from workbench.engine.studies.sweep import Sweep, SweepCell

_METRICS = {"accuracy": "Identification rate", "eer": "Equal error rate"}
_ACRONYMS = ("mfcc", "lfcc", "lpc", "plp", "rasta")
_UNITS = {"hz": "(Hz)", "ms": "(ms)", "db": "(dB)"}
_OPTIMISTIC = "The best of many cells flatters: confirm it on new takes."
_Metric = Annotated[
    Literal["accuracy", "eer"],
    about("What the cells show", options={text: key for key, text in _METRICS.items()}),
]


def setting_name(key: str) -> str:
    """A recipe's setting in words, as "MFCC filters" for `features.mfcc.filters`."""
    words = "_".join(key.split(".")[1:]).split("_")
    text = " ".join(w.upper() if w in _ACRONYMS else _UNITS.get(w, w) for w in words)
    return text[:1].upper() + text[1:]


def _axis(sweep: Sweep, key: str, values: tuple, inverted: bool = False) -> Axis:
    names = [str(value) for value in values]
    table, _, name = key.rpartition(".")
    feature = sweep.recipe.features.get(table.removeprefix("features."))
    others = {sweep.grid.row_key, sweep.grid.column_key, *sweep.grid.fixed} - {key}
    sized = feature and not any(other.startswith(table) for other in others)
    if feature and sized and name == "differences" and set(values) <= {0, 1, 2}:
        names = [f"{order} ({len(feature.names()) * (order + 1)} values)" for order in values]
    return Axis(setting_name(key), categories=names, inverted=inverted)


def sweep_plot(
    sweep: Sweep, metric: _Metric = "accuracy", chosen: tuple[int, int] | None = None
) -> Plot:
    """The finished cells, each leading to its mistakes. The chosen one is framed."""
    grid, waiting = sweep.grid, SweepCell()
    cells = [
        [sweep.cells.get((row, column), waiting) for column in range(len(grid.columns))]
        for row in range(len(grid.rows))
    ]
    values = 100 * np.array([[getattr(cell, metric) for cell in row] for row in cells], float)
    done = values[np.isfinite(values)]
    low, high = (float(done.min()), float(done.max())) if len(done) else (0, 100)
    # At least five points wide, so that chance differences do not look large.
    low = max(min(low, high - 5), 0)
    texts = [
        ["" if np.isnan(value) else f"{value:.1f}" for value in row] for row in values.tolist()
    ]
    if best := sweep.best:
        texts[best[0]][best[1]] += "*"
    bar = ColourBar(_METRICS[metric], "%", (low, max(high, low + 5)))
    fixed = "".join(f"; {setting_name(key)}: {value}" for key, value in grid.fixed.items())
    marks: list[Mark] = [Cells(values, bar, texts, [[c.mistaken for c in row] for row in cells])]
    if chosen:
        y, x = np.array(chosen)[:, None] + 0.47 * np.array([[-1, -1, 1, 1, -1], [-1, 1, 1, -1, -1]])
        marks.append(Line(x, y, colour=Role.BAD, width=2.5))
    return Plot(
        f"Sweep of {sweep.recipe.name}{fixed}",
        _axis(sweep, grid.column_key, grid.columns),
        _axis(sweep, grid.row_key, grid.rows, inverted=True),
        marks,
        f"Tested by {sweep.protocol}. *{_OPTIMISTIC}" if sweep.protocol else "",
    )


def sweep_table(sweep: Sweep) -> Table:
    """A row for each cell that has finished, in the order of `sweep.cells`."""
    columns = [
        Column(setting_name(sweep.grid.row_key), tip=sweep.grid.row_key),
        Column(setting_name(sweep.grid.column_key), tip=sweep.grid.column_key),
        Column("Identification rate (%)", ".1f"),
        Column("From (%)", ".1f", "The 95% interval, allowing for groups"),
        Column("To (%)", ".1f", "The 95% interval, allowing for groups"),
        Column("EER (%)", ".2f", "Where misses equal false alarms"),
        Column("Unknown AUC", ".3f", "The chance that a known sound is the more familiar"),
        Column("Problem"),
    ]
    rows = []
    for place, cell in sweep.cells.items():
        shares = (cell.accuracy, *(cell.accuracy_interval or (None, None)), cell.eer)
        percents = (None if share is None else 100 * share for share in shares)
        settings = (
            str(v) if isinstance(v, bool) else v for v in sweep.grid.changes(*place).values()
        )
        rows.append([*settings, *percents, cell.unknown_auc, cell.error])
    kept = [i for i in range(len(columns)) if i < 6 or any(row[i] is not None for row in rows)]
    clips = [next(iter(cell.mistaken), None) for cell in sweep.cells.values()]
    return Table("Sweep", columns, rows, clips, _OPTIMISTIC).only(kept)
