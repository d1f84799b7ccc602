"""Manifests, labels and score lists that need more than their name to be read."""

import pytest
from PySide6.QtWidgets import QFileDialog

from tests.shared import shared
from workbench.engine.studies.scorers import unpacked_score_list
from workbench.gui.pages.inspect.page import InspectPage
from workbench.gui.pages.studies.scorers import ScorersPage


@pytest.fixture
def choose_as(monkeypatch):
    """`choose_as(path, word)` picks a file, and the first of the dialog's types with that word."""

    def choose(path, word):
        for dialog, name in [("getOpenFileName", str(path)), ("getOpenFileNames", [str(path)])]:

            def answer(_parent, _title, _folder, kinds, name=name):
                return name, next(kind for kind in kinds.split(";;") if word in kind)

            monkeypatch.setattr(QFileDialog, dialog, answer)

    return choose


def test_a_manifests_encoding_is_named_and_chosen(window, session, make_takes, settle, choose_as):
    path = make_takes(count=1)[0].path.with_name("list.csv")
    path.write_bytes("file,label\nrattle-0.wav,车门异响\n".encode("gbk"))
    choose_as(path, "*.xlsx")
    window.library.intake.ask_files()
    settle()
    assert any("was read as cp1252" in text for text in window.messages.messages)
    choose_as(path, "Chinese")
    window.library.intake.ask_files()
    settle()
    assert list(session.class_names) == ["车门异响"]


def test_a_set_up_that_is_added_alone_is_not_passed_over(window, choose_as, tmp_path):
    choose_as(tmp_path / "setup.toml", "*.toml")
    window.library.intake.ask_files()
    assert any("Choose its recordings too" in text for text in window.messages.messages)


def test_a_label_files_encoding_is_chosen(session, show, make_takes, qtbot, settle, choose_as):
    page, clip = show(InspectPage(session)), make_takes(count=1)[0]
    session.add_clips([clip])
    session.set_current_clip(clip)
    qtbot.waitUntil(page.labels.load.isEnabled, timeout=60_000)
    (path := clip.path.with_suffix(".txt")).write_bytes("0.1\t0.2\tскрип".encode("cp1251"))
    choose_as(path, "Cyrillic")
    page.labels.load.trigger()
    settle()
    assert [region.label for region in session.regions(clip)] == ["скрип"]


def test_scores_are_overlaid_with_their_key(session, show, click, settle, choose_file):
    page = show(ScorersPage(session))
    names = ["kaldi_trials.txt", "kaldi_scores.txt", "asv_three_keys.txt"]
    choose_file(*(shared(f"hard-files/{name}") for name in names))
    click(page, "Overlay Scores…")
    settle()
    kept = session.store.names("scores/")
    assert [unpacked_score_list(name, session.blob(name)).det.eer for name in kept] == [0, 0]
    assert "spoofs are kept apart" in page.messages.text
    choose_file(shared("hard-files/distances.csv"))
    click(page, "Overlay Scores…")
    settle()
    assert "look reversed" in page.messages.text
