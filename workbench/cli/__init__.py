"""The command line. Each module here adds its commands, and imports the API only when one runs."""

import importlib
import pkgutil

from workbench.cli.root import main

for _module in pkgutil.iter_modules(__path__):
    if _module.name != "analysis":  # which loads the API, and adds no command by itself
        importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["main"]
