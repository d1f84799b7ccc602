import csv
import io
import pickle
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.font_manager import fontManager
from PIL import Image as Picture

from tests.plots import samples
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.table import Column, Table
from workbench.drawing import storage
from workbench.drawing.data import data_table
from workbench.drawing.export import figure_bytes, save_figure
from workbench.drawing.layout.grid import arrange
from workbench.drawing.palette import colour_map
from workbench.drawing.paper.sheet import paper_lettering
from workbench.drawing.spec import (
    Axis,
    Cells,
    ColourBar,
    Figure,
    Image,
    Line,
    Plot,
    Points,
    as_figure,
)


def page_of(shown, **options):
    return pypdf.PdfReader(io.BytesIO(figure_bytes(shown, "pdf", **options))).pages[0]


def pixels_of(shown, **options):
    return np.array(Picture.open(io.BytesIO(figure_bytes(shown, "png", **options))).convert("RGB"))


def test_every_format_has_the_physical_size_asked_for(tmp_path):
    for name in ("a.pdf", "a.SVG", "a.png"):
        save_figure(samples.det(), tmp_path / name, width_mm=127, height_mm=76.2, dpi=100)
    box = pypdf.PdfReader(tmp_path / "a.pdf").pages[0].mediabox
    assert (box.width, box.height) == pytest.approx((360, 216))
    svg = ElementTree.parse(tmp_path / "a.SVG").getroot()
    assert (svg.get("width"), svg.get("height")) == ("360pt", "216pt")
    assert Picture.open(tmp_path / "a.png").size == (500, 300)


def test_text_comes_out_as_typed_in_embedded_fonts():
    page = page_of(samples.everything())
    text = page.extract_text()
    has_chinese = any("CJK" in name or "Fallback" in name for name in fontManager.get_font_names())
    for name in samples.NAMES[0 if has_chinese else 1 :]:
        assert name.replace(" ", "") in text.replace(" ", "")
    for caption in ("Threshold", "Limit", "knock", "Synthetic data.", "Level (dBFS)"):
        assert caption in text
    for font in page_of(samples.det())["/Resources"]["/Font"].values():
        descriptor = font.get_object()["/DescendantFonts"][0].get_object()["/FontDescriptor"]
        assert "/FontFile2" in descriptor


def test_a_small_heatmap_is_vector_and_a_large_one_a_picture():
    assert not page_of(samples.confusion()).images
    assert len(page_of(samples.picture()).images) == 1


@pytest.mark.parametrize("size", [2, 100])
@pytest.mark.parametrize("inverted", [False, True])
def test_a_heatmap_is_the_right_way_up(size, inverted):
    values = np.full((size, size), 0.5)
    values[: size // 2, : size // 2] = 1
    image = Image(values, (0, 1), (0, 1), ColourBar("", "", (0, 1)))
    pixels = pixels_of(Plot("", Axis(), Axis(inverted=inverted), [image]), dpi=40)
    rows, columns = np.nonzero((pixels == colour_map("sequential")[-1]).all(axis=2))
    assert np.median(columns) < pixels.shape[1] / 2
    assert (np.median(rows) < pixels.shape[0] / 2) == inverted


def test_a_click_in_a_spectrogram_survives_a_coarse_picture():
    values = np.zeros((20, 3000))
    values[:, 700] = 1
    image = Image(values, (0, 1), (0, 1), ColourBar("", "", (0, 1), "spectrogram"))
    pixels = pixels_of(Plot("", Axis(), Axis(), [image]), dpi=50)
    height, width, _ = pixels.shape
    assert pixels[height // 2, width // 5 : width // 2, 0].max() > 240


def test_greyscale_has_no_colour():
    assert np.ptp(pixels_of(samples.everything(), preset="greyscale", dpi=40), axis=2).max() == 0


def test_the_same_figure_gives_the_same_bytes():
    for kind in ("pdf", "svg"):
        assert figure_bytes(samples.det(), kind) == figure_bytes(samples.det(), kind)


def test_a_long_legend_takes_its_own_room():
    lines = [Line(np.arange(2), np.arange(2), f"class {n}", n) for n in range(40)]
    grid = arrange(as_figure(Plot("", Axis(), Axis(), lines)), paper_lettering(400), 400, None)
    assert grid.places[0].inner.top > 8 * 14 and grid.places[0].inner.height > 140


def test_type_shrinks_to_fit_and_says_so():
    warnings = []
    plots = [samples.histogram()] * 6
    figure = replace(samples.everything(), plots=plots, columns=1)
    page = page_of(figure, height_mm=40, progress=Progress(warn=warnings.append))
    assert page.mediabox.height == pytest.approx(40 / 25.4 * 72)
    assert "under 5 points" in warnings[0]


def test_empty_and_non_finite_marks_are_drawn_without_complaint():
    nothing, bad = np.empty(0), np.array([np.nan, np.inf, 0])
    marks = [Line(nothing, nothing, "none"), Line(bad, bad, filled=True), Points(bad, bad)]
    marks += [Cells(np.full((1, 1), np.nan), ColourBar("", "", (np.nan, np.nan)), [[""]])]
    plot = Plot("Empty", Axis(scale="log"), Axis(scale="probit"), marks)
    assert "Empty" in page_of(plot).extract_text()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.jpg", {}, r"End it in \.pdf"),
        ("a.png", {"preset": "poster"}, "column, page"),
        ("a.png", {"width_mm": float("nan")}, "width cannot be"),
        ("a.png", {"width_mm": 2000, "dpi": 2400}, "too large"),
        ("missing/a.png", {}, "cannot be written"),
    ],
)
def test_a_refused_export_leaves_the_old_file(tmp_path, name, options, cause):
    (tmp_path / "a.png").write_text("old")
    with pytest.raises(InputError, match=cause):
        save_figure(samples.det(), tmp_path / name, **options)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.png", "old")]


