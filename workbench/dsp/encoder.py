"""The forward pass of the encoder of OpenAI's Whisper (Radford and others, 2022).

A sound goes through at its own length. Padding it to 30 s, as for transcription, would cost many
times as much and drown a short event in silence.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice

import numpy as np

from workbench.core.arrays import Array

RATE_HZ = 16000
_FRAME, _HOP, _BANDS, _HEAD = 400, 160, 80, 64
_SHORTEST = 10 * _HOP


def layer_statistics(sounds: Array, weights: Mapping[str, Array], count: int) -> Array:
    """[sounds, count + 1, 2, width]: each layer's mean and deviation over time, at any gain."""
    sounds = sounds - sounds.mean(1, keepdims=True)
    sounds = sounds / (np.abs(sounds).max(1, keepdims=True) + 1e-30)
    sounds = np.pad(sounds, ((0, 0), (0, max(_SHORTEST - sounds.shape[1], 0))))
    states = islice(layers(np.array([*map(log_mel, sounds)]), weights), count + 1)
    return np.array([(each.mean(1), each.std(1)) for each in states]).transpose(2, 0, 1, 3)


def log_mel(samples: Array) -> Array:
    """[frames, 80]: the encoder's input, for samples at `RATE_HZ`."""
    padded = np.pad(samples, _FRAME // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FRAME)[::_HOP][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(_FRAME + 1)[:-1])) ** 2
    logs = np.log10(np.maximum(power @ _slaney_bank().T, 1e-10))
    return (np.maximum(logs, logs.max() - 8) / 4 + 1).astype(np.float32)


def layers(mel: Array, weights: Mapping[str, Array]) -> Iterator[Array]:
    """[..., frames, width] from the convolutions, then from each layer that `weights` holds."""

    def linear(values: Array, name: str) -> Array:
        matrix = weights[f"{name}.weight"]
        flat = values.reshape(-1, values.shape[-1]) @ matrix.reshape(len(matrix), -1).T
        return flat.reshape(*values.shape[:-1], -1) + weights.get(f"{name}.bias", 0)

    def convolved(values: Array, name: str, stride: int) -> Array:
        padded = np.pad(values, [*[(0, 0)] * (values.ndim - 2), (1, 1), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, 3, axis=-2)[..., ::stride, :, :]
        return _gelu(linear(windows.reshape(*windows.shape[:-2], -1), name))

    def normed(values: Array, name: str) -> Array:
        scaled = (values - values.mean(-1)[..., None]) / np.sqrt(values.var(-1)[..., None] + 1e-5)
        return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def attended(values: Array, name: str) -> Array:
        by_head = *values.shape[:-1], -1, _HEAD
        query, key, value = (
            linear(values, f"{name}.{part}_proj").reshape(by_head).swapaxes(-3, -2)
            for part in "qkv"
        )
        shares = query @ key.mT / _HEAD**0.5
        # The floor keeps out denormal values, which are slow.
        shares = np.exp(np.maximum(shares - shares.max(-1, keepdims=True), -30))
        mixed = shares @ value / shares.sum(-1, keepdims=True)
        return linear(mixed.swapaxes(-3, -2).reshape(values.shape), f"{name}.out_proj")

    state = convolved(convolved(mel, "conv1", 1), "conv2", 2)
    yield state
    state = state + weights["embed_positions.weight"][: state.shape[-2]]
    for index in range(sum(name.endswith("fc1.weight") for name in weights)):
        at = f"layers.{index}"
        state = state + attended(normed(state, f"{at}.self_attn_layer_norm"), f"{at}.self_attn")
        inner = _gelu(linear(normed(state, f"{at}.final_layer_norm"), f"{at}.fc1"))
        state = state + linear(inner, f"{at}.fc2")
        yield state


def _gelu(values: Array) -> Array:
    """By Hendrycks and Gimpel's tanh form: within 0.0005 of the error function's, and faster."""
    return 0.5 * values * (1 + np.tanh(0.7978846 * values * (1 + 0.044715 * values * values)))


@cache
def _slaney_bank() -> Array:
    """Triangles of equal area on Slaney's mel scale: linear to 1 kHz, then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE_HZ / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    bins = np.fft.rfftfreq(_FRAME, 1 / RATE_HZ)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(bins, each, (0, 2 / np.ptp(each), 0)) for each in corners])
