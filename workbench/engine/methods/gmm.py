"""One Gaussian mixture a class, scored by mean log-likelihood."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.parallel import parallel_map
from workbench.core.progress import Progress
from workbench.engine.methods.base import Example, FrontEnd, Method, Scores, TrainingSet
from workbench.engine.settings import about
from workbench.models.em import fit_mixture
from workbench.models.mixture import Mixture
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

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

    def check(self, model: Model, front_end: FrontEnd) -> None:
        shapes = Shapes(model.arrays, n=len(front_end.names))
        check_mixtures(shapes, len(model.classes), self.covariance == "full")

    def mixtures(self, arrays: Arrays) -> list[Mixture]:
        return unpack_mixtures(arrays)


def pack_mixtures(mixtures: Sequence[Mixture], prefix: str = "") -> Arrays:
    """Mixtures of any sizes as named arrays."""
    parts = {
        name: np.concatenate([getattr(mixture, name) for mixture in mixtures])
        for name in ("weights", "means", "covariances")
    }
    parts["sizes"] = np.array([len(mixture.weights) for mixture in mixtures])
    return {prefix + name: array for name, array in parts.items()}


def unpack_mixtures(arrays: Arrays, prefix: str = "") -> list[Mixture]:
    """The reverse of `pack_mixtures`."""
    cuts = np.cumsum(arrays[f"{prefix}sizes"])[:-1]
    parts = (np.split(arrays[prefix + name], cuts) for name in ("weights", "means", "covariances"))
    return [Mixture(*part) for part in zip(*parts, strict=True)]


def check_mixtures(shapes: Shapes, count: int, full: bool = False) -> None:
    """Check what `pack_mixtures` made of so many mixtures."""
    shapes.sizes["components"] = int(shapes.integers("sizes", count, low=1).sum())
    shapes.numbers("weights", "components", above=0)
    shapes.gaussians("components", full)


def joined_frames(examples: Sequence[Example]) -> tuple[Array, Array]:
    """All the examples' frames, and how many each has."""
    frames = [example.values for example in examples]
    return np.concatenate(frames), np.array([*map(len, frames)])


def mean_per_example(values: Array, counts: Array) -> Array:
    """Average values [all frames, ...] over each example's own frames."""
    sums = np.add.reduceat(values, np.cumsum(counts) - counts, dtype=np.float64)
    return (sums.T / counts).T
