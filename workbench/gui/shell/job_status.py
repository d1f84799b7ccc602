"""The running job in the status bar: its progress, the time left and Cancel. Also news."""

import math
import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QWidget

from workbench.gui.state.jobs import Job, Jobs
from workbench.gui.widgets import forms
from workbench.gui.widgets.forms import Elided
from workbench.gui.widgets.plain import plain_tip

QUICK_JOB_SHOWN_AFTER_S = 0.4
NEWS_SHOWN_MS = 8000


class JobStatus(QWidget):
    """Shows the newest job that has a title, and for a while what has just been done."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._job: Job | None = None
        self.news, self.text = (
            Elided("good", Qt.AlignmentFlag.AlignLeft),
            Elided("", Qt.AlignmentFlag.AlignRight),
        )
        self.time_left = forms.label(role="muted")
        self.time_left.setWordWrap(False)
        self._news_ends = QTimer(self, singleShot=True, interval=NEWS_SHOWN_MS)
        self._news_ends.timeout.connect(self.news.clear)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(110, 6)
        self.cancel_button = forms.button("Cancel", self._cancel, tip="Stop this job")
        self.cancel_button.setStyleSheet("padding: 2px 10px")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(16, 0, 4, 0)
        layout.addWidget(self.news)
        layout.addStretch(1)
        for widget in (self.text, self.bar, self.time_left, self.cancel_button):
            layout.addWidget(widget)
        self._tick = QTimer(self, interval=200)
        self._tick.timeout.connect(self._update)
        jobs.changed.connect(self._update)
        self._update()

    def tell(self, text: str) -> None:
        """Show a line of news."""
        self.news.setText(text)
        self.news.setToolTip(plain_tip(text))
        self._news_ends.start()

    def _cancel(self) -> None:
        if self._job:
            self._jobs.cancel(self._job)

    def _update(self) -> None:
        if not self._jobs.running:
            self._tick.stop()
        elif not self._tick.isActive():
            self._tick.start()
        since = time.monotonic() - QUICK_JOB_SHOWN_AFTER_S
        shown = [j for j in self._jobs.running if j.title and (not j.quick or j.started < since)]
        self._job = job = shown[-1] if shown else None
        for widget in (self.text, self.bar, self.time_left, self.cancel_button):
            widget.setVisible(job is not None)
        if job:
            text = f"{job.title}: {job.text}" if job.text not in ("", job.title) else job.title
            text += f" (+{len(shown) - 1} more)" if len(shown) > 1 else ""
            self.text.setText(text)
            self.text.setToolTip(plain_tip("\n".join(each.title for each in shown)))
            self.bar.setValue(round(100 * job.fraction))
            self.time_left.setText(time_left_text(job.seconds_left()))


def time_left_text(seconds: float | None) -> str:
    """The time left, rounded up so that it does not flicker."""
    if seconds is None:
        return ""
    if seconds < 90:
        return f"{math.ceil(seconds) if seconds < 10 else 5 * math.ceil(seconds / 5)} s left"
    return f"{math.ceil(seconds / 60)} min left"
