"""Keeping together recordings that have no group, but probably share a source.

Cuts of one recording, and takes of one session, sound more alike than their class does, and lie
next to each other in the order of their names. A test on one after training on another flatters.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from workbench.core.arrays import Array
from workbench.core.wording import natural_key
from workbench.dsp.features.cepstra import dct_basis
from workbench.engine.methods.base import Example
from workbench.engine.recognition.by_time import Regions
from workbench.engine.recognition.splits import deal_folds

_ALIKE = 0.6  # of the usual distance between two takes of one class
_LEAST_SOURCES = 5  # left in a class: with fewer, they are its kinds or devices, and not accidents
_MOST_COMPARED = 1000  # neighbouring takes, since all pairs of them are

Take = list[int]  # rows of the examples


def join_sources(examples: Sequence[Example], takes: Array, sides: Sequence[int] = ()) -> Array:
    """The takes, with those of a class joined that have no group and much the same spectrum.

    The user's own split stands: nothing is joined across given folds, or across `sides`.
    """
    sides = sides or [0] * len(examples)
    kinds = [
        (each.clip.label, each.clip.condition, each.clip.fold, side)
        for each, side in zip(examples, sides, strict=True)
    ]
    lists = [
        [found[at] for at in part]
        for found in _ungrouped(examples, takes, kinds)
        if len(found) > _LEAST_SOURCES
        for part in np.array_split(np.arange(len(found)), -(-len(found) // _MOST_COMPARED))
    ]
    if not lists or any(each.signature is None for each in examples):
        return takes
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    shapes = _shapes(np.array([each.signature for each in examples]))
    points = [np.array([shapes[rows].mean(axis=0) for rows in found]) for found in lists]
    usual = np.median([np.median(pdist(each)) for each in points])
    joined = takes.copy()
    for found, each in zip(lists, points, strict=True):
        tree = linkage(each, "average")
        sources = fcluster(tree, min(_ALIKE * usual, tree[-_LEAST_SOURCES, 2]), "distance")
        firsts: dict[int, int] = {}
        for rows, source in zip(found, sources, strict=True):
            joined[rows] = firsts.setdefault(source, int(takes[rows[0]]))
    return np.unique(joined, return_inverse=True)[1]


def _shapes(signatures: Array) -> Array:
    """Spectra without their level, and with the fine ripple of a room or a microphone raised."""
    bands = signatures.shape[1]
    terms = (signatures @ dct_basis(bands, bands))[:, 1:]
    return terms / np.maximum(terms.std(axis=0), 1e-6)


def deal_runs(
    examples: Sequence[Example], targets: Array, takes: Array, count: int, seed: int
) -> Array:
    """`deal_folds`, where a class's takes without a group go in `count` runs of neighbours.

    So do the regions of a class that is split by time.
    """
    kinds = [(target, e.clip.condition) for target, e in zip(targets, examples, strict=True)]
    runs = takes.copy()
    # A class's nth run is one in all conditions, which may hold the same takes in the same order.
    firsts: dict[tuple[int, int], int] = {}
    for found in _ungrouped(examples, takes, kinds):
        if len(found) <= count:
            continue
        sizes = np.array([*map(len, found)])
        # The seed moves the cuts, and the last takes then join the first.
        places = count * (np.cumsum(sizes) - sizes / 2) / sizes.sum() + seed * 0.618 % 1
        for rows, place in zip(found, places, strict=True):
            runs[rows] = firsts.setdefault((targets[rows[0]], int(place) % count), takes[rows[0]])
    return Regions(examples).in_runs(deal_folds(targets, runs, count, seed), takes, count, seed)


def how_dealt(examples: Sequence[Example], count: int) -> str:
    """What a result says of folds from `join_sources` and `deal_runs`."""
    files = defaultdict(set)
    for clip in (each.clip for each in examples if each.clip.label and not each.clip.group):
        files[clip.label, clip.condition].add(clip.path)
    inferred = any(len(paths) > count for paths in files.values())
    ways, timed = ["likeness and name order" if inferred else "take"], Regions(examples).timed
    if timed.any():
        ways = ["time within a recording", *([] if timed.all() else ways)]
    return f"{count} folds by {', and by '.join(ways)}"


def _ungrouped(
    examples: Sequence[Example], takes: Array, kinds: Sequence[Hashable]
) -> list[list[Take]]:
    """For each kind, the takes that are wholly of it and have no group, in the order of names."""
    loose = [row for row, each in enumerate(examples) if not each.clip.group]
    members: dict[int, Take] = defaultdict(list)
    names = ["" if e.clip.source else str(e.clip.path) for e in examples]  # arrays stay as given
    for row in sorted(loose, key=lambda row: natural_key(names[row])):
        members[takes[row]].append(row)
    sizes, found = np.bincount(takes), defaultdict(list)
    for take, rows in members.items():
        if len(rows) == sizes[take] and len({kinds[row] for row in rows}) == 1:
            found[kinds[rows[0]]].append(rows)
    return list(found.values())
