"""The list of the report's items, above the chosen one's title and caption."""

from collections import Counter

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from workbench.gui import theme
from workbench.gui.pages.report.contents import Contents
from workbench.gui.widgets.outputs import OutputView
from workbench.gui.widgets.plain import plain_tip
from workbench.report.document import Item, Provenance
from workbench.report.stored import Entry, packed

TYPING_PAUSE_MS = 600
_ICONS = {"Figure": "chart-line", "Table": "table", "Text": "text"}
_KEY = Qt.ItemDataRole.UserRole


class ItemsPanel(OutputView):
    """Items are ordered by dragging or by keys. Typed words are stored at each pause."""

    chosen = Signal(int)
    edit_requested = Signal()
    combine_requested = Signal()

    def __init__(self, contents: Contents) -> None:
        super().__init__(body := QWidget(), None, toolbar=True)
        self._contents = contents
        self._edited = ""  # the key of the entry in the editors
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._store_words)
        self.list = QListWidget()
        self.list.setAccessibleName("Report items")
        self.list.setIconSize(QSize(16, 16))
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._choose)
        # Later, as the list is refilled and a drop is still using its rows.
        self.list.model().rowsMoved.connect(
            lambda: QTimer.singleShot(0, self, lambda: contents.order(self._keys()))
        )
        self.title = QLineEdit(placeholderText="Title")
        self.caption = QPlainTextEdit(placeholderText="Caption", tabChangesFocus=True)
        self.title.textEdited.connect(lambda: self._pause.start())
        self.title.editingFinished.connect(self.flush)
        self.caption.textChanged.connect(lambda: self._pause.start())
        self._add_action("Add text", "text-box-plus-outline", self.add_text)
        self._add_action("Edit figure…", "pencil-outline", self.edit_requested.emit)
        self._add_action("Combine figures", "view-grid-plus-outline", self.combine_requested.emit)
        self.list.doubleClicked.connect(lambda _: self.edit_requested.emit())
        self._add_action("Move up", "arrow-up", lambda: self._move(-1), "Alt+Up")
        self._add_action("Move down", "arrow-down", lambda: self._move(1), "Alt+Down")
        self._add_action("Remove from report", "delete-outline", self._remove, "Del")
        self._describe("Contents", "", has_content=True)
        column = QVBoxLayout(body)
        column.setContentsMargins(4, 0, 4, 4)
        for widget, stretch in ((self.list, 3), (self.title, 0), (self.caption, 1)):
            column.addWidget(widget, stretch)

    def follow(self) -> None:
        """Show the contents as they are now, and keep the choice."""
        entries, row, known = self._contents.index.entries, self.list.currentRow(), self._keys()
        keys, selected = [entry.key for entry in entries], self._selected()
        counts: Counter[str] = Counter()
        with QSignalBlocker(self.list):
            if keys != known:
                self.list.clear()
            for place, entry in enumerate(entries):
                counts[entry.kind] += 1
                number = f"{entry.kind} {counts[entry.kind]}. " if entry.kind != "Text" else ""
                icon = theme.icon(_ICONS.get(entry.kind, "text"))
                item = self.list.item(place) or QListWidgetItem(icon, "", self.list)
                item.setText((number + entry.title) or "Text")
                item.setToolTip(plain_tip(entry.title))
                item.setData(_KEY, entry.key)
            if keys != known:
                added = [key for key in keys if key not in known]
                wanted = added[0] if added else self._edited
                row = keys.index(wanted) if wanted in keys else min(row, len(keys) - 1)
                self.list.setCurrentRow(row)
                for place, key in enumerate(keys):
                    if key in selected and not added:
                        self.list.item(place).setSelected(True)
        if not self._pause.isActive() or self._edited not in keys:
            self._fill_editors()

    def flush(self) -> None:
        """Store what has just been typed."""
        if self._pause.isActive():
            self._store_words()

    def chosen_figures(self) -> list[Entry]:
        """Those that are selected, in the report's order."""
        self.flush()
        selected, entries = self._selected(), self._contents.index.entries
        return [each for each in entries if each.key in selected and each.kind == "Figure"]

    def add_text(self) -> None:
        """Append a heading with a paragraph, and start typing."""
        self.flush()
        self._contents.add(*packed([Item("Conclusion", "", None, Provenance())]))
        self.caption.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.flush()
        super().hideEvent(event)

    def _keys(self) -> list[str]:
        return [self.list.item(row).data(_KEY) for row in range(self.list.count())]

    def _selected(self) -> set[str]:
        return {item.data(_KEY) for item in self.list.selectedItems()}

    def _choose(self, row: int) -> None:
        self.flush()
        self._fill_editors()
        self.chosen.emit(row)

    def _fill_editors(self) -> None:
        item = self.list.currentItem()
        entries = {entry.key: entry for entry in self._contents.index.entries}
        entry = entries.get(item.data(_KEY) if item else "", Entry("", "", ""))
        self._edited = entry.key
        # Setting the same text would move the cursor.
        if self.title.text() != entry.title:
            self.title.setText(entry.title)
            self.title.setCursorPosition(0)
        if self.caption.toPlainText() != entry.caption:
            self.caption.setPlainText(entry.caption)
        self.caption.setPlaceholderText("Text" if entry.kind == "Text" else "Caption")
        self._pause.stop()

    def _store_words(self) -> None:
        self._pause.stop()
        self._contents.reword(self._edited, self.title.text(), self.caption.toPlainText())

    def _move(self, step: int) -> None:
        self.flush()
        keys, selected = self._keys()[::-step], self._selected()
        for place in range(1, len(keys)):
            if keys[place] in selected and keys[place - 1] not in selected:
                keys[place - 1], keys[place] = keys[place], keys[place - 1]
        self._contents.order(keys[::-step])

    def _remove(self) -> None:
        self.flush()
        selected = self._selected()
        self._contents.remove([e for e in self._contents.index.entries if e.key in selected])
