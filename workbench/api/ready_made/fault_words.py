"""The sentences of a fault report, for a reader who was not in the car.

What stands before a tab is the name of its paragraph.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from workbench.core.wording import band_name, capital, counted, joined, listed
from workbench.engine.faults.decisions import RATING_SCALE
from workbench.engine.faults.exposure import is_lasting
from workbench.engine.faults.result import RPM, SPEED, Comparison, Fault, Faults, Verdict
from workbench.engine.faults.severity import RULE
from workbench.engine.faults.wording import duration, how_bad
from workbench.plots.fault_verdicts import as_heard
from workbench.plots.faults import MOST_DRAWN, set_apart_words
from workbench.report.document import Provenance

ON_PAGE_ONE = 8  # faults
BRIEF_ON_PAGE_ONE = 12  # verdicts without their evidence
EVIDENCE_LETTERS = 1000  # of verdicts and advice, that leave room for the plan on page one
DRIVEN = "What was driven"
_MODEL = "A name from the model says what a sound resembles, not what caused it."
_VERDICTS = {
    "gone": "It was not heard, though the car was driven in its conditions for long enough, and "
    "quietly enough, to have shown it.",
    "better": "It is still there, but weaker or rarer by more than chance.",
    "same": "It is still there, and no change could be shown.",
    "worse": "It is stronger or more frequent by more than chance.",
    "new": "It was heard only afterwards, though the drives before would have shown it.",
    "untested": "The drives cannot tell. This does not mean that it is gone.",
}


def _named(paragraphs: Sequence[tuple[str, str]]) -> str:
    return "\n".join(f"{name}\t{' '.join(text.split())}" for name, text in paragraphs if text)


def conclusion(found: Faults | Comparison, basis: Provenance) -> str:
    """The result's own, and what a reader must know before trusting the rest."""
    said = [found.conclusion]
    count = len(found.verdicts if isinstance(found, Comparison) else found.faults)
    if isinstance(found, Faults) and count > ON_PAGE_ONE:
        said.append(f"The worst {ON_PAGE_ONE} are listed here, and the others at the end.")
    if count > MOST_DRAWN:
        said.append(f"The first {MOST_DRAWN} have a page each.")
    if any(each.synthetic for each in basis.sources):
        said.append("The recordings are synthetic.")
    return " ".join(said)


def table_note(found: Faults) -> str:
    """What the ranked table's numbers are."""
    said = [
        "Level and loudness are those of a typical event, with the background noise taken out. "
        "The order is by level over the background and by share of the time."
    ]
    if any(each.severity and each.severity.excess_db < -0.5 for each in found.faults):
        said.append("A fault that is under the noise is still heard, at its own frequencies.")
    if any(each.rating for each in found.faults):
        said.append("A rating, from 1 (intolerable) to 10 (not noticed), comes before both.")
    if any(each.severity and each.severity.unit == "FS" for each in found.faults):
        said.append("Without a calibration, levels are relative to the recorder's full scale.")
    return " ".join(said)


def brief_note(more: int) -> str:
    """Under verdicts whose evidence has no room beside them."""
    rest = f", with {counted(more, 'more verdict')}" if more else ""
    return f"The evidence for each verdict follows{rest}."


def facts(fault: Fault) -> str:
    """What, where, when and how bad."""
    return _named([*_described(fault, fault), ("How bad", how_bad(fault))])


def verdict_facts(verdict: Verdict) -> str:
    """The verdict's evidence first, and then the fault as it was heard."""
    return _named(
        [
            ("Evidence", verdict.evidence),
            ("Next", verdict.advice),
            *_described(as_heard(verdict), verdict.both),
            ("Before", how_bad(verdict.before) or "Not heard."),
            ("After", how_bad(verdict.after) or "Not heard."),
        ]
    )


