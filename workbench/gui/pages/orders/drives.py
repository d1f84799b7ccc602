"""A page that sets recordings against a speed, and asks for what they lack."""

from dataclasses import replace
from typing import Any, TypeVar

from PySide6.QtCore import QTimer

from workbench.api.analysis import Analysis
from workbench.api.orders import by_speed
from workbench.audio.logs import SUFFIXES
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.orders.drives import Lack, Lacks
from workbench.engine.orders.levels import BySpeed
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.page import Call, Empty
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.logs import set_signals
from workbench.gui.widgets.notices import Action
from workbench.project.result import Result

R = TypeVar("R", bound=Result)

_ADVICE = {
    "rpm": "It can be found from the sound, if you know the engine or its strongest order.",
    "road speed": "Choose a log that has it.",
    "tyre size": "Give it under Vehicle in the set-up.",
}


def _result_or_lack(
    analysis: Analysis[Any, Any], progress: Progress = SILENT, **arguments: Any
) -> Any:
    try:
        return analysis.run(**arguments, progress=progress)
    except Lacks as error:
        if error.lack is None:
            raise
        return error.lack


class DrivesPage(AnalysisPage[R]):
    """Once it has run, it follows its settings and any change to its recordings' signals."""

    uses_selection = True

    def __init__(self, session: Session, analysis: Analysis[Any, R]) -> None:
        super().__init__(session, analysis)
        self.clips: list[Clip] = []  # of the last run
        self.lack: Lack | None = None
        self.again = QTimer(self, singleShot=True, interval=0)
        self.again.timeout.connect(self._run_again)
        for field in self.fields.values():
            field.changed.connect(lambda *_: self.again.start())

    def chosen(self, most: int | None = None) -> list[Clip]:
        """The selected recordings, or the span selected in one. A library of two is a pair."""
        session = self.session
        if session.region and len(session.selection) < 2:
            return self.as_now([replace(session.region, low_hz=None, high_hz=None)])
        pair = session.recordings if len(session.recordings) <= 2 else ()
        chosen = session.selection or pair or [session.current_clip or session.recordings[0]]
        return self.as_now((session.readable(chosen) or list(chosen))[:most])

    def as_now(self, clips: list[Clip]) -> list[Clip]:
        """The clips, with what the library now says of their rig and signals."""
        rows = ((clip, self.session.library.recording_of(clip)) for clip in clips)
        return [replace(c.read_like(row), signals=row.signals) if row else c for c, row in rows]

    def analyse(self) -> None:
        self.run_on(self.chosen())

    def run_on(self, clips: list[Clip]) -> None:
        self.again.stop()
        self.clips, self.lack = clips, None
        self.run(Call(_result_or_lack, self.analysis, **self.arguments()), self.receive)

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"clips": self.clips}

    def receive(self, found: R | Lack) -> None:
        if isinstance(found, Lack):
            self.result, self.lack = None, found
            self.session.jobs.drop(self.figure)
            self.figure.clear()
            self.table.clear()
            self.update_state()
        else:
            self.take(found)

    def refresh(self) -> None:
        if self.as_now(self.clips) != self.clips:
            self._run_again()

    def reset(self) -> None:
        self.result, self.clips, self.lack = None, [], None

    def _invitation(self) -> Empty | None:
        if not (lack := self.lack):
            return super()._invitation()
        log = ("Choose a Log…", lambda: self._choose_log(lack.clip))
        set_up = ("Set Up…", lambda: self._set_up(lack.clip))
        actions = {"rpm": (self.way_to_rpm(lack.clip), log, set_up), "road speed": (log,)}
        text = " ".join([*lack.causes, _ADVICE[lack.what]])
        title = f"{lack.clip.name} has no {lack.what}"
        return Empty(title, text, actions.get(lack.what, (set_up,)), self.icon)

    def way_to_rpm(self, clip: Clip) -> Action:
        return "Go to Orders", lambda: self.session.show_page("Orders")

    def _run_again(self) -> None:
        if self.clips and self.session.recordings:
            with self.showing_errors():
                self.run_on(self.as_now(self.clips))

    def _choose_log(self, clip: Clip) -> None:
        kinds = f"Logs ({' '.join(f'*{suffix}' for suffix in SUFFIXES)})"
        if path := forms.ask_open_path(self, "Choose a Log", kinds):
            set_signals(self.session, clip, "Choose Log", log=path, log_offset=None)

    def _set_up(self, clip: Clip) -> None:
        self.session.select(filter(None, [self.session.library.recording_of(clip)]))
        self.session.request("set_up")


class BySpeedPage(DrivesPage[BySpeed]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, by_speed)
