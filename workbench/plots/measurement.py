"""Plots of measurements. One measurement is drawn in full, and several are overlaid."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.units import reference
from workbench.core.wording import counted
from workbench.drawing.spec import Axis, ColourBar, Image, Line, Mark, Plot, Points, Role, Rule
from workbench.dsp.meters.loudness import BARK
from workbench.dsp.meters.prominence import HIGHEST_HZ, LOWEST_HZ, criterion_db
from workbench.dsp.meters.traces import Trace
from workbench.dsp.weighting import Weighting, weighting_power
from workbench.engine.measure.limits import Measurements
from workbench.engine.measure.metrics import METRICS, telling_kurtosis
from workbench.engine.measure.profile import LimitProfile
from workbench.engine.measure.result import Measurement
from workbench.engine.settings import about
from workbench.plots.measurement_tables import basis_note, row_names

Weighted = Annotated[
    Weighting, about("A follows the ear at low levels, C at high levels, and Z is flat")
]

MAX_OVERLAID = 8
_LEVEL_RANGE_DB = 90  # under the highest level; a decay into digital silence has no end
_TIME = Axis("Time", "s")
_FREQUENCY = Axis("Frequency", "Hz", "log")


def level_plot(rows: Measurements, weighting: Weighted = "A") -> Plot:
    """The Fast level over time and, for one measurement, the Slow level and the Leq."""
    shown = _Shown(rows, "levels", same_unit=True)
    marks: list[Mark] = [
        shown.line(at, *_in_db(row, levels[weighting].fast), alone="Fast")
        for at, row, levels in shown
    ]
    prefix = f"l{weighting.lower()}"
    if shown.only:
        slow = _in_db(shown.only, shown.results[0][weighting].slow)
        marks.append(Line(*slow, "Slow", 1, clip=shown.only.clip))
        marks += _value_rules(shown.only, f"{prefix}eq_db")
    drawn = [k for k in METRICS if k.startswith(prefix) and METRICS[k].is_level and "peak" not in k]
    y = Axis(f"{weighting}-weighted level", shown.rows[0].reference.level_unit)
    if (profile := rows.profile) and reference(profile.unit).text == shown.rows[0].reference.text:
        marks += limit_rules(rows.profile, drawn)
    heights = np.concatenate([np.ravel(m.y) for m in marks if isinstance(m, Line)])
    if np.ptp(heights) < 1 and not profile:  # a calibrator's tone must look as steady as it is
        y = replace(y, limits=(float(heights.mean()) - 5, float(heights.mean()) + 5))
    return shown.plot("Level" if shown.only else "Fast level", _TIME, y, marks)


def loudness_plot(rows: Measurements) -> Plot:
    """Loudness over time. N10 comes with the peak and the event count, as it misses rare events."""
    shown = _Shown(rows, "loudness")
    shown.names = [f"{shown.names[at]}: {rattle_summary(row)}" for at, row, _ in shown]
    marks: list[Mark] = [
        shown.line(at, found.trace.times_s(row.start_s), found.trace.values)
        for at, row, found in shown
    ]
    title = "Loudness"
    if row := shown.only:
        marks += _value_rules(row, "n10_sone")
        title += f": {rattle_summary(row)}"
    marks += limit_rules(rows.profile, [key for key in METRICS if key.endswith("_sone")])
    return shown.plot(title, _TIME, _from_zero("Loudness", "sone", marks), marks)


def rattle_summary(row: Measurement) -> str:
    """N10, the peak and the event count, as far as they are known."""
    metrics = (METRICS[key] for key in ("n10_sone", "n_max_sone"))
    parts = [
        f"{m.name} {m.typeset(v)}" for m in metrics if (v := row.values.get(m.key)) is not None
    ]
    if (events := row.values.get("events")) is not None:
        parts.append(counted(int(events), "event"))
    return ", ".join(parts)


def specific_loudness_plot(rows: Measurements) -> Plot:
    """Where along the ear the stationary loudness arises."""
    shown = _Shown(rows, "loudness")
    marks = [
        replace(shown.line(at, BARK, found.steady.specific), filled=bool(shown.only))
        for at, _, found in shown
    ]
    x = Axis("Critical-band rate", "Bark", limits=(0, 24))
    y = _from_zero("Specific loudness", "sone/Bark", marks)
    return shown.plot(shown.titled("Specific loudness", "n_sone", "sharpness_acum"), x, y, marks)


def loudness_map_plot(rows: Measurements) -> Plot:
    """The first measurement's specific loudness over time."""
    shown = _Shown(rows, "loudness", most=1)
    pattern, start_s = shown.results[0].pattern, shown.rows[0].start_s
    bar = ColourBar("Specific loudness", "sone/Bark", (0, max(float(pattern.values.max()), 0.01)))
    end_s = start_s + pattern.step_s * len(pattern.values)
    image = Image(pattern.values.T, (start_s, end_s), (0, 24), bar)
    y = Axis("Critical-band rate", "Bark")
    return shown.plot("Specific loudness over time", _TIME, y, [image])


