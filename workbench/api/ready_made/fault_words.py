"""The sentences of a fault report, for a reader who was not in the car.

What stands before a tab is the name of its paragraph.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.wording import band_name, counted, joined, listed, with_minus
from workbench.engine.faults.decisions import RATING_SCALE
from workbench.engine.faults.result import RPM, SPEED, Comparison, Fault, Faults, Verdict
from workbench.engine.faults.severity import RULE
from workbench.engine.faults.wording import duration, how_often
from workbench.plots.fault_verdicts import as_heard
from workbench.plots.faults import MOST_DRAWN, capital, set_apart_words, short_unit
from workbench.report.document import Provenance

ON_PAGE_ONE = 8  # faults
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


def facts(fault: Fault) -> str:
    """What, where, when and how bad."""
    return _named([*_described(fault, fault), ("How bad", _how_bad(fault))])


def verdict_facts(verdict: Verdict) -> str:
    """The verdict's evidence first, and then the fault as it was heard."""
    return _named(
        [
            ("Evidence", verdict.evidence),
            ("Next", verdict.advice),
            *_described(as_heard(verdict), verdict.both),
            ("Before", _how_bad(verdict.before) or "Not heard."),
            ("After", _how_bad(verdict.after) or "Not heard."),
        ]
    )


def _described(fault: Fault, placed: Fault) -> list[tuple[str, str]]:
    sizes = [(each.low_hz, each.high_hz, each.end_s - each.start_s) for each in fault.events]
    low_hz, high_hz, length_s = np.median(sizes, axis=0).tolist()
    length = f"{length_s:.1f} s" if length_s >= 0.95 else f"{max(round(length_s, 2), 0.01):.2f} s"
    what = f"A {fault.sound or 'noise'} of about {length}, which stands out from the background "
    what += f"at {band_name(low_hz, high_hz)}."
    what += f" {_MODEL}" if fault.named_by == "model" else ""
    return [
        ("What", what),
        ("Where", placed.location.sentence if placed.location else ""),
        ("When", f"{capital(fault.when)}." if fault.when else ""),
    ]


def _how_bad(fault: Fault) -> str:
    if (bad := fault.severity) is None:
        return f"Heard {how_often(fault.occurrences)}." if fault.count else ""
    level = with_minus(f"{bad.level_db:.0f}")
    excess_db = round(bad.excess_db)
    against = (
        f"{abs(excess_db)} dB {'over' if excess_db > 0 else 'under'}" if excess_db else "as loud as"
    )
    sone = f" and {bad.loudness_sone:.1f} sone" if bad.loudness_sone else ""
    said = f"{level} {short_unit(bad.level_unit)}{sone} at {fault.channel}, {against} the noise; "
    said += how_often(fault.occurrences)
    said += f", {bad.share:.1%} of the time." if bad.share >= 0.001 else "."
    return said + (f" Rated {fault.rating} of 10." if fault.rating else "")


def advice(compared: Comparison) -> str:
    """What to drive next, for each fault that is untested."""
    numbered = enumerate(compared.verdicts, 1)
    return _named([(f"Fault {number}", each.advice) for number, each in numbered])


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
            "the background's, as most road noise lies at lower frequencies. The figures for each "
            "sensor count only the frequencies of the fault, and so are larger.",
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
