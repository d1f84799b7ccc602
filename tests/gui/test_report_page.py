import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from workbench.api.ready_made.diagnosis import diagnosis_report
from workbench.api.recognition import train
from workbench.cli import main
from workbench.core.table import Column, Table
from workbench.drawing.palette import Palette
from workbench.drawing.spec import Axis, Figure, Line, Plot
from workbench.engine.check.job import check
from workbench.gui import theme
from workbench.gui.pages.check.kept import write_batch
from workbench.gui.pages.inspect.page import InspectPage
from workbench.gui.pages.measure.page import MeasurePage
from workbench.gui.pages.report.page import ReportPage
from workbench.gui.pages.spectra.page import SpectraPage
from workbench.report.stored import read_report


@pytest.fixture
def page(session, show, qtbot):
    page = show(ReportPage(session))
    page.activateWindow()
    qtbot.waitUntil(page.isActiveWindow)
    return page


def table(title, clips=()):
    return Table(title, [Column("File")], [[clip.file] for clip in clips], clips)


def stored(session):
    return [(item.title, item.caption) for item in read_report(session.store.path).items]


def test_items_are_ordered_captioned_and_removed_with_undo(page, session, qtbot, settle):
    for title in "ABC":
        session.add_to_report(table(title))
    settle()
    qtbot.waitUntil(page.items.isVisible)
    qtbot.keyClicks(page.items.caption, "<b>louder")
    page.items.list.setFocus()
    qtbot.keyClick(page.items.list, Qt.Key.Key_Up, Qt.KeyboardModifier.AltModifier)
    assert stored(session) == [("A", ""), ("C", "<b>louder"), ("B", "")]
    assert page.items.list.item(1).text() == "Table 2. C"
    qtbot.keyClick(page.items.list, Qt.Key.Key_Delete)
    assert stored(session) == [("A", ""), ("B", "")]
    assert len(session.store.names("report/")) == 4
    session.undo_stack.undo()
    assert stored(session)[1] == ("C", "<b>louder")
    assert page.items.caption.toPlainText() == "<b>louder"
    qtbot.keyClicks(page.items.title, "x")
    page.items.list.setCurrentRow(0)
    assert stored(session) == [("A", ""), ("xC", "<b>louder"), ("B", "")]


def test_the_preview_and_the_command_line_give_the_export(
    page, session, qtbot, settle, click, choose_file, tmp_path
):
    session.add_to_report(Plot("Ramp", Axis(), Axis(), [Line(np.arange(3.0), np.arange(3.0))]))
    qtbot.waitUntil(lambda: 0 in page.preview.pictures, timeout=120_000)
    choose_file(exported := tmp_path / "window.pdf")
    click(page, "Export…")
    settle()
    words = ["report", str(session.store.path), "-o", str(tmp_path / "cli.pdf")]
    assert CliRunner().invoke(main, words).exit_code == 0
    assert exported.read_bytes() == (tmp_path / "cli.pdf").read_bytes() == page.preview.pages.pdf


def test_an_item_keeps_the_basis_of_its_result(window, session, make_takes, settle, click):
    clips = [replace(clip, pa_per_fs=20.0) for clip in make_takes()]
    session.add_clips(clips)
    session.show_page("KL")
    settle()
    click(window, "Compare")
    settle()
    session.edit_clips(session.clips, "Calibrate", pa_per_fs=5.0)
    click(window, "Add to report")
    settle()
    (item,) = read_report(session.store.path).items
    assert item.provenance.recipe == "vehicle-kld"
    assert [s.calibration for s in item.provenance.sources] == ["20 Pa at full scale"] * 8


def test_items_from_spectra_measure_inspect_and_events_cite_their_basis(
    window, session, make_takes, settle, click
):
    def cited(view):
        settle()
        next(each for each in view.actions() if each.text() == "Add to report").trigger()
        settle()
        found = read_report(session.store.path).items[-1].provenance
        return len(found.sources), found.model, found.settings

    session.add_clips(clips := make_takes())
    session.models.add(train(clips))
    session.show_page("Spectra")
    settle()
    assert cited(window.findChild(SpectraPage).table) == (
        8,
        "",
        "resolution_hz=5; window=hann; equalise=false",
    )
    session.show_page("Measure")
    settle()
    assert cited(window.findChild(MeasurePage).table) == (1, "", "field=free")
    session.show_page("Inspect")
    session.set_current_clip(clips[0])
    settle()
    inspect = window.findChild(InspectPage)
    assert cited(inspect.stage.view) == (
        1,
        "",
        "fft_size=1024; above_background=false; scale=linear",
    )
    inspect.curves.choices["features"].setChecked(True)
    assert cited(inspect.stage.view)[1] == session.model.name
    inspect.events.find_events()
    count, model, settings = cited(inspect.events.table)
    assert (count, model, "sensitivity=normal" in settings) == (1, session.model.name, True)


def test_sounds_follow_a_moved_project(window, session, make_takes, settle, tmp_path_factory):
    session.add_clips(clips := make_takes(count=1))
    settle()
    session.add_to_report(table("Takes", clips))
    settle()
    moved = tmp_path_factory.mktemp("moved")
    shutil.copy(session.store.path, moved)
    shutil.move(clips[0].path.parent.parent, moved)
    words = ["report", str(moved / "project.nwp"), "-o", str(moved / "r.html")]
    assert CliRunner().invoke(main, words).output == ""
    assert (moved / "r.html").read_text("utf-8").count("<audio") == 2


def test_ready_made_reports_say_what_they_lack_and_join_the_report(
    page, session, make_takes, settle, click
):
    session.add_clips(clips := make_takes())
    click(page, "Add to Report")
    assert "needs a model" in " ".join(label.text() for label in page.findChildren(QLabel))
    page.ready.kind.set_value("Before and after")
    page.ready.sides.set_value("label")
    click(page, "Add to Report")
    settle()
    report = read_report(session.store.path)
    assert report.title == page.report_title.text() == "Before and after"
    assert "rattle: 4 recordings. squeak: 4 recordings." in report.items[0].caption
    session.undo_stack.undo()
    assert stored(session) == []
    page.ready.kind.set_value("Batch check")
    click(page, "Add to Report")
    assert "no verdicts yet" in page.messages.text
    write_batch(session.store, check(train(clips[:3], "good-only"), clips[3:]), None)
    click(page, "Add to Report")
    settle()
    assert "of 5 takes passed" in stored(session)[0][1]


def test_a_damaged_item_is_named(page, session, settle, tmp_path):
    session.add_to_report(table("Levels"))
    settle()
    session.set_document(page.contents.index.entries[0].blob_names[0], b"junk")
    words = ["report", str(session.store.path), "-o", str(tmp_path / "r.pdf")]
    result = CliRunner().invoke(main, words)
    assert (result.exit_code, "“Levels” is damaged" in result.output) == (2, True)


def test_a_class_has_one_colour_in_the_window_its_report_and_a_models_report(
    page, session, make_takes, settle
):
    clips = make_takes(["squeak", "rattle"])
    for added in (clips[:4], clips[4:]):
        session.add_clips(added)
    line = Line(np.arange(2.0), np.arange(2.0), "squeak", "squeak")
    plot = Plot("Early", Axis("x"), Axis("y"), [line])
    session.add_to_report(Figure("", [plot], classes=theme.classes()))
    settle()
    session.models.add(model := train(clips))
    reports = read_report(session.store.path), diagnosis_report(model, clips[:1])
    figures = [i.shown for report in reports for i in report.items if i.kind == "Figure"]
    assert {Palette.of(each)("squeak") for each in figures} == {theme.colour("squeak").name()}
