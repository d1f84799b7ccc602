import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image as Picture

from tests.plots import samples
from tests.plots.test_export import page_of, pixels_of
from workbench.core.errors import InputError
from workbench.core.latex import escaped
from workbench.core.table import Column, Table
from workbench.drawing import storage
from workbench.drawing.data import data_table, grid_table
from workbench.drawing.editing.apply import (
    combine_figures,
    edit_figure,
    finished,
    place_before_hiding,
)
from workbench.drawing.editing.edits import load_style, save_style
from workbench.drawing.editing.names import figure_name
from workbench.drawing.export import figure_bytes, save_figure
from workbench.drawing.layout.layout import legends, shown_bars
from workbench.drawing.palette import Palette, colour_map
from workbench.drawing.paper.grey import in_grey
from workbench.drawing.scales import to_position, view_range
from workbench.drawing.spec import (
    Axis,
    Cells,
    ColourBar,
    Figure,
    Ink,
    Line,
    Plot,
    Points,
    as_figure,
)
from workbench.drawing.ticks import ticks


def edited(shown, **style):
    return finished(edit_figure(shown, style))


def systems(**eers):
    marks, x = [], np.array([0.01, 0.2])
    for colour, (name, eer) in enumerate(eers.items()):
        marks += [
            Line(x, x[::-1], f"{name}: EER {eer:.1%}", colour),
            Points(x[:1], x[:1], "", colour),
        ]
    return replace(samples.det(), title=f"Best {min(eers.values()):.1%}", marks=marks)


def test_edits_follow_names_through_a_rerun_and_keep_its_new_figures():
    first, second = systems(A=0.1, B=0.2, C=0.3), systems(C=0.05, D=0.4, B=0.15, A=0.25)
    assert figure_name(as_figure(first)) == figure_name(as_figure(second))
    series = {
        "A": {"name": "Ours", "colour": "#102030"},
        "B": {"hidden": True},
        "Gone": {"width": 2},
    }
    figure = edited(second, series=series, series_order=["A"], plots={"Best #": {"title": "DET"}})
    (plot,) = figure.plots
    listed = [mark.label for mark in legends(figure).own[0]]
    assert listed == ["Ours: EER 25.0%", "C: EER 5.0%", "D: EER 40.0%"]
    assert [mark.colour for mark in plot.marks] == [0, 0, 1, 1, Ink("#102030"), Ink("#102030")]
    assert plot.title == "DET"
    assert edited(second, legend="names").plots[0].marks[0].label == "C"


def test_hiding_a_class_leaves_the_others_their_colours():
    figure = as_figure(samples.curves())
    fewer = edited(figure, series={"=SUM(A1)": {"hidden": True}})
    assert len(fewer.plots[0].marks) == len(figure.plots[0].marks) - 2
    assert Palette.of(fewer)("_hidden") == Palette.of(figure)("_hidden")


@pytest.mark.parametrize(("scale", "low"), [("linear", 0), ("log", 0.1)])
def test_a_det_on_another_scale_stays_in_percent(scale, low):
    (plot,) = edited(samples.det(), axes={"Misses": {"scale": scale, "low": low, "high": 10}}).plots
    assert plot.y.limits == pytest.approx((low / 100, 0.1))
    found = ticks(plot.y, *view_range(plot, "y"), 5)
    values = [float(label) / 100 for label in found.labels]
    assert len(values) >= 3 and found.positions == pytest.approx(to_position(plot.y, values))


def test_a_tone_keeps_its_frequency_on_a_log_axis():
    plot, values = samples.picture(), np.zeros((400, 3))
    values[50] = 1  # from 1,000 to 1,020 Hz
    plot = replace(plot, y=Axis("Frequency", "Hz"), marks=[replace(plot.marks[0], values=values)])
    rows = data_table(edit_figure(plot, {"axes": {"Frequency": {"scale": "log"}}})).records()
    lit = [row["Frequency (Hz)"] for row in rows if row["Level (dBFS)"]]
    assert (min(lit), max(lit)) == pytest.approx((1000, 1020), rel=0.007)


def test_hidden_categories_take_their_cells_boxes_and_points_with_them():
    change = {"hidden": [samples.NAMES[1]], "names": {"_hidden": "Shown"}}
    figure = Figure("", [samples.confusion(), samples.box_plot()])
    matrix, boxes = edited(figure, axes={"Named": change, "Class": change}).plots
    assert matrix.x.categories == [samples.NAMES[0], "Shown", samples.NAMES[3]]
    assert grid_table(matrix).rows[1] == [samples.NAMES[1], "4", "6", "7"]
    mixed = grid_table(Figure("", [matrix, samples.confusion()]))
    assert mixed.rows == grid_table(matrix).rows and "other columns are left out" in mixed.note
    hiding = load_style({"axes": {"Named": change}})
    assert place_before_hiding(figure, hiding, 0, "x", 1.25) == 2.25
    assert boxes.marks[0].x.tolist() == [0, 1, 2]
    assert (boxes.marks[0].stats == samples.box_plot().marks[0].stats[[0, 2, 3]]).all()
    assert [len(mark.x) for mark in boxes.marks[1:]] == [12, 0, 12, 12]
    assert boxes.marks[3].x == pytest.approx(samples.box_plot().marks[3].x - 1)


