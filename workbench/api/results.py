"""The usual figure and table of a study's, a scan's or a batch's result."""

from collections.abc import Callable
from typing import Any

from workbench.core.errors import InputError
from workbench.core.table import Table
from workbench.drawing.spec import Figure, Plot, as_figure
from workbench.engine.scan.result import Scan
from workbench.plots import events
from workbench.project.result import Result

_Views = tuple[Callable[..., Figure | Plot], Callable[..., Table]]

_VIEWS: dict[type, _Views] = {
    Scan: (events.events_plot, events.events_table),
}


def figure(result: object, **options: Any) -> Figure:
    """The figure that the matching `plot` command draws.

    KL takes `condition`, and `by` "class", "condition" or "matrix". Scorers and quantity take
    `conditions`, the panels to draw. A sweep takes `metric`, "accuracy" or "eer".
    """
    if isinstance(result, Result):
        return result.figure(**options)
    return as_figure(_views(result)[0](result, **options))


def table(result: object, **options: Any) -> Table:
    """The table that the matching command prints. KL and quantity take `condition`, and KL `by`."""
    if isinstance(result, Result):
        return result.table(**options)
    return _views(result)[1](result, **options)


def _views(result: object) -> _Views:
    if type(result) not in _VIEWS:
        raise InputError(
            f"A {type(result).__name__} has no usual figure or table. Give the result of a study, "
            "`timeline`, `segments`, `scan` or `check`."
        )
    return _VIEWS[type(result)]
