"""Whether a short sound is an impact, a squeak or a buzz, from its envelope and its spectrum."""

from typing import Literal

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.dsp.events.bursts import Burst
from workbench.dsp.events.tiles import Grid
from workbench.dsp.frames import frame
from workbench.dsp.series import running_median, runs

Character = Literal["impact", "squeak", "buzz"]

SMOOTH_S = 0.025  # impacts faster than about 35 a second fuse into a buzz
SUSTAINED_S = 0.075
BUZZ_PERIODS_S = (0.005, 0.035)
SLIP_PERIODS_S = (0.001, 0.005)  # stick-slip this fast has the pitch of a squeak
SQUEAK_LOW_HZ = 350.0
LINE_DB = 11.0  # over the bins around it, in half of the frames


def character(samples: Array, burst: Burst, grid: Grid) -> Character:
    """The character of `burst`, which `samples` hold with a little of their background.

    An impact dies away, a squeak holds a high pitch, and a buzz is any other sustained sound.
    """
    if (burst.last - burst.first + 1) * grid.hop_s < SUSTAINED_S / 2:
        return "impact"
    whole, banded = _whitened(samples, burst, grid)
    power = np.abs(banded) ** 2
    smooth = _smoothed(_smoothed(power, SMOOTH_S * grid.rate_hz), SMOOTH_S * grid.rate_hz / 2)
    noise = np.diff(grid.edges[list(burst.bands)])[0] / 2
    rise = np.maximum(smooth - noise, 0)
    # A faint sound is measured nearer its peak, where the noise cannot prolong it.
    edge = np.clip(noise, rise.max() / 8, rise.max() / 3)
    held = max(runs(rise >= edge), key=lambda run: rise[run[0] : run[1]].sum())
    part = slice(*held)
    brief = len(rise[part]) < max(SUSTAINED_S * grid.rate_hz, grid.size)
    if brief or _decays(rise[part], edge, grid):
        return "impact"
    if _beats(power[part] / smooth[part], BUZZ_PERIODS_S, grid):
        return "buzz"
    slips = _beats(power[part] / smooth[part], SLIP_PERIODS_S, grid)
    return "squeak" if slips or _has_line(whole[part], burst, grid) else "buzz"


def _whitened(samples: Array, burst: Burst, grid: Grid) -> tuple[Array, Array]:
    """The samples over a background of 1 a bin, and the analytic signal of the burst's band."""
    size = scipy.fft.next_fast_len(len(samples))
    steps = np.arange(len(samples))
    taper = np.minimum(1, np.minimum(steps, steps[::-1]) / grid.hop)
    spectrum = scipy.fft.rfft(samples * taper.astype(np.float32), size)
    frequency_hz = scipy.fft.rfftfreq(size, 1 / grid.rate_hz)
    density = burst.under.astype(np.float64) / np.diff(grid.edges)
    spectrum = spectrum * np.interp(frequency_hz, grid.centres_hz, density**-0.5, left=0)
    low_hz, high_hz = grid.edges_hz[list(burst.bands)]
    in_band = (frequency_hz >= low_hz) & (frequency_hz <= high_hz)
    whole, banded = scipy.fft.irfft(spectrum, size), scipy.fft.ifft(spectrum * in_band, size)
    return whole[: len(samples)], banded[: len(samples)]


def _smoothed(values: Array, width: float) -> Array:
    reach = max(1, round(width / 2))
    sums = np.cumsum(np.pad(values, (reach + 1, reach)), dtype=np.float64)
    return (sums[2 * reach + 1 :] - sums[: -2 * reach - 1]) / (2 * reach + 1) + 1e-30


def _decays(rise: Array, edge: float, grid: Grid) -> bool:
    """A ringing part peaks at once and then fades steadily, down to `edge`."""
    if not rise.any():  # nothing rises above the noise
        return False
    first, middle, last = (third.mean() for third in np.array_split(rise, 3))
    early = rise.argmax() < SMOOTH_S * grid.rate_hz + 0.1 * len(rise)
    fall = (edge / rise.max()) ** 0.2  # an exponential's, from third to third, has the power 1/3
    return bool(early and last < fall * middle and middle < fall * first)


def _has_line(samples: Array, burst: Burst, grid: Grid) -> bool:
    """Whether most frames hold a spectral line, which may glide, high enough to be a squeak."""
    frames = frame(samples, grid.size, grid.size)
    power = np.abs(scipy.fft.rfft(frames * np.hanning(grid.size))) ** 2 + 1e-30
    low, high = grid.edges[list(burst.bands)]
    peaks = low + power[:, low:high].argmax(axis=1)
    rows = np.arange(len(power))
    line_db = 10 * np.log10(power[rows, peaks] / running_median(power, 8)[rows, peaks])
    high_enough = peaks * grid.rate_hz / grid.size >= SQUEAK_LOW_HZ
    return bool(np.mean((line_db >= LINE_DB) & high_enough) >= 0.5)


def _beats(envelope: Array, periods_s: tuple[float, float], grid: Grid) -> bool:
    """Whether the envelope pulses deeply and regularly, as a resonance struck again and again."""
    shortest, longest = (max(1, round(period_s * grid.rate_hz)) for period_s in periods_s)
    # Smoothing removes faster pulses, whose multiples would fall among these periods.
    ripple = _smoothed(_smoothed(envelope - envelope.mean(), shortest / 2), shortest / 3)
    size = scipy.fft.next_fast_len(2 * len(ripple))
    lagged = scipy.fft.irfft(np.abs(scipy.fft.rfft(ripple, size)) ** 2, size) / len(ripple)
    # A true period's peak comes after a dip, which a slow swell does not have.
    swing = lagged[: longest + 1] - np.minimum.accumulate(lagged[: longest + 1])
    return bool(swing[shortest:].max() > max(0.15, 0.5 * lagged[0]))
