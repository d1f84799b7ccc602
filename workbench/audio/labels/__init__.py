"""Label files: Audacity, Raven, Praat TextGrid, tables, and a WAV's markers."""

from collections.abc import Iterable
from pathlib import Path

from workbench.audio.formats import has_sound_suffix
from workbench.audio.formats.markers import read_markers
from workbench.audio.labels import audacity, tables, textgrid
from workbench.audio.labels.region import Region, below_nyquist
from workbench.core.atomic import atomic_write
from workbench.core.delimited import parse_table, read_table
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.text import read_noting
from workbench.core.workbook import is_workbook

__all__ = ["LABEL_FORMATS", "Region", "read_labels", "write_labels"]

# Each format's name for people, and its suffix.
LABEL_FORMATS = {
    "audacity": ("Audacity labels", ".txt"),
    "raven": ("Raven selection table", ".selections.txt"),
    "textgrid": ("Praat TextGrid", ".TextGrid"),
    "csv": ("CSV table", ".csv"),
}
MAX_LABEL_BYTES = 32 << 20


def read_labels(
    path: str | Path,
    recording: str | Path | None = None,
    encoding: str = "",
    progress: Progress = SILENT,
) -> list[Region]:
    """The regions of a label file, in its order. The format is told from the contents.

    Of a table that covers several recordings, only the rows of `recording` are read.
    """
    path, own = Path(path), None if recording is None else Path(recording)
    if has_sound_suffix(path) and path.is_file():
        if markers := read_markers(path):
            return [Region(*marker) for marker in markers]
        raise InputError(f"{path}: is a recording with no markers. Choose a label file.")
    if is_workbook(path):
        return tables.parse(read_table(path, tables.REQUIRED, headless=True), own)
    text = read_noting(path, encoding, progress, MAX_LABEL_BYTES)
    if "ooTextFile" in text[:200]:
        return textgrid.parse(path, text)
    if audacity.is_audacity(text):
        return audacity.parse(path, text)
    return tables.parse(parse_table(path, text, tables.REQUIRED, headless=True), own)


def write_labels(
    path: str | Path,
    regions: Iterable[Region],
    format: str | None = None,
    duration_s: float | None = None,
    rate_hz: float | None = None,
) -> None:
    """Write one of `LABEL_FORMATS`, by default the one that the suffix names.

    The recording's duration makes a TextGrid span it; half its rate is the top of every band.
    """
    path, regions = Path(path), [below_nyquist(r, rate_hz) if rate_hz else r for r in regions]
    match (format or _format_of(path)).lower():
        case "csv":
            tables.as_table(regions).save_csv(path)
            return
        case "audacity":
            text = audacity.compose(regions)
        case "raven":
            text = tables.compose_raven(regions, rate_hz)
        case "textgrid":
            text = textgrid.compose(regions, duration_s)
        case _:
            raise InputError(
                f"{path}: the label format is not known. Choose {', '.join(LABEL_FORMATS)}."
            )
    with atomic_write(path) as partial:
        partial.write_text(text, encoding="utf-8")


def _format_of(path: Path) -> str:
    name = path.name.lower()
    fits = [
        (len(end), key) for key, (_, end) in LABEL_FORMATS.items() if name.endswith(end.lower())
    ]
    return max(fits, default=(0, ""))[1]
