"""A take against a procedure. Each criterion is judged as a limit profile."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np
from msgspec import structs

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.units import reference
from workbench.core.wording import joined, listed
from workbench.engine.clips.calibrating import calibration_text
from workbench.engine.clips.channels import open_channels
from workbench.engine.clips.sound import channels_of, open_clip
from workbench.engine.measure.job import measure
from workbench.engine.measure.limits import judged
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.result import Measurement
from workbench.engine.rig.flaws import Liveness, flaw_of, is_short, liveness, marked_dropouts
from workbench.engine.rig.procedure import Criterion, Procedure
from workbench.engine.rig.result import Curve, Findings, Reading, Verdict, rank

MOST_STRETCHES = 60
_WHOLE = 1.05  # a take of up to so many durations is judged in one piece


@dataclass(frozen=True)
class _Heard:
    """One stretch of a take, before it is set beside the empty rig."""

    readings: list[Reading]
    sensors: dict[str, Liveness]
    curves: list[Curve]


def judge_take(
    clip: Clip, procedure: Procedure, progress: Progress = SILENT
) -> tuple[Findings, list[Curve]]:
    """The verdict, and the curves of the stretch that decides it. Bad takes are INVALID."""
    clip = replace(clip, setup=clip.setup or procedure.setup, channel="")
    try:
        facts, start_s = _facts(clip, progress)
    except InputError as error:
        return Findings("INVALID", _sentence(str(error), clip.path)), []
    length_s, wanted_s = facts.duration_s or 0, procedure.duration_s
    short = f"The recording is cut short: it lasts {length_s:.2f} of {wanted_s:g} s."
    if flaw := f"{short} Record it again." * is_short(length_s, wanted_s) or marked_dropouts(clip):
        return structs.replace(facts, reason=flaw), []
    stretches = _stretches(clip, start_s, length_s, wanted_s)
    try:
        rig = _empty_rig(clip, procedure)
    except InputError as error:
        return structs.replace(facts, reason=f"The empty rig's take cannot be used. {error}"), []
    heard = [_heard(each, procedure, part) for each, part in progress.shares(stretches)]
    if rig and (lacking := _lacking(heard[0], rig)):
        reason = f"The recording lacks {listed(lacking)}, which the empty rig's take has."
        return structs.replace(facts, reason=f"{reason} Record every sensor."), []
    found = [[_beside(each, one, rig, procedure) for each in one.readings] for one in heard]
    worst: dict[tuple[int, str], Reading] = {}
    for each in sorted((each for one in found for each in one), key=rank):
        worst.setdefault((each.criterion, each.sensor), each)
    loud = {each.sensor for each in worst.values() if each.verdict == "BACKGROUND"}
    deciding = next(at for at, its in enumerate(found) if next(iter(worst.values())) in its)
    readings = tuple(sorted((_unblamed(each, loud) for each in worst.values()), key=rank))
    verdict, reason = _summary(readings, len(facts.calibrations) > 1, clip.path)
    said = {"verdict": verdict, "reason": reason, "readings": readings, "stretches": len(heard)}
    return structs.replace(facts, **said), heard[deciding].curves


def judge_empty_rig(take: Clip, procedure: Procedure, progress: Progress = SILENT) -> Findings:
    """A take of the empty rig as its own reference: PASS if parts can be tested on that rig."""
    return judge_take(take, structs.replace(procedure, empty_rig=str(take.path)), progress)[0]


def _facts(clip: Clip, progress: Progress) -> tuple[Findings, float]:
    """What is known of a take before it is judged, and where it starts."""
    with open_clip(clip, progress) as source:
        length_s, rate_hz, start_s = source.duration_s, source.info.rate_hz, source.start_s
    with open_channels(clip, progress) as recording:
        pairs = zip(channels_of(clip, progress), recording.info.all_channels, strict=True)
    sensors = {own.name: calibration_text(own, stored) for own, stored in pairs if own.is_sensor}
    return Findings("INVALID", "", (), sensors, length_s, rate_hz), start_s


def _stretches(clip: Clip, start_s: float, length_s: float, wanted_s: float) -> list[Clip]:
    """Judged whole, a long take's quiet time would lower its N10 or its Leq."""
    if length_s <= _WHOLE * wanted_s:
        return [clip]
    if (count := math.ceil(length_s / wanted_s - 1e-6)) > MOST_STRETCHES:
        raise InputError(
            f"{clip.path}: lasts over {MOST_STRETCHES} times the procedure's {wanted_s:g} s. "
            "Give the part of it that holds the test."
        )
    starts_s = np.linspace(start_s, start_s + length_s - wanted_s, count).tolist()
    return [replace(clip, start_s=each, end_s=each + wanted_s) for each in starts_s]


