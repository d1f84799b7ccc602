"""Reading another system's scored trials."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import numpy as np

from workbench.core.arrays import Array
from workbench.core.cells import is_number
from workbench.core.delimited import Sheet, read_table
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.text import read_start
from workbench.core.workbook import is_workbook
from workbench.engine.evaluate import trial_key
from workbench.engine.evaluate.trial_key import FALSE, LABELS, SPOOF, TRUE, UNKNOWN, are_truths
from workbench.engine.settings import about
from workbench.models.det import Det, area_under_roc
from workbench.project.result import Result

Alike = Literal["higher", "lower"]

_KEY = about("The trials' labels, if the list only names its trials")
_ALIKE = about("Which scores mean more alike. Default: higher, or lower if headed `distance`")
_SCORES = ("score", "llr", "y_score", "similarity")
_DISTANCES = ("distance", "dist")
_FRACTION = r'(^|[\s,;|"])[-+]?\d*[.,]\d+([eE][-+]?\d+)?($|[\s,;|"])'


@dataclass(frozen=True, eq=False)
class ScoreList(Result):
    """Trials with a score, and how many had none. A higher score means more alike."""

    name: str
    scores: Array
    is_target: Array
    det: Det
    unscored: int
    against_spoofs: Det | None = None  # if the list has them beside its other false claims


def read_score_list(
    path: Annotated[str | Path, about("The score list", metavar="SCORES.csv")],
    key: Annotated[str | Path | None, _KEY] = None,
    *,
    alike: Annotated[Alike | None, _ALIKE] = None,
    encoding: Annotated[str, about("Of the files, such as gbk")] = "",
    progress: Progress = SILENT,
) -> ScoreList:
    """A `label,score` list. Without a header, the last two columns are the label and the score.

    `key` is a file of labels, for a list that only names its trials. `alike` says which scores mean
    more alike: by default higher ones, or lower ones under the heading `distance`.
    """
    return read_rows(path, key, alike, encoding, progress).found


@dataclass(frozen=True, eq=False)
class Rows:
    """A score list with the file that it came from."""

    found: ScoreList
    sheet: Sheet
    used: Array  # [rows of the sheet], true for each that is among the list's trials
    others: list[int]  # the columns that are neither its labels nor its scores


def read_rows(
    path: str | Path, key: str | Path | None, alike: Alike | None, encoding: str, progress: Progress
) -> Rows:
    """What `read_score_list` reads."""
    required = [_SCORES + _DISTANCES] if key else [LABELS, _SCORES + _DISTANCES]
    # No text of the list is shown, so a guessed code page needs no warning.
    sheet = read_table(path, required, True, encoding, progress.muted())
    if key:
        label, score = sheet.find(*LABELS), _score_column(sheet)
        truths, missing = trial_key.truths_by_key(sheet, score, Path(key), encoding)
        if missing:
            progress.warn(f"{path}: has no score for {missing:,} of the trials in {key}.")
        if unlisted := int((truths == UNKNOWN).sum()):
            progress.warn(f"{path}: left out {unlisted:,} trials that {key} does not list.")
    else:
        label, score = _columns(sheet)
        truths = trial_key.truths(sheet, label)
    lower = alike == "lower" if alike else score == sheet.find(*_DISTANCES)
    scores = sheet.numbers(score)
    found = _scored(path, scores, truths, alike, lower, progress)
    used = (
        ~np.isnan(scores) & (truths != UNKNOWN) & ((truths != SPOOF) | (not found.against_spoofs))
    )
    return Rows(
        found, sheet, used, [n for n in range(len(sheet.header)) if n not in (label, score)]
    )


def from_arrays(
    name: str, labels: Any, scores: Any, alike: Alike | None, progress: Progress = SILENT
) -> ScoreList:
    """The list of these trials, whose labels are spelled in any way that a file may spell them."""
    if alike not in (None, *get_args(Alike)):
        raise InputError(f"alike cannot be {alike!r}. Give one of higher, lower.")
    values, labels = _numbers(scores), np.ravel(labels)
    if len(labels) != len(values):
        raise InputError(f"{name}: {len(labels):,} labels do not fit {len(values):,} scores.")
    if labels.dtype == object:  # as pandas keeps text
        labels = labels.astype(str)
    kinds, places = np.unique(labels, return_inverse=True)
    truths = trial_key.truths_of([*map(str, kinds)], places, lambda row: f"{name}, trial {row + 1}")
    found = _scored(name, values, truths, alike, alike == "lower", progress)
    return replace(found, name=name)


def labelled_scores(true: Any, false: Any) -> tuple[Array, Array]:
    """The labels and the scores of true claims followed by false ones."""
    sides = _numbers(true), _numbers(false)
    return np.repeat([1, 0], [*map(len, sides)]), np.concatenate(sides)


def _numbers(scores: Any) -> Array:
    try:
        return np.asarray(scores, float).ravel()
    except (TypeError, ValueError):
        raise InputError(f"Scores must be an array of numbers, not {scores!r:.60}.") from None


def _scored(
    path: str | Path,
    scores: Array,
    truths: Array,
    alike: Alike | None,
    lower: bool,
    progress: Progress,
) -> ScoreList:
    found = _trials(Path(path), -scores if lower else scores, truths)
    if alike is None:
        _check_direction(path, found.det, lower, progress)
    if found.unscored:
        progress.warn(f"{path}: left out {found.unscored} trials whose score is NaN.")
    if found.against_spoofs:
        progress.warn(
            f"{path}: its {len(found.against_spoofs.nontargets):,} spoofs are kept apart from "
            f"the other false claims. The EER against them is {found.against_spoofs.eer:.2%}."
        )
    return found


def read_with_keys(
    paths: Sequence[str | Path], progress: Progress = SILENT
) -> dict[str | Path, ScoreList]:
    """The score lists among some files. One with no scores is the key of those with no labels."""
    lists: dict[str | Path, ScoreList] = {}
    keys, used = [path for path in paths if not _has_fractions(Path(path))], None
    for path in sorted(paths, key=keys.__contains__):  # a key last, once it is known to be one
        try:
            if path != used:
                lists[path] = read_score_list(path, progress=progress)
        except _UnlabelledError:
            if len(keys) != 1 or path in keys:
                raise
            lists[path] = read_score_list(path, used := keys[0], progress=progress)
    return {path: lists[path] for path in paths if path in lists}


def _has_fractions(path: Path) -> bool:
    return is_workbook(path) or bool(re.search(_FRACTION, read_start(path), re.MULTILINE))


class _UnlabelledError(InputError):
    """A list has scores, but no labels."""


def _trials(path: Path, scores: Array, truths: Array) -> ScoreList:
    unscored = np.isnan(scores)
    if (left_out := unscored | (truths == UNKNOWN)).any():
        scores, truths = scores[~left_out], truths[~left_out]
    targets, nontargets, spoofs = (
        np.sort(scores.compress(truths == kind)) for kind in (TRUE, FALSE, SPOOF)
    )
    det, against_spoofs = Det(targets, nontargets if len(nontargets) else spoofs), None
    if not det.complete:
        kind = "false claims (label 0)" if len(targets) else "true claims (label 1)"
        raise InputError(f"{path}: has no scored {kind}. Add trials of both kinds.")
    if len(nontargets) and len(spoofs):
        against_spoofs = Det(targets, spoofs)
        scores, truths = scores[truths != SPOOF], truths[truths != SPOOF]
    return ScoreList(path.name, scores, truths == TRUE, det, int(unscored.sum()), against_spoofs)


def _check_direction(path: str | Path, det: Det, lower: bool, progress: Progress) -> None:
    """The EER of reversed scores is 50%, however good the system is."""
    sample = Det(det.targets[:: len(det.targets) // 10_000 + 1], det.nontargets)
    shortfall = 0.5 - area_under_roc(sample)
    if shortfall <= 0.1:
        return
    taken, other = ("lower", "higher") if lower else ("higher", "lower")
    message = (
        f"{path}: the scores look reversed: true claims mostly score {other} than false ones. "
        f"If {other} means more alike, head the column `{'score' if lower else 'distance'}` or "
        f"give --alike {other}. To take them as they are, give --alike {taken}."
    )
    true, false = len(sample.targets), len(sample.nontargets)
    by_chance = math.sqrt((true + false + 1) / (12 * true * false))  # Mann and Whitney's deviation
    if shortfall > 3 * by_chance:
        raise InputError(message)
    progress.warn(message)


def _score_column(sheet: Sheet) -> int:
    """The one so headed, or else the last that holds numbers, and fractions if any does."""
    if (index := sheet.find(*_SCORES, *_DISTANCES)) is not None:
        return index

    def likeness(index: int) -> tuple[int, bool, int]:
        numbers = [cell for cell in sheet.columns[index][:100] if is_number(cell)]
        return bool(numbers), not all(cell.strip().isdecimal() for cell in numbers), index

    return max(range(len(sheet.header)), key=likeness)


def _columns(sheet: Sheet) -> tuple[int, int]:
    """The label's column and the score's."""
    label, score = sheet.find(*LABELS), sheet.find(*_SCORES, *_DISTANCES)
    if label is not None and score is not None:
        return label, score
    filled = [index for index, cells in enumerate(sheet.columns) if any(cells)]
    if len(filled) > 1 and not any(are_truths(sheet.columns[n], every=False) for n in filled):
        raise _UnlabelledError(
            f"{sheet.path}: has no column of labels, such as 1 and 0 or target and nontarget. "
            "Add one, or give the file that has them too (--key)."
        )
    if len(filled) < 2 or (len(filled) > 2 and any(sheet.header)):
        raise InputError(
            f"{sheet.path}: has no columns of labels and scores. Head them `label` and `score`."
        )
    first, last = filled[-2:]
    swapped = are_truths(sheet.columns[last]) and not are_truths(sheet.columns[first])
    return (last, first) if score == first or label == last or swapped else (first, last)
