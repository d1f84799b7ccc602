from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

import workbench
from tests.commands import run_json
from tests.plots.pointer import click_row
from tests.synthetic import write_classes
from workbench.drawing.scales import to_position
from workbench.gui.pages.evaluate.page import EvaluatePage
from workbench.gui.pages.explain.page import ExplainPage
from workbench.gui.pages.identify.page import IdentifyPage
from workbench.gui.pages.models.page import ModelsPage
from workbench.project.store import FileFacts

PAPER = "squeak-rattle-gmm"
FORMAT_1_MODEL = "released/format-1/whisper.nwm"
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def takes(session, tmp_path):
    folder = write_classes(tmp_path / "takes", takes=5)
    session.add_clips(workbench.gather(folder))
    return folder


def test_training_gives_the_apis_model_and_its_heatmaps(qtbot, session, show, click, settle, takes):
    page = show(ModelsPage(session))
    qtbot.keyClicks(page.training.settings.choice, "squeak")
    click(page, "Train")
    settle()
    assert session.model.id == workbench.train(takes, PAPER).id
    assert page.confusion.isVisible() and not page.figure.isVisible()
    qtbot.mouseClick(page.tabs.tabBar(), LEFT, pos=page.tabs.tabBar().tabRect(1).center())
    assert page.figure.isVisible()
    assert page.figure.figure.plots[0].marks[0].values.shape == (3, 13)

    moment, subject = (page.options[name].widget for name in ("moment", "per_component"))
    qtbot.keyClicks(moment, "Corr")
    settle()
    assert [plot.title for plot in page.figure.figure.plots] == list(session.model.classes)
    moment.set_value("variance")
    qtbot.keyClicks(subject, "Per")
    settle()
    assert page.figure.figure.plots[0].marks[0].values.shape == (36, 39)

    session.edit_clips(session.clips[:1], label="other")
    assert "changed" in page.stale_reason()
    settle()
    click(page, "Train Again")
    settle()
    assert "other" in session.model.classes


def test_a_wrong_label_is_listed_and_plays(qtbot, session, show, click, settle, takes):
    wrong = next(clip for clip in session.clips if clip.label == "knock")
    session.edit_clips([wrong], label="squeak")
    page, played = show(ModelsPage(session)), []
    session.play_requested.connect(played.append)
    qtbot.keyClicks(page.training.settings.choice, "squeak")
    click(page, "Train")
    settle()
    assert page.suspects.table.rows[0][1:3] == ("squeak", "knock")
    click_row(qtbot, page.suspects, 0)
    page.confusion.clips_clicked.emit(page.confusion.figure.plots[0].marks[0].clips[2][0])
    assert [clip.path for clip in played] == [wrong.path] * 2

    session.models.add(workbench.load_model(Path(__file__).parents[1] / FORMAT_1_MODEL))
    settle()
    assert page.figure.isVisible() and page.figure.figure and not page.confusion.isVisible()


def test_an_ignored_class_is_not_learned(qtbot, session, show, click, settle, takes):
    page = show(ModelsPage(session))
    qtbot.keyClicks(page.training.ignored, "squeak")
    click(page, "Train")
    settle()
    assert session.model.classes == ("knock", "rattle")
    assert workbench.identify(session.model, takes / "squeak/0.wav")[0].label is None


def test_dragging_the_threshold_lists_errors_that_play(qtbot, session, show, click, settle, takes):
    page = show(EvaluatePage(session))
    qtbot.keyClicks(page.training.settings.choice, "squeak")
    click(page, "Evaluate")
    settle()
    assert page.result.det.cllr == run_json("evaluate", takes, "--recipe", PAPER)["cllr"]
    assert page.det.errors.table.rows == []

    panel = page.det.figure.panels[1]

    def place(score):
        x = to_position(page.det.scale.axis, page.det.scale.shown(score))
        return panel.mapFromScene(panel.view_box.mapViewToScene(QPointF(float(x), 5)))

    start, end = place(page.det.threshold), place(page.result.det.targets[-1]) + QPoint(3, 0)
    qtbot.mouseMove(panel.viewport(), start)
    qtbot.mousePress(panel.viewport(), LEFT, pos=start)
    for point in ((start + end) / 2, end):
        qtbot.wait(20)
        qtbot.mouseMove(panel.viewport(), point)
    qtbot.mouseRelease(panel.viewport(), LEFT, pos=end)
    assert "Misses: 15 of 15" in page.rates.text()

    played = []
    session.play_requested.connect(played.append)
    click_row(qtbot, page.det.errors, 0)
    assert played == [page.det.errors.table.clips[0]]

    click(page, "Make It the Model's Threshold")
    settle()
    assert session.model.thresholds == (page.det.threshold,) * 3
    adopted = session.model.id
    page.det.set_threshold(0)
    click(page, "Make It the Model's Threshold")
    assert session.model.thresholds == (0,) * 3
    session.undo_stack.undo()
    assert (session.model.id, len(session.models.names())) == (adopted, 1)


