"""Retakes the manual's pictures from the real window, on the synthetic demos.

xvfb-run -a .venv/bin/python -m tests.screenshots [NAME...]
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from tests.parts import hiss, knock, mixed, save
from tests.sound_input import sound_input
from workbench.core.setup import ChannelSetup, Setup
from workbench.drawing.editing.edits import load_style
from workbench.engine.rig.procedure import Criterion, Procedure
from workbench.engine.worker import Workers
from workbench.gui import theme
from workbench.gui.pages.rig.kept import Kept, keep_procedure
from workbench.gui.shell.app import prepare_application, start
from workbench.gui.widgets import forms
from workbench.gui.widgets.plot.editor.dialog import FigureEditor

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SIZE = (1366, 800)
SAVED = object()  # from a scene that has taken its own picture


class User:
    def __init__(self, window):
        self.window, self.session = window, window.session

    def wait(self):
        """Until no job has run for a second, since one often starts another."""
        busy_s = time.monotonic()
        while time.monotonic() - busy_s < 1:
            QTest.qWait(20)
            time.sleep(0.01)  # qWait holds the interpreter's lock, and other threads draw tiles
            if self.session.jobs.running:
                busy_s = time.monotonic()

    def open(self, demo):
        self.window.projects.open_demo(demo)
        self.wait()

    def go(self, page, button=""):
        self.session.show_page(page)
        self.wait()
        if button:
            self.press(button)
        return self.window.workspaces.page(page)

    def press(self, text):
        buttons = self.window.findChildren(QAbstractButton)
        button = next(each for each in buttons if each.isVisible() and each.text() == text)
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        self.wait()

    def save(self, name, dialog=None):
        self.wait()
        (dialog or self.window).grab().save(str(path := IMAGES / f"{name}.png"))
        picture = Image.open(path).convert("RGB")
        picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1000).save(path, optimize=True)
        if dialog:
            dialog.close()


def faults(user):
    user.open("drives")
    user.go("Faults")


def events(user):
    user.open("road_test")
    user.go("Train", "Train")
    user.session.set_current_clip(next(c for c in user.session.clips if not c.label))
    page = user.go("Inspect")
    page.tabs.setCurrentWidget(page.events)
    user.press("Find Events")
    page.state.choose_channels((0,))
    page.display.scale.setCurrentText("Mel")
    page.state.show_time(2, 22)


def orders(user):
    user.open("road_test")
    user.session.select([next(c for c in user.session.clips if not c.label)])
    page = user.go("Orders", "Track Orders")
    page.fields["high_hz"].set_value(800)
    page.view.setCurrentText("Frequency map")
    user.wait()
    panel = page.figure.panels[0]
    point = QPoint(*(round(float(each)) for each in panel.frame().pixels(3300, 220)))
    QTest.mouseMove(panel.viewport(), point)


def identify(user):
    user.open("faults")
    user.go("Train", "Train")
    user.go("Identify", "Identify")


def explain(user):
    identify(user)
    user.press("Explain")


def scorers(user):
    user.open("fleet")
    user.go("Scorers", "Compare")


def editor(user):
    user.open("fleet")
    user.go("Scorers", "Compare").figure.edit()
    dialog = user.window.findChild(FigureEditor)
    dialog.draft.take(load_style({"letters": True, "bare": True, "font": "STIXGeneral"}))
    dialog.draft.set(("series", "KLD", "name"), "Symmetric KL")
    dialog.tabs.setCurrentIndex(3)
    return dialog


def verdicts(user):
    user.open("end_of_line")
    user.go("Pass or fail", "Train on Good Parts")
    user.press("Check")


def rig(user):
    """Synthetic parts, judged from files. The second rattles, and is mended."""
    user.window.projects.new()
    folder, page = Path(os.environ["WORKBENCH_HOME"]), user.go("Rig test")

    def take(name, seed, gain=0.0):
        knocks = dict.fromkeys((1.2, 2.9, 3.3, 4.1), gain * knock())
        heard = [mixed(0.01 * hiss(5, seed + n), knocks) / (1 + n / 3) for n in range(3)]
        return save(folder / f"{name}.wav", np.column_stack(heard), subtype="FLOAT").path

    criteria = Criterion("n10_sone", 4, 3), Criterion("n_max_sone", 8), Criterion("events", 2)
    names = enumerate(("Latch", "Armrest", "Speaker"), 1)
    setup = Setup(tuple(ChannelSetup(n, name, unit="Pa", per_fs=20) for n, name in names))
    procedure = Procedure("Door trim", 5, criteria, str(take("shaker", 0)), setup=setup)
    keep_procedure(user.session, "", Kept(procedure))
    page.operator.setText("Early shift")
    user.wait()
    page.chooser.form.setRowVisible(page.chooser.note, False)  # whether this computer has an input
    parts = (("D-1041", 0), ("D-1042", 0.02), ("D-1042", 0), ("D-1043", 0.04))
    for number, (part, gain) in enumerate(parts, 1):
        with mock.patch.object(forms, "ask_open_path", return_value=take(part, 9 * number, gain)):
            user.press("Judge a File…")


def record(user):
    """The first demo drive, played into a private sound input."""
    user.open("drives")
    drive, page = user.session.recordings[0], user.go("Record")
    samples, rate_hz = soundfile.read(drive.path)
    with sound_input(samples.shape[1], rate_hz) as source:
        page.setup.set_value(drive.setup)
        source.play(samples)
        user.press("Record Now")
        while not page.live.written or page.live.recorded_s < 32:
            user.wait()
            if page.monitor and len(page.monitor.events) > 4 + 6 * len(page.monitor.marks):
                QTest.keyClick(page, Qt.Key.Key_Space)
        user.save("record")
        page.close_input()
    return SAVED


def main():
    scenes = {
        each.__name__: each
        for each in (
            faults,
            events,
            orders,
            identify,
            explain,
            scorers,
            editor,
            verdicts,
            rig,
            record,
        )
    }
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        app, workers = prepare_application(), Workers()
        try:
            theme.apply("light")
            user = User(start(workers))
            sys.excepthook = sys.__excepthook__  # the window would keep errors to itself
            user.window.showNormal()
            user.window.resize(*SIZE)
            user.wait()
            for name in sys.argv[1:] or scenes:
                if (dialog := scenes[name](user)) is not SAVED:
                    user.save(name, dialog)
            app.closeAllWindows()
        finally:
            workers.close()


if __name__ == "__main__":
    main()
