"""Measuring every sensor of a batch of clips."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import parallel_map
from workbench.core.processes import MANY, process_map
from workbench.core.progress import SILENT, Progress
from workbench.dsp.meters.loudness import MAX_LOW_BAND_DB, Field
from workbench.engine.clips.calibrating import checked_pa_per_fs
from workbench.engine.clips.sound import open_clip, sensors_of
from workbench.engine.clips.survey import survey_open
from workbench.engine.measure.analyses import ANALYSES, Signal
from workbench.engine.measure.metrics import read_values
from workbench.engine.measure.result import Details, Measurement

USUAL = ("loudness", "levels", "events", "slope")
EVERYTHING = tuple(ANALYSES)
DETAILED_ROWS = 32
LEAST_S = 0.01
LEAST_FRAMES = 32


def measure(
    clips: Sequence[Clip],
    analyses: Collection[str] = USUAL,
    sound_field: Field = "free",
    progress: Progress = SILENT,
) -> list[Measurement]:
    """A row for each sensor of each clip, or for the channel that it names, in order.

    A clip's band is filtered out first. What cannot be measured gets a row with an `error`.
    """
    work = partial(_measured, tuple(analyses), sound_field)
    if len(clips) < MANY:
        rows = work((clips, True), progress)
    else:
        tasks = [([clip], at < DETAILED_ROWS) for at, clip in enumerate(clips)]
        rows = [
            # A row from another process has a copy of its clip's array.
            replace(row, clip=replace(row.clip, source=clip.source))
            for clip, own in zip(clips, process_map(work, tasks, progress), strict=True)
            for row in own
        ]
    return rows[:DETAILED_ROWS] + [replace(row, details=None) for row in rows[DETAILED_ROWS:]]


def _measured(
    analyses: Collection[str], field: Field, task: tuple[Sequence[Clip], bool], progress: Progress
) -> list[Measurement]:
    if "events" in analyses:  # Python can fail when two threads first import a package
        import scipy.fft  # noqa: F401

        import_module("workbench.engine.scan.job")
    clips, is_detailed = task
    opened = parallel_map(lambda clip: _rows(clip, field, progress.quiet()), clips)
    rows = _analysed([row for each in opened for row in each], analyses, progress)
    return rows if is_detailed else [replace(row, details=None) for row in rows]


def measure_channel(
    clip: Clip,
    analyses: Collection[str] = USUAL,
    sound_field: Field = "free",
    progress: Progress = SILENT,
) -> Measurement:
    """Measure a clip's chosen or loudest channel. Raises InputError if that cannot be done."""
    with open_clip(clip, progress) as source:
        clip = replace(clip, channel=source.calibrated.name)
    (row,) = measure([clip], analyses, sound_field, progress)
    if row.error:
        raise InputError(row.error)
    return row


def _rows(clip: Clip, sound_field: Field, progress: Progress) -> list[Measurement]:
    """The clip's channels, with all that is known of them before any analysis."""
    try:
        if clip.pa_per_fs is not None:
            checked_pa_per_fs(clip.pa_per_fs)
        with open_clip(clip, progress) as source:
            info = source.info
        names = {each.name: each.role or "" for each in sensors_of(clip, progress)}
    except InputError as error:
        return [Measurement(clip, error=str(error))]
    is_damaged = info.truncated or any(each.gaps for each in info.channels)
    if is_damaged or info.channels[0].unit == "FS":  # else they only name the calibration
        for note in info.notes:
            progress.warn(f"{clip.name}: {note}")
    rows: dict[str, Measurement] = {}
    for name in names:
        try:
            if name not in rows:  # one pass serves all the channels that share a rate
                rows |= _surveyed(replace(clip, channel=name), progress)
        except InputError as error:
            rows[name] = Measurement(
                replace(clip, channel=name), error=str(error), role=names[name]
            )
    if len(errors := {rows[name].error for name in names}) == 1 and any(errors):
        return [Measurement(clip, error=errors.pop())]
    return [replace(rows[name], sound_field=sound_field) for name in names]


def _surveyed(clip: Clip, progress: Progress) -> dict[str, Measurement]:
    with open_clip(clip, progress) as source:
        least_s = max(LEAST_S, LEAST_FRAMES / source.info.rate_hz)
        if source.duration_s < least_s:
            raise InputError(
                f"{clip.path}: is too short to measure. Give at least {least_s:.3g} s."
            )
        if (clip.low_hz or 0) >= source.info.rate_hz / 2:
            raise InputError(
                f"{clip.path}: holds nothing above {source.info.rate_hz / 2:g} Hz. "
                f"Set the filter's lower edge under that, not at {clip.low_hz:g} Hz."
            )
        found = survey_open(source, progress)
    return {
        channel.name: Measurement(
            replace(clip, channel=channel.name),
            channel.unit,
            source.start_s,
            len(source.info.channel_names),
            problems=replace(found, channel=index).problems,
            role=channel.role,
            rate_hz=source.info.rate_hz,
        )
        for index, channel in enumerate(found.channels)
    }


def _analysed(
    rows: Sequence[Measurement], analyses: Collection[str], progress: Progress
) -> list[Measurement]:
    """Each analysis streams its channel by itself, so that even one long clip uses every core."""
    tasks = [(at, name) for at, row in enumerate(rows) if not row.error for name in analyses]
    done = dict.fromkeys(tasks, 0.0)

    def analyse(task: tuple[int, str]) -> Any:
        row = rows[task[0]]

        def report(fraction: float, _: str = "") -> None:
            done[task] = fraction
            progress.update(sum(done.values()) / len(done), row.clip.name)

        own = Progress(report, is_cancelled=progress.is_cancelled)
        try:
            with open_clip(row.clip, own) as source:
                return ANALYSES[task[1]](Signal(source, row, own))
        except InputError as error:
            return error
        finally:
            report(1.0)

    results = dict(zip(tasks, parallel_map(analyse, tasks), strict=True))
    return [
        row if row.error else _completed(row, {name: results[at, name] for name in analyses})
        for at, row in enumerate(rows)
    ]


def _completed(row: Measurement, results: dict[str, Any]) -> Measurement:
    for result in results.values():
        if isinstance(result, InputError):
            return Measurement(row.clip, error=str(result), role=row.role)
    details, problems = Details(**results), row.problems
    if details.loudness and details.loudness.beyond_range:
        problems += (f"past the {MAX_LOW_BAND_DB} dB at which the loudness method ends",)
    analysed = tuple(name for name, result in results.items() if result is not None)
    values = read_values(details, results)
    return replace(row, values=values, analysed=analysed, details=details, problems=problems)


def combined(row: Measurement, more: Measurement) -> Measurement:
    """A measurement with the results of further analyses of the same channel."""
    if row.error or more.error:
        return row if row.error else more
    added = {name: getattr(more.details, name, None) for name in more.analysed}
    return replace(
        row,
        values=row.values | more.values,
        analysed=row.analysed + more.analysed,
        details=row.details and replace(row.details, **added),
    )
