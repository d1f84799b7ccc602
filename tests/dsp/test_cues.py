import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.dsp.features.cues import band_entropies, energy_ratio_db, flatness_db


def cues(power):
    rest = [flatness_db(power), energy_ratio_db(power, 8000, 1000)]
    return np.column_stack([band_entropies(power, 4), *rest])


def test_a_flat_spectrum():
    expected = [*[np.log(32)] * 4, 0, 10 * np.log10(97 / 31)]
    assert cues(np.ones((1, 129)))[0] == pytest.approx(expected, abs=1e-9)


def test_one_line_has_no_entropy_and_two_equal_lines_have_ln_2():
    power = np.zeros((1, 129))
    power[0, [10, 40, 50]] = 1
    assert band_entropies(power, 4)[0, :2] == pytest.approx([0, np.log(2)], abs=1e-9)


def test_white_noise_has_the_flatness_of_an_exponential_distribution():
    power = np.random.default_rng(0).exponential(size=(1, 100_000))
    assert flatness_db(power)[0] == pytest.approx(-10 * np.euler_gamma / np.log(10), abs=0.05)


@given(gain_db=st.floats(-100, 100))
def test_gain_changes_no_cue(gain_db):
    power = np.random.default_rng(0).exponential(size=(4, 129)).astype(np.float32)
    assert cues(power * 10 ** (gain_db / 10)) == pytest.approx(cues(power), abs=1e-3)


def test_silence_is_finite():
    assert np.isfinite(cues(np.zeros((2, 129), np.float32))).all()
