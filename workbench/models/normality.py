"""What good parts are like, and how far a take may differ from them.

A take is judged on several aspects. Each has its own limit, set from good parts that were held
out, and a take's deviation is its worst aspect as a multiple of that limit.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from workbench.core.arrays import Array, Arrays

PASS_LIMIT = 1.0
FAIL_LIMIT = 1.2
GROSS = 1.5  # times a fitted limit: further than chance takes a good part
FOLDS = 20
HEADROOM = 1.05  # over the worst good take that a limit covers
PRIOR_TAKES = 6  # how many takes the prior width of an aspect's distances is worth
PRIOR_WIDTH = 0.3  # of their logarithm
LEVEL_LIMITS_DB = (2.0, 5.0)  # within ±5 dB, no passing take still passes 10 dB louder


@dataclass(frozen=True)
class Aspect:
    """One way in which a take can differ."""

    name: str
    least_spread: float  # no value is taken to be steadier than this
    usual: float  # the median distance of takes that differ by chance alone
    rises_only: bool = False  # less of it is no fault; its spread grows with its size
    joint: bool = False  # its values move together, so they are judged together
    roams: bool = False  # a good part may have it in the next band
    brief: bool = False  # it can come from a moment of the take


ASPECTS = (
    Aspect("level", 0.0, 1.0),
    Aspect("spectrum", 0.35, 0.7, joint=True),
    Aspect("texture", 0.35, 0.7, joint=True),
    Aspect("tones", 0.6, 1.9, rises_only=True, roams=True, brief=True),
    Aspect("mean spectrum", 0.5, 2.3, brief=True),
    Aspect("thumps", 0.3, 2.0, rises_only=True, brief=True),
    Aspect("clicks", 0.3, 2.0, rises_only=True, brief=True),
)
Takes = Mapping[str, Array]  # for each aspect, [takes, values]


def fit(takes: Takes, groups: Sequence[str], false_reject_rate: float) -> Arrays:
    """The model of good `takes`. `held_out` [takes] is empty when all are of one group."""
    model = _describe(takes)
    names, group = np.unique(groups, return_inverse=True)
    distances = np.empty((len(groups) if len(names) > 1 else 0, len(ASPECTS)))
    for fold in range(min(FOLDS, len(names)) if len(distances) else 0):
        out = group % FOLDS == fold
        others = _describe({name: values[~out] for name, values in takes.items()})
        distances[out] = _distances(others, {name: values[out] for name, values in takes.items()})
    model["limits"] = _limits(distances, false_reject_rate)
    model["held_out"] = _relative(distances, model["limits"]).max(axis=1)
    return model


def deviations(model: Arrays, takes: Takes) -> Array:
    """Each aspect [takes, aspects] as a multiple of its limit."""
    return _relative(_distances(model, takes), model["limits"])


def differences(model: Arrays, aspect: Aspect, values: Array) -> tuple[Array, Array]:
    """How `values` differ from those of good parts: in their own unit, and in spreads."""
    difference = values - model[f"{aspect.name} centre"]
    return difference, difference / model[f"{aspect.name} spread"]


def _describe(takes: Takes) -> Arrays:
    model = {}
    for aspect in ASPECTS:
        values = takes[aspect.name].astype(np.float64)
        count, size = values.shape
        if aspect.roams:
            padded = np.pad(values, ((0, 0), (1, 1)))
            values = np.max([padded[:, :-2], values, padded[:, 2:]], axis=0)
        middle = np.median(values, axis=0)
        least = aspect.least_spread + 0.06 * np.abs(middle) * aspect.rises_only
        # With few takes the measured spread says little, so more of it is assumed.
        least = least * np.sqrt(1 + 4 / count)
        reach = 3 * np.maximum(1.4826 * np.median(np.abs(values - middle), axis=0), 1.5 * least)
        # A stray noise in one good take must not widen what passes.
        values = np.clip(values, middle - reach, middle + reach)
        centre = values.mean(axis=0)
        spread = np.sqrt(((values - centre) ** 2).sum(axis=0) / max(1, count - 1) + least**2)
        model[f"{aspect.name} centre"] = centre
        model[f"{aspect.name} spread"] = np.ones(1) if aspect.name == "level" else spread
        if aspect.joint:
            scores = (values - centre) / spread
            shrink = max(0.2, size / (size + 4 * count))
            covariance = (1 - shrink) * scores.T @ scores / count + shrink * np.eye(size)
            model[f"{aspect.name} precision"] = np.linalg.inv(covariance)
    return model


def _distances(model: Arrays, takes: Takes) -> Array:
    columns = []
    for aspect in ASPECTS:
        _, scores = differences(model, aspect, takes[aspect.name])
        if aspect.joint:
            squares = scores @ model[f"{aspect.name} precision"] * scores
            columns.append(np.sqrt(squares.mean(axis=1)))
        else:
            columns.append((scores if aspect.rises_only else np.abs(scores)).max(axis=1))
    return np.maximum(np.column_stack(columns), 1e-3)


def _limits(distances: Array, false_reject_rate: float) -> Array:
    """Limits from a fitted tail, widened until they reject no more good takes than is accepted."""
    count = len(distances)
    limits = _tail_limits(distances, false_reject_rate / len(ASPECTS))
    worst = (distances / limits).max(axis=1)
    spare = max(0, int(false_reject_rate * (count + 1)) - 1)
    # Too few takes to spare one by the rate, yet a lone gross outlier must not set the limits.
    spare = max(spare, min(int(np.sum(worst > GROSS)), round(count**0.5 / 3)))
    covered = distances[np.argsort(worst)[: count - spare]]
    return np.maximum(limits, HEADROOM * covered.max(axis=0, initial=0))


def _tail_limits(distances: Array, rate: float) -> Array:
    """Each aspect's quantile 1 - `rate`, if its distances are log-normal and levels are normal."""
    count, usual = len(distances), np.array([aspect.usual for aspect in ASPECTS])
    deviates = NormalDist().inv_cdf(1 - rate)
    logs = np.log(distances if count else 1.5 * usual[None])
    middle, upper = np.quantile(logs, [0.5, 0.8], axis=0)
    variance = (count * ((upper - middle) / 0.8416) ** 2 + PRIOR_TAKES * PRIOR_WIDTH**2) / (
        count + PRIOR_TAKES
    )
    width = np.clip(np.sqrt(variance), 0.2, 0.4)
    limits = np.maximum(np.exp(middle), usual) * np.exp(deviates * width)
    level_spread = np.exp(upper[0]) / 1.2816
    limits[0] = np.clip(NormalDist().inv_cdf(1 - rate / 2) * level_spread * 1.2, *LEVEL_LIMITS_DB)
    return limits


def _relative(distances: Array, limits: Array) -> Array:
    """Brief aspects level off at 1.5: a click fails a take, but a lasting fault ranks above it."""
    ratios = distances / limits
    brief = np.array([aspect.brief for aspect in ASPECTS])
    return np.where(brief & (ratios > 1), 1.5 - 0.5 / ratios**2, ratios)
