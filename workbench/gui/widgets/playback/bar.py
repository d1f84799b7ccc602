"""The transport bar. Whatever changes the sound shows here, on every page."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QHBoxLayout, QMenu, QToolButton, QWidget

from workbench.core.wording import with_minus
from workbench.drawing.spec import Role
from workbench.gui.state.session import Session
from workbench.gui.theme import icon
from workbench.gui.widgets import actions
from workbench.gui.widgets.forms import label
from workbench.gui.widgets.plain import plain_tip
from workbench.gui.widgets.playback.player import Player

SPEEDS = {"1×": 1.0, "1/2×": 1 / 2, "1/4×": 1 / 4, "1/8×": 1 / 8, "1/16×": 1 / 16}
PARTS = {"Whole sound": "all", "Tonal part": "tonal", "Impulsive part": "impulsive"}
VOLUMES = {with_minus(f"{db:+d} dB").replace("+0", "0"): db for db in range(40, -30, -10)}
_NAME_WIDTH = 230


def clock_text(seconds: float) -> str:
    """A position, such as 1:02:03.45."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    lead = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else str(minutes)
    return f"{lead}:{hundredths / 100:05.2f}"


class TransportBar(QWidget):
    """Play, stop, loop, speed, part, volume and position."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.player = player = Player.of(session)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(2)
        self.play = self._button("play", "Play or pause", "Space", player.toggle)
        self.stop = self._button("stop", "Stop", "Shift+Space", player.stop)
        self.loop = self._button(
            "repeat", "Loop", "Ctrl+L", lambda: player.set_loop(not player.loop)
        )
        self.loop.setCheckable(True)
        self.speed = _Setting(player, "speed", SPEEDS, "speedometer-slow", "Slow the sound down.")
        self.keep_pitch = QAction("Keep pitch", self, checkable=True)
        self.keep_pitch.triggered.connect(lambda keep: player.adjust(keep_pitch=keep))
        self.speed.menu().addSeparator()
        self.speed.menu().addAction(self.keep_pitch)
        tip = "Hear only steady tones, such as squeaks, or only impacts, such as rattles."
        self.part = _Setting(player, "part", PARTS, "call-split", tip)
        self.volume = _Setting(player, "gain_db", VOLUMES, "volume-high", "Change the volume.")
        self.position, self.name = label(), label(role="muted")
        self.position.setMinimumWidth(self.fontMetrics().horizontalAdvance("00:00:00.00"))
        self.position.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for widget in (self.speed, self.part, self.volume, self.position, self.name):
            self._row.addWidget(widget)
        for text in (self.position, self.name):
            text.setWordWrap(False)
        player.changed.connect(self._show_state)
        player.moved.connect(self._show_position)
        self._show_state()

    def _button(self, icon_name: str, text: str, keys: str, act: Callable[[], None]) -> QAction:
        action = actions.action(self, text, act, keys, icon_name)
        action.setToolTip(f"{text} ({keys})")
        button = QToolButton(autoRaise=True)
        button.setDefaultAction(action)
        self._row.addWidget(button)
        return action

    def _show_state(self) -> None:
        player = self.player
        self.play.setIcon(icon("pause" if player.is_playing else "play"))
        self.play.setEnabled(player.cued is not None)
        self.stop.setEnabled(player.cued is not None)
        self.loop.setChecked(player.loop)
        self.keep_pitch.setChecked(player.listening.keep_pitch)
        self._show_position()

    def _show_position(self) -> None:
        player, clip = self.player, self.player.cued
        self.position.setText(clock_text(player.position_s) if clip else "")
        parts = [clip.path.name, player.channels] if clip else []
        if clip and clip.high_hz is not None:
            parts.append(f"{clip.low_hz or 0:.0f}–{clip.high_hz:.0f} Hz")
        if player.listening.without is not None:
            parts.append("without the selection")
        if player.listening.noise:
            parts.append("without the road noise")
        if player.listening.orders:
            parts.append(str(player.listening.orders))
        text = ", ".join(filter(None, parts))
        self.name.setText(
            self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
        )
        self.name.setToolTip(plain_tip(text))


class _Setting(QToolButton):
    """A menu for one field of `Listening`. It stands out while the sound is not as recorded."""

    def __init__(
        self, player: Player, field: str, options: Mapping[str, Any], icon_name: str, tip: str
    ) -> None:
        super().__init__(autoRaise=True)
        self.setToolTip(plain_tip(tip))
        self._player, self._field, self._options = player, field, options
        self._icon_name, self._usual = icon_name, getattr(type(player.listening), field)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setAccessibleName(tip)
        self.setMenu(QMenu(self))
        self.choices = QActionGroup(self)
        for text in options:
            self.menu().addAction(QAction(text, self.choices, checkable=True))
        self.choices.triggered.connect(lambda each: player.adjust(**{field: options[each.text()]}))
        player.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        value = getattr(self._player.listening, self._field)
        for action, option in zip(self.choices.actions(), self._options.values(), strict=True):
            if option == value:
                action.setChecked(True)
                self.setText(action.text())
        style, usual = Qt.ToolButtonStyle, value == self._usual
        self.setToolButtonStyle(
            style.ToolButtonIconOnly if usual else style.ToolButtonTextBesideIcon
        )
        self.setIcon(icon(self._icon_name, Role.INK if usual else Role.WARNING))
