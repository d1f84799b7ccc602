"""Choosing a recipe and changing its settings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.api.parameters import parameters_of
from workbench.core.atomic import atomic_write
from workbench.engine.recognition.recipe import (
    Recipe,
    Suits,
    any_recipe,
    built_in_tables,
    load_recipe,
    recipe_names,
)
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.fields import Field, fields_of, values_of
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plain import plain_tip

DOCUMENT = "recipes"  # the user's own recipes, kept in the project


class RecipeForm(QWidget):
    """The chosen recipe's settings, for an Advanced fold. `choice` goes above the fold."""

    changed = Signal()  # another recipe is shown
    edited = Signal()  # that, or one of its settings was changed

    def __init__(self, session: Session, name: str = "default", suits: Suits = any_recipe) -> None:
        super().__init__()
        self._session, self._suits = session, suits
        self.choice = forms.Choice()
        self._list()
        self.choice.set_value(name)
        session.project_changed.connect(self._list)
        session.document_changed.connect(self._list)
        self._fields: dict[str, Field] = {}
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
        return self._base.changed(values_of(self._fields))

    def state(self) -> dict[str, Any]:
        """The settings that differ from those of the chosen recipe."""
        values = values_of(self._fields)
        return {key: value for key, value in values.items() if value != self._usual.get(key)}

    def set_state(self, state: Any) -> None:
        """Show the chosen recipe with these settings."""
        values = self._usual | (state if isinstance(state, dict) else {})
        for key, field in self._fields.items():
            if key in values:
                field.set_value(values[key])

    def set_recipe(self, recipe: Recipe) -> None:
        """Show a recipe, and keep it in the project if it is not a built-in one."""
        if recipe.name not in recipe_names():
            own = self._own()
            self._session.set_document(DOCUMENT, own | {recipe.name: recipe.to_dict()})
        self.choice.set_value(recipe.name)
        self._show(recipe)

    def _own(self) -> dict[str, dict]:
        return self._session.document(DOCUMENT, {}, dict[str, dict])

    def _list(self, changed: str = DOCUMENT) -> None:
        """Offer the built-in recipes and the project's own, where they suit."""
        if changed == DOCUMENT:
            own = {name: tables for name, tables in self._own().items() if _has_kind(tables)}
            offered = built_in_tables() | own
            self.choice.set_options([name for name in offered if self._suits(offered[name])])

    def _choose(self) -> None:
        def choose() -> None:
            name, own = self.choice.value(), self._own()
            recipe = Recipe.from_dict(own[name]) if name in own else load_recipe(name)
            self._usual = {key: value for key, value, _ in recipe.settings()}
            self._show(recipe)

        self._session.attempt(choose)

    def _show(self, recipe: Recipe) -> None:
        self._base, self._fields = recipe, {}
        self.choice.setToolTip(plain_tip(recipe.description))
        body = QWidget()
        form, values = forms.form_layout(body), {key: v for key, v, _ in recipe.settings()}
        for prefix, table in recipe.tables.items():
            declared = [
                replace(each, default=values[key])
                for each in parameters_of(table.__class__)
                if (key := f"{prefix}.{each.name}") in values
            ]
            if fields := fields_of(declared):
                form.addRow(forms.label(_heading(prefix), "heading"))
            for name, field in fields.items():
                key = f"{prefix}.{name}"
                forms.add_row(form, field.caption, field.widget, f"{field.help} ({key})")
                field.changed.connect(self.edited)
                self._fields[key] = field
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


def _has_kind(tables: dict) -> bool:
    return isinstance(tables.get("model"), dict) and "kind" in tables["model"]


def _heading(table: str) -> str:
    parent, _, name = table.rpartition(".")
    return name.upper().replace("_", "-") if parent else name.capitalize()
