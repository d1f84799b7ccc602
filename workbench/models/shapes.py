"""Checking that stored arrays are what the code that reads them expects."""

from collections.abc import Mapping

import numpy as np

from workbench.core.arrays import Array


class Misfit(Exception):
    """A stored array is missing, or is not what it should be. The message names it."""


class Shapes:
    """Checks the arrays whose names start with `prefix`, and learns the sizes that have names."""

    def __init__(self, arrays: Mapping[str, Array], prefix: str = "", **sizes: int) -> None:
        self._arrays, self._prefix, self.sizes = arrays, prefix, sizes

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._arrays

    def require(self, name: str, holds: bool | np.bool_, fault: str = "has wrong values") -> None:
        if not holds:
            raise Misfit(f"{self._prefix + name!r} {fault}")

    def of_kind(self, kind: str, name: str, *shape: int | str) -> Array:
        """The array, whose type is of NumPy's `kind`. A named size is the same everywhere."""
        self.require(name, name in self, "is missing")
        array = self._arrays[self._prefix + name]
        self.require(name, array.dtype.kind == kind, f"has the type {array.dtype}")
        for each, size in zip(shape, array.shape, strict=False):
            if isinstance(each, str):
                self.sizes.setdefault(each, max(size, 1))
        wanted = tuple(self.sizes.get(each) if isinstance(each, str) else each for each in shape)
        self.require(name, array.shape == wanted, f"has the shape {array.shape}")
        return array

    def numbers(self, name: str, *shape: int | str, above: float = -np.inf) -> Array:
        array = self.of_kind("f", name, *shape)
        self.require(name, np.all((array > above) & (array < np.inf)))
        return array

    def integers(self, name: str, *shape: int | str, low: int = 0, high: float = np.inf) -> Array:
        array = self.of_kind("i", name, *shape)
        self.require(name, np.all((array >= low) & (array <= high)))
        return array

    def gaussians(self, count: int | str, full: bool) -> None:
        """The means and covariances of Gaussians over as many values as the size `n`."""
        self.numbers("means", count, "n")
        if full:
            matrices = self.numbers("covariances", count, "n", "n")
            try:
                np.linalg.cholesky(matrices)
            except np.linalg.LinAlgError:
                self.require("covariances", False)
        else:
            self.numbers("covariances", count, "n", above=0)
