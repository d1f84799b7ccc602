import numpy as np
import pytest

from workbench.models.normality import (
    ASPECTS,
    FAIL_LIMIT,
    PASS_LIMIT,
    deviations,
    fit,
    of_sensor,
    strays,
)

NAMES = [aspect.name for aspect in ASPECTS]


def takes(count, seed, level_spread=0.5):
    """Skewed values, so that the fitted tails are not right by construction."""
    rng = np.random.default_rng(seed)
    values = {name: rng.gumbel(size=(count, 12)) for name in NAMES}
    return values | {"level": rng.normal(-30, level_spread, (count, 1))}


def trained(good, rate=0.02):
    return fit([good], [str(index) for index in range(len(good["level"]))], rate)


@pytest.mark.parametrize(("count", "rate"), [(60, 0.05), (300, 0.01), (300, 0.2)])
def test_new_good_parts_are_rejected_at_about_the_accepted_rate(count, rate):
    rejected = [
        np.mean(deviations(trained(takes(count, seed), rate), takes(2000, 99)).max(axis=1) > 1)
        for seed in range(8)
    ]
    assert rate / 4 < np.mean(rejected) < 1.3 * rate


@pytest.mark.parametrize("name", NAMES)
def test_each_aspect_can_fail_a_take_alone(name):
    model, take = trained(takes(40, 0)), takes(1, 1)
    take[name][0, : 6 if name == "pattern" else 1] += 60  # by design, one value cannot fail it
    each = deviations(model, take)[0]
    assert each[NAMES.index(name)] > FAIL_LIMIT
    assert np.delete(each, NAMES.index(name)).max() < PASS_LIMIT


def test_one_stray_click_among_the_good_takes_does_not_blunt_the_model():
    good, take = takes(14, 0), takes(1, 1)
    good["clicks"][3] += 100
    take["clicks"][0, 5] += 30
    model = trained(good)
    assert np.flatnonzero(model["held_out"] > FAIL_LIMIT).tolist() == [3]
    assert deviations(model, take).max() > FAIL_LIMIT


def test_ten_decibels_more_never_passes_even_when_good_parts_vary():
    good = takes(30, 0)
    good["level"] = np.linspace(-34, -26, 30)[:, None]
    model = trained(good)
    assert deviations(model, good)[:, 0].max() <= PASS_LIMIT
    assert deviations(model, good | {"level": good["level"] + 10})[:, 0].min() > PASS_LIMIT


def test_takes_of_one_part_are_held_out_together():
    parts = takes(10, 0)
    repeated = {name: np.repeat(values, 4, axis=0) for name, values in parts.items()}
    grouped = fit([repeated], [str(index // 4) for index in range(40)], 0.02)
    assert grouped["limits"][1] > 1.3 * trained(repeated)["limits"][1]


def test_a_single_take_gives_a_model_that_claims_no_test():
    model = trained(takes(1, 0))
    assert len(model["held_out"]) == 0
    assert deviations(model, takes(1, 0)).max() < 0.01


def test_four_sensors_reject_about_as_many_good_takes_as_one():
    def rejected(seed, sensors):
        model = fit([takes(60, seed + n) for n in range(sensors)], [*map(str, range(60))], 0.05)
        each = [deviations(of_sensor(model, n), takes(1000, 90 + n)) for n in range(sensors)]
        return np.mean(np.max(each, axis=(0, 2)) > 1)

    one, four = (np.mean([rejected(seed, n) for seed in range(0, 24, 4)]) for n in (1, 4))
    assert one / 2 < four < 1.5 * one


def test_alike_strays_do_not_hide_each_other_and_clean_sets_have_few():
    good = takes(50, 0)
    good["spectrum"][:5] += np.tile([6, -6], 6)
    assert strays(trained(good)) == [0, 1, 2, 3, 4]
    assert sum(len(strays(trained(takes(50, seed)))) for seed in range(8)) <= 3
