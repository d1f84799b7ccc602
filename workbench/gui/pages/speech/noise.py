"""The study of error against noise level."""

import numpy as np
from PySide6.QtWidgets import QCheckBox

from workbench.core.clip import Clip
from workbench.engine.recognition.recipe import names_classes
from workbench.engine.speech.result import SNRS_DB, NoiseStudy
from workbench.gui.pages.page import Call, Empty, Page, needs_recordings
from workbench.gui.pages.training_form import Filter
from workbench.gui.state.aside import free_gradually, run_aside
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.picker import (
    RecordingPicker,
    detection_column,
    labelled_by,
    undescribed,
)
from workbench.gui.widgets.recipe_choice import RecipeChoice
from workbench.plots.speech import noise_plot, noise_table


class NoisePage(Page):
    icon = "volume-high"

    def __init__(self, session: Session) -> None:
        about = "Train on the takes as recorded, then test with more and more of a noise mixed in."
        super().__init__(session, "Error against noise", about)
        self.study: NoiseStudy | None = None
        self._column_offered = False  # once, so that the user's own choice then stays
        self.column = self.add_setting("Learn", forms.column_choice(session), "What to identify")
        self.recipe = self.add_setting("Recipe", RecipeChoice(session, names_classes, "whisper"))
        self.noise = self.add_setting(
            "Noise", RecordingPicker(session, "noise", self._suggest), "The recording to mix in"
        )
        self.each_feature = self.add_setting(
            "", QCheckBox("Each feature alone, and MFCC"), "Show what each feature contributes"
        )
        self.only = Filter(self, "Train on", "Everything", "Train and test on these alone")
        ratio = "The take's level over the noise's"
        self.highest = self.add_setting(
            "Highest SNR", forms.number(max(SNRS_DB), -60, 60, "dB", 0), ratio, advanced=True
        )
        self.lowest = self.add_setting(
            "Lowest SNR", forms.number(min(SNRS_DB), -60, 60, "dB", 0), ratio, advanced=True
        )
        self.levels = self.add_setting("Levels", forms.integer(len(SNRS_DB), 1, 30), advanced=True)
        self.seed = self.add_setting("Seed", forms.integer(0, 0, 9999), advanced=True)
        self.add_run_button("Run Study", self._run_study)
        self.figure, self.table = self.add_figure(), self.add_table()

    def lacks(self) -> Empty | None:
        return needs_recordings(self.session, demo="voices")

    def refresh(self) -> None:
        self.noise.refresh()
        if not self._column_offered and (column := detection_column(self.session)):
            self.column.set_value(column)
            self._column_offered = True

    def reset(self) -> None:
        self._let_go()
        self.study, self._column_offered = None, False

    def _let_go(self) -> None:
        points = self.study.points if self.study else ()
        free_gradually([answer for point in points for answer in point.tally.answers])

    def _suggest(self) -> Clip | None:
        return next(reversed(undescribed(self.session)), None)

    def _run_study(self) -> None:
        snrs_db = np.linspace(self.highest.value(), self.lowest.value(), self.levels.value())
        work = Call(
            "workbench.api.speech:noise_study",
            labelled_by(self.session, self.column.value()),
            self.noise.clip(),
            self.recipe.recipe(),
            snrs_db=snrs_db.round(1).tolist(),
            each_feature=self.each_feature.isChecked(),
            where=self.only.where(),
            label=self.column.value(),
            seed=self.seed.value(),
        )
        self.run(work, self._show_study, "Mixing in noise")

    def _show_study(self, study: NoiseStudy) -> None:
        self._let_go()
        self.study = study
        self.figure.set_figure(run_aside(lambda: noise_plot(study), self.session.jobs))
        self.table.set_table(noise_table(study))
