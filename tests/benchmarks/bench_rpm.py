"""rpm from tacho pulses and from the sound alone, and logs lined up with it."""

import time
import tracemalloc
from itertools import repeat

import numpy as np
import soundfile
import soxr

from tests import engines
from tests.benchmarks.timing import DATA, Result
from workbench.core.errors import InputError
from workbench.core.signals import Signal
from workbench.dsp.rotation.alignment import align_log
from workbench.dsp.rotation.heard import rpm_from_sound
from workbench.dsp.rotation.tacho import shaft_from_tacho


def tachos():
    for teeth, missing in [(1, 0), (2, 0), (8, 0), (36, 1), (60, 2)]:
        worst, covered = 0, 10
        for seed in range(10):
            pulses = engines.tacho_pulses(engines.RUN_UP, 48_000, teeth, missing, 0.01, seed=seed)
            rpm = shaft_from_tacho([pulses], 48_000, teeth).shaft.rpm
            worst = max(worst, np.nanmax(engines.errors(rpm, engines.RUN_UP)))
            covered = min(covered, np.diff(rpm.spans_s).sum())
        name = f"Synthetic run-ups, {teeth}-{missing} teeth, 1% lost"
        yield Result(f"{name}: worst error", 100 * worst, "%", "under 0.3%")
        yield Result(f"{name}: least time with an rpm", covered)


def scored(name, sound, rate, truth, target):
    """Yields the shares right and wrong, and returns the rpm heard. A gap is not right."""
    rpm = rpm_from_sound(lambda: engines.blocks_of(sound), rate, 2).rpm
    error = engines.errors(rpm, truth)[np.isfinite(truth.at(rpm.times_s))]
    yield Result(f"{name}: sure and within 2%", 100 * np.mean(error <= 0.02), "%", target)
    yield Result(f"{name}: sure and wrong", 100 * np.mean(error > 0.02), "%")
    return rpm


def run_up():
    samples, rate = soundfile.read(DATA / "runup/accel_with_rpm.wav", dtype="float32")
    sound, rpm = samples[:, 0], samples[:, 1] * 4820 / samples[:, 1].max()
    times = np.arange(len(sound)) / rate
    yield from scored("Run-up", sound, rate, Signal(times, rpm), "98%")
    yield from scored("Reversed", sound[::-1], rate, Signal(times, rpm[::-1]), "98%")
    yield from scored("At 8 kHz", soxr.resample(sound, rate, 8000), 8000, Signal(times, rpm), "98%")
    for pace in (0.7, 1.3):
        truth = Signal(times / pace, rpm * pace)
        yield from scored(f"Played at {pace} times the speed", sound, rate * pace, truth, "98%")


def road_tests():
    for drive in ("after", "before"):
        samples, rate = soundfile.read(DATA / f"roadtest/{drive}.flac", dtype="float32")
        tacho = shaft_from_tacho([samples[:, 4]], rate, 2)
        truth = tacho.shaft.rpm
        yield Result(f"{drive}: lost pulses", tacho.lost, "", "4")
        for mic in range(4):
            yield from scored(f"{drive}, microphone {mic + 1}", samples[:, mic], rate, truth, "85%")
        heard = yield from scored(f"{drive}, all four", samples[:, :4], rate, truth, "85%")
        log = Signal(*np.loadtxt(DATA / f"roadtest/{drive}.log.csv", delimiter=",", skiprows=1).T)
        for name, rpm in (("tacho", truth), ("rpm heard", heard)):
            found = align_log(log.shifted(-37.3), rpm, through_gears=True)
            yield Result(
                f"{drive}: error of the log's offset, by the {name}", found.offset_s - 37.3
            )


def noise():
    sounds = (engines.road_noise(60 * 4000, seed) for seed in range(100, 130))
    shares = [rpm_from_sound(lambda each=each: [each], 4000, 2).sure_share for each in sounds]
    yield Result("30 minutes of synthetic noise: sure", 100 * np.mean(shares), "%", "0")


def offset_of(log, rpm, through_gears):
    try:
        return align_log(engines.logged(log, 7.3), rpm, through_gears=through_gears).offset_s
    except InputError:
        return np.nan


def logs():
    drives = [engines.random_drive(90, seed) for seed in range(100, 131)]
    for gears, name in ((False, "rpm"), (True, "road speed")):
        own = np.abs([offset_of(drive[gears], drive[0], gears) - 7.3 for drive in drives[1:]])
        other = [offset_of(drives[at][gears], drives[at + 1][0], gears) for at in range(30)]
        yield Result(f"30 synthetic logs of {name}: refused", np.isnan(own).sum(), "")
        yield Result(f"30 synthetic logs of {name}: worst error", np.nanmax(own))
        yield Result(f"30 logs of {name} of another drive: accepted", np.isfinite(other).sum(), "")


def an_hour():
    steady = Signal([0, 1], [3000, 3000])
    pulses, sound = (
        engines.tacho_pulses(steady, 48_000, 60, 2),
        engines.engine_sound(steady, 48_000),
    )
    for name, work in (
        ("a 60-2 tacho", lambda: shaft_from_tacho(repeat(pulses, 3600), 48_000, 60)),
        ("sound", lambda: rpm_from_sound(lambda: repeat(sound, 3600), 48_000, 2)),
    ):
        tracemalloc.start()
        start = time.process_time()
        work()
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield Result(f"An hour of {name} at 48 kHz: CPU time, with memory traced", seconds)
        yield Result(f"An hour of {name} at 48 kHz: peak of allocated memory", peak / 1e6, "MB")


def run():
    for part in (road_tests, run_up, tachos, noise, logs, an_hour):
        yield from part()
