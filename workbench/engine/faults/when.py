"""A fault's rate and strength against rpm, road speed and other signals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.engine.faults.exposure import BOUT_S, Exposure
from workbench.engine.faults.result import RPM, SPEED, STEP_S, Dependence, Occurrence
from workbench.engine.faults.spans import Span, span_of_events, span_of_lasting

CHANCE = 0.02  # for the rate, and again for the strength, shared among the signals
LASTING_CHANCE = 0.05  # for each of rpm and speed: moving a noise in time cannot show much less
LEAST_CHANGE_DB = 3.0
PIECE_S = 2.5  # the levels of a lasting noise this far apart count as independent
BINS = 10
_SPEEDS = (RPM, SPEED)


def dependences(
    occurrences: Sequence[Occurrence],
    exposure: Exposure,
    levels_db: Array,
    units: Mapping[str, str],
    is_faint: bool,
) -> tuple[tuple[Dependence, ...], str]:
    """One for each signal that is known, and what they come to in words.

    `levels_db` are those of the exposure's points. A fault that `is_faint` gets no slope, since
    only its loud events would be found on a loud road.
    """
    clips = [clip for each in occurrences for clip in _clips(each)]
    found = {
        name: _binned(name, units[name], exposure, levels_db, clips)
        for name, values in exposure.signals.items()
        if np.isfinite(values[exposure.open_s > 0]).any()
    }
    phrases = []
    for name, span, twin in _spans(exposure):
        kept = None if span.how == "more often" else (span.low, span.high)
        phrase = f"{span.how} {where(name, units[name], span.low, span.high, span.is_open)}"
        found[name] = replace(found[name], span=kept, phrase=phrase)
        if twin:
            other = SPEED if name == RPM else RPM
            found[other] = replace(found[other], span=kept and (twin.low, twin.high))
            phrase += f" (here {where(other, units[other], twin.low, twin.high, twin.is_open)})"
        phrases.append(phrase)
    phrases = phrases or _unproven(found, exposure)
    if not is_faint and (sloping := _sloping(exposure, levels_db)):
        name, slope_db = sloping
        rising = {RPM: "rpm", SPEED: "speed"}.get(name, name)
        phrases.append(f"{'louder' if slope_db > 0 else 'quieter'} as {rising} rises")
        change = _slope_phrase(found[name], slope_db)
        phrase = ", and ".join(filter(None, [found[name].phrase, change]))
        found[name] = replace(found[name], slope_db=slope_db, phrase=phrase)
    return tuple(found.values()), ", and ".join(phrases)


def where(
    name: str, unit: str, low: float, high: float, is_open: tuple[bool, bool] = (False, False)
) -> str:
    """A span in words, such as `from 2,700 to 3,300 rpm` or `with Throttle above 40 %`."""
    step = 10.0 if name == RPM else 1.0
    if name not in _SPEEDS:
        step = 10 ** (np.floor(np.log10(max(abs(low), abs(high)) or 1)) - 2)
    ends = np.floor(low / step + 1e-6) * step, np.ceil(high / step - 1e-6) * step
    lowest, highest = (f"{each:,.10g}" for each in ends)
    if (high - low < step and not any(is_open)) or low == high:
        text = f"at {round(low / step) * step:,.10g}"
    elif any(is_open):
        text = f"below {highest}" if is_open[0] else f"above {lowest}"
    else:
        text = f"from {lowest} to {highest}"
    return f"{'' if name in _SPEEDS else f'with {name} '}{text} {unit}".strip()


def _clips(occurrence: Occurrence) -> list[Clip | None]:
    """The sound of each of its pieces."""
    clip = occurrence.shareable
    if clip is None or len(occurrence.times_s) == 1:
        return [clip] * len(occurrence.times_s)
    first_s, last_s = clip.start_s or 0.0, clip.end_s or np.inf
    return [
        replace(clip, start_s=max(at_s - 0.5, first_s), end_s=min(at_s + 0.5, last_s))
        if first_s <= at_s <= last_s
        else None
        for at_s in occurrence.times_s.tolist()
    ]


def _binned(
    name: str, unit: str, exposure: Exposure, levels_db: Array, clips: Sequence[Clip | None]
) -> Dependence:
    values = exposure.signals[name]
    used = np.isfinite(values) & (exposure.open_s > 0)
    edges = _edges(float(values[used].min()), float(values[used].max()))
    heard = exposure.hits if exposure.is_lasting else exposure.counts
    hits, seconds = (
        np.histogram(values[used], edges, weights=each[used])[0]
        for each in (heard, exposure.seconds)
    )
    spent = np.where(seconds >= 2 * STEP_S, seconds, np.nan)
    if exposure.is_lasting:  # Jeffreys' interval
        rate, on, off = 100 * hits / spent, hits / PIECE_S + 0.5, (spent - hits) / PIECE_S + 0.5
        interval = 100 * scipy.special.betaincinv(on[:, None], off[:, None], [0.025, 0.975])
    else:  # Garwood's
        rate, shapes = 60 * hits / spent, np.column_stack([hits + 1e-9, hits + 1])
        interval = 60 * scipy.special.gammaincinv(shapes, [0.025, 0.975]) / spent[:, None]
    interval = np.column_stack([np.minimum(interval[:, 0], rate), np.maximum(interval[:, 1], rate)])
    known = np.flatnonzero(np.isfinite(values[exposure.points]) & np.isfinite(levels_db))
    return Dependence(
        name,
        unit,
        edges,
        seconds,
        rate,
        interval,
        "% of the time" if exposure.is_lasting else "a minute",
        values[exposure.points[known]],
        levels_db[known],
        tuple(clips[at] for at in known.tolist()),
    )


def _edges(low: float, high: float) -> Array:
    """About BINS bins of a round width."""
    rough = max(high - low, abs(high) / 10) / BINS or 1.0
    power = 10 ** np.floor(np.log10(rough))
    width = power * next(each for each in (1, 2, 2.5, 5, 10) if each * power >= rough * 0.8)
    return np.arange(np.floor(low / width), np.floor(high / width) + 2) * width


def _allowed(name: str, exposure: Exposure, chance: float) -> float:
    """A signal's part of a chance. However many the others are, they share half of it."""
    others = sum(each not in _SPEEDS for each in exposure.signals)
    return chance / 2 / (2 if name in _SPEEDS else others) * (1 if others else 2)


