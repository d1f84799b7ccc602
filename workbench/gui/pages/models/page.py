"""Training, and the current model's confusions, doubtful labels and heatmaps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QWidget

from workbench.api.inputs import origin_of
from workbench.api.recognition import heatmaps, load_model, train
from workbench.core.clip import Clip
from workbench.core.table import Table
from workbench.drawing.spec import Figure, Plot
from workbench.engine.recognition.review import has_review
from workbench.gui.pages.page import Call, Empty, Page, needs_classes
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.fields import fields_of, values_of
from workbench.gui.widgets.layouts import stacked, tight_column
from workbench.gui.widgets.plain import plain_tip
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView
from workbench.plots.review import review_views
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
        self.confusion, self.figure = FigureView(session), FigureView(session)
        self.suspects, self.table = TableView(session), TableView(session)
        self.confusion.opens_clips = False
        self.confusion.clips_clicked.connect(self._play_cell)
        self.tabs = self.add_main(QTabWidget(documentMode=True))
        self.tabs.addTab(stacked(self.confusion, self.suspects, 2), "Confusion")
        self.tabs.addTab(stacked(self._make_heatmaps(), self.table, 3), "Heatmaps")
        self._shown: Model | None = None
        self._model_details = self.add_detail(self._make_model_details())
        self._model_details.hide()
        self.notes = self.add_detail(forms.label(role="muted"))

    def lacks(self) -> Empty | None:
        return None if self.session.model else needs_classes(self.session, 1)

    def update_state(self) -> None:
        super().update_state()
        if reason := self.stale_banner.text:
            self.stale_banner.say(reason, "warning", ("Train Again", self.start))

    def reset(self) -> None:
        self._shown = None
        self.notes.clear()

    def train(self) -> None:
        clips, _, unknown = self.training.clips()
        recipe, seed = self.training.recipe(), self.training.seed.value()
        keep = partial(self.session.models.add, stamp=self.session.library.stamp)
        self.run(Call(train.run, clips, recipe, unknown, seed), keep, "Training")

    def refresh(self) -> None:
        model = self.session.model
        self.mark_result(model is not None)
        self._model_details.setVisible(model is not None)
        self.notes.setText("\n\n".join(model.notes if model else ()))
        if model is None or model is self._shown:
            return
        self._shown = model
        self.cite(replace(origin_of(load_model, path=model), view=""))
        self.confusion.origin = self.suspects.origin = replace(self.table.origin, view="held-out")
        self.table.set_table(train.table(model))
        self.figure.set_figure(None)
        for field in self.options.values():
            with QSignalBlocker(field.widget):
                field.offer(model)
        self._review(model)
        self._draw()

    def _review(self, model: Model) -> None:
        """Show what the model confused. One without held-out scores has only its heatmaps."""
        self.session.jobs.drop(self.confusion)
        self.confusion.clear()
        self.suspects.clear()
        reviewed = has_review(model)
        self.tabs.tabBar().setVisible(reviewed)
        self.tabs.setCurrentIndex(0 if reviewed else 1)
        if reviewed:
            self.fill(self.confusion, Call(train.apply, review_views, model), self._set_review)

    def _set_review(self, views: tuple[Plot, Table]) -> None:
        self.confusion.set_figure(views[0])
        self.suspects.set_table(views[1])

    def _play_cell(self, clips: Sequence[Clip]) -> None:
        """Play the cell's clearest error and point it out below, or else its first example."""
        listed, own = self.suspects.table.clips if self.suspects.table else (), set(clips)
        row = next((row for row, clip in enumerate(listed) if clip in own), None)
        if row is not None:
            self.suspects.select_row(row)
        if clip := next(iter(clips), None) if row is None else listed[row]:
            self.session.play(clip)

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
        self.figure.origin = replace(self.figure.origin, options=values_of(self.options))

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
        ):
            form.addRow(widget)
        return holder
