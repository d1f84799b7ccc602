"""A set-up as it is edited: one row for each channel of a recording."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec.structs import replace as changed

from workbench.audio.recording import Channel
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import SENSOR_ROLES, ChannelSetup, Setup
from workbench.core.units import reference
from workbench.engine.clips.calibrating import is_volts
from workbench.engine.clips.channels import rows_by_index
from workbench.engine.clips.roles import by_unit_and_name
from workbench.engine.clips.sound import channels_of
from workbench.project.setup_file import checked

Draft = tuple[list[Channel], list[ChannelSetup]]  # what the file alone says, and what is said of it


def draft_setup(clip: Clip, progress: Progress = SILENT) -> Draft:
    """The channels of a clip's file, with rows that hold its set-up and its own calibration."""
    clip = replace(clip, channel="")
    found = channels_of(replace(clip, setup=None, pa_per_fs=None, sensors=()), progress)
    with suppress(InputError):  # a set-up that does not fit is what the user has come to mend
        rows = rows_for(found, clip.setup or Setup(), str(clip.path))
        return found, [*map(_as_now, rows, found, channels_of(clip, progress))]
    return found, rows_for(found, Setup(), str(clip.path))


def rows_for(found: Sequence[Channel], setup: Setup, source: str) -> list[ChannelSetup]:
    """A row with a number, a name and a role for each channel, from a set-up where it has one."""
    said = rows_by_index(found, setup, source)
    rows = []
    for index, channel in enumerate(found):
        row = said.get(index, ChannelSetup())
        name = row.name if row.number and row.name else channel.name
        implied = by_unit_and_name(Channel(name, row.unit or channel.unit))
        role = row.said_role or (implied.role if implied.role_from else channel.role)
        rows.append(changed(row, number=index + 1, name=name, role=role))
    return rows


def setup_from(found: Sequence[Channel], rows: Sequence[ChannelSetup], name: str) -> Setup:
    """The set-up that the rows describe. Raises InputError if one cannot hold."""
    checked(Setup(tuple(rows)))
    kept = []
    for channel, row in zip(found, rows, strict=True):
        if row.mv_per_unit and not is_volts(channel):
            raise InputError(
                f"Channel {row.title} is not stored in volts, so a sensitivity is not enough. "
                f"Give {row.unit} at full scale, or use Calibrate."
            )
        is_as_found = row == ChannelSetup(row.number, channel.name, channel.role)
        if is_as_found and row.role not in SENSOR_ROLES and channel.role_from != "look":
            continue  # a log may have thousands of signals that speak for themselves
        if row.name == f"Channel {row.number}":
            row = changed(row, name="")
        elif row.name == channel.name:  # which holds even if the channels come in another order
            row = changed(row, number=None)
        kept.append(row)
    return Setup(tuple(kept), name)


def with_setup(clip: Clip, setup: Setup | None) -> Clip:
    """The clip with another set-up. A channel that it knew by the old one's name stays the same."""
    old, new = (
        {row.number: row.name for row in each.channels if row.number} if each else {}
        for each in (clip.setup, setup)
    )
    renamed = {name.casefold(): new.get(at) or str(at) for at, name in old.items() if name}
    sensors = (
        replace(each, channel=renamed.get(each.channel.casefold(), each.channel))
        for each in clip.sensors
    )
    channel = renamed.get(clip.channel.casefold(), clip.channel)
    return replace(clip, setup=setup, channel=channel, sensors=tuple(sensors))


def with_position(
    clip: Clip,
    name: str,
    position_m: tuple[float, float, float] | None,
    progress: Progress = SILENT,
) -> Setup | None:
    """The clip's set-up with one sensor in another place, or in none, if it has that sensor."""
    clip, setup = replace(clip, channel=""), clip.setup or Setup()
    names = [each.name for each in channels_of(clip, progress)]
    if name not in names:
        return clip.setup
    found = channels_of(replace(clip, setup=None, pa_per_fs=None, sensors=()), progress)
    old = rows_by_index(found, setup, str(clip.path)).get(index := names.index(name))
    new = changed(old or ChannelSetup(index + 1), position_m=position_m)
    rows = [new if row is old else row for row in setup.channels] + [new] * (old is None)
    return checked(changed(setup, channels=tuple(rows)))


def _as_now(row: ChannelSetup, found: Channel, now: Channel) -> ChannelSetup:
    row = changed(row, role=now.role)
    if (now.unit, now.scale) == (found.unit, found.scale):
        return row
    if is_volts(found) and not is_volts(now):
        millivolts = 1000 * found.scale / reference(found.unit).value / now.scale
        return changed(row, unit=now.unit, per_fs=None, mv_per_unit=millivolts)
    return changed(row, unit=now.unit, per_fs=now.scale, mv_per_unit=None)
