import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import butter, lfilter

from tests import parts
from tests.rattles import fault, rumble
from tests.rig import tacho
from tests.shared import shared
from tests.synthetic import sine
from workbench.dsp.looks import look_of

RATE = 16000
N = 2 * RATE
NOISE = np.random.default_rng(0).standard_normal(N)


def look(samples, rate_hz=RATE):
    return look_of([np.asarray(samples, np.float32)], rate_hz)


def through_a_sound_card(samples):
    """Blocked at DC and limited in band."""
    return soxr.resample(lfilter(*butter(1, 20, "high", fs=3 * RATE), samples), 3, 1)


@pytest.mark.parametrize("pulses_hz", [3, 5, 47, 400])
@pytest.mark.parametrize("duty", [0.05, 0.3, 0.5, 0.9])
@pytest.mark.parametrize("sign", [1, -1])
def test_pulse_trains(pulses_hz, duty, sign):
    assert look(sign * tacho(N, RATE, pulses_hz, duty)) == "pulses"
    assert look(sign * through_a_sound_card(tacho(3 * N, 3 * RATE, pulses_hz, duty))) == "pulses"


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("pulses_hz", [6, 17, 25, 50])
def test_a_square_wave_near_the_corner_of_an_ac_input(order, pulses_hz):
    bent = lfilter(*butter(order, 20, "high", fs=3 * RATE), tacho(3 * N, 3 * RATE, pulses_hz, 0.5))
    assert look(soxr.resample(bent, 3, 1) + 0.002 * NOISE) == "pulses"


def test_pulses_that_run_up_are_lost_or_start_late():
    run_up = tacho(N, RATE, np.linspace(20, 200, N))
    run_up[5000:5400] = 0
    assert look(run_up) == "pulses"
    assert look(np.append(np.zeros(3 * N), run_up)) == "pulses"
    assert look(tacho(N, RATE, 5, duty=0.0005)) == "pulses"
    assert look(tacho(N, RATE) + 0.02 * NOISE) == "pulses"


def test_clocks_and_slow_curves():
    assert look(np.arange(N) / RATE) == look(np.arange(N) % 256) == "ramp"
    rpm = 2000 + 900 * np.sin(np.arange(N) / RATE * 2)
    assert look(rpm) == look(np.repeat(rpm[::1600], 1600)) == look(rpm + 0.1 * NOISE) == "slow"


@pytest.mark.parametrize(
    "sound",
    [
        NOISE,
        rumble(2),
        sine(1000, 2),
        sine(12, 2),
        np.zeros(N),
        np.sign(rumble(2)),
        np.linspace(0.3, 0, N) + 0.003 * NOISE,
        parts.mixed(0.001 * NOISE, {0.5: parts.squeak()}),
        parts.mixed(0.001 * NOISE, {0.1 + at / 5: parts.knock() for at in range(9)}),
        parts.mixed(0.001 * NOISE, {0.1 + at / 5: parts.knock(hz=150) for at in range(9)}),
        *(fault(kind, 0) for kind in ("knock", "rattle", "squeak", "hum")),
    ],
)
def test_sound_is_left_as_sound(sound):
    assert look(sound) is None


@pytest.mark.parametrize("name", ["knocks", "gears", "cars", "other-sounds", "whisper"])
def test_no_real_sound_is_taken_for_a_signal(name):
    paths = sorted(shared(f"data/{name}").rglob("*.flac"))[::2]
    assert paths
    assert [path.name for path in paths if look(*soundfile.read(path))] == []
