"""What the study pages share."""

from typing import Any

from PySide6.QtWidgets import QCheckBox

from workbench.engine.recognition.recipe import Recipe, Suits, is_gaussian
from workbench.gui.pages.page import Call, Empty, Page, needs_classes
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.plain import plain_tip
from workbench.gui.widgets.plot.view import FigureView


class StudyPage(Page):
    """A page that runs a recipe over the library's takes."""

    demo = "fleet"

    def __init__(
        self,
        session: Session,
        title: str,
        about: str,
        suits: Suits = is_gaussian,
        recipe: str = "vehicle-kld",
    ) -> None:
        super().__init__(session, title, about)
        self.training = TrainingForm(self, testing=True, suits=suits, recipe=recipe)
        self.pooled: QCheckBox | None = None

    def lacks(self) -> Empty | None:
        return needs_classes(self.session, 2, self.demo)

    def add_pooling(self) -> None:
        """Add the choice to ignore conditions."""
        tip = "Treat all of a class's takes alike, whatever their condition"
        box = self.pooled = self.add_setting("", QCheckBox("Pool the conditions"), tip)
        self.training.settings.changed.connect(
            lambda: box.setEnabled(self.training.recipe().kind == "gaussian")
        )

    def recipe(self) -> Recipe:
        recipe = self.training.recipe()
        if self.pooled and self.pooled.isChecked() and recipe.kind == "gaussian":
            return recipe.changed({"model.pool_conditions": True})
        return recipe

    def call(self, job: Any, **options: Any) -> Call:
        """A study of the data, the recipe and the seed that are set."""
        clips, test, unknown = self.training.clips()
        seed = self.training.seed.value()
        return Call(job, clips, self.recipe(), test=test, unknown=unknown, seed=seed, **options)


def add_view_choice(figure: FigureView, options: forms.Options, tip: str) -> forms.Choice:
    """Add a choice of what to show at the start of a figure's toolbar."""
    choice = forms.Choice(options)
    choice.setMinimumContentsLength(10)
    choice.setToolTip(plain_tip(tip))
    figure.toolbar.insertWidget(figure.toolbar.actions()[0], choice)
    return choice
