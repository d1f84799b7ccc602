"""A sweep as a heatmap and as a table."""

from typing import Annotated, Any, Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.table import Column, Table
from workbench.core.wording import capital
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
_Class = Annotated[
    str,
    about(
        "Count only this class's takes, as the squeak-and-rattle paper does",
        flag="--class",
        options=lambda sweep: {"All classes": ""} | {name: name for name in sweep.classes},
    ),
]
_AsGrid = Annotated[bool, about("Lay the table out as the paper's grid", label="Table as a grid")]
_LEAST_POINTS = 5.0  # that the colours span


def setting_name(key: str) -> str:
    """A recipe's setting in words, as "MFCC filters" for `features.mfcc.filters`."""
    words = "_".join(key.split(".")[1:]).split("_")
    text = " ".join(w.upper() if w in _ACRONYMS else _UNITS.get(w, w) for w in words)
    return capital(text)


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
    sweep: Sweep,
    metric: _Metric = "accuracy",
    chosen: tuple[int, int] | None = None,
    only: _Class = "",
) -> Plot:
    """The finished cells, each leading to its mistakes. The chosen one is framed."""
    sweep, grid, waiting = sweep.of_class(only), sweep.grid, SweepCell()
    cells = [
        [sweep.cells.get((row, column), waiting) for column in range(len(grid.columns))]
        for row in range(len(grid.rows))
    ]
    values = 100 * np.array([[getattr(cell, metric) for cell in row] for row in cells], float)
    texts = [
        ["" if np.isnan(value) else f"{value:.1f}" for value in row] for row in values.tolist()
    ]
    if best := sweep.best:
        texts[best[0]][best[1]] += "*"
    intervals = {at: getattr(cell, f"{metric}_interval") for at, cell in sweep.cells.items()}
    intervals = {at: 100 * np.array(ends) for at, ends in intervals.items() if ends}
    for (row, column), (low, high) in intervals.items():
        texts[row][column] += f"\n{low:.0f}–{high:.0f}"
    bar = ColourBar(_heading(metric, only), "%", _limits(values, list(intervals.values())))
    fixed = "".join(f"; {setting_name(key)}: {value}" for key, value in grid.fixed.items())
    marks: list[Mark] = [Cells(values, bar, texts, [[c.mistaken for c in row] for row in cells])]
    if chosen:
        y, x = np.array(chosen)[:, None] + 0.47 * np.array([[-1, -1, 1, 1, -1], [-1, 1, 1, -1, -1]])
        marks.append(Line(x, y, colour=Role.BAD, width=2.5))
    ranges = ", with 95% intervals" if intervals else ""
    return Plot(
        f"Sweep of {sweep.recipe.name}{fixed}",
        _axis(sweep, grid.column_key, grid.columns),
        _axis(sweep, grid.row_key, grid.rows, inverted=True),
        marks,
        f"Tested by {sweep.protocol}{ranges}. *{_OPTIMISTIC}" if sweep.protocol else "",
    )


def _heading(metric: str, only: str) -> str:
    return f"{_METRICS[metric]} of {only}" if only else _METRICS[metric]


def _limits(values: Array, intervals: list[Array]) -> tuple[float, float]:
    """Colours that span at least three intervals, so that chance differences look small."""
    done = values[np.isfinite(values)]
    if not len(done):
        return 0.0, 100.0
    chance = 3 * float(np.median(np.diff(intervals))) if intervals else 50.0
    span = min(max(float(np.ptp(done)), chance, _LEAST_POINTS), 100.0)
    low = float(np.clip((done.min() + done.max() - span) / 2, 0, 100 - span))
    return low, low + span


def sweep_record(sweep: Sweep, only: _Class = "") -> dict[str, Any]:
    return sweep.of_class(only).record()


def _grid_table(sweep: Sweep, metric: str, only: str) -> Table:
    grid, waiting = sweep.grid, SweepCell()
    across, down = (
        _axis(sweep, grid.column_key, grid.columns),
        _axis(sweep, grid.row_key, grid.rows),
    )
    rows = []
    for row, name in enumerate(down.categories):
        cells = (sweep.cells.get((row, column), waiting) for column in range(len(grid.columns)))
        shares = (getattr(cell, metric) for cell in cells)
        rows.append([name, *(None if share is None else 100 * share for share in shares)])
    columns = [Column(f"{down.label} / {across.label}")]
    columns += [Column(name, ".1f") for name in across.categories]
    title = f"{_heading(metric, only)} (%)"
    tested = f"{title}, tested by {sweep.protocol}. " if sweep.protocol else ""
    return Table(title, columns, rows, note=tested + _OPTIMISTIC)


def sweep_table(
    sweep: Sweep, metric: _Metric = "accuracy", only: _Class = "", as_grid: _AsGrid = False
) -> Table:
    """A row for each cell that has finished, in the order of `sweep.cells`, or else a grid."""
    sweep = sweep.of_class(only)
    if as_grid:
        return _grid_table(sweep, metric, only)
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
    return Table(f"Sweep: {only}" if only else "Sweep", columns, rows, clips, _OPTIMISTIC).only(
        kept
    )
