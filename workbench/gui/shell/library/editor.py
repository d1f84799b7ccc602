"""The fields that describe the selected clips, all of them at once."""

import math
from operator import attrgetter

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from workbench.core.cells import is_doubtful, parse_number
from workbench.core.units import standard_unit
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.completion import completions

_TIPS = {
    "label": "The class that a model learns, such as a fault or a vehicle",
    "group": "What must stay on one side of a train and test split: a take, a part, a speaker",
    "condition": "How it was recorded, such as a speed, a road or a microphone",
    "fold": "Clips with the same fold are tested together in cross-validation",
    "channel": "The channel to analyse, by name or by number from 1. Every sensor when empty",
}
# What overrules the file: each field's name and tip.
_READING = {
    "rate_hz": ("Rate (Hz)", "Samples per second, in place of the file's"),
    "time_column": ("Time column", "A name, a number from 1, or none. “stamp [ms]” gives its unit"),
    "unit": ("Unit", "Of the sensors' stored values, such as Pa or g, in place of the file's"),
    "encoding": ("Encoding", "Of a text file, such as gbk or cp1251"),
}
_DEFAULTS = {"channel": "Every sensor"} | dict.fromkeys(_READING, "From the file")


class Field(QLineEdit):
    """One column of the selection. Enter or leaving the field applies it, and Escape does not."""

    def __init__(self, session: Session, column: str) -> None:
        super().__init__()
        self._session, self._column = session, column
        self._is_edited = False
        self._known = completions(self)
        self.textEdited.connect(self._note_edit)
        self.editingFinished.connect(self._apply)
        self.returnPressed.connect(self._apply)
        session.selection_changed.connect(self._selection_changed)
        self._follow()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self._column not in _DEFAULTS and event.reason() != Qt.FocusReason.PopupFocusReason:
            self._known.setStringList(self._session.values(self._column))
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._follow()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        # Once the text is applied, Undo is the project's and not this field's.
        is_override = event.type() == QEvent.Type.ShortcutOverride
        if is_override and _is_history_key(event) and not self._is_edited:
            return False
        return super().event(event)

    def _note_edit(self) -> None:
        self._is_edited = True

    def _selection_changed(self) -> None:
        """What is being typed outlasts another window's edit of the same clips."""
        place, now = attrgetter("path", "start_s"), self._session.selection
        if not self._is_edited or [*map(place, self._shown)] != [*map(place, now)]:
            self._follow()

    def _follow(self) -> None:
        selection = self._shown = self._session.selection
        values = set(map(attrgetter(self._column), selection))
        self._is_edited = False
        self.setEnabled(bool(selection))
        value = next(iter(values)) if len(values) == 1 else ""
        self.setText(f"{value:.10g}" if isinstance(value, float | int) else value or "")
        self.setCursorPosition(0)
        default = _DEFAULTS.get(self._column, "") if values else ""
        self.setPlaceholderText("Several" if len(values) > 1 else default)

    def _apply(self) -> None:
        if self._is_edited:
            self._is_edited = False
            if self._column in _READING:
                self._overrule(self.text().strip())
            else:
                values = {self._column: self.text().strip()}
                title = f"Set {self._column.title()}"
                self._session.edit_clips(self._session.selection, title, **values)
            self._follow()

    def _overrule(self, text: str) -> None:
        """How a file is read holds for all of it, whichever of its regions is selected."""
        session = self._session
        value: str | float | None = standard_unit(text) if self._column == "unit" else text
        if self._column == "rate_hz":
            value = parse_number(text) if text else None
            if text and (is_doubtful(text) or not 0 < (value or 0) < math.inf):
                session.notify(f"“{text}” is not a rate. Type one such as 48000.", "warning")
                return
        paths = {clip.path for clip in session.selection}
        clips = [clip for clip in session.recordings if clip.path in paths]
        session.edit_clips(clips, f"Set {_READING[self._column][0]}", **{self._column: value})


def _is_history_key(event: QEvent) -> bool:
    keys = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
    return isinstance(event, QKeyEvent) and any(event.matches(key) for key in keys)


class Editor(QWidget):
    """Label, group and condition, with fold and channel and how a file is read one fold deeper."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fields = {column: Field(session, column) for column in _TIPS}
        self.heading = forms.label(role="heading")
        form, more = forms.form_layout(), forms.Fold("Fold and channel")
        for place, (column, field) in enumerate(self.fields.items()):
            forms.add_row(form if place < 3 else more.form, column.title(), field, _TIPS[column])
        self.reading = {column: Field(session, column) for column in _READING}
        self.taken, self.how = forms.label(role="muted"), forms.Fold("How it is read")
        forms.add_row(self.how.form, "", self.taken)
        for column, (name, tip) in _READING.items():
            forms.add_row(self.how.form, name, self.reading[column], tip)
        for each in (form, more.form, self.how.form):
            each.setVerticalSpacing(4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.heading)
        layout.addLayout(form)
        layout.addWidget(more)
        layout.addWidget(self.how)
        session.facts_changed.connect(self._follow)
        session.selection_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        count = len(self._session.selection)
        self.heading.setText(f"{count:,} selected" if count else "Select rows to describe them")
        facts = self._session.facts.get(self._session.selection[0].path) if count == 1 else None
        self.taken.setText((facts.problem or facts.note) if facts else "")
        self.taken.setVisible(bool(self.taken.text()))
