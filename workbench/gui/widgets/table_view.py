"""The widget that shows a table of results."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, filterfalse
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QObject,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QTableView

from workbench.core.arrays import Array
from workbench.core.table import FORMULA_STARTS, Cell, Table
from workbench.drawing.export import save_table
from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import actions
from workbench.gui.widgets.columns import Fit, fit_columns
from workbench.gui.widgets.outputs import OutputView
from workbench.gui.widgets.plain import plain_tip

_Data = Qt.ItemDataRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_NOTHING = Table("", (), ())
_SAMPLED_ROWS = 60
_CHECKED_ROWS = 20_000  # at most, for a column that says nothing
_NO_CHANNEL = (None, "", "Channel 1")
_VERDICTS = {"PASS": Role.GOOD, "FAIL": Role.BAD, "REVIEW": Role.WARNING, "INVALID": Role.MUTED}
_VERDICTS["BACKGROUND"] = Role.WARNING


class TableModel(QAbstractTableModel):
    """Formats only the cells that are looked at. `order` maps the rows shown to the table's."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = _NOTHING
        self.order: Array = np.arange(0)
        self._numeric: list[bool] = []
        self._headings: Sequence[str] = ()

    def set_table(self, table: Table) -> None:
        """Show another table, in its own order."""
        self.beginResetModel()
        self.table, self.order = table, np.arange(len(table.rows))
        if len(self._headings) != len(table.columns):
            self._headings = [column.heading for column in table.columns]
        sample = table.rows[:_SAMPLED_ROWS]
        self._numeric = [
            any(isinstance(row[column], int | float | np.number) for row in sample)
            for column in range(len(table.columns))
        ]
        self.endResetModel()

    def set_headings(self, headings: Sequence[str]) -> None:
        """Show the headings as they are broken into lines."""
        self._headings = headings
        if headings:
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(headings) - 1)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.table.columns)

    def data(self, index: Any, role: int = _Data.DisplayRole) -> Any:
        if role == _Data.TextAlignmentRole:
            return _RIGHT if self._numeric[index.column()] else _LEFT
        if role not in (_Data.DisplayRole, _Data.ToolTipRole, _Data.ForegroundRole):
            return None
        cell = self.table.rows[self.order[index.row()]][index.column()]
        if role == _Data.ForegroundRole:
            return theme.colour(_VERDICTS[cell]) if cell in _VERDICTS else None
        text = self.table.columns[index.column()].typeset(cell)
        return text if role == _Data.DisplayRole else plain_tip(text) if len(text) > 12 else None

    def headerData(self, section: int, side: Qt.Orientation, role: int = _Data.DisplayRole) -> Any:
        if side != Qt.Orientation.Horizontal or section >= len(self._numeric):
            return None
        column = self.table.columns[section]
        answers: dict[int, Any] = {
            _Data.DisplayRole: self._headings[section],
            _Data.ToolTipRole: plain_tip(column.tip) or None,
            _Data.TextAlignmentRole: _RIGHT if self._numeric[section] else _LEFT,
        }
        return answers.get(role)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Numbers by size, then text, then empty cells. Column -1 restores the table's order."""
        self.beginResetModel()
        self.order = np.arange(len(self.table.rows))
        if 0 <= column < len(self.table.columns):
            cells = [row[column] for row in self.table.rows]
            self.order = _sorted_order(cells, order == Qt.SortOrder.DescendingOrder)
        self.endResetModel()


def _sorted_order(cells: list[Cell], falling: bool) -> Array:
    keys = [cell.casefold() if isinstance(cell, str) else "" for cell in cells]
    numbers = np.array([None if isinstance(cell, str) else cell for cell in cells], dtype=float)
    blank = np.flatnonzero(np.isnan(numbers)).tolist()
    by_size = np.argsort(-numbers if falling else numbers, kind="stable")[: len(cells) - len(blank)]
    texts = sorted(filter(keys.__getitem__, blank), key=keys.__getitem__, reverse=falling)
    return np.append(by_size, np.array([*texts, *filterfalse(keys.__getitem__, blank)], int))


