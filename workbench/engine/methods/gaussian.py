"""One Gaussian for each class and condition, and the vehicle paper's scorers."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.progress import Progress
from workbench.core.wording import listed
from workbench.engine.methods.base import (
    IGNORED,
    Example,
    FrontEnd,
    Method,
    Scores,
    TrainingSet,
    no_such_condition,
)
from workbench.engine.settings import about
from workbench.models.gaussian import (
    Gaussians,
    mean_cosine,
    mean_log_likelihood,
    mean_mahalanobis,
    symmetric_kl,
)
from workbench.models.mixture import Mixture
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

POOLED = -1  # in place of a condition's index: the models of all conditions together
_LEAST_VARIANCE = 1e-6  # for a feature that never varies


@dataclass(frozen=True, eq=False)
class Comparison:
    """What a scorer is given. It returns [tests, models], higher meaning more alike."""

    tests: Gaussians
    models: Gaussians
    everyone: Gaussians  # one Gaussian of all classes in this condition
    floor: Array  # the variances to add to `tests` before inverting them


def euclidean(c: Comparison) -> Array:
    return -mean_mahalanobis(c.tests, c.models)


def correlation(c: Comparison) -> Array:
    return mean_cosine(c.tests, c.models)


def likelihood_ratio(c: Comparison) -> Array:
    return mean_log_likelihood(c.tests, c.models) - mean_log_likelihood(c.tests, c.everyone)


def divergence(c: Comparison) -> Array:
    return -symmetric_kl(c.tests.widened(c.floor), c.models)


SCORERS: dict[str, Callable[[Comparison], Array]] = {
    "EUC": euclidean,
    "CORR": correlation,
    "LIK": likelihood_ratio,
    "KLD": divergence,
}
_SCORE_NAMES = {
    "EUC": "Minus squared Mahalanobis distance",
    "CORR": "Cosine similarity",
    "LIK": "Log-likelihood ratio",
    "KLD": "Minus symmetric KL divergence",
}
if TYPE_CHECKING:
    ScorerName = str
else:
    ScorerName = Literal[tuple(SCORERS)]


@dataclass(frozen=True, eq=False)
class Enrolment:
    """A Gaussian for each pair of a class and a condition that had training data."""

    cells: Gaussians
    classes: Array  # [cells], an index
    places: Array  # [cells], an index into `conditions`
    conditions: tuple[str, ...]  # "" stands for recordings with no condition
    floor: Array  # [n], already in `cells`

    @classmethod
    def of(cls, arrays: Arrays) -> "Enrolment":
        cells = Gaussians(arrays["counts"], arrays["means"], arrays["covariances"])
        names = tuple(arrays["conditions"].tolist())
        return cls(cells, arrays["classes"], arrays["places"], names, arrays["floor"])

    def arrays(self) -> Arrays:
        return asdict(self.cells) | {
            name: np.array(getattr(self, name))
            for name in ("classes", "places", "conditions", "floor")
        }

    @cached_property
    def enrolled(self) -> Array:
        """[conditions, classes]: which pairs have a Gaussian."""
        enrolled = np.zeros((len(self.conditions), self.classes.max() + 1), bool)
        enrolled[self.places, self.classes] = True
        return enrolled

    def find(self, conditions: Sequence[str]) -> Array:
        """Each condition's index, whatever its letter case, or POOLED if it has no models."""
        places = {name.casefold(): place for place, name in enumerate(self.conditions) if name}
        return np.array([places.get(name.casefold(), POOLED) for name in conditions], int)

    def recognise(self, tests: Gaussians) -> Array:
        """The condition of the Gaussian, of any class, under which each test is likeliest."""
        return self.places[mean_log_likelihood(tests, self.cells).argmax(axis=1)]

    def place(self, tests: Gaussians, conditions: Sequence[str]) -> Array:
        """Each test's stated condition where that has models, else its recognised one."""
        places = self.find(conditions)
        if (unstated := places == POOLED).any():
            places[unstated] = self.recognise(tests[unstated])
        return places

    def score(self, tests: Gaussians, places: Array, scorers: Sequence[str]) -> Array:
        """Scores [scorers, tests, classes], each test by the models of its condition.

        A class that lacks the condition is represented by all its conditions together.
        """
        scores = np.empty((len(scorers), len(places), self.enrolled.shape[1]))
        for place in np.unique(places):
            models, own = self.cells.pooled(self.classes), self.places == place
            models.means[self.classes[own]] = self.cells.means[own]
            models.covariances[self.classes[own]] = self.cells.covariances[own]
            everyone = (self.cells[own] if own.any() else self.cells).pooled()
            comparison = Comparison(tests[places == place], models, everyone, self.floor)
            scores[:, places == place] = [SCORERS[name](comparison) for name in scorers]
        return scores


