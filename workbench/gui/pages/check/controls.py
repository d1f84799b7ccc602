"""The Pass or fail page's choice of limit profiles, and its count of verdicts."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from workbench.engine.check.result import OUTCOMES, Batch
from workbench.engine.measure.profile import LimitProfile
from workbench.gui.pages.measure.profiles import DOCUMENT, stored_profiles
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import tight_column
from workbench.plots.check import MEANINGS

_ROLES = {"FAIL": "error", "INVALID": "muted", "REVIEW": "warning", "PASS": "good"}


class LimitChoices(QWidget):
    """A tick box for each of the project's limit profiles."""

    edited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._boxes: dict[QCheckBox, LimitProfile] = {}
        self._layout = tight_column(self)
        self._hint = forms.label("Limit profiles made under Measure can apply too.", "muted")
        self._layout.addWidget(self._hint)
        session.document_changed.connect(self._follow)
        session.project_changed.connect(self._fill)
        self._fill()

    def value(self) -> list[LimitProfile]:
        """The ticked profiles."""
        return [profile for box, profile in self._boxes.items() if box.isChecked()]

    def named(self, names: Sequence[str]) -> list[LimitProfile]:
        """The profiles of these names that the project has, ticked or not."""
        return [profile for profile in self._boxes.values() if profile.name in names]

    def state(self) -> list[str]:
        """What the project keeps."""
        return [profile.name for profile in self.value()]

    def set_state(self, names: object) -> None:
        for box, profile in self._boxes.items():
            box.setChecked(isinstance(names, list) and profile.name in names)

    def _follow(self, name: str) -> None:
        if name == DOCUMENT:
            self._fill()

    def _fill(self) -> None:
        ticked = {profile.name for profile in self.value()}
        for box in self._boxes:
            box.hide()
            box.deleteLater()
        self._boxes = {}
        for profile in stored_profiles(self._session):
            box = QCheckBox(f"Limit: {profile.name}".replace("&", "&&"))
            box.setChecked(profile.name in ticked)
            box.toggled.connect(self.edited)
            self._layout.addWidget(box)
            self._boxes[box] = profile
        self._hint.setVisible(not self._boxes)


class Tally(QWidget):
    """How many takes have each verdict."""

    def __init__(self) -> None:
        super().__init__()
        grid = self._grid = QGridLayout(self)
        grid.setContentsMargins(0, 8, 0, 0)
        self.counts = {outcome: forms.label("", "title") for outcome in OUTCOMES}
        self._pairs = [(self.counts[each], forms.label(each, _ROLES[each])) for each in OUTCOMES]
        for outcome, pair in zip(OUTCOMES, self._pairs, strict=True):
            for label in pair:
                label.setToolTip(MEANINGS[outcome])
        self._lay_out(len(OUTCOMES))
        self.hide()

    def set_batch(self, batch: Batch | None) -> None:
        self.setVisible(batch is not None)
        for outcome, count in (batch.counts if batch else {}).items():
            self.counts[outcome].setText(f"{count:,}")
        # Four long numbers in a row would run together.
        self._lay_out(2 if batch and len(batch.verdicts) >= 1000 else len(OUTCOMES))

    def _lay_out(self, columns: int) -> None:
        for place, pair in enumerate(self._pairs):
            for row, label in enumerate(pair, 2 * (place // columns)):
                self._grid.removeWidget(label)
                self._grid.addWidget(label, row, place % columns)
