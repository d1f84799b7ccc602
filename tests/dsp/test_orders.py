"""Order tracking against synthetic engines whose angle is known exactly."""

import numpy as np
import pytest
import soundfile

from tests.shared import shared
from workbench.core.signals import Signal
from workbench.dsp.rotation import maps
from workbench.dsp.rotation.extraction import orders_alone, without_orders
from workbench.dsp.rotation.orders import Tracking, order_frames
from workbench.dsp.rotation.shaft import Shaft
from workbench.dsp.rotation.tacho import shaft_from_tacho
from workbench.dsp.spectrum import decibels
from workbench.dsp.weighting import weighting_db

RATE_HZ = 16000
LEVELS_DB = {1: -26, 2: -10, 2.5: -30, 4.37: -24, 7.5: -20, 18: -30}
MASKED = 2  # order 2.5 is 20 dB below its neighbour, so the least error of angle shows in it
DRIVES = {
    "run-up": ([0, 10], [1000, 6000]),
    "fast sweeps": ([0, 2, 4, 6, 8, 10], [1000, 6000, 1000, 6000, 1000, 6000]),
    "gear changes": ([0, 3, 3.3, 6.5, 6.8, 10], [1200, 5500, 3300, 5500, 3900, 5000]),
}


class Engine:
    def __init__(self, times_s, rpm, rate_hz=RATE_HZ):
        self.times_s = np.arange(round(times_s[-1] * rate_hz)) / rate_hz
        self.rpm = np.interp(self.times_s, times_s, rpm)
        self.turns = (np.cumsum(self.rpm) - self.rpm / 2) / 60 / rate_hz
        knots = np.linspace(0, times_s[-1], round(100 * times_s[-1]) + 1)
        self.shaft = Shaft.from_rpm(Signal(knots, np.interp(knots, times_s, rpm)))

    def sound(self, levels_db=LEVELS_DB):
        return sum(
            np.sqrt(2) * 10 ** (level_db / 20) * np.cos(2 * np.pi * order * self.turns + order)
            for order, level_db in levels_db.items()
        ).astype(np.float32)

    def noise(self, seed=0):
        return np.random.default_rng(seed).standard_normal(len(self.times_s), np.float32)


def tracked(samples, shaft, rate_hz=RATE_HZ, **settings):
    return list(order_frames([samples], rate_hz, shaft, Tracking(**settings)))


def joined(found, name):
    return np.concatenate([getattr(each, name) for each in found])


def cuts_db(found, orders):
    return decibels(np.concatenate([each.cuts(list(orders)) for each in found]))


def mapped(found, name, edges, against=None):
    picture = maps.Map(edges, getattr(found[0], name).shape[1])
    for each in found:
        picture.add(getattr(each, name), each.spans_s, against)
    return picture


def strongest(found, count=6):
    times_s, rpm = joined(found, "times_s"), joined(found, "rpm")
    picture = mapped(found, "by_order", np.arange(0, 7000, 25), Signal(times_s, rpm))
    return maps.strongest_orders(picture, found[0].tracking.resolution, count)


def source_of(samples):
    def read(start, stop):
        places = np.arange(start, stop)
        return samples.take(places, axis=1, mode="clip") * (
            places == places.clip(0, len(samples.T))
        )

    return read


@pytest.mark.parametrize("drive", DRIVES)
def test_cuts_and_the_overall_level_are_those_put_in(drive):
    engine = Engine(*DRIVES[drive])
    found = tracked(engine.sound() + 9.81, engine.shaft)
    truth_db = np.array(list(LEVELS_DB.values()))
    assert np.abs(cuts_db(found, LEVELS_DB) - truth_db).max() < 0.05
    overall_db = decibels(np.sum(10 ** (truth_db / 10)))
    assert decibels(joined(found, "overall")) == pytest.approx(overall_db, abs=0.05)
    assert joined(found, "rpm") == pytest.approx(
        np.interp(joined(found, "times_s"), *DRIVES[drive])
    )
    spans_s = joined(found, "spans_s")
    assert spans_s[1:, 0] == pytest.approx(spans_s[:-1, 1])


def errors_from_a_tacho_db(drive, pulses_per_rev, seed, rate_hz=RATE_HZ):
    """[frames, orders], from a tacho that loses one pulse in a hundred."""
    engine = Engine(*DRIVES[drive], rate_hz)
    numbers, phases = np.divmod(engine.turns * pulses_per_rev, 1)
    kept = np.random.default_rng(seed).random(int(numbers[-1]) + 1) > 0.01
    pulses = ((phases < 0.3) & kept[numbers.astype(int)]).astype(np.float32)
    shaft = shaft_from_tacho([pulses], rate_hz, pulses_per_rev).shaft
    found = tracked(engine.sound() + 0.002 * engine.noise(seed), shaft, rate_hz)
    return cuts_db(found, LEVELS_DB) - list(LEVELS_DB.values())


