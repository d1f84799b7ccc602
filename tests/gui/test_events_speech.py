import msgspec
from PySide6.QtCore import Qt

from tests.parts import hiss, knock, mixed, save
from tests.voices import phrase
from workbench.gui.pages.events.panel import EventsPanel
from workbench.gui.pages.events.review import Review


def test_speech_plays_in_the_window_but_not_in_a_report_until_it_is_overruled(
    session, show, click, settle, qtbot, tmp_path
):
    clip = save(tmp_path / "drive.wav", mixed(hiss(9), {1: phrase(150), 6: knock()}))
    session.add_clips([clip])
    session.set_current_clip(clip)
    panel, played, added = show(EventsPanel(session)), [], []
    panel.activateWindow()
    qtbot.waitUntil(panel.isActiveWindow)
    session.play_requested.connect(played.append)
    session.report_requested.connect(lambda shown, _: added.append(shown))
    click(panel, "Find Events")
    settle()
    assert ["speech" in row for row in panel.table.table.rows] == [True, False]
    assert Review(session).load(clip).events[0].kind == "speech"
    click(panel, "Add to report")
    qtbot.keyClicks(panel.table.view, "nl")
    assert played[0] == panel.scan.events[0].clip
    qtbot.keyClicks(panel.focusWidget(), "seat")
    qtbot.keyClick(panel.focusWidget(), Qt.Key.Key_Return)
    click(panel, "Add to report")
    assert [[bool(each) for each in table.clips] for table in added] == [[False, True], [True] * 2]

    # A scan that was stored before events had a kind still opens.
    name = "events " + Review(session)._key(clip.path)
    stored = msgspec.msgpack.decode(session.blob(name))
    del stored["rejected_speech"]
    for event in stored["events"]:
        del event["kind"]
    session.set_document(name, msgspec.msgpack.encode(stored))
    assert [each.kind for each in Review(session).load(clip).events] == ["noise", "noise"]
