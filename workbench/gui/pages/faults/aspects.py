"""The tabs under the list: where the chosen fault is, when, how bad, and what became of it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from workbench.core.table import Column, Table
from workbench.core.wording import capital
from workbench.engine.faults.examples import Examples, example_clip, examples_of
from workbench.engine.faults.place import Location
from workbench.engine.faults.result import Comparison, Fault, Occurrence
from workbench.engine.faults.severity import RULE
from workbench.engine.faults.wording import how_bad
from workbench.gui.pages.faults.card import play, sound_of
from workbench.gui.pages.faults.jobs import Listed, Row
from workbench.gui.pages.faults.sensors import SensorsTab
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.actions import bind
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView
from workbench.plots import fault_detail, fault_verdicts
from workbench.plots.faults import (
    occurrences_table,
    signal_axis,
    timeline_figure,
)

_TIME = "Over time"


class Aspects(QTabWidget):
    """Only the tab in view is drawn."""

    def __init__(self, session: Session) -> None:
        super().__init__(documentMode=True)
        self._session = session
        self._listed: Listed | None = None
        self._row: Row | None = None
        self.places, self.when, self.sound, self.evidence = (FigureView(session) for _ in range(4))
        self.readings, self.events, self.event_readings = (TableView(session) for _ in range(3))
        self.places.opens_clips = self.events.opens_clips = False
        self.readings.spare = self.event_readings.spare = ("Unit", "Level", "Coherence")
        self.events.spare = ("Loudness (sone)", "End (s)", "rpm")
        self.events.for_output = self._without_talk
        self.against = forms.Choice()
        self.against.changed.connect(self._draw_when)
        self.when.add_control(self.against, "What to set the fault against")
        self.severity, self.verdict = forms.label(), forms.label()
        self.sensors = SensorsTab(session)
        self._drawers = []
        for name, tab, draw in (
            ("Where", _beside(self.places, self.readings), self._draw_where),
            ("When", self.when, self._draw_when),
            ("How bad", _under(self.severity, self.sound), self._draw_severity),
            ("Events", _beside(self.events, self.event_readings), self._draw_events),
            ("Before and after", _under(self.verdict, self.evidence), self._draw_verdict),
            ("Place sensors", self.sensors, lambda: None),
        ):
            self.addTab(tab, name)
            self._drawers.append(draw)
        self.currentChanged.connect(self._draw)
        self._bind_events()

    def show_row(self, listed: Listed | None, row: Row | None) -> None:
        if listed and listed is not self._listed:
            with QSignalBlocker(self):
                self._offer_tabs(listed)
        self._listed, self._row = listed, row
        dependences = row.heard.dependences if row else ()
        signals = {f"Against {signal_axis(d.signal, '').label.lower()}": d for d in dependences}
        told = row and fault_detail.telling(row.heard)
        with QSignalBlocker(self.against):
            self.against.set_options({text: d.signal for text, d in signals.items()} | {_TIME: ""})
            self.against.set_value(told.signal if told else "")
        self._draw()

    def chosen_events(self) -> list[Occurrence]:
        """Those that are selected, if their table is in view."""
        if self._row is None or not self.events.isVisible():
            return []
        return [self._row.fault.occurrences[at] for at in self.events.selected_rows()]

    def _offer_tabs(self, listed: Listed) -> None:
        """One sensor tells no place, and one side no verdict."""
        has_places = len(listed.found.sensors) > 1
        offered = {"Where": has_places, "Place sensors": has_places}
        offered["Before and after"] = isinstance(listed.result, Comparison)
        for at in range(self.count()):
            self.setTabVisible(at, offered.get(self.tabText(at), True))

    def _bind_events(self) -> None:
        view, toolbar = self.events.view, self.events.toolbar
        tools = [
            bind(
                view, "Play without the road noise", "F", partial(self._play, True), "play-outline"
            ),
            bind(view, "Open in Inspect", "I", self._inspect, "waveform"),
        ]
        toolbar.insertActions(toolbar.actions()[0], tools)
        self.events.row_selected.connect(self._draw_event)
        self.events.clip_activated.connect(lambda: self._play(False))
        view.doubleClicked.connect(self._inspect)

    def _play(self, is_alone: bool) -> None:
        if self._row and (events := self.chosen_events()):
            play(self._session, events[0], self._row.fault, is_alone)

    def _inspect(self) -> None:
        if self._row and (events := self.chosen_events()):
            clip = sound_of(events[0], self._row.fault)
            holder = self._session.library.first_of(clip.path)
            self._session.open_clip(clip.read_like(holder) if holder else clip)

    def _without_talk(self, shown: Table) -> Table:
        """Every event plays here, but a report takes only the sounds that others may hear."""
        assert self._row
        fault, order = self._row.fault, self.events.model.order.tolist()
        clips = [example_clip(fault.occurrences[at], fault.channel) for at in order]
        return replace(shown, clips=clips)

    def _draw(self) -> None:
        self._drawers[self.currentIndex()]()

    def _draw_where(self) -> None:
        places = self._listed.places if self._listed else {}
        self.places.set_figure(places.get(self._row.number if self._row else 0, places.get(0)))
        if (row := self._row) is None or (place := row.fault.location) is None:
            self.readings.set_table(None)
            return
        self.readings.set_table(replace(_readings(row.heard), title="Sensors", note=place.sentence))

    def _draw_when(self) -> None:
        listed, row = self._listed, self._row
        if listed and row and (signal := self.against.value()):
            figure = fault_detail.when_figure(row.heard, row.number, signal)
            own = next(each for each in row.heard.dependences if each.signal == signal)
            said = capital(own.phrase) or "Chance explains how it varies with this"
            self.when.set_figure(replace(figure, note=f"{said}. {figure.note}"))
        elif listed:
            lanes = [(each.number, each.fault) for each in listed.rows]
            self.when.set_figure(timeline_figure(listed.found, lanes))

    def _draw_severity(self) -> None:
        row = self._row
        self.severity.setText(how_bad(row.heard) if row else "")
        self.sound.set_figure(None)
        self.sound.canvas.set_hint("")
        self._session.jobs.drop(self.sound)
        if row:
            self._session.jobs.run(
                Call(examples_of, row.heard),
                partial(self._show_sound, row.number),
                key=self.sound,
                quick=True,
                on_error=self.sound.canvas.set_hint,
            )

    def _show_sound(self, number: int, examples: Examples | None) -> None:
        if examples:
            self.sound.set_figure(replace(fault_detail.sound_figure(examples, number), note=RULE))
        else:
            self.sound.canvas.set_hint("There is no example of it without talk.")

    def _draw_events(self) -> None:
        self.event_readings.set_table(None)
        self.events.set_table(_events_table(self._row) if self._row else None)
        if self._row:
            self._draw_event(0)

    def _draw_event(self, at: int) -> None:
        if self._row:
            event = self._row.fault.occurrences[at]
            alone = replace(self._row.fault, location=Location(event.heard.readings))
            title = f"At {event.event.start_s:.2f} s"
            self.event_readings.set_table(replace(_readings(alone), title=title))

    def _draw_verdict(self) -> None:
        compared, row = self._listed and self._listed.result, self._row
        if not isinstance(compared, Comparison):
            return
        figure, said = None, "What is set apart has no verdict."
        if row and (verdict := row.verdict):
            figure = fault_verdicts.evidence_figure(compared, verdict, row.number)
            said = f"{capital(verdict.verdict)}. {verdict.evidence} {verdict.advice}"
        self.verdict.setText(said.strip())
        self.evidence.set_figure(figure or fault_verdicts.verdicts_figure(compared))


def _readings(fault: Fault) -> Table:
    return fault_detail.sensors_table([(0, fault)])


def _events_table(row: Row) -> Table:
    """Each event, with the sensor that it reaches first."""
    fault, table = row.fault, occurrences_table([(row.number, row.fault)])
    is_one_drive = len({each.drive.key for each in fault.occurrences}) == 1 and not row.verdict
    table = table.only(range(2 + is_one_drive, len(table.columns)))
    firsts = [
        next((each.sensor for each in event.heard.readings if each.arrival_ms == 0), None)
        for event in fault.occurrences
    ]
    events = Table(
        "Events",
        [*table.columns, Column("First at", tip="The sensor that it reaches first")],
        [(*cells, first) for cells, first in zip(table.rows, firsts, strict=True)],
        [
            clip or each.event.clip
            for clip, each in zip(table.clips, fault.occurrences, strict=True)
        ],
        "Click an event to hear it. Double-click to open it in Inspect.",
    )
    has_several = any(each.heard.readings[1:] for each in fault.occurrences)
    return events.only(range(len(table.columns) + has_several))


def _beside(left: QWidget, right: QWidget) -> QSplitter:
    splitter = QSplitter(childrenCollapsible=False)
    splitter.addWidget(left)
    splitter.addWidget(right)
    splitter.setSizes([1180, 820])
    return splitter


def _under(text: QWidget, figure: QWidget) -> QWidget:
    holder = QWidget()
    column = tight_column(holder, 0)
    text.setContentsMargins(6, 6, 6, 2)
    column.addWidget(text)
    column.addWidget(figure, 1)
    return holder
