"""Someone who writes a paper in the window, and notes how to make each part again."""

import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QComboBox, QFileDialog

from tests.gui.user import CTRL, LEFT, NONE, User
from workbench.gui.widgets.plot.editor.dialog import FigureEditor
from workbench.gui.widgets.plot.view import FigureView


@dataclass(frozen=True)
class Part:
    """A figure or table: its copied command, and the CSV file that the window saved of it."""

    title: str
    command: str
    numbers: Path
    is_figure: bool


class Author(User):
    def __init__(self, window, folder):
        super().__init__(QTest, window, self.press, self.wait, self.reply, folder)
        self.parts = []

    def wait(self):
        """Until no job runs and no update is put off, twice running, as one starts another."""
        calm = 0
        while calm < 3:
            QTest.qWait(5)
            time.sleep(0.03)  # qWait holds the interpreter's lock
            timers = (t for t in self.window.findChildren(QTimer) if t.isActive())
            is_put_off = any(t.isSingleShot() and t.interval() <= 200 for t in timers)
            calm = 0 if self.window.session.jobs.running or is_put_off else calm + 1

    def reply(self, *paths):
        """Give this answer to every file dialog from now on."""
        names = [*map(str, paths)]
        QFileDialog.getOpenFileNames = lambda *_, **__: (names, "")
        QFileDialog.getOpenFileName = QFileDialog.getSaveFileName = lambda *_, **__: (names[0], "")
        QFileDialog.getExistingDirectory = lambda *_, **__: names[0]

    def press(self, widget, text):
        buttons = (each for each in widget.findChildren(QAbstractButton) if each.isVisible())
        QTest.mouseClick(next(b for b in buttons if text in (b.text(), b.toolTip())), LEFT)
        self.wait()

    def keys(self, key, modifier=CTRL):
        QTest.keyClick(self.window, key, modifier)
        self.wait()

    def menu(self, owner, text):
        next(each for each in owner.actions() if each.text() == text).trigger()
        self.wait()

    # Controls

    def set(self, page, values):
        if page.advanced.isVisible() and not all(page.controls[n].isVisible() for n in values):
            self.press(page.advanced, "Advanced")
        self.fill(page.controls, **values)

    def fill(self, fields, **values):
        for name, value in values.items():
            widget = getattr(fields[name], "widget", fields[name])
            assert widget.isVisible() and widget.isEnabled(), name
            if isinstance(widget, QComboBox):  # from its list, so that no other entry is tried
                widget.showPopup()
                assert widget.findText(value) >= 0, value
                widget.view().setCurrentIndex(widget.model().index(widget.findText(value), 0))
                QTest.keyClick(widget.view(), Qt.Key.Key_Return)
                self.window.activateWindow()
            elif not isinstance(widget, QCheckBox):
                self.type(widget, value)
            elif widget.isChecked() != value:
                QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
            self.wait()

    def click_row(self, rows, row, modifier=NONE):
        rows.scrollToItem(rows.item(row))
        at = rows.visualItemRect(rows.item(row)).center()
        QTest.mouseClick(rows.viewport(), LEFT, modifier, at)

    def choose(self, names, text):
        self.click_row(names.list, _texts(names.list).index(text))

    def tick_only(self, rows, *texts):
        assert set(texts) <= set(_texts(rows)), _texts(rows)
        for row, text in enumerate(_texts(rows)):
            if text not in texts:
                rows.scrollToItem(rows.item(row))
                box = rows.visualItemRect(rows.item(row))
                QTest.mouseClick(rows.viewport(), LEFT, pos=QPoint(10, box.center().y()))
        self.wait()

    def choose_items(self, report, *endings):
        rows = report.items.list
        for place, ending in enumerate(endings):
            row = next(n for n, text in enumerate(_texts(rows)) if text.endswith(ending))
            self.click_row(rows, row, CTRL if place else NONE)

    # The library

    def select_all(self):
        QTest.keyClick(self.window.library.listing, Qt.Key.Key_A, CTRL)
        self.wait()

    def use(self, *paths):
        """Put these in the place of what the library has."""
        self.go("Inspect")
        if self.window.session.clips:
            self.select_all()
            self.window.library.remove.trigger()
        self.reply(*paths)
        self.keys(Qt.Key.Key_I)

    def add_folder(self, folder, label):
        library = self.window.library
        self.reply(folder)
        self.keys(Qt.Key.Key_I, CTRL | Qt.KeyboardModifier.ShiftModifier)
        self.type(library.filter, "unlabelled")
        self.select_all()
        self.type(library.editor.fields["label"], label)
        library.filter.clear()

    # Figures and tables

    @contextmanager
    def editing(self, view, tab, button="Edit figure"):
        self.press(view, button)
        editor = next(each for each in self.window.findChildren(FigureEditor) if each.isVisible())
        self.tab(editor.tabs.tabBar(), tab)
        yield editor
        self.wait()
        editor.grab().save(str(self.folder / f"editor-{len(self.parts):02}.png"))
        self.press(editor, "Done")
        self.window.activateWindow()  # as a window manager would
        self.wait()

    def adopt_house_style(self, view, **values):
        with self.editing(view, "Page") as editor:
            self.fill(editor.page.fields, **values)
            self.menu(editor.style_menu, "Use as This Project's House Style")

    def command_of(self, view):
        QGuiApplication.clipboard().clear()
        self.menu(view, "Copy as Command")
        return QGuiApplication.clipboard().text()

    def add(self, view, title):
        """Add what a view shows to the report, and note its title, command and numbers."""
        is_figure, name = isinstance(view, FigureView), f"{len(self.parts) + 1:02}"
        self.window.grab().save(str(self.folder / f"window-{name}.png"))
        self.reply(numbers := self.folder / f"{name}.csv")
        self.press(view, "Save data as CSV" if is_figure else "Save as CSV")
        self.parts.append(Part(title, self.command_of(view), numbers, is_figure))
        self.press(view, "Add to report")

    def name_items(self, page):
        for row, part in enumerate(self.parts):
            self.click_row(page.items.list, row)
            QTest.keyClick(page.items.title, Qt.Key.Key_A, CTRL)
            QTest.keyClicks(page.items.title, part.title + "\r")


def _texts(rows):
    return [rows.item(row).text() for row in range(rows.count())]
