"""Limit profiles: a filter, a metric, its limit, and the background that a valid test allows."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
import tomli_w

from workbench.core.atomic import atomic_write
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.settings_file import read_settings
from workbench.core.source import Source
from workbench.dsp.meters.loudness import Field
from workbench.engine.measure.metrics import METRICS, Metric
from workbench.engine.settings import Settings, about, parse_settings

MAX_VALUE = 1e5
_Value = Annotated[float, about("In the metric's unit", -MAX_VALUE, MAX_VALUE)]
_Edge = Annotated[float, about("An edge of the fourth-order Butterworth filter", 1, MAX_VALUE)]
_Time = Annotated[float, about("Seconds into the recording", 0, 1e7)]

# A take of the empty rig, a part of one, or the start and end of a stretch of each take.
Background = Clip | str | os.PathLike[str] | tuple[float, float] | None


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
    background_take: str | None = None  # a recording of the rig without a part
    background_start_s: _Time | None = None  # in that recording, or else in each take
    background_end_s: _Time | None = None
    background_source: Source | None = None  # if that take is in memory; never stored

    @property
    def limit_metric(self) -> Metric:
        return METRICS[self.metric]

    @property
    def background_metric(self) -> Metric:
        """The loudness or level that is exceeded 90% of the time."""
        return METRICS[self.limit_metric.background]

    @property
    def judged_unit(self) -> str:
        """The unit of the sensors that it is for. Only sound has a loudness or a roughness."""
        return "Pa" if self.limit_metric.needs_sound else self.unit

    @property
    def names_background(self) -> bool:
        """Whether it says where the background is to be measured."""
        return bool(self.background_take or self.background_start_s or self.background_end_s)

    def with_background(self, source: Background) -> "LimitProfile":
        """The profile with its background taken from `source`, if one is given."""
        if source is None:
            return self
        take: str | None
        span: tuple[float | None, float | None]
        if isinstance(source, Clip):
            take, span = str(source.path), (source.start_s, source.end_s)
        elif isinstance(source, str | os.PathLike):
            take, span = os.fspath(source), (None, None)
        else:
            take, span = None, source
        start_s, end_s = (None if each is None else float(each) for each in span)
        named = {"background_take": take, "background_start_s": start_s, "background_end_s": end_s}
        profile = profile_from_dict(self.as_dict() | named, self.name)
        return msgspec.structs.replace(profile, background_source=getattr(source, "source", None))

    def background_of(self, clip: Clip) -> Clip:
        """Where a clip's background is heard: on the same sensor, calibrated and filtered alike."""
        path = Path(self.background_take or clip.path)
        start_s, end_s = self.background_start_s, self.background_end_s
        source = self.background_source if self.background_take else clip.source
        place = Clip(path, channel=clip.channel, start_s=start_s, end_s=end_s, source=source)
        return self.filtered(place.read_like(clip))

    def filtered(self, clip: Clip) -> Clip:
        """The clip in the profile's band."""
        return replace(clip, low_hz=self.low_hz, high_hz=self.high_hz)

    def as_dict(self) -> dict[str, Any]:
        """The settings that have a value, for TOML or JSON."""
        said = msgspec.structs.asdict(self) | {"background_source": None}
        return {k: v for k, v in said.items() if v is not None}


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
    end_s = profile.background_end_s
    if end_s is not None and end_s <= (profile.background_start_s or 0):
        raise InputError(f"{source}: its background's stretch is empty. End it after its start.")
    return profile


def load_profile(path: str | Path) -> LimitProfile:
    """Read a TOML file. A profile without a name takes the file's."""
    profile = profile_from_dict(read_settings(path), str(path))
    if take := profile.background_take:
        beside = Path(path).absolute().parent / take
        return msgspec.structs.replace(profile, background_take=str(beside))
    return profile


def save_profile(profile: LimitProfile, path: str | Path) -> None:
    """Write a TOML file. It names the empty rig's take from its own folder, to move with it."""
    if take := profile.background_take:
        with suppress(ValueError):  # on another drive
            take = Path(os.path.relpath(take, Path(path).parent)).as_posix()
        profile = msgspec.structs.replace(profile, background_take=take)
    with atomic_write(path) as partial:
        partial.write_text(tomli_w.dumps(profile.as_dict()), encoding="utf-8")
