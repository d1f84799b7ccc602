"""Undoable edits of the project's report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from workbench.core.errors import InputError
from workbench.drawing.editing.edits import HOUSE_STYLE, NO_EDITS, Edits
from workbench.gui.state.session import Session
from workbench.project.store import OVERTAKEN
from workbench.report.stored import INDEX, Entry, Index, read_index


class Contents:
    """Each edit is one commit, after which `session.document_changed` fires."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.index = Index()
        self.reload()

    def reload(self) -> None:
        """Read the list from the project."""
        self.index = Index()
        self._session.attempt(lambda: setattr(self, "index", read_index(self._session.store)))

    def in_house_style(self, entry: Entry) -> Entry:
        """Note that a figure's edits hold the present house style, which a later one replaces."""
        return replace(entry, house=self._session.document(HOUSE_STYLE, NO_EDITS, Edits))

    def add(
        self, entries: Sequence[Entry], blobs: Mapping[str, bytes | None], title: str = ""
    ) -> bool:
        """Append packed items. `title` names an untitled report."""

        def extended(index: Index) -> Index:
            named = title if title and index.title == Index().title else index.title
            return replace(index, title=named, entries=(*index.entries, *entries))

        return self._edit("Add to Report", extended, blobs)

    def remove(self, entries: Sequence[Entry]) -> None:
        """Take items out."""
        keys = {entry.key for entry in entries}
        blobs = dict.fromkeys(name for entry in entries for name in entry.blob_names)
        self._edit_entries(
            "Remove from Report", lambda old: [e for e in old if e.key not in keys], blobs
        )

    def exchange(
        self, text: str, old: Sequence[Entry], new: Entry, blobs: Mapping[str, bytes | None]
    ) -> bool:
        """Put an item in the place of the first of several, which all go."""
        keys, new = [entry.key for entry in old], self.in_house_style(new)
        gone = dict.fromkeys(
            name for entry in old if entry.key != new.key for name in entry.blob_names
        )

        def exchanged(index: Index) -> Index:
            if not set(keys) <= {entry.key for entry in index.entries}:
                raise InputError(OVERTAKEN)
            kept = [new if e.key == keys[0] else e for e in index.entries if e.key not in keys[1:]]
            return replace(index, entries=tuple(kept))

        return self._edit(text, exchanged, {**gone, **blobs})

    def order(self, keys: Sequence[str]) -> None:
        """Put the items in this order."""
        places = {key: place for place, key in enumerate(keys)}
        self._edit_entries(
            "Reorder Report", partial(sorted, key=lambda entry: places.get(entry.key, len(keys)))
        )

    def reword(self, key: str, title: str, caption: str) -> None:
        """Change an item's title and caption, unless another window has just changed the same."""
        shown = next((each for each in self.index.entries if each.key == key), None)
        new = _changed(shown, title=title, caption=caption) if shown else {}

        def reworded(old: Sequence[Entry]) -> list[Entry]:
            now = next((each for each in old if each.key == key), None)
            for name, text in new.items():
                if getattr(now, name, None) not in (getattr(shown, name), text):
                    raise InputError(OVERTAKEN)
            return [replace(each, **new) if each.key == key else each for each in old]

        self._edit_entries("Edit Caption", reworded)

    def set(self, **settings: Any) -> None:
        """Change the title, the author or the preset. The rest stays as any window has left it."""
        new = _changed(self.index, **settings)
        self._edit("Edit Report", lambda index: replace(index, **new), {})

    def _edit_entries(
        self,
        text: str,
        change: Callable[[Sequence[Entry]], Sequence[Entry]],
        blobs: Mapping[str, None] | None = None,
    ) -> None:
        self._edit(text, lambda old: replace(old, entries=tuple(change(old.entries))), blobs or {})

    def _edit(
        self, text: str, change: Callable[[Index], Index], blobs: Mapping[str, bytes | None]
    ) -> bool:
        session = self._session

        def put(items: Mapping[str, Any]) -> None:
            session.store.put(items)
            session.document_changed.emit(INDEX)

        def edit() -> None:
            session.catch_up()
            before = read_index(session.store)
            if (after := change(before)) != before:
                new = {**blobs, INDEX: msgspec.to_builtins(after)}
                old = {name: session.blob(name) for name in new}
                put(new)
                session.record(text, partial(put, new), partial(put, old))

        return session.attempt(edit)


def _changed(shown: object, **values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if getattr(shown, name) != value}