class Gaussian(Method, frozen=True):
    """The verifier of the vehicle paper."""

    scorer: Annotated[ScorerName, about("How a recording is compared with a model")] = "KLD"
    covariance: Annotated[Literal["diagonal", "full"], about("Form of covariance")] = "diagonal"
    pool_conditions: Annotated[bool, about("One model a class, whatever the condition")] = False
    variance_floor: Annotated[float, about("Added share of a typical variance", 1e-6, 1)] = 1e-3

    @property
    def score_name(self) -> str:  # type: ignore[override]
        return _SCORE_NAMES.get(self.scorer, f"{self.scorer} score")

    def pooled(self) -> Method:
        return msgspec.structs.replace(self, pool_conditions=True)

    def describe(self, sets: Sequence[Array]) -> Gaussians:
        """The Gaussian of each set of frames, with no floor."""
        return Gaussians.fit(sets, self.covariance == "full")

    def floor(self, gaussians: Gaussians) -> Array:
        """The variances to add to these Gaussians."""
        typical = np.average(gaussians.variances, axis=0, weights=gaussians.counts)
        return self.variance_floor * typical + _LEAST_VARIANCE

    def places(self, examples: Sequence[Example]) -> tuple[tuple[str, ...], Array]:
        """The conditions that are modelled apart, and each example's index among them."""
        clips = [each.clip for each in examples]
        # Where the condition is what is being learned, stating it would give the answer away.
        pooled = self.pool_conditions or all(c.label in ("", c.condition) for c in clips)
        stated = ["" if pooled else clip.condition for clip in clips]
        spellings = {name.casefold(): name for name in reversed(stated)}
        names = tuple(sorted(spellings.values()))
        places = {name.casefold(): place for place, name in enumerate(names)}
        return names, np.array([places[name.casefold()] for name in stated])

    def enrolments(self, data: TrainingSet) -> Array:
        names, places = self.places(data.examples)
        return np.where(data.targets == IGNORED, IGNORED, data.targets * len(names) + places)

    def enrol(self, described: Gaussians, targets: Array, examples: Sequence[Example]) -> Enrolment:
        """Pool the Gaussians of labelled examples by class and condition."""
        names, places = self.places(examples)
        pairs, members = np.unique(targets * len(names) + places, return_inverse=True)
        cells = described.pooled(members)
        floor = self.floor(cells)
        return Enrolment(cells.widened(floor), *np.divmod(pairs, len(names)), names, floor)

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        known = data.subset(data.targets != IGNORED)
        described = self.describe([example.values for example in known.examples])
        enrolment = self.enrol(described, known.targets, known.examples)
        lacking = [
            f"{data.classes[target]!r} in {enrolment.conditions[place]}"
            for place, target in np.argwhere(~enrolment.enrolled)
            if enrolment.conditions[place]
        ]
        if lacking:
            progress.warn(
                f"There is no take of {listed(lacking)}, so other conditions stand in and such "
                "claims will tend to fail. Add those takes, or set model.pool_conditions=true."
            )
        return enrolment.arrays()

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        enrolment = Enrolment.of(arrays)
        tests = self.describe([example.values for example in examples])
        stated = [example.clip.condition for example in examples]
        if known := self.conditions(arrays):
            for name in sorted(set(stated) - {""}):
                if enrolment.find([name])[0] == POOLED:
                    progress.warn(f"{no_such_condition(name, known)} The closest of them was used.")
        places = enrolment.place(tests, stated)
        used = [enrolment.conditions[place] for place in places]
        return Scores(enrolment.score(tests, places, [self.scorer])[0], conditions=used)

    def check(self, model: Model, front_end: FrontEnd) -> None:
        shapes, count = Shapes(model.arrays, n=len(front_end.names)), len(model.classes)
        shapes.gaussians("cells", self.covariance == "full")
        shapes.numbers("counts", "cells", above=0)
        shapes.numbers("floor", "n", above=0)
        shapes.integers("places", "cells", high=len(shapes.of_kind("U", "conditions", "any")) - 1)
        shapes.require("classes", {*shapes.integers("classes", "cells")} == {*range(count)})

    def conditions(self, arrays: Arrays) -> list[str]:
        return [name for name in arrays["conditions"].tolist() if name]

    def mixtures(self, arrays: Arrays) -> list[Mixture]:
        enrolment = Enrolment.of(arrays)
        parts = (enrolment.cells[enrolment.classes == c] for c in np.unique(enrolment.classes))
        return [Mixture(p.counts / p.counts.sum(), p.means, p.covariances) for p in parts]
