"""How unlike two sounds are, whatever their levels and whatever the road hides of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.dsp.events.tiles import FRAME_S
from workbench.engine.clips.channels import leading
from workbench.engine.faults import bands
from workbench.engine.faults.result import Occurrence

RANGE_DB = 25.0  # below a sound's loudest band, what it holds no longer matters
HELD_S = (0.02, 0.15)  # anything shorter is one blow, and anything longer is sustained
LASTS_S = (0.6, 3.0)
HELD_DB, LASTS_DB = 2.0, 4.0  # what it counts for to hold, or to last, e times as long
UNSHARED_DB = 6.0  # sounds that are clear in few of the same bands are not shown to be alike
_BLOCK = 1 << 21


@dataclass(frozen=True, eq=False)
class Timbres:
    """Weighted spectra [sounds, bands]: of the microphones together, then of the other sensors."""

    levels_db: Array
    floors_db: Array  # under which a level only says that it is no higher
    lengths_db: Array  # [sounds, 2] how long each holds and lasts, on a scale like that of levels

    @classmethod
    def of(cls, occurrences: Sequence[Occurrence], sensors: Sequence[Channel]) -> Self:
        levels, floors = [], []
        for is_air in sorted({each.role == "microphone" for each in sensors}, reverse=True):
            own = [each for each in sensors if (each.role == "microphone") == is_air]
            # Drives with other sensors have zeros there, so each sums the sensors that it has.
            own = own if len({each.drive.sensors for each in occurrences}) > 1 else leading(own)
            power, under, chance = _together(occurrences, own)
            peaks = (power * (power > chance * under)).max(axis=1, keepdims=True)
            floor = np.maximum(chance * under, peaks * 10 ** (-RANGE_DB / 10))
            levels.append(bands.decibels(power))
            floors.append(np.where(under > 0, bands.decibels(floor), 1000))
        held = np.log(np.clip([each.held_s for each in occurrences], *HELD_S))
        lasts = np.log(np.clip([e.event.end_s - e.event.start_s for e in occurrences], *LASTS_S))
        lengths = np.column_stack([HELD_DB * held, LASTS_DB * lasts])
        return cls(np.hstack(levels, dtype="f4"), np.hstack(floors, dtype="f4"), lengths)

    def __getitem__(self, rows: Array | Sequence[int]) -> "Timbres":
        return Timbres(self.levels_db[rows], self.floors_db[rows], self.lengths_db[rows])

    @property
    def is_clear(self) -> Array:
        """The bands that are over their floors. A sound with none has its best one."""
        over_db = self.levels_db - self.floors_db
        return np.asarray(over_db >= np.minimum(over_db.max(axis=1, keepdims=True), 0))

    def pooled(self, groups: Sequence[Array]) -> "Timbres":
        """Each group as one sound: the median of its members, brought to one level."""
        rows = []
        for members in groups:
            own = self[members]
            gains_db = own._gains_db(own[[int(own.is_clear.sum(axis=1).argmax())]])
            middle = (np.median(each - gains_db, axis=0) for each in (own.levels_db, own.floors_db))
            rows.append((*middle, np.median(own.lengths_db, axis=0)))
        return Timbres(*map(np.array, zip(*rows, strict=True)))

    def _gains_db(self, others: "Timbres") -> Array:
        """[sounds, others] how much louder each is, in the bands in which both are clear."""
        mine, theirs = self.is_clear.astype(np.float32), others.is_clear.astype(np.float32)
        own, other = mine * self.levels_db, theirs * others.levels_db
        shared = mine @ theirs.T
        # With no such band, midway between what keeps each one under the other's floor.
        least = (own.sum(axis=1)[:, None] - mine @ others.floors_db.T) / mine.sum(axis=1)[:, None]
        most = (self.floors_db @ theirs.T - other.sum(axis=1)) / theirs.sum(axis=1)
        means = (own @ theirs.T - mine @ other.T) / np.maximum(shared, 1)
        return np.where(shared > 0, means, (least + most) / 2)

    def distances_db(self, others: "Timbres") -> Array:
        """[sounds, others]: the RMS difference over the bands in which either is clear."""
        gains_db, mine, theirs = self._gains_db(others), self.is_clear, others.is_clear
        own = np.where(mine, self.levels_db, self.floors_db)
        other = np.where(theirs, others.levels_db, others.floors_db)
        squares, step = np.empty_like(gains_db), _BLOCK // other.size + 1
        for rows in (slice(first, first + step) for first in range(0, len(own), step)):
            over_db = own[rows, None] - other - gains_db[rows, :, None]
            over_db *= np.where(over_db > 0, mine[rows, None], theirs)
            squares[rows] = np.einsum("ijb,ijb->ij", over_db, over_db)
        shared = mine.astype(np.float32) @ theirs.T
        squares /= mine.sum(axis=1)[:, None] + theirs.sum(axis=1) - shared
        squares += np.square(self.lengths_db[:, None] - others.lengths_db).sum(axis=2)
        return np.asarray(np.sqrt(squares + UNSHARED_DB**2 / (1 + shared) ** 2))


def _together(occurrences: Sequence[Occurrence], sensors: Sequence[Channel]) -> list[Array]:
    """[events, bands]: the weighted power and background of the sensors as one, and the share of
    that background which chance may add. Each sensor counts as far as it hears the event."""
    power, under = bands.spectra(occurrences, sensors)
    weights = bands.weights_of(sensors)
    shares = 10 ** (bands.margins_db(power, under, weights)[..., None] / 10)
    shares /= shares.sum(axis=1, keepdims=True)
    frames = np.array([max(each.held_s / FRAME_S, 1) for each in occurrences])[:, None]
    chance = bands.chance(frames / (shares**2).sum(axis=1))
    return [*((each * weights * shares).sum(axis=1) for each in (power, under)), chance]
