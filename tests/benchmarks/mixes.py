"""Real events mixed into real and synthetic noises, as the drive files were made.

The detector's settings are chosen on these mixes. None holds an event of the drive files.
"""

import numpy as np
import soundfile
import soxr

from tests.benchmarks.timing import DATA
from workbench.api.data import gather
from workbench.dsp.weighting import weighting_power
from workbench.engine.demo.synthesis import filtered, shaped_noise, wander

RATE = 16_000
SECONDS = 58
EVENT_S = 0.5
SPACING_S = 2.5


def a_power(samples, rate):
    """The A-weighted power of each sample."""
    return filtered(samples, rate, lambda f: np.sqrt(weighting_power(f, "A"))) ** 2


def event(path):
    """Half a second around a clip's loudest 20 ms, which has an A-weighted power of 1."""
    samples, count = soundfile.read(path)[0], round(EVENT_S * RATE)
    loudness = np.convolve(a_power(samples, RATE), np.full(RATE // 50, 50 / RATE), "same")
    start = np.clip(loudness.argmax() - RATE // 10, 0, len(samples) - count)
    fade = np.minimum(1, 30 * np.hanning(count) ** 0.5)
    return samples[start : start + count] * fade / np.sqrt(loudness.max())


def events():
    """The events of folds 1 to 4 of the knocks, and of the other sounds."""
    clips = gather(DATA / "knocks/manifest.csv", where=[f"fold={n}" for n in "1234"])
    others = sorted((DATA / "other-sounds").glob("*.flac"))
    return [event(path) for path in (*(clip.path for clip in clips), *others)]


def joined(pattern, seconds):
    """Recordings at equal levels, each faded into the next."""
    whole = np.zeros(0)
    for path in sorted(DATA.glob(pattern)):
        samples, rate = soundfile.read(path)
        samples = samples / np.sqrt(a_power(samples, rate).mean())
        turn = np.linspace(0, np.pi / 2, min(len(whole), rate // 10))
        kept = len(whole) - len(turn)
        samples[: len(turn)] = samples[: len(turn)] * np.sin(turn) + whole[kept:] * np.cos(turn)
        whole = np.r_[whole[:kept], samples]
        if len(whole) >= seconds * rate:
            break
    return whole[: seconds * rate], rate


def synthetic(kind, rate, rng):
    """Noise whose level drifts by about 2.5 dB."""
    count = SECONDS * rate
    drift = wander(rng, count, rate, 0.06)
    if kind == "pink":
        noise = shaped_noise(rng, count, rate, lambda f: 1 / np.sqrt(20 + f))
    else:
        noise = shaped_noise(rng, count, rate, lambda f: f / (f + 25) / (1 + f / 110) ** 1.5)
    if kind == "engine":
        turns = 2 * np.pi * np.cumsum(35 + 4 * drift) / rate
        noise += sum(np.sin(order * turns + order) / order**1.3 for order in range(2, 25, 2))
    return noise * 10 ** (2.5 * drift / 20), rate


def noises(seed=0):
    """Each noise's name, samples and rate."""
    rng = np.random.default_rng(seed)
    cabin = soundfile.read(DATA / "drive/background.flac")[0][::-1]
    yield "cabin, reversed", cabin, RATE
    yield "cabin, filtered", filtered(cabin, RATE, lambda f: (1 + f / 300) ** 0.5), RATE
    yield "cabin at 44.1 kHz", soxr.resample(cabin, RATE, 44_100), 44_100
    yield "cabin, played faster", cabin, 22_050
    yield "cabin, played slower", cabin[: SECONDS * 12_000], 12_000
    yield "babble", *joined(f"whisper/noise/*{seed % 10}-snr5.flac", SECONDS)
    for path in sorted(DATA.glob("propellers/*/*.flac"))[seed % 18 :: 18]:
        yield "propeller", *soundfile.read(path)
    yield "gears", *joined(f"gears/good/*_{(0, 2, 4, 14, 25)[seed % 5]}.flac", 28)
    for kind, rate in (("road", 48_000), ("engine", 32_000), ("pink", 16_000)):
        yield f"synthetic {kind}", *synthetic(kind, rate, rng)


def hidden(noise, rate, sounds, rng):
    """A track of the next `sounds`, at 0 dB over the noise around each, and their start times."""
    track, power = np.zeros(len(noise)), a_power(noise, rate)
    starts_s = np.arange(1.5, len(noise) / rate - 1.2, SPACING_S)
    starts_s += rng.uniform(0, 0.6, len(starts_s))
    for start, sound in zip(np.round(starts_s * rate).astype(int), sounds, strict=False):
        sound = soxr.resample(sound, RATE, rate)
        level = np.sqrt(power[start : start + len(sound)].mean())
        track[start : start + len(sound)] = level * sound
    return track, starts_s


def tally(spans_s, starts_s):
    """Which events the detections [n, 2] find, and how many of them find none."""
    first, last = np.reshape(spans_s, (-1, 2)).T[:, :, None]
    finds = (first >= starts_s - 0.25) & (first <= starts_s + EVENT_S + 0.25) & (last - first < 1.5)
    return finds.any(axis=0), int((~finds.any(axis=1)).sum())
