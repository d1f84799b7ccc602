import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import get_window, lfilter

from tests.shared import shared
from workbench.dsp.features.plp import band_centres_bark, critical_bands, plp_cepstra, rasta
from workbench.dsp.frames import frame


def test_rasta_plp_agrees_with_the_port_of_rastamat():
    expected = np.load(shared("reference/features/rasta_py/test.rastaplp.npy")).T
    samples, rate_hz = soundfile.read(shared("reference/features/rasta_py/test.wav"))
    # The reference's conventions: a centred Hann window, 16-bit units, dither and a lifter.
    window = np.pad(get_window("hann", 400), 56)
    power = np.abs(np.fft.rfft(frame(samples * 32768, 512, 160) * window)) ** 2 + 400
    log_bands = np.log(critical_bands(power, rate_hz))
    found = plp_cepstra(np.exp(rasta(log_bands[4:], log_bands[:4], 0.94)), rate_hz, 8)
    found[:, 1:] *= np.arange(1, 9) ** 0.6
    # It compresses by the power 0.33, not by the cube root, so its cepstra are 1% smaller.
    assert found * 0.99 == pytest.approx(expected[4:], abs=0.004)


@given(frames=st.integers(0, 700), pole=st.sampled_from([0.0, 0.94, 0.98]))
def test_rasta_is_the_published_filter(frames, pole):
    values = np.random.default_rng(frames).standard_normal((frames + 1, 3))
    expected = lfilter(0.1 * np.array([2, 1, 0, -1, -2]), [1, -pole], values, axis=0)
    assert rasta(values, np.zeros((4, 3)), pole) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("tone_hz", [250, 1000, 3000])
def test_a_tone_falls_in_the_band_nearest_it(tone_hz):
    power = np.zeros((1, 129))
    power[0, tone_hz * 256 // 8000] = 1
    nearest = np.abs(band_centres_bark(8000) - 6 * np.arcsinh(tone_hz / 600)).argmin()
    assert critical_bands(power, 8000)[0].argmax() == nearest


def test_gain_moves_only_the_zeroth_cepstrum_and_by_its_cube_root():
    bands = np.random.default_rng(0).uniform(0.1, 10, (5, 17))
    change = plp_cepstra(1000 * bands, 8000, 12) - plp_cepstra(bands, 8000, 12)
    assert change[:, 0] == pytest.approx(np.log(10))
    assert change[:, 1:] == pytest.approx(0, abs=1e-9)
