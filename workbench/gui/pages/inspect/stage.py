"""The linked plots: waveform, spectrograms and curves, with labels and the selection on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from workbench.api.inputs import origin_of
from workbench.api.sound import spectrogram, waveform
from workbench.audio.formats.markers import MARK
from workbench.core.clip import Clip
from workbench.drawing.layout.overlays import name_rows
from workbench.drawing.scales import heading
from workbench.drawing.spec import Axis, Figure, Mark, Plot, Role, Span, Text
from workbench.engine.inspect.picture import Picture, View
from workbench.engine.inspect.regions import span_s
from workbench.gui.pages.inspect.crowd import is_crowd, ticks
from workbench.gui.pages.inspect.loader import Opened
from workbench.gui.pages.inspect.overview import CURSOR_INK, Overview
from workbench.gui.pages.inspect.panes import Pane, curve_pane, panes_of
from workbench.gui.pages.inspect.state import Box, Inspection, Range
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plot.panel import Panel
from workbench.gui.widgets.plot.sheet import pen
from workbench.gui.widgets.plot.view import FigureView
from workbench.plots import sound
from workbench.project.model_file import Model

MOST_SPANS = 2000
PROVISIONAL = "Provisional"
_SHORTEST_PAGE_S = 0.5
_FRAME_MS = 12
_NAMED_PX = 110  # a lower plot has room only for its axis's unit
_AXES_PX = 70  # of the figure's height, roughly
_STRIP_PX = 58  # the least that another plot takes, with the gap above it
_EVENT_ROOM = 0.005  # of the view, on each side, so that an outline does not hide its click
_BLANK_MS = 200  # the last recording stays this long, so that a quick change does not flicker


class Stage(QWidget):
    """Draws the last picture in the present range, so that the view never waits for a new one."""

    view_wanted = Signal(object, object)  # a View, and one for the overview if it needs it
    panel_added = Signal(object)

    def __init__(self, state: Inspection) -> None:
        super().__init__()
        self._state = state
        self.picture: Picture | None = None
        self.panes: list[Pane] = []
        self.draft: Box | None = None  # shown in place of the selection during a drag
        self._curves: Sequence[Plot] = ()
        self._more: Sequence[Pane] = ()  # a closer look at the selection, then the signals
        self._model: Model | None = None  # that the curves come from
        self._events: Sequence[Span] = ()
        self.tops_db: dict[str, float] = {}
        self._display = state.display  # that the panes were made for
        self._heights: dict[int, Range] = {}  # vertical zoom of other plots than spectrograms
        self._wanted: tuple[View | None, View | None] = (None, None)
        self._cursors: dict[Panel, pg.InfiniteLine] = {}
        self.overview, self.view = Overview(state), FigureView(state.session)
        self.view.opens_clips = self.view.shows_edits = False
        layout = self._layout = tight_column(self, 0)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.overview)
        self._soon = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._soon.timeout.connect(self._draw)
        self._blank = QTimer(self, singleShot=True, interval=_BLANK_MS)
        self._blank.timeout.connect(self._clear)
        self._resized = QTimer(self, singleShot=True, interval=30)
        self._resized.timeout.connect(self.ask)
        self.view.range_changed.connect(self._follow_user)
        self.view.hovered.connect(self._read_lane)
        self.view.zoom_reset.connect(self._show_all)
        state.recording_changed.connect(self._forget)
        state.channels_changed.connect(self._heights.clear)
        state.view_changed.connect(self._follow_state)
        for signal in (state.regions_changed, state.session.region_changed):
            signal.connect(self.redraw)
        state.player.moved.connect(self._show_cursor)

    @property
    def is_up_to_date(self) -> bool:
        """Whether the plots show the picture that was last asked for, with nothing left to draw."""
        waiting = self._soon.isActive() or self._resized.isActive()
        return self.picture is not None and self.picture.view == self._wanted[0] and not waiting

    def add_above(self, widget: QWidget) -> None:
        self._layout.insertWidget(0, widget)

    def add_tools(self, actions: Sequence[QAction], *widgets: QWidget) -> None:
        """Put these before the figure's own tools."""
        toolbar = self.view.toolbar
        first = toolbar.actions()[0]
        for widget in widgets:
            toolbar.insertWidget(first, widget)
        toolbar.insertActions(first, actions)
        self.view.addActions(actions)  # for its menu

    def take_focus(self) -> None:
        if self.view.panels:
            self.view.panels[0].setFocus()

    def set_picture(self, picture: Picture) -> None:
        """Show a picture, unless it is for other settings than the present ones."""
        view, display = picture.view, self._state.display
        if view.channels != self._state.channels or bool(view.row_edges_hz) != display.spectrogram:
            return
        self.picture = picture
        if picture.spectrogram is not None and not view.above_background:
            # The colours only ever grow to fit, so that they hold still as the view moves.
            for unit, top_db in sound.top_levels_db(picture).items():
                self.tops_db[unit] = max(top_db, self.tops_db.get(unit, top_db))
        self._make_panes()
        self._draw()
        self._resized.start()  # the plots' sizes are known only now

    def set_curves(self, curves: Sequence[Plot], model: Model | None = None) -> None:
        self._curves, self._model = curves, model
        self._heights.clear()
        self._make_panes()
        self.redraw()

    def set_lanes(self, panes: Sequence[Pane]) -> None:
        if len(panes) != len(self._more):
            self._heights.clear()
        self._more = panes
        self._make_panes()
        self._draw()  # at once, since the pointer finds a pane by its panel

    def set_events(self, events: Sequence[Span]) -> None:
        self._events = events
        self.overview.set_events(events)
        self.redraw()

    def redraw(self) -> None:
        """Draw within a frame, unless a new picture comes first."""
        if not self._soon.isActive():
            self._soon.start()

    def ask(self, again: bool = False) -> None:
        """Ask for the picture that suits the present state and size, if it is another one."""
        state, display = self._state, self._state.display
        if state.opened is None:
            return
        width, rows = self._pixels()
        edges_hz = sound.row_edges_hz(state.frequency_axis, rows) if display.spectrogram else ()
        view = View(
            *state.time_s,
            state.channels,
            width,
            edges_hz,
            display.fft_size,
            display.above_background,
            display.high_pass_hz,
        )
        overview = View(0, state.duration_s, state.channels, max(self.width(), 200))
        overview = replace(overview, high_pass_hz=display.high_pass_hz)
        before, self._wanted = self._wanted, (view, overview)
        if again or before != self._wanted:
            self.view_wanted.emit(view, overview if again or overview != before[1] else None)

    def regions_in_view(self) -> list[Clip]:
        start_s, end_s = self._state.time_s
        return [
            each
            for each in self._state.regions
            if (each.start_s or 0) <= end_s and (each.end_s is None or each.end_s >= start_s)
        ]

    def heights_of(self, clip: Clip, pane: Pane) -> list[Range | None]:
        """Where a region lies in a pane: nowhere, or in its band, its lane or the whole height."""
        state = self._state
        place = None
        if clip.channel and pane.channels and state.opened:
            names = [(state.opened.channels[c].name.casefold(), str(c + 1)) for c in pane.channels]
            place = next((n for n, own in enumerate(names) if clip.channel.casefold() in own), None)
            if place is None and pane.kind != "waveform":
                return []
        if pane.kind == "spectrogram":
            return [sound.band_of(clip, state.rate_hz / 2)]
        return [None if place is None or len(pane.channels) == 1 else (place - 0.5, place + 0.5)]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._resized.start()
        return False

    def _pixels(self) -> tuple[int, int]:
        """The size of a spectrogram, rounded down so that the screen drops no row or column."""
        width, height = self.width() - 150.0, self.height() / 2 / len(self._state.channels)
        for pane, panel in zip(self.panes, self.view.panels, strict=False):
            rect = panel.frame().rect
            width = rect.width
            if pane.kind in ("spectrogram", "lanes") and self._shows_channels():
                height = rect.height / len(pane.channels)
                break
        return max(int(width), 200), max(int(height * self.devicePixelRatioF()), 8)

    def _shows_channels(self) -> bool:
        return self.picture is not None and self.picture.view.channels == self._state.channels

    def _make_panes(self) -> None:
        picture, state, display = self.picture, self._state, self._state.display
        self.panes, self._display = [], display
        if picture is None:
            return
        others_px = _AXES_PX + _STRIP_PX * (len(self._curves) + len(self._more))
        lines = (self.view.canvas.height() - others_px) / self.fontMetrics().height()
        self.panes = panes_of(picture, state.frequency_axis, display, self.tops_db, lines)
        self.panes += [curve_pane(plot) for plot in self._curves]
        self.panes += self._more

    def _draw(self) -> None:
        self._soon.stop()
        opened = self._state.opened
        if opened is None or not self.panes:
            return
        self._blank.stop()
        regions = self.regions_in_view()
        start_s, end_s = self._state.time_s
        events = [each for each in self._events if each.x[0] <= end_s and each.x[1] >= start_s]
        notes = [PROVISIONAL] if self.picture and self.picture.provisional else []
        if len(regions) + len(events) > MOST_SPANS:
            notes.append(f"Zoom in to see {len(regions) + len(events):,} labels and events")
            regions, events = [], []
        crowd: list[Span] = []
        if is_crowd(len(regions) + len(events), self.width()):
            crowd, regions, events = [*map(self._span_of, regions), *events], [], []
        plots = [
            self._dressed(index, self._spans(index, regions, events), notes if index == 0 else [])
            for index in range(len(self.panes))
        ]
        if crowd:
            plots[0] = replace(plots[0], marks=[*plots[0].marks, *ticks(crowd, plots[0])])
        heights = [pane.height for pane in self.panes]
        self.view.set_figure(Figure(opened.clip.path.name, plots, link_x=True, row_heights=heights))
        self.view.origin = origin_of(
            spectrogram if self._display.spectrogram else waveform,
            clip=replace(self._state.whole(), start_s=start_s, end_s=end_s),
            model=self._model,
            **self._settings(),
        )
        self._adopt_panels()

    def _settings(self) -> dict[str, Any]:
        """Those that a report cites, which are the spectrogram's."""
        shown = self._display
        names = ("fft_size", "above_background", "scale", "top_db") if shown.spectrogram else ()
        return {name: getattr(shown, name) for name in names}

    def _span_of(self, region: Clip) -> Span:
        time_s = span_s(region, self._state.duration_s)
        return Span(time_s, None, region.label or region.column(MARK), region.label or Role.MUTED)

    def _spans(self, index: int, regions: Sequence[Clip], events: Sequence[Span]) -> list[Span]:
        state, pane = self._state, self.panes[index]
        spans = [
            replace(self._span_of(each), y=y)
            for each in regions
            for y in self.heights_of(each, pane)
        ]
        is_band = pane.kind == "spectrogram"
        room_s = _EVENT_ROOM * (state.time_s[1] - state.time_s[0])
        spans += [
            replace(each, x=(each.x[0] - room_s, each.x[1] + room_s), y=each.y if is_band else None)
            for each in events
        ]
        if pane.kind == "closer":  # which is the selection, and is not to be tinted
            return []
        if self.draft:
            spans.append(
                Span(self.draft.time_s, self.draft.band_hz if is_band else None, "", Role.GOOD)
            )
        elif (chosen := state.selection) and (box := state.box):
            spans += [Span(box.time_s, y, "", Role.GOOD) for y in self.heights_of(chosen, pane)]
        return [replace(each, label="") for each in spans] if index else spans

    def _dressed(self, index: int, spans: Sequence[Span], notes: Sequence[str]) -> Plot:
        """A pane's plot in the present range. Its name goes inside it, which saves height."""
        state, pane = self._state, self.panes[index]
        plot, (start_s, end_s) = pane.plot, state.time_s
        y = self._with_room_for_names(pane) if pane.kind == "waveform" else plot.y
        y = replace(y, limits=self._heights.get(index, y.limits))
        if pane.kind == "spectrogram":
            y = replace(plot.y, limits=state.frequency_axis.limits)
        is_low = bool(y.unit) and self._share(pane) * self.height() < _NAMED_PX
        y = replace(y, label="") if is_low else y
        marks: list[Mark] = [*plot.marks, *spans]
        if pane.kind == "curve" or y.limits is None:
            return Plot(
                heading(plot.y) if is_low else "", sound.time_axis(start_s, end_s), y, marks
            )
        top, bottom = y.limits if y.inverted else y.limits[::-1]
        if pane.kind in ("signal", "closer"):
            marks.append(Text(start_s, top, plot.title))
        elif plot.title and state.opened and plot.title not in _only_name(state.opened):
            # A waveform's top is for the names of labels and events.
            marks.append(Text(start_s, top if pane.kind == "spectrogram" else bottom, plot.title))
        if notes:
            marks.append(Text(end_s, bottom, ". ".join(notes), Role.WARNING, "right"))
        return Plot("", sound.time_axis(start_s, end_s), y, marks)

    def _with_room_for_names(self, pane: Pane) -> Axis:
        """A waveform's axis, longer at the top if there are labels or events to name there."""
        axis = pane.plot.y
        if axis.limits is None or not (self._events or self._state.regions):
            return axis
        line_px = self.fontMetrics().height()
        height_px = self._share(pane) * (self.view.canvas.height() - _AXES_PX)
        name_px = name_rows(height_px, line_px) * line_px + 4
        low, high = axis.limits
        more = (high - low) * name_px / max(height_px - name_px, name_px)
        return replace(axis, limits=(low - more, high) if axis.inverted else (low, high + more))

    def _share(self, pane: Pane) -> float:
        return pane.height / sum(each.height for each in self.panes)

    def _adopt_panels(self) -> None:
        self.view.canvas.finish()
        panels = self.view.panels
        self._cursors = {panel: line for panel, line in self._cursors.items() if panel in panels}
        for panel in panels:
            if panel not in self._cursors:
                line = self._cursors[panel] = pg.InfiniteLine(pen=pen(CURSOR_INK, 2))
                line.setZValue(10)
                panel.view_box.addItem(line, ignoreBounds=True)
                panel.view_box.setMouseEnabled(x=True, y=False)
                panel.installEventFilter(self)
                self.panel_added.emit(panel)
                self._show_cursor()

    def _show_cursor(self) -> None:
        state, player = self._state, self._state.player
        here = state.opened and player.cued and player.cued.path == state.opened.clip.path
        shown = bool(here) or player.on_reference
        before_s = next((line.value() for line in self._cursors.values()), 0.0)
        for line in self._cursors.values():
            line.setVisible(shown)
            line.setValue(player.position_s)
        self.overview.set_cursor(player.position_s if shown else None)
        # The view turns the page as the cursor runs off it, but not once the user has left it.
        start_s, end_s = state.time_s
        ran_off = shown and player.is_playing and start_s <= before_s <= end_s < player.position_s
        if (
            ran_off
            and not player.loop
            and end_s - start_s > _SHORTEST_PAGE_S * player.listening.speed
        ):
            state.show_time(player.position_s, player.position_s + end_s - start_s)

    def _follow_user(self, index: int, time_s: Range, y: Range) -> None:
        start_s, end_s = self._state.time_s
        if not self.panes:
            return
        if not np.allclose(time_s, (start_s, end_s), rtol=0, atol=1e-6 * (end_s - start_s)):
            self._state.show_time(*time_s)
        elif self.panes[index].kind == "spectrogram":
            self._state.show_band(y)
        else:
            self._heights[index] = y

    def _read_lane(self, index: int, _: float, y: float) -> None:
        """Add the frequency to the read-out where the axis shows only channels."""
        if self.picture and index < len(self.panes) and self.panes[index].kind == "lanes":
            edges_hz = self.picture.view.row_edges_hz
            hz = np.interp((y + 0.5) % 1, np.linspace(0, 1, len(edges_hz)), edges_hz)
            self.view.readout.setText(f"{self.view.readout.text()}    Frequency: {hz:.0f} Hz")

    def _follow_state(self) -> None:
        self.ask()
        if self._state.display != self._display:
            self._make_panes()
        self.redraw()

    def _show_all(self) -> None:
        self._heights.clear()
        self._state.show_all()

    def _forget(self) -> None:
        self.picture, self.panes, self._wanted = None, [], (None, None)
        self.tops_db.clear()
        self._blank.start()

    def _clear(self) -> None:
        self.view.set_figure(None)
        self._cursors.clear()


def _only_name(opened: Opened) -> Sequence[str]:
    """The name of a lone channel, which need not be written on its plots."""
    return [opened.channels[0].name] if len(opened.info.channel_names) == 1 else []
