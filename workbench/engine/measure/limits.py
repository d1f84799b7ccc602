"""Limit profiles: a filter, a metric, its limit, and the background that a valid test allows."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
import tomli_w

from workbench.core.atomic import atomic_write
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.settings_file import read_settings
from workbench.core.units import reference
from workbench.dsp.meters.loudness import Field
from workbench.engine.measure.job import measure, measure_channel
from workbench.engine.measure.metrics import METRICS, Metric
from workbench.engine.measure.result import Judgement, Measurement, Outcome
from workbench.engine.settings import Settings, about, parse_settings

MAX_VALUE = 1e5
_Value = Annotated[float, about("In the metric's unit", -MAX_VALUE, MAX_VALUE)]
_Edge = Annotated[float, about("An edge of the fourth-order Butterworth filter", 1, MAX_VALUE)]


class LimitProfile(Settings, frozen=True):
    """A test that a recording passes when its metric, after the filter, is within the limit."""

    name: str
    metric: str  # a key of METRICS
    limit: _Value
    background: _Value | None = None  # the most that `background_metric` may be
    low_hz: _Edge | None = None
    high_hz: _Edge | None = None
    field: Field = "free"
    unit: str = "Pa"  # of the channels that it is for

    @property
    def limit_metric(self) -> Metric:
        return METRICS[self.metric]

    @property
    def background_metric(self) -> Metric:
        """The loudness or level that is exceeded 90% of the time."""
        return METRICS[self.limit_metric.background]

    @property
    def metrics(self) -> list[Metric]:
        """What has to be measured."""
        if self.background is None:
            return [self.limit_metric]
        return [self.limit_metric, self.background_metric]

    def filtered(self, clip: Clip) -> Clip:
        """The clip in the profile's band."""
        return replace(clip, low_hz=self.low_hz, high_hz=self.high_hz)

    def as_dict(self) -> dict[str, Any]:
        """The settings that have a value, for TOML or JSON."""
        return {k: v for k, v in msgspec.structs.asdict(self).items() if v is not None}


def profile_from_dict(values: Any, source: str = "Limit profile") -> LimitProfile:
    """Check a profile's settings. `source` starts any message."""
    profile = parse_settings(values, LimitProfile, source)
    if not profile.name.strip():
        raise InputError(f"{source}: has no name. Give it one.")
    if profile.metric not in METRICS:
        raise InputError(
            f"{source}: there is no metric {profile.metric!r}. Use a key of "
            "`workbench measure --all --json`, such as n10_sone or lafmax_db."
        )
    if profile.low_hz and profile.high_hz and profile.low_hz >= profile.high_hz:
        raise InputError(
            f"{source}: its filter passes nothing. Put the lower edge under the upper."
        )
    return profile


def load_profile(path: str | Path) -> LimitProfile:
    """Read a TOML file. A profile without a name takes the file's."""
    return profile_from_dict(read_settings(path), str(path))


def save_profile(profile: LimitProfile, path: str | Path) -> None:
    """Write a TOML file."""
    with atomic_write(path) as partial:
        partial.write_text(tomli_w.dumps(profile.as_dict()), encoding="utf-8")


def judge(clip: Clip, profile: LimitProfile, progress: Progress = SILENT) -> Judgement:
    """Test a clip's chosen or loudest channel. Raises InputError if it cannot be judged."""
    analyses = {metric.analysis for metric in profile.metrics}
    row = measure_channel(profile.filtered(clip), analyses, profile.field, progress)
    judgement = _judgement(row, profile)
    if judgement.outcome == "invalid":
        raise InputError(f"{clip.path}: {judgement.reason}")
    return judgement


def measure_against(
    clips: Sequence[Clip],
    profile: LimitProfile,
    analyses: Collection[str] = (),
    progress: Progress = SILENT,
) -> list[Measurement]:
    """Measure every channel through the profile's filter, in its sound field, and judge each."""
    analyses = dict.fromkeys([*analyses, *(metric.analysis for metric in profile.metrics)])
    rows = measure([profile.filtered(clip) for clip in clips], analyses, profile.field, progress)
    return [row if row.error else replace(row, judgement=_judgement(row, profile)) for row in rows]


def _judgement(row: Measurement, profile: LimitProfile) -> Judgement:
    metric, quiet = profile.limit_metric, profile.background_metric
    if cause := _why_invalid(row, profile):
        return Judgement("invalid", cause)
    value, background = row.values[metric.key], row.values.get(quiet.key)

    def result(outcome: Outcome, reason: str) -> Judgement:
        return Judgement(outcome, reason, value, background, metric.unit)

    allowed = profile.background
    if allowed is not None and background is not None and background > allowed:
        return result(
            "background",
            f"The background, {quiet.name} {quiet.show(background)}, "
            f"is over the {quiet.show(allowed)} allowed.",
        )
    if value is not None and value > profile.limit:
        over = f"{metric.name} {metric.show(value)} is over the limit of"
        return result("fail", f"{over} {metric.show(profile.limit)}.")
    if row.problems:  # what is missing from such a recording may have been over the limit
        return result("invalid", f"The recording is {' and '.join(row.problems)}. Record it again.")
    if value is None:
        return result("pass", f"{metric.name}: none was found.")
    within = f"{metric.name} {metric.show(value)} is within the limit of"
    return result("pass", f"{within} {metric.show(profile.limit)}.")


def _why_invalid(row: Measurement, profile: LimitProfile) -> str:
    metric = profile.limit_metric
    needs_sound = any(each.analysis in ("loudness", "roughness") for each in profile.metrics)
    unit = "Pa" if needs_sound else profile.unit
    needs_unit = needs_sound or any(each.is_level for each in profile.metrics)
    if needs_unit and reference(unit).text != row.reference.text:
        remedy = "Choose another channel or profile." if row.is_calibrated else "Calibrate it."
        return f"{profile.name} is for channels in {unit}, not {row.unit or 'no unit'}. {remedy}"
    if "silent" in row.problems:
        return "The recording is silent. Check the sensor and record it again."
    # A sound may well have no tone and no repetition, but only if they could be looked for.
    may_be_absent = metric.analysis in ("tones", "envelope") and metric.analysis in row.analysed
    if row.values[metric.key] is None and not may_be_absent:
        return f"{metric.name} cannot be measured on it. Record a longer take."
    return ""
