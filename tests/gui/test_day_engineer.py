"""The day of docs/day-engineer.md, by clicks and keys, on synthetic drives."""

import shutil

import numpy as np
import pypdfium2
import pytest
from msgspec.structs import replace as changed
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from tests import cabins
from tests.gui.user import CTRL, LEFT, NONE, User, drop
from workbench import save_setup
from workbench.gui.widgets.playback.player import Player

SOURCES = "ABC" * 8  # A and B are one knock in two places, and C is a click


@pytest.fixture
def door(tmp_path):
    """Its set-up has no position for the first microphone. The fix removes A."""
    (folder := tmp_path / "door").mkdir()
    setup = cabins.tiny(folder / "drive.wav", SOURCES).clip.setup
    cabins.tiny(folder / "second.wav", SOURCES.replace("A", "-"), seed=1)
    first, *others = setup.channels
    rows = (changed(first, position_m=None), *others)
    save_setup(changed(setup, channels=rows), folder / "setup.toml")
    speeds = "".join(f"{at_s},{50 + at_s % 3}\n" for at_s in range(32))
    for name in ("drive", "second"):
        (folder / f"{name}.log.csv").write_text(f"time_s,speed_kmh\n{speeds}")
    return folder


class Clicks(QObject):
    """Counts the presses of the mouse, each of which may pass through several widgets."""

    def __init__(self):
        super().__init__()
        self.times = set()

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.MouseButtonPress:
            self.times.add(event.timestamp())
        return False


class Engineer(User):
    def press(self, text):
        self.click(self.page, text)
        self.settle()

    def undo(self):
        self.qtbot.keyClick(self.window, Qt.Key.Key_Z, CTRL)
        self.settle()

    def sources(self):
        """The hidden sources of each fault's events in the first drive."""
        return [
            "".join(
                SOURCES[round((each.event.start_s - 0.85) / 1.2)]
                for each in row.fault.occurrences
                if each.drive.name == "drive.wav"
            )
            for row in self.page.ranking.rows
            if row.number
        ]

    def click_row(self, view, row, held=NONE):
        at = view.visualRect(view.model().index(row, 1)).center()
        self.qtbot.mouseClick(view.viewport(), LEFT, held, at)
        self.settle()

    def choose(self, source, held=NONE):
        row = [each[0] for each in self.sources()].index(source)
        self.click_row(self.page.ranking.view, row, held)
        return self.page.ranking.rows[row]

    def save_pdf(self):
        self.choose_file(path := self.folder / "report.pdf")
        self.press("Save PDF…")
        with pypdfium2.PdfDocument(path) as document:
            return " ".join(" ".join(p.get_textpage().get_text_range() for p in document).split())


def from_the_drop_to_the_pdf(user):
    QApplication.instance().installEventFilter(clicks := Clicks())
    drop(user.window, user.folder / "drive.wav")
    user.settle()
    user.page = user.go("Faults")
    user.press("Find Faults")
    text = user.save_pdf()
    QApplication.instance().removeEventFilter(clicks)
    assert len(clicks.times) + 1 == 4  # with Save in the file dialog
    assert sorted(user.sources()) == ["A" * 8, "B" * 8, "C" * 8]
    assert user.page.conclusion.text().split(".")[0] in text
    assert user.choose("A").fault.range_of("Speed") == pytest.approx((50, 52), abs=1)


def listen(user, session):
    player, row = Player.of(session), user.choose("A")
    assert row.fault.examples[0].event.overlaps(player.cued)
    assert player.listening.noise is None
    user.press("Fault Only")
    assert player.listening.noise == row.fault.examples[0].quiet
    aspects = user.page.aspects
    assert aspects.readings.table.rows[0][0] == "Strut"
    for tab, view in (("When", aspects.when), ("How bad", aspects.sound)):
        user.tab(aspects.tabBar(), tab)
        assert view.figure.plots
    user.tab(aspects.tabBar(), "Events")
    user.click_row(aspects.events.view, 2)
    assert len(aspects.event_readings.table.rows) == 6
    user.press("Open in Inspect")
    assert user.window.workspaces.name == "Inspect"
    assert row.fault.events[2].overlaps(session.region)
    user.go("Faults")


