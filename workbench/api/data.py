"""Finding and describing recordings."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.clips.dataset import Data, Where, gather, is_project
from workbench.engine.clips.survey import Survey, survey
from workbench.project.store import Store

__all__ = ["Data", "Where", "class_order", "gather", "info"]


def class_order(data: Sequence[str]) -> list[str]:
    """The order in which the window colours the classes, once these are added one by one."""
    order: list[str] = []
    for source in data:
        if is_project(Path(source)):
            with Store(source) as store:
                order += store.document("classes", [])
        order += sorted({clip.label for clip in gather(source)} - {""})
    return list(dict.fromkeys(order))


def info(
    path: str | os.PathLike[str], rate_hz: float | None = None, progress: Progress = SILENT
) -> Survey:
    """A recording's format, and each channel's unit, levels and faults."""
    clip = Clip(Path(path), os.fspath(path), rate_hz=rate_hz)
    first = survey(clip, progress)
    others = [survey(replace(clip, channel=names[0]), progress) for names in first.info.groups[1:]]
    return replace(first, channels=sum((each.channels for each in others), first.channels))
