"""Testing a recipe on held-out takes, and exploring its errors."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from workbench.api.comparisons import recipes_compared
from workbench.api.recognition import evaluate, train
from workbench.core.clip import Clip
from workbench.core.table import Column, Table
from workbench.drawing.spec import Figure
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.trials import Trials, trials_of
from workbench.engine.recognition.identify import with_threshold
from workbench.engine.recognition.recipe import PAPER_RECIPE, Recipe, load_recipe
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.evaluate.threshold import ScoreBox, ThresholdView
from workbench.gui.pages.page import Call, Empty, needs_classes
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import stacked
from workbench.gui.widgets.outputs import OutputView
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView
from workbench.plots.evaluation import (
    class_table,
    confusion_plot,
    confusion_table,
    summary_table,
)
from workbench.project.model_file import Model
from workbench.project.result import Origin


class EvaluatePage(AnalysisPage[Evaluation]):
    training: TrainingForm

    def __init__(self, session: Session) -> None:
        self._trials: Trials | None = None  # of all classes, which take long to sort
        self._compared: dict[str, Evaluation] = {}  # every recipe tried on the same data
        self._followed: Model | None = None
        super().__init__(session, evaluate)

    def build_views(self) -> None:
        session = self.session
        self.det = ThresholdView(session)
        self.confusion, self.comparison = FigureView(session), FigureView(session)
        self.confusion.opens_clips = False
        self.cell, self.summary, self.by_class, self.recipes = (
            TableView(session) for _ in range(4)
        )
        self.tabs = self.add_tabs(
            {
                "DET and threshold": self.det,
                "Confusion": stacked(self.confusion, self.cell, 3),
                "By class": stacked(self.by_class, self.summary, 2),
                "Recipes compared": stacked(self.comparison, self.recipes, 3),
            }
        )
        self._result_details = self.add_detail(self._make_result_details())
        self._result_details.hide()
        self.tabs.currentChanged.connect(self._fill_tab)
        self.det.moved.connect(self._show_rates)
        self.confusion.clips_clicked.connect(self._show_cell)

    def lacks(self) -> Empty | None:
        return needs_classes(self.session, 1)

    def refresh(self) -> None:
        model = self.session.model
        if model and (self._followed is None or model.recipe != self._followed.recipe):
            show = self.training.settings.set_recipe
            self.session.attempt(lambda: show(Recipe.of(model)))
        self._followed = model

    def reset(self) -> None:
        self.result, self._compared = None, {}
        self._followed = self._trials = None
        self.det.clear()
        self._result_details.hide()

    def analyse(self, rival: Recipe | None = None) -> None:
        """A `rival`'s result joins the comparison, and the other tabs stay as they are."""
        given = self.arguments()
        given["recipe"] = rival or given["recipe"]
        work = Call(trials_of, Call(evaluate.run, **given))
        self.run(work, partial(self._show_result, rival is not None), "Evaluating")

    def reopen(self, work: Call[Evaluation]) -> None:
        self.run(Call(trials_of, work), partial(self._show_result, False))

    def _show_result(self, compare: bool, trials: Trials) -> None:
        result = trials.evaluation
        if self.result is None or _tried_on(result) != _tried_on(self.result):
            self._compared, compare = {}, False
        self._compared[json.dumps(result.recipe, sort_keys=True)] = result
        if compare:
            self.tabs.setCurrentIndex(self.tabs.count() - 1)
        else:
            self.result, self._trials = result, trials
            for view in self.findChildren(OutputView):
                self.session.jobs.drop(view)
                view.clear()
            self.cite(result.origin)
            with QSignalBlocker(self.claimed):
                self.claimed.set_options(
                    {"All classes": None} | {name: name for name in result.classes}
                )
                self.claimed.setCurrentIndex(0)
            self.det.set_trials(trials)
            eer = "" if result.eer is None else f", EER {result.eer:.1%}"
            self.headline.setText(f"Identification rate {result.accuracy:.1%}{eer}")
            self.paper_button.setVisible(result.recipe["name"] != PAPER_RECIPE)
            self._result_details.show()
        self._fill_tab()

    def _fill_tab(self) -> None:
        """Have only the tab in view made, and only once for each result."""
        index, result = self.tabs.currentIndex(), self.result
        if result and index == 1 and not self.confusion.figure:
            self._fill(self.confusion, confusion_plot, self.confusion.set_figure)
            self._fill(self.cell, confusion_table, self._show_confusions)
        elif result and index == 2 and not self.by_class.table:
            self._fill(self.by_class, class_table, self.by_class.set_table)
            self._fill(self.summary, summary_table, self.summary.set_table)
        elif result and index == 3:
            work = Call(recipes_compared, [*self._compared.values()])
            self.fill(self.comparison, work, self._show_comparison)

    def _show_comparison(self, shown: tuple[Origin, Figure | None, Table | None]) -> None:
        self.comparison.origin = self.recipes.origin = shown[0]
        self.comparison.set_figure(shown[1])
        self.recipes.set_table(shown[2])

    def _fill(self, view: QWidget, make: Callable[..., Any], show: Callable[[Any], Any]) -> None:
        assert self.result
        self.fill(view, Call(evaluate.apply, make, self.result), show)

    def _show_confusions(self, table: Table) -> None:
        hint = "Click a cell above to list and play its recordings."
        self.cell.set_table(replace(table, note=hint))

    def _show_cell(self, clips: Sequence[Clip]) -> None:
        self.cell.set_table(_clip_table("Recordings in the cell", clips))
        if clips:
            self.session.play(clips[0])

    def _choose_class(self) -> None:
        if trials := self._trials:
            name = self.claimed.value()
            self.det.set_trials(trials if name is None else Trials.of(trials.evaluation, name))

    def _show_rates(self, threshold: float) -> None:
        assert self.det.trials
        det, origin = self.det.trials.det, self.det.trials.evaluation.origin
        options = {"claim": self.det.trials.claimed or "", "threshold": threshold}
        if det.complete and threshold == det.eer_threshold:
            del options["threshold"]
        self.det.figure.origin = replace(origin, view="det", options=options)
        totals = len(det.targets), len(det.nontargets)
        lines = []
        intervals = self.det.trials.intervals(threshold)
        for name, count, total, (low, high) in zip(
            ("Misses", "False alarms"), det.errors(threshold), totals, intervals, strict=True
        ):
            # One in thousands is not 0.0%, and the ends of a narrow interval must differ.
            form = ".2%" if count < total / 100 or high - low < 0.002 else ".1%"
            interval = f"({low:{form}} to {high:{form}})"
            share = f"{count / total:{form}} {interval}" if total else "no trials"
            lines.append(f"{name}: {count:,} of {total:,}\n{share}")
        self.rates.setText("\n".join(lines))
        self.threshold.show_score(threshold, self.det.scale)

    def adopt_threshold(self) -> None:
        """Give the model this threshold, training it first unless its scores are on this scale."""
        result, model, session = self.result, self.session.model, self.session
        if result is None:
            return
        threshold, name = self.det.threshold, self.claimed.value()
        shown = self.det.scale.text(threshold)
        done = f"The model's threshold for {name or 'every class'} is now {shown}."

        def keep(trained: Model, stamp: int = session.library.stamp) -> None:
            if session.models.add(with_threshold(trained, threshold, name), stamp):
                session.notify(done)

        if model and (model.recipe, model.classes) == (result.recipe, result.classes):
            if session.models.update(with_threshold(model, threshold, name)):
                session.notify(done)
        else:
            data, seed = _tried_on(result)
            recipe, unknown = Recipe.from_dict(result.recipe), data.get("unknown", ())
            work = Call(train.run, data["clips"], recipe, unknown, seed)
            session.jobs.run(work, keep, title="Training", key=self.adopt_threshold)

    def _make_result_details(self) -> QWidget:
        holder = QWidget()
        form = forms.form_layout(holder)
        self.headline, self.rates = forms.label(role="heading"), forms.label()
        self.claimed, self.threshold = forms.Choice(), ScoreBox()
        self.claimed.changed.connect(self._choose_class)
        self.threshold.valueChanged.connect(self.det.set_threshold)
        compare = partial(self.analyse, load_recipe(PAPER_RECIPE))
        self.paper_button = forms.button(
            "Compare with the Paper", lambda: self.session.attempt(compare)
        )
        forms.add_row(form, "", self.headline, "The EER is where misses equal false alarms")
        forms.add_row(form, "Claims of", self.claimed, "Count only the claims to be this class")
        forms.add_row(form, "Threshold", self.threshold, "A claim passes at this score or above")
        forms.add_row(form, "", self.rates, "With 95% intervals")
        forms.add_row(form, "", forms.button("Make It the Model's Threshold", self.adopt_threshold))
        forms.add_row(form, "", self.paper_button, "Run the paper's MFCC and GMM on the same folds")
        return holder


def _tried_on(result: Evaluation) -> tuple[Mapping[str, Sequence[Clip]], int]:
    """The data and the seed."""
    return result.origin.data, result.origin.settings["seed"]


def _clip_table(title: str, clips: Sequence[Clip]) -> Table:
    columns = (Column("Recording"), Column("True class"), Column("Group"))
    return Table(title, columns, [(clip.name, clip.label, clip.group) for clip in clips], clips)
