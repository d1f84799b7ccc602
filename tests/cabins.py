"""Seeded drives before and after a repair, with their set-up, log and truth.

`scene("office", seed)` passes real sounds through the measured responses, and
`scene("cabin", seed)` through a simulated cabin, which needs pyroomacoustics. Both need ../shared.
`tiny` needs neither.
"""

import hashlib
import json
import tempfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import soundfile
import soxr
from filelock import FileLock
from scipy.signal import lfilter, oaconvolve

from tests.benchmarks.mixes import a_power
from tests.engines import road_noise, tacho_pulses, turns_of
from tests.shared import SHARED
from workbench.core.clip import Clip
from workbench.core.setup import ChannelSetup, Setup
from workbench.core.signals import Signal
from workbench.engine.demo.synthesis import filtered, resonances, shaped_noise
from workbench.project.setup_file import save_setup

DATA = SHARED / "data"
RATE, SECONDS, SOUND_M_S = 16_000, 120, 343.0
KINDS = ("office", "cabin")
VERDICTS = {"A": "gone", "B": "same", "C": "better", "D": "untested", "buzz": "gone"}
REPAIR_DB = {"A": -np.inf, "C": -10, "buzz": -np.inf}
D_ABOVE_KMH = 92
CABIN_M, CORNER_M = np.array([2.7, 1.5, 1.2]), np.array([-1.55, -0.75, 0.0])
# Where microphones are fixed, as shares of the cabin. Any first four are not in one plane.
MOUNTS = [
    *((0.85, 0.85, 0.85), (0.85, 0.2, 0.3), (0.2, 0.15, 0.85), (0.15, 0.8, 0.3)),
    *((0.55, 0.2, 0.8), (0.5, 0.6, 0.2), (0.3, 0.8, 0.8), (0.15, 0.25, 0.3)),
]
_VERSION = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
KEPT = Path(tempfile.gettempdir()) / "scratch" / f"cabins-{_VERSION}"


@dataclass(frozen=True)
class Drive:
    clip: Clip  # with its set-up. Its log lies beside it
    sounds: list  # (source, start_s, end_s), in order of time

    def sources_of(self, events):
        """The source of each event that a scan found, or None."""

        def source(event):
            near = [
                name
                for name, start_s, end_s in self.sounds
                if start_s - 0.1 < event.end_s and event.start_s < end_s + 0.1
            ]
            if event.is_long:
                return "buzz" if "buzz" in near else next(iter(near), None)
            return next((name for name in near if name != "buzz"), None)

        return [source(event) for event in events]


def error_m(position_m, truth_m, microphones_m):
    """How far off a position is. For a line along y, only y and the distance from it count."""
    if position_m is None:
        return np.inf
    if np.ptp(np.asarray(microphones_m)[:, [0, 2]], axis=0).any():
        return float(np.linalg.norm(np.subtract(position_m, truth_m)))
    (x, y, z), (true_x, true_y, true_z) = position_m, truth_m
    return float(np.hypot(np.hypot(x, z) - np.hypot(true_x, true_z), y - true_y))


