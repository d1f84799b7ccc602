"""How far apart takes lie, within a class and between classes. Nothing is trained."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import listed
from workbench.engine.methods.base import IGNORED, Example
from workbench.engine.methods.gaussian import Gaussian
from workbench.engine.recognition.extraction import load_examples
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.recognition.sources import join_sources
from workbench.engine.recognition.splits import find_takes
from workbench.engine.recognition.train import labelled
from workbench.engine.studies.rounds import (
    ALL,
    NO_CONDITION,
    Pool,
    find_condition,
    in_condition,
    require_classes,
    segments,
)
from workbench.models.gaussian import symmetric_kl
from workbench.project.result import Result

MOST_TAKES = 2000  # distances grow with the square
SEGMENTS = 4
_LEAST_FRAMES = 5
_LEAST_KL = 1e-6  # so that equal takes have a place on a log axis

Take = list[Example]


@dataclass(frozen=True, eq=False)
class KlStudy(Result):
    """Symmetric KL between the Gaussians of takes; NaN for pairs that are not compared."""

    classes: tuple[str, ...]
    conditions: tuple[str, ...]  # ALL, then each if there are several
    clips: tuple[Clip, ...]  # the first clip of each take
    targets: Array  # [takes], a class's index, or IGNORED for unrelated audio
    places: Array  # [takes], an index into `conditions`
    distances: Array  # [takes, takes], in nats
    segmented: tuple[str, ...]  # the classes whose one take was cut into segments
    notes: tuple[str, ...] = ()

    def rows(self, condition: str = ALL) -> Array:
        """The takes of the classes in one condition, or in all."""
        place = self.conditions.index(find_condition(self.conditions, condition))
        return np.flatnonzero((self.targets != IGNORED) & ((self.places == place) | (place == 0)))

    def pairs(self, rows: Array, in_class: bool) -> tuple[Array, Array]:
        """The compared pairs that start at these takes. A pair within them comes once."""
        wanted = (self.targets[rows, None] == self.targets) == in_class
        wanted &= ~np.isnan(self.distances[rows])
        wanted[:, rows] &= rows[:, None] < rows
        first, second = np.nonzero(wanted)
        return rows[first], second


def study_kl(
    clips: Sequence[Clip],
    recipe: Recipe,
    test: Sequence[Clip] = (),
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    pool: Pool = False,
    progress: Progress = SILENT,
) -> KlStudy:
    """Compare takes of one condition: all pairs, or those of a take in the data and one in `test`.

    Any recipe with frame features will do. Unrelated audio is out of class for everyone.
    """
    if not recipe.method.uses_frames:
        raise InputError(f"Recipe {recipe.name} has no frames to model. Choose vehicle-kld.")
    progress, notes = progress.noting()
    method = recipe.method if isinstance(recipe.method, Gaussian) else Gaussian()
    method = msgspec.structs.replace(method, pool_conditions=pool or method.pool_conditions)
    apart = set(test)
    known = labelled([*dict.fromkeys([*clips, *test])], recipe, progress)
    offered = [*known, *(replace(clip, label="") for clip in unknown)]
    examples, _ = load_examples(offered, recipe, progress.part(0, 0.9))
    classes = tuple(sorted({example.clip.label for example in examples} - {""}))
    if not classes:
        raise InputError("No labelled recording could be read. Check the files.")
    require_classes(classes)

    names, places = method.places(examples)
    sides = [each.clip in apart for each in examples]
    sources = join_sources(examples, find_takes(examples), sides)
    takes, places, segmented = _find_takes(
        examples, sources, names, places, recipe.audio.frame_ms / 1000, not test, seed, progress
    )
    indices = {name: index for index, name in enumerate(classes)}
    targets = np.array([indices.get(take[0].clip.label, IGNORED) for take in takes])
    fitted = method.describe([np.concatenate([each.values for each in take]) for take in takes])
    fitted = fitted.widened(method.floor(fitted))
    first = tuple(take[0].clip for take in takes)
    compared = _compared(targets, places, np.array([c in apart for c in first]) if test else None)
    distances = np.where(compared, np.maximum(symmetric_kl(fitted, fitted), _LEAST_KL), np.nan)
    used = np.unique(places[targets != IGNORED])
    conditions = [names[place] or NO_CONDITION for place in used] if len(used) > 1 else []
    return KlStudy(
        classes,
        (ALL, *conditions),
        first,
        targets,
        np.digitize(places, used),
        distances.astype(np.float32),
        tuple(segmented),
        tuple(notes),
    )


def _find_takes(
    examples: Sequence[Example],
    sources: Array,
    names: Sequence[str],
    places: Array,
    frame_s: float,
    divide: bool,
    seed: int,
    progress: Progress,
) -> tuple[list[Take], Array, list[str]]:
    """The takes to compare, each one's condition, and the lone takes that were divided."""
    cells: dict[tuple[str, int], dict[int, Take]] = defaultdict(lambda: defaultdict(list))
    for example, place, take in zip(examples, places, sources, strict=True):
        cells[example.clip.label, place if example.clip.label else IGNORED][take].append(example)
    rng, most = np.random.default_rng(seed), _most_takes([len(c) for c in cells.values()], progress)
    takes, take_places, segmented = [], [], []
    for (label, place), members in sorted(cells.items()):
        found = list(members.values())
        if label and len(found) == 1 and divide:
            found = _divide(found[0], frame_s)[: MOST_TAKES // len(cells) + 2]
            segmented.append(in_condition(label, names[place]))
        elif len(found) > most:
            found = [found[row] for row in np.sort(rng.choice(len(found), most, replace=False))]
        takes += found
        take_places += [place] * len(found)
    if segmented:
        progress.warn(
            f"There is one take of {listed(segmented)}, so segments stand in for takes. That "
            "flatters the result: segments are more alike than takes. Add a second take."
        )
    return takes, np.array(take_places), segmented


def _most_takes(counts: list[int], progress: Progress) -> int:
    """The takes that a class may have in one condition."""
    if sum(counts) <= MOST_TAKES:
        return max(counts)
    if len(counts) > MOST_TAKES:
        raise InputError(
            f"There are over {MOST_TAKES:,} pairs of class and condition. Choose fewer conditions."
        )
    fitting = (n for n in range(MOST_TAKES, 2, -1) if np.minimum(counts, n).sum() <= MOST_TAKES)
    most = next(fitting, 2)
    progress.warn(f"There are many takes, so {most} of each class and condition were drawn.")
    return most


def _divide(take: Take, frame_s: float) -> list[Take]:
    """A lone take's clips, or segments of its one clip."""
    if len(take) == 1:
        rows = np.arange(len(take[0].values))
        runs = np.array_split(rows, int(np.clip(len(rows) // _LEAST_FRAMES, 1, SEGMENTS)))
        take = segments(take[0], runs, frame_s)
    return [[example] for example in take]


def _compared(targets: Array, places: Array, tested: Array | None) -> Array:
    known = targets != IGNORED
    compared = (places[:, None] == places) & known & ~np.eye(len(known), dtype=bool)
    if tested is not None:
        compared &= tested[:, None] != tested
    same = targets[:, None] == targets
    if not (compared & ~same).any():
        raise InputError(
            "No two classes share a condition. Add takes in a common one, or pool the conditions."
        )
    if not (compared & same).any():
        raise InputError("No class has two takes to compare. Add a second take, or longer ones.")
    return compared | (known[:, None] != known)
