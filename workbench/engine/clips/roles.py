"""Working out what a channel is, where no set-up says: by its unit, its name, then its look."""

import re
import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache, cached

from workbench.audio.recording import Channel, Recording
from workbench.core.setup import Role
from workbench.core.units import reference
from workbench.dsp.looks import Look, look_of

_UNITS: dict[Role, str] = {
    "rpm": r"rpm|(1|r|rev|u|tr)/min|min\^?-1|rps|rev/s",
    "speed": r"km/?h|km/hr|kph|mph|mi/h",
    "ignore": r"[mµun]?s|sec|min",
    "signal": r"[khm]pa|m?bar|psi|(°|deg ?)[cf]?|k|%|n[·.* ]?m|rad(/s)?|°/s|k?hz|k?w|km|db.*",
}
_NAMES: dict[Role, str] = {
    "microphone": r"mic\w*|mikro\w*|sound|audio",
    "vibration": r"acc|accel\w*|vib\w*",
    "tacho": r"tach|tacho\w*|keyphasor|pulses?|ttl",
    "rpm": r"rpm|\w*drehzahl|(eng|engine|motor|shaft) ?(speed|spd)",
    "speed": r"\w*speed|veh ?spd|geschwindigkeit",
    "ignore": r"time|timestamp|zeit|clock|counter|index",
    "signal": r"trigger|temp|temperature|throttle|pedal|torque|battery|altitude|odometer",
}
_LOOKS: dict[Look, Role] = {"pulses": "tacho", "ramp": "ignore", "slow": "signal"}
_SENSED: dict[str, Role] = {"Sound pressure": "microphone", "Acceleration": "vibration"}
_MOVEMENTS = ("Velocity", "Displacement", "Force")  # of a panel, or else of the whole car
_EXCERPTS, _EXCERPT_S, _MOST_SAMPLES = 6, 3.0, 1 << 22


def by_unit_and_name(channel: Channel) -> Channel:
    """The channel with a role. `role_from` stays empty if nothing but its look could tell."""
    if channel.role:
        return channel
    quantity = reference(channel.unit).quantity
    by_unit = _matching(_UNITS, [channel.unit.casefold()]) or _SENSED.get(quantity)
    if by_unit:
        return replace(channel, role=by_unit, role_from="unit")
    by_name = _matching(_NAMES, _words(channel.name))
    if by_name and not (by_name == "microphone" and quantity in _MOVEMENTS):
        return replace(channel, role=by_name, role_from="name")
    return replace(channel, role="vibration" if quantity in _MOVEMENTS else "microphone")


def by_look(channels: Sequence[Channel], recording: Recording) -> list[Channel]:
    """The recording's channels, after a look at those whose role is in doubt.

    Something must be heard, so where all look like pulses, they are clicks.
    """
    alone = len(recording.info.all_channels) == 1
    if all(each.role_from for each in channels) or alone:
        return _sound_despite_name(channels, recording)
    looked = [
        replace(each, role=_LOOKS[look], role_from="look") if look and not each.role_from else each
        for each, look in zip(channels, _looks(recording), strict=True)
    ]
    if recording.info.groups or any(each.is_sensor for each in looked):
        return looked
    return [old if new.role == "tacho" else new for old, new in zip(channels, looked, strict=True)]


def _sound_despite_name(channels: Sequence[Channel], recording: Recording) -> list[Channel]:
    """A file of nothing but `high_speed` or `run_3000_rpm` is sound, unless it looks otherwise."""
    if recording.info.groups or any(c.is_sensor or c.role_from != "name" for c in channels):
        return list(channels)
    return [
        each if look or recording.info.rate_hz < 1000 else replace(each, role="microphone")
        for each, look in zip(channels, _looks(recording), strict=True)
    ]


def _matching(patterns: dict[Role, str], words: Sequence[str]) -> Role | None:
    return next((r for r, p in patterns.items() if any(re.fullmatch(p, w) for w in words)), None)


def _words(name: str) -> list[str]:
    """Each word of a name such as `Data1_EngineSpeed`, and each two neighbours."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return words + [" ".join(words[at : at + 2]) for at in range(len(words) - 1)]


@cached(LRUCache(50_000), key=lambda recording: recording.key, lock=threading.Lock())
def _looks(recording: Recording) -> tuple[Look | None, ...]:
    """From the whole file, so that every part of it has the same roles."""
    info = recording.info
    most = _MOST_SAMPLES // len(info.channels)
    length = max(min(round(_EXCERPT_S * info.rate_hz), most // _EXCERPTS), 256)
    if info.frames <= _EXCERPTS * length:
        excerpts = [recording.read(0, info.frames)]
    else:
        starts = np.linspace(0, info.frames - length, _EXCERPTS).astype(int).tolist()
        excerpts = [recording.read(start, start + length) for start in starts]
    return tuple(
        look_of([each[:, index] for each in excerpts], info.rate_hz)
        for index in range(len(info.channels))
    )
