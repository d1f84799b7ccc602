"""Checking the recordings that arrive in a folder, each once it is completely written."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.fingerprint import Stamp, stamp
from workbench.core.progress import SILENT, Progress
from workbench.engine.check.job import check
from workbench.engine.check.reasons import TRUNCATED
from workbench.engine.check.result import Batch, Verdict, time_of
from workbench.engine.clips.dataset import gather
from workbench.engine.clips.sound import open_clip
from workbench.engine.measure.profile import LimitProfile
from workbench.project.model_file import Model

SETTLE_S = 2.0
PATIENCE_S = 15.0
MOST_AT_ONCE = 500  # so that a full folder gives its first verdicts soon
_PROBE_BYTES = 1024


@dataclass(frozen=True)
class _Seen:
    stamp: Stamp
    since_s: float
    wait_s: float | None  # how long it must stay unchanged; None once its verdict is given
    held: Verdict | None = None  # judged at once, as the next take may soon have its name
    middle: bytes | None = None  # of the file as judged, if that held a whole take


@dataclass(frozen=True)
class Watch:
    """A folder, and what has been seen in it.

    A file's verdict is given when it has not changed for `settle_s`, or when another take replaces
    it. One that is INVALID and may only be waiting for its writer gets `patience_s`. A file that
    changes after its verdict is a new take.
    """

    folder: str
    channel: str | None = None
    settle_s: float = SETTLE_S
    patience_s: float = PATIENCE_S
    seen: Mapping[Clip, _Seen] = field(default_factory=dict)
    is_there: bool | None = None  # whether the last look found the folder


def look(
    watch: Watch | str,
    model: Model,
    profiles: Sequence[LimitProfile] = (),
    rig: Clip | None = None,
    progress: Progress = SILENT,
) -> tuple[Watch, Batch]:
    """Look once. Gives the watch to pass next time, and the new verdicts, oldest file first.

    Every take gets the calibration of the clip `rig`. A folder that has gone is waited for.
    """
    watch = Watch(watch) if isinstance(watch, str) else watch
    is_there = os.path.isdir(watch.folder)  # noqa: PTH112 (false, not an error, for a dead share)
    if not is_there and watch.is_there is None:
        raise InputError(f"{watch.folder}: is not a folder. Name the folder to watch.")
    if not is_there and watch.is_there:
        progress.warn(f"{watch.folder}: cannot be reached. Waiting for it to come back.")
    now_s, seen, given, still = monotonic(), dict(watch.seen), [], []
    for clip in _calibrated(_recordings(watch), rig):
        before, found = seen.get(clip), _stamp(clip)
        if found and not (before and before.stamp == found):
            if before and before.held and _is_replaced(clip, before):
                given.append(before.held)
            seen[clip] = _Seen(found, now_s, watch.settle_s)
        elif found and before and before.wait_s is not None:
            still.append(clip)
    still.sort(key=lambda clip: seen[clip].stamp[1])

    def is_due(each: _Seen) -> bool:
        return each.wait_s is not None and now_s - each.since_s >= each.wait_s

    # What was not whole may only have been locked, so it is read again before it is given up.
    fresh = [c for c in still if not seen[c].held or (is_due(seen[c]) and not seen[c].middle)]
    batch = check(model, fresh[:MOST_AT_ONCE], profiles, progress)
    for verdict in batch.verdicts:
        seen[verdict.clip] = _holding(seen[verdict.clip], verdict, model, watch)
    for clip in still:
        if (each := seen[clip]).held and is_due(each):
            given.append(each.held)
            seen[clip] = _Seen(each.stamp, each.since_s, None)
    batch = replace(batch, verdicts=tuple(given), from_folder=True)
    return replace(watch, seen=seen, is_there=is_there), batch


def _calibrated(clips: list[Clip], rig: Clip | None) -> list[Clip]:
    if rig is None:
        return clips
    return [clip.read_like(rig) for clip in clips]


def _holding(seen: _Seen, verdict: Verdict, model: Model, watch: Watch) -> _Seen:
    is_whole = verdict.verdict != "INVALID" or _is_whole(verdict, model)
    middle = _middle(verdict.clip, seen.stamp) if is_whole else None
    if _stamp(verdict.clip) != seen.stamp:  # it changed, or went, while it was read
        return replace(seen, held=None, middle=None)
    held = replace(verdict, written=time_of(seen.stamp))
    wait_s = watch.settle_s if is_whole else max(watch.settle_s, watch.patience_s)
    return replace(seen, held=held, middle=middle, wait_s=wait_s)


def _is_replaced(clip: Clip, seen: _Seen) -> bool:
    """Whether a whole take has made way for another, and not just grown."""
    return bool(seen.middle) and _middle(clip, seen.stamp) not in (seen.middle, None)


def _middle(clip: Clip, of: Stamp) -> bytes | None:
    try:
        with clip.path.open("rb") as file:
            file.seek(of[0] // 2)
            return file.read(min(_PROBE_BYTES, of[0] // 2))
    except OSError:
        return None


def _is_whole(verdict: Verdict, model: Model) -> bool:
    """Whether the header is finished and the file as long as a good take, with no blank end."""
    try:
        with open_clip(verdict.clip) as source:
            is_full = not source.damage and source.duration_s >= model.arrays["timing"][:, 0].min()
    except InputError:
        return False
    return is_full and not verdict.reason.startswith(TRUNCATED)


def _recordings(watch: Watch) -> list[Clip]:
    try:
        # A folder's labels depend on what else it holds, so they would make old files look new.
        return [replace(clip, label="") for clip in gather(watch.folder, channel=watch.channel)]
    except (InputError, OSError):  # nothing has arrived yet, or the folder has gone
        return []


def _stamp(clip: Clip) -> Stamp | None:
    try:
        return stamp(clip.path)
    except OSError:  # moved away since the folder was read
        return None
