"""The result of testing a recipe on held-out takes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.models.det import Det, area_under_roc
from workbench.models.intervals import Interval, eer_interval, rate_interval
from workbench.project.result import Result

UNRELATED = -1


@dataclass(frozen=True, eq=False)
class Evaluation(Result):
    """Every test clip against every class. A score is NaN where training lacked the class."""

    recipe: dict
    protocol: str
    score_name: str
    classes: tuple[str, ...]
    clips: tuple[Clip, ...]
    targets: Array  # [clips], the index of the true class, or UNRELATED
    takes: Array  # [clips]
    scores: Array  # [clips, classes]
    accepted: Array  # [clips, classes], by the thresholds of the model that scored the clip
    familiarity: Array  # [clips]
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"Recipe {self.recipe['name']}, {self.protocol}"

    @property
    def known(self) -> Array:
        """Which clips are of one of the classes."""
        return self.targets != UNRELATED

    @cached_property
    def is_target(self) -> Array:
        """[clips, classes]: which trials are true claims."""
        return self.targets[:, None] == np.arange(len(self.classes))

    @cached_property
    def best(self) -> Array:
        """Each clip's closest class."""
        return np.nan_to_num(self.scores, nan=-np.inf).argmax(axis=1)

    @property
    def named(self) -> Array:
        """Which clips were given a class, not called unknown."""
        return self.accepted[np.arange(len(self.clips)), self.best]

    @property
    def accuracy(self) -> float:
        """The share of known clips whose closest class is their own."""
        return float((self.best == self.targets)[self.known].mean())

    @property
    def accuracy_interval(self) -> Interval:
        return self.rate_interval(self.best == self.targets, self.known)

    def rate_interval(self, outcomes: Array, among: Array) -> Interval:
        """A 95% interval for the share of some clips with an outcome. Both are masks [clips]."""
        return rate_interval(outcomes[among], self.takes[among])

    def trial_scores(self) -> Array:
        """The scores of known clips against each class, with NaN for unrelated clips."""
        return np.where(self.known[:, None], self.scores, np.nan)

    @cached_property
    def det(self) -> Det:
        takes = len(np.unique(self.takes[self.known]))
        return replace(Det.of(self.trial_scores(), self.is_target), takes=(takes, takes))

    @property
    def eer(self) -> float | None:
        """None when there is one class, and so no false claim."""
        return self.det.eer if self.det.complete else None

    @cached_property
    def eer_interval(self) -> Interval | None:
        if not self.det.complete:
            return None
        return eer_interval(self.trial_scores(), self.is_target, self.takes)

    @property
    def unknown_auc(self) -> float | None:
        """The chance that a known clip is more familiar than an unrelated one."""
        det = Det.of(self.familiarity, self.known)
        return area_under_roc(det) if det.complete else None

    @property
    def confusion(self) -> Array:
        """Counts [true class, closest class]."""
        count = len(self.classes)
        cells = (self.targets * count + self.best)[self.known]
        return np.bincount(cells, minlength=count * count).reshape(count, count)

    def record(self) -> dict[str, Any]:
        """The figures, for JSON."""
        keys = ("accuracy", "accuracy_interval", "eer", "eer_interval", "unknown_auc", "protocol")
        figures = {key: getattr(self, key) for key in (*keys, "classes", "confusion", "notes")}
        figures |= {"recipe": self.recipe["name"], "recordings": int(self.known.sum())}
        return figures | (metrics(self.det) if self.det.complete else {})


def metrics(det: Det, *costs: float) -> dict[str, Any]:
    """The four standard metrics and the trial counts, for JSON. `costs` are those of minDCF."""
    figures = {"eer": det.eer, "min_dcf": det.min_dcf(*costs), "cllr": det.cllr}
    counts = {"true_trials": len(det.targets), "false_trials": len(det.nontargets)}
    return {**figures, "min_cllr": det.min_cllr, **counts}
