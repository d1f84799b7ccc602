"""What the operator works with: the part's number, one button, and a verdict seen from afar."""

import time

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QGridLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QWidget,
)

from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.widgets import forms
from workbench.gui.widgets.plain import plain_tip

_ROLES = {"PASS": Role.GOOD, "FAIL": Role.BAD, "BACKGROUND": Role.WARNING, "INVALID": Role.MUTED}
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_BOUNCE_S = 0.1  # a scanner may end a code with both a return and a line feed
_REASON_CHARACTERS = 220


class PartField(QLineEdit):
    """Enter takes the number and selects it, so that another scan replaces it.

    Enter or Space then confirms it.
    """

    entered = Signal()
    confirmed = Signal()
    clock = staticmethod(time.monotonic)

    def __init__(self) -> None:
        super().__init__(placeholderText="Scan or type the part number")
        self.setAccessibleName("Part number")
        self.setStyleSheet("font-size: 15pt; padding: 6px 8px")
        self._entered_s: float | None = None
        self.textChanged.connect(self._forget)

    @property
    def is_entered(self) -> bool:
        return self._entered_s is not None

    def catch_scans(self, page: QWidget) -> None:
        """A scan must not be lost in a table, or choose another device, after a click there."""
        for widget in page.findChildren(QWidget):
            takes_keys = widget.focusPolicy() != Qt.FocusPolicy.NoFocus
            if takes_keys and not isinstance(widget, QLineEdit | QAbstractSpinBox):
                widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent)):
            return False
        is_command = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if is_command or not (event.text().strip() and event.text().isprintable()):
            return False
        self.setFocus()
        self.setText(event.text())
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_space = event.key() == Qt.Key.Key_Space and self.selectedText() == self.text()
        if self._entered_s is not None and (is_space or event.key() in _ENTER):
            is_meant = is_space or self.clock() > self._entered_s + _BOUNCE_S
            if is_meant and not event.isAutoRepeat():
                self.confirmed.emit()
        elif event.key() in _ENTER:
            if self.text().strip():
                self._entered_s = self.clock()
                self.selectAll()
                self.entered.emit()
        else:
            super().keyPressEvent(event)

    def _forget(self) -> None:
        self._entered_s = None


class Lamp(QWidget):
    """A large word on a tint, beside what it is about."""

    def __init__(self) -> None:
        super().__init__()
        self._role = Role.MUTED
        self.word, self.subject = QLabel(), forms.Elided("title")
        self.detail = forms.label()
        self.detail.setMinimumWidth(80)
        self.detail.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedHeight(5)
        policy = self.bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.bar.setSizePolicy(policy)
        grid = QGridLayout(self)
        grid.setContentsMargins(20, 8, 12, 4)
        grid.setHorizontalSpacing(20)
        grid.setVerticalSpacing(1)
        grid.addWidget(self.word, 0, 0, 3, 1)
        for row, widget in enumerate((self.subject, self.detail, self.bar)):
            grid.addWidget(widget, row, 1)
        grid.setColumnStretch(1, 1)
        theme.notifier.changed.connect(self._dress)

    def say(self, word: str, subject: str, detail: str, fraction: float | None = None) -> None:
        """With a `fraction`, it is of work in hand."""
        role = _ROLES.get(word, Role.MUTED if fraction is None else Role.ACCENT)
        self.word.setText(word)
        self.subject.setText(subject)
        is_long = len(detail) > _REASON_CHARACTERS
        self.detail.setText(f"{detail[:_REASON_CHARACTERS]}…" if is_long else detail)
        self.detail.setToolTip(plain_tip(detail))
        self.bar.setVisible(fraction is not None)
        self.bar.setValue(round(1000 * (fraction or 0)))
        if role != self._role or not self.word.styleSheet():
            self._role = role
            self._dress()

    def paintEvent(self, event: QPaintEvent) -> None:
        tint = QColor(theme.colour(self._role))
        with QPainter(self) as painter:
            painter.fillRect(0, 0, 6, self.height(), tint)
            tint.setAlpha(40)
            painter.fillRect(self.rect(), tint)

    def _dress(self) -> None:
        ink = theme.colour(self._role).name()
        self.word.setStyleSheet(f"font-size: 26pt; font-weight: 700; color: {ink}")
        self.update()
