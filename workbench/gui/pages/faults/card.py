"""The chosen fault in a sentence, with the controls that play it and review it."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.core.clip import Clip
from workbench.core.wording import capital
from workbench.engine.faults.decisions import RATING_SCALE, RATINGS
from workbench.engine.faults.examples import example_clip
from workbench.engine.faults.result import MOST_EXAMPLES, Fault, Occurrence
from workbench.gui.pages.faults.jobs import Row
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.completion import completions
from workbench.gui.widgets.playback.player import Player
from workbench.plots.faults import titled

_BUTTON_PX = 64  # three must fit the column
_WORDS = {1: "1, intolerable", 5: "5, borderline", 10: "10, not noticed"}


def sound_of(event: Occurrence, fault: Fault) -> Clip:
    """An event on the sensor that hears its fault best. Here, unlike in a report, talk plays."""
    return example_clip(event, fault.channel) or event.event.clip


class Card(QWidget):
    """It asks for changes, which the page makes."""

    renamed = Signal(str)
    rated = Signal(object)
    merge_wanted = Signal()
    split_wanted = Signal()
    dismiss_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._row: Row | None = None
        self._examples: list[Occurrence] = []
        self.title, self.summary = forms.label(role="heading"), forms.label(role="muted")
        self.name = QLineEdit(maxLength=200)
        self._names = completions(self.name)
        self.name.editingFinished.connect(self._rename)
        self.rating = forms.Choice(
            {"Not rated": None} | {_WORDS.get(n, str(n)): n for n in RATINGS}
        )
        self.rating.setMaxVisibleItems(len(RATINGS) + 1)
        self.rating.activated.connect(lambda: self.rated.emit(self.rating.value()))
        self.example = forms.Choice()
        self.example.activated.connect(lambda: self.play())
        tip = "Play the example as it was recorded."
        plain = forms.button("Recorded", self.play, "play", tip)
        tip = "Play the example with the road noise removed."
        alone = forms.button("Fault Only", lambda: self.play(True), "play-outline", tip)
        tip = "Make one fault of this and another, or of all the selected rows."
        self.merge = forms.button("Merge", self.merge_wanted.emit, tip=tip)
        tip = "Make a fault of the events that are selected under Events, or else split it in two."
        self.split = forms.button("Split", self.split_wanted.emit, tip=tip)
        tip = "A dismissed sound is set apart, and is no fault in the report."
        self.dismiss = forms.button("Dismiss", self.dismiss_wanted.emit, tip=tip)
        for button in (self.merge, self.split, self.dismiss):
            button.setMinimumWidth(_BUTTON_PX)
        form = forms.form_layout(self)
        form.setContentsMargins(0, 6, 0, 0)
        for name, widget, tip in (
            ("", self.title, ""),
            ("", self.summary, ""),
            ("Example", self.example, "Its clearest events"),
            ("", forms.row(plain, alone), ""),
            ("Name", self.name, "Its events get this label in the library, for a model to learn."),
            ("Rating", self.rating, RATING_SCALE),
            ("", forms.row(self.merge, self.split, self.dismiss), ""),
        ):
            forms.add_row(form, name, widget, tip)
        self.hide()

    def show_rows(self, rows: Sequence[Row]) -> None:
        """Describe the first of the chosen rows."""
        row = self._row = rows[0] if rows else None
        self.setVisible(row is not None)
        if row is None:
            return
        fault = row.fault
        self.title.setText(titled(row.number, fault))
        self.summary.setText(f"{row.heard.summary} {row.verdict.advice if row.verdict else ''}")
        if not (self.name.hasFocus() and self.name.isModified()):
            self.name.setText(fault.name if fault.named_by == "user" else "")
        self.name.setPlaceholderText(capital(fault.name))
        self._names.setStringList(self._session.class_names)
        with QSignalBlocker(self.rating):
            self.rating.set_value(fault.rating)
        self.rating.setEnabled(bool(row.number))
        self.name.setEnabled(fault.kind in ("fault", "ignored"))
        self.split.setEnabled(fault.count > 1 or not row.number)
        self.dismiss.setText("Dismiss" if row.number else "Restore")
        sides = {"": fault}
        if row.verdict:
            sides = {"Before, ": row.verdict.before, "After, ": row.verdict.after}
        examples = [
            (f"{side}at {each.event.start_s:.2f} s", each)
            for side, own in sides.items()
            for each in own.examples or own.occurrences[:MOST_EXAMPLES]
        ]
        self._examples = [each for _, each in examples]
        self.example.set_options({capital(text): at for at, (text, _) in enumerate(examples)})
        self.example.setCurrentIndex(0)

    def play(self, is_alone: bool = False) -> None:
        if self._row and self._examples:
            event = self._examples[self.example.value()]
            play(self._session, event, self._row.fault, is_alone)

    def _rename(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            self.renamed.emit(self.name.text())


def play(session: Session, event: Occurrence, fault: Fault, is_alone: bool = False) -> None:
    """Play an event as recorded, or with the road noise removed."""
    Player.of(session).play(sound_of(event, fault), noise=event.quiet if is_alone else None)
