"""`workbench orders` and its relatives, on engines whose rpm and orders are known."""

import numpy as np
import pytest
import soundfile

import workbench
from tests import engines
from tests.commands import run, run_json
from tests.shared import shared
from workbench.core.signals import Signal
from workbench.core.vehicle import Vehicle
from workbench.plots.order_maps import cursor_at

RATE_HZ = 8000
UP_AND_DOWN = Signal([0, 5, 10], [1200, 4200, 1200])
SIZES = {2: 0.2, 4.37: 0.02, 7.5: 0.05}
RIG = """
[[channel]]
number = 1
role = "microphone"
pa_per_fs = 2
[[channel]]
number = 2
role = "tacho"
pulses_per_rev = 2
[vehicle]
cylinders = 4
tyre = "205/55 R16"
"""


def level_db(size):
    return 20 * np.log10(2 * size / np.sqrt(2) / 20e-6)


def tones(rpm, sizes=SIZES, rate_hz=RATE_HZ):
    turns = engines.turns_of(rpm, rate_hz)
    return sum(size * np.sin(2 * np.pi * order * turns) for order, size in sizes.items())


def write(path, sound, rpm, rate_hz=RATE_HZ, lost=0.0, seed=0):
    pulses = engines.tacho_pulses(rpm, rate_hz, 2, lost=lost, seed=seed)
    soundfile.write(path, np.c_[sound, 0.5 * pulses], rate_hz, "FLOAT")
    return path


def write_log(path, speed):
    times = np.arange(0, speed.times_s[-1] + 0.1, 0.25)
    np.savetxt(
        path, np.c_[times, speed.at(times)], "%g", ",", header="time_s,speed_kmh", comments=""
    )


@pytest.fixture
def rig(tmp_path):
    (path := tmp_path / "rig.toml").write_text(RIG)
    return path


@pytest.fixture
def run_up(tmp_path):
    return write(tmp_path / "up.wav", tones(engines.RUN_UP), engines.RUN_UP)


def test_a_run_up_with_lost_pulses_gives_its_rpm_and_levels(tmp_path, rig):
    rpm = engines.RUN_UP
    path = write(tmp_path / "a.wav", tones(rpm, rate_hz=48000), rpm, 48000, lost=0.01)
    found = run_json("orders", path, "--setup", rig, "--order", 2, "--order", 7.5, "--order", 4.37)
    assert (found["channel"], found["names"]["2"]) == ("Channel 1", "firing")
    assert np.ptp(found["time_s"]) > 9
    np.testing.assert_allclose(found["rpm"], rpm.at(found["time_s"]), rtol=0.003)
    for order, size in SIZES.items():
        expected = np.full(len(found["time_s"]), level_db(size))
        np.testing.assert_allclose(found["orders"][f"{order:g}"], expected, atol=0.2)
    overall = level_db(np.linalg.norm([*SIZES.values()]))
    assert np.median(found["overall"]) == pytest.approx(overall, abs=0.05)


def test_the_strongest_orders_are_found_and_every_view_is_drawn(run_up, rig, tmp_path):
    found = workbench.orders(run_up, setup=rig)
    assert found.orders == (2, 7.5, 4.37)
    means = [row["Mean (dB)"] for row in found.table().records()]
    np.testing.assert_allclose(means, [level_db(SIZES[each]) for each in found.orders], atol=0.1)
    for view in workbench.orders.views:
        assert found.figure(view.name).plots[0].marks
    with pytest.raises(workbench.InputError, match=r"no coast-down part. Choose run-up"):
        found.figure(direction="coast-down")
    run("orders", run_up, "--setup", rig, "--csv", tmp_path / "cuts.csv")
    rows = (tmp_path / "cuts.csv").read_text("utf-8-sig").splitlines()
    assert len(rows) == 1 + len(found.to_dict()["rpm"])


