"""Which of the user's calibrations holds for a channel."""

from dataclasses import replace

from workbench.audio.recording import Channel
from workbench.core.clip import Clip, Sensor
from workbench.core.errors import InputError
from workbench.core.setup import ChannelSetup
from workbench.core.units import reference

PA_PER_FS_RANGE = (1e-6, 1e6)
NOT_CALIBRATED = "not calibrated"


def checked_pa_per_fs(pa_per_fs: float) -> float:
    """The factor itself, if a microphone could have it."""
    low, high = PA_PER_FS_RANGE
    if not low <= pa_per_fs <= high:
        raise InputError(
            f"{pa_per_fs:g} Pa per full scale is no calibration. Give from {low:g} to {high:g}."
        )
    return pa_per_fs


def with_pa_per_fs(clip: Clip, pa_per_fs: float) -> Clip:
    """The clip with one factor for all its microphones, in place of any of their own."""
    others = tuple(each for each in clip.sensors if each.unit != "Pa")
    return replace(clip, pa_per_fs=checked_pa_per_fs(pa_per_fs), sensors=others)


def as_set_up(channel: Channel, row: ChannelSetup) -> Channel:
    """The channel with the unit and calibration of its row in a set-up."""
    if row.mv_per_unit:
        sensor = Sensor(channel.name, row.unit, 1000 / row.mv_per_unit, per="V")
        return _with(channel, sensor) if is_volts(channel) else channel
    if row.unit:
        return replace(channel, unit=row.unit, scale=row.per_fs or 1.0)
    return channel


def calibrated(channel: Channel, stored: Channel, clip: Clip) -> Channel:
    """The channel with the clip's own calibration, if one fits. `stored` is as the file has it."""
    blanket = [] if clip.pa_per_fs is None else [Sensor("", "Pa", clip.pa_per_fs)]
    for sensor in (*sorted(clip.sensors, key=lambda each: not each.channel), *blanket):
        base = channel if sensor.per == "V" and is_volts(channel) else stored
        if not takes(base.unit, sensor):
            continue
        if channel.is_called(sensor.channel) if sensor.channel else _fits(channel, stored, sensor):
            return _with(replace(channel, unit=base.unit, scale=base.scale), sensor)
    return channel


def calibration_text(channel: Channel, stored: Channel) -> str:
    """A channel's calibration as a report states it. `stored` is as the file has it."""
    if (channel.unit, channel.scale) != (stored.unit, stored.scale):
        return f"{channel.scale:.4g} {channel.unit} at full scale"
    return NOT_CALIBRATED if channel.unit == "FS" else f"in {channel.unit}, from the file"


def takes(unit: str, sensor: Sensor) -> bool:
    """Whether the factor can hold for values in this unit. One for volts says nothing of others."""
    return not sensor.per or reference(unit).quantity == reference(sensor.per).quantity


def _fits(channel: Channel, stored: Channel, sensor: Sensor) -> bool:
    """Whether a calibration that names no channel is meant for this one."""
    wanted, has = reference(sensor.unit).quantity, reference(stored.unit).quantity
    if not channel.is_sensor:
        return False
    if reference(stored.unit).is_calibrated:  # values stored in their unit have no full scale
        return has == wanted and (stored.full_scale is not None or bool(sensor.per))
    return not channel.role_from or (channel.role == "microphone") == (wanted == "Sound pressure")


def is_volts(channel: Channel) -> bool:
    """Whether its values are a voltage, to which a sensitivity applies."""
    return reference(channel.unit).is_voltage


def _with(channel: Channel, sensor: Sensor) -> Channel:
    size = channel.scale * reference(sensor.per).value / reference(channel.unit).value
    return replace(channel, unit=sensor.unit, scale=sensor.per_fs * (size if sensor.per else 1))
