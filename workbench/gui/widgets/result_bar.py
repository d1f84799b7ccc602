"""The strip above a page that lists its kept results."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from PySide6.QtCore import QDateTime, QLocale, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QMenu, QToolButton, QWidget

from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.widgets import forms
from workbench.gui.widgets.plain import plain_tip
from workbench.project.kept import Kept

_LONGEST_NAME = 120


class ResultBar(QWidget):
    """It only asks: its page opens, renames, compares and deletes. Results go by their keys."""

    chosen = Signal(str)
    renamed = Signal(str)  # the new name of the present one
    deleted = Signal()
    compared = Signal(list)  # with the present one; none to stop comparing

    def __init__(self) -> None:
        super().__init__()
        self.choice = forms.ElidedBox(placeholderText="Choose a kept result", maxVisibleItems=20)
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.choice.setMinimumContentsLength(12)
        self.choice.activated.connect(lambda at: self.chosen.emit(self.choice.itemData(at)))
        self.name = QLineEdit(maxLength=_LONGEST_NAME)
        self.name.editingFinished.connect(self._finish_renaming)
        self.name.hide()
        self._made = forms.Elided("muted")
        self.others = QMenu(self)
        self.others.triggered.connect(lambda _: self.compared.emit(self._ticked()))
        self._buttons = (
            _button("Rename", "pencil-outline", "Rename this result", self._start_renaming),
            _button("Compare", "layers-outline", "Overlay other kept results on this one"),
            _button("Delete", "delete-outline", "Delete this result", self.deleted.emit),
        )
        self._buttons[1].setMenu(self.others)
        self._buttons[1].setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 2, 4, 2)
        layout.addWidget(forms.label("Result"))
        for widget, stretch in ((self.choice, 5), (self.name, 5), (self._made, 2)):
            layout.addWidget(widget, stretch)
        for button in self._buttons:
            layout.addWidget(button)
        self.hide()

    def show_results(
        self, results: Sequence[Kept], present: str, stale: Mapping[str, str], others: Sequence[str]
    ) -> None:
        """`stale` has the reason of each that is out of date. `others` are being compared."""
        own = next((each for each in results if each.key == present), None)
        self.others.clear()
        with QSignalBlocker(self.choice):
            self.choice.clear()
            for at, each in enumerate(results):
                reason = stale.get(each.key)
                icon = theme.icon("alert-outline", Role.WARNING) if reason else QIcon()
                self.choice.addItem(icon, each.name, each.key)
                tip = plain_tip("\n".join(filter(None, [each.name, _made(each), reason])))
                self.choice.setItemData(at, tip, Qt.ItemDataRole.ToolTipRole)
                if own and each is not own and each.analysis == own.analysis:
                    text = each.name.replace("&", "&&") + " (out of date)" * bool(reason)
                    action = self.others.addAction(text)
                    action.setCheckable(True)
                    action.setChecked(each.key in others)
                    action.setData(each.key)
            self.choice.setCurrentIndex(self.choice.findData(present))
        self._made.setText(_made(own) if own else "")
        for button in self._buttons:
            button.setEnabled(own is not None)
        self._buttons[1].setEnabled(not self.others.isEmpty())
        self.setVisible(bool(results))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.name.isVisible():
            self.name.clear()
            self._finish_renaming()
        else:
            super().keyPressEvent(event)

    def _ticked(self) -> list[str]:
        return [each.data() for each in self.others.actions() if each.isChecked()]

    def _start_renaming(self) -> None:
        self.name.setText(self.choice.currentText())
        self.name.show()
        self.name.setFocus()
        self.name.selectAll()
        self.choice.hide()

    def _finish_renaming(self) -> None:
        if self.choice.isHidden():  # hiding the field finishes its editing a second time
            self.choice.show()
            self.choice.setFocus()
            self.name.hide()
            self.renamed.emit(self.name.text())


def _made(about: Kept) -> str:
    with suppress(ValueError, OverflowError, OSError):
        moment = QDateTime.fromSecsSinceEpoch(int(datetime.fromisoformat(about.made).timestamp()))
        return QLocale().toString(moment, "d MMM yyyy, HH:mm")
    return ""


def _button(text: str, icon: str, tip: str, run: Callable[[], Any] | None = None) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.setIcon(theme.icon(icon))
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if run:
        button.clicked.connect(lambda: run())
    return button
