"""What the Faults page has the worker do. Nothing here uses Qt."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import Setup
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import capital
from workbench.drawing.spec import Figure, Plot
from workbench.engine.clips.drafts import with_position
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.grouping import halves
from workbench.engine.faults.place import Point
from workbench.engine.faults.result import Comparison, Fault, Faults, Mark, Verdict
from workbench.engine.faults.review import reviewed, reviewed_comparison
from workbench.engine.faults.where import positions_of
from workbench.engine.scan.review import Reviewed
from workbench.plots.fault_verdicts import as_heard
from workbench.plots.faults import (
    MOST_DRAWN,
    Numbered,
    faults_plan,
    place_figure,
    ranked_table,
    table_of,
)
from workbench.plots.plan import Plan

SET_APART = "Set apart: "
_CHANGE = Column("Change (dB)", "+.0f", "Of level, at matched speed and on the same sensors")


@dataclass(frozen=True)
class Row:
    """A line of the list. What is set apart has the number 0."""

    number: int
    fault: Fault  # with its events in all the drives
    verdict: Verdict | None = None

    @property
    def heard(self) -> Fault:
        """The fault as it is described: before any fix, unless it is new."""
        return as_heard(self.verdict) if self.verdict else self.fault


@dataclass(frozen=True)
class Listed:
    """A result as the review leaves it, with what is slow to draw."""

    result: Faults | Comparison
    rows: Sequence[Row]
    table: Table
    places: Mapping[int, Figure]  # by the number of the chosen fault, or 0
    plans: Mapping[str, Figure]  # by view

    @property
    def found(self) -> Faults:
        return in_all_drives(self.result)


def in_all_drives(result: Faults | Comparison) -> Faults:
    return result.both if isinstance(result, Comparison) else result


def listed(
    result: Faults | Comparison,
    review: Review,
    events: Mapping[Path, Reviewed],
    drives: Sequence[Clip],
    plan: Plan,
    progress: Progress = SILENT,
) -> Listed:
    """Apply the review, and the positions that the library now gives the drives' sensors."""
    positions_m = dict(in_all_drives(result).positions_m)
    with suppress(InputError):  # a result can be read without its recordings
        if drives:
            positions_m = {n: at for clip in drives[::-1] for n, at in positions_of(clip).items()}
    if isinstance(result, Comparison):
        result = reviewed_comparison(result, review, events, positions_m)
        rows = [Row(n, each.both, each) for n, each in enumerate(result.verdicts, 1)]
    else:
        result = reviewed(result, review, events, positions_m)
        rows = [Row(n, each) for n, each in enumerate(result.faults, 1)]
    found, faults = in_all_drives(result), [(row.number, row.fault) for row in rows]
    rows += [Row(0, each) for each in found.set_apart if each.count]
    pins = _with_doubt_of(faults, None)
    plans = {
        "above": _compact(faults_plan(found, plan, "above", pins)),
        "side": _compact(faults_plan(found, plan, "side", pins)),
    }
    places = {0: place_figure(found, plan, faults)} | {
        number: place_figure(found, plan, _with_doubt_of(faults, number))
        for number, fault in faults[:MOST_DRAWN]
        if fault.location and len(fault.location.region_m)
    }
    compact = {number: _compact(each.plots[0]) for number, each in places.items()}
    return Listed(result, rows, _table(result, rows), compact, plans)


def _with_doubt_of(faults: Numbered, chosen: int | None) -> Numbered:
    """Only one fault keeps its region of doubt, since several hide each other."""
    return [
        (number, replace(fault, location=replace(place, region_m=place.region_m[:0])))
        if number != chosen and (place := fault.location)
        else (number, fault)
        for number, fault in faults
    ]


def _compact(plot: Plot) -> Figure:
    """Its title goes beside the tools, which leaves the plan more height."""
    return Figure(plot.title, [replace(plot, title="", note="")], note=plot.note)


def _table(result: Faults | Comparison, rows: Sequence[Row]) -> Table:
    """The report's ranked table, with any verdicts, and under it what is set apart."""
    every = tuple(replace(row.heard, kind="fault") for row in rows)
    ranked = ranked_table(replace(in_all_drives(result), groups=every))
    names = [SET_APART * (not row.number) + row.fault.name for row in rows]
    columns: list[tuple[Column, Sequence[Cell]]] = [
        (ranked.columns[0], [row.number or None for row in rows]),
        (ranked.columns[1], [capital(name) for name in names]),
        *list(zip(ranked.columns, zip(*ranked.rows, strict=True), strict=False))[2:],
    ]
    if isinstance(result, Comparison):
        verdicts = [row.verdict for row in rows]
        keys = {drive.key for drive in result.before.drives}
        before = [sum(each.drive.key in keys for each in row.fault.occurrences) for row in rows]
        after = [row.fault.count - count for row, count in zip(rows, before, strict=True)]
        counts: list[tuple[Column, Sequence[Cell]]] = [
            (Column("Events before"), before),
            (Column("Events after"), after),
            (_CHANGE, [each.change_db if each else None for each in verdicts]),
        ]
        columns = [
            *columns[:2],
            (Column("Verdict"), [each.verdict.upper() if each else None for each in verdicts]),
            *(each for each in columns[2:] if each[0].heading != "Events"),
            *counts,
        ]
    return table_of(ranked.title, columns)


def half_of(fault: Fault, progress: Progress = SILENT) -> set[Mark]:
    """The events that differ most from the rest."""
    return {each.mark for each in halves(fault)}


def moved_setups(
    drives: Sequence[Clip], moves: Mapping[str, Point | None], progress: Progress = SILENT
) -> dict[Path, Setup | None]:
    """Each drive's set-up with these sensors in new places."""
    setups = {}
    for clip in drives:
        for name, position_m in moves.items():
            clip = replace(clip, setup=with_position(clip, name, position_m, progress.quiet()))
        setups[clip.path] = clip.setup
    return setups
