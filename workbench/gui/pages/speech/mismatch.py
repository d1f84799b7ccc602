"""The channel-mismatch study, and adapting the current model to another device."""

from PySide6.QtWidgets import QCheckBox, QTabWidget

from workbench.engine.recognition import device
from workbench.engine.recognition.recipe import names_classes
from workbench.engine.speech.result import MISMATCH_RECIPES, MismatchStudy
from workbench.gui.pages.page import Call, Empty, Page, needs_recordings
from workbench.gui.pages.training_form import Filter
from workbench.gui.state.aside import free_gradually, run_aside
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.picker import labelled_by
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.recipe_choice import RecipeChoice
from workbench.gui.widgets.table_view import TableView
from workbench.plots.speech import correction_plot, mismatch_figure, mismatch_table, mistake_table
from workbench.project.model_file import Model

_PAPER_TEST_FRAMES = 100
_USUAL = "The paper's and speaker"


class MismatchPage(Page):
    icon = "swap-horizontal"

    def __init__(self, session: Session) -> None:
        about = (
            "Train on each device and test on each, to see what another device costs and how "
            "much of it adapting wins back."
        )
        super().__init__(session, "Channel mismatch", about)
        self.study: MismatchStudy | None = None
        self._add_settings()
        self.add_run_button("Run Study", self._run_study)
        self.figure, self.correction = FigureView(session), FigureView(session)
        self.table, self.mistakes = TableView(session), TableView(session)
        self.tabs = self.add_main(QTabWidget(documentMode=True))
        views = (self.figure, self.table, self.mistakes, self.correction)
        for name, view in zip(("Matrix", "Rates", "Mistakes", "Correction"), views, strict=True):
            self.tabs.addTab(view, name)
        self._add_adapting()

    def _add_settings(self) -> None:
        session = self.session
        self.column = self.add_setting("Learn", forms.column_choice(session), "What to identify")
        self.by = self.add_setting(
            "Device", forms.column_choice(session), "The column that names it"
        )
        self.recipes = self.add_setting(
            "Recipes", RecipeChoice(session, names_classes, first=_USUAL)
        )
        self.short_test = self.add_setting(
            "",
            QCheckBox(f"Test on {_PAPER_TEST_FRAMES} frames"),
            "Score only the start of each take, as the paper does",
        )
        self.only = Filter(self, "Train on", "Everything", "Train on these recordings alone")
        tip = "Test on these recordings, and train on the others"
        self.tested = Filter(self, "Test on", "Each fold in turn", tip)
        self.seed = self.add_setting("Seed", forms.integer(0, 0, 9999), advanced=True)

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
        return needs_recordings(self.session, demo="voices")

    def refresh(self) -> None:
        if self.by.value() == self.column.value():
            self.by.set_value("condition")

    def reset(self) -> None:
        cells = self.study.cells if self.study else ()
        tallies = filter(None, (tally for each in cells for tally in (each.plain, each.adapted)))
        free_gradually([answer for tally in tallies for answer in tally.answers])
        self.study = None

    def _enable_adapting(self) -> None:
        self.adapt_button.setEnabled(bool(self.session.model and self.session.selection))

    def _follow_model(self) -> None:
        self._enable_adapting()
        model = self.session.model
        adapted = bool(model and device.GAIN in model.arrays)
        for index in range(self.tabs.count()):
            shows_correction = self.tabs.widget(index) is self.correction
            self.tabs.setTabVisible(index, adapted if shows_correction else self.study is not None)
        if model and adapted:
            self.correction.set_figure(correction_plot(model))
        if self.study is None:
            self.mark_result(adapted)

    def _run_study(self) -> None:
        column, by = self.column.value(), self.by.value()
        work = Call(
            "workbench.api.speech:mismatch_study",
            labelled_by(self.session, column),
            MISMATCH_RECIPES if self.recipes.value() == _USUAL else self.recipes.recipe(),
            by="condition" if by == column else by,
            where=self.only.where(),
            test_where=self.tested.where(),
            label=column,
            test_frames=_PAPER_TEST_FRAMES if self.short_test.isChecked() else None,
            seed=self.seed.value(),
        )
        self.run(work, self._show_study, "Studying mismatch", on_partial=self._show_study)

    def _show_study(self, study: MismatchStudy) -> None:
        figure, table, mistakes = run_aside(
            lambda: (mismatch_figure(study), mismatch_table(study), mistake_table(study)),
            self.session.jobs,
        )
        first = self.study is None
        self.reset()
        self.study = study
        self._follow_model()
        self.figure.set_figure(figure)
        self.table.set_table(table)
        self.mistakes.set_table(mistakes)
        if first or self.tabs.currentWidget() is self.correction:
            self.tabs.setCurrentWidget(self.figure)

    def _adapt(self) -> None:
        session = self.session

        def keep(model: Model) -> None:
            if session.models.add(model, name=f"{model.name}, adapted"):
                self.tabs.setCurrentWidget(self.correction)
                session.notify("The adapted model is now the current one.")

        self.messages.clear()
        session.jobs.run(
            Call("workbench.engine.recognition.adapt:adapt", session.model, session.selection),
            keep,
            title="Adapting",
            key=self.adapt_button,
            on_error=self.show_error,
            on_warning=self.messages.post,
        )
