"""Telling a log of rpm or road speed from a recording or a manifest."""

from pathlib import Path

from workbench.audio.logs import SUFFIXES, meaning, read_log
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.clips.dataset import gather
from workbench.engine.clips.sound import sensors_of


def is_log(path: Path, encoding: str = "", progress: Progress = SILENT) -> bool:
    """Whether a file is named as a log or its DBC, or holds rpm or road speed and no sound."""
    name = path.name.lower()
    if not (name.endswith((*SUFFIXES, ".dbc")) and path.is_file()):
        return False
    if name.endswith((".log.csv", ".gpx", ".dbc", ".blf", ".trc")):
        return True
    try:
        clip = gather(path, encoding=encoding or None, progress=progress.muted())[0]
        if clip.path != path.absolute() or sensors_of(clip, progress.muted()):
            return False
    except InputError:
        pass
    try:
        signals = read_log(path, None, encoding, progress.muted()).signals
    except InputError:
        return name.endswith(".log")  # CAN frames, as candump writes them
    return any(meaning.role_of(each.name, each.unit) in ("rpm", "speed") for each in signals)
