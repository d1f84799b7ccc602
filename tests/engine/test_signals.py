"""rpm and road speed beside a sound. The drives are synthetic unless they come from `shared`."""

import shutil
import struct
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
import soundfile

import workbench
from tests import engines
from tests.shared import shared
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.setup import ChannelSetup, Setup
from workbench.core.signal_settings import SignalSettings
from workbench.core.signals import Signal
from workbench.core.table import Column, Table
from workbench.core.vehicle import Vehicle
from workbench.drawing import storage
from workbench.engine.clips.dataset import gather
from workbench.engine.signals import measured
from workbench.engine.signals.job import signals_of
from workbench.engine.signals.listening import heard_rpm
from workbench.engine.signals.spans import speeds_at, speeds_of
from workbench.project.library import Change, Library
from workbench.project.store import Store

RATE = 4000
RPM, SPEED = engines.random_drive(70, 3)
TIMES = np.arange(5.0, 65, 5)
COUNTED = Setup((ChannelSetup(2, pulses_per_rev=3),))
BEGAN = datetime(2026, 3, 4, 13, 0, 5)


@pytest.fixture(scope="module")
def samples():
    sound = 0.05 * engines.engine_sound(RPM, RATE, snr_db=6)
    return np.column_stack([sound, 0.5 * engines.tacho_pulses(RPM, RATE, 3)])


@pytest.fixture
def drive(tmp_path, samples):
    soundfile.write(tmp_path / "drive.wav", samples, RATE)
    return tmp_path / "drive.wav"


def write_log(path, signal=SPEED, heading="speed_kmh", late_s=0.0, began=None):
    log = engines.logged(signal, late_s, 0.3)
    times = [began + timedelta(seconds=s) for s in log.times_s] if began else log.times_s
    rows = "".join(f"{time},{value}\n" for time, value in zip(times, log.values, strict=True))
    path.write_text(f"time,{heading}\n{rows}")
    return path


def found(path, **given):
    return signals_of(gather(path, **given)[0], Progress(warn=lambda _: None))


def is_near(signal, truth, share=0.02):
    return np.nanmedian(np.abs(signal.at(TIMES) / truth.at(TIMES) - 1)) < share


def test_a_tacho_and_the_log_beside_it(drive):
    write_log(drive.with_suffix(".log.csv"))
    signals = found(drive, setup=COUNTED)
    assert is_near(signals.rpm, RPM, 0.002) and is_near(signals.speed_kmh, SPEED)
    assert (signals.best_rpm.source, signals.log.placed_by, signals.notes) == (
        "tacho",
        "seconds",
        (),
    )


def test_a_tachos_pulses_are_counted_by_a_log_and_never_guessed(drive):
    with pytest.raises(InputError, match=r"has no rpm.*pulses_per_rev"):
        found(drive).needed_shaft()
    write_log(drive.with_suffix(".log.csv"), RPM, "rpm")
    signals = found(drive)
    assert signals.best_rpm.source == "tacho" and is_near(signals.rpm, RPM, 0.002)
    assert "3 pulses a turn" in signals.notes[0]


def test_a_fine_wheel_is_counted_though_its_log_lags(drive):
    rpm = Signal([0, 12], [900, 4000])
    pulses = engines.tacho_pulses(rpm, 24000, 60, missing=2)
    soundfile.write(
        drive, np.column_stack([engines.road_noise(len(pulses)) / 9, pulses / 2]), 24000
    )
    write_log(drive.with_suffix(".log.csv"), rpm, "rpm", late_s=0.3)
    assert found(drive).rpm.at(6) == pytest.approx(2450, rel=0.001)


def test_a_signal_that_soon_stops_gives_way_to_one_that_goes_on(drive):
    rows = "".join(f"{second},{50 if second < 9 else ''},52\n" for second in range(70))
    drive.with_suffix(".log.csv").write_text(f"time,Speed (OBD)(km/h),Speed (GPS)(km/h)\n{rows}")
    assert found(drive).best_speed.name == "Speed (GPS)"


