import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import workbench as api
from tests.dsp.test_spectrum import noise, tone
from workbench.cli import main
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.drawing.spec import Band, Image, Line, Points
from workbench.plots.slopes import slope_over_time

PINK = -3.0103


@pytest.fixture
def write(tmp_path):
    def write(name, samples, rate_hz=16000, **fields):
        path = tmp_path / f"{name}.wav"
        path.parent.mkdir(exist_ok=True)
        soundfile.write(path, samples, rate_hz, "FLOAT")
        return Clip(path, str(path), **fields)

    return write


def marks(figure, kind, plot=0):
    return [mark for mark in figure.plots[plot].marks if isinstance(mark, kind)]


@pytest.mark.parametrize("resolution_hz", [1, 5, 25])
def test_a_calibrator_reads_94_db_as_amplitude_at_any_resolution(write, resolution_hz):
    clip = write("tone", 0.1 * tone(1000, seconds=3), pa_per_fs=10 * 2**0.5)
    figure = api.spectrum_figure(
        api.spectra(clip, resolution_hz=resolution_hz), api.SpectrumStyle("amplitude")
    )
    (line,) = marks(figure, Line)
    assert (line.x[line.y.argmax()], line.y.max()) == pytest.approx((1000, 93.98), abs=0.02)
    assert figure.plots[0].y.unit == "dB re 20 µPa" and line.clip.path == clip.path


def test_white_noise_has_its_density_at_any_rate_and_resolution(write):
    clips = [write(f"n{rate}", noise(0, rate, 4), rate) for rate in (8000, 22050, 48000)]
    for resolution_hz in (4, 50):
        for curve in api.spectra(clips, resolution_hz=resolution_hz).curves:
            expected_db = -20 - 10 * np.log10(curve.rate_hz / 2)
            assert np.median(curve.density_db) == pytest.approx(expected_db, abs=0.2)
            assert curve.totals_db["Z"] == pytest.approx(-20, abs=0.1)


@pytest.mark.parametrize(("weighting", "at_125_db"), [("Z", 0), ("A", -16.1), ("C", -0.2)])
def test_bands_and_totals_are_weighted_as_the_standard_says(write, weighting, at_125_db):
    found = api.spectra(write("tone", tone(125.9, seconds=2)))
    table = api.bands_table(found, 3, weighting)
    levels = dict(zip([column.heading for column in table.columns], table.rows[0], strict=True))
    assert levels["125 Hz"] == pytest.approx(-3.01 + at_125_db, abs=0.1)
    assert levels["1 kHz"] < -80
    assert found.curves[0].totals_db[weighting] == pytest.approx(-3.01 + at_125_db, abs=0.1)


def test_pink_noise_has_equal_bands_and_its_slope_at_every_moment(write):
    found = api.spectra(write("pink", noise(PINK, 16000, 20)), over_time=True)
    thirds, octaves = (api.bands_table(found, each).rows[0][2:] for each in (3, 1))
    assert np.ptp(thirds) < 1.2
    assert np.mean(octaves) - np.mean(thirds) == pytest.approx(4.77, abs=0.2)
    assert api.slope_table(found).rows[0][2] == pytest.approx(PINK, abs=0.1)
    _, slopes = slope_over_time(found.curves[0], found.slope_band_hz())
    assert slopes.mean() == pytest.approx(PINK, abs=0.1)


def test_a_steady_sound_with_a_strong_low_tone_keeps_its_slope_over_time(write):
    samples = noise(PINK, 16000, 8)
    samples += 30 * samples.std() * np.sin(2 * np.pi * 130 * np.arange(len(samples)) / 16000)
    found = api.spectra(write("hum", 0.5 * samples / samples.max()), over_time=True)
    _, slopes = slope_over_time(found.curves[0], found.slope_band_hz())
    assert slopes.mean() == pytest.approx(api.slope_table(found).rows[0][2], abs=0.15)


def test_slope_over_time_follows_a_change_in_the_files_own_seconds(write):
    clip = write("two", np.append(noise(0, 16000, 3), noise(-6, 16000, 2)), start_s=1.0)
    (line,) = marks(api.slope_figure(api.spectra(clip, over_time=True), None, True), Line, 1)
    assert 1 < line.x[0] < 1.11
    assert line.x[np.argmax(line.y < -3)] == pytest.approx(3, abs=0.35)


