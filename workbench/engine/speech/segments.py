"""Detection over time, smoothed into segments, which a second model can name."""

import filecmp
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import listed
from workbench.engine.recognition.identify import identify
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.recognition.score_track import ScoreTrack, score_over_time
from workbench.engine.recognition.train import train
from workbench.engine.speech.result import BACKGROUND, SHORTEST_S, WINDOW_S, Segment
from workbench.models.smoothing import steady_states
from workbench.project.model_file import Model

_STEPS_A_WINDOW = 5
_SILENT = -1


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A recording's segments, and the scores they came from. Digital silence has no segment."""

    track: ScoreTrack
    segments: tuple[Segment, ...]
    namer: str = ""  # the second model


def find_segments(
    model: Model,
    clip: Clip,
    namer: Model | None = None,
    window_s: float = WINDOW_S,
    shortest_s: float = SHORTEST_S,
    skip: Collection[str] = BACKGROUND,
    progress: Progress = SILENT,
) -> Segmentation:
    """Cut a recording into the model's classes. `namer` names segments not of a `skip` class."""
    if len(model.classes) < 2:
        raise InputError(
            f"{model.name}: has one class, so it has nothing to tell it from. "
            "Train with takes of the background as a second class."
        )
    if not (0.05 <= window_s <= 60 and 0 <= shortest_s <= 3600):
        raise InputError("Give a window of 0.05 to 60 s, and a shortest segment of 0 to 3600 s.")
    step_s = window_s / _STEPS_A_WINDOW
    track = score_over_time(model, clip, window_s, step_s, progress=progress.part(0, 0.8))
    segments = list(_segments(track, step_s, shortest_s))
    if namer is None:
        return Segmentation(track, tuple(segments))
    skipped = {name.casefold() for name in skip}
    wanted = [each.clip for each in segments if each.clip.label.casefold() not in skipped]
    found = {each.clip: each for each in identify(namer, wanted, progress.part(0.8, 1))}
    if error := next((each.error for each in found.values() if each.error), None):
        progress.warn(f"Some segments could not be named. {error}")
    for index, segment in enumerate(segments):
        if named := found.get(segment.clip):
            segments[index] = replace(segment, name=named.label, best=named.best)
    return Segmentation(track, tuple(segments), namer.name)


def train_and_find(
    detector: Model | Sequence[Clip],
    clip: Clip,
    namer: Model | Sequence[Clip] | None = None,
    window_s: float = WINDOW_S,
    shortest_s: float = SHORTEST_S,
    progress: Progress = SILENT,
) -> Segmentation:
    """`find_segments`, first training the `whisper` or `speaker` recipe on any takes given."""
    if not isinstance(detector, Model):
        detector = _trained_without(clip, detector, "whisper", progress.part(0, 0.2))
    if not (namer is None or isinstance(namer, Model)):
        namer = _trained_without(clip, namer, "speaker", progress.part(0.2, 0.6))
    step = progress.part(0.6, 1)
    return find_segments(detector, clip, namer, window_s, shortest_s, progress=step)


def _trained_without(clip: Clip, takes: Sequence[Clip], recipe: str, progress: Progress) -> Model:
    """A model of the takes that share neither file, content nor group with the clip."""
    files = {path for path in {each.path for each in takes} if _is_same_file(path, clip.path)}
    groups = {clip.group, *(each.group for each in takes if each.path in files)} - {""}
    others = [each for each in takes if each.path not in files and each.group not in groups]
    if lost := sorted({each.label for each in takes} - {each.label for each in others}):
        raise InputError(
            f"{clip.path}: its own take is the only example of {listed(lost)}, and cannot both "
            "train and be tested. Label another take, or choose a trained model."
        )
    return train(others, load_recipe(recipe), progress=progress)


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:  # reading it will say why
        return False


def _segments(track: ScoreTrack, step_s: float, shortest_s: float) -> Iterator[Segment]:
    # Votes, unlike scores, have the same scale for every kind of model.
    scores = np.nan_to_num(track.scores, nan=-np.inf)
    votes = np.where(np.isinf(scores).all(axis=1), _SILENT, scores.argmax(axis=1))
    states = steady_states(votes, math.ceil(shortest_s / step_s - 1e-6))
    edges_s = np.append(track.centres_s - step_s / 2, track.starts_s[-1] + track.window_s)
    edges_s[0] = track.starts_s[0]
    for first, last in pairwise([0, *(np.flatnonzero(np.diff(states)) + 1), len(states)]):
        if states[first] != _SILENT:
            start_s, end_s = (round(float(edges_s[index]), 6) for index in (first, last))
            label = track.classes[states[first]]
            yield Segment(
                replace(track.clip, label=label, start_s=start_s, end_s=end_s), start_s, end_s
            )
