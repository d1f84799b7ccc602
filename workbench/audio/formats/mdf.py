"""ASAM MDF files, through asammdf."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from workbench.audio.formats import limits
from workbench.audio.formats.clock import Clock, is_sensed
from workbench.audio.formats.mdf_file import open_mdf
from workbench.audio.formats.track import Request, Track, measured_channel
from workbench.core.arrays import Array
from workbench.core.errors import InputError

_OTHER_AXES = {2: "angle", 3: "distance", 4: "index"}  # by the master's kind of synchronisation


def tracks(path: Path, request: Request) -> Iterator[Track]:
    """Each numeric channel that runs over time, in physical units."""
    with open_mdf(path) as file:
        sizes = [len(group.channels) * group.channel_group.cycles_nr for group in file.groups]
        limits.check_decoded(path, sum(sizes))
        axes = {number: other_axis(file, number) for number, size in enumerate(sizes) if size}
        clocks = {n: Clock(file.get_master(n), "") for n, axis in axes.items() if not axis}
        other = " or ".join(sorted(set(axes.values()) - {""}))
        if not any(clock.rate_hz for clock in clocks.values()):
            cause = (
                f"it is sampled by {other}, not by time" if other else "no group has a fixed rate"
            )
            raise InputError(
                f"{path}: is not a recording: {cause}. "
                "Export the sound or vibration channels at a fixed rate in time."
            )
        # Even groups come first, so that a channel's number does not depend on the others.
        for number, clock in sorted(clocks.items(), key=lambda each: not each[1].even_hz):
            for signal in signals_in(file, number):
                track = _track(signal, clock, number)
                track.notes += [f"Channels sampled by {other} were left out."] * bool(other)
                yield track


def other_axis(file: Any, group: int) -> str:
    """What a group is sampled by, if not by time."""
    if (master := file.masters_db.get(group)) is None:
        return ""
    return _OTHER_AXES.get(getattr(file.groups[group].channels[master], "sync_type", 1), "")


def valid_values(signal: Any) -> Array:
    """A channel's samples, with NaN where they are marked invalid."""
    if signal.invalidation_bits is None:
        return signal.samples
    return np.where(np.asarray(signal.invalidation_bits), np.nan, signal.samples)


def _track(signal: Any, clock: Clock, group: int) -> Track:
    channel, values = measured_channel(signal.name, signal.unit), valid_values(signal)
    if clock.even_hz or is_sensed(channel):
        return clock.track("MDF", channel, values, str(group))
    points = np.column_stack([clock.times_s, values])[~np.isnan(values)]
    return Track("MDF", [channel], None, points=points)


def signals_in(file: Any, group: int) -> Iterator[Any]:
    """The numeric channels of a group."""
    for index in range(len(file.groups[group].channels)):
        if index != file.masters_db.get(group):
            wanted = [(None, group, index)]
            signal = file.select(wanted, ignore_value2text_conversions=True, copy_master=False)[0]
            if signal.samples.ndim == 1 and signal.samples.dtype.kind in "fiub":
                yield signal
