"""The choice of a ready-made report, and of the recordings that it is about."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from workbench.api.ready_made.comparison import before_after_report
from workbench.api.ready_made.diagnosis import diagnosis_report
from workbench.api.ready_made.verification import verification_report
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.spectra.groups import on_like_sensors
from workbench.gui.pages.check.kept import DOCUMENT, read_batch, summary_job
from workbench.gui.pages.events.review import Review
from workbench.gui.pages.faults.reviewing import Reviewer
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.state.takes import ALL, NEW, SELECTED, chosen_takes
from workbench.gui.widgets import forms
from workbench.gui.widgets.template_dialog import project_template
from workbench.report.document import Report

DIAGNOSIS, COMPARISON = "Fault diagnosis", "Before and after"
VERIFICATION, BATCH = "Verification study", "Batch check"
_ABOUT = {
    DIAGNOSIS: "What each take resembles by the current model, and the faults of any drive.",
    COMPARISON: "Which bands changed and by how much, with levels and spectrograms.",
    VERIFICATION: "DET curves by scorer and condition, and KL divergences.",
    BATCH: "The verdicts under Check, Pass or fail: their counts, the worst, and drift.",
}


class ReadyMade(QWidget):
    """Shows only the settings of the chosen kind."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.kind = forms.Choice(list(_ABOUT))
        self._about = forms.label("", "muted")
        self.takes = forms.Choice((NEW, SELECTED, ALL))
        self.sides = forms.LibraryChoice(session, self._ways_to_compare)
        self.before, self.after = (forms.value_choice(session, self.sides) for _ in range(2))
        self.column = forms.column_choice(session)
        self._form = forms.form_layout(self)
        for name, widget, tip in (
            ("", self.kind, ""),
            ("", self._about, ""),
            ("Takes", self.takes, "The recordings to report on"),
            ("Compare", self.sides, "Two selected recordings, or two values of a column"),
            ("Before", self.before, ""),
            ("After", self.after, ""),
            ("Class", self.column, "The column whose values are verified"),
        ):
            forms.add_row(self._form, name, widget, tip)
        if session.store.names(DOCUMENT):
            self.kind.set_value(BATCH)
        self.kind.changed.connect(self._follow)
        self.sides.changed.connect(self._follow)
        self._follow()

    def job(self) -> Call[Report]:
        """The job that makes the chosen report. Raises InputError if something is lacking."""
        kind, session = self.kind.value(), self._session
        if kind == COMPARISON:
            return Call(before_after_report, *self._sides())
        if kind == VERIFICATION:
            if not (clips := session.training_clips(column := self.column.value())):
                raise InputError("No recording has a class. Label some in the library.")
            return Call(verification_report, clips, label=column)
        if kind == BATCH:
            return summary_job(read_batch(session.store), session)
        if (model := session.model) is None:
            raise InputError(
                "A diagnosis needs a model. Train one under Models. Faults needs none."
            )
        if not (takes := chosen_takes(session, self.takes.value())):
            raise InputError("There are no such takes. Add new recordings, or select some.")
        return Call(
            diagnosis_report,
            model,
            takes,
            reviews=Review(session).for_report(takes),
            review=Reviewer(session).review(),
            plan=project_template(session).plan,
        )

    def _ways_to_compare(self) -> dict[str, str]:
        return {"Two selected": ""} | {f"By {name}": name for name in self._session.columns()}

    def _follow(self) -> None:
        kind = self.kind.value()
        by_column = kind == COMPARISON and bool(self.sides.value())
        self._about.setText(_ABOUT[kind])
        for widget, shown in (
            (self.takes, kind == DIAGNOSIS),
            (self.sides, kind == COMPARISON),
            (self.before, by_column),
            (self.after, by_column),
            (self.column, kind == VERIFICATION),
        ):
            self._form.setRowVisible(widget, shown)
        if by_column and self.before.value() == self.after.value():
            values = self._session.values(self.sides.value())
            # Sorted, "after" would come first.
            ordered = sorted(values, key=lambda value: not value.lower().startswith("before"))
            for choice, value in zip((self.before, self.after), ordered, strict=False):
                choice.set_value(value)

    def _sides(self) -> tuple[Sequence[Clip], Sequence[Clip], tuple[str, str]]:
        session = self._session
        if not (column := self.sides.value()):
            if len(session.selection) != 2:
                raise InputError("Select two recordings in the library, or compare by a column.")
            first, second = sorted(
                session.selection, key=lambda clip: "after" in f"{clip.name} {clip.label}".lower()
            )
            sides = on_like_sensors({"Before": [first], "After": [second]})
            return sides["Before"], sides["After"], ("Before", "After")
        names = self.before.value(), self.after.value()
        if names[0] == names[1]:
            raise InputError(f"Choose two different values of {column} to compare.")
        clips = session.training_clips(column)
        before, after = ([clip for clip in clips if clip.column(column) == n] for n in names)
        return before, after, names
