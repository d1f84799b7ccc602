"""The table of a set-up's channels."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from workbench.audio.recording import Channel
from workbench.core.setup import ROLES, ChannelSetup
from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.shell.setup import cells
from workbench.gui.widgets.plain import plain_tip

Index = QModelIndex | QPersistentModelIndex

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_LETTERS = (16, 13, 11, 11, 7, 7, 7, 13)  # the width of each column but the last


class ChannelTable(QTableWidget):
    """A row for each channel. What is typed goes to every selected cell of its column."""

    edited = Signal(int)  # the column

    def __init__(self) -> None:
        super().__init__(0, len(cells.HEADINGS))
        self.found: Sequence[Channel] = ()
        self.setHorizontalHeaderLabels(list(cells.HEADINGS))
        for column, tip in enumerate(cells.HEADINGS.values()):
            if heading := self.horizontalHeaderItem(column):
                heading.setToolTip(plain_tip(tip))
        for column, letters in enumerate(_LETTERS):
            self.setColumnWidth(column, self.fontMetrics().horizontalAdvance("0") * letters)
        self.horizontalHeader().setSectionResizeMode(cells.FOUND, QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(_LEFT)
        self.setItemDelegateForColumn(cells.ROLE, _Options(self, ROLES, editable=False))
        self.setItemDelegateForColumn(cells.UNIT, _Options(self, cells.UNITS, editable=True))
        self.setEditTriggers(self.editTriggers() | QTableWidget.EditTrigger.SelectedClicked)
        self.setWordWrap(False)
        self.itemChanged.connect(self._spread)

    def show_rows(self, found: Sequence[Channel], rows: Sequence[ChannelSetup]) -> None:
        self.found = found
        self.setRowCount(len(rows))
        with QSignalBlocker(self):
            for at, pair in enumerate(zip(rows, found, strict=True)):
                for column, text in enumerate(cells.cells_of(*pair)):
                    self.setItem(at, column, item := QTableWidgetItem(text))
                item.setFlags(Qt.ItemFlag.ItemIsEnabled)
                item.setForeground(theme.colour(Role.MUTED))
                item.setToolTip(plain_tip(item.text()))

    def rows(self) -> list[ChannelSetup]:
        """What the table says, with what is still being typed."""
        self._end_typing()
        columns = range(self.columnCount())
        return [
            cells.row_of(at + 1, [self._cell(at, column).text() for column in columns])
            for at in range(self.rowCount())
        ]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            for item in self.selectedItems():
                if item.column() > cells.ROLE:
                    item.setText("")
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # and not the dialog's Apply
            self._end_typing()
            self.setCurrentCell(
                min(self.currentRow() + 1, self.rowCount() - 1), self.currentColumn()
            )
        else:
            super().keyPressEvent(event)

    def _end_typing(self) -> None:
        if editor := self.indexWidget(self.currentIndex()):
            self.commitData(editor)

    def _cell(self, row: int, column: int) -> QTableWidgetItem:
        item = self.item(row, column)
        assert item is not None
        return item

    def _spread(self, item: QTableWidgetItem) -> None:
        column, text = item.column(), item.text()
        alike = [each for each in self.selectedItems() if each.column() == column != cells.NAME]
        with QSignalBlocker(self):
            for each in alike if item in alike else [item]:
                each.setText(text)
                role, unit = (self._cell(each.row(), at) for at in (cells.ROLE, cells.UNIT))
                if column == cells.FACTOR and not (text and unit.text()):
                    unit.setText(text and cells.usual_unit(role.text(), self.found[each.row()]))
                if column == cells.PULSES and text:
                    role.setText("tacho")
        self.edited.emit(column)


class _Options(QStyledItemDelegate):
    """A cell with a list to choose from."""

    def __init__(self, table: QWidget, options: Sequence[str], editable: bool) -> None:
        super().__init__(table)
        self._options, self._editable = options, editable

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.icon = theme.icon("chevron-down", Role.MUTED)
        option.features |= QStyleOptionViewItem.ViewItemFeature.HasDecoration
        option.decorationPosition = QStyleOptionViewItem.Position.Right

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        box = QComboBox(parent, editable=self._editable, maxVisibleItems=len(self._options))
        box.addItems(self._options)
        box.activated.connect(lambda: self.commitData.emit(box))
        return box
