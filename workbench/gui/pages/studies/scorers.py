"""DET curves by scorer and condition, and the trials behind each."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QTabWidget

from workbench.engine.evaluate.score_list import ScoreList
from workbench.engine.evaluate.trials import Trials
from workbench.engine.studies.scorers import (
    ScorerStudy,
    packed_score_lists,
    study_scorers,
    unpacked_score_list,
)
from workbench.gui.pages.evaluate.threshold import ThresholdView
from workbench.gui.pages.page import Call
from workbench.gui.pages.studies.page import StudyPage, add_view_choice
from workbench.gui.state.aside import run_aside
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView
from workbench.plots.scorers import (
    condition_views,
    nearest_outcome,
    ranking_figure,
    scorers_figure,
    scorers_table,
)

_OVERLAYS = "scores/"  # before the name of each score list that the project keeps


class ScorersPage(StudyPage):
    icon = "chart-bell-curve-cumulative"

    def __init__(self, session: Session) -> None:
        about = "Compare the EUC, CORR, LIK and KLD scorers in each condition, on held-out takes."
        super().__init__(session, "Scorers and conditions", about)
        self.result: ScorerStudy | None = None
        self._imported: tuple[ScoreList, ...] = ()
        self.add_pooling()
        tip = "Cut test recordings into trials of this length"
        self.segment = self.add_setting("Trial", forms.number(0, 0, 3600, "s", 2), tip)
        self.segment.setSpecialValueText("Whole recording")
        self.add_run_button("Compare", self.compare)
        tip = "Draw another system's scores with all conditions. Choose its key too, if it has one"
        self.add_detail(forms.button("Overlay Scores…", self._ask_overlay, "file-import", tip))
        self.clearing = self.add_detail(forms.button("Remove Overlays", self._remove_overlays))

        self.figure, self.table = FigureView(session), TableView(session)
        self.det = ThresholdView(session)
        self.tabs = self.add_main(QTabWidget(documentMode=True))
        for widget, name in ((self.figure, "Curves"), (self.table, "Rates"), (self.det, "Trials")):
            self.tabs.addTab(widget, name)
        self.view = add_view_choice(self.figure, (), "Click a curve to hear its errors")
        self.outcome = add_view_choice(self.det.figure, (), "Whose trials to explore")
        self.outcome.setMinimumContentsLength(18)
        self.view.changed.connect(self._draw)
        self.outcome.changed.connect(self._draw)
        self.tabs.currentChanged.connect(self._draw)
        self.figure.clicked.connect(self._open_curve)
        session.document_changed.connect(self._load_overlays)
        self._load_overlays()

    def reset(self) -> None:
        self.result = None
        self._load_overlays()

    def compare(self) -> None:
        work = self.call(study_scorers, segment_s=self.segment.value())
        self.run(work, self._take, "Scoring", on_partial=self._take)

    def _ask_overlay(self) -> None:
        if paths := forms.ask_open_paths(self, "Overlay Scores", "Score lists (*.csv *.tsv *.txt)"):
            self.session.jobs.run(
                Call(packed_score_lists, paths),
                partial(self._store_overlays, "Overlay Scores"),
                title="Reading scores",
                key=self.clearing,
                on_error=self.show_error,
                on_warning=self.messages.post,
            )

    def _remove_overlays(self) -> None:
        self._store_overlays("Remove Overlays", dict.fromkeys(self._overlay_names()))

    def _store_overlays(self, text: str, lists: Mapping[str, bytes | None]) -> None:
        with self.session.undo_step(text):
            for name, content in lists.items():
                self.session.set_blob(_OVERLAYS + name, content, text)

    def _overlay_names(self) -> list[str]:
        return [name.removeprefix(_OVERLAYS) for name in self.session.store.names(_OVERLAYS)]

    def _load_overlays(self, changed: str = _OVERLAYS) -> None:
        if not changed.startswith(_OVERLAYS):
            return
        names, self._imported = self._overlay_names(), ()
        with self.showing_errors():
            self._imported = tuple(
                unpacked_score_list(name, self.session.blob(_OVERLAYS + name) or b"")
                for name in names
            )
        self.clearing.setVisible(bool(names))
        self._draw()

    def _take(self, result: ScorerStudy) -> None:
        self.result = None
        self.view.set_options({"Overview": None} | condition_views(result))
        names = (f"{each.scorer}, {each.condition}" for each in result.outcomes)
        self.outcome.set_options({name: index for index, name in enumerate(names)})
        self.result = result
        self._draw()

    def _draw(self) -> None:
        """Only the tab in view, so that a result appears without a stall."""
        if self.result is None:
            return
        study, tab = replace(self.result, imported=self._imported), self.tabs.currentWidget()
        if tab is self.figure:
            names = self.view.value()
            shown = ranking_figure(study) if names is None else scorers_figure(study, names)
            self.figure.set_figure(shown)
        elif tab is self.table:
            self.table.set_table(scorers_table(study))
        else:
            evaluation = study.outcomes[self.outcome.value()].evaluation
            if self.det.trials is None or self.det.trials.evaluation is not evaluation:
                self.det.set_trials(run_aside(partial(Trials.of, evaluation), self.session.jobs))

    def _open_curve(self, index: int, false_alarm: float, miss: float) -> None:
        """Show the errors at the clicked point of a curve."""
        figure = self.figure.figure
        if not self.result or not figure or figure.plots[index].x.scale != "probit":
            return
        outcomes = self.result.of(figure.plots[index].title)
        outcome, threshold = nearest_outcome(outcomes, false_alarm, miss)
        self.outcome.set_value(self.result.outcomes.index(outcome))
        self.tabs.setCurrentWidget(self.det)
        self.det.set_threshold(threshold)
