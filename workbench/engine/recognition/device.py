"""What a recording device does to the spectrum: noticing another device, and undoing it.

A clip's signature is taken as its class's mean, plus the device's response, plus the scatter
between takes. The response is undone on the waveform, so it serves every feature and method.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.dsp.features.cepstra import dct_basis
from workbench.dsp.filters import Convolver
from workbench.dsp.frames import POWER_FLOOR, Frames, frame, usable_band_hz
from workbench.dsp.landmarks import Landmarks
from workbench.dsp.mel import mel_bank, mel_edges_hz
from workbench.engine.clips.sound import Treatment
from workbench.models.shapes import Shapes

BANDS = 40
GAIN, RESCALING = "device.gain_db", "device.rescaling"  # in an adapted model only
MOMENTS = "device.feature_moments"
_MEANS, _MIX = "device.means_db", "device.mix"
_SCATTER, _USUAL = "device.scatter", "device.usual_distance"

_FRAME_S = 0.032
_QUIET_SHARE = 0.01  # of the energy-weighted frame energy, so pauses and padding do not count
_MOST_GAIN_DB = 30.0  # about the median: more would only raise the device's own noise
_MOST_FACTOR = 2.0
_LEAST_SCATTER_DB = 1.0
_NOTICED_DB = 3.0
_MOST_STARTS = 32
_CLEARLY_WORSE = 1.5  # the ratio of two misfits
_LIKE_TRAINING_MIX = 0.3  # the overlap of two mixes of classes
# The spread expected of a response's cosine terms: any level, then ever less of finer ripple.
_RESPONSE_DB = np.concatenate([[300.0], 40.0 / np.arange(1, BANDS)])
_BASIS = dct_basis(BANDS, BANDS).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Response:
    """How much more than the training device another gives in each band."""

    level_db: Array
    mixed_as_in_training: bool  # whether the clips that it came from hold a like mix of classes

    @property
    def correction_db(self) -> Array:
        """The gain in each band that makes the device sound like the training device."""
        middle_db = np.median(self.level_db)
        return -self.level_db.clip(middle_db - _MOST_GAIN_DB, middle_db + _MOST_GAIN_DB)


class Listener:
    """A clip's `treat`: it applies a model's correction, and takes the signature of the result."""

    def __init__(
        self, before: Treatment, rate_hz: float, gain_db: tuple[float, ...], marks: bool = True
    ) -> None:
        self._before, self._rate_hz, self._gain_db = before, rate_hz, gain_db
        self._bands: list[Array] = []
        self.landmarks = Landmarks(rate_hz) if marks else None

    def __call__(self, blocks: Iterable[Array], rate_hz: float) -> Iterator[Array]:
        blocks = self._before(blocks, rate_hz)
        if self._gain_db:
            blocks = map(Convolver(_correction(self._rate_hz, self._gain_db, rate_hz)), blocks)
        listens = rate_hz == self._rate_hz and not self._bands  # one pass is enough
        for block in blocks:
            if listens:
                self._bands.append(_band_powers(block, rate_hz))
                if self.landmarks is not None:
                    self.landmarks.add(block)
            yield block

    def band_powers(self) -> Array:
        """What was heard, [frames, BANDS]."""
        return np.concatenate([np.empty((0, BANDS), np.float32), *self._bands])

    def signature(self) -> Array | None:
        """The mean level of the louder frames in each mel band, [BANDS], in dB."""
        if not any(map(len, self._bands)):
            return None
        bands = np.concatenate(self._bands, dtype=np.float64) + POWER_FLOOR
        energy = bands.sum(axis=1)
        louder = energy >= _QUIET_SHARE * np.average(energy, weights=energy)
        return 10 * np.log10(bands[louder]).mean(axis=0)


def _band_powers(block: Array, rate_hz: float) -> Array:
    length = _frame_length(rate_hz)
    frames = Frames(frame(block, length, length), rate_hz)
    return frames.power @ mel_bank(BANDS, length, rate_hz, 0.0, usable_band_hz(rate_hz))


def profile(signatures: Array, labels: Sequence[str] | Array) -> dict[str, Array]:
    """What a model keeps of its training clips' signatures [clips, BANDS]."""
    _, index, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.array([signatures[index == each].mean(axis=0) for each in range(len(counts))])
    # A take differs from the mean of its class's other takes by more than from its class's mean.
    sizes = counts[index, None]
    residuals = ((signatures - means[index]) * sizes / np.maximum(sizes - 1, 1))[sizes[:, 0] > 1]
    if not len(residuals):
        residuals = signatures - signatures.mean(axis=0)
    squares = (residuals @ _BASIS) ** 2
    scatter = squares.mean(axis=0) + _LEAST_SCATTER_DB**2
    usual = max(np.quantile((squares / scatter)[:, 1:].mean(axis=1), 0.95), 1.0)
    usual = usual if len(index) > 1 else np.inf  # one take shows nothing of how takes scatter
    return {_MEANS: means, _MIX: counts / len(index), _SCATTER: scatter, _USUAL: np.array(usual)}


