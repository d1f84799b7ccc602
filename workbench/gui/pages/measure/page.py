"""The Measure page: a table of every sensor's figures, and plots of the chosen rows."""

from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from functools import partial
from operator import attrgetter

from PySide6.QtWidgets import QStackedWidget

from workbench.core.clip import DESCRIPTIVE_COLUMNS, Clip
from workbench.core.errors import InputError
from workbench.dsp.meters.loudness import FIELDS
from workbench.dsp.weighting import WEIGHTINGS
from workbench.engine.measure.job import EVERYTHING, USUAL, combined
from workbench.engine.measure.limits import worst_row
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.profile import LimitProfile
from workbench.engine.measure.result import Measurement
from workbench.gui.pages.measure.calibrate import CalibrateDialog, calibration_state
from workbench.gui.pages.measure.profiles import DOCUMENT, ProfilesDialog, stored_profiles
from workbench.gui.pages.measure.readout import Readout
from workbench.gui.pages.page import Call, Empty, Page, needs_recordings
from workbench.gui.state.aside import run_aside
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.notices import EmptyView
from workbench.gui.widgets.plot.view import FigureView
from workbench.plots.measurement import MAX_OVERLAID
from workbench.plots.measurement_tables import SUMMARY, measurement_table, spare_headings
from workbench.plots.measurement_views import VIEWS

_SCOPES = {"Selection": "selection", "Box in Inspect": "region", "Whole library": "library"}
_SOUND = attrgetter(*(each.name for each in fields(Clip) if each.name not in DESCRIPTIVE_COLUMNS))


class MeasurePage(Page):
    """Measures as the selection changes: levels and loudness first, then the slower analyses."""

    uses_labels = False
    uses_selection = True
    icon = "gauge"

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Measure", "Levels, loudness, roughness and tones.")
        self.rows: list[Measurement] = []
        self._request: tuple[Sequence[Clip], str, LimitProfile | None] = ((), "", None)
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
        self.view = add("Plot", choice({view.title: view for view in VIEWS.values()}))
        tip = "A follows the ear at low levels, C at high levels, and Z is flat"
        self.weighting = add("Weighting", choice(WEIGHTINGS), tip)
        tip = "Free: sound from the front. Diffuse: from all sides, as in a cabin"
        self.field = add("Field", choice({name.capitalize(): name for name in FIELDS}), tip)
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
        self.rows, self._request = [], ((), "", None)
        self.readout.show_row(None)
        self._follow_profiles(DOCUMENT)

    def measure(self) -> None:
        """Measure afresh."""
        self._request = (self.clips(), self.field.value(), self.profile.value())
        self.session.jobs.drop(self.figure)
        self.rows, self.has_result = [], False  # the last figures must not pass for these
        self.readout.show_row(None)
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
        self.readout.show_row(worst_row([self.rows[at] for at in chosen]))
        lacking = [at for at in places if not (self.rows[at].details or self.rows[at].error)]
        if view.analyses and lacking:
            work = self._call([self.rows[at].clip for at in lacking], EVERYTHING, judged=False)
            done = partial(self._replace_rows, lacking)
            self.session.jobs.run(work, done, title="Measuring", key=self.figure)
        if view.analyses and (lacking or (self.job and not set(view.analyses) <= set(USUAL))):
            self._say(Empty("Measuring…", icon="timer-sand"))
            return
        rows = [self.rows[at] for at in chosen] if view.analyses else self.rows
        try:
            make = partial(view.draw, rows, self.weighting.value(), self._request[2])
            self.figure.set_figure(self.session.sized(len(rows), make))
        except InputError as error:
            needs_factor = any(not (row.is_calibrated or row.error) for row in rows)
            remedy = (("Calibrate…", self.calibrate),) if needs_factor else ()
            actions = remedy if view.analyses else (("Limits…", self.edit_profiles),)
            self._say(Empty("Nothing to plot", str(error), actions, self.icon))
            return
        self._figures.setCurrentWidget(self.figure)

    def _outdate(self) -> None:
        self._request = ((), *self._request[1:])
        self.schedule_refresh()

    def _say(self, empty: Empty) -> None:
        self.no_figure.set_empty(empty)
        self._figures.setCurrentWidget(self.no_figure)

    def _call(self, clips: Sequence[Clip], analyses: Collection[str], judged: bool = True) -> Call:
        _, field, profile = self._request
        if profile and not judged:
            clips, profile = [profile.filtered(clip) for clip in clips], None
        job = "workbench.api.measurement:measure"
        return Call(job, list(clips), field=field, profile=profile, analyses=analyses)

    def _show_usual(self, rows: list[Measurement]) -> None:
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
        self._fill_table(keep_choice=False)

    def _show_rest(self, rest: list[Measurement]) -> None:
        if len(rest) != len(self.rows):
            self._stop_rest("A recording changed while it was measured. Measure again.")
            return
        self.rows = run_aside(lambda: list(map(combined, self.rows, rest)), self.session.jobs)
        self._stop_rest()

    def _stop_rest(self, error: str = "") -> None:
        self._end(error)
        self._fill_table()

    def _replace_rows(self, places: Sequence[int], rows: list[Measurement]) -> None:
        for at, row in zip(places, rows, strict=True):
            self.rows[at] = replace(row, judgement=self.rows[at].judgement)
        self.draw()

    def _fill_table(self, keep_choice: bool = True) -> None:
        chosen = self.table.selected_rows() if keep_choice else []
        make = partial(measurement_table, self.rows, self.columns.value())
        table = self.session.sized(len(self.rows), make)
        self.table.spare = spare_headings(table) if self.columns.value() == SUMMARY else ()
        self.table.set_table(table)
        if chosen:
            self.table.select_row(chosen[0])
        self.draw()

    def _show_calibration(self) -> None:
        session, clips = self.session, self.clips()
        state = session.sized(len(clips) // 20, lambda: calibration_state(session, clips))
        self.calibration.setText(state)

    def _follow_profiles(self, name: str) -> None:
        if name == DOCUMENT:
            named = {profile.name: profile for profile in stored_profiles(self.session)}
            before = self.profile.currentText()
            self.profile.set_options({"None": None} | named)
            self.profile.set_value(named.get(before))
