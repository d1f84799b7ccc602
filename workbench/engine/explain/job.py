"""Explaining a result of any model, by erasing parts of the sound and scoring it again."""

from dataclasses import replace

import numpy as np

from workbench.audio.memory import InMemory
from workbench.audio.recording import RecordingInfo
from workbench.core.arrays import Array
from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.core.source import was_in_memory
from workbench.dsp.descriptor.describe import likeness
from workbench.dsp.descriptor.erasing import Eraser, balanced_choices
from workbench.dsp.descriptor.pieces import loudest_pieces
from workbench.dsp.mel import mel_edges_hz
from workbench.dsp.series import runs
from workbench.engine.clips.sound import OpenClip, open_clip
from workbench.engine.explain.result import Explanation, Influence, Neighbour, is_failure
from workbench.engine.methods.base import Example
from workbench.engine.methods.descriptor import comparer
from workbench.engine.recognition.device import rescaled
from workbench.engine.recognition.extraction import extract, extract_open
from workbench.engine.recognition.identify import (
    judge,
    model_examples,
    model_front_end,
    model_scores,
)
from workbench.engine.recognition.recipe import method_of
from workbench.project.model_file import Model

Spans = list[tuple[float, float]]

LONGEST_S = 15.0
BANDS, SPANS = 16, 32
_SHORTEST_SPAN_S = 0.025
_MOST = 2 / 3  # of the whole effect, which the named times or bands hold
_THROUGHOUT = 0.45  # of the time
_MOST_COMPARED = 400  # training files read for a model that keeps no descriptors


def explain(model: Model, clip: Clip, count: int = 5, progress: Progress = SILENT) -> Explanation:
    """The clip's result, its `count` nearest training examples, and what drove the result."""
    [example] = usable(model_examples(model, [clip], progress.part(0, 0.1)), progress)
    [result] = judge(model, [example], progress.muted())
    example, notes = example.on(result.channel), []
    own = _own_takes(model, clip)
    if own:
        notes.append("The model was trained on this sound, which flatters the result.")
    others = [index for index in range(len(model.trained_on)) if index not in own]
    neighbours = _neighbours(model, example, others, result.ranking, progress.part(0.1, 0.3))
    if any(was_in_memory(e.clip.path) and not e.clip.source for e in model.trained_on):
        progress.warn(
            "The model learned from arrays, and its file holds no audio, so those examples "
            "cannot be played."
        )
    with open_clip(result.heard, progress) as source:
        examined = _examined(source)
        if source.duration_s > LONGEST_S:
            notes.append("Times and bands were tested on the loudest part of the recording.")
    with open_clip(examined, progress) as source:
        target = model.classes.index(result.ranking[0])
        times, bands = _influences(model, source, example.sensor, target, progress.part(0.3, 1))
    drivers = _drivers(times, bands, -1 if is_failure(result) else 1)
    nearest = tuple(neighbours[:count])
    return Explanation(result, examined, nearest, times, bands, *drivers, tuple(notes))


def _drivers(times: Influence, bands: Influence, sign: int) -> tuple[Spans, Spans]:
    """The times and bands that push the score most up (1) or down (-1)."""
    least = 0.1 * np.abs(np.r_[times.effects, bands.effects]).max()
    times_s, bands_hz = (_strongest(e.edges, sign * e.effects, least) for e in (times, bands))
    throughout = np.diff(times_s).sum() > _THROUGHOUT * np.ptp(times.edges)
    return [] if throughout else times_s, bands_hz


def _strongest(edges: Array, effects: Array, least: float) -> Spans:
    """The few spans that hold most of the effect, strongest first."""
    if effects.max() <= least:
        return []
    falling = np.sort(np.maximum(effects, 0))[::-1]
    strong = effects >= falling[np.searchsorted(falling.cumsum(), _MOST * falling.sum())]
    strong[1:-1] |= strong[:-2] & strong[2:] & (effects[1:-1] > 0)
    found = sorted(runs(strong).tolist(), key=lambda run: -effects[slice(*run)].sum())
    return [(float(edges[first]), float(edges[stop])) for first, stop in found]


def _own_takes(model: Model, clip: Clip) -> set[int]:
    """The training clips that overlap this one."""
    mark = clip.fingerprint()
    return {
        index
        for index, each in enumerate(model.trained_on)
        if each.fingerprint == mark and each.clip.overlaps_in_time(clip)
    }


