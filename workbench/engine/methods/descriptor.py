"""The default recogniser: one descriptor a sound, learned with noisy variations of each example."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import ClassVar

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.progress import Progress
from workbench.dsp.descriptor.describe import (
    CHARACTER_VALUES,
    SPECTRUM_BANDS,
    VERSION,
    Spectra,
    describe,
    level_db,
)
from workbench.dsp.descriptor.pieces import loudest_pieces
from workbench.dsp.descriptor.texture import TEXTURE_VALUES, texture
from workbench.dsp.descriptor.variations import noise_alone, variations
from workbench.engine.clips.sound import OpenClip
from workbench.engine.methods.base import (
    IGNORED,
    Embedder,
    Example,
    FrontEnd,
    Method,
    Scores,
    TrainingSet,
    numbered,
    require_length,
    silent,
)
from workbench.models.ensemble import NOISE_ALONE, Ensemble
from workbench.models.fusion import log_likelihood_ratios, log_softmax
from workbench.models.nearness import Nearness
from workbench.models.probe import Probe
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

SHORTEST_MS = 5
_BATCH_CLIPS = 256
# An example's columns. Only a recorded piece has a share of the clip and a texture.
_SIZES = {
    "share": 1,
    "level_db": 1,
    "spectrum": SPECTRUM_BANDS,
    "character": CHARACTER_VALUES,
    "texture": TEXTURE_VALUES,
}
DESCRIPTOR_VALUES = sum(_SIZES.values())
_COLUMNS = {
    name: slice(stop - size, stop)
    for (name, size), stop in zip(_SIZES.items(), accumulate(_SIZES.values()), strict=True)
}
_SHARE = 0
_ENOUGH_CLIPS = 30  # fewer show a probe too little of how its values spread
# For a model with these probes, the share of the ensemble's logits and then of each probe's.
# They add up to about 1, as the classifiers often err on the same sounds.
_LOGIT_SHARES = {
    (): (1.0,),
    ("encoder",): (0.6, 0.5),
    ("texture",): (0.45, 0.7),
    ("texture", "encoder"): (0.3, 0.55, 0.35),
}


@dataclass(frozen=True)
class DescriptorEmbedder(Embedder):
    """A row for each of a clip's loudest pieces and, if it `varies`, for their noisy variations."""

    varies: bool = False
    uses_frames = False
    compares = True

    def embed(self, source: OpenClip, front_end: FrontEnd) -> tuple[Array, Array]:
        require_length(source, SHORTEST_MS)
        rate_hz = front_end.rate_hz
        pieces = loudest_pieces(source.blocks(rate_hz, front_end.calibrated), rate_hz)
        if not pieces:
            raise silent(source)
        peaks = np.array([piece.peak for piece in pieces])
        values, times_s = [], []
        for piece, share in zip(pieces, peaks / peaks.sum(), strict=True):
            varied = variations(piece.samples, rate_hz) if self.varies else []
            values.append(self.rows(piece.samples[None], rate_hz, front_end.calibrated, share))
            values += (self.rows(each, rate_hz, front_end.calibrated) for each in varied)
            middle_s = (piece.start + len(piece.samples) / 2) / rate_hz
            times_s += [middle_s] * (1 + sum(map(len, varied)))
        return np.concatenate(values), np.array(times_s)

    def rows(self, sounds: Array, rate_hz: float, calibrated: bool, share: float = 0) -> Array:
        """The values of sounds [sounds, samples], which are variations unless given a `share`."""
        spectra = Spectra.of(sounds, rate_hz)
        rows = np.zeros((len(sounds), DESCRIPTOR_VALUES), np.float32)
        rows[:, _COLUMNS["character"]], rows[:, _COLUMNS["spectrum"]] = describe(spectra)
        if calibrated:
            rows[:, _COLUMNS["level_db"]] = level_db(sounds, rate_hz)[:, None]
        if share:
            rows[:, _SHARE], rows[:, _COLUMNS["texture"]] = share, texture(spectra)
        return rows

    def names(self, front_end: FrontEnd) -> list[str]:
        return numbered(_SIZES)

    def vector(self, example: Example) -> Array:
        return example.values[:, _SHARE] @ example.values[:, _COLUMNS["character"]]

    def for_scoring(self) -> Embedder:
        return DescriptorEmbedder()

    def as_recorded(self, example: Example) -> Example:
        return example.take(example.values[:, _SHARE] > 0)


