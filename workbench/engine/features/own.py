"""A user's own function of a clip's samples, as a feature."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.engine.features.base import Feature

FeatureFunction = Callable[[Array, float], Any]

_TEST_S = 2.0
_SHAPE = "Return [frames, values], or one list of values for the whole clip."


class OwnFeature(Feature, frozen=True):
    """A model stores the function's name and its answer to a test sound, and never its `code`."""

    function: str = ""
    columns: tuple[str, ...] = ()
    test_value: float = 0.0
    code: Any = None

    is_framewise: ClassVar[bool] = False
    takes_whole_clip: ClassVar[bool] = True

    @classmethod
    def of(cls, function: FeatureFunction, names: Sequence[str], rate_hz: float) -> Self:
        """Try the function on a test sound. Without `names`, its values are numbered."""
        if not callable(function):
            raise InputError(f"features cannot be {function!r:.60}. Give f(samples, rate_hz).")
        name = getattr(function, "__name__", type(function).__name__)
        times_s = np.arange(int(_TEST_S * rate_hz)) / rate_hz
        noise = np.random.RandomState(0).randn(len(times_s))  # this stream never changes
        sound = 0.2 * np.sin(2 * np.pi * 440 * times_s) * np.exp(-times_s) + 0.02 * noise
        values = np.nan_to_num(_rows(function, name, sound, rate_hz), posinf=0, neginf=0)
        weights = np.linspace(1, 2, values.shape[1])  # so that the order of the values counts
        columns = (*map(str, names),) or (*(f"{name} {at + 1}" for at in range(len(weights))),)
        value = float(np.mean(np.abs(values) @ weights))
        # A partial can be part of a cache's key, whatever kind of callable it holds.
        return cls(function=name, columns=columns, test_value=value, code=partial(function))

    def names(self) -> list[str]:
        return list(self.columns)

    def per_clip(self, samples: Array, rate_hz: float) -> Array:
        values = _rows(self.code, self.function, samples, rate_hz)
        if values.shape[1] != len(self.columns):
            raise InputError(
                f"The function {self.function} gave {values.shape[1]} values a row, not "
                f"{len(self.columns)}. {_SHAPE} If their number depends on the rate, give `names`."
            )
        if not np.isfinite(values).all():
            raise InputError(
                f"The function {self.function} gave values that are not finite. If it takes "
                "a logarithm, add a small number first, since a clip may hold digital silence."
            )
        return values


def _rows(function: FeatureFunction, name: str, samples: Array, rate_hz: float) -> Array:
    # A copy, since the function may write to it. Libraries tend to want a whole rate as an int.
    given = function(samples.astype(np.float32), int(rate_hz) if rate_hz % 1 == 0 else rate_hz)
    try:
        values = np.atleast_2d(given)
    except ValueError as error:
        raise InputError(f"The function {name} gave rows of unequal length. {_SHAPE}") from error
    if values.ndim > 2 or not values.size or values.dtype.kind not in "biuf":
        raise InputError(f"The function {name} gave {given!r:.60}. {_SHAPE}")
    return values.astype(np.float32)
