"""Calibrated arrays, with a user's own features and classifier, reach the studies."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import workbench

RATE_HZ = 16_000


def bands(samples, rate_hz):
    frames = samples[: len(samples) // 256 * 256].reshape(-1, 256)
    power = np.abs(np.fft.rfft(frames)[:, :128]) ** 2
    return np.log(power.reshape(-1, 8, 16).mean(axis=2) + 1e-9)


@pytest.fixture(scope="module")
def takes():
    rng, times_s = np.random.default_rng(0), np.arange(RATE_HZ // 2) / RATE_HZ

    def take(label, tone_hz, condition):
        tone = np.sin(2 * np.pi * tone_hz * rng.uniform(0.9, 1.1) * times_s)
        sound = 0.1 * tone + 0.02 * rng.standard_normal(len(times_s))
        about = {"label": label, "condition": condition, "group": rng.integers(10**9)}
        return workbench.from_array(sound, RATE_HZ, unit="Pa", **about)

    tones = {"hum": 500, "whine": 3500}
    return [take(*each, side) for each in tones.items() for side in "ab" for _ in range(4)]


@pytest.fixture(scope="module")
def recipe():
    return workbench.make_recipe(features=bands, classifier=LogisticRegression())


def test_the_noise_study(takes, recipe):
    noise = workbench.from_array(np.random.default_rng(1).normal(0, 0.1, RATE_HZ), RATE_HZ)
    study = workbench.noise_study(takes, noise, recipe, snrs_db=[30, -40], each_feature=True)
    rates = {(point.system, point.snr_db): point.tally.accuracy for point in study.points}
    assert rates[recipe.name, None] == rates[recipe.name, 30] == 1
    assert rates[recipe.name, -40] < 0.8
    assert len(rates) == 6  # with MFCC alone


def test_the_mismatch_study(takes, recipe):
    cells = workbench.mismatch_study(takes, recipe).cells
    assert [cell.plain.accuracy for cell in cells] == [1, 1, 1, 1]
    assert [cell.adapted is None for cell in cells] == [True, False, False, True]


def test_the_vehicle_studies_and_a_sweep(takes):
    recipe = workbench.make_recipe("vehicle-kld", features=bands)
    assert workbench.study_kl(takes, recipe).to_dict()["classes"]["hum"]["auc"] > 0.9
    assert workbench.study_scorers(takes, recipe, pool=True).to_dict()["scorers"]["KLD"]["eer"] == 0
    assert len(workbench.study_conditions(takes, recipe).clips) == len(takes)
    grid = workbench.Grid("model.scorer", ("EUC", "KLD"), "model.covariance", ("diagonal",))
    cells = workbench.study_sweep(takes, grid, recipe).cells
    alone = recipe.changed({"model.covariance": "diagonal"})
    assert cells[1, 0].accuracy == workbench.evaluate(takes, alone).accuracy > 0.9
