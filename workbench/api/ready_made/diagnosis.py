"""The ready-made fault diagnosis."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest
from operator import attrgetter
from pathlib import Path
from typing import Any

from workbench.api.arguments import ModelLike, as_model
from workbench.api.explain import explanation_figure
from workbench.api.faults import faults
from workbench.api.inputs import origin_of
from workbench.api.ready_made.faults import faults_report
from workbench.api.recognition import identify
from workbench.api.spectra import spectra
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Column, Table
from workbench.core.wording import counted, listed
from workbench.engine.clips.dataset import Data, SetupLike, Where, gather
from workbench.engine.explain.job import explain
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.review import reviewed
from workbench.engine.recognition.identify import Identification
from workbench.engine.scan.result import Scan
from workbench.engine.scan.review import Reviewed
from workbench.plots.explain import neighbours_table
from workbench.plots.identification import UNKNOWN, identification_table, model_table
from workbench.plots.plan import Plan
from workbench.project.model_file import Model
from workbench.report.document import Item, Placing, Provenance, Report, item_of
from workbench.report.provenance import only, provenance_of

LONG_S = 30.0  # a longer recording is searched for faults, not named as a whole
MOST_EXPLAINED = 4
_MOST_EXAMPLES = 3
_MOST_NAMED = 10  # among the findings and in the spectra; the table has them all
_MOST_ERRORS = 5  # among the findings; the table has them all
_TITLE = "Fault diagnosis"
_CAVEAT = "A name says what a sound resembles among the model's classes, not what caused it."


def diagnosis_report(
    model: ModelLike,
    data: Data,
    *,
    where: Where = (),
    setup: SetupLike = None,
    reviews: Mapping[Path, Reviewed] | None = None,
    review: Review | None = None,
    plan: Plan | None = None,
    progress: Progress = SILENT,
) -> Report:
    """What each take resembles and the evidence for it, and the faults of any long recording.

    `reviews` holds the window's decisions on each recording's events, and `review` those on faults.
    """
    model, clips, reviews = as_model(model), gather(data, where, setup=setup), reviews or {}
    progress, warnings = progress.noting()
    basis = provenance_of(origin_of(data=clips, model=model), progress=progress.part(0, 0.05))
    lengths_s = {each.path: each.duration_s or 0 for each in basis.sources}
    is_long = [
        (clip.end_s or lengths_s[str(clip.path)]) - (clip.start_s or 0) > LONG_S
        or _reviewed_scan(clip, reviews.get(clip.path, Reviewed())) is not None
        for clip in clips
    ]
    takes = [clip for clip, long in zip(clips, is_long, strict=True) if not long]
    drives = [clip for clip, long in zip(clips, is_long, strict=True) if long]
    share = 0.05 + 0.95 * (0.5 if takes and drives else bool(takes))
    items: list[Item] = []
    if takes:
        part = progress.part(0.05, share)
        items = _of_takes(model, takes, only(basis, takes), bool(drives), part, warnings)
    if not drives:
        return Report(_TITLE, items).coloured(model.classes)
    scans = (_reviewed_scan(clip, reviews.get(clip.path, Reviewed())) for clip in drives)
    sensitivity: Any = next((each.sensitivity for each in scans if each), "") or "normal"
    progress, said = progress.part(share, 1), len(warnings)
    try:
        found = faults.run(
            drives, model, sensitivity=sensitivity, must_read=False, progress=progress.part(0, 0.9)
        )
    except InputError as error:
        if not items:
            raise
        progress.warn(str(error))
        items[0] = replace(items[0], caption=f"{items[0].caption}\n{error}")
        return Report(_TITLE, items).coloured(model.classes)
    found = reviewed(found, review or Review(), reviews)
    report = faults_report(found, plan=plan, progress=progress.part(0.9, 1))
    left_out = [Item("Left out", "\n".join(warnings[said:]))] * (len(found.drives) < len(drives))
    items = [*report.items, *left_out, *_on_new_page(items)]
    return replace(report, title=_TITLE, items=items).coloured(model.classes)


def _on_new_page(items: list[Item]) -> list[Item]:
    first = [
        replace(item, title="Short takes", placing=Placing(new_page=True)) for item in items[:1]
    ]
    return [*first, *items[1:]]


def _of_takes(
    model: Model,
    takes: list[Clip],
    basis: Provenance,
    has_drives: bool,
    progress: Progress,
    warnings: list[str],
) -> list[Item]:
    """The findings, each take's name, and the evidence for the commonest names."""
    results = identify(model, takes, progress=progress.part(0, 0.3))
    errors = [each.error for each in results if each.error]
    if len(errors) == len(results) and not has_drives:
        raise InputError(errors[0])
    for error in errors[:_MOST_ERRORS]:
        progress.warn(error)
    items = _take_items(results, basis, progress.part(0.3, 0.5))
    usable = sorted((r for r in results if not r.error), key=lambda r: -(r.familiarity or 0))
    heard = [(each.label or UNKNOWN, each.clip) for each in usable]
    commonest = Counter(name for name, _ in heard).most_common(MOST_EXPLAINED)
    clearest = [next(clip for each, clip in heard if each == name) for name, _ in commonest]
    items += _evidence(model, clearest, basis, progress.part(0.5, 1))
    items.append(item_of(model_table(model), only(basis, []), " ".join(model.notes)))
    return [Item("Findings", "\n".join([_named(results), *warnings, _CAVEAT]), None, basis), *items]


