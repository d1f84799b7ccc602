"""Choosing a recipe and changing its settings."""

from pathlib import Path
from typing import Any

import msgspec.inspect as described
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.core.atomic import atomic_write
from workbench.engine.recognition.recipe import Recipe, Suits, any_recipe, load_recipe, recipe_names
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plain import plain_tip
from workbench.gui.widgets.recipe_choice import DOCUMENT, RecipeChoice

_UNITS = {"_hz": "Hz", "_ms": "ms", "_db": "dB", "_s": "s"}


class RecipeForm(QWidget):
    """The chosen recipe's settings, for an Advanced fold. `choice` goes above the fold."""

    changed = Signal()  # another recipe is shown
    edited = Signal()  # that, or one of its settings was changed

    def __init__(self, session: Session, name: str = "default", suits: Suits = any_recipe) -> None:
        super().__init__()
        self._session = session
        self.choice = RecipeChoice(session, suits, name)
        self._fields: dict[str, Any] = {}
        self._usual: dict[str, Any] = {}
        self._body = QWidget()
        self._layout = tight_column(self)
        self._layout.addWidget(self._body)
        opening = forms.button("Open…", self._open, tip="Use a recipe from a TOML file")
        saving = forms.button("Save…", self._save, tip="Save these settings as a TOML file")
        self._layout.addWidget(forms.row(opening, saving))
        self._choose()
        self.choice.changed.connect(self._choose)
        self.changed.connect(self.edited)

    def recipe(self) -> Recipe:
        """The recipe as set. Raises InputError if its settings contradict each other."""
        return self._base.changed({key: _value(field) for key, field in self._fields.items()})

    def state(self) -> dict[str, Any]:
        """The settings that differ from those of the chosen recipe."""
        values = {key: _value(field) for key, field in self._fields.items()}
        return {key: value for key, value in values.items() if value != self._usual.get(key)}

    def set_state(self, state: Any) -> None:
        """Show the chosen recipe with these settings."""
        values = self._usual | (state if isinstance(state, dict) else {})
        for key, field in self._fields.items():
            if key in values:
                _set(field, values[key])

    def set_recipe(self, recipe: Recipe) -> None:
        """Show a recipe, and keep it in the project if it is not a built-in one."""
        if recipe.name not in recipe_names():
            own = self._own()
            self._session.set_document(DOCUMENT, own | {recipe.name: recipe.to_dict()})
        self.choice.set_value(recipe.name)
        self._show(recipe)

    def _own(self) -> dict[str, dict]:
        return self._session.document(DOCUMENT, {}, dict[str, dict])

    def _choose(self) -> None:
        def choose() -> None:
            recipe = self.choice.recipe()
            self._usual = {key: value for key, value, _ in recipe.settings()}
            self._show(recipe)

        self._session.attempt(choose)

    def _show(self, recipe: Recipe) -> None:
        self._base, self._fields = recipe, {}
        self.choice.setToolTip(plain_tip(recipe.description))
        body = QWidget()
        form, section = forms.form_layout(body), ""
        for key, value, kind in recipe.settings():
            table, _, name = key.rpartition(".")
            if isinstance(kind, described.Metadata) and (field := _field(name, value, kind.type)):
                if table != section:
                    section = table
                    form.addRow(forms.label(_heading(table), "heading"))
                tip = (kind.extra_json_schema or {}).get("description", "")
                forms.add_row(form, _caption(name), field, f"{tip} ({key})")
                self._fields[key] = field
                _signal(field).connect(self.edited)
        self._layout.insertWidget(0, body)  # `replaceWidget` leaks the old layout item
        self._body.hide()
        self._body.deleteLater()
        self._body = body
        self.changed.emit()

    def _open(self) -> None:
        if path := forms.ask_open_path(self, "Open Recipe", "Recipes (*.toml)"):
            self._session.attempt(lambda: self.set_recipe(load_recipe(path)))

    def _save(self) -> None:
        name = "my-recipe.toml"
        if path := forms.ask_save_path(self, "Save Recipe", name, "Recipes (*.toml)"):
            self._session.attempt(lambda: self._write(path))

    def _write(self, path: Path) -> None:
        recipe = self.recipe().changed({"name": path.stem})
        with atomic_write(path) as partial:
            partial.write_text(recipe.to_toml(), encoding="utf-8")
        self.set_recipe(recipe)


def _heading(table: str) -> str:
    parent, _, name = table.rpartition(".")
    return name.upper().replace("_", "-") if parent else name.capitalize()


def _caption(name: str) -> str:
    for suffix in _UNITS:
        name = name.removesuffix(suffix)
    return name.replace("_", " ").capitalize()


def _field(name: str, value: Any, kind: described.Type) -> QWidget | None:
    unit = next((unit for suffix, unit in _UNITS.items() if name.endswith(suffix)), "")
    match kind:
        case described.BoolType():
            box = QCheckBox()
            box.setChecked(value)
            return box
        case described.LiteralType(values=values):
            return forms.Choice({str(each): each for each in values}, value)
        case described.IntType(ge=low, le=high):
            return forms.integer(value, low or 0, high or 10**6, unit)
        case described.FloatType(ge=low, le=high):
            # Enough decimals that showing a value never changes it.
            decimals = next(
                (d for d in range(1 if unit else 4, 12) if round(value, d) == value), 12
            )
            return forms.number(value, low or 0, high or 1e6, unit, decimals)
    return None


def _signal(field: Any) -> Any:
    if isinstance(field, QCheckBox):
        return field.toggled
    return field.changed if isinstance(field, forms.Choice) else field.valueChanged


def _set(field: Any, value: Any) -> None:
    if isinstance(field, QCheckBox):
        field.setChecked(value)
    elif isinstance(field, forms.Choice):
        field.set_value(value)
    else:
        field.setValue(value)


def _value(field: Any) -> Any:
    return field.isChecked() if isinstance(field, QCheckBox) else field.value()
