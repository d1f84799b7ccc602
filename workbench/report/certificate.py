"""A rig test's certificate, which is always one A4 page."""

import io
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs
from pypdf import PdfReader, PdfWriter
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm

from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.export import figure_bytes
from workbench.drawing.spec import Plot, as_figure
from workbench.engine.measure.metrics import METRICS
from workbench.engine.rig.filing import moment
from workbench.engine.rig.result import Curve, Record
from workbench.plots.rig import MEANINGS, NOT_JUDGED, criteria_table, curves_plot, sensor_table
from workbench.report.fonts import Fonts
from workbench.report.outline import PROGRAM, Cover
from workbench.report.pdf_cover import draw_sign_off, draw_title_block, sign_off_height
from workbench.report.pdf_sheets import Sheets, Style
from workbench.report.pdf_tables import PLACED_CELL, draw_row, table_parts
from workbench.report.tables import ACCENT, MUTED, TINT, VERDICT_COLOURS
from workbench.report.template import Signer, Template

_HEADING, _FACT, _REASON = Style(9.5, ACCENT, True), Style(7.2), Style(8.5)
_INDENT, _GAP = 22 * mm, 7.0
_FIGURE_MM = (34, 62)  # the least height that is worth drawing, and the most
_SHRINK, _SMALL = 0.95, 0.92  # under which the type does not give way to the figure
_NAMED_TESTS = 4


