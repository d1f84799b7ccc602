"""Other people's recordings and reference values, read in place from beside the checkout."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(name):
    """The path of `data/...` or `reference/...`. Skips the test when it is absent."""
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}, which is not ours to distribute")
    return path
