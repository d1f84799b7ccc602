"""The values of a signal to which a fault keeps, and whether chance would give that."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.engine.faults.exposure import Exposure

MOST_SHARE = 0.8  # of the drive: a span that takes up more says nothing
ONLY, MOSTLY = 0.95, 0.8  # of the fault's hits
LEAST_RATIO = 2.0  # of its rate within a span to that outside
SHIFTS = 199
_CUTS, _LASTING_CUTS = 12, 60
_MOST_STEPS = 2000


@dataclass(frozen=True)
class Span:
    """The lowest and highest value at which it is heard there. An open end was not driven past."""

    low: float
    high: float
    is_open: tuple[bool, bool]
    held: float  # the share of the fault's hits that lie within
    chance: float  # of so close a fit, if the signal had nothing to do with it
    misfit_s: float = 0.0  # for a lasting noise, the time for which the span is wrong

    @property
    def how(self) -> Literal["only", "mostly", "more often"]:
        return "only" if self.held >= ONLY else "mostly" if self.held >= MOSTLY else "more often"

    def holds(self, values: Array) -> Array:
        return (self.is_open[0] | (values >= self.low)) & (self.is_open[1] | (values <= self.high))


def span_of_events(exposure: Exposure, values: Array, used: Array) -> Span | None:
    """The span that chance explains least, going by the time spent at each value."""
    used = used & np.isfinite(values) & (exposure.seconds > 0)
    if exposure.hits[used].sum() < 3:
        return None
    found = (_confined(exposure, values, used), _denser(exposure, values, used))
    return min(filter(None, found), key=lambda each: each.chance, default=None)


def _confined(exposure: Exposure, values: Array, used: Array) -> Span | None:
    """All the events lie within a share q of the time, as n do by chance q**n of the time."""
    heard, seconds = values[used & (exposure.counts > 0)], exposure.seconds * used
    low, high = float(heard.min()), float(heard.max())
    inside = used & (values >= low) & (values <= high)
    count = exposure.hits[used].sum() / exposure.dispersion(inside)
    above, below, within = (
        seconds[each].sum() / seconds.sum() for each in (values >= low, values <= high, inside)
    )
    # The second end is stated only if that too is more than chance.
    if count > 1 and (within / min(above, below)) ** (count - 1) < 0.02:
        share, is_open = within, (False, False)
        chance = count * share ** (count - 1) - (count - 1) * share**count
    else:
        share, is_open = min(above, below), (bool(below < above), bool(below >= above))
        chance = share**count
    return Span(low, high, is_open, 1.0, 4 * float(chance)) if share <= MOST_SHARE else None


def _denser(exposure: Exposure, values: Array, used: Array) -> Span | None:
    """The span with the least binomial tail, allowing for the number of spans that were tried."""
    bins = _bins(values[used], exposure.seconds[used], _CUTS)
    (first, last), size = np.triu_indices(bins.max() + 2, 1), bins.max() + 1
    hits, seconds = (
        np.append(0, np.bincount(bins, each[used], size).cumsum())
        for each in (exposure.hits, exposure.seconds)
    )
    counts, shares = hits[last] - hits[first], (seconds[last] - seconds[first]) / seconds[-1]
    is_denser = counts * (1 - shares) >= LEAST_RATIO * (hits[-1] - counts) * shares
    is_denser &= (counts > 0) & (shares <= MOST_SHARE)
    if not is_denser.any():
        return None
    fits = np.where(is_denser, _log_ratio(counts, hits[-1], shares), -1)
    best, inside = int(fits.argmax()), np.zeros_like(used)
    inside[used] = (bins >= first[best]) & (bins < last[best])
    clump = max(exposure.dispersion(inside), exposure.dispersion(used & ~inside))
    chance = len(counts) * at_least(counts[best] / clump, hits[-1] / clump, shares[best])
    heard = values[inside & (exposure.counts > 0)]
    is_open = bool(first[best] == 0), bool(last[best] == size)
    held = min(float(counts[best] / hits[-1]), ONLY - 0.01)
    return Span(float(heard.min()), float(heard.max()), is_open, held, chance)


def at_least(count: float, trials: float, chance: float) -> float:
    """The binomial tail, for counts that need not be whole."""
    return float(scipy.special.betainc(count, trials - count + 1, chance)) if count > 0 else 1.0


def span_of_lasting(exposure: Exposure, values: Array, used: Array) -> Span | None:
    """The span that best tells when a long noise sounds.

    Its steps are no independent trials, so the chance is that of as good a fit after the noise
    is moved round the drive in time.
    """
    used = used & np.isfinite(values) & (exposure.seconds >= exposure.open_s / 2)
    used &= exposure.open_s > 0
    values, sounding = values[used], exposure.hits[used] > 0
    if sounding.all() or not sounding.any() or not np.ptp(values):
        return None
    fits = _shifted_fits(*(each[:: len(values) // _MOST_STEPS + 1] for each in (values, sounding)))
    which = np.unique(values, return_inverse=True)[1]
    duty = 0.5
    for _ in range(2):  # a value belongs if the noise sounds for half its usual share of the time
        sums = np.append(0, np.bincount(which, sounding - duty).cumsum())
        last = max(int((sums - np.minimum.accumulate(sums)).argmax()), 1)
        first = int(sums[:last].argmin())
        inside = (which >= first) & (which < last)
        duty = max(sounding[inside].mean() / 2, sounding.mean()) if duty == 0.5 else duty
    if inside.mean() > MOST_SHARE or not (heard := values[inside & sounding]).size:
        return None
    beyond = (which < first).mean(), (which >= last).mean()
    # A noise rings on, and its ends are found a little late, so a tenth may lie outside.
    held = min(len(heard) / sounding.sum() + 0.05, 1.0)
    return Span(
        float(heard.min()),
        float(heard.max()),
        (bool(beyond[0] < 0.01), bool(beyond[1] < 0.01)),
        float(held),
        float(np.mean(fits >= fits[0])),
        float((inside != sounding).sum() * exposure.open_s.max()),
    )


def _shifted_fits(values: Array, sounding: Array) -> Array:
    """The best span's log likelihood ratio, with the noise as it is and then moved in time."""
    bins = _bins(values, np.ones(len(values)), _LASTING_CUTS)
    size, steps = bins.max() + 1, np.flatnonzero(sounding)
    shifts = np.linspace(0, len(values), SHIFTS + 1, endpoint=False).astype(int)
    moved = bins[(steps + shifts[:, None]) % len(values)] + size * np.arange(len(shifts))[:, None]
    hits = np.bincount(moved.ravel(), minlength=size * len(shifts)).reshape(-1, size)
    hits = np.pad(hits.cumsum(axis=1), ((0, 0), (1, 0)))
    totals, (first, last) = np.append(0, np.bincount(bins).cumsum()), np.triu_indices(size + 1, 1)
    on, within = hits[:, last] - hits[:, first], totals[last] - totals[first]
    whole = np.arange(len(values) + 1)
    table = scipy.special.xlogy(whole, whole)
    off, without = len(steps) - on, len(values) - within
    fits = table[on] + table[within - on] - table[within]
    fits += table[off] + table[without - off] - table[without]
    return np.asarray(np.where(on * without > off * within, fits, -np.inf).max(axis=1))


def _bins(values: Array, weights: Array, count: int) -> Array:
    """Each value's bin among at most `count`, of about equal weight. Equal values share one."""
    which = np.unique(values, return_inverse=True)[1]
    own = np.bincount(which, weights)
    middles = (own.cumsum() - own / 2) / own.sum()
    return np.unique((middles * count).astype(int), return_inverse=True)[1][which]


def _log_ratio(counts: Array, total: float, shares: Array) -> Array:
    entropy, rest = scipy.special.rel_entr, np.maximum(1 - shares, 0)
    return np.asarray(entropy(counts, total * shares) + entropy(total - counts, total * rest))
