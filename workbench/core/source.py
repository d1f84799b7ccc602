"""Samples that are in no file, as the layers that do not read them know them."""

import re
from pathlib import Path

_NAMED = re.compile(r"(.* \()?(array|stream) [0-9a-f]{12}\)?")


class Source:
    """An array or a stream, of `audio.memory`. A file needs none: its path says all.

    Two with one `key` give the same samples. `path` names no file: it stands for the source in
    messages, and wherever recordings are told apart.
    """

    def __init__(self, kind: str, key: str, name: str = "") -> None:
        tag, name = f"{kind} {key[:12]}", " ".join(name.split())
        self.kind, self.key, self.name = kind, key, name or tag
        self.path = Path(re.sub(r"[/\\:\0]", "_", f"{name[:100]} ({tag})") if name else tag)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and other.key == self.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<{self.path}>"


def was_in_memory(path: Path) -> bool:
    """Whether a stored path, such as a model's, is that of an array or a stream."""
    return bool(_NAMED.fullmatch(path.name))
