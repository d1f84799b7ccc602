"""Judging every sensor of a take against a limit profile, for `measure` and `check` alike."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.units import reference
from workbench.engine.measure.job import measure
from workbench.engine.measure.profile import (
    LimitProfile,
)
from workbench.engine.measure.result import Judgement, Measurement, Outcome
from workbench.project.result import Results

_WORST_FIRST: tuple[Outcome, ...] = ("fail", "background", "invalid", "pass")
_take = attrgetter("clip.path", "clip.start_s", "clip.end_s")


def judge(clip: Clip, profile: LimitProfile, progress: Progress = SILENT) -> Judgement:
    """The worst of a clip's sensors. Raises InputError if that one cannot be judged."""
    row = worst_row(measure_against([clip], profile, progress=progress))
    worst = row.judgement
    assert worst is not None  # some sensor of every take is judged
    if row.error:
        raise InputError(row.error)
    if row.file_channels > 1:
        worst = replace(worst, reason=f"{row.clip.channel}: {worst.reason}")
    if worst.outcome == "invalid":
        raise InputError(f"{clip.path}: {worst.reason}")
    return worst


class Measurements(Results[Measurement]):
    """A row for each sensor of each recording, and the profile that judged them, if one did."""

    def __init__(
        self, rows: Iterable[Measurement] = (), profile: LimitProfile | None = None
    ) -> None:
        super().__init__(rows)
        self.profile = profile


def measure_against(
    clips: Sequence[Clip],
    profile: LimitProfile,
    analyses: Collection[str] = (),
    progress: Progress = SILENT,
) -> list[Measurement]:
    """Measure every sensor through the profile's filter, and judge those that it is for.

    In a take that has no such sensor, all are judged, so that it cannot pass unheard.
    """
    if profile.background is not None and not profile.names_background:
        progress.warn(
            f"{profile.name}: the background was not checked. "
            "Name a take of the empty rig, or a stretch in which the part is still."
        )
    analyses = dict.fromkeys([*analyses, profile.limit_metric.analysis])
    filtered = [profile.filtered(clip) for clip in clips]
    rows = measure(filtered, analyses, profile.field, progress.part(0, 0.9))
    return judged(rows, profile, progress.part(0.9, 1))


def judged(
    rows: Sequence[Measurement], profile: LimitProfile, progress: Progress = SILENT
) -> list[Measurement]:
    """Rows that were measured through the profile's filter, with its judgements."""
    served = {_take(row) for row in rows if _is_for(profile, row)}
    return [
        replace(row, judgement=_judgement(row, profile, progress))
        if _is_for(profile, row) or _take(row) not in served
        else row
        for row in progress.each(rows)
    ]


def worst_row(rows: Sequence[Measurement]) -> Measurement:
    """The row with the worst verdict and the highest figure, or the first if none is judged."""

    def rank(row: Measurement) -> tuple[int, float]:
        if found := row.judgement:
            return _WORST_FIRST.index(found.outcome), -(found.value or 0)
        return len(_WORST_FIRST), 0

    return min(rows, key=rank)


def _is_for(profile: LimitProfile, row: Measurement) -> bool:
    """Whether the sensor is of the profile's kind, or would be once it is calibrated."""
    wanted = reference(profile.judged_unit)
    if not row.role or row.reference.text == wanted.text:
        return True
    if row.is_calibrated or not wanted.is_calibrated:
        return bool(row.error)  # its unit is not known
    return (row.role == "microphone") == (wanted == reference("Pa"))


