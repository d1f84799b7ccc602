import numpy as np
import pytest
import scipy.fft
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from workbench.dsp.features.cepstra import dct_basis, differences
from workbench.dsp.filters import Convolver, PreEmphasis, high_pass_response
from workbench.dsp.frames import Framer, frame

SAMPLES = np.random.default_rng(0).standard_normal(6000).astype(np.float32)
cuts = st.lists(st.integers(0, len(SAMPLES)), max_size=6).map(sorted)


@given(cuts, st.integers(2, 500), st.integers(1, 900))
def test_framing_does_not_depend_on_the_blocks(cuts, length, step):
    framer = Framer(length, step)
    streamed = np.concatenate([framer(block) for block in np.split(SAMPLES, cuts)])
    np.testing.assert_array_equal(streamed, frame(SAMPLES, length, step))


@given(cuts, st.sampled_from([(100, 16000), (20, 8000), (3000, 48000)]))
def test_the_high_pass_is_scipys_butterworth_in_any_blocks(cuts, design):
    high_pass = Convolver(high_pass_response(*design))
    streamed = np.concatenate([high_pass(block) for block in np.split(SAMPLES, cuts)])
    sections = scipy.signal.butter(4, design[0], "highpass", fs=design[1], output="sos")
    np.testing.assert_allclose(streamed, scipy.signal.sosfilt(sections, SAMPLES), atol=2e-5)


@given(cuts)
def test_pre_emphasis_carries_its_last_sample(cuts):
    emphasis = PreEmphasis(0.96)
    streamed = np.concatenate([emphasis(block) for block in np.split(SAMPLES, cuts)])
    np.testing.assert_allclose(streamed, scipy.signal.lfilter([1, -0.96], 1, SAMPLES), atol=1e-6)


def test_the_dct_is_scipys():
    expected = scipy.fft.dct(SAMPLES[:70], norm="ortho")[:13]
    np.testing.assert_allclose(SAMPLES[:70] @ dct_basis(70, 13), expected, atol=1e-5)


def test_the_difference_of_a_ramp_is_its_slope():
    assert differences(3.0 * np.arange(10)[:, None])[2:-2] == pytest.approx(3)
    assert differences(np.ones((1, 4))).tolist() == [[0, 0, 0, 0]]
