"""Fault lists, their review and verdicts, on small synthetic drives and on the road test."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import signal

import workbench as wb
from tests import cabins
from tests.commands import run
from tests.shared import shared
from workbench.core.errors import InputError
from workbench.core.progress import SILENT
from workbench.dsp.meters.loudness import loudness
from workbench.engine.faults import grouping
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.job import faults_among
from workbench.engine.faults.review import reviewed, reviewed_comparison
from workbench.engine.scan.review import Reviewed

RATE = 16000
MICROPHONES_M = cabins.TINY_MICROPHONES_M[:4]


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drives")
    sources = {"before": "ABC" * 7, "after": "-B-" * 7, "short": "-BC", "empty": "-" * 21}
    made = {
        name: cabins.tiny(folder / f"{name}.wav", each, seed, MICROPHONES_M)
        for seed, (name, each) in enumerate(sources.items())
    }
    # Without a calibration there is no loudness to compute.
    rows = [
        wb.ChannelSetup(each.number, each.name, each.role, position_m=each.position_m)
        for each in made["before"].clip.setup.channels
    ]
    wb.save_setup(wb.Setup(tuple(rows)), folder / "setup.toml")
    return {
        n: replace(d, clip=replace(d.clip, setup=wb.Setup(tuple(rows)))) for n, d in made.items()
    }


@pytest.fixture(scope="module")
def compared(drives):
    return wb.compare(drives["before"].clip, drives["after"].clip)


@pytest.fixture(scope="module")
def found(compared):
    drive = compared.both.drives[0]
    own = [e for fault in compared.both.groups for e in fault.occurrences if e.drive is drive]
    return faults_among([drive], own, 1)


def by_source(faults, drive):
    return {"".join(sorted({*drive.sources_of(each.events)})): each for each in faults}


def test_one_knock_in_two_places_is_two_faults(found, drives):
    faults = by_source(found.faults, drives["before"])
    assert {name: each.count for name, each in faults.items()} == dict.fromkeys("ABC", 7)
    for name, each in faults.items():
        assert np.linalg.norm(np.subtract(each.position_m, cabins.TINY_PLACES_M[name])) < 0.15
        assert each.severity.loudness_sone is None and each.severity.level_unit == "dBFS(A)"
    assert faults["A"].name.endswith("at Strut") and faults["C"].name.startswith("Click near")
    scores_db = [each.severity.score_db for each in found.faults]
    assert scores_db == sorted(scores_db, reverse=True)
    assert found.conclusion.startswith("Three faults. The worst is a ")


def test_batches_give_the_groups_of_one_pass(found, monkeypatch):
    events = [each for fault in found.faults for each in fault.occurrences]
    monkeypatch.setattr(grouping, "MOST_LINKED", 6)
    groups = grouping.group(sorted(events, key=lambda each: each.mark), found.sensors)
    assert {frozenset(each) for each in groups} == {frozenset(f.occurrences) for f in found.faults}


def test_verdicts(compared, drives):
    verdicts = {drives["before"].sources_of(v.before.events)[0]: v for v in compared.verdicts}
    assert {name: v.verdict for name, v in verdicts.items()} == {
        "A": "gone",
        "B": "same",
        "C": "gone",
    }
    assert verdicts["A"].expected == pytest.approx(7, abs=0.5) and not verdicts["A"].after.events
    assert verdicts["B"].change_interval_db[0] < 0 < verdicts["B"].change_interval_db[1]
    assert compared.conclusion == "Of three faults, two are gone and one is unchanged."


def changed(drive, path, change):
    samples, rate = soundfile.read(drive.clip.path)
    soundfile.write(path, change(samples), rate, "FLOAT")
    return replace(drive.clip, path=path)


def test_a_fault_is_not_gone_after_a_short_or_a_loud_drive(drives, tmp_path):
    short = wb.compare(drives["before"].clip, drives["short"].clip)
    (knock,) = [each for each in short.verdicts if not each.after.count]
    assert knock.verdict == "untested" and knock.advice.startswith("Drive the same route for ")
    noise = np.random.default_rng(0).normal
    loud = changed(drives["after"], tmp_path / "loud.wav", lambda x: x + noise(0, 0.1, x.shape))
    verdicts = wb.compare(drives["before"].clip, loud).verdicts
    assert [each.verdict for each in verdicts] == ["untested"] * 3
    assert all("quieter road" in each.advice for each in verdicts)


def test_a_fault_is_not_gone_because_the_sensor_came_loose(drives, tmp_path):
    noise = np.random.default_rng(0).normal
    dead = changed(drives["after"], tmp_path / "dead.wav", lambda x: noise(0, 1e-6, x.shape))
    (verdict,) = wb.compare(drives["before"].clip, dead, channel="Strut").verdicts
    assert verdict.verdict == "untested" and "working sensor" in verdict.evidence


@pytest.mark.parametrize(
    ("side", "change", "why"),
    [
        ("before", lambda x: x[:, [3, 2, 1, 0, 4]], "moved or swapped"),
        ("empty", lambda x: x / 5, "smoother road"),
    ],
)
def test_no_fault_is_gone_after_swapped_cables_or_a_smooth_road(
    drives, tmp_path, side, change, why
):
    after = changed(drives[side], tmp_path / "after.wav", change)
    verdicts = wb.compare(drives["before"].clip, after).verdicts
    assert {each.verdict for each in verdicts} <= {"untested", "same"}
    assert sum(why in each.evidence for each in verdicts) >= 3


def test_a_click_is_not_gone_because_a_filter_took_it_out(drives, tmp_path):
    low = signal.butter(12, 1200, fs=RATE, output="sos")
    after = changed(drives["before"], tmp_path / "low.wav", lambda x: signal.sosfilt(low, x, 0))
    verdicts = wb.compare(drives["before"].clip, after).verdicts
    (click,) = [each for each in verdicts if each.before.count and each.both.sound == "click"]
    assert click.verdict == "untested" and "lacks the frequencies" in click.evidence


def test_more_gain_makes_no_fault_worse(drives, compared, tmp_path):
    louder = changed(drives["before"], tmp_path / "louder.wav", lambda x: 2 * x)
    verdicts = wb.compare(drives["after"].clip, louder).verdicts
    assert [each.verdict for each in verdicts] == ["same", "new", "new"]
    assert "The background is 6 dB louder too" in verdicts[0].evidence
    (same,) = [each for each in compared.verdicts if each.verdict == "same"]
    assert verdicts[0].change_db == pytest.approx(6.02 - same.change_db, abs=0.15)


def test_a_review_outlasts_a_new_search(found, compared, drives):
    a, b, c = (by_source(found.faults, drives["before"])[name] for name in "ABC")
    review = Review().renamed(b, "Boot <latch>").dismissed(c)
    review = review.rated(by_source(reviewed(found, review).faults, drives["before"])["A"], 9)
    review = Review.from_json(json.loads(json.dumps(review.to_json())))
    now = reviewed(found, review)
    assert [(each.name, each.kind, each.rating) for each in now.groups] == [
        ("Boot <latch>", "fault", None),
        (a.name, "fault", 9),
        (c.name, "ignored", None),
    ]
    # The drive after was not reviewed, and its events follow those before.
    verdicts = reviewed_comparison(compared, review).verdicts
    assert [(v.name, v.after.count) for v in verdicts] == [("Boot <latch>", 7), (a.name, 0)]
    assert [each.name for each in reviewed(now, Review()).groups] == [e.name for e in found.groups]
    with pytest.raises(InputError, match="1 to 10"):
        review.rated(a, 11)


def test_a_split_undoes_a_merge(found, drives):
    a, b = (by_source(found.faults, drives["before"])[name] for name in "AB")
    review = Review().merged([a, b])
    merged = by_source(reviewed(found, review).faults, drives["before"])["AB"]
    assert merged.count == 14
    again = reviewed(found, review.split(merged, grouping.halves(merged)))
    assert by_source(again.faults, drives["before"]).keys() == {"A", "B", "C"}


def test_the_review_of_events_is_honoured(found, drives):
    first, second, third, *_ = (click := by_source(found.faults, drives["before"])["C"]).events
    regions = [replace(second.clip, label="Vent"), replace(third.clip, label="speech")]
    now = reviewed(found, Review(), {first.clip.path: Reviewed(regions, [first.clip.start_s])})
    counts = {each.name: each.count for each in now.groups}
    assert counts["Vent"] == click.count - 2 and counts["Talk"] == 1
    hidden = [e for fault in now.faults for e in fault.occurrences if e.shareable != e.event.clip]
    assert hidden and all(abs(each.event.start_s - third.start_s) < 2 for each in hidden)


def test_a_models_names_and_nuisances(found, drives):
    def heard(each):
        (source,) = drives["before"].sources_of([each.event])
        said = {"ignored": True} if source == "C" else {"label": "latch", "best": "latch"}
        return replace(each, event=replace(each.event, **said))

    events = [heard(each) for fault in found.groups for each in fault.occurrences]
    *faults, nuisance = faults_among(found.drives, events, 1).groups
    assert (nuisance.kind, nuisance.count) == ("ignored", 7)
    assert len({each.name for each in faults}) == 2
    assert all(each.name.startswith("latch ") and each.named_by == "model" for each in faults)


def test_with_one_sensor_a_model_gathers_what_it_names_alike(drives):
    drive = drives["before"]
    found = wb.faults(drive.clip, channel="Mic 1")
    heard = {source: [] for source in "ABC"}
    for each in (e for group in found.groups for e in group.occurrences):
        heard.get(drive.sources_of([each.event])[0], []).append(each)
    unlike = [each[0] for each in heard.values()]
    assert not faults_among(found.drives, unlike, 1).faults
    named = [replace(e, event=replace(e.event, label="latch", best="latch")) for e in unlike]
    assert [(e.name, e.count) for e in faults_among(found.drives, named, 1).groups] == [
        ("latch", 3)
    ]
    lone = replace(unlike[0], event=replace(unlike[0].event, ignored=True))
    assert faults_among(found.drives, [lone], 1).groups[0].kind == "ignored"


def test_level_and_loudness_are_those_of_the_sound_alone():
    rng, times_s = np.random.default_rng(0), np.arange(RATE // 5) / RATE
    tone = 0.02 * np.sqrt(2) * np.sin(2 * np.pi * 1000 * times_s)  # 60 dB, with any weighting
    tone *= np.minimum(1, 10 * np.hanning(len(tone)))
    samples = rng.normal(0, 0.02, 8 * RATE)
    for second in (1, 3, 5):
        samples[second * RATE :][: len(tone)] += tone
    (fault,) = wb.faults(wb.from_array(samples, RATE, unit="Pa")).faults
    assert fault.severity.level_db == pytest.approx(60, abs=1.5)
    assert fault.severity.excess_db == pytest.approx(0, abs=2)
    alone = loudness([np.pad(tone, RATE // 10)], RATE, "diffuse").highest
    assert fault.severity.loudness_sone == pytest.approx(alone, rel=0.25)
    heard = wb.sound_alone(fault.examples[0]).samples
    assert heard[: RATE // 20].std() < 0.002 and heard.max() > 0.02


def test_silence_and_a_drive_named_twice(drives):
    warnings = []
    found = wb.faults([drives["short"].clip] * 2, progress=replace(SILENT, warn=warnings.append))
    assert len(found.drives) == 1 and "more than once" in warnings[0]
    assert [(each.kind, each.count) for each in found.groups] == [("stray", 2)]
    silent = wb.from_array(np.zeros(RATE), RATE)
    nothing = wb.compare(silent, silent, progress=SILENT.muted())
    assert nothing.to_dict() == {"rows": []} and "No fault" in nothing.table().note


def test_commands(drives):
    before, after = (drives[name].clip.path for name in ("short", "after"))
    words = ["--setup", str(before.parent / "setup.toml"), "--json"]
    row, *_ = json.loads(run("faults", after, *words).stdout)
    assert (row["kind"], row["count"], len(row["events"]), row["rpm_range"]) == (
        "fault",
        7,
        7,
        None,
    )
    (pair,) = json.loads(run("compare", before, after, *words).stdout)
    assert pair["verdict"] == "same" and pair["after"]["events"] == row["events"]
    assert pair["before"].keys() == row.keys()


def test_the_road_test():
    shared("data/roadtest")
    from tests.benchmarks.bench_faults import RoadTest, judged, met

    scene = RoadTest()
    compared = wb.compare(scene.before.clip, scene.after.clip)
    figures = judged(scene, compared.before, compared)
    assert all(met(figures).values()), figures
    (untested,) = [each for each in compared.verdicts if each.verdict == "untested"]
    assert untested.before.when.startswith("only above 9") and "km/h" in untested.advice