def _judgement(row: Measurement, profile: LimitProfile, progress: Progress) -> Judgement:
    metric, quiet, allowed = profile.limit_metric, profile.background_metric, profile.background
    if cause := row.error or _why_invalid(row, profile):
        return Judgement("invalid", cause, channel=row.clip.channel)
    value, background = row.values[metric.key], None

    def result(outcome: Outcome, reason: str) -> Judgement:
        return Judgement(outcome, reason, value, background, metric.unit, row.clip.channel)

    if allowed is not None and profile.names_background:
        try:
            background = _background(row, profile, progress)
        except InputError as error:
            return result("invalid", f"The background cannot be measured. {error}")
        if background is not None and background > allowed:
            return result(
                "background",
                f"The background, {quiet.name} {quiet.show(background)}, "
                f"is over the {quiet.show(allowed)} allowed.",
            )
    flaws = _flaws(row, profile)
    name = "The event count" if profile.metric == "events" else metric.name
    if value is not None and value > profile.limit and all(flaws.values()):
        over = f"{name} {metric.show(value)} is over the limit of"
        return result("fail", f"{over} {metric.show(profile.limit)}.")
    if flaws:
        return result("invalid", f"The recording is {' and '.join(flaws)}. Record it again.")
    if value is None:
        return result("pass", f"{metric.name}: none was found.")
    within = f"{name} {metric.show(value)} is within the limit of"
    return result("pass", f"{within} {metric.show(profile.limit)}.")


def _flaws(row: Measurement, profile: LimitProfile) -> dict[str, bool]:
    """What bars a pass, each with whether a figure over the limit still fails the part."""
    metric = profile.limit_metric
    flaws = {"broken by gaps" if each == "gaps" else each: True for each in row.problems}
    if "clipped" in flaws:  # its harmonics can raise all but a level of the whole, flat band
        flaws["clipped"] = metric.is_level and metric.name.startswith("LZ") and not profile.low_hz
    if (profile.high_hz or 0) > row.rate_hz / 2:
        lack = f"sampled at {row.rate_hz:g} Hz, too slowly for a band up to {profile.high_hz:g} Hz"
        flaws[lack] = metric.is_level or metric.unit in ("sone", "phon")
    return flaws


def _background(row: Measurement, profile: LimitProfile, progress: Progress) -> float | None:
    """The background on the row's own sensor. A take's own quiet moments may be the part's."""
    clip = profile.background_of(row.clip)
    if row.file_channels == 1:
        clip = replace(clip, channel="1")  # whatever each file calls it
    try:
        stamp = clip.stamp()
    except OSError as error:
        raise InputError(f"{clip.path}: cannot be opened. Check its name.") from error
    progress.check()
    found = _measured(clip, profile, stamp)
    if found.error:
        raise InputError(found.error)
    if found.reference.text != row.reference.text:
        raise InputError(f"{clip.path}: is in {found.unit}, not {row.unit}. Calibrate it alike.")
    value, flaws = found.values[profile.background_metric.key], _flaws(found, profile)
    if not profile.background_take:  # the rest of the take shows that the sensor is alive
        flaws.pop("silent", None)
    if flaws:
        raise InputError(f"{clip.path}: is {' and '.join(flaws)}. Record it again.")
    return value


@lru_cache(256)
def _measured(clip: Clip, profile: LimitProfile, _version: object) -> Measurement:
    """Kept, since one take of the empty rig serves a whole shift."""
    (row,) = measure([clip], [profile.background_metric.analysis], profile.field)
    return replace(row, details=None)


def _why_invalid(row: Measurement, profile: LimitProfile) -> str:
    metric, unit = profile.limit_metric, profile.judged_unit
    checks_background = profile.background is not None and profile.names_background
    needs_unit = metric.needs_sound or metric.is_level or checks_background
    if needs_unit and reference(unit).text != row.reference.text:
        remedy = "Choose another channel or profile." if row.is_calibrated else "Calibrate it."
        return f"{profile.name} is for channels in {unit}, not {row.unit or 'no unit'}. {remedy}"
    if "silent" in row.problems:
        unused = ", or give an unused input the role ignore" if row.file_channels > 1 else ""
        return f"The recording is silent. Check the sensor and record it again{unused}."
    # A sound may well have no tone and no repetition, but only if they could be looked for.
    may_be_absent = metric.analysis in ("tones", "envelope") and metric.analysis in row.analysed
    if row.values[metric.key] is None and not may_be_absent:
        return f"{metric.name} cannot be measured on it. Record a longer take."
    return ""
