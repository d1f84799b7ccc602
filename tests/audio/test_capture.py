"""The parts of recording that need no sound input."""

from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile

import workbench
from tests.synthetic import band_noise
from workbench import ChannelSetup, InputError, Setup
from workbench.audio.capture import devices, growing_wav
from workbench.audio.capture.dropouts import DropoutWatch
from workbench.audio.capture.growing_wav import GrowingWav
from workbench.audio.formats.markers import HEARD, Marker, read_markers
from workbench.audio.formats.wav import DROPPED
from workbench.core.clip import Clip
from workbench.core.progress import SILENT
from workbench.dsp.stethoscope import CEILING, USUAL_RMS, Stethoscope
from workbench.engine.clips.intake import marked
from workbench.engine.record import monitor
from workbench.engine.record.monitor import Monitor, snapped
from workbench.engine.record.scanner import Scanner, Searching
from workbench.engine.record.sensors import calibrate_live, pascals
from workbench.engine.record.settings import InputSettings, parse_inputs
from workbench.engine.scan.result import Event

RATE = 8000


@pytest.mark.parametrize("channels", [1, 5])
def test_the_file_is_whole_after_each_block_also_as_it_becomes_rf64(
    channels, tmp_path, monkeypatch
):
    samples = np.random.default_rng(0).normal(size=(3000, channels)).astype(np.float32)
    names = [f"<Tür & {number}>" for number in range(channels)]
    file, formats = GrowingWav(path := tmp_path / "a.wav", RATE, names), []
    monkeypatch.setattr(growing_wav, "MOST_RIFF_BYTES", path.stat().st_size + 6000 * channels)
    for count in (1, 2, 3):
        file.append(samples[1000 * count - 1000 : 1000 * count])
        file.set_markers(markers := [Marker(0.01 * n, 0.01 * n * n, HEARD) for n in range(count)])
        assert (soundfile.read(path, always_2d=True)[0] == samples[: 1000 * count]).all()
        with workbench.open_recording(path) as ours:
            assert (ours.read(0, 9999) == samples[: 1000 * count]).all()
            assert (ours.info.channel_names, ours.info.notes) == (names, ())
        assert read_markers(path) == markers
        formats.append(soundfile.info(path).format)
    file.close()
    assert formats[0] != "RF64" == formats[2]
    with pytest.raises(InputError, match="never recorded over"):
        GrowingWav(path, RATE, names)
    assert soundfile.info(path).frames == 3000


def test_many_markers_fit_name_no_class_and_a_dropout_is_told(tmp_path):
    file = GrowingWav(path := tmp_path / "a.wav", RATE, ["a"])
    file.append(np.ones((RATE, 1), np.float32))
    file.set_markers([Marker(n / 2000, 1, "Dropout " + "x" * 99) for n in range(1200)])
    file.close()
    regions = marked([workbench.Clip(path)])
    assert len(regions) == 1000 and not any(each.label for each in regions)
    with workbench.open_recording(path) as ours:
        assert (ours.read(0, RATE) == 1).all() and ours.info.notes == (DROPPED,)


def dropouts(arrived_s, flagged=()):
    watch = DropoutWatch(RATE)
    found = (watch.see(160 * n, 160, at_s, n in flagged) for n, at_s in enumerate(arrived_s))
    return [each for each in found if each]


def test_lost_samples_are_told_from_late_ones_and_from_drift():
    due_s = np.arange(3000) * 0.02
    jitter_s = np.random.default_rng(0).exponential(0.005, 3000)
    assert dropouts(due_s * 1.01 + jitter_s) == []
    held_up = np.where((due_s > 10) & (due_s < 14), 14 + (due_s - 10) / 100, due_s)
    assert dropouts(np.maximum.accumulate(held_up + jitter_s)) == []
    ((frame, lost_s),) = dropouts(due_s + 0.4 * (due_s >= 20) + jitter_s)
    assert (frame, lost_s) == (20 * RATE, pytest.approx(0.4, abs=0.01))
    assert dropouts(due_s, flagged=[0, 700]) == [(700 * 160, 0)]


def test_on_windows_wasapi_comes_first_and_is_shared_if_it_cannot_be_had_alone(monkeypatch):
    def stream(rate, size, index, inputs, kind, latency, extra, callback):
        if "exclusive" in extra:
            raise OSError("Error opening RawInputStream: Device unavailable")
        return SimpleNamespace(start=lambda: None, opened=(index, rate, extra))

    rows = [("Line (USB", 0, 2), ("Speakers", 1, 0), ("Array", 1, 2), ("Line (USB)", 1, 8)]
    library = SimpleNamespace(
        query_hostapis=lambda: [
            {"name": "MME", "default_input_device": 0},
            {"name": "Windows WASAPI", "default_input_device": 2},
        ],
        query_devices=lambda: [
            dict(name=n, hostapi=api, max_input_channels=c, default_samplerate=44100, index=at)  # noqa: C408
            for at, (n, api, c) in enumerate(rows)
        ],
        default=SimpleNamespace(device=(0, 1)),
        WasapiSettings=dict,
        PortAudioError=OSError,
        RawInputStream=stream,
    )
    monkeypatch.setattr(devices, "load_sounddevice", lambda: library)
    found = devices.input_devices()
    assert devices.find_device(found, "").name == "Array [Windows WASAPI]"
    usb = devices.find_device(found, "usb")
    assert devices.open_stream(usb, 8, None, print).opened == (3, 48000, {"auto_convert": True})
    with pytest.raises(InputError, match="has 8 inputs"):
        devices.open_stream(usb, 9, None, print)
    with pytest.raises(InputError, match="more of the device's name"):
        devices.find_device(found, "wasapi")


