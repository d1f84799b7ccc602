"""What holds for every page in the window's table."""

import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QToolButton

from workbench.gui.shell.tabs import PAGES


def assert_sound(window, page):
    """No unexpected error, and nothing clipped or scrolled sideways at 1366 by 768."""
    said = [*window.messages.messages, *page.messages.messages]
    assert not [text for text in said if "Unexpected error" in text]
    assert (window.width(), window.height()) == (1366, 768)
    assert page.main.minimumSizeHint().width() <= page.empty_view.parentWidget().width()
    assert page.details.horizontalScrollBar().maximum() == 0


@pytest.mark.parametrize("name", PAGES)
def test_a_page_copes_with_no_recordings_one_class_and_a_new_project(
    name, window, session, settle, make_takes
):
    session.show_page(name)
    settle()
    page = window.workspaces.pages[name]
    assert page.isVisible()
    assert page.empty_view.isVisible(), "an empty page says what to do next"
    assert any(button.isVisible() for button in page.empty_view.findChildren(QPushButton))
    assert_sound(window, page)

    clips = make_takes(["<b>rattle"], count=2)
    session.add_clips(clips)
    session.select(clips[:1])
    session.set_current_clip(clips[0])
    settle()
    if name != "Report":  # its button asks where to save
        page.start()
    settle()
    assert_sound(window, page)

    window.projects.new()
    settle()
    assert page.empty_view.isVisible()
    assert_sound(window, page)


@pytest.mark.parametrize("name", ["Inspect", "Spectra", "Train", "Identify"])
def test_a_main_page_fits_a_full_hd_screen_at_twice_the_scale(
    name, window, session, settle, make_takes
):
    window.resize(960, 540)
    session.add_clips(make_takes(count=2))
    for each in ("Train", name):
        session.show_page(each)
        settle()
        if session.model is None:
            window.workspaces.run_page()
            settle()
    page = window.workspaces.pages[name]
    assert window.width() == 960
    assert page.main.minimumSizeHint().width() <= page.empty_view.parentWidget().width()


def test_no_page_imports_a_slow_library():
    script = (
        "import sys, workbench.gui.shell.app, workbench.gui.shell.tabs\n"
        "for page in workbench.gui.shell.tabs.PAGES.values(): page.load()\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    slow = {"scipy.signal", "scipy.stats", "sklearn", "numba", "librosa", "matplotlib", "pandas"}
    assert "workbench.gui.pages.report.page" in loaded
    assert not slow & set(loaded)


def test_in_a_narrow_window_the_library_gives_way_to_results_and_comes_back(window, session, qtbot):
    def shown_on(*pages):
        return [session.show_page(name) or window.dock.isVisible() for name in pages]

    assert shown_on("Identify", "Inspect") == [True, True]
    window.resize(960, 540)
    assert shown_on("Errors", "Report", "Spectra", "Identify") == [False, False, True, False]
    button = window.findChildren(QToolButton, "panel")[0]
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    assert shown_on("Explain", "Inspect") == [True, True]
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    assert shown_on("Train", "Inspect") == [False, False]
