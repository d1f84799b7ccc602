"""Takes with several microphones, mixed from real sounds, cabin noise and measured responses."""

from dataclasses import replace
from functools import cache

import numpy as np
import soundfile
import soxr
from scipy.signal import fftconvolve

from tests.benchmarks.timing import DATA

RATE, FRAMES = 16000, 5 * 16000
LOUDER = 10 ** (10 / 20)  # the other microphone's RMS over that of the one near the fault


@cache
def read(path):
    samples, rate = soundfile.read(path, dtype="float32")
    return soxr.resample(samples, rate, RATE)


def unit_rms(samples):
    return samples / samples.std()


def cabin(random, held_out):
    """Real cabin noise. Training and test scenes share no second of it."""
    half = np.array_split(read(DATA / "drive/background.flac"), 2)[held_out]
    return unit_rms(half[random.integers(len(half) - FRAMES) :][:FRAMES])


def machine(random, held_out):
    """An idling engine, a gearbox or a drone, repeated to fill the take."""
    folder = ("cars/normal_engine_idle", "gears/good", "propellers/p0001")[random.integers(3)]
    paths = np.array_split(np.array(sorted((DATA / folder).iterdir())), 2)[held_out]
    samples = read(random.choice(paths))
    return unit_rms(np.resize(np.r_[samples, samples[::-1]], FRAMES))


def unrelated(random, held_out):
    """A dog, a siren or the like, in cabin noise."""
    paths = sorted((DATA / "other-sounds").glob("*.flac"))[held_out::2]
    return unit_rms(sum(in_cabin(read(random.choice(paths)), random, held_out)))


def in_cabin(sound, random, held_out):
    """The sound's loudest 20 ms are 0 to 10 dB over the cabin's unweighted level."""
    sound = np.resize(sound, FRAMES)
    peak = np.sqrt(np.square(sound).reshape(-1, RATE // 50).mean(axis=1).max())
    return sound / peak * 10 ** (random.uniform(0, 10) / 20), cabin(random, held_out)


def beside(other, leak=0.0):
    """A scene: the sound in cabin noise, and a louder microphone that hears `other`."""

    def scene(sound, random, held_out):
        sound, noise = in_cabin(sound, random, held_out)
        near = sound + noise
        return [near, LOUDER * near.std() * other(random, held_out) + leak * sound]

    return scene


def steady(other):
    """A scene: the sound as it was recorded, and a louder microphone that hears `other`."""

    def scene(sound, random, held_out):
        return [sound, LOUDER * sound.std() * other(random, held_out)[: len(sound)]]

    return scene


def room(sound, random, held_out):
    """Four microphones of a line, each with its own noise. The farthest is beside a machine."""
    responses = read(random.choice(sorted((DATA / "responses").glob("*.wav"))))[:, [0, 10, 21, 31]]
    responses = responses[:, np.argsort(-np.square(responses).sum(axis=0))]
    heard = fftconvolve(np.resize(sound, FRAMES)[:, None], responses, axes=0)[:FRAMES]
    near, noise = in_cabin(heard[:, 0], random, held_out)
    gain = near.std() / heard[:, 0].std()
    channels = [near + noise, *(gain * each + cabin(random, held_out) for each in heard.T[1:])]
    channels[3] = channels[3] + LOUDER * channels[0].std() * machine(random, held_out)
    return channels


SCENES = {
    "cabin noise": beside(cabin),
    "a machine": beside(machine),
    "a machine and some of the fault": beside(machine, leak=0.5),
    "an unrelated sound": beside(unrelated),
    "a room": room,
}


def mixed(clips, scene, folder, held_out=True):
    """The takes, with their channels in any order, and each on the channel nearest its sound."""
    random, takes, nearest = np.random.default_rng(held_out), [], []
    folder.mkdir(parents=True, exist_ok=True)
    for index, clip in enumerate(clips):
        channels = np.column_stack(scene(read(clip.path), random, int(held_out)))
        order, path = random.permutation(channels.shape[1]), folder / f"{index}.wav"
        soundfile.write(path, 0.9 * channels[:, order] / np.abs(channels).max(), RATE, "PCM_24")
        takes.append(replace(clip, path=path))
        nearest.append(replace(clip, path=path, channel=f"Channel {order.argmin() + 1}"))
    return takes, nearest