class Descriptor(Method, frozen=True):
    """It has no settings: whatever depends on the data is found by leaving takes out."""

    score_name: ClassVar[str] = "Log-likelihood ratio"
    held_out_folds: ClassVar[int] = 3
    learns_backgrounds: ClassVar[bool] = True
    # Whether a familiar sound must lie near examples. That rejects more strangers, and more cuts.
    needs_nearness: ClassVar[bool] = False

    @property
    def embedder(self) -> DescriptorEmbedder:
        return DescriptorEmbedder(varies=True)

    @property
    def learned(self) -> dict[str, slice]:
        """The columns of the ensemble's features."""
        return {name: _COLUMNS[name] for name in ("level_db", "spectrum", "character")}

    @property
    def probed(self) -> dict[str, slice]:
        """The columns that each have a probe, which learns from the recorded sounds alone."""
        return {"texture": _COLUMNS["texture"]}

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        noise = _noise_rows(self.embedder, data.front_end.rate_hz)
        values = [*(example.values for example in data.examples), noise]
        counts = [*(len(example.values) for example in data.examples), *[1] * len(noise)]
        owners = np.repeat(np.arange(len(counts)), counts)
        # Sounds to ignore are one more class, after the others.
        labels = np.where(data.targets == IGNORED, len(data.classes), data.targets)
        targets = np.r_[labels, np.full(len(noise), NOISE_ALONE)][owners]
        takes = np.r_[data.takes, -1 - np.arange(len(noise))][owners]
        recorded = np.concatenate([each[:, _SHARE] > 0 for each in values])
        sources = np.cumsum(recorded | (targets == NOISE_ALONE))
        ensemble = Ensemble.fit(
            self._features(values), targets, takes, sources, recorded, data.seed, progress
        )
        arrays = ensemble.arrays()
        if self.needs_nearness:
            nearness = Nearness.fit(ensemble.members["recorded"], targets, takes)
            arrays |= {f"nearness.{key}": array for key, array in vars(nearness).items()}
        for name, columns in self.probed.items():
            probe = Probe.fit(_averaged(data.examples, columns), labels, data.takes, data.seed)
            arrays |= {f"{name}.{key}": array for key, array in vars(probe).items()}
        return arrays | {
            "version": np.array(VERSION),
            "class_count": np.array(len(data.classes)),
            "owners": np.where(recorded, owners, -1)[ensemble.members["varied"].rows],
        }

    def predict(
        self, arrays: Arrays, examples: Sequence[Example], progress: Progress
    ) -> list[Array]:
        """Logits and support, each [examples, classes and any to ignore]."""
        ensemble, batches = Ensemble.of(arrays), []
        probes = {name: Probe.of(arrays, f"{name}.") for name in self._probes_in(arrays)}
        own_share, *shares = _LOGIT_SHARES[tuple(probes)]
        learned = max((len(probe.points) for probe in probes.values()), default=0)
        for at in progress.each(range(0, len(examples), _BATCH_CLIPS), "Scoring"):
            batch = examples[at : at + _BATCH_CLIPS]
            logits, support, familiar, noisiness = self._by_ensemble(ensemble, arrays, batch)
            joint = own_share * logits
            for share, (name, probe) in zip(shares, probes.items(), strict=True):
                outputs = probe.predict(_averaged(batch, self.probed[name]))
                joint += share * probe.weight * outputs
                if name != "texture":  # which changes too much with how a sound is cut
                    familiar *= np.maximum(outputs, 0) / probe.usual
            # These have learned no noisy variations, so they have no say about sounds like those.
            trust = (1 - noisiness[:, None]) * min(learned / _ENOUGH_CLIPS, 1)
            logits += trust * (joint - logits)
            batches.append((logits, support * (1 + trust * (familiar - 1))))
        return [np.concatenate(each) for each in zip(*batches, strict=True)]

    def _by_ensemble(
        self, ensemble: Ensemble, arrays: Arrays, examples: Sequence[Example]
    ) -> list[Array]:
        """Logits, support and nearness, averaged over a clip's pieces; the loudest's noisiness."""
        pieces = [_pieces(example) for example in examples]
        shares = np.concatenate([each[:, _SHARE, None] for each in pieces])
        firsts, features = np.cumsum([0, *map(len, pieces[:-1])]), self._features(pieces)
        logits, support, noisiness = ensemble.predict(features)
        near = np.ones_like(support)
        if "nearness.labels" in arrays:
            likeness = ensemble.members["recorded"].likeness(features["character"])
            nearness = Nearness(arrays["nearness.labels"], arrays["nearness.usual"])
            near = nearness(likeness, ensemble.class_count)
        means = (np.add.reduceat(each * shares, firsts) for each in (logits, support, near))
        return [*means, noisiness[firsts + [each[:, _SHARE].argmax() for each in pieces]]]

    def _features(self, values: Sequence[Array]) -> dict[str, Array]:
        parts = self.learned.items()
        return {name: np.concatenate([each[:, own] for each in values]) for name, own in parts}

    def _probes_in(self, arrays: Arrays) -> list[str]:
        """Models of formats 1 and 2 have none of the texture."""
        return [name for name in self.probed if f"{name}.points" in arrays]

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        logits, support = self.predict(arrays, examples, progress)
        count = int(arrays["class_count"])
        familiarity = support[np.arange(len(logits)), logits[:, :count].argmax(1)]
        if logits.shape[1] == 1:  # with nothing to set the class against, there are no odds
            return Scores(support, familiarity)
        familiarity -= np.exp(log_softmax(logits))[:, count:].sum(1)
        probabilities = np.exp(log_softmax(logits[:, :count])) if count > 1 else None
        return Scores(log_likelihood_ratios(logits)[:, :count], familiarity, probabilities)

    def check(self, model: Model, front_end: FrontEnd) -> None:
        shapes, count = Shapes(model.arrays), len(model.classes)
        shapes.require("version", shapes.integers("version") == VERSION, "is another version's")
        shapes.integers("class_count", low=count, high=count)
        sizes = {name: own.stop - own.start for name, own in (self.learned | self.probed).items()}
        ensemble = Ensemble.checked(model.arrays, sizes)
        shapes.require("class_count", ensemble.class_count - count in (0, 1))
        rows = len(ensemble.members["varied"].rows)
        shapes.integers("owners", rows, low=-1, high=len(model.trained_on) - 1)
        if "nearness.labels" in shapes:
            points = shapes.integers("recorded_rows", "recorded")
            Nearness.check(Shapes(model.arrays, "nearness."), len(points))
        for name in self._probes_in(model.arrays):
            Probe.check(
                Shapes(model.arrays, f"{name}.", values=sizes[name], classes=ensemble.class_count)
            )

    def likeness(self, model: Model, example: Example) -> Array:
        pieces = _pieces(example)
        likeness = pieces[:, _SHARE] @ Ensemble.of(model.arrays).likeness(self._features([pieces]))
        by_clip, owners = np.zeros(len(model.trained_on)), model.arrays["owners"]
        np.maximum.at(by_clip, owners[owners >= 0], likeness[owners >= 0])
        return by_clip


def comparer(method: Method | None) -> Embedder:
    """What compares sounds: the method's embedder if that can, and else the default descriptor."""
    if method is None or not method.embedder.compares:
        return DescriptorEmbedder()
    return method.embedder.for_scoring()


def _averaged(examples: Sequence[Example], columns: slice) -> Array:
    """[examples, values]: those columns, averaged over each clip's pieces."""
    return np.array([each.values[:, _SHARE] @ each.values[:, columns] for each in examples])


def _pieces(example: Example) -> Array:
    return example.values[example.values[:, _SHARE] > 0]


@lru_cache(maxsize=4)
def _noise_rows(embedder: DescriptorEmbedder, rate_hz: float) -> Array:
    return np.concatenate([embedder.rows(each, rate_hz, False) for each in noise_alone(rate_hz)])
