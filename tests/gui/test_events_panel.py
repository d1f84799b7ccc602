from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from tests.parts import drive, save
from workbench.api.ready_made.diagnosis import diagnosis_report
from workbench.api.recognition import train
from workbench.gui.pages.events.panel import EventsPanel
from workbench.gui.pages.report.ready import ReadyMade
from workbench.gui.state.takes import SELECTED
from workbench.project.store import FileFacts
from workbench.report.document import clips_of


@pytest.fixture
def clips(session, tmp_path):
    clips = [save(tmp_path / f"drive-{seed}.wav", drive(seed)) for seed in (0, 1)]
    session.add_clips(clips)
    session.set_current_clip(clips[0])
    return clips


@pytest.fixture
def panel(session, clips, show, click, settle, qtbot):
    panel = show(EventsPanel(session))
    panel.activateWindow()
    qtbot.waitUntil(panel.isActiveWindow)
    panel.played = []
    session.play_requested.connect(lambda clip: panel.played.append(round(clip.start_s)))
    click(panel, "Find Events")
    settle()
    return panel


@pytest.fixture
def press(qtbot, panel):
    def press(keys):
        for key in keys:
            qtbot.keyClick(panel.focusWidget(), Qt.Key.Key_Return if key == "\n" else key)

    return press


def labelled(session):
    return [(round(clip.start_s), clip.label) for clip in session.training_clips()]


def reviews(panel):
    return [row[0] for row in panel.table.table.rows]


def test_next_previous_and_play(session, panel, press):
    assert [round(span.x[0]) for span in panel.spans] == [1, 3, 5, 7, 9, 11]
    press("nnnp\n")
    assert panel.played == [1, 3, 5, 3, 3]
    assert session.current_clip == session.region == panel.scan.events[1].clip


def test_label_reject_and_undo(session, panel, press):
    press("nlclip\n")
    assert labelled(session) == [(1, "clip")]
    press("r")
    assert reviews(panel)[:3] == ["Labelled clip", "Rejected", ""]
    assert (panel.played, len(panel.spans)) == ([1, 3, 5], 4)
    press("u")
    assert (reviews(panel)[1], panel.table.selected_rows()) == ("", [1])
    press("plbolt\n")
    assert labelled(session) == [(1, "bolt")]
    press("pr")
    assert (labelled(session), reviews(panel)[0]) == ([], "Rejected")
    press("u")
    assert labelled(session) == [(1, "bolt")]


def test_accept_takes_the_models_name_or_asks_for_one(session, panel, press):
    named = (replace(panel.scan.events[0], label="clip"), *panel.scan.events[1:])
    panel._found(replace(panel.scan, events=named, model="a model"))
    press("na")
    assert labelled(session) == [(1, "clip")]
    press("a")
    assert panel.name.hasFocus()
    press("CLIP\n")
    assert labelled(session) == [(1, "clip"), (3, "clip")]


def test_one_label_names_a_group_in_one_step_of_undo(session, panel, press):
    press("nngseal\n")
    assert labelled(session) == [(3, "seal"), (7, "seal"), (11, "seal")]
    press("u")
    assert labelled(session) == []


def test_more_like_this_searches_every_recording(session, clips, panel, press, settle, click):
    press("nnlseal\npm")
    settle()
    assert {match.clip.path for match in panel.matches[:5]} == {clip.path for clip in clips}
    press("naaaaa")
    assert sorted(labelled(session)) == sorted(2 * [(3, "seal"), (7, "seal"), (11, "seal")])
    click(panel, "Back to Events")
    assert reviews(panel) == 3 * ["", "Labelled seal"]


def test_events_and_decisions_stay_with_their_recording(session, clips, panel, press, show):
    press("nr")
    session.set_current_clip(clips[1])
    assert (panel.table.table.rows, panel.spans) == ((), [])
    session.set_current_clip(clips[0])
    reopened = show(EventsPanel(session))
    assert reopened.scan == panel.scan
    assert reviews(reopened) == reviews(panel) == ["Rejected", "", "", "", "", ""]


def test_events_go_when_their_recording_changes(session, clips, panel):
    session.set_facts({clips[0].path: FileFacts("first")})
    assert panel.spans
    session.set_facts({clips[0].path: FileFacts("second")})
    assert not panel.spans


def test_what_leaves_the_panel_shows_the_review(
    session, panel, press, click, settle, choose_file, tmp_path
):
    press("nrlbolt\n")
    added = []
    session.report_requested.connect(lambda shown, _: added.append(shown))
    for tool in ("Add to report", "Add a plot of the events to the report"):
        click(panel, tool)
    table, plot = added
    assert [(round(row[0]), row[2]) for row in table.rows[:2]] == [(3, "bolt"), (5, "unknown")]
    assert table.note.endswith("In review: 1 labelled and 1 more rejected and left out.")
    drawn = {round(x): mark.label.split()[0] for mark in plot.marks for x in mark.x}
    assert drawn == {3: "bolt", **dict.fromkeys((5, 7, 9, 11), "unknown")}
    choose_file(saved := tmp_path / "events.csv")
    click(panel, "Save as CSV")
    settle()
    rows = saved.read_text("utf-8-sig").splitlines()
    assert (len(rows), rows[1].split(",")[2]) == (6, "bolt")


def test_a_diagnosis_shows_the_review(session, clips, panel, press, show, make_takes):
    press("nrlbolt\n")
    session.models.add(train(make_takes()))
    session.select(clips[:1])
    ready = show(ReadyMade(session))
    ready.takes.set_value(SELECTED)
    job = ready.job()
    report = diagnosis_report(*job.args, **job.kwargs)
    heard = {round(clip.start_s) for item in report.items for clip in clips_of(item.shown)}
    assert heard == {3, 5, 7, 9, 11}
    events = next(item.shown for item in report.items if item.title == "Every event")
    assert {round(row[3]): row[1] for row in events.rows}[3] == "Bolt"