@pytest.mark.parametrize("drive", DRIVES)
def test_cuts_are_right_with_a_tacho_that_loses_pulses(drive):
    errors_db = errors_from_a_tacho_db(drive, 2, 0)
    errors_db = np.abs(errors_db[np.isfinite(errors_db[:, 0])])
    assert len(errors_db) > 270
    assert np.delete(errors_db, MASKED, axis=1).max() < 0.2
    assert np.mean(errors_db[:, MASKED] < 0.2) > 0.98


def test_nothing_above_the_highest_order_folds_into_the_map():
    engine = Engine([0, 10], [300, 9000])
    high = engine.sound(dict.fromkeys([11.5, 13, 17.3, 23, 31, 44], 0))
    high += np.cos(2 * np.pi * 3000 * engine.times_s)
    assert decibels(joined(tracked(high, engine.shaft, highest=8), "by_order")).max() < -55


def test_an_order_is_right_up_to_the_bandwidth_and_a_gap_above():
    engine = Engine([0, 5], [2000, 6000])
    found = tracked(engine.sound({100: 0}), engine.shaft, highest=400)
    levels_db, rpm = cuts_db(found, [100, 300, 500, 0.1]), joined(found, "rpm")
    assert levels_db[rpm < 4200, 0] == pytest.approx(0, abs=0.05)
    assert np.isnan(levels_db[rpm > 4320, 0]).all()
    assert np.isnan(levels_db[:, 1:]).all()


def test_a_weighting_follows_the_frequency_of_the_order():
    engine = Engine([0, 10], [1500, 6000])
    found = tracked(engine.sound({2: 0}), engine.shaft, weighting="A")
    truth_db = weighting_db(joined(found, "rpm") / 30, "A")
    assert cuts_db(found, [2])[:, 0] == pytest.approx(truth_db, abs=0.1)
    assert decibels(joined(found, "overall")) == pytest.approx(truth_db, abs=0.1)


def test_frequency_spectra_read_a_tone_and_are_centred_on_the_frames():
    engine = Engine([0, 5], [1000, 3000])
    tone = np.sqrt(2) * np.cos(2 * np.pi * 500 * engine.times_s)
    found = tracked(tone + engine.sound({2: 0}), engine.shaft, resolution_hz=5)
    power, frequency_hz = joined(found, "by_frequency"), found[0].tracking.frequencies_hz(RATE_HZ)
    whole = np.isfinite(power[:, 0])
    assert whole[:-3].all()
    assert power[whole][:, frequency_hz == 500] == pytest.approx(1, abs=1e-3)
    low = power[whole, :50]
    rpm = joined(found, "rpm")[whole]
    assert low @ frequency_hz[:50] / low.sum(axis=1) == pytest.approx(rpm / 30, abs=0.05)


def test_a_standing_engine_and_a_lost_rpm_are_gaps():
    engine = Engine([0, 2, 2.5, 4, 4.5, 10], [2000, 2000, 0, 0, 2000, 4000])
    knots, rpm = engine.shaft.rpm.times_s, engine.shaft.rpm.values
    shaft = Shaft.from_rpm(Signal(knots, np.where(np.abs(knots - 7) < 0.5, np.nan, rpm)))
    found = tracked(engine.sound(), shaft, resolution_hz=5)
    levels_db, times_s = cuts_db(found, [2])[:, 0], joined(found, "times_s")
    assert times_s[np.isnan(levels_db)] == pytest.approx([3.25, 7], abs=0.3)
    assert levels_db[np.isfinite(levels_db)] == pytest.approx(-10, abs=0.05)
    picture = mapped(found, "by_order", np.arange(0, 10.1, 0.5))
    assert list(picture.centres[np.isnan(picture.power[:, 16])]) == [2.75, 3.25, 3.75, 6.75, 7.25]


@pytest.mark.parametrize(
    ("times_s", "rpm", "samples"),
    [
        ([], [], 16000),
        ([0, 1], [0, 0], 16000),
        ([0, 1], [5, 5], 16000),
        ([5, 9], [3000, 3000], 16000),
        ([-9, -5], [3000, 3000], 16000),
        ([0, 1], [3000, 3000], 100),
        ([0, 1], [3000, 3000], 0),
    ],
)
def test_without_a_whole_frame_there_are_none(times_s, rpm, samples):
    assert not tracked(np.ones(samples, np.float32), Shaft.from_rpm(Signal(times_s, rpm)))


