"""The Events tab of Inspect: find events, then review them from the keyboard."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QItemSelection, Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from workbench.api.inputs import origin_of
from workbench.api.scan import find_similar
from workbench.api.scan import scan as scanning
from workbench.core.clip import Clip
from workbench.core.speeds import at_speeds
from workbench.core.table import Column, Table
from workbench.drawing.spec import Role, Span
from workbench.engine.recognition.recipe import method_of
from workbench.engine.scan.result import SPEECH, Match, Scan
from workbench.engine.scan.review import Decision
from workbench.engine.signals.result import Signals
from workbench.engine.signals.spans import speeds_in
from workbench.gui.pages.events.review import REJECTED, Review
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.theme import icon
from workbench.gui.widgets import forms
from workbench.gui.widgets.actions import bind
from workbench.gui.widgets.completion import completions
from workbench.gui.widgets.fields import fields_of
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.message_bar import MessageBar
from workbench.gui.widgets.remembered import Remembered
from workbench.gui.widgets.table_view import TableView
from workbench.plots.events import events_plot, events_table, matches_table
from workbench.project.library import whole_file
from workbench.project.model_file import Model
from workbench.project.result import Origin

_REVIEW = Column("Review", tip="A labelled event is in the library, and trains as a file does")
_KEYS = "N next, Enter play, A accept, L label, G label group, R reject, U undo."
_STALE = "The current model has not named them."
_ABOUT = "Find Events lists the sounds that stand out from this recording's background."


class EventsPanel(QWidget):
    """Shows the current recording's events, or the sounds that a search found."""

    spans_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._review = session, Review(session)
        self.spans: list[Span] = []  # the events that await a decision
        self.scan: Scan | None = None
        self.matches: Sequence[Match] | None = None
        self._recording: Clip | None = None
        self._signals: Signals | None = None
        self._searched_label, self._searched = "", Origin()
        self._base: Table | None = None
        self._clips: list[Clip] = []
        self._decisions: list[Decision] = []
        self._quiet = False  # the selection is being put back, not moved by the user
        self.messages = MessageBar()  # of the last search only
        self.table = TableView(session)
        self.table.for_output = self._reviewed_table
        self.table.opens_clips = False
        self.table.spare = (
            "Closest",
            "End (s)",
            "High (Hz)",
            "Low (Hz)",
            "Channel",
            "Character",
            "Group",
        )
        self.table.room_for = {_REVIEW.heading: "n" * 10}
        self.table.row_selected.connect(self._show_row)
        self.table.clip_activated.connect(session.play)
        layout = tight_column(self, 0)
        layout.addLayout(self._make_controls())
        layout.addWidget(self.messages)
        layout.addWidget(self.table, 1)
        self._bind_keys()
        Remembered(session, "Events", {"Sensitivity": self.sensitivity}, self)
        session.clip_opened.connect(self._follow_recording)
        session.project_changed.connect(self._forget)
        session.files_changed.connect(self._forget)  # scans are kept by their file's content
        session.library_changed.connect(self._follow_decisions)
        session.document_changed.connect(self._follow_document)
        session.model_changed.connect(self._show)
        session.region_changed.connect(self._update_controls)
        self._forget()

    def _make_controls(self) -> QHBoxLayout:
        tip = "Search every channel of this recording. The current model names what is found."
        self.find_button = forms.button("Find Events", self.find_events, "", tip, True)
        field = fields_of(scanning.parameters)["sensitivity"]
        self.sensitivity = field.widget
        self.sensitivity.setMinimumContentsLength(13)
        self.sensitivity.setMinimumWidth(80)  # a small screen squeezes the row, and does not scroll
        self.sensitivity.setAccessibleName(field.caption)
        self.sensitivity.setToolTip(field.help)
        tip = "Search every recording of the project for sounds like the selection (M)"
        self.more_button = forms.button("More Like This", self.find_more, "magnify-plus", tip)
        self.back_button = forms.button("Back to Events", self._leave_matches, "arrow-left")
        self.name = QLineEdit(placeholderText="Label (L, then Enter)", maxLength=200)
        self.name.setAccessibleName("Label")
        self._names = completions(self.name)
        self.name.returnPressed.connect(self._store_label)
        row = QHBoxLayout()
        row.setContentsMargins(6, 4, 6, 2)
        row.setSpacing(6)
        for widget in (self.find_button, self.sensitivity, self.back_button, self.more_button):
            row.addWidget(widget)
        row.addWidget(self.name, 1)
        return row

    def _bind_keys(self) -> None:
        view, toolbar = self.table.view, self.table.toolbar
        self._tools = [
            bind(view, "Play the next event", "N", lambda: self.step(1), "skip-next-outline"),
            bind(view, "Accept its name", "A", self.accept, "check"),
            bind(view, "Label", "L F2", self.relabel, "tag-outline"),
            bind(view, "Label its whole group", "G", self.label_group, "tag-multiple-outline"),
            bind(view, "Reject", "R Del Backspace", self.reject, "close"),
        ]
        first = toolbar.actions()[0]
        toolbar.insertActions(first, self._tools)
        toolbar.insertSeparator(first)
        bind(view, "Play the previous event", "P", lambda: self.step(-1))
        bind(view, "Undo", "U", self.session.undo_stack.undo)
        bind(view, "Find more like this", "M", self.find_more)
        bind(self.name, "Leave", "Esc", view.setFocus)
        self._plot = toolbar.addAction("Add a plot of the events to the report", self._report)
        self._plot.setIcon(icon("chart-scatter-plot"))

    # Finding

    def find_events(self) -> None:
        """Scan the current recording, name its events and group the rest."""
        if self._recording:
            given = self._holder(self._recording), self._namer()
            sensitivity = self.sensitivity.value()
            work = Call(scanning.run, *given, sensitivity=sensitivity, group=True, must_name=False)
            self._run(work, self._found)

    def find_more(self) -> None:
        """Search the project for sounds like the selection."""
        session = self.session
        if example := session.region:
            label = example.label or self._review.decisions([example])[0].label
            recordings = session.readable(session.recordings)
            given = {"sensitivity": self.sensitivity.value(), "model": session.model}
            work = Call(find_similar.run, example, recordings, **given)
            self._run(
                work, lambda found: self._matched(found, label, replace(found.origin, view=""))
            )

    def _namer(self) -> Model | None:
        model = self.session.model
        return None if model is None or method_of(model).gives_verdicts else model

    def _run(self, work: Call, on_done: Callable[[Any], None]) -> None:
        self.messages.clear()
        self.session.jobs.run(
            work, on_done, title="Finding events", key=self, on_warning=self.messages.post
        )

    def _found(self, scan: Scan) -> None:
        self._review.store(scan)
        if self._recording and scan.clip.path == self._recording.path:
            self.scan, self.matches = scan, None
            self._show()
            self.table.view.setFocus()

    def _matched(self, matches: Sequence[Match], label: str, origin: Origin) -> None:
        self.matches, self._searched_label, self._searched = matches, label, origin
        self._show()
        self.table.view.setFocus()

    def _leave_matches(self) -> None:
        self.matches = None
        self._show()

    def _report(self) -> None:
        if scan := self.scan:
            reviewed = self._review.of(scan.clip.path).applied(scan)
            self.session.add_to_report(events_plot(reviewed), self._origin(scan))

    def _origin(self, scan: Scan) -> Origin:
        """A scan that the project kept has none of its own, and may be of an earlier model."""
        model = self.session.model
        model = model if model and model.name == scan.model else None
        given = {"sensitivity": scan.sensitivity, "group": True, "must_name": False}
        analysis = scanning if model or not scan.model else None
        origin = origin_of(analysis, file=scan.clip, model=model, **given)
        return scan.origin if scan.origin.data and scan.model else replace(origin, model=scan.model)

    def _reviewed_table(self, shown: Table) -> Table:
        """What is saved or added to the report is what the review has left."""
        order = self.table.model.order.tolist()
        if self.matches is None and (scan := self.scan):
            scan = replace(scan, events=tuple(scan.events[row] for row in order))
            return events_table(self._review.of(scan.clip.path).applied(scan))
        decisions = [self._decisions[row] for row in order]
        kept = [at for at, each in enumerate(decisions) if each.label or not each.rejected]
        sounds = self._base.clips if self._base else ()
        rows, clips = [shown.rows[at] for at in kept], [sounds[order[at]] for at in kept]
        return replace(shown, rows=rows, clips=clips, note="")

    # Reviewing

    def step(self, by: int) -> None:
        """Go to the next or previous row as sorted, and play it."""
        order, rows = self.table.model.order.tolist(), self.table.selected_rows()
        place = order.index(rows[-1 if by > 0 else 0]) + by if rows else 0
        if 0 <= place < len(order):
            self._go(order[place])

    def accept(self) -> None:
        """Store the chosen rows under their suggested names, or ask for one."""
        rows = self.table.selected_rows()
        labels = [self._decisions[row].label or self._suggestion(row) for row in rows]
        if all(labels):
            self._decide(rows, lambda clips: self._review.accept(clips, labels))
        else:
            self.relabel()

    def reject(self) -> None:
        self._decide(self.table.selected_rows(), self._review.reject)

    def relabel(self) -> None:
        """Ask for the chosen rows' label. The last one stays in the box, so Enter repeats it."""
        if self.table.selected_rows():
            self._names.setStringList(self.session.class_names)
            self.name.setFocus()
            self.name.selectAll()

    def label_group(self) -> None:
        """Add the undecided rest of the chosen events' groups to the selection, then ask."""
        events = self.scan.events if self.scan and self.matches is None else ()
        groups = {events[row].group for row in self.table.selected_rows() if events} - {None}
        model, chosen = self.table.model, self.table.view.selectionModel()
        more = QItemSelection()
        for place, row in enumerate(model.order.tolist() if groups else ()):
            if events[row].group in groups and not self._decisions[row].text:
                more.select(model.index(place, 0), model.index(place, model.columnCount() - 1))
        chosen.select(more, chosen.SelectionFlag.Select)
        self.relabel()

    def _store_label(self) -> None:
        if label := self.session.class_for(self.name.text()):
            self.table.view.setFocus()
            rows = self.table.selected_rows()
            self._decide(rows, lambda clips: self._review.accept(clips, [label] * len(clips)))

    def _suggestion(self, row: int) -> str:
        if self.matches is not None:
            return self._searched_label
        return (self.scan.events[row].label or "") if self.scan else ""

    def _decide(self, rows: Sequence[int], decide: Callable[[list[Clip]], Any]) -> None:
        """Apply a decision, then play the next row that has none."""
        if rows and decide([self._clips[row] for row in rows]) is not False:
            order = self.table.model.order.tolist()
            later = order[order.index(rows[0]) :]
            waiting = [row for row in later if not self._decisions[row].text]
            if waiting:
                self._go(waiting[0])

    def _go(self, row: int) -> None:
        self.table.view.clearSelection()
        self.table.select_row(row)
        self.session.play(self._clips[row])

    def _show_row(self, row: int) -> None:
        if not self._quiet:
            # The recording may have been calibrated since it was scanned.
            holder = self._holder(self._clips[row])
            clip = replace(self._clips[row].read_like(holder), signals=holder.signals)
            self.session.set_current_clip(clip)
            self.session.set_region(clip)

    # Following the session

    def _holder(self, clip: Clip) -> Clip:
        return self.session.library.first_of(clip.path) or whole_file(clip)

    def _forget(self) -> None:
        self._recording = self.scan = self.matches = None
        self._show()
        self._follow_recording()

    def _follow_recording(self) -> None:
        clip = self.session.current_clip
        if clip and not (self._recording and self._recording.path == clip.path):
            self.messages.clear()
            self._recording = self._holder(clip)
            self.scan = self._review.load(self._recording)
            if self.matches is None:
                self._show()
            else:
                self._mark_events()

    def _follow_document(self, name: str) -> None:
        if name.startswith(REJECTED):
            self._follow_decisions()

    def _follow_decisions(self) -> None:
        before, rows = self._decisions, self.table.selected_rows()
        self._decisions = self._review.decisions(self._clips)
        pairs = enumerate(zip(before, self._decisions, strict=True))
        if changed := [row for row, (old, new) in pairs if old.text != new.text]:
            scroll = self.table.view.verticalScrollBar().value()
            self._fill()
            self.table.view.doItemsLayout()
            self.table.view.verticalScrollBar().setValue(scroll)
            # After Undo, the review goes back to the event that it changed.
            self._quiet = bool({*rows} & {*changed}) or not self.table.view.hasFocus()
            self.table.select_row(changed[0])
            self._quiet = False

    def set_signals(self, signals: Signals | None) -> None:
        """Take the events' rpm and road speed from these. The review stays where it is."""
        self._signals, rows = signals, self.table.selected_rows()
        if self.scan and self.matches is None and self._at_speeds(self.scan) != self.scan:
            self._quiet = True
            self._show()
            for row in rows[:1]:
                self.table.select_row(row)
            self._quiet = False

    def _at_speeds(self, scan: Scan) -> Scan:
        """The scan with the signals as they are now, which may not be as when it was made."""
        signals, holder = self._signals, self._holder(scan.clip)
        if signals is None or signals.path != scan.clip.path:
            signals = Signals(scan.clip.path, 0.0)
        spans = [e.start_s for e in scan.events], [e.end_s for e in scan.events]
        events = at_speeds(scan.events, *speeds_in(signals, *spans))
        return replace(scan, clip=replace(scan.clip, signals=holder.signals), events=tuple(events))

    def _show(self) -> None:
        self.scan = self.scan and self._at_speeds(self.scan)
        if self.matches is not None:
            self._base, self.table.origin = matches_table(self.matches), self._searched
        elif self.scan:
            self._base, self.table.origin = events_table(self.scan), self._origin(self.scan)
        else:
            self._base = None
        events = self.scan.events if self.scan else ()
        self._clips = [each.clip for each in (events if self.matches is None else self.matches)]
        self._decisions = self._review.decisions(self._clips)
        self._fill()

    def _fill(self) -> None:
        table = Table("", (), (), note=_ABOUT)
        if base := self._base:
            namer = self._namer() if self.matches is None else None
            is_stale = self.scan and namer and self.scan.model != namer.name
            hints = ([_STALE, _KEYS] if is_stale else [_KEYS]) if base.rows else []
            table = replace(
                base,
                columns=[_REVIEW, *base.columns],
                rows=[(d.text, *row) for d, row in zip(self._decisions, base.rows, strict=True)],
                clips=self._clips,  # speech plays here, though not in a report
                note=" ".join([base.note, *hints]),
            )
        self.table.set_table(table)
        self._mark_events()

    def _mark_events(self) -> None:
        events = self.scan.events if self.scan else ()
        own = self._decisions
        if self.matches is not None:
            own = self._review.decisions([event.clip for event in events])
        self.spans = [
            Span(
                (event.start_s, event.end_s),
                (event.low_hz, event.high_hz),
                f"{event.label}?" if event.label else event.plain_name,
                event.label or (Role.MUTED if event.kind == SPEECH else Role.WARNING),
            )
            for event, decision in zip(events, own, strict=True)
            if not decision.text
        ]
        self.spans_changed.emit()
        self._update_controls()

    def _update_controls(self) -> None:
        searching = self.matches is not None
        for widget in (self.find_button, self.sensitivity):
            widget.setVisible(not searching)
        self.back_button.setVisible(searching)
        self.find_button.setEnabled(self._recording is not None)
        self.more_button.setEnabled(self.session.region is not None)
        self._plot.setEnabled(bool(self.scan and self.scan.events))
        self.name.setEnabled(bool(self._decisions))
        for tool in self._tools:
            tool.setEnabled(bool(self._decisions))
