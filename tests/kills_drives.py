"""What the window is killed at on a drive: set-ups, the review, the plan, results and figures."""

import itertools

from tests import cabins
from tests.kept import keep
from workbench.api.faults import faults
from workbench.api.project import open_project
from workbench.core.progress import SILENT
from workbench.drawing.editing.edits import Edits
from workbench.engine.faults.decisions import Review
from workbench.gui.pages.faults.reviewing import DOCUMENT as REVIEW
from workbench.plots.plan import Plan
from workbench.project.kept import kept_results
from workbench.project.library import Change
from workbench.project.store import Store
from workbench.report.template import stored_template

ACTIVITIES = ("set-up", "review", "plan", "results", "figure")
PAGES = ("faults.page",)


def prepare(desk):
    """A project with a drive and its kept faults."""
    drive = cabins.tiny(desk / "drive.wav").clip
    with Store(desk / "start.nwp", create=True) as store:
        store.apply(Change({}, {0: drive}))
        keep(store, "Faults", faults(drive, progress=SILENT.muted()))


def counts(clips, store):
    """Numbers that only ever rise, which each activity writes into what it edits."""
    setup, results = clips[0].setup, kept_results(store)
    figures = (store.document(name, None, Edits) for name in store.names("figures/edits/"))
    texts = [
        [setup.name],
        [each.name for each in store.document(REVIEW, Review(), Review).decided],
        [each.name for each in results],
        [each.title for each in figures],
    ]
    numbers = [max((int(text) for text in each if text.isdecimal()), default=0) for each in texts]
    width_m = (stored_template(store).plan or Plan()).width_m
    millimetres = [width_m - Plan().width_m, setup.channels[0].position_m[2]]
    return (sum(numbers), *numbers, len(results), *(round(1000 * each) for each in millimetres))


def stored_counts(path):
    project = open_project(path)
    for result in project.results.values():
        result.table()
    with Store(path) as store:
        return counts(project.clips, store)


def attach(window, desk, activity, send):
    """Gives what the window shows, and its next step."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication, QPushButton

    session = window.session

    def until(condition):
        while not condition():
            yield

    def enter(field, number):
        field.selectAll()
        QTest.keyClicks(field, str(number))
        QTest.keyClick(field, Qt.Key.Key_Return)

    def set_up(page, number):
        session.request("set_up")
        yield from until(QApplication.activeModalWidget)
        dialog = QApplication.activeModalWidget()
        apply = next(each for each in dialog.findChildren(QPushButton) if each.text() == "Apply")
        yield from until(apply.isEnabled)
        dialog.name.setText(str(number))
        apply.click()

    def review(page, number):
        enter(page.card.name, number)
        yield from until(lambda: page.ranking.chosen[0].fault.name == str(number))

    def plan(page, number):
        tab = page.aspects.sensors
        tab.width_box.setValue(Plan().width_m + number / 1000)
        tab.boxes[2].setValue(2 + number / 1000)
        yield

    def results(page, number):
        page.kept.bar.renamed.emit(str(number))
        session.edit_clips(session.recordings, condition=str(number))  # so the next one differs
        page.start()
        yield from until(lambda: len(session.results.of_page("faults")) > number)

    def figure(page, number):
        page.aspects.places.edit()
        editor = QApplication.activeModalWidget()
        editor.draft.set(["title"], str(number))
        editor.accept()
        yield

    def steps():
        edit = dict(zip(ACTIVITIES, (set_up, review, plan, results, figure), strict=True))[activity]
        session.show_page("Faults")
        page = window.workspaces.page("Faults")
        yield from until(lambda: page.listed)
        for turn in itertools.count():
            yield from edit(page, turn + 1)
            send(turn)
            yield

    return lambda: counts(session.clips, session.store), steps().__next__
