"""The usual figure and table of a result."""

from typing import Any

from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.project.result import Result


def figure(result: Result, **options: Any) -> Figure:
    """The figure that the matching `plot` command draws.

    KL takes `condition`, and `by` "class", "condition" or "matrix". Scorers and quantity take
    `conditions`, the panels to draw. A sweep takes `metric`, "accuracy" or "eer".
    """
    return result.figure(**options)


def table(result: Result, **options: Any) -> Table:
    """The table that the matching command prints. KL and quantity take `condition`, and KL `by`."""
    return result.table(**options)
