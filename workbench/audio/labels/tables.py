"""Labels as a table with a header: CSV, and Raven's selection tables."""

import csv
import io
import re
from dataclasses import fields
from pathlib import Path, PureWindowsPath

import numpy as np

from workbench.audio.labels import columns
from workbench.audio.labels.region import Region, checked, one_line
from workbench.core.arrays import Array
from workbench.core.delimited import Sheet, heading_key
from workbench.core.errors import InputError
from workbench.core.speeds import AtSpeed, speed_columns
from workbench.core.table import FORMULA_STARTS, Column, Table

_STARTS = (*columns.STARTS, "time")
_LOWS = ("low", "low_freq", "low_frequency", "fmin", "min_freq")
_HIGHS = ("high", "high_freq", "high_frequency", "fmax", "max_freq")
_LABELS = ("label", "annotation", *columns.LABELS, "species", "common_name", "text", "event")
_HERTZ = {"_hz": 1.0, "": 1.0, "_khz": 1e3}
_RAVEN = ["Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"]
_RAVEN += ["Low Freq (Hz)", "High Freq (Hz)"]
_LIKE_LABELS = re.compile(r"(.*_)?(label|class|category|annotation|event|type|tag)s?(_.*)?|name")
_NOT_LABELS = re.compile(
    r"|selection|view|channel.*|tier|(.*_)?(file|path).*|(begin|end)_.*|annotator.*|(.*_)?id|index"
    r"|rpm|speed_km.*|.*_(s|sec|seconds|ms|hz|khz|db|db_fs|u)"
)
REQUIRED = [tuple(name + unit for name in _STARTS for unit in columns.TIME_UNITS)]


def parse(sheet: Sheet, recording: Path | None) -> list[Region]:
    """A region for each row. Raven repeats a selection for each view; it is read once."""
    sheet = columns.headed(sheet)
    starts, ends = _spans(sheet)
    lows, highs = _hertz(sheet, _LOWS), _hertz(sheet, _HIGHS)
    labels = sheet.texts(_label_column(sheet))
    channels = sheet.texts("channel" if sheet.find("channel_name") is None else "channel_name")
    channels = [re.sub(r"^(\d+)[.,]0$", r"\1", channel) for channel in channels]
    tiers, views = sheet.texts("tier"), sheet.texts("view")
    selections = list(zip(sheet.texts("selection"), channels, starts, strict=True))
    regions: dict[object, Region] = {}
    for row in _rows_of(sheet, recording):
        if np.isnan([starts[row], ends[row]]).all() and not labels[row]:
            continue  # DCASE lists a recording that has no events
        low_hz, high_hz = (None if each is None else float(each[row]) for each in (lows, highs))
        span = float(starts[row]), float(ends[row])
        region = Region(*span, labels[row], low_hz, high_hz, channels[row], tiers[row])
        key = selections[row] if views[row] else row
        if key not in regions or not views[row].startswith("Waveform"):
            regions[key] = checked(region, sheet.where(row))
    return list(regions.values())


def _hertz(sheet: Sheet, names: tuple[str, ...]) -> Array | None:
    found = columns.find(sheet, names, _HERTZ)
    return None if found is None else sheet.numbers(found[0]) * _HERTZ[found[1]]


def _spans(sheet: Sheet) -> tuple[Array, Array]:
    starts, ends = columns.span_s(sheet, _STARTS)
    if not columns.find(sheet, _STARTS, columns.TIME_UNITS):
        raise InputError(
            f"{sheet.path}: is not a label file that can be read. Give Audacity labels, a "
            "Raven table, a TextGrid, or a table with the header start_s,end_s,label."
        )
    if not columns.find(sheet, columns.ENDS + columns.DURATIONS, columns.TIME_UNITS):
        ends = starts
    # Raven counts the begin time through a whole sequence of files.
    earlier_s = np.nan_to_num(starts - sheet.numbers("file_offset_s"), posinf=0, neginf=0)
    if len(sheet) and np.ptp(earlier_s) > 0.01 and not any(_files(sheet)):
        raise InputError(
            f"{sheet.path}: covers a sequence of files, and does not name them. "
            "Add the measurement Begin File in Raven, and save it again."
        )
    return starts - earlier_s, ends - earlier_s


def _label_column(sheet: Sheet) -> int | str:
    if (index := sheet.find(*_LABELS)) is not None:
        return index
    known = {*REQUIRED[0], *columns.ENDS, *columns.DURATIONS, *_LOWS, *_HIGHS}
    keys = [heading_key(heading) for heading in sheet.header]
    others = [
        n
        for n, key in enumerate(keys)
        if key not in known and not _NOT_LABELS.fullmatch(key) and not columns.names_files(sheet, n)
    ]
    named = [n for n in others if _LIKE_LABELS.fullmatch(keys[n])]
    others = named or others
    worded = [n for n in others if any(re.search(r"[^\d.,-]", cell) for cell in sheet.texts(n))]
    return next(iter(worded + others), "label")


def _files(sheet: Sheet) -> list[str]:
    index = sheet.find(*columns.FILES, "begin_path", "begin_file")
    if index is None:
        others = (n for n in range(len(sheet.header)) if n != sheet.find(*_LABELS))
        index = next((n for n in others if columns.names_files(sheet, n)), None)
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
    names = [each.name for each in fields(Region) if not each.kw_only]
    names += [n for n in vars(AtSpeed()) if any(getattr(r, n) is not None for r in regions)]
    rows = [[getattr(region, name) for name in names] for region in regions]
    return Table("Labels", [Column(name) for name in names], rows)


def compose_raven(regions: list[Region], rate_hz: float | None) -> str:
    """A selection table. Raven knows channels only by number, so names get their own column."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    speeds = speed_columns(regions)
    writer.writerow(
        [*_RAVEN, "Annotation", "Channel Name", "Tier", *(c.heading for c, _ in speeds)]
    )
    for number, region in enumerate(regions, 1):
        channel = region.channel if region.channel.isdecimal() else 1
        band = region.low_hz or 0.0, region.high_hz or (rate_hz or 0.0) / 2
        words = [one_line(each) for each in (region.label, region.channel, region.tier)]
        words = [f"'{each}" if each.startswith(FORMULA_STARTS) else each for each in words]
        span = f"{region.start_s:.9f}", f"{region.end_s:.9f}"
        known = [cells[number - 1] for _, cells in speeds]
        writer.writerow([number, "Spectrogram 1", channel, *span, *band, *words, *known])
    return text.getvalue()
