"""Choosing curves over time, and having the worker make them."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QMenu, QToolButton

from workbench.api.curves import CURVES
from workbench.api.sound import Drawing, curve
from workbench.core.clip import Clip
from workbench.drawing.spec import Plot
from workbench.engine.inspect.regions import span_s
from workbench.gui.pages.inspect.state import Inspection
from workbench.gui.state.jobs import Call
from workbench.gui.theme import icon
from workbench.project.library import whole_file
from workbench.project.model_file import Model

WHOLE_S = 300.0  # a longer recording gets curves of the part in view, once the view rests
_REST_MS = 300


class Curves(QToolButton):
    """A menu of the curves. `plots` holds those that are ready."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, state: Inspection) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._state, self._session = state, state.session
        self._drawn: dict[str, Drawing] = {}
        self._asked: dict[str, tuple[Clip, object]] = {}
        self.setIcon(icon("chart-timeline-variant"))
        self.setText("Curves")
        self.setToolTip("Draw curves over time under the recording.")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setMenu(QMenu(self, toolTipsVisible=True))
        self.choices = {kind: self.menu().addAction(c.title) for kind, c in CURVES.items()}
        for kind, action in self.choices.items():
            action.setCheckable(True)
            action.setToolTip(CURVES[kind].about)
            action.toggled.connect(self._follow)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._follow)
        state.view_changed.connect(self._rest.start)
        state.channels_changed.connect(self._follow)
        self._session.model_changed.connect(self._rest.start)
        self._follow()

    @property
    def plots(self) -> list[Plot]:
        return [self._drawn[kind].shown.plots[0] for kind in CURVES if kind in self._drawn]

    @property
    def model(self) -> Model | None:
        """The model, if a curve that is drawn comes from it."""
        return self._session.model if any(CURVES[kind].uses_model for kind in self._drawn) else None

    def _follow(self) -> None:
        model = self._session.model
        for kind, action in self.choices.items():
            action.setEnabled(model is not None or not CURVES[kind].needs_model)
            if not (action.isChecked() and action.isEnabled() and self._state.opened):
                self._drop(kind)
                continue
            clip, model_id = self._clip(), model and model.id
            before, before_id = self._asked.get(kind, (None, None))
            if before is None or before_id != model_id or whole_file(before) != whole_file(clip):
                self._drop(kind)
            elif before == clip or self._covers(before):
                continue
            self._asked[kind] = (clip, model_id)
            self._session.jobs.run(
                Call(curve.run, kind, clip, model),
                partial(self._show, kind),
                title=CURVES[kind].title,
                key=(self, kind),
                quick=clip.end_s is None and self._state.duration_s < 60,
                on_error=self.failed.emit,
                on_cancel=partial(action.setChecked, False),
            )

    def _clip(self) -> Clip:
        state, (start_s, end_s) = self._state, self._state.time_s
        if state.duration_s <= WHOLE_S:
            return state.whole()
        margin_s = max(WHOLE_S - (end_s - start_s), 0) / 2
        return replace(state.whole(), start_s=max(start_s - margin_s, 0), end_s=end_s + margin_s)

    def _covers(self, clip: Clip) -> bool:
        """Whether curves of this clip fill the view, in enough detail."""
        (first_s, last_s), (start_s, end_s) = (
            span_s(clip, self._state.duration_s),
            self._state.time_s,
        )
        detailed = last_s - first_s <= 4 * max(end_s - start_s, WHOLE_S)
        return first_s <= start_s and end_s <= last_s and detailed

    def _show(self, kind: str, drawing: Drawing) -> None:
        self._drawn[kind] = drawing
        self.changed.emit()

    def _drop(self, kind: str) -> None:
        self._session.jobs.drop((self, kind))
        self._asked.pop(kind, None)
        if self._drawn.pop(kind, None):
            self.changed.emit()
