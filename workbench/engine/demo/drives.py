"""One car, driven before and after a repair, with five microphones, an accelerometer and a tacho.

The repair cures a knock and a buzz, eases a squeak, misses a second knock, and leaves a clip
loose. The second drive is too slow to show whether the click at high speed is still there.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr

from workbench.audio.labels import Region, write_labels
from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import ChannelSetup, Setup
from workbench.engine.demo import road_test, voices
from workbench.engine.demo.faults import Fault
from workbench.engine.demo.road_test import DRIVE_S, PULSES_PER_REV, VEHICLE, Route
from workbench.engine.demo.synthesis import filtered, resonances, rms, write_manifest, write_take
from workbench.project.setup_file import save_setup

Point = tuple[float, float, float]

RATE_HZ = 24_000
SIDES = ("before", "after")
SETUP_FILE = "synthetic car set-up.toml"
PA_PER_FS, G_PER_FS = 3.0, 5.0
MICROPHONES_M: dict[str, Point] = {
    "Driver": (0.05, 0.5, 0.92),
    "Passenger": (0.05, -0.5, 0.92),
    "Console": (0.7, 0.0, 0.35),
    "Rear left": (-1.05, 0.5, 0.88),
    "Rear right": (-0.7, -0.5, 0.3),
}
STRUT, STRUT_M = "Strut", (-1.45, -0.45, 0.45)
SETUP = Setup(
    (
        *(
            ChannelSetup(number, name, "microphone", "Pa", PA_PER_FS, position_m=at)
            for number, (name, at) in enumerate(MICROPHONES_M.items(), 1)
        ),
        ChannelSetup(6, STRUT, "vibration", "g", G_PER_FS, position_m=STRUT_M),
        ChannelSetup(7, "Crank", "tacho", pulses_per_rev=PULSES_PER_REV),
    ),
    vehicle=VEHICLE,
)
_SLOWER = ((0, 22, 2), (9, 52, 2), (9.6, 52, 3), (36, 84, 3), (47, 84, 3), (72, 50, 3))
ROUTES: tuple[Route, Route] = (road_test.ROUTE, (*_SLOWER, *road_test.ROUTE[-3:]))
TALK_S = (77.0, 82.0)  # when each drive's remark starts
_CABIN_M = np.array([(-1.7, -0.85, 0.0), (1.25, 0.85, 1.15)])
_SOUND_M_S, _REFLECTED, _DECAY_S = 343.0, 0.4, 0.012
_BED, _RESPONSE = 1 << 19, 2048  # samples of the noise that is repeated, and of an echo
_NOISE = 0.03


@dataclass(frozen=True)
class Source:
    """A part that sounds so many times, and at such a size, in each drive."""

    sound: Fault
    position_m: Point
    counts: tuple[int, int]
    sizes: tuple[float, float]  # its RMS at a metre, as a share of the noise at a cruise
    length_s: float = 0.06
    from_kmh: float = 0.0
    on_strut: bool = False


_KNOCK = Fault((380, 620, 950, 1400, 2100), 0.06, 0.6, 10)
_SQUEAK = Fault((950, 1800, 2900, 4300, 6400), 0.045, 0.18, 2.6, 520)
_CLICK = Fault((3100, 4700, 6300, 8400), 0.03, 0.05, 15)
_CLIP = Fault((1500, 2500, 3900, 5600, 7300), 0.02, 0.1, 40)
_TRIM = Fault((1300, 1900, 2700, 3600, 5000), 0.07, 0.15, 0)
SOURCES = {
    "strut knock": Source(_KNOCK, (-1.35, -0.62, 0.55), (15, 0), (3.2, 0), on_strut=True),
    "door knock": Source(_KNOCK, (0.5, 0.78, 0.45), (11, 11), (1.7, 1.7)),
    "shelf squeak": Source(_SQUEAK, (-1.4, 0.3, 0.75), (11, 11), (0.9, 0.3), 0.3),
    "sunroof click": Source(_CLICK, (-0.3, 0.1, 1.1), (9, 0), (0.7, 0), 0.02, from_kmh=92),
    "loose clip": Source(_CLIP, (-0.35, -0.78, 0.5), (0, 12), (0, 0.45), 0.15),
}
BUZZ, BUZZ_M = "glovebox buzz", (0.9, -0.45, 0.5)


def drive_name(side: str) -> str:
    return f"synthetic drive {side}.wav"


def answers_name(side: str) -> str:
    return f"synthetic drive {side}, hidden faults.txt"


def _responses(source_m: Point, rng: np.random.Generator) -> Array:
    """[microphones, samples]: the direct sound, one echo from each wall, and a diffuse tail."""
    images = np.tile(source_m, (7, 1))
    for wall in range(6):
        images[wall + 1, wall % 3] = 2 * _CABIN_M[wall // 3, wall % 3] - source_m[wall % 3]
    away_m = np.linalg.norm(np.array([*MICROPHONES_M.values()])[:, None] - images, axis=2)
    gains = np.append(1, np.full(6, _REFLECTED)) / away_m
    late = np.arange(_RESPONSE) - (away_m / _SOUND_M_S * RATE_HZ)[..., None] - 8
    early = np.einsum("mi,mis->ms", gains, np.sinc(late) * (np.abs(late) < 8))
    after_s = late[:, 0] / RATE_HZ - 0.003
    tail = rng.standard_normal(early.shape) * np.exp(-np.abs(after_s) / _DECAY_S) * (after_s > 0)
    return np.asarray(early + 0.6 * tail / np.linalg.norm(tail, axis=1, keepdims=True))


def _add(drive: Array, start_s: float, sound: Array, responses: Array) -> None:
    """A sound as each of the first sensors hears it."""
    count = 1 << (len(sound) + _RESPONSE).bit_length()
    heard = np.fft.irfft(np.fft.rfft(sound, count) * np.fft.rfft(responses, count))
    part = drive[: len(responses), round(start_s * RATE_HZ) :][:, : len(sound) + _RESPONSE]
    part += heard[:, : part.shape[1]]


def _struck(fault: Fault, force: Array) -> Array:
    modes_hz, corner_hz = np.array(fault.modes_hz, dtype=float), 500 / fault.contact_ms
    body = resonances(modes_hz, fault.damping, np.ones(len(modes_hz)))
    padded = np.pad(force, (0, -(len(force) + _RESPONSE) % 4096 + _RESPONSE))
    return filtered(padded, RATE_HZ, lambda f: body(f) / (1 + 1j * f / corner_hz))


def _event(source: Source, rng: np.random.Generator) -> Array:
    """One sounding, of unit RMS over its length."""
    count = round(source.length_s * RATE_HZ)
    force = np.zeros(count)
    if source.sound.slip_hz:
        slip_hz = source.sound.slip_hz * rng.lognormal(0, 0.05) * np.linspace(0.9, 1.15, count)
        slips = np.diff(np.floor(np.cumsum(slip_hz) / RATE_HZ), prepend=0)
        force = (slips + 0.04 * rng.standard_normal(count)) * np.hanning(count) ** 0.5
    else:  # a blow, and a rebound about every 20 ms
        blows = np.cumsum(np.append(0, rng.uniform(0.014, 0.026, 9) * RATE_HZ)).astype(int)
        blows = blows[blows < 0.7 * count]
        force[blows] = 0.3 ** (blows / (0.3 * count))
    sound = _struck(source.sound, force)
    return sound / rms(sound[:count])


def _background(rng: np.random.Generator, speed_kmh: Array, rpm: Array) -> Array:
    """[sensors, samples]. Each sensor hears another stretch of one road and one wind."""
    pace = road_test.pace(speed_kmh).astype(np.float32)
    beds = np.array(road_test.road_and_wind(rng, _BED, RATE_HZ), np.float32) * _NOISE
    engine = _NOISE * road_test.engine_sound(rng, rpm, RATE_HZ).astype(np.float32)
    drive = np.zeros((len(MICROPHONES_M) + 1, len(rpm)), np.float32)
    for at, heard in enumerate(drive):
        road, wind = (
            np.resize(np.roll(bed, step * at), len(rpm))
            for bed, step in zip(beds, (_BED // 7, _BED // 11), strict=True)
        )
        heard[:] = pace * (road + pace * wind) + rng.uniform(0.6, 1) * engine
    drive[-1] *= 0.4  # the accelerometer
    return drive


def _times_s(side: int, rng: np.random.Generator) -> dict[str, Array]:
    """When each source sounds: never two at once, and never during the talk."""
    free_s = np.arange(2, DRIVE_S - 1.5, 1.1)
    free_s = free_s[(free_s < TALK_S[side] - 1.5) | (free_s > TALK_S[side] + 4)]
    times_s = {}
    for name, source in sorted(SOURCES.items(), key=lambda each: -each[1].from_kmh):
        allowed_s = free_s[road_test.motion(free_s, ROUTES[side])[0] > source.from_kmh]
        shares = np.array_split(allowed_s, source.counts[side]) if source.counts[side] else []
        times_s[name] = np.array([rng.choice(share) for share in shares])
        free_s = np.setdiff1d(free_s, times_s[name])
    return times_s


def _drive(side: int, progress: Progress) -> tuple[Array, list[Region]]:
    rng, cabin = np.random.default_rng([side, 1]), np.random.default_rng(0)
    speed_kmh, rpm = road_test.motion(np.arange(round(DRIVE_S * RATE_HZ)) / RATE_HZ, ROUTES[side])
    drive, times_s, hidden = _background(rng, speed_kmh, rpm), _times_s(side, rng), []
    for name, source in progress.each(SOURCES.items(), "Synthesising"):
        # Through steel, a blow reaches the accelerometer at once.
        responses = np.vstack([_responses(source.position_m, cabin), np.zeros(_RESPONSE)])
        responses[-1, 9] = 2 * source.on_strut
        for start_s in (times_s[name] + rng.uniform(0, 0.25, len(times_s[name]))).tolist():
            size = _NOISE * source.sizes[side] * rng.lognormal(0, 0.15)
            _add(drive, start_s, 0.25 * size * _event(source, rng), responses)
            hidden.append(Region(start_s, start_s + source.length_s, name))
    blows, responses = road_test.buzz_blows(rpm, RATE_HZ), _responses(BUZZ_M, cabin)
    for start_s, end_s in road_test.buzz_spans(rpm, RATE_HZ) if side == 0 else ():
        force = blows[round(start_s * RATE_HZ) : round(end_s * RATE_HZ)]
        sound = _struck(_TRIM, force * rng.lognormal(0, 0.12, len(force)))
        _add(drive, start_s, 0.07 * _NOISE * sound / rms(sound), responses)
        hidden.append(Region(start_s, end_s, BUZZ))
    talk = soxr.resample(voices.speech(voices.make_voice(0), "voiced", 2.5, rng), 8000, RATE_HZ)
    _add(drive, TALK_S[side], 0.2 * _NOISE * talk, _responses((0.2, 0.3, 0.82), cabin))
    hidden.append(Region(TALK_S[side], TALK_S[side] + 2.5, "talk"))
    return np.vstack([drive, road_test.tacho(rng, rpm, RATE_HZ).astype(np.float32)]).T, hidden


def make(folder: Path, progress: Progress = SILENT) -> None:
    """The two drives with their logs and set-up, and label files of what they hide."""
    for side, name in enumerate(SIDES):
        samples, hidden = _drive(side, progress.part(side / 2, (side + 1) / 2))
        write_take(path := folder / drive_name(name), samples, RATE_HZ)
        road_test.write_log(path.with_suffix(".log.csv"), np.random.default_rng(side), ROUTES[side])
        write_labels(
            folder / answers_name(name), sorted(hidden, key=lambda r: r.start_s), "audacity"
        )
    save_setup(SETUP, folder / SETUP_FILE)
    write_manifest(folder, [{"file": drive_name(name), "setup": SETUP_FILE} for name in SIDES])
