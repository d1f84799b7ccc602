"""The sign, beside the menus, that a sound input is open."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QToolButton

from workbench.drawing.spec import Ink
from workbench.gui import theme
from workbench.gui.state.session import Session

WORDS_FROM_PX = 1200  # in a narrower window, they would hide a workspace's tab
_STYLE = """QToolButton {
    background: #c4391d; color: white; font-weight: bold; border-radius: 4px; padding: 2px 8px }"""


class MicrophoneLight(QToolButton):
    """Shown only while one is. A click leads to the page that opened it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setIcon(theme.icon("microphone", Ink("#ffffff")))
        self.setToolTip("The microphone is open")
        self.setStyleSheet(_STYLE)
        self.clicked.connect(self._go)
        session.microphone.changed.connect(self._follow)
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        return False

    def _fit(self) -> None:
        styles, is_wide = Qt.ToolButtonStyle, self.window().width() >= WORDS_FROM_PX
        self.setToolButtonStyle(
            styles.ToolButtonTextBesideIcon if is_wide else styles.ToolButtonIconOnly
        )

    def _follow(self) -> None:
        if row := self.parentWidget():
            row.installEventFilter(self)
        self._fit()
        texts = [use.text for use in self._session.microphone.uses.values()]
        self.setText(", ".join(texts))
        self.setVisible(bool(texts))

    def _go(self) -> None:
        if pages := [use.page for use in self._session.microphone.uses.values() if use.page]:
            self._session.show_page(pages[0])