def test_a_class_is_the_mean_and_deviation_of_its_recordings_in_db(write):
    samples = noise(0, 16000, 1)
    clips = [write(f"g{db}", samples * 10 ** (db / 20), label="a") for db in (-12, 0, -6)]
    found = api.spectra([*clips, replace(clips[2], label="b")])
    (a, b), band = (
        marks(api.spectrum_figure(found), Line),
        marks(api.spectrum_figure(found), Band)[0],
    )
    np.testing.assert_allclose(a.y, b.y, atol=1e-3)
    np.testing.assert_allclose(band.high - a.y, 6, atol=1e-3)
    assert (a.label, a.clip.path) == ("a (3)", clips[2].path)
    assert list(marks(api.slope_figure(found), Points, 1)[0].clips) == clips


def test_mixed_rates_end_at_the_lowest_and_share_one_band(write):
    fast, slow = (
        write("fast", noise(PINK, 48000, 2), 48000),
        write("slow", noise(PINK, 8000, 2), 8000),
    )
    found = api.spectra({"both": [fast, slow], "fast": fast})
    assert [curve.frequency_hz[-1] for curve in found.curves] == [3995, 23995]
    assert found.slope_band_hz() == (100, 3600)
    assert "lowest sample rate" in api.spectrum_figure(found).note
    assert api.difference(fast, slow).bands.nominal_hz[-1] == 3150


def test_calibrated_and_uncalibrated_levels_never_share_an_axis(write):
    raw = write("raw", noise(0, 16000, 1))
    calibrated = replace(raw, pa_per_fs=2.0)
    found = api.spectra({"rig": [raw, calibrated]})
    assert [curve.name for curve in found.curves] == ["rig (dBFS)", "rig (dB re 20 µPa)"]
    assert len(api.spectrum_figure(found).plots) == len(api.bands_figure(found).plots) == 2
    with pytest.raises(InputError, match="Calibrate both"):
        api.difference(raw, calibrated)
    assert np.abs(api.difference(raw, calibrated, equalise=True).difference_db).max() < 1e-3


def test_bad_recordings_are_named_and_the_rest_go_on(write, tmp_path):
    bad = [write("silent", np.zeros(9000)), write("short", np.ones(5)), tmp_path / "gone.wav"]
    found = api.spectra([write("good", noise(0, 16000, 0.01)), *bad], over_time=True)
    assert [curve.name for curve in found.curves] == ["good.wav"]
    for error, cause in zip(found.errors, ("is silent", "too short", "gone.wav"), strict=True):
        assert cause in error
    assert len(api.overview_figure(found).plots) == 3
    with pytest.raises(InputError, match="is silent"):
        api.spectra(bad)


def test_a_slow_vibration_signal_needs_and_takes_a_fine_resolution(write):
    clip = write("shake", tone(4, 50, 60), 50)
    with pytest.raises(InputError, match=r"resolution near 0\.1 Hz"):
        api.spectra(clip)
    table = api.bands_table(api.spectra(clip, resolution_hz=0.1))
    assert (table.columns[5].heading, table.rows[0][5]) == ("4 Hz", pytest.approx(-3.01, abs=0.05))


def test_files_of_one_name_stay_apart(write):
    clips = [write(f"{folder}/take", noise(0, 16000, 0.5)) for folder in ("left", "right")]
    assert [curve.name for curve in api.spectra(clips).curves] == [
        "left/take.wav",
        "right/take.wav",
    ]


def test_the_cursor_reads_harmonics_between_bins(write):
    samples = tone(102.4) + 0.1 * tone(307.2) + 1e-3 * noise(0, 16000, 1)
    found = api.spectra(write("engine", samples))
    rows = api.spectrum_table(found, api.SpectrumStyle(cursor_hz=102.4, harmonics=3, peaks=2)).rows
    assert [rows[0][3], rows[2][3]] == pytest.approx([-3.01, -23.01], abs=0.05)
    assert rows[1][3] < -70
    assert [row[2] for row in rows[3:]] == pytest.approx([102.4, 307.2], abs=0.05)


def test_the_same_kind_of_noise_does_not_differ(write):
    takes = [write(f"t{seed}", noise(PINK, 16000, 1.5, seed)) for seed in range(12)]
    for reference, other in [*zip(takes[:6], takes[6:], strict=True), (takes[:6], takes[6:])]:
        found = api.difference(reference, other)
        assert not found.changes and not found.timing
        assert found.sentence.startswith("No third-octave band of After differs")


def test_a_difference_within_the_spread_of_good_parts_is_not_reported(write):
    good = [
        write(f"g{n}", noise(0, 16000, 1, n) * 10 ** (db / 20)) for n, db in enumerate((-6, 0, 6))
    ]
    assert not api.difference(good, write("x", 1.7 * noise(0, 16000, 1, 9))).changes


