"""One channel's headline figures."""

import re

from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.core.wording import with_minus
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.result import Measurement
from workbench.gui.widgets import forms
from workbench.gui.widgets.plain import plain_tip
from workbench.plots.measurement_tables import VERDICTS, row_names

_KEYS = ("n10_sone", "n_max_sone", "events", "laeq_db", "lafmax_db", "lcpeak_db")
_COLUMNS = 3
_MINUS = re.compile(r"(?<= )-(?=\d)")


class Readout(QWidget):
    """N10, the peak loudness and the event count side by side, over the main levels."""

    def __init__(self) -> None:
        super().__init__()
        self.name = forms.label(role="heading")
        self.name.setMinimumWidth(80)  # a long file name must not widen the column
        self.passed, self.remark = forms.label(role="good"), forms.label(role="error")
        self.values = {key: forms.label(role="title") for key in _KEYS}
        self._captions = {key: forms.label(role="muted") for key in _KEYS}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 8, 0, 0)
        grid.setVerticalSpacing(2)
        grid.addWidget(self.name, 0, 0, 1, _COLUMNS)
        for at, key in enumerate(_KEYS):
            row, column = divmod(at, _COLUMNS)
            for below, label in enumerate((self.values[key], self._captions[key])):
                label.setToolTip(plain_tip(METRICS[key].about))
                label.setWordWrap(False)
                label.setContentsMargins(0, 0, 0, 8 * below)  # a caption belongs to the one above
                grid.addWidget(label, 1 + 2 * row + below, column)
        for label in (self.passed, self.remark):
            label.setMinimumWidth(80)
            grid.addWidget(label, grid.rowCount(), 0, 1, _COLUMNS)
        self.hide()

    def show_row(self, row: Measurement | None) -> None:
        """Show a measurement, or nothing."""
        self.setVisible(row is not None)
        if row is None:
            return
        self.name.setText(row_names([row])[0])
        for key, label in self.values.items():
            metric, value = METRICS[key], row.values.get(key)
            label.setText("–" if value is None else with_minus(metric.number(value)))
            unit = "dBFS" if metric.is_level and row.unit == "FS" else metric.unit
            self._captions[key].setText(f"{metric.name}\n{unit}")
        found = row.judgement
        verdict = f"{VERDICTS[found.outcome]}. {_MINUS.sub('−', found.reason)}" if found else ""
        passed = found is not None and found.outcome == "pass"
        self.passed.setText(verdict if passed else "")
        self.remark.setText("" if passed else verdict or ", ".join(row.problems).capitalize())
