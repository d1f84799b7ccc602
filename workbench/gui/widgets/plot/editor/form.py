"""Controls that each stand for one thing in the edits."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QDoubleSpinBox,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSpinBox,
    QToolButton,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from workbench.core.cells import is_doubtful, parse_number
from workbench.gui.widgets import actions, forms
from workbench.gui.widgets.plot.editor.draft import Draft, Key

W = TypeVar("W", bound=QWidget)

_NAME = Qt.ItemDataRole.UserRole


class Form(QWidget):
    """Override `key` to say where a field is kept, and `usual` for its value without an edit."""

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
        self.fields: dict[str, Any] = {}
        self.rows = forms.form_layout()
        column = QVBoxLayout(self)
        column.addLayout(self.rows)
        column.addStretch(1)
        draft.changed.connect(self.follow)

    def key(self, field: str) -> Key:
        return (field,)

    def usual(self, field: str) -> Any:
        return None

    def add(self, field: str, caption: str, widget: W, tip: str = "") -> W:
        self.fields[field] = widget
        forms.add_row(self.rows, caption, widget, tip)
        _, _, edited = _parts(widget)
        edited.connect(lambda *_: self._edited(field))
        return widget

    def add_heading(self, text: str) -> None:
        heading = forms.label(text, "heading")
        heading.setContentsMargins(0, 8 * bool(self.rows.rowCount()), 0, 0)
        self.rows.addRow(heading)

    def show_only(self, shown: Mapping[str, object]) -> None:
        """Show or hide these fields."""
        for field, is_shown in shown.items():
            self.rows.setRowVisible(self.fields[field], bool(is_shown))

    def follow(self) -> None:
        """Show the edits as they are now."""
        for field, widget in self.fields.items():
            value = self.draft.get(self.key(field))
            value = self.usual(field) if value is None else value
            get, put, _ = _parts(widget)
            if get() != value:  # or the cursor of a line that is being typed would jump
                with QSignalBlocker(widget):
                    put(value)

    def store(self, field: str, value: Any, gesture: object) -> None:
        self.draft.set(self.key(field), value, gesture)

    def _edited(self, field: str) -> None:
        widget = self.fields[field]
        value = _parts(widget)[0]()
        gesture = self.key(field) if isinstance(widget, QLineEdit) else None
        self.store(field, None if value == self.usual(field) else value, gesture)


def _parts(widget: Any) -> tuple[Callable[[], Any], Callable[[Any], Any], Any]:
    """How a control is read and set, and the signal of an edit."""
    if hasattr(widget, "set_value"):
        return widget.value, widget.set_value, widget.changed
    if isinstance(widget, QCheckBox):
        return widget.isChecked, lambda on: widget.setChecked(bool(on)), widget.toggled
    if isinstance(widget, QSpinBox | QDoubleSpinBox):

        def value() -> float | None:
            is_unset = widget.specialValueText() and widget.value() == widget.minimum()
            return None if is_unset else widget.value()

        return value, lambda new: widget.setValue(new or widget.minimum()), widget.valueChanged  # type: ignore[arg-type]

    def put(text: str | None) -> None:
        widget.setText(text or "")
        widget.setCursorPosition(0)

    return widget.text, put, widget.textEdited


class Limit(QLineEdit):
    """A typed number, as 0.5, 0,5, 2k or 1e-3. Empty is automatic. Other text is taken back."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__(placeholderText="Automatic")
        self._value: float | None = None
        self.editingFinished.connect(self._read)

    def value(self) -> float | None:
        return self._value

    def set_value(self, value: float | None) -> None:
        self._value = value
        self.setText("" if value is None else f"{value:.7g}")

    def _read(self) -> None:
        if not self.isModified():
            return
        text = self.text().strip()
        value = parse_number(text.replace("k", "e3")) if text else None
        if text and (value is None or ("," in text and is_doubtful(text))):
            cause = "That is no clear number. Write it as 2000, 2k or 2.5."
            QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), cause, self)
            value = self._value
        self.set_value(value if abs(value or 0) < 1e100 else self._value)
        self.changed.emit()


class ColourButton(QPushButton):
    """Shows a colour, and asks for another."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__(autoDefault=False)
        self.setIconSize(forms.ICON_BESIDE_TEXT)
        self.clicked.connect(self._ask)

    def value(self) -> str:
        return self.text()

    def set_value(self, rgb: str | None) -> None:
        self.setText(rgb or "")
        self.setIcon(swatch(rgb or "#ffffff"))

    def _ask(self) -> None:
        colour = QColorDialog.getColor(QColor(self.text()), self, "Colour")
        if colour.isValid():
            self.set_value(colour.name())
            self.changed.emit()


def swatch(rgb: str) -> QIcon:
    patch = QPixmap(14, 14)
    patch.fill(QColor(rgb))
    icon = QIcon(patch)
    icon.addPixmap(patch, QIcon.Mode.Selected)
    return icon


class Names(QWidget):
    """A list of names to tick, and if `ordered` to drag or move into an order."""

    chosen = Signal()
    ticked = Signal(list, bool)  # one name, or all that are selected along with it
    moved = Signal(list)

    def __init__(self, subject: str, ordered: bool = True) -> None:
        super().__init__()
        self.list = QListWidget()
        self.list.setAccessibleName(subject)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedHeight(7 * (self.fontMetrics().height() + 4))
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.currentRowChanged.connect(lambda _: self.chosen.emit())
        self.list.itemChanged.connect(self._tick)
        row, buttons = QHBoxLayout(self), QVBoxLayout()
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.list)
        if ordered:
            self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
            # Later, as a drop is still using the rows.
            self.list.model().rowsMoved.connect(
                lambda: QTimer.singleShot(0, self, lambda: self.moved.emit(self.names()))
            )
            for way, step in (("Up", -1), ("Down", 1)):
                move = actions.bind(
                    self,
                    f"Move {way}",
                    f"Alt+{way}",
                    partial(self._move, step),
                    f"arrow-{way.lower()}",
                )
                buttons.addWidget(button := QToolButton(autoRaise=True))
                button.setDefaultAction(move)
            buttons.addStretch()
            row.addLayout(buttons)

    @property
    def current(self) -> str:
        item = self.list.currentItem()
        return str(item.data(_NAME)) if item else ""

    def names(self) -> list[str]:
        return [self.list.item(row).data(_NAME) for row in range(self.list.count())]

    def fill(self, rows: Mapping[str, tuple[str, bool]], colours: Sequence[str] = ()) -> None:
        """Show each name's text and tick, and keep the choice."""
        with QSignalBlocker(self.list):
            if list(rows) != self.names():
                current = self.current
                self.list.clear()
                for name in rows:
                    QListWidgetItem(self.list).setData(_NAME, name)
                self.list.setCurrentRow(list(rows).index(current) if current in rows else 0)
            for place, (text, is_ticked) in enumerate(rows.values()):
                item = self.list.item(place)
                item.setText(text)
                item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
                if colours:
                    item.setIcon(swatch(colours[place]))

    def _tick(self, item: QListWidgetItem) -> None:
        items = self.list.selectedItems() if item.isSelected() else [item]
        self.ticked.emit(
            [each.data(_NAME) for each in items], item.checkState() == Qt.CheckState.Checked
        )

    def _move(self, step: int) -> None:
        names, row = self.names(), self.list.currentRow()
        if row >= 0 and 0 <= row + step < len(names):
            names.insert(row + step, names.pop(row))
            self.moved.emit(names)
