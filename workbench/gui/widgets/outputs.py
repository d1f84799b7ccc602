"""The toolbar and the ways out that plots and tables share."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMenu,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from workbench.core.folders import user_folder
from workbench.drawing.editing.edits import Edits
from workbench.gui import theme
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import actions, forms
from workbench.gui.widgets.plain import plain_tip
from workbench.project.result import Origin

if TYPE_CHECKING:
    from workbench.api.copying import Language

_LOW_WINDOW_PX = 600


class OutputView(QWidget):
    """A `body` under a title, a read-out and a toolbar, and over a note.

    The toolbar's actions are also its right-click menu.
    """

    def __init__(self, body: QWidget, session: Session | None, toolbar: bool) -> None:
        super().__init__()
        self.session = session
        self.origin = Origin()  # of what is shown, which a report cites
        self.opens_clips = True  # a click on something that has a sound opens and plays it
        self._title, self.readout = forms.Elided("heading"), forms.Elided("muted")
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.toolbar = QToolBar()
        self.toolbar.setIconSize(QSize(16, 16))
        # Where room is short the title gives way, or Export would vanish into an overflow menu.
        self.toolbar.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self._own_actions: list[QAction] = []
        self._note = forms.label("", "muted")
        self._note.setContentsMargins(6, 3, 6, 3)
        self._short_note = forms.Elided("muted")
        self._short_note.setContentsMargins(6, 1, 6, 1)
        header = QWidget()
        row, column = QHBoxLayout(header), QVBoxLayout(self)
        row.setContentsMargins(6, 0, 0, 0)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for widget in (self._title, self.readout, self.toolbar):
            row.addWidget(widget, widget is self.readout)
        self._copying = QToolButton()
        self._copy_actions: list[QAction] = []
        if session:
            self._add_copying()
            row.addWidget(self._copying)
        for part in (header, body, self._note, self._short_note):
            column.addWidget(part, part is body)
        header.setVisible(toolbar)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def clear(self) -> None:
        """Let go of a result that is shown."""

    def edits_in_view(self) -> Edits | None:
        """Those of a figure. A table has none."""
        return None

    def copy_as(self, language: "Language") -> None:
        """Put on the clipboard the command or the Python that makes this again."""
        from workbench.api.copying import Copied, Wanted, copied

        session, edits = self.session, self.edits_in_view()
        wanted = Wanted(self.origin, edits is not None, edits.to_dict() if edits else {})
        assert session

        def put(made: Copied) -> None:
            new = {n: c for n, c in made.items.items() if not session.store.names(n)}
            if not new or session.attempt(lambda: session.results.put(new)):
                QGuiApplication.clipboard().setText(made.text)
                kind = "Python" if language == "python" else "command"
                aim = "the result behind " * (wanted.origin.view is None)
                shown = "figure" if wanted.is_figure else "table"
                said = f"Copied the {kind} for {aim}this {shown}."
                if made.items and session.store.path.is_relative_to(user_folder("data").resolve()):
                    said += " It names the project's file, so copy it again after Save As."
                session.notify(said)

        work = Call(copied, wanted, language, session.store.path, session.results.readings())
        session.jobs.run(work, put, key=QGuiApplication, quick=True)

    def _add_copying(self) -> None:
        shell: Language = "windows" if sys.platform == "win32" else "posix"
        menu = QMenu(self._copying)
        menu.addAction(actions.action(self, "Copy as Command", lambda: self.copy_as(shell)))
        menu.addAction(actions.action(self, "Copy as Python", lambda: self.copy_as("python")))
        self._copy_actions = menu.actions()
        self._copying.setMenu(menu)
        self._copying.setIcon(theme.icon("console-line"))
        self._copying.setToolTip("Copy as a command, or as Python")
        self._copying.setIconSize(self.toolbar.iconSize())
        self._copying.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def add_control(self, control: QWidget, tip: str) -> QAction:
        """Put a control in the toolbar, before its buttons. The action shows and hides it."""
        control.setToolTip(plain_tip(tip))
        if isinstance(control, forms.Choice):
            control.setMinimumContentsLength(11)
        return self.toolbar.insertWidget(self._own_actions[0], control)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_note()
        super().resizeEvent(event)

    def _fit_note(self) -> None:
        """In a low window the note keeps to one line, and is whole in its tooltip."""
        is_low, has_note = self.window().height() < _LOW_WINDOW_PX, bool(self._note.text())
        self._note.setVisible(has_note and not is_low)
        self._short_note.setVisible(has_note and is_low)

    def _add_action(self, text: str, icon: str, run: Callable[[], Any], keys: str = "") -> None:
        """Add a button, with a shortcut that works while this view has the focus."""
        action = actions.action(self, text, run, keys, icon)
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.toolbar.addAction(action)
        self.addActions([action, *self._copy_actions])  # which thus stay last
        self._own_actions.append(action)

    def _describe(self, title: str, note: str, has_content: bool) -> None:
        self._title.setText(title)
        self._note.setText(note)
        self._short_note.setText(note)
        self._short_note.setToolTip(plain_tip(note))
        self._fit_note()
        self._copying.setEnabled(has_content)
        for action in (*self._own_actions, *self._copy_actions):
            action.setEnabled(has_content)

    def _save_as(self, title: str, kind: str, writer: Callable[[Path], Call]) -> None:
        """Ask for a file, and have the worker write it."""
        name = file_name(title, f".{kind}")
        path = forms.ask_save_path(self, "Export", name, f"{kind.upper()} (*.{kind})")
        if path and self.session:
            save_in_worker(self.session, writer(path), path.name)


def file_name(title: str, suffix: str) -> str:
    """A name for a file that every system accepts, made from a title."""
    return ("-".join(re.findall(r"\w+", title.lower()))[:50] or "untitled") + suffix


def save_in_worker(session: Session, work: Call, name: str) -> None:
    """Run a job that writes a file, and say when it is there."""
    session.jobs.run(work, lambda _: session.notify(f"Saved {name}."), title="Exporting")
