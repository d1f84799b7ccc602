import subprocess
import sys
from dataclasses import replace

import numpy as np
import pypdf
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QWheelEvent
from PySide6.QtWidgets import QApplication, QMenu

from tests.plots import samples
from tests.plots.pointer import click_at, drag, hover, pixel
from workbench.drawing.editing.apply import finished
from workbench.drawing.palette import colour_map
from workbench.drawing.spec import Figure
from workbench.gui import theme
from workbench.gui.widgets.plot.export_dialog import ExportDialog
from workbench.gui.widgets.plot.view import FigureView


@pytest.fixture
def view(session, show):
    view = show(FigureView(session))
    view.opened = []
    session.clip_opened.connect(view.opened.append)
    return view


def colour_at(view, x, y):
    return view.panels[0].grab().toImage().pixelColor(pixel(view.panels[0], x, y))


def scroll(panel, point):
    arguments = QPoint(), QPoint(0, 240), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
    QApplication.sendEvent(
        panel.viewport(), QWheelEvent(QPointF(point), QPointF(point), *arguments)
    )


def test_cells_are_where_their_names_say(view):
    view.set_figure(samples.confusion())
    assert colour_at(view, 3.3, 3.3).getRgb()[:3] == tuple(colour_map("sequential")[-1])
    assert colour_at(view, 3.3, 0.3).name() == theme.surfaces().paper
    hover(view.panels[0], 2, 0)
    assert view.readout.text().split("    ") == ["True: 异响 <b>", "Named: _hidden", "Count: 2"]
    assert view.readout.textFormat() == Qt.PlainText


def test_the_read_out_has_units_and_the_pictures_value(view):
    view.set_figure(samples.picture())
    hover(view.panels[0], 2.25, 1000)
    parts = [part.replace("−", "-").split() for part in view.readout.text().split("    ")]
    names = [("Time:", "s"), ("Frequency:", "Hz"), ("Level:", "dBFS")]
    assert [(name, unit) for name, _, unit in parts] == names
    expected = 2.25, 1000, -80 + 60 * 1000 / 2840 + 15
    assert [float(number) for _, number, _ in parts] == pytest.approx(expected, rel=0.02)


def test_lines_points_spans_and_cells_lead_to_their_sounds(view):
    line, points = samples.curves().marks[4], samples.box_plot().marks[3]
    for plot, x, y in (
        (samples.curves(), line.x[40], line.y[40]),
        (samples.box_plot(), points.x[0], points.y[0]),
        (samples.picture(), 1.2, 1000),
        (samples.confusion(), 1, 3),
        (samples.confusion(), 0, 0),
    ):
        view.set_figure(plot)
        click_at(view.panels[0], x, y)
    assert view.opened == [samples.CLIPS[n] for n in (1, 2, 0, 3)]


def test_a_cell_of_several_sounds_offers_them(view):
    view.set_figure(samples.confusion())
    click_at(view.panels[0], 2, 1)
    menu = view.findChild(QMenu)
    assert [action.text() for action in menu.actions()[:2]] == ["take-1.wav", "take-2.wav"]
    menu.actions()[1].trigger()
    menu.close()
    assert view.opened == [samples.CLIPS[2]]


def test_a_dragged_rule_reports_as_it_goes_and_moves_its_twin(view):
    view.set_figure(Figure("", [samples.histogram()] * 2))
    moved, released, before = [], [], view.range(0)
    view.handle_moved.connect(lambda name, value: moved.append(round(value, 6)))
    view.handle_moved.connect(lambda *_: view.set_figure(view.figure))
    view.handle_released.connect(lambda *both: released.append(both))
    drag(view.panels[0], (0.5, 20), (-1, 20))
    assert len(moved) > 2 and moved == sorted(moved, reverse=True)
    assert released == [("t", pytest.approx(-1, abs=0.02))]
    assert view.figure.plots[1].marks[1].value == released[0][1]
    assert view.range(0) == before


def test_a_spans_edge_drags_on_a_log_axis(view):
    view.set_figure(samples.curves())
    drag(view.panels[0], (4000, -90), (1000, -90))
    assert view.figure.plots[0].marks[0].x == pytest.approx((100, 1000), rel=0.02)


