"""A rig test's tables, and its loudness or level over time."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.core.table import Cell, Column, Table
from workbench.core.units import reference
from workbench.core.wording import with_minus
from workbench.drawing.spec import Axis, Line, Mark, Plot, Role, Rule
from workbench.engine.measure.metrics import METRICS, Metric
from workbench.engine.rig.procedure import Criterion, Procedure
from workbench.engine.rig.result import Curve, Findings, Reading, Record

MEANINGS = {
    "PASS": "The part meets the procedure.",
    "FAIL": "The part does not meet the procedure.",
    "BACKGROUND": "No verdict on the part: the rig itself is too loud.",
    "INVALID": "No verdict on the part: the recording cannot be judged.",
}
NOT_JUDGED = "Not judged"
_MOST_CURVES = 8
_LEAST_RANGE_DB = 5.0  # a steady level must look steady
_ABSENT = "None found"  # of a tone or a repetition
_EMPTY_TIP = "The same figure on the same sensor, without a part"


def figure_text(metric: Metric, value: float | None, limit: float | None = None) -> str:
    """A figure with enough decimals to show on which side of its limit it is."""
    if value is None:
        return "–"
    texts = (metric.number(value), *(f"{value:.{decimals}f}" for decimals in range(2, 10)))
    fair = (t for t in texts if limit is None or (float(t) > limit) == (value > limit))
    return with_minus(next(fair, repr(value)))


def limit_text(metric: Metric, limit: float) -> str:
    """A limit, which is never rounded."""
    text = metric.number(limit)
    return with_minus(text if float(text) == limit else f"{limit:.10g}")


def criteria_table(procedure: Procedure, findings: Findings | None = None) -> Table:
    """Each criterion's limit, and the sensor that decides it. Without findings, only limits."""
    rows = []
    for place, criterion in enumerate(procedure.criteria):
        metric, worst = METRICS[criterion.metric], findings.worst(place) if findings else None
        limit = f"≤ {limit_text(metric, criterion.limit)} {_unit(criterion)}".strip()
        row: dict[str, Cell] = {"Criterion": _short(procedure, criterion), "Limit": limit}
        if findings:
            row["Measured"] = _with_unit(metric, worst.value if worst else None, criterion.limit)
            if worst and worst.verdict == "PASS" and worst.value is None:
                row["Measured"] = _ABSENT
            if len(findings.calibrations) > 1:
                row["Worst sensor"] = worst.sensor if worst else "–"
            if procedure.empty_rig:
                empty = worst.empty_rig if worst else None
                row["Empty rig"] = _with_unit(metric, empty, criterion.limit)
        if any(each.background is not None for each in procedure.criteria):
            row["Background"] = _background(criterion, place, findings)
        if findings:
            row["Verdict"] = worst.verdict if worst else "INVALID"
        rows.append(row)
    tips = {"Empty rig": _EMPTY_TIP, "Background": "The empty rig's, and the most that is allowed"}
    columns = [Column(heading, tip=tips.get(heading, "")) for heading in rows[0]]
    return Table(
        ", ".join(filter(None, ("Criteria", procedure.band))),
        columns,
        [tuple(row.values()) for row in rows],
    )


def sensor_table(procedure: Procedure, findings: Findings) -> Table:
    """Every sensor's calibration, and its figure for each criterion that is for it."""
    rows = []
    for sensor, calibration in findings.calibrations.items():
        readings = (findings.worst(place, sensor) for place in range(len(procedure.criteria)))
        cells = map(_sensor_cell, procedure.criteria, readings)
        worst = findings.worst(sensor=sensor)
        rows.append((sensor, calibration, *cells, worst.verdict if worst else NOT_JUDGED))
    headings = (
        "Sensor",
        "Calibration",
        *(_heading(procedure, c) for c in procedure.criteria),
        "Verdict",
    )
    return Table("Sensors", [*map(Column, headings)], rows)


def results_table(records: Sequence[Record], procedure: Procedure, brief: bool = False) -> Table:
    """A row for each test, with its worst figure for each of a procedure's criteria."""
    criteria = procedure.criteria
    columns = [
        *map(Column, ("No.", "Part", "Verdict")),
        Column("Test", tip="2 or more is a retest of the same part"),
        *(Column(_heading(procedure, each, brief), _format(each)) for each in criteria),
        *map(Column, ("Date", "Operator", "Reason", "Procedure", "Procedure's fingerprint")),
        *map(Column, ("Take", "Certificate", "SHA-256")),
    ]
    rows = []
    for each in records:
        own = {c.title: each.findings.worst(at) for at, c in enumerate(each.procedure.criteria)}
        values = (worst.value if (worst := own.get(c.title)) else None for c in criteria)
        rows.append(
            (
                *(each.number, each.part, each.findings.verdict, each.test, *values),
                *(each.date[:19].replace("T", " "), each.operator, each.findings.reason),
                *(each.procedure.name, each.procedure.revision),
                *(each.take, each.certificate, each.sha256),
            )
        )
    return Table("Tests", columns, rows)


