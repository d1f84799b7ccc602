"""What every format says: numbered sections, their sources, and the list of recordings."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from workbench.core.photo import Photo
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import capital, counted
from workbench.drawing.editing.apply import finished
from workbench.drawing.presets import choose_preset
from workbench.drawing.spec import Figure
from workbench.engine.clips.calibrating import NOT_CALIBRATED
from workbench.report.document import (
    UNTITLED,
    Item,
    Outlet,
    Placing,
    Provenance,
    Report,
    Source,
    clips_of,
)
from workbench.report.privacy import hider, reworded
from workbench.report.template import Captioned, Signer, Template

PROGRAM = "Noise Workbench"
_NONE_USED = "None used"
_NAMED_SOURCES = 2
_NAMED_CALIBRATIONS = 3


@dataclass(frozen=True)
class Section:
    """An item as it is printed. A figure's title and note are set as text, not drawn."""

    number: str  # as in "Figure 2"; empty for text
    title: str
    caption: str
    shown: Figure | Table | None
    note: str = ""
    basis: str = ""  # its provenance in a line
    placing: Placing | None = None

    @property
    def heading(self) -> str:
        return ". ".join(filter(None, (self.number, self.title)))

    def is_for(self, outlet: Outlet) -> bool:
        return self.placing is None or outlet in self.placing.outlets

    @property
    def paragraphs(self) -> list[tuple[str, str]]:
        """The caption's paragraphs, each after its name if it has one."""
        named = self.placing is not None
        parts = (each.split("\t", 1) if named else [each] for each in self.caption.split("\n"))
        return [(part[0], part[1]) if len(part) > 1 else ("", part[0]) for part in parts]


@dataclass(frozen=True)
class Cover:
    """What a template adds: the title block and the logo, and at the end photos and a sign-off."""

    fields: Sequence[tuple[str, str]]
    logo: Photo | None
    photos: Sequence[Captioned]
    sign_off: Sequence[Signer]
    reference: str


@dataclass(frozen=True)
class Outline:
    """A report with no folder left in its text."""

    title: str
    byline: str
    author: str
    preset: str
    facts: Sequence[tuple[str, str]]  # recordings, calibration, recipe, model and version
    sections: Sequence[Section]
    appendix: Sequence[Section]
    sources: Sequence[Source]
    cover: Cover | None = None  # with one, the facts come last

    @property
    def facts_table(self) -> Table:
        return Table("About", (Column("Report"), Column(self.title)), self.facts)


def outline_of(report: Report) -> Outline:
    """The report, ready for any format."""
    choose_preset(report.preset)
    bases = [item.provenance for item in report.items]
    sources = list(dict.fromkeys(source for basis in bases for source in basis.sources))
    clips = {clip for item in report.items for clip in clips_of(item.shown)}
    spelled = (clip.file for clip in clips if clip.file.startswith(".."))
    hide = hider({*(each.path for each in sources), *(str(c.path) for c in clips), *spelled})
    counts: Counter[str] = Counter()
    sections = []
    for item in report.items:
        counts[item.kind] += not item.placing
        number = f"{item.kind} {counts[item.kind]}" if item.shown and not item.placing else ""
        sections.append(reworded(_section(item, number, hide), hide))
    tables = [_settings_table(bases), _recordings_table(sources)]
    facts = _facts(bases, sources, hide)
    if report.template and len(tables[0].columns) == 1:  # without a recipe, there are few
        facts.insert(
            -1, ("Settings", "\n".join(str(r[0]) for r in tables.pop(0).rows) or _NONE_USED)
        )
    appendix = [Section("", t.title, "", reworded(t, hide), t.note) for t in tables if t.rows]
    template, date = report.template, max((basis.date for basis in bases), default="")
    author = hide(report.author or (template.author if template else ""))
    return Outline(
        hide(report.title).strip() or UNTITLED,
        " · ".join(filter(None, (author, date))),
        author,
        report.preset,
        reworded([each for each in facts if not template or each[1] != _NONE_USED], hide),
        sections,
        appendix,
        sources,
        _cover(structs.replace(template, author=author), date, hide) if template else None,
    )


