"""Fixtures for tests of the window. Jobs run in real worker processes, shared by all tests."""

import os
import re

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QWidget

from workbench.core.clip import Clip
from workbench.engine.worker import Workers
from workbench.gui.settings import settings
from workbench.gui.state.session import Session
from workbench.project.store import Store


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """qtbot deletes a test's widgets before the session ends, so no job may call back to them."""
    try:
        return (yield)
    finally:
        if session := item.funcargs.get("session"):
            session.jobs.holds += 1


@pytest.fixture(scope="session")
def workers(private_user_folders):
    pool = Workers()
    yield pool
    pool.close()


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """What one test's widgets remember never reaches another's."""
    monkeypatch.setattr("workbench.gui.settings.user_folder", lambda _: tmp_path)


@pytest.fixture
def session(qtbot, workers, tmp_path):
    """A Session on an empty project. `session.messages` collects its (text, level) messages."""
    session = Session(Store(tmp_path / "project.nwp", create=True), workers)
    session.messages = []
    session.message_posted.connect(lambda *message: session.messages.append(message))
    yield session
    session.jobs.cancel_all()
    session.store.close()


@pytest.fixture
def settle(qtbot, session):
    """`settle()` waits until no job is running and no update has been put off for a moment."""

    def is_calm():
        shown = filter(QWidget.isVisible, QApplication.topLevelWidgets())
        timers = (timer for widget in shown for timer in widget.findChildren(QTimer))
        return not session.jobs.running and not any(
            timer.isActive() and timer.isSingleShot() and timer.interval() <= 200
            for timer in timers
        )

    def wait():
        for _ in range(2):
            qtbot.wait(5)
            qtbot.waitUntil(is_calm, timeout=120_000)

    return wait


@pytest.fixture
def show(qtbot, session):
    """`page = show(SomePage(session))` shows a widget at a laptop's size until the test ends."""

    shown = []  # qtbot keeps only weak references

    def show(widget):
        shown.append(widget)
        qtbot.addWidget(widget)
        widget.resize(1060, 660)
        widget.show()
        qtbot.waitExposed(widget)
        return widget

    return show


@pytest.fixture
def click(qtbot):
    """`click(widget, "Train")` clicks the visible, enabled button with that text or tooltip."""

    def click(widget, text):
        buttons = [b for b in widget.findChildren(QAbstractButton) if b.isVisible()]
        found = [b for b in buttons if text in (b.text(), b.toolTip()) and b.isEnabled()]
        assert found, f"no button {text!r} among {[b.text() for b in buttons]}"
        qtbot.mouseClick(found[0], Qt.MouseButton.LeftButton)

    return click


@pytest.fixture
def choose_file(monkeypatch):
    """`choose_file(path, ...)` is the user's answer to every file dialog from then on."""

    def choose(*paths):
        names = [str(path) for path in paths]
        for dialog, answer in {
            "getOpenFileName": (names[0], ""),
            "getOpenFileNames": (names, ""),
            "getSaveFileName": (names[0], ""),
            "getExistingDirectory": names[0],
        }.items():
            monkeypatch.setattr(QFileDialog, dialog, lambda *_, answer=answer, **__: answer)

    return choose


@pytest.fixture
def make_takes(tmp_path):
    """`make_takes(labels, count, seconds)` writes takes/<label>/<n>.wav and returns their clips.

    Each class is a tone of its own in noise.
    """

    def make(labels=("rattle", "squeak"), count=4, seconds=0.6, rate_hz=16000):
        rng, clips = np.random.default_rng(0), []
        time_s = np.arange(round(seconds * rate_hz)) / rate_hz
        for place, label in enumerate(labels):
            name = re.sub(r'[<>:"|?*]', "_", label) if os.name == "nt" else label
            folder = tmp_path / "takes" / name
            folder.mkdir(parents=True, exist_ok=True)
            for take in range(count):
                tone = np.sin(2 * np.pi * 500 * (place + 1) * (1 + 0.01 * take) * time_s)
                path = folder / f"{name}-{take}.wav"
                soundfile.write(path, 0.2 * tone + 0.02 * rng.standard_normal(len(tone)), rate_hz)
                clips.append(Clip(path, str(path), label))
        return clips

    return make


@pytest.fixture
def window(qtbot, session, monkeypatch, tmp_path):
    """The main window on `session`, 1366 by 768, with settings and untitled projects of its own."""
    from workbench.gui.shell.window import MainWindow

    session.jobs.workers.warm_up()
    monkeypatch.setattr("workbench.gui.shell.projects.user_folder", lambda _: tmp_path)
    monkeypatch.setattr(
        "workbench.gui.widgets.playback.feeder.Feeder.send", lambda *_: None
    )  # no sound
    if "ALSA_CONFIG_PATH" not in os.environ:  # and no microphone, but for a test's private one
        settings().setValue("input/device", "No device")
    window = MainWindow(session)
    qtbot.addWidget(window)
    window.showNormal()
    window.resize(1366, 768)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    return window
