"""Finding events in long recordings."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from workbench.api.analysis import Analysis, View
from workbench.audio.labels import Region, write_labels
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.scan import alike
from workbench.engine.scan.job import SensitivityChoice, find_events
from workbench.engine.scan.result import Match, Scan
from workbench.engine.settings import about
from workbench.engine.signals.spans import with_speeds
from workbench.plots.events import events_plot, events_table, matches_table
from workbench.project.model_file import Model
from workbench.project.result import Results


def _scan(
    file: Clip,
    model: Annotated[Model | None, about("Name the events with this model")] = None,
    *,
    sensitivity: SensitivityChoice = "normal",
    group: Annotated[bool, about("Number the unnamed events that sound alike")] = False,
    must_name: bool = True,
    progress: Progress = SILENT,
) -> Scan:
    """The events in one recording, on every sensor unless one is given.

    Without `must_name`, a model that does not suit the recording only brings a warning.
    """
    found = find_events(file, model, sensitivity, progress.part(0, 0.8 if group else 1), must_name)
    found = with_event_speeds(found, progress.quiet())
    return alike.group_events(found, progress.part(0.8, 1), model) if group else found


def with_event_speeds(found: Scan, progress: Progress = SILENT) -> Scan:
    """The scan, with each event's rpm and road speed."""
    return replace(found, events=tuple(with_speeds(found.events, found.spans, progress)))


def _similar(
    example: Annotated[Clip, about("", metavar="EXAMPLE", foreign=True)],
    clips: Sequence[Clip],
    *,
    sensitivity: SensitivityChoice = "normal",
    model: Annotated[Model | None, about("Compare in this model's way, if it has one")] = None,
    progress: Progress = SILENT,
) -> Results[Match]:
    """The events and short takes in `data` that sound most like `example`, best first."""
    return Results(alike.find_similar(example, clips, sensitivity, progress, model))


def save_event_labels(found: Scan, path: str | os.PathLike[str]) -> None:
    """Save the events as Audacity (.txt) or Praat (.TextGrid) labels."""
    regions = [
        Region(
            e.start_s,
            e.end_s,
            e.label or e.plain_name,
            e.low_hz,
            e.high_hz,
            rpm=e.rpm,
            speed_kmh=e.speed_kmh,
        )
        for e in found.events
    ]
    write_labels(Path(path), regions, None, found.span_s[1])


scan = Analysis(
    "scan",
    _scan,
    [View("events", events_plot, needs={"group": False})],
    [events_table],
    json=lambda found: [event.as_json() for event in found.events],
    saves={"--labels": save_event_labels},
    about="Find the events in a long recording, and name them if a model is given.",
)
find_similar = Analysis(
    "find_similar",
    _similar,
    tables=[matches_table],
    about="Find the events and short takes in DATA that sound most like EXAMPLE.",
)
