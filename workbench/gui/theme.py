"""The light and dark looks, icons, and the colour of each class."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, QPoint, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QIcon,
    QIconEngine,
    QPainter,
    QPalette,
    QPixmap,
)
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from workbench.core.folders import resource
from workbench.drawing.palette import Look, Palette, class_places
from workbench.drawing.spec import Colour, Role

_RESTYLED_AT_ONCE = 300  # widgets: more than are ever in view


@dataclass(frozen=True)
class Surfaces:
    """The colours that things are drawn on."""

    window: str
    paper: str  # of plots, tables and fields
    stripe: str
    control: str
    hover: str
    border: str
    grid: str
    selection: str
    disabled: str


_SURFACES = {
    "light": Surfaces(
        *("#f1f3f6", "#ffffff", "#f7f8fa", "#fcfcfd", "#e3e8ee"),
        *("#ccd2da", "#e8ebef", "#d3e5f9", "#a3aab4"),
    ),
    "dark": Surfaces(
        *("#20242b", "#16191e", "#1b1f25", "#2b3039", "#363d48"),
        *("#3c434e", "#282d35", "#25456a", "#636c78"),
    ),
}


class _Theme(QObject):
    changed = Signal()  # the look, or the order of the classes

    def __init__(self) -> None:
        super().__init__()
        self.palette = Palette({})


notifier = _Theme()


def apply(mode: str = "system") -> None:
    """Dress the whole program in the "light" or "dark" look, or in the desktop's."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    desktop_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = mode == "dark" or (mode != "light" and desktop_is_dark)
    notifier.palette = Palette(notifier.palette.places, "dark" if dark else "light")
    inks = {role.value: notifier.palette(role) for role in Role}
    folder = resource("theme")
    sheet = Template((folder / "style.qss").read_text(encoding="utf-8"))
    if not app.styleSheet():
        app.setStyle("Fusion")
    # Qt restyles each widget whose rules it holds, once for every ancestor: a second in all.
    forget_rules()
    app.setPalette(_widget_palette())
    app.setStyleSheet(sheet.substitute(asdict(surfaces()) | inks, folder=folder.as_posix()))
    styled = [w for w in app.allWidgets() if w.testAttribute(Qt.WidgetAttribute.WA_WState_Polished)]
    _restyle(sorted(styled, key=QWidget.isVisible))
    notifier.changed.emit()


def _restyle(widgets: list[QWidget]) -> None:
    """Restyle the last widgets now, and the others over the next turns of the event loop."""
    for widget in filter(isValid, widgets[-_RESTYLED_AT_ONCE:]):
        widget.style().polish(widget)
        QWidget.update(widget)
    if rest := widgets[:-_RESTYLED_AT_ONCE]:
        QTimer.singleShot(5, lambda: _restyle(rest))


def forget_rules() -> None:
    """Empty Qt's cache of each widget's style rules, which it refills as they are painted.

    Qt never drops those of a deleted spin box's, combo box's or table's parts.
    """
    if isinstance(app := QApplication.instance(), QApplication):
        app.style().unpolish(app)


def look() -> Look:
    """The look in force."""
    return notifier.palette.look


def surfaces() -> Surfaces:
    """The background colours in force."""
    return _SURFACES[look()]


def set_classes(names: Iterable[str]) -> None:
    """Give the classes their colours, in this order, in every plot, table and export."""
    places = class_places(name for name in names if name)
    if places != notifier.palette.places:
        notifier.palette = Palette(places, look())
        notifier.changed.emit()


def classes() -> tuple[str, ...]:
    """The class names, in the order in which they take colours."""
    return tuple(notifier.palette.places)


def colour(which: Colour) -> QColor:
    """The colour of a role, a class or a place in the series."""
    return QColor(notifier.palette(which))


def icon(name: str, colour: Colour = Role.INK) -> QIcon:
    """A Material Design icon, such as "play", that follows the look by itself."""
    return QIcon(_Glyph(chr(int(_icon_font()[1][name], 16)), colour))


@cache
def _icon_font() -> tuple[str, dict[str, str]]:
    # Importing qtawesome would check and load all twelve of its fonts before the first window.
    package = find_spec("qtawesome")
    assert package and package.origin
    fonts = Path(package.origin).with_name("fonts")
    font = next(fonts.glob("materialdesignicons6-*.ttf"))
    glyphs = json.loads(next(fonts.glob("materialdesignicons6-*.json")).read_bytes())
    number = QFontDatabase.addApplicationFont(str(font))
    return QFontDatabase.applicationFontFamilies(number)[0], glyphs


class _Glyph(QIconEngine):
    """Paints a character of the icon font, in the colours in force at that moment."""

    def __init__(self, character: str, which: Colour) -> None:
        super().__init__()
        self._character, self._colour = character, which

    def clone(self) -> "_Glyph":
        return _Glyph(self._character, self._colour)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, _: QIcon.State) -> None:
        font = QFont(_icon_font()[0])
        font.setPixelSize(max(min(rect.width(), rect.height()), 1))
        painter.save()
        painter.setFont(font)
        disabled = mode == QIcon.Mode.Disabled
        painter.setPen(QColor(surfaces().disabled) if disabled else colour(self._colour))
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._character)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap


def _widget_palette() -> QPalette:
    on, role = surfaces(), QPalette.ColorRole
    ink = colour(Role.INK)
    palette = QPalette(QColor(on.control), QColor(on.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    for each in texts:
        palette.setColor(each, ink)
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(on.disabled))
    for each, value in {
        role.Base: QColor(on.paper),
        role.AlternateBase: QColor(on.stripe),
        role.ToolTipBase: QColor(on.control),
        role.Mid: QColor(on.border),
        role.Highlight: QColor(on.selection),
        role.Accent: colour(Role.ACCENT),
        role.Link: colour(Role.ACCENT),
        role.PlaceholderText: colour(Role.MUTED),
    }.items():
        palette.setColor(each, value)
    return palette