def _spans(exposure: Exposure) -> list[tuple[str, Span, Span | None]]:
    """The signal that explains it best, then any that explains more within that one's span.

    Where rpm and speed went together and explain it equally well, the other one is its twin.
    """
    lasting, used = exposure.is_lasting, np.ones(len(exposure.hits), bool)
    chosen: list[tuple[str, Span, Span | None]] = []
    left = dict(exposure.signals)
    while left and len(chosen) < 2:
        fit = span_of_lasting if lasting else span_of_events
        spans = {name: span for name in left if (span := fit(exposure, left[name], used))}
        real = {name: span for name, span in spans.items() if _is_real(name, span, exposure)}
        if not real:
            break
        name = min(real, key=lambda each: real[each].misfit_s if lasting else real[each].chance)
        # On a tie, a buzz is put down to the engine and a knock to the road.
        usual, other = _SPEEDS if lasting else _SPEEDS[::-1]
        if usual in spans and _ties(spans[usual], real[name], exposure):
            name = usual
        other = usual if name == other else other
        is_twin = name in _SPEEDS and other in spans and _ties(spans[other], spans[name], exposure)
        chosen.append((name, spans[name], spans[other] if is_twin else None))
        used &= spans[name].holds(left.pop(name))
        left = {each: left[each] for each in left if not (is_twin and each == other)}
    return chosen


def _is_real(name: str, span: Span, exposure: Exposure) -> bool:
    if exposure.is_lasting:
        return span.chance <= (LASTING_CHANCE if name in _SPEEDS else 0.01)
    return span.chance < _allowed(name, exposure, CHANCE)


def _ties(one: Span, best: Span, exposure: Exposure) -> bool:
    if exposure.is_lasting:
        return one.misfit_s <= best.misfit_s + 0.1 * exposure.hits.sum()
    return one.how == best.how and one.chance <= best.chance**0.9


def _unproven(found: Mapping[str, Dependence], exposure: Exposure) -> list[str]:
    """What can be said where nothing is more than chance."""
    names = _SPEEDS if exposure.is_lasting else _SPEEDS[::-1]
    name = next((each for each in names if each in found and len(found[each].values)), None)
    if name is None:
        return []
    heard, values = found[name].values, exposure.signals[name]
    driven = values[np.isfinite(values) & (exposure.open_s > 0)]
    low, high = np.quantile(driven, [0.05, 0.95])
    if np.ptp(heard) >= 0.6 * (high - low) and high - low > 0.2 * high:
        return ["at any speed" if name == SPEED else "at any rpm"]
    return [f"heard {where(name, found[name].unit, heard.min(), heard.max())}"]


def independent(exposure: Exposure, points: Array) -> Array:
    """Which of some points count as separate trials."""
    apart = round(PIECE_S / STEP_S) if exposure.is_lasting else round(BOUT_S / STEP_S)
    return np.unique(points // apart, return_index=True)[1]


def _sloping(exposure: Exposure, levels_db: Array) -> tuple[str, float] | None:
    """The signal with which the level changes most surely, by a t test of a straight line."""
    rows, fits = independent(exposure, exposure.points), []
    for name, signal in exposure.signals.items():
        values, levels = signal[exposure.points[rows]], levels_db[rows]
        known = np.isfinite(values) & np.isfinite(levels)
        values, levels = values[known], levels[known]
        if len(values) < 6 or not np.ptp(values) or not np.ptp(levels):
            continue
        slope = np.cov(values, levels)[0, 1] / values.var(ddof=1)
        misses = levels - levels.mean() - slope * (values - values.mean())
        # Levels that drift together, as on one stretch of road, are fewer trials than they seem.
        alike = np.clip(misses[1:] @ misses[:-1] / (misses @ misses + 1e-12), 0, 0.9)
        free = (len(values) - 2) * (1 - alike) / (1 + alike)
        spread = np.sqrt((misses @ misses + 1e-12) / free / (values.var() * len(values)))
        chance = 2 * scipy.special.stdtr(max(free, 1), -abs(slope) / spread)
        is_large = abs(slope) * np.ptp(values) >= LEAST_CHANGE_DB
        if is_large and chance < _allowed(name, exposure, CHANCE):
            fits.append((chance, name, float(slope)))
    return min(fits)[1:] if fits else None


def _slope_phrase(found: Dependence, slope_db: float) -> str:
    low, high = float(found.values.min()), float(found.values.max())
    change = f"{abs(slope_db) * (high - low):.0f} dB {'louder' if slope_db > 0 else 'quieter'}"
    upper = where(found.signal, found.unit, high, high)
    return f"{change} {upper} than {where(found.signal, found.unit, low, low)}"
