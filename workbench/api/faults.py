"""From drives to a ranked list of faults, and whether a fix worked."""

from dataclasses import replace
from typing import TypeVar

from workbench.api.analysis import Analysis, View
from workbench.core.errors import InputError
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.engine.faults import review as reviewing
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.job import compare_drives, find_faults
from workbench.engine.faults.result import Comparison, Faults
from workbench.plots import fault_verdicts
from workbench.plots import faults as plots

R = TypeVar("R", Faults, Comparison)


def _faults_table(found: Faults) -> Table:
    places = [
        f"{number}. {each.location.sentence}"
        for number, each in plots.numbered(found)
        if each.location and len(each.location.readings) > 1
    ]
    lines = [found.conclusion, *places, plots.set_apart_words(found)]
    return replace(plots.ranked_table(found), note="\n".join(filter(None, lines)))


def _verdicts_table(found: Comparison) -> Table:
    """Its sentences are too long for columns, so they follow it."""
    table = fault_verdicts.verdicts_table(found)
    count = sum(each.heading not in ("Evidence", "What to drive next") for each in table.columns)
    lines = [
        f"{number}. {each.evidence} {each.advice}".strip()
        for number, each in enumerate(found.verdicts, 1)
    ]
    rows, note = [row[:count] for row in table.rows], "\n".join([found.conclusion, *lines])
    return replace(table, columns=table.columns[:count], rows=rows, note=note)


def _timeline(found: Faults) -> Figure:
    """When each fault sounds, over the road speed or the rpm."""
    return plots.timeline_figure(found)


def _places(found: Faults) -> Figure:
    """Where the faults are: on a plan, or without positions by sensor."""
    return plots.place_figure(found)


def reviewed(found: R, review: Review) -> R:
    """The result of `faults` or `compare`, as a review leaves it. It reads no sound."""
    if isinstance(found, Comparison):
        return reviewing.reviewed_comparison(found, review)
    if not isinstance(found, Faults):
        raise InputError("Only the result of faults or of compare can be reviewed.")
    return reviewing.reviewed(found, review)


faults = Analysis(
    "faults",
    find_faults,
    [View("faults", _timeline), View("places", _places)],
    [_faults_table],
    json=lambda found: [each.as_json() for each in found.groups],
    about="List the faults of one or several drives, worst first: what, where, when and how bad.",
)
compare = Analysis(
    "compare",
    compare_drives,
    [View("verdicts", fault_verdicts.verdicts_figure)],
    [_verdicts_table],
    json=lambda found: [each.as_json() for each in found.verdicts],
    csv=fault_verdicts.verdicts_table,
    about="Say what became of each fault after a change. "
    "Each side is a drive, or a folder or a manifest of drives.",
)
