from dataclasses import replace

import numpy as np
import pytest
import soxr

from tests.parts import RATE, drive, hiss, knock, mixed, save, squeak
from tests.shared import shared
from workbench.api.recognition import train
from workbench.api.scan import find_similar, scan
from workbench.core.errors import Cancelled, InputError
from workbench.core.progress import Progress
from workbench.dsp.events import bursts
from workbench.plots.events import events_plot, events_table

CHARACTERS = ["impact", "squeak"] * 3


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, clips = tmp_path_factory.mktemp("takes"), []
    for n in range(5):
        for label, sound in (
            ("clip", knock(hz=2800 + 100 * n)),
            ("seal", squeak(hz=1100 + 50 * n)),
        ):
            take = mixed(hiss(0.6, n), {0.1: sound})
            clips.append(save(folder / f"{label}{n}.wav", take, label=label))
    return train(clips)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_events_have_their_time_band_and_character(tmp_path, rate):
    found = scan(save(tmp_path / "a.flac", soxr.resample(drive(), RATE, rate), rate))
    assert [e.start_s for e in found.events] == pytest.approx(range(1, 12, 2), abs=0.03)
    assert [e.character for e in found.events] == CHARACTERS
    seal = found.events[1]
    assert seal.low_hz < 1200 < seal.high_hz < 1600
    assert seal.end_s == pytest.approx(3.3, abs=0.03)
    assert (seal.label, seal.best) == (None, None)
    assert seal.clip.start_s < seal.start_s and seal.clip.end_s > seal.end_s


def test_prominence_is_the_rise_over_the_background_in_the_events_band(tmp_path):
    sounds = {2: 0.3 * squeak(), 5: 3 * squeak()}
    faint, loud = scan(save(tmp_path / "a.wav", mixed(hiss(8), sounds))).events
    assert loud.prominence_db - faint.prominence_db == pytest.approx(20, abs=1.5)


def test_every_channel_is_searched_and_none_is_summed(tmp_path):
    left = mixed(hiss(8, 1), {2: knock(), 4: -0.5 * knock()})
    right = mixed(3 * hiss(8, 2), {4: knock(), 6: knock()})
    clip = save(tmp_path / "a.wav", np.column_stack([left, right, np.zeros(len(left))]))
    found = scan(clip)
    first, second, _ = found.channels
    assert [(round(e.start_s), e.channel) for e in found.events] == [
        (2, first),
        (4, second),
        (6, second),
    ]
    assert found.events[1].clip.channel == second
    assert [round(e.start_s) for e in scan(clip, channel=1).events] == [2, 4]


def test_an_event_is_given_to_a_microphone_that_hears_it(tmp_path):
    columns = [mixed(hiss(3, 1), {1: 5 * knock(), 2: knock()}), mixed(hiss(3, 2), {1: knock()})]
    rows = np.column_stack([np.arange(3 * RATE) / RATE, *columns])
    header = "Time (s),Door (m/s^2),Ear (Pa)"
    np.savetxt(tmp_path / "a.csv", rows, "%.7f", ",", header=header, comments="")
    assert [e.channel for e in scan(tmp_path / "a.csv").events] == ["Ear", "Door"]


def test_high_sensitivity_finds_a_tick_that_a_loud_hum_masks(tmp_path):
    hum = 0.5 * np.sin(2 * np.pi * 500 * np.arange(6 * RATE) / RATE)
    clip = save(tmp_path / "a.wav", mixed(hiss(6) + hum, {3: 0.2 * knock()}))
    assert scan(clip).events == ()
    assert [round(e.start_s) for e in scan(clip, sensitivity="high").events] == [3]


def test_a_span_keeps_the_files_times(tmp_path):
    clip = replace(save(tmp_path / "a.wav", drive()), start_s=4.0, end_s=8.0)
    assert [e.start_s for e in scan(clip).events] == pytest.approx([5, 7], abs=0.03)


