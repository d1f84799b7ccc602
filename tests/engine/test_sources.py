"""An array and a stream give what the same samples give in a file."""

import pickle
import re
import threading
from dataclasses import replace
from functools import cached_property

import numpy as np
import pytest
import soundfile

import workbench as wb
from tests import engines, parts
from tests.synthetic import CENTRES_HZ, RATE_HZ, band_noise, sine, write
from workbench import Cancelled, Clip, InputError, Progress, api, from_array
from workbench.audio.held import held
from workbench.audio.memory import Stream
from workbench.audio.recording import Channel
from workbench.core.table import Table
from workbench.drawing import storage
from workbench.engine.recognition.extraction import load_examples
from workbench.engine.recognition.splits import find_takes
from workbench.project.library import Change
from workbench.project.result import Result
from workbench.project.store import Store

GMM, GAUSSIAN = "squeak-rattle-gmm", "vehicle-kld"


class Data:
    """The same takes, as files or as arrays."""

    def __init__(self, folder, as_files):
        self.folder, self.as_files = folder, as_files
        self.takes = [
            self.clip(f"{label} {n}", band_noise(hz, n, 0.6), label=label, condition="AB"[n % 2])
            for label, hz in list(CENTRES_HZ.items())[:2]
            for n in range(4)
        ]
        knocks = parts.mixed(parts.hiss(4, rate=RATE_HZ), {2: parts.knock(RATE_HZ)}, RATE_HZ)
        self.engine = self.clip(
            "engine", 0.1 * engines.engine_sound(engines.RUN_UP, RATE_HZ, snr_db=6)
        )
        self.drive = self.clip("drive", np.c_[knocks / 4, knocks])
        self.span = replace(self.drive, start_s=1.8, end_s=2.4)
        self.noise = self.clip("noise", parts.hiss(1, 5, RATE_HZ))
        self.tone = self.clip("tone", 0.1 * sine(1000, 4))

    def clip(self, name, samples, **said):
        if not self.as_files:
            return from_array(samples, RATE_HZ, name=f"{name}.wav", **said)
        return replace(write(self.folder / f"{name}.wav", samples), file=f"{name}.wav", **said)

    @cached_property
    def model(self):
        return wb.train(self.takes)

    @cached_property
    def good(self):
        takes = [parts.part(seed, 0.6, RATE_HZ) for seed in range(12)]
        clips = [self.clip(f"good {n}", x, label="good") for n, x in enumerate(takes)]
        return wb.train(clips, "good-only")

    def saved(self, name, save):
        save(self.folder / name)
        return (self.folder / name).read_bytes()

    def sounds(self, report):
        """The sounds that play in a report's page."""
        page = self.saved("report.html", lambda path: wb.save_report(report, path)).decode()
        assert "unreadable" not in page
        found = re.findall(r"audio/flac;base64,([^\"']+)", page)
        assert found
        return found


