"""The plain page of a declared analysis. A page with more to it adds only its own interaction."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabWidget, QWidget

from workbench.api import ANALYSES
from workbench.api.analysis import Analysis
from workbench.api.inputs import public_name
from workbench.api.parameters import REQUIRED
from workbench.core.clip import Clip
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.gui.pages.page import Call, Empty, Page, needs_classes, needs_model, needs_recordings
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.fields import Field, fields_of, values_of
from workbench.gui.widgets.picker import RecordingPicker
from workbench.project.model_file import Model
from workbench.project.result import Result

R = TypeVar("R", bound=Result)
_MOST_ABOVE_FIGURE = 3  # more options go among the settings


class AnalysisPage(Page, Generic[R]):
    """It runs on the labelled takes if the job trains, and else on the selection, or on all."""

    def __init__(self, session: Session, analysis: Analysis[Any, R]) -> None:
        title = analysis.title or ANALYSES[analysis.name].tab.split("/")[-1]
        super().__init__(session, title, analysis.about)
        self.analysis, self.icon = analysis, analysis.icon
        self.result: R | None = None
        given = {each.name: each for each in analysis.parameters}
        self.uses_model = "model" in given and given["model"].default is REQUIRED
        self.training = None
        if recipe := given.get("recipe") or given.get("recipes"):
            name = recipe.default if recipe.count == 1 else recipe.default[0]
            self.training = TrainingForm(self, "test" in given, analysis.suits, name)
            given.pop("seed", None)
        self.uses_labels = self.training is not None
        self.pickers = {
            name: self.add_setting(role.capitalize(), RecordingPicker(session, role), each.help)
            for name, each in given.items()
            if each.kind is Clip and each.count == 1 and each.help and (role := public_name(each))
        }
        self.fields = fields_of(list(given.values()), session)
        for name, field in self.fields.items():
            is_advanced = given[name].details.get("advanced", False)
            self.add_setting(field.caption, field.widget, given[name].help, is_advanced)
        self.add_run_button(analysis.verb, self.analyse)
        self.options: dict[str, Field] = {}
        self.build_views()
        if self.training or ANALYSES[analysis.name].tab.startswith("Evaluate/"):
            self.keep_results(analysis.name, self.reopen)

    def build_views(self) -> None:
        """Add the figure and the table, with the choice of view and its options."""
        self.figure, self.table = self.add_figure(5), self.add_table(2)
        views = {each.caption: each.name for each in self.analysis.views}
        self.figure.setVisible(bool(views))
        self.view = forms.Choice(views)
        every = {n: p for v in views.values() or [""] for n, p in self.analysis.options(v).items()}
        self.options = fields_of(list(every.values()))
        if len(views) > 1:
            self.figure.add_control(self.view, "What to show")
        self._controls: dict[str, Callable[[bool], None]] = {}  # each shows or hides its own
        for name, field in self.options.items():
            is_advanced = every[name].details.get("advanced", False)
            if len(self.options) <= _MOST_ABOVE_FIGURE and not is_advanced:
                control = self.figure.add_control(field.widget, every[name].help)
                self._controls[name] = control.setVisible
            else:
                self.add_setting(field.caption, field.widget, every[name].help, is_advanced)
                form = self.advanced.form if is_advanced else self.form
                self._controls[name] = partial(form.setRowVisible, field.widget)
        for signal in (self.view.changed, *(field.changed for field in self.options.values())):
            signal.connect(lambda *_: self.draw())

    def add_tabs(self, views: Mapping[str, QWidget]) -> QTabWidget:
        """Show these views, which may include the figure and the table, one at a time."""
        tabs = self.add_main(QTabWidget(documentMode=True))
        for name, view in views.items():
            tabs.addTab(view, name)
        return tabs

    def lacks(self) -> Empty | None:
        session, demo = self.session, self.analysis.demo
        if self.training:
            return needs_classes(session, 2, demo)
        return needs_model(session, demo) if self.uses_model else needs_recordings(session, demo)

    def refresh(self) -> None:
        for picker in self.pickers.values():
            picker.refresh()

    def reset(self) -> None:
        self.result = None

    def arguments(self) -> dict[str, Any]:
        """What the job is run with. Raises InputError if something is lacking."""
        session = self.session
        given = values_of(self.fields) | {name: each.clip() for name, each in self.pickers.items()}
        if self.training:
            clips, test, unknown = self.training.clips()
            given |= {"clips": clips, "test": test, "unknown": unknown}
            recipe, seed = self.training.recipe(), self.training.seed.value()
            given |= {"recipe": recipe, "recipes": [recipe], "seed": seed}
        for each in self.analysis.parameters:
            if each.default is REQUIRED and each.kind is Clip and each.name not in given:
                given[each.name] = (
                    session.region or session.current_clip or session.recordings[0]
                    if each.count == 1
                    else session.readable(session.selection or session.recordings)
                )
            elif each.kind is Model and each.name == "model":
                given["model"] = session.model
        return {p.name: given[p.name] for p in self.analysis.parameters if p.name in given}

    def analyse(self) -> None:
        work = Call(self.analysis.run, **self.arguments())
        self.run(work, self.take, on_partial=self.take)

    def reopen(self, work: Call[R]) -> None:
        """Run the job that reads a kept result."""

        def take(result: R) -> None:
            for name, picker in self.pickers.items():
                picker.pick(result.origin.arguments.get(name))
            self.take(result)

        self.run(work, take)

    def take(self, result: R) -> None:
        """Show a result, which may be provisional."""
        self.result = result
        for field in self.options.values():
            with QSignalBlocker(field.widget):
                field.offer(result)
        self.draw()

    def draw(self, **options: Any) -> None:
        """Have the worker make the view, since a result may be large. Controls add to `options`."""
        if self.result is None:
            return
        view = self.view.value() or ""
        taken = self.analysis.options(view)
        for name, set_visible in self._controls.items():
            set_visible(name in taken)
        with self.showing_errors():
            chosen = {n: field.value() for n, field in self.options.items() if n in taken}
            work = Call(self.analysis.show, self.result, view, **chosen | options)
            self.fill(self.figure, work, self._set_views)

    def _set_views(self, shown: tuple[Figure | None, Table | None]) -> None:
        self.figure.set_figure(shown[0])
        self.table.set_table(shown[1])
        self.table.origin = self.figure.origin
        if self.table.parent() is self.main:
            self.table.setVisible(shown[1] is not None)
