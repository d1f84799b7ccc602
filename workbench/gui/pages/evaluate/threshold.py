"""The DET curve, the score histograms and the list of errors, linked by one threshold."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSplitter

from workbench.drawing.spec import Figure
from workbench.engine.evaluate.trials import Trials
from workbench.gui.state.session import Session
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView
from workbench.plots.detection import at_threshold, detection_figure, threshold_near
from workbench.plots.evaluation import error_table
from workbench.plots.score_scale import ScoreScale

LISTED_WHILE_DRAGGING = 50
LISTED = 2500


class ScoreBox(QDoubleSpinBox):
    """A box for a threshold, whose steps and decimals follow the spread of the scores."""

    def __init__(self) -> None:
        super().__init__(minimum=-1e12, maximum=1e12)
        self.setKeyboardTracking(False)
        self.setMinimumWidth(120)  # or its wide range would push it under its name
        self._scale = ScoreScale()

    def show_score(self, score: float, scale: ScoreScale) -> None:
        """Show a score without signalling a change."""
        self._scale = scale
        with QSignalBlocker(self):
            self.setDecimals(scale.decimals(score) + 1)
            self.setValue(score)

    def stepBy(self, steps: int) -> None:
        self.setValue(self._scale.stepped(self.value(), steps))


class ThresholdView(QSplitter):
    """Drag the threshold over the scores, or click on the curve."""

    moved = Signal(float)

    def __init__(self, session: Session) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.figure, self.errors = FigureView(session), TableView(session)
        self.addWidget(self.figure)
        self.addWidget(self.errors)
        self.setSizes([2000, 1000])
        self.trials: Trials | None = None
        self.threshold, self.scale = 0.0, ScoreScale()
        self._plain = Figure("", ())
        self._rest = QTimer(self, singleShot=True, interval=250)
        self._rest.timeout.connect(lambda: self._list(LISTED))
        self.figure.handle_moved.connect(lambda _, value: self._move_to(value))
        self.figure.clicked.connect(self._clicked)

    def set_trials(self, trials: Trials) -> None:
        """Show trials, with the threshold where the two rates are equal."""
        self.trials, det = trials, trials.det
        result, self.scale = trials.evaluation, ScoreScale.of(det)
        self._plain = detection_figure(det, result.score_name, trials.title, trials.eer_interval)
        self.set_threshold(
            det.eer_threshold if det.complete else det.thresholds[0], keep_view=False
        )

    def clear(self) -> None:
        """Let go of the trials."""
        self.trials, self._plain = None, Figure("", ())

    def set_threshold(self, threshold: float, keep_view: bool = True) -> None:
        if self.trials:
            self.threshold = float(threshold)
            self.figure.set_figure(at_threshold(self._plain, self.trials.det, threshold), keep_view)
            self._list(LISTED_WHILE_DRAGGING)
            self.moved.emit(self.threshold)

    def _list(self, limit: int) -> None:
        if self.trials:
            table = error_table(self.trials, self.threshold, limit)
            self.errors.set_table(table)
            if table.note and limit < LISTED:
                self._rest.start()

    def _move_to(self, x: float) -> None:
        self.set_threshold(float(self.scale.score(x)))

    def _clicked(self, plot: int, x: float, y: float) -> None:
        if self.trials and self.trials.det.complete:
            if plot:
                self._move_to(x)
            else:
                self.set_threshold(threshold_near(self.trials.det, x, y))
