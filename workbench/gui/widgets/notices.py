"""What the window says in place: banners, and empty views that tell what to do next."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.state.jobs import Job
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.plain import plain_tip

Action = tuple[str, Callable[[], Any]]  # a button's text, and what it does

BANNER_CHARACTERS = 400
_OFFER_PX = 460
_LOOKS = {
    "info": ("information-outline", Role.ACCENT),
    "warning": ("alert-outline", Role.WARNING),
    "error": ("alert-circle-outline", Role.BAD),
}


@dataclass(frozen=True)
class Offer:
    """A job that the program does, and the page on which it begins."""

    title: str
    text: str
    icon: str
    page: str


JOBS = (
    Offer("Diagnose a drive", "Find its faults, place and rank them, and check the fix.",
          "car-wrench", "Faults"),
    Offer("Test a part", "Judge it by your limits or by good parts, and certify it.",
          "check-circle-outline", "Rig test"),
    Offer("Study a corpus", "Compare classes, train a model and measure its errors.",
          "chart-bell-curve", "Spectra"),
    Offer("Record", "Record from a sound card, and see the events as they happen.",
          "microphone", "Record"),
)  # fmt: skip


@dataclass(frozen=True)
class Empty:
    """Why a view has nothing to show, and buttons for the next step. The first is the main one."""

    title: str
    text: str = ""
    actions: tuple[Action, ...] = ()
    icon: str = "chart-bell-curve"
    offers: tuple[tuple[Offer, Callable[[], Any]], ...] = ()  # in rows above the buttons


def needs_recordings(session: Session, demo: str = "faults") -> Empty | None:
    """What to show while the library is empty. `demo` names the demo that suits the page."""
    if session.library.rows:
        return None
    return Empty(
        "No recordings yet",
        "Drop recordings, a folder or a manifest onto this window. "
        "A subfolder's name becomes the label of its recordings.",
        (
            ("Add Folder…", lambda: session.request("add_folder")),
            ("Add Files…", lambda: session.request("add_files")),
            ("Try a Synthetic Demo", lambda: session.open_demo(demo)),
        ),
        "waveform",
    )


def needs_a_job(session: Session) -> Empty | None:
    """What an empty project opens on."""
    if (empty := needs_recordings(session, "drives")) is None:
        return None
    return replace(
        empty,
        title="What would you like to do?",
        text="Choose a job, or drop recordings, a folder or a manifest onto this window.",
        offers=tuple((job, partial(session.show_page, job.page)) for job in JOBS),
    )


def needs_classes(session: Session, count: int = 2, demo: str = "faults") -> Empty | None:
    """What to show while the library has fewer than `count` different labels."""
    have = len(session.library.label_counts)
    if have >= count:
        return None
    return needs_recordings(session, demo) or Empty(
        "Label some recordings" if count == 1 else f"This needs {count} classes or more",
        f"The library has {have or 'none'}. Choose recordings there and give them a label, "
        "or add a folder that has a subfolder for each class.",
        (("Add Folder…", lambda: session.request("add_folder")),),
        "tag-multiple-outline",
    )


def needs_model(session: Session, demo: str = "faults") -> Empty | None:
    """What to show while the project has no model."""
    if session.model:
        return None
    return needs_recordings(session, demo) or Empty(
        "No model yet",
        "Train a model on the library's labelled recordings.",
        (("Go to Train", lambda: session.show_page("Train")),),
        "school-outline",
    )


def waiting_for(session: Session, job: Job, text: str = "", title: str = "") -> Empty:
    """What to show until a job ends. The title is the job's unless one is given."""
    held = weakref.ref(job)  # the button outlives the job, and must not keep its data

    def cancel() -> None:
        if running := held():
            session.jobs.cancel(running)

    return Empty(f"{title or job.title}…", text, (("Cancel", cancel),), "timer-sand")