def _heard(clip: Clip, procedure: Procedure, progress: Progress) -> _Heard:
    """Criteria that share a filter share one measurement."""
    readings: list[Reading] = []
    curves: list[Curve] = []
    bands: dict[str, list[Criterion]] = {}
    for criterion in procedure.criteria:
        bands.setdefault(criterion.band, []).append(criterion)
    for criteria, part in progress.shares(bands.values()):
        analyses = {"levels", *(METRICS[each.metric].analysis for each in criteria)}
        filtered = procedure.profile(criteria[0]).filtered(clip)
        rows = measure([filtered], sorted(analyses, reverse=True), procedure.field, part)
        for criterion in criteria:
            own = [
                r for r in judged(rows, procedure.profile(criterion), part.quiet()) if r.judgement
            ]
            readings += [_reading(row, procedure, criterion) for row in own]
            curves += filter(None, (_curve(row, criterion) for row in own))
    sensors = {}
    for name in dict.fromkeys(each.sensor for each in readings if each.sensor):
        with suppress(InputError):  # its readings have that error
            sensors[name] = liveness(clip, name, progress)
    return _Heard(readings, sensors, curves)


def _reading(row: Measurement, procedure: Procedure, criterion: Criterion) -> Reading:
    found = row.judgement
    assert found
    place, sensor = procedure.criteria.index(criterion), row.clip.channel
    if not row.error and row.reference.text != reference(criterion.unit).text:
        reason = f"The sensor is in {row.unit}, and the take has none in {criterion.unit}."
        if not row.is_calibrated:
            reason = "The sensor is not calibrated. Give its calibration in the set-up."
        return Reading(place, sensor, "INVALID", reason)
    verdict = cast(Verdict, found.outcome.upper())
    return Reading(place, sensor, verdict, found.reason, found.value, None, found.background)


def _curve(row: Measurement, criterion: Criterion) -> Curve | None:
    if not (row.details and row.details.levels and row.is_calibrated):
        return None
    if METRICS[criterion.metric].unit == "sone" and row.details.loudness:
        trace, key, unit = row.details.loudness.trace, "n_max_sone", "sone"
        values = trace.values
    else:
        is_level = METRICS[criterion.metric].is_level
        weighting = next(
            w for w in row.details.levels if not is_level or criterion.metric[1] == w.lower()
        )
        trace, key = row.details.levels[weighting].fast, f"l{weighting.lower()}fmax_db"
        unit, values = row.reference.level_unit, 10 * np.log10(trace.values + 1e-20)
    return Curve(row.clip.channel, key, unit, criterion.band, trace.times_s(row.start_s), values)


def _empty_rig(clip: Clip, procedure: Procedure) -> _Heard | None:
    if not procedure.empty_rig:
        return None
    take = Clip(Path(procedure.empty_rig), end_s=procedure.duration_s).read_like(clip)
    criteria = tuple(structs.replace(each, background=None) for each in procedure.criteria)
    try:
        return _heard_once(take, structs.replace(procedure, criteria=criteria), take.stamp())
    except OSError as error:
        raise InputError(f"{take.name}: cannot be opened. Record it again.") from error


