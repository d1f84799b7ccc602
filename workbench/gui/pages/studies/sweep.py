"""A grid of two recipe settings, filling in as its cells finish."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit

from workbench.api.studies import study_sweep
from workbench.engine.recognition.recipe import PAPER_RECIPE, load_recipe
from workbench.engine.recognition.train import train
from workbench.engine.studies.sweep import (
    PRESETS,
    Grid,
    Sweep,
    parse_values,
    suggested_values,
    sweep_keys,
)
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.page import Call
from workbench.gui.pages.training_form import TrainingForm
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.plots.sweep import setting_name
from workbench.project.model_file import Model

_PRESETS = {"Paper's Table 1": "table-1", "Paper's Table 2": "table-2", "Your own": ""}


class _Side:
    """A setting, and the values to try."""

    def __init__(self, page: "SweepPage", name: str) -> None:
        self._page = page
        self.key = page.add_setting(
            name, forms.Choice(), f"The setting that the {name.lower()} vary"
        )
        self.values = page.add_setting("Values", QLineEdit(), "Between commas, as in 18, 27, 36")
        self.key.changed.connect(self._suggest)
        self.key.activated.connect(page.leave_preset)
        self.values.textEdited.connect(page.leave_preset)

    def set(self, key: str, values: tuple[Any, ...]) -> None:
        self.key.set_value(key)
        self.values.setText(", ".join(map(str, values)))

    def get(self) -> tuple[str, tuple[Any, ...]]:
        return self.key.value(), parse_values(self.values.text())

    def _suggest(self) -> None:
        key, page = self.key.value(), self._page
        page.session.attempt(lambda: self.set(key, suggested_values(page.training.recipe(), key)))


class SweepPage(AnalysisPage[Sweep]):
    training: TrainingForm

    def __init__(self, session: Session) -> None:
        super().__init__(session, study_sweep)
        self.chosen: tuple[int, int] | None = None
        self.preset = self.add_setting("Grid", forms.Choice(_PRESETS), "Which grid to run")
        self.rows, self.columns = _Side(self, "Rows"), _Side(self, "Columns")
        self.summary = self.add_detail(forms.label())
        tip = "Keep this cell's recipe in the project, and train a model with it"
        self.adopting = self.add_detail(forms.button("Adopt This Cell", self.adopt, "check", tip))
        tip = "Select the recordings that this cell misidentified, or else its closest call"
        self.listing = self.add_detail(forms.button("Select Its Mistakes", self._select, tip=tip))
        self.figure.opens_clips = self.table.opens_clips = False
        self.figure.clips_clicked.connect(lambda clips: session.play(clips[0]))
        self.figure.clicked.connect(lambda _, x, y: self._choose((round(y), round(x))))
        self.table.row_selected.connect(self._choose_row)
        self.table.clip_activated.connect(session.play)
        self.training.settings.changed.connect(self._list_settings)
        self.training.settings.choice.activated.connect(self.leave_preset)
        self.preset.changed.connect(self._use_preset)
        self._use_preset()
        self.reset()

    def reset(self) -> None:
        self.result = self.chosen = None
        self._describe()

    def leave_preset(self) -> None:
        self.preset.set_value("")

    def arguments(self) -> dict[str, Any]:
        given, preset = super().arguments(), PRESETS.get(self.preset.value())
        fixed = {k: v for k, v, _ in given["recipe"].settings() if preset and k in preset.fixed}
        return given | {"grid": Grid(*self.rows.get(), *self.columns.get(), fixed)}

    def analyse(self) -> None:
        super().analyse()
        self.reset()

    def draw(self, **options: Any) -> None:
        super().draw(chosen=self.chosen)
        self._describe()

    def adopt(self) -> None:
        """Keep the chosen cell's recipe, and make a model of it the current one."""
        if self.result and (place := self.chosen or self._shown(self.result).best):
            recipe, origin = self.result.recipe_at(*place), self.result.origin
            clips, unknown = origin.data["clips"], origin.data.get("unknown", ())
            self.leave_preset()
            self.training.settings.set_recipe(recipe)
            work = Call(train, clips, recipe, unknown, origin.settings["seed"])
            keep = partial(self._add_model, self._basis.labels)
            self.session.jobs.run(work, keep, title="Training", key=self.adopting)

    def _select(self) -> None:
        if self.result and (place := self.chosen or self._shown(self.result).best):
            mistaken = self._shown(self.result).cells[place].mistaken
            spans = {(c.path, c.start_s, c.end_s) for c in mistaken}
            paths = dict.fromkeys(c.path for c in mistaken)
            held = (c for path in paths for c in self.session.library.of_file(path))
            self.session.select(c for c in held if (c.path, c.start_s, c.end_s) in spans)

    def _shown(self, sweep: Sweep) -> Sweep:
        return sweep.of_class(self.options["only"].value() or "")

    def _add_model(self, stamp: int, model: Model) -> None:
        if self.session.models.add(model, stamp):
            self.session.notify(f"The current model is now {model.name}.")

    def _use_preset(self) -> None:
        if grid := PRESETS.get(self.preset.value()):
            self.training.settings.set_recipe(load_recipe(PAPER_RECIPE).changed(grid.fixed))
            self.rows.set(grid.row_key, grid.rows)
            self.columns.set(grid.column_key, grid.columns)

    def _list_settings(self) -> None:
        keys = sweep_keys(self.training.recipe())
        options = {setting_name(key): key for key in keys}
        for side in (self.rows, self.columns):
            side.key.set_options(options)
        if self.rows.key.value() == self.columns.key.value():
            self.columns.key.set_value(keys[-1])

    def _choose_row(self, row: int) -> None:
        if self.result and not self.options["as_grid"].value():
            self._choose(list(self.result.cells)[row])

    def _choose(self, place: tuple[int, int]) -> None:
        if self.result and place in self.result.cells:
            self.chosen = place
            self.draw()

    def _describe(self) -> None:
        sweep = self.result and self._shown(self.result)
        place = sweep and (self.chosen or sweep.best)
        for button in (self.adopting, self.listing):
            button.setVisible(bool(place))
        self.summary.clear()
        if sweep and place:
            cell = sweep.cells[place]
            lines = [
                f"{setting_name(key)}: {value}" for key, value in sweep.grid.changes(*place).items()
            ]
            heading = "Best cell" if place == sweep.best else "Chosen cell"
            outcome = cell.error or f"identification rate {cell.accuracy:.1%}"
            self.summary.setText("\n".join([f"{heading}: {outcome}", *lines]))
            self.adopting.setEnabled(not cell.error)