def test_csv_holds_the_plotted_numbers_under_their_axes(tmp_path):
    save_figure(samples.everything(), tmp_path / "a.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text("utf-8-sig"))))
    point = next(row for row in rows if row["Series"] == "EER")
    assert (point["Plot"], point["False alarms (%)"], point["Misses (%)"]) == ("DET", "1.0", "1.0")
    cell = next(row for row in rows if row["Count"] == "14.0")
    assert (cell["True"], cell["Named"]) == ("'=SUM(A1)", "_hidden")
    assert sum(int(float(row["Trials"] or 0)) for row in rows) == 500


def test_a_stored_figure_comes_back_whole():
    figure = replace(samples.everything(), classes=samples.NAMES)
    restored = storage.from_bytes(storage.to_bytes(figure))
    assert data_table(restored) == data_table(figure)
    assert restored.plots[0].marks[2].clip == samples.CLIPS[0]
    assert (pixels_of(restored, dpi=30) == pixels_of(figure, dpi=30)).all()


def test_a_stored_table_comes_back_whole():
    rows = (("=a", 1, 2.5, None), ("异响", np.int64(2), np.float32(0.5), "x"))
    table = Table("T", tuple(map(Column, "abcd")), rows, (samples.CLIPS[0], None))
    assert storage.from_bytes(storage.to_bytes(table)) == table


def test_a_pickle_or_a_newer_figure_is_refused(monkeypatch):
    with pytest.raises(InputError, match="damaged"):
        storage.from_bytes(pickle.dumps(samples.det()))
    content = storage.to_bytes(samples.det())
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="newer version"):
        storage.from_bytes(content)


@given(st.floats(0, 0.999))
def test_a_cut_off_figure_is_refused(share):
    content = storage.to_bytes(samples.det())
    with pytest.raises(InputError, match="damaged"):
        storage.from_bytes(content[: int(share * len(content))])


def test_a_low_square_plot_beside_a_wide_one_has_room_for_its_wrapped_legend():
    lines = [Line(np.arange(2.0), np.arange(2.0), f"Long name {n}") for n in range(2)]
    plots = [
        Plot("A", Axis(), Axis(), lines, "A note " * 6, square=True),
        Plot("B", Axis(), Axis(), []),
    ]
    place = arrange(Figure("", plots, columns=2), paper_lettering(900), 900, 220).places[0]
    assert place.inner.top - place.outer.top >= round(place.surround.top(place.inner.width))
    assert place.outer.bottom - place.inner.bottom >= round(
        place.surround.bottom(place.inner.width)
    )
