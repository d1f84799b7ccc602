"""Placing sensors on the plan of a car, or on a photo, by dragging or by typing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PySide6.QtCore import QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QWidget

from workbench.core.clip import Clip
from workbench.core.photo import ENDINGS, load_photos
from workbench.core.setup import Setup
from workbench.drawing.spec import Figure, Mark, Plot, Points, Role, Text
from workbench.engine.faults.place import Point
from workbench.gui.pages.faults import jobs
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plot.panel import Panel
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.template_dialog import project_template
from workbench.plots.plan import Plan
from workbench.report.template import DOCUMENT

_GRIP_PX = 14
_FIELD_PX = 70
_NEW_HEIGHT_M = 0.8  # over the floor, of a sensor that is dragged onto the plan: about an ear's
_PHOTOS = f"Pictures (*{' *'.join(ENDINGS)})"
_WAITING = "The sensors under the plan have no position yet. Drag them to their places."
_HINT = "Drag a sensor to its place, or type its position. The faults are then located again."
_GROUNDS = {"Automatic": "auto", "Car": "car", "Nothing": "none", "Photo…": "photo"}


def stored_plan(session: Session) -> Plan:
    """The plan is kept with the report's template, so that both show the same."""
    return project_template(session).plan or Plan()


class SensorsTab(QWidget):
    """A position goes into the set-up of every drive that has the sensor."""

    view_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._paths: Sequence[Path] = ()
        self._moves: dict[str, Point | None] = {}  # on their way into the set-ups
        self._positions_m: Mapping[str, Point] = {}
        self._plan = Plan()
        self._held: str | None = None
        self.figure = FigureView(session)
        self.figure.opens_clips = self.figure.shows_edits = False
        self.figure.canvas.panel_made.connect(self._adopt)
        self.view = forms.Choice({"From above": "above", "From the side": "side"})
        self.view.changed.connect(self.view_changed)
        self.figure.add_control(self.view, "From the side, dragging sets the height.")
        self.sensor = forms.Choice()
        self.sensor.changed.connect(self._show_position)
        self.boxes = [_metres(-100) for _ in "xyz"]
        for box in self.boxes:
            box.valueChanged.connect(self._type_position)
        self.take_off = forms.button("Take Off the Plan", lambda: self.place(self.sensor.value()))
        self.ground = forms.Choice(_GROUNDS)
        self.ground.activated.connect(self._choose_ground)
        self.width_box = _metres(0.05)
        self.width_box.valueChanged.connect(lambda width_m: self._set_plan(width_m=width_m))
        session.project_changed.connect(lambda: self._moves.clear())
        self._lay_out()

    def show_plan(
        self,
        plan: Figure,
        drives: Sequence[Clip],
        names: Sequence[str],
        placed: Mapping[str, Point],
    ) -> None:
        """Show a plan with these sensors on it, and the others waiting beside it."""
        self._paths = [clip.path for clip in drives]
        self._positions_m, self._plan = placed, stored_plan(self._session)
        waiting = [name for name in names if name not in placed]
        plots = [_with_waiting(plan.plots[0], waiting)]
        self.figure.set_figure(
            replace(plan, plots=plots, note=_WAITING if waiting else _HINT), True
        )
        self.sensor.set_options(names)
        self._show_position()
        self.ground.set_value("photo" if self._plan.photo else self._plan.outline)
        for widget in (self._width_name, self.width_box):
            widget.setVisible(self._plan.photo is not None)
        with QSignalBlocker(self.width_box):
            self.width_box.setValue(self._plan.width_m)

    def place(self, name: str, position_m: Point | None = None) -> None:
        """Put a sensor somewhere, or nowhere."""
        self._moves[name] = position_m
        self._show_position()
        work = Call(jobs.moved_setups, self._recordings(), dict(self._moves))
        self._session.jobs.run(work, self._store, key=self, quick=True, on_error=self._refuse)

    def _lay_out(self) -> None:
        self._width_name = forms.label("Its width")
        tip = "In a car, x runs forwards, y to the left and z up."
        fields = (
            ("Sensor", self.sensor, ""),
            *zip(("x", "y", "Height"), self.boxes, [tip] * 3, strict=True),
            ("Drawn on", self.ground, "A photo must be taken from above."),
            ("Its width", self.width_box, "The real width of what the photo shows"),
        )
        grid = QGridLayout()
        grid.setContentsMargins(6, 2, 6, 4)
        grid.setSpacing(6)
        for at, (name, widget, tip) in enumerate(fields):
            widget.setAccessibleName(name)
            widget.setToolTip(tip)
            widget.setMinimumWidth(_FIELD_PX)
            caption = self._width_name if widget is self.width_box else forms.label(name)
            caption.setWordWrap(False)
            grid.addWidget(caption, at // 4, at % 4 * 2, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(widget, at // 4, at % 4 * 2 + 1)
            grid.setColumnStretch(at % 4 * 2 + 1, 1)
        grid.addWidget(self.take_off, 1, 6, 1, 2)
        column = tight_column(self, 2)
        column.addWidget(self.figure, 1)
        column.addLayout(grid)

    def _recordings(self) -> list[Clip]:
        return [clip for path in self._paths if (clip := self._session.library.first_of(path))]

    def _position_m(self, name: str) -> Point | None:
        return self._moves.get(name, self._positions_m.get(name))

    def _store(self, setups: Mapping[Path, Setup | None]) -> None:
        session, shows_car = self._session, self._plan.shows_car(self._positions_m)
        now = {**self._positions_m, **self._moves}
        self._positions_m, self._moves = {name: at for name, at in now.items() if at}, {}
        new = ((clip, setups.get(clip.path, clip.setup)) for clip in self._recordings())
        if not (swap := [(c, replace(c, setup=setup)) for c, setup in new if setup != c.setup]):
            self.view_changed.emit()
            return
        with session.undo_step("Move Sensor"):
            # The car must not vanish from under sensors that are only half placed.
            if self._plan.outline == "auto" and shows_car:
                self._set_plan(outline="car")
            session.edit("Move Sensor", swap=swap)

    def _refuse(self, error: str) -> None:
        self._moves.clear()
        self._session.notify(error, "error")
        self.view_changed.emit()

    def _show_position(self) -> None:
        position_m = self._position_m(self.sensor.value())
        self.take_off.setEnabled(position_m is not None)
        for box, value in zip(self.boxes, position_m or (0, 0, 0), strict=True):
            if box.value() != round(value, box.decimals()):  # or what is being typed would go
                with QSignalBlocker(box):
                    box.setValue(value)

    def _type_position(self) -> None:
        x, y, z = (box.value() for box in self.boxes)
        self.place(self.sensor.value(), (x, y, z))

    def _choose_ground(self) -> None:
        if self.ground.value() != "photo":
            self._set_plan(outline=self.ground.value(), photo=None)
            return
        self.ground.set_value("photo" if self._plan.photo else self._plan.outline)
        if path := forms.ask_open_path(self, "Choose a Photo, Taken from Above", _PHOTOS):
            work = Call(load_photos, [path])
            self._session.jobs.run(work, lambda read: self._set_plan(photo=read[0]), quick=True)

    def _set_plan(self, **changes: Any) -> None:
        template = project_template(self._session)
        plan = msgspec.structs.replace(template.plan or Plan(), **changes)
        stored = msgspec.to_builtins(msgspec.structs.replace(template, plan=plan))
        self._session.set_document(DOCUMENT, stored, "Change Plan")

    def _adopt(self, index: int) -> None:
        panel = self.figure.panels[index]
        panel.view_box.drag_tool = partial(self._drag, panel)
        panel.pointed.connect(partial(self._hover, panel))
        panel.clicked.connect(lambda point: self.sensor.set_value(_sensor_at(panel, point)))

    def _hover(self, panel: Panel, point: QPointF | None) -> None:
        if point is not None and _sensor_at(panel, point):
            panel.viewport().setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            panel.viewport().unsetCursor()

    def _drag(self, panel: Panel, event: Any) -> bool:
        if event.isStart():
            is_left = event.button() == Qt.MouseButton.LeftButton
            self._held = _sensor_at(panel, event.buttonDownScenePos()) if is_left else None
            self.sensor.set_value(self._held)
        if (name := self._held) is None:
            return False
        across, up = (round(each, 2) for each in panel.data_at(event.scenePos()))
        self.figure.canvas.replace_plot(0, _with_sensor_at(panel.plot, name, across, up))
        if event.isFinish():
            is_new_in_car = self._plan.shows_car(self._positions_m)
            new = (0.0, 0.0, self._plan.floor_m + _NEW_HEIGHT_M * is_new_in_car)
            _, y, z = self._position_m(name) or new
            self.place(name, (across, up, z) if self.view.value() == "above" else (across, y, up))
        return True


def _metres(least: float) -> QDoubleSpinBox:
    box = forms.number(0, least, 100, "m", 3)
    box.setSingleStep(0.05)
    return box


def _sensor_marks(plot: Plot) -> list[Points]:
    return [m for m in plot.marks if isinstance(m, Points) and m.symbol == "triangle"]


def _sensor_at(panel: Panel, point: QPointF) -> str | None:
    gaps_px: dict[str, float] = {}
    for mark in _sensor_marks(panel.plot):
        x, y = panel.frame().pixels(mark.x, mark.y)
        gaps_px |= zip(mark.tips, np.hypot(x - point.x(), y - point.y()), strict=True)
    near = [name for name, gap_px in gaps_px.items() if gap_px <= _GRIP_PX]
    return min(near, key=gaps_px.__getitem__, default=None)


def _with_sensor_at(plot: Plot, name: str, x: float, y: float) -> Plot:
    marks, sensors = list(plot.marks), _sensor_marks(plot)
    for at, mark in enumerate(marks):
        if isinstance(mark, Text) and mark.text == name:
            marks[at] = replace(mark, x=x, y=y)
        elif isinstance(mark, Points) and any(mark is each for each in sensors):
            held = np.array(mark.tips) == name
            marks[at] = replace(mark, x=np.where(held, x, mark.x), y=np.where(held, y, mark.y))
    return replace(plot, marks=marks)


def _with_waiting(plot: Plot, names: Sequence[str]) -> Plot:
    """The plan with a row of the sensors that have no place, under all else."""
    if not names or plot.x.limits is None or plot.y.limits is None:
        return plot
    low, high = plot.y.limits
    x = np.linspace(*plot.x.limits, 2 * len(names) + 1)[1::2]
    y = np.full(len(names), low - 0.12 * (high - low))
    marks: list[Mark] = [
        Points(x, y, "", Role.WARNING, "triangle", 9, names),
        *(Text(at, y[0], name, Role.WARNING, "above") for at, name in zip(x, names, strict=True)),
    ]
    axis = replace(plot.y, limits=(low - 0.2 * (high - low), high))
    return replace(plot, y=axis, marks=[*plot.marks, *marks])
