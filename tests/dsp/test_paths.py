"""Telling the direct sound from its echoes by linear prediction."""

import numpy as np
import pytest

from tests.cabins import RATE, TINY_MICROPHONES_M, free_field
from workbench.dsp.location.pairs import background_power, pairs_of
from workbench.dsp.location.paths import path_spectra, unpredicted
from workbench.dsp.location.search import Frame, find_place
from workbench.dsp.location.sensing import onset_spectra


def test_prediction_leaves_what_the_normal_equations_leave():
    samples = np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=0)
    delayed = np.hstack([np.roll(samples, lag, axis=0) for lag in range(6)])
    left = samples - delayed[:, 3:] @ np.linalg.lstsq(delayed[:, 3:], samples)[0]
    lagged = np.array([samples.T @ np.roll(samples, lag, axis=0) for lag in range(6)])
    assert unpredicted(lagged[None])[0] == pytest.approx(left.T @ left)


@pytest.mark.parametrize("seed", range(2))
def test_a_hiss_is_placed_at_its_source_and_not_at_a_stronger_echo(seed):
    rng, microphones_m, place_m = np.random.default_rng(seed), TINY_MICROPHONES_M, (0.9, 0.8, 0.6)
    hiss = np.pad(rng.normal(size=RATE), (0, 400))
    heard = free_field(hiss, place_m, microphones_m)
    heard += 1.6 * free_field(np.roll(hiss, 80), (1.3, 0.6, 0.5), microphones_m)
    quiet, noise = 0.1 * rng.normal(size=(2, *heard.T.shape)).astype("f4")
    pieces = [heard.T.astype("f4") + noise]
    cross = onset_spectra(pieces, quiet, RATE, (100, 7200))
    paths = path_spectra(pieces, background_power(quiet, RATE), RATE)
    tested, untested = (
        find_place(cross, each, pairs_of(5), microphones_m, Frame.of(microphones_m)).position_m
        for each in (paths, 0 * paths)
    )
    assert tested == pytest.approx(place_m, abs=0.04)
    assert np.linalg.norm(untested - place_m) > 0.3
