"""What is in view while an input is open."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from workbench.audio.formats.markers import HEARD, Marker
from workbench.core.wording import with_minus
from workbench.drawing.spec import Role
from workbench.engine.scan.result import Event
from workbench.gui import theme
from workbench.gui.pages.record.live_view import LiveView
from workbench.gui.pages.record.meters import Meters
from workbench.gui.widgets import forms
from workbench.gui.widgets.playback.bar import clock_text

LISTED = 50
_FOOT_PX = 132


class Stage(QWidget):
    """Its buttons take no focus, so that the space bar can never press Stop."""

    def __init__(
        self, record: Callable[[], None], close: Callable[[], None], mark: Callable[[], None]
    ) -> None:
        super().__init__()
        self.record = forms.button("", record, tip="Record or stop (Ctrl+R)")
        self.close_input = forms.button("Close Input", close, "microphone-off")
        tip = "Mark the event just before this moment"
        self.heard = forms.button(f"{HEARD}\n(space bar)", mark, tip=tip, primary=True)
        self.clock, self.state = forms.label(role="title"), forms.Elided("muted")
        self.meters, self.view = Meters(), LiveView()
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels(["Time", "Event", "Channel", "Excess"])
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self._listed: object = None
        for widget in (self.record, self.close_input, self.heard, self.list):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clock.setWordWrap(False)
        self.record.setMinimumSize(120, 36)
        self.record.setIconSize(QSize(28, 22))
        self.record.setStyleSheet("QPushButton { font-weight: 600 }")
        self.heard.setStyleSheet("QPushButton { font-size: 16pt; font-weight: 600 }")
        self.heard.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        head, foot = QHBoxLayout(), QHBoxLayout()
        head.setSpacing(12)
        for each in (self.record, self.clock, self.state, self.close_input):
            head.addWidget(each, each is self.state)
        for part, stretch in ((self.heard, 2), (self.list, 3)):
            part.setFixedHeight(_FOOT_PX)
            foot.addWidget(part, stretch)
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 4, 4, 4)
        column.addLayout(head)
        column.addWidget(self.meters)
        column.addWidget(self.view, 1)
        column.addLayout(foot)
        self.show_idle(True)

    def show_idle(self, is_idle: bool) -> None:
        if self.record.text() != (text := "Record" if is_idle else "Stop"):
            self.record.setText(text)
            self.record.setIcon(theme.icon(text.lower(), Role.BAD))
            self.close_input.setVisible(is_idle)

    def show_events(
        self, events: Sequence[Event], marks: Sequence[Marker], first_s: float | None
    ) -> None:
        """All on the input's clock. Until a take starts, times count from the input's opening."""
        self.view.events, self.view.marks, self.view.first_s = events, marks, first_s
        self.view.update()
        if self._listed == (listed := (events[-LISTED:], marks, first_s)):
            return
        self._listed, heard_s = listed, {each.start_s for each in marks}
        self.list.clear()
        for event in reversed(listed[0]):
            if (at_s := event.start_s - (first_s or 0)) >= 0:
                over = with_minus(f"{event.prominence_db:.0f} dB")
                name = event.label or event.plain_name
                row = QTreeWidgetItem(self.list, [clock_text(at_s), name, event.channel, over])
                if event.start_s in heard_s:
                    row.setIcon(1, theme.icon("ear-hearing"))
