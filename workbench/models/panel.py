"""Naming sounds from their descriptors, by a panel of kernel ridge regressions.

The member `varied` learns from the recorded sounds and their noisy variations, and also tells
which of the two a new sound is like. The others learn from the recorded sounds alone: they are
sharper, but only on sounds as clean as those. Held-out outputs say how far to trust each member.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.models.fusion import fit_weights
from workbench.models.kernel_ridge import Ridge, Space, fit_space, kernel
from workbench.models.sampling import in_turns

NOISE_ALONE = -1  # the target of rows that belong to no class
MAX_VARIED_ROWS, MAX_RECORDED_ROWS = 6000, 3000  # the cost grows with their cube
# Each member's features, and its weight on clean and on noisy sounds before the data has spoken.
MEMBERS = {
    "varied": ("character", 10.0, 10.0),
    "recorded": ("character", 2.0, 0.0),
    "spectrum": ("spectrum", 2.0, 0.0),
    "level": ("level_db", 1.0, 0.0),
}
_LEAST_LEVEL_SPREAD_DB = 3.0


@dataclass(frozen=True, eq=False)
class Descriptors:
    """Arrays [sounds, values]. The level is 0 throughout where recordings are not calibrated."""

    level_db: Array
    spectrum: Array
    character: Array


@dataclass(frozen=True, eq=False)
class Lessons:
    """Training rows. Those of one source, a recorded sound and its variations, lie together."""

    sounds: Descriptors
    targets: Array
    takes: Array
    sources: Array
    recorded: Array


@dataclass(frozen=True, eq=False)
class Member(Space):
    """A space, the training points in it, their rows in the lessons, and their coefficients."""

    points: Array
    rows: Array
    coefficients: Array

    @classmethod
    def stored(cls, arrays: Mapping[str, Array], name: str) -> Self:
        return cls(*(arrays[f"{name}_{each.name}"] for each in fields(cls)))

    def likeness(self, features: Array) -> Array:
        """[sounds, training points], from 0 to 1."""
        return kernel(self(features), self.points)


@dataclass(frozen=True, eq=False)
class Opinions:
    """The members' outputs [sounds, classes, members], and how noisy each sound is, from 0 to 1."""

    outputs: Array
    noisiness: Array

    @classmethod
    def of(cls, predictions: list[Array]) -> Self:
        """From each member's predictions, whose last column is the noisiness."""
        outputs = np.stack(predictions, axis=2)
        return cls(outputs[:, :-1], np.clip(2 * outputs[:, -1, 0] - 1, 0, 1))

    @property
    def by_condition(self) -> Array:
        """The outputs that count as clean, then those that count as noisy."""
        share = self.noisiness[:, None, None]
        return np.concatenate([self.outputs * (1 - share), self.outputs * share], axis=2)

    def support(self, weights: Array) -> Array:
        """[sounds, classes]: about 1 among a class's examples, and 0 far from them."""
        clean, noisy = weights.reshape(2, -1) + 1e-3
        # However little it helps in naming, the recorded member draws the tightest boundary.
        clean[:2] = clean[:2].mean()
        return self.by_condition @ np.r_[clean / clean.sum(), noisy / noisy.sum()]


