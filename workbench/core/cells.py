"""What a cell of a table means, as people type it and as spreadsheets save it."""

import math
import re
import unicodedata

from workbench.core.table import FORMULA_STARTS

_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-", "–"}
_ESCAPED = tuple(f"'{start}" for start in FORMULA_STARTS)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DOUBTFUL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")


def clean(cell: str) -> str:
    """A cell without its padding, or the apostrophe that stops a spreadsheet from running it."""
    cell = cell.strip()
    return cell[1:] if cell.startswith(_ESCAPED) else cell


def heading_key(heading: str) -> str:
    """A heading without case or punctuation: `Start (s)` and `start_s` give `start_s`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", heading).casefold()))


def parse_number(text: str) -> float | None:
    """The number in a cell, with either decimal mark. NaN if it is empty, None if it is words."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if text.lower() in _MISSING:
        return math.nan
    if (grouped := _GROUPED.fullmatch(text)) and not is_doubtful(text):
        text = text.replace(grouped[1], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def is_number(text: str) -> bool:
    """Whether a cell holds a number, and is not just empty."""
    value = parse_number(text)
    return value is not None and (not math.isnan(value) or "nan" in text.lower())


def is_doubtful(text: str) -> bool:
    """Whether the one mark in a number could be decimal or could group thousands, as in 1,234."""
    return bool(_DOUBTFUL.fullmatch(text))


def clock_seconds(text: str) -> float | None:
    """The seconds in a reading such as `1:02.5` or `0:01:02.5`."""
    clock = _CLOCK.fullmatch(text)
    if clock is None:
        return None
    return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
