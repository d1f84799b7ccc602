"""A banner for many messages, which never blocks the window."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from workbench.gui.widgets.notices import Banner

MESSAGES_KEPT = 1000


class MessageBar(Banner):
    """Shows the latest message, with a button to list the earlier ones."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: dict[str, str] = {}  # the level of each text, oldest first

    def post(self, text: str, level: str = "warning") -> None:
        """Add a message. One that is already there is not repeated."""
        self.messages.pop(text, None)
        self.messages[text] = level
        if len(self.messages) > MESSAGES_KEPT:
            del self.messages[next(iter(self.messages))]
        more = (f"Show All {len(self.messages)}", self._list) if len(self.messages) > 1 else None
        self.say(text, level, more)

    def clear(self) -> None:
        self.messages = {}
        super().clear()

    def _list(self) -> None:
        show_text(self, "Messages", "\n\n".join(self.messages))


def show_text(parent: QWidget, title: str, text: str) -> QDialog:
    """Open a window of plain text that can be copied, in place of any with the same title."""
    for old in parent.window().findChildren(QDialog, title):
        old.close()
    dialog = QDialog(parent.window())
    dialog.setObjectName(title)
    dialog.setWindowTitle(title)
    dialog.resize(680, 400)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    layout.addWidget(QPlainTextEdit(text, readOnly=True, tabStopDistance=140))
    layout.addWidget(buttons)
    dialog.finished.connect(dialog.deleteLater)
    dialog.show()
    return dialog