@pytest.mark.parametrize("seed", range(4))
def test_any_blocks_of_any_span_give_the_same_frames(seed):
    random = np.random.default_rng(seed)
    engine = Engine([0, 2, 4, 6], random.uniform(600, 7000, 4))
    start, stop = random.integers(0, RATE_HZ), random.integers(4 * RATE_HZ, 5 * RATE_HZ)
    sound, tracking = engine.sound()[start:stop], Tracking(resolution=random.uniform(0.05, 0.12))
    blocks = np.split(sound, np.sort(random.integers(0, len(sound), 40)))
    whole, cut = (
        list(order_frames(each, RATE_HZ, engine.shaft, tracking, start / RATE_HZ))
        for each in ([sound], blocks)
    )
    assert np.array_equal(joined(whole, "by_order"), joined(cut, "by_order"))
    assert cuts_db(cut, [18]) == pytest.approx(-30, abs=0.05)


def test_run_up_and_coast_down_are_kept_apart_with_no_empty_column():
    engine = Engine([0, 3, 6], [1000, 6000, 1000])
    found = tracked(engine.sound({2: 0}) * np.where(engine.times_s < 3, 1, 0.1), engine.shaft)
    for direction, level_db in ((maps.RISING, 0), (maps.FALLING, -20)):
        picture = maps.Map(np.arange(1700, 5500, 10), 1)
        for each in found:
            own = maps.directions(engine.shaft.rpm, each.times_s) == direction
            picture.add(each.cuts([2])[own], each.spans_s[own], engine.shaft.rpm)
        assert decibels(picture.power) == pytest.approx(level_db, abs=0.05)


def test_directions_see_a_slow_run_up_a_gear_change_and_a_cruise():
    rpm = Signal([0, 100, 100.4, 110, 130], [2000, 5000, 3000, 3500, 3500])
    found = maps.directions(rpm, np.array([0, 95, 99.5, 100.2, 101, 120, 140]))
    assert list(found) == [1, 1, 1, -1, 1, 0, 0]


def test_a_map_weighs_frames_by_their_time_and_holds_a_steady_speed():
    picture = maps.Map(np.array([0.0, 50, 100]), 2)
    power, spans_s = np.array([[1, np.nan], [5, 2]]), np.array([[0.0, 3], [3, 4]])
    picture.add(power, spans_s, Signal([0, 4], [50, 50]))
    assert picture.power == pytest.approx(np.array([[np.nan] * 2, [2, 2]]), nan_ok=True)


def test_the_strongest_orders_are_found_and_noise_has_none():
    engine = Engine(*DRIVES["run-up"])
    orders, powers = strongest(tracked(engine.sound() + 0.03 * engine.noise(), engine.shaft), 20)
    assert dict(zip(orders, decibels(powers), strict=True)) == pytest.approx(LEVELS_DB, abs=0.2)
    assert list(orders[:2]) == [2, 7.5]
    for seconds in (0.5, 1, 3, 10):
        noise = engine.noise(1)[: round(seconds * RATE_HZ)]
        assert not len(strongest(tracked(noise, engine.shaft))[0])
    assert not len(maps.strongest_orders(maps.Map(np.arange(5), 50), 0.125)[0])


