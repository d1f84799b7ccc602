"""The state that every page shares: the project, its models, the selection and requests."""

from collections.abc import Iterable, Sequence
from typing import Literal

from PySide6.QtCore import Signal

from workbench.core.clip import Clip
from workbench.engine.worker import Workers
from workbench.gui.state.microphone import Microphone
from workbench.gui.state.project import OpenProject
from workbench.gui.state.results import ResultShelf
from workbench.gui.state.shelf import ModelShelf
from workbench.project.model_file import Model
from workbench.project.result import Origin
from workbench.project.store import Store

Request = Literal["add_files", "add_folder", "calibrate", "give_rate", "relink", "set_up"]


class Session(OpenProject):
    """The open project with its models. Pages talk to it, never to each other."""

    clip_opened = Signal(object)  # for Inspect: show this Clip
    play_requested = Signal(object)  # for the player: play this Clip
    report_requested = Signal(object, object)  # for Report: add this item, with its Origin
    drives_requested = Signal(object, object)  # for Faults: search these, and those after a fix
    page_requested = Signal(str)
    action_requested = Signal(str)
    demo_requested = Signal(str)

    def __init__(self, store: Store, workers: Workers) -> None:
        super().__init__(store, workers)
        self.models = ModelShelf(self)
        self.results = ResultShelf(self)
        self.microphone = Microphone(self)
        self.reload()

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

    def find_faults(self, drives: Sequence[Clip], after: Sequence[Clip] = ()) -> None:
        """Go to Faults and search these drives, which are added to the library if need be."""
        if new := [clip for clip in (*drives, *after) if not self.library.recording_of(clip)]:
            self.add_clips(new, "Add Recordings")
        self.show_page("Faults")
        self.drives_requested.emit(drives, after)

    def show_page(self, name: str) -> None:
        """Go to a page ("Train", "Errors") or a workspace ("Models"): see `gui.pages`."""
        self.page_requested.emit(name)

    def request(self, action: Request) -> None:
        """Ask the window to do what one of its menu items does."""
        self.action_requested.emit(action)

    def open_demo(self, name: str) -> None:
        """Ask the window to open one of the `DEMOS`."""
        self.demo_requested.emit(name)