def certificate_bytes(
    record: Record, curves: Sequence[Curve], template: Template, progress: Progress = SILENT
) -> bytes:
    """What would not fit is laid out on a larger sheet, which is then reduced to A4."""
    page = _Page(record, template, progress)
    scale, (least_mm, most_mm) = 1.0, _FIGURE_MM
    while True:
        trial = page.drawn(scale)
        room_mm = min((trial.left - _HEADING.leading - _GAP - 4) // mm, most_mm)
        if not trial.page and (room_mm >= least_mm or not curves or scale < _SMALL):
            break
        scale *= _SHRINK
    if curves and room_mm >= least_mm:
        trial = page.drawn(scale, curves_plot(record.procedure, record.findings, curves), room_mm)
    title = f"{page.title} no. {record.number}: {record.part}"
    content = trial.finished({"/Title": title, "/Author": record.operator, "/Creator": PROGRAM})
    if scale == 1:
        return content
    writer, reduced = PdfWriter(clone_from=PdfReader(io.BytesIO(content))), io.BytesIO()
    writer.pages[0].scale_to(*A4)
    writer.write(reduced)
    return reduced.getvalue()


class _Page:
    def __init__(self, record: Record, template: Template, progress: Progress) -> None:
        self._record, self._progress, self.title = record, progress, "Test certificate"
        signers = template.sign_off or (Signer("Tested by", record.operator), Signer("Approved by"))
        self._cover = Cover(_fields(record, template), template.logo, (), signers, "")
        self._facts = _facts(record)
        procedure, findings = record.procedure, record.findings
        self._tables = [criteria_table(procedure, findings), sensor_table(procedure, findings)]
        texts = [
            *(text for pair in (*self._cover.fields, *self._facts) for text in pair),
            *(str(cell) for table in self._tables for row in table.rows for cell in row),
            *(each.role + each.name for each in signers),
            findings.reason,
        ]
        self._fonts = Fonts(texts, progress)

    def drawn(self, scale: float, plot: Plot | None = None, height_mm: float = 0) -> Sheets:
        record = self._record
        footer = f"{self.title} no. {record.number} · {record.findings.verdict} · {record.part}"
        sheets = Sheets((A4[0] / scale, A4[1] / scale), self._fonts, footer, False)
        draw_title_block(sheets, self.title, self._cover)
        self._verdict(sheets)
        for table in (each for each in self._tables if each.rows):
            _table(sheets, table)
        if plot:
            sheets.paragraph(plot.title, _HEADING, 2)
            figure, size = as_figure(replace(plot, title="")), (sheets.width / mm, height_mm)
            content = figure_bytes(figure, "pdf", "page", *size, None, self._progress.quiet())
            sheets.figure(PdfReader(io.BytesIO(content)).pages[0])
            sheets.y -= _GAP
        sheets.paragraph("Basis", _HEADING, 2)
        for name, text in self._facts:
            sheets.named(name, text, _FACT, replace(_FACT, colour=MUTED), _INDENT)
            sheets.y -= 1.5
        sheets.y -= _GAP
        sheets.need(sign_off_height(sheets, self._cover.sign_off))
        draw_sign_off(sheets, self._cover.sign_off)
        return sheets

    def _verdict(self, sheets: Sheets) -> None:
        findings = self._record.findings
        word = Style(22, VERDICT_COLOURS[findings.verdict], True)
        left = 30 + sheets.fonts.width(findings.verdict, word.size, True)
        said = ((MEANINGS[findings.verdict], Style(10, bold=True)), (findings.reason, _REASON))
        room = sheets.width - left - 8
        lines = [(line, style) for text, style in said for line in sheets.lines(text, style, room)]
        height = sum(style.leading for _, style in lines) + 14
        sheets.need(height)
        sheets.band(sheets.y, height, TINT)
        sheets.band(sheets.y, height, word.colour, 0, 4)
        sheets.write(findings.verdict, 16, sheets.y - (height - word.leading) / 2, word)
        y = sheets.y - 7
        for line, style in lines:
            sheets.write(line, left, y, style)
            y -= style.leading
        sheets.y -= height + _GAP + 2


def _table(sheets: Sheets, table: Table) -> None:
    sheets.paragraph(table.title, _HEADING, 2)
    for part, rows in table_parts(sheets, table, PLACED_CELL):
        for place, row in enumerate(rows):
            draw_row(sheets, part, row, "" if place else TINT)
        sheets.y -= _GAP


def _fields(record: Record, template: Template) -> list[tuple[str, str]]:
    own = {
        "Part number": record.part,
        "Procedure": record.procedure.name,
        "Certificate no.": str(record.number),
        "Date": moment(record.date),
        "Operator": record.operator or "Not given",
        "Test": _which_test(record),
    }
    # A route is a drive's, and the template's date is that of another report.
    others = structs.replace(template, route="").title_block()
    return [*own.items(), *(each for each in others if each[0] not in own)]


def _which_test(record: Record) -> str:
    if not record.earlier:
        return "First test of this part"
    named = [f"no. {number} {verdict}" for number, verdict in record.earlier[-_NAMED_TESTS:]]
    more = len(record.earlier) - len(named)
    earlier = ", ".join([f"{more} more"] * bool(more) + named)
    return f"RETEST: test {record.test} of this part. Earlier: {earlier}"


def _facts(record: Record) -> list[tuple[str, str]]:
    procedure, findings = record.procedure, record.findings
    take = [record.take]
    if findings.duration_s is not None:
        take.append(f"{findings.duration_s:.2f} s at {findings.rate_hz:g} Hz")
    rig = "None was recorded, so the rig's own noise was not checked."
    if procedure.empty_rig:
        rig = f"{procedure.empty_rig}, which could not be read"
    if record.empty_rig_sha256:
        rig = f"{procedure.empty_rig}, dated {moment(record.empty_rig_date)}"
        rig += f"\nSHA-256 {record.empty_rig_sha256}"
    facts = {
        "Take": f"{', '.join([*take, record.source])}\nSHA-256 {record.sha256}",
        "Empty rig": rig,
        "Procedure": f"{procedure.duration_s:g} s for each part. Fingerprint {procedure.revision}",
        "Calibration": procedure.calibration,
        "Method": _method(record),
        "Remarks": " ".join(record.remarks),
        "Program": f"{PROGRAM} {record.version}. The limits are the procedure's own.",
    }
    return [(name, text) for name, text in facts.items() if text]


def _method(record: Record) -> str:
    procedure, findings = record.procedure, record.findings
    metrics = {each.metric: METRICS[each.metric] for each in procedure.criteria}
    for each in (each for each in procedure.criteria if each.background is not None):
        quiet = METRICS[METRICS[each.metric].background]
        metrics[quiet.key] = quiet
    said = []
    if findings.stretches > 1:
        stretches = f"{findings.stretches} stretches"
        said.append(
            f"The take is longer, and was judged in {stretches}, of which the worst counts."
        )
    for metric in metrics.values():
        about = metric.about.partition(". ")[0]
        said.append(f"{metric.name}: {about[0].lower()}{about[1:]}.")
    if any(each.analysis == "loudness" for each in metrics.values()):
        said.append(f"Loudness is for a {procedure.field} field.")
    if any(each.band for each in procedure.criteria):
        said.append("Filters are fourth-order Butterworth.")
    said.append("A figure at its limit passes, and no allowance is made for uncertainty.")
    if findings.readings and any(not findings.worst(sensor=s) for s in findings.calibrations):
        said.append(f"{NOT_JUDGED}: no criterion is for that kind of sensor.")
    return " ".join(said)
