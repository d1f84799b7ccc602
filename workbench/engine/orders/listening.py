"""Hearing a recording's orders alone, or the sound without them."""

from collections.abc import Sequence

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.dsp.rotation.extraction import LEAST_WIDTH
from workbench.engine.inspect.listening import OrderFilter
from workbench.engine.signals.job import signals_of

_HIGHEST, _MOST = 500, 24


def order_filter(
    clip: Clip, alone: Sequence[float], without: Sequence[float], progress: Progress
) -> OrderFilter | None:
    """The filter that keeps or removes these orders of the engine, if any are given."""
    if len(alone) and len(without):
        raise InputError("Give the orders to hear alone or those to leave out, and not both.")
    if not (orders := (*alone, *without)):
        return None
    if len(orders) > _MOST or not all(LEAST_WIDTH <= each <= _HIGHEST for each in orders):
        raise InputError(f"Give up to {_MOST} orders, each from {LEAST_WIDTH:g} to {_HIGHEST}.")
    return OrderFilter(signals_of(clip, progress).needed_shaft(), orders, bool(len(alone)))
