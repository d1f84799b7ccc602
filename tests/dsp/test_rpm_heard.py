import numpy as np
import pytest
import soundfile

from tests.engines import GEARS, RUN_UP, blocks_of, engine_sound, errors, road_noise
from tests.shared import shared
from workbench.core.errors import InputError
from workbench.core.signals import Signal
from workbench.dsp.rotation.heard import firing_order, rpm_from_sound

RATE = 4000


def heard(sound, order=2, rate=RATE, **settings):
    return rpm_from_sound(lambda: blocks_of(sound), rate, order, **settings)


@pytest.mark.parametrize("cylinders", [3, 6])
def test_it_follows_gear_changes(cylinders):
    order = firing_order(cylinders)
    error = errors(heard(engine_sound(GEARS, RATE, order, seed=cylinders), order).rpm, GEARS)
    assert np.mean(error < 0.02) > 0.85
    assert np.mean(error > 0.02) < 0.03


def test_a_long_steady_engine_is_not_taken_for_background():
    idle = Signal([0, 50], [800, 800])
    assert np.mean(errors(heard(engine_sound(idle, RATE)).rpm, idle) < 0.01) > 0.98


def test_blocks_and_gain_change_nothing():
    sound = engine_sound(RUN_UP, RATE)
    small = rpm_from_sound(lambda: blocks_of(1e-4 * sound[:, None], 777), RATE, 2)
    np.testing.assert_allclose(small.rpm.values, heard(sound).rpm.values, rtol=0.003)


@pytest.mark.parametrize("seconds", [0, 0.01, 2, 20])
def test_noise_and_silence_are_unsure(seconds):
    noise = road_noise(20 * RATE)[: round(seconds * RATE)]
    assert heard(noise).sure_share == heard(0 * noise[: 3 * RATE]).sure_share == 0


@pytest.mark.parametrize("hum_hz", [50, 120])
def test_mains_hum_is_no_engine_unless_a_point_says_so(hum_hz):
    sound = road_noise(5 * RATE) + np.sin(2 * np.pi * hum_hz * np.arange(5 * RATE) / RATE)
    assert heard(sound).sure_share == 0
    assert heard(sound, anchors=[(2, 30 * hum_hz)]).sure_share > 0.9


def test_an_engine_that_stops_leaves_a_gap():
    idle = Signal([0, 6], [1500, 1400])
    sound = engine_sound(idle, RATE, snr_db=10)
    rpm = heard(np.concatenate([sound, road_noise(6 * RATE, 1), sound])).rpm
    assert np.isnan(rpm.at(np.arange(6.8, 11.2, 0.1))).all()
    assert rpm.at([3, 15]) == pytest.approx(1450, rel=0.01)


def test_anchors_choose_between_two_engines():
    ours, other = Signal([0, 12], [1500, 2100]), Signal([0, 12], [3700, 3300])
    sound = engine_sound(ours, RATE) + engine_sound(other, RATE, snr_db=4, seed=1)
    assert np.mean(errors(heard(sound).rpm, other) < 0.02) > 0.9
    corrected = heard(sound, anchors=[(3, 1650), (9, 1960)]).rpm
    assert corrected.at([3, 9]) == pytest.approx([1650, 1960], rel=0.005)
    assert np.mean(errors(corrected, ours) < 0.02) > 0.9


def test_close_anchors_draw_a_track_where_nothing_is_heard():
    rpm = heard(road_noise(10 * RATE), anchors=[(2, 2000), (4, 2200)]).rpm
    assert rpm.at([2, 3, 4]) == pytest.approx([2000, 2100, 2200], rel=0.05)
    assert np.isnan(rpm.at(8))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"order": 0}, "strongest order"),
        ({"order": 300}, "bandwidth"),
        ({"anchors": [(5, 2000)]}, "after the sound"),
        ({"anchors": [(0.5, np.nan)]}, "Give speeds"),
        ({"rpm_range": (3000, 1000)}, "Give speeds"),
    ],
)
def test_impossible_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        heard(road_noise(RATE), **settings)


def test_the_real_run_up():
    samples, rate = soundfile.read(shared("data/runup/accel_with_rpm.wav"), dtype="float32")
    truth = Signal(np.arange(len(samples)) / rate, samples[:, 1] * 4820 / samples[:, 1].max())
    assert np.mean(errors(heard(samples[:, 0], rate=rate).rpm, truth) < 0.02) >= 0.98
