"""The report of a drive's faults, or of a repair, that can be sent as it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.api.arguments import ModelLike
from workbench.api.faults import compare, faults
from workbench.api.ready_made import fault_words as words
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.core.wording import capital
from workbench.drawing.spec import Figure, Plot, as_figure
from workbench.engine.clips.dataset import Data, SetupLike
from workbench.engine.faults.examples import Examples, examples_of
from workbench.engine.faults.place import Location
from workbench.engine.faults.result import Comparison, Fault, Faults, Verdict
from workbench.plots import fault_detail as detail
from workbench.plots import fault_verdicts as verdicts
from workbench.plots import faults as overview
from workbench.plots.faults import MOST_DRAWN, Numbered, colour_of
from workbench.plots.plan import Plan
from workbench.report.document import Item, Placing, Provenance, Report
from workbench.report.output import checked_path, save_report
from workbench.report.provenance import provenance_of
from workbench.report.sounds import without_noise
from workbench.report.template import TemplateLike, as_template

_PAGE, _BELOW = Placing(new_page=True), Placing()
_READ, _SHEETS = Placing(outlets=("pages", "browser")), Placing(outlets=("sheets",))
_UNPRINTED, _PLAYED = Placing(outlets=("browser", "sheets")), Placing(outlets=("browser",))


def faults_report(
    data: Faults | Comparison | Data,
    after: Data = (),
    model: ModelLike | None = None,
    *,
    template: TemplateLike = None,
    plan: Plan | None = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Report:
    """The faults of some drives, or with drives `after` a repair, what became of each.

    `data` may also be the result of `faults` or `compare`, as a review has left it.
    """
    template = as_template(template)
    if isinstance(data, Faults | Comparison):
        found = data
    else:
        search, progress = progress.part(0, 0.8), progress.part(0.8, 1)
        if after:
            found = compare(data, after, model, setup=setup, progress=search)
        else:
            found = faults(data, model, setup=setup, progress=search)
    drives = (found.both if isinstance(found, Comparison) else found).drives
    origin = replace(found.origin, data={"drives": [each.clip for each in drives]})
    pages = _Pages(provenance_of(origin), plan or template.plan or Plan(), progress)
    if isinstance(found, Comparison):
        title, items = "Repair check", pages.of_repair(found)
    else:
        title, items = "Squeak and rattle report", pages.of_drives(found)
    return Report(template.title or title, items, template=template)


def save_fault_report(
    found: Faults | Comparison,
    path: str | Path,
    template: TemplateLike = None,
    plan: Plan | None = None,
    progress: Progress = SILENT,
) -> Path:
    """Make the report of a result and write it, as one job."""
    checked_path(path)
    report = faults_report(found, template=template, plan=plan, progress=progress.part(0, 0.15))
    return save_report(report, path, progress=progress.part(0.15, 1))


def _parted(table: Table, count: int = words.ON_PAGE_ONE) -> tuple[Table, Table]:
    """The rows that leave room for the plan on the first page, and the others."""
    worst, rest = slice(count), slice(count, None)
    return (
        replace(table, rows=table.rows[worst], clips=table.clips[worst]),
        Table("The lesser faults", table.columns, table.rows[rest], table.clips[rest]),
    )


@dataclass(frozen=True)
class _Pages:
    basis: Provenance
    plan: Plan
    progress: Progress

    def of_drives(self, found: Faults) -> list[Item]:
        faults = overview.numbered(found)
        timeline = self._timeline(found, None, "When each sound was heard")
        first = [self._text("Conclusion", words.conclusion(found, self.basis), _BELOW)]
        last = [self._text(words.DRIVEN, words.driven([("", found)]), _PAGE if faults else _BELOW)]
        where = self._where(found, faults[: words.ON_PAGE_ONE], 80) if faults else []
        if faults:
            worst, rest = _parted(
                replace(overview.ranked_table(found), note=words.table_note(found))
            )
            in_full = replace(overview.ranked_table(found, in_full=True), note=worst.note)
            first += [
                self._table(worst, _READ),
                self._table(in_full, _SHEETS),
                *(where or [timeline]),
            ]
            last += [self._table(rest, _READ)] if rest.rows else []
        if where or not faults:
            last.insert(1, timeline)
        described = self.progress.each(faults[:MOST_DRAWN], "Describing")
        pages = [item for number, fault in described for item in self._fault(found, number, fault)]
        return [*first, *pages, *last, *self._closing(found, faults, words.glossary(found))]

    def of_repair(self, compared: Comparison) -> list[Item]:
        faults, both = verdicts.numbered_verdicts(compared), compared.both
        items = [self._text("Conclusion", words.conclusion(compared, self.basis), _BELOW)]
        if faults:
            advice, plan = words.advice(compared), self._where(both, faults, 72)
            nexts = [self._text("What to drive next", advice, _BELOW)] if advice else []
            said = verdicts.verdicts_table(compared, numbers=False)
            items.append(self._table(verdicts.verdicts_table(compared), _SHEETS))
            letters = len(advice) + sum(max(len(e.evidence), 120) for e in compared.verdicts)
            if letters <= words.EVIDENCE_LETTERS or not plan:
                items += [self._table(said, _READ), *nexts, *plan]
            else:
                brief = verdicts.verdicts_table(compared, sentences=False)
                brief, rest = _parted(brief, words.BRIEF_ON_PAGE_ONE)
                brief = replace(brief, note=words.brief_note(len(rest.rows)))
                items += [self._table(brief, _READ), *plan, *nexts]
                items.append(self._table(replace(said, title="The evidence"), _READ))
        for at in self.progress.each(range(len(faults[:MOST_DRAWN])), "Describing"):
            items += self._verdict(compared, at + 1, compared.verdicts[at])
        sides = [("Before", compared.before), ("After", compared.after)]
        items.append(self._text(words.DRIVEN, words.driven(sides), _PAGE if faults else _BELOW))
        for name, found in sides:
            lanes = [(n, getattr(v, name.lower())) for n, v in enumerate(compared.verdicts, 1)]
            items.append(self._timeline(found, lanes, f"{name} the repair", both))
        if faults:
            items.append(
                self._figure(verdicts.verdicts_figure(compared), 26 + 5 * len(faults[:MOST_DRAWN]))
            )
        return [*items, *self._closing(both, faults, words.glossary(compared))]

    def _fault(self, found: Faults, number: int, fault: Fault) -> list[Item]:
        items = [
            self._text(f"Fault {number}. {capital(fault.name)}", words.facts(fault), _PAGE),
            *self._sounds([("", fault)]),
            *self._place(found, number, fault, fault),
        ]
        if fault.dependences:
            items.append(self._figure(detail.when_figure(fault, number), 42))
        elif fault.count > 1:
            items.append(self._timeline(found, [(number, fault)], "When it was heard"))
        if examples := self._examples(fault):
            items.append(self._figure(detail.sound_figure(examples, number), 46))
        return items

    def _verdict(self, compared: Comparison, number: int, verdict: Verdict) -> list[Item]:
        title = f"Fault {number}. {capital(verdict.name)}: {verdict.verdict}"
        sides = [("Before", verdict.before), ("After", verdict.after)]
        items = [
            self._text(title, words.verdict_facts(verdict), _PAGE),
            *self._sounds(sides),
            *self._place(compared.both, number, verdict.both, verdicts.as_heard(verdict)),
        ]
        if evidence := verdicts.evidence_figure(compared, verdict, number):
            items.append(self._figure(evidence, 42))
        heard = [
            (name, self._examples(replace(f, channel=verdict.both.channel))) for name, f in sides
        ]
        colours = {"Before": verdicts.BEFORE, "After": colour_of(number)}
        if curves := [(name, each, colours[name]) for name, each in heard if each]:
            name, last, _ = curves[-1]
            example = detail.example_plot(last, f"Clearest example {name.lower()}")
            sound = Figure("What it sounds like", [detail.spectrum_plot(curves), example], 2)
            items.append(self._figure(sound, 44))
        return items

    def _place(self, found: Faults, number: int, fault: Fault, side: Fault) -> list[Item]:
        """Its plan if it has a position, and how its sensors hear one `side` of a repair."""
        location, items = fault.location or Location(), []
        heard = detail.sensors_figure(side, number)
        height_mm = 19 + 3.1 * min(len(location.readings), 32)
        if len(location.region_m):
            plan = overview.place_figure(found, self.plan, [(number, fault)], small=True)
            if len(plan.plots) == 1:  # which leaves room beside it
                plots = [replace(plan.plots[0], title="Position"), *heard.plots]
                return [
                    self._figure(Figure("Where it is", plots, 3, heard.note), max(height_mm, 54))
                ]
            plots = [replace(each, title="") for each in plan.plots]
            items.append(self._figure(replace(plan, title="Where it is", plots=plots), 46))
        return [*items, self._figure(heard, height_mm)] if len(location.readings) > 1 else items

    def _where(self, found: Faults, faults: Numbered, height_mm: float) -> list[Item]:
        if len(found.sensors) < 2:
            return []
        figure = overview.place_figure(found, self.plan, faults)
        if not figure.plots[0].to_scale:
            height_mm = min(height_mm, 16 + 10 * len(faults))
        return [self._figure(replace(figure, title="Where they are"), height_mm)]

    def _timeline(
        self, found: Faults, lanes: Numbered | None, title: str, beside: Faults | None = None
    ) -> Item:
        figure = overview.timeline_figure(found, lanes, beside)
        rows = len(figure.plots[0].y.categories)
        return self._figure(replace(figure, title=title), 3.8 * rows + 16 * len(figure.plots))

    def _closing(self, found: Faults, faults: Numbered, glossary: str) -> list[Item]:
        tables = (detail.sensors_table(faults), overview.occurrences_table(faults))
        items = [self._table(each, _UNPRINTED) for each in tables if each.rows]
        if faults:
            items.insert(0, self._text("How to read this report", glossary, _BELOW))
        strays = overview.strays_table(found)
        return [self._table(strays), *items] if strays.rows else items

    def _examples(self, fault: Fault) -> Examples | None:
        try:
            return examples_of(fault, self.progress.quiet())
        except InputError as error:  # a recording may have gone since it was searched
            self.progress.warn(str(error))
            return None

    def _sounds(self, sides: Sequence[tuple[str, Fault]]) -> list[Item]:
        table = detail.examples_table(sides, without_noise)
        return [self._table(table, _PLAYED)] if table.rows else []

    def _text(self, title: str, text: str, placing: Placing) -> Item:
        return Item(title, text, None, self.basis, placing)

    def _table(self, table: Table, placing: Placing = _BELOW) -> Item:
        return Item(table.title, "", table, self.basis, placing)

    def _figure(self, shown: Figure | Plot, height_mm: float) -> Item:
        """Notes are set as text under it, where they take less room."""
        figure = as_figure(shown)
        notes = dict.fromkeys(filter(None, (figure.note, *(each.note for each in figure.plots))))
        plots = [replace(each, note="") for each in figure.plots]
        if len(plots) == 1:
            plots = [replace(plots[0], title="")]
        figure = replace(figure, plots=plots, note=" ".join(notes))
        return Item(figure.title, "", figure, self.basis, Placing(height_mm=max(height_mm, 30)))
