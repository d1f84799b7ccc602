"""What the selected sound resembles under the current model, and where that shows."""

from workbench.api.explain import explain
from workbench.core.clip import Clip
from workbench.engine.explain.result import Explanation
from workbench.gui.pages.page import Call, Empty, Page, needs_model
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.plots.explain import neighbours_table

_CAVEAT = "This says what the sound is like, not what made it. Click a box or an example to listen."


class ExplainPage(Page):
    """Follows whichever was chosen last: a library row, an opened clip or a box in Inspect."""

    uses_model = True
    uses_labels = False

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Explain")
        self.clip = session.current_clip or next(iter(session.selection), None)
        if session.region and (self.clip is None or self.clip.path == session.region.path):
            self.clip = session.region
        self.explanation: Explanation | None = None
        self._asked: tuple[Clip, str] | None = None
        self.add_setting("Model", forms.ModelChoice(session), "The model whose result is explained")
        self.subject = self.add_detail(forms.label(role="heading"))
        self.subject.setMinimumWidth(80)  # a long name must not widen the column
        self.add_detail(forms.button("Play", self._play, "play", "Play the explained sound"))
        self.sentence = self.add_detail(forms.label())
        self.add_detail(forms.label(_CAVEAT, "muted"))
        self.figure, self.table = self.add_figure(5), self.add_table(2)
        # Opening an example would make it the explained sound, so here a click only plays.
        self.figure.opens_clips = self.table.opens_clips = False
        self.figure.clips_clicked.connect(lambda clips: session.play(clips[0]))
        self.table.clip_activated.connect(session.play)
        session.files_changed.connect(self._outdate)
        session.clip_opened.connect(self._follow)
        session.selection_changed.connect(lambda: self._follow(next(iter(session.selection), None)))
        session.region_changed.connect(lambda: self._follow(session.region or session.current_clip))

    def lacks(self) -> Empty | None:
        if lacking := needs_model(self.session):
            return lacking
        if self.clip is None:
            return Empty(
                "Choose a sound",
                "Select a recording in the library, open a result, or draw a box in Inspect.",
                (("Go to Inspect", lambda: self.session.show_page("Inspect")),),
                "lightbulb-on-outline",
            )
        return None

    def refresh(self) -> None:
        clip, model = self.clip, self.session.model
        assert clip and model
        if self._asked == (clip, model.id) and (self.job or self.explanation):
            return
        self._clear()
        self._asked = clip, model.id
        self.subject.setText(clip.name)
        self.run(Call(explain.run, model, clip), self._show_result, "Explaining")

    def _invitation(self) -> Empty | None:
        return Empty("Explaining…", icon="timer-sand") if self.job else None

    def reset(self) -> None:
        self.clip = self._asked = None
        self._clear()

    def _follow(self, clip: Clip | None) -> None:
        if clip:
            self.clip = clip
            self.schedule_refresh()

    def _outdate(self) -> None:
        self._asked = None
        self.schedule_refresh()

    def _play(self) -> None:
        found = self.explanation
        if self.clip:
            is_current = found and found.result.clip == self.clip
            self.session.play(found.result.heard if found and is_current else self.clip)

    def _clear(self) -> None:
        self.explanation, self.has_result = None, False
        self.figure.set_figure(None)
        self.table.set_table(None)
        self.session.jobs.drop(self.figure)
        self.subject.clear()
        self.sentence.clear()

    def _show_result(self, found: Explanation) -> None:
        self.explanation = found
        self.table.set_table(neighbours_table(found))
        self.sentence.setText(found.sentence)
        self.fill(self.figure, Call(explain.figure, found), self.figure.set_figure)
