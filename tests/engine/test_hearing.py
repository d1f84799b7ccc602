"""Models and their sensors, on synthetic takes."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import workbench
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.setup import ChannelSetup, Setup
from workbench.engine.recognition.extraction import choose_front_end, extract
from workbench.engine.recognition.recipe import load_recipe

RATE = 8000
TIME = np.arange(RATE) / RATE
TACHO = 0.8 * (TIME * 20 % 1 < 0.1)


def noise(seed, gain=0.05):
    return gain * np.random.default_rng(seed).standard_normal(RATE)


def write(path, *channels, label="good"):
    path.parent.mkdir(exist_ok=True, parents=True)
    soundfile.write(path, np.column_stack(channels), RATE, "PCM_24")
    return Clip(path, label=label)


def names(*given):
    return Setup(channels=tuple(ChannelSetup(number=n, name=s) for n, s in enumerate(given, 1)))


@pytest.fixture
def heard():
    """The channels of a take that a method of every sensor gets, after training on others."""
    recipe = load_recipe("good-only")

    def heard(trained, take):
        [found] = extract([take], recipe.method, choose_front_end(trained, recipe))
        if isinstance(found, InputError):
            return str(found)
        return [(each.sensor, each.channel) for each in found.by_sensor]

    return heard


def test_sensors_match_by_name_where_both_have_one_and_else_by_number(tmp_path, heard):
    take = write(tmp_path / "a.wav", noise(1), noise(2), TACHO)
    named = replace(take, setup=names("Near", "Far"))
    assert heard([take], take) == [(0, "Channel 1"), (1, "Channel 2")]
    assert heard([named], take) == [(0, "Channel 1"), (1, "Channel 2")]
    assert heard([named], replace(take, setup=names("far", "near"))) == [(0, "near"), (1, "far")]
    assert heard([named], replace(named, channel="2")) == [(1, "Far")]
    assert "lacks Far (channel 2)" in heard([named], replace(take, setup=names("Near", "Roof")))


def test_a_take_that_lacks_a_sensor_or_has_a_dead_one_is_refused(tmp_path, heard):
    both = write(tmp_path / "both.wav", noise(1), noise(2))
    mono = write(tmp_path / "mono.wav", noise(3))
    dead = write(tmp_path / "dead.wav", noise(4), 0 * TIME)
    assert "lacks Channel 2" in heard([both], mono)
    assert "lacks Channel 2" in heard([both], write(tmp_path / "tacho.wav", noise(3), TACHO))
    assert "Channel 2 is dead" in heard([both], dead)
    assert heard([dead], dead) == [(0, "Channel 1")]  # an input that was never used


def test_a_chosen_channel_is_used_on_later_takes_and_mono_always_matches(tmp_path, heard):
    both = write(tmp_path / "both.wav", noise(1, 0.1), noise(2, 0.01))
    mono = write(tmp_path / "mono.wav", noise(3))
    second = replace(both, channel="2")
    assert heard([second], both) == [(0, "Channel 2")]
    assert heard([second], mono) == [(0, "Channel 1")]
    assert heard([mono], write(tmp_path / "t.wav", TACHO, noise(4))) == [(0, "Channel 2")]


def test_a_model_that_names_sounds_keeps_its_chosen_channel(tmp_path):
    tones = {"low": np.sin(2 * np.pi * 300 * TIME), "high": np.sin(2 * np.pi * 2000 * TIME)}
    clips = [
        write(tmp_path / f"{name}{n}.wav", noise(n, 0.1), 0.02 * x + noise(9 + n, 0.01), label=name)
        for name, x in tones.items()
        for n in range(3)
    ]
    model = workbench.train([replace(clip, channel="2") for clip in clips], "vehicle-kld")
    workbench.save_model(model, tmp_path / "m.nwm")
    found = workbench.identify(tmp_path / "m.nwm", clips)
    assert [(e.best, e.channel) for e in found] == [(c.label, "Channel 2") for c in clips]
