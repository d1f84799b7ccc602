"""The window's menus and shortcuts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QMessageBox

from workbench.core.folders import user_folder
from workbench.core.version import VERSION
from workbench.engine.demo import DEMOS
from workbench.gui import theme
from workbench.gui.settings import settings
from workbench.gui.shell.projects import own_folder, recent_projects
from workbench.gui.shell.tabs import WORKSPACE_ICONS
from workbench.gui.widgets.actions import action
from workbench.gui.widgets.message_bar import show_text

if TYPE_CHECKING:
    from workbench.gui.shell.window import MainWindow

Keys = QKeySequence.StandardKey

_ABOUT = (
    f"<h3>Noise Workbench {VERSION}</h3>"
    "<p>Diagnose squeak and rattle, inspect noise spectra and run verification studies.</p>"
    "<p>MIT licence. It uses Qt under the LGPL.</p>"
)


def add_menus(window: MainWindow, bar: QMenuBar) -> None:
    """Fill the menu bar."""
    for title, fill in {"&File": _file, "&Edit": _edit, "&View": _view, "&Help": _help}.items():
        menu = QMenu(title, bar)
        bar.addMenu(menu)
        fill(window, menu)


def _file(window: MainWindow, menu: QMenu) -> None:
    projects, library, add = window.projects, window.library, partial(_add, menu)
    add("&New Project", projects.new, Keys.New, "file-outline")
    add("&Open Project…", projects.ask_open, Keys.Open, "folder-open-outline")
    recent = QMenu("Open &Recent", menu)
    recent.aboutToShow.connect(partial(_fill_recent, window, recent))
    menu.addMenu(recent)
    add("Save &As…", projects.save_as, "Ctrl+Shift+S", "content-save-outline")
    window.addAction(action(window, "Name the Project", projects.save, Keys.Save))
    menu.addSeparator()
    menu.addActions([library.add_files, library.add_folder, library.relink])
    menu.addSeparator()
    add("&Import Model…", projects.import_model, icon="import")
    export = add("&Export Model…", projects.export_model, icon="export")
    menu.aboutToShow.connect(lambda: export.setEnabled(window.session.model is not None))
    menu.addSeparator()
    add("&Quit", window.close, "Ctrl+Q")


def _fill_recent(window: MainWindow, menu: QMenu) -> None:
    menu.clear()
    own = (own_folder("untitled"), own_folder("demo projects"))
    for path in recent_projects():
        if path != window.session.store.path:
            text = path.stem if path.parent in own else f"{path.stem}  ({path.parent})"
            _add(menu, text.replace("&", "&&"), partial(window.projects.open, path))
    if menu.isEmpty():
        menu.addAction("No other projects").setEnabled(False)


def _edit(window: MainWindow, menu: QMenu) -> None:
    stack, library = window.session.undo_stack, window.library
    undo, redo = stack.createUndoAction(menu, "&Undo"), stack.createRedoAction(menu, "&Redo")
    undo.setShortcut(Keys.Undo)
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    undo.setIcon(theme.icon("undo"))
    redo.setIcon(theme.icon("redo"))
    menu.addActions([undo, redo])
    menu.addSeparator()
    _add(menu, "&Filter Library", window.focus_filter, Keys.Find, "magnify")
    _add(menu, "Select &All in Library", library.listing.selectAll)
    menu.addActions(library.edits)
    menu.addSeparator()
    _add(menu, "R&un This Page", window.workspaces.run_page, "Ctrl+R", "play-circle-outline")


def _view(window: MainWindow, menu: QMenu) -> None:
    for number, (workspace, icon) in enumerate(WORKSPACE_ICONS.items(), 1):
        show = partial(window.workspaces.show_workspace, workspace)
        _add(menu, workspace, show, f"Ctrl+{number}", icon)
    menu.addSeparator()
    toggle = window.dock.toggleViewAction()
    toggle.setShortcut("F9")
    menu.addActions([toggle, window.details_toggle])
    _add(menu, "Reset Layout", window.reset_layout)
    menu.addSeparator()
    themes = QActionGroup(menu)
    for text, mode in {"System Theme": "system", "Light": "light", "Dark": "dark"}.items():
        choice = themes.addAction(_add(menu, text, partial(_set_theme, mode)))
        choice.setCheckable(True)
        choice.setChecked(settings().value("theme", "system") == mode)


def _set_theme(mode: str) -> None:
    settings().setValue("theme", mode)
    theme.apply(mode)


def _help(window: MainWindow, menu: QMenu) -> None:
    demos = QMenu("&Demos", menu)
    menu.addMenu(demos).setIcon(theme.icon("flask-outline"))
    demos.setToolTipsVisible(True)
    for name, demo in DEMOS.items():
        _add(demos, demo.title, partial(window.projects.open_demo, name)).setToolTip(demo.about)
    _add(menu, "&Keyboard Shortcuts", partial(_show_shortcuts, window), "F1", "keyboard-outline")
    _add(menu, "Open the &Log Folder", _open_log_folder)
    menu.addSeparator()
    _add(menu, "&About Noise Workbench", lambda: QMessageBox.about(window, "About", _ABOUT))


def _open_log_folder() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(user_folder("log")))


def _show_shortcuts(window: MainWindow) -> None:
    """List the shortcuts of the menus and of the pages that have been opened."""
    native = QKeySequence.SequenceFormat.NativeText
    lines = [
        f"{each.shortcut().toString(native)}\t{each.text().replace('&', '').rstrip('…')}"
        for each in window.findChildren(QAction)
        if each.text() and not each.shortcut().isEmpty()
    ]
    show_text(window, "Keyboard Shortcuts", "\n".join(dict.fromkeys(lines)))


def _add(
    menu: QMenu, text: str, slot: Callable[[], Any], keys: str | Keys = "", icon: str = ""
) -> QAction:
    made = action(menu, text, slot, keys, icon)
    menu.addAction(made)
    return made
