"""Completing names as they are typed."""

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QLineEdit


def completions(field: QLineEdit) -> QStringListModel:
    """The list, at first empty, from which the field completes its text in any letter case."""
    names = QStringListModel(field)
    completer = QCompleter(names, field)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    field.setCompleter(completer)
    return names
