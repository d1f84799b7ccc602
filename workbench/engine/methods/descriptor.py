"""The default recogniser: one descriptor a sound, learned with noisy variations of each example."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import ClassVar

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.dsp.descriptor.describe import SPECTRUM_BANDS, VERSION, describe, level_db
from workbench.dsp.descriptor.pieces import loudest_pieces
from workbench.dsp.descriptor.variations import noise_alone, variations
from workbench.engine.clips.sound import OpenClip
from workbench.engine.methods.base import IGNORED, Example, FrontEnd, Method, Scores, TrainingSet
from workbench.models.fusion import log_likelihood_ratios, log_softmax
from workbench.models.panel import NOISE_ALONE, Descriptors, Lessons, Member, consult, fit_panel

SHORTEST_S = 0.005
_BATCH_CLIPS = 512
# An example's columns. A recorded piece has its share of the clip, and its variations have none.
_SHARE, _LEVEL, _SPECTRUM, _CHARACTER = 0, 1, 2, 2 + SPECTRUM_BANDS


class Descriptor(Method, frozen=True):
    """It has no settings: whatever depends on the data is found by leaving takes out."""

    score_name: ClassVar[str] = "Log-likelihood ratio"
    uses_frames: ClassVar[bool] = False
    held_out_folds: ClassVar[int] = 3
    varies: ClassVar[bool] = True

    def for_scoring(self) -> Method:
        return PlainDescriptor()

    def as_recorded(self, example: Example) -> Example:
        return example.take(example.values[:, _SHARE] > 0)

    def extract(self, source: OpenClip, front_end: FrontEnd) -> tuple[Array, Array]:
        path, rate_hz = source.clip.path, front_end.rate_hz
        if source.duration_s < SHORTEST_S:
            raise InputError(
                f"{path}: is too short to analyse ({source.duration_s * 1000:.3g} ms). "
                f"Use at least {SHORTEST_S * 1000:g} ms."
            )
        pieces = loudest_pieces(source.blocks(rate_hz, front_end.calibrated), rate_hz)
        if not pieces:
            raise InputError(f"{path}: is silent. Check the channel and the recording.")
        peaks = np.array([piece.peak for piece in pieces])
        values, times_s = [], []
        for piece, share in zip(pieces, peaks / peaks.sum(), strict=True):
            varied = variations(piece.samples, rate_hz) if self.varies else []
            rows = _rows([piece.samples[None], *varied], rate_hz, front_end.calibrated)
            rows[0, _SHARE] = share
            values.append(rows)
            times_s += [(piece.start + len(piece.samples) / 2) / rate_hz] * len(rows)
        return np.concatenate(values), np.array(times_s)

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        noise = _noise_rows(data.front_end.rate_hz)
        values = np.concatenate([*(example.values for example in data.examples), noise])
        counts = [*(len(example.values) for example in data.examples), *[1] * len(noise)]
        owners = np.repeat(np.arange(len(counts)), counts)
        # Sounds to ignore are one more class, after the others.
        targets = np.where(data.targets == IGNORED, len(data.classes), data.targets)
        targets = np.r_[targets, np.full(len(noise), NOISE_ALONE)][owners]
        takes = np.r_[data.takes, -1 - np.arange(len(noise))][owners]
        recorded = values[:, _SHARE] > 0
        sources = np.cumsum(recorded | (targets == NOISE_ALONE))
        lessons = Lessons(_descriptors(values), targets, takes, sources, recorded)
        arrays = fit_panel(lessons, data.seed, progress)
        return arrays | {
            "version": np.array(VERSION),
            "class_count": np.array(len(data.classes)),
            "owners": np.where(recorded, owners, -1)[arrays["varied_rows"]],
        }

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        if arrays["version"] != VERSION:
            raise InputError("Another version of the program made this model. Train it again.")
        starts = progress.each(range(0, len(examples), _BATCH_CLIPS), "Scoring")
        batches = [_consult(arrays, examples[start : start + _BATCH_CLIPS]) for start in starts]
        logits, support = (np.concatenate(each) for each in zip(*batches, strict=True))
        count = int(arrays["class_count"])
        familiarity = support[np.arange(len(logits)), logits[:, :count].argmax(1)]
        if logits.shape[1] == 1:  # with nothing to set the class against, there are no odds
            return Scores(support, familiarity)
        familiarity -= np.exp(log_softmax(logits))[:, count:].sum(1)
        probabilities = np.exp(log_softmax(logits[:, :count])) if count > 1 else None
        return Scores(log_likelihood_ratios(logits)[:, :count], familiarity, probabilities)


class PlainDescriptor(Descriptor, frozen=True):
    """The same without the variations, which only training needs."""

    varies: ClassVar[bool] = False


def character(example: Example) -> Array:
    """A clip's character as one vector, for `dsp.descriptor.describe.likeness`."""
    return example.values[:, _SHARE] @ example.values[:, _CHARACTER:]


def training_likeness(arrays: Arrays, example: Example, count: int) -> Array:
    """How like the example each of the `count` training clips is, from 0 to 1."""
    pieces = _pieces(example)
    likeness = pieces[:, _SHARE] @ Member.stored(arrays, "varied").likeness(pieces[:, _CHARACTER:])
    by_clip, owners = np.zeros(count), arrays["owners"]
    np.maximum.at(by_clip, owners[owners >= 0], likeness[owners >= 0])
    return by_clip


def _consult(arrays: Arrays, examples: Sequence[Example]) -> list[Array]:
    """Logits and support, each averaged over a clip's pieces."""
    pieces = [_pieces(example) for example in examples]
    values, counts = np.concatenate(pieces), np.array([len(each) for each in pieces])
    firsts, shares = np.cumsum(counts) - counts, values[:, _SHARE, None]
    return [
        np.add.reduceat(each * shares, firsts) for each in consult(arrays, _descriptors(values))
    ]


def _pieces(example: Example) -> Array:
    return example.values[example.values[:, _SHARE] > 0]


def _descriptors(values: Array) -> Descriptors:
    return Descriptors(*np.split(values, [_LEVEL, _SPECTRUM, _CHARACTER], axis=1)[1:])


def _rows(batches: Iterable[Array], rate_hz: float, calibrated: bool) -> Array:
    rows = []
    for sounds in batches:
        characters, spectra = describe(sounds, rate_hz)
        nothing = np.zeros(len(sounds))
        levels = level_db(sounds, rate_hz) if calibrated else nothing
        rows.append(np.column_stack([nothing, levels, spectra, characters]))
    return np.concatenate(rows, dtype=np.float32)


@lru_cache(maxsize=4)
def _noise_rows(rate_hz: float) -> Array:
    return _rows(noise_alone(rate_hz), rate_hz, calibrated=False)
