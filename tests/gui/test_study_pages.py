import json

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from tests.fleet import make_fleet, make_journey
from tests.plots.pointer import click_at
from workbench.api import studies
from workbench.drawing.spec import Cells, Points
from workbench.engine.recognition.recipe import load_recipe
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.speech.noise import NoisePage
from workbench.gui.pages.studies.conditions import ConditionsPage
from workbench.gui.pages.studies.scorers import ScorersPage
from workbench.gui.pages.studies.sweep import SweepPage


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    return make_fleet(tmp_path_factory.mktemp("fleet"))


@pytest.fixture
def played(session, fleet):
    session.add_clips(fleet)
    clips = []
    session.play_requested.connect(clips.append)
    return clips


def marks(view, kind, plot=0):
    view.canvas.finish()
    return [mark for mark in view.figure.plots[plot].marks if isinstance(mark, kind)]


def test_a_kl_outlier_plays_and_the_views_switch(session, played, show, click, settle, qtbot):
    page = show(AnalysisPage(session, studies.study_kl))
    click(page.details, "Compare")
    settle()
    points = marks(page.figure, Points)[0]
    top = points.y.argmax()
    click_at(page.figure.panels[0], points.x[top], points.y[top])
    assert played == [points.clips[top]]
    qtbot.keyClick(page.options["by"].widget, Qt.Key_End)
    qtbot.keyClick(page.options["condition"].widget, Qt.Key_Down)
    settle()
    assert marks(page.figure, Cells)[0].values.shape == (4, 4)
    assert "ACWC" in page.figure.figure.plots[0].title


def test_scorers_match_the_api_take_overlays_and_lead_to_errors(
    session, fleet, played, show, click, settle, choose_file, tmp_path
):
    page = show(ScorersPage(session))
    click(page.details, "Compare")
    settle()
    expected = studies.study_scorers(fleet).outcomes
    assert [o.interval for o in page.result.outcomes] == [o.interval for o in expected]
    (tmp_path / "theirs.csv").write_text("label,score\n1,3\n1,1\n0,2\n0,0\n")
    choose_file(tmp_path / "theirs.csv")
    click(page, "Overlay Scores…")
    settle()
    assert any("theirs.csv" in mark.label for mark in page.figure.figure.plots[0].marks)
    click(page, "Remove Overlays")
    settle()
    assert not any("theirs.csv" in mark.label for mark in page.figure.figure.plots[0].marks)
    session.undo_stack.undo()
    (tmp_path / "theirs.csv").unlink()
    page = show(ScorersPage(session))  # as when the project is next opened
    settle()
    click(page.details, "Compare")
    settle()
    assert "theirs.csv: EER 25.0%" in [mark.label for mark in page.figure.figure.plots[0].marks]
    click(page, "Overview")
    page.options["conditions"].widget.set_value(("NAWO",))
    settle()
    click_at(page.figure.panels[0], 0.1, 0.2)
    settle()
    assert page.det.isVisible()
    assert {clip.condition for clip in page.det.errors.table.clips} == {"NAWO"}


def test_quantity_says_what_to_add_and_runs_pooled(session, fleet, show, click, settle, qtbot):
    session.add_clips(fleet[::3])
    page = show(AnalysisPage(session, studies.study_quantity))
    click(page.details, "Measure")
    settle()
    assert "Add a second take of each, or pool" in page.messages.text
    qtbot.keyClick(page.fields["pool"].widget, Qt.Key_Space)
    click(page.details, "Measure")
    settle()
    assert len(page.table.table.rows) == 20
    assert all(points.clips for points in marks(page.figure, Points, 1))


def test_pages_offer_the_recipes_that_they_can_run_and_the_projects_own(session, played, show):
    def offered(choice):
        return {choice.itemText(index) for index in range(choice.count())}

    kl = show(AnalysisPage(session, studies.study_kl))
    scorers, noise = (show(page(session)) for page in (ScorersPage, NoisePage))
    kl.training.settings.set_recipe(load_recipe("whisper").changed({"name": "mine"}))
    vehicles = {f"vehicle-{name}" for name in ("euc", "corr", "lik", "kld")}
    assert offered(scorers.training.settings.choice) == vehicles
    form, noise = noise.training.settings, noise.training.settings.choice
    assert offered(noise) - offered(kl.training.settings.choice) == {"default", "pretrained"}
    assert "good-only" not in offered(noise)
    noise.set_value("mine")
    assert form.recipe().features == load_recipe("whisper").features


def choose_node(page, name):
    view = page.editor.view
    view.setCurrentItem(view.findItems(name, Qt.MatchRecursive)[0])


