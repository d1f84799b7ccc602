"""Detection over time, smoothed into segments, which a second model can name."""

import filecmp
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from workbench.audio.labels import Region, write_labels
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import listed
from workbench.engine.recognition.identify import identify
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.recognition.score_track import ScoreTrack, score_over_time
from workbench.engine.recognition.train import train
from workbench.engine.settings import about
from workbench.engine.speech.result import BACKGROUND, Segment
from workbench.models.smoothing import steady_states
from workbench.project.model_file import Model
from workbench.project.result import Result

_STEPS_A_WINDOW = 5
_SILENT = -1


@dataclass(frozen=True, eq=False)
class Segmentation(Result):
    """A recording's segments, and the scores they came from. Digital silence has no segment."""

    track: ScoreTrack
    segments: tuple[Segment, ...]
    namer: str = ""  # the second model

    def records(self) -> list[dict[str, Any]]:
        """The segments as plain values."""
        return [
            {"label": each.clip.label, "channel": each.clip.channel}
            | {key: getattr(each, key) for key in ("start_s", "end_s", "name", "best")}
            for each in self.segments
        ]


def save_segments(
    result: Segmentation, path: str | Path, format: str | None = None, progress: Progress = SILENT
) -> None:
    """Save the segments as Audacity, Raven or Praat labels, by the suffix if no format is given."""
    regions = [Region(each.start_s, each.end_s, each.text) for each in result.segments]
    write_labels(path, regions, format)


def find_segments(
    model: Model,
    clip: Annotated[Clip, about("The recording to cut")],
    name_with: Annotated[Model | None, about("A second model, to name each segment")] = None,
    window_s: Annotated[float, about("Sound scored at once", 0.05, 60, advanced=True)] = 0.5,
    shortest_s: Annotated[float, about("No segment is shorter", 0, 3600)] = 1.0,
    skip: Annotated[
        Collection[str], about("A class to leave unnamed", metavar="CLASS", advanced=True)
    ] = BACKGROUND,
    progress: Progress = SILENT,
) -> Segmentation:
    """Cut a recording into the model's classes, and name all but those in `skip` by another."""
    if len(model.classes) < 2:
        raise InputError(
            f"{model.name}: has one class, so it has nothing to tell it from. "
            "Train with takes of the background as a second class."
        )
    step_s = window_s / _STEPS_A_WINDOW
    track = score_over_time(model, clip, window_s, step_s, progress=progress.part(0, 0.8))
    segments = list(_segments(track, step_s, shortest_s))
    if name_with is None:
        return Segmentation(track, tuple(segments))
    skipped = {name.casefold() for name in skip}
    wanted = [each.clip for each in segments if each.clip.label.casefold() not in skipped]
    found = {each.clip: each for each in identify(name_with, wanted, progress.part(0.8, 1))}
    if error := next((each.error for each in found.values() if each.error), None):
        progress.warn(f"Some segments could not be named. {error}")
    for index, segment in enumerate(segments):
        if named := found.get(segment.clip):
            segments[index] = replace(segment, name=named.label, best=named.best)
    return Segmentation(track, tuple(segments), name_with.name)


def trained_without(clip: Clip, takes: Sequence[Clip], recipe: str, progress: Progress) -> Model:
    """A model of the takes that share neither file, content nor group with the clip."""
    files = {path for path, each in {c.path: c for c in takes}.items() if _is_same(each, clip)}
    groups = {clip.group, *(each.group for each in takes if each.path in files)} - {""}
    others = [each for each in takes if each.path not in files and each.group not in groups]
    if lost := sorted({each.label for each in takes} - {each.label for each in others}):
        raise InputError(
            f"{clip.path}: its own take is the only example of {listed(lost)}, and cannot both "
            "train and be tested. Label another take, or choose a trained model."
        )
    return train(others, load_recipe(recipe), progress=progress)


def _is_same(one: Clip, other: Clip) -> bool:
    if one.source or other.source:
        return one.source == other.source
    try:
        return filecmp.cmp(one.path, other.path, shallow=False)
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
