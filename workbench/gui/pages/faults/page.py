"""The Faults page: it searches the drives, and shows what the user's review leaves of that."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from workbench.api.faults import compare, faults
from workbench.api.ready_made.faults import save_fault_report
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.result import Comparison, Fault, Faults, Mark
from workbench.engine.recognition.recipe import method_of
from workbench.engine.scan.review import Reviewed
from workbench.gui.pages.faults import jobs, reviewing
from workbench.gui.pages.faults.aspects import Aspects
from workbench.gui.pages.faults.card import Card
from workbench.gui.pages.faults.drives import Drives
from workbench.gui.pages.faults.ranking import Ranking
from workbench.gui.pages.faults.sensors import stored_plan
from workbench.gui.pages.page import OLD_FILES, Call, Empty, Page, needs_recordings
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.actions import action, bind
from workbench.gui.widgets.fields import fields_of
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.outputs import file_name, save_in_worker
from workbench.gui.widgets.template_dialog import edit_template, project_template
from workbench.plots.faults import clearest, titled
from workbench.project.model_file import Model
from workbench.project.result import Origin

DEMO = "drives"
_ABOUT = (
    "Finds the squeaks and rattles in a drive, groups them into faults by sound and by place, and "
    "ranks them. It needs no model. With a drive after the fix, each fault also gets a verdict."
)
_KINDS = "PDF (*.pdf);;Web page with sounds (*.html);;PowerPoint (*.pptx);;Workbook (*.xlsx)"
_MOST_ROWS = 10  # of the list, before it scrolls
_MOST_MERGED = 20  # in the menu


class FaultsPage(Page):
    """The project keeps a search as it came. The review and the sensors' places are applied."""

    uses_labels = False
    icon = "car-wrench"

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Faults", _ABOUT)
        self.result: Faults | Comparison | None = None
        self.listed: jobs.Listed | None = None
        self.reviewer = reviewing.Reviewer(session)
        self._applied: tuple[Any, ...] = ()  # what `listed` was last asked to follow
        self._waiting: list[Callable[[], Any]] = []  # edits, until the list has the last one
        self._soon_listed = QTimer(self, singleShot=True, interval=0)
        self._soon_listed.timeout.connect(self._follow)
        self.drives = Drives(session, self)
        self._build_main()
        self._build_details()
        self.keep_results("faults", lambda work: self.run(work, self._take))
        session.document_changed.connect(self._soon_listed.start)
        session.facts_changed.connect(self.schedule_refresh)
        session.drives_requested.connect(self._search_these)

    def lacks(self) -> Empty | None:
        if (empty := needs_recordings(self.session, DEMO)) is None:
            return None
        text = (
            "Drop a drive onto this window, with its set-up and its log if it has them. "
            "To check a fix, also drop the drive after it."
        )
        actions = empty.actions[1], empty.actions[0], *empty.actions[2:]
        return Empty("No drive yet", text, actions, self.icon)

    def refresh(self) -> None:
        self._follow()

    def update_state(self) -> None:
        self.drives.refresh()
        super().update_state()

    def reset(self) -> None:
        self.result = self.listed = None
        self._applied, self._waiting = (), []
        self.conclusion.clear()
        self.ranking.clear()
        self.save_button.setEnabled(False)

    def stale_reason(self) -> str:
        if self.job or self.result is None:
            return ""
        if self.files_have_changed():
            return OLD_FILES
        if self._sides() != [[clip.path for clip in side] for side in self.drives.sides()]:
            return "Other drives are chosen than those that are shown."
        if (model := self._namer()) and model.name != self.result.origin.model:
            return "The current model has not named these faults."
        return ""

    def files_have_changed(self) -> bool:
        """Moving a sensor outdates nothing, since the faults are then located again."""
        about = self.kept and self.kept.present
        return bool(about and not self.session.results.has_files(about))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, self._share_height)

    def _build_main(self) -> None:
        self.conclusion, self.ranking = forms.label(role="heading"), Ranking(self.session)
        self.conclusion.setContentsMargins(6, 4, 6, 4)
        self.conclusion.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        top = self._top = QWidget()
        column = tight_column(top, 0)
        column.addWidget(self.conclusion)
        column.addWidget(self.ranking, 1)
        self.add_main(top, 0)
        self.aspects = self.add_main(Aspects(self.session))
        self.aspects.currentChanged.connect(self._follow_tab)
        self.ranking.chosen_changed.connect(self._show_chosen)
        self.aspects.places.clips_clicked.connect(self._choose_by_sound)
        self.aspects.sensors.view_changed.connect(self._show_sensors)

    def _build_details(self) -> None:
        self.drives.edited.connect(self.update_state)
        self.add_setting("Drives", self.drives.buttons[0], "Those to search, before any fix")
        self.add_setting("After the fix", self.drives.buttons[1], "Those to compare them with")
        self.controls["Chosen drives"] = self.drives  # type: ignore[assignment]
        self.sensitivity = fields_of(faults.parameters)["sensitivity"]
        field = self.sensitivity
        self.add_setting(field.caption, field.widget, field.help, advanced=True)
        self.add_run_button("Find Faults", self._search)
        tip = "A report that can be sent, which follows your review."
        self.save_button = forms.button("Save PDF…", self.save_report, "file-pdf-box", tip)
        self.save_button.setEnabled(False)
        tip = "The report's vehicle, route, author, photos, logo and sign-off"
        template = forms.button("Title Page…", lambda: edit_template(self, self.session), tip=tip)
        self.add_detail(forms.row(self.save_button, template))
        card = self.card = self.add_detail(Card(self.session))
        card.renamed.connect(lambda name: self._edit(lambda f: self.reviewer.rename(f[0], name)))
        card.rated.connect(lambda rating: self._edit(lambda f: self.reviewer.rate(f[0], rating)))
        card.merge_wanted.connect(self._merge)
        card.split_wanted.connect(self._split)
        card.dismiss_wanted.connect(self._dismiss)
        view = self.ranking.view
        view.clicked.connect(lambda: card.play() if len(self.ranking.chosen) == 1 else None)
        bind(view, "Play", "Return Enter", card.play)
        bind(view, "Play without the road noise", "F", partial(card.play, True))
        bind(view, "Name", "F2 L", card.name.setFocus)
        bind(view, "Dismiss or restore", "Del Backspace", self._dismiss)

    # Searching

    def _namer(self) -> Model | None:
        model = self.session.model
        return None if model is None or method_of(model).gives_verdicts else model

    def _search(self) -> None:
        before, after = self.drives.sides()
        if not before:
            raise InputError("No drive is chosen. Choose one under Drives, at the top right.")
        model, sensitivity = self._namer(), self.sensitivity.value()
        work: Call[Any] = (
            Call(compare.run, before, after, model, sensitivity=sensitivity)
            if after
            else Call(faults.run, before, model, sensitivity=sensitivity)
        )
        self.run(work, self._take, "Finding faults")

    def _search_these(self, before: Sequence[Clip], after: Sequence[Clip]) -> None:
        self.drives.choose(before, after)
        self.start()

    def _sides(self) -> list[list[Path]]:
        found = self.result
        sides = (found.before, found.after) if isinstance(found, Comparison) else (found, None)
        return [[drive.clip.path for drive in side.drives] if side else [] for side in sides]

    def _take(self, result: Faults | Comparison) -> None:
        self.result, self._applied = result, ()
        self._follow()
        self.update_state()

    # Following the review

    def _library_drives(self) -> list[Clip]:
        drives = jobs.in_all_drives(self.result).drives if self.result else ()
        return [*filter(None, (self.session.library.recording_of(each.clip) for each in drives))]

    def _follow(self) -> None:
        """Have the list made again, if anything that it follows has changed."""
        if self.result is None:
            return
        drives, reviewer = self._library_drives(), self.reviewer
        given = reviewer.review(), reviewer.of_events(drives), drives, stored_plan(self.session)
        if given != self._applied:
            self._applied = given
            self.fill(self.ranking, Call(jobs.listed, self.result, *given), self._show_listed)

    def _show_listed(self, listed: jobs.Listed) -> None:
        if self.result is None:
            return
        self.listed, self.result = listed, listed.result  # so the next edit reuses its work
        self.cite(self._as_reviewed(self.result.origin))
        self.conclusion.setText(listed.result.conclusion)
        count = len(self.ranking.rows)
        self.ranking.show_rows(listed.rows, listed.table)
        if count != len(listed.rows):
            QTimer.singleShot(0, self, self._share_height)
        self._show_sensors()
        self._follow_tab()
        self.save_button.setEnabled(True)
        self._go_on()

    def _as_reviewed(self, origin: Origin) -> Origin:
        """For a copied command: with the review, and the sensors where they now stand."""
        review, decisions, drives, _ = self._applied
        now = {} if self.files_have_changed() else {clip.path: clip for clip in drives}
        given: dict[str, Any] = {
            side: [now.get(clip.path, clip) for clip in clips]
            for side, clips in origin.data.items()
        }
        if review != Review() or any(each != Reviewed() for each in decisions.values()):
            given |= {"review": review, "decisions": decisions}
        return replace(origin, arguments={**origin.arguments, **given})

    def _share_height(self) -> None:
        """The list takes the height that its rows need, and leaves the rest to the plan."""
        total, rows = sum(self.main.sizes()), min(max(len(self.ranking.rows), 2), _MOST_ROWS)
        said_px = self.conclusion.heightForWidth(self.main.width())
        top = min(said_px + self.ranking.height_for(rows), total // 2)
        self.main.setSizes([top, total - top])

    def _follow_tab(self) -> None:
        """Sensors are placed more exactly on a large plan."""
        is_placing = self.aspects.currentWidget() is self.aspects.sensors
        if is_placing != self._top.isHidden():
            self._top.setVisible(not is_placing)
            self._share_height()

    def _show_chosen(self) -> None:
        chosen = self.ranking.chosen
        self.card.show_rows(chosen)
        self.aspects.show_row(self.listed, chosen[0] if chosen else None)

    def _show_sensors(self) -> None:
        if listed := self.listed:
            tab, found = self.aspects.sensors, listed.found
            names = [each.name for each in found.sensors]
            plan = listed.plans[tab.view.value()]
            tab.show_plan(plan, self._library_drives(), names, found.positions_m)

    def _choose_by_sound(self, clips: Sequence[Clip]) -> None:
        for at, row in enumerate(self.ranking.rows):
            if clearest(row.fault) in clips:
                self.ranking.choose(at)
        self.session.play(clips[0])

    # Reviewing

    def _when_listed(self, step: Callable[[], Any]) -> None:
        """Act on a list that has every earlier edit, or this one would undo them."""
        self._waiting.append(step)
        self._go_on()

    def _go_on(self) -> None:
        self._follow()
        while self._waiting and not self.session.jobs.is_running(self.ranking):
            with self.showing_errors():
                self._waiting.pop(0)()
            self._follow()

    def _edit(self, change: Callable[[list[Fault]], Any], marks: Sequence[Mark] = ()) -> None:
        """Change the faults that have these events, or else those that are chosen now."""
        marks = marks or self.ranking.marks()

        def edit() -> None:
            if chosen := [self.ranking.rows[at].fault for at in self.ranking.holding(marks)]:
                change(chosen)

        self._when_listed(edit)

    def _merge(self) -> None:
        if len(chosen := self.ranking.chosen) > 1:
            self._edit(self.reviewer.merge)
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for row in [each for each in self.ranking.rows if each not in chosen][:_MOST_MERGED]:
            both = [*self.ranking.marks(), row.fault.occurrences[0].mark]
            merge = partial(self._edit, self.reviewer.merge, both)
            text = f"With {titled(row.number, row.fault)}".replace("&", "&&")
            menu.addAction(action(menu, text, merge))
        menu.popup(self.card.merge.mapToGlobal(self.card.merge.rect().bottomLeft()))

    def _split(self) -> None:
        def split(marks: set[Mark], chosen: list[Fault]) -> None:
            away = [each for each in chosen[0].occurrences if each.mark in marks]
            self.reviewer.split(chosen[0], away)

        if events := self.aspects.chosen_events():
            self._edit(partial(split, {each.mark for each in events}))
        elif chosen := self.ranking.chosen:
            work, own = Call(jobs.half_of, chosen[0].fault), self.ranking.marks()
            self.fill(self.card, work, lambda marks: self._edit(partial(split, marks), own))

    def _dismiss(self) -> None:
        self._edit(lambda chosen: self.reviewer.set_apart(chosen, chosen[0].kind == "fault"))

    def save_report(self) -> None:
        """Ask for a file, and write the report of what the page shows."""
        name = file_name(f"faults {self._sides()[0][0].stem}", ".pdf")
        if path := forms.ask_save_path(self, "Save the Report", name, _KINDS):
            self._when_listed(partial(self._write, path))

    def _write(self, path: Path) -> None:
        if self.result:
            template, plan = project_template(self.session), stored_plan(self.session)
            work = Call(save_fault_report, self.result, path, template, plan)
            save_in_worker(self.session, work, path.name)
