import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from workbench.dsp import spectrum as sp
from workbench.dsp.octaves import band_powers


def noise(slope_db_per_octave, rate_hz, seconds, seed=0):
    count = round(rate_hz * seconds)
    lines = np.fft.rfft(np.random.default_rng(seed).standard_normal(count))
    gains = np.maximum(np.fft.rfftfreq(count, 1 / rate_hz), 10) ** (slope_db_per_octave / 6.0206)
    samples = np.fft.irfft(lines * gains, count)
    return (0.1 * samples / samples.std()).astype(np.float32)


def tone(frequency_hz, rate_hz=16000, seconds=1.0):
    return np.sin(2 * np.pi * frequency_hz * np.arange(rate_hz * seconds) / rate_hz).astype("f4")


def power(found):
    return found.density.sum() * found.frequency_hz[1]


@pytest.mark.parametrize("rate_hz", [8000, 11025, 44100])
def test_density_agrees_with_scipy(rate_hz):
    samples, size = noise(-3, rate_hz, 3), sp.segment_size(rate_hz, 5)
    found = sp.welch([samples], rate_hz)
    f_hz, density = signal.welch(samples, rate_hz, "hann", size, size - size // 3, detrend=False)
    np.testing.assert_allclose(found.frequency_hz, f_hz)
    np.testing.assert_allclose(found.density, density, rtol=1e-3)


@given(st.integers(1, 9000), st.integers(20, 3000))
def test_block_size_changes_nothing(count, block):
    samples = noise(0, 8000, 2)[:count]
    whole = sp.welch([samples], 8000)
    cut = sp.welch([samples[at : at + block] for at in range(0, count, block)], 8000)
    np.testing.assert_allclose(cut.density, whole.density, rtol=1e-4, atol=1e-20)
    np.testing.assert_allclose(cut.deviation_db, whole.deviation_db, atol=1e-3)


@pytest.mark.parametrize("slope", [0, -3.0103, -6.0206, 3.0103])
@pytest.mark.parametrize("rate_hz", [8000, 48000])
def test_slope_of_coloured_noise(slope, rate_hz):
    found = sp.welch([noise(slope, rate_hz, 10)], rate_hz)
    fit = sp.spectral_slope(found, sp.usual_slope_band_hz(rate_hz))
    assert fit.db_per_octave == pytest.approx(slope, abs=0.1)
    assert fit.residual_db < 0.5
    assert fit.r_squared > 0.99 or slope == 0


def test_every_octave_counts_alike_in_the_fit():
    """Flat for two octaves, then falling for two: half the fall. A fit to bins would be steeper."""
    f_hz = np.arange(0, 8000.0)
    density = np.minimum(1, 1000 / np.maximum(f_hz, 1)) ** 2
    fit = sp.spectral_slope(sp.Spectrum(f_hz, density, 1, density, density), (250, 4000))
    assert fit.db_per_octave == pytest.approx(-3.01, abs=0.02)
    assert fit.r_squared == pytest.approx(0.8, abs=0.01)


def test_a_band_too_narrow_or_beyond_the_spectrum_has_no_slope():
    found = sp.welch([noise(0, 8000, 1)], 8000)
    assert np.isnan(sp.spectral_slope(found, (1000, 1050)).db_per_octave)
    assert np.isnan(sp.spectral_slope(found, (5000, 9000)).db_per_octave)


def test_noise_deviates_as_the_log_of_an_exponential_variable():
    found = sp.welch([noise(0, 8000, 30)], 8000)
    expected_db = 10 / np.log(10) * np.pi / np.sqrt(6)
    assert np.median(found.deviation_db) == pytest.approx(expected_db, abs=0.1)
    below_db = np.median(sp.decibels(found.density) - found.middle_db)
    assert below_db == pytest.approx(10 / np.log(10) * np.euler_gamma, abs=0.1)


@given(st.floats(100, 7000))
def test_a_tone_is_read_exactly_between_bins(frequency_hz):
    found = sp.welch([tone(frequency_hz)], 16000)
    read_hz, read = sp.tone_at(found.frequency_hz, found.density, frequency_hz + 7, 20)
    assert read_hz == pytest.approx(frequency_hz, abs=0.05)
    assert 10 * np.log10(read) == pytest.approx(-3.01, abs=0.02)


@pytest.mark.parametrize("start", [40, 700, 5000, 15700])
def test_a_knock_keeps_its_energy_wherever_it_lies(start):
    samples = 1e-4 * noise(0, 16000, 1)
    samples[start : start + 160] += tone(2000, seconds=0.01)
    found = sp.welch([samples], 16000)
    assert 10 * np.log10(power(found) / np.mean(samples**2)) == pytest.approx(0, abs=0.5)


def test_a_sound_shorter_than_a_segment_keeps_its_level():
    found = sp.welch([tone(1000, seconds=0.1) + 0.3], 16000)
    assert 10 * np.log10(power(found)) == pytest.approx(-3.01, abs=0.15)


def test_digital_silence_is_left_out():
    samples = noise(0, 8000, 4)
    padded = sp.welch([samples, np.zeros(80000, "f4")], 8000)
    assert 10 * np.log10(power(padded)) == pytest.approx(-20, abs=0.2)
    assert padded.duration_s == pytest.approx(4, abs=0.25)
    assert sp.welch([np.zeros(9000, "f4")], 8000).duration_s == 0


def test_cells_hold_the_same_power_as_bands_of_bins():
    found = sp.welch([noise(-6, 16000, 1)], 16000)
    cells = sp.cell_densities(found.frequency_hz, found.density) * np.diff(sp.CELL_EDGES_HZ)
    expected = band_powers(found.frequency_hz, found.density, sp.CELL_EDGES_HZ)
    known = np.isfinite(cells)
    assert sp.CELL_EDGES_HZ[1:][known].max() == pytest.approx(7943, abs=1)
    np.testing.assert_allclose(cells[known], expected[known], rtol=1e-5)


def test_peaks_are_tones_and_not_noise():
    samples = noise(-6, 16000, 4) + 0.01 * tone(3000, seconds=4) + 0.03 * tone(440, seconds=4)
    found = sp.welch([samples], 16000)
    peaks = sp.prominent_peaks(sp.decibels(found.density), 5)
    assert sorted(found.frequency_hz[peaks]) == [440, 3000]
