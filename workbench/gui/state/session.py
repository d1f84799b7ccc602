"""The state that every page shares: the project, the selection, the model and requests."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from workbench.core.clip import DESCRIPTIVE_COLUMNS, Clip
from workbench.core.errors import InputError
from workbench.engine.worker import Workers
from workbench.gui import theme
from workbench.gui.state.aside import free_gradually, run_aside
from workbench.gui.state.editing import LARGE_EDIT, Editing, Step
from workbench.gui.state.jobs import Jobs
from workbench.gui.state.shelf import ModelShelf
from workbench.project.library import Library
from workbench.project.model_file import Model
from workbench.project.result import Origin
from workbench.project.store import (
    FileFacts,
    Store,
    readable,
    stored_form,
    unreadable,
)

__all__ = ["LARGE_EDIT", "Session"]

T = TypeVar("T")

UNDO_STEPS = 200


class Session(QObject):
    """One open project. Pages talk to it, never to each other.

    Clips are values: an edit replaces a clip by another. A region is a clip with `start_s` and
    `end_s`. Every edit is on disk before its signal fires. One that cannot be stored changes
    nothing, shows a message and returns False.
    """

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
    clip_opened = Signal(object)  # for Inspect: show this Clip
    play_requested = Signal(object)  # for the player: play this Clip
    report_requested = Signal(object, object)  # for Report: add this item, with its Origin
    page_requested = Signal(str)
    action_requested = Signal(str)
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
        self.class_names: list[str] = []  # the model's, then the library's oldest first
        self.selection: tuple[Clip, ...] = ()  # the rows chosen in the library
        self.region: Clip | None = None  # the time or time-frequency box drawn in Inspect
        self.current_clip: Clip | None = None  # what Inspect shows
        self._training: tuple[Library | None, set[Path], str, list[Clip]] = (None, set(), "", [])
        self._editing = Editing(self)
        self.is_adjusting = False  # controls are being set by the program, not by the user
        self.models = ModelShelf(self)
        self.reload()

    # The project

    def open(self, store: Store) -> None:
        """Change to another project. Raises InputError, and keeps this one, if it is damaged."""
        loaded = self._load(store)
        self.project_closing.emit()
        self.jobs.cancel_all()
        self.store.close()
        self.store = store
        self.selection, self.region, self.current_clip = (), None, None
        self._editing.former.clear()
        self._adopt(*loaded, is_another=True)
        self.region_changed.emit()
        self.project_loaded.emit()

    def reload(self) -> None:
        """Read the project again, as when another window has written it."""
        before, (library, facts) = self.library, self._load(self.store)
        change = self.sized(len(before.rows), lambda: before.change_to(library))
        self._editing.former |= {clip: number for number, clip in change.removed.items()}
        selection = self.selection
        self._editing.follow(library)
        # A field that is being typed in starts afresh when it hears of a new selection.
        self._adopt(library, facts, is_reselected=self.selection != selection)
        self._editing.announce_readings(change)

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
        old = self.library
        free_gradually([*old.rows.values(), *old.by_path.values(), *self.facts.items()])
        self.library, self.facts, self._training = library, facts, (None, set(), "", [])
        self.undo_stack.clear()
        self.models.reload()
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
        library, bad = self.library, unreadable(self.facts)
        if self._training[:3] != (library, bad, column):
            is_label = column == "label"
            clips = library.labelled if is_label else [c for c in self.clips if c.column(column)]
            self._training = (library, bad, column, self.readable(clips))
        return self._training[3].copy()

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
        clips = list(clips)
        pairs = self.sized(len(clips), lambda: [(c, replace(c, **values)) for c in clips])
        return self.edit(text, swap=pairs)

    def replace_clip(self, old: Clip, new: Clip, text: str = "Edit") -> bool:
        """Put one clip in another's place."""
        return self.edit(text, swap=[(old, new)])

    def remove_clips(self, clips: Iterable[Clip], text: str = "Remove") -> bool:
        """Take regions, or recordings with their regions, out of the project. Files stay."""
        return self.edit(text, remove=list(clips))

    def edit(
        self,
        text: str,
        add: Sequence[Clip] = (),
        swap: Sequence[tuple[Clip, Clip]] = (),
        remove: Sequence[Clip] = (),
    ) -> bool:
        """Add clips, swap (old, new) pairs and remove clips, as one edit.

        Where another window has edited one of the clips meanwhile, both edits are kept. If they
        clash, the other's stands and a message says so.
        """
        return self.attempt(lambda: self._editing.edit(text, add, swap, remove))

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
        self.undo_stack.push(Step(text, self, redo, undo))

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

    def sized(self, size: int, work: Callable[[], T]) -> T:
        """The result of `work` on `size` clips, which runs aside if that is many."""
        return run_aside(work, self.jobs) if size > LARGE_EDIT else work()

    def _do(self, text: str, redo: Callable[[], None], undo: Callable[[], None]) -> bool:
        done = self.attempt(redo)
        if done:
            self.record(text, redo, undo)
        return done

    def update_classes(self) -> None:
        """Bring `class_names` up to date. A class keeps its place as others are added.

        The model's classes come first, in its order, which is all that its file can tell a report.
        """
        first = self.model.classes if self.model else ()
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
        self.attempt(lambda: run_aside(lambda: self.store.save_facts(facts), self.jobs))
        self.facts_changed.emit()
        if changed or written:
            self.files_changed.emit()
        return changed

    # Documents, blobs and models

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
        """Store a JSON value; None removes it. With an `undo` text, Undo can take it back."""

        def put(content: Any) -> None:
            self.store.put({name: content})
            self.document_changed.emit(name)

        if not undo:
            return self.attempt(lambda: put(value))
        old, new = self.store.blob(name, note=False), stored_form(value)
        return old == new or self._do(undo, lambda: put(new), lambda: put(old))

    def set_blob(self, name: str, content: bytes | None, undo: str = "") -> bool:
        """Store bytes, as `set_document` stores JSON."""
        return self.set_document(name, content, undo)

    @property
    def model(self) -> Model | None:
        """The current model. `models` has its name and the others, and adds new ones."""
        return self.models.current

    @property
    def model_is_stale(self) -> bool:
        """Whether labels have changed since the current model was trained."""
        return self.models.is_stale()

    # Selection and requests

    def select(self, clips: Iterable[Clip]) -> None:
        """Choose clips, as the library's rows do."""
        clips = tuple(clips)
        if clips != self.selection:
            self.selection = clips
            self.selection_changed.emit()

    def set_region(self, region: Clip | None) -> None:
        """Set or clear the time or time-frequency selection."""
        if region != self.region:
            self.region = region
            self.region_changed.emit()

    def open_clip(self, clip: Clip) -> None:
        """Show a clip in Inspect, and play it. It need not be in the library."""
        self.show_page("Inspect")
        self.set_current_clip(clip)
        self.play(clip)

    def set_current_clip(self, clip: Clip) -> None:
        """Make a clip the one that Inspect shows, without leaving the page."""
        self.current_clip = clip
        self.clip_opened.emit(clip)

    def play(self, clip: Clip) -> None:
        """Play a clip without leaving the page."""
        self.play_requested.emit(clip)

    def add_to_report(self, item: object, origin: Origin | None = None) -> None:
        """Hand a Figure, Plot, Table or Report to the Report page, which is built if need be."""
        self.report_requested.emit(item, origin or Origin())

    def show_page(self, name: str) -> None:
        """Go to a page ("Train", "Errors") or a workspace ("Models"): see `gui.pages`."""
        self.page_requested.emit(name)

    def request(self, action: str) -> None:
        """Ask the window to add_files, add_folder, calibrate, relink, give_rate or demo:NAME."""
        self.action_requested.emit(action)

    def notify(self, text: str, level: str = "info") -> None:
        """Show plain text: "info" in the status bar, a "warning" or "error" in the message bar."""
        self.message_posted.emit(text, level)
