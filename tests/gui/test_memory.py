"""The window lets go of what it no longer needs. The benchmark endurance measures the whole."""

import gc
import weakref

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QMenu, QSpinBox, QWidget

from tests.benchmarks.heap import heap_mb
from tests.gui.random_use import turn
from workbench.core.clip import Clip
from workbench.drawing.spec import Axis, Figure, Line, Plot
from workbench.gui import theme
from workbench.gui.shell import app
from workbench.gui.widgets.plot.view import FigureView


def test_closing_a_project_releases_it_and_its_results(window, session, make_takes, settle):
    session.add_clips(make_takes(count=6))
    folder = session.clips[0].path.parents[1]
    for name in ("Train", "Identify", "Errors", "Measure"):
        session.show_page(name)
        window.workspaces.run_page()
        settle()
    assert window.workspaces.pages["Errors"].det.figure.figure
    held = [weakref.ref(each) for each in (session.library, session.model)]
    window.projects.new()
    settle()
    turn()
    gc.collect()
    assert [each() for each in held] == [None, None]
    assert not [x for x in gc.get_objects() if type(x) is Clip and folder in x.path.parents]
    assert not any(view.figure for view in window.findChildren(FigureView))


def test_the_library_s_view_menu_keeps_one_submenu(window):
    menu = window.library.view_menu
    for _ in range(3):
        menu.popup(menu.pos())
        menu.close()
        turn()
    assert [each.title() for each in menu.findChildren(QMenu)] == ["Sort By"]


def test_a_plot_that_is_taken_away_frees_its_data_without_a_collection(show):
    view, values = show(FigureView()), np.arange(1000.0)
    view.set_figure(Figure("", [Plot("", Axis("x"), Axis("y"), [Line(values, values)])]))
    view.grab()
    held = weakref.ref(values)
    del values
    view.clear()
    turn()
    assert held() is None


def test_cycles_are_collected_however_old_they_are():
    class Ring:
        pass

    ring = Ring()
    ring.next, held = ring, weakref.ref(ring)
    gc.collect()
    del ring
    for _ in range(150):
        young = [[] for _ in range(1000)]
        app.collect_garbage()
        young.append(young)
    assert held() is None


@pytest.mark.skipif(not heap_mb(), reason="needs glibc")
def test_deleted_spin_boxes_leave_no_style_rules(show):
    holder, sheet = show(QWidget()), QApplication.instance().styleSheet()
    QApplication.instance().setStyleSheet("QSpinBox { padding: 2px }")

    def heap_after_many():
        for box in [QSpinBox(holder) for _ in range(500)]:
            box.show()
            box.deleteLater()
        turn()
        theme.forget_rules()
        return heap_mb()

    sizes = [heap_after_many() for _ in range(4)]
    QApplication.instance().setStyleSheet(sheet)
    assert sizes[-1] - sizes[1] < 0.1
