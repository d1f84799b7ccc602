"""A procedure: how long a part is recorded, with which sensors, and its limits."""

import hashlib
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.core.units import reference, standard_unit
from workbench.dsp.meters.loudness import Field
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.profile import LimitProfile, profile_from_dict
from workbench.engine.settings import Settings, about, parse_settings
from workbench.project.result import plain
from workbench.project.setup_file import checked

DURATIONS_S = (0.5, 600.0)
MOST_CRITERIA = 8
MOST_NAME, MOST_NOTE = 100, 200  # characters


class Criterion(Settings, frozen=True, omit_defaults=True):
    """One limit. Its settings are those of a limit profile."""

    metric: str
    limit: float
    background: float | None = None
    low_hz: float | None = None
    high_hz: float | None = None
    unit: str = "Pa"

    @property
    def band(self) -> str:
        """Its filter in words, or nothing."""
        if self.low_hz and self.high_hz:
            return f"{self.low_hz:g}–{self.high_hz:g} Hz"
        if self.low_hz:
            return f"above {self.low_hz:g} Hz"
        return f"below {self.high_hz:g} Hz" if self.high_hz else ""

    @property
    def title(self) -> str:
        """What is measured, as in `N10 above 300 Hz`."""
        quantity = reference(self.unit).quantity.lower()
        of = "" if self.unit == "Pa" else f"of {quantity}"
        return " ".join(filter(None, (METRICS[self.metric].name, of, self.band)))


class Procedure(Settings, frozen=True, omit_defaults=True):
    """A part passes when every sensor meets every criterion that is for its kind."""

    name: Annotated[str, msgspec.Meta(max_length=MOST_NAME)]
    duration_s: Annotated[float, about("How long each part is recorded", *DURATIONS_S)]
    criteria: tuple[Criterion, ...]
    empty_rig: str | None = None  # a take of the running rig without a part
    field: Field = "free"
    setup: Setup | None = None
    calibration: Annotated[str, msgspec.Meta(max_length=MOST_NOTE)] = ""  # by what, and when

    def profile(self, criterion: Criterion) -> LimitProfile:
        """The limit profile that judges one criterion."""
        shared: dict[str, Any] = {"field": self.field, "background_take": self.empty_rig}
        return LimitProfile(self.name, **msgspec.structs.asdict(criterion), **shared)

    @property
    def revision(self) -> str:
        """A digest that changes with its duration, its field or any criterion."""
        said = msgspec.json.encode((self.duration_s, self.field, self.criteria))
        return f"p{hashlib.sha256(said).hexdigest()[:8]}"  # which no spreadsheet takes for a number

    @property
    def band(self) -> str:
        """The filter in words, if all the criteria have the same one."""
        bands = {each.band for each in self.criteria}
        return bands.pop() if len(bands) == 1 else ""

    @property
    def lacks_empty_rig(self) -> bool:
        """Whether it limits the background, and has no take in which to measure that."""
        return not self.empty_rig and any(each.background is not None for each in self.criteria)

    @property
    def is_calibrated(self) -> bool:
        """Whether its set-up calibrates any channel of a sound card."""
        return bool(self.setup and any(row.per_fs for row in self.setup.channels))


def checked_procedure(said: Any, source: str = "Procedure") -> Procedure:
    """A procedure, or the one that plain values describe. `source` starts any message."""
    if isinstance(said, Procedure):  # one that was built in Python has not been checked
        said = plain(said)
    procedure = parse_settings(said, Procedure, source)
    if not procedure.name.strip():
        raise InputError(f"{source}: has no name. Give it one.")
    if not 1 <= len(procedure.criteria) <= MOST_CRITERIA:
        raise InputError(
            f"{source}: has {len(procedure.criteria)} criteria. Give it 1 to {MOST_CRITERIA}."
        )
    criteria: list[Criterion] = []
    for number, criterion in enumerate(procedure.criteria, 1):
        criterion = _checked(procedure, criterion, f"{source}: criterion {number}")
        if criterion.title in (each.title for each in criteria):
            raise InputError(f"{source}: limits {criterion.title} twice. Keep one of them.")
        criteria.append(criterion)
    setup = procedure.setup and checked(procedure.setup, source)
    name = " ".join(procedure.name.split())
    return replace(procedure, name=name, criteria=tuple(criteria), setup=setup)


def _checked(procedure: Procedure, criterion: Criterion, where: str) -> Criterion:
    criterion = replace(criterion, unit=standard_unit(criterion.unit))
    metric = profile_from_dict(procedure.profile(criterion).as_dict(), where).limit_metric
    if not reference(criterion.unit).is_calibrated:
        raise InputError(f'{where}: is for no calibrated sensor. Give it the unit "Pa" or "m/s²".')
    if metric.needs_sound and criterion.unit != "Pa":
        raise InputError(f"{where}: only sound has {metric.name}. Make it one for microphones.")
    return criterion
