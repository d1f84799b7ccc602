"""Naming sounds from their descriptors, by an ensemble of kernel ridge regressions.

The member `varied` learns from the recorded sounds and their noisy variations, and also tells
which of the two a new sound is like. So does `encoded`, where there is a pretrained encoder. The
others learn from the recorded sounds alone: they are sharper, but only on sounds as clean as those.
Held-out outputs say how far to trust each member.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.progress import SILENT, Progress
from workbench.models.fusion import fit_weights
from workbench.models.kernel_ridge import Ridge, Space, fit_space, kernel
from workbench.models.sampling import in_turns
from workbench.models.shapes import Shapes

NOISE_ALONE = -1  # the label of rows that belong to no class
MAX_VARIED_ROWS, MAX_RECORDED_ROWS = 6000, 3000  # the cost grows with their cube
# Each member's features, and its weight on clean and on noisy sounds before the data has spoken.
MEMBERS = {
    "varied": ("character", 10.0, 10.0),
    "recorded": ("character", 2.0, 0.0),
    "spectrum": ("spectrum", 2.0, 0.0),
    "level": ("level_db", 1.0, 0.0),
    "encoded": ("encoded", 2.0, 6.0),
}
_OF_VARIATIONS = "varied", "encoded"
_LEAST_LEVEL_SPREAD_DB = 3.0


@dataclass(frozen=True, eq=False)
class Member(Space):
    """A space, the training points in it, their rows in the data, and their coefficients."""

    points: Array
    rows: Array
    coefficients: Array

    def likeness(self, features: Array) -> Array:
        """[sounds, training points], from 0 to 1."""
        return kernel(self(features), self.points)

    def predict(self, features: Array) -> Array:
        """[sounds, classes + 1]: an output for each class, then one for noisiness."""
        return self.likeness(features) @ self.coefficients


@dataclass(frozen=True, eq=False)
class Outputs:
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


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The members, their weights, and the support that a known sound loses in noise."""

    members: dict[str, Member]
    weights: Array
    allowance: Array

    @classmethod
    def fit(
        cls,
        features: Mapping[str, Array],
        labels: Array,
        groups: Array,
        sources: Array,
        recorded: Array,
        seed: int = 0,
        progress: Progress = SILENT,
    ) -> Self:
        """From features [rows, values] by name. A member whose features are all 0 is left out.

        The rows of one source, a `recorded` sound and its variations, lie together.
        """
        classes = np.arange(labels.max() + 1)
        targets = np.c_[labels[:, None] == classes, ~recorded].astype(np.float32)
        # Even over the classes, and half of them recorded.
        chosen = in_turns(2 * labels + recorded, seed)[:MAX_VARIED_ROWS]
        names = [name for name, (part, *_) in MEMBERS.items() if np.any(features.get(part, 0))]
        members, held_out = {}, []
        for name in progress.each(names, "Training"):
            own = features[MEMBERS[name][0]]
            varies = name in _OF_VARIATIONS
            rows = chosen if varies else chosen[recorded[chosen]][:MAX_RECORDED_ROWS]
            space = _space(name, own, sources, recorded)
            points = space(own[rows])
            ridge = Ridge(points, targets[rows], groups[rows])
            if varies:
                held_out.append(targets[rows] - ridge.errors)
            else:
                held_out.append(ridge.held_out(space(own[chosen]), groups[chosen]))
            members[name] = Member(
                **vars(space), points=points, rows=rows, coefficients=ridge.coefficients
            )
        prior = np.array([MEMBERS[name][1:] for name in names]).T.ravel()
        outputs = Outputs.of(held_out)
        return cls(
            members, *_combination(outputs, labels[chosen], groups[chosen], recorded[chosen], prior)
        )

    def predict(self, features: Mapping[str, Array]) -> tuple[Array, Array, Array]:
        """Calibrated logits and support, both [sounds, classes], and each sound's noisiness."""
        members = self.members.items()
        outputs = Outputs.of([each.predict(features[MEMBERS[name][0]]) for name, each in members])
        allowance = self.allowance * outputs.noisiness[:, None]
        support = outputs.support(self.weights) + allowance
        return outputs.by_condition @ self.weights, support, outputs.noisiness

    def likeness(self, features: Mapping[str, Array]) -> Array:
        """[sounds, the varied member's points], from 0 to 1."""
        names = [name for name in _OF_VARIATIONS if name in self.members]
        by_member = [self.members[name].likeness(features[MEMBERS[name][0]]) for name in names]
        return np.prod(by_member, axis=0) ** (1 / len(names))

    @property
    def class_count(self) -> int:
        return int(self.members["varied"].coefficients.shape[1]) - 1

    def arrays(self) -> Arrays:
        own = {f"{n}_{key}": a for n, m in self.members.items() for key, a in vars(m).items()}
        return own | {"weights": self.weights, "allowance": self.allowance}

    @classmethod
    def of(cls, arrays: Arrays) -> Self:
        """The reverse of `arrays`."""
        names = [name for name in MEMBERS if f"{name}_points" in arrays]
        members = {n: Member(*(arrays[f"{n}_{f.name}"] for f in fields(Member))) for n in names}
        return cls(members, arrays["weights"], arrays["allowance"])

    @classmethod
    def checked(cls, arrays: Arrays, sizes: Mapping[str, int]) -> Self:
        """The same for stored arrays, which must suit features of these sizes."""
        names = [name for name in MEMBERS if name == "varied" or f"{name}_points" in arrays]
        shapes = Shapes(arrays)
        shapes.numbers("weights", 2 * len(names))
        shapes.numbers("allowance")
        for name in names:
            size = sizes.get(MEMBERS[name][0], 0)
            shapes.numbers(f"{name}_centre", size)
            shapes.numbers(f"{name}_spread", size, above=0)
            shapes.numbers(f"{name}_matrix", size, size)
            shapes.numbers(f"{name}_pull")
            shapes.numbers(f"{name}_points", name, size)
            shapes.integers(f"{name}_rows", name)
            shapes.numbers(f"{name}_coefficients", name, "outputs")
        if "encoded" in names:
            shapes.integers("encoded_rows", "varied")
        return cls.of(arrays)


