"""Reading a text file, however it was saved."""

import codecs
import gzip
import locale
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from workbench.core.errors import InputError

MAX_TEXT_BYTES = 512 << 20
_NON_ASCII = re.compile(rb"[\x80-\xff][@-\xff]*")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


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
    return _as_lines(path, decode(data))


def read_start(path: str | Path, size: int = 1 << 16) -> str:
    """The whole lines among a file's first bytes."""
    with open_bytes(path) as file:
        data = file.read(size)
    text = _as_lines(path, decode(data, len(data) == size))
    return text if len(data) < size else text.rpartition("\n")[0]


def _as_lines(path: str | Path, text: str | None) -> str:
    if text is None or "\0" in text:
        raise InputError(
            f"{path}: is not text, or is in an unknown encoding. "
            "Save it as CSV or plain text in UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes, is_cut: bool = False) -> str | None:
    """Bytes as text, or None if they are not text. If `is_cut`, they may end within a letter."""
    if data.isascii():
        return data.decode()
    import chardet

    # The words that differ between encodings, once each: a table's digits would drown them.
    words = _NON_ASCII.findall(data.rpartition(b"\n")[0] if is_cut else data)
    sample = data if data.startswith(_WIDE_MARKS) else b" ".join([*dict.fromkeys(words), b""])
    pages = _code_pages()
    found = chardet.detect(
        sample, include_encodings=[*_UNICODE, *pages], no_match_encoding=pages[0]
    )
    try:
        decoder = codecs.getincrementaldecoder(found["encoding"] or "ascii")
        return decoder().decode(data, final=not is_cut)
    except UnicodeError:
        return None


def _code_pages() -> list[str]:
    """Among all code pages, a short file's few accents are too often taken for other letters."""
    own = locale.getencoding() if sys.platform == "win32" else "cp1252"  # as Excel saves there
    return ["cp1252", "gb18030", "cp932"] if own in ("cp1252", "cp65001") else [own]
