"""Playback, as it comes out of a real sound server."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.gui.sound_server import RATE, sound_server
from tests.synthetic import sine
from workbench.core.clip import Clip
from workbench.core.setup import ChannelSetup, Setup
from workbench.gui.widgets.playback.bar import TransportBar, clock_text

FADE = 150  # frames


@pytest.fixture
def server():
    with sound_server() as running:
        yield running


@pytest.fixture
def bar(session, show, server):
    bar = show(TransportBar(session))
    yield bar
    bar.player.close()


@pytest.fixture
def finish(qtbot, bar, server):
    """Waits for the end of the sound, and gives all that came out."""

    def wait():
        qtbot.waitUntil(lambda: not bar.player.is_playing, timeout=30_000)
        # By the recorder's clock, which falls behind on a busy machine.
        end_s = server.recorded_s() + 0.3
        qtbot.waitUntil(lambda: server.recorded_s() > end_s, timeout=30_000)
        return server.recorded()

    return wait


def write(path, samples, rate=RATE):
    soundfile.write(path, np.transpose(samples), rate, "FLOAT")
    return Clip(path)


def tone(hz, seconds, rate=RATE):
    return sine(hz, seconds, rate)


def pitch_hz(samples):
    return np.abs(np.fft.rfft(samples[:, 0], 4 * RATE)).argmax() / 4


def test_a_stereo_file_comes_out_bit_for_bit_between_its_fades(session, finish, tmp_path):
    stereo = np.random.default_rng(0).uniform(-0.5, 0.5, (2, RATE // 10)).astype(np.float32)
    session.play(write(tmp_path / "a.wav", stereo))
    heard = finish()
    np.testing.assert_array_equal(heard[FADE:-FADE], stereo.T[FADE:-FADE])
    assert np.abs(heard[[0, -1]]).max() < 1e-3


def test_four_channels_at_another_rate_play_on_both_sides(session, bar, finish, tmp_path):
    channels = [size * tone(hz, 0.1, 22050) for hz, size in enumerate([0.1] * 3, 300)]
    session.play(write(tmp_path / "a.wav", [*channels, 0.5 * tone(1000, 0.1, 22050)], 22050))
    heard = finish()
    assert pitch_hz(heard) == pytest.approx(1000, abs=1)
    np.testing.assert_array_equal(heard[:, 0], heard[:, 1])


def test_the_position_follows_what_has_come_out(qtbot, session, bar, server, tmp_path):
    session.play(write(tmp_path / "a.wav", np.linspace(0, 1, 10 * RATE)))
    errors_s = []

    def compare():
        if len(heard := server.recorded()):
            errors_s.append(bar.player.position_s - 10 * heard[-1, 0])

    bar.player.moved.connect(compare)
    qtbot.waitUntil(lambda: bar.player.position_s > 1.2, timeout=30_000)
    assert abs(np.median(errors_s)) < 0.08


def test_loop_pause_and_slow_motion_from_the_bar(
    qtbot, session, bar, server, finish, click, tmp_path
):
    clip = write(tmp_path / "a.wav", 0.5 * tone(2000, 1))
    session.set_current_clip(replace(clip, start_s=0.5, end_s=0.55))
    click(bar, "Loop (Ctrl+L)")
    bar.keep_pitch.trigger()
    bar.speed.choices.actions()[1].trigger()
    click(bar, "Play or pause (Space)")
    qtbot.waitUntil(lambda: len(server.recorded()) > 0.35 * RATE, timeout=30_000)
    click(bar, "Play or pause (Space)")
    assert 0.5 <= bar.player.position_s <= 0.56
    assert bar.speed.text() == "1/2×"
    assert pitch_hz(finish()) == pytest.approx(1000, abs=10)


def test_a_switch_keeps_the_position_and_the_level_difference(qtbot, bar, server, finish, tmp_path):
    ramp = np.linspace(0.1, 0.9, RATE * 3 // 2)
    pair = Setup(tuple(ChannelSetup(n, role="microphone") for n in (1, 2)))  # or they are clocks
    first = replace(write(tmp_path / "a.wav", [ramp, ramp]), pa_per_fs=1.0, setup=pair)
    second = replace(write(tmp_path / "b.wav", [ramp, -ramp]), pa_per_fs=4.0, setup=pair)
    bar.player.set_reference(second)
    bar.player.play(first)
    qtbot.waitUntil(lambda: bar.player.position_s > 0, timeout=30_000)
    bar.player.switch(second, first)
    heard = finish()
    heard = heard[heard.any(axis=1)]  # a busy machine may leave a gap
    assert len(heard) == pytest.approx(len(ramp), abs=2)
    np.testing.assert_allclose(heard[FADE:2000, 0], ramp[FADE:2000] / 4, atol=1e-4)
    np.testing.assert_allclose(heard[-2000:-FADE, 1], -ramp[-2000:-FADE], atol=1e-4)
    assert np.abs(np.diff(heard[:, 0])).max() < 0.02


def test_a_sound_goes_on_after_its_stream_is_cut(qtbot, session, bar, server, finish, tmp_path):
    session.play(write(tmp_path / "a.wav", np.linspace(0, 1, 2 * RATE)))
    qtbot.waitUntil(lambda: bar.player.position_s > 0, timeout=30_000)
    server.drop_streams()
    heard = finish()[:, 0]
    assert heard.max() > 0.99
    assert 1.5 * RATE < np.count_nonzero(heard) < 1.99 * RATE  # only what was queued is lost
    assert session.messages == []


def test_playing_works_again_after_the_server_dies(qtbot, session, bar, server, finish, tmp_path):
    session.play(write(tmp_path / "long.wav", 0.5 * tone(500, 20)))
    qtbot.waitUntil(lambda: bar.player.position_s > 0, timeout=30_000)
    server.stop()
    qtbot.waitUntil(lambda: bool(session.messages), timeout=30_000)
    assert "sound output" in session.messages[0][0]
    assert not bar.player.is_playing
    server.start()
    session.play(write(tmp_path / "short.wav", 0.5 * tone(700, 0.1)))
    assert pitch_hz(finish()) == pytest.approx(700, abs=1)


def test_a_missing_file_is_named_and_the_next_one_plays(qtbot, session, finish, tmp_path):
    session.play(Clip(tmp_path / "gone.wav"))
    qtbot.waitUntil(lambda: bool(session.messages), timeout=30_000)
    assert "gone.wav" in session.messages[0][0]
    session.play(write(tmp_path / "a.wav", 0.5 * tone(700, 0.1)))
    assert pitch_hz(finish()) == pytest.approx(700, abs=1)


def test_with_no_device_play_says_so(qtbot, session, bar, server, tmp_path):
    server.stop()
    session.play(write(tmp_path / "a.wav", tone(700, 0.1)))
    qtbot.waitUntil(lambda: bool(session.messages), timeout=30_000)
    assert session.messages[0][0].startswith("No sound output was found.")
    assert not bar.player.is_playing


def test_positions_read_as_on_a_clock():
    assert [clock_text(s) for s in (0, 59.999, 3723.45)] == ["0:00.00", "1:00.00", "1:02:03.45"]
