"""Sounds that last, and talk."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

from tests.parts import RATE, hiss, knock, mixed, save, squeak
from tests.shared import shared
from tests.voices import phrase
from workbench import from_array
from workbench.api.recognition import train
from workbench.api.scan import scan
from workbench.dsp.events import bursts
from workbench.dsp.events.texture import texture
from workbench.dsp.events.tiles import grid_for
from workbench.engine.scan.review import Reviewed
from workbench.plots.events import events_plot, events_table, summary
from workbench.report.document import clips_of


def struck(seconds, per_second, jitter=0.0):
    blows, rng = np.zeros(seconds * RATE), np.random.default_rng(0)
    times_s = np.arange(seconds * per_second - 1) + rng.uniform(0, jitter, seconds * per_second - 1)
    blows[(times_s / per_second * RATE).astype(int)] = 2 / np.sqrt(per_second)
    return np.convolve(blows, knock(hz=4000)[:80], "same")


def spans(events):
    return np.array([(each.start_s, each.end_s) for each in events])


@pytest.mark.parametrize(
    ("sound", "character"),
    [
        (struck(8, 110), "buzz"),
        (struck(20, 12, 0.6), "buzz"),
        (0.02 * np.sin(2 * np.pi * 2500 * np.arange(12 * RATE) / RATE), "squeak"),
    ],
)
def test_a_long_sound_has_its_whole_span_and_the_knocks_within_it(tmp_path, sound, character):
    samples = mixed(hiss(30), {4: sound, 7: knock(hz=900), 10: knock(hz=900)})
    long, *knocks = scan(save(tmp_path / "a.wav", samples)).events
    assert (long.character, long.kind) == (character, "noise")
    assert (long.start_s, long.end_s) == pytest.approx((4, 4 + len(sound) / RATE), abs=0.4)
    assert [each.start_s for each in knocks] == pytest.approx([7, 10], abs=0.05)


@pytest.mark.parametrize("start_s", [0, 8])
def test_a_buzz_may_run_to_either_end_of_the_recording(tmp_path, start_s):
    found = scan(save(tmp_path / "a.wav", mixed(hiss(20), {start_s: struck(12, 110)})))
    assert spans(found.events) == pytest.approx(np.array([[start_s, start_s + 12]]), abs=0.4)


def test_a_buzz_ends_though_the_road_has_grown_louder_than_it_was(tmp_path):
    road = mixed(hiss(30), {10: 2.5 * hiss(20, 1)})
    found = scan(save(tmp_path / "a.wav", mixed(road, {4: struck(14, 110)})))
    assert spans(found.events) == pytest.approx(np.array([[4, 18]]), abs=0.6)


def test_a_buzz_across_sections_is_one_event(tmp_path, monkeypatch):
    monkeypatch.setattr(bursts, "SECTION_FRAMES", 128)
    monkeypatch.setattr(bursts, "CONTEXT_FRAMES", 64)
    found = scan(save(tmp_path / "a.wav", mixed(hiss(55), {25: struck(15, 110)})))
    long = [each for each in found.events if each.is_long]
    assert spans(long) == pytest.approx(np.array([[25, 40]]), abs=0.4)


def orders(seconds):
    turns = 2 * np.pi * 55 * np.arange(seconds * RATE) / RATE
    return sum(0.05 * np.sin(order * turns + order**2) / order for order in range(2, 24, 2))


@pytest.mark.parametrize(
    "change", [2 * hiss(4, 1), 2 * hiss(12, 1), 2 * np.diff(hiss(12, 1)), orders(12)]
)
def test_another_road_blower_or_gear_is_no_event(tmp_path, change):
    assert scan(save(tmp_path / "a.wav", mixed(hiss(24), {6: change}))).events == ()


def test_texture_is_that_of_theory():
    grid = grid_for(RATE)
    gains, turns = (grid.centres_hz > 1000) * 1.0, 2 * np.pi * 80 * np.arange(4 * RATE) / RATE
    smooth, pulsed = (texture(hiss(4) * each, gains, grid) for each in (1, np.sin(turns)))
    assert (smooth.pulses, smooth.lines) == pytest.approx((0, 0), abs=0.15)
    # The envelope's kurtosis is 2 for Gaussian noise, and a sine multiplies it by 3/2.
    assert 0.35 * pulsed.pulses == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("pitch_hz", [None, 110, 220])
def test_talk_is_speech_whispered_or_voiced(tmp_path, pitch_hz):
    found = scan(save(tmp_path / "a.wav", mixed(hiss(9), {1: knock(), 4: phrase(pitch_hz)})))
    assert [each.kind for each in found.events] == ["noise", "speech"]
    assert spans(found.events)[1] == pytest.approx([4, 6], abs=0.25)


def test_loud_talk_that_goes_on_is_no_buzz():
    road = soundfile.read(shared("data/drive") / "background.flac", 14 * RATE)[0]
    files = sorted(shared("data/speakers").glob("s229/direct*"))
    talk = np.concatenate([soundfile.read(each)[0] for each in files])
    road[3 * RATE :][: len(talk)] += talk * road.std() / talk.std() / 2
    found = scan(from_array(road, RATE))
    assert [each.kind for each in found.events if each.end_s - each.start_s > 2] == ["speech"]


def test_one_resonance_in_the_rhythm_of_talk_is_a_noise(tmp_path):
    rubs = lfilter([1], [1, -1.2, 0.9], hiss(2, 1)) * np.sin(np.arange(2 * RATE) / RATE * 12) ** 2
    found = scan(save(tmp_path / "a.wav", mixed(hiss(6), {2: 2 * rubs})))
    assert {each.kind for each in found.events} == {"noise"}


@pytest.fixture
def talkative(tmp_path):
    """A squeak, a buzz with talk over its end, and a knock just after the talk."""
    sounds = {1: squeak(), 4: 0.5 * struck(9, 110), 12: phrase(150), 14.8: knock(), 18: knock()}
    return save(tmp_path / "a.wav", mixed(hiss(21), sounds))


def heard_s(found):
    clips = [*clips_of(events_table(found)), *clips_of(events_plot(found))]
    return sorted({(round(clip.start_s), round(clip.end_s)) for clip in clips})


def test_speech_has_no_name_group_count_or_sound(talkative, tmp_path):
    takes = [
        save(tmp_path / f"{name}{seed}.wav", mixed(hiss(0.6, seed), {0.1: sound}), label=name)
        for name, sound in (("knock", knock()), ("squeak", squeak()))
        for seed in range(3)
    ]
    found = scan(talkative, train(takes), group=True)
    (talk,) = (each for each in found.events if each.kind == "speech")
    assert (talk.label, talk.best, talk.group) == (None, None, None)
    assert all(each.best for each in found.noises)
    assert summary(found).startswith("4 events")
    assert heard_s(found) == [(1, 1), (4, 11), (18, 18)]


def test_a_label_overrules_the_kind_and_a_rejection_keeps_talk_private(talkative):
    found = scan(talkative)
    first, _, talk, *_ = found.events
    rejected = Reviewed(rejected_s=[talk.clip.start_s]).applied(found)
    assert (len(rejected.events), heard_s(rejected)) == (4, heard_s(found))
    labels = [replace(first.clip, label="Speech"), replace(talk.clip, label="seat")]
    changed = Reviewed(labels).applied(found)
    assert [each.kind for each in changed.events] == ["speech", *["noise"] * 4]
    assert [start_s for start_s, _ in heard_s(changed)] == [4, 12, 15, 18]


def test_the_road_tests_buzzes_and_talk():
    folder = shared("data/roadtest")
    found = scan(folder / "before.flac", setup=folder / "setup.toml")
    rows = csv.DictReader((folder / "truth.csv").read_text().splitlines())
    truth = {}
    for row in filter(lambda row: row["drive"] == "before", rows):
        truth.setdefault(row["source"], []).append((float(row["start_s"]), float(row["end_s"])))
    long = [each for each in found.events if each.is_long]
    assert spans(long) == pytest.approx(np.array(truth["buzz"]), abs=1)
    talk = [each for each in found.events if each.kind == "speech"]
    assert spans(talk) == pytest.approx(np.array(truth["talk"]), abs=1.5)
