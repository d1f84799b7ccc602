"""A page's kept results: keeping each new one, and opening, naming, comparing and deleting them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from datetime import UTC, datetime
from typing import Any, cast

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from workbench.api.kept import open_result, pack_result, usual_name
from workbench.core.errors import InputError
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets.outputs import OutputView
from workbench.gui.widgets.overlay_pane import OverlayPane
from workbench.gui.widgets.remembered import set_states, states_of
from workbench.gui.widgets.result_bar import ResultBar
from workbench.project.kept import Kept, Readings
from workbench.project.result import Result

OTHER_MODEL = "Out of date: the model has changed since this result was made."
OTHER_LABELS = "Out of date: the library has changed since this result was made."
OLD_FILES = (
    "Out of date: a recording has changed on disk, or is now read or calibrated another way."
)


@dataclass(frozen=True)
class Start:
    """How things stood when a job began."""

    controls: dict[str, Any]
    labels: int | None
    model: str
    files: Readings


class Keeping(QObject):
    """`page.kept`. `reopen` runs the job that reads a kept result, and shows what it gives."""

    emptied = Signal()  # the result on show has been deleted
    compared = Signal()  # `others` has changed

    def __init__(
        self,
        session: Session,
        name: str,
        controls: Mapping[str, QWidget],
        reopen: Callable[[Call[Any]], Any],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._session, self._name, self.controls, self._reopen = session, name, controls, reopen
        self.bar, self.overlay = ResultBar(), OverlayPane(session)
        self.key = ""  # of the result on show, once it is kept
        self.others: list[str] = []  # the keys of those that are overlaid on it
        self.opening: Kept | None = None  # while `reopen` starts its job
        self._showing = object()  # stands for the result on show
        self._is_fresh = True  # nothing has been shown or tried in this project
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.follow)
        session.results.changed.connect(self.follow_soon)
        session.project_changed.connect(self._forget)
        self.bar.chosen.connect(self.choose)
        self.bar.renamed.connect(self._rename)
        self.bar.deleted.connect(self._delete)
        self.bar.compared.connect(self.compare)
        self.overlay.closed.connect(lambda: self.compare([]))

    @property
    def present(self) -> Kept | None:
        """The result on show, if it is kept."""
        return self._session.results.get(self.key) if self.key else None

    def start(self, uses_labels: bool, uses_model: bool) -> Start:
        """Call as a job begins, and give to `keep` with its result."""
        session, self._is_fresh = self._session, False
        labels = session.library.stamp if uses_labels else None
        model = session.model.id if uses_model and session.model else ""
        return Start(states_of(self.controls), labels, model, session.results.readings())

    def keep(self, outcome: Any, start: Start, warnings: Sequence[str] = ()) -> None:
        """Keep the result that is now on show. `outcome` is that result, or has it as a field."""
        if (result := _result_in(outcome)) is None or result.origin.analysis is None:
            return
        session, showing = self._session, self._showing
        about = Kept(
            "",
            result.origin.analysis.name,
            usual_name(result.origin),
            self._name,
            datetime.now(UTC).isoformat(),
            start.controls,
            tuple(warnings),
            start.labels,
            start.model,
        )

        def refuse(cause: str) -> None:
            session.notify(f"This result is not kept in the project. {cause}", "warning")

        def store(made: tuple[Kept, bytes]) -> None:
            try:
                session.results.add(*made)
            except InputError as error:
                refuse(str(error))
            else:
                self.key = made[0].key if showing is self._showing else self.key

        work = Call(pack_result, result, about, session.store.path, start.files)
        session.jobs.run(work, store, title="Keeping the result", on_error=refuse)

    def showing(self, key: str) -> None:
        """Say that another result is on show: a kept one, or with no key a new one."""
        self.key, self._showing = key, object()
        self.compare([])

    def choose(self, key: str) -> None:
        """Show a kept result, and set the page's controls as they were for it."""
        if about := self._session.results.get(key):
            set_states(self.controls, about.controls)
            self._open(about)

    def compare(self, keys: Sequence[str]) -> None:
        """Overlay these kept results on the present one."""
        was, self.others = self.others, list(keys)
        self.follow_soon()
        if keys and (about := self.present):
            page = cast(QWidget, self.parent())
            views = (each for each in page.findChildren(OutputView) if each.origin.view is not None)
            drawn = next(
                (each.origin for each in views if not self.overlay.isAncestorOf(each)), None
            )
            self.overlay.show_results(about.analysis, [about.key, *keys], drawn)
        if keys or was:
            self.compared.emit()

    def stale_reason(self, about: Kept) -> str:
        """Why a kept result is out of date, or "" if it is not."""
        session = self._session
        if about.model and about.model != (session.model and session.model.id):
            return OTHER_MODEL
        if about.labels not in (None, session.library.stamp):
            return OTHER_LABELS
        return "" if session.results.has_files(about) else OLD_FILES

    def _open(self, about: Kept) -> None:
        self._is_fresh, self.opening = False, about
        self.showing(about.key)
        try:
            self._reopen(Call(open_result, self._session.store.path, about))
        finally:
            self.opening = None

    def _rename(self, name: str) -> None:
        if about := self.present:
            self._session.results.rename(about, name)
            self.compare(self.others)

    def _delete(self) -> None:
        if about := self.present:
            self._session.results.remove(about)

    def follow_soon(self) -> None:
        self._soon.start()

    def follow(self) -> None:
        """Follow the project: a deletion or its undoing, and what makes a result stale."""
        results = self._session.results
        if self.key and not self.present:
            self.showing("")
            self.emptied.emit()
            self._is_fresh = True
        if not all(map(results.get, self.others)):
            self.compare([])
        page = self.parent()
        if isinstance(page, QWidget) and page.isVisible():
            kept = results.of_page(self._name)
            if self._is_fresh and kept:
                self._open(kept[0])
            stale = {each.key: self.stale_reason(each) for each in kept}
            self.bar.show_results(kept, self.key, stale, self.others)

    def _forget(self) -> None:
        self._is_fresh = True
        self.showing("")


def _result_in(outcome: Any) -> Result | None:
    if isinstance(outcome, Result) or not is_dataclass(outcome):
        return outcome if isinstance(outcome, Result) else None
    parts = (getattr(outcome, each.name) for each in fields(outcome))
    return next((each for each in parts if isinstance(each, Result)), None)
