"""Splitting examples so that no take is on both sides."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.engine.methods.base import Example
from workbench.models.sampling import in_turns

_COPY_DB = 0.03  # the RMS difference between two spectra's shapes
_NEIGHBOURS = 16


def find_takes(examples: Sequence[Example]) -> Array:
    """A number for each example, shared by those of one group, one file or the same sound.

    Parts of one file count as separate takes only where the user gave them separate groups.
    """
    parents = list(range(len(examples)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    ungrouped = {example.clip.path for example in examples if not example.clip.group}
    first_with: dict[Hashable, int] = {}
    for index, example in enumerate(examples):
        clip = example.clip
        keys: list[Hashable] = [hashlib.sha256(np.ascontiguousarray(example.values).data).digest()]
        if clip.group:
            keys.append(clip.group)
        if clip.path in ungrouped:
            keys.append(clip.path)
        for key in keys:
            parents[root(index)] = root(first_with.setdefault(key, index))
    for one, other in _copies(examples):
        parents[root(one)] = root(other)
    roots = [root(index) for index in range(len(examples))]
    return np.unique(roots, return_inverse=True)[1]


def _copies(examples: Sequence[Example]) -> Iterator[tuple[int, int]]:
    """Pairs that are one sound at two gains. Two takes differ more, however steady the source."""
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
