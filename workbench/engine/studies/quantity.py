"""Equal error rate against the number of frames, for testing and for training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import listed
from workbench.engine.methods.base import IGNORED
from workbench.engine.methods.gaussian import SCORERS
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.settings import about
from workbench.engine.studies.rounds import Bench, Pool, Round, make_bench
from workbench.models.det import Det
from workbench.project.result import Result

FRAMES = (2, 3, 5, 7, 10, 15, 20, 30, 40, 50)
_MORE_FRAMES = (*FRAMES, 100, 200, 500, 1000, 2000, 5000)
_UP_TO = {f"{n:,} frames": _MORE_FRAMES[: i + 1] for i, n in enumerate(_MORE_FRAMES) if n >= 50}
Frames = Annotated[
    Sequence[int], about("A number of frames to try", 2, label="Up to", options=_UP_TO)
]
SIDES = ("training", "test")


@dataclass(frozen=True, eq=False)
class QuantityStudy(Result):
    """EERs when one side has few frames and the other has all."""

    protocol: str
    conditions: tuple[str, ...]
    scorers: tuple[str, ...]
    frames: tuple[int, ...]
    step_s: float
    eers: Array  # [conditions, SIDES, scorers, frames, draws]
    hardest: Array  # [conditions, SIDES, scorers, frames]: the clip whose own claim scored lowest
    clips: tuple[Clip, ...]
    notes: tuple[str, ...] = ()

    def record(self) -> dict[str, Any]:
        """The mean EERs by condition, side and scorer, as plain values."""
        eers = {
            condition: {
                side: dict(zip(self.scorers, curves.mean(axis=-1), strict=True))
                for side, curves in zip(SIDES, both, strict=True)
            }
            for condition, both in zip(self.conditions, self.eers, strict=True)
        }
        return {"frames": self.frames, "eer": eers, "notes": self.notes}


def study_quantity(
    clips: Sequence[Clip],
    recipe: Recipe,
    test: Sequence[Clip] = (),
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    pool: Pool = False,
    frames: Frames = FRAMES,
    draws: Annotated[int, about("Random draws of each number of frames", 1, 1000)] = 5,
    progress: Progress = SILENT,
) -> QuantityStudy:
    """Draw frames at random, from each test and then from each model's training takes."""
    if not frames:
        raise InputError("Give at least one number of frames.")
    progress, notes = progress.noting()
    recipe = recipe.pooled() if pool else recipe
    bench = make_bench(clips, recipe, test, unknown, seed, progress.part(0, 0.2))
    scorers, rng = tuple(SCORERS), np.random.default_rng(seed)
    tests = [example.values for example in bench.tests]
    pools = [_training_frames(bench, each) for each in bench.rounds]
    counts = _supported(frames, [tests, *pools], progress)

    is_target = bench.targets[:, None] == np.arange(len(bench.classes))
    groups = _measurable(bench, is_target, progress)
    eers = np.empty((len(groups), len(SIDES), len(scorers), len(counts), draws))
    own = np.zeros((len(SIDES), len(scorers), len(counts), len(tests)))
    for draw, step in progress.part(0.2, 1).shares(range(draws)):
        shuffled = [[_draw(rng, f, counts[-1]) for f in sets] for sets in (tests, *pools)]
        for amount, count in enumerate(step.each(counts, "Scoring")):
            scores = _starved_scores(bench, [[f[:count] for f in sets] for sets in shuffled])
            own[:, :, amount] += np.where(is_target, scores, 0).sum(axis=-1)
            for place, rows in enumerate(groups.values()):
                eers[place, :, :, amount, draw] = [
                    [Det.of(each[rows], is_target[rows]).eer for each in side] for side in scores
                ]
    return QuantityStudy(
        bench.plan.protocol,
        tuple(groups),
        scorers,
        counts,
        recipe.audio.step_ms / 1000,
        eers,
        np.array([rows[own[..., rows].argmin(axis=-1)] for rows in groups.values()]),
        bench.clips,
        tuple(notes),
    )


def _starved_scores(bench: Bench, frames: list[list[Array]]) -> Array:
    """[SIDES, scorers, tests, classes], from a few frames of the tests, then of each round."""
    tests, *models = (bench.method.describe(sets) for sets in frames)
    starved = [
        replace(r, enrolment=replace(r.enrolment, cells=cells.widened(r.enrolment.floor)))
        for r, cells in zip(bench.rounds, models, strict=True)
    ]
    sides = (starved, bench.described), (bench.rounds, tests)
    return np.array([bench.score(*side, tuple(SCORERS)) for side in sides])


def _measurable(bench: Bench, is_target: Array, progress: Progress) -> dict[str, Array]:
    """The tests of each condition that has both true and false claims."""
    scored = bench.score(bench.rounds, bench.described, [bench.method.scorer])[0]
    known = (bench.targets != IGNORED) & ~np.isnan(scored).all(axis=1)
    groups = {name: np.flatnonzero(mask & known) for name, mask in bench.conditions.items()}
    groups = {name: r for name, r in groups.items() if Det.of(scored[r], is_target[r]).complete}
    if left_out := [name for name in bench.conditions if name not in groups]:
        progress.warn(f"Left out {listed(left_out)}. Add two takes of two classes in each.")
    return groups


def _training_frames(bench: Bench, each: Round) -> list[Array]:
    """The frames behind each of a round's Gaussians."""
    data = bench.plan.data
    part = data.subset(np.isin(np.arange(len(data.examples)), each.trains))
    cells = bench.method.enrolments(part)
    members = (np.flatnonzero(cells == cell).tolist() for cell in np.unique(cells))
    return [np.concatenate([part.examples[row].values for row in rows]) for rows in members]


def _draw(rng: np.random.Generator, frames: Array, count: int) -> Array:
    return frames[rng.choice(len(frames), min(count, len(frames)), replace=False)]


def _supported(
    frames: Sequence[int], sides: list[list[Array]], progress: Progress
) -> tuple[int, ...]:
    """The counts that most recordings can give."""
    lengths = np.array([len(each) for side in sides for each in side])
    usual = min(int(np.median([len(each) for each in side])) for side in sides)
    counts = tuple(sorted({int(count) for count in frames if count <= usual}))
    cause = f"Most recordings have no more than {usual} frames of sound"
    if not counts:
        raise InputError(f"{cause}. Add longer recordings, or ask for fewer frames.")
    if len(counts) < len(set(frames)):
        progress.warn(f"{cause}, so the curves end at {counts[-1]}. Add longer recordings.")
    elif lengths.min() < counts[-1]:
        progress.warn(f"Recordings with fewer than {counts[-1]} frames give all that they have.")
    return counts