PROFILE = wb.LimitProfile("Rig", "laeq_db", 90, background=90)
JOBS = {
    "spectra": lambda d: wb.spectra(d.takes),
    "difference": lambda d: wb.difference(d.takes[:4], d.takes[4:]),
    "spectrograms": lambda d: wb.spectrograms([d.drive, d.span]),
    "transfer": lambda d: wb.transfer(d.drive),
    "measure": lambda d: wb.measure([d.span, d.tone], pa_per_fs=2),
    "measure, on a background": lambda d: [
        wb.measure(d.span, pa_per_fs=2, profile=PROFILE, background=background)
        for background in (replace(d.drive, end_s=1.5), (0, 1.5))
    ],
    "train": lambda d: d.model.id,
    "adapt": lambda d: wb.adapt(wb.train(d.takes, GMM), d.takes[::2]).id,
    "evaluate": lambda d: wb.evaluate(d.takes),
    "study_sweep": lambda d: wb.study_sweep(
        d.takes, wb.Grid("model.components", (1, 2), "audio.rate_hz", (8000,)), GMM
    ),
    "study_recipes": lambda d: wb.study_recipes(d.takes, GAUSSIAN, repeats=1),
    "study_kl": lambda d: wb.study_kl(d.takes),
    "study_scorers": lambda d: wb.study_scorers(d.takes),
    "study_quantity": lambda d: wb.study_quantity(d.takes, frames=(20, 30), draws=1),
    "study_conditions": lambda d: wb.study_conditions(d.takes),
    "timeline": lambda d: wb.timeline(wb.train(d.takes, GAUSSIAN), d.drive),
    "mismatch_study": lambda d: wb.mismatch_study(d.takes, GMM),
    "noise_study": lambda d: wb.noise_study(d.takes, d.noise, GMM, [0]),
    "rasta": lambda d: wb.rasta([d.span], d.noise),
    "segments": lambda d: wb.segments(wb.train(d.takes, GMM), d.drive),
    "identify": lambda d: wb.identify(d.model, [*d.takes, d.span]),
    "verify": lambda d: wb.verify(d.model, "knock", d.takes),
    "check": lambda d: wb.check(d.good, d.span),
    "explain": lambda d: wb.explain(d.model, d.takes[0]),
    "scan": lambda d: wb.scan(d.drive, d.model),
    "faults": lambda d: wb.faults(d.drive),
    "compare": lambda d: wb.compare(d.drive, d.drive),
    "find_similar": lambda d: [m.clip.name for m in wb.find_similar(d.takes[0], d.takes)],
    "info": lambda d: repr(wb.info(d.drive).channels),
    "calibrate_from_tone": lambda d: wb.calibrate_from_tone(d.tone).pa_per_fs,
    "load_sound": lambda d: wb.load_sound(d.span, 8000).samples.tolist(),
    "open_recording": lambda d: wb.open_recording(d.drive).read(5, 50).tolist(),
    "waveform_figure": lambda d: wb.waveform_figure(d.drive, all_channels=True),
    "spectrogram_figure": lambda d: wb.spectrogram_figure(d.span),
    "waveform": lambda d: wb.waveform(d.span),
    "spectrogram": lambda d: wb.spectrogram(d.drive),
    "curve": lambda d: wb.curve(kind="tilt", recording=d.span),
    "constant_q": lambda d: wb.constant_q(d.span, low_hz=1000),
    "reassigned": lambda d: wb.reassigned(d.span),
    "pitch": lambda d: wb.pitch(d.span),
    "orders": lambda d: wb.orders(d.engine, rpm_from_sound=2),
    "by_speed": lambda d: wb.by_speed(d.engine, rpm_from_sound=2),
    "rpm_track": lambda d: wb.rpm_track(d.engine, rpm_from_sound=2),
    "features": lambda d: wb.features(d.span, GMM).values.tolist(),
    "curve_plot": lambda d: wb.curve_plot(d.drive, "level"),
    "measurement_figure": lambda d: wb.measurement_figure("level", d.drive),
    "save_sound": lambda d: [
        soundfile.read(wb.save_sound(d.span, d.folder / "heard.wav"))[0].tolist() for _ in range(2)
    ],
    "faults_report": lambda d: d.sounds(wb.faults_report(d.drive)),
    "diagnosis_report": lambda d: d.sounds(wb.diagnosis_report(d.model, d.takes[:2])),
    "before_after_report": lambda d: d.sounds(wb.before_after_report(d.takes[0], d.takes[4])),
    "batch_report": lambda d: d.sounds(wb.batch_report(d.good, d.span)),
    "verification_report": lambda d: [i.title for i in wb.verification_report(d.takes).items],
}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return [Data(tmp_path_factory.mktemp("sources"), as_files) for as_files in (True, False)]


def seen(value):
    """All that a result shows, without where its recordings are."""
    if isinstance(value, Result):
        return [seen(each) for each in value.origin.analysis.show(value) if each is not None]
    if isinstance(value, Table):
        return value.records()
    if isinstance(value, list):
        return [*map(seen, value)]
    if hasattr(value, "plots"):
        return [seen(plot) for plot in value.plots if plot]
    if hasattr(value, "marks"):
        arrays = (a for mark in value.marks for a in vars(mark).values())
        return [a.tobytes() for a in arrays if isinstance(a, np.ndarray) and a.dtype != object]
    return value


def test_every_analysis_is_compared():
    read = [name for name in api.ANALYSES if any(p.kind is Clip for p in api.load(name).parameters)]
    assert set(read) <= JOBS.keys()


