"""The control for a declared setting."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from workbench.api.parameters import Parameter
from workbench.core.errors import InputError
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms

_MOST = 2**31 - 1  # that a spin box holds


class Field:
    """`widget` holds the setting's value, and `caption` stands beside it."""

    def __init__(self, parameter: Parameter, session: Session | None = None) -> None:
        self._parameter, default, details = parameter, parameter.default, parameter.details
        self.caption = details.get("label") or " ".join(parameter.words).capitalize()
        self.help = parameter.help
        self.widget: Any
        if "options" in details or parameter.choices:
            options = details.get("options") or {str(c).capitalize(): c for c in parameter.choices}
            self.widget = forms.Choice({} if callable(options) else options, default)
        elif session and details.get("metavar") == "COLUMN":
            self.widget = forms.column_choice(session, default)
        elif parameter.kind is bool:
            self.widget, self.caption = QCheckBox(self.caption), ""
            self.widget.setChecked(bool(default))
        elif parameter.kind in (int, float) and parameter.count == 1:
            self.widget = _number_box(parameter)
        else:
            values = [default or ""] if parameter.count == 1 else default or ()
            self.widget = QLineEdit(
                ", ".join(f"{v:g}" if type(v) is float else str(v) for v in values)
            )
            self.widget.setCursorPosition(0)
            self.widget.setPlaceholderText(details.get("lowest", ""))

    @property
    def changed(self) -> Any:
        """The signal of a new value."""
        names = ("changed", "toggled", "valueChanged", "editingFinished")
        return next(getattr(self.widget, name) for name in names if hasattr(self.widget, name))

    def offer(self, result: object) -> None:
        """Fill in the options that depend on a result."""
        if callable(options := self._parameter.details.get("options")):
            self.widget.set_options(options(result))
            self.widget.setEnabled(self.widget.count() > 1)

    def set_value(self, value: Any) -> None:
        """Set a tick, a choice, a number or a text."""
        names = ("setChecked", "set_value", "setValue", "setText")
        next(getattr(self.widget, name) for name in names if hasattr(self.widget, name))(value)

    def value(self) -> Any:
        """What is set. Raises InputError if what was typed is no such value."""
        parameter, widget = self._parameter, self.widget
        if isinstance(widget, QCheckBox):
            return widget.isChecked()
        if not isinstance(widget, QLineEdit):
            is_unset = parameter.is_optional and not isinstance(widget, forms.Choice)
            return None if is_unset and widget.value() == widget.minimum() else widget.value()
        if parameter.count == 1 or not widget.text().strip():
            return widget.text().strip() or parameter.default
        try:
            texts = widget.text().replace("−", "-").split(",")
            return parameter.checked([parameter.kind(text.strip()) for text in texts])
        except ValueError:
            raise InputError(f"{self.caption}: give numbers between commas.") from None


def fields_of(parameters: Sequence[Parameter], session: Session | None = None) -> dict[str, Field]:
    """A field for each plain setting that is described. A session lends its columns."""
    plain = (each for each in parameters if each.help and each.kind in (bool, int, float, str))
    return {each.name: Field(each, session) for each in plain}


def values_of(fields: Mapping[str, Field]) -> dict[str, Any]:
    return {name: field.value() for name, field in fields.items()}


def _number_box(parameter: Parameter) -> QWidget:
    """One that may be unset is so at its lowest."""
    low = -_MOST if parameter.low is None else parameter.low
    high = min(_MOST if parameter.high is None else parameter.high, _MOST)
    low -= parameter.is_optional
    value = low if parameter.default is None else parameter.default
    if parameter.kind is int:
        box: Any = forms.integer(int(value), int(low), int(high), parameter.unit)
    else:
        # Enough decimals that showing a value never changes it.
        decimals = next(
            (d for d in range(2 if parameter.unit else 4, 12) if round(value, d) == value), 12
        )
        box = forms.number(value, low, high, parameter.unit, decimals)
    box.setSpecialValueText(parameter.details.get("lowest", "Automatic" * parameter.is_optional))
    return box
