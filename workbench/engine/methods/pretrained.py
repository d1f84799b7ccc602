"""The default recogniser, joined by a classifier of what a pretrained encoder hears."""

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
    Embedder,
    FrontEnd,
    TrainingSet,
    numbered,
)
from workbench.engine.methods.descriptor import DESCRIPTOR_VALUES, Descriptor, DescriptorEmbedder
from workbench.engine.methods.weights import ENCODERS, USUAL_ENCODER, EncoderName, load_weights
from workbench.engine.settings import about
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

_DIGEST = "encoder.sha256"


@dataclass(frozen=True)
class EncoderEmbedder(DescriptorEmbedder):
    """The descriptor's rows. Those of recorded pieces go on with the encoder's statistics."""

    encoder: str = USUAL_ENCODER
    layers: int = 0
    skip_pauses: bool = False
    compares = False  # its values have no scale until a model standardises them

    @property
    def size(self) -> int:
        return 2 * (self.layers + 1) * ENCODERS[self.encoder].width

    def embed(self, source: OpenClip, front_end: FrontEnd) -> tuple[Array, Array]:
        weights, rate_hz = load_weights(self.encoder, self.layers), front_end.rate_hz
        values, times_s = super().embed(source, front_end)
        pieces = loudest_pieces(source.blocks(rate_hz, front_end.calibrated), rate_hz)
        heard = np.zeros((len(values), self.size), np.float32)
        for row, piece in zip(np.flatnonzero(values[:, 0]), pieces, strict=True):
            samples = soxr.resample(np.pad(piece.samples, 8), rate_hz, RATE_HZ)
            heard[row] = layer_statistics(samples, weights, self.skip_pauses).ravel()
        return np.hstack([values, heard]), times_s

    def names(self, front_end: FrontEnd) -> list[str]:
        width, layers = ENCODERS[self.encoder].width, range(self.layers + 1)
        parts = {f"layer {n} {part}": width for n in layers for part in ("mean", "deviation")}
        return super().names(front_end) + numbered(parts)

    def for_scoring(self) -> Embedder:
        return replace(self, varies=False)


class Pretrained(Descriptor, frozen=True):
    """The default recogniser with one more probe, of the encoder's statistics."""

    encoder: Annotated[EncoderName, about("The pretrained encoder")] = USUAL_ENCODER
    layers: Annotated[int, about("The most layers of the encoder to use", 1, 6)] = 6
    skip_pauses: Annotated[bool, about("Count each moment of a sound by how loud it is")] = False

    @property
    def embedder(self) -> EncoderEmbedder:
        layers = min(self.layers, ENCODERS[self.encoder].layers)
        return EncoderEmbedder(True, self.encoder, layers, self.skip_pauses)

    @property
    def probed(self) -> dict[str, slice]:
        own = slice(DESCRIPTOR_VALUES, DESCRIPTOR_VALUES + self.embedder.size)
        return super().probed | {"encoder": own}

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        return super().fit(data, progress) | {_DIGEST: np.array(ENCODERS[self.encoder].sha256)}

    def check(self, model: Model, front_end: FrontEnd) -> None:
        shapes = Shapes(model.arrays)
        is_same = shapes.of_kind("U", _DIGEST) == ENCODERS[self.encoder].sha256
        shapes.require(_DIGEST, is_same, "is that of other weights")
        shapes.numbers("encoder.points", "rows", self.embedder.size)
        super().check(model, front_end)
