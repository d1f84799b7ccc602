"""What a trial's label means, and labels that are kept in a file apart from the scores."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.core.cells import heading_key, is_number, parse_number
from workbench.core.delimited import Sheet, parse_words
from workbench.core.errors import InputError
from workbench.core.text import read_text

LABELS = ("label", "target", "is_target", "truth", "y_true", "key", "targettype", "target_type")
_HEADINGS = tuple(name for name in LABELS if name != "target")  # which is also a label
FALSE, TRUE, SPOOF, UNKNOWN = range(4)
_TRUTHS = {
    **dict.fromkeys((1, "true", "yes", "target", "tgt", "genuine", "bonafide", "same"), TRUE),
    **dict.fromkeys((0, -1, "false", "no", "nontarget", "impostor", "imposter", "imp"), FALSE),
    "different": FALSE,
    "spoof": SPOOF,
}


def truths(sheet: Sheet, column: int) -> Array:
    """TRUE, FALSE or SPOOF for each row."""
    return truths_of(*sheet.kinds(column), sheet.where)


def truths_of(texts: Sequence[str], kinds: Array, where: Callable[[int], str]) -> Array:
    """The same for rows whose labels are `texts[kinds]`. `where` names a row for a message."""
    found = np.array([_truth(text) for text in texts], np.int8).take(kinds)
    if (unknown := found == UNKNOWN).any():
        row = int(unknown.argmax())
        raise InputError(
            f"{where(row)}: the label is {texts[kinds[row]][:40]!r}. "
            "Write 1 for a true claim, and 0 or -1 for a false one."
        )
    return found


def are_truths(cells: Sequence[str], every: bool = True) -> bool:
    """Whether the first cells are all labels, or else whether most are."""
    known = [_truth(cell.strip()) != UNKNOWN for cell in cells[:1000]]
    return all(known) if every else 2 * sum(known) >= len(known)


def _truth(text: str) -> int:
    number = parse_number(text)
    word = heading_key(text).replace("_", "")
    return _TRUTHS.get(word if number is None else number, UNKNOWN)


def truths_by_key(sheet: Sheet, score: int, path: Path, encoding: str) -> tuple[Array, int]:
    """Each row's label in a key, or UNKNOWN, and how many of the key's trials have no row."""
    key = parse_words(path, read_text(path, encoding=encoding), _HEADINGS)
    label = _label_column(key)
    # A title, or a header that we do not know, may stand above the first trial.
    starts = (row for row, cell in enumerate(key.columns[label][:5]) if are_truths([cell]))
    key = key.sliced(slice(next(starts, 0), None))
    own, listed = _names(sheet, score), _names(key, label)
    if len(own) != len(listed):
        own, listed = _shared(own, listed)
    known: dict[tuple[str, ...], int] = {}
    for row, (*trial, truth) in enumerate(zip(*listed, truths(key, label).tolist(), strict=True)):
        if trial and known.setdefault(tuple(trial), truth) != truth:
            raise InputError(
                f"{key.where(row)}: gives {' '.join(trial)[:80]!r} a second, different label. "
                "List each trial once."
            )
    trials = list(zip(*own, strict=True))
    found = np.array([known.get(trial, UNKNOWN) for trial in trials], np.int8)
    if (found == UNKNOWN).all():
        raise InputError(
            f"{path}: lists none of the trials in {sheet.path.name}. "
            "Name the trials alike in both, with the columns in the same order."
        )
    return found, len(known.keys() - trials)


def _label_column(key: Sheet) -> int:
    if (index := key.find(*LABELS)) is not None:
        return index
    found = [n for n, cells in enumerate(key.columns) if cells and are_truths(cells, every=False)]
    if not found:
        raise InputError(
            f"{key.path}: is not a key. On each line, name a trial and write target or nontarget."
        )
    # A name may be 0 or 1 too, so words count for more.
    return max(found, key=lambda n: (not is_number(key.columns[n][0]), are_truths(key.columns[n])))


def _names(sheet: Sheet, but: int) -> list[list[str]]:
    columns = (sheet.texts(index) for index in range(len(sheet.header)) if index != but)
    return [cells for cells in columns if any(cells)]


def _shared(own: list[list[str]], listed: list[list[str]]) -> tuple[list[list[str]], ...]:
    """The columns that hold the same names in both files. Of equally good ones, the first."""
    left, pairs = {n: set(cells) for n, cells in enumerate(listed)}, []
    for cells in own:
        names = set(cells)
        common = {n: len(names & others) for n, others in left.items()}
        if good := [n for n in left if 2 * common[n] > min(len(names), len(left[n]))]:
            best = next(n for n in good if 2 * common[n] > max(map(common.__getitem__, good)))
            pairs.append((cells, listed[best]))
            del left[best]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
