import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from tests.rattles import fault, rumble, saved, takes
from workbench.api.explain import explain, explanation_figure
from workbench.api.recognition import identify, save_model, train
from workbench.cli import main
from workbench.core.progress import Progress
from workbench.drawing.spec import Span
from workbench.engine.recognition.device import RESCALING

KINDS = ("knock", "rattle", "squeak")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train(takes(tmp_path_factory.mktemp("takes"), KINDS, range(5)))


def hidden_rattle(path, seconds=2.0, at_s=1.2):
    """A rattle near 2.8 kHz, 0.4 s long, in rumble."""
    sound = 0.02 * rumble(seconds)
    sound[round(at_s * 16000) :][:6400] += fault("rattle", 20, seconds=0.4)
    return saved(path, sound)


def test_it_points_to_the_time_and_band_of_the_fault(model, tmp_path):
    clip = hidden_rattle(tmp_path / "take.wav")
    found = explain(model, clip, examples=3)
    assert found.result == identify(model, clip)[0]
    assert found.times_s and all(start > 1.1 and end < 1.7 for start, end in found.times_s)
    low_hz, high_hz = found.bands_hz[0]
    assert 1000 < low_hz < 2800 < high_hz < 6000
    assert [each.clip.label for each in found.neighbours] == ["rattle"] * 3
    assert "“rattle”" in found.sentence and "resembles" in found.sentence
    [box, *_] = [m for m in explanation_figure(found).plots[0].marks if isinstance(m, Span)]
    assert (box.clip.start_s, box.clip.low_hz) == (found.times_s[0][0], low_hz)


def test_times_in_a_long_recording_are_those_of_the_file(model, tmp_path):
    found = explain(model, hidden_rattle(tmp_path / "long.wav", 40, 33.3))
    assert found.times_s[0] == pytest.approx((33.3, 33.7), abs=0.35)
    assert "loudest part" in found.notes[0]


def test_a_training_take_is_not_its_own_neighbour_and_is_called_flattered(model):
    taught = [each.clip for each in model.trained_on]
    found = explain(model, taught[0], examples=99)
    assert {each.clip.path for each in found.neighbours} == {clip.path for clip in taught[1:]}
    assert "flatters" in found.notes[0]


def test_a_mixture_model_is_explained_even_with_a_training_file_gone(tmp_path):
    clips = takes(tmp_path, KINDS, range(3))
    model, warnings = train(clips, "squeak-rattle-gmm"), []
    clips[0].path.unlink()
    [new] = takes(tmp_path, ["squeak"], [20])
    found = explain(model, new, examples=3, progress=Progress(warn=warnings.append))
    assert [each.clip.label for each in found.neighbours] == ["squeak"] * 3
    assert any(low_hz < 1500 < high_hz for low_hz, high_hz in found.bands_hz)
    assert warnings[0].startswith("1 of the model's training recordings")


def test_a_failed_part_is_explained_by_what_sets_it_apart(tmp_path):
    good = [saved(tmp_path / f"{s}.wav", 0.02 * rumble(2, seed=s + 1)) for s in range(12)]
    found = explain(train(good, "good-only"), hidden_rattle(tmp_path / "bad.wav"))
    assert "What sets it apart" in found.sentence
    assert all(start > 1.1 and end < 1.7 for start, end in found.times_s) and found.times_s
    assert any(low_hz < 2800 < high_hz for low_hz, high_hz in found.bands_hz)


def test_the_command_prints_draws_and_refuses(model, tmp_path):
    save_model(model, tmp_path / "model.nwm")
    clip = hidden_rattle(tmp_path / "take.wav")

    def run(*arguments):
        return CliRunner().invoke(
            main, ["explain", str(tmp_path / "model.nwm"), *map(str, arguments)]
        )

    printed = json.loads(run(clip.path, "--start", 1, "--json", "-o", tmp_path / "f.csv").stdout)
    assert printed["best"] == printed["examples"][0]["label"] == "rattle"
    assert np.min(printed["times_s"]) >= 1
    assert "Effect on score" in (tmp_path / "f.csv").read_text("utf-8")
    refused = run(saved(tmp_path / "dead.wav", np.zeros(8000)).path)
    assert refused.exit_code == 2 and "is silent" in refused.stderr


def test_an_adapted_model_is_explained_through_its_rescaling(tmp_path):
    plain = train(takes(tmp_path, KINDS, range(2)), "squeak-rattle-gmm")
    deaf = replace(plain, arrays=plain.arrays | {RESCALING: np.zeros((2, 39), np.float32)})
    found = explain(deaf, hidden_rattle(tmp_path / "take.wav"))
    assert found.bands.effects == pytest.approx(0, abs=1e-3)
