"""A fault's rate and level on two sides, where both met the same conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import scipy

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.engine.faults import bands
from workbench.engine.faults.exposure import Exposure
from workbench.engine.faults.result import RPM, SPEED, Fault, Occurrence
from workbench.engine.faults.roughness import under_db
from workbench.engine.faults.spans import at_least, span_of_events
from workbench.engine.faults.when import independent

MARGIN = 0.1  # beyond the speeds at which it was heard, where no speed is known to matter
STRATA = 3
TRIAL_S = 2.0  # of a lasting noise whose conditions are known, and twice this if they are not
LEAST_SPREAD_DB = 1.0  # of events' levels, however alike a few happen to be


@dataclass(frozen=True, eq=False)
class Conditions:
    """The values of the signals under which a fault is known to sound."""

    spans: Mapping[str, tuple[float, float]]  # the first signal matters most
    needed: tuple[str, ...]  # those on which it depends by more than chance
    inside: Array  # [steps]


@dataclass(frozen=True)
class Rates:
    """Each pair is of the drives before and after. Hits are bouts, or trials of a lasting noise."""

    every: tuple[float, float]  # its hits under its conditions
    hits: tuple[float, float]  # under conditions that the other side met too
    seconds: tuple[float, float]  # under its conditions, and quiet enough
    driven_s: tuple[float, float]  # under its conditions
    share: float  # of those hits that would come after, if nothing had changed
    clump: float  # hits that come as one
    trial_s: float  # 0 for separate events

    @property
    def odds(self) -> float:
        return self.share / max(1 - self.share, 1e-9)

    def chance_of_fewer(self, side: int) -> float:
        """Of so few hits on one side, if nothing had changed."""
        own, other = self.hits[side] / self.clump, self.hits[1 - side] / self.clump
        share = self.share if side else 1 - self.share
        if own:
            return at_least(other, own + other, 1 - share)
        count = max(other - 1, 0)  # the conditions were fitted to these very hits
        if not self.trial_s or not count:
            return float((1 - share) ** count)
        # Fisher's test: a noise that always sounds under its conditions needs little time.
        trials = max(self.seconds[1 - side] / self.trial_s / self.clump - 1, count)
        more = min(trials * share / max(1 - share, 1e-9), self.seconds[side] / self.trial_s)
        ways = scipy.special.gammaln(np.array([[trials], [trials + more]]) + 1 - [0, count])
        return float(np.exp(np.diff(ways[1] - ways[0])[0]))

    def needed_s(self, chance: float) -> float | None:
        """For how long the drives after must meet its conditions. None if it is too rare to say."""
        for times in 1.2 ** np.arange(-12, 13):
            seconds, share = (self.seconds[0], self.seconds[0] * times), times / (1 + times)
            then = replace(self, hits=(self.every[0], 0), seconds=seconds, share=share)
            if then.chance_of_fewer(1) < chance:
                return seconds[1]
        return None


@dataclass(frozen=True)
class Change:
    """Of level, from before to after, with the standard error and its degrees of freedom."""

    db: float
    error_db: float
    free: int
    road_db: float  # the same change of the background

    def interval_db(self, level: float = 0.95) -> tuple[float, float]:
        reach = float(scipy.special.stdtrit(self.free, (1 + level) / 2)) * self.error_db
        return self.db - reach, self.db + reach


def conditions_of(fault: Fault, exposure: Exposure, after: Array) -> Conditions:
    """Those of a fault's events. A signal that one side lacks is left out, unless it is needed."""
    known = [each for each in fault.dependences if len(each.values)]
    known.sort(
        key=lambda each: (not (each.phrase and each.span), not each.phrase, each.signal != SPEED)
    )
    spans, needed, inside = {}, [], np.ones(len(after), bool)
    for each in known:
        values = exposure.signals[each.signal]
        is_shared = all(np.isfinite(values[side]).mean() > 0.5 for side in (after, ~after))
        matters = bool(each.span and each.phrase)
        if matters or (is_shared and (each.phrase or each.signal in (RPM, SPEED))):
            low, high = spans[each.signal] = fault.range_of(each.signal) or (0.0, 0.0)
            margin = 0.1 * MARGIN if matters else MARGIN
            inside &= (values >= low - margin * abs(low)) & (values <= high + margin * abs(high))
            needed += [each.signal] * matters
    return Conditions(spans, tuple(needed), inside)


def rates_of(exposure: Exposure, conditions: Conditions, after: Array) -> Rates:
    """Hits and time on each side, matched within a few ranges of the leading signal."""
    inside, strata = conditions.inside, np.zeros(len(after), int)
    trial_s = TRIAL_S * (1 if conditions.needed else 2) * exposure.is_lasting
    if conditions.spans and (heard := inside & (exposure.hits > 0)).sum() >= 2 * STRATA:
        values = exposure.signals[next(iter(conditions.spans))]
        cuts = np.quantile(values[heard], np.arange(1, STRATA) / STRATA)
        # Over a narrow range, a little faster or slower is the same condition.
        if np.ptp(values[heard]) > 3 * MARGIN * np.abs(values[heard]).max():
            strata = np.searchsorted(cuts, values)

    def summed(values: Array) -> Array:
        """[sides, strata]"""
        cells = (strata + STRATA * after)[inside]
        return np.bincount(cells, values[inside], 2 * STRATA).reshape(2, -1)

    hits, seconds = summed(exposure.hits / (trial_s or 1)), summed(exposure.seconds)
    shares = seconds[1] / np.maximum(seconds.sum(axis=0), 1e-9)
    matched = hits * (seconds.min(axis=0) > 0)
    share = float(shares @ matched.sum(axis=0) / matched.sum()) if matched.any() else 0.5
    sides = [inside & side for side in (~after, after)]
    clump = max(exposure.dispersion(side, trial_s or 1) for side in sides)

    def pair(cells: Array) -> tuple[float, float]:
        return float(cells[0].sum()), float(cells[1].sum())

    driven_s = pair(summed(exposure.open_s))
    return Rates(pair(hits), pair(matched), pair(seconds), driven_s, share, clump, trial_s)


