"""The results that a project keeps. Each is two items: what is said of it, and its archive."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from workbench.core.errors import InputError
from workbench.core.fingerprint import fingerprint
from workbench.core.setup import Setup
from workbench.core.version import VERSION
from workbench.project.library import Library
from workbench.project.store import FileFacts, Store

ABOUT, CONTENT = "result/about/", "result/content/"  # before a result's key
INPUT = "input/"  # before the key of something that a copied command names

Readings = Mapping[Path, tuple[str, int]]  # a file's fingerprint, and a digest of how it is read


@dataclass(frozen=True)
class Kept:
    """What is known of a kept result without opening it."""

    key: str
    analysis: str
    name: str = ""
    page: str = ""  # that shows it
    made: str = ""  # in ISO 8601, with its time zone
    controls: dict[str, Any] = field(default_factory=dict)  # how that page was set
    warnings: tuple[str, ...] = ()
    labels: int | None = None  # the library's stamp, if it rests on the labels
    model: str = ""  # the current model's id, if it rests on that
    files: tuple[str, ...] = ()  # `file_key` of each of the library's files that it read
    version: str = VERSION


def kept_results(store: Store) -> list[Kept]:
    """Oldest first. One whose description is damaged has only its key, so it can be deleted."""
    found = []
    for name in store.names(ABOUT):
        kept = Kept(name.removeprefix(ABOUT), "", "Damaged result")
        with suppress(InputError):
            if (said := store.document(name, None, Kept)) and said.key == kept.key:
                kept = said
        found.append(kept)
    return sorted(found, key=lambda each: each.made)


def by_name(results: Iterable[Kept]) -> dict[str, Kept]:
    """Pages may use one name. An evaluation or the oldest has it, and the rest `ANALYSIS/NAME`."""
    every, owners = list(results), dict[str, Kept]()
    for each in sorted(every, key=lambda each: each.analysis != "evaluate"):
        owners.setdefault(each.name, each)
    return {e.name if owners[e.name] is e else f"{e.analysis}/{e.name}": e for e in every}


def readings(library: Library, facts: Mapping[Path, FileFacts]) -> Readings:
    """What each of the library's files holds, and how it is read. Neither changes in a move."""
    digests = Counter[Path]()
    for clip in library.recordings:
        digests[clip.path] ^= _digest(clip.reading, clip.channel, clip.signals)
    unread = FileFacts()
    return {path: (facts.get(path, unread).fingerprint, each) for path, each in digests.items()}


@lru_cache(4096)
def _digest(reading: tuple[object, ...], *more: object) -> int:
    # Moving a sensor outdates nothing, since faults are located again as they are shown.
    said = (
        [each.without_positions() if isinstance(each, Setup) else each for each in reading],
        *more,
    )
    text = msgspec.json.encode(said, enc_hook=lambda each: getattr(each, "name", str(each)))
    # A rate of 8000 is 8000.0 once it has been stored.
    return zlib.crc32(ascii(json.loads(text, parse_int=float)).encode())


def file_key(reading: tuple[str, int]) -> str:
    """A short text for one of `readings`."""
    return f"{reading[0][:10]}{reading[1]:08x}"


def has_files(about: Kept, keys: AbstractSet[str]) -> bool:
    """Whether a result's files are among these. One that is not yet examined may be any."""
    return all(key[-8:] in keys for key in set(about.files) - keys)


def with_fingerprints(known: Readings, paths: Iterable[Path]) -> Readings:
    """Those of these files that are in the library, whether or not it has examined them yet."""
    found = {path: known[path] for path in paths if path in known}
    for path, (content, reading) in found.items():
        if not content:
            with suppress(OSError):
                found[path] = fingerprint(path), reading
    return found


class Finder:
    """Finds the files that an archive names, after the project or they have moved."""

    def __init__(self, store: Store, facts: Mapping[Path, FileFacts]) -> None:
        self._store = store
        self._present = {path for path, found in facts.items() if not found.missing}
        self._by_content: dict[str, list[Path]] = {}
        for path in sorted(self._present):
            self._by_content.setdefault(facts[path].fingerprint, []).append(path)
        self._moves: dict[Path, Path] = {}

    def __call__(self, place: list[str]) -> Path:
        """`place` is that of `Store.place`, then a fingerprint or nothing."""
        relative, absolute, content = place
        was = Path(absolute)
        if was in self._present:
            return was
        if content and (same := self._by_content.get(content)):
            # Of files with one content, that whose path ends most alike.
            found = max(same, key=lambda path: _common_end(path, was))
            self._moves[was.parent] = found.parent
            return found
        # A log is no part of the library, but moves with its recording.
        if was.parent in self._moves and (beside := self._moves[was.parent] / was.name).exists():
            return beside
        return self._store.locate(relative, absolute)


def _common_end(first: Path, second: Path) -> list[bool]:
    return [a == b for a, b in zip(first.parts[::-1], second.parts[::-1], strict=False)]
