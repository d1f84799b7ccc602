"""Telling which sensors of two recordings are the same one, to compare like with like."""

import re

from workbench.audio.recording import Channel
from workbench.project.model_file import ModelSensor


def as_sensor(channel: Channel, number: int) -> ModelSensor:
    """What identifies a channel, whose number in its file counts from 1."""
    stated = channel.is_sensor and (channel.role_from or channel.role == "vibration")
    role = channel.role or "" if stated else ""
    return ModelSensor(number, channel.name, role, channel.unit, name_in_file=channel.name_in_file)


def is_same(one: ModelSensor, other: ModelSensor) -> bool:
    """By name where both have real names, and else by number. Stated roles must agree."""
    if one.role and other.role and one.role != other.role:
        return False
    mine, theirs = _real_names(one), _real_names(other)
    if not mine or not theirs:
        return one.number == other.number
    # Where two set-ups have named the channels, the recorder's own names no longer count.
    if one.name_in_file and other.name_in_file:
        return one.name.casefold() == other.name.casefold()
    return bool(mine & theirs)


def _real_names(sensor: ModelSensor) -> set[str]:
    names = {sensor.name.casefold(), sensor.name_in_file.casefold()}
    return {name for name in names if not re.fullmatch(r"(channel \d+)?", name)}
