"""Every public function, given the wrong kind of thing in each place."""

import inspect
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import workbench
from tests.synthetic import RATE_HZ, band_noise, write
from workbench import InputError, api

FUNCTIONS = [name for name in api.MODULES if name.islower()]
SAMPLES = band_noise(600, 0)


class Stranger:
    """Of no kind that any function takes."""


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    """A good value for the parameters that come before others, by name or by type."""
    folder = tmp_path_factory.mktemp("arguments")
    clips = [
        workbench.from_array(band_noise(hz, seed, 0.3), RATE_HZ, label=hz)
        for hz in (600, 1800)
        for seed in range(3)
    ]
    return {
        **dict.fromkeys(["data", "before", "after", "reference", "other"], clips),
        **dict.fromkeys(["recording", "clip", "file", "example", "noise"], clips[0]),
        **{"model": workbench.train(clips), "claim": "600", "kind": "level", "threshold": 0.5},
        **{"x": SAMPLES, "rate_hz": RATE_HZ, "mv_per_pa": 50, "regions": [], "folder": folder},
        "path": folder / "out.csv",
        "spectra": workbench.spectra(clips),
    }


def refusal(function, arguments):
    try:
        result = function(**arguments)
        if inspect.isgenerator(result):
            next(result)
    except InputError as error:
        return str(error)
    return None


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_wrong_kind_of_argument_is_an_input_error(name, good, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(workbench, name)
    parameters = [
        each
        for each in inspect.signature(function).parameters.values()
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    ]
    required = {p.name: good.get(p.name, Stranger()) for p in parameters if p.default is p.empty}
    for each in parameters:
        wrong = [Stranger(), [Stranger()]]
        if each.name in required:
            others = [None, 3.5, SAMPLES, SAMPLES.reshape(-1, 2), good["spectra"]]
            others += [good["clip"]] * (required[each.name] is not good["data"])
            own = type(required[each.name])
            wrong += [value for value in others if not isinstance(value, own)]
        for value in wrong:
            said = refusal(function, required | {each.name: value})  # and no other exception
            assert said or not isinstance(value, Stranger), (each.name, value)
            assert len(said or "") < 400
    assert refusal(function, required | {"no_such": 1})
    assert not required or refusal(function, {})


def test_a_path_stands_for_a_clip_or_a_model(good, tmp_path):
    path = write(tmp_path / "a.wav", SAMPLES).path
    for given in (str(path), path, workbench.Clip(str(path))):
        np.testing.assert_array_equal(workbench.load_sound(given).samples, SAMPLES.astype("f4"))
    workbench.save_model(good["model"], tmp_path / "m.nwm")
    assert workbench.with_threshold(tmp_path / "m.nwm", 0.25).classes == ("1800", "600")
    with pytest.raises(InputError, match="does not exist"):
        workbench.load_sound(tmp_path / "b.wav")


@pytest.mark.parametrize("bare", [SAMPLES, SAMPLES[:, None], SAMPLES.tolist(), [SAMPLES]])
def test_bare_samples_are_sent_to_from_array(bare):
    for function in (workbench.spectra, workbench.load_sound, workbench.waveform_figure):
        with pytest.raises(InputError, match="from_array"):
            function(bare)


def test_a_clip_that_a_user_changed_is_tidied_or_refused(good):
    (clip,) = workbench.gather(replace(good["clip"], label=7, channel=1, group=None))
    assert (clip.label, clip.channel, clip.group) == ("7", "1", "")
    for start_s in ("1", np.nan):
        with pytest.raises(InputError, match="start_s cannot be"):
            workbench.load_sound(replace(clip, start_s=start_s))
    with pytest.raises(InputError, match="from_array"):
        workbench.Clip(SAMPLES)


def test_what_a_user_built_is_checked_where_it_is_used(good, tmp_path):
    with pytest.raises(InputError, match="Region's start_s"):
        workbench.write_labels(tmp_path / "a.txt", [workbench.Region("a", 2)])
    with pytest.raises(InputError, match="Report's items"):
        workbench.save_report(workbench.Report(items=[3]), tmp_path / "a.html")
    for rate_hz in (-1, np.nan, 1e12):
        with pytest.raises(InputError, match="rate_hz cannot be"):
            workbench.load_sound(good["clip"], rate_hz)


def test_lists_may_be_arrays_or_generators(good):
    paths = [Path("a.wav"), Path("b.wav")]
    for given in (np.array(paths), np.array([*map(str, paths)]), iter(paths)):
        assert [clip.name for clip in workbench.gather(given)] == ["a.wav", "b.wav"]


def test_a_public_function_can_go_to_another_process():
    assert pickle.loads(pickle.dumps(workbench.load_sound)) is workbench.load_sound
