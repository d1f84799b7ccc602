"""The library's jobs: collecting recordings, reading them, and finding those that have moved."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

from workbench.audio.formats import is_recording, open_recording
from workbench.audio.formats.markers import read_markers
from workbench.audio.logs import log_beside
from workbench.audio.recording import MissingRate
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.fingerprint import fingerprint
from workbench.core.processes import process_map
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import SENSOR_ROLES, Setup
from workbench.core.units import reference
from workbench.core.wording import counted
from workbench.engine.clips.dataset import gather
from workbench.engine.clips.logs import is_log
from workbench.engine.clips.sound import channels_of
from workbench.engine.clips.survey import survey_groups
from workbench.engine.demo import make_demo
from workbench.project.setup_file import load_setup
from workbench.project.store import FileFacts, read_as

SETUP_BESIDE = "setup.toml"
_BATCH = 200  # files whose facts are published together


def collect(
    paths: Sequence[Path],
    classes: Sequence[str] = (),
    encoding: str = "",
    progress: Progress = SILENT,
) -> tuple[list[Clip], list[Clip]]:
    """The clips found in files and folders, and those listed in manifests.

    Given `classes`, a folder without subfolders labels its recordings only if it names one.
    A source that cannot be used gives a warning, and the others go on.
    """
    found: list[Clip] = []
    listed: list[Clip] = []
    real_folder = cache(os.path.realpath)  # so that a file has one path, however it was reached
    for path in progress.each(paths):
        try:
            clips = gather(path, encoding=encoding or None, progress=progress)
            is_manifest = not path.is_dir() and clips[0].path != path.absolute()
            if path.is_file() and not is_manifest:
                _refuse_other_file(path, encoding, progress)
        except InputError as error:
            progress.warn(str(error))
            continue
        if classes and path.is_dir() and all(c.path.parent == path.absolute() for c in clips):
            named = (name for name in classes if name.casefold() == clips[0].label.casefold())
            label = next(named, "")
            clips = [replace(clip, label=label) for clip in clips]
        if path.is_dir():
            clips = [replace(c, label="") if _is_logged_drive(c, path) else c for c in clips]
        (listed if is_manifest else found).extend(
            replace(clip, path=Path(real_folder(clip.path.parent), clip.path.name))
            for clip in clips
        )
    return found, listed


def _is_logged_drive(clip: Clip, folder: Path) -> bool:
    """The name of the folder that holds a drive and its log is no class."""
    return clip.path.parent == folder.absolute() and bool(log_beside(clip.path))


def marked(clips: Sequence[Clip], progress: Progress = SILENT) -> list[Clip]:
    """The markers that recorders left in these recordings, as labelled regions."""
    return [each.as_region(c) for c in progress.each(clips) for each in read_markers(c.path)]


def collect_marked(
    paths: Sequence[Path], classes: Sequence[str], encoding: str, progress: Progress = SILENT
) -> tuple[list[Clip], list[Clip], list[Clip]]:
    """What `collect` gives, and the markers in the recordings that it found."""
    found, listed = collect(paths, classes, encoding, progress)
    return found, listed, marked(found, progress.quiet())


def collect_with_logs(
    paths: Sequence[Path],
    classes: Sequence[str],
    encoding: str,
    setup: Path | None = None,
    progress: Progress = SILENT,
) -> tuple[tuple[list[Clip], list[Clip], list[Clip]], list[Path]]:
    """What `collect_marked` gives, set up, and the logs among the paths."""
    logs = [path for path in paths if is_log(path, encoding, progress.quiet())]
    sounds = [path for path in paths if path not in logs]
    found, listed, markers = collect_marked(sounds, classes, encoding, progress)
    if setup:
        listed = set_up(listed, setup, progress)
    return (set_up(found, setup, progress), listed, markers), logs


def set_up(clips: Sequence[Clip], file: Path | None, progress: Progress = SILENT) -> list[Clip]:
    """The clips with the set-up in a file, or else with that beside each, wherever it fits."""

    @cache
    def read(path: Path) -> Setup | None:
        try:
            return load_setup(path) if path.is_file() else None
        except InputError as error:
            progress.warn(str(error))
            return None

    done, misfits = [], []
    for clip in clips:
        progress.check()
        if not clip.setup and (setup := read(file or clip.path.with_name(SETUP_BESIDE))):
            try:
                channels_of(fitted := replace(clip, setup=setup), progress.quiet())
                clip = fitted
            except InputError as error:
                misfits.append(str(error))
        done.append(clip)
    if misfits:
        progress.warn(f"{counted(len(misfits), 'recording')} came without the set-up. {misfits[0]}")
    return done


def _refuse_other_file(path: Path, encoding: str, progress: Progress) -> None:
    """A table or a document is kept out. A damaged recording comes in, to be flagged."""
    if is_recording(path):
        return
    try:
        open_recording(path, progress=progress, encoding=encoding).close()
    except MissingRate:
        raise InputError(
            f"{path}: is no manifest and no signal. Add a “file” column, or one of times."
        ) from None


def collect_demo(name: str, progress: Progress = SILENT) -> list[Clip]:
    """The clips of a synthetic demo, which is made on first use."""
    return collect([make_demo(name, progress)])[1]


def examine(
    clips: Sequence[Clip], known: Mapping[Path, FileFacts], progress: Progress = SILENT
) -> None:
    """Read the recordings that are new or have changed, and publish batches of {path: facts}.

    A file's facts are those of its first clip.
    """
    clips = list({clip.path: clip for clip in reversed(clips)}.values())[::-1]
    for batch, share in progress.batches(clips, _BATCH):
        tasks = [(clip, known.get(clip.path, FileFacts())) for clip in batch]
        found = zip(batch, process_map(_facts, tasks, share), strict=True)
        if news := {clip.path: facts for clip, facts in found if facts != known.get(clip.path)}:
            progress.publish(news)


def _facts(task: tuple[Clip, FileFacts], progress: Progress) -> FileFacts:
    (clip, old), progress = task, progress.quiet()
    try:
        status = clip.path.stat()
        seen = (status.st_size, status.st_mtime_ns, read_as(clip))
        if not old.problem and seen == (old.size, old.modified_ns, old.read_as):
            return old
        digest = fingerprint(clip.path) if clip.path.is_file() else ""
    except (FileNotFoundError, NotADirectoryError, ValueError):
        problem = f"{clip.path}: is missing. Connect its drive, or relink it."
        return replace(old, missing=True, problem=problem, read_as=read_as(clip))
    except OSError as error:
        problem = (
            f"{clip.path}: cannot be read ({error.strerror}). Check its drive and permissions."
        )
        return replace(old, missing=False, problem=problem, read_as=read_as(clip))
    facts = FileFacts(digest, status.st_size, status.st_mtime_ns, read_as=read_as(clip))
    try:
        return _surveyed(facts, clip, progress)
    except InputError as error:
        return replace(facts, problem=str(error), needs_rate=isinstance(error, MissingRate))


def _surveyed(facts: FileFacts, clip: Clip, progress: Progress) -> FileFacts:
    own = replace(clip, pa_per_fs=None, sensors=())  # the file's own facts
    found = survey_groups(own, progress)
    sensors = [each for each in found.channels if each.role in SENSOR_ROLES]
    heard = [found.chosen] if clip.channel or not sensors else sensors
    broken = f"{clip.path}: holds samples that are not finite numbers. Export it again."
    return replace(
        facts,
        duration_s=found.info.duration_s,
        rate_hz=float(found.info.rate_hz),
        channels=len(found.channels),
        sensors=len(sensors),
        calibrated=sum(
            each.unit not in ("", "FS") and not reference(each.unit).is_voltage for each in sensors
        ),
        unit=found.chosen.unit,
        clipped=any(each.clipped for each in heard),
        silent=any(each.silent for each in heard),
        gaps=any(each.gaps for each in heard),
        problem="" if all(each.finite for each in heard) else broken,
        note=" ".join(filter(None, [found.info.taken, *found.info.notes])),
    )


def find_moved(
    lost: Mapping[Path, FileFacts], folder: Path, progress: Progress = SILENT
) -> dict[Path, Path]:
    """Where below `folder` each lost file is now, under any name.

    Files are matched by content. Only one that was never read is matched by name.
    """
    sizes = {facts.size for facts in lost.values() if facts.fingerprint}
    by_content, by_name = defaultdict(list), defaultdict(list)
    for parent, _, names in os.walk(folder.resolve()):
        for path in (Path(parent, name) for name in names):
            progress.update(0, path.parent.name)
            by_name[path.name].append(path)
            with suppress(OSError):
                if path.is_file() and path.stat().st_size in sizes:
                    by_content[fingerprint(path)].append(path)
    moved = {}
    for old, facts in lost.items():
        places = by_content[facts.fingerprint] if facts.fingerprint else by_name[old.name]
        ranked = sorted(places, key=partial(_common_ending, old), reverse=True)
        is_tie = len(ranked) > 1 and _common_ending(old, ranked[0]) == _common_ending(
            old, ranked[1]
        )
        if ranked and (facts.fingerprint or not is_tie):
            moved[old] = ranked[0]
            places.remove(ranked[0])
    return moved


def _common_ending(one: Path, other: Path) -> int:
    """How many of their last parts two paths share."""
    pairs = zip(reversed(one.parts), reversed(other.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
