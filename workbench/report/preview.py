"""The pages of a project's report as pictures."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from workbench.core.progress import SILENT, Progress
from workbench.report.stored import read_report


@dataclass(frozen=True)
class Layout:
    """The PDF, its pages' size in points, and where each item starts, counted in pages."""

    pdf: bytes
    pages: int
    size: tuple[float, float]
    starts: list[float]


def lay_out(project: Path, progress: Progress = SILENT) -> Layout:
    """The PDF that an export would give."""
    import pypdfium2

    from workbench.report.outline import outline_of
    from workbench.report.pdf import paginated

    content, starts = paginated(outline_of(read_report(project)), progress.noting()[0])
    with closing(pypdfium2.PdfDocument(content)) as pdf:
        return Layout(content, len(pdf), pdf.get_page_size(0), starts)


def page_pictures(pdf: bytes, pages: list[int], width_px: int, progress: Progress = SILENT) -> None:
    """Publish each of these pages' number with its picture, as [rows, columns, RGB]."""
    import pypdfium2

    with closing(pypdfium2.PdfDocument(pdf)) as document:
        for number in progress.each(pages):
            page = document[number]
            bitmap = page.render(width_px / page.get_width(), rev_byteorder=True)
            progress.publish((number, bitmap.to_numpy()[..., :3].copy()))
