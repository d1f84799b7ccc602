"""Where numba keeps compiled code. Import this in jobs: numba loads slowly."""

import os
import sys
from contextlib import suppress

from numba.core import config

from workbench.core.folders import user_folder


def choose_cache_folder() -> None:
    """Call this before importing anything that numba compiles.

    numba first tries a temporary file beside the code. In a read-only folder on Windows, Python
    repeats that for hours (numba issue 8755).
    """
    if sys.platform == "win32":
        with suppress(OSError):
            os.environ.setdefault("NUMBA_CACHE_DIR", str(user_folder("cache") / "numba"))
            config.reload_config()
