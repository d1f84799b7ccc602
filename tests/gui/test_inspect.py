"""The Inspect page, by mouse and keyboard."""

import os
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from workbench.audio.labels import LABEL_FORMATS
from workbench.core.clip import Clip
from workbench.drawing.spec import Image, Line, Points, Span, Text
from workbench.engine.inspect import picture
from workbench.gui.pages.inspect.page import InspectPage
from workbench.gui.widgets.playback.feeder import Feeder

RATE = 16000
LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
PLAIN, Key = Qt.KeyboardModifier.NoModifier, Qt.Key


class User:
    """Works the page. `orders` holds what would have gone to the sound output."""

    def __init__(self, qtbot, page, folder):
        self.qtbot, self.page, self.folder = qtbot, page, folder
        self.session, self.state, self.stage = page.session, page.state, page.stage
        self.orders = []

    def write(self, name="a.wav", sizes=(0.5,), seconds=10):
        """Channel n holds a tone of n kHz."""
        time = np.arange(round(seconds * RATE)) / RATE
        tones = [size * np.sin(2e3 * np.pi * n * time) for n, size in enumerate(sizes, 1)]
        soundfile.write(self.folder / name, np.transpose(tones), RATE)
        return Clip(self.folder / name)

    def open(self, clip):
        self.session.add_clips([clip])
        self.session.set_current_clip(clip)
        self.qtbot.waitUntil(
            lambda: bool(self.state.opened) and self.state.opened.clip.path == clip.path,
            timeout=60_000,
        )
        self.see()
        self.stage.take_focus()
        return clip

    def see(self):
        """Wait for the picture of the present view."""
        self.qtbot.waitUntil(lambda: self.stage.is_up_to_date, timeout=60_000)

    def marks(self, plot, kind):
        self.see()
        return [m for m in self.stage.view.figure.plots[plot].marks if isinstance(m, kind)]

    def at(self, plot, x, y):
        panel = self.stage.view.panels[plot]
        return panel.viewport(), QPoint(*(round(float(p)) for p in panel.frame().pixels(x, y)))

    def click(self, plot, x, y):
        widget, point = self.at(plot, x, y)
        self.qtbot.mouseClick(widget, LEFT, PLAIN, point)

    def drag(self, plot, start, end, modifier=PLAIN):
        (widget, first), (_, last) = self.at(plot, *start), self.at(plot, *end)
        self.qtbot.mousePress(widget, LEFT, modifier, first)
        for point in ((first + last) / 2, last):
            self.qtbot.wait(20)  # pyqtgraph passes on 100 moves a second
            QTest.mouseMove(widget, point)
        self.qtbot.mouseRelease(widget, LEFT, modifier, last)

    def wheel(self, plot, x, y, notches, modifier=PLAIN, shift_px=0):
        widget, point = self.at(plot, x, y)
        at, turn = QPointF(point) + QPointF(shift_px, 0), QPoint(0, 120 * notches)
        phase, none = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
        QApplication.sendEvent(
            widget, QWheelEvent(at, at, QPoint(), turn, none, modifier, phase, False)
        )
        self.see()

    def press(self, *keys, modifier=PLAIN):
        for key in keys:
            self.qtbot.keyClick(QApplication.focusWidget(), key, modifier)

    def label(self, text):
        self.press(Key.Key_Return)
        self.qtbot.keyClicks(QApplication.focusWidget(), text)
        self.qtbot.keyClick(self.page.label_box.name, Key.Key_Return)


@pytest.fixture
def user(qtbot, session, show, tmp_path, monkeypatch):
    page = show(InspectPage(session))
    page.activateWindow()
    qtbot.waitUntil(page.isActiveWindow)
    user = User(qtbot, page, tmp_path)
    monkeypatch.setattr(Feeder, "send", lambda _, order: order and user.orders.append(order))
    yield user
    page.state.player.close()


