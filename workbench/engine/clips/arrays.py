"""A user's array as a clip."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.audio.formats import limits
from workbench.audio.formats.track import measured_channel, named
from workbench.audio.memory import ArraySource
from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.setup import ROLES, Role
from workbench.engine.clips.dataset import SetupLike, gather
from workbench.engine.clips.roles import by_unit_and_name

_PCM = ("u1", "i1", "i2", "i4")  # wider integers are what Python's own become, and no converter's


def from_array(
    x: ArrayLike,
    rate_hz: float,
    *,
    unit: str | Sequence[str] | None = None,
    label: str | int = "",
    group: str | int = "",
    condition: str | int = "",
    fold: str | int = "",
    name: str = "",
    channel_names: Sequence[str] | None = None,
    roles: Sequence[Role | None] | None = None,
    setup: SetupLike = None,
) -> Clip:
    """A clip of a copy of `x`, [frames] or [frames, channels], to use wherever a path goes.

    `unit` is that of the sensors' values, or a list with each channel's. With none, 1 is full
    scale, and integers of up to 32 bits are PCM. A pandas table's columns name the channels.
    """
    if isinstance(rate_hz, bool) or not isinstance(rate_hz, Real):
        raise InputError(f"from_array: rate_hz cannot be {rate_hz!r:.60}. Give a number of hertz.")
    values = _numbers(x)
    samples = _frames_first(values)
    if channel_names is None and samples.shape[0] == values.shape[0]:
        heads = getattr(x, "columns", [getattr(x, "name", None)] * samples.shape[1])
        channel_names = [each if isinstance(each, str) else "" for each in heads]
    channels = _channels(samples.shape[1], channel_names, unit, roles)
    with np.errstate(over="ignore"):
        samples = np.array(samples, np.float32, order="C")
    if values.dtype.str[1:] in _PCM:
        full, is_pcm = 2 ** (8 * values.itemsize - 1), [each.unit == "FS" for each in channels]
        samples[:, is_pcm] = samples[:, is_pcm] / full - (values.dtype.kind == "u")
    source = ArraySource(samples, float(rate_hz), channels, _text(name))
    limits.check(source.open().info)
    said = map(_text, (label, group, condition, fold))
    return gather(Clip(source.path, source.name, *said, source=source), setup=setup)[0]


def _text(value: object) -> str:
    """Nothing for None, and for the NaN of an empty cell."""
    is_missing = value is None or (isinstance(value, float) and np.isnan(value))
    return "" if is_missing else str(value).strip()


def _numbers(x: Any) -> Array:
    try:
        values = np.asarray(x)
        if np.ma.is_masked(x):
            values = x.astype(float).filled(np.nan)
        elif values.dtype == object:
            values = values.astype(float)
    except (TypeError, ValueError):
        values = np.asarray("")
    if values.dtype.kind not in "iuf" or not values.ndim:
        raise InputError(
            f"from_array: this {type(x).__name__} is no array of real numbers. "
            "Give samples, with equally many in each channel."
        )
    return values


def _frames_first(values: Array) -> Array:
    """[frames, channels], also from [channels, frames] where that is the only way to read it."""
    samples = values[:, None] if values.ndim == 1 else values
    if samples.ndim == 2 and len(samples) <= limits.MAX_CHANNELS < samples.shape[1]:
        samples = samples.T
    if samples.ndim > 2 or not 0 < samples.shape[1] <= min(len(samples), limits.MAX_CHANNELS):
        raise InputError(
            f"from_array: an array of shape {values.shape} is no recording. Give [frames] or "
            f"[frames, channels], with up to {limits.MAX_CHANNELS} channels, one take at a time."
        )
    return samples


def _channels(count: int, names: Any, unit: Any, roles: Any) -> tuple[Channel, ...]:
    for_sensors, channels = isinstance(unit, str), []
    units = _each("unit", [unit] * count if for_sensors else unit, count)
    names, roles = _each("channel_names", names, count), _each("roles", roles, count)
    for name, own, role in zip(names, units, roles, strict=True):
        if role and role not in ROLES:
            raise InputError(f"from_array: {role!r} is no role. Use one of {', '.join(ROLES)}.")
        channel = Channel(name)
        if own not in ("", "FS") and (
            not for_sensors or by_unit_and_name(replace(channel, role=role or None)).is_sensor
        ):
            channel = measured_channel(name, own)
        channels.append(replace(channel, role=role, role_from="set-up") if role else channel)
    return named(channels)


def _each(what: str, given: Any, count: int) -> list[str]:
    """A text for each channel."""
    if given is None:
        return [""] * count
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(items) != count or not all(isinstance(each, str | None) for each in items):
        raise InputError(
            f"from_array: {what} cannot be {given!r:.60}. Give a text for each channel, of which "
            f"there are {count}."
        )
    return [_text(each) for each in items]
