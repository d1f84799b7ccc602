"""What good parts are like, and how far a take may differ from them.

Each sensor of a take is judged on several aspects. Each of those has its own limit, set from good
parts that were held out, and a take's deviation is the worst of them as a multiple of its limit.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.models.shapes import Shapes

PASS_LIMIT = 1.0
FAIL_LIMIT = 1.2
GROSS = 1.5  # times a fitted limit: further than chance takes most good parts
FOLDS, FEW_FOLDS = 20, 5
MANY_GROUPS = 200  # from here on, a model of four fifths of them is as good as one of all
SUSPECT_SHARE = 0.15  # a tenth of strays, and room for good takes with a chance noise in them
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
    pooled: bool = False  # it has too many values for that, so they are judged by their mean square
    roams: bool = False  # a good part may have it in the next band
    brief: bool = False  # it can come from a moment of the take
    optional: bool = False  # some good parts may have much of it, and the others none
    stray: float = GROSS  # times its limit; more where a noise in the room may be the cause
    widest: float = 0.4  # the most deviation that is assumed of its distances' logarithm


ASPECTS = (
    Aspect("level", 0.0, 1.0),
    Aspect("spectrum", 0.35, 0.7, joint=True, stray=1.3),
    Aspect("texture", 0.35, 0.7, joint=True, stray=1.3),
    Aspect("tones", 0.6, 1.9, rises_only=True, roams=True, brief=True),
    Aspect("mean spectrum", 0.5, 2.3, brief=True, stray=2.0),
    Aspect("thumps", 0.3, 2.0, rises_only=True, brief=True, stray=3.0),
    Aspect("clicks", 0.3, 2.0, rises_only=True, brief=True, stray=2.0),
    Aspect("dips", 1.0, 1.5, rises_only=True, brief=True, optional=True, stray=3.0),
    Aspect("ends", 1.0, 1.5, rises_only=True, brief=True, optional=True, stray=3.0),
    Aspect("pattern", 0.1, 1.0, pooled=True, brief=True, stray=3.0, widest=0.8),
)
_ASPECTS_OF_FORMAT_1 = 7
_MOST_SPREADS = 5.0  # that one value of a pooled aspect counts for
_POOLED_POWER = 3  # many values average out, so their distance is made to vary as the others do
Takes = Mapping[str, Array]  # for each aspect, [takes, values]


def fit(sensors: Sequence[Takes], groups: Sequence[str], false_reject_rate: float) -> Arrays:
    """The model of good takes, as each of `sensors` heard them.

    Strays, which are far from the rest, play no part in it. `held_out` [takes] has every take's
    deviation, and is empty when all are of one group.
    """
    names, group = np.unique(groups, return_inverse=True)
    fold = group % (FOLDS if len(names) < MANY_GROUPS else FEW_FOLDS)
    kept, distances = np.ones(len(fold), bool), np.empty((0, len(sensors), len(ASPECTS)))
    if fold.any():
        kept, distances = _without_strays(sensors, fold, false_reject_rate)
    limits = _limits(distances, kept[: len(distances)], false_reject_rate)
    model = {"held_out": _relative(distances, limits).max(axis=(1, 2))}
    for sensor, takes in enumerate(sensors):
        own = _describe(_rows(takes, kept)) | {"limits": limits[sensor]}
        model |= for_sensor(own, sensor)
    return model


def for_sensor(arrays: Arrays, sensor: int) -> Arrays:
    """One sensor's arrays, under the names that they have in a model."""
    return {_prefix(sensor) + name: array for name, array in arrays.items()}


def of_sensor(model: Arrays, sensor: int) -> Arrays:
    """The model with this sensor's arrays in place of the first sensor's."""
    prefix = _prefix(sensor)
    return model | {n.removeprefix(prefix): a for n, a in model.items() if n.startswith(prefix)}


def check(model: Arrays, sensor: int, sizes: Mapping[str, int]) -> Shapes:
    """Check a stored sensor's arrays, for aspects with so many values."""
    shapes = Shapes(model, _prefix(sensor))
    later = sum(f"{each.name} centre" in shapes for each in ASPECTS[_ASPECTS_OF_FORMAT_1:])
    aspects = ASPECTS[: _ASPECTS_OF_FORMAT_1 + later]
    shapes.numbers("limits", len(aspects), above=0)
    for aspect in aspects:
        size = sizes[aspect.name]
        shapes.numbers(f"{aspect.name} centre", size)
        shapes.numbers(f"{aspect.name} spread", size, above=0)
        if aspect.joint:
            shapes.numbers(f"{aspect.name} precision", size, size)
    return shapes


def deviations(model: Arrays, takes: Takes) -> Array:
    """Each aspect [takes, aspects] of one sensor as a multiple of its limit.

    A model of format 1 has only the first seven aspects, and one of format 2 the first nine.
    """
    return _relative(_distances(model, takes), model["limits"])


def strays(model: Arrays) -> list[int]:
    """The indices of the training takes that would fail. None of them widens a limit."""
    return np.flatnonzero(model["held_out"] > FAIL_LIMIT).tolist()


def differences(model: Arrays, aspect: Aspect, values: Array) -> tuple[Array, Array]:
    """How `values` differ from those of good parts: in their own unit, and in spreads."""
    difference = values - model[f"{aspect.name} centre"]
    spreads = difference / model[f"{aspect.name} spread"]
    return difference, spreads.clip(-_MOST_SPREADS, _MOST_SPREADS) if aspect.pooled else spreads


def _prefix(sensor: int) -> str:
    return f"sensor {sensor + 1} " if sensor else ""


def _rows(takes: Takes, chosen: Array) -> Takes:
    return {name: values[chosen] for name, values in takes.items()}


