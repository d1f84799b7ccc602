"""How unlike two sounds are, whatever their levels and whatever the road hides of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.engine.clips.channels import leading
from workbench.engine.faults import bands
from workbench.engine.faults.result import Occurrence

RANGE_DB = 25.0  # below a sound's loudest band, what it holds no longer matters
HELD_S = (0.02, 0.15)  # anything shorter is one blow, and anything longer is sustained
LENGTH_DB = 2.0  # what it counts for to hold e times as long
UNLIKE_DB = 30.0
_BLOCK = 1 << 21


@dataclass(frozen=True, eq=False)
class Timbres:
    """Weighted spectra [sounds, bands]: of the microphones together, then of the other sensors."""

    levels_db: Array
    floors_db: Array  # under which a level only says that it is no higher
    lengths: Array  # [sounds] the logarithm of how long each holds

    @classmethod
    def of(cls, occurrences: Sequence[Occurrence], sensors: Sequence[Channel]) -> Self:
        levels, floors = [], []
        for is_air in sorted({each.role == "microphone" for each in sensors}, reverse=True):
            own = [each for each in sensors if (each.role == "microphone") == is_air]
            # Drives with other sensors have zeros there, so each sums the sensors that it has.
            own = own if len({each.drive.sensors for each in occurrences}) > 1 else leading(own)
            power, under = (each.sum(axis=1) for each in bands.spectra(occurrences, own))
            weights = bands.weights_of(own[:1])
            power = power * weights
            peaks = (power * bands.clear(power, under * weights)).max(axis=1, keepdims=True)
            floor = np.maximum(bands.CHANCE * under * weights, peaks * 10 ** (-RANGE_DB / 10))
            levels.append(bands.decibels(power))
            floors.append(np.where(under > 0, bands.decibels(floor), 1000))
        lengths = np.log(np.clip([each.held_s for each in occurrences], *HELD_S))
        return cls(np.hstack(levels, dtype="f4"), np.hstack(floors, dtype="f4"), lengths)

    def __getitem__(self, rows: Array | Sequence[int]) -> "Timbres":
        return Timbres(self.levels_db[rows], self.floors_db[rows], self.lengths[rows])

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
            rows.append((*middle, np.median(own.lengths)))
        return Timbres(*map(np.array, zip(*rows, strict=True)))

    def _gains_db(self, others: "Timbres") -> Array:
        """[sounds, others] how much louder each is, in the bands in which both are clear."""
        mine, theirs = self.is_clear.astype(np.float32), others.is_clear.astype(np.float32)
        own, other = mine * self.levels_db, theirs * others.levels_db
        shared = mine @ theirs.T
        means = (own.sum(1) / mine.sum(1))[:, None] - other.sum(1) / theirs.sum(1)
        return np.where(
            shared > 0, (own @ theirs.T - mine @ other.T) / np.maximum(shared, 1), means
        )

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
        squares += (LENGTH_DB * (self.lengths[:, None] - others.lengths)) ** 2
        return np.where(shared > 0, np.minimum(np.sqrt(squares), UNLIKE_DB), UNLIKE_DB)
