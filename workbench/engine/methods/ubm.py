"""Mixtures adapted from universal background models, with normalised scores."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, ClassVar

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.parallel import parallel_map
from workbench.core.progress import Progress
from workbench.engine.methods.base import Example, FrontEnd, Method, Scores, TrainingSet
from workbench.engine.methods.gmm import (
    FRAMES_PER_COMPONENT,
    check_mixtures,
    joined_frames,
    mean_per_example,
    pack_mixtures,
    unpack_mixtures,
)
from workbench.engine.settings import about
from workbench.models.em import fit_mixture
from workbench.models.map_adaptation import adapt_means, cohort_normalise, log_likelihood_ratios
from workbench.models.mixture import Mixture
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

_BACKGROUND_FRAMES_PER_COMPONENT = 300  # more would slow the fit and hardly change it
_BLOCK_FRAMES = 4096


class Ubm(Method, frozen=True):
    """Each feature gets background models of its own, and their scores are averaged."""

    score_name: ClassVar[str] = "Normalised log-likelihood ratio"
    held_out_folds: ClassVar[int] = 3

    components: Annotated[int, about("Gaussians in each background model", 1, 1024)] = 64
    backgrounds: Annotated[int, about("Background models for each feature", 1, 16)] = 3
    relevance: Annotated[float, about("Frames that move a mean halfway", 0.1, 1000)] = 8.0
    iterations: Annotated[int, about("Most EM iterations", 1, 1000)] = 10
    normalise: Annotated[bool, about("Standardise each score by the take's other scores")] = True

    def _columns(self, front_end: FrontEnd) -> list[tuple[int, int]]:
        edges = np.cumsum([0, *(len(each.all_names()) for each in front_end.features)])
        return [span for span in pairwise(edges) for _ in range(self.backgrounds)]

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        columns = self._columns(data.front_end)
        pooled = np.concatenate([example.values for example in data.examples])
        own = [data.frames(index) for index in range(len(data.classes))]
        components = min(self.components, max(len(pooled) // FRAMES_PER_COMPONENT, 1))

        def fit_one(index: int) -> tuple[Mixture, list[Array]]:
            span, rng = slice(*columns[index]), np.random.default_rng([data.seed, index])
            rows = rng.permutation(len(pooled))[: _BACKGROUND_FRAMES_PER_COMPONENT * components]
            background = fit_mixture(
                pooled[rows, span],
                components,
                iterations=self.iterations,
                variance_floor=0.01,
                seed=int(rng.integers(1 << 31)),
                progress=progress.quiet(),
            )
            return background, [
                adapt_means(background, frames[:, span], self.relevance)
                for frames in progress.quiet().each(own)
            ]

        arrays = {"columns": np.array(columns)}
        fitted = parallel_map(fit_one, range(len(columns)), progress, "Training")
        for index, (background, means) in enumerate(fitted):
            arrays |= pack_mixtures([background], f"{index}.")
            arrays[f"{index}.class_means"] = np.array(means, np.float32)
        return arrays

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        frames, counts = joined_frames(examples)
        spans = [slice(*span) for span in arrays["columns"]]
        backgrounds = [unpack_mixtures(arrays, f"{index}.")[0] for index in range(len(spans))]

        def score_block(first: int) -> Array:
            block = frames[first : first + _BLOCK_FRAMES]
            ratios = [
                log_likelihood_ratios(background, arrays[f"{index}.class_means"], block[:, span])
                for index, (background, span) in enumerate(zip(backgrounds, spans, strict=True))
            ]
            return np.mean(ratios, axis=0)

        blocks = parallel_map(
            score_block, range(0, len(frames), _BLOCK_FRAMES), progress, "Scoring"
        )
        ratios = mean_per_example(np.concatenate(blocks), counts)
        values = cohort_normalise(ratios) if self.normalise else ratios
        # A stranger is nobody's true claim, but has a try at every class.
        return Scores(values, familiarity=values.max(axis=1))

    def check(self, model: Model, front_end: FrontEnd) -> None:
        columns, whole = self._columns(front_end), Shapes(model.arrays)
        whole.require("columns", np.all(whole.integers("columns", len(columns), 2) == columns))
        for index, (start, stop) in enumerate(columns):
            check_mixtures(shapes := Shapes(model.arrays, f"{index}.", n=stop - start), 1)
            shapes.numbers("class_means", len(model.classes), "components", "n")