def test_combined_plots_get_letters_shared_axes_and_one_bar():
    notes = (Figure("", [samples.det()], note=f"Model a. {each}") for each in ("Means.", "SDs."))
    assert combine_figures([*notes]).note == "Model a. Means. SDs."
    first = samples.picture()
    image = first.marks[0]
    other = replace(image, x=(0, 5), bar=replace(image.bar, limits=(-60, 10)))
    both = combine_figures([edit_figure(first, {"font_pt": 9}), replace(first, marks=[other])])
    figure = edited(both, share_x=True, one_bar=True, columns=1)
    assert [(p.title, p.x.limits) for p in figure.plots] == [
        (f"({n}) Picture", (0, 5)) for n in "ab"
    ]
    assert [bar and bar.limits for bar in shown_bars(figure, 1)] == [(-80, 10), None]
    text = page_of(figure, dpi=30).extract_text()
    assert (text.count("Time (s)"), text.count("dBFS"), figure.edits.font_pt) == (1, 1, 9)


def test_a_style_is_the_same_from_a_file_from_json_and_from_a_stored_figure(tmp_path):
    notes = [{"at": [1, 2], "text": 'a "b" 异', "to": [3, 4]}]
    style = {"width_mm": 90, "grey": False, "plots": {"a.b [2]": {"notes": notes}}}
    save_style(style, tmp_path / "a.toml")
    stored = storage.from_bytes(storage.to_bytes(edit_figure(samples.det(), style)))
    assert load_style(tmp_path / "a.toml") == load_style(json.dumps(style)) == stored.edits
    assert load_style([style, {"width_mm": 50}]).to_dict() == style | {"width_mm": 50}


@pytest.mark.parametrize(
    "style",
    [{"colour": 1}, {"font_pt": 0}, {"series": {"a": {"colour": "red"}}}, "{no", "missing.toml"],
)
def test_a_faulty_style_is_refused_in_one_line(style):
    with pytest.raises(InputError, match=r"\A[^\n]*\Z"):
        load_style(style)


def test_svg_holds_text_as_typed():
    note = {"at": [0.01, 0.1], "text": "$a_b$ <c> &\x01", "to": [0.1, 0.1]}
    style = {"font": "STIXGeneral", "plots": {"DET": {"notes": [note]}}}
    svg = ElementTree.fromstring(figure_bytes(edit_figure(samples.det(), style), "svg"))
    texts = {each.text: each.get("style") for each in svg.findall(".//{*}text")}
    assert "'STIXGeneral'" in texts["$a_b$ <c> & "] and "Misses (%)" in texts


def test_eps_and_tiff_have_the_size_asked_for(tmp_path):
    style = {"width_mm": 127, "height_mm": 76.2, "dpi": 100}
    eps = save_figure(samples.histogram(), tmp_path / "a.eps", style=style).read_bytes()
    assert b"%%BoundingBox: 0 0 360 216" in eps and b"CreationDate" not in eps
    tiff = Picture.open(io.BytesIO(figure_bytes(edit_figure(samples.histogram(), style), "tiff")))
    assert (tiff.size, tiff.mode, tiff.info["dpi"]) == ((500, 300), "RGB", (100, 100))
    assert (np.array(tiff) == pixels_of(edit_figure(samples.histogram(), style))).all()


def test_in_grey_every_curve_differs_whatever_its_colour_was():
    x = np.arange(3.0)
    lines = [Line(x, x, str(n), 4 * n) for n in range(12)]
    figure, palette = in_grey(as_figure(Plot("", Axis(), Axis(), lines)))
    assert len({(mark.dash, mark.symbol) for mark in figure.plots[0].marks}) == 12
    assert len({palette.filling(line.colour, 0.2) for line in lines[:8]}) == 8


def test_in_grey_a_slight_correlation_shows_and_numbered_cells_stay_pale():
    def shades(colours, texts, *places):
        cells = Cells(np.zeros((1, 1)), ColourBar("", "", (-1, 1), colours), texts)
        palette = in_grey(as_figure(Plot("", Axis(), Axis(), [cells])))[1]
        return colour_map(palette.map_name(cells.bar))[places, 0].astype(int)

    assert np.diff(shades("diverging", (), 153, 128)) > 2 * 25  # twice an even scale's step
    assert shades("sequential", [["100"]], 255) > 128 > shades("sequential", (), 255)


def test_latex_holds_any_text_and_the_numbers_as_shown():
    assert escaped("[a]_b 5% \\x{~}\n--") == (
        r"{}[a]\_b 5\% \textbackslash{}x\{\textasciitilde{}\} -{}-"
    )
    table = Table("R&D", (Column("Name"), Column("Δ (dB)", ".1f")), [("$1", -2.26), ("b", None)])
    lines = table.to_latex().splitlines()
    assert lines[3:10] == [
        r"\caption{R\&D}",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"Name & $\Delta$ (dB) \\",
        r"\midrule",
        r"\$1 & $-$2.3 \\",
        r"b &  \\",
    ]
