import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from workbench.dsp.spectrogram import FLOOR_DB, levels_db, pool_rows, tone_magnitudes
from workbench.dsp.stft import spectra


@given(st.floats(5, 500), st.floats(0, 6.28))
@example(5.5, 0.0)
def test_a_tone_reads_its_rms_wherever_it_lies_between_bins(cycles, phase):
    tone = np.sin(2 * np.pi * cycles * np.arange(1024) / 1024 + phase).astype(np.float32)
    levels = levels_db(tone_magnitudes(spectra(tone)))
    assert levels.max() == pytest.approx(-3.01, abs=0.01)
    assert abs(levels.argmax() - cycles) <= 0.501


def test_a_constant_reads_its_value_and_silence_the_floor():
    frames = np.float32([[1] * 64, [0] * 64])
    constant, silence = levels_db(tone_magnitudes(spectra(frames)))
    assert constant[0] == pytest.approx(0, abs=1e-3)
    assert silence.max() == pytest.approx(FLOOR_DB, abs=2)


@given(st.integers(1, 128), st.integers(1, 600), st.booleans())
def test_a_peak_keeps_its_height_and_its_row(peak, rows, log):
    levels = np.zeros((2, 129), np.float32)
    levels[1, peak] = 60
    edges = (np.geomspace if log else np.linspace)(0.5, 128, rows + 1)
    flat, pooled = pool_rows(levels, edges)
    assert not flat.any()
    assert pooled.max() == 60
    assert edges[pooled.argmax()] <= peak <= edges[pooled.argmax() + 1]
