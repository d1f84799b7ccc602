"""The editor's lists: a procedure's criteria, and its sensors."""

from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QGridLayout,
    QLineEdit,
    QScrollArea,
    QToolButton,
    QWidget,
)

from workbench.core.cells import is_doubtful, parse_number
from workbench.core.errors import InputError
from workbench.core.setup import SENSOR_ROLES, ChannelSetup
from workbench.engine.measure.metrics import METRICS
from workbench.engine.rig.procedure import Criterion
from workbench.gui import theme
from workbench.gui.widgets import forms
from workbench.gui.widgets.plain import plain_tip

_KINDS = {"Microphones": "Pa", "Accelerometers": "m/s²"}
_ROLES = {"Microphone": "microphone", "Accelerometer": "vibration", "Not used": "ignore"}


class Number(QLineEdit):
    """A number that may be left empty, with either decimal mark."""

    def __init__(self, value: float | None, hint: str = "") -> None:
        super().__init__(placeholderText=hint, alignment=Qt.AlignmentFlag.AlignRight)
        self.setMinimumWidth(64)
        self.set_value(value)

    def set_value(self, value: float | None) -> None:
        self.setText("" if value is None else f"{value:.12g}")

    def value(self) -> float | None:
        if not (text := self.text().strip()):
            return None
        value = None if "," in text and is_doubtful(text) else parse_number(text)
        if value is None or value != value:
            raise InputError(f"{text!r} is no plain number. Write one such as 4.5 or 1200.")
        return value


class Row(Protocol):
    @property
    def cells(self) -> Sequence[QWidget]: ...


R = TypeVar("R", bound=Row)


class Rows(QScrollArea, Generic[R]):
    """Rows of controls under headings, each with a button that removes it."""

    def __init__(self, headings: Sequence[tuple[str, str, int]]) -> None:
        """Each heading comes with its tooltip and its share of the width."""
        super().__init__(widgetResizable=True)
        self.rows: list[R] = []
        self._headings = headings
        self._removers: dict[int, QToolButton] = {}
        self._grid = QGridLayout(body := QWidget())
        self._grid.setContentsMargins(0, 0, 4, 0)
        self._grid.setVerticalSpacing(3)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignTop)
        for column, (text, tip, share) in enumerate(headings):
            self._grid.addWidget(label := forms.label(text, "muted"), 0, column)
            label.setWordWrap(False)
            label.setToolTip(plain_tip(tip))
            self._grid.setColumnStretch(column, share)
        self.setWidget(body)

    def add(self, row: R) -> None:
        remover = self._removers[id(row)] = QToolButton(autoRaise=True)
        remover.setToolTip("Remove")
        remover.setIcon(theme.icon("close"))
        remover.clicked.connect(lambda: self.remove(row))
        line = self._grid.rowCount()
        for column, cell in enumerate([*row.cells, remover]):
            self._grid.addWidget(cell, line, column)
        for cell, (text, tip, _) in zip(row.cells, self._headings, strict=True):
            cell.setAccessibleName(text)
            cell.setToolTip(cell.toolTip() or plain_tip(tip))
        self.rows.append(row)

    def remove(self, row: R) -> None:
        self.rows.remove(row)
        for cell in (*row.cells, self._removers.pop(id(row))):
            cell.hide()
            cell.deleteLater()

    def replace_all(self, rows: Sequence[R]) -> None:
        for row in self.rows[:]:
            self.remove(row)
        for row in rows:
            self.add(row)


