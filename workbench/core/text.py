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
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.core.progress import Progress

MAX_TEXT_BYTES = 512 << 20
# The commonest code pages that Excel saves in.
CODE_PAGES = {
    "cp1252": "Western",
    "gbk": "Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "cp1251": "Cyrillic",
}
CHOOSE_ENCODING = (
    "Save it as UTF-8, or choose its encoding with --encoding or the file dialog's list of types: "
    + ", ".join(f"{page} ({script})" for page, script in CODE_PAGES.items())
    + "."
)
_NOT_ASCII = r'[^\0-\x7f][^,;\t\n|"]{0,12}'


class Decoded(NamedTuple):
    text: str
    encoding: str  # the one that was taken, by a name that Python knows
    note: str = ""  # for the user, if it is a code page that they did not choose


@contextmanager
def open_bytes(path: str | Path) -> Iterator[BufferedIOBase]:
    """A file's bytes, unpacked if its name ends in `.gz`. Failures become `InputError`."""
    path = checked_name(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: is a damaged gzip file. Copy or pack it again.") from error
    except OSError as error:
        raise unreadable(path, error) from error


def checked_name(path: str | Path) -> Path:
    """A path, which may come from a settings file and then hold any character."""
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} is no file's name. Correct it.")
    return Path(path)


def unreadable(path: Path, error: OSError) -> InputError:
    """The message for a file that the system would not give us."""
    return InputError(
        f"{path}: cannot be read ({error.strerror or error}). "
        "Check the name, and that its drive is connected."
    )


def read_decoded(path: str | Path, encoding: str = "", max_bytes: int = MAX_TEXT_BYTES) -> Decoded:
    """The text of a file, with every line ending as a newline. `encoding` overrules the guess."""
    with open_bytes(path) as file:
        data = file.read(max_bytes + 1) if Path(path).stat().st_size <= max_bytes else None
    if data is None or len(data) > max_bytes:
        raise InputError(f"{path}: is over the limit of {max_bytes >> 20} MB. Split it.")
    return _as_lines(path, data, encoding)


def read_text(path: str | Path, max_bytes: int = MAX_TEXT_BYTES, encoding: str = "") -> str:
    """The text of `read_decoded`."""
    return read_decoded(path, encoding, max_bytes).text


def read_noting(
    path: str | Path, encoding: str, progress: Progress, max_bytes: int = MAX_TEXT_BYTES
) -> str:
    """The text of `read_decoded`, with its note as a warning."""
    text, _, note = read_decoded(path, encoding, max_bytes)
    if note:
        progress.warn(note)
    return text


def read_start(path: str | Path, size: int = 1 << 16, encoding: str = "") -> str:
    """The whole lines among a file's first bytes."""
    with open_bytes(path) as file:
        data = file.read(size)
    if len(data) < size:
        return _as_lines(path, data, encoding).text
    while not data[-1:].isascii():  # half a letter would pass for another encoding
        data = data[:-4]  # whole units of UTF-16 and UTF-32 too
    return _as_lines(path, data, encoding).text.rpartition("\n")[0]


def _as_lines(path: str | Path, data: bytes, encoding: str) -> Decoded:
    text, taken = (_decode_as(path, data, encoding), encoding) if encoding else _guess(data)
    if text is None or "\0" in text:
        kind = f"{encoding} text" if encoding else "a text file in a known encoding"
        raise InputError(f"{path}: is not {kind}. {CHOOSE_ENCODING}")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    word = not encoding and not taken.startswith("utf") and re.search(_NOT_ASCII, text)
    if not word:
        return Decoded(text, taken)
    sample = re.split(r'[,;\t\n|"]', text[max(word.start() - 12, 0) : word.start()])[-1] + word[0]
    note = f"{path}: was read as {taken}, which gives {sample!r}. Are those the wrong letters? "
    return Decoded(text, taken, note + CHOOSE_ENCODING)


def _decode_as(path: str | Path, data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        return None
    except (LookupError, ValueError) as error:
        raise InputError(f"{path}: {encoding!r} is not an encoding. {CHOOSE_ENCODING}") from error


def decode(data: bytes) -> str | None:
    """Bytes as text, or None if they are not text."""
    return _guess(data)[0]


def _guess(data: bytes) -> tuple[str | None, str]:
    from charset_normalizer import from_bytes

    # Excel on Windows saves in the system's own code page. It comes before the others because
    # every detector takes some short Western files, with a µ or a ², for another script.
    own = locale.getencoding() if sys.platform == "win32" else "cp1252"
    own = codecs.lookup(own.replace("cp65001", "cp1252")).name
    pages = ["utf_8", "utf_16", "utf_32", own, *CODE_PAGES]
    best = min(
        from_bytes(data, cp_isolation=pages, threshold=9),
        key=lambda each: [page not in each.could_be_from_charset for page in ("utf_8", own)],
        default=None,
    )
    if best is None:
        return None, ""
    taken = next((p for p in ("utf_8", own) if p in best.could_be_from_charset), best.encoding)
    return str(best), taken.replace("_", "-")
