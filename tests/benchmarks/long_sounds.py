"""Drives with a buzz or a rattle that lasts, and drives in which only the background changes."""

import numpy as np
from scipy.signal import fftconvolve

from tests.benchmarks.mixes import a_power, event, synthetic
from tests.benchmarks.scenes import RATE, read
from tests.benchmarks.talk import rows
from tests.benchmarks.timing import DATA
from workbench.engine.demo.synthesis import filtered, shaped_noise, wander

SECONDS = 80
COUNT = SECONDS * RATE
TIMES_S = np.arange(COUNT) / RATE
LENGTHS_S = (3, 5, 8, 20, 40, 60)


def unit(samples):
    return samples / np.sqrt(a_power(samples[: 20 * RATE], RATE).mean())


def struck(rng, times_s, forces):
    """A part with three resonances, struck at these times."""
    blows, t = np.zeros(COUNT), TIMES_S[: RATE // 20]
    kept = times_s < SECONDS - 0.01
    blows[(times_s[kept] * RATE).astype(int)] = forces[kept]
    modes = zip(rng.uniform(700, 6000, 3), rng.uniform(0.001, 0.005, 3), strict=True)
    return fftconvolve(blows, sum(np.sin(2 * np.pi * f * t) * np.exp(-t / d) for f, d in modes))


def buzz(rng):
    turns = np.cumsum(rng.uniform(40, 200) * (1 + 0.01 * wander(rng, COUNT, RATE, 0.2))) / RATE
    times_s = TIMES_S[np.flatnonzero(np.diff(np.floor(turns)))]
    return struck(rng, times_s, rng.uniform(0.7, 1.3, len(times_s)))


def rattle(rng):
    times_s = np.cumsum(rng.uniform(0.4, 1.6, 4000)) / rng.uniform(7, 35)
    return struck(rng, times_s, rng.lognormal(0, 0.4, 4000))


def squeal(rng):
    pitch_hz = rng.uniform(1000, 5000) * (1 + 0.005 * wander(rng, COUNT, RATE, 1))
    return np.sin(2 * np.pi * np.cumsum(pitch_hz) / RATE)


def real_rattle(rng):
    """One real click or knock, again and again."""
    paths = [r["path"] for r in rows("knocks") if r["label"] in ("mouse_click", "clock_tick")]
    blows = np.zeros(COUNT)
    at = (np.cumsum(rng.uniform(0.5, 1.5, 3000)) / rng.uniform(8, 25) * RATE).astype(int)
    blows[at[at < COUNT]] = rng.lognormal(0, 0.3, np.sum(at < COUNT))
    return fftconvolve(blows, event(rng.choice(paths))[1200:2400] * np.hanning(1200) ** 0.3)


def real_friction(rng):
    """The loudest half second of a real creak or saw, again and again."""
    paths = [r["path"] for r in rows("knocks") if r["label"] in ("creak", "hand_saw")]
    return np.resize(event(rng.choice(paths))[: rng.integers(3000, 6000)], COUNT)


def engine(rng, rpm):
    turns = 2 * np.pi * np.cumsum(rpm / 60 * (1 + 0.003 * wander(rng, COUNT, RATE, 0.3))) / RATE
    turns = np.mod(turns, 2 * np.pi).astype(np.float32)
    return sum(np.sin(n * turns + np.float32(rng.uniform(0, 7))) / n for n in range(2, 31, 2))


def rough_road(rng, noise, gate):
    corner_hz = rng.uniform(300, 3000)
    rough = filtered(noise[::-1], RATE, lambda f: (1 + f / corner_hz) ** 0.5)
    return unit(rough) * gate * rng.uniform(1, 3)


def blower(rng, noise, gate):
    low_hz = rng.uniform(300, 1500)
    air = shaped_noise(rng, COUNT, RATE, lambda f: f**2 / (f**2 + low_hz**2) / (1 + f / low_hz / 3))
    blades = np.sin(2 * np.pi * rng.uniform(400, 1500) * TIMES_S)
    return (unit(air) + 0.2 * blades) * gate * rng.uniform(0.7, 3)


def gear(rng, noise, gate):
    return unit(engine(rng, rng.uniform(1800, 2800) * (1 + 0.45 * gate))) * (0.5 + gate)


def speed(rng, noise, gate):
    ramp = fftconvolve(gate, np.ones(5 * RATE) / (5 * RATE), "same")
    return (noise + 0.5 * unit(engine(rng, 1800 + 2000 * ramp))) * (0.1 + 2 * ramp)


FAULTS = (buzz, rattle, squeal, real_rattle, real_friction)
CHANGES = (rough_road, blower, gear, speed)


def background(rng, index):
    if index % 3 == 2:
        noise = synthetic(("road", "engine")[index % 2], RATE, rng)[0]
    else:
        noise = read(DATA / "drive/background.flac")
    return unit(np.roll(np.r_[noise, noise[::-1]], rng.integers(COUNT))[:COUNT])


def drives(seed, count):
    """Each drive's kind, samples, the span of its fault or change, and the times of its knocks.

    A fault lies 6 dB under to 6 dB over the background, A-weighted. Half are heard through a room,
    and a third meet a rougher road. The knocks are 10 dB over fault and background together.
    """
    rng = np.random.default_rng(seed)
    rooms = sorted((DATA / "responses").glob("*.wav"))
    knocks = [row["path"] for row in rows("knocks") if row["label"] in ("knock", "can_opening")]
    for index in range(count):
        for make in (*FAULTS, *CHANGES):
            noise, length_s = background(rng, rng.integers(6)), LENGTHS_S[index % 6]
            start_s, ramp_s = rng.uniform(5, SECONDS - length_s - 5), rng.choice([0.05, 0.3, 1])
            within_s = np.minimum(TIMES_S - start_s, start_s + length_s - TIMES_S)
            gate, knocks_s = np.clip(within_s / ramp_s + 0.5, 0, 1), []
            if make in CHANGES:
                mix = noise + make(rng, noise, gate)
            else:
                sound = make(rng)[:COUNT]
                if rng.random() < 0.5:
                    sound = fftconvolve(sound, read(rng.choice(rooms))[:, 0])[:COUNT]
                if rng.random() < 1 / 3:
                    noise = noise * np.where(rng.uniform(5, 75) < TIMES_S, 1.6, 1)
                gain = 10 ** (rng.uniform(-6, 6) / 20)
                mix = noise + unit(sound) * gate * gain
                knocks_s = np.arange(start_s + 1.5, start_s + length_s - 1.4, 6)
                for at in (knocks_s * RATE).astype(int):
                    mix[at:][: RATE // 2] += event(rng.choice(knocks)) * 3.2 * np.hypot(1.2, gain)
            span_s = start_s, start_s + length_s
            yield make.__name__, (0.001 * mix).astype(np.float32), span_s, knocks_s
