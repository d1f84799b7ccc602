"""What a recording device does to the spectrum: noticing another device, and undoing it.

A clip's signature is taken as its class's mean, plus the device's response, plus the scatter
between takes. The response is undone on the waveform, so it serves every feature and method.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.cepstra import dct_basis
from workbench.dsp.filters import Convolver
from workbench.dsp.frames import POWER_FLOOR, Frames, frame
from workbench.dsp.mel import hz_to_mel, mel_bank, mel_to_hz

BANDS = 40
GAIN = "device.gain_db"  # in an adapted model only
_MEANS, _MIX = "device.means_db", "device.mix"
_SCATTER, _USUAL = "device.scatter", "device.usual_distance"

_FRAME_S = 0.032
_MOST_FRAMES = 2000
_QUIET_SHARE = 0.01  # of the energy-weighted frame energy, so pauses and padding do not count
_MOST_GAIN_DB = 30.0  # about the median: more would only raise the device's own noise
_LEAST_SCATTER_DB = 1.0
_NOTICED_DB = 3.0
_MOST_STARTS = 32
_CLEARLY_WORSE = 1.5  # the ratio of two misfits
_LIKE_TRAINING_MIX = 0.3  # the overlap of two mixes of classes
# The spread expected of a response's cosine terms: any level, then ever less of finer ripple.
_RESPONSE_DB = np.concatenate([[300.0], 40.0 / np.arange(1, BANDS)])
_BASIS = dct_basis(BANDS, BANDS).astype(np.float64)

Arrays = Mapping[str, Array]


def signature(samples: Array, rate_hz: float) -> Array:
    """The mean level of a clip's louder frames in each mel band, [BANDS], in dB."""
    length = _frame_length(rate_hz)
    samples = np.pad(samples, (0, length - len(samples))) if len(samples) < length else samples
    frames = Frames(frame(samples, length, max(length, len(samples) // _MOST_FRAMES)), rate_hz)
    bank = mel_bank(BANDS, length, rate_hz, 0.0, rate_hz / 2)
    bands = (frames.power @ bank).astype(np.float64) + POWER_FLOOR
    energy = bands.sum(axis=1)
    louder = energy >= _QUIET_SHARE * np.average(energy, weights=energy)
    return 10 * np.log10(bands[louder]).mean(axis=0)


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
    return {_MEANS: means, _MIX: counts / len(index), _SCATTER: scatter, _USUAL: np.array(usual)}


def response_db(arrays: Arrays, signatures: Array) -> Array:
    """How much more than the training device these clips' device gives in each band.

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
    mixed_alike = np.minimum(mix, arrays[_MIX]).sum() >= _LIKE_TRAINING_MIX
    return _BASIS @ (plain if mixed_alike and misfit < _CLEARLY_WORSE * explain(best)[0] else best)


def correction_db(arrays: Arrays, signatures: Array) -> Array:
    """The gain in each band that makes these clips' device sound like the training device."""
    gain_db = -response_db(arrays, signatures)
    return gain_db.clip(np.median(gain_db) - _MOST_GAIN_DB, np.median(gain_db) + _MOST_GAIN_DB)


def warning(arrays: Arrays, signatures: Array) -> str:
    """A warning if clips, as the model hears them, share a colouring that training lacked."""
    if _MEANS not in arrays or not len(signatures):
        return ""
    # Level is left out: it changes with distance and gain on one device too.
    means, clips = (arrays[_MEANS] @ _BASIS)[:, 1:], (signatures @ _BASIS)[:, 1:]
    scatter = arrays[_SCATTER][1:]
    nearest = _distances(clips, means, scatter).argmin(axis=1)
    shared = (clips - means[nearest]).mean(axis=0)
    difference_db = np.sqrt(np.mean(shared**2))
    # Scatter averages out over clips, and the error of the class means over classes.
    allowed = arrays[_USUAL] * (1.3 / len(clips) + 0.3 / len(np.unique(nearest)))
    if np.mean(shared**2 / scatter) < allowed or difference_db < _NOTICED_DB:
        return ""
    return (
        "These recordings may be from another device, or of other sounds: their spectrum is "
        f"{difference_db:.0f} dB from what the model knows. If the device has changed, "
        "adapt the model to it (`workbench adapt`, or Evaluate > Mismatch)."
    )


def band_centres_hz(rate_hz: float) -> Array:
    """The centres of a signature's bands."""
    return mel_to_hz(np.linspace(0, hz_to_mel(rate_hz / 2), BANDS + 2)[1:-1])


def equaliser(rate_hz: float, arrays: Arrays) -> Callable[[Array], Array]:
    """A filter, for one stream's blocks, that applies an adapted model's correction."""
    if GAIN not in arrays:
        return lambda block: block
    size = 4 * _frame_length(rate_hz)
    gain_db = np.interp(np.fft.rfftfreq(size, 1 / rate_hz), band_centres_hz(rate_hz), arrays[GAIN])
    # Minimum phase, by folding the cepstrum: no delay, and no ringing ahead of an impact.
    cepstrum = np.fft.irfft(gain_db * np.log(10) / 20)[: size // 2]
    cepstrum[1:] *= 2
    return Convolver(np.fft.irfft(np.exp(np.fft.rfft(cepstrum, size)))[: size // 4])


def equalise(samples: Array, rate_hz: float, arrays: Arrays) -> Array:
    """A whole clip through `equaliser`."""
    return equaliser(rate_hz, arrays)(samples)


def _frame_length(rate_hz: float) -> int:
    # At least 256, so that every band holds a bin.
    return max(1 << (round(_FRAME_S * rate_hz) - 1).bit_length(), 256)


def _distances(clips: Array, means: Array, scatter: Array) -> Array:
    """Squared distances [clips, classes] in units of the scatter."""
    own = (clips**2 / scatter).sum(axis=1, keepdims=True)
    return own - 2 * clips @ (means / scatter).T + (means**2 / scatter).sum(axis=1)
