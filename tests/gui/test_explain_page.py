from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt

from tests.rattles import saved, takes
from workbench.api.recognition import train
from workbench.gui.pages.explain.page import ExplainPage


def test_it_follows_the_selection_and_plays_examples(qtbot, session, show, settle, click, tmp_path):
    clips = takes(tmp_path, ("knock", "rattle"), range(4))
    knock, rattle = (replace(c, label="") for c in takes(tmp_path, ("knock", "rattle"), [9]))
    dead = saved(tmp_path / "dead.wav", np.zeros(8000))
    session.add_clips([*clips, knock, rattle, dead])
    page, played = show(ExplainPage(session)), []
    session.play_requested.connect(played.append)
    assert page.empty_view.empty.title == "No model yet"
    session.models.add(train(clips))
    settle()
    assert page.empty_view.empty.title == "Choose a sound"

    session.select([rattle])
    settle()
    assert "“rattle”" in page.sentence.text()
    view = page.table.view
    row = view.visualRect(view.model().index(0, 0)).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=row)
    click(page, "Play")
    assert [clip.label for clip in played] == ["rattle", ""] and page.clip == rattle

    session.set_region(replace(knock, start_s=0.0, end_s=0.4))
    settle()
    assert "“knock”" in page.sentence.text()

    session.select([dead])
    settle()
    assert page.sentence.text() == "" and page.figure.figure is None
