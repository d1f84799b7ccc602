"""The list of the library's clips, kept in step with the session's selection."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from workbench.core.clip import Clip
from workbench.dsp.series import runs
from workbench.gui.shell.library.rows import ICON_SIZE, RowPainter, Rows
from workbench.gui.state.arrangement import SORT_ORDERS, View, arrange
from workbench.gui.state.aside import MANY_CLIPS
from workbench.gui.state.session import Session
from workbench.gui.widgets.remembered import Remembered

FACTS_SETTLE_MS = 150
MOST_RANGES = 1000  # Qt takes seconds over a selection in many more pieces


class _Order(QObject):
    """The grouping and the order, for the project to remember. A filter would hide new imports."""

    edited = Signal()

    def __init__(self, listing: "Listing") -> None:
        super().__init__(listing)
        self._listing = listing

    def state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self._listing.view).items() if name != "words"}

    def set_state(self, state: Any) -> None:
        with suppress(msgspec.ValidationError):
            view = replace(msgspec.convert(state, View), words=self._listing.view.words)
            if view.sort_by in SORT_ORDERS and view != self._listing.view:
                self._listing.set_view(**vars(view))


class Listing(QTableView):
    """A click shows a clip in Inspect. A double click or Enter also goes there and plays it."""

    arranged = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.view = View()
        self._order = _Order(self)
        self.flag_counts: Counter[str] = Counter()
        self.rows = Rows(session)
        self._is_following = self._is_selecting = False
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._arrange)
        self.setModel(self.rows)
        self.setItemDelegate(RowPainter(self.rows))
        self.setAccessibleName("Library")
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(ICON_SIZE)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.selectionModel().selectionChanged.connect(self._user_selected)
        session.library_changed.connect(self.rearrange)
        session.facts_changed.connect(lambda: self._soon.start(FACTS_SETTLE_MS))
        session.selection_changed.connect(self._session_selected)
        session.clip_opened.connect(self._reveal)
        session.project_changed.connect(self.rows.is_open.clear)
        session.project_changed.connect(self.scrollToTop)
        Remembered(session, "Library", {"View": self._order}, self)

    @property
    def is_busy(self) -> bool:
        """Whether the rows have yet to be worked out again."""
        return self._soon.isActive()

    def set_view(self, **changes: Any) -> None:
        """Change the filter, grouping or order."""
        self.view = replace(self.view, **changes)
        if "group_by" in changes or "words" in changes:
            self.rows.is_open.clear()
        self.rearrange()
        if changes.keys() - {"words"}:
            self._order.edited.emit()

    def rearrange(self) -> None:
        """Work the rows out again: at once if they are few, else once for a run of changes."""
        if len(self._session.library.rows) < MANY_CLIPS:
            self._arrange()
        else:
            self._soon.start(0)

    def set_open(self, entries: Iterable[str | int], is_open: bool) -> None:
        """Open or close groups, by name, and the regions under recordings, by number."""
        current = self.currentIndex().row()
        heading = self.rows.rows[current] if current >= 0 else None
        self.rows.is_open.update(dict.fromkeys(entries, is_open))
        self._rebuild(heading)
        self._session_selected()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        fold = self._fold(self.indexAt(event.position().toPoint()).row())
        arrow_px = ICON_SIZE + (6 if isinstance(fold, str) else 14)
        if fold is not None and event.position().x() < arrow_px:
            self._toggle(fold)
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._activate(self.indexAt(event.position().toPoint()).row())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.currentIndex().row()
        fold = self._fold(row)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._activate(row)
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and fold is not None:
            self.set_open([fold], event.key() == Qt.Key.Key_Right)
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's search asks for every row's text. The filter does that job."""

    def _heading(self, row: int) -> str | None:
        entry = self.rows.rows[row] if row >= 0 else None
        return entry if isinstance(entry, str) else None

    def _fold(self, row: int) -> str | int | None:
        entry = self.rows.rows[row] if row >= 0 else None
        return entry if isinstance(entry, str) or entry in self.rows.folds else None

    def _toggle(self, fold: str | int) -> None:
        rows = self.rows
        is_closed = fold in rows.closed if isinstance(fold, str) else not rows.is_open.get(fold)
        self.set_open([fold], is_closed)

    def _activate(self, row: int) -> None:
        if clip := self.rows.clip(row):
            self._session.open_clip(clip)
        elif (heading := self._heading(row)) is not None:
            self._toggle(heading)

    def _reveal(self, clip: Clip) -> None:
        number = self.rows.library.numbers.get(clip, -1)
        if number in self.rows.rows and not self.hasFocus():
            self.scrollTo(self.rows.index(self.rows.rows.index(number)))
        self.viewport().update()

    def _arrange(self) -> None:
        library, view, rows = self._session.library, self.view, self.rows
        arrangement = arrange(library, self._session.facts, view)
        current = self.currentIndex().row()
        rows.library, rows.groups, rows.group_by = library, arrangement.groups, view.group_by
        rows.folds = arrangement.folds
        self._rebuild(rows.rows[current] if current >= 0 else None)
        self.flag_counts = arrangement.flag_counts
        self.arranged.emit()
        self._session_selected()

    def _rebuild(self, current: str | int | None) -> None:
        position = self.verticalScrollBar().value()
        if self.rows.rebuild():
            self.updateGeometries()
            self.verticalScrollBar().setValue(position)
            if current is not None and current in self.rows.rows:
                self.setAutoScroll(False)
                self.selectionModel().setCurrentIndex(
                    self.rows.index(self.rows.rows.index(current)),
                    QItemSelectionModel.SelectionFlag.NoUpdate,
                )
                self.setAutoScroll(True)
        self.viewport().update()

    def _session_selected(self) -> None:
        """Highlight the session's selection, and the headings of wholly selected groups."""
        if self._is_selecting or self.rows.library is not self._session.library:
            return
        selection, rows = self._session.selection, self.rows
        chosen: set[str | int | None] = set(map(rows.library.numbers.get, selection))
        if len(selection) > 1:
            chosen |= {name for name, members in rows.groups.items() if chosen.issuperset(members)}
        ranges = runs(np.array([entry in chosen for entry in rows.rows], bool))
        highlighted = QItemSelection()
        for first, stop in ranges[:MOST_RANGES].tolist():
            highlighted.select(rows.index(first), rows.index(stop - 1))
        self._is_following = True
        self.selectionModel().select(highlighted, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_following = False
        if len(ranges) > MOST_RANGES:
            self._user_selected()

    def _user_selected(self) -> None:
        if self._is_following:
            return
        rows, pieces = self.rows, self.selectionModel().selection()
        spans = sorted((pieces.at(n).top(), pieces.at(n).bottom()) for n in range(pieces.count()))
        # The rows may be a moment behind the library.
        clips = list(filter(None, map(self._session.library.rows.get, rows.numbers_in(spans))))
        self._is_selecting = True
        try:
            self._session.select(clips)
        finally:
            self._is_selecting = False
        if any(first == last and self._heading(first) is not None for first, last in spans):
            QTimer.singleShot(0, self, self._session_selected)
        elif len(clips) == 1 and clips[0] != self._session.current_clip:
            self._session.set_current_clip(clips[0])
