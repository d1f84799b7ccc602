import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from workbench.dsp.features.lpc import all_pole_cepstra, autocorrelation, levinson


def resonant_frames(seed, count=6, length=200):
    noise = np.random.default_rng(seed).standard_normal((count, length))
    return lfilter([1], [1, -1.3, 0.8], noise) * np.hamming(length)


@given(seed=st.integers(0, 1000), order=st.integers(1, 24))
def test_predictors_agree_with_scipy(seed, order):
    frames = resonant_frames(seed)
    predictors, errors = levinson(autocorrelation(frames, order))
    for samples, found, error in zip(frames, predictors, errors, strict=True):
        lags = np.correlate(samples, samples, "full")[len(samples) - 1 :][: order + 1]
        expected = solve_toeplitz(lags[:-1], lags[1:])
        assert found == pytest.approx(expected, abs=1e-6)
        assert error == pytest.approx(lags[0] - expected @ lags[1:], rel=1e-6)


def test_cepstra_are_those_of_the_all_pole_spectrum():
    predictors, errors = levinson(autocorrelation(resonant_frames(0), 12))
    denominator = np.fft.rfft(np.hstack([np.ones((6, 1)), -predictors]), 4096)
    expected = np.fft.irfft(np.log(errors[:, None] / np.abs(denominator) ** 2))[:, :13]
    assert all_pole_cepstra(predictors, errors) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("samples", [np.zeros(200), np.ones(200), np.sin(np.arange(200) * 0.3)])
def test_silence_and_pure_tones_give_a_stable_filter(samples):
    predictors, errors = levinson(autocorrelation(samples[None] * np.hanning(200), 16))
    assert np.isfinite(all_pole_cepstra(predictors, errors)).all()
    assert np.abs(np.roots([1, *-predictors[0]])).max() < 1
