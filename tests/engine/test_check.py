import os
from dataclasses import replace

import numpy as np
import pytest
import soxr

from tests.commands import run, run_json
from tests.parts import RATE, good_parts, hiss, knock, mixed, part, save
from workbench.api.check import check, watch
from workbench.api.recognition import identify, load_model, load_recipe, save_model, train
from workbench.api.scan import scan
from workbench.core.errors import InputError
from workbench.engine.check.watch import Watch, look
from workbench.engine.demo import end_of_line
from workbench.engine.measure.profile import profile_from_dict
from workbench.engine.methods.good_parts import Assurance
from workbench.plots.check import drift, drift_figure, verdict_table

GOOD = part(100)
TIMES = np.arange(RATE) / RATE


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    save_model(train(good_parts(folder), "good-only"), folder / "good.nwm")
    return load_model(folder / "good.nwm")


@pytest.fixture
def judged(tmp_path, model):
    return lambda *how, **more: check(model, save(tmp_path / "a.wav", *how, **more)).verdicts[0]


@pytest.mark.parametrize(
    "saved",
    [
        (GOOD,),
        (soxr.resample(GOOD, RATE, 48000), 48000, "FLOAT"),
        (np.pad(GOOD, 4000),),
        (np.column_stack([0.9 * (TIMES * 50 % 1 < 0.2), GOOD]),),
    ],
    ids=["plain", "another rate", "padded", "after a tacho"],
)
def test_a_good_take_passes_however_it_is_saved(judged, saved):
    verdict = judged(*saved)
    assert (verdict.verdict, verdict.deviation < 1) == ("PASS", True)


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (GOOD * 10**0.5, "dB louder"),
        (GOOD / 10**0.5, "dB quieter"),
        (mixed(GOOD, {0.4: 0.25 * knock()}), "click at 0.4"),
        (mixed(GOOD, {0.7: np.array([0.3])}), "click at 0.70"),
        (GOOD + 0.002 * np.sin(2 * np.pi * 3150 * TIMES), "tone at 3–3.3 kHz"),
        (GOOD * (1 + 0.7 * np.sin(2 * np.pi * 20 * TIMES)), "ougher"),
        (hiss(1) * 1.5, "pectrum"),
    ],
)
def test_a_fault_fails_with_its_reason(judged, samples, reason):
    verdict = judged(samples)
    assert verdict.verdict == "FAIL"
    assert reason in verdict.reason


def test_a_wavering_timbre_at_a_steady_level_is_heard_by_its_pattern(judged):
    noise = hiss(1, 1100)
    comb = noise + 0.5 * np.sin(2 * np.pi * 12 * TIMES) * np.roll(noise, 32)
    verdict = judged(GOOD - noise + comb / 1.07)
    assert verdict.verdict != "PASS" and "timbre wavers" in verdict.reason


def test_pattern_ignores_gain_and_padding_and_spares_a_longer_take(judged):
    plain = judged(GOOD, RATE, "FLOAT").aspects["pattern"]
    moved = judged(np.pad(GOOD / 4, (3000, 2 * RATE)), RATE, "FLOAT")
    assert moved.aspects["pattern"] == pytest.approx(plain, rel=0.05)
    assert judged(part(100, 5)).aspects["pattern"] < 0.01 < plain


@pytest.mark.parametrize("at_s", [0.004, 0.996])
def test_a_click_near_either_end_fails_too(judged, at_s):
    assert judged(mixed(GOOD, {at_s: np.array([0.6, -0.6])})).verdict == "FAIL"


def test_just_outside_the_limit_is_for_review(judged, model):
    edge_db = 1.1 * model.arrays["limits"][0] - judged(GOOD).level_db
    assert judged(GOOD * 10 ** (edge_db / 20)).verdict == "REVIEW"


def test_a_click_leads_to_its_moment_in_the_file(tmp_path, model):
    clip = save(tmp_path / "a.wav", mixed(part(7, 3), {1.5: knock()}), start_s=1.0, end_s=2.0)
    batch = check(model, clip)
    (moment,) = verdict_table(batch).clips
    assert (moment.start_s, moment.end_s) == pytest.approx((1.2, 1.8), abs=0.02)


