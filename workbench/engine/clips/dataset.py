"""Turning files, folders and manifests into clips."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from workbench.audio.formats import is_manifest, is_recording
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import Setup
from workbench.core.signal_settings import amended
from workbench.core.units import standard_unit
from workbench.core.wording import as_text, shown
from workbench.core.workbook import is_workbook
from workbench.engine.clips.calibrating import with_pa_per_fs
from workbench.engine.clips.manifest import MAX_CLIPS, TEXT_COLUMNS, read_manifest
from workbench.project.setup_file import checked, load_setup
from workbench.project.store import Store

Source = str | os.PathLike[str] | Clip
Data = Source | Iterable[Source]
Cell = str | float
Where = Mapping[str, Cell | Collection[Cell]] | Sequence[str]  # {"fold": [1, 2]} or ["fold=1"]
SetupLike = Setup | str | os.PathLike[str] | None


def gather(
    data: Data,
    where: Where = (),
    *,
    label: str | None = None,
    channel: str | int | None = None,
    rate_hz: float | None = None,
    setup: SetupLike = None,
    time_column: str | int | None = None,
    encoding: str | None = None,
    unit: str | None = None,
    pa_per_fs: float | None = None,
    log: str | os.PathLike[str] | None = None,
    dbc: str | os.PathLike[str] | None = None,
    log_offset: float | str | None = None,
    rpm_from_sound: float | str | None = None,
    rpm_at: Sequence[Sequence[float]] | None = None,
    progress: Progress = SILENT,
) -> list[Clip]:
    """The clips in any mix of recordings, folders, manifests, projects and clips, in order.

    A subfolder's name is the label. A recording that is missing is kept, to fail in its own row.
    `label` names the column to use as the label. `channel`, `rate_hz`, `time_column`, `encoding`
    and `unit` are for clips that have none of their own, and overrule the file. `setup` is for all.
    `encoding` is also that of the manifests. `log` and the rest are for all, as `SignalSettings`.
    `pa_per_fs` takes the place of any calibration of the microphones.
    """
    is_one = isinstance(data, str | bytes) or getattr(data, "ndim", 1) != 1
    sources: list[Any] = list(data) if isinstance(data, Iterable) and not is_one else [data]
    clips = [clip for source in sources for clip in _expand(source, encoding or "", progress)]
    if not clips:
        raise InputError("No recordings were given. Name files, folders or a manifest.")
    for source in sources if where or label else ():  # or a filter would hide a mistyped name
        if not isinstance(source, Clip) and not os.path.exists(source):  # noqa: PTH110 (takes any name)
            raise InputError(f"{source}: does not exist. Check the name and the folder.")
    clips = select(clips, where)
    if label:
        clips = relabel(clips, label)
    texts = {"channel": channel, "time_column": time_column, "encoding": encoding}
    given: dict[str, Any] = {name: str(text) for name, text in texts.items() if text is not None}
    given |= {"rate_hz": rate_hz, "unit": unit and standard_unit(unit)}
    for name, value in given.items():
        if value:
            clips = [c if getattr(c, name) else replace(c, **{name: value}) for c in clips]
    if (rig := as_setup(setup)) is not None:
        clips = [replace(clip, setup=rig) for clip in clips]
    if pa_per_fs is not None:
        clips = [with_pa_per_fs(clip, pa_per_fs) for clip in clips]
    given = {"log": log, "dbc": dbc, "log_offset": log_offset}
    given |= {"rpm_from_sound": rpm_from_sound, "rpm_at": rpm_at}
    for file in filter(None, (log, dbc)):
        if not os.path.isfile(file):  # noqa: PTH113 (takes any name)
            raise InputError(f"{file}: does not exist. Check the name and the folder.")
    if amended(None, **given):
        clips = [replace(clip, signals=amended(clip.signals, **given)) for clip in clips]
    return clips


def as_setup(setup: SetupLike) -> Setup | None:
    """A checked set-up, or the one in a file."""
    if setup is None:
        return None
    return checked(setup) if isinstance(setup, Setup) else load_setup(os.fspath(setup))


def select(clips: Sequence[Clip], where: Where) -> list[Clip]:
    """The clips that match on every column. Several values for one column are alternatives."""
    tests = list(_filters(where)) if isinstance(where, Mapping) else where
    wanted: dict[str, set[str]] = {}
    for test in [tests] if isinstance(tests, str) else tests:
        column, equals, value = test.partition("=")
        if not equals:
            raise InputError(f"{test!r} is not a filter. Write COLUMN=VALUE, such as fold=1.")
        wanted.setdefault(column.strip().casefold(), set()).add(value.strip())
    kept = list(clips)
    for column, values in wanted.items():
        present = _values(clips, column)
        folded = {value.casefold() for value in values}
        kept = [clip for clip in kept if clip.column(column).casefold() in folded]
        if not kept:
            raise InputError(
                f"No recording is left with {column}={' or '.join(sorted(values))}. "
                f"That column has: {', '.join(present[:12])}."
            )
    return kept


def _filters(where: Mapping[str, Cell | Collection[Cell]]) -> Iterator[str]:
    for column, value in where.items():
        values = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
        if not len(values):
            raise InputError(f"The filter on {column} has no value. Give at least one.")
        yield from (f"{column}={cell_text(each)}" for each in values)


def cell_text(value: object) -> str:
    """A value as a manifest would spell it. pandas makes 1.0 of a whole number beside a gap."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def relabel(clips: Sequence[Clip], column: str) -> list[Clip]:
    """The clips with another column as their label."""
    _values(clips, column)
    return [replace(clip, label=clip.column(column)) for clip in clips]