@pytest.mark.parametrize("name", JOBS)
def test_an_array_gives_what_its_file_does(name, both):
    of_files, of_arrays = (repr(seen(JOBS[name](each))) for each in both)
    assert len(of_files) > 5
    assert re.sub(r" \(array \w{12}\)", "", of_arrays) == of_files.replace(f"{both[0].folder}/", "")


def samples_of(clip):
    with wb.open_recording(clip) as recording:
        return recording.read(0, recording.info.frames)


@pytest.mark.parametrize("kind", ["int16", "int32", ">i2"])
def test_integers_are_read_as_libsndfile_reads_them(kind, tmp_path):
    limits = np.iinfo(kind)
    pcm = np.random.default_rng(0).integers(limits.min, limits.max, (500, 2)).astype(kind)
    soundfile.write(tmp_path / "a.wav", pcm.astype(f"i{pcm.itemsize}"), 8000, f"PCM_{limits.bits}")
    expected = soundfile.read(tmp_path / "a.wav", dtype="float32")[0]
    np.testing.assert_array_equal(samples_of(from_array(pcm, 8000)), expected)


def test_other_kinds_of_array():
    assert samples_of(from_array(np.uint8([0, 128, 192]), 8000)).T.tolist() == [[-1, 0, 0.5]]
    assert samples_of(from_array([1, 2, 3], 8000)).T.tolist() == [[1, 2, 3]]
    assert samples_of(from_array(np.int16([1, 2]), 8000, unit="Pa")).T.tolist() == [[1, 2]]
    assert np.isnan(samples_of(from_array(np.ma.masked_less([1, 2], 2), 8000))[0, 0])
    x = np.c_[sine(100), sine(200)]
    assert from_array(x.T, RATE_HZ) == from_array(x.tolist(), RATE_HZ) == from_array(x, RATE_HZ)


def test_channels_have_names_units_and_roles():
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"Ear": sine(100), "Seat": sine(200), "Engine rpm": 900})

    def said(x=table, **given):
        found = wb.info(from_array(x, RATE_HZ, **given)).channels
        return [f"{each.name}|{each.unit}|{each.role}" for each in found]

    assert said(unit="pascal") == ["Ear|Pa|microphone", "Seat|Pa|microphone", "Engine rpm|rpm|rpm"]
    assert said(unit=["Pa", "m/s^2", "rpm"])[1] == "Seat|m/s²|vibration"
    assert said(channel_names=[*"abc"], roles=[None, "ignore", "speed"])[1] == "b|FS|ignore"
    rig = wb.Setup((wb.ChannelSetup(2, "Rail", unit="g", per_fs=5),))
    assert said(setup=rig)[1] == "Rail|g|vibration"
    assert said(table.rename(columns={"Seat": "Seat [g]"}))[1] == "Seat|g|vibration"
    assert said(table["Seat"]) == ["Seat|FS|microphone"]


def test_the_sensors_unit_does_not_make_a_tacho_a_microphone():
    x = np.c_[band_noise(600, 0, 2), 5.0 * (sine(40, 2) > 0.8)]
    found = wb.info(from_array(x, RATE_HZ, unit="Pa")).channels
    assert [(each.role, each.unit) for each in found] == [("microphone", "Pa"), ("tacho", "FS")]


def test_a_pascal_is_94_db():
    (row,) = wb.measure(from_array(np.sqrt(2) * sine(1000), RATE_HZ, unit="Pa"))
    assert row.values["laeq_db"] == pytest.approx(93.98, abs=0.05)


@pytest.mark.parametrize(
    ("x", "given", "cause"),
    [
        ([], {}, "shape"),
        (np.zeros((2, 100)), {}, "frames, channels"),
        (np.zeros((500, 2, 2)), {}, "shape"),
        (np.zeros((300, 400)), {}, "one take at a time"),
        ([[1, 2], [3]], {}, "equally many"),
        (np.zeros(9, complex), {}, "real numbers"),
        ("a.wav", {}, "real numbers"),
        ([1, 2], {"rate_hz": 0}, "sample rate"),
        ([1, 2], {"rate_hz": np.nan}, "rate_hz cannot"),
        ([1, 2], {"unit": ["Pa", "g"]}, "each channel"),
        ([1, 2], {"roles": ["mic"]}, "microphone"),
    ],
)
def test_what_is_no_recording_is_refused(x, given, cause):
    with pytest.raises(InputError, match=cause):
        from_array(x, **{"rate_hz": 8000} | given)


