"""Libraries that the default install leaves out."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from workbench.core.errors import InputError


def import_extra(path: Path, module: str, extra: str, what: str) -> ModuleType:
    """The module, or a message with the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        if getattr(sys, "frozen", False):  # nothing can be installed into the folder build
            raise InputError(
                f"{path}: this build cannot read {what} files. Convert the file to WAV first."
            ) from error
        raise InputError(
            f"{path}: reading {what} needs the {extra} extra. "
            f'Run pip install ".[{extra}]" in the Noise Workbench checkout.'
        ) from error
