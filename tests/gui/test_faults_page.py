"""What the engineer's day leaves out of the Faults page."""

from dataclasses import replace
from pathlib import Path

import pytest
import soundfile
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton

from tests import cabins
from workbench.core.clip import Clip
from workbench.drawing.spec import Picture
from workbench.engine.clips.intake import collect
from workbench.gui.pages.faults.drives import sides_by_name
from workbench.gui.widgets.notices import JOBS


@pytest.mark.parametrize(
    ("names", "after"),
    [
        (["Run_AFTER.wav", "run.wav"], ["Run_AFTER.wav"]),
        (["fixed/1.wav", "first/2.wav"], ["1.wav"]),
        (["after/before.wav", "after/after2.wav"], ["after2.wav"]),
        (["afternoon.wav", "morning.wav"], []),
        (["after.wav"], []),
    ],
)
def test_a_drive_after_the_fix_is_known_by_its_name(names, after):
    assert [clip.name for clip in sides_by_name([Clip(Path(n)) for n in names])[1]] == after


def test_an_empty_project_offers_the_jobs_by_name(window, session, qtbot):
    for job in JOBS:
        session.show_page("Inspect")
        buttons = window.workspaces.page("Inspect").empty_view.findChildren(QPushButton)
        button = next(b for b in buttons if b.isVisible() and b.accessibleName() == job.title)
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        assert window.workspaces.name == job.page


def test_a_drive_is_handed_over_and_quick_edits_all_hold(
    window, session, settle, click, choose_file, qtbot, tmp_path
):
    session.find_faults([cabins.tiny(tmp_path / "drive.wav").clip])
    settle()
    page = window.workspaces.page("Faults")
    assert [row.fault.count for row in page.ranking.rows] == [4, 4, 4]

    qtbot.keyClicks(page.card.name, "indicator")
    qtbot.keyClick(page.card.name, Qt.Key.Key_Return)
    click(page, "Dismiss")  # before the list has the name
    settle()
    assert page.ranking.table.rows[-1][:2] == (None, "Set apart: indicator")

    click(page, "Merge")
    menu = page.findChild(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)
    at = menu.actionGeometry(menu.actions()[0]).center()
    qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=at)
    settle()
    assert (page.ranking.chosen[0].fault.count, session.library.label_counts["indicator"]) == (8, 8)

    Image.new("RGB", (40, 20), "red").save(tmp_path / "cabin.png")
    choose_file(tmp_path / "cabin.png")
    qtbot.keyClick(page.aspects.sensors.ground, Qt.Key.Key_End)
    settle()
    assert isinstance(page.aspects.places.figure.plots[0].marks[0], Picture)

    session.edit_clips(session.recordings, pa_per_fs=2.0)
    settle()
    assert page.stale_banner.text.startswith("Out of date")


def test_talk_plays_from_its_events_but_stays_out_of_the_report(window, session, settle, tmp_path):
    drive = cabins.tiny(tmp_path / "drive.wav", "A" * 5)
    session.find_faults([drive.clip])
    settle()
    page, added = window.workspaces.page("Faults"), []
    talk = page.ranking.rows[0].fault.occurrences[0].event.clip
    session.add_clips([replace(talk, label="speech")])
    settle()
    page.aspects.setCurrentIndex(3)
    session.report_requested.connect(lambda table, _: added.append(table))
    add = next(each for each in page.aspects.events.actions() if each.text() == "Add to report")
    for row in (0, 1):
        page.ranking.choose(row)
        assert all(page.aspects.events.table.clips)
        add.trigger()
    assert page.ranking.rows[1].fault.kind == "speech"
    assert [*map(bool, added[0].clips)] == [True] * 4
    assert added[-1].clips == [None]


def test_the_folder_of_a_logged_drive_is_no_label(tmp_path):
    for name in ("drive", "take"):
        soundfile.write(tmp_path / f"{name}.wav", [0.0] * 100, 8000)
    (tmp_path / "drive.log.csv").write_text("time_s,speed_kmh\n0,50\n1,51\n")
    assert [clip.label for clip in collect([tmp_path])[0]] == ["", tmp_path.name]