class EmptyView(QWidget):
    """Shows an `Empty`."""

    def __init__(self) -> None:
        super().__init__()
        self.empty: Empty | None = None
        self._icon = _icon_button(56)
        self._title, self._text = forms.label(role="title"), forms.label(role="muted")
        self._buttons = QHBoxLayout()
        self._buttons.addStretch()
        self._buttons.addStretch()
        column = QVBoxLayout()
        column.setSpacing(10)
        column.addStretch(2)
        column.addWidget(self._icon, alignment=Qt.AlignmentFlag.AlignHCenter)
        for text in (self._title, self._text):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
            column.addWidget(text)
        column.addSpacing(6)
        self._offers = QVBoxLayout()
        column.addLayout(self._offers)
        column.addLayout(self._buttons)
        column.addStretch(3)
        layout = QHBoxLayout(self)
        layout.addStretch(1)
        layout.addLayout(column, 4)
        layout.addStretch(1)

    def set_empty(self, empty: Empty) -> None:
        """Show this."""
        self.empty = empty
        self._icon.setIcon(theme.icon(empty.icon, Role.MUTED))
        self._title.setText(empty.title)
        self._text.setText(empty.text)
        for old in self.findChildren(QPushButton):  # PySide never frees what `takeAt` returns
            old.hide()
            old.deleteLater()
        for index, (text, action) in enumerate(empty.actions):
            is_main = index == 0 and not empty.offers
            self._buttons.insertWidget(1 + index, forms.button(text, action, primary=is_main))
        self._offers.setContentsMargins(0, 0, 0, 12 * bool(empty.offers))
        for offer, action in empty.offers:
            self._offers.addWidget(_offer_button(offer, action), 0, Qt.AlignmentFlag.AlignHCenter)


class Banner(QWidget):
    """A tinted strip with a line of plain text and perhaps a button. It starts hidden."""

    def __init__(self, closable: bool = True) -> None:
        super().__init__()
        self.level, self.text = "info", ""
        self._action: Action | None = None
        self._icon = _icon_button(18)
        self._label = forms.label()
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setMinimumWidth(80)  # a long path must not widen the window
        self.button = forms.button("", lambda: self._action and self._action[1]())
        self.close_button = QToolButton()
        self.close_button.setIcon(theme.icon("close"))
        self.close_button.setToolTip("Dismiss")
        self.close_button.clicked.connect(self.clear)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 4, 6, 4)
        for widget in (self._icon, self._label, self.button, self.close_button):
            layout.addWidget(widget, widget is self._label)
        self.close_button.setVisible(closable)
        self.hide()

    def say(self, text: str, level: str = "info", action: Action | None = None) -> None:
        """Show `text` as "info", "warning" or "error"."""
        self.level, self.text, self._action = level, text, action
        is_long = len(text) > BANNER_CHARACTERS
        half = BANNER_CHARACTERS // 2
        self._label.setText(f"{text[:half]} … {text[-half:]}" if is_long else text)
        self._label.setToolTip(plain_tip(text) if is_long else "")
        self._icon.setIcon(theme.icon(*_LOOKS[level]))
        self.button.setText(action[0] if action else "")
        self.button.setVisible(action is not None)
        self.show()
        self.update()

    def clear(self) -> None:
        """Hide the banner."""
        self.text = ""
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        tint = theme.colour(_LOOKS[self.level][1])
        with QPainter(self) as painter:
            painter.fillRect(0, 0, 3, self.height(), tint)
            tint.setAlpha(36)
            painter.fillRect(self.rect(), tint)


def _offer_button(offer: Offer, action: Callable[[], Any]) -> QPushButton:
    button = forms.button("", action)
    button.setAccessibleName(offer.title)
    icon = _icon_button(32)
    icon.setIcon(theme.icon(offer.icon, Role.ACCENT))
    grid = QGridLayout(button)
    grid.setHorizontalSpacing(12)
    grid.setVerticalSpacing(2)
    grid.addWidget(icon, 0, 0, 2, 1)
    for row, text in enumerate([forms.Elided("heading"), forms.Elided("muted")]):
        text.setText((offer.title, offer.text)[row])
        grid.addWidget(text, row, 1)
    grid.setColumnStretch(1, 1)
    button.setFixedSize(grid.sizeHint().expandedTo(QSize(_OFFER_PX, 0)))
    return button


def _icon_button(size: int) -> QToolButton:
    """An icon that, unlike a pixmap in a label, follows the theme and the screen's scale."""
    holder = QToolButton()
    holder.setIconSize(QSize(size, size))
    holder.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    holder.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return holder
