"""Error against noise level: train on the takes as recorded, and test with noise mixed in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.engine.clips.arrays import from_array
from workbench.engine.clips.sound import load_sound, open_clip
from workbench.engine.evaluate.job import Plan
from workbench.engine.methods.base import Example, FrontEnd, Method, TrainingSet
from workbench.engine.recognition.extraction import extract_open
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.settings import about
from workbench.engine.speech.mismatch import answers, each_recipe, plan_classes
from workbench.engine.speech.result import NoisePoint, NoiseStudy, Tally

MAX_LEVELS = 30
_BASELINE_MFCC = {"filters": 26, "cepstra": 12, "energy": False}
_SHORTEST_NOISE_S = 0.2
_BATCH_CLIPS = 64

Level = float | None  # a signal-to-noise ratio in dB, or None for the take as recorded
_Noise = Annotated[Clip, about("The recording to mix in", flag="--noise", foreign=True)]
_Levels = Annotated[
    Sequence[float],
    about("The take's level over the noise's", -100, 100, flag="--snr", label="SNRs (dB)"),
]
_EachFeature = Annotated[
    bool, about("Also test each feature alone, and MFCC", label="Each feature alone, and MFCC")
]


@dataclass(frozen=True)
class _System:
    """Some of the features that were extracted."""

    name: str
    front_end: FrontEnd
    columns: slice

    def hear(self, examples: Sequence[Example]) -> list[Example]:
        return [replace(each, values=each.values[..., self.columns]) for each in examples]


@dataclass(frozen=True, eq=False)
class Mixer:
    """Adds a stretch of a noise to a take: for each take the same stretch at every level."""

    noise: Array
    seed: int = 0

    def mix(self, samples: Array, snr_db: float, take: int) -> Array:
        """The take's level is that of its sound, without any digital silence around it."""
        start = np.random.default_rng([self.seed, take]).integers(len(self.noise))
        stretch = self.noise.take(np.arange(start, start + len(samples)), mode="wrap")
        noise_power = _power(stretch) or _power(self.noise)
        gain = np.sqrt(_power(np.trim_zeros(samples)) / noise_power) * 10 ** (-snr_db / 20)
        return samples + np.float32(gain) * stretch


def noise_study(
    clips: Sequence[Clip],
    noise: _Noise,
    recipes: Sequence[Recipe],
    snrs_db: _Levels = (20, 15, 10, 5, 0, -5),
    each_feature: _EachFeature = False,
    seed: int = 0,
    progress: Progress = SILENT,
) -> NoiseStudy:
    """Cross-validate at each level. `each_feature` adds each feature alone, and MFCC."""
    if not 0 < len(snrs_db) <= MAX_LEVELS:
        raise InputError(f"Give 1 to {MAX_LEVELS} noise levels.")
    load_noise(noise, None, progress)  # a bad noise is refused before any training
    progress = progress.noting()[0]
    levels: list[Level] = [None, *sorted(map(float, set(snrs_db)), reverse=True)]
    # A model could learn by heart a take that shares sound with the noise.
    clips = [c for c in clips if not (c.path == noise.path and c.overlaps_in_time(noise))]
    points: list[NoisePoint] = []
    for recipe, step in each_recipe(recipes, progress):
        apart = each_feature and recipe.method.uses_frames
        joined = _with_mfcc(recipe) if apart else recipe
        plan = plan_classes(clips, joined, (), seed, step.part(0, 0.15))
        front_end = plan.data.front_end
        systems = list(_systems(recipe, joined, front_end, apart))
        mixer = Mixer(load_noise(noise, front_end.rate_hz, progress), seed)
        found = _test(plan, recipe.method, systems, levels, mixer, step.part(0.15, 1))
        for (name, level), tally in found.items():
            row = int(tally.right.argmin())
            sound, take = tally.tested[row], int(tally.groups[row])
            sound = sound if level is None else mix_clip(sound, take, level, mixer, front_end)
            points.append(NoisePoint(name, level, tally, sound))
        study = NoiseStudy(noise, tuple(points), plan.protocol)
        progress.publish(study)
    return study


def _power(samples: Array) -> float:
    return float(np.var(samples, dtype=np.float64)) if len(samples) else 0.0


