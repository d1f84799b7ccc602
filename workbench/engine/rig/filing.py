"""The folder of a procedure's tests. Nothing in it is ever written over.

Each test has a number, which it takes by creating its record, so two stations can share a folder.
The number starts the name of each file, so no part number can make two alike, or one that Windows
reserves.
"""

import datetime
import hashlib
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from workbench.core.atomic import patiently, scratch
from workbench.core.errors import InputError
from workbench.engine.rig.procedure import Procedure
from workbench.engine.rig.result import Record

RECORDS = "records"
MOST_CHARACTERS = 100  # of a part number or an operator's name
_IN_NAMES = 40
_NUMBERED = re.compile(r"(\d{5}(?=_)|\d{5,9}(?=\.json$))")  # and no date that starts a name


def one_line(text: str, what: str) -> str:
    """Typed or scanned text, with spaces for the control characters that some bar codes hold."""
    shown = (" " if unicodedata.category(each) in ("Cc", "Cf", "Cs") else each for each in text)
    line = unicodedata.normalize("NFC", " ".join("".join(shown).split()))
    if len(line) > MOST_CHARACTERS:
        raise InputError(f"The {what} has over {MOST_CHARACTERS} characters. Shorten it.")
    return line


def part_number(text: str) -> str:
    if part := one_line(text, "part number"):
        return part
    raise InputError("The part has no number. Enter or scan one.")


def in_file_names(text: str) -> str:
    """What every system allows after the start of a file's name."""
    return re.sub(r"[^\w-]+", "_", text)[:_IN_NAMES].strip("_") or "part"


def stem_of(record: Record) -> str:
    """The name of a test's take and certificate, without their endings."""
    retest = f"_test-{record.test}" * (record.test > 1)
    return f"{record.number:05}_{in_file_names(record.part)}{retest}"


def now() -> datetime.datetime:
    return datetime.datetime.now().astimezone().replace(microsecond=0)


def moment(iso: str) -> str:
    """A date and time as a certificate states it."""
    return f"{iso[:10]} {iso[11:19]} UTC{iso[19:].removesuffix('+00:00')}"


def written(path: Path) -> str:
    """When a file was last written."""
    stamp = datetime.datetime.fromtimestamp(max(path.stat().st_mtime, 86_400), datetime.UTC)
    return stamp.astimezone().isoformat(timespec="seconds")


def sha256_of(path: Path) -> str:
    """Of the whole file, so that anyone can check it with the tools of their system."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Make the folder, and explain any failure to write in it."""
    try:
        (folder / RECORDS).mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be written ({error.strerror or error}). "
            "Choose a folder that can be, and has room."
        ) from error


def read_records(folder: Path) -> list[Record]:
    """The folder's tests in order. A record that cannot be read is passed over."""
    records = []
    with suppress(OSError), os.scandir(folder / RECORDS) as entries:
        for entry in (each for each in entries if _NUMBERED.match(each.name)):
            with suppress(OSError, msgspec.MsgspecError, ValueError):
                status = entry.stat()
                records.append(_read(entry.path, status.st_size, status.st_mtime_ns))
    return sorted(records, key=lambda each: each.number)


@lru_cache(50_000)
def _read(path: str, *_version: int) -> Record:
    return msgspec.json.decode(Path(path).read_bytes(), type=Record)


def begin(folder: Path, part: str, operator: str, procedure: Procedure, ending: str) -> Record:
    """File a test as stopped, which it stays unless `keep` replaces that by its verdict."""
    tests = (each for each in read_records(folder) if each.part.casefold() == part.casefold())
    earlier = tuple((each.number, each.findings.verdict) for each in tests)
    stated = replace(procedure, empty_rig=procedure.empty_rig and Path(procedure.empty_rig).name)
    names = (each.name for place in (folder, folder / RECORDS) for each in place.iterdir())
    last = max((int(found[1]) for found in map(_NUMBERED.match, names) if found), default=0)
    for number in itertools.count(last + 1):
        record = Record(number, part, now().isoformat(), operator, stated, earlier)
        record = replace(record, take=stem_of(record) + ending)
        with suppress(FileExistsError), _path(folder, record).open("xb") as file:
            file.write(_encoded(record))
            break
    return record


def keep(folder: Path, record: Record) -> None:
    """Bring the record that `begin` made up to date."""
    with scratch(folder / RECORDS) as partial:
        _write(partial, _encoded(record))
        patiently(lambda: partial.replace(_path(folder, record)))


def write_new(path: Path, content: bytes) -> None:
    """Write a whole file under a name that `begin` has reserved."""
    with scratch(path.parent) as partial:
        _write(partial, content)
        if path.exists():
            raise InputError(f"{path}: is already there, and is never written over.")
        patiently(lambda: partial.rename(path))


def new_empty_rig_path(folder: Path) -> Path:
    """A name for a take of the empty rig. Earlier ones stay, since certificates cite them."""
    stem = f"empty-rig_{now():%Y-%m-%d_%H%M%S}"
    paths = (folder / f"{stem}{f'_{n}' * (n > 1)}.wav" for n in itertools.count(1))
    return next(each for each in paths if not each.exists())


def _write(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _path(folder: Path, record: Record) -> Path:
    return folder / RECORDS / f"{record.number:05}.json"


def _encoded(record: Record) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=1)
