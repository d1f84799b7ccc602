"""Each signal's value at the pointer's time, shown in its lane."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QPointF, Qt
from PySide6.QtWidgets import QLabel

from workbench.drawing.scales import quantity
from workbench.gui.pages.inspect.stage import Stage
from workbench.gui.widgets import forms
from workbench.gui.widgets.plot.panel import Panel

_GAP_PX = 8


class Readings(QObject):
    """The toolbar's read-out has no room for them all. They are no part of an exported figure."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._stage = stage
        stage.panel_added.connect(self._adopt)

    def _adopt(self, panel: Panel) -> None:
        panel.pointed.connect(partial(self._show, panel))

    def _show(self, pointed: Panel, point: QPointF | None) -> None:
        at_s = np.nan if point is None else pointed.data_at(point)[0]
        for pane, panel in zip(self._stage.panes, self._stage.view.panels, strict=False):
            label = panel.findChild(QLabel) or _label_on(panel)
            value = float(pane.trace.signal.at(at_s)) if pane.trace else np.nan
            label.setVisible(bool(np.isfinite(value)))
            if point is not None and pane.trace and np.isfinite(value):
                label.setText(quantity(value, pane.trace.unit, 3))
                label.adjustSize()
                rect = panel.frame().rect
                left = min(point.x() + _GAP_PX, rect.left + rect.width - label.width() - 1)
                label.move(round(left), round(rect.bottom - label.height() - 1))


def _label_on(panel: Panel) -> QLabel:
    label = forms.label()
    label.setParent(panel)
    label.setWordWrap(False)
    label.setStyleSheet("background: palette(window); padding: 0 3px")
    label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    return label
