"""Examples from clips: one band for all, on every core, and kept for the next job."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache

from workbench.audio.held import held
from workbench.core.attempts import attempt, usable
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.processes import process_map
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import listed
from workbench.dsp.frames import usable_band_hz
from workbench.dsp.prominence import excess_db
from workbench.engine.clips.channels import leading
from workbench.engine.clips.sound import OpenClip, open_clip
from workbench.engine.clips.survey import survey_open
from workbench.engine.methods.base import Embedder, Example, FrontEnd
from workbench.engine.recognition.device import Listener
from workbench.engine.recognition.hearing import in_order
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.recognition.sensors import (
    Layout,
    layout_of,
    matched,
    of_one_kind,
    usual_layout,
)
from workbench.engine.recognition.splits import even_sample

R = TypeVar("R")

CACHE_BYTES = 256 << 20
MOST_VARIED = 1500
_SLOW_HZ = 4000
_LISTENED_TO = 7  # takes, to tell an unused input from a sensor
_CLIPS_AT_ONCE = 1000  # whose results are kept even if the job is then cancelled

_lock = threading.Lock()


class _Format(NamedTuple):
    rate_hz: float
    units: frozenset[str]  # of the channels that may be analysed
    layout: Layout


def choose_front_end(
    clips: Sequence[Clip], recipe: Recipe, progress: Progress = SILENT, keep_channel: bool = False
) -> FrontEnd:
    """The clips' sensors, their lowest rate, and their unit if all are calibrated alike.

    A region's channel only says where it was heard, and binds no model unless `keep_channel`.
    """
    found = _each(_format, [(clip,) for clip in clips], _formats, progress, "Opening")
    formats = [(c, f) for c, f in zip(clips, found, strict=True) if not isinstance(f, InputError)]
    if not formats:
        raise next(error for error in found if isinstance(error, InputError))
    # One slow log among the takes must not cost all of them their band. It fails by itself.
    audible = [(c, f) for c, f in formats if f.rate_hz >= _SLOW_HZ]
    formats = audible if 2 * len(audible) > len(formats) else formats
    units = {unit for _, f in formats for unit in f.units}
    by_rate: dict[float, list[Clip]] = defaultdict(list)
    for clip, each in formats:
        by_rate[each.rate_hz].append(clip)
    rate_hz = min(*by_rate, recipe.audio.rate_hz)
    if len(by_rate) > 1:
        progress.warn(_mixed_rates_warning(by_rate, rate_hz))
    # Unrelated audio comes from anywhere, and says nothing of the rig.
    own = [(c, f.layout) for c, f in formats if c.label] or [(c, f.layout) for c, f in formats]
    sensors = usual_layout([layout for _, layout in own], recipe.audio.rate_hz)
    if recipe.method.embedder.every_sensor and len(sensors) > 1:
        sensors = _in_use(sensors, [clip for clip, _ in own], progress)
        units = {unit for _, layout in own for unit in _mixed_units(layout, sensors)}
        units = units | {"FS"} if units else {sensors[0].unit}
        rate_hz = sensors[0].rate_hz
    if len(units) > 1:
        progress.warn(
            f"The recordings' units differ ({', '.join(sorted(units))}), so their calibration is "
            "not used. Calibrate all of them, or choose one channel."
        )
    front_end = recipe.front_end(rate_hz, next(iter(units)) if len(units) == 1 else "FS")
    if not recipe.method.embedder.every_sensor:
        shared = (replace(each, rate_hz=float(rate_hz), unit=front_end.unit) for each in sensors)
        binds = keep_channel or any(clip.end_s is None for clip, _ in own)
        sensors = of_one_kind(tuple(replace(s, chosen=s.chosen and binds) for s in shared))
    return replace(front_end, sensors=sensors)


def _mixed_units(layout: Layout, sensors: Layout) -> set[str]:
    """The units of a take's sensors whose calibration the other takes do not share."""
    unscaled = {each.name for each in sensors if each.unit == "FS"}
    return {each.unit for each in layout if each.name in unscaled} - {"FS"}


