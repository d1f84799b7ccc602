"""Choosing the recordings that a page works on."""

from PySide6.QtWidgets import QWidget

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.speech.result import BACKGROUND
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import tight_column


class RecordingPicker(QWidget):
    """A recording from the library or from a file. Until one is picked, `suggest` offers one."""

    def __init__(self, session: Session, role: str) -> None:
        super().__init__()
        self._session, self._role = session, role
        self.suggest = lambda: next(reversed(undescribed(session)), None)
        self._picked: Clip | None = None
        self.name = forms.label()
        self.name.setMinimumWidth(60)
        buttons = (
            forms.button("Use Selected", self._use_selected, tip="The row chosen in the library"),
            forms.button("File…", self._ask, tip="A recording that need not be in the library"),
        )
        layout = tight_column(self)
        layout.addWidget(self.name)
        layout.addWidget(forms.row(*buttons))
        session.project_changed.connect(lambda: self.pick(None))

    def clip(self) -> Clip:
        """The recording. Raises InputError if there is none."""
        if clip := self._picked or self.suggest():
            return clip
        raise InputError(
            f"Choose the {self._role}: select it in the library and press Use Selected, "
            "or press File…."
        )

    def refresh(self) -> None:
        """Show the name of the recording, which may be a new suggestion."""
        clip = self._picked or self.suggest()
        self.name.setText(clip.name if clip else "None chosen")

    def pick(self, clip: Clip | None) -> None:
        """Choose a recording, or with None go back to the suggestion."""
        self._picked = clip
        self.refresh()

    def _use_selected(self) -> None:
        if self._session.selection:
            self.pick(self._session.selection[0])
        else:
            self._session.notify(f"Select the {self._role} in the library first.", "warning")

    def _ask(self) -> None:
        if path := forms.ask_open_path(self, f"Choose the {self._role.title()}"):
            self.pick(Clip(path, path.name))


def undescribed(session: Session) -> list[Clip]:
    """The readable recordings with no label or group, which are thus no training takes."""
    return session.readable(clip for clip in session.recordings if not (clip.label or clip.group))


def detection_column(session: Session) -> str | None:
    """The first column with a class for the background among others, as a detector needs."""
    for name in session.columns():
        values = {value.casefold() for value in session.values(name)}
        if name not in ("group", "fold") and len(values) > 1 and values & set(BACKGROUND):
            return name
    return None
