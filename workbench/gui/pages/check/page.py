"""Learning from good parts, then passing or failing a batch or a watched folder."""

import re
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox

from workbench.api.check import check, check_folder, look, origin_of_batch
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.check.job import learn_good_parts
from workbench.engine.check.result import Batch
from workbench.engine.methods.good_parts import AIM, GOOD_LABELS
from workbench.engine.recognition.recipe import method_of
from workbench.gui.pages.check.controls import LimitChoices
from workbench.gui.pages.check.kept import DOCUMENT, is_read_otherwise, judge_of, summary_job
from workbench.gui.pages.check.results import Results
from workbench.gui.pages.page import OLD_FILES, Call, Empty, Page, needs_recordings
from workbench.gui.state.session import Session
from workbench.gui.state.takes import ALL, NEW, SELECTED, chosen_takes
from workbench.gui.widgets import forms
from workbench.gui.widgets.notices import waiting_for
from workbench.project.model_file import Model
from workbench.project.result import Origin
from workbench.project.store import FileFacts

LOOK_MS = 500
_FOLDER = "A folder"
_OTHER_MODEL = "Out of date: these verdicts are by another model."
_OTHER_PARTS = "The good parts have changed since this model was trained."
_ABOUT = "Compare each take with the good parts. The worst come first, each with its reason."
_as_learned = attrgetter("path", "start_s", "reading")


def _means_good(label: str) -> bool:
    """As "good" and "OK parts" do, and "not OK" does not."""
    return re.split(r"[\W_]+", label.casefold())[0] in GOOD_LABELS


def _rig_of(model: Model | None) -> Clip | None:
    """A good part, if the user calibrated all of them alike."""
    if not (model and method_of(model).gives_verdicts):
        return None
    clips = [each.clip for each in model.trained_on]
    calibrations = {clip.reading for clip in clips}
    return clips[0] if len(calibrations) == 1 and any(clips[0].reading) else None