def _in_use(sensors: Layout, clips: Sequence[Clip], progress: Progress) -> Layout:
    """Without the inputs that are dead in most takes, to which nothing was connected."""

    def dead(clip: Clip) -> list[int]:
        with open_clip(clip, progress) as source:
            heard = _on_each(source, matched(source, sensors), progress)
            return [index for index, one in heard if "silent" in survey_open(one).problems]

    sample = clips[:: -(-len(clips) // _LISTENED_TO)]
    found = [each for each in map(attempt(dead), sample) if not isinstance(each, InputError)]
    counts = Counter(index for each in found for index in each)
    live = tuple(each for index, each in enumerate(sensors) if 2 * counts[index] <= len(found))
    if live and (unused := [each.title for each in sensors if each not in live]):
        progress.warn(f"The model leaves out {listed(unused)}: there is no signal in most takes.")
    return live or sensors


def _mixed_rates_warning(by_rate: dict[float, list[Clip]], rate_hz: float) -> str:
    low_hz, high_hz = min(by_rate), max(by_rate)
    text = (
        f"Sample rates run from {low_hz:g} Hz ({by_rate[low_hz][0].name}) to {high_hz:g} Hz, "
        f"so all recordings are analysed at {rate_hz:g} Hz."
    )
    if len({frozenset(clip.label for clip in clips) for clips in by_rate.values()}) > 1:
        text += " The rate goes with the label: results may reflect the recorder."
    return text


def extract(
    clips: Sequence[Clip], embedder: Embedder, front_end: FrontEnd, progress: Progress = SILENT
) -> list[Example | InputError]:
    """An example for each clip, or the reason why there is none.

    Only a sample of many clips gets what the embedder adds for training, as a model uses no more.
    """
    plain = embedder.for_scoring()
    varied = set() if plain == embedder else set(even_sample(clips, MOST_VARIED))

    tasks = [(clip, embedder if clip in varied else plain, front_end) for clip in clips]

    def own(clip: Clip, found: tuple[Example, str] | InputError) -> Example | InputError:
        if isinstance(found, InputError):
            return found
        example, damage = found
        if damage:
            progress.warn(damage)
        others = tuple(replace(each, clip=clip) for each in example.others)
        return replace(example, clip=clip, others=others)

    return list(map(own, clips, _each(_example, tasks, _examples, progress, "Analysing")))


def _each(
    work: Callable[..., R], tasks: Sequence[Any], cache: LRUCache, progress: Progress, text: str
) -> list[R | InputError]:
    """`work(clip, *more, progress)` for each task that the cache, in this process, lacks."""
    results: list[Any] = []
    for some, step in progress.batches(tasks, _CLIPS_AT_ONCE):
        keys = [(_identity(clip), *more) for clip, *more in some]
        with _lock:
            found = [*map(cache.get, keys)]
        new = [index for index, each in enumerate(found) if each is None]
        made = process_map(partial(_attempted, work), [some[index] for index in new], step, text)
        for index, result in zip(new, made, strict=True):
            found[index] = result
            if not isinstance(result, InputError):
                with _lock, suppress(ValueError):  # if it is larger than the whole cache
                    cache[keys[index]] = result
        results += found
    return results


def _attempted(work: Callable[..., R], task: Any, progress: Progress) -> R | InputError:
    return attempt(work)(*task, progress)


def extract_open(source: OpenClip, embedder: Embedder, front_end: FrontEnd) -> Example:
    """The example of an open clip, after checking that it suits the front end."""
    path, rate_hz = source.clip.path, source.info.rate_hz
    if usable_band_hz(rate_hz) < 0.98 * usable_band_hz(front_end.rate_hz):
        raise InputError(
            f"{path}: at {rate_hz:g} Hz it lacks the upper band of a model trained at "
            f"{front_end.rate_hz:g} Hz. Train with the setting audio.rate_hz={rate_hz:g}."
        )
    if front_end.calibrated and source.calibrated.unit != front_end.unit:
        raise InputError(
            f"{path}: is in {source.calibrated.unit}, but the model learned levels in "
            f"{front_end.unit}. Calibrate it, or train on uncalibrated recordings."
        )
    before = source.treat
    source.treat = listener = Listener(
        before, front_end.rate_hz, front_end.gain_db, front_end.finds_copies
    )
    try:
        values, times_s = embedder.embed(source, front_end)
    finally:
        source.treat = before
    if not np.isfinite(values).all():
        raise InputError(f"{path}: gives features that are not finite. Export it again.")
    values.flags.writeable = False  # the cache hands the same array to every job
    times_s = times_s + source.start_s
    marks = listener.signature(), listener.landmarks.result() if listener.landmarks else None
    excess = excess_db(listener.band_powers())
    return Example(source.clip, values, times_s, source.calibrated.name, *marks, excess_db=excess)


def load_examples(
    clips: Sequence[Clip], recipe: Recipe, progress: Progress = SILENT
) -> tuple[list[Example], FrontEnd]:
    """The examples of the usable clips, in a band that all of them have."""
    front_end = choose_front_end(clips, recipe, progress.part(0, 0.1))
    examples = usable(
        extract(clips, recipe.method.embedder, front_end, progress.part(0.1, 1)), progress
    )
    return examples, front_end


def opening_error(clip: Clip) -> InputError | None:
    """Why a clip cannot be opened, if it cannot."""
    found = attempt(_format)(clip)
    return found if isinstance(found, InputError) else None


def _identity(clip: Clip) -> Hashable:
    """What decides a clip's samples."""
    try:
        status = None if clip.source else clip.path.stat()  # an array's path holds its digest
    except (OSError, ValueError):
        return object()  # never cached: opening the file gives the reason
    file = (clip.path, status and (status.st_size, status.st_mtime_ns, status.st_ino))
    span = (clip.start_s, clip.end_s, clip.low_hz, clip.high_hz)
    return (file, span, clip.channel, clip.reading)


def _format(clip: Clip, progress: Progress = SILENT) -> _Format:
    with open_clip(clip, progress) as source:
        offered = [source.info.channels[index] for index in source.sensors]
        units = frozenset(each.unit for each in leading(offered) or offered)
        return _Format(source.info.rate_hz, units, layout_of(source))


def _bytes(kept: tuple[Example, str]) -> int:
    arrays = (a for each in kept[0].by_sensor for a in (each.values, each.times_s, each.landmarks))
    return sum(array.nbytes + 400 for array in arrays if array is not None)


_formats: LRUCache = LRUCache(100_000)
_examples: LRUCache = LRUCache(CACHE_BYTES, _bytes)


def _example(
    clip: Clip, embedder: Embedder, front_end: FrontEnd, progress: Progress
) -> tuple[Example, str]:
    """The clip's example, and any warning about its file."""
    with open_clip(clip, progress) as source:
        sensors, alone = front_end.sensors, len(source.sensors) == 1 and not source.info.groups
        if sensors and not alone:
            source.recording = held(source.recording, source.start, source.stop)
        if sensors and (embedder.every_sensor or sensors[0].chosen):
            found = list(_each_sensor(source, embedder, front_end, progress))
        elif sensors and not alone:
            found = _any_sensor(source, embedder, front_end, progress)
        else:
            found, alone = [extract_open(source, embedder, front_end)], True
        bare = replace(clip, source=None)  # so that the cache holds no samples
        first, *others = (replace(each, clip=bare, alone=alone) for each in found)
        hears_all = sensors and embedder.every_sensor and not sensors[0].chosen
        warning = source.damage or (_unjudged(source, found) if hears_all else "")
        return replace(first, others=tuple(others)), warning


def _unjudged(source: OpenClip, found: Sequence[Example]) -> str:
    """A warning if the take has sensors that the model has never heard."""
    names = (source.info.channels[index].name for index in source.sensors)
    left = [name for name in names if name not in {each.channel for each in found}]
    if not left or len(source.sensors) == 1:
        return ""
    return f"The model has no good takes of {listed(left)}, which is not judged. Train on this rig."


def _any_sensor(
    source: OpenClip, embedder: Embedder, front_end: FrontEnd, progress: Progress
) -> list[Example]:
    """An example for each sensor of the model's kind. One that works is enough."""
    sensors = of_one_kind(layout_of(source), front_end.sensors[0])
    found, errors = [], []
    for _, one in _on_each(source, dict(enumerate(each.name for each in sensors)), progress):
        try:
            found.append(extract_open(one, embedder, front_end))
        except InputError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return in_order(found)


def _each_sensor(
    source: OpenClip, embedder: Embedder, front_end: FrontEnd, progress: Progress
) -> Iterator[Example]:
    """An example for each of the model's sensors. A fault in any is the whole take's."""
    for index, one in _on_each(source, matched(source, front_end.sensors), progress):
        try:
            yield replace(extract_open(one, embedder, front_end.of_sensor(index)), sensor=index)
        except InputError as error:
            path, name = f"{source.clip.path}: ", one.calibrated.name
            if len(front_end.sensors) == 1 or not str(error).startswith(path):
                raise
            raise InputError(f"{path}{name} {str(error).removeprefix(path)}") from error


def _on_each(
    source: OpenClip, names: dict[int, str], progress: Progress
) -> Iterator[tuple[int, OpenClip]]:
    """The clip on each named channel, opened anew for one that has another rate."""
    beside = [each.name for each in source.info.channels]
    for index, name in names.items():
        if name in beside:
            yield index, source.on(beside.index(name))
        else:
            with open_clip(replace(source.clip, channel=name), progress) as other:
                yield index, other
