"""Parts of messages."""

import re
from collections.abc import Sequence
from functools import lru_cache


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def joined(parts: Sequence[str], last: str = " and ") -> str:
    """All the parts, as in `a, b and c`."""
    return ", ".join(parts[:-1]) + last + parts[-1] if len(parts) > 1 else parts[0]


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in `1 file` and `2,000 classes`."""
    ending = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else ending}"


def capital(text: str) -> str:
    """With a capital first letter. `str.capitalize` would also lower the rest."""
    return text[:1].upper() + text[1:]


def as_text(name: str) -> str:
    """A file's name with escapes for bytes that are not UTF-8, as an unpacked ZIP may have."""
    return name.encode(errors="backslashreplace").decode()


def shown(value: object) -> str:
    """A wrong argument, briefly."""
    is_plain = isinstance(value, str | int | float | None)
    return f"{value!r:.60}" if is_plain else f"this {type(value).__name__}"


def band_name(low_hz: float, high_hz: float) -> str:
    """A band to two figures, as in `250–810 Hz` or `0.53–4.2 kHz`."""
    scale, unit = (1000, "kHz") if high_hz >= 995 else (1, "Hz")
    low, high = (float(f"{hz / scale:.2g}") for hz in (low_hz, high_hz))
    return f"{low:g}–{high:g} {unit}"


def with_minus(number: str) -> str:
    """A formatted number with a true minus sign. It is for the eye: programs cannot read it."""
    return number.replace("-", "−")


@lru_cache(maxsize=1 << 16)
def natural_key(text: str) -> str:
    """A key that puts take 2 before take 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), text.casefold())
