import numpy as np
import pytest
import soundfile
from scipy.signal import butter, lfilter

from tests.engines import RUN_UP, blocks_of, errors, road_noise, tacho_pulses, turns_of
from tests.shared import shared
from workbench.core.errors import InputError
from workbench.core.signals import Signal
from workbench.dsp.rotation.shaft import Shaft
from workbench.dsp.rotation.tacho import shaft_from_tacho

RATE = 48_000
TIMES = np.arange(10 * RATE) / RATE


def followed(samples, teeth, truth=RUN_UP, rate=RATE):
    tacho = shaft_from_tacho(blocks_of(samples), rate, teeth)
    assert errors(tacho.shaft.rpm, truth).max() < 0.003
    ((start, stop),) = tacho.shaft.rpm.spans_s
    assert stop - start > truth.times_s[-1] - 0.4
    return tacho


def test_a_signal_has_no_value_in_a_gap_or_outside():
    signal = Signal([0, 1, 5, 6], [10, 20, 30, 40]).with_gaps(2).shifted(1)
    np.testing.assert_equal(signal.at([0, 1.5, 2, 3, 6, 8]), [np.nan, 15, 20, np.nan, 30, np.nan])
    assert signal.spans_s.tolist() == [[1, 2], [6, 7]]


def test_turns_are_the_integral_of_the_rpm():
    shaft, times = Shaft.from_rpm(RUN_UP), np.linspace(0.5, 10, 20)
    turns = (900 * times + 255 * times**2) / 60
    np.testing.assert_allclose(shaft.turns_at(times), turns)
    np.testing.assert_allclose(shaft.times_at(turns), times, atol=1e-4)


@pytest.mark.parametrize("teeth", [1, 2, 3, 8, 24])
@pytest.mark.parametrize("seed", [0, 1])
def test_lost_doubled_and_uneven_pulses(teeth, seed):
    pulses = tacho_pulses(RUN_UP, RATE, teeth, lost=0.01, doubled=0.01, uneven=0.05, seed=seed)
    tacho = followed(pulses, teeth)
    assert tacho.lost == pytest.approx(5.75 * teeth, rel=0.4, abs=6)
    assert tacho.extra == pytest.approx(5.75 * teeth, rel=0.4, abs=6)


@pytest.mark.parametrize(("teeth", "missing", "given"), [(60, 2, 60), (60, 2, 58), (36, 1, 35)])
def test_a_wheel_with_missing_teeth_may_be_named_either_way(teeth, missing, given):
    tacho = followed(tacho_pulses(RUN_UP, RATE, teeth, missing, lost=0.001), given)
    assert (tacho.pulses_per_rev, tacho.missing_teeth) == (teeth, missing)


@pytest.mark.parametrize("kind", ["inverted", "coupled", "spikes", "drifting", "noisy", "glitch"])
def test_the_threshold_finds_itself(kind):
    pulses = tacho_pulses(RUN_UP, RATE, 2)
    changed = {
        "inverted": lambda: 5 - 1e-2 * pulses,
        "coupled": lambda: lfilter(*butter(1, 20, "high", fs=RATE), pulses),
        "spikes": lambda: lfilter(*butter(1, 1000, "high", fs=RATE), -pulses),
        "drifting": lambda: pulses + 2 * np.sin(0.3 * TIMES),
        "noisy": lambda: pulses + np.random.default_rng(0).normal(0, 0.06, len(pulses)),
        "glitch": lambda: pulses + 30 * (np.arange(len(pulses)) == 200_000),
    }
    followed(changed[kind](), 2)


def test_a_magnetic_pickup_grows_with_speed():
    sine = np.sin(2 * np.pi * 12 * turns_of(RUN_UP, RATE)) * RUN_UP.at(TIMES) ** 2 / 4e7
    followed(sine + np.random.default_rng(0).normal(0, 3e-4, len(sine)), 12)


def test_no_turn_is_lost_over_a_long_recording():
    truth = Signal([0, 35, 70], [1000, 3000, 1500])
    shaft = followed(tacho_pulses(truth, 8000, 4, lost=0.01), 4, truth, 8000).shaft
    assert np.ptp(shaft.turns - Shaft.from_rpm(truth).turns_at(shaft.rpm.times_s)) < 0.02


def test_a_standing_engine_is_a_gap_despite_hum():
    truth = Signal([0, 4, 6, 12, 13, 24], [900, 900, 0, 0, 1200, 900])
    pulses = tacho_pulses(truth, 8000, 2)
    hum = 0.01 * np.sin(2 * np.pi * 50 * np.arange(len(pulses)) / 8000)
    rpm = shaft_from_tacho([pulses + hum], 8000, 2).shaft.rpm
    assert np.isnan(rpm.at(np.arange(6, 12, 0.05))).all()
    np.testing.assert_allclose(rpm.at([2, 5, 14, 20]), truth.at([2, 5, 14, 20]), rtol=0.005)


@pytest.mark.parametrize("teeth", [1, 2, 60])
def test_no_pulses_give_no_rpm(teeth):
    noise = road_noise(200_000)
    rumble = lfilter(*butter(2, [40, 80], "band", fs=8000), noise)
    for samples in (noise, rumble, noise[:3], noise[:0], np.ones(9000), np.full(9000, np.nan)):
        assert not len(shaft_from_tacho([samples], 8000, teeth).shaft.rpm.spans_s)


def test_a_count_of_no_pulses_is_refused():
    with pytest.raises(InputError, match="pulses a turn"):
        shaft_from_tacho([], RATE, 0)


def test_the_road_test_loses_four_pulses():
    samples, rate = soundfile.read(shared("data/roadtest/before.flac"), dtype="float32")
    tacho = shaft_from_tacho(blocks_of(samples[:, 4]), rate, 2)
    assert (tacho.lost, tacho.extra, len(tacho.shaft.rpm.spans_s)) == (4, 0, 1)
