"""Making actions, for menus and for keys."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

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


def bind(widget: QWidget, text: str, keys: str, slot: Callable[[], Any], icon: str = "") -> QAction:
    """An action whose keys, parted by spaces, work while the focus is in the widget."""
    made = action(widget, text, slot, icon=icon)
    made.setShortcuts([QKeySequence(key) for key in keys.split()])
    made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    made.setToolTip(f"{text} ({keys.split()[0]})")
    widget.addAction(made)
    return made
