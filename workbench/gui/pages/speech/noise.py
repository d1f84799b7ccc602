"""The study of error against noise level."""

from workbench.api.speech import noise_study
from workbench.engine.speech.result import NoiseStudy
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.page import Empty, needs_recordings
from workbench.gui.state.session import Session
from workbench.gui.widgets.picker import detection_column


class NoisePage(AnalysisPage[NoiseStudy]):
    """The plain page, which offers to learn the column that a detector needs, if there is one."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, noise_study)
        self._column_offered = False  # once, so that the user's own choice then stays

    def lacks(self) -> Empty | None:
        return needs_recordings(self.session, self.analysis.demo)

    def refresh(self) -> None:
        super().refresh()
        if self.training and not self._column_offered and (name := detection_column(self.session)):
            self.training.column.set_value(name)
            self._column_offered = True

    def reset(self) -> None:
        self.result, self._column_offered = None, False
