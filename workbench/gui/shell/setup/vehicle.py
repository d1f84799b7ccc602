"""The Set-up editor's description of the vehicle."""

import re

from PySide6.QtWidgets import QLineEdit

from workbench.core.errors import InputError
from workbench.core.vehicle import Vehicle
from workbench.gui.widgets import forms

_NUMBER = r"\d+(?:[.,]\d+)?"
_RATIO = re.compile(rf"({_NUMBER})(?:[,;\s]+|$)")
_PULLEY = re.compile(rf"([^,;=]{{1,60}}?)[ =:]+({_NUMBER})\s*(?:[,;]\s*|$)")


class VehicleForm(forms.Fold):
    """Every field may stay empty. It opens by itself for a vehicle that is described."""

    def __init__(self) -> None:
        super().__init__("Vehicle, for naming orders")
        self.cylinders = forms.integer(0, 0, 24)
        self.cylinders.setSpecialValueText("Not given")
        self.strokes = forms.Choice({"Four-stroke": 4, "Two-stroke": 2})
        self.tyre, self.final_drive, self.gears, self.pulleys = (
            QLineEdit(placeholderText=f"Such as {example}", maxLength=4000)
            for example in ("205/55 R16", "4.1", "3.5, 1.9, 1.3", "alternator 2.7, water pump 1.2")
        )
        for name, field, tip in (
            ("Cylinders", forms.row(self.cylinders, self.strokes), "They give the firing order"),
            ("Tyre size", self.tyre, "As on the tyre's side. It ties a wheel to the road speed"),
            ("Final drive", self.final_drive, "The gearbox output's turns for one of a wheel"),
            ("Gear ratios", self.gears, "From first gear up"),
            ("Pulleys", self.pulleys, "Each part, with its turns for one of the engine"),
        ):
            forms.add_row(self.form, name, field, tip)

    def show_vehicle(self, vehicle: Vehicle) -> None:
        """Fill the fields in."""
        self.cylinders.setValue(vehicle.cylinders or 0)
        self.strokes.set_value(vehicle.strokes)
        self.tyre.setText(vehicle.tyre)
        self.final_drive.setText(f"{vehicle.final_drive:.12g}" if vehicle.final_drive else "")
        self.gears.setText(", ".join(f"{each:.12g}" for each in vehicle.gears))
        self.pulleys.setText(", ".join(f"{name} {each:.12g}" for name, each in vehicle.pulleys))
        self.set_open(True)

    def vehicle(self) -> Vehicle | None:
        """What the fields say. Raises InputError if one cannot be read."""
        final_drive = _parts(self.final_drive, _RATIO, "final drive", most=1)
        vehicle = Vehicle(
            self.cylinders.value() or None,
            self.strokes.value(),
            self.tyre.text().strip(),
            next((_ratio(each[1]) for each in final_drive), None),
            tuple(_ratio(each[1]) for each in _parts(self.gears, _RATIO, "gear ratios", most=24)),
            tuple((p[1].strip(), _ratio(p[2])) for p in _parts(self.pulleys, _PULLEY, "pulleys")),
        )
        return None if vehicle == Vehicle() else vehicle


def _parts(
    field: QLineEdit, pattern: re.Pattern[str], what: str, most: int = 50
) -> list[re.Match[str]]:
    text = field.text().strip()
    found = list(pattern.finditer(text))
    if "".join(each[0] for each in found) != text or len(found) > most:
        example = field.placeholderText().removeprefix("Such as ")
        raise InputError(f"The {what} cannot be {text[:60]!r}. Follow this example: {example}.")
    return found


def _ratio(text: str) -> float:
    if not 0.01 <= (ratio := float(text.replace(",", "."))) <= 100:
        raise InputError(f"A ratio cannot be {text}. Give one from 0.01 to 100.")
    return ratio