def test_a_dead_tacho_gives_way_to_the_log(drive, samples):
    soundfile.write(drive, samples * [1, 0], RATE)
    assert found(drive, setup=COUNTED).rpm is None
    write_log(drive.with_suffix(".log.csv"), RPM, "rpm")
    signals = found(drive, setup=COUNTED)
    assert signals.best_rpm.source == "log" and "no steady pulses" in signals.notes[0]


def test_a_curve_gives_rpm_only_with_its_scale(drive, samples):
    curve = RPM.at(np.arange(len(samples)) / RATE) / 8000
    soundfile.write(drive, np.column_stack([samples[:, 0], curve]), RATE)
    assert found(drive).rpm is None and found(drive).named("channel 2").role == "signal"
    row = ChannelSetup(2, role="rpm")
    assert "no scale in rpm" in found(drive, setup=Setup((row,))).notes[0]
    row = ChannelSetup(2, role="rpm", unit="rpm", per_fs=8000)
    assert is_near(found(drive, setup=Setup((row,))).rpm, RPM, 0.001)


def test_a_standing_engine_has_no_shaft(drive):
    drive.with_suffix(".log.csv").write_text("time_s,rpm,speed_kmh\n0,0,0\n2,0,0\n")
    signals = found(drive)
    assert signals.speed_kmh.at(1) == 0
    with pytest.raises(InputError, match="rpm is 0 throughout"):
        signals.needed_shaft()


def test_a_late_log_is_noticed_and_moved_without_reading_again(drive, monkeypatch):
    write_log(drive.with_suffix(".log.csv"), late_s=4)
    assert "fits the rpm 4.0 s later" in found(drive, setup=COUNTED).notes[0]
    monkeypatch.setattr(measured, "shaft_from_tacho", None)
    assert found(drive, setup=COUNTED, log_offset="auto").log.offset_s == pytest.approx(4, abs=0.1)
    assert is_near(found(drive, setup=COUNTED, log_offset=4).speed_kmh, SPEED)
    apart = found(drive, setup=COUNTED, log_offset=400)
    assert apart.speed_kmh is None and "does not overlap" in apart.notes[0]


def test_dates_go_by_the_recordings_start_or_else_by_the_sound(drive, samples, tmp_path):
    soundfile.write(drive, samples[:, 0], RATE)
    log = write_log(tmp_path / "phone.csv", began=BEGAN)
    signals = found(drive, log=log)
    assert signals.log.placed_by == "rpm" and is_near(signals.speed_kmh, SPEED)
    bext = (bytes(320) + BEGAN.strftime("%Y-%m-%d%H-%M-%S").encode()).ljust(602, b"\0")
    body = drive.read_bytes()[8:] + b"bext" + struct.pack("<I", len(bext)) + bext
    drive.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    signals = found(drive, log=log)
    assert signals.log.placed_by == "date" and is_near(signals.speed_kmh, SPEED)
    write_log(log, engines.random_drive(70, 4)[1], began=BEGAN + timedelta(days=1))
    other = found(drive, log=log)
    assert other.speed_kmh is None and "--log-offset" in other.notes[0]


def test_rpm_from_the_sound_overrules_the_tacho(drive):
    rig = Setup(COUNTED.channels, vehicle=Vehicle(cylinders=4))
    signals = found(drive, setup=rig, rpm_from_sound="firing", rpm_at=[(20, RPM.at(20))])
    assert signals.best_rpm.source == "sound" and is_near(signals.rpm, RPM, 0.005)
    with pytest.raises(InputError, match="cylinders"):
        heard_rpm(gather(drive)[0])


def test_bus_signals_and_a_tacho_of_another_group_keep_their_clock(tmp_path, samples):
    asammdf, times = pytest.importorskip("asammdf"), np.arange(len(samples)) / RATE
    speed = engines.logged(SPEED, 0, 0.3)
    with asammdf.MDF() as file:
        file.append([asammdf.Signal(samples[::2, 0], 100 + times[::2], "Pa", "Ear")])
        file.append([asammdf.Signal(samples[RATE:, 1], 100 + times[RATE:], "V", "Tacho")])
        file.append([asammdf.Signal(speed.values / 3.6, 100 + speed.times_s, "m/s", "VehSpeed")])
        file.save(tmp_path / "drive.mf4")
    signals = found(tmp_path / "drive.mf4", setup=COUNTED)
    assert is_near(signals.rpm, RPM, 0.002) and is_near(signals.speed_kmh, SPEED)