def curves_plot(procedure: Procedure, findings: Findings, curves: Sequence[Curve]) -> Plot:
    """The loudness, or else the level, on each sensor, under the limits that are in its terms."""
    first = min(curves, key=lambda each: each.unit != "sone")
    kind = (first.metric, first.unit, first.band)
    alike = {each.sensor: each for each in curves if (each.metric, each.unit, each.band) == kind}
    worst_first = dict.fromkeys(each.sensor for each in findings.readings if each.sensor in alike)
    shown = [each for each in alike.values() if each.sensor in [*worst_first][:_MOST_CURVES]]
    marks: list[Mark] = [
        Line(each.times_s, each.values, each.sensor * (len(shown) > 1), place, width=1.0)
        for place, each in enumerate(shown)
    ]
    drawn = METRICS[first.metric]
    for criterion in procedure.criteria:
        metric = METRICS[criterion.metric]
        is_alike = metric.unit == drawn.unit and metric.background == drawn.background
        if metric.unit != "sone":
            is_alike &= metric.is_level and "peak" not in metric.key
            is_alike &= reference(criterion.unit).level_unit == first.unit
        if is_alike and criterion.band == first.band:
            text = f"Limit of {metric.name}: {limit_text(metric, criterion.limit)} {metric.unit}"
            marks.append(Rule("y", criterion.limit, text, Role.BAD))
    name = "Loudness" if first.unit == "sone" else f"{drawn.name[1]}-weighted Fast level"
    y = Axis(name if first.unit == "sone" else drawn.name[:3], first.unit)
    heights = [each.value for each in marks if isinstance(each, Rule)]
    heights += [float(end) for each in shown for end in (each.values.min(), each.values.max())]
    lowest, highest = min(heights), max(heights)
    if first.unit == "sone":
        y = replace(y, limits=(0, 1.2 * max(highest, 0.1)))
    elif highest - lowest < _LEAST_RANGE_DB:
        y = replace(y, limits=(highest - _LEAST_RANGE_DB, highest + _LEAST_RANGE_DB))
    return Plot(f"{name} {first.band}".strip(), Axis("Time", "s"), y, marks)


def _unit(criterion: Criterion) -> str:
    metric = METRICS[criterion.metric]
    return reference(criterion.unit).level_unit if metric.is_level else metric.unit


def _short(procedure: Procedure, criterion: Criterion) -> str:
    """Its title, without a band that all the criteria share."""
    return criterion.title.removesuffix(procedure.band).strip()


def _heading(procedure: Procedure, criterion: Criterion, brief: bool = True) -> str:
    title = _short(procedure, criterion) if brief else criterion.title
    return f"{title} ({unit})" if (unit := METRICS[criterion.metric].unit) else title


def _format(criterion: Criterion) -> str:
    return ".0f" if criterion.metric == "events" else METRICS[criterion.metric].number_format


def _with_unit(metric: Metric, value: float | None, limit: float) -> str:
    return f"{figure_text(metric, value, limit)} {metric.unit * (value is not None)}".strip()


def _background(criterion: Criterion, place: int, findings: Findings | None) -> str:
    if (allowed := criterion.background) is None:
        return ""
    quiet = METRICS[METRICS[criterion.metric].background]
    own = (
        (each.background for each in findings.readings if each.criterion == place)
        if findings
        else ()
    )
    most = max((each for each in own if each is not None), default=None)
    limit = limit_text(quiet, allowed)
    if most is None:
        return f"{quiet.name} ≤ {limit} {quiet.unit}"
    return f"{quiet.name} {figure_text(quiet, most, allowed)} {quiet.unit} (limit {limit})"


def _sensor_cell(criterion: Criterion, reading: Reading | None) -> str:
    if reading is None:
        return ""
    if reading.verdict == "PASS" and reading.value is None:
        return _ABSENT
    text = figure_text(METRICS[criterion.metric], reading.value, criterion.limit)
    return (
        f"{text} (over)" if reading.value is not None and reading.value > criterion.limit else text
    )
