"""The synthetic drives hold the rpm, the speeds and the faults that they say they do."""

import math

import numpy as np
import pytest

import workbench
from workbench.engine.demo import drives, road_test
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


def test_the_repair_demo_gives_each_source_its_place_and_verdict(tmp_path):
    drives.make(tmp_path)
    verdicts = workbench.compare(*workbench.gather(tmp_path / "manifest.csv")).verdicts
    places = {name: each.position_m for name, each in drives.SOURCES.items()}
    places[drives.BUZZ] = drives.BUZZ_M
    found = {
        name: [each.verdict for each in verdicts if math.dist(each.both.position_m, at) < 0.15]
        for name, at in places.items()
    }
    assert len(verdicts) == 6
    assert found == {
        "strut knock": ["gone"],
        "door knock": ["same"],
        "shelf squeak": ["better"],
        "sunroof click": ["untested"],
        "loose clip": ["new"],
        "glovebox buzz": ["gone"],
    }
