"""The fields that describe the selected clips, all of them at once."""

from operator import attrgetter

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from workbench.gui import forms
from workbench.gui.completion import completions
from workbench.gui.session import Session

MOST_COMPARED = 20_000  # clips; looking through more would stall the window
_TIPS = {
    "label": "The class that a model learns, such as a fault or a vehicle",
    "group": "What must stay on one side of a train and test split: a take, a part, a speaker",
    "condition": "How it was recorded, such as a speed, a road or a microphone",
    "fold": "Clips with the same fold are tested together in cross-validation",
    "channel": "The channel to analyse, by name or by number from 1. The loudest when empty",
}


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
        session.selection_changed.connect(self._follow)
        self._follow()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self._column != "channel" and event.reason() != Qt.FocusReason.PopupFocusReason:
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

    def _follow(self) -> None:
        selection = self._session.selection
        is_huge = len(selection) > MOST_COMPARED
        values = set() if is_huge else set(map(attrgetter(self._column), selection))
        self._is_edited = False
        self.setEnabled(bool(selection))
        self.setText(next(iter(values)) if len(values) == 1 else "")
        self.setCursorPosition(0)
        default = "Loudest" if self._column == "channel" and values else ""
        self.setPlaceholderText(
            "Set for all" if is_huge else "Several" if len(values) > 1 else default
        )

    def _apply(self) -> None:
        if self._is_edited:
            self._is_edited = False
            values = {self._column: self.text().strip()}
            self._session.edit_clips(
                self._session.selection, f"Set {self._column.title()}", **values
            )
            self._follow()


def _is_history_key(event: QEvent) -> bool:
    keys = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
    return isinstance(event, QKeyEvent) and any(event.matches(key) for key in keys)


class Editor(QWidget):
    """Label, group and condition, with fold and channel one fold deeper."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fields = {column: Field(session, column) for column in _TIPS}
        self.heading = forms.label(role="heading")
        form, more = forms.form_layout(), forms.Fold("Fold and channel")
        for place, (column, field) in enumerate(self.fields.items()):
            forms.add_row(form if place < 3 else more.form, column.title(), field, _TIPS[column])
        for each in (form, more.form):
            each.setVerticalSpacing(4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.heading)
        layout.addLayout(form)
        layout.addWidget(more)
        session.selection_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        count = len(self._session.selection)
        self.heading.setText(f"{count:,} selected" if count else "Select rows to describe them")
