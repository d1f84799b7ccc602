"""The Inspect page: it opens the session's current clip, and joins the parts that show it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStackedWidget, QTabWidget

from workbench.api.sound import decode
from workbench.audio.recording import FileChanged
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.drawing.spec import Figure, Image
from workbench.engine.inspect.picture import Picture
from workbench.engine.inspect.pyramid import build_pyramids
from workbench.gui.pages.events.panel import EventsPanel
from workbench.gui.pages.inspect.closer import CloserLook
from workbench.gui.pages.inspect.curves import Curves
from workbench.gui.pages.inspect.display import ChannelBox, DisplayBox
from workbench.gui.pages.inspect.keys import Keys
from workbench.gui.pages.inspect.labels import LabelBox, LabelsTable
from workbench.gui.pages.inspect.lanes import Lanes
from workbench.gui.pages.inspect.listen import ListenBox
from workbench.gui.pages.inspect.loader import Loader, Opened
from workbench.gui.pages.inspect.pointer import Pointer
from workbench.gui.pages.inspect.readings import Readings
from workbench.gui.pages.inspect.stage import Stage
from workbench.gui.pages.inspect.state import Inspection
from workbench.gui.pages.page import Call, Empty, Page
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.actions import bind
from workbench.gui.widgets.notices import Banner, needs_a_job
from workbench.gui.widgets.playback.bar import clock_text
from workbench.gui.widgets.plot.view import FigureView
from workbench.project.library import is_region, whole_file

# Other formats may have to be decoded first, which is work for the worker.
_READ_IN_PLACE = {".wav", ".flac", ".aif", ".aiff"}
_WATCH_MS = 2000
# Of the page's height, for Labels and for Events: under a few channels, and under many.
_TAB_SHARES = ((0.25, 0.42), (0.0, 0.32))
_FEW_CHANNELS = 4


class InspectPage(Page):
    """See, hear and label one recording."""

    uses_labels = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.state = Inspection(session, self)
        self.loader = Loader(self)
        self._source: Clip | None = None  # what the loader was last asked to open
        self._unrevealed = session.current_clip
        self._problem: InputError | None = None
        self._pass: tuple[object, ...] | None = None  # what the last full pass was for
        self._build_main()
        self._build_details()
        self._bind_keys()
        self.loader.opened.connect(self._show_opened)
        self.loader.pictured.connect(self._show_picture)
        self.loader.overviewed.connect(self._show_overview)
        self.loader.failed.connect(self._show_problem)
        self.stage.view_wanted.connect(self.loader.want)
        session.clip_opened.connect(self._open_soon)
        session.facts_changed.connect(self.schedule_refresh)
        self._watch = QTimer(self, interval=_WATCH_MS)
        self._watch.timeout.connect(self.loader.check)
        self._watch.start()

    def lacks(self) -> Empty | None:
        clip = self.session.current_clip
        if clip is None:
            return needs_a_job(self.session)
        if self._problem is None or self._source_of(clip) != self._source:
            return None
        text, actions = str(self._problem), [("Try Again", self._retry)]
        facts = self.session.facts.get(clip.path)
        if isinstance(self._problem, FileChanged):
            actions.append(("Relink…", partial(self.session.request, "relink")))
        elif facts and facts.needs_rate:
            text = f"{clip.path.name} states no sample rate."
            actions = [("Give the Rate…", partial(self.session.request, "give_rate"))]
        text += " Its labels are kept." if self.state.regions else ""
        return Empty("This recording cannot be shown", text, tuple(actions), "file-alert-outline")

    def refresh(self) -> None:
        session = self.session
        if (clip := session.current_clip) is None:
            session.set_current_clip(next(iter(session.selection or session.recordings)))
            return
        source = self._source_of(clip)
        if source != self._source:
            self._open(source)
        self.state.set_recording(self._recording_of(clip))
        self.lanes.follow()
        self._reveal()

    def reset(self) -> None:
        self._source = self._problem = None
        self.facts.clear()
        self.display.fixed.setChecked(False)  # a level is in the units of its project
        self.loader.open(None)
        self.state.set_opened(None)
        self.state.set_recording(None)

    def _build_main(self) -> None:
        self.stage = Stage(self.state)
        self.beginning = FigureView(self.session)
        self._pictures = self.add_main(QStackedWidget(), 3)
        for each in (self.stage, self.beginning):
            self._pictures.addWidget(each)
        self.lanes = Lanes(self.state)
        self.pointer = Pointer(self.state, self.stage)
        self.pointer.log_dragged.connect(self.lanes.drag)
        self.readings = Readings(self.stage)
        self.preview_banner = Banner(closable=False)
        self.stage.add_above(self.preview_banner)
        self.labels, self.events = LabelsTable(self.state), EventsPanel(self.session)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.labels, "Labels")
        self.tabs.addTab(self.events, "Events")
        self.tabs.setMinimumHeight(self.tabs.tabBar().sizeHint().height())
        self.add_main(self.tabs)
        self.tabs.currentChanged.connect(self._make_room)
        self._is_stacked = False
        self.state.channels_changed.connect(self._follow_channels)
        self.stage.set_events(self.events.spans)
        self.events.spans_changed.connect(lambda: self.stage.set_events(self.events.spans))
        self.curves = Curves(self.state)
        self.curves.changed.connect(
            lambda: self.stage.set_curves(self.curves.plots, self.curves.model)
        )
        self.curves.failed.connect(self.show_error)
        self.closer = CloserLook(self.state, self.curves.menu())
        for part in (self.closer, self.lanes):
            part.changed.connect(self._show_lanes)
        self.signals_banner = Banner()
        self.stage.add_above(self.signals_banner)
        self.lanes.noted.connect(self._note_signals)
        self.state.recording_changed.connect(self.lanes.follow)
        self.lanes.found_changed.connect(self._give_signals)

    def _build_details(self) -> None:
        self.facts = self.add_detail(forms.label(role="muted"))
        self.channels = self.add_detail(ChannelBox(self.state))
        self.add_detail(forms.label("Selection", "heading"))
        self.label_box = self.add_detail(LabelBox(self.state))
        self.label_box.finished.connect(self.stage.take_focus)
        self.listen = self.add_detail(ListenBox(self.state))
        self.add_detail(forms.label("Display", "heading"))
        self.display = self.add_detail(DisplayBox(self.state))

    def _bind_keys(self) -> None:
        stage = self.stage
        self.keys = Keys(self.state, stage)
        stage.add_tools(self.keys.tools, self.curves, self.lanes)
        bind(stage, "Label the selection", "Return Enter L", self.label_box.begin)
        bind(stage, "Remove the label", "Del Backspace", self.labels.remove_selection)
        bind(stage, "Hear only the selection", "H", self.listen.hear_only)
        bind(stage, "Hear all but the selection", "X", self.listen.hear_rest)
        bind(stage, "Switch between A and B", "B", self.listen.swap)

    def _show_lanes(self) -> None:
        """Over a short sound the signals are flat, so they give their room to its picture."""
        closer = self.closer.panes
        is_pictured = any(isinstance(mark, Image) for pane in closer for mark in pane.plot.marks)
        self.stage.set_lanes(closer if is_pictured else closer + self.lanes.panes)

    def _note_signals(self, text: str) -> None:
        self.signals_banner.say(text, "warning") if text else self.signals_banner.clear()

    def _give_signals(self) -> None:
        self.labels.set_signals(self.lanes.found)
        self.events.set_signals(self.lanes.found)

    def _make_room(self, tab: int) -> None:
        total = sum(self.main.sizes())
        below = round(_TAB_SHARES[self._is_stacked][tab] * total)
        self.main.setSizes([total - below, below])

    def _follow_channels(self) -> None:
        if (is_stacked := len(self.state.channels) > _FEW_CHANNELS) != self._is_stacked:
            self._is_stacked = is_stacked
            self._make_room(self.tabs.currentIndex())

    def _recording_of(self, clip: Clip) -> Clip:
        """The library's entry for the clip's file, which has its calibration, or else its own."""
        library = self.session.library
        known = library.recording_of(clip)
        if is_region(clip):
            return known or whole_file(clip)
        return (
            clip
            if known is None or clip in library.numbers
            else replace(known, channel=clip.channel)
        )

    def _source_of(self, clip: Clip) -> Clip:
        """What decides how the file is read. Labels do not, nor does a channel that is open."""
        recording, opened = self._recording_of(clip), self.state.opened
        channel = clip.channel if is_region(clip) else ""
        source = Clip(clip.path, channel=recording.channel, source=clip.source).read_like(recording)
        if opened and opened.clip.path == clip.path and opened.info.groups and channel:
            names = [each.name for each in opened.channels]
            source = replace(source, channel=opened.clip.channel if channel in names else channel)
        return source

    def _open_soon(self, clip: Clip) -> None:
        self._unrevealed = clip
        if self._problem:
            self._source = None
        self.schedule_refresh()

    def _open(self, source: Clip) -> None:
        self._source, self._problem, self._pass = source, None, None
        for key in (self.loader, self.preview_banner):
            self.session.jobs.drop(key)
        self.preview_banner.clear()
        self._show_beginning(None)
        self.messages.clear()
        if self.state.opened and self.state.opened.clip.path != source.path:
            self.state.set_opened(None)
        self.facts.setText("Opening…")
        self.update_state()
        if source.path.suffix.lower() in _READ_IN_PLACE:
            self.loader.open(source)
            return
        self.loader.open(None)
        self.session.jobs.run(
            Call(decode, source, self.state.display),
            lambda _: self.loader.open(source),
            title=f"Opening {source.path.name}",
            key=self.loader,
            on_partial=self._show_beginning,
            quick=True,
            on_error=lambda text: self._show_problem(
                (InputError if source.path.exists() else FileChanged)(text)
            ),
            on_cancel=lambda: self._show_problem(
                InputError(f"{source.path}: opening was cancelled.")
            ),
        )

    def _show_beginning(self, figure: Figure | None) -> None:
        self.beginning.set_figure(figure)
        self._pictures.setCurrentWidget(self.beginning if figure else self.stage)

    def _show_opened(self, opened: Opened) -> None:
        self._show_beginning(None)
        state, info = self.state, opened.info
        state.set_opened(opened)
        if (clip := self.session.current_clip) and self._source_of(clip) != self._source:
            self.schedule_refresh()  # only now is it known that its channel is in another group
            return
        if state.selection is None:
            self.session.set_region(None)
        if not state.player.is_playing and self._unrevealed is None:
            state.player.cue(state.selection or state.whole())
        sensors = [each for each in opened.channels if each.is_sensor] or opened.channels
        units = ", ".join(dict.fromkeys(each.unit for each in sensors))
        calibration = "not calibrated" if units == "FS" else f"in {units or 'no stated unit'}"
        self.facts.setText(f"{clock_text(info.duration_s)}, {info.rate_hz:g} Hz, {calibration}")
        for note in info.notes:
            self.messages.post(note, "warning" if info.truncated else "info")
        self._reveal()

    def _reveal(self) -> None:
        clip, opened = self._unrevealed, self.state.opened
        if clip is None or opened is None or opened.clip != self._source:
            return
        self._unrevealed = None
        self.session.set_region(clip if is_region(clip) else None)
        if is_region(clip):
            self.session.attempt(lambda: self.state.reveal(clip))

    def _show_picture(self, picture: Picture, is_final: bool) -> None:
        self.stage.set_picture(picture)
        if tops_db := self.stage.tops_db:
            self.display.show_top(next(iter(tops_db.values())))
        if is_final and picture.provisional:
            self._start_pass()

    def _show_overview(self, picture: Picture) -> None:
        self.stage.overview.set_picture(picture)
        if picture.provisional:
            self._start_pass()

    def _start_pass(self, again: bool = False) -> None:
        """Have the worker read the whole file, once for each choice of channels and display."""
        display = self.state.display
        wanted = (self.state.channels, display.fft_size, display.high_pass_hz)
        if self._source is None or (wanted == self._pass and not again):
            return
        self._pass = wanted
        self.preview_banner.clear()
        self.session.jobs.run(
            Call(build_pyramids, self._source, *wanted[:2], high_pass_hz=wanted[2]),
            lambda _: self.stage.ask(again=True),
            title="Reading the whole file",
            key=self.preview_banner,
            on_error=self._keep_preview,
            on_cancel=self._keep_preview,
        )

    def _keep_preview(self, error: str = "") -> None:
        text = f"{error} Zoomed out, this is a preview that misses short sounds.".strip()
        self.preview_banner.say(
            text, "warning", ("Read the Whole File", lambda: self._start_pass(True))
        )

    def _show_problem(self, error: InputError) -> None:
        self._problem = error
        self.session.jobs.drop(self.preview_banner)
        self.state.set_opened(None)
        self.facts.clear()
        self.update_state()

    def _retry(self) -> None:
        self._source = None
        self.schedule_refresh()