def test_run_up_and_coast_down_are_kept_apart(tmp_path, rig):
    sound = tones(UP_AND_DOWN, {2: 0.2})
    sound[len(sound) // 2 :] /= 10
    path = write(tmp_path / "a.wav", sound, UP_AND_DOWN)
    up, down = workbench.orders(path, [2], setup=rig).figure("order-cuts").plots
    assert up.title.startswith("Run-up") and down.title.startswith("Coast-down")
    medians = [np.nanmedian(plot.marks[1].y) for plot in (up, down)]
    np.testing.assert_allclose(medians, [level_db(0.2), level_db(0.02)], atol=0.1)
    lines = workbench.by_speed(path, "LZF", setup=rig).figure().plots[0].marks
    np.testing.assert_allclose([np.nanmedian(line.y) for line in lines], medians, atol=0.2)


def test_recordings_are_compared_at_the_speeds_that_both_have(tmp_path, rig):
    paths = []
    for name, top, gain in (("before", 6000, 1), ("after", 3000, 0.5)):
        rpm = Signal([0, 6], [1000, top])
        sound = tones(rpm, {2: 0.2 * gain}) * rpm.at(np.arange(6 * RATE_HZ) / RATE_HZ) / 6000
        paths.append(write(tmp_path / f"{name}.wav", sound, rpm))
    found = workbench.orders(paths, [2], setup=rig)
    assert found.table().records()[1]["Change (dB)"] == pytest.approx(-6.02, abs=0.2)
    assert found.to_dict()["others"][0]["file"].endswith("after.wav")


def test_the_cursor_tells_an_order_from_a_resonance(tmp_path, rig):
    rpm, times = engines.RUN_UP, np.arange(10 * RATE_HZ) / RATE_HZ
    sound = tones(rpm, {4: 0.1}) + 0.1 * np.sin(2 * np.pi * 700 * times)
    path = write(tmp_path / "a.wav", sound + 0.01 * engines.road_noise(len(times)), rpm)
    found = workbench.orders(path, setup=rig)
    points = {
        (True, 4): "An order:",
        (True, 14): "A res",
        (False, 200): "An order:",
        (False, 700): "A res",
    }
    for (by_order, y), start in points.items():
        assert cursor_at(found, found.runs[0], "all", by_order, 3000, y).text.startswith(start)
    assert found.runs[0].moment_s(3450, 1) == pytest.approx(5, abs=0.05)


def test_the_envelope_ties_a_rattle_to_the_wheel(tmp_path, rig):
    speed = Signal([0, 10], [60, 120])
    wheel = Signal(speed.times_s, speed.values * Vehicle(tyre="205/55 R16").wheel_rpm(1))
    hiss = 0.05 * np.random.default_rng(0).normal(size=10 * RATE_HZ)
    path = write(tmp_path / "a.wav", hiss * (1 + tones(wheel, {1: 0.6})), UP_AND_DOWN)
    write_log(tmp_path / "a.log.csv", speed)
    found = workbench.orders(path, of="wheel", envelope=True, setup=rig)
    first = found.table().records()[0]
    assert (found.against, first["Order"], first["Name"]) == ("speed", 1, "wheel, 1st order")
    assert first["Mean (%)"] == pytest.approx(60, abs=3)


def test_a_buzz_in_a_narrow_range_of_rpm_is_found_and_plain_noise_has_no_order(tmp_path, rig):
    rpm = Signal([0, 30], [1000, 5000])
    hiss = 0.05 * np.random.default_rng(1).normal(size=30 * RATE_HZ)
    buzzing = np.abs(rpm.at(np.arange(len(hiss)) / RATE_HZ) - 3000) < 300
    for depth, expected in ((0.15, (2,)), (0, ())):
        path = write(tmp_path / f"{depth}.wav", hiss * (1 + buzzing * tones(rpm, {2: depth})), rpm)
        assert workbench.orders(path, envelope=True, setup=rig).orders == expected


def test_a_steady_speed_is_drawn_against_time_and_a_stop_is_a_gap(tmp_path, rig):
    rpm = Signal([0, 6], [2000, 2010])
    samples = soundfile.read(path := write(tmp_path / "a.wav", tones(rpm), rpm))[0]
    samples[2 * RATE_HZ : 4 * RATE_HZ, 1] = 0
    soundfile.write(path, samples, RATE_HZ)
    found = workbench.orders(path, [2], setup=rig)
    record = found.to_dict()
    (gap,) = (at for at, time_s in enumerate(record["time_s"]) if 2 < time_s < 4)
    assert (found.against, record["rpm"][gap], record["orders"]["2"][gap]) == ("time", None, None)


@pytest.mark.parametrize("words", [("--rpm-from-sound", 2), ("--cylinders", 4)])
def test_the_real_run_up_has_its_rpm_from_the_sound_alone(words, tmp_path):
    truth = workbench.orders(path := shared("data/runup/accel_with_rpm.wav"), [2]).runs[0].shaft
    samples, rate_hz = soundfile.read(path)
    soundfile.write(tmp_path / "a.wav", samples[:, 0], rate_hz, "FLOAT")
    found = run_json("orders", tmp_path / "a.wav", *words)
    errors = np.array(found["rpm"], float) / truth.rpm.at(found["time_s"]) - 1
    assert np.mean(np.abs(errors) < 0.02) > 0.98 and np.ptp(found["time_s"]) > 19.5
    assert next(iter(found["orders"])) == "2"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--order", 400], "above the bandwidth"),
        (["--order", 0.1], "resolution of 0.05 or less"),
        (["--highest", 500, "--resolution", 0.01], "too high"),
        (["--against", "speed"], "has no road speed"),
        (["--between", 7000, 8000], "Give a range within"),
        (["--between", 2, 1], "lower end first"),
        (["--envelope", "--band", 5000, 6000], "holds too little above 5000 Hz"),
    ],
)
def test_what_cannot_be_tracked_is_refused_with_a_remedy(words, message, run_up, rig):
    assert message in run("orders", run_up, "--setup", rig, *words, status=2).output


def test_a_dead_tacho_and_a_silent_sensor_are_named(tmp_path, rig):
    rpm = engines.RUN_UP
    soundfile.write(path := tmp_path / "a.wav", np.c_[tones(rpm), 0 * tones(rpm)], RATE_HZ)
    assert "no steady pulses" in run("orders", path, "--setup", rig, status=2).output
    write(path, 0 * tones(rpm), rpm)
    assert "is silent" in run("orders", path, "--setup", rig, status=2).output


def test_an_order_is_saved_alone_or_left_out(run_up, rig, tmp_path):
    (clip,) = workbench.gather(run_up, setup=rig)
    second, middle = tones(engines.RUN_UP, {2: SIZES[2]}), slice(2 * RATE_HZ, 9 * RATE_HZ)
    for name, expected in {
        "only_orders": second,
        "without_orders": tones(engines.RUN_UP) - second,
    }.items():
        saved = workbench.save_sound(clip, tmp_path / f"{name}.wav", **{name: [2]})
        assert np.std((soundfile.read(saved)[0] - expected)[middle]) < 0.05 * np.std(expected)
    with pytest.raises(workbench.InputError, match="not both"):
        workbench.save_sound(clip, tmp_path / "b.wav", only_orders=[2], without_orders=[4])
