"""Fusing a mixture for each feature."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT
from workbench.engine.methods.base import Example, TrainingSet
from workbench.engine.methods.fused import WEIGHTS
from workbench.engine.methods.gmm import Gmm
from workbench.engine.recognition.portraits import portraits
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.recognition.stored import checked
from workbench.engine.recognition.train import fit_model

RECIPE = load_recipe("whisper").changed({"model.components": 1})
FRONT_END = RECIPE.front_end(8000)


def takes(seed, count, telling):
    """Only the columns `telling` differ by class. The others wander from take to take."""
    rng, targets, examples = np.random.default_rng(seed), np.arange(count) % 2, []
    for target in targets:
        centre = rng.normal(size=len(FRONT_END.names))
        centre[telling] = 0.4 * target
        values = (centre + rng.normal(size=(40, len(centre)))).astype(np.float32)
        examples.append(Example(Clip(Path("take"), label="ab"[target]), values, np.arange(40)))
    return TrainingSet(examples, targets, np.arange(count), ("a", "b"), FRONT_END)


@pytest.mark.parametrize(("feature", "telling"), [(0, slice(12)), (2, slice(25, 29))])
def test_the_telling_feature_decides_where_one_mixture_is_misled(feature, telling):
    taught, tested = takes(0, 30, telling), takes(1, 200, telling)
    rates = []
    for method in Gmm(components=1), RECIPE.method:
        arrays = method.fit(taught, SILENT)
        best = method.score(arrays, tested.examples, SILENT).values.argmax(axis=1)
        rates.append(np.mean(best == tested.targets))
    assert arrays[WEIGHTS].argmax() == feature
    assert rates[0] < 0.9 < 0.97 < rates[1]


def test_a_feature_that_another_device_upsets_loses_its_say():
    taught, tested = takes(0, 30, slice(None)), takes(1, 200, slice(None))
    upset = [replace(e, values=e.values + 3 * (np.arange(29) < 12)) for e in tested.examples]
    arrays = RECIPE.method.fit(taught, SILENT)
    of_format_2 = {name: array for name, array in arrays.items() if name != "feature_doubt"}
    now, then = (
        np.mean(RECIPE.method.score(own, upset, SILENT).values.argmax(1) == tested.targets)
        for own in (arrays, of_format_2)
    )
    assert then < 0.6 and now > 0.97


def test_one_take_a_class_gives_equal_weights_and_heatmaps_of_every_feature():
    model = checked(fit_model(takes(0, 2, slice(12)), RECIPE, with_thresholds=False))
    assert model.arrays[WEIGHTS].tolist() == [1, 1, 1]
    assert portraits(model).features == FRONT_END.names and not portraits(model).decides
    with pytest.raises(InputError, match=WEIGHTS):
        checked(replace(model, arrays=model.arrays | {WEIGHTS: np.ones(2)}))
