"""The faults of some drives, and what became of them in others."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.units import reference
from workbench.engine.faults.place import Heard, Location, Point
from workbench.engine.scan.result import Event, Scan
from workbench.project.result import Result

Kind = Literal["fault", "speech", "ignored", "stray"]
KINDS: tuple[Kind, ...] = ("fault", "speech", "ignored", "stray")
Outcome = Literal["gone", "better", "same", "worse", "new", "untested"]
Mark = tuple[str, float, float]  # an event in any run: its drive's key, its start and its end

RPM, SPEED = "rpm", "Speed"  # the names of these two among a drive's signals
STEP_S = 0.25  # a drive's conditions are known in steps of this length
PROBE_STEPS = 4  # and its background once in this many steps
MOST_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Drive:
    """One recording, and the conditions that it met in each step of STEP_S from its start."""

    scan: Scan
    key: str  # by which a review knows the recording, wherever it is
    sensors: tuple[Channel, ...]
    signals: Mapping[str, Array]  # [steps], NaN where not known; RPM and SPEED come first
    units: Mapping[str, str]  # of the signals
    background: Array  # [probes, sensors, bands] mean squares, in each sensor's unit
    is_open: Array  # [steps] false where talk or silence would hide a fault

    @property
    def clip(self) -> Clip:
        return self.scan.clip

    @property
    def name(self) -> str:
        return self.scan.clip.name

    @property
    def duration_s(self) -> float:
        return self.scan.span_s[1] - self.scan.span_s[0]

    def steps(self, event: Event) -> slice:
        """The steps that hold any of the event."""
        first, last = (
            min(max(int((at_s - self.scan.span_s[0]) / STEP_S), 0), len(self.is_open) - 1)
            for at_s in (event.start_s, event.end_s)
        )
        return slice(first, last + 1)


def sensors_in(drives: Iterable[Drive]) -> list[Channel]:
    """The sensors of any of the drives. One name in two units is two sensors."""
    return list({(each.name, each.unit): each for it in drives for each in it.sensors}.values())


@dataclass(frozen=True, eq=False)
class Occurrence:
    """One event of a drive, measured at its loudest with the background taken out."""

    drive: Drive = field(repr=False)
    event: Event
    shareable: Clip | None  # what others may hear of it, which holds no talk
    quiet: Clip  # a moment of the background near it, which `Listening.noise` takes
    heard: Heard = field(repr=False)  # its level and arrival at each sensor
    power: Array = field(repr=False)  # [sensors, bands] its own mean squares
    under: Array = field(repr=False)  # [sensors, bands] those of what it stood out from
    peaks: Array = field(repr=False)  # [pieces, sensors] the loudest 20 ms of each, weighted
    times_s: Array = field(repr=False)  # [pieces] only a long event has several
    ripple: Array = field(repr=False)  # of its spectrum; empty where there are several sensors
    held_s: float = 0.0  # how long it would last if all of it were as loud as its loud part
    loudness_sone: float | None = None

    @property
    def mark(self) -> Mark:
        return self.drive.key, self.event.start_s, self.event.end_s


@dataclass(frozen=True, eq=False)
class Dependence:
    """A fault against one signal, in bins of that signal. NaN is a bin that was not driven."""

    signal: str  # RPM, SPEED or another signal's name
    unit: str
    edges: Array  # [bins + 1]
    exposure_s: Array  # [bins] the time spent there
    rate: Array  # [bins] in `rate_unit`
    rate_interval: Array  # [bins, 2] 95%
    rate_unit: str  # events a minute, or for a lasting noise its share of the time
    values: Array  # [points] the signal at each event, or at each step of a lasting one
    levels_db: Array  # [points] the fault's level there
    clips: tuple[Clip | None, ...]  # [points] their sounds, without talk
    span: tuple[float, float] | None = None  # to which it keeps, if that is more than chance
    slope_db: float | None = None  # of level, for each unit, if that is more than chance
    phrase: str = ""  # such as "only above 92 km/h"; empty where chance explains it


@dataclass(frozen=True)
class Severity:
    """How bad a fault is on its `channel`. Levels are A-weighted on a microphone."""

    level_db: float  # of its median event, with the background taken out
    background_db: float
    unit: str  # of the sensor: "FS" without a calibration
    is_weighted: bool
    loudness_sone: float | None  # of the fault alone; only from a calibrated microphone
    share: float  # of the time
    per_minute: float
    score_db: float  # by which it is ranked: see `severity.RULE`

    @property
    def excess_db(self) -> float:
        """How far the fault alone is over the background. It may be heard though negative."""
        return self.level_db - self.background_db

    @property
    def level_unit(self) -> str:
        unit = reference(self.unit).level_unit
        return unit.replace("dB", "dB(A)").replace("(A)FS", "FS(A)") if self.is_weighted else unit


@dataclass(frozen=True, eq=False)
class Fault:
    """Events of one sound from one place, or else the talk, a nuisance or the strays."""

    name: str
    kind: Kind
    occurrences: tuple[Occurrence, ...] = field(repr=False)  # by drive, then by time
    sound: str = ""  # what it is in plain words, such as "dull knock"
    channel: str | None = None  # the sensor that hears it best
    location: Location | None = field(default=None, repr=False)
    severity: Severity | None = None  # None for speech, and where it is absent
    dependences: tuple[Dependence, ...] = field(default=(), repr=False)  # one for each signal
    when: str = ""  # such as "only from 2,700 to 3,300 rpm"; empty without signals
    examples: tuple[Occurrence, ...] = field(default=(), repr=False)  # clearest first, no talk
    rating: int | None = None  # the user's, from 1 (intolerable) to 10 (not noticed)
    named_by: Literal["", "model", "user"] = ""
    summary: str = ""  # one sentence: what, where, how often, how bad and when

    @property
    def count(self) -> int:
        return len(self.occurrences)

    @property
    def events(self) -> tuple[Event, ...]:
        return tuple(each.event for each in self.occurrences)

    @property
    def position_m(self) -> tuple[float, float, float] | None:
        return self.location.position_m if self.location else None

    def range_of(self, signal: str) -> tuple[float, float] | None:
        """The values of a signal between which it was heard."""
        own = next((each for each in self.dependences if each.signal == signal), None)
        if own is None or not len(own.values):
            return None
        return own.span or (float(own.values.min()), float(own.values.max()))

    def as_json(self) -> dict[str, Any]:
        def rounded(values: Any, digits: int) -> list[float] | None:
            return None if values is None else [round(float(each), digits) for each in values]

        bad = self.severity
        return {
            "name": self.name,
            "kind": self.kind,
            "count": self.count,
            "events": [
                {"file": each.clip.file or str(each.clip.path)} | each.as_json()
                for each in self.events
            ],
            "channel": self.channel,
            "position_m": rounded(self.position_m, 3),
            "rpm_range": rounded(self.range_of(RPM), 0),
            "speed_kmh_range": rounded(self.range_of(SPEED), 1),
            "excess_db": bad and round(bad.excess_db, 1),
            "level_db": bad and round(bad.level_db, 1),
            "level_unit": bad and bad.level_unit,
            "loudness_sone": bad and bad.loudness_sone and round(bad.loudness_sone, 2),
            "share": bad and round(bad.share, 4),
            "rating": self.rating,
            "summary": self.summary,
        }


@dataclass(frozen=True, eq=False)
class Faults(Result):
    """What was heard in some drives: the faults, worst first, and then what is set apart."""

    drives: tuple[Drive, ...]
    groups: tuple[Fault, ...]
    conclusion: str = ""
    model: str = ""
    positions_m: Mapping[str, Point] = field(default_factory=dict)  # of the sensors, by name
    unreviewed: "Faults | None" = None  # what a review started from

    @property
    def faults(self) -> tuple[Fault, ...]:
        return tuple(each for each in self.groups if each.kind == "fault")

    @property
    def set_apart(self) -> tuple[Fault, ...]:
        return tuple(each for each in self.groups if each.kind != "fault")

    @property
    def sensors(self) -> tuple[Channel, ...]:
        """Those of any drive, each name once."""
        return tuple({each.name: each for each in sensors_in(self.drives)}.values())

    @property
    def duration_s(self) -> float:
        return sum(each.duration_s for each in self.drives)


@dataclass(frozen=True, eq=False)
class Verdict:
    """What became of one fault. A side on which it is absent has no events."""

    verdict: Outcome
    both: Fault  # its events in all the drives, which is what a review changes
    before: Fault
    after: Fault
    evidence: str = ""  # in whole sentences
    advice: str = ""  # what to drive next, if it is untested
    change_db: float | None = None  # of level, at matched speed and on the same sensors
    change_interval_db: tuple[float, float] | None = None  # 95%
    expected: float | None = None  # the events that the drives after would have shown, unchanged
    exposure_s: float | None = None  # for which they met its conditions, quietly enough

    @property
    def name(self) -> str:
        return self.both.name

    def as_json(self) -> dict[str, Any]:
        names = "name", "verdict", "evidence", "advice", "change_db", "expected", "exposure_s"
        sides = {"before": self.before.as_json(), "after": self.after.as_json()}
        return {name: getattr(self, name) for name in names} | sides


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """Two sets of drives. Their faults have the same names on both sides."""

    before: Faults
    after: Faults
    both: Faults  # all the drives grouped together
    verdicts: tuple[Verdict, ...]  # in the order of `before`, then those heard only after
    conclusion: str = ""
