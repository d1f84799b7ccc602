"""RASTA-PLP and entropy of the selected recordings, side by side."""

from typing import Any

from PySide6.QtWidgets import QCheckBox

from workbench.api.speech import rasta
from workbench.engine.speech.rasta import RastaAnalysis
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.state.session import Session


class RastaPage(AnalysisPage[RastaAnalysis]):
    """The plain page, on which the noise is optional and one recording is enough."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, rasta)
        self.noise = self.pickers.pop("noise")
        self.mixing = self.controls["Mix in a noise"] = QCheckBox("Mix in a noise")
        self.mixing.setToolTip("Draw each recording with the noise added at each ratio")
        self.form.insertRow(0, self.mixing)
        for control in (self.noise, self.fields["snrs_db"].widget):
            control.setEnabled(False)
            self.mixing.toggled.connect(control.setEnabled)

    def refresh(self) -> None:
        self.noise.refresh()

    def arguments(self) -> dict[str, Any]:
        given, session = super().arguments(), self.session
        if not session.selection:
            given["clips"] = [session.current_clip or session.recordings[0]]
        return given | {"noise": self.noise.clip() if self.mixing.isChecked() else None}
