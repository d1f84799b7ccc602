"""Splitting examples so that no take is on both sides."""

import hashlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.dsp.landmarks import same_recordings
from workbench.engine.methods.base import Example
from workbench.models.sampling import in_turns

_COPY_DB = 0.03  # the RMS difference between two spectra's shapes
_NEIGHBOURS = 16
_MOST_COPIES = 4
_TELLING_VALUES = 16  # fewer, from a user's own function, may be equal for different sounds


def find_takes(examples: Sequence[Example]) -> Array:
    """A number for each example, shared by those of one group, one file or the same sound.

    Parts of one file count as separate takes only where the user gave them separate groups.
    """
    takes = _joined(np.arange(len(examples)), chain(_declared(examples), _gain_copies(examples)))
    nothing = np.zeros(0, np.uint32)
    marks = [nothing if each.landmarks is None else each.landmarks for each in examples]
    joined = _joined(takes, same_recordings(marks))
    # What most takes of a class share is a background that they were mixed into.
    labels = np.unique([each.clip.label for each in examples], return_inverse=True)[1]
    members = np.unique(np.c_[joined, labels, takes], axis=0)
    cells, sizes = np.unique(members[:, :2], axis=0, return_counts=True)
    most = (sizes > _MOST_COPIES) & (2 * sizes > np.bincount(members[:, 1])[cells[:, 1]])
    kept = np.where(np.isin(joined, cells[most, 0]), len(takes) + takes, joined)
    return np.unique(kept, return_inverse=True)[1]


def _joined(takes: Array, pairs: Iterable[tuple[int, int]]) -> Array:
    """The takes, with those of each pair of examples made one."""
    parents = list(range(len(takes)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for one, other in pairs:
        parents[root(takes[one])] = root(takes[other])
    return np.array([*map(root, takes.tolist())], int)


def _declared(examples: Sequence[Example]) -> Iterator[tuple[int, int]]:
    """Pairs with one group, one file, or the very same features."""
    ungrouped = {example.clip.path for example in examples if not example.clip.group}
    first_with: dict[Hashable, int] = {}
    for index, example in enumerate(examples):
        clip = example.clip
        keys: list[Hashable] = []
        if example.values.size >= _TELLING_VALUES:
            keys.append(hashlib.sha256(np.ascontiguousarray(example.values).data).digest())
        if clip.group:
            keys.append(clip.group)
        if clip.path in ungrouped:
            keys.append(clip.path)
        yield from ((index, first_with.setdefault(key, index)) for key in keys)


def _gain_copies(examples: Sequence[Example]) -> Iterator[tuple[int, int]]:
    """Pairs that are one sound at two gains, even if it is too short to have landmarks."""
    heard = {row: each.signature for row, each in enumerate(examples) if each.signature is not None}
    if not heard:
        return
    shapes_db = np.array(list(heard.values()))
    shapes_db -= shapes_db.mean(axis=1, keepdims=True)
    order = np.argsort(shapes_db[:, : shapes_db.shape[1] // 2].sum(axis=1))  # copies lie close
    rows, shapes_db = np.array(list(heard))[order], shapes_db[order]
    for step in range(1, _NEIGHBOURS + 1):
        alike = np.square(shapes_db[step:] - shapes_db[:-step]).mean(axis=1) < _COPY_DB**2
        yield from zip(rows[step:][alike].tolist(), rows[:-step][alike].tolist(), strict=True)


def even_sample(clips: Sequence[Clip], count: int) -> list[Clip]:
    """At most `count` clips, drawn evenly from each class in each condition and given fold."""
    kinds = np.unique([repr((c.label, c.condition, c.fold)) for c in clips], return_inverse=True)[1]
    return [clips[row] for row in in_turns(kinds, 0)[:count]]


def deal_folds(targets: Array, takes: Array, count: int, seed: int) -> Array:
    """A fold for each example, keeping takes whole and spreading every class evenly."""
    classes = np.unique(targets, return_inverse=True)[1]
    members = np.unique(takes, return_inverse=True)[1]
    by_take = np.split(classes[np.argsort(members)], np.cumsum(np.bincount(members))[:-1])
    shuffled = np.random.default_rng(seed).permutation(len(by_take))
    filled = np.zeros((count, classes.max() + 1), int)
    folds = np.empty(len(by_take), int)
    for take in sorted(shuffled, key=lambda take: -len(by_take[take])):
        own = by_take[take]
        folds[take] = np.lexsort((filled.sum(axis=1), filled[:, own].sum(axis=1)))[0]
        np.add.at(filled[folds[take]], own, 1)
    return folds[members]
