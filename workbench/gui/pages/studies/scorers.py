"""DET curves by scorer and condition, and the trials behind each."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from workbench.api.studies import study_scorers
from workbench.engine.evaluate.score_list import ScoreList
from workbench.engine.evaluate.trials import Trials
from workbench.engine.studies.scorers import ScorerStudy, packed_score_lists, unpacked_score_list
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.evaluate.threshold import ThresholdView
from workbench.gui.pages.page import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.plots.scorers import nearest_outcome

_OVERLAYS = "scores/"  # before the name of each score list that the project keeps


class ScorersPage(AnalysisPage[ScorerStudy]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, study_scorers)
        self._imported: tuple[ScoreList, ...] = ()
        tip = "Draw another system's scores with all conditions. Choose its key too, if it has one"
        self.add_detail(forms.button("Overlay Scores…", self._ask_overlay, "file-import", tip))
        self.clearing = self.add_detail(forms.button("Remove Overlays", self._remove_overlays))

        self.det, self.outcome = ThresholdView(session), forms.Choice()
        self.tabs = self.add_tabs({"Curves": self.figure, "Rates": self.table, "Trials": self.det})
        self.det.figure.add_control(self.outcome, "Whose trials to explore")
        self.outcome.setMinimumContentsLength(18)
        self.outcome.changed.connect(self._list_trials)
        self.tabs.currentChanged.connect(lambda _: self._list_trials())
        self._listed: tuple[ScorerStudy, int] | None = None
        self.overview, panels = (self.options[name].widget for name in ("ranking", "conditions"))
        self.overview.setChecked(True)
        panels.activated.connect(lambda _: self.overview.setChecked(False))
        self.figure.clicked.connect(self._open_curve)
        session.document_changed.connect(self._load_overlays)
        self._load_overlays()

    def reset(self) -> None:
        self.result = self._listed = None
        self._load_overlays()

    def take(self, result: ScorerStudy) -> None:
        arguments = {**result.origin.arguments, "score_lists": self._imported}
        origin = replace(result.origin, arguments=arguments)
        super().take(replace(result, imported=self._imported, origin=origin))
        names = (f"{each.scorer}, {each.condition}" for each in result.outcomes)
        self.outcome.set_options({name: index for index, name in enumerate(names)})
        self._list_trials()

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
                self.session.set_document(_OVERLAYS + name, content, text)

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
        if self.result:
            self.take(self.result)

    def _list_trials(self, threshold: float | None = None) -> None:
        """Only while they are in view, since each outcome may have very many."""

        def show(trials: Trials) -> None:
            self.det.set_trials(trials)
            if threshold is not None:
                self.det.set_threshold(threshold)

        if self.result and self.tabs.currentWidget() is self.det:
            wanted = self.result, self.outcome.value()
            if wanted != self._listed or threshold is not None:
                self._listed, evaluation = wanted, self.result.outcomes[wanted[1]].evaluation
                self.fill(self.det, Call(self.analysis.apply, Trials.of, evaluation), show)

    def _open_curve(self, index: int, false_alarm: float, miss: float) -> None:
        """Show the errors at the clicked point of a curve."""
        figure = self.figure.figure
        if not self.result or not figure or figure.plots[index].x.scale != "probit":
            return
        outcomes = self.result.of(figure.plots[index].title)
        outcome, threshold = nearest_outcome(outcomes, false_alarm, miss)
        self.outcome.set_value(self.result.outcomes.index(outcome))
        self.tabs.setCurrentWidget(self.det)
        self._list_trials(threshold)
