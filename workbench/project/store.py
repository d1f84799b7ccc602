"""The project file: one SQLite database, in which every edit is one commit.

Rows hold JSON, so any file name or label is stored as it is. Recordings are never written.
An older project is read as it is, and takes the present format in the commit of its first edit.
Format 1 then has its contents converted. Format 3 only adds kinds of items to format 2.
"""

import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import msgspec

from workbench.core.atomic import atomic_write
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.project import format_1
from workbench.project.clip_json import (
    clip_from_json,
    clip_to_json,
    layout_stamp,
    setup_from_text,
    setup_to_text,
)
from workbench.project.library import Change, Library

SUFFIX = ".nwp"
FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"NWBP")
LOCK_WAIT_MS = 3000
OVERTAKEN = "Another window has just changed this. Look at it, and make your edit again."
SETTINGS = "settings/"  # starts the name of each page's settings

_SETUPS = "CREATE TABLE IF NOT EXISTS setups (id INTEGER PRIMARY KEY, said TEXT NOT NULL UNIQUE)"
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE files (id INTEGER PRIMARY KEY, place TEXT NOT NULL, facts TEXT);
CREATE TABLE clips (id INTEGER PRIMARY KEY, file INTEGER NOT NULL, said TEXT NOT NULL);
CREATE TABLE items (name TEXT PRIMARY KEY, content BLOB NOT NULL);
{_SETUPS};
"""


class Overtaken(InputError):
    """An edit was made from a state that another window has changed since."""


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
    gaps: bool = False
    missing: bool = False
    needs_rate: bool = False
    problem: str = ""
    note: str = ""
    sensors: int = 0  # of all the file's channels
    calibrated: int = 0  # the sensors that the file or the set-up calibrates
    read_as: str = ""  # what the user had said of it at the time


def read_as(clip: Clip) -> str:
    """What of a clip decides the facts of its file."""
    return f"{clip.channel}@{float(clip.rate_hz or 0)}@{layout_stamp(clip)}"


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
        self._seen_version = 0  # until `load`
        self._seen_items: dict[str, int | None] = {}  # checksums, as last read or written here
        # While the file is of format 1: what its upgrade will store.
        self._upgraded_items: dict[str, bytes | None] = {}
        self._unsaved_facts: dict[Path, FileFacts] = {}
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
            library, facts, self._file_ids = self._read_library()
            self._seen_version, self._upgraded_items = self._pragma("data_version"), {}
            self._seen_items.clear()
            if self._is_format_1():
                change, self._upgraded_items = self._upgrade_of(library, facts)
                library, facts = library.changed(change), facts | self._unsaved_facts
        return library, facts

    def facts(self) -> dict[Path, FileFacts]:
        """What is known of the files, without reading the clips."""
        with self._transaction():
            return self._read_files()[1]

    def _read_files(self) -> tuple[dict[int, Path], dict[Path, FileFacts]]:
        paths, facts = {}, {}
        for number, place, found in self._db.execute("SELECT id, place, facts FROM files"):
            paths[number] = path = self.locate(*json.loads(place))
            if found:
                facts[path] = _facts_from(json.loads(found))
        return paths, facts

    def _read_library(self) -> tuple[Library, dict[Path, FileFacts], dict[Path, int]]:
        (paths, facts), db = self._read_files(), self._db
        stored = [] if self._is_format_1() else db.execute("SELECT id, said FROM setups")
        setups = {number: setup_from_text(said) for number, said in stored}
        rows = {
            number: clip_from_json(paths[file], json.loads(said), setups)
            for number, file, said in db.execute("SELECT id, file, said FROM clips ORDER BY id")
        }
        file_ids = {path: number for number, path in paths.items()}
        return Library().changed(Change({}, rows)), facts, file_ids

    def is_empty(self) -> bool:
        """Whether the project has no clips, and no items but settings."""
        with self._transaction() as db:
            has_clips = db.execute("SELECT 1 FROM clips LIMIT 1").fetchone()
            return not has_clips and all(name.startswith(SETTINGS) for name in self._names())

    def changed_elsewhere(self, wait: bool = True) -> bool:
        """Whether another program has written the file since `load`."""
        with self._transaction() as db:
            db.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_MS * wait}")
            try:
                return self._pragma("data_version") != self._seen_version
            finally:
                db.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_MS}")

    def apply(self, change: Change) -> None:
        """Store an edit of the library, all of it or none. Raises Overtaken if it is too late."""
        with self._writing():
            if self._seen_version not in (0, self._pragma("data_version")):
                raise Overtaken(OVERTAKEN)
            ids = self._write_clips(change, self._file_ids)
        self._file_ids = ids

    def _write_clips(self, change: Change, ids: dict[Path, int]) -> dict[Path, int]:
        db, ids, setups = self._db, ids.copy(), dict[Setup, int]()
        db.executemany("DELETE FROM clips WHERE id = ?", ((n,) for n in change.removed))
        for path in {clip.path for clip in change.added.values()} - ids.keys():
            place = json.dumps(self.place(path))
            ids[path] = db.execute("INSERT INTO files (place) VALUES (?)", (place,)).lastrowid or 0
        for setup in {clip.setup for clip in change.added.values() if clip.setup}:
            said = (setup_to_text(setup),)
            db.execute("INSERT OR IGNORE INTO setups (said) VALUES (?)", said)
            (setups[setup],) = db.execute("SELECT id FROM setups WHERE said = ?", said).fetchone()
        rows = (
            (number, ids[clip.path], json.dumps(clip_to_json(clip, setups)))
            for number, clip in change.added.items()
        )
        db.executemany("INSERT OR REPLACE INTO clips VALUES (?, ?, ?)", rows)
        return ids

    def save_facts(self, facts: Mapping[Path, FileFacts]) -> None:
        """Store what was found in some of the library's files, and where they are now."""
        with self._transaction():
            if self._is_format_1():  # looking at a project is no edit
                self._unsaved_facts |= facts
            else:
                self._write_facts(facts)

    def _write_facts(self, facts: Mapping[Path, FileFacts]) -> None:
        self._db.executemany(
            "UPDATE files SET place = ?, facts = ? WHERE id = ?",
            (
                (*map(json.dumps, (self.place(path), vars(found))), self._file_ids.get(path))
                for path, found in facts.items()
            ),
        )

    def names(self, prefix: str = "") -> list[str]:
        """The names of the stored items that start with `prefix`, oldest first."""
        with self._transaction():
            names = (name for name in self._names() if str.startswith(name, prefix))
            return [name for name in names if self._upgraded_items.get(name, b"") is not None]

    def _names(self) -> list[str]:
        return [json.loads(n) for (n,) in self._db.execute("SELECT name FROM items ORDER BY rowid")]

    def blob(self, name: str, note: bool = True) -> bytes | None:
        """The bytes stored under a name. With `note`, the next `put` of it rests on them."""
        with self._transaction() as db:
            db.execute("BEGIN")
            upgraded = self._upgraded_items
            content = upgraded[name] if name in upgraded else self._read_item(name)
            if note:
                self._seen_items[name] = _checksum(content)
            return content

    def _read_item(self, name: str) -> bytes | None:
        query = "SELECT rowid FROM items WHERE name = ?"
        if row := self._db.execute(query, (json.dumps(name),)).fetchone():
            with self._db.blobopen("items", "content", row[0], readonly=True) as blob:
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
        """Store bytes or JSON values by name, in one commit. None removes an item.

        Raises Overtaken if another window has changed one since it was last read here.
        """
        contents = {name: stored_form(value) for name, value in items.items()}
        is_edit = not all(name.startswith((SETTINGS, "classes")) for name in items)
        with self._writing(is_edit):
            if self._pragma("data_version") != self._seen_version:
                for name in contents.keys() & self._seen_items.keys():
                    if _checksum(self._read_item(name)) != self._seen_items[name]:
                        raise Overtaken(OVERTAKEN)
            self._write_items(contents)
        self._seen_items |= {name: _checksum(content) for name, content in contents.items()}

    def _write_items(self, contents: Mapping[str, bytes | None]) -> None:
        db = self._db
        for name, content in contents.items():
            db.execute("DELETE FROM items WHERE name = ?", (json.dumps(name),))
            if content is not None:
                db.execute("INSERT INTO items VALUES (?, ?)", (json.dumps(name), content))

    def save_as(self, path: Path) -> None:
        """Go on in a copy at another path. The old file stays as it is."""
        with self._lock:
            ids = self._copy_to(path)
            is_behind = self.path.exists() and self.changed_elsewhere()
            old, self._db = self._db, self._connect(path)
            old.close()
            self.path, self._file_ids = path.resolve(), ids
            self._seen_version = -1 if is_behind else self._pragma("data_version")

    def _copy_to(self, path: Path) -> dict[Path, int]:
        """Make a copy that names no file which has left the library, and give its files."""
        with atomic_write(path) as partial:
            with self._explained(path), closing(sqlite3.connect(partial)) as target:
                self._db.backup(target)
            with Store(partial) as copy, copy._transaction() as db:
                places = ((json.dumps(copy.place(file)), n) for file, n in self._file_ids.items())
                db.executemany("UPDATE files SET place = ? WHERE id = ?", places)
                db.execute("DELETE FROM files WHERE id NOT IN (SELECT file FROM clips)")
                kept = {number for (number,) in db.execute("SELECT id FROM files")}
        return {file: number for file, number in self._file_ids.items() if number in kept}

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
            db = sqlite3.connect(path, timeout=LOCK_WAIT_MS / 1000, check_same_thread=False)
            db.execute(
                "PRAGMA secure_delete = ON"
            )  # what was removed does not go out with the file
            return db

    def place(self, path: Path) -> list[str]:
        """A path as it is stored, for `locate`."""
        return place_of(path, self.path)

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

    def _is_format_1(self) -> bool:
        return self._pragma("user_version") < 2

    def _upgrade_of(
        self, library: Library, facts: Mapping[Path, FileFacts]
    ) -> tuple[Change, dict[str, bytes | None]]:
        change = format_1.clip_changes(library, facts)
        after, names = library.changed(change), self._names()
        items = format_1.item_changes(library, after, facts, names, self._read_item, self.locate)
        return change, items

    @contextmanager
    def _writing(self, is_edit: bool = True) -> Iterator[None]:
        """A commit that no other window can come between. An edit brings the format up to date."""
        with self._lock:
            with self._transaction() as db:
                db.execute("BEGIN IMMEDIATE")
                if is_edit and self._is_format_1():
                    library, facts, ids = self._read_library()
                    change, items = self._upgrade_of(library, facts)
                    db.execute(_SETUPS)
                    self._write_clips(change, ids)
                    self._write_items(items)
                    self._write_facts(self._unsaved_facts)
                if is_edit and self._pragma("user_version") < FORMAT_VERSION:
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                yield
            if is_edit:
                self._upgraded_items, self._unsaved_facts = {}, {}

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


def place_of(path: Path, project: Path) -> list[str]:
    """A file's way from a project, and its whole path."""
    relative = str(path)
    with suppress(ValueError):  # there is no relative path to another Windows drive
        relative = os.path.relpath(path, project.parent)
    return [relative.replace(os.sep, "/"), str(path)]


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


def _checksum(content: bytes | None) -> int | None:
    return None if content is None else zlib.crc32(content)


def _facts_from(found: Any) -> FileFacts:
    facts = FileFacts(**found)
    for each in fields(facts):
        if not isinstance(getattr(facts, each.name), str if each.type is str else int | float):
            raise ValueError(each.name)
    return facts
