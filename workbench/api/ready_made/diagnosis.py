"""The ready-made fault diagnosis."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from operator import attrgetter
from pathlib import Path

from workbench.api.arguments import ModelLike, as_model
from workbench.api.explain import explanation_figure
from workbench.api.inputs import origin_of
from workbench.api.recognition import identify
from workbench.api.scan import scan, with_event_speeds
from workbench.api.spectra import spectra
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Column, Table
from workbench.core.wording import counted, listed
from workbench.engine.clips.dataset import Data, SetupLike, Where, gather
from workbench.engine.explain.job import explain
from workbench.engine.recognition.identify import Identification
from workbench.engine.scan.naming import name_events
from workbench.engine.scan.result import Scan
from workbench.engine.scan.review import Reviewed
from workbench.plots.events import events_plot, events_table, summary
from workbench.plots.explain import neighbours_table
from workbench.plots.identification import UNKNOWN, identification_table, model_table
from workbench.project.model_file import Model
from workbench.report.document import Item, Provenance, Report, item_of
from workbench.report.provenance import only, provenance_of

LONG_S = 30.0  # a longer recording is searched for events, not named as a whole
MOST_EXPLAINED = 4
_MOST_EXAMPLES = 3
_MOST_NAMED = 10  # among the findings and in the spectra; the table has them all
_MOST_ERRORS = 5  # among the findings; the table has them all
_CAVEAT = "A name says what a sound resembles among the model's classes, not what caused it."


def diagnosis_report(
    model: ModelLike,
    data: Data,
    *,
    where: Where = (),
    setup: SetupLike = None,
    reviews: Mapping[Path, Reviewed] | None = None,
    progress: Progress = SILENT,
) -> Report:
    """What each take or each event of a long recording resembles, and the evidence for it.

    `reviews` holds the window's decisions on each recording's events.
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
    parts = [_takes(model, takes, basis, progress.part(0.05, 0.4))] if takes else []
    for clip in progress.part(0.4, 0.6).each(drives, "Scanning"):
        try:
            review = reviews.get(clip.path, Reviewed())
            parts.append(_drive(model, clip, review, basis, progress.quiet()))
        except InputError as error:
            progress.warn(str(error))
    heard = [each for part in parts for each in part.heard]
    if not heard and not drives:
        raise InputError(identify(model, takes[:1])[0].error)
    items = [item for part in parts for item in part.items]
    commonest = Counter(name for name, _ in heard).most_common(MOST_EXPLAINED)
    clearest = [next(clip for each, clip in heard if each == name) for name, _ in commonest]
    items += _evidence(model, clearest, basis, progress.part(0.6, 1))
    items.append(item_of(model_table(model), only(basis, []), " ".join(model.notes)))
    text = "\n".join([*(part.finding for part in parts), *warnings, _CAVEAT])
    return Report("Fault diagnosis", [Item("Findings", text, None, basis), *items]).coloured(
        model.classes
    )


@dataclass(frozen=True)
class _Part:
    finding: str
    items: list[Item]
    heard: list[tuple[str, Clip]]  # each sound after its name, the clearest first


def _takes(model: Model, takes: list[Clip], basis: Provenance, progress: Progress) -> _Part:
    results = identify(model, takes, progress=progress.part(0, 0.7))
    errors = [each.error for each in results if each.error]
    for error in errors[:_MOST_ERRORS]:
        progress.warn(error)
    usable = sorted((r for r in results if not r.error), key=lambda r: -(r.familiarity or 0))
    items = _take_items(results, only(basis, takes), progress.part(0.7, 1))
    return _Part(_named(results), items, [(each.label or UNKNOWN, each.clip) for each in usable])


def _reviewed_scan(clip: Clip, review: Reviewed) -> Scan | None:
    """The scan that was reviewed, whatever its sensitivity, if it was of this sound."""
    if review.scan is None:
        return None
    same = attrgetter("start_s", "end_s", "channel")
    return review.scan if same(review.scan.clip) == same(clip) else None


def _drive(
    model: Model, clip: Clip, review: Reviewed, basis: Provenance, progress: Progress
) -> _Part:
    stored = _reviewed_scan(clip, review)
    if stored and stored.clip.reading == clip.reading:
        stored = replace(stored, clip=replace(stored.clip, signals=clip.signals))
        stored = with_event_speeds(stored, progress.quiet())  # the log may have been moved
        found = review.applied(name_events(stored, model, progress))
    else:
        found = review.applied(scan(clip, model, progress=progress))
    events = sorted(found.events, key=lambda each: -each.prominence_db)
    # The model has no evidence for a name that the user has given against it.
    sounds = dict(zip(found.events, found.clips_without_speech(), strict=True))
    heard = [
        (e.label or UNKNOWN, clear)
        for e in events
        if (e.best or not e.label) and (clear := sounds[e])
    ]
    # The strongest come first, because a page has no room for an hour's events.
    table = events_table(replace(found, events=tuple(events)))
    table = replace(table, title=f"{table.title}, the most prominent first")
    shown = (events_plot(found), table) if events else ()
    tally = _tally([each.label or UNKNOWN for each in found.noises])
    finding = f"{clip.name}: {summary(found)} {tally}"
    return _Part(finding.strip(), [item_of(each, only(basis, [clip])) for each in shown], heard)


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