def test_inputs_are_read_and_held_against_the_setup():
    assert parse_inputs(" 1 – 3;7, 5") == (1, 2, 3, 7, 5)
    setup = Setup((ChannelSetup(3, "Ear"), ChannelSetup(4, role="tacho")))
    assert InputSettings(setup=setup).checked_inputs() == (1, 2, 3, 4)
    for text in ("3-1", "one", "1,1,2", "0-3", "1-2"):
        with pytest.raises(InputError):
            InputSettings(inputs=parse_inputs(text), setup=setup).checked_inputs()


def test_a_mark_snaps_past_talk_and_the_keys_own_click():
    spans = (1, 1.2, "noise"), (2, 2.1, "noise"), (2.5, 3, "speech"), (3.45, 3.5, "noise")
    events = [SimpleNamespace(start_s=a, end_s=b, kind=kind) for a, b, kind in spans]
    assert snapped(3.5, events) == (2, 2.1, HEARD)
    assert snapped(7, events) == (7, 7, HEARD)
    assert snapped(0.5, events) == (0.5, 0.5, HEARD)


def test_a_long_event_is_reported_after_the_knock_within_it(monkeypatch):
    monkeypatch.setattr(monitor, "Child", Mock())
    live = Mock(first_s=0.0, setup=None, **{"wait_open.return_value.inputs": (1,)})
    watching, told = Monitor(live), []
    watching.events = tuple(
        Event(Clip(Path()), *span_s, 100, 900, 10, "a", "buzz")
        for span_s in ((1, 6), (3, 3.1), (7, 7.1))
    )
    for watching.until_s in (4, 5, 7, 8, 9):
        told += [each.start_s for each in watching.newly_ended()]
    assert told == [3, 1, 7]


@pytest.mark.parametrize("blocks_a_scan", [30, 700])
def test_the_live_scan_finds_each_event_of_the_file_once_even_when_behind(blocks_a_scan):
    samples = np.random.default_rng(0).normal(size=(22 * RATE, 1)).astype(np.float32) / 100
    for at_s in (2.5, 5, 5.9, 9.02, 13, 17.7, 19):
        samples[int(at_s * RATE) :][:200] *= 12
    scanner, events = Scanner(), []
    scanner.use(Searching(RATE, ["a"]))
    for number, first in enumerate(range(0, len(samples), 160), 1):
        scanner.take(first, samples[first : first + 160])
        while scanner.is_due and (number % blocks_a_scan == 0 or number == 1100):
            update = scanner.scan()
            events = [each for each in events if each.start_s < update.from_s] + [*update.events]
    expected = workbench.scan(workbench.from_array(samples, RATE)).events
    assert len(expected) >= 7
    assert [e.start_s for e in events] == pytest.approx([e.start_s for e in expected], abs=0.02)


def test_a_live_tone_gives_its_factor_and_noise_or_clipping_none():
    tone = np.sin(2 * np.pi * 1000.3 * np.arange(3 * RATE) / RATE)
    per_fs, tone_hz = calibrate_live(0.1 * tone, RATE, "Ear", pascals(114))
    assert per_fs == pytest.approx(10.024 * 2**0.5 / 0.1, rel=1e-3)
    assert tone_hz == pytest.approx(1000, abs=5)
    with pytest.raises(InputError, match="Ear is clipping"):
        calibrate_live(np.clip(2 * tone, -1, 1), RATE, "Ear", 1)
    with pytest.raises(InputError, match="no steady"):
        calibrate_live(np.random.default_rng(0).normal(size=3 * RATE) / 9, RATE, "Ear", 1)


@pytest.mark.parametrize("coupling", [0, 0.05, 1])
def test_a_howl_dies_and_a_knock_costs_no_volume(coupling):
    """A loudspeaker reaches the microphone 0.3 s later. The gain starts at about 30."""
    road = np.random.default_rng(0).normal(size=(600, 160)).astype(np.float32) / 1000
    road[100:103] *= 30
    stethoscope, out = Stethoscope(RATE, 300, 1e6), [np.zeros(160, np.float32)] * 15
    for block in road:
        out.append(stethoscope(block + coupling * out[-15]))
    assert np.abs(out).max() <= CEILING
    assert bool(stethoscope.cuts) == bool(coupling)
    assert np.std(out[-100:]) < 3 * USUAL_RMS


def test_a_live_event_is_named_at_once_as_scan_names_it():
    clips = [
        workbench.from_array(band_noise(hz, seed, 0.3, RATE), RATE, label=hz)
        for hz in (600, 2500)
        for seed in range(3)
    ]
    model = workbench.train(clips, "squeak-rattle-gmm", progress=SILENT.muted())
    samples = np.random.default_rng(0).normal(size=3 * RATE).astype(np.float32) / 1e4
    samples[2 * RATE :][:2400] += band_noise(2500, 9, 0.3, RATE)
    scanner = Scanner()
    scanner.use(Searching(RATE, ["a"], model=model))
    scanner.take(0, samples[:, None])
    update = scanner.scan()
    (expected,), (event,) = (
        workbench.scan(workbench.from_array(samples, RATE), model).events,
        update.events,
    )
    assert (event.best, event.label, update.problem) == (expected.best, expected.label, "")
    assert event.best in model.classes