@pytest.mark.parametrize("by_order", [False, True])
def test_an_order_is_told_from_a_resonance(by_order):
    engine = Engine(*DRIVES["run-up"])
    frequency_hz = np.fft.rfftfreq(len(engine.times_s), 1 / RATE_HZ)
    mode = 1 / (1 - (frequency_hz / 400) ** 2 + 1j * frequency_hz / 400 / 15)
    sound = np.fft.irfft(np.fft.rfft(engine.sound({2: -10, 6: -10}) + 0.2 * engine.noise()) * mode)
    found = tracked(sound, engine.shaft, resolution_hz=5)
    name = "by_order" if by_order else "by_frequency"
    picture = mapped(found, name, np.arange(975, 6000, 50), engine.shaft.rpm)

    def kind(rpm, at_hz, power=picture.power):
        row = round(at_hz * 60 / rpm / 0.125 if by_order else at_hz / 5)
        return maps.ridges_at(power, picture.centres, (rpm - 1000) // 50, row, by_order).kind

    points = [(4500, 150), (2500, 250), (2000, 400), (5500, 400), (4000, 400), (3000, 700)]
    kinds = ["order", "order", "resonance", "resonance", "both", "neither"]
    assert [kind(*each) for each in points] == kinds
    cruise = np.where(np.abs(picture.centres - 4500)[:, None] < 150, picture.power, np.nan)
    assert kind(4500, 150, cruise) == "unknown"


def test_the_envelope_gives_the_depth_of_modulation():
    engine = Engine([0, 5], [1000, 4000])
    carrier = np.sqrt(2) * np.cos(2 * np.pi * 3000 * engine.times_s)
    sound = carrier * (1 + 0.4 * np.cos(2 * np.pi * 1.5 * engine.turns)) + engine.sound()
    found = tracked(sound, engine.shaft, envelope_hz=(2000, 4000))
    assert cuts_db(found, [1.5]) == pytest.approx(20 * np.log10(0.4), abs=0.05)
    assert cuts_db(found, [2]).max() < -50
    assert joined(found, "overall") == pytest.approx(1 + 0.4**2 / 2, rel=0.01)
    for samples, band_hz in ((sound, (9000, 12000)), (0 * sound, (2000, 4000))):
        assert np.isnan(cuts_db(tracked(samples, engine.shaft, envelope_hz=band_hz), [2])).all()


def test_a_tick_is_tied_to_the_wheel_and_not_to_the_engine():
    wheel, engine = Engine([0, 10], [300, 800]), Engine(*DRIVES["gear changes"])
    ticks = wheel.noise(1) * np.exp(-(wheel.turns % 1) * 60 / wheel.rpm / 0.004)
    sound, band_hz = 2 * ticks + wheel.noise(2) + engine.sound(), (2000, 7000)
    orders, _ = strongest(tracked(sound, wheel.shaft, envelope_hz=band_hz), 4)
    assert len(orders) == 4
    assert orders == pytest.approx(np.round(orders), abs=0.05)
    assert not len(strongest(tracked(sound, engine.shaft, envelope_hz=band_hz))[0])


@pytest.mark.parametrize("drive", DRIVES)
def test_orders_are_heard_alone_and_add_up_with_the_rest(drive):
    engine = Engine(*DRIVES[drive])
    sound, count = np.array([[1], [-0.5]], np.float32) * engine.sound(), len(engine.times_s)
    alone, rest = (
        part(source_of(sound), RATE_HZ, engine.shaft, [2, 7.5, 2])(0, count)
        for part in (orders_alone, without_orders)
    )
    error = alone[0] - engine.sound({2: -10, 7.5: -20})
    assert decibels(np.mean(error[RATE_HZ // 2 : -RATE_HZ // 2] ** 2)) < -65
    assert np.abs(alone[1] + 0.5 * alone[0]).max() < 1e-5
    assert np.abs(alone + rest - sound).max() < 1e-6


def test_any_span_is_heard_the_same_and_gaps_are_silent():
    engine = Engine([0, 2, 2.5, 4, 4.5, 6], [2000, 2000, 0, 0, 2000, 4000])
    source = source_of((engine.sound() + 0.1 * engine.noise())[None])
    whole = orders_alone(source, RATE_HZ, engine.shaft, [2, 2.1])(-1000, 7 * RATE_HZ)[:, 1000:]
    assert not whole[:, 5 * RATE_HZ // 2 : 4 * RATE_HZ].any()
    assert np.std(whole[:, 8000:24000]) == pytest.approx(10**-0.5, rel=0.03)
    read, random = orders_alone(source, RATE_HZ, engine.shaft, [2, 2.1]), np.random.default_rng(0)
    for start, count in random.integers((0, 1), (6 * RATE_HZ, 3000), (30, 2)):
        assert np.abs(read(start, start + count) - whole[:, start : start + count]).max() < 1e-6
    assert not orders_alone(source, RATE_HZ, engine.shaft, [300])(8000, 16000).any()


def real_run_up(path):
    samples, rate_hz = soundfile.read(path, dtype="float32")
    return samples[:, 0].copy(), rate_hz, samples[:, 1] * (4820.0 / float(samples[:, 1].max()))


def shaft_of(rpm, rate_hz, step=32):
    means = rpm[: len(rpm) // step * step].reshape(-1, step).mean(axis=1, dtype=np.float64)
    return Shaft.from_rpm(Signal((np.arange(len(means)) * step + (step - 1) / 2) / rate_hz, means))


def test_the_real_run_up_is_led_by_its_second_order():
    sound, rate_hz, rpm = real_run_up(shared("data/runup/accel_with_rpm.wav"))
    assert strongest(tracked(sound, shaft_of(rpm, rate_hz), rate_hz))[0][0] == 2


def test_the_road_tests_buzz_is_tied_to_the_engine():
    samples, rate_hz = soundfile.read(shared("data/roadtest/before.flac"), dtype="float32")
    shaft = shaft_from_tacho([samples[:, 4]], rate_hz, 2).shaft
    found = tracked(samples[:, 0], shaft, rate_hz, envelope_hz=(1000, 7000))
    assert strongest(found)[0][0] == 2
    assert list(strongest(tracked(samples[:, 0], shaft, rate_hz))[0]) == [2, 4, 6]