class TableView(OutputView):
    """Shows a table. Given a session, it exports, and opens the clip of a clicked row."""

    row_selected = Signal(int)  # the row's index in the table, however it is sorted
    clip_activated = Signal(object)

    def __init__(self, session: Session | None = None, toolbar: bool = True) -> None:
        super().__init__(view := QTableView(), session, toolbar)
        self.view, self.model = view, TableModel(self)
        self.spare: Sequence[str] = ()  # headings of columns to leave out, in turn, to fit
        self.room_for: dict[
            str, str
        ] = {}  # by heading, a text that the column must be able to show
        self.for_output: Callable[[Table], Table] = lambda table: table  # to a file or the report
        self._texts_px: list[int] = []
        self._idle: list[int] = []
        self._spare: list[int] = []
        self._fit = Fit()
        self.all_columns = actions.action(self, "All Columns", self._fit_columns)
        self.all_columns.setCheckable(True)
        self.all_columns.setToolTip("Also show the columns that do not fit. Exports have them all")
        self.toolbar.addAction(self.all_columns)
        self._set_up(view)
        add = self._add_action
        add("Copy rows", "content-copy", self.copy)
        if session:
            add("Save as CSV…", "table-arrow-down", self.export)
            add("Save as LaTeX…", "code-braces", lambda: self.export("tex"))
            add(
                "Add to report",
                "file-document-plus-outline",
                lambda: session.add_to_report(self.table_in_view(), self.origin),
            )
        self.set_table(None)

    @property
    def table(self) -> Table | None:
        """What is shown, in its own order."""
        return None if self.model.table is _NOTHING else self.model.table

    def set_table(self, table: Table | None) -> None:
        """Show a table. One with the same columns as the last keeps their sorting and room."""
        table, header = table or _NOTHING, self.view.horizontalHeader()
        alike = list(table.columns) == list(self.model.table.columns) and bool(
            self.model.rowCount()
        )
        self.model.set_table(table)
        if not alike:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        elif header.sortIndicatorSection() >= 0:
            self.model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self._measure_columns(only_wider=alike)
        self._describe(table.title, table.note, bool(table.columns))
        self.readout.setText(f"{len(table.rows):,} rows" if len(table.rows) > 10 else "")

    def clear(self) -> None:
        self.set_table(None)

    def selected_rows(self) -> list[int]:
        """The selected rows' indices in the table, in the order shown."""
        chosen = np.zeros(len(self.model.order), bool)
        selection = self.view.selectionModel().selection()
        for stretch in map(selection.at, range(selection.count())):
            chosen[stretch.top() : stretch.bottom() + 1] = True
        return self.model.order[chosen].tolist()

    def select_row(self, row: int) -> None:
        """Select the table's row with this index, and bring it into view."""
        for shown in np.flatnonzero(self.model.order == row).tolist():
            self.view.setCurrentIndex(self.model.index(shown, 0))

    def table_in_view(self) -> Table:
        """The table as sorted, and as `for_output` leaves it."""
        table, order = self.model.table, self.model.order.tolist()
        clips = [table.clips[row] for row in order] if len(table.clips) else ()
        return self.for_output(replace(table, rows=[table.rows[row] for row in order], clips=clips))

    def copy(self) -> None:
        """Put the selected rows, or all of them, on the clipboard for a spreadsheet."""
        table, rows = self.model.table, self.selected_rows() or self.model.order.tolist()
        QGuiApplication.clipboard().setText(_tabbed(table, rows))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit_columns()
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.matches(QKeySequence.StandardKey.Copy):
                self.copy()
                return True
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._activate(self.view.currentIndex())
                return True
        return False

    def _set_up(self, view: QTableView) -> None:
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.setItemDelegate(_Shortener(view))
        view.setAlternatingRowColors(True)
        view.setObjectName("results")
        view.setModel(self.model)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.setTabKeyNavigation(False)
        view.verticalHeader().hide()
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 8)
        header = _Headings(Qt.Orientation.Horizontal, view)
        view.setHorizontalHeader(header)
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._sort)
        view.selectionModel().currentRowChanged.connect(self._row_changed)
        view.clicked.connect(self._clicked)
        view.installEventFilter(self)

    def _measure_columns(self, only_wider: bool) -> None:
        table, width = self.model.table, self.view.fontMetrics().horizontalAdvance
        sample = table.rows[:: len(table.rows) // _SAMPLED_ROWS + 1]
        checked = table.rows[:_CHECKED_ROWS]
        before, self._texts_px, self._idle = self._texts_px, [], []
        for at, column in enumerate(table.columns):
            cells = {row[at] for row in sample}
            longest = {cell for cell in cells if isinstance(cell, str)}  # letters differ in width
            longest.add(max(map(column.typeset, cells), key=len, default=""))
            least_px = max(width(self.room_for.get(column.heading, "")), only_wider and before[at])
            self._texts_px.append(max([least_px, *map(width, longest)]))
            if column.heading == "Channel" and all(
                row[at] in _NO_CHANNEL for row in chain(sample, checked)
            ):
                self._idle.append(at)
        places = {column.heading: at for at, column in enumerate(table.columns)}
        self._spare = [places[name] for name in self.spare if name in places]
        if not only_wider:
            self._fit = Fit()
        self._fit_columns()

    def _fit_columns(self) -> None:
        view, columns = self.view, self.model.table.columns
        room_px = view.contentsRect().width() - view.verticalScrollBar().sizeHint().width()
        width = view.fontMetrics().horizontalAdvance
        fit = fit_columns(columns, self._texts_px, self._idle, self._spare, room_px, width)
        self.all_columns.setVisible(not all(fit.widths_px))
        if self.all_columns.isChecked():
            fit = fit_columns(columns, self._texts_px, (), (), room_px, width)
        if fit != self._fit:  # or a column that the user has dragged would jump back
            self._fit = fit
            self.model.set_headings(fit.headings)
            for at, width_px in enumerate(fit.widths_px):
                view.setColumnHidden(at, not width_px)
                if width_px:
                    view.setColumnWidth(at, width_px)

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        selected = self.selected_rows()
        self.model.sort(column, order)
        if len(selected) == 1:
            with QSignalBlocker(self):
                self.select_row(selected[0])

    def _row_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self.row_selected.emit(int(self.model.order[index.row()]))

    def _clicked(self, index: QModelIndex) -> None:
        if not QGuiApplication.keyboardModifiers():  # Shift and Ctrl only extend the selection
            self._activate(index)

    def _activate(self, index: QModelIndex) -> None:
        clips = self.model.table.clips
        if index.isValid() and len(clips) and (clip := clips[self.model.order[index.row()]]):
            self.clip_activated.emit(clip)
            if self.session and self.opens_clips:
                self.session.open_clip(clip)

    def export(self, kind: str = "csv") -> None:
        """Ask for a "csv" or "tex" file, and write the table as it is sorted."""
        table = replace(self.table_in_view(), clips=())
        self._save_as(table.title, kind, lambda path: Call(save_table, table, path))


class _Shortener(QStyledItemDelegate):
    """A sentence loses its end, and a name its middle, since a take's number comes last."""

    def initStyleOption(self, option: Any, index: Any) -> None:
        super().initStyleOption(option, index)
        if not option.text.endswith("."):
            option.textElideMode = Qt.TextElideMode.ElideMiddle


class _Headings(QHeaderView):
    """Qt's own would ask the model about every row to see whether a whole column is selected."""

    def setSelectionModel(self, _: Any) -> None:
        return None


def _tabbed(table: Table, rows: list[int]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in ([column.heading for column in table.columns], *(table.rows[at] for at in rows)):
        writer.writerow(
            f"'{cell}"
            if isinstance(cell, str) and cell.startswith(FORMULA_STARTS)
            else column.show(cell)
            for column, cell in zip(table.columns, row, strict=True)
        )
    return text.getvalue()
