"""The Orders page, by clicks."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, Qt

import workbench
from tests import engines
from tests.cli.test_orders_command import RATE_HZ, RIG, tones, write, write_log
from workbench.core.signals import Signal
from workbench.gui.widgets.playback.player import Player

RPM = engines.RUN_UP


@pytest.fixture
def open_page(window, session, settle, click):
    def open_page(path, **reading):
        session.add_clips(workbench.gather(path, **reading))
        session.show_page("Orders")
        settle()
        click(page := window.workspaces.pages["Orders"], "Track Orders")
        settle()
        return page

    return open_page


@pytest.fixture
def click_at(qtbot, settle):
    def click_at(page, x, y):
        panel = page.figure.panels[0]
        point = QPoint(*(round(float(each)) for each in panel.frame().pixels(x, y)))
        qtbot.mouseClick(panel.viewport(), Qt.MouseButton.LeftButton, pos=point)
        settle()

    return click_at


def test_one_button_gives_a_map_to_point_at_and_hear(
    open_page, session, click, click_at, settle, choose_file, tmp_path
):
    (tmp_path / "rig.toml").write_text(RIG)
    sound = tones(RPM) + 0.003 * engines.road_noise(10 * RATE_HZ)
    page = open_page(write(tmp_path / "a.wav", sound, RPM), setup=tmp_path / "rig.toml")
    player = Player.of(session)
    assert page.table.table.rows[0][:2] == (2, "firing")
    click_at(page, 3450, 7.5)
    assert page.isVisible() and page.verdict.text().startswith("An order:")
    assert (player.cued.start_s, player.cued.end_s) == pytest.approx((4, 6), abs=0.15)

    page.table.select_row(1)
    click(page, "Without 7.5")
    assert str(player.listening.orders) == "without order 7.5"
    choose_file(tmp_path / "rest.wav")
    click(page, "Save What You Hear…")
    settle()
    rest = soundfile.read(tmp_path / "rest.wav")[0]
    assert np.std(rest - sound) == pytest.approx(0.05 / np.sqrt(2), rel=0.05)

    page.fields["against"].widget.setCurrentText("Road speed")
    settle()
    write_log(tmp_path / "phone.csv", Signal([0, 10], [20, 120]))
    choose_file(tmp_path / "phone.csv")
    click(page, "Choose a Log…")
    settle()
    assert page.figure.figure.plots[0].x.unit == "km/h"


def test_the_rpm_is_found_from_the_sound_corrected_and_undone(
    open_page, session, click, click_at, settle, qtbot, window, tmp_path
):
    soundfile.write(tmp_path / "a.wav", 0.1 * engines.engine_sound(RPM, RATE_HZ, snr_db=6), RATE_HZ)
    page = open_page(tmp_path / "a.wav")
    click(page, "Find rpm from the Sound")
    settle()
    assert session.recordings[0].signals.rpm_from_sound == 2
    assert page.figure.figure.plots[0].title.startswith("rpm track")

    def rpm_at_5_s():
        drawn = page.figure.figure.plots[0].marks[1]
        used = float(page.result.runs[0].shaft.rpm.at(5))
        assert np.interp(5, drawn.x, drawn.y) == pytest.approx(used, rel=0.01)
        return used

    assert rpm_at_5_s() == pytest.approx(3450, rel=0.02)
    page.heard.correcting.click()
    click_at(page, 5, 6900)
    assert rpm_at_5_s() == pytest.approx(6900, rel=0.02)
    qtbot.keyClick(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    settle()
    assert rpm_at_5_s() == pytest.approx(3450, rel=0.02)
    click(page, "Forget It")
    settle()
    assert session.recordings[0].signals is None and page.empty_view.isVisible()


def test_where_no_engine_is_heard_the_track_is_offered_to_correct(
    open_page, click, settle, tmp_path
):
    soundfile.write(tmp_path / "a.wav", 0.1 * engines.road_noise(5 * RATE_HZ), RATE_HZ)
    click(page := open_page(tmp_path / "a.wav"), "Find rpm from the Sound")
    settle()
    assert page.result is None and page.figure.isVisible() and page.heard.correcting.isChecked()
    assert "Sure for 0%" in page.figure.figure.plots[0].note
    assert "No engine was heard" in str(page.messages.messages)
