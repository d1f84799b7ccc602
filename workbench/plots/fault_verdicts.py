"""Before against after: the verdicts, and the evidence for each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import capital
from workbench.drawing.spec import (
    Axis,
    Colour,
    Figure,
    Line,
    Mark,
    Plot,
    Points,
    Role,
    Rule,
    Span,
    Symbol,
)
from workbench.engine.faults.result import STEP_S, Comparison, Dependence, Fault, Faults, Verdict
from workbench.plots.fault_detail import KEPT, bars, dependence_axis, level_axis, telling
from workbench.plots.faults import MOST_DRAWN, clearest, colour_of, table_of, titled

BEFORE: Colour = Role.MUTED
VERDICT_ROLES = {
    "gone": Role.GOOD,
    "better": Role.GOOD,
    "same": Role.WARNING,
    "worse": Role.BAD,
    "new": Role.BAD,
    "untested": Role.MUTED,
}


def as_heard(verdict: Verdict) -> Fault:
    """The fault as it was before, or if it is new, as it was after."""
    return verdict.before if verdict.before.count else verdict.after


def numbered_verdicts(compared: Comparison) -> list[tuple[int, Fault]]:
    """Each fault with its events of both sides, for a plan or a timeline."""
    return [(number, each.both) for number, each in enumerate(compared.verdicts, 1)]


def verdicts_table(compared: Comparison, numbers: bool = True, sentences: bool = True) -> Table:
    """A row for each fault, in the order of the first drives, and then the new ones.

    It has the counts and the change as `numbers`, the evidence as `sentences`, or all there is.
    """
    verdicts = compared.verdicts
    columns: list[tuple[Column, Sequence[Cell]]] = [
        (Column("No."), range(1, len(verdicts) + 1)),
        (Column("Fault"), [capital(each.name) for each in verdicts]),
        (Column("Verdict"), [each.verdict.upper() for each in verdicts]),
    ]
    if numbers:
        tip = "Of level, at matched speed and on the same sensors"
        columns += [
            (Column("Events before"), [each.before.count for each in verdicts]),
            (Column("Events after"), [each.after.count for each in verdicts]),
            (Column("Change (dB)", "+.1f", tip), [each.change_db for each in verdicts]),
        ]
    if sentences:
        columns.append((Column("Evidence"), [each.evidence for each in verdicts]))
    if numbers and sentences:
        columns.append((Column("What to drive next"), [each.advice for each in verdicts]))
    return table_of("Verdicts", columns, [clearest(as_heard(each)) for each in verdicts])


def verdicts_figure(compared: Comparison) -> Figure:
    """Each fault's events before and after, and the change of its level."""
    verdicts = compared.verdicts[:MOST_DRAWN]
    rows = np.arange(len(verdicts), dtype=float)
    names = [titled(*each) for each in numbered_verdicts(compared)[:MOST_DRAWN]]
    y = Axis(categories=names or ["No faults"], inverted=True)
    before, after = (
        [each.before.count for each in verdicts],
        [each.after.count for each in verdicts],
    )
    expected = np.array([(each.before.count and each.expected) or np.nan for each in verdicts])
    counts: list[Mark] = [
        replace(bars(before, BEFORE, rows - 0.18, 0.16), label="Before"),
        replace(bars(after, Role.ACCENT, rows + 0.18, 0.16), label="After"),
        Points(expected, rows + 0.18, "Expected after, if unchanged", Role.INK, "cross", 7),
    ]
    most = float(np.nanmax([1, *before, *after, *expected]))
    ends_db = [abs(end) for each in verdicts for end in each.change_interval_db or ()]
    reach_db = 1.15 * max([5, *ends_db, *(abs(each.change_db or 0) for each in verdicts)])
    changes: list[Mark] = [Rule("x", 0, colour=Role.MUTED, dash="dotted")]
    for row, each in zip(rows, verdicts, strict=True):
        colour, at = VERDICT_ROLES[each.verdict], np.array([row, row])
        if each.change_db is not None:
            changes.append(Points(np.array([each.change_db]), at[:1], colour=colour, size=7))
            changes.append(Line(np.array(each.change_interval_db or [np.nan] * 2), at, "", colour))
    change = Axis("Change of level", "dB", limits=(-reach_db, reach_db))
    said = replace(y, categories=[each.verdict.upper() for each in verdicts] or [""])
    plots = [
        Plot("How often", Axis("Events", limits=(0, 1.08 * most)), y, counts),
        Plot("How strong", change, said, changes),
    ]
    note = "Levels are compared on the same sensors, and at the same speed where that is known. "
    note += "Lines are 95% intervals."
    return Figure("Before and after", plots, 2, note)


def evidence_figure(compared: Comparison, verdict: Verdict, number: int = 1) -> Figure | None:
    """One fault's levels on both sides, beside the time that each side spent in its conditions."""
    if (told := telling(as_heard(verdict))) is None:
        return None
    own = _against(verdict.both, told.signal) or told
    x, levels, spent = dependence_axis(own), list[Points](), list[Mark]()
    sides = (
        ("Before", BEFORE, verdict.before, compared.before),
        ("After", colour_of(number), verdict.after, compared.after),
    )
    for name, colour, fault, found in sides:
        heard = _against(fault, own.signal)
        values, levels_db = (heard.values, heard.levels_db) if heard else (np.zeros(0),) * 2
        symbol: Symbol = "square" if name == "Before" else "circle"
        clips = heard.clips if heard else ()
        levels.append(Points(values, levels_db, name, colour, symbol, 4.5, clips=clips))
        spent_s = _time_spent(found, own.signal, own.edges)
        spent.append(Line(own.edges, spent_s, name, colour, steps=True, filled=name == "Before"))
    kept: list[Mark] = [Span(told.span, colour=Role.WARNING)] if told.span else []
    y = level_axis(as_heard(verdict), np.concatenate([each.y for each in levels]))
    plots = [
        Plot("Level of each event", x, y, [*kept, *levels]),
        Plot("Time spent there", x, Axis("Time", "s"), [*kept, *spent]),
    ]
    note = KEPT if kept else ""
    return Figure("Before and after", plots, 2, note)


def _against(fault: Fault, signal: str) -> Dependence | None:
    return next((each for each in fault.dependences if each.signal == signal), None)


def _time_spent(found: Faults, signal: str, edges: Array) -> Array:
    values = [each.signals[signal][each.is_open] for each in found.drives if signal in each.signals]
    return STEP_S * np.histogram(np.concatenate([[], *values]), edges)[0]
