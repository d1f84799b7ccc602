"""Finding where a log lies on a sound's time axis."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from workbench.audio.logs import meaning, stated_start
from workbench.audio.logs.log import Log
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.setup import Role
from workbench.core.signals import Signal
from workbench.dsp.rotation.alignment import align_log
from workbench.engine.signals.measured import converted
from workbench.engine.signals.result import PlacedLog, Trace

UNITS = {"rpm": "rpm", "speed": "km/h"}
_CHECKED_S = 60  # how far from its clock's place a better one is looked for
_ASTRAY_S = 1.0
_REMEDY = "Give the time in the sound at which the log starts (--log-offset)."

# The rpm to line up against, and whether it is the engine's own and not just in step with it.
Reference = Callable[[], tuple[Signal, bool]]


def traces_of(log: Log) -> tuple[Trace, ...]:
    """The log's signals with their roles, on its own clock."""
    return tuple(
        converted(Trace(s.name, meaning.role_of(s.name, s.unit), s.unit, s.signal, "log"))
        for s in log.signals
    )


def best(traces: Iterable[Trace], role: Role, duration_s: float | None = None) -> Trace | None:
    """The likeliest to be the engine's rpm or the road speed, of those that cover the sound.

    A standing car has a speed, but a standing engine has no rpm. One that moves comes first.
    """

    def peak(trace: Trace) -> float:
        return float(np.nanmax(trace.signal.values, initial=0))

    start_s, end_s = (-np.inf, np.inf) if duration_s is None else (0, duration_s)
    covered_s = {
        each: np.diff(np.clip(each.signal.spans_s, start_s, end_s)).sum()
        for each in traces
        if (each.role, each.unit) == (role, UNITS[role]) and (role == "speed" or peak(each) > 0)
    }
    enough_s = max(covered_s.values(), default=0) / 2
    return min(
        (each for each, seconds in covered_s.items() if seconds > enough_s),
        key=lambda each: (not peak(each), each.source == "log", meaning.preference(each.name)),
        default=None,
    )


def place(
    clip: Clip,
    path: Path,
    log: Log,
    duration_s: float,
    reference: Reference,
    is_measured: bool,
) -> tuple[PlacedLog, list[str]]:
    """The log by the user's offset, else by the clocks, else by the rpm; and notes on that."""
    traces, said = traces_of(log), clip.signals.log_offset if clip.signals else None

    def at(offset_s: float) -> PlacedLog:
        moved = tuple(replace(each, signal=each.signal.shifted(offset_s)) for each in traces)
        return PlacedLog(path, moved, offset_s, "")

    if said is not None and said != "auto":
        if _overlap_s(traces, said, duration_s):
            return replace(at(said), placed_by="offset"), []
        return at(said), [f"{_apart(path, traces, said, duration_s)} Correct its offset."]
    cause = ""
    if said is None:
        start = None if clip.source or not log.start else stated_start(clip.path)
        dated = log.start.after(start) if start and log.start else []
        clocks = [*dated, *[0.0] * log.counts_seconds]
        if found := [each for each in clocks if _overlap_s(traces, each, duration_s)]:
            placed = replace(at(found[0]), placed_by="date" if found[0] in dated else "seconds")
            return placed, _doubts(placed, reference) if is_measured else []
        cause = f"{path.name} tells the time of day, and the recording does not. "
        cause = f"{_apart(path, traces, min(clocks, key=abs), duration_s)} " if clocks else cause
    try:
        offset_s = _by_rpm(traces, reference)
    except InputError as error:
        why = str(error).partition(". ")[0].removeprefix(f"{clip.path}: ")
        first_s = min(each.signal.times_s[0] for each in traces)
        failed = f"{path.name} could not be lined up by the rpm: {why[0].lower()}{why[1:]}."
        return at(-first_s), [f"{cause}{failed} {_REMEDY}"]
    note = f"{cause}It was lined up by the rpm, at an offset of {offset_s:.2f} s."
    return replace(at(offset_s), placed_by="rpm"), [note] if cause else []


def _by_rpm(traces: Iterable[Trace], reference: Reference, within_s: float | None = None) -> float:
    if not (own := best(traces, "rpm") or best(traces, "speed")):
        raise InputError("It has no rpm and no road speed. ")
    rpm, is_true = reference()
    is_geared = own.role == "speed" or not is_true
    return align_log(own.signal, rpm, through_gears=is_geared, within_s=within_s).offset_s


def _doubts(log: PlacedLog, reference: Reference) -> list[str]:
    """A logger is seldom started in the same second as the recorder, and clocks are set by hand."""
    with suppress(InputError):
        if abs(late_s := _by_rpm(log.traces, reference, _CHECKED_S)) > _ASTRAY_S:
            return [
                f"{log.path.name} was placed by its clock, but fits the rpm {abs(late_s):.1f} s "
                f"{'later' if late_s > 0 else 'earlier'}. To move it, give --log-offset auto."
            ]
    return []


def _overlap_s(traces: Iterable[Trace], offset_s: float, duration_s: float) -> float:
    spans = (np.clip(each.signal.spans_s + offset_s, 0, duration_s) for each in traces)
    return max(float(np.diff(each).sum()) for each in spans)


def _apart(path: Path, traces: Iterable[Trace], offset_s: float, duration_s: float) -> str:
    ends = np.array([each.signal.times_s[[0, -1]] for each in traces]) + offset_s
    return (
        f"{path.name} does not overlap the sound: it runs from {ends.min():,.1f} to "
        f"{ends.max():,.1f} s, and the sound from 0 to {duration_s:,.1f} s."
    )