class CriterionRow:
    HEADINGS = (
        ("Metric", "", 5),
        ("Limit", "A part fails when the metric is above this", 2),
        ("Background", "The most that the empty rig's N90, or L90, may be", 3),
        ("High-pass (Hz)", "Fourth-order Butterworth", 2),
        ("Low-pass (Hz)", "Fourth-order Butterworth", 2),
        ("Sensors", "Every sensor of this kind is judged", 4),
    )

    def __init__(self, said: Criterion, has_limit: bool = True) -> None:
        loudness_first = sorted(METRICS.values(), key=lambda metric: metric.unit != "sone")
        self.metric = forms.Choice({m.heading: m.key for m in loudness_first}, said.metric)
        self.limit = Number(said.limit if has_limit else None, "Required")
        self.background = Number(said.background)
        self.low, self.high = Number(said.low_hz, "None"), Number(said.high_hz, "None")
        other = {} if said.unit in _KINDS.values() else {said.unit: said.unit}
        self.kind = forms.Choice(_KINDS | other, said.unit)
        self.cells = (self.metric, self.limit, self.background, self.low, self.high, self.kind)
        self.metric.changed.connect(self._explain)
        self._explain()

    def value(self) -> Criterion:
        metric = METRICS[self.metric.value()]
        if (limit := self.limit.value()) is None:
            raise InputError(f"{metric.name} has no limit. Enter the one that you work to.")
        numbers = (each.value() for each in (self.background, self.low, self.high))
        background, low_hz, high_hz = numbers
        return Criterion(metric.key, limit, background, low_hz, high_hz, self.kind.value())

    def _explain(self) -> None:
        metric = METRICS[self.metric.value()]
        self.metric.setToolTip(plain_tip(metric.about))
        self.background.setPlaceholderText(METRICS[metric.background].heading)


class SensorRow:
    HEADINGS = (
        ("Channel", "Its place among the inputs that are recorded", 0),
        ("Name", "", 5),
        ("Kind", "", 4),
        ("Full scale", "What a full-scale sample stands for", 3),
        ("", "", 0),
        ("", "", 0),
    )

    def __init__(self, said: ChannelSetup, calibrate: Callable[["SensorRow"], object]) -> None:
        self._said = said
        self.number = forms.integer(said.number or 0, 0, 10_000)
        self.number.setSpecialValueText("By name")
        self.name = QLineEdit(said.name, maxLength=200, placeholderText="Optional")
        role = said.said_role or ("microphone" if said.unit in ("", "Pa") else "vibration")
        other = {} if role in _ROLES.values() else {role.capitalize(): role}
        self.role = forms.Choice(_ROLES | other, role)
        self._first_role = role
        self.factor, self.unit = Number(said.per_fs), forms.label(role="muted")
        self.unit.setWordWrap(False)
        tip = "Put the calibrator on this sensor and switch it on. Then press, and wait 3 s"
        self.calibrate = forms.button("Calibrate", lambda: calibrate(self), tip=tip)
        self.calibrate.setAutoDefault(False)
        self.cells = (self.number, self.name, self.role, self.factor, self.unit, self.calibrate)
        self.role.changed.connect(self._follow)
        self._follow()

    def value(self) -> ChannelSetup:
        role, name = self.role.value(), " ".join(self.name.text().split())
        said = self._said if role == self._first_role else ChannelSetup()
        said = replace(said, number=self.number.value() or None, name=name, role=role)
        if role not in SENSOR_ROLES:
            return said
        if (per_fs := self.factor.value()) is not None:
            return replace(said, unit=self.unit.text(), per_fs=per_fs, mv_per_unit=None)
        return replace(said, unit="", per_fs=None) if said.per_fs else said

    def set_factor(self, per_fs: float, unit: str) -> None:
        self.factor.set_value(float(f"{per_fs:.6g}"))
        self.unit.setText(unit)

    def _follow(self) -> None:
        role = self.role.value()
        own = self._said.unit if role == self._first_role else ""
        is_sensor = role in SENSOR_ROLES
        self.unit.setText((own or ("Pa" if role == "microphone" else "m/s²")) * is_sensor)
        self.factor.set_value(self._said.per_fs if role == self._first_role else None)
        self.factor.setPlaceholderText("As in the file" if own else "Not calibrated" * is_sensor)
        self.factor.setEnabled(is_sensor)
        self.calibrate.setEnabled(is_sensor)
