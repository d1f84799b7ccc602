"""Buzzes, rattles and squeals that last so long that the running background takes them in.

Such a sound begins or ends with a step in some bands. So does another road or a blower, but those
only add smooth noise. The samples on both sides of each step tell which it is.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.events.bursts import EMPTY_DB, MOST_PROMINENT_DB, Burst
from workbench.dsp.events.character import Character
from workbench.dsp.events.texture import Texture, texture
from workbench.dsp.events.tiles import SILENT_POWER, Grid
from workbench.dsp.series import running_median, runs

STEP_FRAMES = 32  # levels are followed in steps of about a quarter of a second
SMOOTH_STEPS = 4  # on each side, so that a sound of a second leaves no trace
EDGE_STEPS = 6  # on each side of a step
EDGE_DB = 3.0
SHORTEST_STEPS = 10
HISS_STEPS = 16  # a shorter hiss is no blower, and is left to the search for bursts
HEARD_STEPS = 8  # of samples, for a texture
CHECK_STEPS = 40  # so often, a sound must show that it is still there
LOW_HZ = 600.0  # below it, the engine's orders come and go with the gear and the load
CHANGE_DB, FAULT_DB = 4.5, 6.0  # the least rises, in some band
WAVERS = 5  # times the background's change from step to step, which is large in babble
AUDIBLE_DB = 4.0  # over the level at which a band is masked
RESONANCE_DB, RESONANCE_BANDS = 8.0, 4

Reader = Callable[[int, int, int], Array]  # the samples of a row, from one step to another


@dataclass(frozen=True, eq=False)
class Lasting:
    """A long sound. Its burst's channel is a row of the levels."""

    burst: Burst
    shares: Array  # [channels, bands] of the power, that are the sound's
    excesses: Array  # [channels] its A-weighted power
    character: Character | None  # None for a stretch of another road, gear or blower
    spread_db: float  # between the quartiles of its level


def step_levels(power: Array) -> Array:
    """The mean power [channels, bands, steps] of each whole step."""
    steps = power.shape[2] // STEP_FRAMES
    return power[..., : steps * STEP_FRAMES].reshape(*power.shape[:2], steps, STEP_FRAMES).mean(3)


