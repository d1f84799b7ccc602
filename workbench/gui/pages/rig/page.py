"""Testing one part after another against a procedure."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace
from PySide6.QtGui import QShortcut, QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QVBoxLayout, QWidget

from workbench.api.rig import RigTest, certify, record_part, record_reference
from workbench.core.clip import Clip
from workbench.core.wording import counted
from workbench.engine.rig.filing import MOST_CHARACTERS, part_number
from workbench.engine.rig.procedure import Procedure
from workbench.engine.rig.procedure_file import load_procedure
from workbench.engine.rig.result import Findings
from workbench.gui.pages.page import Call, Empty, Page
from workbench.gui.pages.rig.editor import KINDS, ProcedureDialog
from workbench.gui.pages.rig.kept import DOCUMENT, Kept, keep_procedure, kept_procedures
from workbench.gui.pages.rig.results import Results
from workbench.gui.pages.rig.station import Lamp, PartField
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.input_chooser import InputChooser
from workbench.gui.widgets.template_dialog import edit_template, project_template

R = TypeVar("R")

TITLE = "Rig test"
_ABOUT = (
    "A procedure says how long each part is recorded, and which limits it must meet. Then scan a "
    "part and press one key: it is recorded, judged, and filed with its certificate. "
    "With no limits, but good parts to learn from, compare with those."
)


class RigPage(Page):
    """The part's number keeps the focus, so that the operator needs only a scanner and one key."""

    uses_labels = False
    icon = "certificate-outline"

    def __init__(self, session: Session) -> None:
        super().__init__(session, TITLE, _ABOUT)
        self._kept: dict[str, Kept] = {}
        self._listed: tuple[Procedure, Path] | None = None
        self._subject, self._is_live = "", False  # of the job
        self._build_main()
        self._build_details()
        self.part.catch_scans(self)
        session.document_changed.connect(self._follow_document)
        session.jobs.changed.connect(self._show_progress)
        self._read_procedures()

    @property
    def current(self) -> Kept | None:
        return self._kept.get(self.procedure.value())

    def _build_main(self) -> None:
        self.part, self.lamp, self.results = PartField(), Lamp(), Results(self.session)
        tip = "Record the part, judge it and file it (F5)"
        self.go = forms.button("Start Test", self._start_or_stop, tip=tip, primary=True)
        self.go.setStyleSheet("font-size: 13pt; padding: 8px 22px")
        column = QVBoxLayout(body := QWidget())
        column.setContentsMargins(6, 6, 0, 0)
        for widget in (forms.row(self.part, self.go), self.lamp, self.results):
            column.addWidget(widget, widget is self.results)
        self.add_main(body)
        QShortcut("F5", self, self.start)
        self.part.entered.connect(self._entered)
        self.part.confirmed.connect(self.start)
        self.results.chosen.connect(self._show_chosen)

    def _build_details(self) -> None:
        button = forms.button
        self.procedure = self.add_setting("Procedure", forms.Choice(), "The project's procedures")
        self.procedure.setPlaceholderText("None yet")
        self.procedure.changed.connect(self.schedule_refresh)
        self.edit = button("Edit…", lambda: self._edit(self.current))
        new, opening = button("New…", self._edit), button("Import…", self._import)
        self.form.addRow(managing := forms.row(self.edit, new, opening))
        for each in (self.edit, new, opening):
            each.setStyleSheet("padding-left: 4px; padding-right: 4px")  # three fit the column
        self.summary = forms.label(role="muted")
        self.summary.setMinimumWidth(80)
        self.form.addRow(self.summary)
        tip = "Run the rig without a part, and press. Every later test is set beside this take"
        self.empty = button("Record Empty Rig", self.record_empty_rig, "microphone", tip)
        self.form.addRow(self.empty)
        self.operator = QLineEdit(maxLength=MOST_CHARACTERS)
        self.add_setting("Operator", self.operator, "Who tests the parts, for the certificates")
        self.operator.returnPressed.connect(self.part.setFocus)
        tip = "The scanner's own Enter starts the test, so mount the part before you scan it"
        self.at_once = self.add_setting("", QCheckBox("Start at each scan"), tip)
        self.chooser = self.add_detail(InputChooser(self.session))
        tip = "Judge a take that is already recorded, as the part whose number is entered"
        self.judge = button("Judge a File…", self.judge_file, "file-check-outline", tip)
        self.add_detail(self.judge)
        tip = "The logo, the further fields and the sign-off of certificates and reports"
        self.add_detail(button("Title Page…", lambda: edit_template(self, self.session), tip=tip))
        self._idle_only = (self.procedure, managing, self.chooser)

    # State

    def lacks(self) -> Empty | None:
        if self.current or self.job:
            return None
        actions = (
            ("New Procedure…", self._edit),
            ("Import…", self._import),
            ("Compare with Good Parts", lambda: self.session.show_page("Pass or fail")),
        )
        return Empty("Test parts against a procedure", _ABOUT, actions, self.icon)

    def refresh(self) -> None:
        if not (kept := self.current) or self.job:
            return
        if (listed := (kept.procedure, kept.place(self.session))) != self._listed:
            self._listed = listed
            self._show_ready()
            self.part.setFocus()
        self.results.list_tests(listed[1], kept.procedure)

    def reset(self) -> None:
        self._listed = None
        self.part.clear()
        self._read_procedures()

    def update_state(self) -> None:
        super().update_state()
        kept, is_idle = self.current, self.job is None
        for widget in self._idle_only:
            widget.setEnabled(is_idle)
        for widget in (self.edit, self.empty, self.judge):
            widget.setEnabled(is_idle and kept is not None)
        self.go.setText("Start Test" if is_idle else "Stop")
        self.summary.setText(_summary(kept.procedure) if kept else "")
        self.form.setRowVisible(self.summary, kept is not None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.part.setFocus()

    def _follow_document(self, name: str) -> None:
        if name == DOCUMENT:
            self._read_procedures()

    def _read_procedures(self) -> None:
        self._kept = kept_procedures(self.session)
        self.procedure.set_options(list(self._kept))
        if self._kept and self.procedure.currentIndex() < 0:
            with self.session.adjusting():
                self.procedure.setCurrentIndex(0)
        self.schedule_refresh()

    # Procedures

    def _edit(self, kept: Kept | None = None) -> None:
        dialog = ProcedureDialog(self.session, self, self.chooser.value, kept)
        dialog.saved.connect(self.procedure.want)
        dialog.open()

    def _import(self) -> None:
        """One of the same name is replaced, and keeps its folder and its empty rig's take."""
        if path := forms.ask_open_path(self, "Import a procedure", KINDS):
            with self.showing_errors():
                new = load_procedure(path)
                old = self._kept.get(new.name, Kept(new))
                new = replace(new, empty_rig=new.empty_rig or old.procedure.empty_rig)
                if keep_procedure(
                    self.session, new.name, Kept(new, old.folder), "Import Procedure"
                ):
                    self.procedure.want(new.name)

    def _filing(self) -> tuple[Procedure, Path]:
        """The procedure, and its folder, which from now on stays where it is."""
        kept = self.current
        assert kept
        folder = kept.place(self.session)
        if kept.folder is None:
            keep_procedure(self.session, kept.procedure.name, Kept(kept.procedure, folder))
        return kept.procedure, folder

    # Testing

    def start(self) -> None:
        """Record the part whose number is entered."""
        if self.current and not self.job:
            with self.showing_errors():
                part, settings = part_number(self.part.text()), self.chooser.value()
                procedure, folder = self._filing()
                who = (self.operator.text(), project_template(self.session))
                work = Call(record_part, procedure, part, folder, settings, *who)
                self._run(work, self._show_test, part, is_live=True)
            self.part.setFocus()

    def judge_file(self) -> None:
        """Without a part number, the file's name is taken for one."""
        if path := forms.ask_open_path(self, "Take to Judge"):
            with self.showing_errors():
                part = part_number(self.part.text().strip() or path.stem)
                known = (each for each in self.session.recordings if each.path == path)
                clip = Clip(path).read_like(next(known, Clip(path)))
                procedure, folder = self._filing()
                who, template = self.operator.text(), project_template(self.session)
                work = Call(certify, procedure, clip, part, folder, operator=who, template=template)
                self._run(work, self._show_test, part, is_live=False)

    def record_empty_rig(self) -> None:
        with self.showing_errors():
            settings, (procedure, folder) = self.chooser.value(), self._filing()
            work = Call(record_reference, procedure, folder, settings)
            self._run(work, partial(self._adopt, folder), "", is_live=True)

    def _start_or_stop(self) -> None:
        if self.job:
            self.session.jobs.cancel(self.job)
        else:
            self.start()

    def _entered(self) -> None:
        if self.job:
            if self.at_once.isChecked():
                self.messages.post(f"{self.part.text()} waits. Press Enter to test it.")
        elif self.at_once.isChecked():
            self.start()
        else:
            self._show_ready()

    def _run(self, work: Call[R], show: Callable[[R], Any], part: str, is_live: bool) -> None:
        """The field is free for the next part, and gets this one back if it has no verdict."""

        def done(result: R) -> None:
            self._end_job()
            show(result)

        def fail(cause: str = "") -> None:
            self._end_job()
            self.part.setText(self.part.text() or part)
            self.part.selectAll()
            self.lamp.say("STOPPED", self._subject, cause or "There is no verdict. Start again.")

        self.messages.clear()
        self._subject, self._is_live = part or "Empty rig", is_live
        self._show_ready()
        if part:
            self.part.clear()
        self.job = self.session.jobs.run(
            work,
            done,
            title="Testing" if part else "Empty rig",
            key=self,
            on_partial=lambda _: self.session.microphone.release(self),
            on_error=fail,
            on_warning=self.messages.post,
            on_cancel=fail,
        )
        if is_live:
            self.session.microphone.hold(self, "Testing a part" if part else "Empty rig", TITLE)
        self._show_progress()
        self.update_state()
        self.part.setFocus()

    def _end_job(self) -> None:
        self.job = None
        self.session.microphone.release(self)
        self.update_state()
        self.schedule_refresh()

    def _adopt(self, folder: Path, found: tuple[Procedure, Findings]) -> None:
        procedure, findings = found
        if kept := self._kept.get(procedure.name):
            new = Kept(replace(kept.procedure, empty_rig=procedure.empty_rig), folder)
            if keep_procedure(self.session, procedure.name, new, "Record Empty Rig"):
                self._listed = new.procedure, folder
                self.results.show_findings(procedure, findings)
                if findings.verdict == "PASS":
                    self.lamp.say("READY", "The empty rig is recorded", "Scan the first part.")
                else:
                    self.messages.clear()
                    self.lamp.say("BACKGROUND", "The empty rig is too loud", findings.reason)

    # Showing

    def _show_ready(self) -> None:
        if not (kept := self.current):
            return
        procedure = kept.procedure
        self.results.show_findings(procedure)
        if not procedure.is_calibrated:
            said = "To record, press Edit and calibrate them. Calibrated files can be judged now."
            self.lamp.say("SET UP", "The sensors are not calibrated", said)
        elif procedure.lacks_empty_rig:
            said = "Run the rig without a part, and press Record Empty Rig."
            self.lamp.say("SET UP", "The empty rig is not recorded yet", said)
        elif self.part.is_entered:
            self.lamp.say(
                "READY", self.part.text(), "Mount the part, start the rig, and press Enter."
            )
        else:
            self.lamp.say(
                "READY", procedure.name, "Scan a part, or type its number and press Enter."
            )

    def _show_progress(self) -> None:
        if not (job := self.job):
            return
        if self not in self.session.microphone.uses:
            word, said = "JUDGING", "The part can be taken off the rig." * self._is_live
        elif job.text.startswith("Recording"):
            word, said = "RECORDING", "Keep quiet, and leave the rig running."
        else:
            word, said = "WAIT", "The input is opening."
        self.lamp.say(word, self._subject, said, job.fraction)

    def _show_chosen(self, test: RigTest) -> None:
        if not self.job:
            self._show_test(test)

    def _show_test(self, test: RigTest) -> None:
        record = test.record
        retest = f", test {record.test} of this part" * (record.test > 1)
        self.lamp.say(test.verdict, f"{record.part}  ·  no. {record.number}{retest}", test.reason)
        self.results.show_test(test)


def _summary(procedure: Procedure) -> str:
    rows = procedure.setup.channels if procedure.setup else ()
    sensors = counted(sum(bool(row.per_fs) for row in rows), "calibrated sensor")
    rig = Path(procedure.empty_rig).stem.removeprefix("empty-rig_") if procedure.empty_rig else ""
    return f"{procedure.duration_s:g} s, {sensors}.\nEmpty rig: {rig or 'not recorded'}"
