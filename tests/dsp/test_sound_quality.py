import numpy as np
import pytest

from tests.acoustics import RATE, ansys, modulated_tone, noise, published_roughness, tone
from tests.shared import shared
from workbench.dsp.blocks import rechunk
from workbench.dsp.meters.prominence import Tone, critical_band_hz, find_tones
from workbench.dsp.meters.roughness import roughness


@pytest.mark.parametrize("rate_hz", [8000, 44100, 48000])
def test_the_reference_sound_is_one_asper(rate_hz):
    found = roughness([modulated_tone(1000, 70, rate_hz=rate_hz)], rate_hz)
    assert found.mean == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("carrier_hz", [125, 250, 500, 1000, 2000, 4000, 8000])
def test_roughness_follows_daniel_and_webers_curves(carrier_hz):
    rates_hz = [20, 30, 50, 70, 100, 140]
    found = [roughness([modulated_tone(carrier_hz, hz)], RATE).mean for hz in rates_hz]
    assert found == pytest.approx(published_roughness("ref_dw", carrier_hz, rates_hz), abs=0.14)


def test_steady_sounds_are_not_rough():
    for samples in (tone(1000, 60, 0.4), noise(60, 0.4), np.zeros(RATE // 2)):
        assert roughness(rechunk([samples], 1000), RATE).mean < 0.05
    assert roughness([tone(1000, 60, 0.1)], RATE) is None


def test_critical_bands_match_the_worked_examples():
    assert critical_band_hz(1000) == pytest.approx((922.2, 1084.4), abs=0.05)
    assert np.diff(critical_band_hz(500)) == pytest.approx(117.3, abs=0.05)


def test_prominence_of_a_line_on_a_flat_spectrum():
    frequency_hz, density = np.arange(8000.0), np.ones(8000)
    assert find_tones(frequency_hz, density) == ()
    density[1000] += 2000
    (found,) = find_tones(frequency_hz, density)
    sides_hz = (922.2 - 782.5) + (1261.5 - 1084.4)
    assert found.ratio_db == pytest.approx(10 * np.log10(2162.2 / (sides_hz / 2)), abs=0.01)
    assert found.prominent
    assert not Tone(100, 18.9).prominent


def test_prominence_agrees_with_ansys():
    table = shared("reference/calibrated/ansys/flute_psd.txt")
    frequency_hz, level_db = np.loadtxt(table, skiprows=1).T
    tones = find_tones(np.linspace(0, frequency_hz[-1], len(level_db)), 10 ** (level_db / 10))
    ratios = {round(each.frequency_hz): each.ratio_db for each in tones}
    expected = [ansys(f"PR {name}") for name in ("at 261.09 Hz", "at 3671.41 Hz", "max")]
    assert [ratios[261], ratios[3671], max(ratios.values())] == pytest.approx(expected, abs=0.2)
