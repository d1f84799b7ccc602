import workbench
from tests.engine.test_hearing import CLASSES, beside_engine, sound, write
from tests.plots.pointer import click_row
from workbench.gui.pages.identify.page import IdentifyPage


def test_a_row_says_on_which_channel_it_was_heard_and_plays_that_one(
    qtbot, session, show, click, settle, tmp_path
):
    seeds = enumerate(CLASSES[:2] * 3)
    clips = [write(tmp_path / f"{n}.wav", sound(name, n), label=name) for n, name in seeds]
    session.models.add(workbench.train(clips))
    session.add_clips(beside_engine(tmp_path / "new", 100, 2)[:4])
    page, played = show(IdentifyPage(session)), []
    session.play_requested.connect(played.append)
    click(page.details, "Identify")
    settle()
    column = [each.heading for each in page.table.table.columns].index("Channel")
    assert [row[column] for row in page.table.table.rows] == ["Channel 1", "Channel 2"] * 2
    assert not page.table.view.isColumnHidden(column)
    click_row(qtbot, page.table, 1)
    settle()
    assert played[-1].channel == session.current_clip.channel == "Channel 2"
    assert page.figure.figure.plots[0].title.endswith("knock on Channel 2")
