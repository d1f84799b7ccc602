from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.synthetic import db, sine
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.inspect.listening import Hearing, Listening, level_difference_db, save_heard
from workbench.engine.inspect.reader import Reader

RATE = 16000


def write(path, samples, rate=RATE):
    soundfile.write(path, np.transpose(samples), rate, "FLOAT")
    return Clip(path)


def hear(clip, rate=RATE, **settings):
    with Reader(clip) as reader:
        return np.concatenate(list(Hearing(reader, clip, Listening(**settings)).blocks(rate)))


def pitch_hz(samples, rate=RATE):
    return np.abs(np.fft.rfft(samples[:, 0])).argmax() * rate / len(samples)


def test_a_clip_plays_as_stored_between_its_fades(tmp_path):
    stereo = np.float32([0.5 + 0 * sine(1), -0.3 * sine(440)])
    heard = hear(replace(write(tmp_path / "a.wav", stereo), start_s=0.25, end_s=0.75))
    np.testing.assert_array_equal(heard[48:-48], stereo.T[4048:11952])
    assert np.abs(heard[[0, -1]]).max() < 1e-3


def test_many_channels_play_the_loudest_or_the_chosen_one_and_never_a_sum(tmp_path):
    clip = write(tmp_path / "a.wav", [0.1 * sine(200), 0.5 * sine(300), -0.4 * sine(300), sine(0)])
    assert db(hear(clip)) == pytest.approx(db(0.5 * sine(300)), abs=0.05)
    assert pitch_hz(hear(replace(clip, channel="1"))) == 200


@pytest.mark.parametrize("rate", [1000, 44100, 192000])
def test_any_rate_keeps_its_pitch_and_length(tmp_path, rate):
    heard = hear(write(tmp_path / "a.wav", 0.5 * sine(300, rate_hz=rate), rate), 48000)
    assert (len(heard), pitch_hz(heard, 48000)) == (48000, 300)


def test_a_slow_channel_is_refused_with_its_rate(tmp_path):
    with pytest.raises(InputError, match="cannot be heard at 10 samples a second"):
        hear(write(tmp_path / "a.wav", np.ones(100), 10), 48000)


@pytest.mark.parametrize(("keep_pitch", "hz"), [(True, 1000), (False, 250)])
def test_slowing_down(tmp_path, keep_pitch, hz):
    heard = hear(write(tmp_path / "a.wav", 0.5 * sine(1000)), speed=0.25, keep_pitch=keep_pitch)
    assert (len(heard), pitch_hz(heard)) == (4 * RATE, hz)


def test_a_box_alone_and_everything_but_it(tmp_path):
    clip = write(tmp_path / "a.wav", 0.4 * sine(300) + 0.4 * sine(3000))
    box = replace(clip, start_s=0.4, end_s=0.6, low_hz=2000, high_hz=4000)
    assert db(hear(box)[48:-48, 0] - 0.4 * sine(3000)[6448:9552]) < -80
    rest = hear(clip, without=box)[:, 0]
    assert db((rest - 0.4 * sine(300))[6400:9600]) < -80
    assert db(rest[100:6000]) == pytest.approx(db(0.4), abs=0.05)


def test_pascals_play_at_a_safe_level_without_their_offset(tmp_path):
    heard = hear(write(tmp_path / "a.wav", 9.81 + 40 * sine(500)))
    assert db(heard) == pytest.approx(db(0.05), abs=0.1)
    assert abs(heard.mean()) < 1e-4


def test_a_bang_that_the_first_look_missed_is_still_held_down(tmp_path):
    sound = 3 * sine(500, 60)
    sound[20000:20500] *= 1000
    assert np.abs(hear(write(tmp_path / "a.wav", sound))).max() <= 0.5


def test_two_recordings_keep_their_true_level_difference(tmp_path):
    first = replace(write(tmp_path / "a.wav", 0.5 * sine(500)), pa_per_fs=1.0)
    second = replace(write(tmp_path / "b.wav", 0.25 * sine(500)), pa_per_fs=20.0)
    assert level_difference_db(first, second) == pytest.approx(20, abs=1e-3)
    heard = hear(first, beside=second), hear(second, beside=first)
    assert db(heard[1]) - db(heard[0]) == pytest.approx(20, abs=1e-3)
    assert level_difference_db(first, replace(second, pa_per_fs=None)) is None


def test_what_is_saved_is_what_is_heard_and_never_replaces_the_recording(tmp_path):
    clip = write(tmp_path / "a.wav", 0.5 * sine(500))
    settings = {"speed": 0.5, "part": "tonal", "gain_db": -10}
    saved, rate = soundfile.read(save_heard(clip, Listening(**settings), tmp_path / "b.wav"))
    assert rate == RATE
    np.testing.assert_allclose(saved, hear(clip, **settings)[:, 0], atol=1e-6)
    with pytest.raises(InputError, match="is the recording itself"):
        save_heard(clip, Listening(), clip.path)


@pytest.mark.parametrize("settings", [{}, {"speed": 0.5}, {"part": "impulsive"}])
def test_five_frames_play(tmp_path, settings):
    heard = hear(write(tmp_path / "a.wav", [0.1] * 5), 48000, **settings)
    assert len(heard) == 15 / settings.get("speed", 1)
    assert np.isfinite(heard).all()


def test_an_event_is_heard_without_its_background(tmp_path):
    time_s = np.arange(4 * RATE) / RATE
    samples = 0.02 * np.random.default_rng(0).standard_normal(len(time_s))
    samples += 0.1 * np.sin(2e3 * np.pi * time_s) * (np.abs(time_s - 2.25) < 0.25)
    clip = replace(write(tmp_path / "a.wav", samples), start_s=1.5, end_s=2.5)
    heard = hear(clip, noise=replace(clip, start_s=0.0, end_s=1.0))[:, 0]
    assert 20 * np.log10(heard[: RATE * 2 // 5].std() / 0.02) < -20
    assert heard[RATE * 3 // 5 : RATE * 9 // 10].std() == pytest.approx(0.1 / 2**0.5, rel=0.05)