def fit_panel(lessons: Lessons, seed: int = 0, progress: Progress = SILENT) -> dict[str, Array]:
    """The members, and how to combine them."""
    classes = np.arange(lessons.targets.max() + 1)
    targets = np.c_[lessons.targets[:, None] == classes, ~lessons.recorded].astype(np.float32)
    # Even over the classes, and half of them recorded.
    chosen = in_turns(2 * lessons.targets + lessons.recorded, seed)[:MAX_VARIED_ROWS]
    names = [name for name in MEMBERS if name != "level" or lessons.sounds.level_db.any()]
    arrays: dict[str, Array] = {}
    held_out = []
    for name in progress.each(names, "Training"):
        features = getattr(lessons.sounds, MEMBERS[name][0])
        rows = chosen if name == "varied" else chosen[lessons.recorded[chosen]][:MAX_RECORDED_ROWS]
        space = _space(name, features, lessons)
        points = space(features[rows])
        ridge = Ridge(points, targets[rows], lessons.takes[rows])
        if name == "varied":
            held_out.append(targets[rows] - ridge.errors)
        else:
            held_out.append(ridge.held_out(space(features[chosen]), lessons.takes[chosen]))
        member = Member(**vars(space), points=points, rows=rows, coefficients=ridge.coefficients)
        arrays |= {f"{name}_{key}": value for key, value in vars(member).items()}
    prior = np.array([MEMBERS[name][1:] for name in names]).T.ravel()
    return arrays | _combination(Opinions.of(held_out), lessons, chosen, prior)


def consult(arrays: Mapping[str, Array], sounds: Descriptors) -> tuple[Array, Array]:
    """Calibrated logits and the support for each class, both [sounds, classes]."""
    predictions = []
    for name, (features, *_) in MEMBERS.items():
        if f"{name}_points" in arrays:
            member = Member.stored(arrays, name)
            predictions.append(member.likeness(getattr(sounds, features)) @ member.coefficients)
    opinions, weights = Opinions.of(predictions), arrays["weights"]
    allowance = arrays["allowance"] * opinions.noisiness[:, None]
    return opinions.by_condition @ weights, opinions.support(weights) + allowance


def _combination(
    opinions: Opinions, lessons: Lessons, rows: Array, prior: Array
) -> dict[str, Array]:
    """The members' weights, and the support that a known sound loses in noise."""
    targets, recorded = lessons.targets[rows], lessons.recorded[rows]
    # A class's only take, once left out, says nothing about how new takes will score.
    pairs = np.unique(np.c_[targets, lessons.takes[rows]], axis=0)
    labels, take_counts = np.unique_counts(pairs[:, 0])
    telling = np.isin(targets, labels[(take_counts > 1) & (labels != NOISE_ALONE)])
    if not (telling & recorded).any() or not (telling & ~recorded).any():
        return {"weights": prior, "allowance": np.array(0.0)}
    weights = fit_weights(opinions.by_condition[telling], targets[telling], prior)
    support = opinions.support(weights).max(1)
    clean = np.quantile(support[telling & recorded], 0.1)
    noisy = np.quantile(support[telling & ~recorded], 0.07)  # lower, as real noises vary more
    return {"weights": weights, "allowance": np.array(max(clean - noisy, 0.0))}


def _space(name: str, features: Array, lessons: Lessons) -> Space:
    """The metric in which a member compares sounds."""
    # A few thousand sources show the spread as well as all of them would.
    recorded = features[_thinned(lessons, lessons.recorded)]
    sample = _thinned(lessons, np.isin(lessons.sources, lessons.sources[~lessons.recorded]))
    features = features[sample]
    if name == "varied":
        _, firsts, counts = np.unique(
            lessons.sources[sample], return_index=True, return_counts=True
        )
        means = np.add.reduceat(features, firsts) / counts[:, None].astype(np.float32)
        # What noise and cutting do to one sound says nothing about its class.
        nuisance = features - means.repeat(counts, axis=0)
        return fit_space(features, features.std(0) + 0.01, nuisance, pull=0.5)
    if name == "recorded":
        spread = np.sqrt(recorded.var(0) + 0.05 * features.var(0)) + 0.01
        return fit_space(recorded, spread)
    least = _LEAST_LEVEL_SPREAD_DB if name == "level" else 0.1
    spread = np.full(features.shape[1], max(np.sqrt(recorded.var(0).mean()), least), np.float32)
    return fit_space(recorded, spread)


def _thinned(lessons: Lessons, rows: Array) -> Array:
    """Of the rows in a mask, those of a few thousand sources at most."""
    return rows & (lessons.sources % (1 + lessons.recorded[rows].sum() // MAX_RECORDED_ROWS) == 0)
