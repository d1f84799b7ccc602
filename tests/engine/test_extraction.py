import numpy as np
import soundfile

from workbench.core.clip import Clip
from workbench.core.progress import Progress
from workbench.engine.recognition.extraction import load_examples
from workbench.engine.recognition.recipe import load_recipe


def test_a_cut_file_is_mentioned_even_when_its_features_are_cached(tmp_path):
    path = tmp_path / "cut.wav"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.1, 0.1, 16000), 16000)
    path.write_bytes(path.read_bytes()[:20000])
    warnings, recipe = [], load_recipe("squeak-rattle-gmm")
    [first], _ = load_examples([Clip(path)], recipe, Progress(warn=warnings.append))
    [again], _ = load_examples([Clip(path)], recipe, Progress(warn=warnings.append))
    assert again.values is first.values
    assert len(warnings) == 2
    assert all("cut short" in each for each in warnings)
