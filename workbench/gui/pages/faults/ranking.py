"""The list of faults, worst first, with what is set apart under them."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QItemSelectionModel, QSignalBlocker, QSize, Signal
from PySide6.QtGui import QFont, QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from workbench.core.table import Table
from workbench.drawing.spec import Role
from workbench.engine.faults.result import Mark
from workbench.gui import theme
from workbench.gui.pages.faults.jobs import Row
from workbench.gui.state.session import Session
from workbench.gui.widgets.table_view import TableView
from workbench.plots.fault_verdicts import VERDICT_ROLES
from workbench.plots.faults import colour_of

_SPARE = ("Time (%)", "Nearest", "Loudness", "Level")  # how their headings begin


class Ranking(TableView):
    """A fault is known by its events, so it stays chosen when an edit moves it in the list."""

    chosen_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.rows: Sequence[Row] = ()
        self.opens_clips = False
        self.room_for = {"No.": "n" * 5, "Verdict": "UNTESTED" + "n" * 2}
        self.view.setItemDelegate(_Dresser(self))
        self.view.setIconSize(QSize(14, 14))
        self.view.setAccessibleName("Faults")
        self.view.selectionModel().selectionChanged.connect(lambda: self.chosen_changed.emit())

    @property
    def chosen(self) -> list[Row]:
        return [self.rows[at] for at in self.selected_rows()]

    def marks(self) -> list[Mark]:
        """An event of each chosen row."""
        return [row.fault.occurrences[0].mark for row in self.chosen]

    def holding(self, marks: Sequence[Mark]) -> list[int]:
        """The rows that have any of these events."""
        places = {e.mark: at for at, row in enumerate(self.rows) for e in row.fault.occurrences}
        return list(dict.fromkeys(places[mark] for mark in marks if mark in places))

    def show_rows(self, rows: Sequence[Row], table: Table | None) -> None:
        marks = self.marks()
        with QSignalBlocker(self):
            self.view.clearSelection()
            self.rows = rows
            headings = [column.heading for column in table.columns] if table else []
            self.spare = [each for start in _SPARE for each in headings if each.startswith(start)]
            self.set_table(table)
            self.choose(next(iter(self.holding(marks)), 0))
        self.chosen_changed.emit()

    def height_for(self, rows: int) -> int:
        """The height in which this many rows show."""
        view = self.view
        around_px = self.toolbar.sizeHint().height() + 2 * view.frameWidth() + 4
        heading_px = view.horizontalHeader().sizeHint().height()
        return around_px + heading_px + rows * view.verticalHeader().defaultSectionSize()

    def choose(self, row: int) -> None:
        flags = QItemSelectionModel.SelectionFlag
        if row in (order := self.model.order.tolist()):
            index = self.model.index(order.index(row), 0)
            self.view.selectionModel().setCurrentIndex(index, flags.ClearAndSelect | flags.Rows)

    def clear(self) -> None:
        self.show_rows((), None)


class _Dresser(QStyledItemDelegate):
    """A fault has its colour of the figures, a verdict its own, and the rest is grey."""

    def __init__(self, ranking: Ranking) -> None:
        super().__init__(ranking)
        self._ranking = ranking

    def initStyleOption(self, option: Any, index: Any) -> None:
        super().initStyleOption(option, index)
        model = self._ranking.model
        row, ink = self._ranking.rows[model.order[index.row()]], None
        if not row.number:
            ink = Role.MUTED
        elif index.column() == 0:
            option.features |= QStyleOptionViewItem.ViewItemFeature.HasDecoration
            option.icon = theme.icon("circle", colour_of(row.number))
        elif row.verdict and model.table.columns[index.column()].heading == "Verdict":
            ink = VERDICT_ROLES[row.verdict.verdict]
            option.font.setWeight(QFont.Weight.DemiBold)
        for role in (QPalette.ColorRole.Text, QPalette.ColorRole.HighlightedText) if ink else ():
            option.palette.setColor(role, theme.colour(ink or Role.INK))
