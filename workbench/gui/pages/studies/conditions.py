"""Recognising the condition first: the tree, its errors, and a long recording's timeline."""

from dataclasses import replace
from typing import Any

from workbench.api import studies
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.engine.studies.conditions import ConditionStudy
from workbench.engine.studies.timeline import Timeline
from workbench.engine.studies.tree import DrawnTree
from workbench.gui import theme
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.page import Call, Empty
from workbench.gui.pages.studies.tree import TreeEditor
from workbench.gui.state.arrangement import duration_s
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import stacked
from workbench.gui.widgets.picker import RecordingPicker
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView


class ConditionsPage(AnalysisPage[ConditionStudy]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, studies.study_conditions)
        self.about += " A timeline follows the condition and the vehicle along a long recording."
        self.timeline: Timeline | None = None
        self._tabs_basis = self._basis
        self.recording = RecordingPicker(session, "recording")
        self.recording.suggest = self._longest
        session.facts_changed.connect(
            lambda: self.recording.refresh() if self.isVisible() else None
        )
        button = forms.button(
            "Make Timeline", self.follow, tip="Its condition and vehicle over time"
        )
        for widget in (forms.label("Long recording", "heading"), self.recording, button):
            self.add_detail(widget)
        sources = {"The library": False, "The current model": True}
        tip = "Whose models a timeline uses"
        self.source = self.add_setting("Timeline by", forms.Choice(sources), tip, advanced=True)
        self.editor = self.add_detail(TreeEditor(session), 1)
        assert self.kept
        self.kept.controls = self.controls | {"Tree": self.editor}
        self.add_detail(forms.button("Draw the Tree", self.draw_tree, tip="As a figure to export"))
        self.tree = FigureView(session)

        self.lanes, self.legs = FigureView(session), TableView(session)
        self.legs.toolbar.addAction(theme.icon("code-json"), "Save as JSON…", self._save_json)
        timeline = stacked(self.lanes, self.legs, 2)
        views = {"Confusion": self.figure, "By branch": self.table, "Timeline": timeline}
        self.tabs = self.add_tabs(views | {"Tree": self.tree})
        self.reset()

    def lacks(self) -> Empty | None:
        return None if self.session.model and self.session.library.rows else super().lacks()

    def refresh(self) -> None:
        self.recording.refresh()
        self.session.attempt(self.editor.refresh)

    def reset(self) -> None:
        self.result = self.timeline = None
        for index in range(self.tabs.count()):
            self.tabs.setTabEnabled(index, False)

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"tree": self.editor.tree()}

    def take(self, result: ConditionStudy | Timeline | DrawnTree) -> None:
        if isinstance(result, DrawnTree):
            self.tree.set_figure(result.figure())
            self.tree.origin = replace(result.origin, view="")
            self._open_tabs(3)
            return
        if isinstance(result, Timeline):
            self._take_timeline(result)
            return
        super().take(result)
        self._open_tabs(0, 1)

    def draw_tree(self) -> None:
        with self.showing_errors():
            self.run(Call(studies.condition_tree.run, self.editor.tree()), self.take, "Drawing")

    def follow(self) -> None:
        """Make the timeline of the chosen recording."""
        with self.showing_errors():
            self.run(self._following(), self.take, "Following")

    def _following(self) -> Call[Timeline]:
        clip, tree, model = self.recording.clip(), self.editor.tree(), self.session.model
        if not self.source.value() and self.session.library.label_counts:
            given = self.arguments()
            taken = {name: given[name] for name in ("clips", "recipe", "tree", "depth", "seed")}
            return Call(studies.enrol_and_follow, clip=clip, **taken)
        if model is None:
            raise InputError("There is no model yet. Train one with a vehicle recipe.")
        return Call(studies.timeline.run, model, clip, tree)

    def _longest(self) -> Clip | None:
        clips, facts = self.session.recordings, self.session.facts
        return max(
            clips, key=lambda c: (duration_s(c, facts.get(c.path)), not c.label), default=None
        )

    def _take_timeline(self, timeline: Timeline) -> None:
        def show(shown: tuple[Figure | None, Table | None]) -> None:
            self.lanes.set_figure(shown[0])
            self.legs.set_table(shown[1])

        self.timeline = timeline
        self.fill(self.lanes, Call(studies.timeline.show, timeline), show)
        self._open_tabs(2)

    def _open_tabs(self, *indices: int) -> None:
        """The page has one stale mark, so results from an older library are closed."""
        if self.result:  # and each view cites its own result, not the latest
            self.figure.origin = self.table.origin = replace(self.result.origin, view="")
        if self.timeline:
            self.lanes.origin = self.legs.origin = replace(self.timeline.origin, view="")
        old, new = self._tabs_basis, self._basis
        is_alike, self._tabs_basis = (old.labels, old.files) == (new.labels, new.files), new
        is_open = self.tabs.isTabEnabled(shown := self.tabs.currentIndex()) and shown in indices
        for index in range(self.tabs.count()):
            is_kept = is_alike and self.tabs.isTabEnabled(index)
            self.tabs.setTabEnabled(index, index in indices or is_kept)
        self.tabs.setCurrentIndex(shown if is_open else indices[0])

    def _save_json(self) -> None:
        timeline = self.timeline
        if timeline and (path := forms.ask_save_path(self, "Export", "timeline.json", "*.json")):
            self.session.attempt(lambda: timeline.save_json(path))
