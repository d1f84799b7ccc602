import colorsys

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.cbook import boxplot_stats
from scipy.stats import norm

from workbench.drawing.boxes import boxes
from workbench.drawing.layout.thinning import thin_line
from workbench.drawing.palette import Palette, colour_map, series_colour
from workbench.drawing.scales import to_position, to_value, view_range
from workbench.drawing.spec import Axis, Figure, Line, Plot
from workbench.drawing.ticks import ticks

SCALES = ("linear", "log", "mel", "probit")


def labels(axis, low, high, room):
    return list(ticks(axis, *to_position(axis, (low, high)), room).labels)


def test_probit_is_the_normal_deviate():
    fractions = np.geomspace(1e-7, 0.999, 200)
    found = to_position(Axis(scale="probit"), fractions)
    np.testing.assert_allclose(found, norm.ppf(fractions), atol=1e-5)


@given(st.sampled_from(SCALES), st.floats(1e-6, 0.999))
def test_positions_lead_back_to_values(scale, value):
    axis = Axis(scale=scale)
    assert to_value(axis, to_position(axis, value)) == pytest.approx(value, rel=1e-6)


def test_usual_axes_get_the_usual_ticks():
    hertz = Axis(unit="Hz", scale="log")
    assert " ".join(labels(hertz, 20, 20000, 20)) == "20 50 100 200 500 1k 2k 5k 10k 20k"
    assert labels(hertz, 20, 20000, 4) == ["100", "1k", "10k"]
    assert " ".join(labels(Axis(scale="probit"), 0.001, 0.4, 16)) == "0.1 0.2 0.5 1 2 5 10 20 40"
    assert labels(Axis(), -0.2, 0.2, 4) == ["−0.2", "−0.1", "0", "0.1", "0.2"]
    assert labels(Axis(), 3600, 3600.002, 2) == ["3600.000", "3600.001", "3600.002"]
    assert labels(Axis(categories="abcdef"), -0.5, 5.5, 3) == ["a", "c", "e"]


@given(st.sampled_from(SCALES), st.floats(-5, -0.5), st.floats(0.001, 1), st.floats(2, 30))
def test_every_tick_is_in_view_and_says_where_it_is(scale, power, share, room):
    axis, factor = Axis(scale=scale), 100 if scale == "probit" else 1
    values = np.array([10**power, 10 ** (power * (1 - 0.9 * share))]) * (
        1e4 if scale == "mel" else 1
    )
    low, high = to_position(axis, values)
    found = ticks(axis, low, high, room)
    assert len(set(found.labels)) == len(found.labels) >= 1
    for position, label in zip(found.positions, found.labels, strict=True):
        assert low - 1e-6 <= position <= high + 1e-6
        if "⁻" not in label:
            assert float(label) == pytest.approx(to_value(axis, position) * factor, rel=1e-5)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("y", [[], [np.nan], [0, 0], [0.5, 0.5], [np.inf, 0.1]])
def test_any_data_has_a_range(scale, y):
    plot = Plot("", Axis(), Axis(scale=scale), [Line(np.arange(len(y)), np.array(y))])
    low, high = view_range(plot, "y")
    assert np.isfinite(high - low) and low < high


def test_a_class_keeps_its_colour_and_other_names_avoid_it():
    def palette(*names):
        lines = [Line(np.zeros(1), np.zeros(1), colour=name) for name in names]
        return Palette.of(Figure("", [Plot("", Axis(), Axis(), lines)], classes=("z", "b", "a")))

    assert palette("a")("a") == palette("a", "b", "z")("a") == series_colour(2)
    mixed = palette("z", "a", "take 1", "take 2", 1)
    assert len({mixed(each) for each in ("z", "a", "take 1", "take 2", 1)}) == 5


@pytest.mark.parametrize("look", ["light", "dark"])
def test_two_hundred_classes_have_different_colours_that_show(look):
    colours = [series_colour(place, look) for place in range(200)]
    assert len(set(colours)) == 200
    lightness = [colorsys.rgb_to_hls(*matplotlib.colors.to_rgb(each))[1] for each in colours]
    assert min(lightness) > 0.3 and max(lightness) < 0.8


@pytest.mark.parametrize(("ours", "theirs"), [("sequential", "viridis"), ("spectrogram", "magma")])
def test_colour_maps_follow_the_published_ones(ours, theirs):
    published = matplotlib.colormaps[theirs](np.arange(256), bytes=True)[:, :3]
    assert np.abs(colour_map(ours).astype(int) - published).max() <= 8


@given(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=40))
def test_boxes_agree_with_matplotlib(samples):
    theirs = boxplot_stats(np.array(samples))[0]
    expected = [theirs[key] for key in ("whislo", "q1", "med", "q3", "whishi")]
    np.testing.assert_allclose(boxes([[*samples, np.nan]]).stats[0], expected)


@given(st.integers(0, 99_999))
def test_thinning_keeps_a_single_click(at):
    y = np.zeros(100_000)
    y[at] = 1
    x, thinned = thin_line(np.arange(100_000.0), y, 0, 100_000, 200)
    assert len(x) <= 804 and thinned.max() == 1
    assert x[thinned.argmax()] == pytest.approx(at, abs=500)
