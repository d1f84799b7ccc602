"""Labels as a table with a header: CSV, and Raven's selection tables."""

import csv
import io
import re
from dataclasses import astuple, fields
from pathlib import Path, PureWindowsPath

from workbench.audio.labels.region import Region, checked, one_line
from workbench.core.arrays import Array
from workbench.core.delimited import Sheet, heading_key, parse_table
from workbench.core.errors import InputError
from workbench.core.table import FORMULA_STARTS, Column, Table

_STARTS = ("start", "start_time", "begin_time", "begin", "onset", "tmin", "from", "time")
_ENDS = ("end", "end_time", "stop", "stop_time", "offset", "tmax", "to")
_DURATIONS = ("duration", "delta_time", "length")
_LOWS = ("low", "low_freq", "low_frequency", "fmin", "min_freq")
_HIGHS = ("high", "high_freq", "high_frequency", "fmax", "max_freq")
_LABELS = ("label", "annotation", "class", "species", "common_name", "text", "event", "name")
_SECONDS = {"_s": 1.0, "": 1.0, "_sec": 1.0, "_seconds": 1.0, "_ms": 1e-3}
_HERTZ = {"_hz": 1.0, "": 1.0, "_khz": 1e3}
_RAVEN = ["Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"]
_RAVEN += ["Low Freq (Hz)", "High Freq (Hz)"]
_NOT_LABELS = re.compile(
    r"|selection|view|channel.*|tier|file.*|(begin|end)_.*|.*_(s|ms|hz|khz|db|db_fs|u)"
)
_SPELLED_STARTS = tuple(name + unit for name in _STARTS for unit in _SECONDS)


def parse(path: Path, text: str, recording: Path | None) -> list[Region]:
    """A region for each row. Raven repeats a selection for each view; it is read once."""
    sheet = parse_table(path, text, [_SPELLED_STARTS], headless=True)
    starts, ends = _spans(sheet)
    lows, highs = (_quantity(sheet, names, _HERTZ) for names in (_LOWS, _HIGHS))
    labels = sheet.texts(_label_column(sheet))
    channels = sheet.texts("channel" if sheet.find("channel_name") is None else "channel_name")
    channels = [re.sub(r"^(\d+)[.,]0$", r"\1", channel) for channel in channels]
    tiers, views = sheet.texts("tier"), sheet.texts("view")
    selections = list(zip(sheet.texts("selection"), channels, starts, strict=True))
    regions: dict[object, Region] = {}
    for row in _rows_of(sheet, recording):
        low_hz, high_hz = (None if each is None else float(each[row]) for each in (lows, highs))
        span = float(starts[row]), float(ends[row])
        region = Region(*span, labels[row], low_hz, high_hz, channels[row], tiers[row])
        key = selections[row] if views[row] else row
        if key not in regions or not views[row].startswith("Waveform"):
            regions[key] = checked(region, sheet.where(row))
    return list(regions.values())


def times_s(sheet: Sheet, names: tuple[str, ...]) -> Array | None:
    """The first column with one of these names, with or without a unit of time."""
    return _quantity(sheet, names, _SECONDS)


def _quantity(sheet: Sheet, names: tuple[str, ...], units: dict[str, float]) -> Array | None:
    """The first column with one of these names, in seconds or hertz."""
    for name in names:
        for unit, size in units.items():
            if (index := sheet.find(name + unit)) is not None:
                return (sheet.seconds(index) if units is _SECONDS else sheet.numbers(index)) * size
    return None


def _spans(sheet: Sheet) -> tuple[Array, Array]:
    starts = times_s(sheet, _STARTS)
    if starts is None:
        if any(sheet.header) or len(sheet.header) != 3:
            raise InputError(
                f"{sheet.path}: is not a label file that can be read. Give Audacity labels, a "
                "Raven table, a TextGrid, or a table with the header start_s,end_s,label."
            )
        return sheet.seconds(0), sheet.seconds(1)
    ends = times_s(sheet, _ENDS)
    if ends is None:
        durations = times_s(sheet, _DURATIONS)
        ends = starts if durations is None else starts + durations
    # Raven counts the begin time through a whole sequence of files.
    if sheet.find("file_offset_s") is not None and len(set(_files(sheet))) > 1:
        offsets = sheet.numbers("file_offset_s")
        return offsets, offsets + ends - starts
    return starts, ends


def _label_column(sheet: Sheet) -> int | str:
    if not any(sheet.header):
        return 2
    if (index := sheet.find(*_LABELS)) is not None:
        return index
    known = {*_STARTS, *_ENDS, *_DURATIONS, *_LOWS, *_HIGHS}
    keys = map(heading_key, sheet.header)
    others = [
        n for n, key in enumerate(keys) if key not in known and not _NOT_LABELS.fullmatch(key)
    ]
    worded = [n for n in others if any(re.search(r"[^\d.,-]", cell) for cell in sheet.texts(n))]
    return next(iter(worded + others), "label")


def _files(sheet: Sheet) -> list[str]:
    index = sheet.find("file", "filename", "file_name", "begin_path", "begin_file")
    return sheet.texts("file" if index is None else index)


def _rows_of(sheet: Sheet, recording: Path | None) -> list[int]:
    files = _files(sheet)
    spelled = set(files) - {""}
    if len(spelled) < 2:
        return list(range(len(sheet)))
    depths = {file: _shared_depth(file, recording) for file in spelled} if recording else {}
    deepest = max(depths.values(), default=0)
    own = [file for file, depth in depths.items() if depth == deepest]
    if not deepest or len(own) > 1:
        raise InputError(
            f"{sheet.path}: holds the labels of {len(spelled)} recordings"
            + (f", and does not single out {recording.name}" if recording else "")
            + ". Add it as a manifest, or keep the rows of one recording."
        )
    return [row for row, file in enumerate(files) if file == own[0]]


def _shared_depth(file: str, recording: Path) -> int:
    """How many parts the two paths have in common at their ends."""
    pairs = zip(PureWindowsPath(file).parts[::-1], recording.absolute().parts[::-1], strict=False)
    return [*(one.casefold() == other.casefold() for one, other in pairs), False].index(False)


def as_table(regions: list[Region]) -> Table:
    """The regions under the names of their fields."""
    columns = [Column(each.name) for each in fields(Region)]
    return Table("Labels", columns, [astuple(region) for region in regions])


def compose_raven(regions: list[Region], rate_hz: float | None) -> str:
    """A selection table. Raven knows channels only by number, so names get their own column."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow([*_RAVEN, "Annotation", "Channel Name", "Tier"])
    for number, region in enumerate(regions, 1):
        channel = region.channel if region.channel.isdecimal() else 1
        band = region.low_hz or 0.0, region.high_hz or (rate_hz or 0.0) / 2
        words = [one_line(each) for each in (region.label, region.channel, region.tier)]
        words = [f"'{each}" if each.startswith(FORMULA_STARTS) else each for each in words]
        span = f"{region.start_s:.9f}", f"{region.end_s:.9f}"
        writer.writerow([number, "Spectrogram 1", channel, *span, *band, *words])
    return text.getvalue()
