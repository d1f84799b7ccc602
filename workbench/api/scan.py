"""Finding events in long recordings."""

import os
from pathlib import Path

from workbench.api.arguments import ModelLike, as_model, gather_calibrated, one_clip
from workbench.audio.labels import Region, write_labels
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.clips.dataset import Data, SetupLike, Source, Where, gather
from workbench.engine.scan import alike as scan_alike
from workbench.engine.scan.job import find_events
from workbench.engine.scan.result import Match, Scan


def scan(
    file: Source,
    model: ModelLike | None = None,
    *,
    channel: str | int | None = None,
    sensitivity: str = "normal",
    group: bool = False,
    rate_hz: float | None = None,
    pa_per_fs: float | None = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Scan:
    """The events in one recording, on every sensor unless one is given.

    A `model` names them. With `group`, unnamed events that sound alike share a number.
    """
    loaded = None if model is None else as_model(model)
    (clip,) = gather_calibrated(one_clip(file, channel, rate_hz, setup), (), pa_per_fs)
    found = find_events(clip, loaded, sensitivity, progress.part(0, 0.8 if group else 1))
    return scan_alike.group_events(found, progress.part(0.8, 1)) if group else found


def find_similar(
    example: Clip,
    data: Data,
    *,
    where: Where = (),
    sensitivity: str = "normal",
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> list[Match]:
    """The events and short takes in `data` that sound most like `example`, best first."""
    return scan_alike.find_similar(
        gather(example)[0], gather(data, where, setup=setup), sensitivity, progress
    )


def save_event_labels(found: Scan, path: str | os.PathLike[str]) -> None:
    """Write the events as a label file of the kind that its suffix says."""
    regions = [
        Region(e.start_s, e.end_s, e.label or e.character, e.low_hz, e.high_hz)
        for e in found.events
    ]
    write_labels(Path(path), regions, None, found.span_s[1])
