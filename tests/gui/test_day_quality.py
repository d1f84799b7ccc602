"""An end-of-line inspector's day, from an empty project. It follows docs/day-quality.md."""

import shutil
from collections import Counter

import pypdf
from PySide6.QtCore import Qt

from tests.parts import good_parts, knock, mixed, part, save
from workbench.gui.pages.check.page import CheckPage
from workbench.project.store import Store

LEFT = Qt.MouseButton.LeftButton


def record_shift(folder):
    """Twenty takes. Two are just over the level's limit of 2 dB."""
    takes = {f"SN{n:02}": part(100 + n) for n in range(14)}
    takes |= {"click": mixed(part(1), {0.5: knock()}), "loud": 3 * part(2), "silent": 0 * part(3)}
    takes |= {"near-1": 1.29 * part(0), "near-2": 1.28 * part(0)}
    for name, samples in takes.items():
        save(folder / f"{name}.wav", samples)
    (folder / "corrupt.wav").write_bytes(b"RIFF" + bytes(100))


def verdicts(page):
    return {row[1]: row[2] for row in page.table.table.rows} if page.table.table else {}


def test_the_quality_day(qtbot, window, session, click, choose_file, settle, show, tmp_path):
    line = tmp_path / "line"
    good_parts(line / "good parts", 30)
    record_shift(line / "shift")
    choose_file(line / "motor.nwp")
    qtbot.keyClick(
        window, "s", Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    )
    qtbot.keyClick(window, "6", Qt.KeyboardModifier.ControlModifier)
    tabs = window.workspaces.page_tabs
    qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(1).center())
    page = window.workspaces.pages["Pass or fail"]

    def press(text, path=None, on=page):
        choose_file(path)
        click(on, text)
        settle()

    def pick(name):
        view = page.table.view
        index = view.model().index(list(verdicts(page)).index(name), 1)
        view.scrollTo(index)
        qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())

    # Train, and check a folder that is not in the library.
    press("Add Folder…", line / "good parts")
    press("Train on Good Parts")
    assert "of 30 good takes" in page.messages.text
    press("Check", line / "shift")
    assert list(verdicts(page).items())[:6] == [
        ("loud.wav", "FAIL"),
        ("click.wav", "FAIL"),
        ("corrupt.wav", "INVALID"),
        ("silent.wav", "INVALID"),
        ("near-1.wav", "REVIEW"),
        ("near-2.wav", "REVIEW"),
    ]
    assert page.results.tally.counts["PASS"].text() == "14" and len(session.clips) == 30

    # Listen to the worst without leaving the page, and decide those near the limit.
    played = []
    session.play_requested.connect(played.append)
    pick("click.wav")
    assert played[-1].start_s < 0.5 < played[-1].end_s and page.isVisible()
    qtbot.keyClick(page.table.view, "p")
    assert verdicts(page)["click.wav"] == "FAIL"
    pick("near-1.wav")
    qtbot.keyClick(page.table.view, "f")
    assert played[-1].name == "near-2.wav"
    press("Fail")
    qtbot.keyClick(window, "z", Qt.KeyboardModifier.ControlModifier)
    assert verdicts(page)["near-2.wav"] == "REVIEW"
    press("Pass")

    # Watching the same folder keeps those decisions, and the row that is being read.
    press("Watch a Folder…", line / "shift")
    save(line / "shift" / "late.wav", 4 * part(50))
    (line / "shift" / "corrupt.wav").unlink()  # an INVALID take would be waited for
    (line / "shift" / "silent.wav").unlink()
    qtbot.waitUntil(lambda: len(verdicts(page)) == 19, timeout=60_000)
    press("Stop Watching")
    final = verdicts(page)
    assert Counter(final.values()) == {"FAIL": 4, "PASS": 15}
    assert page.results.current.clip.name == "near-2.wav"

    press("Summary Report")
    press("Export…", line / "shift.pdf", window)
    text = " ".join(sheet.extract_text() for sheet in pypdf.PdfReader(line / "shift.pdf").pages)
    for words in ("15 of 19 takes passed", "late.wav", "Decided by ear", session.model.name):
        assert words in " ".join(text.split())

    # The next morning, in another place.
    moved = shutil.copytree(line, tmp_path / "archive")
    session.open(Store(moved / "motor.nwp"))
    fresh = show(CheckPage(session))
    assert verdicts(fresh) == verdicts(page) == final and not fresh.stale_banner.text
    assert fresh.results.current.clip.path == moved / "shift" / "late.wav"
    assert not [text for text, level in session.messages if level == "error"]
