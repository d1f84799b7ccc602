"""The default recogniser, joined by a classifier of what a pretrained encoder hears."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import soxr

from workbench.core.arrays import Array, Arrays
from workbench.core.progress import Progress
from workbench.dsp.descriptor.pieces import loudest_pieces
from workbench.dsp.encoder import RATE_HZ, layer_statistics
from workbench.engine.clips.sound import OpenClip
from workbench.engine.methods.base import (
    IGNORED,
    Embedder,
    Example,
    FrontEnd,
    TrainingSet,
    numbered,
)
from workbench.engine.methods.descriptor import Descriptor, DescriptorEmbedder, noisiness
from workbench.engine.methods.weights import ENCODERS, USUAL_ENCODER, EncoderName, load_weights
from workbench.engine.settings import about
from workbench.models.probe import Probe
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

_PREFIX = "encoder."
_BATCH_CLIPS = 256
_ENOUGH_CLIPS = 30  # fewer show too little of how the encoder's values spread
# Of each classifier's logits. They add up to under 2, as the two often err on the same sounds.
_SHARES = 0.6, 0.5


@dataclass(frozen=True)
class EncoderEmbedder(DescriptorEmbedder):
    """The descriptor's rows. Those of recorded pieces go on with the encoder's statistics."""

    encoder: str = USUAL_ENCODER
    layers: int = 0
    compares = False  # its values have no scale until a model standardises them

    @property
    def size(self) -> int:
        return 2 * (self.layers + 1) * ENCODERS[self.encoder].width

    def embed(self, source: OpenClip, front_end: FrontEnd) -> tuple[Array, Array]:
        weights, rate_hz = load_weights(self.encoder, self.layers), front_end.rate_hz
        values, times_s = super().embed(source, front_end)
        pieces = loudest_pieces(source.blocks(rate_hz, front_end.calibrated), rate_hz)
        heard = np.zeros((len(values), self.size), np.float32)
        for row, piece in zip(np.flatnonzero(_shares(values)), pieces, strict=True):
            samples = soxr.resample(np.pad(piece.samples, 8), rate_hz, RATE_HZ)
            heard[row] = layer_statistics(samples, weights).ravel()
        return np.hstack([values, heard]), times_s

    def names(self, front_end: FrontEnd) -> list[str]:
        width, layers = ENCODERS[self.encoder].width, range(self.layers + 1)
        parts = {f"layer {n} {part}": width for n in layers for part in ("mean", "deviation")}
        return super().names(front_end) + numbered(parts)

    def for_scoring(self) -> Embedder:
        return replace(self, varies=False)

    def described(self, example: Example) -> Example:
        """The example as the descriptor alone gives it."""
        return replace(example, values=example.values[:, : -self.size])

    def encoded(self, examples: Sequence[Example]) -> Array:
        """[examples, size]: the encoder's statistics, averaged over each clip's pieces."""
        return np.array([_shares(e.values) @ e.values[:, -self.size :] for e in examples])


class Pretrained(Descriptor, frozen=True):
    """The descriptor's ensemble and a probe of the encoder, each fitted by itself."""

    encoder: Annotated[EncoderName, about("The pretrained encoder")] = USUAL_ENCODER
    layers: Annotated[int, about("The most layers of the encoder to use", 1, 6)] = 6

    @property
    def embedder(self) -> EncoderEmbedder:
        return EncoderEmbedder(True, self.encoder, min(self.layers, ENCODERS[self.encoder].layers))

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        described = replace(data, examples=[*map(self.embedder.described, data.examples)])
        arrays = super().fit(described, progress.part(0, 0.9))
        labels = np.where(data.targets == IGNORED, len(data.classes), data.targets)
        probe = Probe.fit(self.embedder.encoded(data.examples), labels, data.takes, data.seed)
        own = vars(probe) | {"sha256": np.array(ENCODERS[self.encoder].sha256)}
        return arrays | {_PREFIX + name: array for name, array in own.items()}

    def predict(
        self, arrays: Arrays, examples: Sequence[Example], progress: Progress
    ) -> list[Array]:
        probe, batches = Probe.of(arrays, _PREFIX), []
        experience = min(len(probe.points) / _ENOUGH_CLIPS, 1)
        for batch, step in progress.batches(examples, _BATCH_CLIPS):
            described = [*map(self.embedder.described, batch)]
            logits, support = super().predict(arrays, described, step)
            outputs = probe.predict(self.embedder.encoded(batch))
            # The probe has learned no noisy variations, so it has no say about sounds like those.
            trust = (1 - noisiness(arrays, described)[:, None]) * experience
            logits += trust * ((_SHARES[0] - 1) * logits + _SHARES[1] * probe.weight * outputs)
            support *= 1 + trust * (np.maximum(outputs, 0) / probe.usual - 1)
            batches.append((logits, support))
        return [np.concatenate(each) for each in zip(*batches, strict=True)]

    def check(self, model: Model, front_end: FrontEnd) -> None:
        super().check(model, front_end)
        classes = model.arrays["varied_coefficients"].shape[1] - 1
        shapes = Shapes(model.arrays, _PREFIX, values=self.embedder.size, classes=classes)
        is_same = shapes.of_kind("U", "sha256") == ENCODERS[self.encoder].sha256
        shapes.require("sha256", is_same, "is that of other weights")
        Probe.check(shapes)

    def likeness(self, model: Model, example: Example) -> Array:
        return super().likeness(model, self.embedder.described(example))


def _shares(values: Array) -> Array:
    return values[:, 0]
