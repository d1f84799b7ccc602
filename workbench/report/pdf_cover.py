"""What a template adds to a PDF: the title block, and the photos, sign-off and provenance."""

from collections.abc import Sequence

from reportlab.lib.units import mm

from workbench.report.outline import Cover, Outline
from workbench.report.pdf_sheets import Sheets, Style
from workbench.report.tables import ACCENT, MUTED, RULE
from workbench.report.template import Captioned, Signer

TITLE, HEADING = Style(20, bold=True), Style(12, ACCENT, True)
_NAME, _VALUE, _FACT = Style(7, MUTED), Style(9), Style(8)
_LOGO = (45 * mm, 15 * mm)
_COLUMNS = 3
_GAP, _PHOTO_HEIGHT, _SIGNATURE_HEIGHT = 14.0, 68 * mm, 13 * mm


def draw_title_block(sheets: Sheets, title: str, cover: Cover) -> None:
    """The title beside the logo, over the fields in three columns."""
    width, height = cover.logo.fitted(*_LOGO) if cover.logo else (0.0, 0.0)
    lines = sheets.lines(title, TITLE, sheets.width - width - _GAP)[:4]
    if cover.logo:
        sheets.photo(cover.logo, sheets.width - width, sheets.y, width, height)
    sheets.y -= max(height - len(lines) * TITLE.leading, 0)
    for line in lines:
        sheets.write(line, 0, sheets.y, TITLE)
        sheets.y -= TITLE.leading
    sheets.band(sheets.y - 4, 1.5, ACCENT)
    sheets.y -= 10
    for at in range(0, len(cover.fields), _COLUMNS):
        row = cover.fields[at : at + _COLUMNS]
        _side_by_side(sheets, [[(name, _NAME), (value, _VALUE)] for name, value in row], _COLUMNS)
        sheets.y -= 4
    sheets.band(sheets.y, 0.4, RULE)
    sheets.y -= 10


def draw_facts(sheets: Sheets, outline: Outline) -> None:
    """The recordings, calibration, model and version."""
    for name, value in outline.facts:
        sheets.named(name, value, _FACT, Style(_FACT.size, MUTED), 24 * mm)
        sheets.y -= 2


def draw_last_pages(sheets: Sheets, outline: Outline, cover: Cover) -> None:
    """They follow a report of one page on that page, and end a longer one where they have room."""
    if any(each.placing and each.placing.new_page for each in outline.sections[1:]):
        share = 1 if cover.photos else 0.45 if cover.sign_off else 0.25
        sheets.need(share * sheets.height)
    if cover.photos:
        _heading(sheets, "Photos", _PHOTO_HEIGHT + 3 * _FACT.leading)
        _photos(sheets, cover.photos)
    if cover.sign_off:
        _heading(sheets, "Sign-off", _SIGNATURE_HEIGHT + 5 * _VALUE.leading)
        draw_sign_off(sheets, cover.sign_off)
    _heading(sheets, "Provenance", 5 * _FACT.leading)
    draw_facts(sheets, outline)
    sheets.y -= _GAP


def _heading(sheets: Sheets, text: str, following: float) -> None:
    sheets.need(HEADING.leading + 4 + following)
    sheets.bookmarks.append((text, sheets.page, sheets.y))
    sheets.paragraph(text, HEADING, 4)


def _side_by_side(sheets: Sheets, cells: Sequence[Sequence[tuple[str, Style]]], count: int) -> None:
    """Paragraphs in the first of so many columns."""
    pitch, top = (sheets.width + _GAP) / count, sheets.y
    for column, paragraphs in enumerate(cells):
        y = top
        for text, style in paragraphs:
            for line in sheets.lines(text, style, pitch - _GAP):
                sheets.write(line, column * pitch, y, style)
                y -= style.leading
        sheets.y = min(sheets.y, y)


def _photos(sheets: Sheets, photos: Sequence[Captioned]) -> None:
    pitch = (sheets.width + _GAP) / 2
    for at in range(0, len(photos), 2):
        row = photos[at : at + 2]
        sizes = [each.photo.fitted(pitch - _GAP, _PHOTO_HEIGHT) for each in row]
        tallest = max(height for _, height in sizes)
        sheets.need(tallest + 3 * _FACT.leading)
        for column, (each, (width, height)) in enumerate(zip(row, sizes, strict=True)):
            sheets.photo(each.photo, column * pitch, sheets.y - tallest + height, width, height)
        sheets.y -= tallest + 3
        captions = (f"Photo {at + n}. {each.caption}" for n, each in enumerate(row, 1))
        _side_by_side(sheets, [[(text, _FACT)] for text in captions], 2)
        sheets.y -= _GAP


def sign_off_height(sheets: Sheets, signers: Sequence[Signer]) -> float:
    """The room that `draw_sign_off` needs."""
    room = (sheets.width + _GAP) / max(len(signers), _COLUMNS) - _GAP
    named = max(
        len(sheets.lines(each.role, _NAME, room)) * _NAME.leading
        + len(sheets.lines(each.name, _VALUE, room)) * _VALUE.leading
        for each in signers
    )
    return named + _SIGNATURE_HEIGHT + 2 + _NAME.leading


def draw_sign_off(sheets: Sheets, signers: Sequence[Signer]) -> None:
    """A line to sign on for each."""
    count = max(len(signers), _COLUMNS)
    _side_by_side(sheets, [[(each.role, _NAME), (each.name, _VALUE)] for each in signers], count)
    sheets.y -= _SIGNATURE_HEIGHT
    pitch = (sheets.width + _GAP) / count
    for column in range(len(signers)):
        sheets.band(sheets.y, 0.5, MUTED, column * pitch, pitch - _GAP)
    sheets.y -= 2
    _side_by_side(sheets, [[("Signature and date", _NAME)]] * len(signers), count)
    sheets.y -= _GAP