def find_lasting(levels: Array, grid: Grid, masking_db: float, read: Reader) -> list[Lasting]:
    """The long sounds in `levels` [channels, bands, steps]. One may be found twice."""
    steps = levels.shape[2]
    if steps < SHORTEST_STEPS + HEARD_STEPS // 2:
        return []
    forward = _Search(levels, grid, masking_db, read)
    found = list(forward.sounds([]))
    # A sound that swells slowly, or is there from the start, is found by its end.
    backward = _Search(
        levels[..., ::-1], grid, masking_db, lambda row, a, b: read(row, steps - b, steps - a)
    )
    known = [steps - each.burst.last // STEP_FRAMES for each in found if each.character]
    end = steps * STEP_FRAMES - 1
    for each in backward.sounds(known):
        old = each.burst
        burst = replace(old, first=end - old.last, last=end - old.first, peak=end - old.peak)
        found.append(replace(each, burst=burst))
    return found


def merged(sounds: list[Lasting]) -> list[Lasting]:
    """One sound for those that overlap, described by the longest."""
    kept: list[Lasting] = []
    for each in sorted(sounds, key=lambda sound: sound.burst.first):
        if kept and each.burst.first <= kept[-1].burst.last + STEP_FRAMES:
            before = kept.pop()
            longest = max(before, each, key=lambda sound: sound.burst.last - sound.burst.first)
            last = max(before.burst.last, each.burst.last)
            burst = replace(longest.burst, first=before.burst.first, last=last)
            each = replace(longest, burst=burst, shares=np.maximum(before.shares, each.shares))
        kept.append(each)
    return kept


def masked(power: Array, shares: Array) -> Array:
    """One channel's `power` [bands, frames] within a long sound, under a steady noise as loud as
    that sound's own peaks. A knock still stands out of it, and the blows of a rattle do not."""
    steps = np.arange(0, power.shape[1], 2 * STEP_FRAMES)
    peaks = np.quantile(np.maximum.reduceat(power, steps, axis=1), 0.6, axis=1)
    return power + (2 * shares * peaks).astype(power.dtype)[:, None]


def without_steps(bursts: list[Burst], changes: list[Lasting]) -> list[Burst]:
    """The bursts but for those that are only the edge of a change, where the background lags."""
    if not changes:
        return bursts
    edges = np.array([(each.burst.first, each.burst.last) for each in changes])
    rises_db = np.array([each.burst.prominence_db for each in changes])

    def is_step(burst: Burst) -> bool:
        near = (abs(edges - burst.peak) < 3 * STEP_FRAMES).any(axis=1)
        return bool((burst.prominence_db <= rises_db[near]).any())

    return [burst for burst in bursts if not is_step(burst)]


class _Search:
    """Follows each rise in level to its end, in one direction of time."""

    def __init__(self, levels: Array, grid: Grid, masking_db: float, read: Reader) -> None:
        self.grid, self.masking_db, self.read = grid, masking_db, read
        self.levels, self.steps = levels, levels.shape[2]
        self.high = grid.centres_hz >= min(LOW_HZ, grid.rate_hz / 8)
        tiles = np.isin(np.diff(grid.tiles)[:, 0], (2, 8)) & self.high[grid.tiles[:, 0]]
        self.weights = grid.weights[tiles]

    def sounds(self, known: list[int]) -> Iterator[Lasting]:
        """The sounds but for those that start at the `known` steps, the steepest rise first."""
        if not len(self.weights):
            return
        smooth = np.stack(
            [
                running_median(self._tiles_db(each), SMOOTH_STEPS, "symmetric")
                for each in self.levels
            ]
        ).reshape(-1, self.steps)
        padded = np.pad(smooth, ((0, 0), (EDGE_STEPS, EDGE_STEPS)), "edge")
        changes = padded[:, 2 * EDGE_STEPS :] - padded[:, : -2 * EDGE_STEPS]
        rows, steepest = changes.argmax(axis=0), changes.max(axis=0)
        tried = np.zeros(self.steps, bool)
        for at in np.argsort(-steepest)[: np.count_nonzero(steepest >= EDGE_DB)]:
            if tried[at]:
                continue
            level, change = smooth[rows[at]], changes[rows[at]]
            first, last = next(run for run in runs(change >= EDGE_DB) if run[1] > at)
            tried[first:last] = True
            first = max(first - EDGE_STEPS, 0)
            rising = level[first : last + EDGE_STEPS]
            top = first + int(rising.argmax())
            foot = level[first : top + 1].min()
            mark = foot + min((level[top] - foot) / 2, 1.5 * EDGE_DB)
            start = top - int(np.argmax(level[first : top + 1][::-1] <= mark)) + 1
            stop = top + int(np.argmax(np.append(level[top:], -np.inf) <= mark))
            start, stop = self._trimmed(rows[at], start, stop, mark)
            if stop - start < SHORTEST_STEPS or start < HEARD_STEPS // 2:
                continue
            if any(abs(start - each) <= SMOOTH_STEPS for each in known):
                continue
            # A sound that swells is judged where it is at full strength.
            full = start + int(np.argmax(level[start:stop] >= level[top] - EDGE_DB))
            full = min(full, stop - HEARD_STEPS - 1)
            if sound := self._judged(rows[at], (start, full, stop), change):
                known += [start] if sound.character else []
                yield sound

    def _trimmed(self, row: int, start: int, stop: int, mark_db: float) -> tuple[int, int]:
        """The span without the ends that a knock beside it has added, through the median."""
        channel, tile = divmod(int(row), len(self.weights))
        over = self._tiles_db(self.levels[channel, :, start:stop])[tile] > mark_db
        held = [run for run in runs(over).tolist() if run[1] - run[0] >= SMOOTH_STEPS]
        return (int(start) + held[0][0], int(start) + held[-1][1]) if held else (start, start)

    def _tiles_db(self, levels: Array) -> Array:
        weights = self.grid.a_weights
        empty = 10 ** (EMPTY_DB / 10) * (weights @ levels) / weights[:, None]
        return self.weights @ (10 * np.log10(levels + empty + SILENT_POWER))

    def _judged(self, row: int, steps: tuple[int, int, int], change: Array) -> Lasting | None:
        """The sound that rises at the first of `steps`, if it is more than another background."""
        (start, full, stop), grid = steps, self.grid
        channel, tile = divmod(int(row), len(self.weights))
        before = max(start - 1 - HEARD_STEPS, 0), start - 1
        under = np.median(self.levels[..., slice(*before)], axis=2) + SILENT_POWER
        over = np.median(self.levels[..., full : full + HEARD_STEPS + 1], axis=2) + SILENT_POWER
        shares = np.clip(1 - 1.25 * under / over, 0, 1)  # less than 1 dB may be chance
        own, rise_db = shares[channel] * self.high, 10 * np.log10(over / under)[channel]
        top_db = float(rise_db[self.high].max())
        excess = (shares * over * self.high * (rise_db >= top_db / 2)) @ grid.a_weights
        audible = 10 ** ((self.masking_db + AUDIBLE_DB) / 10) * (under[channel] @ grid.a_weights)
        # A recording that begins after digital silence, and goes on, is all background.
        begins = under[channel].max() <= 2 * SILENT_POWER and stop == self.steps
        if top_db < CHANGE_DB or excess[channel] < audible or begins:
            return None
        beside_db = self._tiles_db(self.levels[channel, :, max(start - 2 * HEARD_STEPS, 0) : start])
        if top_db < WAVERS * np.median(np.abs(np.diff(beside_db[tile]))):
            return None
        gains = own**2 / np.sqrt(over[channel] / np.diff(grid.edges))

        def heard(first: int, last: int) -> Texture:
            return texture(self.read(channel, first, min(last, self.steps)), gains, grid)

        inside, outside = heard(full + 1, full + 1 + HEARD_STEPS), heard(*before)
        rumble_db = rise_db[~self.high]
        engine = rumble_db.max(initial=0) > max(EDGE_DB, top_db / 2)
        pulses = inside.pulses > max(1, 2 * outside.pulses)
        lines = inside.lines > max(1, 2 * outside.lines) and not engine
        narrow = self._resonates(rise_db) and not engine
        character: Character | None = "squeak" if narrow and not pulses else "buzz"
        if pulses or lines:
            stop = self._end(full, stop, change, lambda at: heard(at, at + HEARD_STEPS), outside)
        elif not narrow:
            if stop - start < HISS_STEPS and rumble_db.max(initial=0) < EDGE_DB:
                return None
            character = None
        if stop - start < SHORTEST_STEPS or (character and top_db < FAULT_DB):
            return None
        parts = np.cumsum(np.maximum(rise_db, 0) ** 2 * shares[channel])
        low, high = np.searchsorted(parts, parts[-1] * np.array([0.05, 0.95]))
        burst = Burst(
            first=start * STEP_FRAMES,
            last=int(stop) * STEP_FRAMES - 1,
            peak=(full + HEARD_STEPS // 2) * STEP_FRAMES,
            channel=channel,
            bands=(int(low), int(high) + 1),
            prominence_db=min(top_db, MOST_PROMINENT_DB),
            excess=float(excess[channel]),
            under=under[channel],
        )
        level_db = self._tiles_db(self.levels[channel, :, start:stop])[tile]
        spread_db = float(np.ptp(np.quantile(level_db, [0.25, 0.75])))
        return Lasting(burst, shares, excess, character, spread_db)

    def _resonates(self, rise_db: Array) -> bool:
        """Whether the rise is under an octave wide, as that of no road or blower is."""
        peak = int(np.argmax(rise_db * self.high))
        sides = [peak - RESONANCE_BANDS, peak + RESONANCE_BANDS]
        inner = sides[0] >= 0 and sides[1] < len(rise_db)
        return inner and bool(rise_db[peak] - rise_db[sides].max() >= RESONANCE_DB)

    def _end(
        self, full: int, stop: int, change: Array, heard: Callable[[int], Texture], outside: Texture
    ) -> int:
        """Where the texture goes, if the road has grown so loud that the level never comes back."""
        falls = [
            full
            + first
            + int(np.average(np.arange(last - first), weights=change[full:][first:last]))
            for first, last in runs(change[full:stop] <= -EDGE_DB)
        ]
        missed = None
        for at in sorted([*falls, *range(full + CHECK_STEPS, stop, CHECK_STEPS)]):
            if at + HEARD_STEPS > stop:
                break
            now = heard(at + 1)
            if now.pulses > outside.pulses + 0.4 or now.lines > outside.lines + 0.4:
                missed = None
            elif at in falls or missed:
                return at if at in falls else missed or at
            else:
                missed = at
        return stop
