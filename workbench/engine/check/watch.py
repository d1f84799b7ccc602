"""Checking the recordings that arrive in a folder, each once it is completely written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.fingerprint import Stamp, stamp
from workbench.core.progress import SILENT, Progress
from workbench.engine.check.job import check
from workbench.engine.check.reasons import TRUNCATED
from workbench.engine.check.result import Batch, Verdict
from workbench.engine.clips.dataset import gather
from workbench.engine.clips.sound import open_clip
from workbench.engine.measure.limits import LimitProfile
from workbench.project.model_file import Model

SETTLE_S = 2.0
PATIENCE_S = 15.0
MOST_AT_ONCE = 500  # so that a full folder gives its first verdicts soon


@dataclass(frozen=True)
class _Seen:
    stamp: Stamp
    since_s: float
    wait_s: float | None  # how long it must stay unchanged; None once it is judged


@dataclass(frozen=True)
class Watch:
    """A folder, and what has been seen in it.

    A file is judged when it has not changed for `settle_s`. One that is INVALID and may only be
    waiting for its writer gets `patience_s`. A file that changes is judged again.
    """

    folder: str
    channel: str | None = None
    settle_s: float = SETTLE_S
    patience_s: float = PATIENCE_S
    seen: Mapping[Clip, _Seen] = field(default_factory=dict)


def look(
    watch: Watch | str,
    model: Model,
    profiles: Sequence[LimitProfile] = (),
    rig: Clip | None = None,
    progress: Progress = SILENT,
) -> tuple[Watch, Batch]:
    """Look once. Gives the watch to pass next time, and the new verdicts, oldest file first.

    Every take gets the calibration of the clip `rig`.
    """
    watch = Watch(watch) if isinstance(watch, str) else watch
    now_s, seen = monotonic(), {}
    for clip in _calibrated(_recordings(watch), rig):
        if found := _stamp(clip):
            before = watch.seen.get(clip)
            if before is None or before.stamp != found:
                before = _Seen(found, now_s, watch.settle_s)
            seen[clip] = before
    due = [
        clip
        for clip, each in seen.items()
        if each.wait_s is not None and now_s - each.since_s >= each.wait_s
    ]
    due.sort(key=lambda clip: seen[clip].stamp[1])
    batch = check(model, due[:MOST_AT_ONCE], profiles, progress)
    final = []
    for verdict in batch.verdicts:
        each = seen[verdict.clip]
        if _stamp(verdict.clip) != each.stamp:
            continue
        waits = verdict.verdict == "INVALID" and now_s - each.since_s < watch.patience_s
        waits = waits and not _is_whole(verdict, model)
        seen[verdict.clip] = replace(each, wait_s=watch.patience_s if waits else None)
        if not waits:
            final.append(verdict)
    return replace(watch, seen=seen), replace(batch, verdicts=tuple(final))


def check_folder(
    folder: Path,
    model: Model,
    profiles: Sequence[LimitProfile] = (),
    rig: Clip | None = None,
    progress: Progress = SILENT,
) -> Batch:
    """The verdicts of all that a folder holds now."""
    return check(model, _calibrated(gather(folder), rig), profiles, progress)


def _calibrated(clips: list[Clip], rig: Clip | None) -> list[Clip]:
    if rig is None:
        return clips
    return [clip.read_like(rig) for clip in clips]


def _is_whole(verdict: Verdict, model: Model) -> bool:
    """Whether the header is finished and the file as long as a good take, with no blank end."""
    try:
        with open_clip(verdict.clip) as source:
            is_full = not source.damage and source.duration_s >= model.arrays["timing"][:, 0].min()
    except InputError:
        return False
    return is_full and not verdict.reason.startswith(TRUNCATED)


def _recordings(watch: Watch) -> list[Clip]:
    if not Path(watch.folder).is_dir():
        raise InputError(f"{watch.folder}: is not a folder. Name the folder to watch.")
    try:
        # A folder's labels depend on what else it holds, so they would make old files look new.
        return [replace(clip, label="") for clip in gather(watch.folder, channel=watch.channel)]
    except InputError:  # nothing has arrived yet
        return []


def _stamp(clip: Clip) -> Stamp | None:
    try:
        return stamp(clip.path)
    except OSError:  # moved away since the folder was read
        return None
