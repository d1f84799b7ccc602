"""Several kept results in one figure and one table."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from workbench import api
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import stacked, tight_column
from workbench.gui.widgets.notices import Banner
from workbench.project.result import Origin

_PAIRED = "Paired difference"


class OverlayPane(QWidget):
    """It stands in for a page's main area. Its views are built when they are first needed."""

    closed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._names: list[str] = []
        self._drawn = Origin()
        self.banner, self.view = Banner(closable=False), forms.Choice()
        self.view.changed.connect(self._start)
        self._column = tight_column(self, 2)
        self._column.addWidget(self.banner)

    def show_results(self, analysis: str, keys: Sequence[str], drawn: Origin | None) -> None:
        """Overlay the results with these keys, in the page's own view if `drawn` says that."""
        if self._column.count() == 1:
            self._build()
        self._names = [f"{self._session.store.path}#{key}" for key in keys]
        self._drawn = drawn or Origin()
        views = {each.caption: each.name for each in api.load(analysis).views}
        if analysis == "evaluate":
            views = {_PAIRED: _PAIRED} | {text: v for text, v in views.items() if v != "det"}
        with QSignalBlocker(self.view):
            self.view.set_options(views)
            self.view.set_value(self._drawn.view)
        self._choosing.setVisible(len(views) > 1)
        self._start()

    def _build(self) -> None:
        from workbench.gui.widgets.plot.view import FigureView
        from workbench.gui.widgets.table_view import TableView

        self.figure, self.table = FigureView(self._session), TableView(self._session)
        self._choosing = self.figure.add_control(self.view, "What to show")
        self.view.setMinimumContentsLength(14)
        self._column.addWidget(stacked(self.figure, self.table, 2), 1)

    def _start(self) -> None:
        view = self.view.value() or ""
        given: dict[str, Any] = {"view": view}
        if self._drawn.view in (view, "") and (drawer := self._drawn.analysis):
            declared = api.load(drawer.name).options(self._drawn.view)
            chosen = {n: v for n, v in self._drawn.options.items() if v != declared[n].default}
            given["options"] = chosen or None
        analysis = api.load("compare_systems" if view == _PAIRED else "overlay")
        work = Call(analysis.run_and_show, self._names, **{} if view == _PAIRED else given)
        self.figure.clear()
        self.table.clear()
        self._say("Overlaying…")
        self._session.jobs.run(
            work,
            self._show,
            key=self,
            quick=True,
            on_error=lambda text: self._say(text, "error"),
            on_warning=lambda _: None,  # the table's note has them
        )

    def _show(self, shown: tuple[Origin, Figure | None, Table | None]) -> None:
        self.figure.origin = self.table.origin = shown[0]
        self.figure.set_figure(shown[1])
        self.table.set_table(shown[2])
        self._say(f"{len(self._names)} kept results are overlaid.")

    def _say(self, text: str, level: str = "info") -> None:
        self.banner.say(text, level, ("Stop Comparing", self.closed.emit))