@pytest.mark.parametrize("recipe", ["vehicle-corr", "vehicle-kld"])
def test_the_threshold_box_steps_within_the_scores(
    qtbot, session, show, click, settle, takes, recipe
):
    page = show(EvaluatePage(session))
    qtbot.keyClicks(page.training.settings.choice, recipe)
    click(page, "Evaluate")
    settle()
    start, text, scores = page.det.threshold, page.threshold.text(), page.result.det.thresholds
    qtbot.keyClick(page.threshold, Qt.Key.Key_Down)
    assert scores[0] < page.det.threshold < start and page.threshold.text() != text
    page.det.figure.handle_moved.emit("threshold", float(page.det.scale.shown(start)))
    assert page.det.threshold == pytest.approx(start) and page.threshold.text() == text


def test_one_click_compares_with_the_paper(session, show, click, settle, takes):
    page = show(EvaluatePage(session))
    click(page, "Evaluate")
    settle()
    click(page, "Compare with the Paper")
    settle()
    assert [row[0] for row in page.recipes.table.rows] == ["default", PAPER] * 2
    assert page.recipes.table.rows[0][-1] == "Baseline"


def test_dropped_takes_are_named_and_not_labelled_by_their_folder(
    qtbot, session, show, click, settle, takes, tmp_path
):
    session.models.add(workbench.train(takes))
    page = show(IdentifyPage(session))
    new = write_classes(tmp_path / "new", takes=1, first_seed=30)
    (new / "broken.wav").write_bytes(b"RIFF")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(new))])
    page.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, PLAIN))
    settle()
    expected = workbench.identify(session.model, new)
    assert [each.scores for each in page.results] == [each.scores for each in expected]
    rows = page.table.table.rows
    assert [row[1] for row in rows] == ["error", *(r.label or "unknown" for r in expected[1:])]
    assert [row[3] for row in rows] == [None, "knock", "rattle", "squeak"]
    assert len(session.training_clips()) == 15

    click_row(qtbot, page.table, 2)
    settle()
    assert page.figure.figure.plots[0].y.categories[0] == "rattle"
    assert ExplainPage(session).clip.path == page.results[2].clip.path == session.current_clip.path
    click(page, "Use as Labels")
    assert [clip.label for clip in session.training_clips()[15:]] == ["rattle"]


def test_results_still_label_their_takes_after_a_cancelled_run(session, show, click, settle, takes):
    session.models.add(workbench.train(takes))
    first, other = session.clips[0], session.clips[-1]
    session.edit_clips([first], label="")
    page = show(IdentifyPage(session))
    page.identify([session.clips[0]])
    settle()
    page.identify([other])
    session.jobs.cancel(page.job)
    click(page, "Use as Labels")
    assert session.clips[0] == first


def test_a_long_recording_points_to_find_events(session, show, click, settle, takes, make_takes):
    session.models.add(workbench.train(takes, PAPER))
    drive = make_takes(["drive"], count=1, seconds=31)
    session.add_clips(drive)
    session.set_facts({drive[0].path: FileFacts(duration_s=31)})
    page = show(IdentifyPage(session))
    click(page.details, "Identify")
    settle()
    assert "Find Events" in page.advice.text()


@pytest.mark.parametrize(("kind", "text"), [(EvaluatePage, "Evaluate"), (IdentifyPage, "Identify")])
def test_a_result_is_stale_once_a_file_changes(session, show, click, settle, takes, kind, text):
    session.models.add(workbench.train(takes, PAPER))
    clip = workbench.Clip(write_classes(takes.with_name("new"), takes=1) / "knock/0.wav")
    session.add_clips([clip])
    session.set_facts({clip.path: FileFacts("first")})
    session.select([clip])
    page = show(kind(session))
    click(page.details, text)
    settle()
    assert page.has_result and not page.stale_banner.isVisible()
    session.set_facts({clip.path: FileFacts("second")})
    settle()
    assert "changed on disk" in page.stale_banner.text
    click(page, "Run Again")
    settle()
    assert not page.stale_banner.isVisible()
