"""Spectra and differences of synthetic rigs with several sensors."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import workbench as api
from tests.commands import run
from tests.rig import with_tacho
from tests.shared import shared
from workbench.api.measurement import measure
from workbench.api.ready_made.comparison import before_after_report
from workbench.api.sound import curve_plot
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.setup import ChannelSetup, Setup
from workbench.drawing.spec import Line, Rule
from workbench.drawing.storage import from_bytes, to_bytes
from workbench.engine.spectra.job import mean_spectra
from workbench.plots.slopes import slope_over_time

RATE_HZ = 16000
HISS = 0.02 * np.random.default_rng(0).standard_normal((2 * RATE_HZ, 16))


@pytest.fixture
def rig(tmp_path):
    """A take of the same noises each time, at these gains, beside a tacho."""

    def write(name, gains_db, *rows):
        samples = HISS[:, : len(gains_db)] * 10 ** (np.array(gains_db) / 20)
        soundfile.write(
            path := tmp_path / f"{name}.wav", with_tacho(samples, RATE_HZ), RATE_HZ, "FLOAT"
        )
        return Clip(path, setup=Setup(rows) if rows else None)

    return write


def named(*names, **said):
    return [ChannelSetup(number, name, **said) for number, name in enumerate(names, 1)]


def changes_db(found):
    return {each.sensor: round(float(np.median(each.difference_db)), 1) for each in found.sensors}


def test_a_fix_at_the_near_microphone_is_not_hidden_by_the_loud_far_one(rig):
    before, after = rig("before", [0, -6, -6, 3]), rig("after", [-7.3, -6, -6, 9.9])
    found = api.difference(before, after)
    assert list(changes_db(found).values()) == [-7.3, 0, 0, 6.9]
    assert found.sensor == "Channel 1"
    assert found.difference_db == pytest.approx(-7.3, abs=0.01)
    assert found.sentence.startswith(
        "Compared with Before, After has bands that are lower on 1 of 4 sensors (Channel 1 by up "
        "to 7.3 dB), and higher on 1 of 4 sensors (Channel 4 by up to 6.9 dB). No band differs "
        "clearly on Channel 2 and Channel 3."
    )
    findings = before_after_report(before, after).items[0].caption
    assert found.sentence in findings
    assert "−7.3 dB on Channel 1, +0.0 dB on Channel 2, +0.0 dB on Channel 3 and +6.9" in findings
    words = "plot", "difference", before.path, after.path, "-o", before.path.with_suffix(".svg")
    printed = json.loads(run(*words, "--json").stdout)
    at_1khz = [row for row in printed["bands"] if row["Band (Hz)"] == 1000]
    assert [row["Difference (dB)"] for row in at_1khz] == pytest.approx([-7.3, 0, 0, 6.9], abs=0.01)
    assert at_1khz[3]["Sensor"] == "Channel 4"


def test_an_overlay_has_a_plot_for_each_sensor_on_one_scale(rig):
    found = api.spectra([rig("a", [0] * 16), rig("b", range(16))], over_time=True)
    for figure in (api.spectrum_figure(found), api.bands_figure(found)):
        assert (len(figure.plots), figure.columns, len({p.y for p in figure.plots})) == (16, 4, 1)
        for gain_db, plot in enumerate(figure.plots):
            a, b = (mark for mark in plot.marks if isinstance(mark, Line))
            assert (a.label, b.label) == ("a.wav", "b.wav")
            assert plot.title == a.clip.channel == b.clip.channel == f"Channel {gain_db + 1}"
            assert b.y - a.y == pytest.approx(gain_db, abs=0.01)
    assert len(api.slope_figure(found).plots[-1].x.categories) == 16
    assert len(api.slope_figure(found, over_time=True).plots) == 32


def test_sensors_read_together_are_as_if_read_alone(rig):
    clip = rig("take", [0, 6, -6])
    together = api.spectra(clip, over_time=True)
    (plot,) = api.spectrum_figure(together).plots
    assert [mark.label for mark in plot.marks if mark.label] == [f"Channel {n}" for n in (1, 2, 3)]
    for number, curve in enumerate(together.curves, 1):
        (alone,) = api.spectra(replace(clip, channel=str(number)), over_time=True).curves
        np.testing.assert_array_equal(curve.density_db, alone.density_db)
        np.testing.assert_array_equal(curve.history.cells, alone.history.cells)


def test_names_match_sensors_that_were_plugged_in_otherwise(rig):
    first = rig("first", [0, 20], *named("Dash", "Door"))
    swapped = rig("swapped", [14, 0, 0], *named("door", "Dash", "Boot"))
    found = api.difference(first, swapped)
    assert list(changes_db(found).values()) == pytest.approx([0, -6], abs=0.2)
    assert found.sentence.endswith("Not compared: Boot (only in After).")
    dash, door, boot = api.spectra({"all": [first, swapped]}).curves
    assert [len(each.clips) for each in (dash, door, boot)] == [2, 2, 1]
    assert door.totals_db["Z"] - dash.totals_db["Z"] == pytest.approx(17, abs=0.1)
    assert changes_db(api.difference(first, rig("unnamed", [0, 14]))) == {"Dash": 0, "Door": -6}


def test_a_microphone_is_never_compared_with_an_accelerometer(rig):
    heard = rig("heard", [0], ChannelSetup(1, role="microphone"))
    felt = rig("felt", [0], ChannelSetup(1, role="vibration"))
    with pytest.raises(InputError, match="no sensor is in both"):
        api.difference(heard, felt)
    assert len(api.spectrum_figure(api.spectra([heard, felt])).plots) == 2
    assert len(api.spectra({"all": [heard, felt]}).curves) == 2


def test_each_sensor_keeps_its_own_unit(rig):
    rows = ChannelSetup(1, "Ear", unit="Pa", per_fs=2), ChannelSetup(2, "Rail", unit="g", per_fs=5)
    before, after = rig("before", [0, 0], *rows), rig("after", [-4, 5], *rows)
    table = api.difference_table(api.difference(before, after))
    assert (
        len({(row[-2], row[-1]) for row in table.rows}) == len({row[-1] for row in table.rows}) == 2
    )
    report = before_after_report(before, after)
    assert "LAeq changed by −4.0 dB on Ear." in report.items[0].caption
    assert "changed by +5.0 dB on Rail." in report.items[0].caption
    assert all(from_bytes(to_bytes(item.shown)) for item in report.items[1:])


def test_a_chosen_channel_meets_its_own_like_unless_both_are_chosen(rig):
    before, after = rig("before", [0, 10]), rig("after", [20, 4])
    found = api.difference(replace(before, channel="2"), after)
    assert changes_db(found) == {"Channel 2": -6}
    chosen = api.difference(replace(before, channel="1"), replace(before, channel="2"))
    assert np.median(chosen.difference_db) == pytest.approx(10, abs=0.2)
    assert chosen.sentence.endswith("The channels differ (Before: Channel 1; After: Channel 2).")


def test_a_sensor_that_died_is_named_and_is_no_improvement(rig):
    warnings = []
    before, after = rig("before", [0, 0]), rig("after", [0, -np.inf])
    found = api.difference(before, after, progress=Progress(warn=warnings.append))
    assert not found.changes
    assert found.sentence.endswith("Not compared: Channel 2 (only in Before).")
    assert "Channel 2 is left out, as it is silent" in warnings[0]


def test_a_brief_sound_is_found_on_a_quiet_sensor(rig):
    before, after = rig("before", [20, 0]), rig("after", [20, 0])
    samples, _ = soundfile.read(after.path)
    samples[RATE_HZ:][:240, 1] += 0.045 * np.sin(np.pi / 2 * np.arange(240))
    soundfile.write(after.path, samples, RATE_HZ, "FLOAT")
    found = api.difference(before, after)
    assert "on any of the 2 sensors. On Channel 2, after.wav rises" in found.sentence


def test_a_table_with_a_speed_gives_the_microphones_spectrum(tmp_path):
    time_s = np.arange(8000) / 8000
    table = np.column_stack([time_s, 0.05 * np.sin(2 * np.pi * 500 * time_s), 2000 + 900 * time_s])
    path = tmp_path / "run.csv"
    np.savetxt(path, table, delimiter=",", header="time [s],mic [V],speed [rpm]", comments="")
    (curve,) = mean_spectra({"run": [Clip(path)]}).curves
    assert (curve.channels, curve.frequency_hz[curve.density_db.argmax()]) == (("mic",), 500)
    (row,) = json.loads(run("plot", "spectrum", path, "-o", tmp_path / "f.svg", "--json").stdout)
    assert row["Level"] == pytest.approx(20 * np.log10(0.05 / 2**0.5), abs=0.05)


def test_sensors_at_two_rates_are_both_compared(tmp_path):
    asammdf = pytest.importorskip("asammdf")
    for name, gain in (("before", 1), ("after", 0.5)):
        with asammdf.MDF() as file:
            for sensor, unit, step, level in (("Ear", "Pa", 1, 1), ("Rail", "m/s^2", 4, gain)):
                time_s = np.arange(0, len(HISS), step) / RATE_HZ
                file.append([asammdf.Signal(level * HISS[::step, 0], time_s, unit, sensor)])
            file.save(tmp_path / f"{name}.mf4")
    sides = tmp_path / "before.mf4", tmp_path / "after.mf4"
    assert changes_db(api.difference(*sides)) == {"Ear": 0, "Rail": -6}
    assert "−6.0 dB on Rail" in before_after_report(*sides).items[0].caption


def assert_one_slope(clip):
    (curve,) = (found := api.spectra(clip, over_time=True)).curves
    slope = api.slope_table(found).rows[0][2]
    line, *_, rule = curve_plot(clip, "tilt").marks
    assert isinstance(rule, Rule)
    assert rule.value == slope
    np.testing.assert_array_equal(line.y, slope_over_time(curve, found.slope_band_hz())[1])
    assert np.nanmedian(line.y) == pytest.approx(slope, abs=0.3)
    (row,) = measure(clip, analyses=("slope",))
    assert row.values["slope_db_per_octave"] == pytest.approx(slope, abs=0.01)


def test_tones_have_one_slope_in_spectra_inspect_and_measure(tmp_path):
    time_s = np.arange(2 * RATE_HZ) / RATE_HZ
    hum = sum(0.2 / n * np.sin(2 * np.pi * 110 * n * time_s) for n in range(1, 8))
    soundfile.write(path := tmp_path / "hum.wav", hum + HISS[:, 0] / 4, RATE_HZ)
    assert_one_slope(Clip(path))


def test_a_real_propeller_has_one_slope():
    takes = sorted(
        each for each in shared("data/propellers").rglob("*.*") if each.stat().st_size > 5e4
    )
    assert_one_slope(Clip(takes[0], channel="1"))
