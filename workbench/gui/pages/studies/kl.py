"""KL divergence within and between classes, straight from the library."""

from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.engine.studies.kl import KlStudy, study_kl
from workbench.gui.pages.page import Call
from workbench.gui.pages.studies.page import StudyPage, add_view_choice
from workbench.gui.state.session import Session
from workbench.gui.widgets.recipe_choice import has_frames
from workbench.plots.kl import kl_view

_VIEWS = {"By class": "class", "By condition": "condition", "Matrix": "matrix"}


class KlPage(StudyPage):
    icon = "chart-box-outline"

    def __init__(self, session: Session) -> None:
        about = "See whether takes of one class lie closer together than those of different ones."
        super().__init__(session, "KL divergence", f"{about} It needs no training.", has_frames)
        self.result: KlStudy | None = None
        self.add_pooling()
        self.add_run_button(
            "Compare", lambda: self.run(self.call(study_kl), self._take, "Comparing")
        )
        self.figure, self.table = self.add_figure(5), self.add_table(2)
        self.condition = add_view_choice(self.figure, (), "Whose takes to compare")
        self.view = add_view_choice(self.figure, _VIEWS, "Box plots, or the matrix of classes")
        self.condition.changed.connect(self._draw)
        self.view.changed.connect(self._draw)

    def reset(self) -> None:
        self.result = None

    def _take(self, result: KlStudy) -> None:
        self.result = None
        self.condition.set_options(result.conditions)
        self.result = result
        self._draw()

    def _draw(self) -> None:
        if self.result:
            view = self.view.value()
            self.condition.setEnabled(view != "condition" and len(self.result.conditions) > 1)
            # There may be millions of pairs to sort.
            work = Call(kl_view, self.result, self.condition.value(), view)
            self.session.jobs.run(work, self._set, key=self.figure, quick=True)

    def _set(self, shown: tuple[Figure, Table]) -> None:
        self.figure.set_figure(shown[0])
        self.table.set_table(shown[1])