def _described(fault: Fault, placed: Fault) -> list[tuple[str, str]]:
    sizes = [(each.low_hz, each.high_hz, each.end_s - each.start_s) for each in fault.events]
    low_hz, high_hz, length_s = np.median(sizes, axis=0).tolist()
    length = f"{length_s:.1f} s" if length_s >= 0.95 else f"{max(round(length_s, 2), 0.01):.2f} s"
    what = f"A {fault.sound or 'noise'} that stands out at {band_name(low_hz, high_hz)}. "
    if is_lasting(fault.occurrences):
        shortest, longest = (duration(pick(each[2] for each in sizes)) for pick in (min, max))
        what += (
            f"It lasts {longest}." if shortest == longest else f"It lasts {shortest} to {longest}."
        )
    else:
        what += f"With its echo, it stays above the background for about {length}."
    what += f" {_MODEL}" if fault.named_by == "model" else ""
    return [
        ("What", what),
        ("Where", placed.location.sentence if placed.location else ""),
        ("When", f"{capital(fault.when)}." if fault.when else ""),
    ]


def advice(compared: Comparison) -> str:
    """What to drive next. Faults that need the same are named together."""
    numbers = defaultdict(list)
    for number, each in enumerate(compared.verdicts, 1):
        numbers[each.advice].append(str(number))
    return _named(
        [
            ("Faults", f"{joined(own)}: {said}") if own[1:] else (f"Fault {own[0]}", said)
            for said, own in numbers.items()
            if said
        ]
    )


def driven(sides: Sequence[tuple[str, Faults]]) -> str:
    """The drives, their speeds and their sensors. A fault outside these could not be found."""
    paragraphs = [(name or "Drives", _drives(found)) for name, found in sides]
    sensors = {each.name: each for _, found in sides for each in found.sensors}.values()
    kinds = []
    for role, noun in (("microphone", "microphone"), ("vibration", "vibration sensor")):
        if names := [each.name for each in sensors if each.role == role]:
            kinds.append(f"{counted(len(names), noun)} ({listed(names, 12)})")
    return _named([*paragraphs, ("Sensors", f"{joined(kinds)}." if kinds else "")])


def _drives(found: Faults) -> str:
    parts = []
    for signal, unit, digits in ((SPEED, "km/h", 0), (RPM, "rpm", -1)):
        values = np.concatenate([[], *(each.signals.get(signal, []) for each in found.drives)])
        if len(values := values[np.isfinite(values)]):
            low, high = (round(float(each), digits) for each in (values.min(), values.max()))
            parts.append(f"{low:,.0f} to {high:,.0f} {unit}")
    speeds = f", at {joined(parts)}" if parts else ", with no record of speed"
    names = listed([each.name for each in found.drives], 6)
    return f"{names}: {duration(found.duration_s)}{speeds}. {set_apart_words(found)}"


def glossary(found: Faults | Comparison) -> str:
    """The terms and rules that the report uses."""
    faults = (found.both if isinstance(found, Comparison) else found).faults
    terms = [
        (
            "Fault",
            "Events that sound alike and come from one place. Its name describes the sound and "
            "the nearest sensor, unless a person or a model has named it. No part was inspected.",
        ),
        (
            "Level",
            "A level is that of the loudest 20 ms of the median event, with the background taken "
            "out, and A-weighted at a microphone. A fault can be heard though its level is under "
            "the background's, as most road noise lies at lower frequencies.",
        ),
        (
            "Excess",
            "How far a sound rises over the background in its own band of frequencies. “Over "
            "noise” sets its whole level against the whole background, and so is lower.",
        ),
    ]
    if any(each.position_m for each in faults):
        said = "It comes from the times at which the sound reaches the microphones. Sound that "
        said += "travels through the body may start elsewhere than where it enters the cabin."
        terms.append(("Position", said))
    if any(each.rating for each in faults):
        terms.append(("Rating", f"{RATING_SCALE}."))
    if not isinstance(found, Comparison):
        return _named([*terms, ("Ranking", RULE)])
    given = {each.verdict for each in found.verdicts}
    return _named([*((capital(n), said) for n, said in _VERDICTS.items() if n in given), *terms])
