"""The pyqtgraph renderer. `view.FigureView` is the widget that pages use."""
