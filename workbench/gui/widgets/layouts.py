"""Arranging widgets."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget


def tight_column(parent: QWidget, spacing_px: int = -1) -> QVBoxLayout:
    """A column with no margins. By default its spacing is the style's."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing_px)
    return layout


def stacked(upper: QWidget, lower: QWidget, ratio: int) -> QSplitter:
    """One widget over another, at first `ratio` times as high."""
    splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
    splitter.addWidget(upper)
    splitter.addWidget(lower)
    splitter.setSizes([1000 * ratio, 1000])
    return splitter
