"""The Measure page: a table of every sensor's figures, and plots of the chosen rows."""

from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from functools import partial
from operator import attrgetter
from typing import Any

from PySide6.QtWidgets import QStackedWidget

from workbench.api.inputs import origin_of
from workbench.api.measurement import measure
from workbench.core.clip import DESCRIPTIVE_COLUMNS, Clip
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.dsp.meters.loudness import Field
from workbench.engine.measure.job import EVERYTHING, USUAL, combined
from workbench.engine.measure.limits import Measurements, worst_row
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.profile import LimitProfile
from workbench.engine.measure.result import Measurement
from workbench.gui.pages.measure.calibrate import CalibrateDialog, calibration_state
from workbench.gui.pages.measure.profiles import DOCUMENT, ProfilesDialog, stored_profiles
from workbench.gui.pages.measure.readout import Readout
from workbench.gui.pages.page import Call, Empty, Page, needs_recordings
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.fields import fields_of
from workbench.gui.widgets.notices import EmptyView
from workbench.gui.widgets.plot.view import FigureView
from workbench.plots.measurement import MAX_OVERLAID
from workbench.plots.measurement_tables import SUMMARY, spare_headings
from workbench.project.result import Origin

_SCOPES = {"Selection": "selection", "Box in Inspect": "region", "Whole library": "library"}
_MEASURING = Empty("Measuring…", icon="timer-sand")
_SOUND = attrgetter(*(each.name for each in fields(Clip) if each.name not in DESCRIPTIVE_COLUMNS))


