"""Finding and describing recordings."""

import os
from dataclasses import replace
from pathlib import Path

from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.dataset import Data, Where, gather
from workbench.engine.survey import Survey, survey

__all__ = ["Data", "Where", "gather", "info"]


def info(
    path: str | os.PathLike[str], rate_hz: float | None = None, progress: Progress = SILENT
) -> Survey:
    """A recording's format, and each channel's unit, levels and faults."""
    clip = Clip(Path(path), os.fspath(path), rate_hz=rate_hz)
    first = survey(clip, progress)
    others = [survey(replace(clip, channel=names[0]), progress) for names in first.info.groups[1:]]
    return replace(first, channels=sum((each.channels for each in others), first.channels))
