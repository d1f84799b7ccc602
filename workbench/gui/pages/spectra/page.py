"""Overlaid spectra, bands, slopes and differences, which follow the library's selection."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from workbench.api.analysis import origin_of_view
from workbench.api.inputs import origin_of
from workbench.api.spectra import difference, difference_of
from workbench.api.spectra import spectra as analysis
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.engine.spectra.groups import Groups, on_like_sensors
from workbench.engine.spectra.history import with_histories
from workbench.engine.spectra.result import Difference, MeanSpectrum, Spectra
from workbench.gui.pages.page import Call, Page
from workbench.gui.pages.spectra import settings as views
from workbench.gui.pages.spectra.overlay import chosen_groups
from workbench.gui.pages.spectra.settings import Settings
from workbench.gui.state.session import Session
from workbench.gui.widgets.fields import values_of
from workbench.plots import slopes
from workbench.plots import spectra as plots
from workbench.project.result import Origin

QUICK_CLIPS = 24
LISTED_ERRORS = 50
SNAP = 0.03  # of its frequency, how far a dropped cursor looks for a peak

Shown = tuple[Figure | None, Table | None]


class SpectraPage(Page):
    """Curves are kept between changes, so that only new ones are worked out."""

    uses_labels = False  # it follows them by itself
    uses_selection = True

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Spectra")
        self.figure, self.table = self.add_figure(3), self.add_table(1)
        self.settings = Settings(self)
        self._groups: Groups = {}
        self._kept: Groups = {}
        self._made: dict[str, tuple[Sequence[Clip], list[MeanSpectrum]]] = {}
        self._analysis: dict[str, Any] = {}
        self._shown_view: tuple[str, object] = ("", None)
        self.settings.analysis_changed.connect(self.schedule_refresh)
        self.settings.display_changed.connect(self._display)
        self.settings.kept.connect(self._keep)
        self.settings.released.connect(self._release)
        self.figure.handle_moved.connect(self._dragged)
        self.figure.handle_released.connect(self._dropped)
        self.figure.background_clicked.connect(self._place_cursor)
        session.facts_changed.connect(self._files_read)
        self._files: dict[Any, Any] = session.facts

    @property
    def spectra(self) -> Spectra:
        """The curves that are ticked."""
        every, settings = Spectra(self._curves()), self.settings
        shown = {
            curve
            for sensor, curves in every.by_sensor.items()
            for curve in curves
            if sensor not in settings.sensors.hidden and curve.group not in settings.curves.hidden
        }
        curves = [curve for curve in every.curves if curve in shown]
        groups = {curve.group: self._made[curve.group][0] for curve in curves}
        sensors = [*Spectra(curves).by_sensor] if settings.sensors.hidden else []
        origin = origin_of(analysis, clips=groups, sensors=sensors, **self._analysis)
        return Spectra(curves, origin=origin)

    def reset(self) -> None:
        self._groups, self._kept, self._made = {}, {}, {}
        self.settings.band_hz = None
        for each in (self.settings.curves, self.settings.sensors):
            each.hidden.clear()
        self._present(None, None)

    def refresh(self) -> None:
        settings = self.settings
        if (wanted := values_of(settings.fields)) != self._analysis:
            self._analysis, self._made = wanted, {}
        settings.release.setEnabled(bool(self._kept))
        self._stop()
        self.messages.clear()
        try:
            chosen = chosen_groups(self.session, settings.overlay.value())
        except InputError as error:
            self._groups = {}
            self._list_curves()
            self.show_error(str(error))
            return
        self._groups = on_like_sensors(_joined(self._kept, chosen))
        self._made = {n: made for n, made in self._made.items() if made[0] == self._groups.get(n)}
        if missing := {
            name: clips for name, clips in self._groups.items() if name not in self._made
        }:
            self._present(None, None, "Working out spectra…")
            self.job = self.session.jobs.run(
                Call(analysis.run, missing, **wanted),
                partial(self._adopt, missing),
                title="Spectra",
                key=self,
                quick=sum(map(len, missing.values())) <= QUICK_CLIPS,
                on_error=lambda text: self._adopt(missing, Spectra([], [text])),  # the rest stay
                on_warning=self.messages.post,
                on_cancel=self._end,
            )
        else:
            self._list_curves()

    def _curves(self) -> list[MeanSpectrum]:
        return [curve for name in self._groups for curve in self._made.get(name, ((), []))[1]]

    def _adopt(self, groups: Groups, found: Spectra) -> None:
        self.job = None
        for name, clips in groups.items():
            self._made[name] = clips, [curve for curve in found.curves if curve.group == name]
        self._list_curves()
        for error in found.errors[:LISTED_ERRORS]:
            self.messages.post(error)

    def _list_curves(self) -> None:
        every = Spectra(self._curves())
        groups = dict.fromkeys(curve.group for curve in every.curves)
        self.settings.list_curves(list(groups), list(every.by_sensor))
        self._display()

    def _display(self) -> None:
        if any(name not in self._made for name in self._groups):
            if self.job is None:  # it was cancelled, or it failed
                self.schedule_refresh()
            return
        self._stop()
        spectra, view = self.spectra, self.settings.view.value()
        if not spectra.curves:
            self._present(None, None, "Choose recordings in the library, or tick a curve.")
        elif view == views.DIFFERENCE:
            self._compare(spectra)
        elif view in (views.SLOPE_OVER_TIME, views.OVERVIEW) and not spectra.has_histories:
            self._present(None, None, "Following the recordings over time…")
            self.run(Call(with_histories, spectra), self._add_histories)
        else:
            self.settings.show_band(spectra.slope_band_hz(self.settings.band_hz))
            name, options = self.settings.shown()
            self._draw(Call(analysis.show, spectra, name, **options))

    def _draw(self, work: Call[Shown]) -> None:
        """Have the worker make a figure and a table."""

        def present(shown: Shown) -> None:
            self.job = None
            self._present(*shown)
            self.cite(origin_of_view(work.function, work.args, work.kwargs) or Origin())

        def refuse(cause: str) -> None:
            """A band that is being dragged may be too narrow for a moment, so its plot stays."""
            is_same = self._shown_view[0] == self.settings.view.value()
            present((self.figure.figure if is_same else None, None))
            self.table.set_table(Table("", (), (), note=cause))

        self.job = self.session.jobs.run(work, present, key=self, quick=True, on_error=refuse)

    def _add_histories(self, found: Spectra) -> None:
        completed = {curve.name: curve for curve in found.curves}
        for _, curves in self._made.values():
            curves[:] = [completed.get(curve.name, curve) for curve in curves]
        self._display()

    def _compare(self, spectra: Spectra) -> None:
        groups = list(dict.fromkeys(curve.group for curve in spectra.curves))
        self.settings.offer_sides(groups)
        if len(groups) < 2:
            self._present(None, None, "A difference needs two curves. Choose two recordings.")
        else:
            self._present(None, None, "Comparing…")
            sides = self.settings.reference.value(), self.settings.other.value()
            self.run(Call(difference_of, spectra, sides), self._show_difference, "Comparing")

    def _show_difference(self, found: Difference) -> None:
        self._draw(Call(difference.show, found))

    def _present(self, figure: Figure | None, table: Table | None, hint: str = "") -> None:
        """A zoom is kept for as long as the view and its scales are."""
        view = self.settings.view.value(), figure and [(p.x.label, p.y.unit) for p in figure.plots]
        if figure:
            names = [c.name for _, curves in plots.panels(Spectra(self._curves())) for c in curves]
            figure = replace(figure, hidden=names)
        self.figure.set_figure(figure, keep_view=view == self._shown_view)
        self.figure.canvas.set_hint(hint)
        self.table.set_table(table and replace(table, note=""))  # the figure has the same note
        self._shown_view = view

    def update_state(self) -> None:
        super().update_state()
        if self.job is None and self.figure.canvas.hint.endswith("…"):  # cancelled, or failed
            self.figure.canvas.set_hint("")

    def _stop(self) -> None:
        if self.job:
            self.session.jobs.drop(self)
            self.job = None

    def _keep(self) -> None:
        shown = {curve.group for curve in self.spectra.curves}
        self._kept = {name: clips for name, clips in self._groups.items() if name in shown}
        self.schedule_refresh()

    def _release(self) -> None:
        self._kept = {}
        self.schedule_refresh()

    def _files_read(self) -> None:
        """Forget the curves if a file has changed since it was first read."""
        before, self._files = self._files, self.session.facts
        if any(facts is not self._files.get(path) for path, facts in before.items()):
            self._made = {}
            self.schedule_refresh()

    def _dragged(self, handle: str, value: Any) -> None:
        if handle == slopes.BAND:
            self.settings.band_hz = value
            self._display()
        elif figure := self.figure.figure:
            self.settings.show_cursor(value)
            style = plots.SpectrumStyle(**self.settings.shown()[1])
            self.figure.set_figure(plots.with_cursor(figure, style), True)

    def _dropped(self, handle: str, value: Any) -> None:
        if handle == plots.CURSOR:
            self._place_cursor(0, value)

    def _place_cursor(self, _: int, at_hz: float, __: float = 0.0) -> None:
        if self.settings.view.value() == views.SPECTRUM and (curves := self.spectra.curves):
            self.settings.show_cursor(plots.nearest_peak_hz(curves, at_hz, SNAP * at_hz))
            self._display()


def _joined(kept: Groups, chosen: Groups) -> Groups:
    """Both sets of curves. A kept one steps aside when its name now stands for other clips."""
    renamed = {
        name if chosen.get(name, clips) == clips else f"{name} (kept)": clips
        for name, clips in kept.items()
    }
    return renamed | chosen
