import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench
from tests.synthetic import write_classes
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.setup import ChannelSetup, Setup
from workbench.project.model_file import (
    Model,
    TrainingClip,
    load_model,
    model_from_bytes,
    model_to_bytes,
    save_model,
)


def make_model(folder):
    arrays = {"means": np.arange(6.0).reshape(2, 3), "names": np.array(["Tür", "异响"])}
    trained_on = (TrainingClip(Clip(folder / "takes/a.wav", label="Tür", start_s=1.5), "abc"),)
    return Model(
        {"name": "r"}, ("Tür", "异响"), 8000.0, "FS", 7, arrays, (-1.5, 2.0), 0.3, trained_on
    )


def rewritten(content, name, change):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return result.getvalue()


def test_a_model_moves_with_its_folder_and_does_not_name_it(tmp_path):
    (tmp_path / "secret").mkdir()
    model = make_model(tmp_path / "secret")
    save_model(model, tmp_path / "secret/m.nwm")
    (tmp_path / "secret").rename(tmp_path / "moved")
    loaded = load_model(tmp_path / "moved/m.nwm")
    assert (loaded.id, loaded.seed, loaded.data_fingerprint) == (
        model.id,
        7,
        model.data_fingerprint,
    )
    assert loaded.trained_on == make_model(tmp_path / "moved").trained_on
    assert b"secret" not in (tmp_path / "moved/m.nwm").read_bytes()


def test_a_newer_format_is_refused_with_that_reason(tmp_path):
    def newer(header):
        return json.dumps(json.loads(header) | {"format_version": 99})

    content = rewritten(model_to_bytes(make_model(tmp_path), tmp_path), "model.json", newer)
    with pytest.raises(InputError, match="newer"):
        model_from_bytes(content, tmp_path)


def test_a_pickled_array_is_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    pickled = io.BytesIO()
    np.save(pickled, np.array([Trap()]), allow_pickle=True)
    content = model_to_bytes(make_model(tmp_path), tmp_path)
    with pytest.raises(InputError, match="damaged"):
        model_from_bytes(rewritten(content, "means.npy", lambda _: pickled.getvalue()), tmp_path)
    assert not (tmp_path / "ran").exists()


@given(place=st.floats(0, 0.999), byte=st.integers(0, 255), cut=st.booleans())
def test_damage_is_refused_or_harmless(tmp_path_factory, place, byte, cut):
    folder = tmp_path_factory.getbasetemp()
    model = make_model(folder)
    content = model_to_bytes(model, folder)
    at = int(place * len(content))
    try:
        loaded = model_from_bytes(
            content[:at] + bytes([byte]) + content[at + 1 :] * (not cut), folder
        )
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert loaded.id == model.id


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: replace(model, arrays={}),
        lambda model: replace(model, arrays=model.arrays | {"means": np.zeros((2, 2))}),
        lambda model: replace(model, thresholds=(0.0,)),
    ],
)
def test_a_well_formed_file_whose_parts_do_not_fit_is_named(tmp_path, spoil):
    takes = write_classes(tmp_path / "takes", takes=2)
    save_model(spoil(workbench.train(takes, "vehicle-kld")), tmp_path / "odd.nwm")
    for job in (workbench.identify, workbench.explain, workbench.segments):
        with pytest.raises(InputError, match=r"^\S*odd\.nwm: .*Train (it|the model) again\.$"):
            job(tmp_path / "odd.nwm", takes / "knock/0.wav")


@pytest.mark.parametrize("place", ["out", "alice", "alice/Acme Motors/models"])
@pytest.mark.parametrize("recipe", ["vehicle-kld", "good-only"])
def test_a_saved_model_names_no_folder_above_its_data_and_still_finds_it(tmp_path, place, recipe):
    home = tmp_path / "here"
    classes = ["knock"] if recipe == "good-only" else ["knock", "squeak"]
    takes = write_classes(home / "alice/Acme Motors/takes", takes=2, classes=classes)
    (takes / "knock/broken.wav").write_bytes(b"RIFF")
    for number in range(600):  # so that some neighbours share a mark
        (home / f"alice/other {number}").mkdir()
    (home / place).mkdir(exist_ok=True)
    model = workbench.train(takes, recipe)
    save_model(model, home / place / "m.nwm")
    content = (home / place / "m.nwm").read_bytes()
    assert [name for name in (b"alice", b"Acme", b"here", b"pytest") if name in content] == []

    moved = home.rename(tmp_path / "there")
    found = [each.clip.path for each in load_model(moved / place / "m.nwm").trained_on]
    assert found == [moved / each.clip.path.relative_to(home) for each in model.trained_on]
    sent = (moved / place / "m.nwm").rename(tmp_path / "sent.nwm")
    assert load_model(sent).id == model.id
    assert len({each.clip.path for each in load_model(sent).trained_on}) == len(found)


def test_a_set_up_is_stored_once(tmp_path):
    setup = Setup((ChannelSetup(1, "Driver's ear"),))
    clips = [Clip(tmp_path / f"{n}.wav", setup=setup if n else None) for n in range(4)]
    model = replace(make_model(tmp_path), trained_on=tuple(TrainingClip(c, "") for c in clips))
    content = model_to_bytes(model, tmp_path)
    assert content.count(b"Driver") == 1
    assert model_from_bytes(content, tmp_path).trained_on == model.trained_on


@pytest.mark.parametrize(("channel", "number"), [("2", 2), ("Channel 3", 3), ("Dash", 0)])
def test_a_model_of_format_1_keeps_its_chosen_channel_and_no_unused_rate(tmp_path, channel, number):
    def older(header):
        kept = {k: v for k, v in json.loads(header).items() if k not in ("sensors", "setups")}
        return json.dumps(kept | {"format_version": 1})

    clip = Clip(tmp_path / "a.wav", channel=channel, rate_hz=1000.0)
    model = replace(make_model(tmp_path), trained_on=(TrainingClip(clip, ""),))
    content = rewritten(model_to_bytes(model, tmp_path), "model.json", older)
    loaded = model_from_bytes(content, tmp_path)
    assert [(each.number, each.chosen) for each in loaded.sensors] == [(number, True)]
    assert (loaded.id, loaded.trained_on[0].clip.rate_hz) == (model.id, None)