class MeasurePage(Page):
    """Measures as the selection changes: levels and loudness first, then the slower analyses."""

    uses_labels = False
    uses_selection = True
    icon = "gauge"

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Measure", "Levels, loudness, roughness and tones.")
        self.rows: list[Measurement] = []
        self._request: tuple[Sequence[Clip], Field, LimitProfile | None] = ((), "free", None)
        self.figure, self.no_figure = FigureView(session), EmptyView()
        self._figures = self.add_main(QStackedWidget(), 2)
        self._figures.addWidget(self.figure)
        self._figures.addWidget(self.no_figure)
        self.table = self.add_table(1)
        self.table.opens_clips = False
        self.table.clip_activated.connect(session.play)
        self.table.view.selectionModel().selectionChanged.connect(self.draw)
        self._add_controls()
        self.add_run_button("Measure", self.measure)
        self.readout = self.add_detail(Readout())
        session.document_changed.connect(self._follow_profiles)
        session.facts_changed.connect(self._show_calibration)
        session.files_changed.connect(self._outdate)
        self._follow_profiles(DOCUMENT)

    def _add_controls(self) -> None:
        add, choice = self.add_setting, forms.Choice
        self.scope = add("Of", choice(_SCOPES), "Each sensor gets a row")
        self.view = add("Plot", choice({view.title: view.name for view in measure.views}))
        declared = fields_of([*measure.options().values(), *measure.parameters])
        self.weighting, self.field = (
            add(each.caption, each.widget, each.help)
            for each in (declared["weighting"], declared["field"])
        )
        tip = "With a profile, everything is measured through its filter"
        self.profile = add("Limits", choice(), tip)
        self.columns = add("Table", choice({"Summary": SUMMARY, "Every metric": tuple(METRICS)}))
        self.calibration = add("", forms.label(role="muted"))
        calibrate = forms.button("Calibrate…", self.calibrate)
        add("", forms.row(calibrate, forms.button("Limits…", self.edit_profiles)))
        for control in (self.scope, self.field, self.profile):
            control.changed.connect(self.schedule_refresh)
        for control in (self.view, self.weighting):
            control.changed.connect(self.draw)
        self.columns.changed.connect(self._fill_table)

    def clips(self) -> Sequence[Clip]:
        """What is to be measured. With nothing selected, it is what Inspect shows."""
        session = self.session
        if self.scope.value() == "region":
            return (session.region,) if session.region else ()
        if self.scope.value() == "library":
            return tuple(session.recordings)
        shown = session.current_clip
        return session.selection or ((shown,) if shown else tuple(session.recordings[:1]))

    def lacks(self) -> Empty | None:
        if self.clips():
            return None
        return needs_recordings(self.session) or Empty(
            "No box is drawn",
            "Drag across the waveform or the spectrogram in Inspect to measure just that part.",
            (("Go to Inspect", lambda: self.session.show_page("Inspect")),),
            "selection-drag",
        )

    def refresh(self) -> None:
        self._show_calibration()
        if profile := self.profile.value():
            self.field.set_value(profile.field)
        self.field.setEnabled(profile is None)
        (measured, *settings), clips = self._request, self.clips()
        # A new label is no reason to measure a whole library again.
        is_same = len(measured) == len(clips) and all(
            old is new or _SOUND(old) == _SOUND(new)
            for old, new in zip(measured, clips, strict=True)
        )
        if not is_same or settings != [self.field.value(), profile]:
            self.measure()

    def reset(self) -> None:
        self.rows, self._request = [], ((), "free", None)
        self.readout.show_row(None)
        self._follow_profiles(DOCUMENT)

    def measure(self) -> None:
        """Measure afresh."""
        self._request = (self.clips(), self.field.value(), self.profile.value())
        for view in (self.figure, self.table):
            self.session.jobs.drop(view)
        self.rows, self.has_result = [], False  # the last figures must not pass for these
        self.readout.show_row(None)
        self.table.set_table(None)
        self._say(_MEASURING)
        self.run(self._call(self._request[0], USUAL), self._show_usual, "Measuring")

    def calibrate(self) -> None:
        """Calibrate what is being measured."""
        CalibrateDialog(self.session, self, self.clips()).open()

    def edit_profiles(self) -> None:
        """Edit the project's limit profiles, and apply the one that was left showing."""
        dialog = ProfilesDialog(self.session, self, self.profile.value())
        dialog.saved.connect(self.profile.set_value)
        dialog.open()

    def draw(self) -> None:
        """Plot the rows that are chosen in the table, or else the first ones."""
        if not self.rows:
            return
        chosen = self.table.selected_rows() or list(range(len(self.rows)))
        view, places = self.view.value(), chosen[:MAX_OVERLAID]
        analyses = measure.views[self.view.currentIndex()].needs["analyses"]
        self.readout.show_row(worst_row([self.rows[at] for at in chosen]))
        lacking = [at for at in places if not (self.rows[at].details or self.rows[at].error)]
        if analyses and lacking:
            more = self._call([self.rows[at].clip for at in lacking], EVERYTHING, judged=False)
            done = partial(self._replace_rows, lacking)
            self.session.jobs.run(more, done, title="Measuring", key=self.figure)
        elif analyses:
            self.session.jobs.drop(self.figure)  # a plot of an earlier choice
        if analyses and (lacking or (self.job and not set(analyses) <= set(USUAL))):
            self._say(_MEASURING)
            return
        rows = [self.rows[at] for at in chosen] if analyses else self.rows
        options = (
            {"weighting": self.weighting.value()} if "weighting" in measure.options(view) else {}
        )
        work = Call(measure.figure, Measurements(rows, self._request[2]), view, **options)
        explain = partial(self._explain, rows if analyses else None)
        clips = [row.clip for row in rows] if len(rows) < len(self.rows) else self._request[0]
        origin = self._origin(clips, analyses=analyses, everything=False)
        show = partial(self._show_figure, replace(origin, view=view, options=options))
        self.session.jobs.run(work, show, key=self.figure, quick=True, on_error=explain)

    def _origin(self, clips: Sequence[Clip], **more: Any) -> Origin:
        _, field, profile = self._request
        origin = origin_of(measure, clips=clips, field=field, profile=profile)
        return replace(origin, arguments={**origin.arguments, **more})  # not for reports to cite

    def _show_figure(self, origin: Origin, figure: Figure) -> None:
        self.figure.origin = origin
        self.figure.set_figure(figure)
        self._figures.setCurrentWidget(self.figure)

    def _explain(self, rows: Sequence[Measurement] | None, cause: str) -> None:
        """Say why these rows have no plot, or with None, why there is none against the limit."""
        needs_factor = any(not (row.is_calibrated or row.error) for row in rows or ())
        remedy = (("Calibrate…", self.calibrate),) if needs_factor else ()
        actions = remedy if rows else (("Limits…", self.edit_profiles),)
        self._say(Empty("Nothing to plot", cause, actions, self.icon))

    def _outdate(self) -> None:
        self._request = ((), *self._request[1:])
        self.schedule_refresh()

    def _say(self, empty: Empty) -> None:
        self.no_figure.set_empty(empty)
        self._figures.setCurrentWidget(self.no_figure)

    def _call(
        self, clips: Sequence[Clip], analyses: Collection[str], judged: bool = True
    ) -> Call[Measurements]:
        _, field, profile = self._request
        if profile and not judged:
            clips, profile = [profile.filtered(clip) for clip in clips], None
        return Call(measure.run, list(clips), field=field, profile=profile, analyses=analyses)

    def _show_usual(self, rows: Measurements) -> None:
        self.rows = rows
        rest = [name for name in EVERYTHING if name not in USUAL]
        self.job = self.session.jobs.run(
            self._call(self._request[0], rest, judged=False),
            self._show_rest,
            title="Measuring roughness and tones",
            key=self,
            on_error=self._stop_rest,
            on_warning=lambda _: None,  # the first pass gave the same ones
            on_cancel=self._stop_rest,
        )
        self.update_state()
        self._fill_table()

    def _show_rest(self, rest: list[Measurement]) -> None:
        if len(rest) != len(self.rows):
            self._stop_rest("A recording changed while it was measured. Measure again.")
            return
        self.rows = list(map(combined, self.rows, rest))
        self._stop_rest()

    def _stop_rest(self, error: str = "") -> None:
        self._end(error)
        self._fill_table()

    def _replace_rows(self, places: Sequence[int], rows: list[Measurement]) -> None:
        for at, row in zip(places, rows, strict=True):
            self.rows[at] = replace(row, judgement=self.rows[at].judgement)
        self.draw()

    def _fill_table(self) -> None:
        rows = Measurements(replace(row, details=None) if row.details else row for row in self.rows)
        work = Call(measure.table, rows, keys=self.columns.value())
        self.fill(self.table, work, self._show_table)

    def _show_table(self, table: Table) -> None:
        chosen, options = self.table.selected_rows(), {"keys": self.columns.value()}
        origin = self._origin(self._request[0], everything=True)
        self.table.origin = replace(origin, view="", options=options)
        self.table.spare = spare_headings(table) if self.columns.value() == SUMMARY else ()
        self.table.set_table(table)
        if chosen:
            self.table.select_row(chosen[0])
        self.draw()

    def _show_calibration(self) -> None:
        self.calibration.setText(calibration_state(self.session, self.clips()))

    def _follow_profiles(self, name: str) -> None:
        if name == DOCUMENT:
            named = {profile.name: profile for profile in stored_profiles(self.session)}
            before = self.profile.currentText()
            self.profile.set_options({"None": None} | named)
            self.profile.set_value(named.get(before))