@pytest.mark.parametrize("scale", ["linear", "log", "mel"])
def test_the_read_out_gives_a_tones_level_at_its_frequency(user, scale):
    user.open(replace(user.write(sizes=(0.5**0.5,)), pa_per_fs=2.0))
    user.page.display.scale.set_value(scale)
    (image,) = user.marks(1, Image)
    assert image.bar.unit == "dB re 20 µPa"
    user.stage.view.panels[1].pointed.emit(
        QPointF(*user.stage.view.panels[1].frame().pixels(5, 1000))
    )
    readings = user.stage.view.readout.text().split("    ")
    assert readings == ["Time: 5 s", "Frequency: 1000 Hz", "Level: 93.98 dB re 20 µPa"]


def test_the_wheel_zooms_to_single_samples_and_the_plots_stay_linked(user):
    user.open(user.write())
    user.wheel(1, 4, 3000, 40)
    (start_s, end_s), (line,) = user.state.time_s, user.marks(0, Line)
    assert start_s < 4.02 and end_s > 3.98 and end_s - start_s < 0.002
    np.testing.assert_allclose(line.y, 0.5 * np.sin(2e3 * np.pi * line.x), atol=1e-4)
    assert (
        user.stage.view.range(0)[0]
        == user.stage.view.range(1)[0]
        == pytest.approx((start_s, end_s))
    )
    user.wheel(1, start_s, 3000, 5, shift_px=-20)
    assert user.marks(1, Image)[0].y == pytest.approx((2017, 4638), rel=0.02)
    user.press(Key.Key_0)
    assert (user.state.time_s, user.marks(1, Image)[0].y) == ((0, 10), (0, 8000))


def test_the_overview_and_the_wheel_pan(user, qtbot):
    user.open(user.write())
    user.press(Key.Key_Plus, Key.Key_Plus)
    strip = user.stage.overview
    qtbot.mouseClick(strip, LEFT, PLAIN, QPoint(strip.width() - 2, 10))
    assert user.state.time_s == (7.5, 10)
    user.wheel(0, 8, 0, 2, SHIFT)
    assert user.state.time_s == pytest.approx((7, 9.5))
    qtbot.waitUntil(lambda: strip.picture is not None, timeout=30_000)


def test_a_box_is_drawn_heard_labelled_resized_and_undone(user, session, click):
    clip = user.open(user.write())
    user.drag(1, (2, 1000), (4, 3000))
    box = session.region
    assert (box.start_s, box.end_s) == pytest.approx((2, 4), abs=0.02)
    assert (box.low_hz, box.high_hz) == pytest.approx((1000, 3000), abs=30)
    click(user.page, "Only This")
    click(user.page, "All But This")
    only, rest = user.orders
    assert (only.clip, rest.listening.without, rest.clip.high_hz) == (box, box, None)
    user.stage.take_focus()
    user.label("<b>rattle")
    labelled = replace(box, label="<b>rattle")
    assert session.training_clips() == [labelled]
    assert user.page.labels.table.rows[0][0] == "<b>rattle"
    assert [span.label for span in user.marks(0, Span)] == ["<b>rattle", ""]
    user.drag(1, (4, 3000), (6, 5000))
    (larger,) = session.regions(clip)
    assert (larger.start_s, larger.low_hz) == (box.start_s, box.low_hz)
    assert (larger.end_s, larger.high_hz / 1000) == pytest.approx((6, 5), abs=0.03)
    session.undo_stack.undo()
    assert session.regions(clip) == [labelled]
    user.click(1, 8, 2000)
    assert (session.region, user.state.player.position_s) == (None, pytest.approx(8, abs=0.02))
    user.click(1, 3, 2000)
    user.press(Key.Key_Delete)
    assert session.regions(clip) == []


def test_a_region_is_made_by_keys_alone(user, session):
    clip = user.open(user.write())
    user.press(*[Key.Key_Right] * 10)
    user.press(*[Key.Key_Right] * 5, *[Key.Key_Down] * 8, modifier=SHIFT)
    user.press(Key.Key_Up, modifier=SHIFT | Qt.KeyboardModifier.ControlModifier)
    user.label("squeak")
    first = replace(clip, label="squeak", start_s=1.0, end_s=1.5, low_hz=250.0, high_hz=6000.0)
    user.press(Key.Key_End, Key.Key_Left, Key.Key_BracketLeft, Key.Key_Return, Key.Key_Return)
    assert session.regions(clip) == [first, replace(clip, label="squeak", start_s=9.9, end_s=10.0)]
    user.press(Key.Key_P)
    assert (session.region, user.page.labels.selected_rows()) == (first, [0])


