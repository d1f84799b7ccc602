"""The edits that are being made, and their history."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QObject, Signal

from workbench.drawing.editing.edits import Edits, NoteEdits, PlotEdits
from workbench.drawing.editing.names import plot_names
from workbench.drawing.spec import Figure

Key = Sequence[str]  # of one thing in the edits, as ("series", "door", "dash")


class Draft(QObject):
    """`figure` is never changed. `preset`, if given, is a report's, which wins over the edits'."""

    changed = Signal()

    def __init__(self, figure: Figure, edits: Edits, preset: str | None, parent: QObject) -> None:
        super().__init__(parent)
        self.figure, self.edits, self.preset = figure, edits, preset
        self.plots = dict(zip(plot_names(figure), figure.plots, strict=True))
        self.past: list[Edits] = []
        self.future: list[Edits] = []
        self._gesture: object = None

    def get(self, key: Key) -> Any:
        """What has been set there, or None."""
        found: Any = self.edits
        for name in key:
            found = found.get(name) if isinstance(found, dict) else getattr(found, name, None)
        return found

    def set(self, key: Key, value: Any, gesture: object = None) -> None:
        self.take(self.edits.changed(key, value), gesture)

    def show(self, table: str, names: Sequence[str], is_shown: bool) -> None:
        """Show or hide some "series" or "plots"."""
        edits = self.edits
        for name in names:
            edits = edits.changed((table, name, "hidden"), None if is_shown else True)
        self.take(edits)

    def take(self, edits: Edits, gesture: object = None) -> None:
        """Changes in a row with one `gesture`, such as a word's letters, are undone together."""
        if edits != self.edits:
            if gesture is None or gesture != self._gesture:
                self.past.append(self.edits)
            self.future.clear()
            self._become(edits, gesture)

    def undo(self) -> None:
        if self.past:
            self.future.append(self.edits)
            self._become(self.past.pop())

    def redo(self) -> None:
        if self.future:
            self.past.append(self.edits)
            self._become(self.future.pop())

    def notes(self, plot: str) -> tuple[NoteEdits, ...]:
        return self.edits.plots.get(plot, PlotEdits()).notes

    def set_note(
        self, plot: str, index: int, note: NoteEdits | None, gesture: object = None
    ) -> None:
        """Add, replace or with None remove one of a plot's notes."""
        notes = self.notes(plot)
        kept = [*notes[:index], *([note] if note else []), *notes[index + 1 :]]
        self.set(("plots", plot, "notes"), kept, gesture)

    def _become(self, edits: Edits, gesture: object = None) -> None:
        self.edits, self._gesture = edits, gesture
        self.changed.emit()