def test_a_good_parts_own_clunk_does_not_hide_a_lesser_click(tmp_path):
    takes = [mixed(part(n), {0.2: 2 * knock()}) for n in range(26)]
    takes[-1] = mixed(takes[-1], {0.7: 0.3 * knock()})
    clips = [save(tmp_path / f"{n}.wav", take) for n, take in enumerate(takes)]
    *good, bad = check(train(clips[:20], "good-only"), clips[20:]).verdicts
    assert [each.verdict for each in good].count("PASS") >= 4
    assert bad.verdict == "FAIL"
    assert "at 0.7" in bad.reason


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        ((np.zeros(RATE),), "dead"),
        ((np.full(RATE, 0.2),), "dead"),
        ((0.01 * hiss(1),), "dead"),
        ((np.clip(100 * GOOD, -1, 1),), "clipped"),
        ((np.clip(GOOD, -0.035, 0.035),), "clipped"),
        ((GOOD[: RATE * 6 // 10],), "truncated"),
        ((GOOD * (TIMES < 0.5),), "truncated"),
        ((GOOD * (np.abs(TIMES - 0.5) > 0.01),), "dropout of 20 ms"),
        ((GOOD[:100],), "too little"),
        ((GOOD[:0],), "no samples"),
        ((np.r_[GOOD, np.nan], RATE, "FLOAT"), "not numbers"),
        ((GOOD[::2], 8000), "8000 Hz"),
    ],
)
def test_a_bad_recording_is_invalid(judged, saved, reason):
    verdict = judged(*saved)
    assert (verdict.verdict, verdict.deviation) == ("INVALID", None)
    assert reason in verdict.reason


def test_a_batch_goes_on_past_bad_files_and_lists_the_worst_first(tmp_path, model):
    good, cut = save(tmp_path / "good.wav", GOOD), save(tmp_path / "cut.wav", GOOD)
    cut.path.write_bytes(cut.path.read_bytes()[:-400])
    (tmp_path / "junk.wav").write_text("not a recording")
    loud, louder = (save(tmp_path / f"{gain}.wav", gain * GOOD) for gain in (2, 4))
    batch = check(model, [good, cut, tmp_path / "junk.wav", tmp_path / "gone.wav", loud, louder])
    assert [v.verdict for v in batch.verdicts] == ["PASS", *["INVALID"] * 3, "FAIL", "FAIL"]
    assert [row[0] for row in verdict_table(batch).rows] == [6, 5, 2, 3, 4, 1]
    assert batch.summary == "2 FAIL, 3 INVALID, 1 PASS"
    assert sum(len(m.x) for m in drift_figure(batch).plots[0].marks if hasattr(m, "x")) == 6


def test_level_counts_in_the_calibrated_unit(tmp_path):
    model = train(good_parts(tmp_path, 10, pa_per_fs=10.0), "good-only")
    half = save(tmp_path / "half.wav", GOOD / 2)
    clips = [replace(half, pa_per_fs=20.0), replace(half, pa_per_fs=10.0), half]
    assert [v.verdict for v in check(model, clips).verdicts] == ["PASS", "FAIL", "INVALID"]


def test_limit_profiles_apply_as_well(tmp_path, model):
    clip = save(tmp_path / "a.wav", GOOD, pa_per_fs=1.0)  # about 57 dB(A)

    def verdict(clip, **limit):
        profile = profile_from_dict({"name": "Booth", "metric": "laeq_db"} | limit)
        return check(model, clip, limits=profile).verdicts[0]

    assert verdict(clip, limit=65).verdict == "PASS"
    assert (over := verdict(clip, limit=50)).verdict == "FAIL"
    assert over.reason.startswith("Booth")
    assert verdict(clip, limit=65, background=30, background_end_s=0.5).verdict == "INVALID"
    assert verdict(replace(clip, pa_per_fs=None), limit=65).verdict == "INVALID"


def test_only_the_good_parts_of_a_labelled_set_are_learned(tmp_path):
    good, bad = good_parts(tmp_path, 3, label="OK"), [save(tmp_path / "b.wav", GOOD, label="NOK")]
    assert len(train(good + bad, "good-only").trained_on) == 3
    days = [replace(clip, label=day) for clip, day in zip(good, ("mon", "tue", "wed"), strict=True)]
    with pytest.raises(InputError, match="not clear which"):
        train(days, "good-only")
    recipe = load_recipe("good-only").changed({"model.labels": "Mon, tue"})
    assert len(train(days, recipe).trained_on) == 2


def test_training_leaves_out_invalid_takes_and_names_odd_ones(tmp_path):
    odd = save(tmp_path / "odd.wav", mixed(GOOD, {0.5: knock()}))
    model = train([*good_parts(tmp_path), odd, save(tmp_path / "dead.wav", 0 * GOOD)], "good-only")
    assert len(model.trained_on) == 21
    assert any("odd.wav" in note for note in model.notes)
    assert any("1 of 21" in note for note in model.notes)


def test_one_take_trains_and_says_what_it_lacks(tmp_path):
    model = train(good_parts(tmp_path, 1), "good-only")
    assert any("cannot test" in note for note in model.notes)
    clips = [save(tmp_path / "a.wav", GOOD), save(tmp_path / "b.wav", 3.2 * GOOD)]
    assert [v.verdict for v in check(model, clips).verdicts] == ["PASS", "FAIL"]


def test_the_bound_counts_parts_not_takes():
    assert Assurance(0.02, 0, 100, 100).bound == pytest.approx(1 - 0.05**0.01, abs=1e-5)
    assert Assurance(0.02, 0, 100, 10).bound > 0.2


def test_identify_agrees_and_other_models_are_refused(tmp_path, model):
    clips = [save(tmp_path / "a.wav", GOOD), save(tmp_path / "b.wav", 3 * GOOD)]
    assert [each.label for each in identify(model, clips)] == ["good", None]
    other = replace(model, recipe=load_recipe("default").to_dict())
    with pytest.raises(InputError, match="good-only"):
        check(other, clips)
    with pytest.raises(InputError, match="names no sounds"):
        scan(clips[0], model)


def test_drift_is_reported_only_when_there_is_some(tmp_path, model):
    def batch(rise_db):
        gains = 10 ** (np.linspace(0, rise_db, 40) / 20)
        folder = tmp_path / str(rise_db)
        return [save(folder / f"{n}.wav", g * part(200 + n)) for n, g in enumerate(gains)]

    assert "nothing drifted" in drift(check(model, batch(0)))
    assert "level rose by 1." in drift(check(model, batch(2)))


def test_the_demo_batch_shows_its_flaws(tmp_path, monkeypatch):
    monkeypatch.setattr(end_of_line, "GOOD_TAKES", 15)
    monkeypatch.setattr(end_of_line, "BATCH_TAKES", 8)
    monkeypatch.setattr(
        end_of_line, "FLAWS", dict(enumerate(sorted({*end_of_line.FLAWS.values()})))
    )
    end_of_line.make(tmp_path)
    model = train(tmp_path / "good", "good-only")
    batch = check(model, tmp_path / "manifest.csv", where={"set": "batch"})
    assert {v.clip.column("flaw"): v.verdict for v in batch.verdicts} == {
        "": "PASS",
        "bearing whine": "FAIL",
        "chipped tooth": "FAIL",
        "clipped": "INVALID",
        "dead microphone": "INVALID",
        "loose part": "FAIL",
        "loud": "FAIL",
    }


class TestWatching:
    @pytest.fixture
    def after(self, tmp_path, model, monkeypatch):
        """`after(seconds)` moves the clock on, looks, and gives the new verdicts by file name."""
        state = {"watch": Watch(str(tmp_path)), "now": 0.0}
        monkeypatch.setattr("workbench.engine.check.watch.monotonic", lambda: state["now"])

        def after(seconds):
            state["now"] += seconds
            state["watch"], batch = look(state["watch"], model)
            return {v.clip.path.name: v.verdict for v in batch.verdicts}

        return after

    def test_a_file_is_judged_once_when_it_has_settled(self, tmp_path, after):
        assert after(0) == {}
        save(tmp_path / "a.wav", GOOD)
        assert [after(0), after(1), after(1), after(60)] == [{}, {}, {"a.wav": "PASS"}, {}]
        save(tmp_path / "later" / "b.wav", GOOD)
        assert [after(0), after(2)] == [{}, {"b.wav": "PASS"}]

    def test_a_writer_that_pauses_is_waited_for(self, tmp_path, after):
        path = save(tmp_path / "a.wav", GOOD).path
        whole = path.read_bytes()
        for size in (0, 20, len(whole) // 2):
            path.write_bytes(whole[:size])
            assert [after(0), after(5), after(5)] == [{}, {}, {}]
        path.write_bytes(whole)
        assert [after(0), after(2)] == [{}, {"a.wav": "PASS"}]

    def test_a_file_that_is_never_finished_is_invalid_in_the_end(self, tmp_path, after):
        (tmp_path / "a.wav").write_bytes(b"RIFF")
        assert [after(0), after(3), after(15)] == [{}, {}, {"a.wav": "INVALID"}]

    def test_only_an_invalid_take_that_may_grow_is_waited_for(self, tmp_path, after):
        half = len(GOOD) // 2
        takes = {"silent": 0 * GOOD, "clipped": np.clip(100 * GOOD, -1, 1), "short": GOOD[:half]}
        for name, samples in (takes | {"reserved": np.pad(GOOD[:half], (0, half))}).items():
            save(tmp_path / f"{name}.wav", samples)
        assert [after(0), after(2), after(13)] == [
            {},
            {"silent.wav": "INVALID", "clipped.wav": "INVALID"},
            {"short.wav": "INVALID", "reserved.wav": "INVALID"},
        ]

    def test_a_replaced_file_is_judged_again(self, tmp_path, after):
        path = save(tmp_path / "a.wav", GOOD).path
        after(0), after(2)
        save(path, 4 * GOOD)
        os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**9))
        assert [after(0), after(2)] == [{}, {"a.wav": "FAIL"}]

    def test_a_take_keeps_its_verdict_when_the_next_soon_has_its_name(self, tmp_path, after):
        given = []
        for number, gain in enumerate((4, 1, 4, 1)):
            os.utime(save(tmp_path / "a.wav", gain * part(100 + number)).path, (number, number))
            given += [*after(0.5).values(), *after(0.5).values()]
        assert [*given, *after(2).values()] == ["FAIL", "PASS", "FAIL", "PASS"]

    def test_a_file_that_only_grows_is_one_take(self, tmp_path, after):
        for seconds in (1.0, 1.2, 1.4):
            save(tmp_path / "a.wav", part(100, 1.4)[: round(seconds * RATE)])
            assert [after(0.5), after(0.5)] == [{}, {}]
        assert after(2) == {"a.wav": "PASS"}

    @pytest.mark.parametrize("mount_point_stays", [False, True])
    def test_an_unplugged_folder_is_waited_for(self, tmp_path, after, mount_point_stays):
        save(tmp_path / "a.wav", GOOD)
        assert [after(0), after(2)] == [{}, {"a.wav": "PASS"}]
        save(tmp_path / "b.wav", 4 * GOOD)
        after(0)
        away = tmp_path.rename(f"{tmp_path}-away")
        if mount_point_stays:
            tmp_path.mkdir()
        assert [after(1), after(60)] == [{}, {}]
        if mount_point_stays:
            tmp_path.rmdir()
        away.rename(tmp_path)
        assert [after(1), after(60)] == [{"b.wav": "FAIL"}, {}]

    def test_a_folder_that_was_never_there_is_an_error(self, tmp_path, model):
        with pytest.raises(InputError, match="not a folder"):
            look(str(tmp_path / "gone"), model)


def test_a_model_in_pascals_checks_and_watches_plain_files_given_their_factor(tmp_path):
    good_parts(tmp_path / "good", 10)
    model, line = tmp_path / "m.nwm", tmp_path / "line"
    run("train", tmp_path / "good", "--recipe", "good-only", "--pa-per-fs", 10, "-o", model)
    line.mkdir()
    save(line / "half.wav", GOOD / 2)
    assert run_json("check", model, line, "--pa-per-fs", 20)[0]["verdict"] == "PASS"
    looks = watch(model, line, settle_s=0.1, pa_per_fs=20)
    assert next(each.verdicts for each in looks if each.verdicts)[0].verdict == "PASS"