def _values(clips: Sequence[Clip], column: str) -> list[str]:
    values = sorted({clip.column(column) for clip in clips} - {""})
    if not values:
        names = (
            name for clip in clips for name in (*TEXT_COLUMNS, *clip.extra) if clip.column(name)
        )
        filled = ", ".join(dict.fromkeys(["file", *names]))
        raise InputError(f"The recordings have no column {column!r}. They have: {filled}.")
    return values


def is_project(path: Path) -> bool:
    """Whether a path names a project, whose library can then stand as data."""
    return path.suffix.lower() == ".nwp"


def _expand(source: Source, encoding: str = "", progress: Progress = SILENT) -> list[Clip]:
    if isinstance(source, Clip):
        return [source.tidied() if source.file else replace(source.tidied(), file=str(source.path))]
    if not isinstance(source, str | os.PathLike):
        is_sound = isinstance(source, Real) or hasattr(source, "__array__")
        raise InputError(
            f"A recording cannot be {shown(source)}. Give a path or a clip"
            + (": from_array(x, rate_hz) makes one of samples." if is_sound else ".")
        )
    path = Path(source)
    if path.is_dir():
        return _read_folder(os.fspath(source))
    if is_project(path):
        with Store(path) as store:
            return [clip for each in store.load()[0].clips for clip in _expand(each)]
    if is_workbook(path) or is_manifest(path):
        return read_manifest(path, encoding, progress)
    return [Clip(path.absolute(), os.fspath(source))]


def _read_folder(folder: str) -> list[Clip]:
    """Every recording below a folder. Those directly in it take its name, unless it has classes."""
    clips, seen = [], set()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not name.startswith((".", "__MACOSX", "$RECYCLE")) and real not in seen
        )
        label = as_text(next(iter(Path(parent).relative_to(folder).parts), ""))
        for name in sorted(names if real not in seen else ()):
            if is_recording(path := Path(parent, name)):
                clips.append(Clip(path.absolute(), os.path.join(parent, name), label))  # noqa: PTH118 (keeps the user's spelling)
        seen.add(real)
        if len(clips) > MAX_CLIPS:
            raise InputError(f"{folder}: holds over {MAX_CLIPS:,} recordings. Name a smaller one.")
    if not clips:
        raise InputError(
            f"{folder}: holds no recordings. Name a folder of WAV or other sound files."
        )
    if any(clip.label for clip in clips):
        return clips
    return [replace(clip, label=as_text(Path(folder).resolve().name)) for clip in clips]