def test_a_clip_is_its_content(both):
    x, model = band_noise(600, 9).astype(np.float32), both[1].model
    before, kept = from_array(x, RATE_HZ, name="take"), x.copy()
    assert wb.identify(model, before)[0].label == "knock"
    x[:] = band_noise(1800, 9)
    samples_of(before)[:] = 0
    assert wb.identify(model, from_array(x, RATE_HZ, name="take"))[0].label == "rattle"
    np.testing.assert_array_equal(samples_of(pickle.loads(pickle.dumps(before)))[:, 0], kept)
    others = [{"rate_hz": 8000}, {"rate_hz": RATE_HZ, "unit": "Pa"}]
    assert all(from_array(kept, name="take", **each).path != before.path for each in others)


def test_two_arrays_are_two_takes_and_one_array_twice_is_one():
    one, other = band_noise(600, 0), band_noise(600, 1)
    named = [(one, "a"), (other, "a"), (one.copy(), "b")]
    clips = [from_array(x, RATE_HZ, name=name) for x, name in named]
    takes = find_takes(load_examples(clips, wb.load_recipe())[0])
    assert takes[0] == takes[2] != takes[1]


def test_what_is_stored_holds_no_audio(both, tmp_path):
    files, arrays = both
    size = len(files.saved("m.nwm", lambda path: wb.save_model(files.model, path)))
    assert len(arrays.saved("m.nwm", lambda path: wb.save_model(arrays.model, path))) < size + 1000
    model, notes = wb.load_model(arrays.folder / "m.nwm"), []
    found = wb.explain(model, arrays.takes[0], progress=Progress(warn=notes.append))
    assert found.table().records()
    assert any("cannot be played" in note for note in notes)
    with pytest.raises(InputError, match="cannot be played"):
        wb.load_sound(model.trained_on[0].clip)
    content = storage.to_bytes(wb.identify(model, arrays.takes).table())
    assert len(content) < 10_000
    assert storage.from_bytes(content).clips[0].source is None
    with Store(tmp_path / "p.nwp", create=True) as store:
        with pytest.raises(InputError, match=r"in memory.*Save it as a file"):
            store.apply(Change({}, {1: arrays.drive}))
        assert not store.load()[0].clips


def streamed(channels=2):
    stream = Stream(RATE_HZ, [Channel(f"Channel {n + 1}") for n in range(channels)], "drive.wav")
    return stream, Clip(stream.path, stream.name, source=stream)


def test_a_job_on_a_growing_stream_gives_what_it_does_on_the_file(both):
    file, (stream, clip), may_end = both[0].drive, streamed(), threading.Event()
    samples = samples_of(file)

    def feed():
        for at in range(0, len(samples), 700):
            if at > 3 * RATE_HZ:
                may_end.wait(60)
            stream.append(samples[at : at + 700])
        stream.finish()

    (feeder := threading.Thread(target=feed)).start()
    early = wb.scan(replace(clip, end_s=3)).table().records()
    assert not stream.is_finished
    may_end.set()
    np.testing.assert_array_equal(np.concatenate(list(stream.follow())), samples)
    feeder.join()
    assert early == wb.scan(replace(file, end_s=3)).table().records() != []
    for each in (clip, pickle.loads(pickle.dumps(clip))):
        assert wb.scan(each).table().records() == wb.scan(file).table().records()


def test_a_job_that_waits_for_a_stream_can_be_cancelled():
    stream, clip = streamed(1)
    stream.append(sine(100))
    with pytest.raises(Cancelled):
        wb.load_sound(clip, progress=Progress(is_cancelled=lambda: True))
    with pytest.raises(pickle.PicklingError):
        pickle.dumps(clip)
    assert stream.so_far() == from_array(sine(100), RATE_HZ).source
    stream.finish()
    assert len(wb.load_sound(clip).samples) == RATE_HZ


def test_a_held_recording_gives_the_signals_of_other_groups(tmp_path):
    from scipy.io import savemat

    savemat(tmp_path / "a.mat", {"mic": sine(100), "fs": RATE_HZ, "rpm": [8.0, 9.0], "rpm_fs": 1})
    with wb.open_recording(tmp_path / "a.mat") as recording:
        assert held(recording, 0, 100).signal("rpm").values.tolist() == [8, 9]
