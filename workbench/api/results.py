"""The usual figure and table of a result."""

from typing import Any

from workbench.core.errors import InputError
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.project.result import Result


def figure(result: object, **options: Any) -> Figure:
    """The figure that the matching `plot` command draws.

    KL takes `condition`, and `by` "class", "condition" or "matrix". Scorers and quantity take
    `conditions`, the panels to draw. A sweep takes `metric`, "accuracy" or "eer".
    """
    return _checked(result).figure(**options)


def table(result: object, **options: Any) -> Table:
    """The table that the matching command prints. KL and quantity take `condition`, and KL `by`."""
    return _checked(result).table(**options)


def _checked(result: object) -> Result:
    if not isinstance(result, Result):
        raise InputError(
            f"A {type(result).__name__} has no usual figure or table. "
            "Give the result of an analysis, such as `evaluate`, `scan` or a study."
        )
    return result
