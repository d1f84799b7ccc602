import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tests.plots.pointer import click_row
from workbench.api import recognition, speech
from workbench.audio.labels import read_labels
from workbench.engine.clips.dataset import gather, select
from workbench.engine.clips.sound import load_sound
from workbench.engine.demo import make_demo
from workbench.engine.recognition import device
from workbench.gui.pages.speech.mismatch import MismatchPage
from workbench.gui.pages.speech.noise import NoisePage
from workbench.gui.pages.speech.rasta import RastaPage
from workbench.gui.pages.speech.segments import SegmentsPage


@pytest.fixture
def voices(session):
    """The demo with three of its speakers."""
    kept = ("", "speaker 1", "speaker 4", "speaker 6")
    clips = [clip for clip in gather(make_demo("voices")) if clip.label in kept]
    session.add_clips(clips)
    return clips


def test_the_mismatch_study_runs_and_a_mistake_opens(qtbot, session, voices, show, click, settle):
    page = show(MismatchPage(session))
    click(page, "Compare the usual three recipes")
    page.training.settings.choice.set_value("speaker-lpc")
    page.fields["test_frames"].widget.setValue(100)
    click(page.details, "Run Study")
    settle()
    expected = speech.mismatch_study(voices, "speaker-lpc", test_frames=100)
    rates = [100 * cell.plain.accuracy for cell in expected.cells]
    assert [row[4] for row in page.table.table.rows] == rates
    page.tabs.setCurrentWidget(page.mistakes)
    click_row(qtbot, page.mistakes, 0)
    assert session.current_clip == page.mistakes.table.clips[0]


def test_rasta_shows_one_recording_at_two_noise_levels(qtbot, session, voices, show, click, settle):
    page = show(RastaPage(session))
    session.select(voices[:1])
    click(page.details, "Analyse")
    settle()
    assert len(page.figure.figure.plots) == 2
    qtbot.keyClick(page.mixing, " ")
    click(page.details, "Analyse")
    settle()
    assert [plot.title for plot in page.figure.figure.plots[:2]] == ["SNR 5 dB", "SNR 10 dB"]


def test_the_mismatch_study_tests_on_a_part(session, voices, show, click, settle):
    firsts = {(clip.label, clip.condition): clip.group for clip in voices if clip.label}
    held = [clip for clip in voices if clip.label and clip.group in firsts.values()]
    session.edit_clips([clip for clip in voices if clip.label and clip not in held], fold="a")
    session.edit_clips(held, fold="b")
    page = show(MismatchPage(session))
    click(page, "Compare the usual three recipes")
    page.training.settings.choice.set_value("speaker-lpc")
    page.training.only.choice.set_value(["fold=a"])
    page.training.tested.choice.set_value(["fold=b"])
    click(page.details, "Run Study")
    settle()
    clips = session.training_clips()
    expected = speech.mismatch_study(clips, "speaker-lpc", where=["fold=a"], test_where=["fold=b"])
    assert page.result.protocol == expected.protocol
    assert [c.plain.accuracy for c in page.result.cells] == [
        c.plain.accuracy for c in expected.cells
    ]


def test_the_current_model_is_adapted_to_the_selection(session, voices, show, click, settle):
    model = recognition.train(voices, "speaker-mfcc", where=["condition=direct"])
    session.models.add(model)
    page = show(MismatchPage(session))
    assert not page.adapt_button.isEnabled()
    session.select(select(voices, ["condition=phone"]))
    click(page, "Adapt to Selected")
    settle()
    expected = speech.adapt(model, session.selection).arrays[device.GAIN]
    assert page.correction.isVisible()
    assert page.correction.figure.plots[0].marks[0].y == pytest.approx(expected)
    assert len(session.models.names()) == 2


def test_the_noise_study_mixes_in_the_chosen_file(
    qtbot, session, voices, show, click, settle, choose_file
):
    page = show(NoisePage(session))
    assert page.pickers["noise"].name.text() == "synthetic babble.wav"
    choose_file(voices[-2].path)
    click(page, "File…")
    page.fields["snrs_db"].widget.setText("20, −5")
    click(page.details, "Run Study")
    settle()
    assert page.result.noise.path == voices[-2].path
    assert [row[1] for row in page.table.table.rows] == [None, 20, -5]
    click_row(qtbot, page.table, 2)
    assert session.current_clip.name.endswith("at -5 dB SNR")
    assert load_sound(session.current_clip).samples.any()


def test_segments_are_found_named_exported_and_added(
    session, voices, show, click, settle, choose_file, tmp_path
):
    page = show(SegmentsPage(session))
    click(page.details, "Find Segments")
    settle()
    texts = [segment.text for segment in page.result.segments]
    assert texts[:4] == ["noise", "voiced: speaker 1", "noise", "whisper: speaker 6"]
    choose_file(tmp_path / "turns.txt")
    click(page, "Export Labels…")
    settle()
    assert [region.label for region in read_labels(tmp_path / "turns.txt")] == texts
    click(page, "Add as Regions")
    assert [each.label for each in session.regions(voices[-2])][:2] == ["speaker 1", "speaker 6"]
    session.undo_stack.undo()
    assert not session.regions(voices[-2])


def test_segments_never_train_on_their_own_take(session, voices, show, click, settle, tmp_path):
    page = show(SegmentsPage(session))
    page.detector.set_value(("column", "mode"))
    take = next(clip for clip in voices if clip.label)
    copy = replace(take, path=Path(shutil.copy(take.path, tmp_path)), group="copy")
    session.add_clips([copy])
    session.select([take])
    click(page, "Use Selected")
    click(page.details, "Find Segments")
    settle()
    others = [clip for clip in voices if clip.column("mode") and clip.group != take.group]
    assert page.result.track.model == recognition.train(others, "whisper", label="mode").name

    session.edit_clips([copy], label="speaker 9")
    click(page.details, "Find Segments")
    settle()
    assert "only example of speaker 9" in page.messages.text


@pytest.mark.parametrize(
    ("kind", "button", "remedy"),
    [
        (MismatchPage, "Run Study", "second device"),
        (NoisePage, "Run Study", "Choose the noise"),
        (SegmentsPage, "Find Segments", "Choose the recording"),
    ],
)
def test_a_page_says_what_it_lacks(session, show, click, settle, make_takes, kind, button, remedy):
    page = show(kind(session))
    assert page.empty_view.empty.title == "No recordings yet"
    session.add_clips(make_takes())
    settle()
    click(page.details, button)
    settle()
    assert remedy in page.messages.text
