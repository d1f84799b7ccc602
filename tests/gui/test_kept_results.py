"""Results that the project keeps."""

import shutil

import pytest
from PySide6.QtCore import Qt

import workbench
from workbench.gui.pages.keeping import OLD_FILES, OTHER_LABELS
from workbench.gui.shell.tabs import PAGES
from workbench.project.kept import CONTENT
from workbench.project.store import Store


@pytest.fixture
def page(session, settle, show, make_takes):
    """Errors, once it has run with the seeds 0 and 1."""
    session.add_clips(make_takes())
    page = show(PAGES["Errors"].load()(session))
    page.training.settings.choice.set_value("vehicle-euc")
    for seed in (0, 1):
        page.training.seed.setValue(seed)
        page.start()
        settle()
    return page


def listed(page):
    choice = page.kept.bar.choice
    return [choice.itemText(at) for at in range(choice.count())]


def test_results_are_named_compared_reopened_and_deleted(page, session, settle, click, qtbot):
    bar = page.kept.bar
    page.start()  # the same result is kept once
    settle()
    assert listed(page) == ["vehicle-euc, seed 1", "vehicle-euc"]

    click(bar, "Rename")
    qtbot.keyClicks(bar.name, "<b>Final & #1")
    qtbot.keyClick(bar.name, Qt.Key.Key_Return)
    qtbot.keyClick(bar.choice, Qt.Key.Key_Down)
    settle()
    assert listed(page) == ["<b>Final & #1", "vehicle-euc"]
    assert (page.training.seed.value(), page.result.origin.settings["seed"]) == (0, 0)

    bar.others.actions()[0].trigger()
    settle()
    table = page.kept.overlay.table
    assert table.isVisible()
    assert "<b>Final & #1" in [row[0] for row in table.table.rows]
    click(page, "Stop Comparing")
    assert page.tabs.isVisible()

    click(bar, "Delete")
    settle()
    assert (listed(page), page.result.origin.settings["seed"]) == (["<b>Final & #1"], 1)
    session.undo_stack.undo()
    session.undo_stack.undo()
    settle()
    assert listed(page) == ["vehicle-euc, seed 1", "vehicle-euc"]

    session.remove_clips(session.clips)
    settle()
    assert page.det.isVisible()
    assert (page.stale_banner.text, page.run_button.isEnabled()) == (OTHER_LABELS, False)


def test_a_result_outlasts_a_move_and_knows_when_it_is_stale(page, session, settle, tmp_path):
    from workbench.engine.clips.intake import examine

    examine(session.clips, {}, workbench.Progress(publish=session.set_facts))
    figures, moved = page.result.to_dict(), tmp_path / "moved"
    moved.mkdir()
    session.store.save_as(tmp_path / "takes" / "named.nwp")
    session.open(Store(tmp_path / "other.nwp", create=True))
    shutil.move(tmp_path / "takes", moved)
    session.open(Store(moved / "takes" / "named.nwp"))
    settle()
    assert page.result.to_dict() == figures
    assert all(clip.path.is_file() for clip in (*page.result.clips, *page.result.origin.clips))
    assert page.stale_reason() == ""
    kept = workbench.open_project(session.store.path).results
    assert kept["vehicle-euc, seed 1"].to_dict() == figures
    alone = workbench.compare_systems([f"{session.store.path}#{page.kept.key}"])
    assert alone.systems[0].eer.mean == figures["eer"]

    session.edit_clips(session.clips[:1], label="squeak")
    session.open(Store(session.store.path))
    settle()
    assert page.stale_banner.text == OTHER_LABELS
    session.edit_clips(session.clips[:1], label="rattle")
    settle()
    assert page.stale_banner.text == ""

    shutil.copy(session.clips[1].path, session.clips[0].path)
    examine(session.clips, {}, workbench.Progress(publish=session.set_facts))
    session.open(Store(session.store.path))
    settle()
    assert page.stale_banner.text == OLD_FILES
    assert not page.kept.bar.choice.itemIcon(1).isNull()

    session.store.put({CONTENT + page.kept.key: b"PK\x03\x04"})
    session.open(Store(session.store.path))
    settle()
    assert page.messages.text.endswith("'vehicle-euc, seed 1' is damaged. Make it again.")
    assert not page.has_result
    assert page.kept.bar.isVisible()
