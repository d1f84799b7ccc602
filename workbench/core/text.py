"""Reading a text file, however it was saved."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from workbench.core.errors import InputError

MAX_TEXT_BYTES = 1 << 30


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
    text = decode(data)
    if text is None or "\0" in text:
        raise InputError(f"{path}: is not a text file. Save it as CSV or plain text in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes) -> str | None:
    """Bytes as text, or None if they are not text."""
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=9)
    return None if match.best() is None else str(match.best())
