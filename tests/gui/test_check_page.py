import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from tests.parts import good_parts, knock, mixed, part, save
from workbench.gui.pages.check.page import CheckPage
from workbench.gui.pages.measure.profiles import DOCUMENT


@pytest.fixture
def page(session, tmp_path, show, click, settle):
    takes = {"fine": part(100), "clicks": mixed(part(101), {0.5: knock()}), "dead": 0 * part(0)}
    batch = [save(tmp_path / f"{name}.wav", samples) for name, samples in takes.items()]
    session.add_clips(good_parts(tmp_path / "good", 12, label="good") + batch)
    page = show(CheckPage(session))
    assert page.empty_view.empty.title == "Learn from good parts first"
    page.rate.setValue(1)
    click(page, "Train on Good Parts")
    settle()
    return page


def verdicts(page):
    return [row[2] for row in page.table.table.rows] if page.table.table else []


def test_an_empty_project_offers_the_demo(session, show, click, qtbot):
    page = show(CheckPage(session))
    with qtbot.waitSignal(session.demo_requested) as asked:
        click(page, "Try a Synthetic Demo")
    assert asked.args == ["end_of_line"]


def test_train_check_listen_and_export(session, page, click, settle, qtbot, choose_file, tmp_path):
    assert session.model.recipe["model"]["false_reject"] == 0.01
    click(page, "Check")
    settle()
    assert verdicts(page) == ["FAIL", "INVALID", "PASS"]
    assert page.table.table.rows[0][1] == "clicks.wav"
    assert page.results.tally.counts["FAIL"].text() == "1"

    view = page.table.view
    with qtbot.waitSignal(session.play_requested) as played:
        where = view.visualRect(view.model().index(0, 1)).center()
        qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=where)
    assert played.args[0].start_s == pytest.approx(0.2, abs=0.02)

    choose_file(tmp_path / "verdicts.csv")
    click(page.table, "Save as CSV")
    settle()
    assert "clicks.wav,FAIL" in (tmp_path / "verdicts.csv").read_text()


def test_a_ticked_limit_profile_applies(session, page, click, settle):
    session.set_document(DOCUMENT, [{"name": "Booth", "metric": "laeq_db", "limit": 60}])
    (box,) = page.limits.findChildren(QCheckBox)
    box.click()
    click(page, "Check")
    settle()
    assert verdicts(page) == ["FAIL", "INVALID", "INVALID"]  # it needs a calibration


def test_watching_a_folder(session, page, click, choose_file, qtbot, tmp_path):
    (folder := tmp_path / "line").mkdir()
    choose_file(folder)
    click(page, "Watch a Folder…")
    save(folder / "a.wav", part(100))
    save(folder / "b.wav", 4 * part(100))
    qtbot.waitUntil(lambda: verdicts(page) == ["FAIL", "PASS"], timeout=60_000)
    assert not page.run_button.isEnabled()
    click(page, "Stop Watching")
    assert page.run_button.isEnabled()
    qtbot.waitUntil(lambda: not session.jobs.running, timeout=60_000)  # its figure is a job too
    assert verdicts(page) == ["FAIL", "PASS"]


def test_a_folder_is_calibrated_as_the_good_parts(
    session, page, click, settle, choose_file, qtbot, tmp_path
):
    assert not page.same_rig.isVisible()
    session.edit_clips([clip for clip in session.clips if clip.label], pa_per_fs=10.0)
    click(page, "Train on Good Parts")
    settle()
    (folder := tmp_path / "line").mkdir()
    save(folder / "a.wav", part(100))
    choose_file(folder)
    click(page, "Watch a Folder…")
    qtbot.waitUntil(lambda: verdicts(page) == ["PASS"], timeout=60_000)
    click(page, "Stop Watching")
    page.takes.set_value("A folder")
    for expected in ("PASS", "INVALID"):
        choose_file(folder)
        click(page, "Check")
        settle()
        assert verdicts(page) == [expected]
        click(page, "Calibrate folders as good parts")


def test_kept_verdicts_are_stale_once_their_takes_are_read_another_way(
    session, page, show, click, settle
):
    click(page, "Check")
    settle()
    assert not show(CheckPage(session)).stale_banner.isVisible()
    session.edit_clips([page.results.batch.verdicts[0].clip], pa_per_fs=10.0)
    reopened = show(CheckPage(session))  # which has only what the project kept
    assert "calibrated another way" in reopened.stale_banner.text
    click(reopened, "Run Again")
    settle()
    assert not reopened.stale_banner.isVisible()


def test_a_reused_name_and_a_restarted_watch_keep_every_row(
    session, page, click, choose_file, qtbot, tmp_path
):
    save(take := tmp_path / "line/take.wav", 4 * part(100))
    for expected in (["FAIL"], ["FAIL", "PASS"]):
        choose_file(take.parent)
        click(page, "Watch a Folder…")
        qtbot.waitUntil(lambda wanted=expected: verdicts(page) == wanted, timeout=60_000)
        click(page, "Stop Watching")
        save(take, part(100))
    page.results.reload()
    assert verdicts(page) == ["FAIL", "PASS"]
    page.table.select_row(0)
    click(page.results, "Inspect")
    assert "holds a later take" in session.messages[-1][0]


def test_training_names_a_stray(session, page, click, settle, tmp_path):
    session.add_clips([save(tmp_path / "good/odd.wav", 3 * part(50), label="good")])
    click(page, "Train on Good Parts")
    settle()
    assert "1 stray among the good takes: odd.wav" in page.messages.text