def test_zoom_is_linked_kept_exported_and_reset(view, click, session):
    figure = Figure("", [samples.picture()] * 2, link_x=True)
    view.set_figure(figure)
    scroll(view.panels[0], pixel(view.panels[0], 1.5, 1000))
    assert view.range(1)[0] == view.range(0)[0] == pytest.approx((0.54, 2.46), abs=0.01)
    assert view.range(1)[1] == pytest.approx((0, 8000))
    panels = list(view.panels)
    view.set_figure(figure, keep_view=True)
    assert view.panels == panels
    reported = []
    session.report_requested.connect(lambda shown, _: reported.append(shown))
    click(view, "Add to report")
    assert finished(reported[0]).plots[1].x.limits == pytest.approx((0.54, 2.46), abs=0.01)
    click(view, "Reset zoom")
    assert view.range(0)[0] == (0, 3)


def test_a_drag_pans_unless_a_tool_takes_it(view):
    view.set_figure(samples.picture())
    drag(view.panels[0], (2.5, 5000), (2, 5000))
    assert view.range(0)[0] == pytest.approx((0.5, 3.5), abs=0.02)
    view.panels[0].view_box.drag_tool = lambda event: True
    drag(view.panels[0], (2.5, 5000), (2, 5000))
    assert view.range(0)[0] == pytest.approx((0.5, 3.5), abs=0.02)


def test_a_swapped_mark_is_redrawn(view):
    plot = samples.picture()
    view.set_figure(plot)
    assert colour_at(view, 0.2, 100).lightness() < 60
    view.set_mark(0, 0, replace(plot.marks[0], values=np.zeros((5, 5))))
    assert colour_at(view, 0.2, 100).lightness() > 200


def test_many_heatmaps_scroll_and_stay_legible(view, qtbot):
    view.set_figure(samples.heatmaps(30))
    qtbot.waitUntil(lambda: not view.canvas.building, timeout=30_000)
    assert len(view.panels) == 30
    assert min(panel.frame().rect.width for panel in view.panels) >= 140
    assert view.canvas.verticalScrollBar().maximum() > 0
    assert view.canvas.horizontalScrollBar().maximum() == 0
    view.set_figure(samples.heatmaps(8))
    qtbot.waitUntil(lambda: not view.canvas.verticalScrollBar().maximum(), timeout=30_000)


def test_the_look_and_the_class_colours_switch_live(view):
    view.set_figure(samples.everything())
    try:
        theme.apply("dark")
        theme.set_classes(["other", *samples.NAMES])
        assert view.canvas.picture().toImage().pixelColor(2, 2).lightness() < 40
        assert view.panels[0].frame().palette("_hidden") == theme.colour(3).name()
    finally:
        theme.apply("light")
    assert view.canvas.picture().toImage().pixelColor(2, 2).lightness() == 255


def test_export_copy_and_csv(view, click, choose_file, settle, session, tmp_path):
    view.set_figure(samples.det())
    choose_file(tmp_path / "det.pdf")
    click(view, "Export figure")
    dialog = view.findChild(ExportDialog)
    dialog.preset.set_value("column")
    click(dialog, "Export…")
    choose_file(tmp_path / "det.csv")
    click(view, "Save data as CSV")
    click(view, "Copy picture")
    settle()
    width_pt = pypdf.PdfReader(tmp_path / "det.pdf").pages[0].mediabox.width
    assert width_pt == pytest.approx(85 / 25.4 * 72)
    assert "False alarms (%)" in (tmp_path / "det.csv").read_text("utf-8")
    assert ("Saved det.pdf.", "info") in session.messages
    assert QGuiApplication.clipboard().pixmap().width() > 1000
    QGuiApplication.clipboard().clear()


def test_the_windows_side_loads_no_slow_library():
    code = "import sys, workbench.gui.shell.tabs as tabs; [p.load() for p in tabs.PAGES.values()]"
    code += "; import workbench.gui.widgets.plot.editor.dialog; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {
        "matplotlib",
        "numba",
        "sklearn",
        "scipy.signal",
        "scipy.special",
        "scipy.linalg",
    } & set(loaded.stdout.split())
