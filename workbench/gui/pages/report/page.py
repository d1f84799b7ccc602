"""The Report page."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QSplitter

from workbench.api.report import export_report, packed_for_project
from workbench.core.table import Table
from workbench.drawing.editing.edits import HOUSE_STYLE
from workbench.drawing.presets import PRESETS
from workbench.drawing.spec import Figure, Plot
from workbench.gui.pages.page import Call, Empty, Page
from workbench.gui.pages.report.contents import Contents
from workbench.gui.pages.report.figures import ReportFigures
from workbench.gui.pages.report.items import ItemsPanel
from workbench.gui.pages.report.preview import LAYING_OUT, Preview
from workbench.gui.pages.report.ready import ReadyMade
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.notices import waiting_for
from workbench.gui.widgets.outputs import file_name, save_in_worker
from workbench.gui.widgets.template_dialog import edit_template
from workbench.project.result import Origin
from workbench.report.document import FORMATS, Report
from workbench.report.preview import Layout, lay_out
from workbench.report.stored import INDEX, Entry, Index
from workbench.report.template import DOCUMENT as TEMPLATE

_EMPTY = (
    "Every figure and table has an Add to report button at its top right. "
    "Or start from a ready-made report, on the right."
)


class ReportPage(Page):
    """The project's report: its items beside a preview of its pages."""

    uses_labels = False

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Report")
        self.contents = Contents(session)
        self.items, self.preview = ItemsPanel(self.contents), Preview(session)
        self._previewed: tuple[Index, list[str]] | None = None
        self._row_to_show = -1
        self._waiting: list[tuple[Figure | Plot | Table | Report, Origin]] = []  # to be added
        halves = self.add_main(QSplitter(childrenCollapsible=False))
        halves.addWidget(self.items)
        halves.addWidget(self.preview)
        halves.setStretchFactor(1, 1)
        halves.setSizes([275, 525])
        self._build_details()
        self.items.chosen.connect(self.preview.go_to_item)
        self._figures = ReportFigures(self, session, self.contents)
        self.items.edit_requested.connect(self.edit_figure)
        self.items.combine_requested.connect(
            lambda: self._figures.combine(self.items.chosen_figures())
        )
        session.report_requested.connect(self.add)
        session.document_changed.connect(self._follow_document)
        self._follow()

    def _build_details(self) -> None:
        self.report_title = self.add_setting("Title", QLineEdit())
        self.author = self.add_setting("Author", QLineEdit(placeholderText="Optional"))
        presets = forms.Choice({preset.title: name for name, preset in PRESETS.items()})
        tip = "The vehicle, part and route, a logo, photos and a sign-off"
        self.template = forms.button(
            "Title Page…", lambda: edit_template(self, self.session), tip=tip
        )
        self.add_setting("Template", self.template)
        self.preset = self.add_setting("Figures", presets, "The size of figures and of their type")
        self.format = self.add_setting("Format", forms.Choice({v: k for k, v in FORMATS.items()}))
        for edit in (self.report_title, self.author):
            edit.editingFinished.connect(self._store_settings)
        self.preset.changed.connect(self._store_settings)
        export = forms.button("Export…", self.start, tip="Export (Ctrl+R)", primary=True)
        self.export_button = self.add_detail(export)
        heading = self.add_detail(forms.label("Ready-made", "heading"))
        heading.setContentsMargins(0, 14, 0, 0)
        self.ready = self.add_detail(ReadyMade(self.session))
        self.add_detail(forms.button("Add to Report", self.add_ready_made))

    def lacks(self) -> Empty | None:
        if self.contents.index.entries:
            return None
        if self.job:
            return waiting_for(self.session, self.job)
        actions = (("Add Text", self.items.add_text),)
        return Empty("The report is empty", _EMPTY, actions, "file-document-outline")

    def refresh(self) -> None:
        if (wanted := (self.contents.index, self.session.class_names)) != self._previewed:
            self._previewed = wanted
            self.session.jobs.run(
                Call(lay_out, self.session.store.path),
                self._show_pages,
                title=LAYING_OUT,
                key=(self, "layout"),
                on_error=self.show_error,
                on_warning=self.messages.post,
                on_cancel=lambda: setattr(self, "_previewed", None),
            )

    def reset(self) -> None:
        self._previewed, self._waiting = None, []
        self.preview.set_pages(None)
        self._follow()

    def add(self, shown: Figure | Plot | Table | Report, origin: Origin | None = None) -> None:
        """Keep a figure or table with what it was made from, or all of a report's items."""
        if isinstance(shown, Report):
            shown = shown.coloured(self.session.class_names)
        self._waiting.append((shown, origin or Origin()))
        self._add_next()

    def _add_next(self, error: str = "") -> None:
        """One at a time, so that they keep their order."""
        session, key = self.session, (self, "add")
        if error:
            session.notify(error, "error")
        if not self._waiting or session.jobs.is_running(key):
            return
        shown, origin = self._waiting.pop(0)
        title = shown.title if isinstance(shown, Report) else ""

        def keep(made: tuple[list[Entry], dict[str, bytes | None]]) -> None:
            entries, entry = made[0], made[0][-1]
            if isinstance(shown, Figure) and shown.edits:
                entries = [self.contents.in_house_style(entry)]
            if self.contents.add(entries, made[1], title):
                session.notify(f"Added “{title or entry.title or entry.kind}” to the report.")
            self._add_next()

        work = Call(packed_for_project, shown, origin, session.facts)
        session.jobs.run(work, keep, key=key, quick=True, on_error=self._add_next)

    def edit_figure(self) -> None:
        """Open the chosen figure in the editor."""
        self._figures.edit(self.items.chosen_figures())

    def add_ready_made(self) -> None:
        """Make the chosen ready-made report, and append its items."""
        with self.showing_errors():
            self.run(self.ready.job(), self.add, self.ready.kind.value())

    def start(self) -> None:
        """Ask for a file, and export to it."""
        self.items.flush()
        self._store_settings()
        if not self.contents.index.entries:
            return
        suffix = self.format.value()
        name = file_name(self.contents.index.title, suffix)
        if path := forms.ask_save_path(self, "Export", name, f"{FORMATS[suffix]} (*{suffix})"):
            work = Call(export_report, self.session.store.path, path)
            save_in_worker(self.session, work, path.name)

    def _store_settings(self) -> None:
        title, author = self.report_title.text(), self.author.text()
        self.contents.set(title=title, author=author, preset=self.preset.value())

    def _follow_document(self, name: str) -> None:
        if name in (TEMPLATE, HOUSE_STYLE):
            self._previewed = None
        if name in (INDEX, TEMPLATE, HOUSE_STYLE):
            self._follow()

    def _follow(self) -> None:
        before = [entry.key for entry in self.contents.index.entries]
        self.contents.reload()
        index = self.contents.index
        self.items.follow()
        if before != [entry.key for entry in index.entries]:
            self._row_to_show = self.items.list.currentRow()
        for edit, text in ((self.report_title, index.title), (self.author, index.author)):
            if edit.text() != text:
                edit.setText(text)
                edit.setCursorPosition(0)
        with QSignalBlocker(self.preset):
            self.preset.set_value(index.preset)
        self.export_button.setEnabled(bool(index.entries))
        if not index.entries:
            self.session.jobs.drop((self, "layout"))
            self._previewed = None
            self.preview.set_pages(None)
        self.schedule_refresh()

    def _show_pages(self, pages: Layout) -> None:
        self.preview.set_pages(pages)
        self.preview.go_to_item(self._row_to_show)
        self._row_to_show = -1
