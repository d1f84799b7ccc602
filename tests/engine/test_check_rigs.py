"""Verdicts on takes as real rigs give them: several sensors, a tacho, strays and stalls."""

import numpy as np
import pytest

from tests.benchmarks.bench_check import rig_trials
from tests.commands import run, run_json
from tests.parts import RATE, good_parts, hiss, knock, mixed, part, save
from tests.rig import with_tacho
from tests.shared import shared
from workbench.api.check import check, strays
from workbench.api.ready_made.batch import batch_summary
from workbench.api.recognition import identify, load_model, save_model, train
from workbench.plots.check import verdict_table

GOOD = part(100)
TIMES = np.arange(RATE) / RATE
WHINE = 0.004 * np.sin(2 * np.pi * 3150 * TIMES)


def on_rig(near, seed=100, far=None):
    """The part, a louder microphone elsewhere, and a tacho."""
    far = 8 * hiss(1, seed + 500) if far is None else far
    return with_tacho(np.column_stack([near, far]), RATE)


def fallen(samples, start_s, end_s, fall_db=40):
    samples = samples.copy()
    samples[round(start_s * RATE) : round(end_s * RATE)] *= 10 ** (-fall_db / 20)
    return samples


def verdicts(model, folder, *takes):
    clips = [save(folder / f"take-{n}.wav", each, subtype="FLOAT") for n, each in enumerate(takes)]
    return check(model, clips).verdicts


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    takes = [save(folder / f"good/{n}.wav", on_rig(part(n), n)) for n in range(16)]
    save_model(train(takes, "good-only"), folder / "m.nwm")
    return folder


