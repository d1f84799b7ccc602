"""The dialog in which a procedure is written."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from workbench.core.errors import InputError
from workbench.core.setup import ChannelSetup, Setup
from workbench.dsp.meters.loudness import FIELDS
from workbench.engine.measure.calibration import describe_factor
from workbench.engine.record.sensors import pascals
from workbench.engine.record.settings import InputSettings
from workbench.engine.rig import procedure as procedures
from workbench.engine.rig.filing import in_file_names, now
from workbench.engine.rig.job import calibrate_channel
from workbench.engine.rig.procedure import Criterion, Procedure, checked_procedure
from workbench.engine.rig.procedure_file import save_procedure
from workbench.gui.pages.record.rig import SetupChoice
from workbench.gui.pages.rig.kept import Kept, keep_procedure, kept_procedures
from workbench.gui.pages.rig.rows import CriterionRow, Rows, SensorRow
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.notices import Banner

KINDS = "Procedures (*.toml)"
_USUAL = ("n10_sone", "n_max_sone", "events")
_NEW = Procedure(
    "", 10, tuple(Criterion(key, 0) for key in _USUAL), setup=Setup((ChannelSetup(1),))
)


class ProcedureDialog(QDialog):
    """Edits one of the project's procedures, or makes one. Saving is one step of Undo."""

    saved = Signal(str)  # its name

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        source: Callable[[Setup | None], InputSettings],
        kept: Kept | None = None,
    ) -> None:
        """`source` gives the input that a calibrator is heard on."""
        super().__init__(parent)
        self.setWindowTitle("Procedure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._source, self._kept = session, source, kept
        said = kept.procedure if kept else _NEW
        self._empty_rig, self._folder = said.empty_rig, kept.folder if kept else None
        self.name = QLineEdit(said.name, maxLength=procedures.MOST_NAME)
        self.name.setPlaceholderText("As it is to stand on the certificate")
        self.duration = forms.number(said.duration_s, *procedures.DURATIONS_S, "s", 2)
        self.field = forms.Choice({name.capitalize(): name for name in FIELDS}, said.field)
        self.note = QLineEdit(said.calibration, maxLength=procedures.MOST_NOTE)
        self.note.setPlaceholderText("The calibrator, its number and the date, for the certificate")
        self.level = forms.number(94, 40, 180, "dB", 2)
        self.shaker = forms.number(10, 0.01, 1000, "m/s²", 2)
        self.empty_rig, self.folder = forms.Elided(""), forms.Elided("")
        self.criteria: Rows[CriterionRow] = Rows(CriterionRow.HEADINGS)
        self.criteria.replace_all([CriterionRow(each, bool(kept)) for each in said.criteria])
        self.sensors: Rows[SensorRow] = Rows(SensorRow.HEADINGS)
        self.setup, self.problem = SetupChoice(session), Banner()
        self.setup.set_value(said.setup if said.setup and said.setup.name else None)
        self._show_setup(said.setup)
        self.setup.edited.connect(lambda: self._show_setup(self.setup.value()))
        self._lay_out()
        self._show_places()
        self.finished.connect(self._stop_listening)
        session.project_closing.connect(self.reject)

    def procedure(self) -> Procedure:
        """What the dialog says. Raises InputError if that is no procedure."""
        self.duration.interpretText()
        criteria = tuple(row.value() for row in self.criteria.rows)
        said = (self.name.text(), self.duration.value(), criteria, self._empty_rig)
        more = (self.field.value(), self._setup(), self.note.text().strip())
        return checked_procedure(Procedure(*said, *more), "The procedure")

    def _setup(self) -> Setup | None:
        rows = tuple(row.value() for row in self.sensors.rows)
        return replace(self._base, channels=rows) if rows else None

    def _lay_out(self) -> None:
        button, form = self._button, forms.form_layout()
        forms.add_row(form, "Name", self.name)
        timing = _line(self.duration, "Sound field", self.field)
        forms.add_row(form, "Duration", timing, "For loudness, a diffuse field suits a cabin")
        rig = _line(self.empty_rig, button("Open…", self._open_rig), button("None", self._no_rig))
        forms.add_row(form, "Empty rig", rig, "A take of the running rig without a part")
        folder = _line(self.folder, button("Choose…", self._choose_folder))
        forms.add_row(form, "Folder", folder, "Where takes, certificates and results are filed")
        below = forms.form_layout()
        levels = _line("Sound calibrator", self.level, "Shaker, RMS", self.shaker)
        forms.add_row(below, "Calibrate with", levels, "What Calibrate takes the tone to be")
        forms.add_row(below, "Calibration note", self.note)
        buttons, roles = QDialogButtonBox(), QDialogButtonBox.ButtonRole
        buttons.addButton(button("Export…", self._export), roles.ResetRole)
        if self._kept:
            buttons.addButton(button("Delete", self._delete), roles.ResetRole)
        buttons.addButton(save := button("Save", self._save), roles.AcceptRole)
        buttons.addButton(button("Cancel", self.reject), roles.RejectRole)
        save.setProperty("primary", True)
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        adding = button("Add Criterion", self._add_criterion)
        layout.addWidget(_line(forms.label("Criteria", "heading"), adding))
        layout.addWidget(self.criteria, 3)
        self.setup.setMinimumWidth(220)
        adding = button("Add Sensor", self._add_sensor)
        layout.addWidget(_line(forms.label("Sensors", "heading"), "From", self.setup, adding))
        layout.addWidget(self.sensors, 4)
        layout.addLayout(below)
        layout.addWidget(self.problem)
        layout.addWidget(buttons)
        self.resize(820, 660)

    def _button(self, text: str, action: Callable[[], object]) -> QPushButton:
        button = forms.button(text, partial(self._attempt, action))
        button.setAutoDefault(False)
        return button

    def _attempt(self, action: Callable[[], object]) -> None:
        self.problem.clear()
        try:
            action()
        except InputError as error:
            self.problem.say(str(error), "error")

    def _show_places(self) -> None:
        name = Path(self._empty_rig).name if self._empty_rig else ""
        self.empty_rig.setText(name or "None yet. Record it after saving, or open a take")
        self.folder.setText(str(self._folder or "A new one, with the project's recordings"))

    def _open_rig(self) -> None:
        if path := forms.ask_open_path(self, "Open a take of the empty rig"):
            self._empty_rig = str(path)
            self._show_places()

    def _no_rig(self) -> None:
        self._empty_rig = None
        self._show_places()

    def _choose_folder(self) -> None:
        self._folder = forms.ask_folder(self, "Folder for the Tests") or self._folder
        self._show_places()

    def _add_criterion(self) -> None:
        rows = self.criteria.rows
        if len(rows) >= procedures.MOST_CRITERIA:
            raise InputError(f"A procedure has at most {procedures.MOST_CRITERIA} criteria.")
        used = {row.metric.value() for row in rows}
        key = next((each for each in _USUAL if each not in used), "lafmax_db")
        band = (rows[-1].low.value(), rows[-1].high.value()) if rows else (None, None)
        self.criteria.add(row := CriterionRow(Criterion(key, 0, None, *band), False))
        row.limit.setFocus()

    def _show_setup(self, setup: Setup | None) -> None:
        self._base = setup or Setup()
        self.sensors.replace_all([*map(self._sensor_row, self._base.channels)])

    def _sensor_row(self, said: ChannelSetup) -> SensorRow:
        return SensorRow(said, lambda row: self._attempt(partial(self._calibrate, row)))

    def _add_sensor(self) -> None:
        number = 1 + max((row.number.value() for row in self.sensors.rows), default=0)
        self.sensors.add(row := self._sensor_row(ChannelSetup(number)))
        row.name.setFocus()

    def _calibrate(self, row: SensorRow) -> None:
        number, unit = row.number.value(), "Pa" if row.role.value() == "microphone" else "m/s²"
        settings = self._source(self._setup())
        settings.checked_inputs()
        rms = pascals(self.level.value()) if unit == "Pa" else self.shaker.value()
        tone = self.level.text() if unit == "Pa" else self.shaker.text()

        def apply(found: tuple[float, float]) -> None:
            self._stop_listening()
            if row in self.sensors.rows:
                row.set_factor(found[0], unit)
                said = f"Channel {number}: {found[1]:.0f} Hz. {describe_factor(found[0], unit)}"
                self.problem.say(said)
                self.note.setText(self.note.text() or f"From a tone of {tone}, {now():%Y-%m-%d}")

        def refuse(text: str) -> None:
            self._stop_listening()
            self.problem.say(text, "error")

        work = Call(calibrate_channel, settings, number, rms)
        self._session.jobs.run(work, apply, key=self, quick=True, on_error=refuse)
        self._session.microphone.hold(self, "Calibrating")
        self.problem.say(f"The microphone is open. Listening to channel {number}…")

    def _stop_listening(self) -> None:
        self._session.jobs.drop(self)
        self._session.microphone.release(self)

    def _export(self) -> None:
        procedure = self.procedure()
        name = f"{in_file_names(procedure.name)}.toml"
        if path := forms.ask_save_path(self, "Export the procedure", name, KINDS):
            save_procedure(procedure, path)

    def _delete(self) -> None:
        """Its tests stay in their folder."""
        assert self._kept
        if keep_procedure(self._session, self._kept.procedure.name, None, "Delete Procedure"):
            self.accept()

    def _save(self) -> None:
        procedure = self.procedure()
        old = self._kept.procedure.name if self._kept else ""
        if procedure.name != old and procedure.name in kept_procedures(self._session):
            raise InputError("Another procedure has this name. Give it one of its own.")
        if keep_procedure(self._session, old, Kept(procedure, self._folder), "Edit Procedure"):
            self.saved.emit(procedure.name)
            self.accept()


def _line(*parts: QWidget | str) -> QWidget:
    """Side by side. The first takes the spare room if it is a label, and else the end does."""
    line = QHBoxLayout(holder := QWidget())
    line.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        widget = forms.label(part, "muted") if isinstance(part, str) else part
        if isinstance(part, str):
            widget.setProperty("wordWrap", False)
        line.addWidget(widget)
    if not isinstance(parts[0], str) and parts[0].inherits("QLabel"):
        line.setStretch(0, 1)
    else:
        line.addStretch(1)
    return holder
