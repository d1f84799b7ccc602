import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import workbench
from tests.acoustics import RATE, ansys, calibrated_take, impacts, modulated_tone, noise, spl, tone
from tests.shared import shared
from workbench.core.clip import Clip, Sensor
from workbench.core.errors import Cancelled, InputError
from workbench.core.progress import Progress
from workbench.engine.measure.calibration import calibrate_from_sensitivity, calibrate_from_tone
from workbench.engine.measure.job import EVERYTHING, measure, measure_channel
from workbench.engine.measure.limits import Measurements
from workbench.plots.measurement import level_plot


@pytest.fixture
def take(tmp_path):
    return partial(calibrated_take, tmp_path)


def test_scipy_is_first_imported_before_the_threads_start(take):
    """Two threads that first import it together can fail with a KeyError."""
    code = f"""
import sys, threading, pathlib
from workbench.core.clip import Clip
from workbench.engine.measure.job import measure
sys.addaudithook(
    lambda event, args: event == "import" and args[0] == "scipy.fft"
    and print(threading.current_thread().name)
)
measure([Clip(pathlib.Path({str(take(tone(1000, 60)).path)!r}))], ["events"])
"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"MainThread"]


def test_levels_agree_with_the_nti_meter():
    clip = Clip(next(shared("reference/calibrated/nti_xl2").glob("*.wav")))
    row = measure_channel(clip, ["levels", "bands"])
    reported = {"eq": 94.0, "fmax": 94.0, "smax": 94.0, "peak": 97.0}
    for weighting in "acz":
        found = {kind: row.values[f"l{weighting}{kind}_db"] for kind in reported}
        assert found == pytest.approx(reported, abs=0.1)
    assert 10 * np.log10(row.details.bands.power.max()) == pytest.approx(94.0, abs=0.1)
    assert calibrate_from_tone(clip).pa_per_fs == pytest.approx(2e-5 * 10 ** (128.1 / 20), rel=0.01)


def test_levels_and_sharpness_agree_with_ansys():
    clip = Clip(shared("reference/calibrated/ansys/flute_nonUnitaryCalib.wav"))
    row = measure_channel(clip, ["levels", "bands", "loudness"])
    for weighting in "ACZ":
        found = row.values[f"l{weighting.lower()}eq_db"]
        assert found == pytest.approx(ansys(f"L{weighting}"), abs=0.01)
    assert row.values["sharpness_acum"] == pytest.approx(ansys("DIN 45692 sharpness free"), 0.01)
    bands = row.details.bands
    found = dict(zip(bands.bands.nominal_hz, 10 * np.log10(bands.power * 4e-10), strict=True))
    # At 200 and 1250 Hz there is only the flank of a tone, and Ansys uses nominal centres.
    for hz, within_db in {800: 0.1, 1000: 0.1, 3150: 0.1, 200: 0.35, 1250: 0.15}.items():
        assert found[hz] == pytest.approx(ansys(f"third-octave {hz} Hz, Z"), abs=within_db)


@pytest.mark.parametrize("field", ["free", "diffuse"])
def test_loudness_agrees_with_ansys(field):
    clip = Clip(shared("reference/calibrated/ansys/flute.wav"))
    values = measure_channel(clip, ["loudness"], field).values
    assert values["n_sone"] == pytest.approx(ansys(f"ISO 532-1 stationary N {field}"), rel=0.005)
    assert values["n5_sone"] == pytest.approx(ansys(f"N5 {field}"), rel=0.002)


def test_channels_in_opposite_phase_are_each_measured(take):
    sound = tone(1000, 80)
    rows = measure([take(np.c_[sound, -sound / 10])], ["levels"])
    assert [row.values["laeq_db"] for row in rows] == pytest.approx([80, 60], abs=0.02)
    assert len({row.clip.channel for row in rows}) == 2


def test_no_loudness_without_a_calibration(take):
    row = measure_channel(take(tone(1000, 94), pa_per_fs=None), EVERYTHING)
    assert row.values["lzeq_db"] == pytest.approx(-20, abs=0.05)
    assert [row.values[k] for k in ("n10_sone", "sharpness_acum", "roughness_asper")] == [None] * 3
    assert row.values["tone_hz"] == pytest.approx(1000, abs=3)


@pytest.mark.parametrize(("unit", "level_db"), [("m/s^2", 120), ("g", 139.83), ("mPa", 33.98)])
def test_each_unit_has_its_own_reference(tmp_path, unit, level_db):
    path = tmp_path / "sensor.csv"
    columns = np.c_[np.arange(4000) / 8000, tone(1000, spl(1.0), 0.5, 8000)]
    np.savetxt(path, columns, delimiter=",", header=f"Time (s),Sensor ({unit})", comments="")
    row = measure_channel(Clip(path))
    assert row.values["lzeq_db"] == pytest.approx(level_db, abs=0.01)
    assert (row.values["n_max_sone"] is not None) == (unit == "mPa")


def test_an_offset_changes_nothing(take):
    clean, offset = (measure_channel(take(noise(60) + each)).values for each in (0, 0.5))
    assert offset == pytest.approx(clean, abs=0.01)
    assert clean["slope_db_per_octave"] == pytest.approx(0, abs=0.2)


def test_a_box_is_measured_in_its_time_and_band(take):
    sound = np.r_[tone(3000, 90), tone(3000, 60) + tone(100, 80)]
    row = measure_channel(take(sound, start_s=1.2, end_s=1.8, low_hz=1000.0), ["levels"])
    assert row.values["lzeq_db"] == pytest.approx(60, abs=0.05)
    assert row.values["lzpeak_db"] == pytest.approx(63, abs=0.1)


@pytest.mark.parametrize("before_s", [0.01, 0.5, 17])
def test_a_tight_selection_reads_the_maxima_of_the_whole_file(take, before_s):
    rate_hz = 11025
    sound = noise(40, before_s + 1.5, rate_hz)
    burst = tone(2000, 90, 0.05, rate_hz)
    sound[round(before_s * rate_hz) :][: len(burst)] += burst
    whole = take(sound, rate_hz=rate_hz, low_hz=300.0)
    part = replace(whole, start_s=before_s - 0.01, end_s=before_s + 0.06)
    found, wanted = (measure_channel(c, ["levels", "loudness"]).values for c in (part, whole))
    for key in ("lafmax_db", "lasmax_db", "lcpeak_db", "n_max_sone"):
        assert found[key] == pytest.approx(wanted[key], abs=0.1)
    assert found["lzeq_db"] == pytest.approx(90 + 10 * np.log10(5 / 7), abs=0.05)


def test_loudness_in_a_selection_is_already_running(take):
    part = take(tone(1000, 60, 1.5), start_s=1.0, end_s=1.05)
    values = measure_channel(part, ["loudness"]).values
    assert [values["n90_sone"], values["n_sone"]] == pytest.approx([4, 4], rel=0.03)


def test_damage_before_a_selection_does_not_bar_it(take):
    part = take(np.r_[np.full(100, np.nan), tone(1000, 60)], start_s=0.5)
    assert measure_channel(part, ["levels"]).values["laeq_db"] == pytest.approx(60, abs=0.02)


@pytest.mark.parametrize("rate_hz", [1, 999_000_000])
def test_a_rate_that_no_sound_has_is_refused_by_analyses_but_described(take, rate_hz):
    clip = take(noise(60, 0.4), rate_hz=rate_hz)
    assert f"rate of {rate_hz:,} Hz" in measure([clip])[0].error
    for analyse in (workbench.spectra, workbench.scan):
        with pytest.raises(InputError, match="sample rate"):
            analyse(clip)
    assert workbench.info(clip).info.rate_hz == rate_hz


def test_a_speed_is_never_measured_as_sound(tmp_path):
    columns = np.c_[np.arange(8000) / 8000, tone(1000, 94, 1, 8000) / 20, np.full(8000, 3000)]
    path, header = tmp_path / "run.csv", "t [s],Mic [V],speed [rpm]"
    np.savetxt(path, columns, delimiter=",", header=header, comments="")
    (row,) = workbench.measure(path, pa_per_fs=20)
    assert (row.clip.channel, row.values["laeq_db"]) == ("Mic", pytest.approx(94, abs=0.05))


def test_the_real_run_up_has_one_row():
    (row,) = workbench.measure(shared("data/runup/accel_with_rpm.wav"), analyses=["levels"])
    assert (row.role, row.problems) == ("microphone", ())


def test_sparse_rattles_move_the_peak_and_the_count_but_not_n10(take):
    quiet = measure_channel(take(noise(40, 8))).values
    rattling = measure_channel(take(noise(40, 8) + impacts([2, 4, 6], 8, 0.05))).values
    assert rattling["n10_sone"] == pytest.approx(quiet["n10_sone"], rel=0.03)
    assert rattling["n_max_sone"] > 1.5 * quiet["n_max_sone"]
    assert (quiet["events"], rattling["events"]) == (0, 3)


@pytest.mark.parametrize("rate_hz", [2.5, 7.3, 23.0, 45.0])
def test_the_envelope_spectrum_gives_a_rattles_rate(take, rate_hz):
    sound = impacts(np.arange(0.01, 5, 1 / rate_hz), 5) + noise(55, 5) + tone(90, 85, 5)
    found = measure_channel(take(sound), ["envelope"]).values
    assert found["repetition_hz"] == pytest.approx(rate_hz, rel=0.01)


def test_modulation_depth_is_scaled_and_noise_does_not_repeat(take):
    found = measure_channel(take(modulated_tone(2000, 70, 5)), ["envelope"]).details.envelope
    assert (found.repetition_hz, found.depth.max()) == pytest.approx((70, 1), rel=0.02)
    for sound in (noise(60, 5), noise(30, 5) + impacts([2], 5), tone(700, 60, 2)):
        assert measure_channel(take(sound), ["envelope"]).values["repetition_hz"] is None


def test_noise_has_no_tones_and_a_squeal_has_one(take):
    assert measure_channel(take(noise(60, 0.5)), ["tones"]).details.tones == ()
    (squeal,) = measure_channel(take(noise(60, 2) + tone(4000, 60, 2)), ["tones"]).details.tones
    assert squeal.prominent
    assert squeal.frequency_hz == pytest.approx(4000, abs=3)


def test_bad_inputs_get_their_rows_and_the_batch_goes_on(take, tmp_path):
    clips = [
        Clip(tmp_path / "missing.wav"),
        take(np.ones((5, 2)), "short.wav"),
        take(np.c_[np.full(4800, np.nan), tone(1000, 70, 0.1)], "half.wav"),
        take(np.zeros(RATE), "silent.wav"),
        take(np.clip(tone(100, 120, 0.2), -10, 10), "clipped.wav"),
    ]
    missing, short, broken, whole, silent, clipped = measure(clips, EVERYTHING)
    assert "missing.wav" in missing.error
    assert "too short" in short.error
    assert "not finite" in broken.error
    assert whole.values["laeq_db"] == pytest.approx(70, abs=0.05)
    assert silent.problems == ("silent",)
    assert (silent.values["laeq_db"], silent.values["slope_db_per_octave"]) == (None, None)
    assert clipped.problems == ("clipped",)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rate_hz", "frames"), [(100, 500), (8000, 80), (384000, 3900)])
def test_odd_rates_and_lengths_give_numbers_or_nothing(take, rate_hz, frames):
    row = measure_channel(take(noise(70, frames / rate_hz, rate_hz), rate_hz=rate_hz), EVERYTHING)
    assert row.values["lzeq_db"] == pytest.approx(70, abs=0.3)
    assert all(value is None or np.isfinite(value) for value in row.values.values())


def test_cancel_stops_it(take):
    seen = []
    progress = Progress(lambda fraction, _: seen.append(fraction), is_cancelled=lambda: bool(seen))
    with pytest.raises(Cancelled):
        measure([take(noise(60))], progress=progress)


def test_the_steady_part_of_a_calibrator_tone_is_found(take):
    leaking = tone(1000, 71, 4)
    seating = tone(1000, 94, 1) * np.linspace(0.1, 1, RATE) + noise(85)
    steady = tone(1003.7, 94, 2) + tone(50, 85, 2) + noise(60, 2)
    sound = np.r_[leaking, seating, steady, noise(100, 0.5)]
    found = calibrate_from_tone(take(np.c_[noise(50, 7.5), sound], pa_per_fs=3.0))
    assert found.pa_per_fs == pytest.approx(10, rel=0.002)
    assert (found.clip.start_s, found.clip.end_s) == pytest.approx((5, 7), abs=0.15)
    assert calibrate_from_tone(take(tone(250, 104)), 114).pa_per_fs == pytest.approx(31.62, 0.002)


@pytest.mark.parametrize(
    ("sound", "cause"),
    [
        (noise(94), "no pure tone"),
        (np.zeros(RATE), "no pure tone"),
        (tone(1000, 94, 0.05), "no pure tone"),
        (np.clip(tone(1000, 112), -10, 10), "clipped"),
        (np.r_[tone(1000, 84), tone(1000, 104)], "two levels"),
    ],
    ids=range(5),
)
def test_a_bad_calibrator_recording_is_refused(take, sound, cause):
    with pytest.raises(InputError, match=cause):
        calibrate_from_tone(take(sound))


def test_a_calibrator_put_on_each_microphone_in_turn_gives_each_its_factor(take):
    gains, on, leak = np.array([1, 0.5, 1]), tone(1000, 94), tone(1000, 55)
    turns = np.r_[np.c_[on, leak, leak], np.c_[leak, on, leak]]
    found = calibrate_from_tone(take(turns * gains, "calibrator.wav", pa_per_fs=None))
    clip = take(np.column_stack([tone(1000, 70)] * 3) * gains, pa_per_fs=None)
    rows = workbench.measure(clip, calibration=found, analyses=["levels"])
    assert [row.values["laeq_db"] for row in rows] == pytest.approx([70] * 3, abs=0.02)


def test_calibration_from_a_sensitivity():
    assert calibrate_from_sensitivity(50, 10, gain_db=20) == pytest.approx(20)
    for sensitivity in (0, float("nan"), float("inf")):
        with pytest.raises(InputError):
            calibrate_from_sensitivity(sensitivity)


def test_one_factor_overrides_each_microphones_own_but_not_an_accelerometers(take):
    sensors = (Sensor("Channel 1", "Pa", 100.0), Sensor("Channel 2", "m/s²", 100.0))
    clip = take(np.column_stack([tone(1000, 94)] * 2), sensors=sensors)
    for factor, expected in ((None, [114, 140]), (10, [94, 140])):
        rows = workbench.measure(clip, pa_per_fs=factor)
        assert [row.values["lzeq_db"] for row in rows] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("heading", "level_db"), [("m/s2_per_fs", 140), ("m/s² per FS", 140), ("G_per_fs", 159.83)]
)
def test_a_manifest_calibrates_an_accelerometer(take, heading, level_db):
    path = take(np.column_stack([tone(1000, 94)] * 2)).path
    manifest, header = path.with_name("list.csv"), f"file,channel,pa_per_fs,{heading}\n"
    manifest.write_text(f"{header}{path.name},1,100,\n{path.name},2,,100\n", encoding="utf-8")
    levels_db = [row.values["lzeq_db"] for row in workbench.measure(manifest)]
    assert levels_db == pytest.approx([114, level_db], abs=0.05)
    for cells, cause in (("1,1", "two calibrations"), (",-1", "positive")):
        manifest.write_text(f"{header}{path.name},1,{cells}\n", encoding="utf-8")
        with pytest.raises(InputError, match=f"line 2: .*{cause}"):
            workbench.measure(manifest)


def test_a_steady_tone_is_drawn_on_an_axis_of_10_db(take):
    row = measure_channel(take(tone(1000, 94)), ["levels"])
    assert level_plot(Measurements([row])).y.limits == pytest.approx((89, 99), abs=0.1)
