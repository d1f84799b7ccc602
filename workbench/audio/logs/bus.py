"""Logs of a vehicle's bus: decoded signals in MDF, or CAN frames with their DBC."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from workbench.audio.formats import mdf
from workbench.audio.formats.extras import import_extra
from workbench.audio.formats.mdf_file import guarded, open_mdf
from workbench.audio.logs.log import (
    Log,
    Logged,
    Start,
    check_size,
    in_order,
    unix_scale,
    unix_start,
)
from workbench.audio.logs.meaning import role_of
from workbench.core.errors import Cancelled, InputError
from workbench.core.progress import Progress
from workbench.core.text import read_text

CAN_SUFFIXES = (".asc", ".blf", ".trc", ".log", ".csv", ".mf4")
MAX_DBC_BYTES = 32 << 20
_STEP_S, _OTHER_STEP_S = 0.019, 0.19  # between the frames that are decoded: with a speed, or none

logging.getLogger("cantools").addHandler(logging.NullHandler())  # it remarks on most real DBCs


def read_mdf(path: Path, progress: Progress) -> Log:
    """Every numeric channel that runs over time."""
    signals = []
    with _explained(path), open_mdf(path) as file:
        check_size(path, sum(len(g.channels) * g.channel_group.cycles_nr for g in file.groups))
        for group in range(len(file.groups)):
            for each in () if mdf.other_axis(file, group) else mdf.signals_in(file, group):
                progress.check()
                if each.name.startswith("CAN_DataFrame"):
                    continue
                signal = in_order(path, each.name, each.timestamps, mdf.valid_values(each))
                signals.append(Logged(each.name, each.unit, signal))
        return Log(tuple(signals), Start.at(file.header.start_time))


def read_can(path: Path, dbc: Path, progress: Progress) -> Log:
    """Every signal that the DBC describes. Frames that it does not describe are passed over."""
    can, cantools = (import_extra(path, name, "can", "a CAN log") for name in ("can", "cantools"))
    with _explained(dbc):
        database = cantools.database.load_string(read_text(dbc, MAX_DBC_BYTES), "dbc", strict=False)
    guard = guarded(path) if ".mf4" in path.name.lower() else nullcontext()
    with _explained(path), guard, _remarks() as remarks, can.LogReader(path) as frames:
        points = _decoded(path, frames, database.messages, progress)
    if not points:
        raise InputError(f"{path}: has no frame that {dbc.name} describes. Name this bus's DBC.")
    if remarks.any:
        progress.warn(f"{path.name} has parts that cannot be read. They were passed over.")
    first_s = min(each[0] for each in points.values())
    start = unix_start(first_s) if unix_scale(first_s) == 1 else None
    signals = []
    for (_, name, unit), each in points.items():
        times_s, values = np.array(each).reshape(-1, 2).T
        signal = in_order(path, name, times_s - (first_s if start else 0), values)
        signals.append(Logged(name, unit, signal))
    return Log(tuple(signals), start, not start)


def _decoded(
    path: Path, frames: Any, messages: list[Any], progress: Progress
) -> dict[tuple[str, str, str], "array[float]"]:
    """Each signal's times and values in turn, by its message, name and unit."""
    by_id = {_identity(m.frame_id, m.is_extended_frame, m.protocol): m for m in messages}
    steps_s = {each.name: _step_s(each) for each in messages}
    points: dict[tuple[str, str, str], array[float]] = defaultdict(lambda: array("d"))
    last: dict[str, tuple[int, float]] = {}  # the sender that is followed, and its latest time
    count = 0
    for frame in frames:
        progress.check()
        number, is_extended = frame.arbitration_id, frame.is_extended_id
        message = by_id.get((number, is_extended)) or by_id.get(
            _identity(number, is_extended, "j1939")
        )
        if not message or frame.is_error_frame or len(frame.data) < message.length:
            continue
        sender, last_s = last.get(message.name, (number, -np.inf))
        if sender != number or 0 <= frame.timestamp - last_s < steps_s[message.name]:
            continue
        last[message.name] = number, frame.timestamp
        for signal, value in _values(message, bytes(frame.data)):
            points[message.name, signal.name, signal.unit or ""].extend((frame.timestamp, value))
            check_size(path, count := count + 1)
    return points


def _identity(number: int, is_extended: bool, protocol: str | None) -> tuple[int, bool | str]:
    """A J1939 message is known by its parameter group, whoever sends it."""
    if protocol == "j1939" and is_extended:
        return number >> 8 & 0x3FFFF, "j1939"
    return number, is_extended


def _step_s(message: Any) -> float:
    if message.is_multiplexed():  # each frame may hold other signals
        return 0.0
    roles = {role_of(each.name, each.unit or "") for each in message.signals}
    return _STEP_S if roles - {"signal"} else _OTHER_STEP_S


def _values(message: Any, data: bytes) -> Iterator[tuple[Any, float]]:
    """The signals of a frame that are in their range: senders mark no value by one outside it."""
    from cantools.database import DecodeError

    try:
        values = message.decode(data, decode_choices=False)
    except DecodeError:  # a multiplexed frame that the DBC does not describe
        return
    for signal in message.signals:
        low, high, value = signal.minimum or 0, signal.maximum or 0, values.get(signal.name)
        slack = abs(signal.scale) / 2
        if value is not None and (high <= low or low - slack <= value <= high + slack):
            yield signal, value


class _Remarks(logging.Handler):
    any = False

    def emit(self, record: logging.LogRecord) -> None:
        self.any = True


@contextmanager
def _remarks() -> Iterator[_Remarks]:
    """Whether python-can passes over something. It says so only in its log, for each line."""
    logging.getLogger("can.io").addHandler(remarks := _Remarks(logging.WARNING))
    try:
        yield remarks
    finally:
        logging.getLogger("can.io").removeHandler(remarks)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, Cancelled):
        raise
    except Exception as error:  # the formats' libraries raise all kinds on a damaged file
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"{path}: is damaged, or not the format that it seems ({cause}). Export it again."
        ) from error