def telling_rows(labels: Array, groups: Array) -> Array:
    """The rows that show how new takes will score. A class's only take, left out, shows nothing."""
    pairs = np.unique(np.c_[labels, groups], axis=0)
    classes, take_counts = np.unique_counts(pairs[:, 0])
    return np.isin(labels, classes[(take_counts > 1) & (classes != NOISE_ALONE)])


def _combination(
    outputs: Outputs, labels: Array, groups: Array, recorded: Array, prior: Array
) -> tuple[Array, Array]:
    """An ensemble's weights and allowance, from its members' held-out outputs."""
    telling = telling_rows(labels, groups)
    if not (telling & recorded).any() or not (telling & ~recorded).any():
        return prior, np.array(0.0)
    weights = fit_weights(outputs.by_condition[telling], labels[telling], prior)
    support = outputs.support(weights).max(1)
    clean = np.quantile(support[telling & recorded], 0.1)
    noisy = np.quantile(support[telling & ~recorded], 0.07)  # lower, as real noises vary more
    return weights, np.array(max(clean - noisy, 0.0))


def _space(name: str, features: Array, sources: Array, is_recorded: Array) -> Space:
    """The metric in which a member compares sounds."""

    def thinned(rows: Array) -> Array:
        # A few thousand sources show the spread as well as all of them would.
        return rows & (sources % (1 + is_recorded[rows].sum() // MAX_RECORDED_ROWS) == 0)

    recorded = features[thinned(is_recorded)]
    sample = thinned(np.isin(sources, sources[~is_recorded]))
    features = features[sample]
    if name in _OF_VARIATIONS:
        _, firsts, counts = np.unique(sources[sample], return_index=True, return_counts=True)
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
