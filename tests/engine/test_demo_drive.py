"""The synthetic drive holds the rpm, the speed and the buzz that it says it does."""

import numpy as np
import pytest

import workbench
from workbench.engine.demo import road_test
from workbench.engine.signals.job import signals_of


def test_its_tacho_log_and_buzz_agree_with_its_route(tmp_path, monkeypatch):
    monkeypatch.setattr(road_test, "RATE_HZ", 8000)  # which is quicker
    monkeypatch.setattr(road_test, "REFERENCE_TAKES", 1)
    road_test.make(tmp_path)
    drive = workbench.gather(tmp_path / "manifest.csv")[0]
    found, times_s = signals_of(drive), np.arange(1.0, 89.0, 2.5)
    speed_kmh, rpm = road_test.motion(times_s)
    assert not found.notes and drive.setup.vehicle.gear_at(rpm[10], speed_kmh[10]) == 3
    assert found.rpm.at(times_s) == pytest.approx(rpm, rel=0.005)
    assert found.speed_kmh.at(times_s) == pytest.approx(speed_kmh, abs=0.3)
    hidden = workbench.read_labels(tmp_path / road_test.ANSWERS)
    buzzes = [each for each in hidden if each.label == road_test.BUZZ]
    assert len(buzzes) >= 3
    for each in buzzes:
        assert found.rpm.means([each.start_s], [each.end_s]) == pytest.approx(3000, rel=0.01)
