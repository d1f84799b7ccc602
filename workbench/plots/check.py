"""A batch's verdicts, as a table and as drift over the batch."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import as_text
from workbench.drawing.spec import Axis, Figure, Line, Mark, Plot, Points, Role, Rule
from workbench.engine.check.result import Batch, Outcome, Verdict
from workbench.models.normality import FAIL_LIMIT, PASS_LIMIT

TREND_TAKES = 15  # fewer show no trend
DRIFT_SPREADS = 4.0  # standard errors between the first and the last quarter
_TO_THE_SECOND = len("2000-01-01 00:00:00")

_LOOKS: dict[Outcome, dict] = {
    "PASS": {"colour": Role.GOOD, "symbol": "circle", "size": 4.0},
    "REVIEW": {"colour": Role.WARNING, "symbol": "triangle", "size": 7.0},
    "FAIL": {"colour": Role.BAD, "symbol": "square", "size": 6.0},
    "INVALID": {"colour": Role.MUTED, "symbol": "cross", "size": 7.0},
}
MEANINGS = {
    "FAIL": "Clearly unlike the good parts, or over a limit",
    "INVALID": "The recording cannot be judged: record the part again",
    "REVIEW": "Just outside the range of good parts: listen to it",
    "PASS": "Within the range of good parts, and every limit",
}
COLUMNS = (
    Column("Take", tip="Its place in the batch"),
    Column("File"),
    Column("Verdict"),
    Column("Deviation", ".2f", f"Up to {PASS_LIMIT:g} passes, over {FAIL_LIMIT:g} fails"),
    Column("Reason"),
    Column("Level (dB)", "+.1f", "A-weighted level, from that of the good parts"),
    Column("Channel", tip="The sensor that is furthest from the good parts"),
)
WRITTEN = Column("Written", tip="When the watched file was written")


def verdict_table(batch: Batch, worst_first: bool = True, short_names: bool = False) -> Table:
    """A row for each take. A take that fails by a click leads to that click.

    With `short_names`, the folder that all the files share moves to the title.
    """
    names = [take_name(each) for each in batch.verdicts]
    folder = _shared_folder(names) if short_names and names else ""
    order = batch.worst_first if worst_first else range(len(batch.verdicts))
    shown = [(index, batch.verdicts[index]) for index in order]
    rows: list[tuple[Cell, ...]] = [
        (i + 1, names[i][len(folder) :], v.verdict, v.deviation, v.reason, v.level_db, v.channel)
        for i, v in shown
    ]
    if watched := any(each.written for each in batch.verdicts):
        rows = [(*row, v.written[:_TO_THE_SECOND]) for row, (_, v) in zip(rows, shown, strict=True)]
    limits = f" and the limits {', '.join(batch.profiles)}" if batch.profiles else ""
    note = f"{batch.summary}, by {batch.model}{limits}. {batch.assurance.sentence}"
    return Table(
        f"Verdicts in {folder}" if folder else "Verdicts",
        (*COLUMNS, WRITTEN) if watched else COLUMNS,
        rows,
        [v.heard for _, v in shown],
        note,
    )


def _shared_folder(names: Sequence[str]) -> str:
    first, last = min(names), max(names)
    folders = (first[: cut.end()] for cut in re.finditer(r"[/\\]", first))
    return max(filter(last.startswith, folders), default="")


def take_name(verdict: Verdict) -> str:
    """The file as it was given, with the span if it is a part of one."""
    clip = verdict.clip
    return as_text(clip.file or str(clip.path)) + clip.span


def drift_figure(batch: Batch) -> Figure:
    """Deviation and level in the order of the takes, each with its running median."""
    deviations = np.array([each.deviation for each in batch.verdicts], float)
    levels_db = np.array([each.level_db for each in batch.verdicts], float)
    margin = max(1.0, 0.01 * len(deviations))
    takes = Axis("Take", limits=(1 - margin, len(deviations) + margin))
    top = 1.08 * np.nanmax([*deviations, 1.5])
    reach_db = 1.15 * np.nanmax([*np.abs(levels_db), batch.level_limit_db])
    # A gross fault must not flatten the takes near the limits.
    scale = Axis("Deviation", scale="log") if top > 4 else Axis("Deviation", limits=(0.0, top))
    floor = np.nanmin([*deviations, 0.5]) / 1.2 if top > 4 else 0.04 * top
    above: list[Mark] = [
        Rule("y", PASS_LIMIT, "", Role.WARNING),
        Rule("y", FAIL_LIMIT, "", Role.BAD),
        *_points(batch.verdicts, np.nan_to_num(deviations, nan=floor), True),
        *_trend(deviations, "Running median"),
    ]
    below: list[Mark] = [
        *(Rule("y", sign * batch.level_limit_db, "", Role.WARNING) for sign in (-1, 1)),
        *_points(batch.verdicts, levels_db, False),
        *_trend(levels_db, ""),
    ]
    level = Axis("Level", "dB", limits=(-reach_db, reach_db))
    plots = [Plot("", takes, scale, above), Plot("", takes, level, below)]
    return Figure("Drift over the batch", plots, note=drift(batch), link_x=True, row_heights=(3, 2))


def drift(batch: Batch) -> str:
    """Whether the end of the batch differs from its start by more than chance, in a sentence."""
    judged = [each for each in batch.verdicts if each.deviation is not None]
    if len(judged) < 2 * TREND_TAKES:
        return ""
    found = []
    for name, unit, least, values in (
        ("level", " dB", 0.3, [each.level_db for each in judged]),
        ("deviation", "", 0.1, [each.deviation for each in judged]),
    ):
        first, *_, last = np.array_split(np.array(values), 4)
        change = np.median(last) - np.median(first)
        # Successive takes give the scatter without the drift in it.
        spread = 1.05 * np.median(np.abs(np.diff(np.array(values))))
        if abs(change) > max(least, DRIFT_SPREADS * 1.25 * spread * np.sqrt(2 / len(last))):
            found.append(f"{name} {'rose' if change > 0 else 'fell'} by {abs(change):.2g}{unit}")
    return f"From the first quarter to the last, {' and '.join(found) or 'nothing drifted'}."


def _points(verdicts: Sequence[Verdict], values: Array, named: bool) -> list[Points]:
    marks = []
    for outcome, look in _LOOKS.items():
        rows = [
            i for i, v in enumerate(verdicts) if v.verdict == outcome and np.isfinite(values[i])
        ]
        chosen = [verdicts[row] for row in rows]
        tips = [f"{each.clip.name}: {each.reason}" for each in chosen]
        clips = [each.heard for each in chosen]
        if rows:
            x = np.array(rows) + 1.0
            marks.append(
                Points(x, values[rows], outcome if named else "", tips=tips, clips=clips, **look)
            )
    return marks


def _trend(values: Array, label: str) -> list[Line]:
    rows = np.flatnonzero(np.isfinite(values))
    if len(rows) < TREND_TAKES:
        return []
    reach = int(np.clip(len(rows) // 20, TREND_TAKES // 3, 50))
    around = sliding_window_view(np.pad(values[rows], reach, "reflect"), 2 * reach + 1)
    return [Line(rows + 1.0, np.median(around, axis=1), label, Role.INK)]
