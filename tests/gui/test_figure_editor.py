from dataclasses import replace

import numpy as np
import pypdf
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QLineEdit

from tests.gui.user import CTRL, LEFT, User
from tests.plots import samples
from workbench.drawing.editing.apply import finished
from workbench.drawing.editing.edits import NO_EDITS, load_style
from workbench.drawing.export import figure_bytes
from workbench.drawing.spec import Figure, Ink, Line
from workbench.gui.pages.report.page import ReportPage
from workbench.gui.widgets.plot.editor.dialog import FigureEditor
from workbench.gui.widgets.plot.export_dialog import ExportDialog
from workbench.gui.widgets.plot.kept import set_house_style
from workbench.gui.widgets.plot.view import FigureView
from workbench.report.stored import read_report


@pytest.fixture
def user(qtbot, click, settle, choose_file, tmp_path):
    return User(qtbot, None, click, settle, choose_file, tmp_path)


@pytest.fixture
def view(session, show):
    view = show(FigureView(session))
    view.set_figure(Figure("Two", [samples.histogram(), samples.det()], 2))
    return view


def opened(user, parent, button="Edit figure"):
    user.click(parent, button)
    editor = next(each for each in parent.window().findChildren(FigureEditor) if each.isVisible())
    editor.activateWindow()
    user.settle()
    return editor


def trigger(menu, text):
    next(action for action in menu.actions() if action.text() == text).trigger()


def test_edits_are_previewed_exported_kept_and_undone(user, view, session, monkeypatch, tmp_path):
    editor, qtbot = opened(user, view), user.qtbot
    user.pick(editor.page.fields["preset"], "Journal column")
    paper = editor.preview.paper
    width_mm = paper.sheet().width() / editor.screen().physicalDotsPerInchX() * 25.4
    assert width_mm == pytest.approx(85, abs=1)
    user.tab(editor.tabs.tabBar(), "Axes")
    user.type(editor.axes.fields["high"], "2,5")
    assert paper.frames["Scores"].x_range[1] == 2.5
    user.tab(editor.tabs.tabBar(), "Curves")
    editor.series.names.list.selectAll()
    qtbot.keyClick(editor.series.names.list, Qt.Key.Key_Space)
    assert [each.hidden for each in editor.draft.edits.series.values()] == [True] * 4
    user.click(editor, "Undo")
    user.type(editor.series.fields["name"], "$5 & $6")
    qtbot.keyClick(editor.series.fields["name"], Qt.Key.Key_Z, CTRL)
    assert editor.series.fields["name"].text() == "True"
    qtbot.keyClick(editor.series.fields["name"], Qt.Key.Key_Y, CTRL)
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#112233"))
    qtbot.mouseClick(editor.series.fields["colour"], LEFT)
    user.choose_file(tmp_path / "a.pdf")
    qtbot.keyClick(editor.series.fields["name"], Qt.Key.Key_E, CTRL)
    user.settle()
    assert "$5 & $6" in pypdf.PdfReader(tmp_path / "a.pdf").pages[0].extract_text()
    user.choose_file(tmp_path / "house.toml")
    trigger(editor.style_menu, "Save as House Style…")
    house = {"preset": "column", "series": {"True": {"name": "$5 & $6", "colour": "#112233"}}}
    assert load_style(tmp_path / "house.toml").to_dict() == house
    user.click(editor, "Done")
    assert figure_bytes(view.figure_in_view()) == (tmp_path / "a.pdf").read_bytes()

    session.reload()
    again = FigureView(session)
    again.set_figure(replace(view.figure, plots=[*view.figure.plots, samples.picture()]))
    line = again.canvas.figure.plots[0].marks[0]
    assert isinstance(line, Line) and (line.label, line.colour) == ("$5 & $6", Ink("#112233"))
    assert again.figure.plots[0].marks[0].label == "True"
    again.set_handle("t", 1.5)
    assert again.figure.plots[0].marks[1].value == again.panels[0].plot.marks[1].value == 1.5


def test_an_arrow_is_drawn_named_moved_and_undone_in_the_window(user, view, session):
    editor, qtbot = opened(user, view), user.qtbot
    paper = editor.preview.paper

    def drag(start, end):
        points = [paper.point_of("Scores", each).toPoint() for each in (start, end)]
        qtbot.mousePress(paper, LEFT, pos=points[0])
        qtbot.mouseMove(paper, points[1] + QPoint(3, 3))
        qtbot.mouseMove(paper, points[1])
        qtbot.mouseRelease(paper, LEFT, pos=points[1])
        user.settle()

    user.click(editor, "Arrow")
    drag((-2, 50), (0, 30))
    user.type(editor.notes.text, "Mode")
    drag((0, 30), (1, 20))
    (note,) = editor.draft.notes("Scores")
    assert note.text == "Mode"
    assert np.array([note.at, note.to]) == pytest.approx(np.array([(-2, 50), (1, 20)]), abs=0.4)
    assert len(editor.draft.past) == 3
    qtbot.keyClick(editor, Qt.Key.Key_Escape)
    assert view.canvas.figure.plots[0].marks[-1].text == "Mode"
    session.undo_stack.undo()
    assert view.edits_in_view() == NO_EDITS


def test_figures_of_the_report_are_combined_edited_and_parted_again(user, session, show):
    page = ReportPage(session)
    page.refresh = lambda: None  # its own preview is tested elsewhere
    show(page)
    for plot in (samples.histogram(), samples.det()):
        session.add_to_report(plot)
    user.settle()
    page.items.list.selectAll()
    user.click(page, "Combine figures")
    user.settle()
    editor = page.findChild(FigureEditor)
    user.type(editor.plots.fields["title"], "Both")
    user.click(editor, "Done")
    user.settle()
    (item,) = read_report(session.store.path).items
    titles = [plot.title for plot in finished(item.shown).plots]
    assert (item.title, titles) == ("Both", ["(a) Scores", "(b) DET"])
    for _ in range(2):
        session.undo_stack.undo()
    assert [item.title for item in read_report(session.store.path).items] == ["Scores", "DET"]


def test_a_new_house_style_reaches_the_report_and_spares_a_figure_s_own_edits(user, view, session):
    user.qtbot.addWidget(page := ReportPage(session))
    old, new = load_style({"font_pt": 9, "grid": "none"}), load_style({"font_pt": 7, "grey": True})
    user.click(view, "Add to report")
    user.settle()
    assert page.contents.index.entries
    set_house_style(session, old)
    editor = opened(user, view)
    user.type(editor.page.fields["line_scale"], "2")
    user.click(editor, "Done")
    user.click(view, "Add to report")
    user.settle()

    def edits():
        return [
            *(each.shown.edits for each in read_report(session.store.path).items),
            view.edits_in_view(),
        ]

    set_house_style(session, new)
    assert edits() == [new, *[new.changed(["line_scale"], 2)] * 2]
    session.undo_stack.undo()
    assert edits() == [old, *[old.changed(["line_scale"], 2)] * 2]


def test_ctrl_e_exports_from_a_text_field(window, user, session, make_takes):
    user.window = window
    session.add_clips(make_takes(count=1))
    page = user.go("Spectra")
    field = next(each for each in window.findChildren(QLineEdit) if each.isVisible())
    field.setFocus()
    user.qtbot.keyClick(field, Qt.Key.Key_E, CTRL)
    assert page.figure.findChild(ExportDialog).isVisible()
