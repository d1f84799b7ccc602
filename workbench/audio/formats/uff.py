"""Universal files: the time records among their data sets 58 and 58b.

pyuff would hold the whole file in memory and garble Latin-1 units, so we read the two sets here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from workbench.audio.formats.clock import Clock
from workbench.audio.formats.rates import nominal_rate
from workbench.audio.formats.track import Request, Track, measured_channel
from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.text import decode
from workbench.core.units import SECONDS

_TIME_RESPONSE, _TIME_AXIS, _FREQUENCY_AXIS = 1, 17, 18
_SINGLE, _DOUBLE = 2, 4
_FUNCTIONS = {
    4: "a frequency response function",
    6: "a coherence function",
    7: "a correlation function",
    8: "a correlation function",
    9: "a power spectral density",
}
# By the kind of data: its SI unit, and the powers of length and force in that.
_SI_UNITS = {8: ("m", 1, 0), 11: ("m/s", 1, 0), 12: ("m/s²", 1, 0), 9: ("N", 0, 1), 13: ("N", 0, 1)}
_SI_UNITS |= {15: ("Pa", -2, 1), 21: ("Pa", -2, 1)}
_DIRECTIONS = {1: "+X", 2: "+Y", 3: "+Z", -1: "-X", -2: "-Y", -3: "-Z"}
_DELIMITER = re.compile(rb"^ {0,4}-1 *\r?$", re.MULTILINE)
_BLOCK_BYTES = 1 << 20
_LINE_BYTES = 1000


@dataclass(frozen=True)
class _Function:
    """The header of a data set 58."""

    name: str
    unit: str
    kind: str  # what it is, if not a time record
    double: bool
    points: int
    step_s: float | None  # None when each value comes with its time
    start_s: float
    axis_s: float  # the unit of its times
    quantity: int  # the kind of data


def tracks(path: Path, request: Request) -> Iterator[Track]:
    """Each time record in the file."""
    kinds = set()
    system: list[float] = []  # the file's units of length and force, to a metre and a newton
    with path.open("rb") as file:
        while opening := _next_function(file):
            if opening[0] == b"164":
                file.readline(_LINE_BYTES)
                system = _numbers(file.readline(_LINE_BYTES))[:2].tolist()
                continue
            function = _read_header(file)
            kinds.add(function.kind)
            binary = opening[0].lower() == b"58b"
            end = file.tell() + int(opening[4]) if binary else 0
            if not function.kind:
                values = _binary(file, function, opening) if binary else _ascii(file)
                yield _track(function, system, values, "UFF 58b" if binary else "UFF 58")
            if end > file.tell():
                file.seek(end)
    if "" not in kinds:
        holds = " and ".join(sorted(kinds)) or "no data set 58"
        raise InputError(
            f"{path}: is not a recording: it holds {holds}, and no time record. "
            "Export the time data as UFF 58."
        )


def _next_function(file: BinaryIO) -> list[bytes]:
    """The fields of the line that opens the next data set 58 or 164, or none at the end."""
    previous = b""
    while line := file.readline(_LINE_BYTES):
        fields = line.split()
        if previous.strip() == b"-1" and re.match(rb"\s*(58[bB] |(58|164)\s*$)", line):
            return fields
        previous = line if fields else previous
    return []


def _read_header(file: BinaryIO) -> _Function:
    lines = [(decode(file.readline(_LINE_BYTES)) or "").rstrip() for _ in range(11)]
    number, layout = int(lines[5][:5]), _numbers(lines[6].encode()).tolist()
    coding, points, even = map(int, layout[:3])
    axis, axis_unit = int(lines[7].split()[0]), lines[7][47:].strip().lower()
    kind = ""
    if axis == _FREQUENCY_AXIS or axis_unit == "hz":
        kind = _FUNCTIONS.get(number, "a spectrum")
    elif coding not in (_SINGLE, _DOUBLE) or not (
        number == _TIME_RESPONSE or (number == 0 and (axis == _TIME_AXIS or axis_unit == "s"))
    ):
        kind = _FUNCTIONS.get(number, "another kind of function")
    axis_s = SECONDS.get(axis_unit, 1.0)
    timing = (layout[4] * axis_s if even else None, layout[3] * axis_s, axis_s)
    unit, quantity = lines[8][46:].strip(), int(lines[8][:10].strip() or 0)
    return _Function(_name(lines), unit, kind, coding == _DOUBLE, points, *timing, quantity)


def _name(lines: list[str]) -> str:
    """The record's title, or else its measuring point and direction."""
    title, point, direction = lines[0].strip(), lines[5][31:41].strip(), lines[5][51:55].strip()
    if title.upper() not in ("", "NONE"):
        return title
    if point.upper() in ("", "NONE"):
        return ""
    return f"{point} {next((v for k, v in _DIRECTIONS.items() if str(k) == direction), '')}"


def _track(function: _Function, system: list[float], values: Iterator[Array], name: str) -> Track:
    channel, unit_from = measured_channel(function.name, function.unit), ""
    if channel.unit == "FS" and function.quantity in _SI_UNITS and min(system, default=0) > 0:
        unit, length, force = _SI_UNITS[function.quantity]
        channel = replace(channel, unit=unit, scale=system[0] ** -length * system[1] ** -force)
        unit_from = "its kind of data and data set 164"
    if function.step_s is not None:
        track = Track(name, [channel], nominal_rate(function.step_s), start_s=function.start_s)
        track.blocks = _counted(values, function.points, track)
    else:
        pairs = np.concatenate([np.zeros(0), *values])[: 2 * function.points]
        pairs = pairs[: len(pairs) // 2 * 2]
        track = Clock(pairs[::2] * function.axis_s, "its times").track(name, channel, pairs[1::2])
        if len(pairs) < 2 * function.points:
            track.cut_short()
    track.unit_from = unit_from
    return track


def _counted(values: Iterator[Array], points: int, track: Track) -> Iterator[Array]:
    """The stated number of values: writers fill the last line with zeros."""
    for block in values:
        yield block[: max(points, 0)]
        points -= len(block)
    if points > 0:
        track.cut_short()


def _binary(file: BinaryIO, function: _Function, opening: list[bytes]) -> Iterator[Array]:
    if opening[2] != b"2":
        raise ValueError("its numbers are not IEEE 754")
    order = "<" if opening[1] == b"1" else ">"
    value = f"{order}f{8 if function.double else 4}"
    timed = function.step_s is None
    record = np.dtype([("time", f"{order}f4")] * timed + [("value", value)])
    left = min(function.points, int(opening[4]) // record.itemsize)
    while left > 0 and (data := file.read(min(left, _BLOCK_BYTES) * record.itemsize)):
        block = np.frombuffer(data, record, len(data) // record.itemsize)
        left -= len(block)
        yield np.column_stack([block["time"], block["value"]]).ravel() if timed else block["value"]


def _ascii(file: BinaryIO) -> Iterator[Array]:
    while data := file.read(_BLOCK_BYTES) + file.readline(_LINE_BYTES):
        end = _DELIMITER.search(data)
        if end:
            file.seek(end.start() - len(data), 1)
        # Whole lines only: a file that was cut ends in part of a number.
        yield _numbers(data[: end.start() if end else data.rfind(b"\n") + 1])
        if end:
            return


def _numbers(data: bytes) -> Array:
    try:
        return np.array(data.split(), dtype=np.float64)
    except ValueError:  # full fields touch, and Fortran writes doubles with a D
        spaced = re.sub(rb"(?<=\d)-", b" -", data.upper().replace(b"D", b"E"))
        return np.array(spaced.split(), dtype=np.float64)
