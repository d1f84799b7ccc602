"""Check > Rig test, by clicks and keys."""

import itertools

import pytest
from PySide6.QtCore import Qt

import workbench
from tests.parts import hiss, save
from tests.sound_input import sound_input
from workbench.engine.worker import Workers
from workbench.gui.pages.rig.editor import ProcedureDialog
from workbench.gui.pages.rig.page import RigPage
from workbench.gui.pages.rig.station import PartField
from workbench.project.store import Store


@pytest.fixture
def page(qtbot, session, show, click, settle, choose_file, tmp_path):
    """With a procedure of one level, written in the editor, whose tests go in `tests`."""
    page = show(RigPage(session))
    click(page, "New Procedure…")
    dialog = page.findChild(ProcedureDialog)
    qtbot.keyClicks(dialog.name, "<b>Door")
    click(dialog, "Save")
    assert "N10 has no limit" in dialog.problem.text  # none is supplied
    for _ in range(3):
        click(dialog, "Remove")
    click(dialog, "Add Criterion")
    (row,) = dialog.criteria.rows
    row.metric.set_value("lzeq_db")
    dialog.duration.setValue(0.5)
    for field, text in ((row.limit, "83,5"), (dialog.sensors.rows[0].factor, "20")):
        qtbot.keyClicks(field, text)
    choose_file(tmp_path / "tests")
    click(dialog, "Choose…")
    click(dialog, "Save")
    settle()
    return page


def test_enter_takes_a_scan_and_only_a_second_one_starts(qtbot, monkeypatch):
    qtbot.addWidget(field := PartField())
    clock, started = [0.0], []
    monkeypatch.setattr(PartField, "clock", staticmethod(lambda: clock[0]))
    field.confirmed.connect(lambda: started.append(field.text()))
    for code in ("wrong part", "D 7"):
        clock[0] += 1
        qtbot.keyClicks(field, code + "\r\r")
    assert not started
    clock[0] += 1
    qtbot.keyClick(field, Qt.Key.Key_Return)
    assert started == ["D 7"]


def test_a_file_is_certified_and_the_project_keeps_its_procedure(
    page, qtbot, session, click, settle, choose_file, tmp_path
):
    choose_file(save(tmp_path / "take.wav", 2 * hiss(0.5)).path)
    page.chooser.rate.setFocus()
    for key in "96-7":  # a scan, which would else choose 96 kHz
        qtbot.keyClick(page.focusWidget(), key)
    assert not page.chooser.rate.value()
    click(page, "Judge a File…")
    settle()
    assert (page.lamp.word.text(), page.part.text()) == ("FAIL", "")
    assert page.results.criteria.table.rows[0][1].startswith("≤ 83.5 dB")
    assert not session.microphone.uses
    kept, path = page.current, session.store.path
    session.open(Store(tmp_path / "other.nwp", create=True))
    settle()
    assert page.empty_view.isVisible()
    session.open(Store(path))
    settle()
    assert page.current == kept
    page.results.tests.select_row(0)
    assert page.results.shown.certificate == tmp_path / "tests" / "00001_96-7.pdf"


def test_a_scanned_part_is_recorded_judged_and_filed(page, qtbot, session, click, settle, tmp_path):
    with sound_input(1, 48000) as source:
        session.jobs.workers = workers = Workers()  # which must start after the source
        try:
            source.play(hiss(1, seed, 48000)[:, None] for seed in itertools.count())
            qtbot.keyClicks(page.part, "D-8\r")
            assert not (source.is_open or session.microphone.uses)
            click(page, "Record Empty Rig")
            settle()
            assert page.current.procedure.empty_rig, page.lamp.detail.text()
            qtbot.keyClick(page.part, Qt.Key.Key_Space)
            assert session.microphone.uses
            settle()
            assert not (source.is_open or session.microphone.uses or page.part.text())
            assert (page.lamp.word.text(), page.focusWidget()) == ("PASS", page.part)
        finally:
            workers.close()
    (test,) = workbench.rig_tests(tmp_path / "tests")
    assert (test.record.part, test.verdict) == ("D-8", "PASS")
    assert test.record.findings.worst().value == pytest.approx(80, abs=0.3)
    assert test.certificate.exists()