def place_a_sensor(user, session):
    tab, (x, y, z) = user.page.aspects.sensors, cabins.TINY_MICROPHONES_M[0]
    user.tab(user.page.aspects.tabBar(), "Place sensors")
    panel = tab.figure.panels[0]
    waiting = next(each for each in panel.plot.marks if getattr(each, "text", "") == "Mic 1")
    start, end = (
        QPoint(*(round(float(each)) for each in panel.frame().pixels(*at)))
        for at in ((waiting.x, waiting.y), (x, y))
    )
    user.qtbot.mousePress(panel.viewport(), LEFT, NONE, start)
    for point in ((start + end) / 2, end):
        user.qtbot.wait(20)  # pyqtgraph passes on 100 moves a second
        QTest.mouseMove(panel.viewport(), point)
    user.qtbot.mouseRelease(panel.viewport(), LEFT, NONE, end)
    user.settle()
    user.type(tab.boxes[2], str(z))
    assert session.recordings[0].setup.channels[0].position_m == pytest.approx((x, y, z), abs=0.02)
    assert len(user.page.listed.found.positions_m) == 5
    assert np.allclose(user.choose("C").fault.position_m, cabins.TINY_PLACES_M["C"], atol=0.15)
    assert not user.page.stale_banner.text
    user.undo()
    assert session.recordings[0].setup.channels[0].position_m[2] != z
    user.type(tab.boxes[2], str(z))


def review(user, session):
    card = user.page.card
    user.choose("A")
    user.choose("B", CTRL)
    user.press("Merge")
    assert sorted(user.sources()) == ["AB" * 8, "C" * 8]
    user.press("Split")
    assert sorted(user.sources()) == ["A" * 8, "B" * 8, "C" * 8]
    user.choose("C")
    user.press("Dismiss")
    assert (len(user.sources()), card.dismiss.text()) == (2, "Restore")
    user.undo()
    for source, name in (("A", "strut mount"), ("C", "<b>clip & $x$")):
        user.choose(source)
        user.type(card.name, name)
    assert session.library.label_counts == {"strut mount": 8, "<b>clip & $x$": 8}
    user.undo()
    assert session.library.label_counts == {"strut mount": 8}
    user.choose("C")
    user.type(card.name, "clip")
    user.qtbot.keyClick(card.rating, Qt.Key.Key_Down)
    user.settle()
    first = user.page.ranking.rows[0].fault
    assert (first.name, first.rating) == ("clip", 1)


def check_the_fix(user):
    drop(user.window, user.folder / "second.wav")
    user.settle()
    menu = user.page.drives.buttons[1].findChild(QMenu)
    menu.popup(QPoint())
    entry = next(each for each in menu.actions() if each.text() == "second.wav")
    user.qtbot.mouseClick(menu, LEFT, NONE, menu.actionGeometry(entry).center())
    user.window.activateWindow()
    user.press("Find Faults")
    verdicts = {source: user.choose(source).verdict.verdict for source in "BCA"}
    assert verdicts == {"A": "gone", "B": "same", "C": "same"}
    user.tab(user.page.aspects.tabBar(), "Before and after")
    assert user.page.aspects.verdict.text().startswith("Gone. ")
    assert "Strut mount GONE" in user.save_pdf()


def teach(user, session):
    user.run(user.go("Train"))
    assert sorted(session.model.classes) == ["clip", "strut mount"]


def move_a_sensor_after_training(user, session):
    user.go("Faults")
    user.tab(user.page.aspects.tabBar(), "Place sensors")
    facts, rows = session.facts, [row.fault.name for row in user.page.ranking.rows]
    with user.qtbot.assertNotEmitted(session.files_changed):
        user.type(user.page.aspects.sensors.boxes[0], "0.5")
    assert session.recordings[0].setup.channels[0].position_m[0] == 0.5
    assert session.facts == facts and not session.models.is_stale()
    assert [row.fault.name for row in user.page.ranking.rows][:2] == rows[:2]
    user.tab(user.page.aspects.tabBar(), "Where")


def hand_it_on(user, session):
    rows = user.page.ranking.table.rows
    user.answer(Qt.Key.Key_S, "door.nwp")
    user.qtbot.keyClick(user.window, Qt.Key.Key_N, CTRL)
    assert user.page.ranking.table is None
    user.folder = shutil.move(user.folder, user.folder.with_name("Tür"))
    user.answer(Qt.Key.Key_O, "door.nwp")
    user.go("Faults")
    assert user.page.ranking.table.rows == rows
    user.choose("A")
    assert Player.of(session).cued.path.is_file()


def test_the_engineers_day(qtbot, window, session, click, settle, choose_file, door):
    user = Engineer(qtbot, window, click, settle, choose_file, door)
    session.show_page("Inspect")
    qtbot.keyClick(window, Qt.Key.Key_N, CTRL)
    from_the_drop_to_the_pdf(user)
    listen(user, session)
    place_a_sensor(user, session)
    review(user, session)
    check_the_fix(user)
    teach(user, session)
    move_a_sensor_after_training(user, session)
    hand_it_on(user, session)
    assert [text for text, level in session.messages if level == "error"] == []
    assert not user.page.messages.text
