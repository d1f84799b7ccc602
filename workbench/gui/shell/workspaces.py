"""The middle of the window: the chosen workspace's tabs and page."""

from contextlib import suppress
from typing import TypeVar, cast

from PySide6.QtCore import QByteArray, QEvent, QObject, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QStackedWidget, QTabBar, QWidget

from workbench.gui import theme
from workbench.gui.pages.page import Page
from workbench.gui.settings import settings
from workbench.gui.shell.tabs import PAGES, WORKSPACE_ICONS, pages_of
from workbench.gui.state.session import Session
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.outputs import OutputView
from workbench.gui.widgets.remembered import Remembered

V = TypeVar("V", bound=OutputView)

# The report stores its own, and a band that is fitted follows the curves until it is typed.
_NOT_REMEMBERED = {"Report": ("Title", "Author", "Figures"), "Spectra": ("Fit from", "Fit to")}


class Workspaces(QWidget):
    """Builds each page when it is first needed. The window puts `tabs` beside its menus."""

    workspace_shown = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.pages: dict[str, Page] = {}
        self.name = ""  # of the page that is shown
        self._last = {workspace: pages_of(workspace)[0].name for workspace in WORKSPACE_ICONS}
        self._details_shown = True
        self.tabs, self.page_tabs = _tab_bar(), _tab_bar()
        for index, (workspace, icon) in enumerate(WORKSPACE_ICONS.items()):
            self.tabs.addTab(theme.icon(icon), workspace)
            tips = [entry.tip for entry in pages_of(workspace)]
            self.tabs.setTabToolTip(index, "\n".join([*tips, f"Ctrl+{index + 1}"]))
        self.tabs.setUsesScrollButtons(False)
        self.tabs.currentChanged.connect(lambda at: self.show_workspace(self.tabs.tabText(at)))
        self.page_tabs.currentChanged.connect(lambda at: self.show_page(self.page_tabs.tabText(at)))
        self._stack = QStackedWidget()
        layout = tight_column(self, 4)
        layout.addWidget(self.page_tabs)
        layout.addWidget(self._stack, 1)
        session.page_requested.connect(self.show_page)
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._guard_keys)
        session.report_requested.connect(self._prepare_report)

    def page(self, name: str) -> Page:
        """A page, built if need be."""
        if name not in self.pages:
            page = PAGES[name].load()(self._session)
            apart = _NOT_REMEMBERED.get(name, ())
            controls = {key: each for key, each in page.controls.items() if key not in apart}
            Remembered(self._session, name, controls, page)
            if isinstance(state := settings().value(f"splitters/{name}"), QByteArray):
                page.splitter.restoreState(state)
            if not self._details_shown:
                page.details.hide()
            self._stack.addWidget(page)
            self.pages[name] = page
        return self.pages[name]

    def import_pages(self, first: int = 0) -> None:
        """Import the pages' modules one at a time, so that first opening a page is quick."""
        if first < len(PAGES):
            with suppress(ImportError):  # it is reported when that page is opened
                [*PAGES.values()][first].load()
            QTimer.singleShot(50, self, lambda: self.import_pages(first + 1))

    def show_workspace(self, workspace: str) -> None:
        """Go to the page of a workspace that was open last."""
        self.show_page(self._last[workspace])

    def show_page(self, name: str) -> None:
        """Go to a page or a workspace."""
        name, before = name if name in PAGES else self._last[name], PAGES.get(self.name)
        try:
            self._stack.setCurrentWidget(self.page(name))
            self.name = self._last[PAGES[name].workspace] = name
        finally:
            self._follow_with_tabs()
        if before is None or before.workspace != PAGES[name].workspace:
            self.workspace_shown.emit(PAGES[name].workspace)

    def run_page(self) -> None:
        """Press the Run button of the page that is shown."""
        if self.name:
            self.pages[self.name].start()

    def export_shown(self) -> None:
        """Export the page's figure, or else its table. On Report, export the report."""
        from workbench.gui.widgets.plot.view import FigureView
        from workbench.gui.widgets.table_view import TableView

        if self.name == "Report":
            self.run_page()
        elif view := self._in_view(FigureView, "figure") or self._in_view(TableView, "table"):
            view.export()
        else:
            self._session.notify("This page has nothing to export yet.")

    def edit_figure(self) -> None:
        """Open the page's figure in the editor."""
        from workbench.gui.widgets.plot.view import FigureView

        if view := self._in_view(FigureView, "figure"):
            view.edit()
        elif edit := getattr(self.pages.get(self.name), "edit_figure", None):
            edit()
        else:
            self._session.notify("This page has no figure to edit yet.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """On Linux a text field would take Ctrl+E for itself, to move to the end of its line."""
        is_key = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)
        return is_key and QKeySequence(cast(QKeyEvent, event).keyCombination()) == "Ctrl+E"

    def _guard_keys(self, old: QWidget | None, new: QWidget | None) -> None:
        if new and new.window() is self.window():
            new.installEventFilter(self)

    def _in_view(self, kind: type[V], content: str) -> V | None:
        """Of the page's views that show something, that with the focus, or else the first."""
        views = self.pages[self.name].findChildren(kind) if self.name else []
        shown = [v for v in views if v.isVisible() and v.session and getattr(v, content)]
        focus = self.window().focusWidget()
        return min(shown, key=lambda view: not (focus and view.isAncestorOf(focus)), default=None)

    def show_details(self, shown: bool) -> None:
        """Show or hide every page's details column."""
        self._details_shown = shown
        for page in self.pages.values():
            page.details.setVisible(shown)

    def save_layout(self) -> None:
        """Remember the width of each page's details column."""
        saved = settings()
        for name, page in self.pages.items():
            if self._details_shown and page.testAttribute(Qt.WidgetAttribute.WA_Resized):
                saved.setValue(f"splitters/{name}", page.splitter.saveState())

    def _follow_with_tabs(self) -> None:
        workspace = PAGES[self.name or "Inspect"].workspace
        entries = pages_of(workspace)
        names = [entry.name for entry in entries]
        with QSignalBlocker(self.tabs), QSignalBlocker(self.page_tabs):
            self.tabs.setCurrentIndex(list(WORKSPACE_ICONS).index(workspace))
            if self.page_tabs.tabText(0) != names[0]:
                while self.page_tabs.count():
                    self.page_tabs.removeTab(0)
                for entry in entries:
                    self.page_tabs.setTabToolTip(self.page_tabs.addTab(entry.name), entry.tip)
            self.page_tabs.setCurrentIndex(names.index(self._last[workspace]))
        self.page_tabs.setVisible(len(names) > 1)

    def _prepare_report(self, item: object, origin: object) -> None:
        if "Report" not in self.pages:
            self.page("Report")
            self._session.report_requested.emit(item, origin)  # it was not there to hear the first


def _tab_bar() -> QTabBar:
    bar = QTabBar()
    bar.setExpanding(False)
    bar.setElideMode(Qt.TextElideMode.ElideNone)
    return bar