def load_noise(noise: Clip, rate_hz: float | None, progress: Progress) -> Array:
    """The samples of a noise to mix in. Raises InputError if it is silent or too short."""
    sound = load_sound(noise, rate_hz, progress)
    samples = np.trim_zeros(sound.samples)
    if not _power(samples):
        raise InputError(f"{noise.path}: is silent. Choose a recording of noise.")
    if len(samples) < _SHORTEST_NOISE_S * sound.rate_hz:
        raise InputError(
            f"{noise.path}: is too short to repeat as noise. Use at least {_SHORTEST_NOISE_S:g} s."
        )
    return samples - samples.mean()


def _with_mfcc(recipe: Recipe) -> Recipe:
    if "mfcc" in recipe.features:
        return recipe
    return recipe.changed({"features.mfcc": _BASELINE_MFCC})


def _systems(recipe: Recipe, joined: Recipe, front_end: FrontEnd, apart: bool) -> Iterator[_System]:
    if not apart:
        yield _System(recipe.name, front_end, slice(None))
        return
    own = replace(front_end, features=tuple(recipe.features.values()))
    yield _System(recipe.name, own, slice(len(own.names)))
    start = 0
    for name, feature in joined.features.items():
        columns = slice(start, start + len(feature.all_names()))
        start = columns.stop
        if (feature,) != own.features:
            title = name if name in ("entropy", "cepstrum") else name.upper().replace("_", "-")
            yield _System(
                f"{recipe.name}: {title} alone", replace(front_end, features=(feature,)), columns
            )


def _test(
    plan: Plan,
    method: Method,
    systems: Sequence[_System],
    levels: Sequence[Level],
    mixer: Mixer,
    progress: Progress,
) -> dict[tuple[str, Level], Tally]:
    data, quiet = plan.data, progress.quiet().muted()
    found: dict[tuple[str, Level], list[Tally]] = defaultdict(list)
    for (trains, tests), step in progress.shares(plan.rounds):
        part = data.subset(trains)
        parts = [
            replace(part, examples=s.hear(part.examples), front_end=s.front_end) for s in systems
        ]
        models = [method.fit(each, quiet) for each in step.part(0, 0.3).each(parts, "Training")]
        rows = [r for r in np.flatnonzero(tests) if data.classes[data.targets[r]] in part.classes]
        if len(rows) < tests.sum():
            progress.warn("Classes with a single take are not tested. Add a second take of each.")
        for first in step.part(0.3, 1).each(range(0, len(rows), _BATCH_CLIPS), "Mixing"):
            batch = rows[first : first + _BATCH_CLIPS]
            mixed = parallel_map(
                partial(_in_noise, data, method, levels, mixer, quiet), batch, quiet
            )
            for system, arrays in zip(systems, models, strict=True):
                for level, examples in zip(levels, zip(*mixed, strict=True), strict=True):
                    heard, takes = system.hear(examples), data.takes[batch]
                    tally = answers(method, arrays, part.classes, heard, takes, quiet)
                    found[system.name, level].append(tally)
    if not found:
        raise InputError("No class has takes on both sides of a split. Add a second take of each.")
    return {key: Tally.joined(each) for key, each in found.items()}


def _in_noise(
    data: TrainingSet,
    method: Method,
    levels: Sequence[Level],
    mixer: Mixer,
    progress: Progress,
    row: int,
) -> list[Example]:
    """One take's example at each level."""
    clean, front_end = data.examples[row], data.front_end
    with open_clip(clean.clip, progress) as source:
        samples = source.samples(front_end.rate_hz, front_end.calibrated)

    def example(snr_db: float) -> Example:
        mix = mixer.mix(samples, snr_db, int(data.takes[row]))
        with open_clip(from_array(mix, front_end.rate_hz, unit=front_end.unit), progress) as mixed:
            return replace(extract_open(mixed, method.embedder, front_end), clip=clean.clip)

    return [clean if level is None else example(level) for level in levels]


def mix_clip(clip: Clip, take: int, snr_db: float, mixer: Mixer, front_end: FrontEnd) -> Clip:
    """A tested mix as a clip in memory, which can be opened and played."""
    mix = mixer.mix(load_sound(clip, front_end.rate_hz).samples, snr_db, take)
    name = f"{clip.path.stem} at {snr_db:g} dB SNR"
    return from_array(
        mix / max(np.abs(mix).max(), 1), front_end.rate_hz, label=clip.label, name=name
    )
