"""The project file: one SQLite database, in which every edit is one commit.

Rows hold JSON, so any file name or label is stored as it is. Recordings are never written.
"""

import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import msgspec

from workbench.core.atomic import atomic_write
from workbench.core.clip import Clip, Sensor
from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.project.library import Change, Library

SUFFIX = ".nwp"
FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"NWBP")
LOCK_WAIT_MS = 3000

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE files (id INTEGER PRIMARY KEY, place TEXT NOT NULL, facts TEXT);
CREATE TABLE clips (id INTEGER PRIMARY KEY, file INTEGER NOT NULL, said TEXT NOT NULL);
CREATE TABLE items (name TEXT PRIMARY KEY, content BLOB NOT NULL);
"""
_NUMBERS = ("start_s", "end_s", "low_hz", "high_hz", "rate_hz", "pa_per_fs")
_TEXTS = (
    "file",
    "label",
    "group",
    "condition",
    "fold",
    "channel",
    "time_column",
    "encoding",
    "unit",
)


@dataclass(frozen=True)
class FileFacts:
    """What was found in a file when it was last read. `problem` says why it cannot be used."""

    fingerprint: str = ""
    size: int = 0
    modified_ns: int = 0
    duration_s: float = 0.0
    rate_hz: float = 0.0
    channels: int = 0
    unit: str = "FS"
    clipped: bool = False
    silent: bool = False
    missing: bool = False
    needs_rate: bool = False
    problem: str = ""
    note: str = ""
    read_as: str = ""  # what the user had said of it at the time


def read_as(clip: Clip) -> str:
    """What of a clip decides the facts of its file."""
    said = (clip.time_column, clip.encoding, clip.unit, clip.setup and _setup_text(clip.setup))
    return f"{clip.channel}@{float(clip.rate_hz or 0)}@{zlib.crc32(ascii(said).encode())}"


def unreadable(facts: Mapping[Path, FileFacts]) -> set[Path]:
    """The files that cannot be used."""
    return {path for path, found in facts.items() if found.problem}


def readable(clips: Iterable[Clip], facts: Mapping[Path, FileFacts]) -> list[Clip]:
    """The clips, without those whose file is known to be missing or unreadable."""
    bad = unreadable(facts)
    return [clip for clip in clips if clip.path not in bad] if bad else list(clips)


class Store:
    """An open project file, made if `create` is set and it is absent. Any thread may use it.

    A method that fails raises InputError and leaves the file as it was.
    """

    def __init__(self, path: str | Path, create: bool = False) -> None:
        self.path = Path(path).resolve()
        self._lock = threading.RLock()
        self._file_ids: dict[Path, int] = {}
        self._seen_version = 0
        if not self.path.exists():
            if not create:
                raise InputError(f"{path}: no such project. If it has moved, open it there.")
            with atomic_write(self.path) as partial, closing(sqlite3.connect(":memory:")) as empty:
                empty.executescript(_SCHEMA)
                partial.write_bytes(empty.serialize())
        self._db = self._connect(self.path)
        try:
            self._check_format()
        except InputError:
            self._db.close()
            raise

    def load(self) -> tuple[Library, dict[Path, FileFacts]]:
        """The clips, and what is known of their files."""
        with self._transaction() as db:
            db.execute("BEGIN")
            paths, facts = {}, {}
            for number, place, found in db.execute("SELECT id, place, facts FROM files"):
                paths[number] = path = self.locate(*json.loads(place))
                if found:
                    facts[path] = _facts_from(json.loads(found))
            rows = {
                number: clip_from_json(paths[file], json.loads(said))
                for number, file, said in db.execute("SELECT id, file, said FROM clips ORDER BY id")
            }
            self._seen_version = self._pragma("data_version")
            self._file_ids = {path: number for number, path in paths.items()}
        return Library().changed(Change({}, rows)), facts

    def is_empty(self) -> bool:
        """Whether the project has no clips and no items."""
        with self._transaction() as db:
            query = "SELECT EXISTS (SELECT 1 FROM clips) OR EXISTS (SELECT 1 FROM items)"
            return not db.execute(query).fetchone()[0]

    def changed_elsewhere(self, wait: bool = True) -> bool:
        """Whether another program has written the file since `load`."""
        with self._transaction() as db:
            db.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_MS * wait}")
            try:
                return self._pragma("data_version") != self._seen_version
            finally:
                db.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_MS}")

    def apply(self, change: Change) -> None:
        """Store an edit of the library, all of it or none."""
        with self._transaction() as db:
            db.executemany("DELETE FROM clips WHERE id = ?", ((n,) for n in change.removed))
            new_ids = {}
            for path in {clip.path for clip in change.added.values()} - self._file_ids.keys():
                place = json.dumps(self.place(path))
                added = db.execute("INSERT INTO files (place) VALUES (?)", (place,))
                new_ids[path] = added.lastrowid or 0
            ids = self._file_ids | new_ids
            db.executemany(
                "INSERT OR REPLACE INTO clips VALUES (?, ?, ?)",
                ((n, ids[c.path], json.dumps(clip_to_json(c))) for n, c in change.added.items()),
            )
        self._file_ids = ids

    def save_facts(self, facts: Mapping[Path, FileFacts]) -> None:
        """Store what was found in some of the library's files, and where they are now."""
        with self._transaction() as db:
            db.executemany(
                "UPDATE files SET place = ?, facts = ? WHERE id = ?",
                (
                    (*map(json.dumps, (self.place(path), vars(found))), self._file_ids.get(path))
                    for path, found in facts.items()
                ),
            )

    def names(self, prefix: str = "") -> list[str]:
        """The names of the stored items that start with `prefix`, oldest first."""
        with self._transaction() as db:
            names = [
                json.loads(row[0]) for row in db.execute("SELECT name FROM items ORDER BY rowid")
            ]
            return [name for name in names if str.startswith(name, prefix)]

    def blob(self, name: str) -> bytes | None:
        """The bytes stored under a name."""
        with self._transaction() as db:
            db.execute("BEGIN")
            query = "SELECT rowid FROM items WHERE name = ?"
            if row := db.execute(query, (json.dumps(name),)).fetchone():
                with db.blobopen("items", "content", row[0], readonly=True) as blob:
                    return blob.read()
            return None

    def document(self, name: str, default: Any = None, kind: Any = Any, hook: Any = None) -> Any:
        """The JSON value stored under a name, as a `kind`. `hook` is msgspec's `dec_hook`."""
        if (content := self.blob(name)) is None:
            return default
        try:
            return msgspec.convert(json.loads(content), kind, dec_hook=hook)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{self.path}: its {name!r} item is damaged. Make it again, or open a backup."
            ) from error

    def put(self, items: Mapping[str, Any]) -> None:
        """Store bytes or JSON values by name, in one commit. None removes an item."""
        contents = {json.dumps(name): stored_form(value) for name, value in items.items()}
        with self._transaction() as db:
            for name, content in contents.items():
                db.execute("DELETE FROM items WHERE name = ?", (name,))
                if content is not None:
                    # Unlike a bound value, a blob is copied while other threads run.
                    query = "INSERT INTO items VALUES (?, zeroblob(?))"
                    row = db.execute(query, (name, len(content))).lastrowid or 0
                    with db.blobopen("items", "content", row) as blob:
                        blob.write(content)

    def save_as(self, path: Path) -> None:
        """Go on in a copy at another path. The old file stays as it is."""
        with self._lock:
            self._copy_to(path)
            old, self._db = self._db, self._connect(path)
            old.close()
            self.path = path.resolve()
            self._seen_version = self._pragma("data_version")

    def _copy_to(self, path: Path) -> None:
        with atomic_write(path) as partial:
            with self._explained(path), closing(sqlite3.connect(partial)) as target:
                self._db.backup(target)
            with Store(partial) as copy, copy._transaction() as db:
                places = ((json.dumps(copy.place(file)), n) for file, n in self._file_ids.items())
                db.executemany("UPDATE files SET place = ? WHERE id = ?", places)

    def close(self) -> None:
        """Release the file."""
        with self._lock:
            self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self, path: Path) -> sqlite3.Connection:
        with self._explained(path):
            return sqlite3.connect(path, timeout=LOCK_WAIT_MS / 1000, check_same_thread=False)

    def place(self, path: Path) -> list[str]:
        """A path as it is stored, for `locate`."""
        relative = str(path)
        with suppress(ValueError):  # there is no relative path to another Windows drive
            relative = os.path.relpath(path, self.path.parent)
        return [relative.replace(os.sep, "/"), str(path)]

    def locate(self, relative: str, absolute: str) -> Path:
        """Beside the project if its folder moved; where it was if the project file moved alone."""
        beside = os.path.normpath(self.path.parent / relative)
        return Path(beside if beside == absolute or os.path.lexists(beside) else absolute)

    def _pragma(self, name: str) -> int:
        return int(self._db.execute(f"PRAGMA {name}").fetchone()[0])

    def _check_format(self) -> None:
        with self._transaction() as db:
            db.execute("PRAGMA trusted_schema = OFF")
            ours = self._pragma("application_id") == APPLICATION_ID
            if ours and self._pragma("user_version") > FORMAT_VERSION:
                raise InputError(
                    f"{self.path}: was made by a newer version of Noise Workbench. "
                    "Update the program to open it."
                )
            # A view or a trigger would run the file's own SQL.
            active = "SELECT 1 FROM sqlite_master WHERE type IN ('view', 'trigger')"
            if not ours or db.execute(active).fetchone():
                raise sqlite3.DatabaseError("unknown contents")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._db:
            yield self._db

    @contextmanager
    def _explained(self, path: Path | None = None) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError, TypeError, KeyError, RecursionError) as error:
            raise InputError(f"{path or self.path}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "is being written by another program. Try again in a moment."
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return f"cannot be written ({error}). Make room on its disk, or use Save As."
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return "is read-only or has been moved. Use Save As to put the project somewhere else."
    return "is damaged, or is not a Noise Workbench project. Open a backup copy of it."


def stored_form(value: Any) -> bytes | None:
    """The bytes that `Store.put` keeps for a value."""
    return value if value is None or isinstance(value, bytes) else json.dumps(value).encode()


def clip_to_json(clip: Clip) -> dict[str, Any]:
    """All that a clip says but its path."""
    said: dict[str, Any] = {n: text for n in (*_TEXTS, "extra") if (text := getattr(clip, n))}
    if clip.sensors:
        said["sensors"] = [astuple(each) for each in clip.sensors]
    if clip.setup:
        said["setup"] = _setup_text(clip.setup)
    return said | {n: float(value) for n in _NUMBERS if (value := getattr(clip, n)) is not None}


def clip_from_json(path: Path, said: Any) -> Clip:
    """The clip that `clip_to_json` described. Raises ValueError or TypeError for anything else."""
    values = dict(said)
    for name, value in values.items():
        if name == "extra":
            values[name] = {head: str(text) for head, text in dict(value).items()}
        elif name == "sensors":
            values[name] = tuple(
                Sensor(str(channel), str(unit), float(per_fs), *map(str, per))
                for channel, unit, per_fs, *per in value
            )
        elif name == "setup":
            values[name] = _setup_from(value)
        elif not isinstance(value, float if name in _NUMBERS else str):
            raise ValueError(name)
    return Clip(path, **values)


@lru_cache
def _setup_text(setup: Setup) -> str:
    """As text, so that the thousands of clips of one rig share the work of coding it."""
    return json.dumps(msgspec.to_builtins(setup))


@lru_cache
def _setup_from(text: str) -> Setup:
    return msgspec.convert(json.loads(text), Setup)


def _facts_from(found: Any) -> FileFacts:
    facts = FileFacts(**found)
    for each in fields(facts):
        if not isinstance(getattr(facts, each.name), str if each.type is str else int | float):
            raise ValueError(each.name)
    return facts
