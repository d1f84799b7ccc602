"""Noise Workbench. Every public name is in `workbench.api`, and loads on first use."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    api = importlib.import_module("workbench.api")
    if name not in ("__all__", *api.__all__):
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    return getattr(api, name)


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
