"""A set-up as a TOML file."""

import re
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli_w

from workbench.core.atomic import atomic_write
from workbench.core.errors import InputError
from workbench.core.settings_file import read_settings
from workbench.core.setup import ROLES, ChannelSetup, Setup
from workbench.core.units import is_known_unit, standard_unit
from workbench.core.vehicle import Vehicle

T = TypeVar("T")

_KEYS = "number, name, role, pa_per_fs, g_per_fs, mv_per_pa, mv_per_g, unit, position_m, \
pulses_per_rev"
_VEHICLE_KEYS = ", ".join(Vehicle.__struct_fields__)
_CALIBRATIONS = {"per_fs": r"(.+)_per_fs", "mv_per_unit": r"mv_per_(.+)"}
_SHORT_UNITS = ("Pa", "g")  # those that make a plain key, such as `pa_per_fs`


def load_setup(path: str | Path) -> Setup:
    """Read a TOML file of `[[channel]]` tables and a `[vehicle]`. It takes the file's name."""
    return setup_of_tables(read_settings(path), path)


def setup_of_tables(said: dict[str, Any], path: str | Path) -> Setup:
    """The set-up in a TOML file's tables, which include its `name`."""
    tables = {key.casefold(): value for key, value in said.items()}
    rows, name = tables.pop("channel", []), tables.pop("name")
    vehicle = _vehicle(tables.pop("vehicle"), f"{path}: [vehicle]") if "vehicle" in tables else None
    if not isinstance(rows, list) or not (rows or vehicle):
        raise InputError(f"{path}: describes no channel. Give each one a [[channel]] table.")
    if tables:
        raise InputError(f"{path}: has no use for {min(tables)!r}. Put it under a [[channel]].")
    channels = (_channel(row, f"{path}: [[channel]] {at}") for at, row in enumerate(rows, 1))
    return checked(Setup(tuple(channels), str(name), vehicle), str(path))


def save_setup(setup: Setup, path: str | Path) -> None:
    """Write a TOML file."""
    with atomic_write(path) as partial:
        partial.write_text(setup_text(setup), encoding="utf-8")


def setup_text(setup: Setup) -> str:
    """Its tables, as TOML."""
    tables = [f"[[channel]]\n{tomli_w.dumps(_table(each))}" for each in setup.channels]
    if setup.vehicle:
        said = msgspec.to_builtins(setup.vehicle)
        said |= {"pulleys": dict(said["pulleys"])} if "pulleys" in said else {}
        tables.append(tomli_w.dumps({"vehicle": said}))
    return "\n".join(tables)


def checked(setup: Setup, source: str = "Set-up") -> Setup:
    """The set-up, if every value is in range and it says one thing of each channel."""
    try:
        setup = msgspec.convert(msgspec.to_builtins(setup), Setup)
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"{source}: {error}. Correct that value.") from error
    if setup.vehicle and setup.vehicle.tyre and not setup.vehicle.circumference_m:
        raise InputError(
            f"{source}: {setup.vehicle.tyre!r} is no tyre size. Write one such as 205/55 R16."
        )
    for at, row in enumerate(setup.channels, 1):
        if row.number is None and not row.name:
            raise InputError(f"{source}: [[channel]] {at} has no number and no name. Give one.")
        if (row.per_fs or row.mv_per_unit) and not row.unit:
            raise InputError(f"{source}: the calibration of channel {row.title} needs a unit.")
        if row.per_fs and row.mv_per_unit:
            raise InputError(f"{source}: channel {row.title} has two calibrations. Keep one.")
    said = [row.number or "" for row in setup.channels]
    said += [row.name.casefold() for row in setup.channels]
    for twice in (each for each, count in Counter(said).items() if each and count > 1):
        raise InputError(f"{source}: has the channel {twice!r} twice. Correct one of them.")
    return setup


def _channel(row: Any, where: str) -> ChannelSetup:
    if not isinstance(row, dict):
        raise InputError(f"{where}: is no table. Write [[channel]] above each channel's keys.")
    values: dict[str, Any] = {}
    for key, value in row.items():
        said = _said(key.strip(), " ".join(value.split()) if isinstance(value, str) else value)
        if any(values.get(name, value) != value for name, value in said.items()):
            raise InputError(f"{where}: {key} contradicts an earlier key. Keep one of them.")
        values |= said
    if values.get("role", ROLES[0]) not in ROLES:
        raise InputError(f"{where}: {values['role']!r} is no role. Use one of {', '.join(ROLES)}.")
    return _converted(values, ChannelSetup, where, _KEYS)


def _vehicle(table: Any, where: str) -> Vehicle:
    if not isinstance(table, dict):
        raise InputError(f"{where}: is no table. Write [vehicle] once, above its keys.")
    values = {key.casefold().replace("tire", "tyre"): value for key, value in table.items()}
    if isinstance(pulleys := values.get("pulleys"), dict):
        values["pulleys"] = list(pulleys.items())
    return _converted(values, Vehicle, where, _VEHICLE_KEYS)


def _converted(values: dict[str, Any], kind: type[T], where: str, keys: str) -> T:
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$.", "").replace("Object contains unknown field", "No key")
        raise InputError(f"{where}: {cause}. The keys are: {keys}.") from error


def _said(key: str, value: Any) -> dict[str, Any]:
    """The fields that a key sets: `g_per_fs` gives both the unit and the factor."""
    for name, pattern in _CALIBRATIONS.items():
        if (found := re.fullmatch(pattern, key, re.IGNORECASE)) and is_known_unit(found[1]):
            return {"unit": standard_unit(found[1]), name: value}
    key = key.casefold()
    if isinstance(value, str):
        value = {"role": value.casefold(), "unit": standard_unit(value)}.get(key, value)
    return {key: value}


def _table(channel: ChannelSetup) -> dict[str, Any]:
    table = msgspec.to_builtins(channel)
    if channel.unit in _SHORT_UNITS and (channel.per_fs or channel.mv_per_unit):
        unit = table.pop("unit").lower()
        keys = {"per_fs": f"{unit}_per_fs", "mv_per_unit": f"mv_per_{unit}"}
        return {keys.get(key, key): value for key, value in table.items()}
    return table
