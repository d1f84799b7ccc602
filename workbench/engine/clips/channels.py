"""A clip's channels as the user knows them: named, calibrated, and each with a role."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise

from workbench.audio.formats import open_recording
from workbench.audio.formats.track import named
from workbench.audio.recording import Channel, Recording, RecordingInfo
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import SENSOR_ROLES, ChannelSetup, Setup
from workbench.core.units import reference
from workbench.core.wording import counted, listed
from workbench.engine.clips.calibrating import as_set_up, calibrated
from workbench.engine.clips.roles import by_look, by_unit_and_name


def open_channels(clip: Clip, progress: Progress = SILENT) -> Recording:
    """The group of channels that has the clip's own, or else the first with the best sensors."""

    def opened(channel: str) -> Recording:
        return open_recording(clip, None, channel, progress)

    rows = clip.setup.channels if clip.setup else ()
    wanted = clip.channel.strip().casefold()
    renamed = (str(row.number) for row in rows if row.number and row.name.casefold() == wanted)
    recording = opened(next(renamed, clip.channel) if wanted else "")
    if wanted or not recording.info.groups:
        return recording
    with recording:
        stated = with_rows(recording.info.all_channels, clip)
    rivals = leading(stated) or stated[:1]
    if known := [each for each in rivals if each.role_from]:
        return opened(str(stated.index(known[0]) + 1))
    # Nothing says which is the microphone, but a gear or a switch is logged slowly.
    firsts = [*accumulate(map(len, recording.info.groups), initial=0)]
    rates_hz = {}
    for first, stop in pairwise(firsts):
        if any(each in rivals for each in stated[first:stop]):
            with opened(number := str(first + 1)) as group:
                rates_hz[number] = group.info.rate_hz
    return opened(max(rates_hz, key=rates_hz.__getitem__))


def described(recording: Recording, clip: Clip) -> RecordingInfo:
    """The recording's description, with all that the clip and its set-up say of the channels.

    Only the open group is looked at, so a sensor of another may yet prove to be a tacho.
    """
    info, stored = recording.info, _as_stored(recording, clip)
    channels = with_rows(stored, clip)
    first = info.all_channels.index(info.channels[0])
    own = slice(first, first + len(info.channels))
    channels[own] = by_look(channels[own], recording)
    channels = [_finished(*pair, clip) for pair in zip(channels, stored, strict=True)]
    rest = iter(channels)
    groups = tuple(tuple(islice(rest, len(group))) for group in info.groups)
    return replace(info, channels=tuple(channels[own]), groups=groups)


def leading(channels: Sequence[Channel]) -> list[Channel]:
    """The sensors whose levels can be compared, and that come first: microphones if any."""
    sensors = [each for each in channels if each.is_sensor]
    microphones = [each for each in sensors if each.role == "microphone"]
    in_pascals = [each for each in microphones if each.unit == "Pa"]
    return in_pascals or microphones or sensors


def no_sensor(info: RecordingInfo) -> InputError:
    """The refusal of a recording in which nothing can be analysed as sound."""
    roles = listed([f"{each.name} ({each.role})" for each in info.all_channels])
    return InputError(
        f"{info.path}: has no microphone or vibration sensor, only {roles}. "
        "If one of them is a sensor, give it that role in a set-up."
    )


def _as_stored(recording: Recording, clip: Clip) -> Sequence[Channel]:
    """The file's channels, with the sensors in the unit that the user has given for them."""
    own = recording.info.all_channels
    if not clip.unit:
        return own
    found = described(recording, replace(clip, unit="")).all_channels
    pairs = zip(own, found, strict=True)
    return [
        replace(each, unit=clip.unit, scale=1.0) if it.is_sensor else each for each, it in pairs
    ]


def with_rows(stored: Sequence[Channel], clip: Clip) -> list[Channel]:
    """All the channels, with what the set-up, the units and the names say."""
    channels = list(stored)
    for index, row in rows_by_index(channels, clip.setup or Setup(), str(clip.path)).items():
        channels[index] = _with_row(channels[index], row)
    return [*map(by_unit_and_name, named(channels) if clip.setup else channels)]


def rows_by_index(
    channels: Sequence[Channel], setup: Setup, source: str
) -> dict[int, ChannelSetup]:
    """Each row of a set-up, by the index of its channel. Only a sensor's may not be missing."""
    by_name = {each.name.casefold(): index for index, each in enumerate(channels)}
    rows: dict[int, ChannelSetup] = {}
    for row in setup.channels:
        index = row.number - 1 if row.number else by_name.get(row.name.casefold(), len(channels))
        if index in rows:
            raise InputError(
                f"{source}: channels {rows[index].title} and {row.title} of its set-up are the "
                "same channel. Describe it once."
            )
        if index < len(channels):
            rows[index] = row
        elif row.said_role in (None, *SENSOR_ROLES):
            raise InputError(
                f"{source}: lacks channel {row.title} of its set-up. It has "
                f"{counted(len(channels), 'channel')}: {listed([c.name for c in channels])}. "
                "Use the set-up that it was recorded with."
            )
    return rows


def _with_row(channel: Channel, row: ChannelSetup) -> Channel:
    channel = replace(channel, position_m=row.position_m, pulses_per_rev=row.pulses_per_rev)
    if row.name and row.number:
        channel = replace(channel, name=row.name, name_in_file=channel.name)
    if row.said_role:
        channel = replace(channel, role=row.said_role, role_from="set-up")
    return as_set_up(channel, row)


def _finished(channel: Channel, stored: Channel, clip: Clip) -> Channel:
    done = calibrated(channel, stored, clip)
    if done is channel or channel.role_from not in ("", "look", "name"):
        return done
    # To calibrate a channel is to say what it is.
    is_sound = reference(done.unit).quantity == "Sound pressure"
    if channel.role_from == "look" and is_sound:
        return channel  # but stepping through all the channels calibrates a tacho too
    return replace(done, role="microphone" if is_sound else "vibration")
