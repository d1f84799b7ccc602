import base64
import csv
import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import lxml.html
import numpy as np
import openpyxl
import pptx
import pypdfium2
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from workbench.api.inputs import origin_of
from workbench.api.report import Item, Report, report_item, save_report
from workbench.core.clip import Clip, Sensor
from workbench.core.errors import Cancelled, InputError
from workbench.core.progress import Progress
from workbench.core.table import Column, Table
from workbench.core.version import VERSION
from workbench.drawing.layout.sheet import wrapped
from workbench.drawing.paper.sheet import font_families
from workbench.drawing.spec import Axis, Figure, Line, Plot, Span
from workbench.report import sounds
from workbench.report.privacy import hider
from workbench.report.provenance import provenance_of
from workbench.report.tables import fitted

LABELS = ["Tür knarzt groß", "<b>a</b> & <script>", "$x^2$ 5$", "=1+1", "{{ 7*7 }}", "异响"]


@pytest.fixture
def clips(tmp_path):
    folder = tmp_path / "Secret client"
    folder.mkdir()
    tone = np.sin(2 * np.pi * 1000 * np.arange(32000) / 16000)
    paths = [folder / f"take {n}.wav" for n in range(len(LABELS))]
    for n, path in enumerate(paths):
        soundfile.write(path, 0.5**n * 0.5 * tone, 16000, "FLOAT")
    return [Clip(p, str(p), label, pa_per_fs=20.0) for p, label in zip(paths, LABELS, strict=True)]


@pytest.fixture
def report(clips):
    rows = [(clip.file, clip.label, n + 1 / 3) for n, clip in enumerate(clips)]
    columns = [Column("File"), Column("Label"), Column("Level (dB)", ".1f")]
    table = Table(f"Takes in {clips[0].path.parent.parent}/", columns, rows, clips)
    lines = [Line(np.arange(3.0), np.arange(3.0) * n, c.label, n) for n, c in enumerate(clips)]
    plot = Plot("Curves", Axis("Time", "s"), Axis("Level", "dB"), lines)
    items = [
        report_item(table, "Über <i>alles</i>"),
        report_item(plot, data=clips, recipe="whisper"),
    ]
    return Report("=Bericht <1>", items)


def pdf_pages(path):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]


def texts(path):
    if path.suffix == ".pdf":
        return pdf_pages(path)
    if path.suffix == ".html":
        return list(lxml.html.parse(path).getroot().body.itertext())
    if path.suffix == ".pptx":
        slides = pptx.Presentation(path).slides
        return [t.text for s in slides for t in s.element.xpath(".//a:t")]
    if path.suffix == ".xlsx":
        cells = [c for sheet in openpyxl.load_workbook(path) for row in sheet.rows for c in row]
        return [cell.value for cell in cells if cell.data_type == "s"]
    return [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]


def played(path):
    page = lxml.html.parse(path).getroot()
    sources = [page.get_element_by_id(f"sound-{n}").get("src") for n in page.xpath("//@data-sound")]
    return [soundfile.read(io.BytesIO(base64.b64decode(s.partition(",")[2]))) for s in sources]


@pytest.mark.parametrize("suffix", [".pdf", ".html", ".pptx", ".xlsx", ".csv"])
def test_every_format_keeps_labels_states_its_basis_and_hides_folders(report, tmp_path, suffix):
    path = save_report(report, tmp_path / f"out{suffix}")
    text = "\n".join(texts(path))
    labels = LABELS if suffix != ".pdf" or font_families()[1:] else LABELS[:-1]
    basis = ["take 5.wav", "20 Pa at full scale", "whisper", VERSION]
    for said in [*labels, *basis, "=Bericht <1>", "Über <i>alles</i>"]:
        assert said in text
    raw = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            raw = b"".join(map(archive.read, archive.namelist()))
    for private in ("Secret client", str(tmp_path.parent)):
        assert private not in text
        assert private.encode() not in raw


def test_the_pdf_has_vector_figures_and_the_same_bytes_each_time(report, tmp_path):
    first, second = (save_report(report, tmp_path / name) for name in ("a.pdf", "b.pdf"))
    assert first.read_bytes() == second.read_bytes()
    kinds = {each.type for page in pypdfium2.PdfDocument(first) for each in page.get_objects()}
    assert pypdfium2.raw.FPDF_PAGEOBJ_IMAGE not in kinds
    assert "Time (s)" in "".join(pdf_pages(first))


