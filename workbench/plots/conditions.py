"""Recognised conditions, and the timeline of a long recording."""

from collections import defaultdict
from collections.abc import Sequence

from workbench.core.table import Cell, Column, Table
from workbench.drawing.spec import Axis, Colour, Figure, Plot, Role, Span
from workbench.engine.studies.conditions import WAYS, ConditionStudy
from workbench.engine.studies.rounds import ALL
from workbench.engine.studies.timeline import Timeline
from workbench.plots.evaluation import confusion_cells
from workbench.plots.identification import UNKNOWN
from workbench.plots.score_scale import score_format

_SEPARATOR = " › "


def conditions_plot(study: ConditionStudy) -> Plot:
    """Each stated condition against the recognised one."""
    names, found = study.conditions, defaultdict(list)
    for clip, *pair in zip(study.clips, study.stated, study.recognised, strict=True):
        found[tuple(pair)].append(clip)
    clips = [[found[stated, recognised] for recognised in names] for stated in names]
    return Plot(
        f"Conditions recognised: {study.overall.recognised:.1%}",
        Axis("Recognised", categories=names),
        Axis("Stated", categories=names, inverted=True),
        [confusion_cells(clips, "Share of the stated condition")],
        f"{len(study.clips):,} recordings, tested by {study.protocol}.",
        square=True,
    )


def conditions_table(study: ConditionStudy) -> Table:
    """Recognition and verification under each node of the tree."""
    tips = (
        "With the models of the stated condition",
        "With the models of the recognised condition",
        "With one model a class for all conditions",
    )
    columns = (
        Column("Branch"),
        Column("Recordings"),
        Column("Recognised (%)", ".1f", "Those placed in this branch"),
        *(Column(f"EER, {way} (%)", ".2f", tip) for way, tip in zip(WAYS, tips, strict=True)),
    )
    branches = (study.overall, *study.branches)
    rows = [
        (
            "· " * (len(each.path) - 1) + each.path[-1] if each.path else ALL,
            each.recordings,
            100 * each.recognised,
            *(None if eer is None else 100 * eer for eer in each.eers.values()),
        )
        for each in branches
    ]
    note = f"Scorer {study.scorer}, with the condition given, recognised or pooled."
    return Table("Conditions", columns, rows, [each.example for each in branches], note)


def timeline_figure(timeline: Timeline) -> Figure:
    """A lane for each condition above a lane for each vehicle."""
    legs = timeline.legs
    vehicles = [(leg.best, leg.best if leg.label else Role.MUTED) for leg in legs]
    plots = [_lanes(timeline, "Vehicle", vehicles)]
    if any(leg.condition for leg in legs):
        plots.insert(0, _lanes(timeline, "Condition", [(g.condition, Role.ACCENT) for g in legs]))
    note = f"Model {timeline.model}."
    if not all(leg.label for leg in legs):
        note += " Grey: the closest vehicle, but under its threshold."
    heights = [len(plot.y.categories) + 3 for plot in plots]
    return Figure(f"Timeline of {timeline.clip.name}", plots, 1, note, True, heights)


def _lanes(timeline: Timeline, title: str, values: Sequence[tuple[str, Colour]]) -> Plot:
    lanes = {name: lane for lane, name in enumerate(dict.fromkeys(name for name, _ in values))}
    spans = [
        Span((c.start_s or 0, c.end_s or 0), (lane - 0.4, lane + 0.4), colour=colour, clip=c)
        for leg, (name, colour) in zip(timeline.legs, values, strict=True)
        for c, lane in [(leg.clip, lanes[name])]
    ]
    x = Axis("Time", "s", limits=(spans[0].x[0], spans[-1].x[1]))
    return Plot("", x, Axis(title, categories=list(lanes), inverted=True), spans)


def timeline_table(timeline: Timeline) -> Table:
    """A row for each leg."""
    form = score_format([g.score for g in timeline.legs], [g.threshold for g in timeline.legs])
    columns = (
        Column("Start (s)", ".2f"),
        Column("End (s)", ".2f"),
        Column("Condition"),
        Column("Vehicle", tip="Unknown when the closest is under its threshold"),
        Column("Closest"),
        Column("Score", form),
        Column("Threshold", form),
        Column("Branch"),
    )
    rows: list[tuple[Cell, ...]] = [
        (
            *(float(record[key]) for key in ("start_s", "end_s")),
            *(leg.condition, leg.label or UNKNOWN, leg.best, leg.score, leg.threshold),
            _SEPARATOR.join(leg.path[:-1]),
        )
        for leg, record in zip(timeline.legs, timeline.records(), strict=True)
    ]
    note = f"Model {timeline.model}, on {timeline.channel}."
    return Table("Timeline", columns, rows, [leg.clip for leg in timeline.legs], note)