class Scene:
    """One car. A and B are the same sound in two places, and D sounds only above 92 km/h.

    `after` is 2 dB louder, stays under 82 km/h, and has the `VERDICTS`. `again` is another drive
    of the unrepaired car. Every third seed logs the rpm in place of a tacho. A cabin of an odd seed
    has an accelerometer on A's part, and all cabins' stated positions are wrong by about 1 cm.
    """

    def __init__(self, kind, seed):
        self.kind, self.seed, self.folder = kind, seed, KEPT / f"{kind}-{seed}"
        rng = self._rng(0)
        self.places_m, self.microphones_m, self._responses = (
            _office(rng) if kind == "office" else _cabin(rng)
        )
        low_rpm = 100 * int(rng.integers(23, 29))
        self.buzz_rpm = (low_rpm, low_rpm + 600)
        self.has_tacho, self.has_accelerometer = seed % 3 != 2, kind == "cabin" and seed % 2 == 1
        stated_m = self.microphones_m + rng.normal(
            0, 0.01 * (kind == "cabin"), self.microphones_m.shape
        )
        rows = _microphones(stated_m.round(3))
        if self.has_accelerometer:
            place_m = tuple(self.places_m["A"].round(2).tolist())
            rows += [ChannelSetup(len(rows) + 1, "Strut", "vibration", "g", 10, None, place_m)]
        if self.has_tacho:
            rows += [ChannelSetup(len(rows) + 1, "Crank", "tacho", pulses_per_rev=2)]
        self.setup = Setup(tuple(rows))

    before = property(lambda self: self._drive("before"))
    after = property(lambda self: self._drive("after"))
    again = property(lambda self: self._drive("again"))

    def allowed_m(self, source):
        """How far off its position may be: twice as far for a dull sound."""
        if source not in self._takes:
            return 0.15
        power = np.abs(np.fft.rfft(np.diff(self._takes[source][0]), RATE)) ** 2
        return 0.3 if power[:1500].sum() > power[1500:].sum() else 0.15

    def error_m(self, source, position_m):
        return error_m(position_m, self.places_m[source], self.microphones_m)

    def _rng(self, part):
        return np.random.default_rng([KINDS.index(self.kind), self.seed, part])

    @cached_property
    def _takes(self):
        """Some half seconds of one recording for each source."""
        rng = self._rng(1)

        def one_of(*folders):
            folder = DATA / rng.choice(folders)
            return _excerpts(rng.choice(sorted(folder.glob("*.flac"))))

        twin = one_of("knocks/knock", "knocks/knock", "knocks/can_opening", "knocks/keyboard")
        rubbing = one_of("knocks/creak", "knocks/hand_saw", "knocks/brushing", "other-sounds")
        click = one_of("knocks/mouse_click", "knocks/clock_tick")
        return {"A": twin, "B": twin, "C": rubbing, "D": click}

    def _drive(self, name):
        path, truth = self.folder / f"{name}.wav", self.folder / f"{name}.truth.json"
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "lock"):
            if not truth.exists():
                truth.write_text(json.dumps(self._record(name, path)))
        return Drive(Clip(path, setup=self.setup), json.loads(truth.read_text()))

    def _record(self, name, path):
        rng, car = self._rng(2 + ("before", "after", "again").index(name)), self._rng(5)
        is_after, count, responses = name == "after", RATE * SECONDS, self._responses()
        speed, rpm = _route(rng, 82 if is_after else rng.uniform(102, 112), np.mean(self.buzz_rpm))
        times_s, turns = np.arange(count) / RATE, turns_of(rpm, RATE)
        air = _noise(car, rng, len(self.microphones_m), turns, responses.get("wheel"))
        air *= (speed.at(times_s)[:, None] / 70) ** 0.25 * 10 ** (0.1 * is_after)
        strut = rng.normal(size=count) + 3 * road_noise(count, rng.integers(1 << 30))
        twin_db = car.uniform(6, 10)
        levels_db = {"A": twin_db, "B": twin_db - 1, "C": 14, "D": 6, "talk": 14, "buzz": -2}
        sounds = []

        def add(source, sound, start_s, window_s=0.02):
            """Its level is that of its loudest moment and microphone, re the noise at 70 km/h."""
            level_db = levels_db[source] + rng.uniform(-1.5, 1.5)
            if np.isfinite(level_db := level_db + (REPAIR_DB.get(source, 0) if is_after else 0)):
                heard = oaconvolve(sound[:, None], responses[source], axes=0)
                best = heard[:RATE, heard.std(axis=0).argmax()]
                gain = 10 ** (level_db / 20) / np.sqrt(_powers(best, window_s).max())
                at = round(start_s * RATE)
                air[at : at + len(heard)] += gain * heard[: count - at]
                if source == "A":
                    ringing = lfilter([1], [1, -1.7, 0.9], sound)
                    strut[at : at + len(sound)] += 60 * ringing / np.abs(ringing).max()
                sounds.append((source, round(start_s, 3), round(start_s + len(sound) / RATE, 3)))

        modes = resonances(car.uniform([900, 2200], [2200, 5000]), 0.05, car.uniform(0.4, 1, 2))
        is_on = np.abs(rpm.at(times_s) - np.mean(self.buzz_rpm)) < 300
        for first, stop in np.flatnonzero(np.diff(np.r_[0, is_on, 0])).reshape(-1, 2):
            if stop - first > RATE:  # not in a change of gear
                blows = np.diff(np.floor(2 * turns[first:stop])) * rng.uniform(
                    0.6, 1, stop - first - 1
                )
                blows = oaconvolve(blows, rng.normal(size=24) * np.exp(-np.arange(24) / 6))
                add("buzz", filtered(blows, RATE, modes), first / RATE, 0.5)
        speaker = car.choice(sorted((DATA / "speakers").glob("s*")))
        start_s, talks_s, turn = 1.5, list(rng.uniform([10, 45, 85], [30, 65, 105])), 0
        while start_s < SECONDS - 2:
            if talks_s and start_s > talks_s[0]:
                talks_s.pop(0)
                words = _read(speaker / f"direct-{len(talks_s)}.flac")[: round(2.5 * RATE)]
                add("talk", _faded(words), start_s)
                start_s += 4.5
                continue
            is_fast = speed.at(np.array([start_s]))[0] > D_ABOVE_KMH
            source = "D" if is_fast and sounds[-1][0] != "D" else "ABC"[(turn := turn + 1) % 3]
            take = self._takes[source][rng.integers(len(self._takes[source]))]
            add(source, soxr.resample(take, RATE, RATE * rng.uniform(0.98, 1.02)), start_s)
            start_s += rng.uniform(1.6, 2.4)

        channels = [*air.T * 0.004, *[strut * 0.003] * self.has_accelerometer]
        if self.has_tacho:
            channels.append(0.5 * tacho_pulses(rpm, RATE, 2, lost=0.0003, seed=self.seed))
        soundfile.write(path, np.column_stack(channels), RATE, "PCM_16")
        log_s = np.cumsum(rng.uniform(0.08, 0.2, 7 * SECONDS + 40))
        log_s = log_s[log_s < SECONDS]
        log = {"time_s": log_s, "speed_kmh": speed.at(log_s)}
        log |= {} if self.has_tacho else {"rpm": rpm.at(log_s)}
        table = np.column_stack([*log.values()])
        np.savetxt(
            path.with_suffix(".log.csv"), table, "%.3f", ",", header=",".join(log), comments=""
        )
        if not (self.folder / "setup.toml").exists():
            save_setup(self.setup, self.folder / "setup.toml")
        return sorted(sounds, key=lambda each: each[1])


