"""The models of the open project, and which of them is current."""

from collections.abc import Mapping
from functools import partial

from workbench.gui.state.aside import run_aside
from workbench.gui.state.project import OpenProject
from workbench.project.model_file import Model
from workbench.project.store import OVERTAKEN
from workbench.project.stored_models import (
    ModelIndex,
    read_index,
    read_model,
    relinked,
    write_models,
)


class ModelShelf:
    """`session.models`. Each change is stored at once and fires `session.model_changed`."""

    def __init__(self, project: OpenProject) -> None:
        self._project = project
        self._index = ModelIndex()
        self.current: Model | None = None
        project.read_anew.connect(self._reload)

    @property
    def current_name(self) -> str:
        """The current model's name, or "" when there is none."""
        return self._index.current

    def names(self) -> list[str]:
        """The stored models, oldest first."""
        return list(self._index.stamps)

    def get(self, name: str) -> Model:
        """A stored model. Raises InputError if it is damaged."""
        project = self._project

        def read() -> Model:
            from workbench.engine.recognition.stored import checked  # slow, so not at start-up

            return checked(read_model(project.store, name, project.facts))

        return run_aside(read, project.jobs)

    def is_stale(self) -> bool:
        """Whether labels have changed since the current model was trained here."""
        return self._index.stamps.get(self.current_name) not in (None, self._project.library.stamp)

    def add(self, model: Model, stamp: int | None = None, name: str = "") -> bool:
        """Store a model under `name` or its own, and make it current.

        `stamp` is `session.library.stamp` from when its training began. A model without one, as
        from a file, is never stale.
        """
        name = name or model.name
        return self._change(name, self._stamps() | {name: stamp}, {name: model})

    def update(self, model: Model) -> bool:
        """Put a variant, as with another threshold, in the current model's place."""
        old, shown = self.current_name, self.current
        self._stamps()
        if shown and (self.current_name, self.current and self.current.id) != (old, shown.id):
            self._project.notify(OVERTAKEN, "error")
            return False
        name = model.name if self.current and old == self.current.name else old
        before = self.current

        def put(gone: str, new: str, variant: Model | None) -> bool:
            stamps = self._stamps()
            stamp = stamps.pop(gone, None)
            return self._change(new, stamps | {new: stamp}, {gone: None, new: variant})

        if (done := put(old, name, model)) and before:
            steps = partial(put, old, name, model), partial(put, name, old, before)
            self._project.record("Change Model", *steps)
        return done

    def choose(self, name: str) -> bool:
        """Make a stored model the current one."""
        return name == self.current_name or self._change(name, self._stamps(), {})

    def remove(self, name: str) -> bool:
        """Take a model out of the project. Undo brings it back."""
        stamp, kept = self._stamps().get(name), list[Model]()
        self._project.attempt(lambda: kept.append(self.get(name)))  # a damaged one just goes

        def remove() -> bool:
            stamps = {each: at for each, at in self._index.stamps.items() if each != name}
            current = self.current_name if self.current_name in stamps else ""
            return self._change(current or next(reversed(stamps), ""), stamps, {name: None})

        removed = remove()
        if removed and kept:
            self._project.record("Remove Model", remove, lambda: self.add(kept[0], stamp, name))
        return removed

    def outdate(self) -> None:
        """Mark the models trained here as stale, because a labelled file has changed."""
        stamps = {name: None if at is None else -1 for name, at in self._stamps().items()}
        if stamps:
            self._change(self.current_name, stamps, {})

    def relink(self) -> None:
        """Point the current model's training clips at the files' new places."""
        self.current = self.current and relinked(self.current, self._project.facts)

    def _reload(self) -> None:
        self._index, self.current = ModelIndex(), None

        def read() -> None:
            index, library = read_index(self._project.store), self._project.library
            if set(index.stamps.values()) - {None, library.stamp}:
                old = library.format_2_stamp()
                stamps = {n: library.stamp if at == old else at for n, at in index.stamps.items()}
                index = ModelIndex(index.current, stamps)
            self._index = index
            self.current = self.get(self.current_name) if self.current_name else None

        self._project.attempt(read)
        self._project.model_classes = self.current.classes if self.current else ()

    def _stamps(self) -> dict[str, int | None]:
        self._project.attempt(self._project.catch_up)
        return dict(self._index.stamps)

    def _change(
        self, current: str, stamps: dict[str, int | None], models: Mapping[str, Model | None]
    ) -> bool:
        project, index = self._project, ModelIndex(current, stamps)

        def change() -> None:
            model = models.get(current) or (self.get(current) if current else None)
            size = sum(len(each.trained_on) for each in models.values() if each)
            run_aside(partial(write_models, project.store, index, models), project.jobs, size)
            self._index, self.current = index, model
            project.model_classes = model.classes if model else ()
            project.update_classes()
            project.model_changed.emit()

        return project.attempt(change)
