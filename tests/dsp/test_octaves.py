import numpy as np
import pytest

from workbench.dsp.octaves import band_powers, octave_bands


def test_third_octaves_have_the_standard_names_and_edges():
    bands = octave_bands(20, 24000)
    assert bands.names[:4] == ["20", "25", "31.5", "40"]
    assert bands.names[-3:] == ["12.5k", "16k", "20k"]
    at_1k = bands.names.index("1k")
    assert bands.edges_hz[at_1k : at_1k + 2] == pytest.approx([891.25, 1122.02], abs=0.01)


def test_only_bands_that_end_below_the_top_are_kept():
    assert octave_bands(20, 22050).names[-1] == "16k"
    assert octave_bands(31.5, 4000, 1).nominal_hz.tolist() == [31.5, 63, 125, 250, 500, 1000, 2000]
    assert octave_bands(100, 50).names == []


def test_a_flat_density_gives_each_band_its_width():
    edges_hz = octave_bands(20, 4000).edges_hz
    frequency_hz = np.arange(0, 4001, 8.0)
    powers = band_powers(frequency_hz, np.ones_like(frequency_hz), edges_hz)
    assert powers == pytest.approx(np.diff(edges_hz))
