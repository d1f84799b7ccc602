"""Naming new takes with the current model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent

from workbench.api.inputs import origin_of
from workbench.api.recognition import identify, reasons_figure, takes_table, verify
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.table import Table
from workbench.engine.clips.intake import collect
from workbench.engine.recognition.identify import Identification
from workbench.engine.recognition.recipe import method_of
from workbench.gui.pages.page import Call, Empty, Page, needs_model
from workbench.gui.state.arrangement import duration_s
from workbench.gui.state.session import Session
from workbench.gui.state.takes import ALL, NEW, SELECTED
from workbench.gui.widgets import forms
from workbench.gui.widgets.drops import accept_files
from workbench.project.model_file import Model

_SOURCES = (NEW, SELECTED, ALL)
_LONG_S = 30.0
_LONG = (
    "This long recording gets one name for all of it. To name each sound in it, open it in "
    "Inspect and press Find Events, on the Events tab."
)


class IdentifyPage(Page):
    uses_model = True
    uses_labels = False
    icon = "magnify"

    def __init__(self, session: Session) -> None:
        about = "Drop new takes here to see which class each is most like, or that it is unknown."
        super().__init__(session, "Identify takes", about)
        self.results: list[Identification] = []
        self._model: Model | None = None  # the one that made the results
        self.add_setting("Model", forms.ModelChoice(session))
        self.source = self.add_setting(
            "Takes", forms.Choice(_SOURCES), "Which of the library's recordings to name"
        )
        self.claim = self.add_setting(
            "Claim", forms.Choice(), "Test whether each take is of one class, instead of naming it"
        )
        self.add_setting("", forms.button("Add New Takes…", self._ask_for_takes, "plus"))
        self.add_run_button("Identify", lambda: self.identify(self._chosen()))
        self.table, self.figure = self.add_table(1), self.add_figure(1)
        self.table.spare = (
            "Probability 3",
            "Score 3",
            "Third",
            "Probability 2",
            "Score 2",
            "Second",
        )
        self.table.opens_clips = self.figure.opens_clips = False
        self._row_buttons = [
            forms.button(
                "Explain", lambda: session.show_page("Explain"), tip="What drove this result"
            ),
            forms.button("Open in Inspect", self._inspect),
            forms.button(
                "Use as Labels", self._label, tip="Label the chosen takes as they were named"
            ),
        ]
        for button in self._row_buttons:
            self.add_detail(button).setEnabled(False)
        self.advice = self.add_detail(forms.label(role="warning"))
        self.advice.setMinimumWidth(80)  # a long path must not widen the column
        self.table.row_selected.connect(self._show_reasons)
        self.table.clip_activated.connect(session.play)
        self.claim.changed.connect(self._fill_table)
        self.setAcceptDrops(True)

    def lacks(self) -> Empty | None:
        if (model := self.session.model) and method_of(model).gives_verdicts:
            return Empty(
                "This model knows only good parts",
                "It passes or fails takes. To name sounds, choose or train a model of classes.",
                (("Go to Pass or Fail", lambda: self.session.show_page("Pass or fail")),),
                "check-decagram-outline",
            )
        return needs_model(self.session)

    def refresh(self) -> None:
        classes = self.session.model.classes if self.session.model else ()
        self.claim.set_options({"None": ""} | {f"Is {name}": name for name in classes})

    def reset(self) -> None:
        self.results, self._model = [], None
        self.advice.clear()
        for button in self._row_buttons:
            button.setEnabled(False)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.session.model:
            accept_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_takes(accept_files(event))

    def add_takes(self, paths: Sequence[Path]) -> None:
        """Add recordings without labels, since their folder's name is no class, and name them."""

        def added(found: tuple[list[Clip], list[Clip]]) -> None:
            clips = [replace(clip, label="") for kind in found for clip in kind]
            of_file = self.session.library.of_file
            files = (each for path in {clip.path for clip in clips} for each in of_file(path))
            held = {(each.path, each.start_s, each.end_s): each for each in files}
            known = [held.get((clip.path, clip.start_s, clip.end_s)) for clip in clips]
            new = [clip for clip, old in zip(clips, known, strict=True) if old is None]
            if clips and self.session.add_clips(new, "Add New Takes"):
                self.identify([old or clip for clip, old in zip(clips, known, strict=True)])

        if paths:
            work = Call(collect, paths)
            self.session.jobs.run(work, added, title="Finding takes", on_error=self.show_error)

    def identify(self, clips: Sequence[Clip]) -> None:
        if model := self.session.model:
            work = Call(identify.run, model, clips)
            self.run(work, lambda results: self._take(results, model), "Identifying")

    def _take(self, results: list[Identification], model: Model) -> None:
        self.results, self._model = results, model
        self.table.set_table(None)  # whose rows were of other results
        self._fill_table()

    def _chosen(self) -> Sequence[Clip]:
        session, source = self.session, self.source.currentIndex()
        clips: Sequence[Clip] = session.selection if source == 1 else session.clips
        if source == 0 and session.model:
            seen = {(each.clip.path, each.clip.start_s) for each in session.model.trained_on}
            clips = [clip for clip in clips if (clip.path, clip.start_s) not in seen]
        if not clips:
            raise InputError(
                "Choose recordings in the library first."
                if source == 1
                else "The model trained on every recording here. Drop new takes onto this page."
            )
        return clips

    def _fill_table(self) -> None:
        if self._model:
            work = Call(takes_table, self.results, self._model, self.claim.value())
            self.fill(self.table, work, self._set_table)

    def _set_table(self, table: Table) -> None:
        claim, clips = self.claim.value(), [each.clip for each in self.results]
        origin = origin_of(identify, model=self._model, clips=clips)
        if self._model and claim in self._model.classes:
            origin = origin_of(verify, model=self._model, claim=claim, clips=clips)
        self.table.origin = replace(origin, view="")
        self.table.set_table(table)
        self.table.select_row(0)
        self._show_reasons(0)

    def _show_reasons(self, row: int) -> None:
        result, model = self.results[row], self._model
        for button in self._row_buttons:
            button.setEnabled(not result.error)
        is_long = duration_s(result.clip, self.session.facts.get(result.clip.path)) > _LONG_S
        self.advice.setText(result.error or (_LONG if is_long else ""))
        self.session.jobs.drop(self.figure)
        if result.error or model is None:
            self.figure.set_figure(None)
            return
        self.session.select([result.clip])
        self.session.set_current_clip(result.heard)  # for Play, Inspect and Explain
        work = Call(reasons_figure, result, model)
        self.fill(self.figure, work, self.figure.set_figure)

    def _ask_for_takes(self) -> None:
        self.add_takes(forms.ask_open_paths(self, "Add New Takes"))

    def _inspect(self) -> None:
        for row in self.table.selected_rows()[:1]:
            self.session.open_clip(self.results[row].heard)

    def _label(self) -> None:
        chosen = [self.results[row] for row in self.table.selected_rows()]
        swaps = [(each.clip, replace(each.clip, label=each.label)) for each in chosen if each.label]
        self.session.edit("Label Takes", swap=swaps)
