"""Finding and describing recordings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.api.inputs import origin_of
from workbench.api.stored import split
from workbench.audio.formats.markers import Marker, read_markers
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Column, Table
from workbench.core.wording import listed
from workbench.drawing.spec import Figure
from workbench.engine.clips.dataset import Data, SetupLike, Where, gather, is_project
from workbench.engine.clips.survey import Survey, survey_groups
from workbench.engine.signals.job import log_of, signals_of
from workbench.engine.signals.result import PlacedLog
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
    log: PlacedLog | None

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
        if (log := self.log) and log.placed_by:
            names = [f"{each.name} ({each.role})" for each in log.traces]
            notes.append(f"Log {log.path.name}, at {log.offset_s:.2f} s: {listed(names, 20)}")
        for start_s, end_s, label in self.markers:
            end = f" to {end_s:.3f}" if end_s > start_s else ""
            notes.append(f"Marker at {start_s:.3f}{end} s: {label}")
        length = f"{info.frames:,} frames, {info.duration_s:g} s"
        title = f"{self.clip.file or self.clip.name}: {info.format}, {info.rate_hz:g} Hz, {length}"
        return Table(title, columns, rows, note="\n".join(notes))

    def to_dict(self, view: str = "", **options: Any) -> dict[str, Any]:
        said = {"file": self.clip.file} | {key: getattr(self.info, key) for key in _KEYS}
        said["timed"] = [{"name": each.name, "unit": each.unit} for each in self.info.timed]
        said["log"] = self.log and {
            "file": self.log.path.name,
            "offset_s": self.log.offset_s if self.log.placed_by else None,
            "signals": [{"name": t.name, "role": t.role, "unit": t.unit} for t in self.log.traces],
        }
        said["markers"] = [each._asdict() for each in self.markers]
        return dict(plain(said | {"channels": self.channels}))


def class_order(data: Sequence[str]) -> list[str]:
    """The order in which the window colours the classes, once these are added one by one."""
    order: list[str] = []
    for source in data:
        source = (split(source) or [source])[0]
        if is_project(Path(source)):
            with Store(source) as store:
                order += store.document("classes", [])
                if not store.load()[0].rows:  # a copied command's data may have left the library
                    continue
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
    log: str | os.PathLike[str] | None = None,
    dbc: str | os.PathLike[str] | None = None,
    log_offset: float | str | None = None,
) -> Description:
    """A recording's format, each channel's role, unit, levels and faults, and its log."""
    named = path if isinstance(path, Clip) else Clip(Path(path), os.fspath(path))
    read = gather(
        named, rate_hz=rate_hz, time_column=time_column, encoding=encoding, unit=unit, setup=setup
    )
    (clip,) = gather(read, pa_per_fs=pa_per_fs, log=log, dbc=dbc, log_offset=log_offset)
    markers = () if clip.source else read_markers(clip.path)
    found = vars(survey_groups(clip, progress))
    placed = signals_of(clip, progress).log if log_of(clip) else None
    return Description(**found, clip=clip, markers=markers, log=placed, origin=origin_of(clip=clip))