def test_labels_go_out_and_come_back_in_every_format(user, session, settle, choose_file):
    clip = user.open(user.write())
    region = replace(clip, label="Klappern ä", start_s=1.0, end_s=2.5)
    session.add_clips([region])
    settle()
    for action, (_, suffix) in zip(
        user.page.labels.formats.actions(), LABEL_FORMATS.values(), strict=True
    ):
        choose_file(user.folder / f"labels{suffix}")
        action.trigger()
        settle()
        session.remove_clips(session.regions(clip))
        user.page.labels.load.trigger()
        settle()
        (back,) = session.regions(clip)
        assert (back.label, back.start_s, back.end_s) == ("Klappern ä", 1.0, 2.5)


def test_channels_are_chosen_or_stacked_and_a_selection_names_its_own(user, session, click, qtbot):
    user.open(user.write(sizes=(0.1, 0.1, 0.5, 0.1)))
    assert [text.text for text in user.marks(1, Text)] == ["Channel 3"]
    names = user.page.channels.list
    qtbot.mouseClick(names.viewport(), LEFT, PLAIN, names.visualItemRect(names.item(0)).center())
    assert (user.state.channels, user.state.player.cued.channel) == ((0,), "Channel 1")
    user.page.channels.all.click()
    lanes = np.split(user.marks(1, Image)[0].values[:, 10], 4)[::-1]
    assert [lane.argmax() / len(lane) * 8 for lane in lanes] == pytest.approx([1, 2, 3, 4], abs=0.2)
    user.drag(1, (2, 2), (3, 2))
    assert (session.region.channel, session.region.high_hz) == ("Channel 2", None)


def test_a_clip_from_another_page_is_shown_selected_and_played(user, session, qtbot):
    user.open(user.write())
    event = replace(user.write("b.wav", (0.5, 0.1, 0.1), 60), start_s=40, end_s=40.1, channel="2")
    session.open_clip(event)
    qtbot.waitUntil(lambda: session.region == event, timeout=30_000)
    assert (user.state.channels, user.state.time_s) == ((1,), pytest.approx((39.05, 41.05)))
    assert [order.clip for order in user.orders] == [event]
    assert user.state.player.is_playing


def test_two_recordings_are_compared_and_saved_as_heard(user, click, settle, choose_file):
    quiet = user.open(user.write("quiet.wav", (0.1,), 1))
    click(user.page, "Keep as B")
    loud = user.open(user.write("loud.wav", (0.4,), 1))
    settle()
    assert (
        user.page.listen.difference.text() == "B is quiet.wav. It is 12.0 dB below A, unweighted."
    )
    user.press(Key.Key_B, Key.Key_B)
    pairs = [(order.clip, order.listening.beside) for order in user.orders]
    assert (pairs, user.orders[1].from_s) == ([(quiet, loud), (loud, quiet)], None)
    choose_file(user.folder / "heard.wav")
    click(user.page, "Save What You Hear…")
    settle()
    assert soundfile.read(user.folder / "heard.wav")[0].max() == pytest.approx(0.4, abs=1e-3)


def test_a_long_file_is_provisional_until_it_has_been_read(user, session, settle, monkeypatch):
    monkeypatch.setattr(picture, "SHORT_FRAMES", 1000)
    session.jobs.changed.connect(session.jobs.cancel_all)
    user.open(user.write(seconds=100))
    assert [text.text for text in user.marks(0, Text)] == ["Provisional"]
    session.jobs.changed.disconnect(session.jobs.cancel_all)
    assert "misses short sounds" in user.page.preview_banner.text
    user.page.preview_banner.button.click()
    settle()
    user.qtbot.waitUntil(lambda: not user.marks(0, Text), timeout=30_000)


