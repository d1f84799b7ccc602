"""The Record page: open an input, watch it, and record takes into the project."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QFormLayout, QLineEdit, QToolButton, QWidget

from workbench.audio.capture.recorder import PRE_TRIGGER_S
from workbench.audio.formats.markers import DROPOUT, Marker
from workbench.audio.recording import Channel
from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.core.wording import counted
from workbench.engine.record.input import LiveInput
from workbench.engine.record.job import clock, take_warnings
from workbench.engine.record.monitor import Monitor
from workbench.engine.record.picture import LivePicture
from workbench.engine.record.result import Take
from workbench.engine.record.sensors import live_channels
from workbench.engine.record.settings import InputSettings
from workbench.engine.scan.result import SENSITIVITIES
from workbench.gui import theme
from workbench.gui.pages.page import Empty, Page
from workbench.gui.pages.record.listening import Listening
from workbench.gui.pages.record.rig import Calibrator, SetupChoice
from workbench.gui.pages.record.stage import Stage
from workbench.gui.settings import settings
from workbench.gui.state.microphone import recordings_folder
from workbench.gui.state.session import Session
from workbench.gui.state.unfinished import add_take, note_take
from workbench.gui.widgets import forms
from workbench.gui.widgets.input_chooser import InputChooser
from workbench.gui.widgets.plain import plain_tip

TICK_MS = 66
_ABOUT = (
    "The microphone stays closed until you open it here. Open it to check the levels and to "
    f"calibrate. A take can then start with the {PRE_TRIGGER_S:g} s before you press Record."
)


class RecordPage(Page):
    """The input stays open, and a take goes on, while other pages are in use."""

    icon = "microphone"

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Record")
        self.live: LiveInput | None = None
        self.monitor: Monitor | None = None
        self._records_once_open = self._is_stopping = False
        self._metered, self._file, self._room = 0, Path(), (0, "")
        self._problem = ""
        self.stage = self.add_main(Stage(self.start, self.close_input, self.mark))
        self._add_settings()
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._tick)
        self.stage.meters.chosen.connect(self._follow_channel)
        session.project_closing.connect(self.close_input)
        session.model_changed.connect(self._search)
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._watch_keys)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.installEventFilter(self)

    def _add_settings(self) -> None:
        session = self.session
        self.chooser, self.setup = InputChooser(session), SetupChoice(session)
        self.form.addRow(self.chooser)
        self.name = QLineEdit(placeholderText="Take", maxLength=80)
        self.folder = QToolButton(autoRaise=True)
        self.folder.setIcon(theme.icon("folder-outline"))
        self.folder.clicked.connect(self._choose_folder)
        # In the chooser's form, which is disabled during a take.
        form, self.controls["Set-up"] = self.chooser.form, self.setup
        forms.add_row(form, "Set-up", self.setup, "The channels' names, roles and calibrations")
        tip = "The file's name, to which the date and time are added"
        forms.add_row(form, "Name", forms.row(self.name, self.folder), tip)
        self.pre_trigger = self.add_setting(
            "",
            QCheckBox(f"Keep the {PRE_TRIGGER_S:g} s before Record"),
            "The take starts with what the open input has just heard",
        )
        self.pre_trigger.setChecked(True)
        self.add_setting("Model", forms.ModelChoice(session), "Names the events as they happen")
        levels = {name.capitalize(): name for name in SENSITIVITIES}
        self.sensitivity = self.add_setting(
            "Sensitivity",
            forms.Choice(levels, "normal"),
            "High finds fainter events, and more noise",
        )
        self.listening, self.calibrator = Listening(), Calibrator(session)
        for title, widget in (("Listen", self.listening), ("Calibrate", self.calibrator)):
            self.add_detail(forms.label(title, "heading"))
            self.add_detail(widget)
        _line_up(self.details.findChildren(QFormLayout))
        self.chooser.changed.connect(self._reopen)
        self.setup.edited.connect(self._use_setup)
        self.sensitivity.changed.connect(self._search)
        self.listening.said.connect(self.messages.post)
        self.calibrator.calibrated.connect(self.setup.set_value)

    def lacks(self) -> Empty | None:
        self.setup.refill()
        self.folder.setToolTip(plain_tip(f"Takes go to {self._folder()}. Click to change that."))
        if self.monitor:
            return None
        if self.live:
            return Empty("Opening the input…", "", (("Cancel", self.close_input),), "timer-sand")
        actions = ("Open Input", self.open_input), ("Record Now", self.start)
        return Empty("Record a drive", _ABOUT, actions, self.icon)

    # What the user asks for

    def open_input(self) -> None:
        self.messages.clear()
        with self.showing_errors():
            self.live = self.live or LiveInput(self.chooser.value(self.setup.value()))
            self._timer.start()
            self._hold("Microphone open")
        self.update_state()

    def start(self) -> None:
        """Record, or stop."""
        if not self.monitor or not self.live:
            self.open_input()
            self._records_once_open = self.live is not None
        elif self.live.is_recording:
            self._is_stopping = True
            self.monitor.stop()
        else:
            with self.showing_errors():
                self._record(self.live)

    def mark(self) -> None:
        """With the pre-trigger, this also starts a take, or what was heard would be gone."""
        if self.monitor and self.live:
            self.monitor.mark()
            if not self.live.is_recording and self.pre_trigger.isChecked():
                self.start()

    def close_input(self) -> None:
        """Release the microphone. A take that is being recorded goes into the project."""
        live, self.live = self.live, None
        if live is None:
            return
        self._timer.stop()
        self.listening.set_source(None)
        self.calibrator.set_source(None, 0, Channel(""))
        self.stage.view.show_channel(None, Channel(""))
        self.stage.meters.set_channels(())
        live.close()
        if self.monitor:
            self.monitor.close()
        self.monitor, self._records_once_open, self._is_stopping = None, False, False
        self.session.microphone.release(self)
        self._enable(True)
        with self.showing_errors():
            if take := live.outcome():
                self._add(take)
        self.update_state()

    # The open input

    def _tick(self) -> None:
        if not (live := self.live) or self.session.jobs.holds:
            return
        try:
            take = live.outcome()
        except InputError as error:
            take, self._is_stopping = None, False
            note_take(self.session, None)
            self.show_error(str(error))
        if take:
            self._finish(take)
            return
        try:
            if live.is_open():
                self._follow(live, self.monitor or self._begin(live))
        except InputError as error:
            if not live.is_recording:  # or else its take is about to end
                self.close_input()
                self.show_error(str(error))
                if not self.isVisible():
                    self.session.notify(str(error), "error")

    def _begin(self, live: LiveInput) -> Monitor:
        self.monitor = Monitor(live, self.session.model, self.sensitivity.value())
        self._metered, self._problem = 0, ""
        self.chooser.say("")
        self._describe(live)
        self.update_state()
        self.setFocus()
        if self._records_once_open:
            self._records_once_open = False
            self.start()
        return self.monitor

    def _follow(self, live: LiveInput, monitor: Monitor) -> None:
        stage, rate_hz, first_s = self.stage, live.wait_open().rate_hz, live.first_s
        first, block = live.read(self._metered)
        self._metered = first + len(block)
        stage.meters.take(block, rate_hz)
        self._hold("Microphone open" if first_s is None else f"Recording {clock(live.recorded_s)}")
        self._enable(not live.is_recording)
        if monitor.problem != self._problem and (problem := monitor.problem):
            self._problem = problem
            self.messages.post(problem)
        if self.isVisible() and (picture := stage.view.picture):
            picture.advance()
            lost = [
                Marker(start_s + (first_s or 0), end_s + (first_s or 0), label)
                for start_s, end_s, label in (live.written.markers if live.written else ())
                if label.startswith(DROPOUT)
            ]
            stage.show_events(monitor.events, (*monitor.marks, *lost), first_s)
            stage.clock.setText("" if first_s is None else clock(live.recorded_s))
            stage.state.setText(self._state(live, len(lost)))

    def _state(self, live: LiveInput, dropouts: int) -> str:
        form, written = live.wait_open(), live.written
        if not written:
            channels = counted(len(form.inputs), "channel")
            return f"Not recording · {channels} at {form.rate_hz / 1000:g} kHz · {form.device}"
        if live.frames > self._room[0]:
            with suppress(OSError):  # the recorder reports a drive that is gone
                room_s = (
                    shutil.disk_usage(self._file.parent).free / 4 / len(form.inputs) / form.rate_hz
                )
                room = f"{room_s / 3600:.0f} h" if room_s > 7200 else f"{room_s // 60:.0f} min"
                self._room = live.frames + 5 * form.rate_hz, f"room for {room}"
        marks = counted(len(written.markers) - dropouts, "mark")
        return " · ".join([marks, counted(dropouts, "dropout"), self._room[1], self._file.name])

    def _hold(self, text: str) -> None:
        self.session.microphone.hold(self, text, "Record", self.close_input)

    def _enable(self, is_idle: bool) -> None:
        self.stage.show_idle(is_idle)
        for widget in (self.chooser, self.pre_trigger):
            widget.setEnabled(is_idle)

    def _reopen(self) -> None:
        if self.live and not self.live.is_recording and self._wanted() != self.live.settings:
            self.close_input()
            self.open_input()

    def _wanted(self) -> InputSettings | None:
        with self.showing_errors():
            return self.chooser.value(self.setup.value())
        return None

    def _use_setup(self) -> None:
        if not (live := self.live):
            return
        setup: Setup | None = self.setup.value()
        if self.monitor and live.can_take(setup):
            live.use(setup)
            if live.is_recording:
                note_take(self.session, (self._file, setup))
            self._describe(live)
            self._search()
        else:
            self._reopen()

    def _describe(self, live: LiveInput) -> None:
        self.stage.meters.set_channels(live_channels(live.wait_open().inputs, live.setup))
        self._follow_channel()

    def _follow_channel(self) -> None:
        if live := self.live:
            at = self.stage.meters.current
            channel = self.stage.meters.channels[at]
            self.stage.view.show_channel(LivePicture(live, at), channel)
            self.listening.set_source(live, at)
            self.calibrator.set_source(live, at, channel)

    def _search(self) -> None:
        if self.monitor:
            self.monitor.search(self.session.model, self.sensitivity.value())

    # Takes

    def _record(self, live: LiveInput) -> None:
        self.messages.clear()
        folder = self._folder()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder}: cannot be made ({error.strerror}). Choose another folder for takes."
            ) from error
        name = re.sub(r'[\\/:*?"<>|\0-\37]', "_", self.name.text()).strip(". ") or "Take"
        stem = f"{name} {datetime.now():%Y-%m-%d %H.%M.%S}"
        files = (folder.resolve() / f"{stem}{f' ({n})' * (n > 1)}.wav" for n in count(1))
        self._file, self._room = next(each for each in files if not each.exists()), (0, "")
        live.start(self._file, PRE_TRIGGER_S * self.pre_trigger.isChecked())
        note_take(self.session, (self._file, live.setup))
        self.stage.meters.clipped[:] = False
        self._enable(False)
        self.setFocus()

    def _finish(self, take: Take) -> None:
        is_asked = self._is_stopping
        self.close_input()
        if self._add(take) and is_asked:
            self.session.find_faults([take.clip])

    def _add(self, take: Take) -> bool:
        is_added = add_take(self.session, take.clip, take.markers)
        for warning in take_warnings(take):
            self.session.notify(warning, "error" if take.problem else "warning")
        self.session.notify(take.summary)
        return is_added

    def _folder(self) -> Path:
        chosen = str(settings().value("input/folder", ""))
        return Path(chosen) if chosen else recordings_folder(self.session.store.path)

    def _choose_folder(self) -> None:
        if folder := forms.ask_folder(self, "Choose the Folder for Takes"):
            settings().setValue("input/folder", str(folder))
            self.update_state()

    # The space bar

    def _watch_keys(self, _old: QWidget | None, new: QWidget | None) -> None:
        if new and new.window() is self.window():
            new.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """While this page shows an open input, the space bar marks, unless text is being typed."""
        if not isinstance(event, QKeyEvent) or event.key() != Qt.Key.Key_Space:
            return False
        if not (self.monitor and self.isVisible()) or isinstance(watched, QLineEdit):
            return False
        if event.type() != QEvent.Type.ShortcutOverride and not event.isAutoRepeat():
            self.stage.heard.setDown(event.type() == QEvent.Type.KeyPress)
            if event.type() == QEvent.Type.KeyPress:
                self.mark()
        event.accept()
        return True


def _line_up(column: Iterable[QFormLayout]) -> None:
    """Make the fields of several forms start at one edge."""
    role = QFormLayout.ItemRole.LabelRole
    items = (form.itemAt(row, role) for form in column for row in range(form.rowCount()))
    names = [name for item in items if item and (name := item.widget())]
    width = max(name.sizeHint().width() for name in names)
    for name in names:
        name.setMinimumWidth(width)
