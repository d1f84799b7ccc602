"""Reading a text file, however it was saved."""

import gzip
import locale
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from workbench.core.errors import InputError

MAX_TEXT_BYTES = 512 << 20


@contextmanager
def open_bytes(path: str | Path) -> Iterator[BufferedIOBase]:
    """A file's bytes, unpacked if its name ends in `.gz`. Failures become `InputError`."""
    path = Path(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: is a damaged gzip file. Copy or pack it again.") from error
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> InputError:
    """The message for a file that the system would not give us."""
    return InputError(
        f"{path}: cannot be read ({error.strerror or error}). "
        "Check the name, and that its drive is connected."
    )


def read_text(path: str | Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """The text of a file, with every line ending as a newline."""
    with open_bytes(path) as file:
        data = file.read(max_bytes + 1) if Path(path).stat().st_size <= max_bytes else None
    if data is None or len(data) > max_bytes:
        raise InputError(f"{path}: is over the limit of {max_bytes >> 20} MB. Split it.")
    return _as_lines(path, data)


def read_start(path: str | Path, size: int = 1 << 16) -> str:
    """The whole lines among a file's first bytes."""
    with open_bytes(path) as file:
        data = file.read(size)
    if len(data) < size:
        return _as_lines(path, data)
    while not data[-1:].isascii():  # half a letter would pass for another encoding
        data = data[:-4]  # whole units of UTF-16 and UTF-32 too
    return _as_lines(path, data).rpartition("\n")[0]


def _as_lines(path: str | Path, data: bytes) -> str:
    text = decode(data)
    if text is None or "\0" in text:
        raise InputError(f"{path}: is not a text file. Save it as CSV or plain text in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes) -> str | None:
    """Bytes as text, or None if they are not text."""
    from charset_normalizer import from_bytes

    # Among all code pages, a short file's few accents are too often taken for other letters.
    # Excel on Windows saves in the system's own, such as GBK or Shift-JIS.
    legacy = locale.getencoding() if sys.platform == "win32" else "cp1252"
    encodings = ["utf_8", "utf_16", "utf_32", legacy.replace("cp65001", "cp1252")]
    readings = from_bytes(data, cp_isolation=encodings, threshold=9)
    best = min(readings, key=lambda each: each.encoding != "utf_8", default=None)
    return None if best is None else str(best)