def find_response(arrays: Arrays, signatures: Array) -> Response:
    """The response of these clips' device.

    It is the difference of the mean signatures, unless the clips hold only some of the classes:
    then that would take what those classes share for the device, so they are estimated too.
    """
    means, clips, scatter = arrays[_MEANS] @ _BASIS, signatures @ _BASIS, arrays[_SCATTER]
    # Takes of one class share the error of its mean, so more of them help only so far.
    weight = min(len(clips), len(means))
    trust = _RESPONSE_DB**2 / (_RESPONSE_DB**2 + scatter / weight)

    def explain(response: Array) -> tuple[float, Array]:
        """The misfit left by a response, and the mix of classes that it implies."""
        distances = _distances(clips - response, means, scatter)
        least = distances.min(axis=1, keepdims=True)
        shares = np.exp((least - distances) / 2)
        mix = (shares / shares.sum(axis=1, keepdims=True)).mean(axis=0)
        return weight * least.mean() + np.sum((response / _RESPONSE_DB) ** 2), mix

    def refine(response: Array) -> Array:
        for _ in range(5):
            response = trust * (clips.mean(axis=0) - explain(response)[1] @ means)
        return response

    plain = clips.mean(axis=0) - arrays[_MIX] @ means
    starts = [plain, *(clips.mean(axis=0) - means[:: -(-len(means) // _MOST_STARTS)])]
    best = min(map(refine, starts), key=lambda response: explain(response)[0])
    misfit, mix = explain(plain)
    overlap = np.minimum(mix, arrays[_MIX]).sum()
    alike = bool(overlap >= _LIKE_TRAINING_MIX and misfit < _CLEARLY_WORSE * explain(best)[0])
    return Response(_BASIS @ (plain if alike else best), alike)


def is_profiled(arrays: Arrays) -> bool:
    """Whether a model kept what `profile` gives."""
    return _MEANS in arrays


def check(arrays: Arrays, feature_count: int) -> None:
    """Check whatever a stored model keeps of its device."""
    shapes = Shapes(arrays)
    if is_profiled(arrays):
        shapes.numbers(_MEANS, "classes", BANDS)
        shapes.numbers(_MIX, "classes")
        shapes.numbers(_SCATTER, BANDS, above=0)
        shapes.of_kind("f", _USUAL)
    optional = {GAIN: [BANDS]}
    if feature_count:
        optional |= {MOMENTS: [2, feature_count], RESCALING: [2, feature_count]}
    for name in optional.keys() & arrays.keys():
        shapes.numbers(name, *optional[name])


def moments(values: Sequence[Array]) -> Array:
    """The mean and the deviation [2, n] of several clips' frame features [frames, n]."""
    count = sum(map(len, values))
    mean = sum(each.sum(axis=0, dtype=np.float64) for each in values) / count
    squares = sum(np.square(each - mean).sum(axis=0) for each in values)
    return np.array([mean, np.sqrt(squares / count)])


def rescaling(trained: Array, found: Array) -> Array:
    """The factor and the offset [2, n] that give features the `moments` they had in training."""
    factor = (trained[1] / np.maximum(found[1], 1e-9)).clip(1 / _MOST_FACTOR, _MOST_FACTOR)
    return np.array([factor, trained[0] - factor * found[0]], np.float32)


def rescaled(values: Array, arrays: Arrays) -> Array:
    """Frame features as an adapted model takes them."""
    return values * arrays[RESCALING][0] + arrays[RESCALING][1] if RESCALING in arrays else values


def warning(arrays: Arrays, signatures: Array, tolerance: float = 1.0) -> str:
    """A warning if clips, as the model hears them, share a colouring that training lacked."""
    if not is_profiled(arrays) or not len(signatures):
        return ""
    # Level is left out: it changes with distance and gain on one device too.
    means, clips = (arrays[_MEANS] @ _BASIS)[:, 1:], (signatures @ _BASIS)[:, 1:]
    scatter = arrays[_SCATTER][1:]
    nearest = _distances(clips, means, scatter).argmin(axis=1)
    shared = (clips - means[nearest]).mean(axis=0)
    difference_db = np.sqrt(np.mean(shared**2))
    # Scatter averages out over clips, and the error of the class means over classes.
    allowed = arrays[_USUAL] * (1.3 / len(clips) + 0.3 / len(np.unique(nearest)))
    if np.mean(shared**2 / scatter) < tolerance * allowed or difference_db < _NOTICED_DB:
        return ""
    return (
        "These recordings may be from another device, or of other sounds: their spectrum is "
        f"{difference_db:.0f} dB from what the model knows. If the device has changed, "
        "adapt the model to it (Evaluate > Mismatch, or the adapt command)."
    )


def band_centres_hz(rate_hz: float) -> Array:
    """The centres of a signature's bands."""
    return mel_edges_hz(0, usable_band_hz(rate_hz), BANDS + 1)[1:-1]


@lru_cache(maxsize=16)
def _correction(model_rate_hz: float, gain_db: tuple[float, ...], rate_hz: float) -> Array:
    """The impulse response of a filter that has these gains in a signature's bands."""
    size, centres_hz = 4 * _frame_length(rate_hz), band_centres_hz(model_rate_hz)
    curve_db = np.interp(np.fft.rfftfreq(size, 1 / rate_hz), centres_hz, gain_db)
    # Minimum phase, by folding the cepstrum: no delay, and no ringing ahead of an impact.
    cepstrum = np.fft.irfft(curve_db * np.log(10) / 20)[: size // 2]
    cepstrum[1:] *= 2
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum, size)))[: size // 4]


def _frame_length(rate_hz: float) -> int:
    # At least 256, so that every band holds a bin.
    return max(1 << (round(_FRAME_S * rate_hz) - 1).bit_length(), 256)


def _distances(clips: Array, means: Array, scatter: Array) -> Array:
    """Squared distances [clips, classes] in units of the scatter."""
    own = (clips**2 / scatter).sum(axis=1, keepdims=True)
    return own - 2 * clips @ (means / scatter).T + (means**2 / scatter).sum(axis=1)
