"""The log of unexpected errors."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from workbench.core.folders import user_folder
from workbench.core.version import VERSION


def log_path() -> Path:
    """The file that unexpected errors are added to."""
    return user_folder("log") / "errors.log"


def report_fault(trace: str, comfort: str = " Your work is saved.") -> str:
    """Add a traceback to the log, and return a line that tells the user."""
    text = f"Unexpected error ({trace.strip().splitlines()[-1][:200]}).{comfort}"
    with suppress(OSError), log_path().open("a", encoding="utf-8", errors="replace") as log:
        log.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} version {VERSION}\n{trace}\n")
        return f"{text} The details are in {log_path()}."
    return text