@lru_cache(8)
def _heard_once(take: Clip, procedure: Procedure, _version: object) -> _Heard:
    """Kept, since one take of the empty rig serves a whole shift."""
    if flaw := marked_dropouts(take):
        raise InputError(flaw)
    heard = _heard(take, procedure, SILENT.muted())
    if not heard.sensors:
        raise InputError(_sentence(heard.readings[0].reason, take.path))
    return replace(heard, curves=[])


def _lacking(take: _Heard, rig: _Heard) -> list[str]:
    names = {each.sensor for each in take.readings}
    if len(names) == len(rig.sensors) == 1 or names == {""}:
        return []
    return [name for name in rig.sensors if name not in names]


def _beside(own: Reading, take: _Heard, rig: _Heard | None, procedure: Procedure) -> Reading:
    """The reading, unless its sensor or the empty rig gives cause to doubt it."""

    def overruled(verdict: Verdict, reason: str) -> Reading:
        return structs.replace(own, verdict=verdict, reason=reason)

    if own.verdict == "INVALID" or own.sensor not in take.sensors:
        return overruled("INVALID", own.reason)
    if rig is None:
        return overruled("INVALID", flaw) if (flaw := flaw_of(own.sensor, take.sensors)) else own
    is_only = len(take.sensors) == len(rig.sensors) == 1  # whatever each file calls it
    name = next(iter(rig.sensors)) if is_only else own.sensor
    empty = next(
        (e for e in rig.readings if (e.criterion, e.sensor) == (own.criterion, name)), None
    )
    if flaw := flaw_of(own.sensor, take.sensors, rig.sensors.get(name)):
        return overruled("INVALID", flaw)
    if empty is None:
        return overruled("INVALID", "The empty rig's take lacks this sensor. Record it again.")
    if flaw := empty.reason if empty.verdict == "INVALID" else flaw_of(name, rig.sensors):
        return overruled("INVALID", f"The empty rig's take cannot be used. {flaw}")
    own = structs.replace(own, empty_rig=empty.value)
    metric = METRICS[procedure.criteria[own.criterion].metric]
    # A part can lower a sharpness or a crest factor, but only adds to these.
    adds_up = metric.is_level or metric.unit in ("sone", "phon") or metric.key == "events"
    if adds_up and empty.verdict == "FAIL" and own.verdict != "BACKGROUND":
        return overruled("BACKGROUND", f"Without a part, {empty.reason}")
    return own


def _unblamed(reading: Reading, loud: set[str]) -> Reading:
    """On a sensor that hears too much of the rig, no criterion fails the part."""
    if reading.verdict == "FAIL" and reading.sensor in loud:
        return structs.replace(reading, verdict="BACKGROUND", reason="")
    return reading


def _summary(readings: Sequence[Reading], named: bool, path: Path) -> tuple[Verdict, str]:
    """Of readings that stand worst first: the worst of each criterion, each reason once."""
    verdict = readings[0].verdict
    if verdict == "PASS":
        return verdict, "Every criterion is met" + " on every sensor that it is for" * named + "."
    alike = [each for each in readings if each.verdict == verdict]
    deciding = sorted({each.criterion: each for each in alike[::-1] if each.reason}.items())
    reasons: dict[str, dict[str, None]] = {}
    for _, each in deciding:
        reasons.setdefault(each.sensor, {})[_sentence(each.reason, path)] = None
    said = [f"{name}: " * bool(name and named) + " ".join(its) for name, its in reasons.items()]
    if also := [*dict.fromkeys(each.sensor for each in alike if each.sensor not in reasons)]:
        others = joined(also) if len(also) < 3 else f"{len(also)} other sensors"
        said.append(f"Also {verdict} on {others}.")
    return verdict, " ".join(said)


def _sentence(message: str, path: Path) -> str:
    """A message about a file, without its name."""
    return message.replace(f"{path}: ", "The file ")
