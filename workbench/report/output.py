"""Writing a report in the format that a file's name asks for."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from workbench.core.atomic import atomic_write
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.drawing.editing.edits import Style
from workbench.report.document import FORMATS, Report
from workbench.report.outline import outline_of
from workbench.report.template import TemplateLike

# Each library loads only when its format is asked for.
_WRITERS = {
    ".pdf": "workbench.report.pdf:pdf_bytes",
    ".html": "workbench.report.html:html_bytes",
    ".pptx": "workbench.report.deck:deck_bytes",
    ".xlsx": "workbench.report.spreadsheets:xlsx_bytes",
    ".tex": "workbench.report.spreadsheets:latex_bytes",
}


def checked_path(path: str | Path) -> Path:
    """The path, if a report could be written there."""
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: is not a report's name. End it in one of {', '.join(FORMATS)}.")
    if not path.absolute().parent.is_dir():
        raise InputError(f"{path}: its folder does not exist. Make it, or choose another.")
    return path


def save_report(
    report: Report,
    path: str | Path,
    preset: str | None = None,
    progress: Progress = SILENT,
    style: Style | None = None,
    template: TemplateLike = None,
) -> Path:
    """Write a .pdf, .html, .pptx, .xlsx, .csv or .tex file.

    `preset` overrides the report's own, and `style` is a house style for its figures.
    A `template` gives it a title block, a logo, photos and a sign-off.
    """
    path = checked_path(path)
    if not report.items:
        raise InputError("The report is empty. Add a figure or a table to it first.")
    report = report.styled(style).with_template(template)
    outline = outline_of(replace(report, preset=preset or report.preset))
    if writer := _WRITERS.get(path.suffix.lower()):
        content = resolve_name(writer)(outline, progress.noting()[0])
        progress.check()
        with atomic_write(path) as partial:
            partial.write_bytes(content)
    else:
        from workbench.report.spreadsheets import stacked

        stacked(outline).save_csv(path)
    return path
