"""Whether each fault is gone, better, the same, worse or new. Nothing here reads sound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.wording import counted, joined, with_minus
from workbench.engine.faults import rigs, roughness, wording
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
from workbench.engine.faults.grouping import LEAST_EVENTS
from workbench.engine.faults.listing import Known, measured, ranked
from workbench.engine.faults.result import (
    RPM,
    SPEED,
    Comparison,
    Drive,
    Fault,
    Faults,
    Outcome,
    Verdict,
)
from workbench.engine.faults.spans import MOST_SHARE
from workbench.engine.faults.when import LEAST_CHANGE_DB, where

ABSENT_CHANCE = 0.05  # of no event at all, under which a fault is gone, or new
CHANGE_CHANCE = 0.005  # of a higher rate, and of each change of level, as a list has several faults
RARER_CHANCE = 0.025
LEAST_RATIO = 2.0  # of rates
RUN_DB = 1.0  # by which two drives of one car differ, however many events they have
ROAD_DB = 4.0  # a larger change of the background may be one of the road or of the gain
MANY_BOUTS = 6  # of a lasting noise that needs nothing rare
VAGUE_DB = 6.0  # an interval that reaches further from the change says little
_SIDES = "before", "after"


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
    sensors = rigs.shared_sensors(*sides)
    first = [_verdict(fault, parts[fault], sides, sensors, 0) for fault in faults]
    if gain_db := rigs.gain_db(first, sensors):
        first = [_verdict(fault, parts[fault], sides, sensors, gain_db) for fault in faults]
    unused = rigs.left_out(sides, sensors)
    strays = [each for each in both.groups if each.kind in ("stray", "ignored")]
    verdicts = rigs.unless_moved(first, sides, not unused, strays)
    conclusion = f"{wording.outcome(verdicts)} {rigs.left_out_words(unused)}".strip()
    return Comparison(before, after, both, verdicts, conclusion)


@dataclass(frozen=True, eq=False)
class _Case:
    """All that a verdict rests on."""

    found: Verdict
    exposure: Exposure
    conditions: Conditions
    rates: Rates
    after: Array  # [steps]
    units: dict[str, str]
    smooth_s: float  # of one side, that met its conditions on too quiet a road to count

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


def _verdict(
    both: Fault,
    parts: Sequence[Fault],
    sides: rigs.Sides,
    sensors: Sequence[Channel],
    gain_db: float,
) -> Verdict:
    before, after = parts
    found, drives = Verdict("untested", both, before, after), [*sides[0], *sides[1]]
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
    side, is_lopsided = int(fewer is after), 3 * fewer.count <= more.count
    conditions = conditions_of(more if is_lopsided else both, exposure, is_after)
    smooth = np.zeros_like(is_after)
    if is_lopsided and not (exposure.is_lasting and RPM in conditions.needed):
        has_speed = SPEED in conditions.spans
        least_db = roughness.least_road_db(more.occurrences, sensors, exposure, has_speed)
        road_db = roughness.road_db(drives, sensors) - gain_db * (1 if side else -1)
        smooth = (road_db < least_db) & (is_after == side) & (exposure.hits == 0)
        exposure = replace(exposure, seconds=exposure.seconds * ~smooth)
    rates = rates_of(exposure, conditions, is_after)
    expected = before.count * rates.odds * rates.hits[0] / max(rates.every[0], 1e-9)
    found = replace(found, exposure_s=round(rates.seconds[1], 1))
    found = replace(found, expected=None if exposure.is_lasting else round(expected, 1))
    units = {name: unit for drive in drives for name, unit in drive.units.items()}
    smooth_s = float(exposure.open_s[smooth & conditions.inside].sum())
    case = _Case(found, exposure, conditions, rates, is_after, units, smooth_s)
    if is_lopsided and roughness.is_deaf(more.occurrences, sides[side], sensors):
        why = f"The recording {_SIDES[side]} lacks the frequencies at which it sounds."
        advice = "Record both sides with the same sensors, filters and sampling rate."
        return case.said("untested", wording.counts(found), why, advice=advice)
    if not fewer.count:
        return _absent(case, side)
    if min(rates.seconds) == 0 or not any(rates.hits):
        return _untested(case, int(rates.seconds[1] <= rates.seconds[0]))
    if is_lopsided and fewer.count < LEAST_EVENTS and not exposure.is_lasting:
        # So few may be other sounds, and are then no more evidence than none.
        if smooth_s > rates.driven_s[side] / 2:
            return _untested(case, side)
        if rates.chance_of_fewer(side) < RARER_CHANCE and (doubt := _unexplained(case, side)):
            return doubt
    change = change_of(both.occurrences, sensors, exposure, conditions, is_after)
    return _present(case, change)


def _unexplained(case: _Case, side: int) -> Verdict | None:
    """Untested, if the fault needs something that no signal of both sides shows."""
    exposure, spans, other = case.exposure, case.conditions.spans, case.after != bool(side)
    if exposure.is_lasting:
        heard = case.found.before if side else case.found.after
        is_steady = exposure.hits[other].sum() >= MOST_SHARE * exposure.open_s[other].sum()
        if SPEED in spans or case.conditions.needed or is_steady or heard.count >= MANY_BOUTS:
            return None
        why = "It came and went, and no signal tells whether both drives had what sets it off."
    elif is_in_one_stretch(exposure, case.conditions, other):
        why = (
            "It kept to one stretch of the drive, and no signal tells whether both drives had one."
        )
    else:
        return None
    advice = "Drive that stretch several times on each side, and log the speed and the rpm."
    return case.said("untested", wording.counts(case.found), why, advice=advice)


def _absent(case: _Case, side: int) -> Verdict:
    """The verdict on a fault that one side does not have."""
    rates, other, inside = case.rates, case.after != bool(side), case.conditions.inside
    # Then more of the same drive would prove nothing, so that is no advice to give.
    if rates.seconds[side] >= 1 and (doubt := _unexplained(case, side)):
        return doubt
    if rates.chance_of_fewer(side) >= ABSENT_CHANCE:
        return _untested(case, side)
    seconds, expected = wording.duration(rates.seconds[side]), case.found.expected
    quiet = ~other & (2 * case.exposure.seconds >= case.exposure.seconds[inside & ~other].max())
    spent = f"{seconds}{case.met(quiet)} {_SIDES[side]}"
    if side and expected:
        spent = f"In {spent}, about {counted(round(expected), 'event')} would have been heard."
    else:
        spent = f"In {spent}, it would have been heard."
    blind = ["The speeds could not be matched, but the road noise was no lower."]
    blind *= not case.conditions.spans
    return case.said("gone" if side else "new", wording.counts(case.found), spent, *blind)


def _untested(case: _Case, side: int) -> Verdict:
    """Why one side could not have shown it, and what to drive."""
    rates, name = case.rates, _SIDES[side]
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
    elif case.smooth_s > driven_s / 2:
        why = f"The road noise {name} was much lower than when it was heard. The car may have been "
        why += "slower or on a smoother road, or the gain lower."
        advice += ", on as rough a road and with the same gain"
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
    return case.said("untested", wording.counts(case.found), why, advice=f"{advice}.")


def _unmet(case: _Case, own: Array) -> str:
    """The condition that a side never met, or all of them if it only never met them together."""
    words = []
    for name, (low, high) in case.conditions.spans.items():
        values, unit = case.exposure.signals[name][own], case.units[name]
        words.append(where(name, unit, low, high))
        if np.isfinite(values).any() and not ((values >= low) & (values <= high)).any():
            kept = where(name, unit, np.nanmin(values), np.nanmax(values))
            if name == SPEED and np.nanmax(values) < 1:
                return "was made at a standstill"
            return f"went {kept}, and never {words[-1]}"
    return f"never went {joined(words)}" if words else "has no time that is free of talk"


def _present(case: _Case, change: Change | None) -> Verdict:
    """The verdict on a fault that both sides have."""
    rates, found, sentences = case.rates, case.found, [wording.counts(case.found)]
    ratio = rates.hits[1] / max(rates.hits[0] * rates.odds, 1e-9)
    rarer = ratio <= 1 / LEAST_RATIO and rates.chance_of_fewer(1) < RARER_CHANCE
    commoner = ratio >= LEAST_RATIO and rates.chance_of_fewer(0) < CHANGE_CHANCE
    quieter = louder = False
    leading = next(iter(case.conditions.spans), "")
    matched = f"at the same {'speed' if leading == SPEED else leading} and " * bool(leading)
    matched += "on the same sensors"
    if change:
        low_db, high_db = change.interval_db(1 - 2 * CHANGE_CHANCE)
        quieter = change.db <= -LEAST_CHANGE_DB and high_db < -RUN_DB
        louder = change.db >= LEAST_CHANGE_DB and low_db > RUN_DB
        # What the background did too may be the road's doing, or the recorder's.
        is_road = (quieter or louder) and change.road_db * np.sign(change.db) > ROAD_DB
        is_own = (change.db - change.road_db) * np.sign(change.db) >= LEAST_CHANGE_DB
        low_db, high_db = (round(each, 1) for each in change.interval_db())
        found = replace(found, change_db=round(change.db, 1), change_interval_db=(low_db, high_db))
        interval = with_minus(f"(95% interval {low_db:+z.1f} to {high_db:+z.1f} dB)")
        how = f"is {abs(change.db):.1f} dB {'louder' if louder else 'quieter'}"
        how = how if quieter or louder else with_minus(f"differs by {change.db:+z.1f} dB")
        sentences.append(f"It {how} {matched} {interval}.")
        if is_road:
            too = f"{abs(change.road_db):.0f} dB {'louder' if louder else 'quieter'}"
            sentences.append(f"The background is {too} too, so the road or the gain differs.")
            quieter, louder = quieter and is_own, louder and is_own
    if rarer or commoner:
        how = f"{ratio:.0%} of what it was" if rarer else f"{ratio:.1f} times what it was"
        how = how if min(rates.hits) else "far lower" if rarer else "far higher"
        sentences.append(f"Under the same conditions its rate is {how}.")
    if not (quieter or louder or rarer or commoner):
        is_vague = not change or change.interval_db()[1] - change.db > VAGUE_DB
        advice = "Too few events were heard to show a change. Add longer drives." * is_vague
        said = replace(case, found=found).said
        low_db, high_db = found.change_interval_db or (0, 0)
        last = "no clear change" if low_db * high_db <= 0 else "not enough to call it changed"
        return said("same", *sentences, f"That is {last}.", advice=advice)
    # Where rate and level disagree, the energy that they make together decides.
    energy_db = (change.db if change else 0) + 10 * np.log10(np.clip(ratio, 1e-3, 1e3))
    is_worse = (louder or commoner) and (not (quieter or rarer) or energy_db > 0)
    verdict: Outcome = "worse" if is_worse else "better"
    return replace(case, found=found).said(verdict, *sentences)
