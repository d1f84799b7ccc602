"""Learning from good parts, then passing or failing a batch or a watched folder."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QTimer

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.check_result import GOOD_LABELS, Batch, is_good_only
from workbench.gui import forms
from workbench.gui.check.controls import LimitChoices, Tally
from workbench.gui.page import Call, Empty, Page, needs_recordings
from workbench.gui.session import Session
from workbench.plots.check import drift_figure, verdict_table
from workbench.project.model_file import Model

LOOK_MS = 500
_NEW, _SELECTED, _ALL = "Not trained on", "Selected recordings", "All recordings"
_ABOUT = "Compare each take with the good parts. The worst come first, each with its reason."


class CheckPage(Page):
    """Verdicts worst first, under the drift over the batch."""

    uses_model = True
    uses_labels = False
    icon = "check-decagram-outline"

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Pass or fail", _ABOUT)
        self.batch: Batch | None = None
        self._watch: Any = None  # a folder's name at first, then what has been seen in it
        self._watched_by: tuple[Model, list[Any]] | None = None
        self._timer = QTimer(self, singleShot=True, interval=LOOK_MS)
        self._timer.timeout.connect(self._look)
        self._build_details()
        self.table, self.figure = self.add_table(1), self.add_figure(1)
        session.model_changed.connect(self._follow_model)

    def _build_details(self) -> None:
        session = self.session
        self.good = forms.LibraryChoice(session, self._good_options)
        self.add_setting("Good parts", self.good, "The recordings to learn from")
        tip = "The share of good parts that you accept will not pass. Less lets more faults by."
        self.rate = self.add_setting("False rejects", forms.number(2, 0.1, 50, "%"), tip)
        self.train_button = forms.button("Train on Good Parts", self.train, "school-outline")
        self.add_setting("", self.train_button)
        self.add_setting("Model", forms.ModelChoice(session), "A model of good parts")
        self.takes = forms.Choice([_NEW, _SELECTED, _ALL])
        self.add_setting("Check", self.takes, "Which of the library's recordings to judge")
        self.limits = self.add_setting("", LimitChoices(session))
        self.add_run_button("Check", self.check)
        tip = "Check the recordings in a folder, and each new one once it is completely written"
        self.watch_button = forms.button("Watch a Folder…", self.toggle_watch, "folder-eye", tip)
        self.add_detail(self.watch_button)
        self.tally = self.add_detail(Tally())

    def lacks(self) -> Empty | None:
        model = self.session.model
        if model and is_good_only(model.recipe):
            return None
        if job := next((job for job in self.session.jobs.running if job.key == self.rate), None):
            cancel = ("Cancel", lambda: self.session.jobs.cancel(job))
            return Empty("Learning from the good parts…", "", (cancel,), "timer-sand")
        return needs_recordings(self.session, "end_of_line") or Empty(
            "Learn from good parts first",
            "Say which recordings are good parts and train on them: 50 or more are best, and no "
            "faulty ones are needed. Or choose a good-only model.",
            (("Train on Good Parts", self.train),),
            self.icon,
        )

    def update_state(self) -> None:
        super().update_state()
        watching = self._watch is not None
        self.watch_button.setText("Stop Watching" if watching else "Watch a Folder…")
        self.watch_button.setEnabled(watching or (self.lacks() is None and self.job is None))
        self.train_button.setEnabled(bool(self.session.library.rows) and not watching)
        self.limits.setEnabled(not watching)
        if self.run_button and watching:
            self.run_button.setEnabled(False)

    def reset(self) -> None:
        self._stop_watching()
        self.batch = None
        self.tally.set_batch(None)

    # Training

    def _good_options(self) -> dict[str, str | bool]:
        """Labels that plainly mean good come first, so that one of them is the default."""
        labels = self.session.values("label")
        plain = [label for label in labels if label.casefold() in GOOD_LABELS or len(labels) == 1]
        options: dict[str, str | bool] = {f"Labelled {label}": label for label in plain}
        options |= {} if labels else {_ALL: ""}
        return options | {_SELECTED: False} | {f"Labelled {label}": label for label in labels}

    def train(self) -> None:
        """Train a good-only model, and make it the current one."""
        session, label = self.session, self.good.value()
        offered = session.selection if label is False else session.clips
        clips = session.readable(clip for clip in offered if not label or clip.label == label)
        self.messages.clear()
        if not clips:
            self.show_error("Select the good parts in the library, or choose their label.")
            return
        stamp = session.library.stamp
        session.jobs.run(
            Call("workbench.engine.check:learn_good_parts", clips, self.rate.value() / 100),
            lambda model: session.models.add(model, stamp),
            title="Training",
            key=self.rate,
            on_error=self._failed,
            on_warning=self.messages.post,
            on_cancel=self.update_state,
        )
        self.update_state()

    def _failed(self, text: str) -> None:
        self._stop_watching()
        self.show_error(text)

    # Checking

    def check(self) -> None:
        """Judge the chosen recordings. Unreadable ones are not left out: they are INVALID."""
        if self._watch is None and (model := self.session.model):
            work = Call(
                "workbench.engine.check:check", model, self._chosen(model), self.limits.value()
            )
            self.run(work, self._show_batch, "Checking")

    def _chosen(self, model: Model) -> Sequence[Clip]:
        session, choice = self.session, self.takes.value()
        clips = session.selection if choice == _SELECTED else session.recordings
        if choice == _NEW:
            learned = {each.clip.path for each in model.trained_on}
            clips = [clip for clip in clips if clip.path not in learned]
        if not clips:
            raise InputError(
                "Select the recordings to check in the library."
                if choice == _SELECTED
                else "There are no new recordings. Add the batch to the library, or watch a folder."
            )
        return clips

    def _show_batch(self, batch: Batch) -> None:
        self.batch = batch
        self.table.set_table(verdict_table(batch, short_names=True))
        self.figure.set_figure(drift_figure(batch))
        self.tally.set_batch(batch)

    # Watching

    def toggle_watch(self) -> None:
        """Ask for a folder and watch it, or stop."""
        model = self.session.model
        if self._watch is not None:
            self._stop_watching()
        elif model and (folder := forms.ask_folder(self, "Folder to Watch")):
            self._watch, self._watched_by = str(folder), (model, self.limits.value())
            self.batch = None
            self.messages.clear()
            self.messages.post(f"Watching {folder}.", "info")
            self.update_state()
            self._look()

    def _look(self) -> None:
        if self._watched_by:
            self.session.jobs.run(
                Call("workbench.engine.check_watch:look", self._watch, *self._watched_by),
                self._looked,
                key=self._timer,
                on_error=self._failed,
                on_warning=self.messages.post,
                on_cancel=self._stop_watching,
            )

    def _looked(self, result: tuple[Any, Batch]) -> None:
        self._watch, new = result
        if new.verdicts or self.batch is None:
            self.mark_result()
            self._show_batch(self.batch.with_verdicts(new.verdicts) if self.batch else new)
        self._timer.start()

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
