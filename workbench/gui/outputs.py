"""The toolbar and the ways out that plots and tables share."""

import re
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QToolBar, QWidget

from workbench.gui import forms, theme
from workbench.gui.jobs import Call
from workbench.gui.session import Session


class Header(QWidget):
    """A row with a title, a read-out, and a toolbar whose actions are also the owner's menu."""

    def __init__(self, owner: QWidget) -> None:
        super().__init__(owner)
        self._owner = owner
        self.title, self.readout = _one_line("heading"), _one_line("muted")
        self.toolbar = QToolBar()
        self.toolbar.setIconSize(QSize(16, 16))
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 0, 0, 0)
        row.addWidget(self.title)
        row.addWidget(self.readout, 1)
        row.addWidget(self.toolbar)
        self.title.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.title.setMinimumWidth(1)
        owner.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def add(self, text: str, icon: str, run: Callable[[], Any], keys: str = "") -> QAction:
        """Add a button, with a shortcut that works while the owner has the focus."""
        action = QAction(theme.icon(icon), text, self._owner)
        action.triggered.connect(lambda: run())
        action.setShortcut(QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.toolbar.addAction(action)
        self._owner.addAction(action)
        return action


def _one_line(role: str) -> QLabel:
    label = forms.label("", role)
    label.setWordWrap(False)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def file_name(title: str, suffix: str) -> str:
    """A name for a file that every system accepts, made from a title."""
    return ("-".join(re.findall(r"\w+", title.lower()))[:50] or "untitled") + suffix


def save_in_worker(session: Session, work: Call, name: str) -> None:
    """Run a job that writes a file, and say when it is there."""
    session.jobs.run(
        work, lambda _: session.notify(f"Saved {name}."), title="Exporting", quick=False
    )
