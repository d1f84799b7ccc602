"""Learning a model's classes again in a recording's own background.

A model keeps the loud moments of its examples as band powers. Added to the powers of the
background round a scan's events, they show how each class would sound there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.parallel import parallel_map
from workbench.core.progress import Progress
from workbench.dsp.descriptor import moments
from workbench.dsp.descriptor.envelopes import shares
from workbench.dsp.descriptor.pieces import loudest_pieces
from workbench.engine.clips.sound import open_clip
from workbench.engine.methods.base import IGNORED, Example, TrainingSet
from workbench.engine.recognition import device
from workbench.models.ensemble import NOISE_ALONE, Member, telling_rows
from workbench.models.fusion import fit_weights
from workbench.models.kernel_ridge import Ridge, Space, fit_space
from workbench.models.sampling import in_turns
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

MOMENTS_A_SOUND = 4
_PREFIX = "moments."
_MOST_CLIPS, _MOST_CLASSES = 600, 150
_FEWEST_MIXES, _MOST_MIXES, _MIXES_A_CLIP = 1024, 2048, 24
_BATCH = 64  # mixes at a time, which stay in the processor's cache
_ENOUGH_EVENTS = 32  # fewer show so little of the noise that its accidents would be learned
_DEVICE_TOLERANCE = 0.3  # the mixes scatter more than takes do, and noise hides part of a colour
_HEIGHT_SPREAD_DB = 3.0
_STRAYS, _STRAYS_DB = 128, (-25.0, -5.0)  # clicks of no class, and how far under the events
_SHARPNESS, _PULL, _LEAST_SPREAD = 1.5, 0.4, 0.05
_TURNS = np.array([0, 1, 0, 2, 3, 0, 1, 2])  # of a clip's moments: a scan finds the loudest most
_USUAL_WEIGHT, _USUAL_SUPPORT = 10.0, 0.28  # where no take can be left out to find them


def keep_moments(data: TrainingSet, progress: Progress) -> Arrays:
    """What a model keeps of its examples, to learn them again in a background."""
    if len(data.classes) > _MOST_CLASSES:
        return {}
    rate_hz = data.front_end.rate_hz

    def loudest(example: Example) -> Array:
        with open_clip(example.heard) as source:
            pieces = loudest_pieces(source.blocks(rate_hz), rate_hz)
        samples = max(pieces, key=lambda piece: piece.peak).samples
        frames = moments.peaks(moments.track(samples, rate_hz).sum(0), MOMENTS_A_SOUND)
        return moments.packed(moments.cut(samples, frames, rate_hz))

    rows = np.sort(in_turns(data.targets, data.seed)[:_MOST_CLIPS])
    found = parallel_map(loudest, [data.examples[row] for row in rows], progress, "Training")
    kept = {
        "levels": np.concatenate(found),
        "counts": np.array([len(each) for each in found]),
        "targets": data.targets[rows],
        "takes": np.unique_inverse(data.takes[rows]).inverse_indices,
    }
    return {_PREFIX + name: array for name, array in kept.items()}


def has_moments(model: Model) -> bool:
    return f"{_PREFIX}levels" in model.arrays


def check_moments(model: Model) -> None:
    """Check what `keep_moments` added to a stored model, if anything."""
    if has_moments(model):
        shapes = Shapes(model.arrays, _PREFIX)
        counts = shapes.integers("counts", "clips", low=1, high=MOMENTS_A_SOUND)
        shapes.of_kind("i", "levels", int(counts.sum()), moments.VALUES)
        shapes.integers("targets", "clips", low=IGNORED, high=len(model.classes) - 1)
        shapes.integers("takes", "clips")


@dataclass(frozen=True, eq=False)
class Heard:
    """An event's loud moments, its steady background, and moments of that background alone."""

    moments: Array
    background: Array
    noises: Array


