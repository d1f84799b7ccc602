"""What is playing, and how. A session has one player."""

from __future__ import annotations

import traceback
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.faults import report_fault
from workbench.engine.inspect.listening import Listening, OrderFilter
from workbench.gui.state.session import Session
from workbench.gui.widgets.playback.device import DeviceError
from workbench.gui.widgets.playback.feeder import Feeder, Order

POINT_CONTEXT_S = 0.25  # heard on each side of a label that has no length
_TICK_MS = 33


class Player(QObject):
    """Plays what the session asks for. `cued` is what Play starts, or what is playing."""

    changed = Signal()  # it started or stopped, or a setting or the cued sound changed
    moved = Signal()
    _failed = Signal(object, object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._feeder: Feeder | None = None
        self._order: Order | None = None
        self._from_s = 0.0
        self.cued: Clip | None = None
        self.reference: Clip | None = None
        self.listening = Listening()
        self.loop = False
        self.position_s = 0.0
        self.channels = ""  # the names of those last heard
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._failed.connect(self._report, Qt.ConnectionType.QueuedConnection)
        session.play_requested.connect(self.play)
        session.clip_opened.connect(self.cue)
        session.project_changed.connect(self._clear)

    @classmethod
    def of(cls, session: Session) -> Player:
        """The session's player."""
        return session.findChild(cls) or cls(session)

    @property
    def is_playing(self) -> bool:
        return self._order is not None

    @property
    def on_reference(self) -> bool:
        """Whether the reference has taken the place of the sound that was cued."""
        return self.listening.beside not in (None, self.reference)

    def cue(self, clip: Clip | None, from_s: float | None = None) -> None:
        """Stop, and make this the sound that Play starts."""
        self._halt()
        if clip is not None and (at_s := clip.start_s) is not None and at_s == clip.end_s:
            clip = replace(
                clip, start_s=max(at_s - POINT_CONTEXT_S, 0), end_s=at_s + POINT_CONTEXT_S
            )
        self.cued, self.channels = clip, ""
        self.listening = replace(
            self.listening, without=None, beside=self.reference, orders=None, noise=None
        )
        self._from_s = from_s if from_s is not None else (clip.start_s or 0.0) if clip else 0.0
        self.stop()

    def play(
        self,
        clip: Clip,
        from_s: float | None = None,
        without: Clip | None = None,
        orders: OrderFilter | None = None,
        noise: Clip | None = None,
    ) -> None:
        """Play a clip: less the time and band of `without`, some orders, or steady `noise`."""
        self.cue(clip, from_s)
        self.listening = replace(self.listening, without=without, orders=orders, noise=noise)
        self._send(self.position_s)

    def switch(self, clip: Clip, beside: Clip | None) -> None:
        """Go on from the same position in another recording or channel."""
        self.cued, self.listening = clip, replace(self.listening, beside=beside, orders=None)
        self._send(None if self.is_playing else self.position_s)

    def set_reference(self, clip: Clip | None) -> None:
        """Keep a recording to compare with. Sounds then play at a gain that suits it too."""
        self.reference = clip
        self.adjust(beside=clip)

    def toggle(self) -> None:
        """Pause, or play on from where it paused."""
        if self.is_playing:
            self._halt()
            self.changed.emit()
        elif self.cued is not None:
            self._send(self.position_s)

    def stop(self) -> None:
        """Stop, and go back to where playing began."""
        self._halt()
        self.position_s = self._from_s
        self.changed.emit()
        self.moved.emit()

    def adjust(self, **settings: Any) -> None:
        """Change fields of `listening`, at once if something is playing."""
        self.listening = replace(self.listening, **settings)
        self._send(None) if self.is_playing else self.changed.emit()

    def set_loop(self, loop: bool) -> None:
        self.loop = loop
        if self._feeder is not None:
            self._feeder.loop = loop
        self.changed.emit()

    def close(self) -> None:
        """Stop, and let go of the device."""
        self._halt()
        if self._feeder is not None:
            self._feeder.close()
        self._feeder = None

    def _send(self, from_s: float | None) -> None:
        assert self.cued is not None
        if self._feeder is None:
            feeder = self._feeder = Feeder(self._failed.emit)
            self.destroyed.connect(lambda: feeder.close())
        self._feeder.loop = self.loop
        self._order = Order(self.cued, self.listening, from_s)
        self._feeder.send(self._order)
        self._timer.start()
        self.changed.emit()

    def _halt(self) -> None:
        if self._feeder is not None and self.is_playing:
            self._feeder.send(None)
        self._order = None
        self._timer.stop()

    def _clear(self) -> None:
        self.reference = None
        self.cue(None)

    def _tick(self) -> None:
        heard = self._feeder.heard() if self._feeder else None
        if heard is None or heard.order is not self._order:
            return
        if heard.at_s is None:
            self.stop()
            return
        self.position_s, self.channels = heard.at_s, heard.channels
        self.moved.emit()

    def _report(self, order: Order, error: Exception) -> None:
        if order is not self._order:
            return
        self._halt()
        self.changed.emit()
        expected = isinstance(error, InputError | DeviceError)
        text = str(error) if expected else report_fault("".join(traceback.format_exception(error)))
        self._session.notify(text, "error")
