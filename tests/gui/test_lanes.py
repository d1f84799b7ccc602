"""Signals and short sounds in Inspect, by mouse and keyboard."""

import numpy as np
import pytest
import soundfile
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from tests.gui.test_inspect import RATE, User
from tests.gui.user import drop
from workbench.core.clip import Clip
from workbench.drawing.spec import Image, Line, Text


@pytest.fixture
def user(qtbot, window, tmp_path):
    window.session.show_page("Inspect")
    return User(qtbot, window.workspaces.page("Inspect"), tmp_path)


def choose(button, text):
    button.menu().aboutToShow.emit()
    next(each for each in button.menu().actions() if each.text().startswith(text)).trigger()


def test_a_dropped_log_is_drawn_dragged_and_undone(user, window, settle, click, tmp_path):
    sound = 0.01 * np.random.default_rng(0).normal(size=10 * RATE)
    sound[5 * RATE :][:160] *= 25
    soundfile.write(tmp_path / "a.wav", sound, RATE)
    clip, page = user.open(Clip(tmp_path / "a.wav")), user.page
    user.session.add_clips([Clip(clip.path, label="buzz", start_s=4.0, end_s=6.0)])
    page.tabs.setCurrentWidget(page.events)
    click(page, "Find Events")

    def speeds():
        settle()
        tables = page.labels.table_in_view(), page.events.table.table_in_view()
        return [table.records()[0].get("Speed (km/h)") for table in tables]

    assert speeds() == [None, None]
    rows = "".join(f"{t},{10 * t},{t % 3}\n" for t in range(11))
    (tmp_path / "obd.csv").write_text("Time (s),Speed (km/h),<b>Oil & gas\n" + rows)
    drop(window, tmp_path / "obd.csv")
    assert speeds() == pytest.approx([50, 50], abs=0.3)
    assert len(user.session.recordings) == 1 and not window.messages.isVisible()
    assert [each.text for each in user.marks(2, Text)] == ["Road speed"]
    QTest.mouseMove(*user.at(0, 3.0, 0.0))
    (reading,) = user.stage.view.panels[2].findChildren(QLabel)
    user.qtbot.waitUntil(reading.isVisible)
    assert float(reading.text().removesuffix(" km/h")) == pytest.approx(30, abs=0.3)

    user.drag(2, (4.0, 40.0), (6.0, 40.0))
    assert speeds() == pytest.approx([30, 30], abs=0.5) and user.state.selection is None
    user.session.undo_stack.undo()
    assert speeds() == pytest.approx([50, 50], abs=0.3)
    user.drag(2, (1.0, 90.0), (2.0, 90.0))  # beside the curve
    assert user.state.box.time_s == pytest.approx((1, 2), abs=0.05)

    choose(page.lanes, "<b>Oil && gas")
    settle()
    assert [each.text for each in user.marks(3, Text)] == ["<b>Oil & gas"]
    choose(page.lanes, "Line Up by the rpm")  # of which this sound has none
    assert speeds() == [None, None] and "could not be lined up" in page.signals_banner.text
    assert user.marks(2, Line)[0].dash == "dashed"
    choose(page.lanes, "Remove Log")
    assert speeds() == [None, None] and len(user.stage.panes) == 2


def test_a_closer_look_follows_the_selection(user):
    user.open(user.write(seconds=30))
    for name in ("Reassigned", "Pitch"):
        choose(user.page.curves, name)
    assert user.marks(2, Text)[0].text == "Reassigned: Select 20 s or less."
    user.drag(0, (4.0, 0.0), (6.0, 0.0))
    user.qtbot.waitUntil(lambda: bool(user.marks(3, Line) and user.marks(2, Image)), timeout=90_000)
    (image,), (line,) = user.marks(2, Image), user.marks(3, Line)
    assert image.x == pytest.approx((4, 6), abs=0.1)
    assert image.values.max() == pytest.approx(-9.03, abs=0.1)
    assert line.y == pytest.approx(1000, rel=0.002)
