"""Splitting examples so that no take is on both sides."""

import hashlib
from collections.abc import Hashable, Sequence

import numpy as np

from workbench.core.arrays import Array
from workbench.engine.methods.base import Example


def find_takes(examples: Sequence[Example]) -> Array:
    """A number for each example, shared by those of one group, one file or the same sound.

    Parts of one file count as separate takes only where the user gave them separate groups.
    """
    parents = list(range(len(examples)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = index = parents[parents[index]]
        return index

    ungrouped = {example.clip.path for example in examples if not example.clip.group}
    first_with: dict[Hashable, int] = {}
    for index, example in enumerate(examples):
        clip = example.clip
        keys: list[Hashable] = [hashlib.sha256(np.ascontiguousarray(example.values).data).digest()]
        keys += [clip.group] if clip.group else []
        keys += [clip.path] if clip.path in ungrouped else []
        for key in keys:
            parents[root(index)] = root(first_with.setdefault(key, index))
    roots = [root(index) for index in range(len(examples))]
    return np.unique(roots, return_inverse=True)[1]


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
