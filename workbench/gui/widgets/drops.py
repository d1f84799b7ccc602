"""Files dragged onto a widget."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent


def accept_files(event: QDropEvent) -> list[Path]:
    """The local files of a drag or a drop, which is accepted if there are any."""
    paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
    if paths:
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source deletes them
        event.accept()
    return paths