def _cover(template: Template, date: str, hide: Callable[[str], str]) -> Cover:
    fields = template.title_block()
    fields += [("Date", date)] if date and "Date" not in dict(fields) else []
    photos = [Captioned(each.photo, hide(each.caption)) for each in template.photos]
    signers = [Signer(hide(each.role), hide(each.name)) for each in template.sign_off]
    return Cover(reworded(fields, hide), template.logo, photos, signers, hide(template.reference))


def _section(item: Item, number: str, hide: Callable[[str], str]) -> Section:
    shown = finished(item.shown) if isinstance(item.shown, Figure) else item.shown
    if shown is None:
        return Section("", item.title, item.caption, None, placing=item.placing)
    note = "" if shown.note in item.caption else shown.note
    if isinstance(shown, Figure):
        plots = shown.plots
        if len(plots) == 1 and (not shown.title or plots[0].title == shown.title):
            plots = [replace(plots[0], title="")]
        shown = replace(shown, title="", note="", plots=plots)
    basis = "" if item.placing else _basis(item.provenance, hide)
    return Section(number, item.title, item.caption, shown, note, basis, item.placing)


def _basis(basis: Provenance, hide: Callable[[str], str]) -> str:
    parts = [_named(basis.sources, hide), _calibrations(basis.sources)] if basis.sources else []
    parts += [f"model {basis.model}"] if basis.model else []
    parts += [f"recipe {basis.recipe}"] if basis.recipe else []
    return "Source: " + " · ".join(filter(None, [*parts, f"{PROGRAM} {basis.version}", basis.date]))


def _named(sources: Sequence[Source], hide: Callable[[str], str]) -> str:
    paths = list(dict.fromkeys(each.path for each in sources))
    made = len({each.path for each in sources if each.synthetic})
    mark = " (synthetic)" if made == len(paths) else f" ({made:,} synthetic)" if made else ""
    if len(paths) > _NAMED_SOURCES:
        return counted(len(paths), "recording") + mark
    return ", ".join(map(hide, paths)) + mark


def _calibrations(sources: Sequence[Source]) -> str:
    counts = Counter(each.calibration for each in sources if each.calibration)
    if len(counts) == 1:
        return next(iter(counts))
    if len(counts) > _NAMED_CALIBRATIONS:
        raw = sum(count for said, count in counts.items() if NOT_CALIBRATED in said)
        return "several calibrations" + (f", {raw} {NOT_CALIBRATED}" if raw else "")
    return ", ".join(f"{said} ({counted(count, 'recording')})" for said, count in counts.items())


def _facts(
    bases: Sequence[Provenance], sources: Sequence[Source], hide: Callable[[str], str]
) -> list[tuple[str, str]]:
    total_s = sum({each.path: each.duration_s or 0 for each in sources}.values())
    length = f"{total_s:.3g} s" if total_s < 120 else f"{total_s / 60:,.1f} min"
    calibration = _calibrations(sources)
    facts = {
        "Recordings": [f"{_named(sources, hide)}, {length} in all"] if sources else [],
        "Calibration": [capital(calibration)],
        "Recipe": [each.recipe for each in bases],
        "Model": [f"{each.model}, {each.training}" for each in bases if each.model],
        "Program": [f"{PROGRAM} {each.version}" for each in bases],
    }
    return [
        (name, "\n".join(dict.fromkeys(filter(None, values))) or _NONE_USED)
        for name, values in facts.items()
    ]


def _settings_table(bases: Sequence[Provenance]) -> Table:
    said = (
        (each.recipe or "None", each.settings) for each in bases if each.recipe or each.settings
    )
    table = Table("Settings", (Column("Recipe"), Column("Settings")), list(dict.fromkeys(said)))
    return table if any(each.recipe for each in bases) else table.only([1])


def _recordings_table(sources: Sequence[Source]) -> Table:
    columns = (
        Column("Recording"),
        Column("Length (s)", ".2f"),
        Column("Rate (Hz)", ".0f"),
        Column("Calibration"),
        Column("Fingerprint"),
    )
    rows: list[list[Cell]] = [
        [s.path, s.duration_s, s.rate_hz, s.calibration or "unreadable", s.fingerprint[:12]]
        for s in sources
    ]
    note = "A fingerprint is a digest of a file's content. It stays the same under any name."
    return Table("Recordings", columns, rows, note=note)
