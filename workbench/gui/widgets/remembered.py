"""Settings that belong to the project: kept in it, and back at their defaults in another."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, cast

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit, QSpinBox

from workbench.core.errors import InputError
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.project.store import SETTINGS


class _Control(NamedTuple):
    state: Callable[[], Any]
    set_state: Callable[[Any], Any]
    edited: Any  # a signal
    reset: Callable[[], Any]


class Remembered(QObject):
    """Keeps what the user sets in these controls, by name. The rest follow their defaults.

    A control is a `Choice`, a box for a number, a tick or a line, or anything with `state()`,
    `set_state(value)` and an `edited` signal. Others are passed over. Settings are put back in the
    order in which they were made, since one may decide what another offers.
    """

    def __init__(
        self, session: Session, name: str, widgets: Mapping[str, QObject], parent: QObject
    ) -> None:
        super().__init__(parent)
        self._session, self._document = session, SETTINGS + name
        self._controls = {key: c for key, each in widgets.items() if (c := _control(each))}
        self._choices = [each for each in widgets.values() if isinstance(each, forms.Choice)]
        self._touched: set[str] = set()
        self._unsaved: dict[str, Any] = {}
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._save)
        for key, control in self._controls.items():
            control.edited.connect(partial(self._note, key, widgets[key]))
        session.project_closing.connect(self._reset)
        session.project_loaded.connect(self._restore)
        self._restore()

    def _note(self, key: str, widget: QObject, *_: object) -> None:
        self._touched.add(key)
        if not self._session.is_adjusting and not getattr(widget, "is_refilling", False):
            self._unsaved.pop(key, None)
            self._unsaved[key] = self._controls[key].state()
            self._soon.start()

    def _stored(self) -> dict[str, Any]:
        try:
            return dict(self._session.store.document(self._document, {}, dict[str, Any]))
        except InputError:
            return {}

    def _save(self) -> None:
        new, self._unsaved = self._unsaved, {}
        if new:
            kept = {key: state for key, state in self._stored().items() if key not in new}
            with suppress(InputError):  # a read-only project can still be looked at in any way
                self._session.store.put({self._document: kept | new})

    def _reset(self) -> None:
        self._save()
        with self._session.adjusting():
            for key, control in self._controls.items():
                if key in self._touched:
                    control.reset()
        for choice in self._choices:
            choice.wanted = None
        self._touched.clear()

    def _restore(self) -> None:
        stored = {key: state for key, state in self._stored().items() if key in self._controls}
        self._touched.update(stored)
        with self._session.adjusting():
            for key, state in stored.items():
                with suppress(TypeError, OverflowError):  # the project may hold anything
                    self._controls[key].set_state(state)


def states_of(widgets: Mapping[str, QObject]) -> dict[str, Any]:
    """How these controls are set, as JSON holds it."""
    controls = ((key, _control(each)) for key, each in widgets.items())
    return {key: control.state() for key, control in controls if control}


def set_states(widgets: Mapping[str, QObject], states: Mapping[str, Any]) -> None:
    """Set controls as `states_of` found them."""
    for _ in range(3):  # one control may reset another that comes before it
        for key, widget in widgets.items():
            if key in states and (control := _control(widget)) and control.state() != states[key]:
                with suppress(TypeError, OverflowError):  # the project may hold anything
                    control.set_state(states[key])


def _control(widget: Any) -> _Control | None:
    if isinstance(widget, forms.ModelChoice):  # the project knows its current model
        return None
    if isinstance(widget, forms.Choice):
        # What a library offered first says nothing of the next library.
        first = "" if isinstance(widget, forms.LibraryChoice) else widget.currentText()

        def reset() -> None:
            widget.setCurrentIndex(max(widget.findText(first), 0))

        return _Control(widget.currentText, widget.want, widget.changed, reset)
    parts: tuple[Any, Any, Any]
    if isinstance(widget, QSpinBox | QDoubleSpinBox):
        parts = widget.value, widget.setValue, widget.valueChanged
    elif isinstance(widget, QCheckBox):
        parts = widget.isChecked, widget.setChecked, widget.toggled
    elif isinstance(widget, QLineEdit):
        parts = widget.text, widget.setText, widget.textChanged
    elif hasattr(widget, "set_state"):
        parts = widget.state, widget.set_state, widget.edited
    else:
        return None
    state, set_state, edited = parts
    return _Control(state, set_state, edited, partial(cast(Any, set_state), state()))
