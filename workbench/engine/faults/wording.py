"""Plain names for faults, and sentences on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.wording import counted, joined, with_minus
from workbench.engine.faults import bands
from workbench.engine.faults.exposure import is_lasting
from workbench.engine.faults.result import Fault, Occurrence, Verdict

SUSTAINED_S = 0.075
RATTLE_S = 0.15  # impacts that go on for this long are several
_NUMBERS = ["No", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten"]
_IMPACTS = (300, "thud"), (1000, "dull knock"), (2000, "knock"), (np.inf, "click")


def pitch_hz(occurrences: Sequence[Occurrence], sensor: Channel) -> float:
    """The middle of the bands in which the sound is loud."""
    power, under = bands.spectra(occurrences, [sensor])
    usual = bands.typical(power, under)
    heard = bands.clear(usual, bands.typical(under, under))
    weights = (usual * bands.weights_of([sensor]) * (heard if heard.any() else 1))[0] + bands.TINY
    return float(np.exp(np.average(np.log(bands.CENTRES_HZ), weights=weights)))


def sound_of(occurrences: Sequence[Occurrence], sensor: Channel) -> str:
    """What a listener would call it."""
    hz, characters = pitch_hz(occurrences, sensor), Counter(e.event.character for e in occurrences)
    held_s = np.median([each.held_s for each in occurrences])
    length_s = np.median([each.event.end_s - each.event.start_s for each in occurrences])
    is_squeak = characters["squeak"] > characters["buzz"]
    if is_lasting(occurrences):
        if 2 * characters["impact"] > len(occurrences):
            return "rattle"
        return "squeal" if is_squeak else "drone" if hz < 300 else "buzz"
    if 3 * characters["impact"] <= 2 * len(occurrences):
        return "squeak" if is_squeak else "buzz" if length_s > 1 else "creak"
    if length_s > RATTLE_S and held_s > SUSTAINED_S:
        return "rattle"
    return next(word for below_hz, word in _IMPACTS if hz < below_hz)


def place_of(fault: Fault) -> str:
    """Such as `near Mic 1`, or nothing where there is only one sensor."""
    place = fault.location
    if not place or len(place.readings) < 2 or not place.nearest:
        return ""
    is_air = (
        next(each.role for each in place.readings if each.sensor == place.nearest) == "microphone"
    )
    return f"{'near' if is_air else 'at'} {place.nearest}"


def plain_name(fault: Fault) -> str:
    return f"{fault.sound.capitalize()} {place_of(fault)}".strip()


def without_misnomers(faults: Sequence[Fault]) -> list[Fault]:
    """Where a model gives one name to two kinds of sound, the one with more events keeps it."""

    def kind(fault: Fault) -> str:
        return "impact" if any(fault.sound == word for _, word in _IMPACTS) else fault.sound

    named = sorted((each for each in faults if each.named_by == "model"), key=lambda it: it.count)
    kinds = {each.name: kind(each) for each in named}
    wrong = {each for each in named if kind(each) != kinds[each.name]}
    return [replace(e, name=plain_name(e), named_by="") if e in wrong else e for e in faults]


def distinct(faults: Sequence[Fault], sensors: Sequence[Channel]) -> list[Fault]:
    """The groups, with their pitch or else a number added to automatic names that are shared."""

    def shared(each: Fault, among: Sequence[Fault]) -> bool:
        return each.named_by != "user" and sum(other.name == each.name for other in among) > 1

    def told_apart(each: Fault) -> Fault:
        sensor = next((it for it in sensors if it.name == each.channel), None)
        if each.named_by == "model" and place_of(each):
            return replace(each, name=f"{each.name} {place_of(each)}")
        if sensor is None or not each.occurrences:
            return each
        hz = float(f"{pitch_hz(each.occurrences, sensor):.2g}")
        pitch = f"{hz:g} Hz" if hz < 1000 else f"{hz / 1000:g} kHz"
        return replace(each, name=f"{each.name}, {pitch}")

    named = [told_apart(each) if shared(each, faults) else each for each in faults]
    named = [old if shared(new, named) else new for old, new in zip(faults, named, strict=True)]
    seen: Counter[str] = Counter()
    for at, each in [(at, each) for at, each in enumerate(named) if shared(each, named)]:
        seen[each.name] += 1
        named[at] = replace(each, name=f"{each.name} ({seen[each.name]})")
    return named


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 150 else f"{seconds / 60:.0f} min"


def how_often(occurrences: Sequence[Occurrence]) -> str:
    if not is_lasting(occurrences):
        return times(len(occurrences))
    seconds = sum(each.event.end_s - each.event.start_s for each in occurrences)
    return f"{times(len(occurrences))} for {duration(seconds)}{' in all' * (len(occurrences) > 1)}"


def counts(found: Verdict) -> str:
    """How often it was heard on each side."""
    before, after = (how_often(each.occurrences) for each in (found.before, found.after))
    if not found.before.count:
        return f"It was heard {after} after, but not before."
    return f"It was heard {before} before, and {after if found.after.count else 'not'} after."


def _against(excess_db: int) -> str:
    side = "over" if excess_db > 0 else "under"
    return f"{abs(excess_db)} dB {side}" if excess_db else "as loud as"


def _band_excess(fault: Fault) -> int:
    """Its excess on the sensor where it is measured, or 0 if that is not known."""
    readings = fault.location.readings if fault.location else ()
    return round(next((e.excess_db or 0 for e in readings if e.sensor == fault.channel), 0))


def how_bad(fault: Fault) -> str:
    """Its level, against the background in both ways, and how often it sounds."""
    if (bad := fault.severity) is None:
        return f"Heard {how_often(fault.occurrences)}." if fault.count else ""
    level = f"{with_minus(f'{bad.level_db:.0f}')} {bad.level_unit.removesuffix(' re 20 µPa')}"
    sone = f" and {bad.loudness_sone:.1f} sone" if bad.loudness_sone else ""
    excess, band = round(bad.excess_db), _band_excess(fault)
    own = f", {'and' if excess > 0 else 'but'} {band} dB over it in its own band" * (band > excess)
    share = f", which is {bad.share:.1%} of the time" * (bad.share >= 0.001)
    return (
        f"{level}{sone} at {fault.channel}. That is {_against(excess)} the whole background{own}. "
        f"It was heard {how_often(fault.occurrences)}{share}."
    ) + (f" Rated {fault.rating} of 10." if fault.rating else "")


def _particulars(fault: Fault) -> str:
    """How often, how loud and when."""
    parts = [how_often(fault.occurrences)]
    if fault.severity:
        excess, band = round(fault.severity.excess_db), _band_excess(fault)
        own = f" but {band} dB over it in its own band" if excess <= 0 < band else ""
        how = _against(excess)
        parts.append(f"{how} the {'road noise' if fault.dependences else 'background'}{own}")
    return ", ".join(filter(None, [*parts, fault.when]))


def _described(fault: Fault) -> str:
    what = f"{fault.name}, a {fault.sound}" if fault.named_by else f"a {fault.sound}"
    return f"{what} {place_of(fault)}".strip()


def summary(fault: Fault) -> str:
    if not fault.occurrences:
        return "It was not heard."
    if fault.kind == "speech":
        return f"Talk, {times(fault.count)}. It is no fault, and stays out of reports."
    if fault.kind == "stray":
        return f"{counted(fault.count, 'sound')} that did not recur often enough to be a fault."
    return f"{f'A {fault.sound} {place_of(fault)}'.strip()}, {_particulars(fault)}."


def number(count: int, noun: str = "") -> str:
    """A count that starts a sentence, such as `Four faults`."""
    word = _NUMBERS[count] if count < len(_NUMBERS) else f"{count:,}"
    return f"{word} {noun}{'s' * (count != 1)}" if noun else word


def conclusion(groups: Sequence[Fault], duration_s: float) -> str:
    faults = [each for each in groups if each.kind == "fault"]
    if not faults:
        strays = sum(each.count for each in groups if each.kind == "stray")
        rest = f", only {counted(strays, 'sound')} that did not recur" if strays else ""
        return f"No fault was found in {duration(duration_s)}{rest}."
    worst = f"{_described(faults[0])}, {_particulars(faults[0])}"
    return (
        f"One fault: {worst}."
        if len(faults) == 1
        else f"{number(len(faults), 'fault')}. The worst is {worst}."
    )


def outcome(verdicts: Sequence[Verdict]) -> str:
    """One sentence on a comparison."""
    if not verdicts:
        return "No fault was found, before or after."
    counts = Counter(each.verdict for each in verdicts)
    words = {"gone": "gone", "better": "better", "same": "unchanged", "worse": "worse"}
    words |= {"new": "new", "untested": "untested"}
    if len(verdicts) == 1:
        return f"The one fault, {verdicts[0].name}, is {words[verdicts[0].verdict]}."
    if len(counts) == 1:
        every = (
            "Both faults" if len(verdicts) == 2 else f"All {number(len(verdicts), 'fault').lower()}"
        )
        return f"{every} are {words[verdicts[0].verdict]}."
    parts = [
        f"{number(count).lower()} {'is' if count == 1 else 'are'} {word}"
        for verdict, word in words.items()
        if (count := counts[verdict])  # type: ignore[index]
    ]
    return f"Of {number(len(verdicts), 'fault').lower()}, {joined(parts)}."