scene = cache(Scene)


def _microphones(positions_m):
    return [
        ChannelSetup(number, f"Mic {number}", "microphone", "Pa", 20, position_m=tuple(each))
        for number, each in enumerate(np.asarray(positions_m, float).tolist(), 1)
    ]


def _read(path):
    samples, rate = soundfile.read(path)
    return soxr.resample(samples, rate, RATE)


def _faded(samples):
    return samples * np.minimum(1, 30 * np.hanning(len(samples)) ** 0.5)


def _powers(samples, window_s):
    """The A-weighted power in a moving window."""
    total, count = np.cumsum(a_power(samples, RATE)), round(window_s * RATE)
    return (total[count:] - total[:-count]) / count


def _excerpts(path):
    """Up to three half seconds, each around a moment that is nearly the recording's loudest."""
    samples = np.pad(_read(path), RATE // 2)
    powers, found = _powers(samples, 0.02), []
    least = powers.max() / 3
    while len(found) < 3 and powers.max() > least:
        peak = powers.argmax()
        found.append(_faded(samples[peak - RATE // 10 :][: RATE // 2]))
        powers[max(peak - RATE // 2, 0) : peak + RATE // 2] = 0
    return found


def _route(rng, top_kmh, dwell_rpm):
    """Speed and rpm: up through the buzz, with a stay in it, to the top speed, and down again."""
    knots_s = np.array([0, 28, 44, 60, 96, 110, SECONDS]) + np.r_[0, rng.uniform(-3, 3, 5), 0]
    speeds_kmh = [35, dwell_rpm / 44 - 2, dwell_rpm / 44 + 2, top_kmh, top_kmh - 4, 48, 42]
    times_s = np.linspace(0, SECONDS, 20 * SECONDS + 1)
    speed_kmh = np.interp(times_s, knots_s, speeds_kmh)
    ratios = np.convolve(
        np.pad(np.where(speed_kmh > 85, 20, 44), 4, "edge"), np.ones(9) / 9, "valid"
    )
    return Signal(times_s, speed_kmh), Signal(times_s, speed_kmh * ratios)


def _noise(car, rng, microphones, turns, from_wheel):
    """Real or synthetic road noise with an A-weighted power of 1, and an engine."""
    count, is_real, tilt = len(turns), car.random() < 0.6, car.uniform(-0.2, 0.4)
    if is_real:
        loop = _read(DATA / "drive/background.flac")[::-1][: 56 * RATE]
    else:
        loop = shaped_noise(rng, 56 * RATE, RATE, lambda f: f / (f + 25) / (1 + f / 110) ** 1.5)
    loop = filtered(loop, RATE, lambda f: (1 + f / 300) ** tilt)
    loop /= np.sqrt(a_power(loop[: 8 * RATE], RATE).mean())
    loop = np.r_[loop, loop[::-1]].astype(np.float32)
    starts = (np.arange(microphones) + rng.uniform(0, 0.5, microphones)) * len(loop) / microphones
    noise = np.column_stack([np.resize(np.roll(loop, int(at)), count) for at in starts])
    if from_wheel is not None:  # a part of the noise has a place of its own
        tyre = road_noise(count, rng.integers(1 << 30)).astype(np.float32)
        tyre = oaconvolve(tyre[:, None], from_wheel.astype(np.float32), axes=0)[:count]
        noise = 0.9 * noise + 0.4 * tyre / np.sqrt(a_power(tyre[:RATE, 0], RATE).mean())
    for order in (2, 4, 6):
        angles = (2 * np.pi * (order * turns % 1)).astype(np.float32)[:, None]
        noise += 4 / order**1.5 * np.sin(angles + car.uniform(0, 2, microphones).astype(np.float32))
    return noise


def _office(rng):
    """Four microphones of the measured line, and its six places in any order."""
    rows = np.loadtxt(DATA / "responses/places.csv", str, delimiter=",", skiprows=1)
    chosen = np.array([0, 9, 19, 29]) + rng.integers(3, size=4)
    while True:
        named = dict(zip([*VERDICTS, "talk"], rng.permutation(rows), strict=True))
        places_m = {name: np.array([*map(float, row[1:]), 0]) for name, row in named.items()}
        if abs(places_m["A"][1] - places_m["B"][1]) > 0.3:
            break

    def responses():
        return {name: _read(DATA / "responses" / row[0])[:, chosen] for name, row in named.items()}

    return places_m, np.outer(0.03 * chosen, (0, 1, 0)), responses


def _cabin(rng):
    """Four, six or eight microphones in a box with glass and trim. Faults are near its walls."""
    size_m = CABIN_M * rng.uniform(0.92, 1.08, 3)
    mounts = np.array(MOUNTS[: rng.choice([4, 6, 8])])
    microphones_m = (mounts + rng.uniform(-0.05, 0.05, mounts.shape)) * size_m
    places_m = {"talk": size_m * (0.6, 0.7, 0.72), "wheel": size_m * (0.95, 0.08, 0.05)}
    while len(places_m) < 2 + len(VERDICTS):
        place_m, axis, gap_m = (
            rng.uniform(0.1, 0.9, 3) * size_m,
            rng.integers(3),
            rng.uniform(0.03, 0.2),
        )
        place_m[axis] = rng.choice([gap_m, size_m[axis] - gap_m])
        if min(np.linalg.norm(place_m - each) for each in places_m.values()) > 0.5:
            places_m[[*VERDICTS][len(places_m) - 2]] = place_m
    absorbed = rng.uniform(0.25, 0.45, 4).tolist() + rng.uniform(0.5, 0.75, 2).tolist()

    @cache
    def responses():
        import pyroomacoustics as pra

        walls = ("west", "east", "south", "north", "floor", "ceiling")
        materials = pra.make_materials(**dict(zip(walls, absorbed, strict=True)))
        room = pra.ShoeBox(size_m, RATE, materials=materials, max_order=12)
        room.add_microphone_array(microphones_m.T)
        for each in places_m.values():
            room.add_source(each)
        room.compute_rir()
        skip = pra.constants.get("frac_delay_length") // 2  # the delay of its interpolation
        padded = [[np.pad(each, (0, RATE))[skip : RATE // 8] for each in row] for row in room.rir]
        return dict(zip(places_m, np.transpose(padded, (1, 2, 0)), strict=True))

    placed_m = {name: each + CORNER_M for name, each in places_m.items()}
    return placed_m, microphones_m + CORNER_M, responses


TINY_MICROPHONES_M = np.array(MOUNTS[:5]).round(2) * (2, 1.5, 1)
TINY_PLACES_M = {"A": (1.5, 1.2, 0.4), "B": (0.5, 0.4, 0.5), "C": (1.1, 0.7, 0.1)}


def free_field(sound, place_m, microphones_m, rate=RATE):
    """What each microphone hears [time, microphones], with no walls. End the sound in silence."""
    paths_m = np.linalg.norm(np.subtract(microphones_m, place_m), axis=1)
    turns = np.outer(np.fft.rfftfreq(len(sound), 1 / rate), paths_m / SOUND_M_S)
    spectra = np.fft.rfft(sound)[:, None] * np.exp(-2j * np.pi * turns) / paths_m
    return np.fft.irfft(spectra, len(sound), axis=0)


def tiny(path, sources="ABC" * 4, seed=0, microphones_m=TINY_MICROPHONES_M, rate=RATE):
    """A synthetic drive with a sound each 1.2 s, and none for a dash. A and B are one knock in two
    places, and C is a click. The last channel is an accelerometer on A's part."""
    rng, count = np.random.default_rng(seed), round((1.2 * len(sources) + 1) * rate)
    noises = [road_noise(count, [seed, each]) for each in range(len(microphones_m) + 1)]
    samples, sounds, times_s = 0.003 * np.column_stack(noises), [], np.arange(rate // 8) / rate
    for index, source in enumerate(sources):
        if source != "-":
            start_s = round(0.8 + 1.2 * index + rng.uniform(0, 0.1), 3)
            ring = resonances(np.array([4500.0 if source == "C" else 1200.0]), 0.25, np.ones(1))
            blow = rng.normal(size=len(times_s)) * np.exp(-times_s / 0.008) * (times_s > 0.002)
            sound = 0.06 * filtered(blow, rate, ring)
            part = samples[round(start_s * rate) :][: len(sound)]
            part[:, :-1] += free_field(sound, TINY_PLACES_M[source], microphones_m, rate)
            part[:, -1] += 6 * sound * (source == "A")
            sounds.append((source, start_s, start_s + 0.05))
    soundfile.write(path, samples, rate, "PCM_24")
    strut = ChannelSetup(len(microphones_m) + 1, "Strut", "vibration", "g", 10)
    return Drive(Clip(path, setup=Setup((*_microphones(microphones_m), strut))), sounds)
