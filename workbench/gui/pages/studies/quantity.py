"""Error against the amount of training and test data."""

from workbench.engine.studies.quantity import DRAWS, FRAMES, QuantityStudy, study_quantity
from workbench.engine.studies.rounds import ALL
from workbench.gui.pages.studies.page import StudyPage, add_view_choice, condition_views
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.plots.scorers import quantity_figure, quantity_table

_MORE_FRAMES = (100, 200, 500, 1000, 2000, 5000)


class QuantityPage(StudyPage):
    icon = "chart-timeline-variant"

    def __init__(self, session: Session) -> None:
        about = "Find how little sound is enough, for training and for testing."
        super().__init__(session, "Amount of data", about)
        self.result: QuantityStudy | None = None
        self.add_pooling()
        most = {f"{count:,} frames": count for count in (FRAMES[-1], *_MORE_FRAMES)}
        self.most = self.add_setting("Up to", forms.Choice(most), "The most frames to try")
        tip = "How often to draw each number of frames at random"
        self.draws = self.add_setting("Draws", forms.integer(DRAWS, 1, 1000), tip)
        self.add_run_button("Measure", self.measure)
        self.figure, self.table = self.add_figure(3), self.add_table(1)
        self.view = add_view_choice(self.figure, (), "Which conditions to show")
        self.view.changed.connect(self._draw)

    def reset(self) -> None:
        self.result = None

    def measure(self) -> None:
        frames = [count for count in (*FRAMES, *_MORE_FRAMES) if count <= self.most.value()]
        work = self.call(study_quantity, frames=frames, draws=self.draws.value())
        self.run(work, self._take, "Measuring")

    def _take(self, result: QuantityStudy) -> None:
        self.result = None
        self.view.set_options(condition_views(result.conditions))
        self.result = result
        self._draw()

    def _draw(self) -> None:
        if self.result:
            names = self.view.value()
            self.figure.set_figure(quantity_figure(self.result, names))
            self.table.set_table(quantity_table(self.result, names[0] if len(names) == 1 else ALL))
