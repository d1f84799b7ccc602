"""Order maps and cuts, with a cursor, listening, and the rpm from the sound."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker

from workbench.api.inputs import origin_of
from workbench.api.orders import orders, rpm_track
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.engine.inspect.listening import OrderFilter, save_heard
from workbench.engine.orders.drives import MOST_OVERLAID, Lack
from workbench.engine.orders.result import Orders, Run
from workbench.gui.pages.orders.drives import DrivesPage
from workbench.gui.pages.orders.heard import HeardBox
from workbench.gui.pages.page import Call, Empty
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.notices import Action
from workbench.gui.widgets.outputs import save_in_worker
from workbench.gui.widgets.playback.player import Player
from workbench.plots.order_maps import Cursor, cursor_at
from workbench.project.result import Origin

TRACK = "rpm-track"
MOMENT_S = 1.0  # heard on each side of a click
_LEAST_RPM = 100
_MAPS = {"order-map": True, "frequency-map": False}  # whether its rows are orders
_TRACK_HINT = "Where the line leaves the ridge, tick Correct by clicking, and click the ridge."
_HINT = "Point at a map to tell an order from a resonance. Click to hear that moment."


def _track_figure(clip: Clip, progress: Progress = SILENT) -> Figure:
    return rpm_track.run(clip, progress.muted()).figure()


class OrdersPage(DrivesPage[Orders]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, orders)
        self._player = Player.of(session)
        self._drawn: tuple[str, Any] = ("", None)  # the view and direction on show
        self._plain: Figure | None = None  # without the cursor
        self._moment_s: float | None = None
        self.sensor = self.add_setting("Sensor", forms.Choice({"Loudest": ""}), "What is analysed")
        self.fields["orders"].widget.setPlaceholderText("The strongest")
        self.fields["between"].widget.setPlaceholderText("All")
        self.sensor.activated.connect(lambda: self.again.start())
        views = {self.view.itemText(at): view.name for at, view in enumerate(orders.views)}
        self.view.set_options(views | {"rpm track": TRACK})
        self.view.setMinimumContentsLength(12)
        self.figure.opens_clips = self.table.opens_clips = False
        self.figure.hovered.connect(self._point)
        self.figure.clicked.connect(self._click)
        self.table.row_selected.connect(lambda _: self._name_buttons())
        self._build_details()

    def _build_details(self) -> None:
        tip = "Hear the orders that are chosen in the table"
        self.only = forms.button("Only", lambda: self._hear(True), "play", f"{tip}, alone.")
        tip = "Hear the sound without the orders that are chosen in the table."
        self.rest = forms.button("Without", lambda: self._hear(False), "selection-remove", tip)
        self.save = forms.button("Save What You Hear…", self._save, "content-save-outline")
        self.heard = HeardBox(self.session)
        self.verdict = forms.label()
        for widget in (forms.row(self.only, self.rest), self.save, self.heard, self.verdict):
            self.add_detail(widget)
        self.heard.found.connect(self._show_track)
        self.heard.correcting.toggled.connect(lambda on: self.view.set_value(TRACK if on else None))
        self._player.changed.connect(self._name_buttons)
        self._name_buttons()

    # Running

    def run_on(self, clips: list[Clip]) -> None:
        self.heard.follow(clips)
        super().run_on(clips)

    def arguments(self) -> dict[str, Any]:
        given, sensor = super().arguments(), self.sensor.value()
        if sensor and self.result and self.result.runs[0].clip.path == self.clips[0].path:
            given["clips"] = [replace(each, channel=sensor) for each in self.clips]
        return given

    def refresh(self) -> None:
        super().refresh()
        self.heard.follow(self.clips or self.chosen(MOST_OVERLAID))

    def reset(self) -> None:
        super().reset()
        self._plain, self._drawn = None, ("", None)
        self._name_buttons()

    def _invitation(self) -> Empty | None:
        return None if self._is_unheard() else super()._invitation()

    def way_to_rpm(self, clip: Clip) -> Action:
        return "Find rpm from the Sound", lambda: self.heard.listen([clip])

    def _is_unheard(self) -> bool:
        """Whether no engine was heard clearly, which leaves a track to correct."""
        said = self.lack.clip.signals if self.lack and self.lack.what == "rpm" else None
        return bool(said and said.rpm_from_sound)

    def receive(self, found: Orders | Lack) -> None:
        self._moment_s = None
        if isinstance(found, Orders):
            self.sensor.set_options({"Loudest": ""} | {n: n for n in found.runs[0].sensors})
            self.sensor.set_value(self.sensor.value() and found.runs[0].clip.channel)
        super().receive(found)
        self._name_buttons()
        self.verdict.clear()
        if self.lack and self.lack.what == "rpm":
            self.heard.set_open(True)
        if self.lack and self._is_unheard():
            self.messages.post(" ".join(self.lack.causes))
            self.heard.follow([self._tracked()])
            self.heard.correcting.setChecked(True)
            self.draw()

    # Showing

    def _tracked(self) -> Clip:
        """The recording whose rpm track is shown."""
        return self.as_now([self.lack.clip if self.lack else self.clips[0]])[0]

    def _show_track(self) -> None:
        with QSignalBlocker(self.view):
            self.view.set_value(TRACK)
        with self.showing_errors():
            self.run_on(self.as_now(self.clips) or self.chosen())

    def draw(self, **options: Any) -> None:
        if self._is_unheard():
            with QSignalBlocker(self.view):
                self.view.set_value(TRACK)
        if self.view.value() != TRACK:
            self.heard.correcting.setChecked(False)
            super().draw(**options)
        elif self.clips:
            for set_visible in self._controls.values():
                set_visible(False)
            # Not quick, since that is the worker which has the rpm at hand.
            work, title = Call(_track_figure, self._tracked()), "Drawing the rpm"
            self.session.jobs.run(
                work, self._set_track, title=title, key=self.figure, on_error=self.show_error
            )

    def _set_track(self, figure: Figure) -> None:
        drawn = TRACK, self._tracked().path
        self.figure.set_figure(figure, keep_view=self._drawn == drawn)
        self.figure.origin = replace(origin_of(rpm_track, clip=self._tracked()), view=TRACK)
        self.table.origin = replace(self.result.origin, view="") if self.result else Origin()
        self._drawn, self._plain = drawn, None
        self.verdict.setText(_TRACK_HINT * self.heard.correcting.isEnabled())
        self.table.set_table(self.result.table() if self.result else None)
        self._name_buttons()

    def _set_views(self, shown: tuple[Figure | None, Table | None]) -> None:
        super()._set_views(shown)
        self._drawn = self.view.value(), self.options["direction"].value()
        self._plain = shown[0]
        self.verdict.setText(_HINT * (self._drawn[0] in _MAPS))
        self._name_buttons()

    # The cursor

    def _run_in(self, plot: int) -> Run | None:
        """The recording that a plot of the maps or of the cuts shows first."""
        if not (self.result and self._plain and plot < len(self._plain.plots)):
            return None
        clips = (getattr(mark, "clip", None) for mark in self._plain.plots[plot].marks)
        clip = next(filter(None, clips), None)
        return next((run for run in self.result.runs if run.clip == clip), None)

    def _point(self, plot: int, x: float, y: float) -> Cursor | None:
        (view, direction), run = self._drawn, self._run_in(plot)
        if not (self.result and run and view in _MAPS and direction in run.maps):
            return None
        cursor = cursor_at(self.result, run, direction, _MAPS[view], x, y)
        self.verdict.setText(cursor.text if cursor else _HINT)
        return cursor

    def _click(self, plot: int, x: float, y: float) -> None:
        view, direction = self._drawn
        if view == TRACK and self.clips:
            if not self.heard.correcting.isChecked():
                self._play(self._tracked(), x)
            elif y >= _LEAST_RPM and x >= 0:
                self.heard.add_point(x, y)
            return
        if not (self.result and self._plain and (run := self._run_in(plot))):
            return
        if cursor := self._point(plot, x, y):
            plots = list(self._plain.plots)
            plots[plot] = replace(plots[plot], marks=[*plots[plot].marks, *cursor.marks])
            self.figure.set_figure(replace(self._plain, plots=plots), keep_view=True)
        title = self._plain.plots[plot].title.casefold()
        going = next((d for d in run.maps if title.startswith(f"{d}: ")), direction)
        half = (self.result.edges[1] - self.result.edges[0]) / 2
        if view != "order-spectrum" and (at_s := run.moment_s(x, half, going)) is not None:
            self._play(run.clip, at_s)

    # Listening

    def _play(self, clip: Clip, at_s: float) -> None:
        self._moment_s = max(at_s - MOMENT_S, 0)
        self._player.play(replace(clip, start_s=self._moment_s, end_s=at_s + MOMENT_S))

    def _picked(self) -> tuple[Run, tuple[float, ...]] | None:
        """The recording and the orders of the table's chosen rows, or of its first."""
        table, found = self.table.table, self.result
        if not (found and table and table.rows):
            return None
        rows = self.table.selected_rows() or [0]
        run = next((each for each in found.runs if each.clip == table.clips[rows[0]]), None)
        numbers = (table.rows[row][0] for row in rows)
        picked = tuple(dict.fromkeys(each for each in numbers if isinstance(each, float)))
        return (run, picked) if run else None

    def _name_buttons(self) -> None:
        picked = self._picked()
        which = f"{picked[1][0]:g}" if picked and len(picked[1]) == 1 else "These"
        for button, word in ((self.only, "Only"), (self.rest, "Without")):
            button.setText(f"{word} {which}" if picked else word)
            button.setEnabled(picked is not None)
        self.save.setEnabled(self._player.listening.orders is not None)

    def _hear(self, alone: bool) -> None:
        if picked := self._picked():
            run, numbers = picked
            wanted = OrderFilter(run.shaft, numbers, alone)
            self._player.play(run.clip, self._moment_s, orders=wanted)

    def _save(self) -> None:
        clip, listening = self._player.cued, self._player.listening
        name = f"{clip.path.stem} {listening.orders}.wav" if clip else ""
        if clip and (path := forms.ask_save_path(self, "Save What You Hear", name, "WAV (*.wav)")):
            save_in_worker(self.session, Call(save_heard, clip, listening, path), path.name)
