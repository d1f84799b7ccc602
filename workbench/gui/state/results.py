"""The results that the open project keeps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from PySide6.QtCore import QObject, Signal

from workbench.gui.state.aside import run_aside
from workbench.gui.state.project import OpenProject
from workbench.project.kept import (
    ABOUT,
    CONTENT,
    INPUT,
    Kept,
    Readings,
    file_key,
    has_files,
    kept_results,
    readings,
)

_CLIP_BYTES = 1000  # take about as long to store as a clip does


class ResultShelf(QObject):
    """`session.results`. Each change is stored at once."""

    changed = Signal()

    def __init__(self, project: OpenProject) -> None:
        super().__init__(project)
        self._project = project
        self._kept: list[Kept] | None = None  # until a page asks
        self._files: tuple[object, object, Readings, set[str]] = (None, None, {}, set())
        project.read_anew.connect(self._reload)

    def of_page(self, page: str) -> list[Kept]:
        """Newest first. Every page lists one that is too damaged to say whose it is."""
        return [each for each in reversed(self._all()) if each.page in (page, "")]

    def get(self, key: str) -> Kept | None:
        return next((each for each in self._all() if each.key == key), None)

    def readings(self) -> Readings:
        """What the library's files hold now, and how they are read."""
        library, facts = self._project.library, self._project.facts
        if self._files[0] is not library or self._files[1] is not facts:
            found = readings(library, facts)
            self._files = library, facts, found, set(map(file_key, found.values()))
        return self._files[2]

    def has_files(self, about: Kept) -> bool:
        """Whether the library still has every recording of a result, unchanged."""
        self.readings()
        return has_files(about, self._files[3])

    def add(self, about: Kept, content: bytes) -> None:
        """Keep a result. One that is there already keeps its name. Raises InputError."""
        old = self.get(about.key)
        name = old.name if old and old.analysis else self._unused(about.name, about)
        self.put(_said(replace(about, name=name)) | {CONTENT + about.key: content})

    def rename(self, about: Kept, name: str) -> None:
        """Give a result another name. Undo brings back the old one."""
        if (name := " ".join(name.split())) and name != about.name:
            new = replace(about, name=self._unused(name, about))
            self._edit("Rename Result", _said(new), _said(about))

    def remove(self, about: Kept) -> None:
        """Take a result out of the project. Undo brings it back."""
        self._remove("Delete Result", (ABOUT + about.key, CONTENT + about.key))

    def remove_inputs(self) -> None:
        """Take out all that was stored for copied commands. Undo brings it back."""
        if names := self._project.store.names(INPUT):
            self._remove("Forget Copied Commands", names)

    def _remove(self, text: str, names: Sequence[str]) -> None:
        project = self._project

        def remove() -> None:
            old = run_aside(lambda: {n: project.store.blob(n) for n in names}, project.jobs)
            self._edit(text, dict.fromkeys(names), old)

        project.attempt(remove)

    def put(self, items: dict[str, Any]) -> None:
        """Store items that may be large, while the window paints. Raises InputError."""
        size = sum(len(each) for each in items.values() if isinstance(each, bytes))
        run_aside(partial(self._project.store.put, items), self._project.jobs, size // _CLIP_BYTES)
        self._announce()

    def _edit(self, text: str, new: dict[str, Any], old: dict[str, Any]) -> None:
        if self._project.attempt(lambda: self.put(new)):
            self._project.record(text, lambda: self.put(new), lambda: self.put(old))

    def _unused(self, name: str, about: Kept) -> str:
        """No two results of a page are called the same."""
        taken = {each.name for each in self.of_page(about.page) if each.key != about.key}
        numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
        return next(each for each in (name, *numbered) if each not in taken)

    def _all(self) -> list[Kept]:
        if self._kept is None:
            found = self._kept = []
            self._project.attempt(lambda: found.extend(kept_results(self._project.store)))
        return self._kept

    def _reload(self) -> None:
        self._files = None, None, {}, set()  # or a closed project would stay in memory
        self._announce()

    def _announce(self) -> None:
        self._kept = None
        self.changed.emit()


def _said(about: Kept) -> dict[str, Any]:
    return {ABOUT + about.key: msgspec.to_builtins(about)}