@pytest.mark.parametrize(
    ("preset", "typed_mm", "width_mm"),
    [("column", None, 85), ("page", None, 170), ("slide", None, 254), ("column", 300, 170)],
)
def test_a_preset_sets_the_width_of_figures(report, tmp_path, preset, typed_mm, width_mm):
    import pypdf

    report = report.styled({"width_mm": typed_mm})
    pages = pypdf.PdfReader(save_report(report, tmp_path / "a.pdf", preset)).pages
    (form,) = [f for p in pages for n, f in p["/Resources"]["/XObject"].items() if "Figure" in n]
    assert form["/BBox"][2] * 25.4 / 72 == pytest.approx(width_mm, abs=0.1)
    assert form["/BBox"][2] + 2 * form["/Matrix"][4] == pytest.approx(pages[0].mediabox.width)


def test_greyscale_has_no_colour(report, tmp_path):
    for page in pypdfium2.PdfDocument(save_report(report, tmp_path / "a.pdf", "greyscale")):
        assert np.ptp(page.render(0.5).to_numpy()[..., :3], axis=2).max() <= 2


def test_a_long_wide_table_loses_no_cell_and_says_where_it_stops(tmp_path):
    rows = [[f"r{r}c{c}" for c in range(20)] for r in range(220)]
    table = Table("Wide", [Column(f"head{c}") for c in range(20)], rows)
    report = Report(items=[Item("Wide", "", table)])
    pages = pdf_pages(save_report(report, tmp_path / "a.pdf"))
    assert set(re.findall(r"r\d+c\d+", " ".join(pages))) == {c for r in rows[:200] for c in r}
    assert all("head0" in page for page in pages)
    assert "The first 200 of 220 rows" in pages[-1]
    assert "r219c19" in texts(save_report(report, tmp_path / "a.xlsx"))


