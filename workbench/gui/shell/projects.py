"""Making, opening and moving project files, and remembering the recent ones."""

import itertools
import json
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.folders import user_folder
from workbench.engine.demo import DEMOS
from workbench.gui.settings import settings
from workbench.gui.state.aside import run_aside
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.project.model_file import save_model
from workbench.project.store import SETTINGS, SUFFIX, Store

RECENT_KEPT = 10
_KINDS = f"Noise Workbench projects (*{SUFFIX})"
_MODEL_KINDS = "Noise Workbench models (*.nwm)"


def own_folder(name: str) -> Path:
    """Where the program keeps "untitled" projects or "demo projects"."""
    folder = user_folder("data").resolve() / name
    folder.mkdir(exist_ok=True)
    return folder


def recent_projects() -> list[Path]:
    """The projects opened last, newest first, then any other untitled ones."""
    paths = [Path(name) for name in json.loads(str(settings().value("recent", "[]")))]
    return list(dict.fromkeys([*paths, *sorted(own_folder("untitled").glob(f"U*{SUFFIX}"))]))


def blank_store() -> Store:
    """An untitled project with nothing in it."""
    for number in itertools.count(1):
        name = f"Untitled {number}" if number > 1 else "Untitled"
        path = own_folder("untitled") / f"{name}{SUFFIX}"
        if not path.exists():
            break
        with suppress(InputError), Store(path) as store:
            if store.is_empty():
                store.put(dict.fromkeys(store.names(SETTINGS)))
                break
    return Store(path, create=True)


def last_project(untitled: bool = False) -> Path | None:
    """The project to reopen, which is never a demo."""
    paths = [path for path in recent_projects() if path.parent != own_folder("demo projects")]
    return next((p for p in paths if not untitled or p.parent == own_folder("untitled")), None)


class Projects(QObject):
    """The File menu's work. Whatever fails leaves the open project as it was."""

    renamed = Signal()

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._remembered: Path | None = None
        session.project_changed.connect(self._remember)
        session.undo_stack.indexChanged.connect(self._remember_once_edited)
        session.microphone.changed.connect(self._remember_once_edited)  # for a take, after a crash

    @property
    def is_untitled(self) -> bool:
        """Whether the project is still in the program's own folder."""
        return self._session.store.path.parent == own_folder("untitled")

    def new(self) -> None:
        """Start an untitled project. The open one stays among the recent projects."""
        self._session.attempt(lambda: self._adopt(blank_store()))

    def open(self, path: Path, create: bool = False) -> bool:
        """Open a project."""
        return self._session.attempt(lambda: self._adopt(Store(path, create)))

    def ask_open(self) -> None:
        """Ask for a project, and open it."""
        if path := forms.ask_open_path(self._window, "Open Project", _KINDS):
            self.open(path)

    def save(self) -> None:
        """Answer Ctrl+S, which has nothing to save but can give the project a name."""
        if self.is_untitled:
            self.save_as()
        else:
            self._session.notify("Every change is saved as you make it.")

    def save_as(self) -> None:
        """Go on in a copy of the project. An untitled project is moved."""
        session, old = self._session, self._session.store.path
        path = forms.ask_save_path(self._window, "Save Project As", old.name, _KINDS)
        if path is None or path.resolve() == old:
            return
        if path.suffix.lower() != SUFFIX:
            session.notify(f"{path}: a project's name ends in {SUFFIX}. Rename it.", "error")
            return
        is_moved = self.is_untitled
        if session.attempt(lambda: run_aside(partial(session.store.save_as, path), session.jobs)):
            if is_moved:
                with suppress(OSError):  # on Windows, another window may have it open
                    old.unlink()
            self._remember()
            session.notify(f"The project is now in {path}.")

    def open_demo(self, name: str) -> None:
        """Make a demo's recordings if need be, and open its project."""
        from workbench.engine.clips.intake import collect_demo  # not before the window is up

        work = Call(collect_demo, name)
        title = "Making the synthetic demo"
        self._session.jobs.run(work, partial(self._show_demo, name), title=title, key=self)

    def import_model(self, path: Path | None = None) -> None:
        """Add a model file to the project."""
        session = self._session
        if path := path or forms.ask_open_path(self._window, "Import Model", _MODEL_KINDS):
            session.attempt(lambda: self._add_model(path))

    def export_model(self) -> None:
        """Write the current model to a file."""
        session, model = self._session, self._session.model
        name = "model.nwm"
        if model and (
            path := forms.ask_save_path(self._window, "Export Model", name, _MODEL_KINDS)
        ):
            write = partial(save_model, model, path)
            if session.attempt(lambda: run_aside(write, session.jobs, len(model.trained_on))):
                session.notify(f"Saved {path}.")

    def _add_model(self, path: Path) -> None:
        from workbench.engine.recognition.stored import load_model

        model = run_aside(partial(load_model, path), self._session.jobs)
        if self._session.models.add(model):
            self._session.notify(f"{model.name} is now the current model.")

    def _adopt(self, store: Store) -> None:
        try:
            self._session.open(store)
        except InputError:
            store.close()
            raise
        self._show_a_recording()

    def _show_a_recording(self) -> None:
        if recordings := self._session.readable(self._session.recordings[:100]):
            top = min(recordings, key=lambda clip: (not clip.label, clip.label, clip.name))
            # The library's top row, unless the project begins with a recording to be searched.
            self._session.set_current_clip(top if recordings[0].label else recordings[0])

    def _show_demo(self, name: str, clips: list[Clip]) -> None:
        session = self._session
        if self.open(own_folder("demo projects") / f"{DEMOS[name].title}{SUFFIX}", True):
            if not session.library.rows:
                session.add_clips(clips)
                session.undo_stack.clear()
                self._show_a_recording()
            if name == "drives":
                session.show_page("Faults")
                if not session.results.of_page("faults"):
                    session.find_faults(clips[:1], clips[1:])
            session.notify("This demo's recordings are synthetic, made from physical models.")

    def _remember_once_edited(self) -> None:
        # The blank project that a window starts on counts as opened when it is first edited.
        if self._remembered != self._session.store.path:
            self._remember()

    def _remember(self) -> None:
        path, untitled = self._session.store.path, own_folder("untitled")
        kept = [p for p in recent_projects() if p.parent != untitled or p.exists()]
        names = [str(each) for each in dict.fromkeys([path, *kept])]
        settings().setValue("recent", json.dumps(names[:RECENT_KEPT]))
        self._remembered = path
        self.renamed.emit()
