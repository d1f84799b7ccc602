"""Looking up the trials that a threshold gets wrong, fast enough to follow a drag."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.engine.evaluate.result import Evaluation
from workbench.models.det import Det
from workbench.models.intervals import Interval, counts_interval


@dataclass(frozen=True, eq=False)
class Trials:
    """An evaluation's trials against one class or all, in the order of `det`'s scores."""

    evaluation: Evaluation
    claimed: str | None
    det: Det
    target_cells: Array  # flat indices into the evaluation's scores
    nontarget_cells: Array
    takes: tuple[Array, Array]  # of those two lists of cells
    sizes: tuple[Array, Array]  # how many of each list every take has
    eer_interval: Interval | None = None  # only of all classes together

    @classmethod
    def of(cls, evaluation: Evaluation, claimed: str | None = None) -> "Trials":
        width, scores = len(evaluation.classes), evaluation.scores.ravel()
        columns = np.arange(width) if claimed is None else [evaluation.classes.index(claimed)]
        cells = np.add.outer(width * np.flatnonzero(evaluation.known), columns).ravel()
        cells = cells[~np.isnan(scores[cells])]
        order = cells[np.argsort(scores[cells])]
        is_target = evaluation.is_target.ravel()[order]
        targets, nontargets = order[is_target], order[~is_target]
        takes = evaluation.takes[targets // width], evaluation.takes[nontargets // width]
        sizes = np.bincount(takes[0]), np.bincount(takes[1])
        counts = int(np.count_nonzero(sizes[0])), int(np.count_nonzero(sizes[1]))
        det = Det(scores[targets], scores[nontargets], counts)
        interval = evaluation.eer_interval if claimed is None else None
        return cls(evaluation, claimed, det, targets, nontargets, takes, sizes, interval)

    @property
    def title(self) -> str:
        return self.evaluation.title + (f": claims of {self.claimed}" if self.claimed else "")

    def errors(self, threshold: float, limit: int | None = None) -> tuple[Array, Array]:
        """(clip, claimed class) rows of the misses and of the false alarms, the worst first."""
        misses, false_alarms = self.det.errors(threshold)
        wrong = self.target_cells[:misses], self.nontarget_cells[::-1][:false_alarms]
        first, second = (
            np.c_[np.divmod(cells[:limit], len(self.evaluation.classes))] for cells in wrong
        )
        return first, second

    def intervals(self, threshold: float) -> list[Interval]:
        """The 95% intervals of the miss rate and of the false-alarm rate."""
        misses, false_alarms = self.det.errors(threshold)
        wrong = self.takes[0][:misses], self.takes[1][len(self.takes[1]) - false_alarms :]
        return [
            counts_interval(np.bincount(takes, minlength=len(sizes)), sizes)
            for takes, sizes in zip(wrong, self.sizes, strict=True)
        ]


def trials_of(evaluate: Callable[..., Evaluation], progress: Progress = SILENT) -> Trials:
    """Run an evaluation, and do its sorting and resampling too, so that the window only draws."""
    result = evaluate(progress=progress)
    _ = result.best
    return Trials.of(result)
