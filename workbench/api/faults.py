"""From drives to a ranked list of faults, and whether a fix worked."""

from dataclasses import replace
from typing import Annotated, Literal

from workbench.api.analysis import Analysis, View
from workbench.core.errors import InputError
from workbench.core.table import Table
from workbench.core.wording import listed
from workbench.drawing.spec import Figure, Plot
from workbench.engine.faults import review as reviewing
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.examples import examples_of
from workbench.engine.faults.job import compare_drives, find_faults
from workbench.engine.faults.result import Comparison, Faults
from workbench.engine.settings import about
from workbench.plots import fault_detail, fault_verdicts
from workbench.plots import faults as plots
from workbench.report.template import load_template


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


def _places(
    found: Faults,
    side: Annotated[bool, about("From the side, and not from above")] = False,
    template: Annotated[str, about("A report's template, for its plan", metavar="FILE")] = "",
) -> Figure | Plot:
    """Where the faults are: on a plan, or without positions by sensor."""
    plan = load_template(template).plan if template else None
    return plots.faults_plan(found, plan, "side") if side else plots.place_figure(found, plan)


def _one_fault(
    found: Faults,
    number: Annotated[int, about("Its place in the ranking", 1, 1000)] = 1,
    show: Annotated[Literal["sensors", "when", "sound"], about("What to draw of it")] = "sensors",
    signal: Annotated[str, about("The signal for `when`, if not the most telling one")] = "",
) -> Figure:
    """One fault at each sensor, against a signal, or as a sound."""
    if number > len(found.faults):
        raise InputError(f"There is no fault {number}. {found.conclusion}")
    fault = found.faults[number - 1]
    signals = {each.signal.casefold(): each.signal for each in fault.dependences}
    if signal and signal.casefold() not in signals:
        known = listed([*signals.values()], 12) or "none"
        raise InputError(f"The drives have no signal {signal!r}. They have: {known}.")
    if show == "sensors":
        figure = fault_detail.sensors_figure(fault, number)
    elif show == "when":
        figure = fault_detail.when_figure(fault, number, signals.get(signal.casefold(), ""))
    elif examples := examples_of(fault):
        figure = fault_detail.sound_figure(examples, number)
    else:
        raise InputError(f"Talk covers every event of fault {number}, so it has no example.")
    return replace(figure, title=f"{plots.titled(number, fault)}: {figure.title.lower()}")


def reviewed(found: Faults | Comparison, review: Review) -> Faults | Comparison:
    """The result of `faults` or `compare`, as a review leaves it. It reads no sound."""
    if isinstance(found, Comparison):
        return reviewing.reviewed_comparison(found, review)
    return reviewing.reviewed(found, review)


faults = Analysis(
    "faults",
    find_faults,
    [View("faults", _timeline), View("places", _places), View("fault", _one_fault)],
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