def _reviewed_scan(clip: Clip, review: Reviewed) -> Scan | None:
    """The scan that was reviewed, whatever its sensitivity, if it was of this sound."""
    if review.scan is None:
        return None
    same = attrgetter("start_s", "end_s", "channel")
    return review.scan if same(review.scan.clip) == same(clip) else None


def _tally(names: Sequence[str]) -> str:
    counts = Counter(names)
    unknown = counts.pop(UNKNOWN, 0)
    named = listed([f"“{name}” ({count})" for name, count in counts.most_common()], _MOST_NAMED)
    parts = [f"Resembling {named}."] if named else []
    if unknown:
        parts.append(f"Like no known class: {unknown}.")
    return " ".join(parts)


def _named(results: Sequence[Identification]) -> str:
    names = [each.label or UNKNOWN for each in results if not each.error]
    bad = len(results) - len(names)
    text = f"{counted(len(results), 'take')}. {_tally(names)}"
    return f"{text} Unusable: {bad}." if bad else text


def _closest_only(table: Table) -> Table:
    """Without the second and third class and their figures, the table fits a page."""
    later = [at for at, column in enumerate(table.columns) if column.heading in ("Second", "Third")]
    dropped = {*later, *(at + 1 for at in later)}
    return table.only(at for at in range(len(table.columns)) if at not in dropped)


def _take_items(
    results: Sequence[Identification], basis: Provenance, progress: Progress
) -> list[Item]:
    groups: dict[str, list[Clip]] = {}
    for each in results:
        if not each.error:
            groups.setdefault(each.label or UNKNOWN, []).append(each.clip)
    items = [item_of(_closest_only(identification_table(results)), basis)]
    if groups:
        drawn = sorted(nlargest(_MOST_NAMED, groups, lambda name: len(groups[name])))
        figure = spectra({name: groups[name] for name in drawn}, progress=progress).figure()
        which = (
            "by result" if len(drawn) == len(groups) else f"for the {len(drawn)} commonest results"
        )
        items.append(replace(item_of(figure, basis), title=f"Mean spectra of the takes, {which}"))
    return items


def _evidence(model: Model, clips: list[Clip], basis: Provenance, progress: Progress) -> list[Item]:
    """A figure for each sound, and one table of their nearest training examples."""
    items, tables = [], {}
    for clip in progress.each(clips, "Explaining"):
        try:
            found = explain(model, clip, progress=progress.quiet())
            figure = explanation_figure(found, progress.quiet())
        except InputError as error:
            progress.warn(str(error))
            continue
        sound = ", ".join(filter(None, [clip.name, clip.channel]))
        title = f"{sound}: {found.result.label or UNKNOWN}"
        items.append(Item(title, found.sentence, figure, only(basis, [clip])))
        if nearest := found.neighbours[:_MOST_EXAMPLES]:
            tables[sound] = neighbours_table(replace(found, neighbours=nearest))
    if not tables:
        return items
    columns = [Column("Sound"), *next(iter(tables.values())).columns]
    rows = [[name, *row] for name, table in tables.items() for row in table.rows]
    sounds = [clip for table in tables.values() for clip in table.clips]
    table = Table("Nearest training examples", columns, rows, sounds)
    return [*items, item_of(table, only(basis, clips))]
