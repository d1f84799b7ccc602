"""Two windows on one project, each editing before it has seen the other's edit."""

from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from tests.gui.test_session import A, B, model, stand_in_models, stored  # noqa: F401
from workbench.core.clip import Clip
from workbench.gui.pages.report.contents import Contents
from workbench.gui.shell.library.editor import Editor
from workbench.gui.state.session import Session
from workbench.project.store import OVERTAKEN, Store
from workbench.report.document import Item
from workbench.report.stored import packed, read_index

REGION = replace(A, label="creak", start_s=1.0, end_s=2.0)
TOLD = [(OVERTAKEN, "error")]


@pytest.fixture
def other(session, workers):
    session.add_clips([A, B, REGION])
    other = Session(Store(session.store.path), workers)
    yield other
    other.store.close()


@pytest.mark.parametrize("has_caught_up", [False, True])
@pytest.mark.parametrize("clip", [A, REGION])
def test_edits_of_two_fields_of_one_clip_are_both_kept(session, other, clip, has_caught_up):
    other.edit_clips([clip], group="rig")
    if has_caught_up:  # while a dialog holds the clip as it was
        session.catch_up()
    assert session.edit_clips([clip], label="thud")
    assert replace(clip, group="rig", label="thud") in stored(session).clips
    session.undo_stack.undo()
    assert replace(clip, group="rig") in stored(session).clips


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("relabel", "rename"), ("remove", "rename"), ("relabel", "remove"), ("relabel", "undo")],
)
def test_an_edit_that_would_undo_the_others_is_refused_aloud(session, other, theirs, ours):
    edits = {
        "relabel": lambda each: each.edit_clips([B], label="buzz"),
        "rename": lambda each: each.edit_clips([B], label="thud"),
        "remove": lambda each: each.remove_clips([B]),
        "undo": lambda each: each.undo_stack.undo(),
    }
    edits[theirs](other)
    assert not edits[ours](session)
    assert session.messages == TOLD
    assert stored(session).clips == other.clips


def test_an_edit_made_between_catching_up_and_storing_is_kept(session, other, monkeypatch):
    apply, late = session.store.apply, [lambda: other.edit_clips([B], group="rig")]
    monkeypatch.setattr(session.store, "apply", lambda c: (late and late.pop()(), apply(c)))
    assert session.edit_clips([B], label="thud")
    assert replace(B, group="rig", label="thud") in stored(session).clips


def test_typing_goes_on_while_the_other_window_writes(qtbot, session, other, show):
    session.select([B])
    field = show(Editor(session)).fields["group"]
    qtbot.keyClicks(field, "rig")
    other.add_clips([Clip(Path("/c.wav"))])
    session.catch_up()
    other.edit_clips([B], label="thud")
    qtbot.keyClick(field, Qt.Key.Key_Return)
    assert session.selection == (replace(B, group="rig", label="thud"),)


def test_a_document_is_not_written_over_unseen(session, other):
    assert session.document("limits") is None
    other.set_document("limits", ["theirs"])
    assert not session.set_document("limits", ["ours"], undo="Edit Limits")
    assert session.messages == TOLD
    assert session.set_document("limits", [*session.document("limits"), "ours"])
    assert other.document("limits") == ["theirs", "ours"]


def test_report_items_of_both_are_kept_even_by_undo(session, other):
    ours, theirs = Contents(session), Contents(other)
    theirs.add(*packed([Item("One")]))
    ours.add(*packed([Item("Two")]))
    theirs.add(*packed([Item("Three")]))
    session.undo_stack.undo()
    assert session.messages == TOLD
    assert [e.title for e in read_index(other.store).entries] == ["One", "Two", "Three"]


def test_a_model_that_the_other_window_changed_is_not_replaced(session, other):
    session.models.add(model(1.0), name="Door")
    other.catch_up()
    other.models.update(model(2.0))
    assert not session.models.update(model(3.0))
    assert session.messages == TOLD
    assert stored(session).model.thresholds == (2.0,)


def test_the_title_from_one_window_and_the_author_from_the_other_are_both_kept(session, other):
    ours, theirs = Contents(session), Contents(other)
    theirs.set(title="Door", author="")
    ours.set(title=ours.index.title, author="Kim")
    index = read_index(other.store)
    assert (index.title, index.author) == ("Door", "Kim")
