"""Levels, arrivals and positions, against sounds whose paths are known."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

from tests.cabins import RATE, SOUND_M_S, TINY_MICROPHONES_M, TINY_PLACES_M, free_field, tiny
from workbench.core.clip import Clip
from workbench.core.setup import ChannelSetup, Setup
from workbench.dsp.location.sensing import sense
from workbench.engine.faults.hearing import hear_events
from workbench.engine.faults.where import locate, place_distances, pooled, positions_of
from workbench.engine.scan.job import find_events
from workbench.engine.scan.result import Event

LINE_M = [(0, y, 0) for y in (0, 0.5, 1.1, 1.5)]
PLANE_M = [(x, y, 1) for x in (0.2, 1.8) for y in (0.1, 1.4)]


def heard_in(drive, clip=None):
    events = find_events(drive.clip).events
    assert drive.sources_of(events) == [name for name, *_ in drive.sounds]
    return hear_events(clip or drive.clip, events)


def event(clip, start_s, end_s, low_hz=300, high_hz=7000):
    return Event(clip, start_s, end_s, low_hz, high_hz, 20, "", "impact")


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    return tiny(tmp_path_factory.mktemp("where") / "drive.wav", "ABC" * 3)


@pytest.fixture(scope="module")
def heard(drive):
    return heard_in(drive)


@pytest.mark.parametrize("index", range(3))
def test_a_fault_has_the_place_and_the_arrivals_of_its_paths(drive, heard, index):
    place_m = TINY_PLACES_M["ABC"[index]]
    found = locate(heard[index::3], positions_of(drive.clip))
    assert found.position_m == pytest.approx(place_m, abs=0.04)
    assert (found.layout, found.fixed) == ("space", (True, True, True))
    assert found.covers(place_m) and not found.covers(np.add(place_m, 0.3))
    [outline] = found.outlines()
    assert (outline.min(axis=0) < place_m[:2]).all() and (place_m[:2] < outline.max(axis=0)).all()
    paths_m = np.linalg.norm(TINY_MICROPHONES_M - place_m, axis=1)
    arrivals_ms = np.array([each.arrival_ms for each in found.readings[:5]])
    assert np.ptp(arrivals_ms - 1000 * paths_m / SOUND_M_S) < 0.06
    assert np.ptp([each.level_db for each in found.readings[:5]] + 20 * np.log10(paths_m)) < 2


def test_an_accelerometer_is_first_and_coherent_only_for_its_own_part(drive, heard):
    own, other = (locate(heard[index::3], positions_of(drive.clip)) for index in (0, 1))
    assert own.sentence.startswith("First and strongest at Strut. At x = 1.")
    path_m = np.linalg.norm(TINY_MICROPHONES_M[0] - TINY_PLACES_M["A"])
    assert own.readings[0].arrival_ms == pytest.approx(1000 * path_m / SOUND_M_S, abs=0.3)
    assert own.readings[-1].coherence > 0.8 and other.readings[-1].coherence < 0.15
    assert (other.readings[-1].excess_db, other.readings[-1].arrival_ms) == (None, None)
    # What comes through the structure has no part in the position.
    placed = locate(heard[::3], {**positions_of(drive.clip), "Strut": (0, 0, 0)})
    assert placed.position_m == own.position_m


def test_one_knock_in_two_places_is_told_apart_without_positions(heard):
    distances = place_distances([*heard, pooled(heard[::3])])
    assert distances[::3, ::3].max() < 0.3 and distances[::3, 1::3].min() > 0.7


def test_one_microphone_and_an_accelerometer_also_tell_places_apart(drive):
    rows = drive.clip.setup.channels
    rows = (rows[0], *(ChannelSetup(each.number, role="ignore") for each in rows[1:5]), rows[5])
    heard = heard_in(drive, replace(drive.clip, setup=Setup(rows)))
    distances = place_distances(heard)
    assert distances[::3, ::3].max() < 0.3 and distances[::3, 1::3].min() > 0.7
    assert locate(heard[::3], {}).sentence.endswith("needs three microphones or more.")


def test_what_is_missing_for_a_position_is_said(drive, heard):
    assert locate(heard[::3], {}).sentence.endswith("needs the positions of the microphones.")
    alone = heard_in(drive, replace(drive.clip, channel="Mic 1"))
    assert np.isnan(place_distances(alone)).all()
    assert locate(alone, positions_of(drive.clip)).sentence == "One sensor cannot tell where it is."
    pair = locate(heard[::3], dict(list(positions_of(drive.clip).items())[:2]))
    assert (pair.layout, pair.position_m) == ("pair", None) and pair.covers(TINY_PLACES_M["A"])


@pytest.mark.parametrize(
    ("microphones_m", "layout", "fixed", "position_m", "alike_m"),
    [
        (LINE_M, "line", (False, True, False), (0.707, 0.4, 0), (0, 0.4, -0.707)),
        (PLANE_M, "plane", (True, True, False), (0.5, 0.4, 0.5), (0.5, 0.4, 1.5)),
    ],
)
def test_a_flat_layout_leaves_its_coordinates_open(
    tmp_path, microphones_m, layout, fixed, position_m, alike_m
):
    drive = tiny(tmp_path / "drive.wav", "BBB", microphones_m=microphones_m)
    found = locate(heard_in(drive), positions_of(drive.clip))
    assert (found.layout, found.fixed) == (layout, fixed)
    assert found.position_m == pytest.approx(position_m, abs=0.08)
    assert found.covers(TINY_PLACES_M["B"]) and found.covers(alike_m)
    assert f"from the {layout} of the microphones" in found.sentence


def test_a_buzz_and_a_knock_within_it_each_have_their_own_place(drive, tmp_path):
    samples, place_m = soundfile.read(drive.clip.path)[0], (0.3, 1.0, 0.7)
    blows = np.zeros(len(samples))
    blows[RATE // 4 : 7 * RATE : 163] = 0.05
    buzz = np.convolve(blows, np.hanning(16) * np.cos(1.7 * np.arange(16)), "same")
    samples[:, :5] += free_field(buzz, place_m, TINY_MICROPHONES_M)
    soundfile.write(tmp_path / "buzz.wav", samples, RATE, "FLOAT")
    clip = replace(drive.clip, path=tmp_path / "buzz.wav")
    knocks = [event(clip, start_s, end_s, 300, 2500) for _, start_s, end_s in drive.sounds]
    long, *short = hear_events(clip, [event(clip, 0.25, 7, 3000), *knocks])
    found = locate([long], positions_of(clip))
    assert found.position_m == pytest.approx(place_m, abs=0.05)
    assert found.readings[-1].excess_db is None
    knock = locate(short[1:5:3], positions_of(clip))
    assert knock.position_m == pytest.approx(TINY_PLACES_M["B"], abs=0.06)


def test_levels_are_those_of_a_tone_in_white_noise():
    rng, tone = np.random.default_rng(0), np.sin(2 * np.pi * 2000 * np.arange(RATE) / RATE)
    quiet, noise = rng.normal(size=(2, 2, RATE)).astype("f4")
    piece = (noise + np.outer([4, 0], tone)).astype("f4")
    found = sense([piece], quiet, RATE, (1500, 2500), np.full(2, 7200), np.ones(2, bool), True)
    assert found.power[0] == pytest.approx(8, rel=0.05)
    assert found.excess_db[0] == pytest.approx(10 * np.log10(1 + 8 / (1125 / 8000)), abs=0.5)
    assert np.isnan(found.excess_db[1]) and found.coherence[1] < 0.1


def test_an_accelerometer_may_have_another_rate(drive, heard, tmp_path):
    nptdms, samples = pytest.importorskip("nptdms"), soundfile.read(drive.clip.path)[0]
    rates = [44_100] * 5 + [5120]
    with nptdms.TdmsWriter(tmp_path / "drive.tdms") as writer:
        for row, values, rate in zip(drive.clip.setup.channels, samples.T, rates, strict=True):
            values, timing = soxr.resample(values, RATE, rate), {"wf_increment": 1 / rate}
            writer.write_segment([nptdms.ChannelObject("Drive", row.name, values, timing)])
    clip = Clip(tmp_path / "drive.tdms", setup=drive.clip.setup)
    found, usual = pooled(heard_in(drive, clip)[::3]).readings, pooled(heard[::3]).readings
    assert [e.arrival_ms for e in found] == pytest.approx([e.arrival_ms for e in usual], abs=0.3)
    assert found[-1].coherence > 0.7


@pytest.mark.filterwarnings("error")
def test_a_dead_microphone_and_the_ends_of_the_file_do_no_harm(drive, tmp_path):
    samples = soundfile.read(drive.clip.path)[0] * (1, 1, 1, 1, 0, 0)
    soundfile.write(tmp_path / "dead.wav", samples, RATE, "FLOAT")
    clip, end_s = replace(drive.clip, path=tmp_path / "dead.wav"), len(samples) / RATE
    spans_s = [each[1:] for each in drive.sounds[1::3]] + [(0, 0.01), (end_s - 0.01, end_s)]
    heard = hear_events(clip, [event(clip, *each) for each in spans_s])
    found = locate(heard[:3], positions_of(clip))
    assert found.position_m == pytest.approx(TINY_PLACES_M["B"], abs=0.06)
    assert (found.readings[4].excess_db, found.readings[4].arrival_ms) == (None, None)
    assert locate(heard[3:], positions_of(clip)).position_m is None
    assert hear_events(clip, []) == []