class CheckPage(Page):
    """Verdicts worst first, under the drift over the batch."""

    uses_model = True
    uses_labels = False
    icon = "check-decagram-outline"

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Pass or fail", _ABOUT)
        self._watch: Any = None  # a folder's name at first, then what has been seen in it
        self._watched_by: tuple[Model, list[Any], Clip | None] | None = None
        self._is_read_otherwise = False  # than when the kept verdicts were given
        self._timer = QTimer(self, singleShot=True, interval=LOOK_MS)
        self._timer.timeout.connect(self._look)
        self.table, self.figure = self.add_table(1), self.add_figure(1)
        self.results = Results(session, self.table, self.figure)
        self._build_details()
        self.results.changed.connect(self._follow_batch)
        session.model_changed.connect(self._follow_model)
        session.document_changed.connect(self._follow_document)
        if session.store.names(DOCUMENT):
            self.results.reload()

    def _build_details(self) -> None:
        session = self.session
        self.good = forms.LibraryChoice(session, self._good_options)
        self.add_setting("Good parts", self.good, "The recordings to learn from")
        tip = "The share of good parts that you accept will not pass. Less lets more faults by."
        self.rate = self.add_setting("False rejects", forms.number(2, 0.1, 50, "%"), tip)
        self.train_button = forms.button("Train on Good Parts", self.train, "school-outline")
        self.add_setting("", self.train_button)
        self.add_setting("Model", forms.ModelChoice(session), "A model of good parts")
        self.takes = forms.Choice([_FOLDER, NEW, SELECTED, ALL], NEW)
        self.add_setting("Check", self.takes, "A folder, or which of the library's recordings")
        tip = "A folder's takes get the calibration that the good parts had in training"
        self.same_rig = self.add_setting("", QCheckBox("Calibrate folders as good parts"), tip)
        self.same_rig.setChecked(True)
        self.limits = self.add_setting("", LimitChoices(session))
        self.add_run_button("Check", self.check)
        tip = "Check the recordings in a folder, and each new one once it is completely written"
        self.watch_button = forms.button("Watch a Folder…", self.toggle_watch, "folder-eye", tip)
        self.add_detail(self.watch_button)
        tip = "Add the counts, the drift and the takes that did not pass to the report"
        summary = forms.button("Summary Report", self.summarise, "file-document-outline", tip)
        self.summary_button = self.add_detail(summary)
        self.add_detail(self.results)

    def lacks(self) -> Empty | None:
        model = self.session.model
        if model and method_of(model).gives_verdicts:
            return None
        if job := next((job for job in self.session.jobs.running if job.key == self.rate), None):
            return waiting_for(self.session, job, title="Learning from the good parts")
        return needs_recordings(self.session, "end_of_line") or Empty(
            "Learn from good parts first",
            "Say which recordings are good parts and train on them: 50 or more are best, and no "
            "faulty ones are needed. Or choose a good-only model.",
            (("Train on Good Parts", self.train),),
            self.icon,
        )

    def _invitation(self) -> Empty | None:
        if self._watch is not None and not self.has_result:
            text = "Each recording is checked once it is completely written."
            return Empty("Waiting for takes…", text, (), "folder-eye")
        return super()._invitation()

    def update_state(self) -> None:
        super().update_state()
        watching = self._watch is not None
        self.watch_button.setText("Stop Watching" if watching else "Watch a Folder…")
        self.watch_button.setEnabled(watching or (self.lacks() is None and self.job is None))
        self.train_button.setEnabled(bool(self.session.library.rows) and not watching)
        self.limits.setEnabled(not watching)
        self.same_rig.setEnabled(not watching)
        self.form.setRowVisible(self.same_rig, _rig_of(self.session.model) is not None)
        if self.run_button and watching:
            self.run_button.setEnabled(False)
        self.summary_button.setEnabled(self.results.batch is not None)
        if self.stale_banner.text == _OTHER_PARTS:
            self.stale_banner.say(_OTHER_PARTS, "warning", ("Train Again", self.train))

    def stale_reason(self) -> str:
        session, batch, model = self.session, self.results.batch, self.session.model
        if self.job or model is None or self._watch is not None:
            return ""
        if batch and batch.model != model.name:
            return _OTHER_MODEL
        if self._is_read_otherwise or self.files_have_changed():
            return OLD_FILES
        # Labelling a shift's takes changes nothing that this model has learned.
        if session.model_is_stale and self.good.value() is not False:
            learned = {_as_learned(each.clip) for each in model.trained_on}
            good = (
                c for c in self._good_clips() if not session.facts.get(c.path, FileFacts()).silent
            )
            return _OTHER_PARTS if learned != {*map(_as_learned, good)} else ""
        return ""

    def reset(self) -> None:
        self._stop_watching()
        self.results.clear()  # the new project announces its verdicts, if it has any

    # Training

    def _good_options(self) -> dict[str, str | bool]:
        """Labels that plainly mean good come first, so that one of them is the default."""
        labels = self.session.values("label")
        plain = [label for label in labels if _means_good(label) or len(labels) == 1]
        options: dict[str, str | bool] = {f"Labelled {label}": label for label in plain}
        options |= {} if labels else {ALL: ""}
        return options | {SELECTED: False} | {f"Labelled {label}": label for label in labels}

    def _good_clips(self) -> list[Clip]:
        session, label = self.session, self.good.value()
        offered = session.selection if label is False else session.clips
        return session.readable(clip for clip in offered if not label or clip.label == label)

    def train(self) -> None:
        """Train a good-only model, and make it the current one."""
        session, clips = self.session, self._good_clips()
        self.messages.clear()
        if not clips:
            self.show_error("Select the good parts in the library, or choose their label.")
            return
        stamp = session.library.stamp
        session.jobs.run(
            Call(learn_good_parts, clips, self.rate.value() / 100),
            lambda model: session.models.add(model, stamp),
            title="Training",
            key=self.rate,
            on_error=self._not_trained,
            on_warning=lambda text: self.messages.post(text, "info" if AIM in text else "warning"),
            on_cancel=self.update_state,
        )
        self.update_state()

    def _not_trained(self, text: str) -> None:
        self.show_error(text)
        self.update_state()

    # Checking

    def check(self) -> None:
        """Judge the chosen recordings. Unreadable ones are not left out: they are INVALID."""
        model = self.session.model
        if self._watch is None and model and (takes := self._chosen()):
            if isinstance(takes, Path):
                work = Call(check_folder, takes, *self._judges(model))
            else:
                work = Call(check.run, model, takes, limits=self.limits.value())
            self.run(work, self._checked, "Checking")

    def _judges(self, model: Model) -> tuple[Model, list[Any], Clip | None]:
        """What judges a folder, whose takes the user has had no chance to calibrate."""
        return model, self.limits.value(), _rig_of(model) if self.same_rig.isChecked() else None

    def _chosen(self) -> Sequence[Clip] | Path | None:
        choice = self.takes.value()
        clips = chosen_takes(self.session, choice)
        if choice == SELECTED and not clips:
            raise InputError("Select the recordings to check in the library.")
        if clips and choice != _FOLDER:
            return clips
        self.takes.set_value(_FOLDER)
        return forms.ask_folder(self, "Folder to Check")

    def _checked(self, batch: Batch) -> None:
        if not self.results.begin(batch):
            self._follow_batch()
        self.table.view.setFocus()

    def _follow_document(self, name: str) -> None:
        if name == DOCUMENT:  # another window may have written it
            self.results.reload()

    def _follow_batch(self) -> None:
        batch = self.results.batch
        model = judge_of(batch, self.session)
        limits = self.limits.named(batch.profiles if batch else ())
        origin = origin_of_batch(batch, model, limits) if batch else Origin()
        is_known = batch and len(limits) == len(batch.profiles)
        self.cite(replace(origin, view="") if is_known else replace(origin, analysis=None))
        self._is_read_otherwise = bool(batch and is_read_otherwise(batch, self.session.library))
        self.mark_result(batch is not None)

    def summarise(self) -> None:
        """Add the verdicts as they stand to the report, and go there."""
        session = self.session

        def add(summary: Any) -> None:
            session.add_to_report(summary)
            session.show_page("Report")

        work = summary_job(self.results.batch, session)
        session.jobs.run(work, add, title="Summarising", key=self.summary_button)

    # Watching

    def toggle_watch(self) -> None:
        """Ask for a folder and watch it, or stop."""
        model = self.session.model
        if self._watch is not None:
            self._stop_watching()
        elif model and (folder := forms.ask_folder(self, "Folder to Watch")):
            self._watch, self._watched_by = str(folder), self._judges(model)
            self.messages.clear()
            self.messages.post(f"Watching {folder}. No new verdicts yet.", "info")
            self.update_state()
            self._look()

    def _look(self) -> None:
        if self._watched_by:
            self.session.jobs.run(
                Call(look, self._watch, *self._watched_by),
                self._looked,
                key=self._timer,
                on_error=self._lose_watch,
                on_warning=self.messages.post,
                on_cancel=self._stop_watching,
            )

    def _looked(self, result: tuple[Any, Batch]) -> None:
        was_gone = getattr(self._watch, "is_there", None) is False
        self._watch, new = result
        if was_gone and self._watch.is_there:
            self.messages.clear()
            self.messages.post(f"Watching {self._watch.folder} again.", "info")
        if new.verdicts:
            self.messages.clear()
            latest = new.verdicts[-1]
            said = f"Watching {self._watch.folder}. Latest: {latest.verdict}, {latest.clip.name}."
            self.messages.post(said, "info" if latest.verdict == "PASS" else "warning")
            if not self.results.extend(new):
                self._lose_watch("Its verdicts cannot be stored in the project.")
        self._timer.start()

    def _lose_watch(self, cause: str) -> None:
        # For the whole window, since parts now go by unchecked whichever page is open.
        self._stop_watching()
        self.session.notify(f"Stopped watching the folder. {cause}", "error")

    def _follow_model(self) -> None:
        model = self.session.model
        if self._watched_by and (model is None or model.id != self._watched_by[0].id):
            self._stop_watching()
            self.session.notify("Stopped watching the folder, as the model has changed.", "warning")

    def _stop_watching(self) -> None:
        if self._watch is not None:
            self.messages.clear()
        self._timer.stop()
        self.session.jobs.drop(self._timer)
        self._watch = self._watched_by = None
        self.update_state()
