import sys
import threading
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QPlainTextEdit

from workbench.api.project import open_project
from workbench.cli import main
from workbench.core.clip import Clip
from workbench.core.faults import log_path
from workbench.gui.shell import app
from workbench.gui.shell.job_status import time_left_text
from workbench.gui.shell.projects import last_project
from workbench.gui.shell.window import MainWindow
from workbench.project.store import Store

CTRL = Qt.KeyboardModifier.ControlModifier
TAKE = Clip(Path("/takes/a.wav"), label="rattle")


def test_an_untitled_project_is_kept_until_save_as_moves_it(
    qtbot, window, session, choose_file, tmp_path
):
    qtbot.keyClick(window, Qt.Key.Key_N, CTRL)
    session.add_clips([TAKE])
    untitled = session.store.path
    assert last_project() == untitled
    qtbot.keyClick(window, Qt.Key.Key_N, CTRL)
    assert (session.clips, open_project(untitled).clips) == ((), (TAKE,))
    window.open_paths([untitled])
    choose_file(tmp_path / "door")
    qtbot.keyClick(window, Qt.Key.Key_S, CTRL)
    session.edit_clips([TAKE], label="squeak")
    assert window.windowTitle() == "door – Noise Workbench"
    assert not untitled.exists()
    assert open_project(last_project()).clips[0].label == "squeak"


@pytest.mark.parametrize("classes", [b"[not JSON", 7])
def test_a_damaged_project_leaves_the_open_one_alone(window, session, tmp_path, classes):
    session.add_clips([TAKE])
    with Store(tmp_path / "bad.nwp", create=True) as store:
        store.put({"classes": classes})
    window.open_paths([tmp_path / "bad.nwp"])
    assert "is damaged" in window.messages.text
    assert session.edit_clips([TAKE], group="still open")


def test_the_layout_is_remembered(qtbot, window, session):
    qtbot.keyClick(window, Qt.Key.Key_F9)
    qtbot.keyClick(window, Qt.Key.Key_F10)
    window.close()
    again = MainWindow(session)
    qtbot.addWidget(again)
    again.show()
    assert not again.dock.isVisible()
    assert not again.details_toggle.isChecked()


def wait_for_ever(progress):
    while True:
        progress.update(0.25, "take 3")
        time.sleep(0.01)


def test_the_status_bar_shows_a_job_and_cancels_it(qtbot, window, session, click):
    ended = []
    session.jobs.run(wait_for_ever, title="Training", on_cancel=lambda: ended.append(True))
    status = window.job_status
    qtbot.waitUntil(lambda: status.text.text() == "Training: take 3", timeout=60_000)
    assert status.bar.value() == 25
    click(status, "Cancel")
    assert ended == [True]
    assert not status.bar.isVisible()


def test_time_left_is_rounded_up():
    texts = [time_left_text(seconds) for seconds in (None, 2.1, 41, 400)]
    assert texts == ["", "3 s left", "45 s left", "7 min left"]


def test_listing_the_messages_again_replaces_the_last_list(qtbot, window, session, click):
    session.notify("First", "warning")
    for count, text in enumerate(["Second", "Third"], 2):
        session.notify(text, "warning")
        click(window.messages, f"Show All {count}")

    def lists():
        return [box.toPlainText().split() for box in window.findChildren(QPlainTextEdit)]

    qtbot.waitUntil(lambda: lists() == [["First", "Second", "Third"]])


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_shown_and_logged(qtbot, window, session, monkeypatch):
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    app.catch_errors(session)
    QTimer.singleShot(0, lambda: {}["a slip"])
    qtbot.waitUntil(window.messages.isVisible)
    assert "Your work is saved" in window.messages.text
    assert "KeyError: 'a slip'" in log_path().read_text()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["demo", "nonsense"], "faults"), (["open", "absent.wav"], "does not exist")],
)
def test_the_commands_refuse_bad_arguments_before_opening(arguments, reason):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 2
    assert reason in result.stderr
