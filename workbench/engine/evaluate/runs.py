"""A system's scored trials, named so that they can be matched with another system's."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.core.cells import heading_key, is_number
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.score_list import Rows, ScoreList

_GROUPS = ("group", "take", "speaker", "subject")
_TESTED = ("file", "recording", "utterance", "segment")


@dataclass(frozen=True, eq=False)
class Run:
    """Scores [rows, claims], with NaN where there was no trial. A list has one unnamed claim."""

    rows: Sequence[Hashable] | None  # their names, if they have any
    claims: tuple[str, ...]
    scores: Array
    is_target: Array
    groups: Array  # [rows]
    grouped_by: str
    clips: Sequence[Clip] = ()  # of the rows

    @property
    def right(self) -> Array:
        """[rows]: whether the best claim is the true one."""
        best = np.nan_to_num(self.scores, nan=-np.inf).argmax(axis=1)
        return self.is_target[np.arange(len(best)), best]


def run_of(found: Evaluation | ScoreList) -> Run:
    """The trials of an evaluation, or those of a list that does not name them."""
    if isinstance(found, ScoreList):
        groups = np.arange(len(found.scores))
        return Run(None, ("",), found.scores[:, None], found.is_target[:, None], groups, "trial")
    known = found.known
    clips = [clip for clip, is_known in zip(found.clips, known, strict=True) if is_known]
    # Not the channel, since each system chooses the sensor that it hears.
    rows = _distinct((c.path, c.start_s, c.end_s, c.low_hz, c.high_hz) for c in clips)
    parts = found.scores[known], found.is_target[known], found.takes[known]
    return Run(rows, found.classes, *parts, "take", clips)


def listed_run(read: Rows, by: str = "") -> Run:
    """The trials of a file. Its text columns name them, and one of those groups them."""
    sheet, found = read.sheet, read.found
    group = sheet.find(by) if by else sheet.find(*_GROUPS)
    if by and group is None:
        headings = ", ".join(filter(None, sheet.header)) or "none"
        raise InputError(f"{sheet.path}: has no column {by!r}. Its headings are: {headings}.")

    def cells(column: int) -> list[str]:
        return [cell for cell, used in zip(sheet.texts(column), read.used, strict=True) if used]

    columns = {column: texts for column in read.others if any(texts := cells(column))}
    # A further score, such as a probability, differs between systems and names nothing.
    names = [n for n, texts in columns.items() if not _are_fractions(texts[:100])]
    if group is None and names:
        group = tested if (tested := sheet.find(*_TESTED)) in names else names[0]
    # Two evaluations may number the same takes differently.
    names = [n for n in names if heading_key(sheet.header[n]) != "group"]
    names.sort(key=lambda n: heading_key(sheet.header[n]))
    rows = _distinct(zip(*(columns[n] for n in names), strict=True)) if names else None
    groups, grouped_by = np.arange(len(found.scores)), "trial"
    if group is not None:
        numbers: dict[str | int, int] = {}  # a trial with no group is one of its own
        groups = np.array(
            [numbers.setdefault(cell or at, len(numbers)) for at, cell in enumerate(cells(group))]
        )
        grouped_by = f"column {sheet.header[group] or group + 1}"
    return Run(rows, ("",), found.scores[:, None], found.is_target[:, None], groups, grouped_by)


def _are_fractions(cells: Sequence[str]) -> bool:
    return all(map(is_number, cells)) and not all(cell.isdecimal() for cell in cells)


def _distinct(names: Iterable[Hashable]) -> list[Hashable]:
    """A name that comes again is told apart by its turn."""
    seen, distinct = Counter[Hashable](), list[Hashable]()
    for name in names:
        distinct.append((name, seen[name]))
        seen[name] += 1
    return distinct


def aligned(runs: Sequence[Run]) -> tuple[list[Array], list[Array]]:
    """For each run, the indices of the rows and of the claims that all have, in one order."""
    if all(run.rows is not None for run in runs):
        rows = _common([run.rows or () for run in runs])
    elif all(np.array_equal(run.is_target, runs[0].is_target) for run in runs):
        rows = [np.arange(len(run.scores)) for run in runs]
    else:
        raise InputError(
            "their labels do not come in the same order, and not both name their trials. "
            "Add a column such as `file` to each"
        )
    claims = _common([run.claims for run in runs])
    if not (len(rows[0]) and len(claims[0])):
        raise InputError("they have no trial in common. Test both on the same recordings")
    return rows, claims


def _common(lists: Sequence[Sequence[Hashable]]) -> list[Array]:
    places = [{name: at for at, name in enumerate(names)} for names in lists]
    shared = set(lists[0]).intersection(*lists[1:])
    order = [name for name in lists[0] if name in shared]
    return [np.array([each[name] for name in order], int) for each in places]