def test_the_workbook_holds_numbers_in_full_and_no_formula(report, tmp_path):
    sheet = openpyxl.load_workbook(save_report(report, tmp_path / "a.xlsx")).worksheets[0]
    cells = [cell for row in sheet.rows for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert (cells[-1].value, cells[-1].number_format) == (pytest.approx(5 + 1 / 3, 1e-14), "0.0")


def test_sounds_keep_their_differences_of_level_and_need_no_other_file(report, tmp_path):
    path = save_report(report, tmp_path / "a.html")
    levels_db = [20 * np.log10(samples.std()) for samples, _ in played(path)]
    assert np.diff(levels_db) == pytest.approx([-6.02] * 5, abs=0.05)
    assert all(
        link.startswith("data:") for _, _, link, _ in lxml.html.parse(path).getroot().iterlinks()
    )


def test_sounds_are_bounded_and_a_changed_file_is_not_played(report, clips, tmp_path, monkeypatch):
    monkeypatch.setattr(sounds, "MOST_SAMPLES", 100_000)
    soundfile.write(clips[0].path, np.zeros(100), 16000)
    warnings = []
    path = save_report(report, tmp_path / "a.html", progress=Progress(warn=warnings.append))
    assert len(played(path)) == 3
    assert "3 of these rows have their sound" in "".join(texts(path))
    assert ["take 0.wav" in warning for warning in warnings] == [True]


def test_an_event_plays_with_its_surroundings(clips, tmp_path):
    table = Table("Events", [Column("At")], [[1.0]], [replace(clips[0], start_s=1.0, end_s=1.1)])
    ((samples, rate_hz),) = played(
        save_report(Report(items=[report_item(table)]), tmp_path / "a.html")
    )
    assert len(samples) / rate_hz == pytest.approx(0.5)


def test_a_failed_export_leaves_the_old_file(report, tmp_path):
    (path := tmp_path / "a.pdf").write_text("old")
    with pytest.raises(Cancelled):
        save_report(report, path, progress=Progress(is_cancelled=lambda: True))
    for bad, where, preset, cause in (
        (Report(), path, None, "empty"),
        (report, path, "poster", "no figure preset"),
        (report, tmp_path / "a.docx", None, "not a report's name"),
        (report, tmp_path / "no" / "a.pdf", None, "folder does not exist"),
    ):
        with pytest.raises(InputError, match=cause):
            save_report(bad, where, preset)
    assert path.read_text() == "old"
    assert not list(tmp_path.glob(".partial*"))


@pytest.mark.parametrize("suffix", [".pdf", ".html", ".pptx", ".xlsx", ".csv"])
def test_odd_items_are_written(tmp_path, suffix):
    cells = [["bell\x07 \udcff"], ["word " * 2000], [None], [float("nan")], [float("inf")]]
    items = [
        Item("", ""),
        Item("Long", "A sentence. " * 900 + "The end"),
        Item("'[a]/b'", "", Table("", [Column("")], cells)),
        Item("No rows", "", Table("", [Column("Only")], [])),
        Item("No columns", "", Table("", [], [])),
    ]
    text = " ".join(texts(save_report(Report("", items), tmp_path / f"a{suffix}")))
    assert "bell" in text
    assert "No rows" in text


def test_each_channel_states_its_own_calibration(tmp_path):
    soundfile.write(path := tmp_path / "two.wav", np.zeros((100, 2)), 8000)
    clip = Clip(path, sensors=(Sensor("Channel 2", "m/s²", 98.1),))
    (source,) = report_item(Table("", [], []), data=clip).provenance.sources
    assert source.calibration == "Channel 1: not calibrated; Channel 2: 98.1 m/s² at full scale"


def test_folders_are_cut_but_for_what_tells_files_apart():
    home = Path.home()
    files = ["/data/bmw/old/1.wav", "/data/bmw/new/1.wav", "/data/x y/2.wav", f"{home}/3.wav"]
    hide = hider([*files, "../client/4.wav"])
    assert [*map(hide, files)] == ["old/1.wav", "new/1.wav", "2.wav", "3.wav"]
    assert hide("../client/4.wav: is empty.") == "4.wav: is empty."
    assert hide("Verdicts in /data/x y/") == "Verdicts in x y"
    for kept in ("m/s²", "rattle/1.wav", "</data>", "left / right", "/database"):
        assert hide(kept) == kept


@given(st.text("ab 异\n", max_size=60), st.integers(1, 12))
def test_wrapping_fits_and_loses_nothing(text, room):
    lines = wrapped(text, room, len)
    assert max(map(len, lines), default=0) <= room
    assert "".join("".join(lines).split()) == "".join(text.split())


@given(st.lists(st.text("ab ", max_size=80), min_size=1, max_size=30))
def test_columns_fill_the_room_and_all_appear(cells):
    table = Table("", [Column(str(n)) for n in range(len(cells))], [cells])
    parts = fitted(table, 100, lambda text: len(text) + 2)
    assert [sum(part.widths) for part in parts] == pytest.approx([100] * len(parts))
    assert all(min(part.widths) > 2 for part in parts)
    assert [cells[0], *(cell for part in parts for cell in part.rows[1][1:])] == cells


@pytest.mark.parametrize("suffix", [".pdf", ".html", ".pptx"])
def test_a_page_has_true_minus_signs_and_no_negative_zero(tmp_path, suffix):
    table = Table("T", [Column("A"), Column("B", "+.1f")], [("a-1", -2.5), ("b", -0.01)])
    report = Report("R", [report_item(table)])
    text = " ".join(texts(save_report(report, tmp_path / f"out{suffix}")))
    assert {"a-1", "−2.5", "0.0"} <= set(text.split())
    assert "-2.5" in texts(save_report(report, tmp_path / "out.csv"))
    assert table.shown_rows() == [["a-1", "-2.5"], ["b", "0.0"]]


def test_boxes_that_differ_only_in_band_have_one_button(clips, tmp_path):
    boxes = [replace(clips[0], start_s=0.5, end_s=1, low_hz=hz, high_hz=2 * hz) for hz in (50, 400)]
    spans = [Span((0.5, 1), (box.low_hz, box.high_hz), clip=box) for box in boxes]
    item = report_item(Plot("Boxes", Axis("Time"), Axis("Frequency"), spans))
    assert len(played(save_report(Report("R", [item]), tmp_path / "out.html"))) == 1


def test_each_channel_that_was_used_states_its_calibration(tmp_path):
    soundfile.write(tmp_path / "two.wav", np.zeros((800, 2)), 8000)
    clips = [Clip(tmp_path / "two.wav", channel=channel) for channel in "12"]
    assert len(provenance_of(origin_of(data=clips)).sources) == 1
    clips = [replace(clip, sensors=(Sensor("Channel 1", "Pa", 20.0),)) for clip in clips]
    said = [each.calibration for each in provenance_of(origin_of(data=clips)).sources]
    assert said == ["Channel 1: 20 Pa at full scale; Channel 2: not calibrated"]


def test_a_deck_spreads_square_plots_and_table_rows_evenly_over_slides(tmp_path):
    square = Plot("DET", Axis(), Axis(), [Line(np.arange(2.0), np.arange(2.0))], square=True)
    table = Table("T", [Column("N")], [[n] for n in range(22)])
    items = [report_item(Figure("F", [square] * 7, columns=3)), report_item(table)]
    slides = pptx.Presentation(save_report(Report("R", items), tmp_path / "out.pptx")).slides
    assert sum(slide.shapes.title.text.startswith("Figure 1") for slide in slides) == 3
    tables = [s.table for slide in list(slides)[1:] for s in slide.shapes if s.has_table]
    assert [len(each.rows) for each in tables] == [12, 12]
