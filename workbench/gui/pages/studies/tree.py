"""Editing the project's tree of conditions."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any

import msgspec
from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QDropEvent, QKeyEvent
from PySide6.QtWidgets import QToolBar, QTreeWidget, QTreeWidgetItem, QWidget

from workbench.core.errors import InputError
from workbench.drawing.spec import Role
from workbench.engine.studies.tree import ConditionTree
from workbench.gui import theme
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plain import plain_tip

DOCUMENT = "condition_tree"
_NAME = Qt.ItemDataRole.UserRole  # an item's name before it was edited


class _Tree(QTreeWidget):
    def __init__(self, editor: "TreeEditor") -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self._editor = editor
        self.setDragDropMode(QTreeWidget.DragDropMode.InternalMove)
        self.setMinimumHeight(200)

    def dropEvent(self, event: QDropEvent) -> None:
        dragged = self.currentItem()
        super().dropEvent(event)
        if dragged:
            self.setCurrentItem(dragged)
        self._editor.store_soon()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self._editor.remove()
        else:
            super().keyPressEvent(event)


class TreeEditor(QWidget):
    """Drag to move, and double-click to rename. Every edit is stored and can be undone."""

    edited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._shown = session, object()
        self.view, bar = _Tree(self), QToolBar()
        bar.setIconSize(QSize(18, 18))
        for text, icon, action in (
            ("Add a branch", "plus", self.add),
            ("Remove the branch, and keep what is in it", "minus", self.remove),
            ("Move out of its branch", "format-indent-decrease", self.move_out),
            ("Move into the branch above", "format-indent-increase", self.move_in),
            ("Open a tree…", "folder-open-outline", self._open),
            ("Save the tree as CSV…", "table-arrow-down", self._save),
        ):
            bar.addAction(theme.icon(icon), text, action)
        column = tight_column(self, 0)
        for widget in (forms.label("Condition tree", "heading"), bar, self.view):
            column.addWidget(widget)
        self.view.itemChanged.connect(self.store_soon)
        session.document_changed.connect(self._document_changed)

    def tree(self) -> ConditionTree:
        """The project's tree, with every condition of the library in it."""
        conditions, paper = self._session.values("condition"), ConditionTree.paper()
        pairs = self._session.document(DOCUMENT, None, list[tuple[str, str]])
        if pairs is None:  # the paper's tree is of no use to other conditions
            related = not conditions or any(len(paper.path(name)) > 1 for name in conditions)
            pairs = paper.parents.items() if related else ()
        return ConditionTree.of(pairs).including(conditions)

    def state(self) -> list[list[str]]:
        """Each entry with its branch, which a kept result remembers."""
        return [*map(list, self.tree().parents.items())]

    def set_state(self, state: Any) -> None:
        with suppress(InputError, msgspec.ValidationError):  # the project may hold anything
            pairs = msgspec.convert(state, list[tuple[str, str]])
            self._store(dict(ConditionTree.of(pairs).parents))

    def refresh(self) -> None:
        """Show the stored tree."""
        tree, used = self.tree(), {name.casefold() for name in self._session.values("condition")}
        if (shown := (list(tree.parents.items()), used)) == self._shown:
            return
        self._shown, current = shown, self._current()
        with QSignalBlocker(self.view):
            self.view.clear()
            items = {"": self.view.invisibleRootItem()}
            for name in tree.nodes():
                item = items[name] = QTreeWidgetItem(items[tree.parents[name]], [name])
                item.setData(0, _NAME, name)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                is_used = name.casefold() in used
                item.setIcon(0, theme.icon("waveform" if is_used else "file-tree", Role.MUTED))
                tip = "Renaming it renames the recordings' condition" if is_used else "A branch"
                item.setToolTip(0, plain_tip(f"{tip}. Drag it to move it."))
            self.view.expandAll()
            if current and current in items:
                self.view.setCurrentItem(items[current])

    def add(self) -> None:
        """Add a branch beside the chosen entry, and start naming it."""
        parents = dict(self.tree().parents)
        taken = {name.casefold() for name in parents}
        name = next(f"Branch {n}" for n in count(1) if f"branch {n}" not in taken)
        self._store(parents | {name: parents.get(self._current(), "")})
        for item in self.view.findItems(name, Qt.MatchFlag.MatchRecursive):
            self.view.setCurrentItem(item)
            self.view.editItem(item)

    def remove(self) -> None:
        parents, name = dict(self.tree().parents), self._current()
        if name.casefold() in map(str.casefold, self._session.values("condition")):
            self._session.notify(f"Recordings have the condition {name!r}. Change theirs first.")
        elif name:
            above = parents.pop(name)
            self._store({each: above if at == name else at for each, at in parents.items()})

    def move_out(self) -> None:
        parents, name = dict(self.tree().parents), self._current()
        if parents.get(name):
            self._store(parents | {name: parents[parents[name]]})

    def move_in(self) -> None:
        parents, name = dict(self.tree().parents), self._current()
        siblings = [each for each, above in parents.items() if above == parents.get(name)]
        if len(siblings) > 1:  # the first has none above it, and takes the one below
            self._store(parents | {name: siblings[abs(siblings.index(name) - 1)]})

    def store_soon(self) -> None:
        """Store what the view shows, once Qt has finished with its items."""
        QTimer.singleShot(0, self, self._store_view)

    def _store_view(self) -> None:
        session, items = self._session, list(_walk(self.view.invisibleRootItem()))
        pairs = [
            (i.text(0).strip(), up.text(0).strip() if (up := i.parent()) else "") for i in items
        ]
        names = {i.data(0, _NAME).casefold(): i.text(0).strip() for i in items if _is_renamed(i)}
        self._shown = object()
        if session.attempt(lambda: ConditionTree.of(pairs)):
            with session.undo_step("Edit Condition Tree"):
                for old, new in names.items():
                    clips = [clip for clip in session.clips if clip.condition.casefold() == old]
                    session.edit_clips(clips, condition=new)
                self._store(dict(pairs))
        self.refresh()

    def _store(self, parents: dict[str, str]) -> None:
        self._session.set_document(
            DOCUMENT, list(map(list, parents.items())), "Edit Condition Tree"
        )

    def _current(self) -> str:
        item = self.view.currentItem()
        return item.text(0) if item else ""

    def _document_changed(self, name: str) -> None:
        if name == DOCUMENT:
            self._session.attempt(self.refresh)
            self.edited.emit()

    def _open(self) -> None:
        if path := forms.ask_open_path(self, "Open Condition Tree", "CSV (*.csv)"):
            self._session.attempt(lambda: self._store(dict(ConditionTree.read(path).parents)))

    def _save(self) -> None:
        if path := forms.ask_save_path(self, "Save Condition Tree", "tree.csv", "CSV (*.csv)"):
            self._session.attempt(lambda: self.tree().table().save_csv(path))


def _is_renamed(item: QTreeWidgetItem) -> bool:
    return bool(item.text(0).strip() != item.data(0, _NAME))


def _walk(parent: QTreeWidgetItem) -> Iterator[QTreeWidgetItem]:
    for child in filter(None, map(parent.child, range(parent.childCount()))):
        yield child
        yield from _walk(child)
