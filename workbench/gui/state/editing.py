"""Storing an edit of the library, beside those of other windows, and taking it back."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QUndoCommand

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.project.library import Change, Library
from workbench.project.store import OVERTAKEN, Overtaken, read_as

if TYPE_CHECKING:
    from workbench.gui.state.session import Session

LARGE_EDIT = 500  # clips
_TRIES = 3  # of an edit, while another window keeps writing


class Editing:
    """The work behind `session.edit`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.former: dict[Clip, int] = {}  # the rows of clips that another window has changed

    def edit(
        self,
        text: str,
        add: Sequence[Clip],
        swap: Sequence[tuple[Clip, Clip]],
        remove: Sequence[Clip],
    ) -> None:
        """Store an edit and add it to Undo, or raise InputError."""
        for tries_left in reversed(range(_TRIES)):
            self._session.catch_up()
            if change := self._change_of(add, swap, remove):
                try:
                    self._apply(change)
                except Overtaken:
                    if tries_left:
                        continue
                    raise
                steps = partial(self._apply, change), partial(self._apply, change.reversed())
                self._session.record(text, *steps)
            return

    def follow(self, after: Library) -> None:
        """Keep the selection and the current clip on their rows, in a library about to be shown."""
        session, before = self._session, self._session.library
        rows = (after.rows.get(before.numbers.get(clip, -1)) for clip in session.selection)
        session.selection = session.sized(
            len(session.selection) // 20, lambda: tuple(filter(None, rows))
        )
        if (shown := session.current_clip) in before.numbers:
            session.current_clip = after.rows.get(before.numbers[shown], shown)

    def announce_readings(self, change: Change) -> None:
        """A recording that is read in another way outdates results, whether labelled or not."""
        session = self._session
        pairs = session.sized(len(change), change.reread)
        if any(read_as(old) != read_as(replace(new, channel=old.channel)) for old, new in pairs):
            session.files_changed.emit()
        elif pairs:
            session.calibration_changed.emit()

    def _change_of(
        self, add: Sequence[Clip], swap: Sequence[tuple[Clip, Clip]], remove: Sequence[Clip]
    ) -> Change:
        library = self._session.library
        # Numbers from the clock keep the order of adding, and differ between two windows.
        first = max(time.time_ns(), max(library.rows, default=0) + 1)
        size = len(add) + len(swap) + len(remove)
        if size <= LARGE_EDIT:
            whole = (c for c in (*remove, *(old for old, _ in swap)) if c.start_s is None)
            size += sum(len(library.by_path.get(clip.path, ())) for clip in whole)

        def work() -> Change:
            caught_up = library.rebased(swap, remove, self.former)
            if caught_up is None:
                raise InputError(OVERTAKEN)
            pairs, gone = caught_up
            return library.change(
                library.removing(gone), library.editing(pairs), library.adding(add), first
            )

        return self._session.sized(size, work)

    def _apply(self, change: Change) -> None:
        session = self._session
        before, selection = session.library, session.selection

        def work() -> Library:
            after = before.changed(change)
            session.store.apply(change)
            return after

        after = session.sized(len(change), work)
        self.follow(after)
        session.library = after
        session.update_classes()
        session.library_changed.emit()
        if session.selection != selection:
            session.selection_changed.emit()
        self.announce_readings(change)


class Step(QUndoCommand):
    """An edit that has already been made once."""

    def __init__(
        self, text: str, session: Session, redo: Callable[[], None], undo: Callable[[], None]
    ) -> None:
        super().__init__(text)
        self._session, self._redo, self._undo = session, redo, undo
        self._is_pushed = False

    def redo(self) -> None:
        if self._is_pushed:  # Qt also calls this as the step is pushed
            self._run(self._redo)
        self._is_pushed = True

    def undo(self) -> None:
        self._run(self._undo)

    def _run(self, action: Callable[[], None]) -> None:
        if not self._session.attempt(action):  # the history no longer fits the project
            QTimer.singleShot(0, self._session.undo_stack, self._session.undo_stack.clear)
