"""Two recipes over several seeds, or other systems' score lists, with their paired differences."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox

from workbench.api.comparisons import compare_files, compare_systems, study_recipes
from workbench.engine.evaluate.comparison import SystemComparison
from workbench.engine.recognition.recipe import PAPER_RECIPE
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.page import Call, Empty
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.recipe_form import RecipeForm
from workbench.gui.widgets.weights_offer import WeightsOffer

_LISTS = "Compare Score Lists…"
_VIEWS = ("Differences", "DET curves", "Seeds")


class SystemsPage(AnalysisPage[SystemComparison]):
    training: TrainingForm

    def __init__(self, session: Session) -> None:
        super().__init__(session, study_recipes)
        self.training.settings.choice.set_value("default")
        self.baseline = RecipeForm(session, PAPER_RECIPE, study_recipes.suits)
        tip = "Without one, the recipe is only repeated over seeds"
        self.paired = self.add_setting("", QCheckBox("Compare with a baseline"), tip)
        self.add_setting("Baseline", self.baseline.choice, "Each difference is from this recipe")
        self.weights = WeightsOffer(session, self.baseline, self.form)
        self.add_setting("", forms.label("The baseline's settings", "heading"), advanced=True)
        self.add_setting("", self.baseline, advanced=True)
        self.paired.setChecked(True)
        for control in (self.baseline, self.baseline.choice):
            self.paired.toggled.connect(control.setEnabled)
        tip = "Files of other systems' scores, the first being the baseline. Choose any key too"
        self.add_detail(forms.button(_LISTS, self._ask_for_lists, "file-import", tip))
        self.view.setMinimumContentsLength(10)

    def lacks(self) -> Empty | None:
        lacking = None if self.has_result or self.job else super().lacks()
        return lacking and replace(
            lacking, actions=(*lacking.actions, (_LISTS, self._ask_for_lists))
        )

    def arguments(self) -> dict[str, Any]:
        given = super().arguments()
        given["recipes"][:0] = [self.baseline.recipe()] * self.paired.isChecked()
        return given

    def analyse(self) -> None:
        self.uses_labels = True
        super().analyse()

    def take(self, result: SystemComparison) -> None:
        self.uses_labels = bool(result.seeds)
        views = (study_recipes if result.seeds else compare_systems).views
        with QSignalBlocker(self.view):
            self.view.set_options({t: each.name for t, each in zip(_VIEWS, views, strict=False)})
        super().take(result)

    def draw(self, **options: Any) -> None:
        if self.result is None or self.result.seeds:
            super().draw()
        else:
            work = Call(compare_systems.show, self.result, self.view.value())
            self.fill(self.figure, work, self._set_views)

    def _ask_for_lists(self) -> None:
        paths = forms.ask_open_paths(self, _LISTS[:-1], "Score lists (*.csv *.tsv *.txt *.xlsx)")
        if paths:
            self.uses_labels = False
            self.run(Call(compare_files, paths), self.take, "Comparing")
