"""A user's array as a clip."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.audio.formats import limits
from workbench.audio.formats.text import name_and_unit
from workbench.audio.formats.track import measured_channel, named
from workbench.audio.memory import ArraySource
from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.setup import ROLES, Role, Setup
from workbench.engine.clips.dataset import Cell, SetupLike, as_setup, cell_text
from workbench.engine.clips.sound import channels_of

_PCM = ("u1", "i1", "i2", "i4")  # wider integers are what Python's own become, and no converter's


def from_array(
    x: Any,
    rate_hz: float,
    *,
    unit: str | Sequence[str] | None = None,
    label: Cell | None = None,
    group: Cell | None = None,
    condition: Cell | None = None,
    fold: Cell | None = None,
    name: str = "",
    channel_names: Sequence[str] | None = None,
    roles: Sequence[Role | None] | None = None,
    setup: SetupLike = None,
) -> Clip:
    """A clip of a copy of `x`, [frames] or [frames, channels], to use wherever a path goes.

    `unit` is that of the sensors' values, or a list with each channel's. With none, 1 is full
    scale, and integers of up to 32 bits are PCM. A pandas table's headings, such as `Mic [Pa]`,
    name the channels.
    """
    values = _numbers(x)
    samples = _frames_first(values)
    if channel_names is None and samples.shape[0] == values.shape[0]:
        heads = getattr(x, "columns", [getattr(x, "name", None)] * samples.shape[1])
        channel_names = [each if isinstance(each, str) else "" for each in heads]
    units = None if isinstance(unit, str) else unit
    channels = _channels(samples.shape[1], channel_names, units, roles)
    with np.errstate(over="ignore"):
        samples = np.array(samples, np.float32, order="C")
    rig = as_setup(setup)
    if isinstance(unit, str):
        channels = _with_sensors_in(unit, ArraySource(samples, rate_hz, channels, name), rig)
    if values.dtype.str[1:] in _PCM:
        full, is_pcm = 2 ** (8 * values.itemsize - 1), [each.unit == "FS" for each in channels]
        samples[:, is_pcm] = samples[:, is_pcm] / full - (values.dtype.kind == "u")
    source = ArraySource(samples, rate_hz, channels, name)
    limits.check(source.open().info)
    clip = Clip(source.path, source.name, setup=rig, source=source)
    said = {"label": label, "group": group, "condition": condition, "fold": fold}
    texts: dict[str, Any] = {column: cell_text(value) for column, value in said.items()}
    return replace(clip, **texts)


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


def _channels(count: int, names: Any, units: Any, roles: Any) -> tuple[Channel, ...]:
    given = {"channel_names": names, "unit": units, "roles": roles}
    channels = []
    for heading, unit, role in zip(*(_each(*each, count) for each in given.items()), strict=True):
        name, headed = name_and_unit(heading)
        channel = _in_unit(Channel(name), unit or headed)
        if role in ROLES:
            channel = replace(channel, role=role, role_from="set-up")
        elif role:
            raise InputError(f"from_array: {role!r} is no role. Use one of {', '.join(ROLES)}.")
        channels.append(channel)
    return named(channels)


def _in_unit(channel: Channel, unit: str) -> Channel:
    if unit in ("", "FS"):
        return channel
    measured = measured_channel(channel.name, unit)
    return replace(measured, role=channel.role, role_from=channel.role_from)


def _with_sensors_in(unit: str, source: ArraySource, setup: Setup | None) -> tuple[Channel, ...]:
    """The channels, with the unit given to the sensors alone: a tacho is not in pascals."""
    found = channels_of(Clip(source.path, setup=setup, source=source))
    pairs = zip(source.channels, found, strict=True)
    return tuple(_in_unit(each, unit) if heard.is_sensor else each for each, heard in pairs)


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
    return [cell_text(each) for each in items]