def test_a_lost_file_offers_a_relink_and_keeps_its_labels(user, session, click, qtbot):
    clip = user.open(user.write())
    session.add_clips([replace(clip, label="rattle", start_s=1.0, end_s=2.0)])
    asked = []
    session.action_requested.connect(asked.append)
    moved = clip.path.rename(user.folder / "moved.wav")
    user.press(Key.Key_Plus)
    qtbot.waitUntil(user.page.empty_view.isVisible, timeout=30_000)
    assert "a.wav: has been moved" in user.page.empty_view.empty.text
    qtbot.wait(5)
    click(user.page, "Relink…")
    assert asked == ["relink"]
    session.edit_clips([clip], path=moved)
    qtbot.waitUntil(user.stage.isVisible, timeout=30_000)
    assert [span.label for span in user.marks(0, Span)] == ["rattle"]
    assert user.state.player.cued.path == moved
    os.utime(moved, (1, 1))
    user.page.loader.check()
    qtbot.waitUntil(user.page.empty_view.isVisible, timeout=30_000)
    qtbot.wait(5)
    click(user.page, "Try Again")
    qtbot.waitUntil(user.stage.isVisible, timeout=30_000)


def test_five_frames_open(user):
    user.open(user.write(seconds=5 / RATE))
    user.page.display.background.click()
    assert len(user.marks(0, Line)[0].y) == 5


def test_a_curve_is_drawn_under_the_spectrogram_and_goes_into_a_report(
    user, session, settle, click
):
    user.open(user.write("a.ogg", seconds=2))
    user.page.curves.choices["level"].trigger()
    settle()
    assert np.nanmedian(user.marks(2, Line)[0].y) == pytest.approx(-9, abs=0.3)
    reported = []
    session.report_requested.connect(lambda shown, _: reported.append(shown))
    click(user.stage, "Add to report")
    assert [plot.x.limits for plot in reported[0].plots] == [(0, 2)] * 3


def test_the_display_is_remembered(qtbot, session, show):
    page = show(InspectPage(session))
    usual, box = page.state.display, page.display
    for field in (box.shown, box.scale, box.fft_size, box.range):
        qtbot.keyClick(field, Key.Key_Down)
    assert show(InspectPage(session)).state.display == page.state.display != usual


def test_a_labels_name_stands_clear_of_the_waveforms_peaks(user):
    clip = user.open(user.write())
    user.session.add_clips([replace(clip, start_s=1.0, end_s=2.0, label="knock")])
    user.qtbot.waitUntil(lambda: bool(user.marks(0, Span)))
    frame = user.stage.view.panels[0].frame()
    assert frame.pixels(1.0, 0.5)[1] - frame.rect.top >= user.stage.fontMetrics().height()


def test_a_new_project_shows_nothing_of_the_last_recording(user):
    user.open(user.write())
    assert "16000 Hz" in user.page.facts.text()
    user.page.reset()
    assert not user.page.facts.text()


def test_a_crowd_of_labels_becomes_dots_until_it_is_zoomed_into(user):
    clip = user.open(user.write())
    regions = [replace(clip, label="tick", start_s=n / 4, end_s=n / 4 + 0.02) for n in range(30)]
    user.session.add_clips(regions)
    assert not user.marks(1, Span)
    assert user.marks(0, Points)[0].x.tolist() == [each.start_s for each in regions]
    user.state.show_time(0.1, 1.1)
    assert len(user.marks(1, Span)) == 4


def test_each_of_eight_lanes_has_a_line_for_its_name(user):
    user.open(user.write(sizes=[0.1] * 8, seconds=1))
    user.page.tabs.setCurrentWidget(user.page.events)
    user.qtbot.mouseClick(user.page.channels.all, LEFT, pos=QPoint(8, 8))
    user.see()
    heights = [panel.frame().rect.height / 8 for panel in user.stage.view.panels]
    assert user.stage.panes[-1].kind == "lanes"
    assert min(heights) >= user.stage.fontMetrics().height()
