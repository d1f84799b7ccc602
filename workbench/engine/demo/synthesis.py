"""Physical building blocks of the synthetic recordings."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from workbench.audio.wav_out import write_wav
from workbench.core.arrays import Array
from workbench.core.replacing import allow
from workbench.core.table import Column, Table


def rms(samples: Array) -> float:
    return float(np.sqrt(np.mean(np.square(samples)))) or 1.0


def filtered(samples: Array, rate_hz: float, response: Callable[[Array], Array]) -> Array:
    """The samples through a frequency response, as if they repeated for ever."""
    frequencies_hz = np.fft.rfftfreq(len(samples), 1 / rate_hz)
    return np.fft.irfft(np.fft.rfft(samples) * response(frequencies_hz), len(samples))


def shaped_noise(
    rng: np.random.Generator, count: int, rate_hz: float, response: Callable[[Array], Array]
) -> Array:
    """Gaussian noise of unit RMS with the given amplitude spectrum."""
    noise = filtered(rng.standard_normal(count), rate_hz, response)
    return noise / rms(noise)


def resonances(modes_hz: Array, damping: Array | float, gains: Array) -> Callable[[Array], Array]:
    """The frequency response of damped modes, each with that gain at its peak."""

    def response(frequencies_hz: Array) -> Array:
        ratio = frequencies_hz[:, None] / modes_hz
        loss = 2j * damping * ratio
        return (loss / (1 - ratio**2 + loss)) @ gains

    return response


def wander(rng: np.random.Generator, count: int, rate_hz: float, top_hz: float) -> Array:
    """Slow random motion of unit RMS, with nothing much above `top_hz`."""
    knots = int(count / rate_hz * top_hz * 16) + 8
    coarse = shaped_noise(rng, knots, top_hz * 16, lambda f: 1 / (1 + (f / top_hz) ** 4))
    return np.interp(np.linspace(0, knots - 1, count), np.arange(knots), coarse)


def write_take(path: Path, samples: Array, rate_hz: float) -> None:
    """A 16-bit WAV, in a folder made if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_wav(path, [samples], rate_hz, 16)


def write_manifest(folder: Path, rows: Sequence[Mapping[str, str]]) -> None:
    """`manifest.csv`, with a column that marks every row as synthetic."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[*(row.get(name, "") for name in names), "synthetic"] for row in rows]
    allow(folder / "manifest.csv")  # no table of results is to take its place
    Table("", [Column(name) for name in (*names, "source")], cells).save_csv(
        folder / "manifest.csv"
    )