@pytest.fixture(scope="module")
def mono(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mono")
    save_model(train(good_parts(folder, 16), "good-only"), folder / "m.nwm")
    return folder / "m.nwm"


def test_each_sensor_is_judged_against_its_own_good_takes(rig, tmp_path):
    far = 8 * hiss(1, 600)
    takes = on_rig(GOOD), on_rig(GOOD + WHINE), on_rig(GOOD, far=2 * far), on_rig(far, far=GOOD)
    good, near, loud, swapped = found = verdicts(rig / "m.nwm", tmp_path, *takes)
    assert [each.verdict for each in found] == ["PASS", "FAIL", "FAIL", "FAIL"]
    assert [*good.sensors] == ["Channel 1", "Channel 2"]
    assert near.reason.startswith("Channel 1: ") and near.sensors["Channel 2"] < 1
    assert loud.channel == "Channel 2" and loud.level_db == pytest.approx(6, abs=0.3)
    assert "Also FAIL on" in swapped.reason
    model, clips = load_model(rig / "m.nwm"), [each.clip for each in found]
    assert [each.label for each in identify(model, clips)] == ["good", None, None, None]
    batch = check(model, clips[:3])
    assert {clip.channel for clip in verdict_table(batch).clips[:2]} == {"Channel 1", "Channel 2"}
    assert "Channel 1 in 1 take" in str(batch_summary(batch, model).items[0])


@pytest.mark.parametrize(
    ("take", "reason"),
    [
        (on_rig(0 * GOOD), "Channel 1 is dead"),
        (on_rig(0.01 * hiss(1)), "Channel 1 is dead"),
        (on_rig(4 * GOOD, far=0.01 * hiss(1)), "Channel 2 is dead"),
        (with_tacho(GOOD, RATE), "Lacks Channel 2"),
        (GOOD, "Lacks Channel 2"),
    ],
)
def test_a_take_without_one_of_the_sensors_is_invalid(rig, tmp_path, take, reason):
    (found,) = verdicts(rig / "m.nwm", tmp_path, take)
    assert (found.verdict, found.reason[: len(reason)]) == ("INVALID", reason)


def test_the_channel_of_training_is_the_one_that_is_checked(rig, tmp_path):
    model = tmp_path / "m.nwm"
    run("train", rig / "good", "--recipe", "good-only", "--channel", 1, "-o", model)
    save(tmp_path / "line/a.wav", on_rig(GOOD, far=20 * hiss(1)))
    save(tmp_path / "line/b.wav", on_rig(GOOD + WHINE))
    rows = run_json("check", model, tmp_path / "line", status=1)
    assert [(row["verdict"], row["channel"]) for row in rows] == [
        ("PASS", "Channel 1"),
        ("FAIL", "Channel 1"),
    ]


def test_a_model_of_format_1_is_not_fooled_by_a_tacho(tmp_path):
    model = load_model("tests/released/format-1/good-only.nwm")
    plain, beside = verdicts(model, tmp_path, GOOD, with_tacho(GOOD, RATE))
    assert plain.deviation == beside.deviation > 0 and len(plain.aspects) == 7


def test_measure_and_check_agree_on_the_quieter_channel(rig, tmp_path):
    # The louder channel is louder only below the profile's band.
    hum = 0.5 * np.sin(2 * np.pi * 60 * TIMES)
    for n in range(4):
        save(tmp_path / f"good/{n}.wav", np.column_stack([hum + 0.1 * hiss(1, n), part(n)]))
    model, profile, take = tmp_path / "m.nwm", tmp_path / "p.toml", tmp_path / "good/0.wav"
    run("train", tmp_path / "good", "--recipe", "good-only", "-o", model)
    for limit, status in ((58, 1), (70, 0)):
        profile.write_text(f'name = "Booth"\nmetric = "laeq_db"\nlimit = {limit}\nlow_hz = 300\n')
        options = take, "--limits", profile, "--pa-per-fs", 2
        assert ("FAIL" in run("measure", *options).stdout) == bool(status)
        (row,) = run_json("check", model, *options, status=status)
        assert row["verdict"] == ("FAIL" if status else "PASS")
        assert ("Channel 2" in row["reason"]) == bool(status)


@pytest.mark.parametrize(
    ("take", "reason"),
    [
        (fallen(GOOD, 0.4, 0.6), "A stall or drop-out at 0."),
        (fallen(GOOD, 0.4, 0.46), "A stall or drop-out at 0.4"),
        (fallen(GOOD, 0.4, 0.6, 12), "(a fall of 1"),
        (fallen(GOOD, 0.8, 1), "An early stop"),
        (fallen(GOOD, 0, 0.2), "A late start"),
    ],
)
def test_a_fall_in_level_fails(mono, tmp_path, take, reason):
    (found,) = verdicts(mono, tmp_path, take)
    assert found.verdict == "FAIL" and reason in found.reason


def test_good_parts_may_pause_and_differ_in_length_but_not_stall(tmp_path):
    def cycle(seed, stalls=False):
        """A wait, a run, a pause, a run back and a wait, each as long as it happens to be."""
        rng = np.random.default_rng(seed)
        edges = np.cumsum(rng.uniform([0.1, 0.8, 0.2, 0.8, 0.1], [0.5, 1.1, 0.4, 1.1, 0.5]))
        times = np.arange(round(edges[-1] * RATE)) / RATE
        runs = np.searchsorted(edges, times) % 2 == 1
        runs &= ~(stalls & (np.abs(times - edges[0] - 0.4) < 0.1))
        gate = np.convolve(runs, np.hanning(320) / 160, "same")
        return gate * part(seed, edges[-1]) + 0.05 * hiss(edges[-1], seed)

    model = train([save(tmp_path / f"good/{n}.wav", cycle(n)) for n in range(24)], "good-only")
    assert len(strays(model)) <= 1
    good = verdicts(model, tmp_path, *(cycle(n) for n in range(100, 112)))
    assert [each.verdict for each in good].count("PASS") >= 10
    assert all(max(each.aspects["dips"], each.aspects["ends"]) < 1 for each in good)
    stalled = verdicts(model, tmp_path, *(cycle(n, True) for n in range(100, 106)))
    assert all(each.verdict == "FAIL" and "stall" in each.reason for each in stalled)


@pytest.mark.parametrize(
    "faulty",
    [
        lambda n: part(n) + WHINE,
        lambda n: 2 * part(n),
        lambda n: mixed(part(n), {0.5: 0.5 * knock()}),
        lambda n: fallen(part(n), 0.3, 0.5),
    ],
    ids=["whine", "loud", "click", "stall"],
)
def test_a_tenth_of_strays_are_named_and_set_no_limit(tmp_path, faulty):
    clean = train(good_parts(tmp_path / "parts", 27), "good-only")
    odd = [str(save(tmp_path / f"parts/odd-{n}.wav", faulty(n)).path) for n in range(50, 53)]
    found = run_json("train", tmp_path / "parts", "--recipe", "good-only", "-o", tmp_path / "m.nwm")
    assert found["strays"] == odd and not strays(clean)
    assert "3 strays" in found["notes"][-1] and "odd-52.wav" in found["notes"][-1]
    model = load_model(tmp_path / "m.nwm")
    assert model.arrays["limits"] == pytest.approx(clean.arrays["limits"], rel=0.15)
    assert [v.verdict for v in verdicts(model, tmp_path, GOOD, faulty(60))] == ["PASS", "FAIL"]


def test_a_cut_take_among_the_good_does_not_let_others_pass(tmp_path):
    model = train([*good_parts(tmp_path, 14), save(tmp_path / "c.wav", GOOD[:10000])], "good-only")
    assert verdicts(model, tmp_path, part(101, 0.6))[0].reason.startswith("Is truncated")


def test_real_gears_on_a_rig_with_strays(tmp_path):
    shared("data/gears")
    (trial,) = rig_trials(tmp_path, ["a louder microphone and a tacho"], [4], every=3)
    assert trial.faulty_pass == 0 and trial.good_pass >= 80 and trial.named == 4


def test_a_sensor_that_the_good_takes_lack_is_named(mono, tmp_path, caplog):
    clip = save(tmp_path / "two.wav", np.column_stack([part(70), part(71)]))
    (verdict,) = check(mono, [clip]).verdicts
    assert verdict.channel == "Channel 1" and "no good takes of Channel 2" in caplog.text
