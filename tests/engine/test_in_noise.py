"""A model of clean takes learns the background of the drive that it scans. All is synthetic."""

from dataclasses import replace

import numpy as np
import pytest

from tests.parts import RATE, hiss, mixed, save
from workbench.api.recognition import load_model, save_model, train
from workbench.api.scan import scan
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.dsp.descriptor import moments
from workbench.engine.demo.synthesis import shaped_noise

HZ = {"clip": 2600, "trim": 1500}


def ring(label, seed):
    """A thump that all classes share, and a fainter ring that tells them apart."""
    rng, t = np.random.default_rng(seed), np.arange(RATE // 4) / RATE
    tone = np.sin(2 * np.pi * HZ[label] * rng.lognormal(0, 0.03) * t) * np.exp(-t / 0.04)
    return 0.05 * tone + 0.1 * np.sin(2 * np.pi * 180 * t) * np.exp(-t / 0.03)


def road(seconds, seed):
    """Rumble that grows by 10 dB, as when a car gathers speed."""
    count = seconds * RATE
    noise = shaped_noise(np.random.default_rng(seed), count, RATE, lambda f: 1 / (1 + f / 200))
    return 0.015 * noise * np.geomspace(1, 10**0.5, count)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    takes = {(k, n): mixed(hiss(0.6, n) / 100, {0.1: ring(k, n)}) for k in HZ for n in range(6)}
    return train([save(folder / f"{k}{n}.wav", take, label=k) for (k, n), take in takes.items()])


def test_a_mix_of_band_powers_has_the_levels_of_the_mixed_sound(monkeypatch):
    monkeypatch.setattr(moments, "_CUT_SHORT", 0)
    monkeypatch.setattr(moments, "_COLOUR_DB", np.zeros(3))
    sound = mixed(np.zeros(RATE), {0.3: ring("clip", 0)})
    frames = moments.peaks(moments.track(sound, RATE).sum(0), 1)
    own, noises = moments.cut(sound, frames, RATE), [hiss(1, seed) for seed in range(100)]
    real = np.concatenate([moments.cut(sound + noise, frames, RATE) for noise in noises])
    made = moments.mixed(
        moments.unpacked(moments.packed(own)).repeat(100, axis=0),
        np.concatenate([moments.cut(noise, frames, RATE) for noise in noises]),
        np.full(100, moments.parts(own)[0].sum(1).max()),
        RATE,
        np.random.default_rng(0),
    )
    errors_db = 10 * np.log10(made / real.mean(0)), 10 * np.log10(real / real.mean(0))
    assert np.abs(errors_db[0].mean(0) - errors_db[1].mean(0)).mean() < 0.2
    assert errors_db[0].std() == pytest.approx(errors_db[1].std(), rel=0.05)


@pytest.mark.parametrize("rate_hz", [1000, 16000, 44100])
def test_both_resolutions_put_a_click_at_the_moments_peak(rate_hz):
    click = np.zeros(8 * rate_hz)
    click[4 * rate_hz + 7] = 1
    frames = moments.peaks(moments.track(click, rate_hz).sum(0), 4)
    broad, sharp = moments.parts(moments.cut(click, frames, rate_hz))
    assert len(frames) == 1
    assert broad.sum(1).argmax() == sharp.sum(1).argmax() // 8 == moments.BEFORE


def test_events_are_named_on_each_microphone_and_stray_clicks_are_not(model, tmp_path):
    labels = dict(zip(range(2, 18, 2), [*HZ] * 4, strict=True))
    front = mixed(road(20, 1), {t: ring(k, 50 + t) for t, k in labels.items() if t % 8 < 4})
    rear = mixed(hiss(20, 2), {t: ring(k, 50 + t) for t, k in labels.items() if t % 8 >= 4})
    front = mixed(front, {5: np.array([0.1, -0.1]), 11: np.array([0.15, -0.15])})
    save_model(model, tmp_path / "rig.nwm")
    found = scan(save(tmp_path / "a.wav", np.c_[front, rear]), load_model(tmp_path / "rig.nwm"))
    assert {round(e.start_s): e.label for e in found.events} == labels | {5: None, 11: None}
    assert all(e.probability > 0.9 for e in found.events if e.label)


def test_a_taught_nuisance_is_marked_as_ignored(tmp_path):
    def takes(k):
        sounds = (mixed(hiss(0.6, n) / 100, {0.1: ring(k, n)}) for n in range(6))
        return [save(tmp_path / f"{k}{n}.wav", each, label=k) for n, each in enumerate(sounds)]

    drive = save(tmp_path / "a.wav", mixed(hiss(8, 1), {2: ring("clip", 9), 5: ring("trim", 9)}))
    events = scan(drive, train(takes("clip"), unknown=takes("trim"))).events
    assert [(e.label, e.ignored) for e in events] == [("clip", False), (None, True)]


@pytest.mark.parametrize("is_other", [False, True])
def test_another_device_is_noticed_and_the_road_is_not_taken_for_one(model, tmp_path, is_other):
    drive = mixed(
        road(10, 1), {t: 3 * ring(k, t) for t, k in zip((2, 4, 6, 8), [*HZ] * 2, strict=True)}
    )
    drive = np.diff(drive, 2) if is_other else drive
    warnings = []
    scan(save(tmp_path / "a.wav", drive), model, progress=Progress(warn=warnings.append))
    assert any("another device" in each for each in warnings) == is_other


@pytest.mark.parametrize("seconds", [0.7, 4])
def test_an_event_is_named_with_no_background_to_learn(model, tmp_path, seconds):
    take = mixed(hiss(seconds) * (0.01 if seconds < 1 else 0), {0.3: ring("trim", 9)})
    assert [e.label for e in scan(save(tmp_path / "a.wav", take), model).events] == ["trim"]


def test_a_model_whose_moments_do_not_fit_is_refused(model, tmp_path):
    arrays = model.arrays | {"moments.levels": model.arrays["moments.levels"][1:]}
    save_model(replace(model, arrays=arrays), tmp_path / "a.nwm")
    with pytest.raises(InputError, match=r"moments\.levels"):
        load_model(tmp_path / "a.nwm")
