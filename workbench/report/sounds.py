"""The excerpts that play in an HTML report, within a fixed size."""

import io
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.wording import listed
from workbench.dsp.audition import cleaned, frame_size
from workbench.engine.clips.sound import open_clip
from workbench.report.document import Source

MOST_SAMPLES = 8_000_000  # at most 22 MB of the file, and usually half of that
MOST_SOUNDS = 300
LONGEST_S = 10.0
_RATES_HZ = (8000, 48000)  # that every browser plays
_NOISE = "noise to remove (s)"  # among a clip's extra columns, where a project stores it too
_SHORT_S, _AROUND_S, _FADE_S, _CLEANING_S, _PEAK = 1.0, 0.2, 0.003, 0.02, 0.9


@dataclass(frozen=True, eq=False)
class _Excerpt:
    samples: Array  # in `unit`
    rate_hz: int
    unit: str


def without_noise(clip: Clip, quiet: Clip) -> Clip:
    """The clip, to be played without the noise of a quiet moment of its recording."""
    return replace(clip, extra={**clip.extra, _NOISE: f"{quiet.start_s or 0} {quiet.end_s or 0}"})


def excerpts(
    wanted: Sequence[Sequence[Clip]], sources: Sequence[Source], progress: Progress
) -> list[dict[Clip, bytes]]:
    """FLAC files for each list's first clips. The lists take turns until the room is used.

    A list's sounds of one unit share one gain, so they keep their true differences of level.
    """
    turns = itertools.zip_longest(
        *([(at, clip) for clip in dict.fromkeys(clips)] for at, clips in enumerate(wanted))
    )
    chosen = list(itertools.islice(filter(None, itertools.chain.from_iterable(turns)), MOST_SOUNDS))
    read: list[dict[Clip, _Excerpt]] = [{} for _ in wanted]
    by_path = {each.path: each for each in sources}
    room, lost = MOST_SAMPLES, set()
    for at, clip in progress.part(0, 0.5).each(chosen, "Reading sounds"):
        source = by_path.get(str(clip.path))
        if source and not source.fingerprint:  # it was unreadable, and the report says so
            continue
        moved = replace(clip, path=Path(source.now)) if source and source.now else clip
        try:
            if source and moved.fingerprint() != source.fingerprint:
                raise InputError("changed")
            excerpt = _read(moved, progress)
        except (InputError, OSError):
            lost.add(clip.path.name)
            continue
        if (room := room - len(excerpt.samples)) < 0:
            break
        read[at][clip] = excerpt
    if lost:
        progress.warn(
            f"{listed(sorted(lost), 2)}: missing, changed or unreadable, so left without sound. "
            "Relink it in the library, or add the result again."
        )
    return [_encoded(each, progress) for each in progress.part(0.5, 1).each(read, "Packing sounds")]


def _read(clip: Clip, progress: Progress) -> _Excerpt:
    start_s, end_s = clip.start_s or 0.0, np.inf if clip.end_s is None else clip.end_s
    if end_s - start_s < _SHORT_S:  # a click is recognised against what surrounds it
        start_s, end_s = max(start_s - _AROUND_S, 0), end_s + _AROUND_S
    span = replace(clip, start_s=start_s, end_s=min(end_s, start_s + LONGEST_S))
    with open_clip(span, progress) as source:
        rate_hz = round(np.clip(source.info.rate_hz, *_RATES_HZ))
        samples, unit = source.samples(rate_hz, scaled=True), source.calibrated.unit
    if not len(samples):
        raise InputError("empty")
    if noise_s := clip.extra.get(_NOISE):
        start_s, end_s = map(float, noise_s.split())
        with open_clip(replace(clip, start_s=start_s, end_s=end_s), progress) as source:
            noise = source.samples(rate_hz, scaled=True)
        samples = _denoised(samples, noise, rate_hz)
    samples -= samples.mean()
    fade = np.linspace(0, 1, min(round(_FADE_S * rate_hz), len(samples) // 2))
    samples[: len(fade)] *= fade
    samples[len(samples) - len(fade) :] *= fade[::-1]
    return _Excerpt(samples, rate_hz, unit)


def _denoised(samples: Array, noise: Array, rate_hz: int) -> Array:
    def source(start: int, stop: int) -> Array:
        return np.take(samples, np.arange(start, stop), mode="wrap")[None]

    size = frame_size(rate_hz, _CLEANING_S)
    background = np.resize(noise, (1, max(len(noise), size)))
    return np.array(cleaned(source, background, size)(0, len(samples))[0])


def _encoded(found: Mapping[Clip, _Excerpt], progress: Progress) -> dict[Clip, bytes]:
    peaks: dict[str, float] = {}
    for each in found.values():
        peaks[each.unit] = max(peaks.get(each.unit, 1e-12), float(np.abs(each.samples).max()))
    files = {}
    for clip, each in found.items():
        progress.check()
        content = io.BytesIO()
        samples = each.samples * (_PEAK / peaks[each.unit])
        soundfile.write(content, samples, each.rate_hz, "PCM_16", format="FLAC")
        files[clip] = content.getvalue()
    return files
