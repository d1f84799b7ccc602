"""Naming orders."""

import pytest

from workbench.core.errors import InputError
from workbench.core.vehicle import Vehicle, order_name
from workbench.project.setup_file import load_setup, save_setup

CAR = Vehicle(4, 4, "205/55 R16", 4.1, (3.5, 1.9, 1.3, 0.95), (("alternator", 2.7),))
THIRD = {"rpm": 3000, "speed_kmh": 65}  # a wheel turns at 562 rpm, or 0.188 of the engine's speed


@pytest.mark.parametrize("size", ["205/55 R16", "205/55R16 91V", "P205/55 ZR 16", "205/55-16"])
def test_a_tyre_rolls_as_the_tables_say(size):
    assert Vehicle(tyre=size).circumference_m == pytest.approx(1.928, abs=0.002)  # ETRTO


@pytest.mark.parametrize(
    ("order", "against", "moment", "name"),
    [
        (2, "engine", {}, "firing"),
        (4.02, "engine", {}, "firing, 2nd harmonic"),
        (5.4, "engine", {}, "alternator, 2nd order"),
        (1, "engine", {}, "engine, 1st order"),
        (1.5, "engine", {}, "engine, order 1.5"),
        (0.19, "engine", {}, ""),
        (0.19, "engine", THIRD, "wheel, 1st order"),
        (0.19, "engine", {"rpm": 3000, "speed_kmh": 55}, ""),
        (1, "wheel", {}, "wheel, 1st order"),
        (4.05, "wheel", {}, "wheel, 4th order or propeller shaft, 1st order"),
        (10.66, "wheel", THIRD, "firing"),
        (7.3, "engine", THIRD, ""),
    ],
)
def test_names(order, against, moment, name):
    assert order_name(CAR, order, against, **moment) == name


def test_the_tyre_alone_ties_the_wheel_to_the_engine():
    assert CAR.gear_at(**THIRD) == 3
    assert order_name(Vehicle(tyre=CAR.tyre), 0.375, **THIRD) == "wheel, 2nd order"


def test_a_set_up_may_be_only_a_vehicle(tmp_path):
    (path := tmp_path / "car.toml").write_text(
        '[vehicle]\nCylinders = 4\ntire = "205/55 R16"\nfinal_drive = 4.1\n'
        "gears = [3.5, 1.9, 1.3, 0.95]\npulleys = { alternator = 2.7 }\n"
    )
    setup = load_setup(path)
    assert setup.vehicle == CAR
    save_setup(setup, copy := tmp_path / "copy.toml")
    assert load_setup(copy).vehicle == CAR
    for line, cause in (
        ('tyre = "big"', "tyre size"),
        ("strokes = 3", "strokes"),
        ("x = 1", "No key"),
    ):
        path.write_text(f"[vehicle]\n{line}\n")
        with pytest.raises(InputError, match=cause):
            load_setup(path)
