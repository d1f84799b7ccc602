"""Lining a log of rpm or road speed up with the rpm of a recording."""

from dataclasses import dataclass

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.signals import Signal

_COARSE_S, _FINE_S = 0.25, 0.01
_LEAST_OVERLAP_S = 5.0
_GEARS_OVERLAP_S = 30.0  # with the ratio free, any two short ramps match
_AMPLE_OVERLAP_S = 60.0  # or else half of the shorter one
_LONGEST_SEARCH_S = 86_400
_BIN = 0.005  # of the natural log of a speed or a ratio
_BINS = 2048  # a ratio of 28,000, beyond which they wrap
_STRAY = 0.02  # the density given to a moment that fits nothing, as with the clutch down
_AGREES = 0.03
_LEAST_AGREEMENT = 0.6
_LEAST_GAIN = 0.5  # nats a moment
_RIVAL_S = 3.0  # an offset this far away is another answer
_RIVAL_SHARE = 0.9  # of the best one's gain
_GEARS = 8


@dataclass(frozen=True)
class Alignment:
    """`log.shifted(offset_s)` is on the recording's clock."""

    offset_s: float
    overlap_s: float  # in which both have a value
    agreement: float  # the share of that time in which they agree within 3%


def align_log(
    log: Signal, rpm: Signal, *, through_gears: bool = False, within_s: float | None = None
) -> Alignment:
    """The offset at which the log tells most about `rpm`. Raises `InputError` if none stands out.

    A log of road speed goes `through_gears`: its ratio to the rpm keeps to a few unknown values.
    """
    log, rpm = _running(log), _running(rpm)
    for name, each in (("The log", log), ("The recording's rpm", rpm)):
        if np.diff(each.spans_s).sum() < _LEAST_OVERLAP_S:
            raise _refusal(f"{name} has values above 0 for less than {_LEAST_OVERLAP_S:g} s")
    first, last = rpm.spans_s[0, 0] - log.spans_s[-1, 1], rpm.spans_s[-1, 1] - log.spans_s[0, 0]
    if within_s is not None:
        first, last = max(first, -within_s), min(last, within_s)
    if last - first > _LONGEST_SEARCH_S:
        raise InputError("The log is longer than a day. Cut it to the drive, or check its times.")
    offsets = np.arange(first, last + _COARSE_S / 2, _COARSE_S)
    gains = _Fit(log, rpm, through_gears, 400).gains(offsets)
    if not gains.any():
        raise _refusal("The log fits the recording's rpm at no offset")
    fit = _Fit(log, rpm, through_gears, 4000)
    near = offsets[gains.argmax()] + np.arange(-1, 1, _FINE_S)
    fine = fit.gains(near)
    best = float(near[fine >= fine.max() * 0.995].mean())  # the middle of a flat top
    overlap_s, agreement = fit.agreement(best)
    if agreement < _LEAST_AGREEMENT or fine.max() < _LEAST_GAIN * overlap_s:
        raise _refusal("The log fits the recording's rpm at no offset, or the speed hardly changes")
    shorter_s = min(np.diff(each.spans_s).sum() for each in (log, rpm))
    needed_s = max(min(shorter_s / 2, _AMPLE_OVERLAP_S), _GEARS_OVERLAP_S * through_gears)
    if overlap_s < needed_s:
        raise _refusal(f"The log fits for only {overlap_s:.0f} s, and {needed_s:.0f} s are needed")
    if gains[np.abs(offsets - best) > _RIVAL_S].max(initial=0) > _RIVAL_SHARE * gains.max():
        raise _refusal("The log fits the recording's rpm about as well at several offsets")
    return Alignment(best, overlap_s, agreement)


def _refusal(cause: str) -> InputError:
    return InputError(f"{cause}. Check that both are of one drive, or give the offset yourself.")


def _running(signal: Signal) -> Signal:
    """With a gap wherever it stands still."""
    values = signal.values
    return Signal(signal.times_s, np.where(np.isfinite(values) & (values > 0), values, np.nan))


class _Fit:
    """Compares the two at moments spread over the shorter one."""

    def __init__(self, log: Signal, rpm: Signal, through_gears: bool, most: int) -> None:
        self._log, self._rpm, self._through_gears = log, rpm, through_gears
        self._on_log = np.diff(log.spans_s).sum() < np.diff(rpm.spans_s).sum()
        starts, stops = (log if self._on_log else rpm).spans_s.T
        ends = np.cumsum(stops - starts)
        self._step_s = max(ends[-1] / most, 0.02)
        along = np.arange(0.5, ends[-1] / self._step_s - 0.1) * self._step_s
        self._times_s = along + (stops - ends)[np.searchsorted(ends, along)]

    def gains(self, offsets_s: Array) -> Array:
        """How much better the log foretells the rpm than the rpm's own spread does, in nat seconds.

        A steady speed gains nothing, however well it agrees, and a short overlap gains little.
        """
        gains = [np.zeros(0)]
        for at in range(0, len(offsets_s), 128):
            speeds, ratios = self._compared(offsets_s[at : at + 128])
            density = _density(ratios) if self._through_gears else _bell(ratios)
            gain = np.log((density + _STRAY) / (_density(speeds) + _STRAY))
            is_long = np.isfinite(ratios).sum(axis=1) * self._step_s >= _LEAST_OVERLAP_S
            gains.append(np.maximum(np.nansum(gain, axis=1) * self._step_s, 0) * is_long)
        return np.concatenate(gains)

    def agreement(self, offset_s: float) -> tuple[float, float]:
        """The seconds of overlap, and the share of them on the rpm or on a gear's ratio."""
        ratios = self._compared(np.array([offset_s]))[1]
        left = ratios[np.isfinite(ratios)]
        count = len(left)
        for _ in range(_GEARS if self._through_gears else 1):
            usual = left[_density(left[None]).argmax()] if self._through_gears and len(left) else 0
            left = left[np.abs(left - usual) > _AGREES]
        return count * self._step_s, 1 - len(left) / count if count else 0.0

    def _compared(self, offsets_s: Array) -> tuple[Array, Array]:
        """[offsets, moments]: the logs of the rpm and of its ratio, NaN unless both are known."""
        times_s, offsets_s = self._times_s, offsets_s[:, None]
        speeds = np.log(self._rpm.at(times_s + offsets_s if self._on_log else times_s))
        ratios = speeds - np.log(self._log.at(times_s if self._on_log else times_s - offsets_s))
        return np.where(np.isnan(ratios), np.nan, speeds), ratios


def _bell(ratios: Array) -> Array:
    """The density of a logged rpm's error: as narrow as `_density` can be, with wide skirts."""
    width = 1.6 * _BIN
    return 1 / (np.pi * width * (1 + (ratios / width) ** 2))


def _density(rows: Array) -> Array:
    """How densely each row's values lie around each of them."""
    is_known = np.isfinite(rows)
    places = np.where(is_known, rows, 0) / _BIN
    share, below = places % 1, np.floor(places).astype(int)
    low, high = ((below + k) % _BINS + _BINS * np.arange(len(rows))[:, None] for k in (0, 1))
    weights, size = is_known / np.maximum(is_known.sum(axis=1, keepdims=True), 1), len(rows) * _BINS
    counts = np.bincount(low.ravel(), (weights * (1 - share)).ravel(), size)
    counts += np.bincount(high.ravel(), (weights * share).ravel(), size)
    smooth = scipy.ndimage.gaussian_filter1d(counts.reshape(-1, _BINS), 2, mode="wrap").ravel()
    return np.where(is_known, (smooth[low] * (1 - share) + smooth[high] * share) / _BIN, np.nan)
