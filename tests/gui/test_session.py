from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from workbench.api.project import open_project
from workbench.core.clip import Clip
from workbench.core.faults import log_path
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.project.model_file import Model
from workbench.project.store import FileFacts, Store

A, B = Clip(Path("/a.wav"), label="squeak"), Clip(Path("/b.wav"), label="rattle")


def model(threshold=0.0):
    recipe = {"name": "test", "model": {"kind": "descriptor"}}
    return Model(recipe, ("x",), 8000.0, "FS", 0, {"w": np.ones(2)}, (threshold,))


@pytest.fixture(autouse=True)
def stand_in_models(monkeypatch):
    """The models here have no arrays that fit their recipe."""
    monkeypatch.setattr("workbench.engine.recognition.stored.checked", lambda model: model)


def stored(session):
    return open_project(session.store.path)


@pytest.mark.parametrize("count", [3, 700])
def test_edits_and_their_undoing_are_on_disk_at_once(session, count):
    clips = tuple(Clip(Path(f"/{n}.wav")) for n in range(count))
    session.add_clips(clips)
    session.select(clips[1:])
    session.edit_clips(session.selection, label="knock")
    assert stored(session).training_clips == session.selection
    assert len(session.training_clips()) == count - 1
    session.remove_clips(clips[:1])
    session.undo_stack.undo()
    session.undo_stack.undo()
    assert stored(session).clips == session.clips == clips
    assert session.selection == clips[1:]
    session.undo_stack.redo()
    assert session.values("label") == ["knock"]


def test_a_region_and_a_document_can_be_one_step_of_undo(session):
    session.add_clips([A])
    with session.undo_step("Accept"):
        session.add_clips([replace(A, start_s=1.0, end_s=2.0)])
        session.set_document("events", ["accepted"], undo="Review")
    assert len(session.regions(A)) == 1
    session.undo_stack.undo()
    assert (session.regions(A), session.document("events")) == ([], None)


def test_unreadable_files_do_not_train(session):
    session.add_clips([A, B])
    session.set_facts({A.path: FileFacts(problem="empty")})
    assert session.training_clips() == [B] == list(stored(session).training_clips)


def test_classes_keep_their_order_as_others_come_and_after_reopening(session):
    session.add_clips([A])
    session.add_clips([B])
    session.open(Store(session.store.path))
    assert session.class_names == ["squeak", "rattle"]


def test_an_edit_that_cannot_be_stored_is_not_shown(session):
    session.add_clips([A])
    session.store._db.execute("PRAGMA query_only = ON")
    assert not session.edit_clips([A], label="lost")
    assert session.clips == (A,)
    assert "read-only" in session.messages[-1][0]


def test_two_windows_keep_each_others_edits(session, workers):
    session.add_clips([A, B])
    other = Session(Store(session.store.path), workers)
    session.edit_clips([A], group="one")
    other.edit_clips([B], group="two")
    other.models.add(model(1.0))
    session.models.add(model(2.0))
    other.store.close()
    assert [clip.group for clip in session.clips] == ["one", "two"]
    assert len(stored(session).models) == 2


def test_a_model_is_stale_only_while_the_labels_differ(session):
    session.add_clips([A])
    session.models.add(model(), session.library.stamp)
    session.add_clips([Clip(Path("/new take.wav"))])
    assert not session.model_is_stale
    session.edit_clips([A], label="other")
    session.models.update(model(1.0))
    assert session.model_is_stale
    session.edit_clips(session.clips[:1], label=A.label)
    session.open(Store(session.store.path))
    assert not session.model_is_stale
    assert session.models.names() == [model(1.0).name]
    assert session.model.thresholds == (1.0,)


def test_removing_a_model_can_be_undone(session):
    session.models.add(model(1.0))
    session.models.add(model(2.0))
    session.models.remove(model(2.0).name)
    assert session.model.thresholds == (1.0,)
    session.undo_stack.undo()
    assert stored(session).model.thresholds == (2.0,)


def divide(a, b, progress):
    return a / b


def test_a_superseded_job_calls_nothing_back(session, settle):
    results = []
    for number in range(5):
        session.jobs.run(Call(divide, number, 1), results.append, key="same", quick=True)
    settle()
    assert results == [4]


def test_an_unexpected_error_in_a_job_is_shown_and_logged(session, settle):
    session.jobs.run(Call(divide, 1, 0), quick=True)
    settle()
    assert "ZeroDivisionError" in session.messages[0][0]
    assert "return a / b" in log_path().read_text()


def test_a_typed_label_joins_its_class_whatever_its_letter_case(session, make_takes):
    session.add_clips(make_takes(["rattle"], 1))
    assert [session.class_for(text) for text in (" Rattle ", "Buzz")] == ["rattle", "Buzz"]


def test_an_edit_that_the_fingerprint_misses_outdates_results(qtbot, session):
    with qtbot.assertNotEmitted(session.files_changed):
        session.set_facts({A.path: FileFacts("same", modified_ns=1)})
        session.set_facts({A.path: FileFacts("same", modified_ns=1, missing=True)})
    with qtbot.waitSignal(session.files_changed):
        assert session.set_facts({A.path: FileFacts("same", modified_ns=2)}) == []
