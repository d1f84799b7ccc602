"""Killing the window while it works, then seeing what is left. POSIX only."""

import itertools
import multiprocessing
import os
import random
import shutil
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from importlib import import_module
from sqlite3 import connect

import psutil
import pypdf

from tests.parts import good_parts
from workbench.api.project import open_project
from workbench.core.atomic import sweep
from workbench.project.model_file import load_model
from workbench.project.store import Store
from workbench.report.stored import read_index, read_report

ACTIVITIES = ("edit", "import", "train", "export")
PAGES = ("check.page", "report.page")
FOLDERS, FOLDER_TAKES = 40, 12
READERS = {".nwm": load_model, ".nwp": open_project, ".pdf": pypdf.PdfReader}


def prepare(desk):
    """A project with good parts and a model, and folders to import."""
    from workbench.engine.check.job import learn_good_parts
    from workbench.project.library import Change
    from workbench.project.stored_models import ModelIndex, write_models

    clips = good_parts(desk / "good", FOLDER_TAKES, label="good", condition="0")
    for number in range(FOLDERS):
        shutil.copytree(desk / "good", desk / f"new-{number}", copy_function=os.link)
    with Store(desk / "start.nwp", create=True) as store:
        store.apply(Change({}, dict(enumerate(clips))))
        write_models(store, ModelIndex("a", {"a": None}), {"a": learn_good_parts(clips, 0.02)})


def counts(clips, models, store):
    """Numbers that only ever rise: the edit's, and those of recordings, models and report items."""
    (edit,) = {int(clip.condition) for clip in clips if clip.condition}  # never half an edit
    return edit, len(clips), len(models), len(read_index(store).entries)


def end_with_parent():
    multiprocessing.parent_process().join()
    os._exit(1)


def stored_counts(path):
    stored = open_project(path)
    with Store(path) as store:
        kept = counts(stored.clips, stored.models, store)
    assert len(read_report(path).items) == kept[-1] and kept[1] % FOLDER_TAKES == 0
    return kept


def attach(window, desk, activity, send):
    """Keep the window editing and busy. Gives what it shows, and its next step."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from workbench.core.table import Column, Table
    from workbench.gui.widgets import forms

    session, edits, turns = window.session, itertools.count(1), itertools.count()
    forms.ask_save_path = lambda _, __, name, ___: desk / "work" / name

    def edit():
        with session.jobs.held():  # an import that ended now would select its own takes
            session.select(session.recordings[:FOLDER_TAKES])
            QApplication.processEvents()
        field = window.library.editor.fields["condition"]
        field.selectAll()
        QTest.keyClicks(field, str(next(edits)))
        QTest.keyClick(field, Qt.Key.Key_Return)

    def train(turn):
        page = window.workspaces.page("Pass or fail")
        page.rate.setValue(3 + turn / 10)
        page.train()

    def export(turn):
        session.add_to_report(Table("Parts", [Column("Number")], [[n] for n in range(50)]))
        window.workspaces.page("Report").start()
        window.projects.export_model()

    begin = {
        "edit": lambda turn: turn % 5 or session.store._copy_to(desk / "work" / "copy.nwp"),
        "import": lambda turn: window.open_paths([desk / f"new-{turn % FOLDERS}"]),
        "train": train,
        "export": export,
    }[activity]

    def step():
        edit()
        if not any(job.title for job in session.jobs.running):
            send(turn := next(turns))
            begin(turn)

    return lambda: counts(session.clips, session.models.names(), session.store), step


def work(scene, desk, activity, pipe):
    """Run the program at an activity. Send the scene's counts whenever it shows a change."""
    os.setsid()
    from PySide6.QtCore import QTimer

    from workbench.engine.worker import Workers
    from workbench.gui.shell import app

    application = app.prepare_application()
    window = app.start(Workers(), [desk / "work" / "project.nwp"])
    session = window.session
    window.workspaces.import_pages = session.jobs.workers.warm_up = lambda: None  # to save time
    shown, step = import_module(scene).attach(window, desk, activity, pipe.send)

    def go_on():
        if not session.jobs.holds:
            step()
        QTimer.singleShot(5 if activity == "edit" else 30, go_on)

    def opened():
        signals = session.library_changed, session.model_changed, session.document_changed
        for signal in (*signals, session.results.changed):
            signal.connect(lambda *_: pipe.send(shown()))
        QTimer.singleShot(0, go_on)

    session.project_changed.connect(opened)
    threading.Thread(target=end_with_parent, daemon=True).start()
    session.message_posted.connect(lambda text, level: level == "error" and pipe.send(text))
    application.exec()


def kill_once(context, scene, desk, activity, rng):
    """Kill the program in its first round of an activity or a later one. Gives what it sent."""
    ours, theirs = context.Pipe(duplex=False)
    program = context.Process(target=work, args=(scene.__name__, desk, activity, theirs))
    program.start()
    theirs.close()
    sent, turn, end_s = [], rng.choice([0, 1]), time.monotonic() + 60
    try:
        while turn not in sent:
            assert ours.poll(60) and time.monotonic() < end_s, f"it hangs after {sent[-3:]}"
            sent.append(ours.recv())
        time.sleep(rng.uniform(0, 0.4 if turn else 1.0))
    finally:
        program.kill()
        program.join()
    with ours, suppress(EOFError, OSError):
        while True:
            sent.append(ours.recv())
    return sent, strays(program.pid)


def strays(leader):
    """How many processes of the killed program's session are still there after 10 s."""

    def is_left(process):
        with suppress(OSError, psutil.Error):
            return os.getsid(process.pid) == leader and process.status() != psutil.STATUS_ZOMBIE

    end_s = time.monotonic() + 10
    while (left := list(filter(is_left, psutil.process_iter()))) and time.monotonic() < end_s:
        time.sleep(0.05)
    return len(left)


def aftermath(scene, desk, sent):
    project, found = desk / "work" / "project.nwp", Counter()
    found["errors"] = sum(isinstance(each, str) for each in sent)
    found["unfinished"] = any(desk.rglob(".partial-*"))
    found["in a commit"] = project.with_suffix(".nwp-journal").exists()
    sweep()  # as the next start does
    found["left behind"] = len(list(desk.rglob(".partial-*")))
    kept = scene.stored_counts(project)
    shown = [each for each in sent if isinstance(each, tuple)][-1]
    with closing(connect(project)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    found["lost"] = any(now < then for now, then in zip(kept, shown, strict=True))
    found["edits"] = shown[0]
    for path in project.parent.iterdir():
        if not path.name.endswith("-journal"):
            READERS[path.suffix](path)
    return found


def kill_many(desk, count, scene=sys.modules[__name__]):
    """What `count` kills did, over every activity. A damaged file raises its error.

    `scene` is this module or `kills_drives`.
    """
    context = multiprocessing.get_context("forkserver")  # so that Qt is imported only once
    pages = [f"workbench.gui.pages.{name}" for name in ("inspect.page", *scene.PAGES)]
    context.set_forkserver_preload([__name__, "workbench.gui.shell.app", *pages])
    scene.prepare(desk)
    rng, found = random.Random(0), Counter()
    for activity in itertools.islice(itertools.cycle(scene.ACTIVITIES), count):
        shutil.rmtree(desk / "work", ignore_errors=True)
        (desk / "work").mkdir()
        shutil.copy(desk / "start.nwp", desk / "work" / "project.nwp")
        sent, left = kill_once(context, scene, desk, activity, rng)
        found.update(aftermath(scene, desk, sent), strays=left)
    return found
