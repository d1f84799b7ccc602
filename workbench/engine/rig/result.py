"""What a rig test finds, and the record of it that is filed."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from workbench.core.arrays import Array
from workbench.core.version import VERSION
from workbench.engine.rig.procedure import Procedure

Verdict = Literal["FAIL", "BACKGROUND", "INVALID", "PASS"]
VERDICTS: tuple[Verdict, ...] = ("FAIL", "BACKGROUND", "INVALID", "PASS")  # the worst first
STOPPED = "The test was stopped before its verdict. Test the part again."


class Reading(msgspec.Struct, frozen=True):
    """One criterion on one sensor."""

    criterion: int  # its place in the procedure, from 0
    sensor: str
    verdict: Verdict
    reason: str
    value: float | None = None
    empty_rig: float | None = None  # the same metric without a part
    background: float | None = None  # the empty rig's N90 or L90, if the criterion limits it


class Findings(msgspec.Struct, frozen=True):
    """A take against a procedure."""

    verdict: Verdict
    reason: str
    readings: tuple[Reading, ...] = ()
    calibrations: dict[str, str] = {}  # of each sensor, be it judged or not
    duration_s: float | None = None
    rate_hz: float | None = None
    stretches: int = 1  # of the procedure's duration, in which a longer take was judged

    def worst(self, criterion: int | None = None, sensor: str | None = None) -> Reading | None:
        """The reading that decides a criterion, a sensor, or both."""
        found = (
            each
            for each in self.readings
            if criterion in (None, each.criterion) and sensor in (None, each.sensor)
        )
        return min(found, key=rank, default=None)


class Record(msgspec.Struct, frozen=True):
    """All that a certificate states. Its files are named without their folders."""

    number: int  # counts the tests in its folder
    part: str
    date: str  # ISO 8601, with the time zone
    operator: str
    procedure: Procedure
    earlier: tuple[tuple[int, Verdict], ...] = ()  # this part's tests, by their numbers
    findings: Findings = Findings("INVALID", STOPPED)
    take: str = ""
    sha256: str = ""
    source: str = ""  # the device, or the file that was copied
    empty_rig_sha256: str = ""
    empty_rig_date: str = ""
    remarks: tuple[str, ...] = ()
    certificate: str = ""
    is_finished: bool = False
    version: str = VERSION

    @property
    def test(self) -> int:
        """1 for a part's first test, 2 for its first retest."""
        return len(self.earlier) + 1


@dataclass(frozen=True)
class Curve:
    """A sensor's loudness or A-weighted level over time. `metric` is a key of its kind."""

    sensor: str
    metric: str
    unit: str
    band: str
    times_s: Array
    values: Array


def rank(reading: Reading) -> tuple[int, float]:
    """Sorts the worst verdict first, and then the highest figure."""
    value = -float("inf") if reading.value is None else reading.value
    return VERDICTS.index(reading.verdict), -value
