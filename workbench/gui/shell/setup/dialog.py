"""The dialog that describes a rig once, and applies that to many recordings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QVBoxLayout, QWidget

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.core.wording import counted
from workbench.engine.clips.drafts import Draft, draft_setup, rows_for, setup_from, with_setup
from workbench.gui.shell.setup import cells
from workbench.gui.shell.setup.table import ChannelTable
from workbench.gui.shell.setup.vehicle import VehicleForm
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.notices import Banner
from workbench.project.setup_file import checked, load_setup, save_setup

_KINDS = "Set-ups (*.toml)"
_HINT = "Select several cells of a column to give them one value."


class SetupDialog(QDialog):
    """Edits the set-up of the selected recordings, starting from a file if one is given."""

    def __init__(
        self, session: Session, parent: QWidget | None = None, file: Path | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Set-up")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._file = session, file
        chosen = session.selection or filter(None, [session.current_clip])
        wholes = filter(None, map(session.library.recording_of, chosen))
        self._chosen = list(dict.fromkeys(wholes)) or list(session.recordings[:1])
        self._first = self._chosen[0]
        self._is_imported = self._is_recalibrated = False
        self.name = QLineEdit(self._first.setup.name if self._first.setup else "", maxLength=100)
        self.targets, self.others = forms.Choice(self._targets()), forms.Choice(self._others())
        if file and not session.selection:
            self.targets.setCurrentIndex(self.targets.count() - 1)
        self.table, self.problem, self.state = ChannelTable(), Banner(), forms.label(role="muted")
        self.vehicle = VehicleForm()
        self._show_vehicle(self._first.setup)
        self._lay_out()
        self.table.edited.connect(self._note_edit)
        self.targets.changed.connect(self._say_state)
        self.others.activated.connect(lambda: self._attempt(self._copy))
        self.finished.connect(lambda: session.jobs.drop(self))
        self.state.setText(f"Reading {self._first.name}…")
        work = Call(draft_setup, self._first)
        session.jobs.run(work, self._show_draft, key=self, quick=True, on_error=self._refuse)

    def _lay_out(self) -> None:
        form = forms.form_layout()
        forms.add_row(form, "Apply to", self.targets, "Recordings made with this rig")
        forms.add_row(form, "Name", self.name, "What the library calls this set-up")
        if self.others.count() > 1:
            forms.add_row(form, "Start from", self.others, "Another set-up in this project")
        buttons, roles = QDialogButtonBox(), QDialogButtonBox.ButtonRole
        self._needing_rows = [
            self._button(buttons, "Import…", self._import, roles.ResetRole),
            self._button(buttons, "Export…", self._export, roles.ResetRole),
            self._button(buttons, "Apply", self._apply, roles.AcceptRole),
            self.others,
        ]
        self._needing_rows[2].setProperty("primary", True)
        for each in self._needing_rows:
            each.setEnabled(False)
        if any(clip.setup for clip in self._chosen):
            self._button(buttons, "Remove", self._remove, roles.ResetRole)
        self._button(buttons, "Cancel", self.reject, roles.RejectRole)
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        for widget in (self.table, self.vehicle, self.problem, self.state, buttons):
            layout.addWidget(widget, stretch=widget is self.table)
        self.resize(1000, 600)

    def _button(
        self,
        buttons: QDialogButtonBox,
        text: str,
        action: Callable[[], None],
        role: QDialogButtonBox.ButtonRole,
    ) -> QWidget:
        button = forms.button(text, lambda: self._attempt(action))
        buttons.addButton(button, role)
        return button

    def _targets(self) -> dict[str, Sequence[Clip]]:
        chosen, facts = self._chosen, self._session.facts
        name = chosen[0].name if len(chosen) == 1 else f"The {len(chosen):,} selected recordings"
        count = facts[self._first.path].channels if self._first.path in facts else 0
        everything = self._session.recordings
        alike = [c for c in everything if c.path in facts and facts[c.path].channels == count]
        if count and not set(alike) <= set(chosen):
            text = f"All {len(alike):,} recordings with {counted(count, 'channel')}"
            return {name: chosen, text: alike}
        return {name: chosen}

    def _others(self) -> dict[str, Setup | None]:
        users = {clip.setup: clip for clip in self._session.recordings if clip.setup}
        named = {f"{setup.name or 'The set-up'} of {c.name}": setup for setup, c in users.items()}
        return {"Choose a set-up…": None, **named}

    def _show_draft(self, draft: Draft) -> None:
        self.table.show_rows(*draft)
        self.table.setFocus()
        for each in self._needing_rows:
            each.setEnabled(True)
        self._say_state()
        if file := self._file:
            self._attempt(lambda: self._take(load_setup(file)))

    def _attempt(self, action: Callable[[], None]) -> None:
        self.problem.clear()
        try:
            action()
        except InputError as error:
            self._refuse(str(error))

    def _refuse(self, text: str) -> None:
        self.problem.say(text, "error")

    def _show_vehicle(self, setup: Setup | None) -> None:
        if setup and setup.vehicle:
            self.vehicle.show_vehicle(setup.vehicle)

    def _take(self, setup: Setup) -> None:
        self._show_vehicle(setup)
        if setup.vehicle and not setup.channels:  # the same rig, in another vehicle
            return
        rows = rows_for(self.table.found, setup, self._first.name)
        self.table.show_rows(self.table.found, rows)
        self.name.setText(setup.name)
        self._is_imported, self._is_recalibrated = True, any(row.unit for row in rows)
        self._say_state()

    def _note_edit(self, column: int) -> None:
        self._is_recalibrated |= column in (cells.FACTOR, cells.UNIT)
        self._say_state()

    def _say_state(self) -> None:
        own = sum(map(self._has_other_calibration, self.targets.value()))
        fate = "is replaced" if self._is_recalibrated else "is kept, and comes first"
        text = f"The calibration that was set for {counted(own, 'recording')} {fate}."
        self.state.setText(text if own else _HINT)

    def _has_other_calibration(self, clip: Clip) -> bool:
        """Whether it has a calibration that the table does not show."""
        own = (clip.pa_per_fs, clip.sensors)
        return any(own) and (
            self._is_imported or own != (self._first.pa_per_fs, self._first.sensors)
        )

    def _setup(self) -> Setup:
        rig = setup_from(self.table.found, self.table.rows(), self.name.text().strip())
        return checked(Setup(rig.channels, rig.name, self.vehicle.vehicle()))

    def _copy(self) -> None:
        if setup := self.others.value():
            self._take(setup)

    def _import(self) -> None:
        if path := forms.ask_open_path(self, "Import a set-up", _KINDS):
            self._take(load_setup(path))

    def _export(self) -> None:
        setup = self._setup()
        if path := forms.ask_save_path(self, "Export the set-up", "setup.toml", _KINDS):
            save_setup(setup, path)
            self.name.setText(setup.name or path.stem)

    def _apply(self) -> None:
        setup = self._setup()

        def set_up(clip: Clip) -> Clip:
            if self._has_other_calibration(clip) and not self._is_recalibrated:
                return with_setup(clip, setup)
            return with_setup(replace(clip, pa_per_fs=None, sensors=()), setup)

        self._change("Apply Set-up", set_up)

    def _remove(self) -> None:
        self._change("Remove Set-up", partial(with_setup, setup=None))

    def _change(self, text: str, changed: Callable[[Clip], Clip]) -> None:
        """Change the targets, and their regions, which may name a channel."""
        session, targets = self._session, self.targets.value()
        clips = chain(targets, chain.from_iterable(map(session.regions, targets)))
        if session.edit(text, swap=((clip, changed(clip)) for clip in clips)):
            session.notify(f"Changed the set-up of {counted(len(targets), 'recording')}.")
            self.accept()