def is_in_one_stretch(exposure: Exposure, conditions: Conditions, side: Array) -> bool:
    """Whether its events keep to one part of the time that a side spent under its conditions.

    With no record of speed that may well be the speed, so less evidence is enough. One gear
    ties rpm to speed, so it must then also have come back with its rpm.
    """
    is_told = SPEED in conditions.spans or set(conditions.needed) - {RPM}
    used = side & conditions.inside if is_told else side
    span = span_of_events(exposure, np.arange(len(side), dtype=float), used)
    if span and span.how != "more often" and span.chance < (0.01 if is_told else 0.2):
        return True
    return not is_told and _chance_of_crowding(exposure, used) < 0.1


def _chance_of_crowding(exposure: Exposure, used: Array) -> float:
    """That two thirds of its hits lie so close in time, by Wallenstein and Neff's scan statistic.

    A few other sounds among its events would hide that the rest keep to one stretch.
    """
    clock = np.cumsum(exposure.seconds * used)
    times = clock[used & (exposure.hits > 0)] / max(clock[-1], 1e-9)
    if (count := len(times)) < 2 * STRATA:
        return 1.0
    most = ceil(2 * count / 3)
    width = max(float((times[most - 1 :] - times[: count - most + 1]).min()), 1e-3)
    tail, beyond = (at_least(each, count, width) for each in (most, most + 1))
    return (most / width - count - 1) * (tail - beyond) + 2 * tail if width < 0.5 else 1.0


def change_of(
    occurrences: Sequence[Occurrence],
    sensors: Sequence[Channel],
    exposure: Exposure,
    conditions: Conditions,
    after: Array,
) -> Change | None:
    """The change of level at equal speed, in the bands and sensors that are clear on both sides."""
    sizes = [len(each.times_s) for each in occurrences]
    is_after = after[exposure.points[np.cumsum(sizes) - 1]]
    power, under = bands.spectra(occurrences, sensors)
    usual = [
        [bands.typical(e[side], under[side]) for e in (power, under)]
        for side in (~is_after, is_after)
    ]
    ratios = np.min(
        [own / (bands.CHANCE * road + bands.TINY) * (road > 0) for own, road in usual], axis=0
    )
    counted = (ratios >= min(ratios.max(), 1)) * bands.weights_of(sensors) * (ratios > 0)
    sums = (power * counted).sum(axis=2)[:, counted.any(axis=1)]
    if not sums.size:
        return None
    # Each sensor counts as far as it hears the fault over its road noise, whatever its unit.
    roads = ((usual[0][1] + usual[1][1]) * counted).sum(axis=1)[counted.any(axis=1)]
    levels_db = bands.decibels((sums / roads).sum(axis=1)).repeat(sizes)
    behind = (under * counted).sum(axis=2)[:, counted.any(axis=1)]
    own_db = bands.decibels((behind / roads).sum(axis=1))
    roads_db = np.column_stack([own_db, under_db(occurrences, sensors)]).repeat(sizes, axis=0)
    levels_db += np.concatenate([_course_db(each) for each in occurrences])
    rows = independent(exposure, exposure.points)
    rows = rows[conditions.inside[exposure.points[rows]] & (levels_db[rows] > -100)]
    sides = after[exposure.points[rows]]
    columns = [np.ones(len(rows)), sides]
    if conditions.spans and sides.any() and not sides.all():
        values = exposure.signals[next(iter(conditions.spans))][exposure.points[rows]]
        low = max(values[side].min() for side in (sides, ~sides))
        high = min(values[side].max() for side in (sides, ~sides))
        shared = (values >= low - MARGIN * abs(low)) & (values <= high + MARGIN * abs(high))
        columns += [values] * bool(
            shared.sum() >= 8 and np.ptp(values[shared]) > MARGIN * abs(high)
        )
        rows, columns = rows[shared], [each[shared] for each in columns]
    design = np.column_stack(columns)
    if (free := len(rows) - len(columns)) < 1 or np.linalg.matrix_rank(design) < len(columns):
        return None
    inverse = np.linalg.inv(design.T @ design)
    fit = inverse @ design.T @ levels_db[rows]
    misses = levels_db[rows] - design @ fit
    spread_db = max(np.sqrt(misses @ misses / free), LEAST_SPREAD_DB)
    # Another gain changes the background alike in the fault's bands and in the road's.
    road_db = float(np.median([0, *(inverse @ design.T @ roads_db[rows])[1]]))
    return Change(float(fit[1]), float(spread_db * np.sqrt(inverse[1, 1])), free, road_db)


def _course_db(occurrence: Occurrence) -> Array:
    """[pieces] how far each is over the event's median."""
    names = [each.name for each in occurrence.drive.sensors]
    levels_db = bands.decibels(occurrence.peaks[:, names.index(occurrence.event.channel)])
    return np.asarray(levels_db - np.median(levels_db))
