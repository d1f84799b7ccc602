"""A column that stays bytes until it is asked for: a million strings take long to make."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array

WIDEST = 40  # bytes of a cell that is read in bulk; the data ends in as many spare ones
_ROWS = 1 << 14  # at a time, to stay in the processor's cache
_FEW = 8


@dataclass(frozen=True, eq=False)
class PlainColumn(Sequence[str]):
    """Cells that lie in UTF-8 `data`, each from a start up to an end."""

    data: bytes
    starts: Array
    ends: Array

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return PlainColumn(self.data, self.starts[index], self.ends[index])
        return self.data[self.starts[index] : self.ends[index]].decode()

    def __iter__(self) -> Iterator[str]:
        for part in self._parts():
            spans = zip(part.starts.tolist(), part.ends.tolist(), strict=True)
            yield from [self.data[start:end].decode() for start, end in spans]

    def has_blank(self) -> bool:
        """Whether a cell is empty, or only spaces."""
        if (self.starts == self.ends).any():
            return True
        codes = np.frombuffer(self.data, np.int8)  # all that is not ASCII is negative
        doubtful = np.flatnonzero(codes[self.starts] <= ord(" "))
        doubtful = doubtful[codes[self.ends[doubtful] - 1] <= ord(" ")]
        return not all(self[row].strip() for row in doubtful)

    def numbers(self) -> Array:
        """The cells as float64. Raises `ValueError` unless `float` reads every one."""
        return np.concatenate([np.empty(0), *(part._numbers() for part in self._parts())])

    def kinds(self) -> tuple[list[str], Array] | None:
        """The different cells and each row's index among them, if they are few and short."""
        found: dict[bytes, int] = {}
        indices = [np.empty(0, np.int8)]
        for part in self._parts():
            if (block := part._block(0)) is None:
                return None
            # Whole numbers compare several times as fast as text does.
            cells = block.view(np.uint64 if block.shape[1] == 8 else f"S{block.shape[1]}").ravel()
            indices.append(index := np.full(len(part), -1, np.int8))
            while index[row := int(index.argmin())] < 0:
                kind = found.setdefault(part[row].encode(), len(found))
                if len(found) > _FEW:
                    return None
                index += (cells == cells[row]) * np.int8(kind + 1)
        return [each.decode() for each in found], np.concatenate(indices)

    def _parts(self) -> Iterator["PlainColumn"]:
        return (self[first : first + _ROWS] for first in range(0, len(self), _ROWS))

    def _numbers(self) -> Array:
        if (block := self._block(ord(" "))) is None:
            return np.array(list(self), np.float64)
        block[:, -1] = ord(",")
        # Most numbers are valid JSON, which msgspec reads several times as fast as `float` does.
        with suppress(msgspec.MsgspecError):
            values = msgspec.json.decode(b"[%b]" % block.tobytes()[:-1], type=list[float])
            if len(values) == len(self):  # a decimal comma makes two
                return np.fromiter(values, np.float64, len(values))
        block[:, -1] = ord(" ")
        return block.view(f"S{block.shape[1]}").ravel().astype(np.float64)

    def _block(self, padding: int) -> Array | None:
        """A row of bytes for each cell, with at least one of padding. None if a cell is long."""
        lengths = self.ends - self.starts
        width = int(lengths.max()) // 8 * 8 + 8
        if width > WIDEST:
            return None
        codes = np.frombuffer(self.data, np.uint8)
        cells = sliding_window_view(codes, width).view(f"V{width}")[:, 0][self.starts]
        block = cells.view(np.uint8).reshape(-1, width)
        inside = np.tri(width, k=-1, dtype=np.uint8).take(lengths, axis=0)
        return (block - np.uint8(padding)) * inside + np.uint8(padding)
