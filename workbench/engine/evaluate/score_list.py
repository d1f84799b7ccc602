"""Reading another system's scored trials."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.core.delimited import Sheet, parse_number, read_table
from workbench.core.errors import InputError
from workbench.models.det import Det

_LABELS = ("label", "target", "is_target", "truth", "y_true", "key")
_SCORES = ("score", "llr", "y_score")
_TRUTHS = {
    **dict.fromkeys((1, "true", "yes", "target", "genuine", "bonafide"), True),
    **dict.fromkeys((0, -1, "false", "no", "nontarget", "impostor", "spoof"), False),
}


@dataclass(frozen=True, eq=False)
class ScoreList:
    """Trials with a score, and how many had none."""

    name: str
    scores: Array
    is_target: Array
    det: Det
    unscored: int


def read_score_list(path: str | Path) -> ScoreList:
    """A `label,score` list. Without a header, the last two columns are the label and the score."""
    sheet = read_table(path, (_LABELS, _SCORES), headless=True)
    label, score = _columns(sheet)
    labels, scores = sheet.texts(label), sheet.numbers(score)
    truths = {text: _truth(text) for text in set(labels)}
    if None in truths.values():
        row = next(row for row, text in enumerate(labels) if truths[text] is None)
        raise InputError(
            f"{sheet.where(row)}: the label is {labels[row][:40]!r}. "
            "Write 1 for a true claim, and 0 or -1 for a false one."
        )
    scored = ~np.isnan(scores)
    is_target = np.array([truths[text] for text in labels], bool)[scored]
    det = Det.of(scores[scored], is_target)
    if not det.complete:
        kind = "false claims (label 0)" if len(det.targets) else "true claims (label 1)"
        raise InputError(f"{path}: has no scored {kind}. Add trials of both kinds.")
    return ScoreList(Path(path).name, scores[scored], is_target, det, int((~scored).sum()))


def _columns(sheet: Sheet) -> tuple[int, int]:
    """The label's column and the score's."""
    label, score = sheet.find(*_LABELS), sheet.find(*_SCORES)
    if label is not None and score is not None:
        return label, score
    filled = [index for index, cells in enumerate(sheet.columns) if any(cells)]
    if len(filled) < 2 or (len(filled) > 2 and any(sheet.header)):
        raise InputError(
            f"{sheet.path}: has no columns of labels and scores. Head them `label` and `score`."
        )
    first, last = filled[-2:]
    if (
        score == first
        or label == last
        or (_is_truths(sheet, last) and not _is_truths(sheet, first))
    ):
        return last, first
    return first, last


def _is_truths(sheet: Sheet, column: int) -> bool:
    return all(_truth(cell.strip()) is not None for cell in sheet.columns[column][:1000])


def _truth(text: str) -> bool | None:
    number = parse_number(text)
    return _TRUTHS.get(text.casefold().replace("-", "") if number is None else number)
