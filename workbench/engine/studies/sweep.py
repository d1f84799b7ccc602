"""A recipe's accuracy over a grid of two of its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Annotated, Any

import msgspec
import numpy as np

from workbench.core.arrays import Array
from workbench.core.atomic import atomic_write
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.evaluate.job import make_plan, run_plan
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.recognition.identify import class_index
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.settings import about
from workbench.engine.studies.rounds import require_classes
from workbench.models.det import Det
from workbench.project.result import Result

MOST_CELLS = 400
_MOST_MISTAKEN = 100


@dataclass(frozen=True)
class Grid:
    """The values to try for the dotted keys of the rows and of the columns, and fixed changes."""

    row_key: str
    rows: tuple[Any, ...]
    column_key: str
    columns: tuple[Any, ...]
    fixed: Mapping[str, Any] = field(default_factory=dict)

    def changes(self, row: int, column: int) -> dict[str, Any]:
        """What sets one cell's recipe apart."""
        return {self.row_key: self.rows[row], self.column_key: self.columns[column]}

    @property
    def preset(self) -> str:
        """The name of the paper's grid that it is, if it is one."""
        return next((name for name, each in PRESETS.items() if each == self), "")

    def options(self) -> list[str]:
        """The words that give it to `study sweep`, or none if no words can."""
        if self.preset:
            return ["--table", self.preset.removeprefix("table-")]
        rows, columns = (",".join(map(str, each)) for each in (self.rows, self.columns))
        if self.fixed or (parse_values(rows), parse_values(columns)) != (self.rows, self.columns):
            return []
        return ["--rows", f"{self.row_key}={rows}", "--columns", f"{self.column_key}={columns}"]

    @property
    def title(self) -> str:
        """As in "Table 1", or "filters by cepstra"."""
        names = (key.rpartition(".")[2] for key in (self.row_key, self.column_key))
        return (self.preset.capitalize() or " by ".join(names)).replace("-", " ")


PRESETS = {
    "table-1": Grid(
        "features.mfcc.filters",
        (50, 60, 70, 80),
        "features.mfcc.cepstra",
        (10, 11, 12, 13),
        {"model.components": 18},
    ),
    # 0, 1 and 2 orders of differences give the paper's 13, 26 and 39 dimensions.
    "table-2": Grid("model.components", (18, 27, 36, 45), "features.mfcc.differences", (0, 1, 2)),
}


