"""The default recogniser, joined by a classifier of what a pretrained encoder hears."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
import soxr

from workbench.core.arrays import Array, Arrays
from workbench.core.progress import Progress
from workbench.dsp.descriptor.describe import CHARACTER_VALUES
from workbench.dsp.descriptor.envelopes import joined
from workbench.dsp.encoder import RATE_HZ, layer_statistics
from workbench.engine.clips.sound import OpenClip
from workbench.engine.methods.base import (
    Embedder,
    Example,
    FrontEnd,
    TrainingSet,
    numbered,
)
from workbench.engine.methods.descriptor import DESCRIPTOR_VALUES, Descriptor, DescriptorEmbedder
from workbench.engine.methods.weights import (
    ENCODERS,
    USUAL_ENCODER,
    EncoderName,
    is_fetched,
    load_weights,
)
from workbench.engine.settings import about
from workbench.models.ensemble import Ensemble
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

_DIGEST = "encoder.sha256"


@dataclass(frozen=True)
class EncoderEmbedder(DescriptorEmbedder):
    """The descriptor's rows, each followed by the encoder's statistics."""

    encoder: str = USUAL_ENCODER
    layers: int = 0
    compares = False  # its values have no scale until a model standardises them

    @property
    def size(self) -> int:
        return 2 * (self.layers + 1) * ENCODERS[self.encoder].width

    @property
    def early_layer(self) -> int:
        """As far as the noisy variations go. In noise the later layers tell no more."""
        return min(self.layers, 2)

    def embed(self, source: OpenClip, front_end: FrontEnd) -> tuple[Array, Array]:
        load_weights(self.encoder, self.layers)  # to say that they are missing before any work
        return super().embed(source, front_end)

    def rows(self, sounds: Array, rate_hz: float, calibrated: bool, share: float = 0) -> Array:
        weights = load_weights(self.encoder, self.layers)
        resampled = soxr.resample(np.pad(sounds.T, ((8, 8), (0, 0))), rate_hz, RATE_HZ).T
        count = self.layers if share else self.early_layer
        heard = joined(layer_statistics(resampled, weights, count))
        heard = np.pad(heard, ((0, 0), (0, self.size - heard.shape[1])))
        return np.hstack(
            [super().rows(sounds, rate_hz, calibrated, share), heard], dtype=np.float32
        )

    def names(self, front_end: FrontEnd) -> list[str]:
        width, layers = ENCODERS[self.encoder].width, range(self.layers + 1)
        parts = {f"layer {n} {part}": width for n in layers for part in ("mean", "deviation")}
        return super().names(front_end) + numbered(parts)

    def for_scoring(self) -> Embedder:
        return replace(self, varies=False)


class Pretrained(Descriptor, frozen=True):
    """The default recogniser with a probe of all the encoder's layers, and a member for one."""

    needs_nearness: ClassVar[bool] = True

    encoder: Annotated[EncoderName, about("The pretrained encoder")] = USUAL_ENCODER
    layers: Annotated[int, about("The most layers of the encoder to use", 1, 6)] = 6

    @property
    def embedder(self) -> EncoderEmbedder:
        return EncoderEmbedder(True, self.encoder, min(self.layers, ENCODERS[self.encoder].layers))

    @property
    def learned(self) -> dict[str, slice]:
        size = 2 * ENCODERS[self.encoder].width
        first = DESCRIPTOR_VALUES + size * self.embedder.early_layer
        return super().learned | {"encoded": slice(first, first + size)}

    @property
    def probed(self) -> dict[str, slice]:
        own = slice(DESCRIPTOR_VALUES, DESCRIPTOR_VALUES + self.embedder.size)
        return super().probed | {"encoder": own}

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        return super().fit(data, progress) | {_DIGEST: np.array(ENCODERS[self.encoder].sha256)}

    def comparing(self, model: Model) -> tuple[Embedder, Callable[[Example], Array]] | None:
        """An embedder, and its vectors for `likeness`, in which the encoder has its part."""
        member = Ensemble.of(model.arrays).members.get("encoded")
        if member is None or not is_fetched(self.encoder):
            return None
        embedder, columns = self.embedder.for_scoring(), self.learned["encoded"]

        def vector(example: Example) -> Array:
            heard = member(example.values[:, 0] @ example.values[None, :, columns])[0]
            # `likeness` takes the mean over the values, and each part is to count about half.
            own = embedder.vector(example) / CHARACTER_VALUES**0.5
            return np.r_[own, heard] * np.sqrt((len(own) + len(heard)) / 2)

        return embedder, vector

    def check(self, model: Model, front_end: FrontEnd) -> None:
        shapes = Shapes(model.arrays)
        is_same = shapes.of_kind("U", _DIGEST) == ENCODERS[self.encoder].sha256
        shapes.require(_DIGEST, is_same, "is that of other weights")
        shapes.numbers("encoder.points", "rows", self.embedder.size)
        super().check(model, front_end)
