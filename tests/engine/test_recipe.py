import pytest

from workbench.core.errors import InputError
from workbench.engine.recognition.recipe import load_recipe, recipe_names


@pytest.mark.parametrize("name", recipe_names())
def test_a_printed_recipe_reads_back_the_same(name, tmp_path):
    (tmp_path / "copy.toml").write_text(load_recipe(name).to_toml(), encoding="utf-8")
    assert load_recipe(tmp_path / "copy.toml") == load_recipe(name)


def test_the_papers_recipe_has_39_values():
    names = load_recipe("squeak-rattle-gmm").front_end(48000).names
    assert (len(names), names[0], names[12], names[-1]) == (39, "c1", "E", "ΔΔE")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model.componets": 3}, "No setting `componets`.*components"),
        ({"model.components": 0}, ">= 1"),
        ({"model.kind": "os:system"}, "Choose from: gmm"),
        ({"features.mfcc.cepstra": 60, "features.mfcc.filters": 40}, "fewer than"),
        ({"audio.frame_ms": float("nan")}, "frame_ms"),
        ({"name.x": 1}, "not a setting"),
    ],
)
def test_a_wrong_setting_is_named(change, message):
    with pytest.raises(InputError, match=message):
        load_recipe("squeak-rattle-gmm").changed(change)
