"""A row of a set-up as the text of its cells, and back."""

from collections.abc import Sequence
from typing import cast

from workbench.audio.recording import Channel
from workbench.core.errors import InputError
from workbench.core.setup import ChannelSetup, Role
from workbench.core.units import reference, standard_unit

NAME, ROLE, FACTOR, UNIT, X, Y, Z, PULSES, FOUND = range(9)
HEADINGS = {
    "Name": "What plots, tables and models call the channel",
    "Role": "Only a microphone or a vibration sensor is analysed as sound",
    "Calibration": "What full scale stands for, or the sensitivity of a channel in volts",
    "Unit": "Of the calibration. A unit alone, such as Pa, says what the stored values are in",
    "x (m)": "The sensor's position. Use one origin for all of them",
    "y (m)": "The sensor's position",
    "z (m)": "The sensor's position",
    "Pulses a turn": "Of a tacho",
    "In the file": "The channel's own name and unit, and what its role was worked out from",
}
UNITS = ("", "Pa/FS", "mV/Pa", "Pa", "g/FS", "m/s²/FS", "mV/g", "g", "m/s²", "rpm/FS", "km/h/FS")
_PER_FS = {"microphone": "Pa", "vibration": "g", "rpm": "rpm", "speed": "km/h"}


def cells_of(row: ChannelSetup, found: Channel) -> list[str]:
    """The text under each heading."""
    unit = f"mV/{row.unit}" if row.mv_per_unit else f"{row.unit}/FS" if row.per_fs else row.unit
    factor, *numbers = (
        "" if each is None else f"{each:.7g}"
        for each in (row.per_fs or row.mv_per_unit, *(row.position_m or [None] * 3))
    )
    pulses = f"{row.pulses_per_rev:g}" if row.pulses_per_rev else ""
    own = found.name if found.unit == "FS" else f"{found.name} ({found.unit})"
    why = f": {found.role} by its {found.role_from}" if found.role_from else ""
    return [row.name, row.role or "", factor, unit, *numbers, pulses, own + why]


def row_of(number: int, cells: Sequence[str]) -> ChannelSetup:
    """What the cells say. Raises InputError, naming the cell, if one is no number."""
    factor, x, y, z, pulses = (
        _number(cells[column], column, number) for column in (FACTOR, X, Y, Z, PULSES)
    )
    unit = cells[UNIT].strip()
    is_sensitivity = unit.startswith("mV/")
    if factor is None and (is_sensitivity or unit.endswith("/FS")):
        raise InputError(f"Channel {number} has {unit} and no calibration. Type one, or no unit.")
    return ChannelSetup(
        number,
        " ".join(cells[NAME].split()),
        cast(Role, cells[ROLE]),
        standard_unit(unit.removeprefix("mV/").removesuffix("/FS")),
        None if is_sensitivity else factor,
        factor if is_sensitivity else None,
        None if x is y is z is None else (x or 0.0, y or 0.0, z or 0.0),
        pulses,
    )


def usual_unit(role: str, found: Channel) -> str:
    """The unit that a calibration is most likely typed in."""
    unit = _PER_FS.get(role, "")
    return unit and (f"mV/{unit}" if reference(found.unit).is_voltage else f"{unit}/FS")


def _number(text: str, column: int, number: int) -> float | None:
    try:
        return float(text.replace(",", ".").replace("−", "-")) if text.strip() else None
    except ValueError:
        heading = list(HEADINGS)[column]
        raise InputError(f"{heading} of channel {number}: {text!r} is no number.") from None
