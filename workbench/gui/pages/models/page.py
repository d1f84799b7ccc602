"""Training, and the current model's heatmaps."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHBoxLayout, QWidget

from workbench.api.inputs import origin_of
from workbench.api.recognition import heatmaps, train
from workbench.drawing.spec import Figure
from workbench.gui.pages.page import Call, Empty, Page, needs_classes
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.fields import fields_of, values_of
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plain import plain_tip
from workbench.gui.widgets.plot.view import FigureView
from workbench.project.model_file import Model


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
        self._shown = None

    def train(self) -> None:
        clips, _, unknown = self.training.clips()
        recipe, seed = self.training.recipe(), self.training.seed.value()
        keep = partial(self.session.models.add, stamp=self.session.library.stamp)
        self.run(Call(train.run, clips, recipe, unknown, seed), keep, "Training")

    def refresh(self) -> None:
        model = self.session.model
        self.mark_result(model is not None)
        self._model_details.setVisible(model is not None)
        if model is None or model is self._shown:
            return
        self._shown = model
        self.cite(origin_of(model=model))
        self.table.set_table(train.table(model))
        self.notes.setText("\n\n".join(model.notes))
        self.figure.set_figure(None)
        for field in self.options.values():
            with QSignalBlocker(field.widget):
                field.offer(model)
        self._draw()

    def _draw(self, *_: object) -> None:
        chosen = values_of(self.options)
        is_correlation = chosen["moment"] == "correlation"
        self.options["component"].widget.setVisible(is_correlation and chosen["per_component"])
        self.options["relative"].widget.setVisible(not is_correlation)
        if self._shown:
            self.fill(self.figure, Call(heatmaps, self._shown, **chosen), self._set_heatmaps)

    def _set_heatmaps(self, drawn: tuple[Figure, int]) -> None:
        self.figure.set_figure(drawn[0])
        self.options["component"].widget.setMaximum(drawn[1])

    def _make_heatmaps(self) -> QWidget:
        self.options = fields_of(list(train.options().values()))
        self.options["component"].widget.setPrefix("Component ")
        row = QHBoxLayout()
        row.setContentsMargins(4, 4, 4, 0)
        row.setSpacing(6)
        for field in self.options.values():
            field.widget.setToolTip(plain_tip(field.help))
            field.changed.connect(self._draw)
            row.addWidget(field.widget)
            if isinstance(field.widget, forms.Choice):
                field.widget.setMinimumContentsLength(13)
                field.widget.setMinimumWidth(80)  # a small screen squeezes the row, not scrolls it
        row.addStretch(1)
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
