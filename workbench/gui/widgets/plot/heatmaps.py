"""Images and cells on the screen."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from workbench.drawing import spec
from workbench.drawing.layout import layout
from workbench.drawing.layout.frame import Frame
from workbench.drawing.palette import colour_map
from workbench.drawing.scales import named, quantity, reading
from workbench.gui.widgets.plot.drawn import Drawn, Hit, OnDrag, lines_of, sounds


class DrawnHeatmap(Drawn[spec.Image | spec.Cells]):
    def __init__(self, on_drag: OnDrag) -> None:
        super().__init__(on_drag)
        self._image = pg.ImageItem(axisOrder="row-major")
        self._image.setZValue(-3)  # a page's own items, at 0, lie over all marks
        self.items.append(self._image)

    def set(self, mark: spec.Image | spec.Cells, frame: Frame) -> None:
        self.mark = mark
        left, right, bottom, top = self._extent = layout.heatmap_extent(frame.plot, mark)
        self._image.setVisible(mark.values.size > 0)
        if mark.values.size:
            limits = layout.bar_limits(mark.bar)
            values = np.clip(mark.values, *limits, dtype=np.float32, casting="unsafe", order="C")
            colours = colour_map(frame.palette.map_name(mark.bar))
            self._image.setImage(values, False, levels=limits, lut=colours)
            self._image.setRect(QRectF(left, bottom, right - left, top - bottom))

    def hit(self, x: float, y: float, frame: Frame) -> Hit | None:
        mark, (left, right, bottom, top) = self.mark, self._extent
        x, y = frame.positions_at(x, y)
        across, up = (x - left) / ((right - left) or 1), (y - bottom) / ((top - bottom) or 1)
        if not (0 <= across < 1 and 0 <= up < 1 and mark.values.size):
            return None
        row, column = int(up * mark.values.shape[0]), int(across * mark.values.shape[1])
        value = float(mark.values[row, column])
        amount = "" if math.isnan(value) else quantity(value, mark.bar.unit)
        if isinstance(mark, spec.Image):
            return Hit(200, named(mark.bar.label, amount), sounds(mark.clip), pops_up=False)
        text = lines_of(
            named(frame.plot.y.label, reading(frame.plot.y, row)),
            named(frame.plot.x.label, reading(frame.plot.x, column)),
            named(mark.bar.label, amount),
        )
        return Hit(200, text, mark.clips[row][column] if len(mark.clips) else ())