@dataclass(frozen=True, eq=False)
class InNoise:
    """A classifier of moments in one recording's background."""

    member: Member
    usual: Array  # the background's usual spectrum
    profile: Arrays  # of the classes' colours in this background: see `device`
    weight: float  # from outputs to calibrated logits
    least_support: float  # under which a sound is unknown

    @classmethod
    def fit(cls, model: Model, events: Sequence[Heard], reject: float, progress: Progress) -> Self:
        """From events that have `noises`. It calls about `reject` of the known sounds unknown."""
        names = "levels", "counts", "targets", "takes"
        levels, counts, targets, takes = (model.arrays[_PREFIX + name] for name in names)
        random = np.random.default_rng(model.seed)
        mixes = np.arange(np.clip(_MIXES_A_CLIP * len(counts), _FEWEST_MIXES, _MOST_MIXES))
        turn, clips = np.divmod(mixes, len(counts))
        rows = (np.cumsum(counts) - counts)[clips] + _TURNS[turn % len(_TURNS)] % counts[clips]
        ticks = moments.packed(moments.ticks(_STRAYS, model.rate_hz, random))
        faintness_db = np.r_[np.zeros(len(rows)), random.uniform(*_STRAYS_DB, _STRAYS)]
        sounds = np.concatenate([levels[rows], ticks])
        features, colours_db, usual = _described(
            sounds, faintness_db, events, model.rate_hz, random, progress
        )
        profile = device.profile(colours_db[: len(clips)], targets[clips])
        # Sounds to ignore are one more class, after the others.
        labels = np.where(targets == IGNORED, len(model.classes), targets)[clips]
        labels = np.r_[labels, np.full(_STRAYS, NOISE_ALONE)]
        groups = np.r_[takes[clips], -1 - np.arange(_STRAYS)]
        space = _space(features, np.r_[clips, np.full(_STRAYS, len(counts))])
        classes = np.arange(max(labels.max() + 1, len(model.classes)))
        points, wanted = space(features), (labels[:, None] == classes).astype(np.float32)
        ridge = Ridge(points, wanted, groups)
        member = Member(**vars(space), points=points, rows=rows, coefficients=ridge.coefficients)
        telling = telling_rows(labels, groups) & (labels < len(model.classes))
        if not telling.any():
            return cls(member, usual, profile, _USUAL_WEIGHT, _USUAL_SUPPORT)
        held_out = (wanted - ridge.errors)[telling]
        (weight,) = fit_weights(held_out[..., None], labels[telling], np.array([_USUAL_WEIGHT]))
        least = float(np.quantile(held_out.max(1), reject))
        # Where all known sounds are about as familiar, the least familiar are not unknown.
        return cls(member, usual, profile, weight, min(least, _USUAL_SUPPORT))

    def device_warning(self, events: Sequence[Heard], names: Sequence[str | None]) -> str:
        """A warning if the events share a colouring that the classes lack in this background."""
        loudest = np.array([event.moments[0] for event in events])
        colours_db, kinds = moments.colour_db(loudest, device.BANDS), np.array(names)
        # However often a part rattles, it is one take.
        means_db = [colours_db[kinds == name].mean(0) for name in dict.fromkeys(names)]
        return device.warning(self.profile, np.array(means_db), _DEVICE_TOLERANCE)

    def outputs(self, events: Sequence[Heard]) -> Array:
        """[events, classes]: about 1 among a class's examples, and 0 far from them."""
        counts = np.array([len(event.moments) for event in events])
        every = np.concatenate([event.moments for event in events])
        backgrounds = np.repeat([event.background for event in events], counts, axis=0)
        outputs = self.member.predict(moments.describe_moments(every, backgrounds, self.usual))
        weights = np.sqrt(moments.height(every, backgrounds))[:, None] + 1e-20
        firsts = np.cumsum(counts) - counts
        return np.add.reduceat(outputs * weights, firsts) / np.add.reduceat(weights, firsts)


def _described(
    sounds: Array,
    gains_db: Array,
    events: Sequence[Heard],
    rate_hz: float,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[Array, Array, Array]:
    """Descriptors and colours of packed sounds, each in an event's noise at about its height.

    Also the background's usual spectrum, which the descriptors depend on.
    """
    backgrounds = np.array([event.background for event in events])
    usual = np.median(shares(backgrounds), axis=0)
    heights = moments.height(np.array([event.moments[0] for event in events]), backgrounds)
    gains = 10 ** (random.normal(gains_db, _HEIGHT_SPREAD_DB) / 10)
    features, colours_db = [], []
    for rows, _ in progress.batches(range(len(sounds)), _BATCH):
        progress.update(rows[0] / len(sounds), "Learning the background")
        near = random.integers(len(events), size=len(rows))
        noises = np.array([random.choice(events[at].noises) for at in near])
        if len(events) < _ENOUGH_EVENTS:
            noises[::2] = moments.shuffled(noises[::2], random)
        own, wanted = moments.unpacked(sounds[list(rows)]), heights[near] * gains[list(rows)]
        mixes = moments.mixed(own, noises, wanted, rate_hz, random)
        features.append(moments.describe_moments(mixes, backgrounds[near], usual))
        colours_db.append(moments.colour_db(mixes, device.BANDS))
    return np.concatenate(features), np.concatenate(colours_db), usual


def _space(features: Array, clips: Array) -> Space:
    """A metric that shrinks the directions along which the mixes of one clip differ."""
    means = np.array([features[clips == clip].mean(0) for clip in range(clips.max() + 1)])
    space = fit_space(
        features, features.std(0) + _LEAST_SPREAD, features - means[clips], pull=_PULL
    )
    return replace(space, matrix=space.matrix * _SHARPNESS)
