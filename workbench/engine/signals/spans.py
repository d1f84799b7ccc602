"""The rpm and the road speed of events, labels and table rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.signals import Signal
from workbench.core.speeds import AtSpeed, at_speeds
from workbench.engine.signals.job import UNCOUNTED, signals_of
from workbench.engine.signals.kept import whole
from workbench.engine.signals.result import Signals

T = TypeVar("T", bound=AtSpeed)


class Speeds(NamedTuple):
    """A value for each span: NaN where it is not known."""

    rpm: Array
    speed_kmh: Array


def speeds_at(
    clip: Clip, starts_s: ArrayLike, ends_s: ArrayLike, progress: Progress = SILENT
) -> Speeds:
    """The means over spans of one recording. Times are those of the whole file."""
    found = signals_of(clip, progress.muted())
    for note in found.notes:
        if not note.endswith(UNCOUNTED):  # which is for those who ask for the rpm
            progress.warn(note)
    return speeds_in(found, starts_s, ends_s)


def speeds_in(found: Signals, starts_s: ArrayLike, ends_s: ArrayLike) -> Speeds:
    """The means over spans, of signals that have been read."""
    starts, ends = (np.clip(each, 0, found.duration_s) for each in (starts_s, ends_s))
    return Speeds(*(_means(each, starts, ends) for each in (found.rpm, found.speed_kmh)))


def speeds_of(clips: Sequence[Clip], progress: Progress = SILENT) -> Speeds:
    """The means over clips of any recordings. One that cannot be read gives a warning and NaN."""
    rows: dict[Clip, list[int]] = defaultdict(list)
    for row, clip in enumerate(clips):
        rows[replace(whole(clip), signals=clip.signals)].append(row)
    speeds = np.full((2, len(clips)), np.nan)
    for (recording, own), share in progress.noting()[0].shares(rows.items()):
        starts = [clips[row].start_s or 0 for row in own]
        ends = [np.inf if (end_s := clips[row].end_s) is None else end_s for row in own]
        try:
            speeds[:, own] = speeds_at(recording, starts, ends, share)
        except InputError as error:
            share.warn(str(error))
    return Speeds(*speeds)


def with_speeds(
    rows: Sequence[T], clips: Sequence[Clip | None], progress: Progress = SILENT
) -> list[T]:
    """The rows with their clips' rpm and road speed. Whole recordings get none."""
    spans = {at: clip for at, clip in enumerate(clips) if clip and clip.span}
    speeds = np.full((2, len(rows)), np.nan)
    speeds[:, list(spans)] = speeds_of(list(spans.values()), progress)
    return at_speeds(rows, *speeds)


def _means(signal: Signal | None, starts_s: Array, ends_s: Array) -> Array:
    return signal.means(starts_s, ends_s) if signal else np.full(starts_s.shape, np.nan)
