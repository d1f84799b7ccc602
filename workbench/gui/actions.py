"""Making menu actions."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from workbench.gui import theme


def action(
    parent: QObject,
    text: str,
    slot: Callable[[], Any],
    keys: str | QKeySequence.StandardKey = "",
    icon: str = "",
) -> QAction:
    """An action that calls `slot()`."""
    made = QAction(text, parent)
    made.triggered.connect(lambda: slot())
    made.setShortcut(QKeySequence(keys))
    if icon:
        made.setIcon(theme.icon(icon))
    return made
