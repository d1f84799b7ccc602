"""Choosing the drives to search, and those that were made after the fix."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton

from workbench.core.clip import Clip
from workbench.core.wording import counted
from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.state.arrangement import duration_s
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.plain import plain_tip

BEFORE, AFTER = 0, 1
DRIVE_S = 20.0  # a shorter recording is taken for a take, unless there is nothing else
_LISTED = 25
_AFTER = re.compile(r"(?<![a-z])(after|fixed|repaired)(?![a-z])")


def likely_drives(session: Session) -> list[Clip]:
    """The long recordings, or else all. Of those, the unlabelled ones if there are any."""
    every = session.readable(session.recordings)
    long = [clip for clip in every if duration_s(clip, session.facts.get(clip.path)) >= DRIVE_S]
    return [clip for clip in long or every if not clip.label] or long or every


def sides_by_name(drives: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """A drive is after the fix if its name says so, or else its label, condition or folder."""
    for said in (lambda c: c.name, lambda c: f"{c.label} {c.condition} {c.path.parent.name}"):
        sides: tuple[list[Clip], list[Clip]] = ([], [])
        for clip in drives:
            sides[bool(_AFTER.search(said(clip).casefold()))].append(clip)
        if all(sides):
            return sides
    return list(drives), []


class Drives(QObject):
    """Both sides follow the library until the user chooses. The project remembers the choice."""

    edited = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._chosen: list[list[int]] | None = None  # the library's rows, on each side
        self.buttons = [_Chooser(), _Chooser()]
        for side, button in enumerate(self.buttons):
            button.menu().aboutToShow.connect(partial(self._fill_menu, side))

    def sides(self) -> tuple[list[Clip], list[Clip]]:
        """The drives before the fix, or the only ones, and those after it."""
        rows = self._session.library.whole
        before, after = ([rows[n] for n in side if n in rows] for side in self._chosen or ([], []))
        if before or after:
            return before, after
        likely = likely_drives(self._session)
        return sides_by_name(likely) if len(likely) <= _LISTED else ([], [])  # a corpus

    def choose(self, before: Sequence[Clip], after: Sequence[Clip]) -> None:
        """Choose recordings of the library, or the recordings that regions are in."""
        library = self._session.library
        self._chosen = [
            [library.numbers[c] for c in dict.fromkeys(map(library.recording_of, side)) if c]
            for side in (before, after)
        ]
        self.refresh()
        self.edited.emit()

    def state(self) -> list[list[int]] | None:
        return self._chosen

    def set_state(self, state: Any) -> None:
        is_pair = isinstance(state, list) and len(state) == 2
        self._chosen = [[n for n in s if isinstance(n, int)] for s in state] if is_pair else None
        self.refresh()

    def refresh(self) -> None:
        for button, clips in zip(self.buttons, self.sides(), strict=True):
            button.show_clips(clips)

    def _fill_menu(self, side: int) -> None:
        session, menu, own = self._session, self.buttons[side].menu(), self.sides()[side]
        menu.clear()
        for clip in [*dict.fromkeys([*likely_drives(session)[:_LISTED], *own[:_LISTED]])]:
            entry = menu.addAction(clip.name.replace("&", "&&"))
            entry.setCheckable(True)
            entry.setChecked(clip in own)
            toggled = [c for c in own if c != clip] if entry.isChecked() else [*own, clip]
            entry.triggered.connect(partial(self._set, side, toggled))
        menu.addSeparator()
        selected = partial(self._set, side, session.selection)
        menu.addAction("Those Selected in the Library", selected).setEnabled(
            bool(session.selection)
        )
        if side == AFTER:
            menu.addAction("None", partial(self._set, side, ()))

    def _set(self, side: int, clips: Sequence[Clip], *_: object) -> None:
        """A drive is on one side only."""
        paths = {clip.path for clip in clips}
        other = [clip for clip in self.sides()[1 - side] if clip.path not in paths]
        self.choose(*((clips, other) if side == BEFORE else (other, clips)))


class _Chooser(QPushButton):
    def __init__(self) -> None:
        super().__init__()
        self.setMenu(QMenu(self))
        self.setStyleSheet("QPushButton::menu-indicator { image: none; }")
        self.names, arrow = forms.Elided(""), forms.label()
        arrow.setPixmap(theme.icon("chevron-down", Role.MUTED).pixmap(16, 16))
        row = QHBoxLayout(self)
        row.setContentsMargins(7, 0, 3, 0)
        row.addWidget(self.names, 1)
        row.addWidget(arrow, 0, Qt.AlignmentFlag.AlignVCenter)

    def show_clips(self, clips: Sequence[Clip]) -> None:
        names = [clip.name for clip in clips[:_LISTED]]
        self.names.setText(counted(len(clips), "drive") if names[1:] else "".join(names) or "None")
        self.names.setToolTip(plain_tip("\n".join(names)))
