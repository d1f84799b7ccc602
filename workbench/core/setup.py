"""A rig, described once: what each of its channels is."""

from typing import Annotated, Literal, get_args

import msgspec

from workbench.core.vehicle import Vehicle

Role = Literal["microphone", "vibration", "tacho", "rpm", "speed", "signal", "ignore"]
ROLES: tuple[Role, ...] = get_args(Role)
SENSOR_ROLES: tuple[Role, ...] = ("microphone", "vibration")

_Factor = Annotated[float, msgspec.Meta(ge=1e-9, le=1e9)]
_Metres = Annotated[float, msgspec.Meta(ge=-1e4, le=1e4)]


class ChannelSetup(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One channel, found by its `number` from 1, and then renamed, or else by its `name`.

    A stored 1 is `per_fs` of `unit`. A channel in volts may have `mv_per_unit` instead.
    With neither, the stored values are in `unit`.
    """

    number: Annotated[int, msgspec.Meta(ge=1, le=10_000)] | None = None
    name: Annotated[str, msgspec.Meta(max_length=200)] = ""
    role: Role | None = None
    unit: Annotated[str, msgspec.Meta(max_length=40)] = ""
    per_fs: _Factor | None = None
    mv_per_unit: _Factor | None = None
    position_m: tuple[_Metres, _Metres, _Metres] | None = None
    pulses_per_rev: Annotated[float, msgspec.Meta(gt=0, le=1e5)] | None = None

    @property
    def said_role(self) -> Role | None:
        """Its role, which the pulses of a tacho also give."""
        return self.role or ("tacho" if self.pulses_per_rev else None)

    @property
    def title(self) -> str:
        """How a message names the channel."""
        if self.number is None:
            return repr(self.name)
        return f"{self.number} ({self.name})" if self.name else str(self.number)


class Setup(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """What is said of a rig's channels. Whatever it leaves out is worked out from the file."""

    channels: tuple[ChannelSetup, ...] = ()
    name: str = ""
    vehicle: Vehicle | None = None

    def without_positions(self) -> "Setup | None":
        """What it says of how a recording is read, or None if that is nothing."""
        rows = (msgspec.structs.replace(row, position_m=None) for row in self.channels)
        said = tuple(row for row in rows if row != ChannelSetup(row.number))
        return Setup(said, self.name, self.vehicle) if said or self.vehicle else None
