"""Who has a sound input open, and where takes go."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from PySide6.QtCore import QObject, Signal

from workbench.core.folders import user_folder


class Use(NamedTuple):
    text: str  # such as "Recording 1:05"
    page: str
    close: Callable[[], Any] | None


class Microphone(QObject):
    """The window shows on every page that an input is open. Whoever opens one says so here."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.uses: dict[object, Use] = {}

    def hold(
        self, owner: object, text: str, page: str = "", close: Callable[[], Any] | None = None
    ) -> None:
        """Say what it is open for, and on which page. `close` is called as the window closes."""
        if self.uses.get(owner) != (use := Use(text, page, close)):
            self.uses[owner] = use
            self.changed.emit()

    def release(self, owner: object) -> None:
        if self.uses.pop(owner, None):
            self.changed.emit()

    def close_all(self) -> None:
        for use in list(self.uses.values()):
            if use.close:
                use.close()


def recordings_folder(project: Path) -> Path:
    """Where a project's takes go: beside it, unless it lies where files are not looked for or last.

    The folder may not exist yet.
    """
    passing = (user_folder("data"), user_folder("cache"), Path(tempfile.gettempdir()))
    if not any(project.resolve().is_relative_to(each.resolve()) for each in passing):
        return project.with_name(f"{project.stem} recordings")
    if home := os.environ.get("WORKBENCH_HOME"):
        return Path(home, "recordings").absolute()
    return platformdirs.user_documents_path() / "Noise Workbench recordings"