def _without_strays(sensors: Sequence[Takes], fold: Array, rate: float) -> tuple[Array, Array]:
    """Which takes are no strays, and every take's held-out distances from those.

    Alike strays hide each other, so all the suspects are set aside at once. Those that the rest
    would not fail are then taken back, which widens the limits, until no more return.
    """
    bounds = np.array([aspect.stray for aspect in ASPECTS])
    kept, suspects = np.ones(len(fold), bool), int(SUSPECT_SHARE * len(fold))
    distances = np.stack([_apart(takes) for takes in sensors], axis=1)
    for aside in (2 * suspects, suspects):  # a generous first choice, then a careful one
        worst = (distances / (bounds * _tail_limits(distances[kept], rate))).max(axis=(1, 2))
        kept = worst.argsort().argsort() < len(fold) - aside
        kept |= len(set(fold[kept])) < 2  # holding out needs two groups
        distances = _held_out(sensors, fold, kept)
    while True:
        fitted = _tail_limits(distances[kept], rate)
        limits = _covering(distances[kept], fitted)
        # Good parts that already reach past the fitted tail may reach as far again.
        back = ~kept & (distances <= bounds * limits**2 / fitted).all(axis=(1, 2))
        if not back.any():
            return kept, distances
        kept = kept | back
        distances = _held_out(sensors, fold, kept)


def _apart(takes: Takes) -> Array:
    """Distances that ignore how values move together, which alike strays would teach the model."""
    model = _describe(takes)
    plain = {name: np.eye(len(a)) for name, a in model.items() if name.endswith(" precision")}
    return _distances(model | plain, takes)


def _held_out(sensors: Sequence[Takes], fold: Array, kept: Array) -> Array:
    """Each take's distances [takes, sensors, aspects] from the kept takes of the other folds."""
    distances = np.empty((len(fold), len(sensors), len(ASPECTS)))
    for out in fold == np.unique(fold)[:, None]:
        for sensor, takes in enumerate(sensors):
            others = _describe(_rows(takes, kept & ~out))
            distances[out, sensor] = _distances(others, _rows(takes, out))
    return distances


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
        least = least * np.sqrt(1 + 4 / count) + aspect.pooled / count**2
        reach = 3 * np.maximum(1.4826 * np.median(np.abs(values - middle), axis=0), 1.5 * least)
        if aspect.optional:
            usual_most = np.quantile(values, 1 - SUSPECT_SHARE, axis=0, method="lower")
            reach = np.maximum(reach, usual_most - middle)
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
    for aspect in (each for each in ASPECTS if f"{each.name} centre" in model):
        _, scores = differences(model, aspect, takes[aspect.name])
        if aspect.joint:
            squares = scores @ model[f"{aspect.name} precision"] * scores
            columns.append(np.sqrt(squares.mean(axis=1)))
        elif aspect.pooled:
            columns.append(np.sqrt((scores**2).mean(axis=1)) ** _POOLED_POWER)
        else:
            columns.append((scores if aspect.rises_only else np.abs(scores)).max(axis=1))
    return np.maximum(np.column_stack(columns), 1e-3)


def _limits(distances: Array, kept: Array, false_reject_rate: float) -> Array:
    """Limits from a fitted tail, widened until they reject no more good takes than is accepted."""
    distances, count = distances[kept], int(kept.sum())
    limits = _tail_limits(distances, false_reject_rate)
    worst = (distances / limits).max(axis=(1, 2))
    spare = max(0, int(false_reject_rate * (count + 1)) - 1)
    # Too few takes to spare one by the rate, yet a lone gross outlier must not set the limits.
    room = round(count**0.5 / 3) - int(np.sum(~kept))
    spare = max(spare, min(int(np.sum(worst > GROSS)), room))
    # Each sensor is another chance to pass the worst take. The tail's limits grow about as fast.
    more = distances.shape[1] ** 0.1
    return _covering(more * distances[np.argsort(worst)[: count - spare]], limits)


def _covering(distances: Array, limits: Array) -> Array:
    return np.maximum(limits, HEADROOM * distances.max(axis=0, initial=0))


def _tail_limits(distances: Array, false_reject_rate: float) -> Array:
    """Limits [sensors, aspects] that share the rate, for log-normal distances and normal levels."""
    (count, sensors, _), usual = distances.shape, np.array([aspect.usual for aspect in ASPECTS])
    rate = false_reject_rate / (sensors * len(ASPECTS))
    deviates = NormalDist().inv_cdf(1 - rate)
    logs = np.log(distances if count else np.tile(1.5 * usual, (1, sensors, 1)))
    middle, upper = np.quantile(logs, [0.5, 0.8], axis=0)
    variance = (count * ((upper - middle) / 0.8416) ** 2 + PRIOR_TAKES * PRIOR_WIDTH**2) / (
        count + PRIOR_TAKES
    )
    width = np.clip(np.sqrt(variance), 0.2, [aspect.widest for aspect in ASPECTS])
    limits = np.maximum(np.exp(middle), usual) * np.exp(deviates * width)
    level_spread = np.exp(upper[:, 0]) / 1.2816
    level_limits = NormalDist().inv_cdf(1 - rate / 2) * level_spread * 1.2
    limits[:, 0] = np.clip(level_limits, *LEVEL_LIMITS_DB)
    return limits


def _relative(distances: Array, limits: Array) -> Array:
    """Brief aspects level off at 1.5: a click fails a take, but a lasting fault ranks above it."""
    ratios = distances / limits
    brief = np.array([aspect.brief for aspect in ASPECTS[: limits.shape[-1]]])
    return np.where(brief & (ratios > 1), 1.5 - 0.5 / ratios**2, ratios)
