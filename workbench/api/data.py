"""Finding and describing recordings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.api.arguments import gather_calibrated
from workbench.api.inputs import origin_of
from workbench.audio.formats.markers import Marker, read_markers
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Column, Table
from workbench.drawing.spec import Figure
from workbench.engine.clips.dataset import Data, SetupLike, Where, gather, is_project
from workbench.engine.clips.survey import Survey, survey_groups
from workbench.project.result import Result, plain
from workbench.project.store import Store

__all__ = ["Data", "Where", "class_order", "gather", "info"]

_KEYS = (
    *("format", "rate_hz", "frames", "duration_s", "truncated", "notes"),
    *("rate_from", "time_column", "unit_from", "encoding"),
)


@dataclass(frozen=True)
class Description(Survey, Result):
    """A recording's survey, with the markers in its file."""

    clip: Clip
    markers: Sequence[Marker]

    def figure(self, view: str = "", **options: Any) -> Figure:
        raise InputError("A description has no figure. Ask for its table, or use `waveform`.")

    def table(self, view: str = "", **options: Any) -> Table:
        columns = [Column(name) for name in ("Channel", "Role", "Unit", "RMS", "Peak", "Problems")]
        rows = [
            (c.name, c.role, c.unit, c.rms, c.peak, ", ".join(c.problems)) for c in self.channels
        ]
        info, notes = self.info, []
        if info.timed:
            notes.append(f"With no fixed rate: {', '.join(each.name for each in info.timed)}")
        for start_s, end_s, label in self.markers:
            end = f" to {end_s:.3f}" if end_s > start_s else ""
            notes.append(f"Marker at {start_s:.3f}{end} s: {label}")
        length = f"{info.frames:,} frames, {info.duration_s:g} s"
        title = f"{self.clip.file or self.clip.name}: {info.format}, {info.rate_hz:g} Hz, {length}"
        return Table(title, columns, rows, note="\n".join(notes))

    def to_dict(self, view: str = "", **options: Any) -> dict[str, Any]:
        said = {"file": self.clip.file} | {key: getattr(self.info, key) for key in _KEYS}
        said["timed"] = [{"name": each.name, "unit": each.unit} for each in self.info.timed]
        said["markers"] = [each._asdict() for each in self.markers]
        return dict(plain(said | {"channels": self.channels}))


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
    pa_per_fs: float | None = None,
) -> Description:
    """A recording's format, and each channel's role, unit, levels and faults."""
    named = path if isinstance(path, Clip) else Clip(Path(path), os.fspath(path))
    read = gather(
        named, rate_hz=rate_hz, time_column=time_column, encoding=encoding, unit=unit, setup=setup
    )
    (clip,) = gather_calibrated(read, (), pa_per_fs)
    markers = () if clip.source else read_markers(clip.path)
    found = vars(survey_groups(clip, progress))
    return Description(**found, clip=clip, markers=markers, origin=origin_of(clip=clip))
