"""Models and their sensors, on synthetic takes."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import workbench
from tests.commands import run_json
from tests.synthetic import write_classes
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.setup import ChannelSetup, Setup
from workbench.engine.recognition.extraction import choose_front_end, extract
from workbench.engine.recognition.hearing import means_no_fault
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.recognition.score_track import score_over_time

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
        [found] = extract([take], recipe.method.embedder, choose_front_end(trained, recipe))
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

    # Boxes drawn while one microphone was shown do not choose it for good, but the option does.
    regions = [replace(clip, channel="2", start_s=0.1, end_s=0.9) for clip in clips]
    assert not workbench.train(regions, "vehicle-kld").sensors[0].chosen
    rows = "".join(f"{clip.path.name},{clip.label},0.1,0.9\n" for clip in clips)
    (tmp_path / "list.csv").write_text("file,label,start_s,end_s\n" + rows)
    options = ("--recipe", "vehicle-kld", "--channel", 2, "-o", tmp_path / "spans.nwm")
    assert run_json("train", tmp_path / "list.csv", *options)["sensors"] == ["Channel 2"]
    assert workbench.load_model(tmp_path / "spans.nwm").sensors[0].chosen


def sound(name, seed):
    """One second of quiet noise, with a knock, a squeak, a steady whine or nothing in it."""
    random = np.random.default_rng(seed)
    since = TIME - random.uniform(0.2, 0.5)
    tones = {
        "knock": (250, np.exp(-30 * since.clip(0)) * (since > 0)),
        "squeak": (2500, np.exp(-np.square(since / 0.04))),
        "whine": (1300, 0.2),
        "good": (0, 0),
    }
    tone_hz, envelope = tones[name]
    tone = np.sin(2 * np.pi * tone_hz * random.uniform(0.95, 1.05) * TIME)
    rough = 1 + 0.7 * random.standard_normal(RATE) * (name != "whine")
    return 0.04 * envelope * tone * rough + noise(seed, 0.001)


def engine(seed):
    """Far louder than any of the sounds."""
    return noise(seed + 500, 0.02) + 0.2 * np.sin(2 * np.pi * 90 * TIME)


CLASSES = ("knock", "squeak", "whine", "good")


def beside_engine(folder, first_seed, count):
    """Takes of each class, on the first channel and the second in turn."""
    seeds = enumerate(np.repeat(CLASSES, count).tolist(), first_seed)
    return [
        write(folder / f"{n}.wav", *[sound(name, n), engine(n)][:: 1 - 2 * (n % 2)], label=name)
        for n, name in seeds
    ]


def near(clip):
    return f"Channel {1 + int(clip.path.stem) % 2}"


@pytest.fixture(scope="module")
def mono_model(tmp_path_factory):
    """Its good class includes the engine, so the louder microphone is always well known."""
    folder = tmp_path_factory.mktemp("mono")
    seeds = enumerate(CLASSES * 4)
    clips = [write(folder / f"{n}.wav", sound(name, n), label=name) for n, name in seeds]
    clips += [write(folder / f"engine{n}.wav", engine(n)) for n in range(4)]
    workbench.save_model(workbench.train(clips), folder / "m.nwm")
    return folder / "m.nwm"


def test_a_fault_near_the_quieter_microphone_is_named_with_its_channel(tmp_path, mono_model):
    takes = beside_engine(tmp_path, 100, 2)
    found = workbench.identify(mono_model, takes)
    assert [each.label for each in found] == [clip.label for clip in takes]
    faults = found[:6]
    assert [each.heard.channel for each in faults] == [near(each.clip) for each in faults]
    alone = workbench.identify(mono_model, [each.heard for each in faults])
    assert [each.probabilities for each in alone] == [
        pytest.approx(e.probabilities, abs=1e-4) for e in faults
    ]
    assert [e.accepted for e in workbench.verify(mono_model, "good", takes)] == [False] * 6 + [
        True
    ] * 2
    why = workbench.explain(mono_model, takes[1])
    assert why.examined.channel == "Channel 2"
    assert "heard on Channel 2" in why.sentence


def test_two_faults_on_two_microphones_are_both_reported(tmp_path, mono_model):
    squeak = np.roll(sound("squeak", 71), RATE // 2)
    take = write(tmp_path / "a.wav", engine(1), sound("knock", 70), 0 * TIME, squeak, TACHO)
    [row] = run_json("identify", mono_model, take.path)
    heard = {each["label"]: each["channel"] for each in (row, *row["also"])}
    assert heard == {"knock": "Channel 2", "squeak": "Channel 4"}
    for claim, channel in heard.items():
        [found] = workbench.verify(mono_model, claim, take)
        assert (found.accepted, found.channel) == (True, channel)


def test_one_sound_on_two_microphones_is_judged_once_where_it_is_clearest(tmp_path, mono_model):
    knock = sound("knock", 70)
    take = write(tmp_path / "a.wav", 5 * knock + noise(1, 0.015), knock)
    [found] = workbench.identify(mono_model, take)
    assert (found.label, found.channel, found.also) == ("knock", "Channel 2", ())


def test_training_learns_each_fault_where_it_is_heard_and_good_everywhere(tmp_path):
    takes = beside_engine(tmp_path, 0, 4)
    model = workbench.train(takes)
    learned = [(each.clip.path, each.clip.channel) for each in model.trained_on]
    assert learned[:12] == [(clip.path, near(clip)) for clip in takes[:12]]
    assert (len(learned), len(model.recordings)) == (12 + 2 * 4, 16)
    result = workbench.evaluate(takes, test=beside_engine(tmp_path, 100, 2))
    assert result.accuracy == 1
    assert [c.channel for c in result.clips[:6]] == [near(c) for c in result.clips[:6]]


@pytest.mark.parametrize("recipe", ["default", "squeak-rattle-gmm"])
def test_a_score_track_and_a_scan_follow_a_fault_from_one_microphone_to_another(tmp_path, recipe):
    seeds = enumerate(CLASSES[:2] * 4)
    clips = [write(tmp_path / f"{n}.wav", sound(name, n), label=name) for n, name in seeds]
    model = workbench.train(clips, recipe)
    first = np.r_[sound("knock", 50), sound("good", 51)]
    second = np.r_[sound("good", 52), sound("squeak", 53)]
    drive = write(tmp_path / "drive.wav", first, second, np.r_[engine(1), engine(2)])
    track = score_over_time(model, drive, 1.0, 1.0)
    assert (track.scores.argmax(axis=1).tolist(), track.channels) == (
        [0, 1],
        ("Channel 1", "Channel 2"),
    )
    events = workbench.scan(drive, model=model).events
    assert [(e.best, e.channel) for e in events] == [
        ("knock", "Channel 1"),
        ("squeak", "Channel 2"),
    ]


def table(path, label, **columns):
    heads = ",".join(["time [s]", *columns.keys()])
    np.savetxt(
        path, np.column_stack([TIME, *columns.values()]), "%.7g", ",", header=heads, comments=""
    )
    return Clip(path, label=label)


def test_a_speed_is_never_sound_and_a_model_hears_its_own_kind_of_sensor(tmp_path):
    def take(n, heard, felt):
        columns = {"speed [rpm]": 3000 + 900 * TIME, "mic [V]": sound(heard, n)}
        columns["seat [m/s^2]"] = 500 * sound(felt, n + 50)
        return table(tmp_path / f"{n}.csv", heard, **columns)

    takes = [take(n, name, name) for n, name in enumerate(CLASSES[:2] * 2)]
    mixed = take(9, "knock", "squeak")
    model = workbench.train(takes)
    assert {each.clip.channel for each in model.trained_on} == {"mic"}
    [found] = workbench.identify(model, mixed)
    assert (found.best, found.channel) == ("knock", "mic")
    felt = [
        table(tmp_path / f"a{n}.csv", name, **{"door [m/s^2]": 500 * sound(name, n)})
        for n, name in enumerate(CLASSES[:2] * 2)
    ]
    [found] = workbench.identify(workbench.train(felt), mixed)
    assert (found.best, found.channel) == ("squeak", "seat")


def test_a_model_of_format_1_hears_all_microphones_with_its_old_scores(tmp_path):
    folder = Path(__file__).parents[1] / "released/format-1"
    takes = write_classes(tmp_path, takes=1, first_seed=9, classes=["knock"])
    knock, rate = soundfile.read(workbench.gather(takes)[0].path)
    louder = 0.3 * np.sin(np.arange(len(knock)) / 30) + np.resize(noise(1), len(knock))
    soundfile.write(tmp_path / "two.wav", np.c_[louder, knock], rate, "FLOAT")
    [found] = workbench.identify(folder / "default.nwm", tmp_path / "two.wav")
    given = json.loads((folder / "scores.json").read_text())["default"]
    assert found.scores == pytest.approx(given, rel=5e-3, abs=0.02)


def test_which_names_mean_no_fault():
    assert all(map(means_no_fault, ["Good", "normal_engine_idle", "background noise", "OK"]))
    assert not any(map(means_no_fault, ["not ok", "NOK", "pass-by", "abnormal", "wind noise"]))
