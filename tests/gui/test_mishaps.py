"""What goes wrong around an open window. The benchmarks kills, endurance and damage do more."""

import errno
import os
import random
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.gui.random_use import use
from tests.parts import good_parts, part, save
from tests.project.fuzz import make_project
from workbench.api.project import open_project
from workbench.engine.check.job import learn_good_parts
from workbench.gui.pages.check.kept import read_batch
from workbench.gui.pages.check.page import CheckPage
from workbench.gui.shell.tabs import PAGES
from workbench.gui.state.session import Session
from workbench.project.store import Store

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture
def line(window, session, tmp_path, settle):
    """The Pass or fail page, with a model and three verdicts."""
    clips = good_parts(tmp_path / "takes", 6, label="good")
    make_project(tmp_path / "line.nwp", clips, learn_good_parts(clips, 0.02))
    window.projects.open(tmp_path / "line.nwp")
    session.show_page("Pass or fail")
    settle()
    return window.workspaces.pages["Pass or fail"]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def errors(session):
    found = [text for text, level in session.messages if level == "error"]
    session.messages.clear()
    return " ".join(found)


def test_a_full_disk_refuses_each_write_and_loses_nothing(
    window, session, line, small_disk, choose_file, click, settle, tmp_path
):
    choose_file(project := small_disk / "line.nwp")
    window.projects.save_as()
    (small_disk / "report.pdf").write_bytes(b"yesterday's")
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (small_disk / "filler").write_bytes(bytes(3 << 20))
    clips, batch = session.clips, line.results.batch
    for name, write in {
        "model.nwm": window.projects.export_model,
        "copy.nwp": window.projects.save_as,
        "report.pdf": window.workspaces.page("Report").start,
        "line.nwp": lambda: session.edit_clips(clips, label="new"),
    }.items():
        choose_file(small_disk / name)
        write()
        settle()
        assert f"{name}: cannot be written" in errors(session)
    choose_file(tmp_path / "takes")
    click(line, "Check")
    settle()
    assert "cannot be written" in errors(session)
    assert session.clips == open_project(project).clips == clips
    assert line.results.batch == read_batch(session.store) == batch
    assert sorted(path.name for path in small_disk.iterdir()) == [
        "filler",
        "line.nwp",
        "report.pdf",
    ]
    assert (small_disk / "report.pdf").read_bytes() == b"yesterday's"
    (small_disk / "filler").unlink()
    assert session.edit_clips(clips, label="new")


def test_an_unplugged_drive_is_reported_and_its_takes_come_back(
    window, session, line, choose_file, click, settle, qtbot, tmp_path
):
    choose_file(drive := tmp_path / "takes")
    click(line, "Watch a Folder…")
    qtbot.waitUntil(lambda: getattr(line._watch, "is_there", False), timeout=60_000)
    drive.rename(tmp_path / "unplugged")
    qtbot.waitUntil(lambda: "cannot be reached" in line.messages.text, timeout=60_000)
    click(line, "Stop Watching")
    window.library.intake._check_all()
    for name in ("Inspect", "Explain", "Spectra"):
        session.open_clip(session.clips[1])
        session.show_page(name)
        settle()
    qtbot.waitUntil(lambda: window.library.problems.text == "6 files missing", timeout=60_000)
    assert "Unexpected" not in errors(session)
    (tmp_path / "unplugged").rename(drive)
    window.library.intake._check_all()
    qtbot.waitUntil(lambda: not window.library.problems.text, timeout=60_000)
    assert [clip.label for clip in session.training_clips()] == ["good"] * 6


def test_a_project_that_was_moved_while_open_can_be_saved_elsewhere(
    window, session, line, choose_file, tmp_path
):
    clips = session.clips
    with suppress(PermissionError):  # Windows does not allow it
        session.store.path.unlink()
        assert not session.edit_clips(clips, label="new") and "Save As" in errors(session)
    choose_file(tmp_path / "rescued.nwp")
    window.projects.save_as()
    assert open_project(tmp_path / "rescued.nwp").clips == clips


@posix
def test_a_killed_worker_ends_the_watch_aloud_and_checking_goes_on(
    window, session, line, choose_file, click, settle, qtbot, tmp_path
):
    choose_file(tmp_path / "takes")
    pids = session.jobs.workers.long.pids()
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)  # so that it dies with the job in hand
    click(line, "Watch a Folder…")
    qtbot.wait(200)
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    qtbot.waitUntil(lambda: "stopped unexpectedly" in window.messages.text, timeout=60_000)
    click(line, "Check")
    settle()
    assert len(line.results.batch.verdicts) == 6


def test_a_second_window_shows_the_first_ones_verdicts(
    session, line, workers, show, choose_file, click, settle, tmp_path
):
    other = Session(Store(session.store.path), workers)
    page = show(CheckPage(other))
    save(tmp_path / "shift" / "loud.wav", 4 * part(9))
    choose_file(tmp_path / "shift")
    other.edit_clips(other.clips[:1], group="theirs")
    click(line, "Check")
    settle()
    other.catch_up()
    assert [row[2] for row in page.table.table.rows] == ["FAIL"]
    assert session.clips[0].group == "theirs"
    other.store.close()


def test_every_page_opens_on_a_project_whose_documents_are_wrong(
    window, session, line, settle, tmp_path
):
    path = shutil.copy(session.store.path, tmp_path / "wrong.nwp")
    names = ["recipes", "limit_profiles", "condition_tree", "verdicts/0", "report"]
    with Store(path) as store:
        store.put(dict.fromkeys(names, 7))
    assert window.projects.open(path)
    session.edit_clips(session.clips[:3], label="bad", condition="idle")
    for name in PAGES:
        session.show_page(name)
    settle()
    said = errors(session)
    assert [name for name in names if name not in said] == [] and len(session.clips) == 6


def test_random_use(window, line):
    use(window, 200, random.Random(0), patience_s=0.1)
