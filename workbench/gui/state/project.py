"""The open project: its library and documents, their edits, and Undo."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from workbench.core.clip import DESCRIPTIVE_COLUMNS, Clip
from workbench.core.errors import InputError
from workbench.engine.worker import Workers
from workbench.gui import theme
from workbench.gui.state.aside import run_aside
from workbench.gui.state.jobs import Jobs
from workbench.project.library import Change, Library
from workbench.project.store import (
    OVERTAKEN,
    FileFacts,
    Overtaken,
    Store,
    read_as,
    readable,
    stored_form,
)

_TRIES = 3  # of an edit, while another window keeps writing
UNDO_STEPS = 200


class OpenProject(QObject):
    """What a window holds of a project file, kept in step with other windows.

    Clips are values: an edit replaces a clip by another. A region is a clip with `start_s` and
    `end_s`. Every edit is on disk before its signal fires. One that cannot be stored changes
    nothing, shows a message and returns False.
    """

    read_anew = Signal()  # the file has been read, and no page has heard of it yet
    project_closing = Signal()  # the project is still open, and is about to give way to another
    project_loaded = Signal()  # every signal for the parts of a newly opened project has fired
    project_changed = Signal()  # another project is open; the signals for its parts follow
    library_changed = Signal()  # recordings or regions were added, edited or removed
    facts_changed = Signal()  # files were read: see `facts`
    files_changed = Signal()  # files that had been read have been written, or are read anew
    calibration_changed = Signal()  # of recordings that were already in the library
    selection_changed = Signal()
    region_changed = Signal()
    model_changed = Signal()  # another model is current, or the list of them changed
    document_changed = Signal(str)  # the name of a document or blob
    message_posted = Signal(str, str)  # text, and "info", "warning" or "error"

    def __init__(self, store: Store, workers: Workers) -> None:
        super().__init__()
        self.store = store
        self.jobs = Jobs(workers, self)
        self.jobs.message.connect(self.message_posted)
        self.undo_stack = QUndoStack(self)
        self.undo_stack.setUndoLimit(UNDO_STEPS)
        self.library = Library()
        self.facts: dict[Path, FileFacts] = {}  # fills in as files are read in the background
        self.model_classes: Sequence[str] = ()
        self.class_names: list[str] = []  # the model's, then the library's oldest first
        self.selection: tuple[Clip, ...] = ()  # the rows chosen in the library
        self.region: Clip | None = None  # the time or time-frequency box drawn in Inspect
        self.current_clip: Clip | None = None  # what Inspect shows
        self._former: dict[Clip, int] = {}  # the rows of clips that another window has changed
        self.is_adjusting = False  # controls are being set by the program, not by the user

    # The project

    def open(self, store: Store) -> None:
        """Change to another project. Raises InputError, and keeps this one, if it is damaged."""
        loaded = self._load(store)
        self.project_closing.emit()
        self.jobs.cancel_all()
        self.store.close()
        self.store = store
        self.selection, self.region, self.current_clip = (), None, None
        self._former.clear()
        self._adopt(*loaded, is_another=True)
        self.region_changed.emit()
        self.project_loaded.emit()

    def reload(self) -> None:
        """Read the project again, as when another window has written it."""
        before, (library, facts) = self.library, self._load(self.store)
        change = before.change_to(library)
        self._former |= {clip: number for number, clip in change.removed.items()}
        selection = self.selection
        self._follow(library)
        # A field that is being typed in starts afresh when it hears of a new selection.
        self._adopt(library, facts, is_reselected=self.selection != selection)
        self._announce_readings(change)

    @contextmanager
    def adjusting(self) -> Iterator[None]:
        """Changes of controls in a `with` block are not the user's, and are not remembered."""
        was, self.is_adjusting = self.is_adjusting, True
        try:
            yield
        finally:
            self.is_adjusting = was

    def _load(self, store: Store) -> tuple[Library, dict[Path, FileFacts]]:
        # What `_adopt` reads must fail here, while the open project is still whole.
        store.names()
        store.document("classes", [], list[str])
        return run_aside(store.load, self.jobs)

    def _adopt(
        self,
        library: Library,
        facts: dict[Path, FileFacts],
        is_another: bool = False,
        is_reselected: bool = True,
    ) -> None:
        self.library, self.facts = library, facts
        self.undo_stack.clear()
        self.read_anew.emit()
        self.update_classes()
        with self.adjusting():
            if is_another:
                self.project_changed.emit()
            self.library_changed.emit()
            if is_reselected:
                self.selection_changed.emit()
            self.model_changed.emit()
            for name in self.store.names():
                self.document_changed.emit(name)

    # Reading the library

    @property
    def clips(self) -> Sequence[Clip]:
        """Every recording and region."""
        return self.library.clips

    @property
    def recordings(self) -> Sequence[Clip]:
        """The whole recordings."""
        return self.library.recordings

    def regions(self, clip: Clip) -> list[Clip]:
        """The regions in a clip's file, by start time."""
        return self.library.regions(clip.path)

    def readable(self, clips: Iterable[Clip]) -> list[Clip]:
        """The clips, without those whose file is known to be missing or unreadable."""
        return readable(clips, self.facts)

    def training_clips(self, column: str = "label") -> list[Clip]:
        """The readable recordings and regions that have a value in `column`."""
        if column == "label":
            return self.readable(self.library.labelled)
        return self.readable(clip for clip in self.clips if clip.column(column))

    def class_for(self, typed: str) -> str:
        """A typed label, in the spelling of the class that it names if there is one."""
        label = typed.strip()
        known = {name.casefold(): name for name in self.class_names}
        return label if label in self.class_names else known.get(label.casefold(), label)

    def columns(self) -> list[str]:
        """`label`, then the other columns that some clip has a value in."""
        used = self.library.counts
        return list(dict.fromkeys(["label", *(n for n in DESCRIPTIVE_COLUMNS if n in used), *used]))

    def values(self, column: str) -> list[str]:
        """The different values in a column, sorted."""
        counts, wanted = self.library.counts, column.casefold()
        return sorted(
            {value for name in counts if name.casefold() == wanted for value in counts[name]}
        )

    # Undoable edits of the library

    def add_clips(self, clips: Iterable[Clip], text: str = "Add") -> bool:
        """Add recordings or regions. `text` follows "Undo" in the Edit menu.

        A region takes the group, condition, fold, channel and calibration that it lacks from its
        recording, which is added too if the library lacks it.
        """
        return self.edit(text, add=list(clips))

    def edit_clips(self, clips: Iterable[Clip], text: str = "Edit", **values: Any) -> bool:
        """Set fields of many clips, as in `edit_clips(clips, "Calibrate", pa_per_fs=20.0)`.

        A recording's regions follow it in all but their label and extent.
        """
        return self.edit(text, swap=((clip, replace(clip, **values)) for clip in clips))

    def remove_clips(self, clips: Iterable[Clip], text: str = "Remove") -> bool:
        """Take regions, or recordings with their regions, out of the project. Files stay."""
        return self.edit(text, remove=list(clips))

    def edit(
        self,
        text: str,
        add: Sequence[Clip] = (),
        swap: Iterable[tuple[Clip, Clip]] = (),
        remove: Sequence[Clip] = (),
    ) -> bool:
        """Add clips, swap (old, new) pairs and remove clips, as one edit.

        Where another window has edited one of the clips meanwhile, both edits are kept. If they
        clash, the other's stands and a message says so.
        """
        return self.attempt(lambda: self._edit(text, add, swap, remove))

    def _edit(
        self,
        text: str,
        add: Sequence[Clip],
        swap: Iterable[tuple[Clip, Clip]],
        remove: Sequence[Clip],
    ) -> None:
        pairs = run_aside(lambda: list(swap), self.jobs, len(self.library.rows))
        change_of = partial(self._change_of, add, pairs, remove)
        for tries_left in reversed(range(_TRIES)):
            self.catch_up()
            if change := run_aside(change_of, self.jobs, len(self.library.rows) + len(add)):
                try:
                    self._apply(change)
                except Overtaken:
                    if tries_left:
                        continue
                    raise
                self.record(
                    text, partial(self._apply, change), partial(self._apply, change.reversed())
                )
            return

    def _change_of(
        self, add: Sequence[Clip], swap: Sequence[tuple[Clip, Clip]], remove: Sequence[Clip]
    ) -> Change:
        library = self.library
        caught_up = library.rebased(swap, remove, self._former)
        if caught_up is None:
            raise InputError(OVERTAKEN)
        pairs, gone = caught_up
        # Numbers from the clock keep the order of adding, and differ between two windows.
        first = max(time.time_ns(), max(library.rows, default=0) + 1)
        return library.change(
            library.removing(gone), library.editing(pairs), library.adding(add), first
        )

    def _apply(self, change: Change) -> None:
        def store() -> Library:
            after = self.library.changed(change)
            self.store.apply(change)
            return after

        after, selection = run_aside(store, self.jobs, len(change)), self.selection
        self._follow(after)
        self.library = after
        self.update_classes()
        self.library_changed.emit()
        if self.selection != selection:
            self.selection_changed.emit()
        self._announce_readings(change)

    def _follow(self, after: Library) -> None:
        """Keep the selection and the current clip on their rows, in a library about to be shown."""
        numbers = self.library.numbers
        rows = (after.rows.get(numbers.get(clip, -1)) for clip in self.selection)
        self.selection = tuple(filter(None, rows))
        if (shown := self.current_clip) in numbers:
            self.current_clip = after.rows.get(numbers[shown], shown)

    def _announce_readings(self, change: Change) -> None:
        """A recording that is read in another way outdates results, whether labelled or not."""
        pairs = change.reread()
        if any(read_as(old) != read_as(replace(new, channel=old.channel)) for old, new in pairs):
            self.files_changed.emit()
        elif pairs:
            self.calibration_changed.emit()

    @contextmanager
    def undo_step(self, text: str) -> Iterator[None]:
        """Make the edits in a `with` block one step of Undo."""
        self.attempt(self.catch_up)
        self.undo_stack.beginMacro(text)
        try:
            yield
        finally:
            self.undo_stack.endMacro()

    def record(self, text: str, redo: Callable[[], Any], undo: Callable[[], Any]) -> None:
        """Add a step to Undo, for something that has just been done."""
        self.undo_stack.push(_Step(text, self, redo, undo))

    def catch_up(self) -> None:
        """Take in what another window has written. That ends the history of Undo."""
        if self.store.changed_elsewhere():
            self.reload()

    def attempt(self, action: Callable[[], Any]) -> bool:
        """Call `action`. If it raises InputError, show the message and return False."""
        try:
            action()
        except InputError as error:
            self.notify(str(error), "error")
            return False
        return True

    def notify(self, text: str, level: str = "info") -> None:
        """Show plain text: "info" in the status bar, a "warning" or "error" in the message bar."""
        self.message_posted.emit(text, level)

    def update_classes(self) -> None:
        """Bring `class_names` up to date. A class keeps its place as others are added.

        The model's classes come first, in its order, which is all that its file can tell a report.
        """
        first = self.model_classes
        used = {*self.library.label_counts, *first}
        known = [name for name in self.document("classes", []) if name in used]
        names = list(dict.fromkeys([*first, *known, *sorted(used)]))
        if names != known:
            self.set_document("classes", names)
        theme.set_classes(names)
        self.class_names = names

    def set_facts(self, facts: Mapping[Path, FileFacts]) -> list[Path]:
        """Record what was found in files, and return those whose content has changed."""
        changed = [
            path
            for path, new in facts.items()
            if self.facts.get(path, new).fingerprint not in ("", new.fingerprint)
        ]
        # A fingerprint samples a long file, so it can miss a small edit.
        written = any(
            self.facts.get(path, new).modified_ns not in (0, new.modified_ns)
            for path, new in facts.items()
        )
        self.facts = self.facts | dict(facts)
        self.attempt(
            lambda: run_aside(partial(self.store.save_facts, facts), self.jobs, len(facts))
        )
        self.facts_changed.emit()
        if changed or written:
            self.files_changed.emit()
        return changed

    # Documents and blobs

    def document(self, name: str, default: Any = None, kind: Any = Any) -> Any:
        """A fresh copy of the JSON value stored under a name. One not of `kind` is reported."""
        try:
            return self.store.document(name, default, kind)
        except InputError as error:
            self.notify(str(error), "error")
            return default

    def blob(self, name: str) -> bytes | None:
        """The bytes stored under a name. `store.names(prefix)` lists them."""
        return self.store.blob(name)

    def set_document(self, name: str, value: Any, undo: str = "") -> bool:
        """Store bytes or a JSON value; None removes it. With an `undo` text, it can be undone."""

        def put(content: Any) -> None:
            self.store.put({name: content})
            self.document_changed.emit(name)

        if not undo:
            return self.attempt(lambda: put(value))
        old, new = self.store.blob(name, note=False), stored_form(value)
        if old != new:
            if not self.attempt(lambda: put(new)):
                return False
            self.record(undo, lambda: put(new), lambda: put(old))
        return True


class _Step(QUndoCommand):
    """An edit that has already been made once."""

    def __init__(
        self, text: str, project: OpenProject, redo: Callable[[], None], undo: Callable[[], None]
    ) -> None:
        super().__init__(text)
        self._project, self._redo, self._undo = project, redo, undo
        self._is_pushed = False

    def redo(self) -> None:
        if self._is_pushed:  # Qt also calls this as the step is pushed
            self._run(self._redo)
        self._is_pushed = True

    def undo(self) -> None:
        self._run(self._undo)

    def _run(self, action: Callable[[], None]) -> None:
        if not self._project.attempt(action):  # the history no longer fits the project
            QTimer.singleShot(0, self._project.undo_stack, self._project.undo_stack.clear)