def third_octave_plot(rows: Measurements, weighting: Weighted = "Z") -> Plot:
    """The level in each third-octave band."""
    shown = _Shown(rows, "bands", same_unit=True)
    marks = []
    for at, _, found in shown:
        level_db = _db(found.power * weighting_power(found.bands.centres_hz, weighting))
        marks.append(replace(shown.line(at, found.bands.edges_hz, level_db), steps=True))
    y = Axis(f"{weighting}-weighted level", shown.rows[0].reference.level_unit)
    return shown.plot("Third-octave levels", _FREQUENCY, y, marks)


def kurtosis_plot(rows: Measurements) -> Plot:
    """Which third-octave bands hold impacts."""
    shown = _Shown(rows, "bands")
    marks: list[Mark] = [
        replace(shown.line(at, found.bands.edges_hz, telling_kurtosis(found)), steps=True)
        for at, _, found in shown
    ]
    marks += [Rule("y", 3, "Gaussian noise", Role.MUTED), *limit_rules(rows.profile, ["kurtosis"])]
    return shown.plot("Band kurtosis", _FREQUENCY, Axis("Kurtosis", scale="log"), marks)


def envelope_plot(rows: Measurements) -> Plot:
    """The envelope spectrum, whose first line is a rattle's repetition rate."""
    shown = _Shown(rows, "envelope")
    marks: list[Mark] = [
        shown.line(at, found.frequency_hz[2:], 100 * found.depth[2:]) for at, _, found in shown
    ]
    y, first = _from_zero("Modulation depth", "%", marks), shown.results[0]
    if shown.only and first.repetition_hz:
        text = f"Repeats at {first.repetition_hz:.1f} Hz"
        marks.insert(0, Rule("x", first.repetition_hz, text, Role.MUTED))
    title = f"Envelope spectrum above {first.low_hz:g} Hz"
    return shown.plot(title, Axis("Modulation frequency", "Hz", "log"), y, marks)


def roughness_plot(rows: Measurements) -> Plot:
    """Roughness over time, at the middle of each frame."""
    shown = _Shown(rows, "roughness")
    marks: list[Mark] = [
        shown.line(at, found.trace.times_s(row.start_s + 0.1), found.trace.values)
        for at, row, found in shown
    ]
    if shown.only:
        marks += _value_rules(shown.only, "roughness_asper", "Mean")
    marks += limit_rules(rows.profile, ["roughness_asper"])
    return shown.plot("Roughness", _TIME, _from_zero("Roughness", "asper", marks), marks)


def prominence_plot(rows: Measurements) -> Plot:
    """Each tone's prominence ratio, against the criterion of ECMA-418-1."""
    shown = _Shown(rows, "tones")
    corners_hz = np.array([LOWEST_HZ, 1000, HIGHEST_HZ])
    marks: list[Mark] = [
        Line(corners_hz, criterion_db(corners_hz), "Prominent above", Role.MUTED, "dashed")
    ]
    for at, row, tones in shown:
        hz, ratio_db = np.reshape([(t.frequency_hz, t.ratio_db) for t in tones], (-1, 2)).T
        tips = [f"{tone.frequency_hz:.0f} Hz, {tone.ratio_db:.1f} dB" for tone in tones]
        name = "Tones" if shown.only else shown.names[at]
        marks.append(Points(hz, ratio_db, name, at, size=7, tips=tips, clips=[row.clip] * len(hz)))
    marks += limit_rules(rows.profile, ["prominence_db"])
    title = "Prominence ratio" + (": no tones" if not any(shown.results) else "")
    return shown.plot(title, _FREQUENCY, _from_zero("Prominence ratio", "dB", marks), marks)