def test_many_cuts_of_few_takes_are_no_surer_than_the_takes(write):
    def cuts(name, gains_db):
        takes = [write(f"{name}{db}", noise(0, 16000, 3, 1) * 10 ** (db / 20)) for db in gains_db]
        return [replace(t, start_s=n / 4, end_s=(n + 1) / 4) for t in takes for n in range(12)]

    found = api.difference(cuts("a", (-4, 0, 4)), cuts("b", (0, 4, 8)))
    assert found.margin_db[-1] == pytest.approx(4.604 * 4 * (2 / 3) ** 0.5, abs=0.01)  # t(4), 99%
    assert not found.changes


def test_a_steady_whine_is_found_by_band_and_size(write):
    before = write("before", noise(0, 16000, 4, 1))
    band_power = 0.01 * (2239 - 1778) / 8000
    after = write("after", noise(0, 16000, 4, 2) + (18 * band_power) ** 0.5 * tone(2000, seconds=4))
    found = api.difference(before, after)
    assert [(c.nominal_hz, c.most_db) for c in found.changes] == [
        ((2000, 2000), pytest.approx(10, abs=0.3))
    ]
    assert found.sentence.endswith("higher in the 2 kHz band. The difference lasts throughout.")
    assert "lower in the 2 kHz band" in api.difference(after, before).sentence


@pytest.mark.parametrize(
    ("seconds", "gain", "moves_the_mean"), [(1, 0.3, True), (0.02, 0.3, False)]
)
def test_a_passing_sound_is_found_in_time_and_can_be_played(write, seconds, gain, moves_the_mean):
    samples = noise(0, 16000, 8, 2)
    samples[48000 : 48000 + int(16000 * seconds)] += gain * tone(4000, seconds=seconds)
    found = api.difference(write("good", noise(0, 16000, 8, 1)), write("bad", samples))
    assert bool(found.changes) == moves_the_mean
    assert found.timing.band_hz[0] < 4000 < found.timing.band_hz[1]
    assert found.timing.spans_s == [pytest.approx((3, 3 + seconds), abs=0.05)]
    assert ("from 3.0 to 4.0 s" if moves_the_mean else "at 3.0") in found.sentence
    heard = api.difference_figure(found).plots[2].marks[-1].clip
    assert heard.path.name == "bad.wav" and 2.8 < heard.start_s < 3


@pytest.fixture
def plot(write, tmp_path):
    """Runs `workbench plot KIND` on a folder of white and pink noise."""
    for name, slope in (("white", 0), ("pink", PINK)):
        for seed in range(3):
            write(f"{name}/{seed}", noise(slope, 16000, 2, seed))

    def plot(kind, *options, data=("white", "pink")):
        sources = [str(tmp_path / each) for each in data]
        return CliRunner().invoke(
            main, ["plot", kind, *sources, "-o", str(tmp_path / "f.svg"), *options]
        )

    return plot


@pytest.mark.parametrize("kind", ["slope", "by-condition"])
def test_the_command_line_gives_the_apis_slopes(plot, tmp_path, kind):
    rows = json.loads(plot(kind, "--band", "200", "4000", "--json").stdout)
    found = api.spectra(tmp_path, over_time=True)
    assert [list(row.values()) for row in rows] == api.slope_table(found, (200, 4000)).rows
    assert [row["Slope (dB/octave)"] for row in rows] == pytest.approx([PINK, 0], abs=0.1)
    assert (tmp_path / "f.svg").stat().st_size > 10_000
    assert marks(api.overview_figure(found), Image, 3)[0].clip.label == "white"


def test_the_other_commands_print_their_findings(plot):
    assert "A-weighted level" in plot("spectrum", "--weighting", "a").stdout
    assert "4 kHz" in plot("bands", "--octave").stdout
    assert "Compared with white, pink is up to" in plot("difference").stdout
    assert "Compared with pink, white" in plot("difference", "--between", "pink", "white").stdout
    spoilt = plot("spectrum", data=("white", "gone.wav"))
    assert spoilt.exit_code == 2 and "gone.wav" in spoilt.stderr and "0.wav" in spoilt.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("slope", "--band", "9000", "12000"), "below 8000 Hz"),
        (("slope", "--band", "nan", "100"), "not a number"),
        (("spectrum", "--resolution", "0"), "not in the range"),
        (("spectrum", "--by", "speed"), "No recording has a speed"),
        (("difference", "--by", "file"), "--between"),
    ],
)
def test_bad_options_get_one_line(plot, arguments, cause):
    result = plot(*arguments)
    assert result.exit_code == 2 and cause in result.stderr and result.stderr.count("\n") == 1
