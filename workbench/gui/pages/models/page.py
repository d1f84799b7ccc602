"""Training, and the current model's heatmaps."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QWidget

from workbench.core.errors import InputError
from workbench.engine.recognition.portraits import Portraits, portraits
from workbench.gui.pages.page import Call, Empty, Page, needs_classes
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plain import plain_tip
from workbench.gui.widgets.plot.view import FigureView
from workbench.plots.identification import model_table
from workbench.plots.mixtures import heatmap_figure
from workbench.project.model_file import Model

_MOMENTS = {"Mean": "mean", "Variance": "variance", "Correlation": "correlation"}


class ModelsPage(Page):
    uses_model = True
    uses_labels = False
    icon = "school-outline"

    def __init__(self, session: Session) -> None:
        about = "Learn what each class sounds like from the library's labelled recordings."
        super().__init__(session, "Train a model", about)
        self.training = TrainingForm(self)
        self.add_run_button("Train", self.train)
        self.figure = FigureView(session)
        self.add_main(self._make_heatmaps(), 3)
        self.table = self.add_table(1)
        self._portraits: Portraits | None = None
        self._shown: Model | None = None
        self._model_details = self.add_detail(self._make_model_details())
        self._model_details.hide()

    def lacks(self) -> Empty | None:
        return None if self.session.model else needs_classes(self.session, 1)

    def update_state(self) -> None:
        super().update_state()
        if reason := self.stale_banner.text:
            self.stale_banner.say(reason, "warning", ("Train Again", self.start))

    def reset(self) -> None:
        self._shown = self._portraits = None

    def train(self) -> None:
        clips, _, unknown = self.training.clips()
        recipe, seed = self.training.recipe(), self.training.seed.value()
        keep = partial(self.session.models.add, stamp=self.session.library.stamp)
        self.run(
            Call("workbench.engine.recognition.train:train", clips, recipe, unknown, seed),
            keep,
            "Training",
        )

    def refresh(self) -> None:
        model = self.session.model
        self.mark_result(model is not None)
        self._model_details.setVisible(model is not None)
        if model is None or model is self._shown:
            return
        self._shown, self._portraits = model, None
        self.table.set_table(model_table(model))
        self.notes.setText("\n\n".join(model.notes))
        self.figure.set_figure(None)
        try:
            self._portraits = portraits(model)
        except InputError as error:
            self.show_error(str(error))
            return
        self.component.setMaximum(min(len(each.weights) for each in self._portraits.mixtures))
        self.shown_class.set_options(
            {"All classes": ()} | {name: (name,) for name in model.classes}
        )
        self._draw()

    def _draw(self) -> None:
        moment, per_component = self.moment.value(), self.subject.value()
        self.component.setVisible(moment == "correlation" and per_component)
        self.relative.setVisible(moment != "correlation")
        if self._portraits:
            figure = heatmap_figure(
                self._portraits,
                moment,
                per_component=per_component,
                component=self.component.value(),
                relative=self.relative.isChecked(),
                classes=self.shown_class.value() or (),
            )
            self.figure.set_figure(figure)

    def _make_heatmaps(self) -> QWidget:
        self.moment = forms.Choice(_MOMENTS)
        self.subject = forms.Choice({"Whole mixture": False, "Per component": True})
        self.shown_class = forms.Choice()
        self.component = forms.integer(1, 1, 1)
        self.component.setPrefix("Component ")
        self.relative = QCheckBox("One scale")
        self.relative.setChecked(True)
        tips: dict[QWidget, str] = {
            self.moment: "Which moment of each class's Gaussian mixture to show",
            self.subject: "The mixture as a whole, or each of its Gaussians, heaviest first",
            self.shown_class: "Which classes to show",
            self.component: "Whose correlations to show, counting from the heaviest",
            self.relative: "Scale each feature by its spread over all classes",
        }
        row = QHBoxLayout()
        row.setContentsMargins(4, 4, 4, 0)
        row.setSpacing(6)
        for widget, tip in tips.items():
            widget.setToolTip(plain_tip(tip))
            row.addWidget(widget)
        row.addStretch(1)
        for choice in (self.moment, self.subject, self.shown_class):
            choice.setMinimumContentsLength(13)
            choice.setMinimumWidth(80)  # so that a small screen squeezes the row, not scrolls it
            choice.changed.connect(self._draw)
        self.component.valueChanged.connect(self._draw)
        self.relative.toggled.connect(self._draw)
        holder = QWidget()
        column = tight_column(holder, 0)
        column.addLayout(row)
        column.addWidget(self.figure, 1)
        return holder

    def _make_model_details(self) -> QWidget:
        session, holder = self.session, QWidget()
        self.notes = forms.label(role="muted")
        steps = forms.row(
            forms.button("Identify", lambda: session.show_page("Identify"), tip="Name new takes"),
            forms.button(
                "Evaluate", lambda: session.show_page("Errors"), tip="See how often it errs"
            ),
        )
        remove = forms.button(
            "Remove Model", lambda: session.models.remove(session.models.current_name)
        )
        form = forms.form_layout(holder)
        for widget in (
            forms.label("Current model", "heading"),
            forms.ModelChoice(session),
            steps,
            remove,
            self.notes,
        ):
            form.addRow(widget)
        return holder
