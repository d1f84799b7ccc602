"""Parts of messages."""

from collections.abc import Sequence


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def as_text(name: str) -> str:
    """A file's name with escapes for bytes that are not UTF-8, as an unpacked ZIP may have."""
    return name.encode(errors="backslashreplace").decode()
