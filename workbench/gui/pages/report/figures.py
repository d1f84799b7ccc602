"""Editing and combining the report's figures."""

from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.api.report import combined_for_project, edited_for_project, project_figure
from workbench.drawing.editing.edits import Edits
from workbench.drawing.spec import Figure
from workbench.gui.pages.report.contents import Contents
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.report.stored import Entry


class ReportFigures:
    """A worker reads and packs them, since a figure may be large."""

    def __init__(self, page: QWidget, session: Session, contents: Contents) -> None:
        self._page, self._session, self._contents = page, session, contents

    def edit(self, entries: list[Entry]) -> None:
        """Open the first of these in the editor."""
        if not entries:
            self._session.notify("Choose a figure in the list first.")
            return
        work = Call(project_figure, self._session.store.path, entries[0].key)
        self._session.jobs.run(work, partial(self._open, entries[0]), key=self, quick=True)

    def combine(self, entries: list[Entry]) -> None:
        """Put one figure of all their plots in the place of these, and edit that."""
        if len(entries) < 2:
            self._session.notify("Choose two figures or more in the list, with Ctrl held down.")
            return

        def keep(made: tuple[list[Entry], dict[str, bytes | None]]) -> None:
            if self._contents.exchange("Combine Figures", entries, made[0][0], made[1]):
                self.edit(made[0])

        work = Call(combined_for_project, self._session.store.path, [each.key for each in entries])
        self._session.jobs.run(work, keep, title="Combining", key=self, quick=True)

    def _open(self, entry: Entry, figure: Figure) -> None:
        from workbench.gui.widgets.plot.editor.dialog import FigureEditor

        def pack(edits: Edits) -> None:
            self._session.jobs.run(
                Call(edited_for_project, entry, figure, edits),
                lambda made: self._contents.exchange("Edit Figure", [entry], *made),
                quick=True,
            )

        editor = FigureEditor(self._page, self._session, figure, self._contents.index.preset)
        editor.edited.connect(pack)
        editor.open()