def _preset(name: str) -> Grid:
    if name not in PRESETS:
        raise InputError(f"There is no sweep {name!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[name]


@dataclass(frozen=True)
class SweepCell:
    """One recipe's held-out result, or why it has none."""

    accuracy: float | None = None
    accuracy_interval: tuple[float, float] | None = None
    eer: float | None = None
    unknown_auc: float | None = None
    mistaken: tuple[Clip, ...] = ()  # the misidentified clips, or else the nearest to being so
    error: str | None = None
    eer_interval: tuple[float, float] | None = None
    by_class: Mapping[str, "SweepCell"] = field(default_factory=dict)  # of its takes and claims


@dataclass(frozen=True)
class Sweep(Result):
    """The cells that have finished, by (row, column)."""

    recipe: Recipe
    grid: Grid
    cells: Mapping[tuple[int, int], SweepCell]
    protocol: str = ""
    notes: tuple[str, ...] = ()

    @property
    def best(self) -> tuple[int, int] | None:
        """The most accurate cell; of equals, that with the lowest EER."""
        done = {
            at: (-c.accuracy, c.eer or 0) for at, c in self.cells.items() if c.accuracy is not None
        }
        return min(sorted(done), key=done.__getitem__, default=None)

    @property
    def classes(self) -> list[str]:
        """Those that were tested."""
        return list(dict.fromkeys(name for cell in self.cells.values() for name in cell.by_class))

    def of_class(self, name: str) -> "Sweep":
        """The sweep with one class's rates in place of the overall ones; with "", as it is."""
        if not (name and self.classes):
            return self
        name = self.classes[class_index(self.classes, name)]
        lacking = SweepCell(error=f"{name} was not tested.")
        cells = {
            at: c if c.error else c.by_class.get(name, lacking) for at, c in self.cells.items()
        }
        return replace(self, cells=cells)

    def recipe_at(self, row: int, column: int) -> Recipe:
        """A cell's recipe, named after the settings that make it."""
        changes = {**self.grid.fixed, **self.grid.changes(row, column)}
        words = ", ".join(f"{key.rpartition('.')[2]} {value}" for key, value in changes.items())
        name = f"{self.recipe.name} ({words})"
        return self.recipe.changed(changes | {"name": name, "description": f"From a sweep: {name}"})

    def save_best(self, path: str, only: str = "") -> None:
        """Save the best cell as a TOML recipe: the best for the class, if one is named."""
        if best := self.of_class(only).best:
            with atomic_write(path) as partial:
                partial.write_text(self.recipe_at(*best).to_toml(), encoding="utf-8")

    def record(self) -> dict[str, Any]:
        """Each cell's settings and figures, as plain values."""
        keys = ("accuracy", "accuracy_interval", "eer", "unknown_auc", "error")
        cells = [
            {"settings": self.grid.changes(*place)} | {key: getattr(cell, key) for key in keys}
            for place, cell in self.cells.items()
        ]
        best = self.best and self.grid.changes(*self.best)
        return {"cells": cells, "best": best, "protocol": self.protocol, "notes": self.notes}


def study_sweep(
    clips: Sequence[Clip],
    grid: Annotated[Grid, about("", read=_preset)],
    recipe: Recipe,
    test: Sequence[Clip] = (),
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    progress: Progress = SILENT,
) -> Sweep:
    """Evaluate every cell on the same splits, and publish the sweep as each one finishes.

    `grid` may name one of the squeak-and-rattle paper's: `table-1` or `table-2`.
    """
    _check(recipe, grid)
    if labels := sorted({clip.label for clip in (*clips, *test)} - {""}):
        require_classes(labels)
    progress, notes = progress.noting()
    places = list(product(range(len(grid.rows)), range(len(grid.columns))))
    sweep = Sweep(recipe, grid, {})
    progress.publish(sweep)
    for place, step in progress.shares(places):
        try:
            cell, protocol = _evaluate(clips, sweep.recipe_at(*place), test, unknown, seed, step)
        except InputError as error:
            cell, protocol = SweepCell(error=str(error)), ""
        sweep = replace(
            sweep, cells={**sweep.cells, place: cell}, protocol=protocol or sweep.protocol
        )
        progress.publish(sweep)
    errors = [sweep.cells[place].error for place in places if sweep.cells[place].error]
    if len(errors) == len(places):
        raise InputError(errors[0])
    if errors:
        progress.warn(f"{len(errors)} of the cells have no result. {errors[0]}")
    return replace(sweep, notes=tuple(sorted(notes)))


def check_class(clips: Sequence[Clip], test: Sequence[Clip], only: str = "") -> None:
    """Refuse a class that a sweep would not test, before the long wait for it."""
    if only and (labels := sorted({clip.label for clip in test or clips} - {""})):
        class_index(labels, only)


def parse_values(text: str) -> tuple[Any, ...]:
    """Values between commas or spaces, as in `18, 27, 36` or `diagonal full`."""
    return tuple(dict.fromkeys(map(_value, text.replace(",", " ").split())))


def _value(text: str) -> Any:
    try:
        return msgspec.json.decode(text.lower(), type=bool | int | float)
    except msgspec.DecodeError:
        return text


def sweep_keys(recipe: Recipe) -> list[str]:
    """The settings that can change a recipe's scores."""
    return [key for key, _, _ in recipe.settings() if not key.startswith("thresholds.")]


def suggested_values(recipe: Recipe, key: str) -> tuple[Any, ...]:
    """A setting's choices, or numbers about its present value."""
    value, kind = next((value, kind) for name, value, kind in recipe.settings() if name == key)
    kind = getattr(kind, "type", kind)
    if isinstance(value, bool):
        return False, True
    if not isinstance(value, int | float):
        return tuple(getattr(kind, "values", [value]))
    low, high = getattr(kind, "ge", None) or 0, getattr(kind, "le", None) or np.inf
    near = (value / 2, value, 2 * value) if value else (0, 1, 2)
    return tuple(dict.fromkeys(type(value)(min(max(each, low), high)) for each in near))


def _check(recipe: Recipe, grid: Grid) -> None:
    keys = sweep_keys(recipe)
    for key in (grid.row_key, grid.column_key, *grid.fixed):
        if key not in keys:
            raise InputError(
                f"Recipe {recipe.name} has no setting {key!r} to sweep. "
                f"Choose another recipe, or from: {', '.join(keys)}."
            )
    if grid.row_key == grid.column_key:
        raise InputError(f"Rows and columns both vary {grid.row_key}. Choose two settings.")
    if not 0 < len(grid.rows) * len(grid.columns) <= MOST_CELLS:
        raise InputError(f"A sweep has 1 to {MOST_CELLS} cells. Give a few values of each setting.")


def _evaluate(
    clips: Sequence[Clip],
    recipe: Recipe,
    test: Sequence[Clip],
    unknown: Sequence[Clip],
    seed: int,
    progress: Progress,
) -> tuple[SweepCell, str]:
    plan = make_plan(clips, recipe, test, unknown, seed, progress.part(0, 0.4))
    # Familiarity, which only unrelated audio tests, is measured from the thresholds.
    result = run_plan(plan, recipe, bool(unknown), progress.part(0.4, 1))
    scores = np.where(np.isnan(result.scores), -np.inf, result.scores)
    own = np.where(result.is_target, scores, -np.inf)
    rivals = np.where(result.is_target, -np.inf, scores)
    leads = own.max(axis=1) - rivals.max(axis=1)
    by_class = {}
    for index in np.unique(result.targets[result.known]).tolist():
        det = Det.of(result.scores[result.known, index], result.is_target[result.known, index])
        cell = _cell(result, result.targets == index, leads)
        by_class[result.classes[index]] = replace(cell, eer=det.eer if det.complete else None)
    cell = replace(_cell(result, result.known, leads), eer=result.eer, by_class=by_class)
    cell = replace(cell, eer_interval=result.eer_interval, unknown_auc=result.unknown_auc)
    return cell, result.protocol


def _cell(result: Evaluation, among: Array, leads: Array) -> SweepCell:
    """The identification rate among some clips, and those whose own class `leads` by least."""
    right, rows = result.best == result.targets, np.flatnonzero(among)
    wrong = int(np.clip(np.count_nonzero(~right[rows]), 1, _MOST_MISTAKEN))
    mistaken = tuple(result.clips[row] for row in rows[np.argsort(leads[rows])[:wrong]])
    return SweepCell(
        float(right[rows].mean()), result.rate_interval(right, among), mistaken=mistaken
    )
