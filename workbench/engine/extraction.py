"""Examples from clips: one band for all, on every core, and kept for the next job."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from workbench.audio.formats.wav import REPAIRED
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.dsp.frames import usable_band_hz
from workbench.engine.device import Listener
from workbench.engine.methods.base import Example, FrontEnd, Method
from workbench.engine.recipe import Recipe
from workbench.engine.sound import OpenClip, calibrated, open_clip, rivals

T = TypeVar("T")

CACHE_BYTES = 256 << 20
_SLOW_HZ = 4000

_examples: LRUCache[Hashable, Example] = LRUCache(
    CACHE_BYTES, lambda example: example.values.nbytes + example.times_s.nbytes + 1000
)
_formats: LRUCache[Hashable, tuple[float, frozenset[str]]] = LRUCache(100_000)
_lock = threading.Lock()


def attempt(work: Callable[[Clip], T]) -> Callable[[Clip], T | InputError]:
    """`work`, giving back the error of a bad clip so that a batch can go on."""

    def attempted(clip: Clip) -> T | InputError:
        try:
            return work(clip)
        except InputError as error:
            return error.with_traceback(None)

    return attempted


def choose_front_end(
    clips: Sequence[Clip], recipe: Recipe, progress: Progress = SILENT
) -> FrontEnd:
    """The lowest rate among the clips, and their unit if all are calibrated alike."""
    found = [attempt(_format)(clip) for clip in progress.each(clips, "Opening")]
    formats = [(c, f) for c, f in zip(clips, found, strict=True) if not isinstance(f, InputError)]
    if not formats:
        raise next(error for error in found if isinstance(error, InputError))
    # One slow log among the takes must not cost all of them their band. It fails by itself.
    audible = [each for each in formats if each[1][0] >= _SLOW_HZ]
    formats = audible if 2 * len(audible) > len(formats) else formats
    rates = sorted({rate_hz for _, (rate_hz, _) in formats})
    units = frozenset().union(*(units for _, (_, units) in formats))
    rate_hz = min(rates[0], recipe.audio.rate_hz)
    if len(rates) > 1:
        labels_by_rate = [{c.label for c, f in formats if f[0] == rate} for rate in rates]
        telling = any(labels != labels_by_rate[0] for labels in labels_by_rate)
        slowest = next(clip.name for clip, found in formats if found[0] == rates[0])
        progress.warn(
            f"Sample rates run from {rates[0]:g} Hz ({slowest}) to {rates[-1]:g} Hz, so all "
            f"recordings are analysed at {rate_hz:g} Hz."
            + " The rate goes with the label: results may reflect the recorder."
            * telling
        )
    if len(units) > 1:
        progress.warn(
            f"The recordings' units differ ({', '.join(sorted(units))}), so their calibration is "
            "not used. Calibrate all of them, or choose one channel."
        )
    return recipe.front_end(rate_hz, next(iter(units)) if len(units) == 1 else "FS")


def extract(
    clips: Sequence[Clip], method: Method, front_end: FrontEnd, progress: Progress = SILENT
) -> list[Example | InputError]:
    """An example for each clip, or the reason why there is none."""

    def one(clip: Clip) -> Example:
        key = (_identity(clip), method.extraction_key(), front_end)
        with _lock:
            example = _examples.get(key)
        if example is None:
            with open_clip(clip, progress) as source:
                example = extract_open(source, method, front_end)
                if source.info.truncated:
                    progress.warn(f"{clip.path}: is cut short. The part that is there was used.")
                elif REPAIRED in source.info.notes:
                    progress.warn(f"{clip.path}: {REPAIRED}")
            with _lock:
                if _examples.getsizeof(example) < CACHE_BYTES:
                    _examples[key] = example
        return replace(example, clip=clip)

    return parallel_map(attempt(one), clips, progress, "Analysing")


def extract_open(source: OpenClip, method: Method, front_end: FrontEnd) -> Example:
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
    source.treat = listener = Listener(before, front_end.rate_hz, front_end.gain_db)
    try:
        values, times_s = method.extract(source, front_end)
    finally:
        source.treat = before
    if not np.isfinite(values).all():
        raise InputError(f"{path}: gives features that are not finite. Export it again.")
    values.flags.writeable = False  # the cache hands the same array to every job
    times_s = times_s + source.start_s
    return Example(source.clip, values, times_s, source.calibrated.name, listener.signature())


def usable(results: Sequence[T | InputError], progress: Progress) -> list[T]:
    """The good results, with a warning for each bad one. Raises the first error if none is good."""
    good = [each for each in results if not isinstance(each, InputError)]
    errors = [each for each in results if isinstance(each, InputError)]
    if errors and not good:
        raise errors[0]
    for error in errors:
        progress.warn(f"Left out {error}")
    return good


def load_examples(
    clips: Sequence[Clip], recipe: Recipe, progress: Progress = SILENT
) -> tuple[list[Example], FrontEnd]:
    """The examples of the usable clips, in a band that all of them have."""
    front_end = choose_front_end(clips, recipe, progress.part(0, 0.1))
    examples = usable(extract(clips, recipe.method, front_end, progress.part(0.1, 1)), progress)
    return examples, front_end


def opening_error(clip: Clip) -> InputError | None:
    """Why a clip cannot be opened, if it cannot."""
    found = attempt(_format)(clip)
    return found if isinstance(found, InputError) else None


def _identity(clip: Clip) -> Hashable:
    """What decides a clip's samples."""
    try:
        status = clip.path.stat()
    except (OSError, ValueError):
        return object()  # never cached: opening the file gives the reason
    file = (clip.path, status.st_size, status.st_mtime_ns, status.st_ino)
    span = (clip.start_s, clip.end_s, clip.low_hz, clip.high_hz)
    return (file, span, clip.channel, clip.rate_hz, clip.pa_per_fs, clip.sensors)


def _format(clip: Clip) -> tuple[float, frozenset[str]]:
    key = _identity(clip)
    with _lock:
        found = _formats.get(key)
    if found is None:
        with open_clip(clip) as source:
            offered = [source.calibrated] if clip.channel else source.info.channels
            channels = [calibrated(channel, clip) for channel in offered]
            units = frozenset(each.unit for each in compress(channels, rivals(channels)))
            found = source.info.rate_hz, units
        with _lock:
            _formats[key] = found
    return found