def test_an_event_across_two_sections_is_found_once(tmp_path):
    edge_s = bursts.SECTION_FRAMES * 0.008
    samples = mixed(hiss(100, rate=4000), {edge_s - 0.5: squeak(4000, 800, 1.0)}, 4000)
    (event,) = scan(save(tmp_path / "a.wav", samples, 4000), sensitivity="low").events
    assert (event.start_s, event.end_s) == pytest.approx((edge_s - 0.5, edge_s + 0.5), abs=0.08)


def test_a_model_names_events(tmp_path, model):
    found = scan(save(tmp_path / "a.wav", drive()), model)
    assert [e.best for e in found.events] == ["clip", "seal"] * 3
    assert [row[-1] for row in events_table(found).rows] == ["clip", "seal"] * 3
    assert sum(len(mark.x) for mark in events_plot(found).marks) == 6


def test_a_model_of_a_wider_band_is_refused_but_review_goes_on(tmp_path, model):
    clip, warnings = save(tmp_path / "a.wav", soxr.resample(drive(), RATE, 8000), 8000), []
    with pytest.raises(InputError, match="8000 Hz"):
        scan(clip, model)
    assert (
        len(scan(clip, model, must_name=False, progress=Progress(warn=warnings.append)).events) == 6
    )
    assert "no names" in warnings[0]


def test_unnamed_events_that_sound_alike_share_a_group(tmp_path):
    groups = [e.group for e in scan(save(tmp_path / "a.wav", drive()), group=True).events]
    assert groups == [1, 2] * 3


def test_a_search_ranks_like_sounds_first_and_passes_over_a_bad_file(tmp_path):
    clips = [save(tmp_path / f"{seed}.wav", drive(seed)) for seed in (0, 1)]
    (tmp_path / "bad.wav").write_bytes(b"RIFF")
    warnings = []
    example = replace(clips[0], start_s=2.95, end_s=3.2, low_hz=1000, high_hz=1400)
    matches = find_similar(example, tmp_path, progress=Progress(warn=warnings.append))
    assert [m.event.character for m in matches] == ["squeak"] * 5 + ["impact"] * 6
    assert not any(m.event.overlaps(example) for m in matches)
    assert "bad.wav" in warnings[0]


def test_takes_too_short_to_scan_still_match_as_a_whole(tmp_path):
    sounds = {"a": knock(hz=2800), "b": squeak(hz=1100), "c": knock(hz=2900)}
    first, *_ = [save(tmp_path / f"{n}.wav", sound[: RATE // 5]) for n, sound in sounds.items()]
    assert [each.clip.name for each in find_similar(first, tmp_path)] == ["c.wav", "b.wav"]


@pytest.mark.parametrize(
    ("samples", "cause"), [(hiss(0.05), "too short"), (np.r_[hiss(1), np.nan], "not finite")]
)
def test_bad_input(tmp_path, samples, cause):
    with pytest.raises(InputError, match=cause):
        scan(save(tmp_path / "a.wav", samples, subtype="FLOAT"))


def test_silence_has_no_events_and_says_so(tmp_path):
    warnings = []
    clip = save(tmp_path / "a.wav", np.zeros(RATE))
    assert scan(clip, group=True, progress=Progress(warn=warnings.append)).events == ()
    assert "silent" in warnings[0]


def test_cancel(tmp_path):
    with pytest.raises(Cancelled):
        scan(save(tmp_path / "a.wav", drive()), progress=Progress(is_cancelled=lambda: True))


def test_real_events_in_real_cabin_noise():
    truth = np.loadtxt(shared("data/drive/snr0.txt"), usecols=(0, 1))
    starts = np.array([e.start_s for e in scan(shared("data/drive/snr0.flac")).events])
    near = (starts[:, None] >= truth[:, 0] - 0.25) & (starts[:, None] <= truth[:, 1] + 0.25)
    assert near.any(axis=0).sum() >= 21
    assert (~near.any(axis=1)).sum() <= 3
