import numpy as np
import pytest

from workbench.drawing.spec import Line, Rule
from workbench.models.det import Det
from workbench.plots.detection import at_threshold, det_plot, detection_figure, score_plot
from workbench.plots.score_scale import ScoreScale, score_format

SHAPES = {
    "plain": lambda z: z,
    "tiny": lambda z: 5 + 1e-7 * z,
    "huge": lambda z: 1e7 * z,
    "divergence": lambda z: -np.exp(-1.5 * z),
    "cosine": lambda z: 1 - 1e-3 * np.exp(-1.2 * z),
    "ratio": lambda z: np.exp(2 * z),
    "long tail": lambda z: np.where(z > 0, z, 12 * z**3),
}


def scores(shape):
    rng = np.random.default_rng(0)
    kinds = rng.normal(3, 0.7, 200), rng.normal(0, 1.3, 3000)
    return Det(*(np.sort(SHAPES[shape](z)) for z in kinds))


@pytest.mark.parametrize("shape", SHAPES)
def test_both_histograms_spread_over_many_bins_and_account_for_every_trial(shape):
    for line in score_plot(scores(shape)).marks:
        assert line.y.max() < 30
        off = f"({100 - line.y.sum():.0f}% off the axis)"
        assert line.y.sum() > 99 or line.label.endswith(off)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_step_moves_the_threshold_a_little_and_shows_in_its_text(shape):
    det = scores(shape)
    scale, start = ScoreScale.of(det), det.eer_threshold
    up = scale.stepped(start, 1)
    assert up > start and scale.text(up) != scale.text(start)
    assert np.abs(np.subtract(det.rates(up), det.rates(start))).max() < 0.06
    assert scale.stepped(up, -1) == pytest.approx(start, abs=1e-3 * (up - start))
    rule = at_threshold(detection_figure(det), det, start).plots[1].marks[-1]
    assert isinstance(rule, Rule)
    assert scale.score(rule.value) == pytest.approx(start, abs=1e-3 * (up - start))


def test_the_axis_says_how_it_comes_from_the_score():
    labels = [
        score_plot(scores(shape), name).x.label
        for shape, name in (("cosine", "Cosine"), ("divergence", "Minus KL"), ("plain", "LLR"))
    ]
    assert labels == ["1 − cosine", "KL (minus the score)", "LLR"]


@pytest.mark.parametrize(
    "kinds", [([1.0], [1.0]), ([0, 0, 0.0], [-1, -1.0]), ([1, np.inf], [-np.inf, 0]), ([2.0], [])]
)
def test_tied_infinite_and_lone_scores_are_drawn(kinds):
    det = Det(*map(np.array, kinds))
    plot = at_threshold(detection_figure(det), det, 0.0).plots[1]
    assert np.isfinite(plot.x.limits).all() and plot.x.limits[0] < plot.x.limits[1]
    assert all(mark.y.sum() >= 50 for mark in plot.marks if isinstance(mark, Line))


def test_the_det_axes_stop_where_the_curve_has_its_last_step():
    det = Det(np.arange(50.0) + 45.5, np.linspace(0, 50, 5000))
    assert det_plot({"": det}).x.limits == (0.001, 0.4)
    det = Det(np.arange(50.0) + 45.5, np.append(np.linspace(0, 50, 4800), np.full(200, 90)))
    assert det_plot({"": det}).x.limits == (0.01, 0.4)


def test_a_column_tells_scores_from_their_threshold():
    assert score_format([0.99995, 0.99971, None], 0.99983) == ".5f"
    assert score_format([-31.2, -40.5], -35) == score_format([], []) == ".2f"