def limit_rules(profile: LimitProfile | None, drawn: Sequence[str]) -> list[Mark]:
    """A profile's limit and allowed background, where the axis shows their metrics."""
    rules: list[Mark] = []
    if profile and profile.metric in drawn:
        text = f"Limit of {profile.limit_metric.name}: "
        text += profile.limit_metric.typeset(profile.limit)
        rules.append(Rule("y", profile.limit, text, Role.BAD))
    if profile and profile.background is not None and profile.background_metric.key in drawn:
        text = f"Allowed background: {profile.background_metric.typeset(profile.background)}"
        rules.append(Rule("y", profile.background, text, Role.WARNING, "dotted"))
    return rules


class _Shown:
    """The measurements that have one analysis, as many as can be told apart."""

    def __init__(
        self, rows: Measurements, analysis: str, same_unit: bool = False, most: int = MAX_OVERLAID
    ) -> None:
        usable = [row for row in rows if getattr(row.details, analysis, None) is not None]
        asked = rows.origin.settings
        if not (usable or asked.get("everything") or analysis in asked.get("analyses", [analysis])):
            raise InputError("This plot needs another analysis. Measure with everything=True.")
        if not usable:
            raise InputError(_why_not(rows[0], analysis))
        if same_unit:
            usable = [row for row in usable if row.reference.text == usable[0].reference.text]
        self.rows = usable[:most]
        self.results = [getattr(row.details, analysis) for row in self.rows]
        self.names = row_names(self.rows)
        self.only = self.rows[0] if len(self.rows) == 1 else None
        left_out = (
            f"Shows {len(self.rows)} of {len(rows):,} channels."
            if len(self.rows) < len(rows)
            else ""
        )
        subject = f"{self.names[0]}." if self.only else ""
        self._note = " ".join(filter(None, [subject, left_out, basis_note(self.rows)]))

    def __iter__(self) -> Iterator[tuple[int, Measurement, Any]]:
        return zip(range(len(self.rows)), self.rows, self.results, strict=True)

    def line(self, at: int, x: Array, y: Array, alone: str = "") -> Line:
        return Line(x, y, alone if self.only else self.names[at], at, clip=self.rows[at].clip)

    def titled(self, title: str, *keys: str) -> str:
        values = self.only.values if self.only else {}
        parts = [METRICS[key].typeset(v) for key in keys if (v := values.get(key)) is not None]
        return f"{title}: {', '.join(parts)}" if parts else title

    def plot(self, title: str, x: Axis, y: Axis, marks: Sequence[Mark]) -> Plot:
        return Plot(title, x, y, marks, self._note)


def _why_not(row: Measurement, analysis: str) -> str:
    if row.error:
        return row.error
    if analysis not in ("loudness", "roughness") or row.is_sound:
        return f"{row.clip.name}: is too short or too narrow in band for this plot. Choose another."
    if row.is_calibrated:
        return f"{row.clip.name}: is in {row.unit} and has no {analysis}. Choose a microphone."
    return f"{row.clip.name}: has no calibration, and so no {analysis}. Calibrate it."


def _db(mean_squares: Array) -> Array:
    level_db = 10 * np.log10(np.maximum(mean_squares, 1e-20))
    return np.maximum(level_db, level_db.max() - _LEVEL_RANGE_DB)


def _in_db(row: Measurement, trace: Trace) -> tuple[Array, Array]:
    return trace.times_s(row.start_s), _db(trace.values)


def _value_rules(row: Measurement, key: str, name: str = "") -> list[Mark]:
    value, metric = row.values.get(key), METRICS[key]
    if value is None:
        return []
    return [Rule("y", value, f"{name or metric.name} {metric.typeset(value)}", Role.MUTED)]


def _from_zero(label: str, unit: str, marks: Sequence[Mark]) -> Axis:
    tops = [mark.y.max(initial=0) for mark in marks if isinstance(mark, Line | Points)]
    tops += [mark.value for mark in marks if isinstance(mark, Rule)]
    return Axis(label, unit, limits=(0, 1.1 * max(0.1, *map(float, tops))))