def _neighbours(
    model: Model, example: Example, among: list[int], ranking: list[str], progress: Progress
) -> list[Neighbour]:
    """The training clips at these indices, nearest first."""
    clips = [each.clip for each in model.trained_on]
    if (values := method_of(model).likeness(model, example)) is not None:
        found = [Neighbour(clips[i], float(values[i])) for i in among if values[i] > 0]
    else:
        ranks = {name: rank for rank, name in enumerate(ranking)}
        among = sorted(among, key=lambda index: ranks.get(clips[index].label, len(ranks)))
        found = _compared(
            model, example.heard, [clips[i] for i in among[:_MOST_COMPARED]], progress
        )
    return sorted(found, key=lambda each: -each.likeness)


def _compared(model: Model, clip: Clip, clips: list[Clip], progress: Progress) -> list[Neighbour]:
    """The likeness of each readable clip, for a model that keeps nothing of them."""
    front_end = replace(model_front_end(model), gain_db=(), sensors=())
    embedder = comparer(method_of(model))
    own, *others = extract([clip, *clips], embedder, front_end, progress)
    readable = [each for each in others if isinstance(each, Example)]
    if len(readable) < len(others):
        progress.warn(
            f"{len(others) - len(readable)} of the model's training recordings cannot be read, "
            "so they were not compared. Put them back where they were."
        )
    if not readable or not isinstance(own, Example):
        return []
    vectors = np.stack([embedder.vector(each) for each in (own, *readable)])
    values = likeness(vectors[:1], vectors[1:])[0]
    return [Neighbour(e.clip, value) for e, value in zip(readable, values.tolist(), strict=True)]


def _examined(source: OpenClip) -> Clip:
    """The clip's sound without the silence round it, or its loudest piece if that is long."""
    rate_hz = source.info.rate_hz
    pieces = loudest_pieces(source.blocks(), rate_hz)
    if pieces and pieces[-1].stop - pieces[0].start > LONGEST_S * rate_hz:
        pieces = [max(pieces, key=lambda piece: piece.peak)]
    start, stop = source.start, source.stop
    if pieces:
        margin = round(0.05 * rate_hz)  # so that even a click fills a frame of any recipe
        stop = min(start + pieces[-1].stop + margin, stop)
        start += max(pieces[0].start - margin, 0)
    channel = source.calibrated.name if len(source.info.all_channels) > 1 else ""
    whole_band = replace(source.clip, low_hz=None, high_hz=None, channel=channel)
    return replace(whole_band, start_s=start / rate_hz, end_s=stop / rate_hz)


def _influences(
    model: Model, source: OpenClip, sensor: int, target: int, progress: Progress
) -> tuple[Influence, Influence]:
    """Each span's and each band's effect on the target class's lead, over trials that erase half.

    Erasing one part at a time would find nothing in a sound that repeats.
    """
    embedder, front_end = method_of(model).embedder.for_scoring(), model_front_end(model)
    front_end = front_end.of_sensor(sensor)
    samples, rate_hz = source.samples(front_end.rate_hz), front_end.rate_hz
    # Erasing can raise a peak, which must not pass for clipping.
    channel = replace(source.calibrated, full_scale=None)
    info = RecordingInfo(source.clip.path, rate_hz, len(samples), (channel,))

    def effects(parts: Array, step: Progress) -> Array:
        def trial(erased: Array) -> Example:
            sound = InMemory(info, (samples - erased.astype(np.float32) @ parts)[:, None])
            found = extract_open(OpenClip(Clip(info.path), sound, step), embedder, front_end)
            return replace(found, values=rescaled(found.values, model.arrays), sensor=sensor)

        choices = balanced_choices(len(parts))
        examples = parallel_map(trial, list(choices), step, "Explaining")
        leads = _leads(model_scores(model, examples, step.muted().quiet()).values, target)
        return leads @ np.where(choices, -2, 2) / len(choices)

    eraser = Eraser(samples, rate_hz)
    spans = int(np.clip(source.duration_s / _SHORTEST_SPAN_S, 2, SPANS))
    edges_s = source.start_s + np.linspace(0, source.duration_s, spans + 1)
    edges_hz = mel_edges_hz(0, rate_hz / 2, BANDS)
    return (
        Influence(edges_s, effects(eraser.by_time(spans), progress.part(0, 0.65))),
        Influence(edges_hz, effects(eraser.by_band(edges_hz), progress.part(0.65, 1))),
    )


def _leads(scores: Array, target: int) -> Array:
    """The target's score over the mean of the others', which cancels what harms them all."""
    others = np.delete(scores, target, axis=1)
    return scores[:, target] - (others.mean(axis=1) if others.size else 0)
