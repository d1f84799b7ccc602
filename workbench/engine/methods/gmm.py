"""One Gaussian mixture a class, scored by mean log-likelihood."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np

from workbench.core.arrays import Arrays
from workbench.core.parallel import parallel_map
from workbench.core.progress import Progress
from workbench.engine.methods.base import (
    Example,
    Method,
    Scores,
    TrainingSet,
    joined_frames,
    mean_per_example,
    pack_mixtures,
    unpack_mixtures,
)
from workbench.engine.settings import about
from workbench.models.em import fit_mixture
from workbench.models.mixture import Mixture

FRAMES_PER_COMPONENT = 10


class Gmm(Method, frozen=True):
    """The classifier of the squeak-and-rattle, whisper and channel-mismatch papers."""

    score_name: ClassVar[str] = "Mean log-likelihood"
    held_out_folds: ClassVar[int] = 3

    components: Annotated[int, about("Gaussians in each class's mixture", 1, 1024)] = 36
    covariance: Annotated[Literal["diagonal", "full"], about("Form of covariance")] = "diagonal"
    iterations: Annotated[int, about("Most EM iterations", 1, 1000)] = 100
    tolerance: Annotated[float, about("Least gain in log-likelihood to go on", 0, 1)] = 0.01
    variance_floor: Annotated[float, about("As a share of the class's variance", 1e-4, 1)] = 1e-3
    normalise: Annotated[bool, about("Subtract each take's mean score over all classes")] = False

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        def fit_class(index: int) -> Mixture:
            frames = data.frames(index)
            components = min(self.components, max(len(frames) // FRAMES_PER_COMPONENT, 1))
            if components < self.components:
                progress.warn(
                    f"{data.classes[index]!r} has sound for only {components} of "
                    f"{self.components} components. Add more or longer takes."
                )
            return fit_mixture(
                frames,
                components,
                full=self.covariance == "full",
                iterations=self.iterations,
                tolerance=self.tolerance,
                variance_floor=self.variance_floor,
                seed=data.seed,
                progress=progress.quiet(),
            )

        return pack_mixtures(
            parallel_map(fit_class, range(len(data.classes)), progress, "Training")
        )

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        frames, counts = joined_frames(examples)
        frames = np.asfortranarray(frames)  # once, or each mixture would turn them into columns

        def score_class(mixture: Mixture) -> np.ndarray:
            return mean_per_example(mixture.log_likelihood(frames), counts)

        mixtures = self.mixtures(arrays)
        values = np.column_stack(parallel_map(score_class, mixtures, progress, "Scoring"))
        if self.normalise and len(mixtures) > 1:
            values -= values.mean(axis=1, keepdims=True)
        return Scores(values)

    def mixtures(self, arrays: Arrays) -> list[Mixture]:
        return unpack_mixtures(arrays)
