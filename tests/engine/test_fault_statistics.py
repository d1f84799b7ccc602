"""When a fault sounds, and whether its absence means anything, on made-up exposures."""

import numpy as np
import pytest
from scipy import stats

from workbench.engine.faults import when
from workbench.engine.faults.evidence import Rates
from workbench.engine.faults.exposure import Exposure
from workbench.engine.faults.result import RPM, SPEED, STEP_S
from workbench.engine.faults.spans import at_least

# Five minutes, of which most are spent at 100 km/h, in gears that part rpm from speed.
TIMES_S = np.arange(0, 300, STEP_S)
SPEED_KMH = np.interp(TIMES_S, [0, 50, 240, 300], [20, 100, 104, 20])
SIGNALS = {RPM: 2500 + 1000 * np.sin(TIMES_S / 11), SPEED: SPEED_KMH}
SECONDS = np.full(len(TIMES_S), STEP_S)


def spans(hits, seconds=SECONDS, is_lasting=False):
    hits = hits * (STEP_S if is_lasting else 1.0)
    exposure = Exposure(SIGNALS, SECONDS, seconds, hits, hits, is_lasting, np.flatnonzero(hits))
    return {name: span for name, span, _ in when._spans(exposure)}


def events(seed, per_minute):
    return np.random.default_rng(seed).random(len(TIMES_S)) < per_minute * STEP_S / 60


@pytest.mark.parametrize("clump", [1, 4])
def test_the_time_spent_at_a_speed_is_no_dependence(clump):
    def clumped(seed):
        return sum(np.roll(events(seed, 6 / clump), 5 * each) for each in range(clump)) > 0

    assert sum(bool(spans(clumped(seed))) for seed in range(100)) <= 5


def test_the_signal_that_matters_is_found_and_no_other():
    found = [spans(events(seed, 20) & (SIGNALS[RPM] > 3000)) for seed in range(20)]
    assert sum(each.keys() == {RPM} for each in found) >= 19
    assert all(3000 < e[RPM].low < 3200 and e[RPM].is_open == (False, True) for e in found)


def test_what_the_road_hides_is_no_dependence():
    hits = events(0, 20) & (SPEED_KMH < 80)
    assert SPEED in spans(hits) and not spans(hits, SECONDS * (SPEED_KMH < 80))


def test_a_lasting_noise_keeps_to_its_rpm_but_one_stretch_proves_nothing():
    (span,) = spans(np.abs(SIGNALS[RPM] - 3000) < 300, is_lasting=True).values()
    assert (span.low, span.high) == pytest.approx((2700, 3300), abs=10) and span.how == "only"
    assert not spans((TIMES_S > 100) & (TIMES_S < 130), is_lasting=True)


def test_chances_agree_with_scipy():
    assert at_least(7, 10, 0.3) == pytest.approx(stats.binom.sf(6, 10, 0.3))
    rarer = Rates((20, 4), (20, 4), (100, 50), (100, 50), 1 / 3, 1, 0)
    assert rarer.chance_of_fewer(1) == pytest.approx(stats.binom.cdf(4, 24, 1 / 3))
    # One trial goes to finding the conditions.
    absent = Rates((9, 0), (9, 0), (22, 10), (22, 10), 1 / 3, 1, 2)
    fisher = stats.fisher_exact([[8, 2], [0, 5]], alternative="greater").pvalue
    assert absent.chance_of_fewer(1) == pytest.approx(fisher)


def test_spans_in_words():
    assert when.where(RPM, "rpm", 2704, 3296) == "from 2,700 to 3,300 rpm"
    assert when.where(SPEED, "km/h", 92.8, 104, (False, True)) == "above 92 km/h"
    assert when.where("Gear", "", 3, 3) == "with Gear at 3"
