"""Voiced and whispered speech from a source-filter model, on two devices, and babble."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workbench.audio.labels import Region, write_labels
from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.engine.demo.synthesis import filtered, rms, write_manifest, write_take

RATE_HZ = 8000
SPEAKERS = 8
TAKE_S = 2.5
MODES = ("voiced", "voiced", "whisper") * 2  # of each speaker's takes
NOISE_TAKES = 12
# The first three formants of five vowels in a tract of average length.
VOWELS_HZ = np.array(
    [(730, 1090, 2440), (530, 1840, 2480), (270, 2290, 3010), (570, 840, 2410), (300, 870, 2240)]
)
TURNS = (
    (0, "voiced"),
    (5, "whisper"),
    (3, "voiced"),
    (0, "whisper"),
    (6, "voiced"),
    (2, "whisper"),
)


@dataclass(frozen=True, eq=False)
class Voice:
    """A speaker's pitch, formants [vowels, 4] and the corner of the glottal spectrum."""

    pitch_hz: float
    formants_hz: Array
    corner_hz: float


def make_voice(number: int) -> Voice:
    """Odd numbers have the higher pitch and the shorter tract."""
    rng, high = np.random.default_rng([1, number]), number % 2
    formants_hz = np.column_stack([VOWELS_HZ, np.full(len(VOWELS_HZ), 3400)])
    shape = (0.95 + 0.12 * high) * rng.lognormal(0, 0.035, 4)
    accent = rng.lognormal(0, 0.025, formants_hz.shape)
    pitch_hz = (115 + 85 * high) * rng.lognormal(0, 0.1)
    return Voice(pitch_hz, formants_hz * shape * accent, 400 * rng.lognormal(0, 0.3))


def speech(voice: Voice, mode: str, duration_s: float, rng: np.random.Generator) -> Array:
    """Syllables at a natural pace, of unit RMS."""
    count, syllables = round(duration_s * RATE_HZ), list[Array]()
    while sum(map(len, syllables)) < count:
        syllable = _syllable(voice, mode == "whisper", rng)
        syllables += [syllable, np.zeros(round(rng.uniform(0.01, 0.06) * RATE_HZ))]
    sound = np.concatenate(syllables)[:count]
    return sound / rms(sound)


def _syllable(voice: Voice, whispered: bool, rng: np.random.Generator) -> Array:
    count = 256 * int(rng.integers(4, 9))
    source = rng.standard_normal(count)
    formants_hz = rng.choice(voice.formants_hz) * rng.lognormal(0, 0.03, 4)
    widths_hz, corner_hz = np.array([70.0, 100, 140, 220]), voice.corner_hz
    if whispered:  # an open glottis raises and damps the lower formants, and flattens the tilt
        formants_hz[:2] += 150, 80
        widths_hz, corner_hz = 1.8 * widths_hz, 2500
    else:
        first_hz, last_hz = voice.pitch_hz * rng.lognormal(0, 0.08, 2)
        pitch_hz = np.linspace(first_hz, last_hz, count)
        source = np.diff(np.floor(np.cumsum(pitch_hz) / RATE_HZ), prepend=0) + 0.01 * source

    def tract(f: Array) -> Array:
        radius = np.exp(-np.pi * widths_hz / RATE_HZ)
        delay = np.exp(-2j * np.pi * f[:, None] / RATE_HZ)
        poles = 1 - 2 * radius * np.cos(2 * np.pi * formants_hz / RATE_HZ) * delay
        glottis_and_lips = 1j * f / (100 + 1j * f) / (1 + 1j * f / corner_hz)
        return glottis_and_lips / np.prod(poles + (radius * delay) ** 2, axis=1)

    sound = filtered(source, RATE_HZ, tract) * np.hanning(count) ** 0.5
    return sound / rms(sound) * rng.lognormal(0, 0.3)


def babble(duration_s: float, rng: np.random.Generator) -> Array:
    """A crowd of other speakers in a reverberant room, of unit RMS."""
    crowd = sum(speech(make_voice(100 + n), "voiced", duration_s, rng) for n in range(10))
    room = rng.standard_normal(RATE_HZ // 2) * np.exp(-np.linspace(0, 7, RATE_HZ // 2))
    count = round(duration_s * RATE_HZ)
    sound = filtered(np.asarray(crowd), RATE_HZ, lambda _: np.fft.rfft(room, count))
    return sound / rms(sound)


def through_phone(sound: Array, rng: np.random.Generator) -> Array:
    """The telephone band, a handset's resonance, and line noise."""

    def handset(f: Array) -> Array:
        band = (f / 300) ** 2 / np.sqrt(1 + (f / 300) ** 4) / np.sqrt(1 + (f / 3300) ** 16)
        return band * (0.5 + 2.5 * np.exp(-(((f - 1700) / 600) ** 2)))

    return filtered(sound, RATE_HZ, handset) + 0.01 * rng.standard_normal(len(sound))


def make(folder: Path, progress: Progress = SILENT) -> None:
    """Takes labelled by speaker and by `mode`, then a conversation and babble with no labels."""
    rng, rows = np.random.default_rng(0), []
    crowd = babble(40, rng)

    def background(duration_s: float) -> Array:
        count = round(duration_s * RATE_HZ)
        return 0.1 * np.roll(crowd, rng.integers(len(crowd)))[:count]

    def record(name: str, sound: Array, **columns: str) -> None:
        write_take(folder / name, 0.05 * sound, RATE_HZ)
        rows.append({"file": name, **columns})

    takes = [(n, take, mode) for n in range(SPEAKERS) for take, mode in enumerate(MODES)]
    takes += [(-1, take, "noise") for take in range(NOISE_TAKES)]
    for number, take, mode in progress.each(takes, "Synthesising"):
        label, sound = "" if mode == "noise" else _speaker(number), background(TAKE_S)
        if label:
            sound += rng.lognormal(0, 0.3) * speech(make_voice(number), mode, TAKE_S, rng)
        group, fold = f"{label or mode} take {take + 1}", str(take // 3 % 2 + 1)
        for condition, heard in {"direct": sound, "phone": through_phone(sound, rng)}.items():
            columns = {"label": label, "group": group, "condition": condition, "fold": fold}
            record(
                f"synthetic {label or mode} {condition} {take + 1}.wav", heard, **columns, mode=mode
            )

    conversation, turns = background(1.5 + 5 * len(TURNS)), []
    for index, (number, mode) in enumerate(TURNS):
        start_s = 1.5 + 5 * index
        turn = speech(make_voice(number), mode, 3.5, rng)
        conversation[round(start_s * RATE_HZ) :][: len(turn)] += turn
        turns.append(Region(start_s, start_s + 3.5, f"{mode}: {_speaker(number)}"))
    record("synthetic conversation.wav", conversation)
    write_labels(folder / "synthetic conversation.txt", turns, "audacity")
    record("synthetic babble.wav", babble(15, rng))
    write_manifest(folder, rows)


def _speaker(number: int) -> str:
    return f"speaker {number + 1}"
