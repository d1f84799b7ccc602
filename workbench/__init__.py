"""Noise Workbench. The public names are listed in `workbench.api`, and load on first use."""

from typing import Any

from workbench import api

__all__ = sorted(api.MODULES)


def __getattr__(name: str) -> Any:
    if name not in api.MODULES:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    return api.load(name)


def __dir__() -> list[str]:
    return __all__
