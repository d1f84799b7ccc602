"""The plan is to scale, and claims no more than the sensors fix."""

import io

import numpy as np
import pytest
from PIL import Image

from workbench.core.photo import read_photo
from workbench.drawing.export import figure_bytes
from workbench.drawing.spec import Points, Shape
from workbench.drawing.storage import from_bytes, to_bytes
from workbench.engine.faults.place import Location
from workbench.plots.plan import Pin, Plan, line_plot, plan_plot

CABIN = {"Driver": (0, 0.4, 0.9), "Passenger": (0, -0.4, 0.9), "Boot": (-1.5, 0, 0.5)}
LINE = {"A": (0, 0, 0), "B": (0, 0.5, 0), "C": (0, 1, 0)}


def pin(number, at, fixed=(True, True, True), doubt_m=0.1, layout="space"):
    region = np.mgrid[-2:3, -2:3, -2:3].reshape(3, -1).T * 0.04 + at
    place = Location((), "", None, layout, at, fixed, doubt_m, region, 0.04)
    return Pin(str(number), "Knock", place, number)


def numbers(plot):
    marks = (each for each in plot.marks if isinstance(each, Points) and each.texts[0])
    return {each.texts[0]: (each.x[0], each.y[0], each.symbol) for each in marks}


def test_a_photo_is_drawn_upright_and_to_scale_and_survives_storage():
    pixels = np.zeros((50, 100, 3), np.uint8)
    pixels[:25, :, 0] = pixels[25:, :, 2] = 255
    Image.fromarray(pixels).save(content := io.BytesIO(), "PNG")
    plot = from_bytes(to_bytes(plan_plot({}, plan=Plan(photo=read_photo(content, ""), width_m=2))))
    for height_mm in (50, 160):
        png = figure_bytes(plot, "png", width_mm=120, height_mm=height_mm, dpi=80)
        drawn = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
        red, blue = (np.argwhere((drawn == ink).all(axis=2)) for ink in ((255, 0, 0), (0, 0, 255)))
        high, wide = np.ptp(np.vstack([red, blue]), axis=0)
        assert wide / high == pytest.approx(2, rel=0.04)
        assert red[:, 0].max() < blue[:, 0].min()


def test_a_car_is_drawn_only_around_sensors_that_are_laid_out_as_in_one():
    def has_car(sensors, **plan):
        return any(isinstance(each, Shape) for each in plan_plot(sensors, (), Plan(**plan)).marks)

    moved = {name: (x + 5, y, z) for name, (x, y, z) in CABIN.items()}
    assert has_car(CABIN) and has_car({}) and has_car(moved, centre_m=(5, 0))
    assert not (has_car(LINE) or has_car(moved) or has_car(CABIN, outline="none"))
    assert has_car(LINE, outline="car")


def test_what_is_not_fixed_is_square_and_what_is_vague_or_unknown_is_only_named():
    pins = [
        pin(1, (1, 0.5, 0)),
        pin(2, (-1, 0, 0.4), (True, True, False), layout="plane"),
        pin(3, (0, 0, 0), (False,) * 3, doubt_m=2),
        Pin("4", "Buzz", Location(), 4),
    ]
    above, side = plan_plot(CABIN, pins), plan_plot(CABIN, pins, view="side")
    assert numbers(above) == {"1": (1, 0.5, "circle"), "2": (-1, 0, "circle")}
    assert numbers(side)["2"] == (-1, 0.4, "square")
    assert "faults 3 and 4" in above.note
    assert "two sides" in side.note and "two sides" not in above.note
    assert numbers(plan_plot(CABIN, pins[2:3]))["3"][2] == "square"


def test_numbers_at_one_place_do_not_hide_each_other():
    drawn = numbers(plan_plot(CABIN, [pin(n, (1, 0.5, 0)) for n in (1, 2, 3)]))
    assert drawn["1"][:2] == (1, 0.5)
    spots = np.array([each[:2] for each in drawn.values()])
    assert np.linalg.norm(spots - np.roll(spots, 1, axis=0), axis=1).min() > 0.15


def test_a_line_of_microphones_shows_the_distance_from_it():
    plot = line_plot(LINE, [pin(1, (-0.3, 0.8, 0.4), (False, True, False), layout="line")])
    assert numbers(plot)["1"][:2] == pytest.approx((0.8, 0.5))
    assert "not the direction" in plot.note