def test_spans_of_many_recordings(drive, tmp_path):
    write_log(drive.with_suffix(".log.csv"))
    (clip,) = gather(drive, setup=COUNTED)
    parts = [replace(clip, start_s=s, end_s=s + 0.1) for s in (10, 30)]
    warnings = []
    speeds = speeds_of(
        [*parts, clip, *gather(tmp_path / "gone.wav")], Progress(warn=warnings.append)
    )
    assert speeds.rpm[:3] == pytest.approx([*RPM.at([10.05, 30.05]), RPM.values.mean()], rel=0.005)
    assert np.isnan(speeds.speed_kmh).tolist() == [False, False, False, True] and len(warnings) == 1


def test_means_agree_with_sampling():
    rng = np.random.default_rng(0)
    values = np.where(rng.random(60) < 0.1, np.nan, rng.normal(size=60))
    signal, starts = Signal(np.cumsum(rng.random(60)), values), rng.uniform(-2, 32, 200)
    ends = starts + rng.uniform(0, 4, 200)
    sampled = np.ma.masked_invalid(signal.at(np.linspace(starts, ends, 4001)))
    expected = np.where(sampled.count(axis=0) > 2000, sampled.mean(axis=0).filled(np.nan), np.nan)
    assert signal.means(starts, ends) == pytest.approx(expected, abs=0.005, nan_ok=True)


def test_a_manifest_names_a_log_that_moves_with_its_project(drive, tmp_path):
    (old := tmp_path / "old" / "logs").mkdir(parents=True)
    shutil.move(drive, old.parent)
    write_log(old / "a.csv", late_s=2)
    (old.parent / "list.csv").write_text("file,label,Log,log_offset\ndrive.wav,x,logs\\a.csv,2\n")
    (clip,) = gather(old.parent / "list.csv")
    assert clip.signals == SignalSettings(old / "a.csv", log_offset=2.0) and not clip.extra
    clip = replace(clip, signals=replace(clip.signals, rpm_at=((1.0, 900.0),)))
    with Store(old.parent / "p.nwp", create=True) as store:
        store.apply(Change({}, {1: clip}))
    old.parent.rename(tmp_path / "new")
    (moved,) = gather(tmp_path / "new" / "p.nwp")
    assert moved.signals == replace(clip.signals, log=tmp_path / "new" / "logs" / "a.csv")
    assert is_near(signals_of(moved).speed_kmh, SPEED)
    table = Table("", [Column("")], [(1,)], [moved])
    assert storage.from_bytes(storage.to_bytes(table)).clips[0] == moved


def test_a_log_and_a_vehicle_make_no_model_stale_and_stay_out_of_it(tmp_path):
    clips = []
    for number in range(6):
        soundfile.write(
            path := tmp_path / f"{number}.wav", engines.road_noise(8000, number) / 9, 8000
        )
        clips.append(workbench.Clip(path, label="ab"[number % 2]))
    log = write_log(tmp_path / "private.csv")
    said = gather(clips, log=log, setup=Setup(vehicle=Vehicle(cylinders=4)))
    stamps = {Library().changed(Change({}, dict(enumerate(c)))).stamp for c in (clips, said)}
    assert len(stamps) == 1
    model = workbench.train(clips, "squeak-rattle-gmm", log=log)
    workbench.save_model(model, tmp_path / "m.nwm")
    assert b"private" not in (tmp_path / "m.nwm").read_bytes()
    assert workbench.load_model(tmp_path / "m.nwm").id == model.id


@pytest.mark.parametrize("given", [{"log_offset": "nan"}, {"rpm_from_sound": 0}, {"log": "no.csv"}])
def test_bad_settings_are_refused(given):
    with pytest.raises(InputError):
        gather("drive.wav", **given)


def test_the_real_run_up_has_its_rpm_channel():
    (clip,) = gather(shared("data/runup/accel_with_rpm.wav"))
    assert speeds_at(clip, [0.1, 20.6], [0.1, 20.6]).rpm == pytest.approx([970, 4820], rel=0.02)
