"""The recording's rpm, road speed and other signals as lanes, and the menu that chooses them."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QInputDialog, QMenu, QToolButton

from workbench.audio.logs import log_beside
from workbench.core.clip import Clip
from workbench.core.fingerprint import stamp
from workbench.engine.signals.job import signals_of
from workbench.engine.signals.result import Signals, Trace
from workbench.gui.pages.inspect.panes import Pane, signal_pane
from workbench.gui.pages.inspect.state import Inspection
from workbench.gui.state.jobs import Call
from workbench.gui.theme import icon
from workbench.gui.widgets.logs import ask_log, set_signals
from workbench.plots.signals import signal_name

_QUICK_S = 300.0  # of sound, whose tacho is read in about a second
_LISTED = 30  # in one menu
_PLACED = {
    "seconds": "by its own seconds",
    "date": "by its clock",
    "offset": "as you set it",
    "rpm": "by the rpm",
}


class Lanes(QToolButton):
    """`found` holds the open recording's signals. The rpm and the speed show unless turned off."""

    changed = Signal()  # what is drawn
    found_changed = Signal()
    noted = Signal(str)  # what could not be used, or nothing

    def __init__(self, state: Inspection) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._state, self._session = state, state.session
        self.found: Signals | None = None
        self._asked: tuple[object, ...] | None = None
        self._chosen: dict[str, bool] = {}  # by name, so that it holds for the next recording
        self._late_s = 0.0  # how far the log has been dragged from where it was found
        self.setIcon(icon("speedometer"))
        self.setText("Signals")
        self.setToolTip("Draw rpm, road speed and logged signals, or add and line up a log.")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setMenu(QMenu(self, toolTipsVisible=True))
        self.menu().aboutToShow.connect(self._fill_menu)

    @property
    def panes(self) -> list[Pane]:
        log = self.found and self.found.log
        return [
            signal_pane(
                trace,
                name,
                self._state.duration_s,
                self._late_s * (trace.source == "log"),
                trace.source != "log" or bool(log and log.placed_by),
            )
            for name, trace, is_shown in self._listed()
            if is_shown
        ]

    def follow(self) -> None:
        """Read the signals again, if the recording, its set-up or its log has changed."""
        opened, recording = self._state.opened, self._state.recording
        if opened is None or recording is None or opened.clip.path != recording.path:
            self._forget()
            return
        clip = replace(opened.clip, signals=recording.signals)
        log = _log_of(clip)
        if not (log or clip.signals or any(not c.is_sensor for c in opened.info.all_channels)):
            self._forget()
            return
        if self.found and self.found.path != clip.path:
            self._forget()
        also = tuple(name for name, is_shown in self._chosen.items() if is_shown)
        if self._asked == (asked := (clip, log, also)):
            return
        self._asked = asked
        self._session.jobs.run(
            Call(signals_of, clip, also=also),
            self._show,
            title="Reading signals",
            key=self,
            quick=self._state.duration_s < _QUICK_S,
            on_error=partial(self._show, None),
            on_warning=lambda _: None,  # they are among its notes
            on_cancel=partial(self._show, None),
        )

    def drag(self, by_s: float, is_finished: bool) -> None:
        """Draw the log that much later, and at the end of the drag keep it there."""
        if not (self.found and self.found.log):
            return
        self._late_s = by_s
        if is_finished and not self._place("Move Log", round(self.found.log.offset_s + by_s, 3)):
            self._late_s = 0.0
        self.changed.emit()

    def _place(self, text: str, offset: float | str | None) -> bool:
        recording = self._state.recording
        return bool(recording and set_signals(self._session, recording, text, log_offset=offset))

    def _show(self, found: Signals | None, error: str = "") -> None:
        self.found, self._late_s = found, 0.0
        notes = [each.removeprefix(f"{found.path}: ") for each in found.notes] if found else [error]
        text = " ".join(notes).replace("give --log-offset auto", "use Signals > Line Up by the rpm")
        self.noted.emit(text.replace("(--log-offset)", "(Signals > Set Its Offset)"))
        self.found_changed.emit()
        self.changed.emit()

    def _forget(self) -> None:
        if self._asked:
            self._asked = None
            self._session.jobs.drop(self)
            self._show(None)

    def _listed(self) -> list[tuple[str, Trace, bool]]:
        """Each trace with its name, and whether it is drawn."""
        if (found := self.found) is None:
            return []
        loose = found.log.traces if found.log and not found.log.placed_by else ()
        usual = [*filter(None, (found.best_rpm, found.best_speed))]
        # A log always has one lane by which to drag it.
        if found.log and not any(each.source == "log" for each in usual):
            usual.append(min(found.log.traces, key=lambda each: each.role == "signal"))
        named = ((signal_name(found, t), t) for t in dict.fromkeys([*usual, *found.traces, *loose]))
        return [(name, trace, self._chosen.get(name, trace in usual)) for name, trace in named]

    def _choose(self, name: str, is_shown: bool) -> None:
        self._chosen[name] = is_shown
        self.follow()
        self.changed.emit()

    def _fill_menu(self) -> None:
        menu, found, recording = self.menu(), self.found, self._state.recording
        for more in menu.findChildren(QMenu):
            more.deleteLater()
        menu.clear()
        names = [(name, is_shown) for name, _, is_shown in self._listed()]
        names += [(name, False) for name in (found.unread if found else ())]
        for first in range(0, len(names), _LISTED):
            page = menu.addMenu(_plain(f"From {names[first][0]}")) if first else menu
            for name, is_shown in names[first : first + _LISTED]:
                action = page.addAction(_plain(name))
                action.setCheckable(True)
                action.setChecked(is_shown)
                action.toggled.connect(partial(self._choose, name))
        menu.addSeparator()
        menu.addAction("Add Log…", partial(ask_log, self._session, self))
        if recording and recording.signals and recording.signals.log:
            cleared = dict.fromkeys(("log", "dbc", "log_offset"))
            remove = partial(set_signals, self._session, recording, "Remove Log", **cleared)
            menu.addAction("Remove Log", remove)
        if found and (log := found.log):
            where = _PLACED.get(log.placed_by)
            where = f"is at {log.offset_s:.2f} s, {where}" if where else "is not lined up"
            menu.addSeparator()
            menu.addAction(_plain(f"{log.path.name} {where}")).setEnabled(False)
            menu.addAction("Line Up by Its Clock", partial(self._place, "Line Up Log", None))
            menu.addAction("Line Up by the rpm", partial(self._place, "Line Up Log", "auto"))
            typed = menu.addAction("Set Its Offset…", partial(self._ask_offset, log.offset_s))
            typed.setToolTip("You can also drag the log's curve.")

    def _ask_offset(self, offset_s: float) -> None:
        question = "The time in the sound at which the log has its zero (s):"
        offset_s, is_given = QInputDialog.getDouble(
            self, "Log Offset", question, offset_s, -1e9, 1e9, 3
        )
        if is_given:
            self._place("Move Log", offset_s)


def _log_of(clip: Clip) -> object:
    """What changes when a log appears or is written to. None if there is no log."""
    path = (clip.signals and clip.signals.log) or (None if clip.source else log_beside(clip.path))
    with suppress(OSError):
        return path and stamp(path)
    return None


def _plain(text: str) -> str:
    return text[:80].replace("&", "&&")
