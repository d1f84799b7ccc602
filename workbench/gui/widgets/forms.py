"""Small controls that the pages share. Those that take a session keep themselves up to date."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSpinBox,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QWidget,
)

from workbench.audio.formats import is_recording
from workbench.core.replacing import allow, was_written
from workbench.core.text import CODE_PAGES
from workbench.gui.settings import settings
from workbench.gui.state.session import Session
from workbench.gui.theme import icon
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plain import plain_tip

Options = Iterable[str] | Mapping[str, Any]

ICON_BESIDE_TEXT = QSize(24, 16)  # wide, since a style sheet leaves no gap before the text


def label(text: str = "", role: str = "") -> QLabel:
    """Wrapping plain text. `role` is "heading", "title", "muted", "warning" or "error"."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setProperty("role", role)
    return widget


class Elided(QLabel):
    """A line of plain text that is shortened to the room that it gets."""

    def __init__(self, role: str, side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        self.setMinimumWidth(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        rect = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, rect.width())
        with QPainter(self) as painter:
            painter.drawText(rect, self.alignment(), text)


def button(
    text: str, action: Callable[[], Any], icon_name: str = "", tip: str = "", primary: bool = False
) -> QPushButton:
    """A button that calls `action()`."""
    widget = QPushButton(text.replace("&", "&&"))
    widget.clicked.connect(lambda: action())
    widget.setToolTip(plain_tip(tip))
    widget.setProperty("primary", primary)
    if icon_name:
        widget.setIcon(icon(icon_name))
        widget.setIconSize(ICON_BESIDE_TEXT)
    return widget


def row(*widgets: QWidget) -> QWidget:
    """Widgets side by side."""
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return holder


def number(
    value: float, low: float, high: float, unit: str = "", decimals: int = 1
) -> QDoubleSpinBox:
    """A box for a number. `valueChanged` fires when typing ends."""
    box = QDoubleSpinBox(decimals=decimals, minimum=low, maximum=high)
    box.setKeyboardTracking(False)
    box.setValue(value)
    box.setSuffix(f" {unit}" if unit else "")
    return box


def integer(value: int, low: int, high: int, unit: str = "") -> QSpinBox:
    """A box for a whole number. `valueChanged` fires when typing ends."""
    box = QSpinBox(minimum=low, maximum=high)
    box.setKeyboardTracking(False)
    box.setValue(value)
    box.setSuffix(f" {unit}" if unit else "")
    return box


class ElidedBox(QComboBox):
    """A drop-down list that ends a long text with an ellipsis, where Qt would cut a letter."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.currentIndex() < 0:  # Qt draws the placeholder
            super().paintEvent(event)
            return
        option: Any = QStyleOptionComboBox()
        self.initStyleOption(option)
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room_px = self.style().subControlRect(box, option, field, self).width()
        room_px -= 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, room_px
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


class Choice(ElidedBox):
    """A choice of texts, or of {text: value}. `changed` fires when `value()` does."""

    changed = Signal()

    def __init__(self, options: Options = (), value: Any = None) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self._options: dict[str, Any] = {}
        self.wanted: str | None = None  # a text to choose as soon as it is offered
        self.is_refilling = False
        self.set_options(options)
        self.set_value(value)
        self.currentIndexChanged.connect(self._drop_wish)
        self.currentIndexChanged.connect(self.changed)

    def want(self, text: str) -> None:
        """Choose a text as the user would, now or as soon as it is offered."""
        if text in self._options:
            self.setCurrentIndex(list(self._options).index(text))
            self.activated.emit(self.currentIndex())
        else:
            self.wanted = text

    def _drop_wish(self) -> None:
        self.wanted = None

    def value(self) -> Any:
        """The chosen value, or None when there are no options."""
        return self._options.get(self.currentText())

    def set_value(self, value: Any) -> None:
        """Choose a value, if it is among the options."""
        values = list(self._options.values())
        if value in values:
            self.setCurrentIndex(values.index(value))

    def set_options(self, options: Options) -> None:
        """Replace the options, and keep the choice if it is still there."""
        options = dict(options) if isinstance(options, Mapping) else {o: o for o in options}
        if list(options.items()) == list(self._options.items()):
            return
        before = self._options.get(self.currentText())
        blocked = self.blockSignals(True)
        self._options = options
        self.clear()
        self.addItems(list(options))
        is_granted = self.wanted in options
        self.set_value(options[self.wanted or ""] if is_granted else before)
        self.blockSignals(blocked)
        self.is_refilling = True
        try:
            if is_granted:
                self.wanted = None
                self.activated.emit(self.currentIndex())
            if self._options.get(self.currentText()) != before:
                self.changed.emit()
        finally:
            self.is_refilling = False


class LibraryChoice(Choice):
    """A choice whose options come from the library."""

    def __init__(self, session: Session, options: Callable[[], Options]) -> None:
        super().__init__(options())
        self._source = options
        session.library_changed.connect(self.refill)

    def refill(self) -> None:
        """Offer the options as they are now."""
        self.set_options(self._source())


def column_choice(session: Session, value: str = "label") -> LibraryChoice:
    """A choice of the library's columns: label, group, condition, fold and a manifest's own."""
    choice = LibraryChoice(session, session.columns)
    choice.set_value(value)
    return choice


def value_choice(session: Session, column: str | Choice, everything: str = "") -> LibraryChoice:
    """A choice of a column's values. `everything` names a first option, whose value is ""."""

    def options() -> dict[str, str]:
        values = session.values(column if isinstance(column, str) else column.value() or "label")
        return ({everything: ""} if everything else {}) | {value: value for value in values}

    choice = LibraryChoice(session, options)
    if isinstance(column, Choice):
        column.changed.connect(choice.refill)
    return choice


class ModelChoice(Choice):
    """The project's models. Choosing one makes it the current model everywhere."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setPlaceholderText("No model yet")
        self._follow()
        session.model_changed.connect(self._follow)
        self.textActivated.connect(session.models.choose)

    def _follow(self) -> None:
        self.set_options(self._session.models.names())
        self.set_value(self._session.models.current_name)


def form_layout(parent: QWidget | None = None) -> QFormLayout:
    """A form for a narrow column: a field too wide to stand beside its name goes under it."""
    form = QFormLayout(parent)
    form.setContentsMargins(0, 0, 0, 0)
    form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


def add_row(form: QFormLayout, name: str, widget: QWidget, tip: str = "") -> None:
    """Add a field with a tooltip on it and on its name. Without a name it takes the whole row."""
    if tip:
        widget.setToolTip(plain_tip(tip))
    if not name:
        form.addRow(widget)
        return
    caption = label(name)
    caption.setWordWrap(False)
    caption.setMinimumHeight(min(widget.sizeHint().height(), caption.fontMetrics().height() + 12))
    caption.setToolTip(widget.toolTip())
    widget.setAccessibleName(name)
    form.addRow(caption, widget)


class Fold(QWidget):
    """A heading that opens to show its `form`."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.toggle = QToolButton(autoRaise=True)
        self.toggle.setText(title)
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._body = QWidget()
        self.toggle.clicked.connect(lambda: self.set_open(self._body.isHidden()))
        self.form = form_layout(self._body)
        layout = tight_column(self)
        layout.addWidget(self.toggle)
        layout.addWidget(self._body)
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        """Show or hide the form."""
        self._body.setVisible(is_open)
        self.toggle.setIcon(icon("chevron-down" if is_open else "chevron-right"))


def ask_open_paths(parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    """Ask for files. `kinds` is like "Models (*.nwm)". Each dialog starts where the last ended."""
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(_last_folder()), kinds)
    return [path for path in map(_chosen, names) if path]


def ask_open_path(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    """Ask for one file."""
    return _chosen(QFileDialog.getOpenFileName(parent, title, str(_last_folder()), kinds)[0])


def ask_open_text(parent: QWidget, title: str, kinds: str) -> tuple[Path | None, str]:
    """Ask for a text file. The dialog's list of kinds also chooses an encoding, or none."""
    encodings = _by_encoding(kinds)
    name, kind = QFileDialog.getOpenFileName(
        parent, title, str(_last_folder()), ";;".join(encodings)
    )
    return _chosen(name), encodings.get(kind, "")


def ask_open_texts(parent: QWidget, title: str, kinds: str) -> tuple[list[Path], str]:
    """`ask_open_text`, for several files."""
    encodings = _by_encoding(kinds)
    names, kind = QFileDialog.getOpenFileNames(
        parent, title, str(_last_folder()), ";;".join(encodings)
    )
    return [path for path in map(_chosen, names) if path], encodings.get(kind, "")


def _by_encoding(kinds: str) -> dict[str, str]:
    texts = "(*.csv *.tsv *.txt *.TextGrid)"
    pages = {f"{script} text, {page} {texts}": page for page, script in CODE_PAGES.items()}
    return dict.fromkeys(kinds.split(";;"), "") | pages


def ask_folder(parent: QWidget, title: str) -> Path | None:
    """Ask for a folder."""
    return _chosen(QFileDialog.getExistingDirectory(parent, title, str(_last_folder())))


def ask_save_path(parent: QWidget, title: str, name: str, kinds: str = "") -> Path | None:
    """Ask where to save, and suggest `name`. A name typed without a suffix gets that of `name`."""
    path = _chosen(QFileDialog.getSaveFileName(parent, title, str(_last_folder() / name), kinds)[0])
    if path and not path.suffix:
        path = path.with_suffix(Path(name).suffix)
        if path.exists():  # the dialog has not asked about replacing that file
            return ask_save_path(parent, title, path.name, kinds)
    # The dialog has asked, but a recording that was made elsewhere cannot be made again.
    if path and (not path.exists() or was_written(path) or not is_recording(path)):
        allow(path)
    return path


def _last_folder() -> Path:
    return Path(str(settings().value("folder", str(Path.home()))))


def _chosen(name: str) -> Path | None:
    if not name:
        return None
    settings().setValue("folder", str(Path(name).parent))
    return Path(name)
