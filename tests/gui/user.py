"""Working the main window as a user does."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from workbench.gui.shell.tabs import PAGES

LEFT = Qt.MouseButton.LeftButton
NONE, CTRL = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(600, 300), Qt.DropAction.CopyAction, data, LEFT, NONE)
        QApplication.sendEvent(window, event)
        assert event.isAccepted()


class User:
    """Each step waits for the work that it starts."""

    def __init__(self, qtbot, window, click, settle, choose_file, folder):
        self.qtbot, self.window, self.folder = qtbot, window, folder
        self.click, self.settle, self.choose_file = click, settle, choose_file

    def answer(self, key, name):
        self.choose_file(self.folder / name)
        self.qtbot.keyClick(self.window, key, CTRL)
        self.settle()

    def go(self, name):
        spaces = self.window.workspaces
        self.tab(spaces.tabs, PAGES[name].workspace)
        if spaces.page_tabs.isVisible():
            self.tab(spaces.page_tabs, name)
        return spaces.page(name)

    def tab(self, bar, text):
        index = [bar.tabText(each) for each in range(bar.count())].index(text)
        self.qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
        self.settle()

    def pick(self, choice, text):
        steps = choice.findText(text) - choice.currentIndex()
        for _ in range(abs(steps)):
            self.qtbot.keyClick(choice, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
        assert choice.currentText() == text
        self.settle()

    def type(self, field, text):
        self.qtbot.keyClick(field, Qt.Key.Key_A, CTRL)
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def run(self, page):
        self.qtbot.keyClick(self.window, Qt.Key.Key_R, CTRL)
        self.settle()
        assert page.has_result, page.messages.text
