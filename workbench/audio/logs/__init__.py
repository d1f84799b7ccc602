"""Reading a log of rpm, road speed and other signals, whatever its format."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from workbench.audio.formats import wav
from workbench.audio.logs import bus, gpx, table
from workbench.audio.logs.log import Log, Start
from workbench.audio.logs.times import of_texts
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress

SUFFIXES = (".csv", ".tsv", ".txt", ".gpx", ".mf4", ".mdf", ".asc", ".blf", ".trc", ".log")


def read_log(
    path: Path, dbc: Path | None = None, encoding: str = "", progress: Progress = SILENT
) -> Log:
    """The signals of a table, a GPX track or an MDF file, or of a CAN log with its `dbc`."""
    for each in filter(None, (path, dbc)):
        if not each.is_file():
            raise InputError(f"{each}: does not exist. Check the name and the folder.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if dbc and suffix in bus.CAN_SUFFIXES:
        log = bus.read_can(path, dbc, progress)
    elif suffix in (".mf4", ".mdf"):
        log = bus.read_mdf(path, progress)
    elif suffix in (".asc", ".blf", ".trc"):
        raise InputError(f"{path}: holds CAN frames. Name the DBC that describes them (--dbc).")
    else:
        log = (gpx if suffix == ".gpx" else table).read(path, encoding, progress)
    if signals := tuple(each for each in log.signals if len(each.signal.times_s)):
        return replace(log, signals=signals)
    raise InputError(
        f"{path}: holds no values with times. Check that it is the right file. "
        "A log of CAN frames needs its DBC (--dbc)."
    )


def log_beside(recording: Path) -> Path | None:
    """The log that comes with a recording: `drive.log.csv`, in any letter case, for `drive.wav`."""
    stem = Path(recording.stem).stem if recording.suffix.lower() == ".gz" else recording.stem
    endings = (".log.csv", ".log.CSV", ".LOG.CSV", ".Log.csv", ".LOG.csv")
    paths = (recording.parent / (n + end) for n in (stem, recording.name) for end in endings)
    with suppress(OSError):
        return next(filter(Path.is_file, paths), None)
    return None


def stated_start(recording: Path) -> Start | None:
    """When a Broadcast WAV says that it began."""
    try:
        stamp = wav.read_chunks(recording)[1].get(b"bext", b"")[320:338].decode("latin-1")
    except (InputError, OSError):
        return None
    # The standard allows any character between the fields.
    day = f"{stamp[:4]}-{stamp[5:7]}-{stamp[8:10]}"
    start = of_texts([f"{day} {stamp[10:12]}:{stamp[13:15]}:{stamp[16:18]}"]).start
    return start if start and start.days else None
