"""Measurements as tables and as records for JSON."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from workbench.core.speeds import speed_columns
from workbench.core.table import Cell, Column, Table
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.result import Measurement

VERDICTS = {"pass": "PASS", "fail": "FAIL", "background": "BACKGROUND", "invalid": "INVALID"}
SUMMARY = (
    *("n10_sone", "n_max_sone", "events", "laeq_db", "lceq_db", "lzeq_db", "lafmax_db"),
    *("slope_db_per_octave", "n5_sone", "sharpness_acum", "crest_db", "roughness_asper"),
    *("prominence_db", "tone_hz", "repetition_hz", "kurtosis"),
)
_AS_STATES = {"gaps": "broken by gaps"}
_SPARE = (
    *("kurtosis", "repetition_hz", "slope_db_per_octave", "lceq_db", "n5_sone", "crest_db"),
    *("lzeq_db", "tone_hz", "prominence_db", "roughness_asper", "sharpness_acum"),
)


def spare_headings(table: Table) -> list[str]:
    """The summary's columns that a narrow view can do without, the least telling first."""
    headings = {column.heading.partition(" (")[0]: column.heading for column in table.columns}
    unit = [each.heading for each in table.columns[3:] if each.heading == "Levels in"]  # if one
    return unit + [headings[name] for key in _SPARE if (name := METRICS[key].name) in headings]


def row_names(rows: Sequence[Measurement]) -> list[str]:
    """Names that tell the rows apart: the clip's, with its folder or channel where needed."""
    names = zip(_clip_names(rows), rows, strict=True)
    return [f"{name}, {row.clip.channel}" if row.file_channels > 1 else name for name, row in names]


def _clip_names(rows: Sequence[Measurement]) -> list[str]:
    paths = {row.clip.path for row in rows}
    if len({path.name for path in paths}) == len(paths):
        return [row.clip.name for row in rows]
    return [f"{row.clip.path.parent.name}/{row.clip.name}" for row in rows]


def basis_note(rows: Sequence[Measurement]) -> str:
    """What the figures rest on: the filter, the sound field, and any lack of calibration."""
    good = [row for row in rows if not row.error]
    bands = {_band(row) for row in good}
    notes = [f"Filtered to {min(bands)}."] if len(bands) == 1 and any(bands) else []
    if len(bands) > 1:
        notes.append("Some are filtered to a band.")
    if heard := [row for row in good if "loudness" in row.analysed]:
        notes.append(f"{heard[0].sound_field.capitalize()} field.")
    if raw := sum(not row.is_calibrated for row in good):
        notes.append("Not calibrated." if raw == len(good) else "Some are not calibrated.")
    if problems := {_AS_STATES.get(each, each): None for row in good for each in row.problems}:
        notes.append(f"{'It is' if len(good) == 1 else 'Some are'} {' or '.join(problems)}.")
    return " ".join(notes)


def _band(row: Measurement) -> str:
    low, high = row.clip.low_hz, row.clip.high_hz
    if low and high:
        return f"{low:.0f}–{high:.0f} Hz"
    return f"above {low:.0f} Hz" if low else f"below {high:.0f} Hz" if high else ""


def measurement_table(rows: Sequence[Measurement], keys: Sequence[str] = SUMMARY) -> Table:
    """A row a channel. Metrics that no row has are left out."""
    metrics = [METRICS[key] for key in keys if any(r.values.get(key) is not None for r in rows)]
    if all(row.unit == "FS" for row in rows if not row.error):
        metrics = [replace(m, unit="dBFS") if m.is_level else m for m in metrics]
    remarks = [_remark(row) for row in rows]
    columns: list[tuple[Column, Sequence[Cell]]] = [
        (Column("Recording"), _clip_names(rows)),
        (Column("Channel"), [row.clip.channel for row in rows]),
    ]
    if any(row.judgement for row in rows):
        tip = "BACKGROUND: the rig is too loud for a valid test. Empty: another kind of sensor"
        columns.append((Column("Verdict", tip=tip), [_verdict(row) for row in rows]))
    columns += speed_columns(rows)
    columns += [
        (Column(m.heading, m.number_format, m.about), [row.values.get(m.key) for row in rows])
        for m in metrics
    ]
    units = [None if row.error else row.reference.level_unit for row in rows]
    place = 2 if len(set(units) - {None}) > 1 else len(columns)  # in view, if the rows differ
    columns.insert(place, (Column("Levels in", tip="dBFS: the channel is not calibrated"), units))
    if any(remarks):
        columns.append((Column("Remarks"), remarks))
    headings, cells = zip(*columns, strict=True)
    clips = [None if row.error else row.clip for row in rows]
    return Table("Measurements", headings, list(zip(*cells, strict=True)), clips, basis_note(rows))


def measurement_record(row: Measurement) -> dict[str, Any]:
    """A row for JSON. Levels without a calibration are null, and stand under `uncalibrated`."""
    values = {key: row.values.get(key) for key in METRICS}
    raw = {key: values[key] for key in METRICS if METRICS[key].is_level and not row.is_calibrated}
    record = {
        "file": row.clip.file or str(row.clip.path),
        "channel": row.clip.channel or None,
        **values,
        **dict.fromkeys(raw),
        "level_unit": None if row.error else row.reference.level_unit,
        "uncalibrated": raw if raw and not row.error else None,
        "problems": list(row.problems),
    }
    record |= {
        name: value
        for name in ("start_s", "end_s", "low_hz", "high_hz")
        if (value := getattr(row.clip, name)) is not None
    }
    if row.clip.span:
        record |= {"rpm": row.rpm, "speed_kmh": row.speed_kmh}
    if row.judgement:
        record |= {"verdict": _verdict(row), "reason": row.judgement.reason}
    return record | ({"error": row.error} if row.error else {})


def _verdict(row: Measurement) -> str | None:
    return VERDICTS[row.judgement.outcome] if row.judgement else None


def _remark(row: Measurement) -> str:
    reason = row.judgement.reason if row.judgement and row.judgement.outcome != "pass" else ""
    return row.error or reason or ", ".join(row.problems).capitalize()
