"""The models of the open project, and which of them is current."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from workbench.engine.methods import METHODS
from workbench.gui.state.aside import run_aside
from workbench.project.model_file import Model
from workbench.project.store import OVERTAKEN
from workbench.project.stored_models import (
    ModelIndex,
    read_index,
    read_model,
    relinked,
    write_models,
)

if TYPE_CHECKING:
    from workbench.gui.state.session import Session


class ModelShelf:
    """`session.models`. Each change is stored at once and fires `session.model_changed`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._index = ModelIndex()
        self.current: Model | None = None

    @property
    def current_name(self) -> str:
        """The current model's name, or "" when there is none."""
        return self._index.current

    def names(self) -> list[str]:
        """The stored models, oldest first."""
        return list(self._index.stamps)

    def get(self, name: str) -> Model:
        """A stored model. Raises InputError if it is damaged."""
        session = self._session
        model = run_aside(lambda: read_model(session.store, name, session.facts), session.jobs)
        return self._warmed(model)

    def is_stale(self) -> bool:
        """Whether labels have changed since the current model was trained here."""
        return self._index.stamps.get(self.current_name) not in (None, self._session.library.stamp)

    def add(self, model: Model, stamp: int | None = None, name: str = "") -> bool:
        """Store a model under `name` or its own, and make it current.

        `stamp` is `session.library.stamp` from when its training began. A model without one, as
        from a file, is never stale.
        """
        own_name = self._warmed(model).name
        name = name or own_name
        return self._change(name, self._stamps() | {name: stamp}, {name: model})

    def update(self, model: Model) -> bool:
        """Put a variant, as with another threshold, in the current model's place."""
        old, shown = self.current_name, self.current
        self._stamps()
        if shown and (self.current_name, self.current and self.current.id) != (old, shown.id):
            self._session.notify(OVERTAKEN, "error")
            return False
        name = self._warmed(model).name if self.current and old == self.current.name else old
        before = self.current

        def put(gone: str, new: str, variant: Model | None) -> bool:
            stamps = self._stamps()
            stamp = stamps.pop(gone, None)
            return self._change(new, stamps | {new: stamp}, {gone: None, new: variant})

        if (done := put(old, name, model)) and before:
            steps = partial(put, old, name, model), partial(put, name, old, before)
            self._session.record("Change Model", *steps)
        return done

    def choose(self, name: str) -> bool:
        """Make a stored model the current one."""
        return name == self.current_name or self._change(name, self._stamps(), {})

    def remove(self, name: str) -> bool:
        """Take a model out of the project. Undo brings it back."""
        stamp, kept = self._stamps().get(name), list[Model]()
        self._session.attempt(lambda: kept.append(self.get(name)))  # a damaged one just goes

        def remove() -> bool:
            stamps = {each: at for each, at in self._index.stamps.items() if each != name}
            current = self.current_name if self.current_name in stamps else ""
            return self._change(current or next(reversed(stamps), ""), stamps, {name: None})

        removed = remove()
        if removed and kept:
            self._session.record("Remove Model", remove, lambda: self.add(kept[0], stamp, name))
        return removed

    def outdate(self) -> None:
        """Mark the models trained here as stale, because a labelled file has changed."""
        stamps = {name: None if at is None else -1 for name, at in self._stamps().items()}
        if stamps:
            self._change(self.current_name, stamps, {})

    def relink(self) -> None:
        """Point the current model's training clips at the files' new places."""
        if model := self.current:
            facts = self._session.facts
            self.current = self._session.sized(len(facts), lambda: relinked(model, facts))

    def reload(self) -> None:
        """Read the list and the current model from the project."""
        self._index, self.current = ModelIndex(), None

        def read() -> None:
            self._index = read_index(self._session.store)
            self.current = self.get(self.current_name) if self.current_name else None

        self._session.attempt(read)

    def _warmed(self, model: Model) -> Model:
        """The model, with what is slow the first time done: its digest, and its kind's imports."""

        def warm() -> None:
            if source := METHODS.get(str(model.recipe.get("model", {}).get("kind"))):
                resolve_name(source)
            _ = model.id

        run_aside(warm, self._session.jobs)
        return model

    def _stamps(self) -> dict[str, int | None]:
        self._session.attempt(self._session.catch_up)
        return dict(self._index.stamps)

    def _change(
        self, current: str, stamps: dict[str, int | None], models: Mapping[str, Model | None]
    ) -> bool:
        session, index = self._session, ModelIndex(current, stamps)

        def change() -> None:
            model = models.get(current) or (self.get(current) if current else None)
            run_aside(lambda: write_models(session.store, index, models), session.jobs)
            self._index, self.current = index, model
            session.update_classes()
            session.model_changed.emit()

        return session.attempt(change)