def test_the_tree_is_edited_undone_and_used(session, played, show, click, settle, qtbot):
    page = show(ConditionsPage(session))
    editor = page.editor
    choose_node(page, "IDL")
    for _ in range(3):
        click(editor, "Move out of its branch")
    assert editor.tree().path("IDL") == ("IDL",)
    choose_node(page, "A/C on")
    qtbot.keyClick(editor.view, Qt.Key_Delete)
    assert editor.tree().path("ACWC") == ("Vehicle", "Windows closed", "ACWC")
    page.fields["depth"].widget.set_value(1)
    click(page.details, "Recognise")
    settle()
    assert page.figure.isVisible()
    assert page.figure.figure.plots[0].x.categories == ("Vehicle", "IDL")
    for name in ("ACWC", "Wind"):  # the first is taken
        choose_node(page, "NAWO")
        qtbot.keyClick(editor.view, Qt.Key_F2)
        field = editor.view.indexWidget(editor.view.currentIndex()) or QApplication.focusWidget()
        qtbot.keyClicks(field, name)
        qtbot.keyClick(field, Qt.Key_Return)
        settle()
    assert "twice" in session.messages[-1][0]
    assert session.values("condition") == ["ACWC", "IDL", "Wind"]
    assert editor.tree().path("Wind") == ("Vehicle", "Windows open", "Wind")
    session.undo_stack.undo()
    settle()
    assert session.values("condition") == ["ACWC", "IDL", "NAWO"]
    assert not editor.view.findItems("Wind", Qt.MatchRecursive)
    choose_node(page, "IDL")
    click(editor, "Move into the branch above")
    page.kept.choose(page.kept.key)
    assert editor.tree() == page.result.origin.arguments["tree"]


def test_a_dropped_branch_takes_its_conditions_along(session, played, show, settle):
    page = show(ConditionsPage(session))
    view = page.editor.view
    branch, target = (view.findItems(n, Qt.MatchRecursive)[0] for n in ("A/C on", "Windows open"))
    # Without a display Qt cannot drag, so the item is moved as its drop would move it.
    branch.parent().removeChild(branch)
    target.addChild(branch)
    view.dropEvent(QDropEvent(QPointF(), Qt.MoveAction, QMimeData(), Qt.LeftButton, Qt.NoModifier))
    settle()
    assert page.editor.tree().path("ACWC") == ("Vehicle", "Windows open", "A/C on", "ACWC")
    session.undo_stack.undo()
    assert page.editor.tree().path("ACWC") == ("Vehicle", "Windows closed", "A/C on", "ACWC")


def test_a_timeline_plays_and_exports(session, played, show, click, settle, choose_file, tmp_path):
    session.add_clips([make_journey(tmp_path)])
    page = show(ConditionsPage(session))
    click(page, "Make Timeline")
    settle()
    page.lanes.canvas.finish()
    click_at(page.lanes.panels[0], 5, 1)
    assert (played[0].start_s, played[0].end_s) == pytest.approx((3, 7), abs=0.26)
    choose_file(tmp_path / "legs.json")
    click(page.legs, "Save as JSON")
    legs = json.loads((tmp_path / "legs.json").read_text())
    assert [leg["best"] for leg in legs] == ["Car 01", "Car 01", "Car 03", "Car 03"]


def test_a_new_timeline_does_not_pass_off_an_old_study_as_fresh(
    session, played, show, click, settle, tmp_path
):
    session.add_clips([make_journey(tmp_path)])
    page = show(ConditionsPage(session))
    click(page.details, "Recognise")
    settle()
    click(page, "Make Timeline")
    settle()
    assert [page.tabs.isTabEnabled(tab) for tab in range(3)] == [True, True, True]
    cited = [view.origin.analysis.name for view in (page.figure, page.lanes)]
    assert cited == ["study_conditions", "timeline"]
    session.remove_clips(session.training_clips()[:1])
    click(page, "Make Timeline")
    settle()
    assert [page.tabs.isTabEnabled(tab) for tab in range(3)] == [False, False, True]


def test_a_damaged_overlay_is_reported_and_can_be_removed(session, played, show, click):
    session.set_document("scores/other.csv", b"damaged")
    page = show(ScorersPage(session))
    assert "other.csv" in page.messages.text
    click(page, "Remove Overlays")
    assert session.store.names("scores/") == []


def test_the_tree_is_drawn_with_the_library_s_conditions(session, played, show, click, settle):
    session.edit_clips(session.recordings[:1], condition="Cobbles")
    page = show(ConditionsPage(session))
    click(page, "Draw the Tree")
    settle()
    assert page.tabs.currentWidget() is page.tree
    assert {"NAWO", "Cobbles"} <= set(page.tree.figure.plots[0].x.categories)


def test_a_sweep_cell_is_adopted(session, played, show, click, settle, qtbot):
    page = show(SweepPage(session))
    assert page.rows.get() == ("features.mfcc.filters", (50, 60, 70, 80))
    qtbot.keyClick(page.preset, Qt.Key_Down)
    assert page.columns.get() == ("features.mfcc.differences", (0, 1, 2))
    qtbot.keyClick(page.training.settings.choice, Qt.Key_V)
    assert page.preset.currentText() == "Your own"
    page.rows.key.set_value("features.cepstrum.coefficients")
    page.columns.key.set_value("model.covariance")
    click(page.details, "Sweep")
    settle()
    assert marks(page.figure, Cells)[0].values.shape == (3, 2)
    click_at(page.figure.panels[0], 1, 0)
    assert played == [page.result.cells[0, 1].mistaken[0]]
    click(page, "Select Its Mistakes")
    assert set(session.selection) == set(page.result.cells[0, 1].mistaken)
    qtbot.keyClick(page.options["only"].widget, Qt.Key_Down)
    settle()
    assert marks(page.figure, Cells)[0].bar.label.endswith(f"of {page.result.classes[0]}")
    click(page, "Adopt This Cell")
    settle()
    recipe = session.model.recipe
    assert recipe["features"]["cepstrum"]["coefficients"] == 4
    assert recipe["model"]["covariance"] == "full"
    assert session.document("recipes") == {recipe["name"]: recipe}
