"""Testing a recipe on held-out takes, and exploring its errors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabWidget, QWidget

from workbench.core.clip import Clip
from workbench.core.table import Column, Table
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.trials import Trials
from workbench.engine.recognition.identify import with_threshold
from workbench.engine.recognition.recipe import PAPER_RECIPE, Recipe, load_recipe
from workbench.gui.pages.evaluate.threshold import ThresholdView
from workbench.gui.pages.page import Call, Empty, Page, needs_classes
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.aside import run_aside
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import stacked
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView
from workbench.plots.evaluation import (
    class_table,
    comparison_plot,
    comparison_table,
    confusion_plot,
    confusion_table,
    summary_table,
)
from workbench.project.model_file import Model


class EvaluatePage(Page):
    def __init__(self, session: Session) -> None:
        about = "Train and test on separate takes, to see how often the recipe errs and on what."
        super().__init__(session, "Errors on held-out takes", about)
        self.result: Evaluation | None = None
        self._trials: Trials | None = None  # of all classes, which take long to sort
        self._compared: dict[str, Evaluation] = {}  # every recipe tried on the same data
        self._data: tuple[list[Clip], list[Clip], list[Clip], int] = ([], [], [], 0)
        self._followed: Model | None = None
        self.training = TrainingForm(self, testing=True)
        self.add_run_button("Evaluate", lambda: self.evaluate(self.training.recipe()))

        self.det = ThresholdView(session)
        self.confusion, self.comparison = FigureView(session), FigureView(session)
        self.confusion.opens_clips = False
        self.cell, self.summary, self.by_class, self.recipes = (
            TableView(session) for _ in range(4)
        )
        self.tabs = self.add_main(QTabWidget(documentMode=True))
        self.tabs.addTab(self.det, "DET and threshold")
        self.tabs.addTab(stacked(self.confusion, self.cell, 3), "Confusion")
        self.tabs.addTab(stacked(self.by_class, self.summary, 2), "By class")
        self.tabs.addTab(stacked(self.comparison, self.recipes, 3), "Recipes compared")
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
            self.session.attempt(
                lambda: self.training.settings.set_recipe(Recipe.from_dict(model.recipe))
            )
        self._followed = model

    def reset(self) -> None:
        self.result, self._compared, self._data = None, {}, ([], [], [], 0)
        self._followed = self._trials = None
        self.det.clear()
        self._result_details.hide()

    def evaluate(self, recipe: Recipe, compare: bool = False) -> None:
        """With `compare`, the result joins the comparison, and the other tabs stay as they are."""
        clips, test, unknown = self.training.clips()
        data = (clips, test, unknown, self.training.seed.value())
        work = Call("workbench.engine.evaluate.trials:evaluate_trials", clips, recipe, *data[1:])
        self.run(work, partial(self._show_result, data, compare), "Evaluating")

    def _show_result(self, data: tuple, compare: bool, trials: Trials) -> None:
        result = trials.evaluation
        if data != self._data:
            self._data, self._compared, compare = data, {}, False
        self._compared[self._name_among_compared(result.recipe)] = result
        if compare:
            self.tabs.setCurrentIndex(self.tabs.count() - 1)
        else:
            self.result, self._trials = result, trials
            with QSignalBlocker(self.claimed):
                self.claimed.set_options(
                    {"All classes": None} | {name: name for name in result.classes}
                )
                self.claimed.setCurrentIndex(0)
            self.det.set_trials(trials)
            eer = "" if result.eer is None else f", EER {result.eer:.1%}"
            self.headline.setText(f"{result.accuracy:.1%} named rightly{eer}")
            self.paper_button.setVisible(result.recipe["name"] != PAPER_RECIPE)
            self._result_details.show()
        self._fill_tab()

    def _name_among_compared(self, recipe: Mapping[str, Any]) -> str:
        """The name that these settings have had, or else one that no others have."""
        for name, each in self._compared.items():
            if each.recipe == recipe:
                return name
        name = str(recipe["name"])
        return f"{name} ({len(self._compared) + 1})" if name in self._compared else name

    def _fill_tab(self) -> None:
        """Draw only the tab in view, so that a result appears without a stall."""
        index, result = self.tabs.currentIndex(), self.result
        if result and index == 1:
            self.confusion.set_figure(confusion_plot(result))
            hint = "Click a cell above to list and play its recordings."
            self.cell.set_table(replace(confusion_table(result), note=hint))
        elif result and index == 2:
            self.by_class.set_table(run_aside(lambda: class_table(result), self.session.jobs))
            self.summary.set_table(summary_table(result))
        elif result and index == 3:
            self.comparison.set_figure(comparison_plot(self._compared))
            self.recipes.set_table(comparison_table(self._compared))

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
        det = self.det.trials.det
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
        with QSignalBlocker(self.threshold):
            self.threshold.setValue(threshold)

    def adopt_threshold(self) -> None:
        """Give the model this threshold, training it first unless its scores are on this scale."""
        result, model, session = self.result, self.session.model, self.session
        if result is None:
            return
        threshold, name = self.det.threshold, self.claimed.value()
        done = f"The model's threshold for {name or 'every class'} is now {threshold:.4g}."

        def keep(trained: Model, stamp: int = session.library.stamp) -> None:
            if session.models.add(with_threshold(trained, threshold, name), stamp):
                session.notify(done)

        if model and (model.recipe, model.classes) == (result.recipe, result.classes):
            if session.models.update(with_threshold(model, threshold, name)):
                session.notify(done)
        else:
            clips, _, unknown, seed = self._data
            work = Call(
                "workbench.engine.recognition.train:train",
                clips,
                Recipe.from_dict(result.recipe),
                unknown,
                seed,
            )
            session.jobs.run(work, keep, title="Training", key=self.adopt_threshold)

    def _make_result_details(self) -> QWidget:
        holder = QWidget()
        form = forms.form_layout(holder)
        self.headline, self.rates = forms.label(role="heading"), forms.label()
        self.claimed, self.threshold = forms.Choice(), forms.number(0, -1e9, 1e9, decimals=3)
        self.claimed.changed.connect(self._choose_class)
        self.threshold.valueChanged.connect(self.det.set_threshold)
        compare = partial(self.evaluate, load_recipe(PAPER_RECIPE), compare=True)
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


def _clip_table(title: str, clips: Sequence[Clip]) -> Table:
    columns = (Column("Recording"), Column("True class"), Column("Group"))
    return Table(title, columns, [(clip.name, clip.label, clip.group) for clip in clips], clips)
