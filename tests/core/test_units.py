import math

import pytest

from workbench.core.units import reference, standard_unit


@pytest.mark.parametrize(
    ("rms", "unit", "level_db", "label"),
    [
        (1, "Pa", 93.98, "dB re 20 µPa"),
        (1000, "mPa", 93.98, "dB re 20 µPa"),
        (1, "m/s^2", 120, "dB re 1 µm/s²"),
        (1, "g", 139.83, "dB re 1 µm/s²"),
        (1, "mm/s", 120, "dB re 1 nm/s"),
        (0.1, "Volts", -20, "dB re 1 V"),
        (0.1, "FS", -20, "dBFS"),
        (10, "rpm", 20, "dB re 1 rpm"),
    ],
)
def test_levels_have_the_standard_references(rms, unit, level_db, label):
    assert 20 * math.log10(rms) + reference(unit).offset_db == pytest.approx(level_db, abs=0.005)
    assert reference(unit).level_unit == label


def test_spellings():
    assert {standard_unit(each) for each in ("m/s2", "M/S**2", " m/s² ", "m/s/s")} == {"m/s²"}
    assert [standard_unit(each) for each in ("NONE", "uPa", "MPa")] == ["", "µPa", "MPa"]
