"""Finding and describing recordings."""

import os
from collections.abc import Sequence
from pathlib import Path

from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.clips.dataset import Data, SetupLike, Where, gather, is_project
from workbench.engine.clips.survey import Survey, survey_groups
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
    path: str | os.PathLike[str] | Clip,
    rate_hz: float | None = None,
    progress: Progress = SILENT,
    *,
    setup: SetupLike = None,
    time_column: str | int | None = None,
    encoding: str | None = None,
    unit: str | None = None,
) -> Survey:
    """A recording's format, and each channel's role, unit, levels and faults."""
    named = path if isinstance(path, Clip) else Clip(Path(path), os.fspath(path))
    (clip,) = gather(
        named, rate_hz=rate_hz, setup=setup, time_column=time_column, encoding=encoding, unit=unit
    )
    return survey_groups(clip, progress)
