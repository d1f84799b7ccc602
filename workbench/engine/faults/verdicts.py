"""Whether each fault is gone, better, the same, worse or new. Nothing here reads sound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import ceil, dist

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.wording import counted, joined, with_minus
from workbench.engine.faults import bands, wording
from workbench.engine.faults.evidence import (
    Change,
    Conditions,
    Rates,
    change_of,
    conditions_of,
    is_in_one_stretch,
    rates_of,
)
from workbench.engine.faults.exposure import Exposure, exposure_of
from workbench.engine.faults.grouping import sound_alike
from workbench.engine.faults.listing import Known, measured, ranked
from workbench.engine.faults.result import (
    SPEED,
    Comparison,
    Drive,
    Fault,
    Faults,
    Outcome,
    Verdict,
    sensors_in,
)
from workbench.engine.faults.when import LEAST_CHANGE_DB, where

ABSENT_CHANCE = 0.05  # of no event at all, under which a fault is gone, or new
CHANGE_CHANCE = 0.005  # of a higher rate, and of each change of level, as a list has several faults
RARER_CHANCE = 0.025
LEAST_RATIO = 2.0  # of rates
RUN_DB = 1.0  # by which two drives of one car differ, however many events they have
MOVED_M = 0.05
DEAD_DB = 45.0  # more than lies between idling and the roughest road
LOOSE_DB = 20.0  # by which a sensor's background differs between the sides, beyond the others'


def compared(both: Faults, before_count: int, earlier: Comparison | None = None) -> Comparison:
    """The verdicts on faults of drives whose first `before_count` came before the change."""
    sides = both.drives[:before_count], both.drives[before_count:]
    known = Known([earlier.before, earlier.after] if earlier else [], both.positions_m)

    def part(fault: Fault, drives: Sequence[Drive]) -> Fault:
        own = tuple(each for each in fault.occurrences if each.drive in drives)
        found = known.of(own, fault.kind)
        if found is None or found.channel != fault.channel:
            found = measured(own, fault.kind, drives, both.positions_m, fault.channel)
        found = replace(found, name=fault.name, named_by=fault.named_by, rating=fault.rating)
        found = replace(found, sound=fault.sound)
        return replace(found, summary=wording.summary(found))

    parts = {fault: [part(fault, drives) for drives in sides] for fault in both.groups}
    before, after = (
        ranked([own[at] for own in parts.values() if own[at].count], drives, both.positions_m)
        for at, drives in enumerate(sides)
    )
    order = {each: at for at, each in enumerate((*before.groups, *after.groups))}
    faults = sorted(both.faults, key=lambda f: min(order[e] for e in parts[f] if e.count))
    verdicts = _unless_moved([_verdict(fault, parts[fault], sides) for fault in faults], sides)
    return Comparison(before, after, both, verdicts, wording.outcome(verdicts))


def shared_sensors(before: Sequence[Drive], after: Sequence[Drive]) -> list[Channel]:
    """Those that both sides have under one name, in one unit and at one position, and working."""

    def is_same(one: Channel, other: Channel) -> bool:
        apart_m = (
            dist(one.position_m, other.position_m) if one.position_m and other.position_m else 0
        )
        return (one.name, one.unit) == (other.name, other.unit) and apart_m <= MOVED_M

    others = sensors_in(after)
    shared = [each for each in sensors_in(before) if any(is_same(each, it) for it in others)]
    if not shared:
        return []
    # To a sensor that has come loose, any road is quiet and any fault is gone.
    changes_db = _roads_db(after, shared) - _roads_db(before, shared)
    usual_db = changes_db[np.abs(changes_db).argmin()]
    works = (np.abs(changes_db - usual_db) < LOOSE_DB) & (np.abs(changes_db) < DEAD_DB)
    return [*compress(shared, works)]


def _roads_db(drives: Sequence[Drive], sensors: Sequence[Channel]) -> Array:
    """[sensors] the level of the usual background."""
    every = np.concatenate([bands.on_sensors(d.background, d, sensors, 1) for d in drives])
    levels = (every * bands.weights_of(sensors)).sum(axis=2)
    return bands.decibels(bands.typical(levels, levels))


def _unless_moved(
    verdicts: Sequence[Verdict], sides: Sequence[Sequence[Drive]]
) -> tuple[Verdict, ...]:
    """To a sensor that was moved, one fault seems to go and one that sounds like it to come."""
    sensors, shared = sensors_in([*sides[0], *sides[1]]), shared_sensors(*sides)
    names = [{each.name for each in sensors_in(side)} for side in sides]
    only_before = [each for each in verdicts if not each.after.count]
    only_after = [each for each in verdicts if not each.before.count]
    if not only_before or not only_after:
        return tuple(verdicts)
    groups = [each.both.occurrences for each in (*only_before, *only_after)]
    alike = sound_alike(groups, sensors)[: len(only_before), len(only_before) :]
    doubted = {*compress(only_before, alike.sum(axis=1)), *compress(only_after, alike.sum(axis=0))}
    # The set-up shows that none was moved, and so do enough faults that stayed where they were.
    is_shown = any(e.position_m for e in shared) or 2 * (len(verdicts) - len(groups)) >= len(
        doubted
    )
    if is_shown and len(shared) == len(names[0] & names[1]):
        return tuple(verdicts)
    why = "The other side has a fault that sounds like it, so a sensor may have been moved."
    advice = "If the two are one fault, merge them. Leave the sensors in place between drives."
    return tuple(
        replace(each, verdict="untested", evidence=f"{_counts(each)} {why}", advice=advice)
        if each in doubted
        else each
        for each in verdicts
    )


@dataclass(frozen=True, eq=False)
class _Case:
    """All that a verdict rests on."""

    found: Verdict
    exposure: Exposure
    conditions: Conditions
    rates: Rates
    after: Array  # [steps]
    units: dict[str, str]

    @property
    def where(self) -> str:
        """Its conditions in words, with a space before them."""
        return self.met(np.ones(len(self.after), bool), whole=True)

    def met(self, steps: Array, whole: bool = False) -> str:
        """The same, as far as these steps met them."""
        parts, inside = [], steps & self.conditions.inside
        for name in self.conditions.needed or [*self.conditions.spans][:1]:
            span, values = self.conditions.spans[name], self.exposure.signals[name][inside]
            low, high = span if whole else np.clip([values.min(), values.max()], *span)
            parts.append(where(name, self.units[name], low, high))
        return f" {joined(parts)}" if parts else ""

    def said(self, verdict: Outcome, *evidence: str, advice: str = "") -> Verdict:
        return replace(self.found, verdict=verdict, evidence=" ".join(evidence), advice=advice)


def _verdict(both: Fault, parts: Sequence[Fault], sides: Sequence[Sequence[Drive]]) -> Verdict:
    before, after = parts
    found = Verdict("untested", both, before, after)
    drives, sensors = [*sides[0], *sides[1]], shared_sensors(*sides)
    if not sensors:
        return replace(
            found,
            evidence="The two sides share no working sensor of one name, unit and position.",
            advice="Record both with the same sensors, and read them with the same set-up.",
        )
    exposure = exposure_of(both.occurrences, drives, sensors)
    is_after = np.repeat([each in sides[1] for each in drives], [len(d.is_open) for d in drives])
    # A side with few events or none would only blur the conditions that the other shows.
    fewer, more = sorted((before, after), key=lambda each: each.count)
    conditions = conditions_of(both if 3 * fewer.count > more.count else more, exposure, is_after)
    rates = rates_of(exposure, conditions, is_after)
    expected = before.count * rates.odds * rates.hits[0] / max(rates.every[0], 1e-9)
    found = replace(found, exposure_s=round(rates.seconds[1], 1))
    found = replace(found, expected=None if exposure.is_lasting else round(expected, 1))
    units = {name: unit for drive in drives for name, unit in drive.units.items()}
    case = _Case(found, exposure, conditions, rates, is_after, units)
    if not fewer.count:
        return _absent(case, int(fewer is after))
    if min(rates.seconds) == 0 or not any(rates.hits):
        return _untested(case, int(rates.seconds[1] <= rates.seconds[0]))
    change = change_of(both.occurrences, sensors, exposure, conditions, is_after)
    return _present(case, change, all(each.unit == "FS" for each in sensors))


def _counts(found: Verdict) -> str:
    before, after = (wording.how_often(each.occurrences) for each in (found.before, found.after))
    if not found.before.count:
        return f"It was heard {after} after, but not before."
    return f"It was heard {before} before, and {after if found.after.count else 'not'} after."


def _absent(case: _Case, side: int) -> Verdict:
    """The verdict on a fault that one side does not have."""
    rates, other = case.rates, case.after != bool(side)
    if rates.chance_of_fewer(side) >= ABSENT_CHANCE:
        return _untested(case, side)
    if is_in_one_stretch(case.exposure, case.conditions, other):
        return case.said(
            "untested",
            _counts(case.found),
            "It kept to one stretch of the drive, and no signal tells whether both drives had one.",
            advice="Drive that stretch several times on each side, and log the speed and the rpm.",
        )
    seconds, expected = wording.duration(rates.seconds[side]), case.found.expected
    spent = f"{seconds}{case.met(~other)} {('before', 'after')[side]}"
    if side and expected:
        spent = f"In {spent}, about {counted(round(expected), 'event')} would have been heard."
    else:
        spent = f"In {spent}, it would have been heard."
    blind = [] if case.conditions.spans else ["The speeds of the drives could not be matched."]
    return case.said("gone" if side else "new", _counts(case.found), spent, *blind)


def _untested(case: _Case, side: int) -> Verdict:
    """Why one side could not have shown it, and what to drive."""
    rates, name = case.rates, ("before", "after")[side]
    own = case.after == bool(side)
    lacking = [n for n in case.conditions.needed if np.isnan(case.exposure.signals[n][own]).all()]
    needed_s = rates.needed_s(ABSENT_CHANCE / 2) if side else None
    time = f"for {wording.duration(10 * ceil(needed_s / 10))} or more" if needed_s else ""
    advice = f"Drive{case.where.replace(' from ', ' at ') or ' the same route'} {time}"
    lacking = ["the speed" if each == SPEED else each for each in lacking]
    driven_s, quiet_s = rates.driven_s[side], rates.seconds[side]
    if lacking:
        why = f"It depends on {joined(lacking)}, which the drive {name} did not record."
        advice += f", and record {joined(lacking)}"
    elif driven_s < 1:
        why = f"The drive {name} {_unmet(case, own)}."
    elif quiet_s < driven_s / 2:
        quiet = "none" if quiet_s < 1 else f"only {wording.duration(quiet_s)}"
        why = f"Of {wording.duration(driven_s)}{case.met(own)} {name}, {quiet} was quiet enough"
        why += " to show it."
        advice += ", on a quieter road"
    else:
        why = f"In {wording.duration(quiet_s)}{case.met(own)} {name}, chance may have hidden it."
    if not side:
        advice = f"To tell whether it is new, add a drive from before the change{case.where}"
    elif not needed_s:
        advice = f"It is too rare to judge. Add longer drives on both sides{case.where}"
    if not lacking and not case.conditions.spans:
        advice += ", and log the speed and the rpm"
    return case.said("untested", _counts(case.found), why, advice=f"{advice}.")


def _unmet(case: _Case, own: Array) -> str:
    """The condition that a side never met, or all of them if it only never met them together."""
    words = []
    for name, (low, high) in case.conditions.spans.items():
        values, unit = case.exposure.signals[name][own], case.units[name]
        words.append(where(name, unit, low, high))
        if np.isfinite(values).any() and not ((values >= low) & (values <= high)).any():
            kept = where(name, unit, np.nanmin(values), np.nanmax(values))
            return f"went {kept}, and never {words[-1]}"
    return f"never went {joined(words)}" if words else "has no time that is free of talk"


def _present(case: _Case, change: Change | None, is_uncalibrated: bool) -> Verdict:
    """The verdict on a fault that both sides have."""
    rates, found, sentences = case.rates, case.found, [_counts(case.found)]
    ratio = rates.hits[1] / max(rates.hits[0] * rates.odds, 1e-9)
    rarer = ratio <= 1 / LEAST_RATIO and rates.chance_of_fewer(1) < RARER_CHANCE
    commoner = ratio >= LEAST_RATIO and rates.chance_of_fewer(0) < CHANGE_CHANCE
    quieter = louder = False
    matched = (
        "at the same speed and on the same sensors"
        if case.conditions.spans
        else "on the same sensors"
    )
    if change:
        low_db, high_db = change.interval_db(1 - 2 * CHANGE_CHANCE)
        quieter = change.db <= -LEAST_CHANGE_DB and high_db < -RUN_DB
        louder = change.db >= LEAST_CHANGE_DB and low_db > RUN_DB
        low_db, high_db = (round(each, 1) for each in change.interval_db())
        found = replace(found, change_db=round(change.db, 1), change_interval_db=(low_db, high_db))
        interval = with_minus(f"(95% interval {low_db:+z.1f} to {high_db:+z.1f} dB)")
        how = f"is {abs(change.db):.1f} dB {'louder' if louder else 'quieter'}"
        how = how if quieter or louder else with_minus(f"differs by {change.db:+z.1f} dB")
        sentences.append(f"It {how} {matched} {interval}.")
        sentences += ["This assumes the same recording gain."] * (
            is_uncalibrated and (quieter or louder)
        )
    if rarer or commoner:
        how = f"{ratio:.0%} of what it was" if rarer else f"{ratio:.1f} times what it was"
        how = how if min(rates.hits) else "far lower" if rarer else "far higher"
        sentences.append(f"Under the same conditions its rate is {how}.")
    if not (quieter or louder or rarer or commoner):
        sentences.append("That is no clear change.")
    # Where rate and level disagree, the energy that they make together decides.
    energy_db = (change.db if change else 0) + 10 * np.log10(np.clip(ratio, 1e-3, 1e3))
    is_worse = (louder or commoner) and (not (quieter or rarer) or energy_db > 0)
    verdict: Outcome = "worse" if is_worse else "better" if quieter or rarer else "same"
    return replace(case, found=found).said(verdict, *sentences)
