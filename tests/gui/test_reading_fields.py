from PySide6.QtCore import Qt

from tests.gui.user import drop
from tests.shared import shared


def test_the_import_says_what_it_took_and_the_user_overrules_it(qtbot, window, session, tmp_path):
    path = tmp_path / "take.csv"
    path.write_text("t,Mic [Pa]\n" + "".join(f"{n / 8},{n % 5}\n" for n in range(400)))
    drop(window, path)
    qtbot.waitUntil(lambda: path in session.facts, timeout=30_000)
    assert "8 Hz from the times in t, taken as seconds" in window.job_status.news.text()
    editor = window.library.editor
    session.select(session.recordings)
    qtbot.mouseClick(editor.how.toggle, Qt.MouseButton.LeftButton)
    for column, text, rate_hz in (("time_column", "t [ms]", 8000), ("rate_hz", "4000", 4000)):
        qtbot.keyClicks(editor.reading[column], text)
        qtbot.keyClick(editor.reading[column], Qt.Key.Key_Return)
        qtbot.waitUntil(lambda hz=rate_hz: f"{hz} Hz" in editor.taken.text(), timeout=30_000)
    assert session.facts[path].rate_hz == 4000


def test_a_recorders_marker_becomes_a_label_once(window, session, settle):
    for _ in range(2):
        drop(window, shared("hard-files/marked.wav"))
        settle()
        assert [(c.label, c.start_s) for c in session.clips if c.label] == [("Marker", 1.0)]
