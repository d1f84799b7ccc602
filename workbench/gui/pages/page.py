"""The base of every page: a main area, a details column, and the life of a result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QPushButton,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from workbench.api.analysis import origin_of_view
from workbench.core.errors import InputError
from workbench.gui.pages.keeping import OLD_FILES, OTHER_LABELS, OTHER_MODEL, Keeping, Start
from workbench.gui.state.jobs import Call, Job
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.message_bar import MessageBar
from workbench.gui.widgets.notices import (
    Banner,
    Empty,
    EmptyView,
    needs_classes,
    needs_model,
    needs_recordings,
    waiting_for,
)
from workbench.gui.widgets.outputs import OutputView
from workbench.project.result import Origin, Result

if TYPE_CHECKING:
    from workbench.gui.widgets.plot.view import FigureView
    from workbench.gui.widgets.table_view import TableView

__all__ = ["OLD_FILES", "Call", "Empty", "Page", "needs_classes", "needs_model", "needs_recordings"]

R = TypeVar("R")
W = TypeVar("W", bound=QWidget)

DETAILS_WIDTH = 264
_OLD_MODEL = "The library has changed since this model was trained."


class _Basis(NamedTuple):
    """What a result was made from."""

    labels: int = 0
    files: int = 0
    model: object = None


class Page(QWidget):
    """Override `lacks`, and `refresh` or `reset` if need be.

    A page with a Run button shows `about` and that button until it has a result. The result is
    marked stale when labels or files change, and, if `uses_model`, when the model does.
    """

    uses_model = False  # results come from the current model
    uses_labels = True  # results come from the library's labels
    uses_selection = False  # `refresh` is also called when the selection or the region changes
    icon = "chart-bell-curve"  # of the view that invites the first run

    def __init__(self, session: Session, title: str = "", about: str = "") -> None:
        super().__init__()
        self.session, self.title, self.about = session, title, about
        self.run_button: QPushButton | None = None
        self.job: Job | None = None
        self.has_result = False
        self.controls: dict[str, QWidget] = {}  # by name; the project remembers how they are set
        self.kept: Keeping | None = None  # see `keep_results`
        self._start: Callable[[], Any] = lambda: None
        self._basis, self._file_changes = _Basis(), 0
        self._outdated = True
        self.messages = MessageBar()  # this page's errors and warnings
        self.stale_banner = Banner(closable=False)
        self.empty_view = EmptyView()
        self.main = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._stack = QStackedWidget()
        self._lay_out(self._make_details())
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._catch_up)
        session.project_changed.connect(self._forget)
        session.files_changed.connect(self._count_file_change)
        session.calibration_changed.connect(self._count_file_change)
        for signal in (session.library_changed, session.model_changed):
            signal.connect(self.schedule_refresh)
        for signal in (session.selection_changed, session.region_changed):
            signal.connect(self._selection_changed)

    # To override

    def lacks(self) -> Empty | None:
        """What stops the page from working, to show in place of the main area. Keep it quick."""
        return needs_recordings(self.session)

    def refresh(self) -> None:
        """Follow the library and the model. Called only while shown, and if nothing is lacking."""

    def reset(self) -> None:
        """Forget what belonged to the last project. With a Run button, views are already empty."""

    # Building

    def add_main(self, widget: W, stretch: int = 1) -> W:
        """Add a widget to the main area, under the others."""
        self.main.addWidget(widget)
        self._stretches.append(stretch)
        self.main.setStretchFactor(self.main.count() - 1, stretch)
        self.main.setSizes([1000 * each for each in self._stretches])
        return widget

    def add_figure(self, stretch: int = 2) -> FigureView:
        """Add a view of figures, whose clicks open and play and which can add to the report."""
        from workbench.gui.widgets.plot.view import FigureView

        return self.add_main(FigureView(self.session), stretch)

    def add_table(self, stretch: int = 1) -> TableView:
        """Add a view of tables, wired like `add_figure`."""
        from workbench.gui.widgets.table_view import TableView

        return self.add_main(TableView(self.session), stretch)

    def add_setting(self, name: str, widget: W, tip: str = "", advanced: bool = False) -> W:
        """Add a control above the Run button, or in the Advanced fold. `name` may be empty.

        The project keeps what the user sets it to: see `gui.remembered`.
        """
        key = name or (widget.text() if isinstance(widget, QCheckBox) else type(widget).__name__)
        while key in self.controls:
            key += "+"
        self.controls[key] = widget
        forms.add_row(self.advanced.form if advanced else self.form, name, widget, tip)
        if advanced:
            self.advanced.show()
        return widget

    def add_run_button(self, text: str, start: Callable[[], Any]) -> QPushButton:
        """Add the page's one primary button, also on Ctrl+R. An InputError is shown in place."""
        self._start = start
        self.run_button = forms.button(text, self.start, tip=f"{text} (Ctrl+R)", primary=True)
        self._column.insertWidget(self._column.indexOf(self.advanced) + 1, self.run_button)
        return self.run_button

    def add_detail(self, widget: W, stretch: int = 0) -> W:
        """Add a widget, such as a summary of the result, at the end of the details column."""
        self._column.insertWidget(self._column.count() - 1, widget, stretch * 100)
        return widget

    def keep_results(self, name: str, reopen: Callable[[Call[Any]], Any]) -> None:
        """Keep in the project each result that comes through `run` from a declared analysis.

        `name` tells this page's results from others, and never changes. `reopen(work)` must pass
        the job that reads one to `run`, as in `lambda work: self.run(work, self.take)`.
        """
        self.kept = Keeping(self.session, name, self.controls, reopen, self)
        self.kept.emptied.connect(self._empty)
        self.kept.compared.connect(self.update_state)
        self._left.insertWidget(0, self.kept.bar)
        self._stack.addWidget(self.kept.overlay)
        self.session.facts_changed.connect(self.kept.follow_soon)

    # Running

    def start(self) -> None:
        """Do what the Run button does."""
        if self.run_button and self.lacks() is None:
            with self.showing_errors():
                self._start()

    def run(
        self,
        work: Call[R],
        on_done: Callable[[R], Any],
        title: str = "",
        *,
        on_partial: Callable[[Any], Any] | None = None,
        quick: bool = False,
    ) -> Job:
        """Run the page's job, superseding its last one. See `Jobs.run`, which suits side jobs."""
        self.messages.clear()
        basis, end = self._present_basis(), self._end
        if (kept := self.kept) and (about := kept.opening):
            labels = basis.labels if about.labels is None else about.labels
            basis, title = basis._replace(labels=labels, model=about.model), "Opening the result"
            end = self._fail_to_open
            for warning in about.warnings:
                self.messages.post(warning)
        elif kept:
            start = kept.start(self.uses_labels, self.uses_model)
            on_done = partial(self._show_and_keep, on_done, start)
            on_partial = on_partial and partial(self._show_and_keep, on_partial, None)
        self.job = self.session.jobs.run(
            work,
            partial(self._show, on_done, basis, True),
            title=title or self.title,
            key=self,
            quick=quick,
            on_partial=on_partial and partial(self._show, on_partial, basis, False),
            on_error=end,
            on_warning=self.messages.post,
            on_cancel=end,
        )
        self.update_state()
        return self.job

    def fill(self, view: QWidget, work: Call[R], show: Callable[[R], Any]) -> None:
        """Have the worker make what a view shows, in place of anything still being made for it."""

        def cited(made: R) -> None:
            if isinstance(view, OutputView) and (
                origin := origin_of_view(work.function, work.args, work.kwargs)
            ):
                view.origin = origin
            show(made)

        self.session.jobs.run(work, cited, key=view, quick=True, on_error=self.show_error)

    def mark_result(self, has_result: bool = True) -> None:
        """Say that the main area has a fresh result that did not come through `run`, or none."""
        self.has_result, self._basis = has_result, self._present_basis()
        self.update_state()

    def cite(self, origin: Origin) -> None:
        """Say what the page's figures and tables are made from. `run` does so for a `Result`."""
        for view in self.findChildren(OutputView):
            view.origin = origin

    def show_error(self, text: str) -> None:
        """Show an error above the main area."""
        self.messages.post(text, "error")

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """End a `with` block at an InputError, and show that above the main area."""
        try:
            yield
        except InputError as error:
            self.show_error(str(error))

    def schedule_refresh(self) -> None:
        """Have `lacks` and `refresh` called soon, or when the page is next shown."""
        self._outdated = True
        self._soon.start()

    def update_state(self) -> None:
        """Bring the empty view, the Run button and the stale mark up to date."""
        lacking = self.lacks()
        is_kept = self.has_result and self.kept and self.kept.key  # and so outlasts its recordings
        empty = None if is_kept else lacking or self._invitation()
        if empty:
            self.empty_view.set_empty(empty)
        shown = self.kept.overlay if self.kept and self.kept.others else self.main_area
        self._stack.setCurrentWidget(self.empty_view if empty else shown)
        if self.run_button:
            self.run_button.setEnabled(lacking is None and self.job is None)
        if not empty and (reason := self.stale_reason()):
            again = ("Run Again", self.start) if self.run_button and not lacking else None
            train = ("Go to Train", lambda: self.session.show_page("Train"))
            self.stale_banner.say(reason, "warning", train if reason == _OLD_MODEL else again)
        else:
            self.stale_banner.clear()

    def stale_reason(self) -> str:
        """Why what is shown is out of date, or "" if it is not."""
        then, now = self._basis, self._present_basis()
        if self.job:
            return ""
        if self.has_result and self.uses_model and then.model != now.model:
            return OTHER_MODEL
        if self.uses_model and self.session.model_is_stale:
            return _OLD_MODEL
        if self.has_result and self.uses_labels and then.labels != now.labels:
            return OTHER_LABELS
        return OLD_FILES if self.files_have_changed() else ""

    def files_have_changed(self) -> bool:
        """Whether a file has changed since the result. Pages with no Run button follow files."""
        if (about := self.kept and self.kept.present) and not self.session.results.has_files(about):
            return self.has_result
        return bool(self.run_button) and self.has_result and self._basis.files != self._file_changes

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()
        if self.kept:
            self.kept.follow()

    def _invitation(self) -> Empty | None:
        if self.has_result or not self.run_button:
            return None
        if self.job:
            return waiting_for(self.session, self.job, self.about)
        start = (self.run_button.text().replace("&&", "&"), self.start)
        return Empty(self.title or start[0], self.about, (start,), self.icon)

    def _present_basis(self) -> _Basis:
        model = self.session.model
        return _Basis(self.session.library.stamp, self._file_changes, model and model.id)

    def _count_file_change(self) -> None:
        self._file_changes += 1
        self.schedule_refresh()

    def _show(
        self,
        show: Callable[[Any], Any],
        basis: _Basis,
        is_final: bool,
        result: Any,
    ) -> None:
        if is_final:
            self.job = None
        self.has_result, self._basis = True, basis
        if isinstance(result, Result):
            self.cite(result.origin)
        self.update_state()
        with self.showing_errors():
            show(result)

    def _show_and_keep(self, show: Callable[[Any], Any], start: Start | None, result: Any) -> None:
        """A result that has no `start` is provisional."""
        assert self.kept
        self.kept.showing("")
        show(result)
        if start:
            self.kept.keep(result, start, list(self.messages.messages))

    def _fail_to_open(self, error: str = "") -> None:
        self._empty()  # or the result before it would pass for this one
        self._end(error)

    def _empty(self) -> None:
        self._forget()
        self.update_state()

    def _end(self, error: str = "") -> None:
        self.job = None
        if error:
            self.show_error(error)
        self.update_state()

    def _selection_changed(self) -> None:
        if self.uses_selection:
            self.schedule_refresh()

    def _forget(self) -> None:
        views = self.findChildren(OutputView) if self.run_button else []
        self.has_result = False
        self.cite(Origin())
        self.messages.clear()
        for view in views:
            view.clear()
        self.reset()

    def _catch_up(self) -> None:
        if self._outdated and self.isVisible():
            self._outdated = False
            self.update_state()
            if self.lacks() is None:
                with self.session.adjusting():
                    self.refresh()
            if self.kept:
                self.kept.follow()

    def _make_details(self) -> QWidget:
        column = QWidget()
        self._column = QVBoxLayout(column)
        self._column.setContentsMargins(8, 8, 10, 8)
        self._column.setSpacing(8)
        if self.title:
            self._column.addWidget(forms.label(self.title, "heading"))
        self.form = forms.form_layout()
        self._column.addLayout(self.form)
        self.advanced = forms.Fold("Advanced")
        self._column.addWidget(self.advanced)
        self.advanced.hide()
        self._column.addStretch(1)
        self.details = QScrollArea(widgetResizable=True)
        self.details.setMinimumWidth(DETAILS_WIDTH)
        self.details.setWidget(column)
        return self.details

    def _lay_out(self, details: QWidget) -> None:
        self._stretches: list[int] = []
        # On a screen too small for it, the main area scrolls and the details stay in view.
        self.main_area = QScrollArea(widgetResizable=True)
        self.main_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.main_area.setWidget(self.main)
        self._stack.addWidget(self.main_area)
        self._stack.addWidget(self.empty_view)
        left = QWidget()
        self._left = tight_column(left, 2)
        for widget in (self.messages, self.stale_banner, self._stack):
            self._left.addWidget(widget, widget is self._stack)
        self.splitter = QSplitter(childrenCollapsible=False)
        self.splitter.addWidget(left)
        self.splitter.addWidget(details)
        self.splitter.setStretchFactor(0, 1)
        self.splitter.setSizes([3 * DETAILS_WIDTH, DETAILS_WIDTH])
        layout = tight_column(self)
        layout.addWidget(self.splitter)
