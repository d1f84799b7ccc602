"""Choosing the parts of a recording of any length that hold its sound, in bounded memory."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.blocks import rechunk

PIECE_S = 10.0
MAX_PIECES = 6
SILENCE = 2e-3  # of the peak
_FAINT = 0.1  # of the highest peak: a piece under this is only what surrounds the sound


@dataclass(frozen=True, eq=False)
class Piece:
    """Samples with no silence at either end, and the index of the first in the recording."""

    start: int
    samples: Array

    @property
    def stop(self) -> int:
        return self.start + len(self.samples)

    @property
    def peak(self) -> float:
        """Half the range, which an offset does not change."""
        return float(np.ptp(self.samples)) / 2


def loudest_pieces(blocks: Iterable[Array], rate_hz: float) -> list[Piece]:
    """Up to MAX_PIECES pieces of at most PIECE_S, in order of time. None if all is silent."""
    size = round(PIECE_S * rate_hz)
    every = (Piece(index * size, chunk) for index, chunk in enumerate(rechunk(blocks, size)))
    chunks = heapq.nlargest(MAX_PIECES, every, key=lambda chunk: chunk.peak)
    runs: list[Piece] = []
    for chunk in sorted(chunks, key=lambda chunk: chunk.start):
        if runs and runs[-1].stop == chunk.start:
            runs[-1] = Piece(runs[-1].start, np.concatenate([runs[-1].samples, chunk.samples]))
        else:
            runs.append(chunk)
    pieces = [piece for run in runs for piece in _divided(_trimmed(run), size)]
    highest = max((piece.peak for piece in pieces), default=0.0)
    return [piece for piece in pieces if piece.peak > _FAINT * highest]


def _trimmed(piece: Piece) -> Piece:
    size = np.abs(piece.samples)
    audible = size >= SILENCE * size.max()
    first, stop = int(audible.argmax()), len(size) - int(audible[::-1].argmax())
    return Piece(piece.start + first, piece.samples[first:stop])


def _divided(run: Piece, size: int) -> list[Piece]:
    length = math.ceil(len(run.samples) / math.ceil(len(run.samples) / size))
    if length == len(run.samples):
        return [run]
    starts = range(0, len(run.samples), length)
    return [_trimmed(Piece(run.start + s, run.samples[s : s + length])) for s in starts]
