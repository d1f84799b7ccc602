"""The channel-mismatch study, and adapting the current model to another device."""

from dataclasses import replace
from typing import Any, cast

from PySide6.QtWidgets import QCheckBox

from workbench.api.inputs import origin_of
from workbench.api.recognition import load_model
from workbench.api.speech import MISMATCH_RECIPES, adapt, mismatch_study
from workbench.engine.recognition import device
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.speech.result import MismatchStudy
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.page import Call, Empty, needs_recordings
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView
from workbench.plots.speech import correction_plot, mistake_table
from workbench.project.model_file import Model


class MismatchPage(AnalysisPage[MismatchStudy]):
    training: TrainingForm

    def __init__(self, session: Session) -> None:
        super().__init__(session, mismatch_study)
        self.by = self.fields["by"].widget
        tip = f"In place of one recipe: {', '.join(MISMATCH_RECIPES)}"
        self.usual = self.add_setting("", QCheckBox("Compare the usual three recipes"), tip)
        for control in (self.training.settings, self.training.settings.choice):
            self.usual.toggled.connect(control.setDisabled)
        self.usual.setChecked(True)
        self.mistakes, self.correction = TableView(session), FigureView(session)
        views = {"Figure": self.figure, "Rates": self.table, "Mistakes": self.mistakes}
        self.tabs = self.add_tabs(views | {"Correction": self.correction})
        self._add_adapting()

    def _add_adapting(self) -> None:
        self.add_detail(forms.label("Adapt a model", "heading"))
        hint = "Select 20 or more varied recordings from the new device. They need no labels."
        self.add_detail(forms.label(hint, "muted"))
        self.add_detail(forms.ModelChoice(self.session))
        self.adapt_button = self.add_detail(
            forms.button("Adapt to Selected", self._adapt, "tune", "The model itself is kept")
        )
        self.session.selection_changed.connect(self._enable_adapting)
        self.session.model_changed.connect(self._follow_model)
        self._follow_model()

    def lacks(self) -> Empty | None:
        return needs_recordings(self.session, self.analysis.demo)

    def refresh(self) -> None:
        if self.by.value() == self.training.column.value():
            self.by.set_value("condition")

    def arguments(self) -> dict[str, Any]:
        given = super().arguments()
        if given["by"] == self.training.column.value():  # the library has no other column
            given["by"] = "condition"
        if self.usual.isChecked():
            given["recipes"] = [*map(load_recipe, MISMATCH_RECIPES)]
        return given

    def take(self, result: MismatchStudy) -> None:
        is_first = self.result is None
        super().take(result)
        work = Call(self.analysis.apply, mistake_table, result)
        self.fill(self.mistakes, work, self.mistakes.set_table)
        self._follow_model()
        if is_first or self.tabs.currentWidget() is self.correction:
            self.tabs.setCurrentWidget(self.figure)

    def _enable_adapting(self) -> None:
        self.adapt_button.setEnabled(bool(self.session.model and self.session.selection))

    def _follow_model(self) -> None:
        self._enable_adapting()
        model = self.session.model
        adapted = bool(model and device.GAIN in model.arrays)
        for index in range(self.tabs.count()):
            shows_correction = self.tabs.widget(index) is self.correction
            self.tabs.setTabVisible(index, adapted if shows_correction else self.result is not None)
        if model and adapted:
            self.correction.set_figure(correction_plot(model))
            self.correction.origin = replace(origin_of(load_model, path=model), view="correction")
        if self.result is None:
            self.mark_result(adapted)

    def _adapt(self) -> None:
        session = self.session

        def keep(model: Model) -> None:
            if session.models.add(model, name=f"{model.name}, adapted"):
                self.tabs.setCurrentWidget(self.correction)
                session.notify("The adapted model is now the current one.")

        self.messages.clear()
        session.jobs.run(
            Call(adapt.run, cast(Model, session.model), session.selection),
            keep,
            title="Adapting",
            key=self.adapt_button,
            on_error=self.show_error,
            on_warning=self.messages.post,
        )
