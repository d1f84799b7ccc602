"""A choice among the recipes that a page can run."""

from workbench.engine.recognition.recipe import Recipe, Suits, built_in_tables, load_recipe
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms

DOCUMENT = "recipes"  # the user's own recipes, kept in the project


class RecipeChoice(forms.Choice):
    """The built-in recipes and the project's own, where they suit."""

    def __init__(self, session: Session, suits: Suits, value: str = "") -> None:
        super().__init__()
        self._session, self._suits = session, suits
        self._list()
        self.set_value(value)
        session.project_changed.connect(self._list)
        session.document_changed.connect(self._follow)

    def recipe(self) -> Recipe:
        """The chosen recipe. Raises InputError if it is damaged."""
        name, own = self.value(), self._own()
        return Recipe.from_dict(own[name]) if name in own else load_recipe(name)

    def _own(self) -> dict[str, dict]:
        own = self._session.document(DOCUMENT, {}, dict[str, dict])
        return {
            name: tables
            for name, tables in own.items()
            if isinstance(tables.get("model"), dict) and "kind" in tables["model"]
        }

    def _list(self) -> None:
        offered = built_in_tables() | self._own()
        self.set_options([name for name, tables in offered.items() if self._suits(tables)])

    def _follow(self, document: str) -> None:
        if document == DOCUMENT:
            self._list()
