"""Settings belong to their project, and so do set-ups."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSpinBox

from workbench.core.clip import Clip
from workbench.core.setup import ChannelSetup, Setup
from workbench.gui.pages.page import OLD_FILES, Page
from workbench.gui.shell.tabs import PAGES
from workbench.gui.widgets import forms


@pytest.fixture
def takes(session, make_takes):
    clips = make_takes(("rattle", "road", "squeak"), 2, 0.3)
    clips = [replace(clip, condition=("cold", "warm")[n % 2]) for n, clip in enumerate(clips)]
    session.add_clips(clips)
    return clips


def choose(qtbot, choice, text):
    choice.value()
    qtbot.keyClick(choice, Qt.Key.Key_Home)
    for _ in range(choice.findText(text)):
        qtbot.keyClick(choice, Qt.Key.Key_Down)
    assert choice.currentText() == text


def test_ignore_the_split_and_the_recipe_come_back_with_their_project(
    qtbot, window, session, takes, settle
):
    path = session.store.path
    window.workspaces.show_page("Errors")
    form = window.workspaces.page("Errors").training
    usual = form.recipe()
    choose(qtbot, form.settings.choice, "squeak-rattle-gmm")
    choose(qtbot, form.ignored, "road")
    choose(qtbot, form.tested.choice, "condition = warm")
    qtbot.keyClick(form.settings.findChildren(QSpinBox)[-1], Qt.Key.Key_Up)
    qtbot.keyClick(form.seed, Qt.Key.Key_Up)
    chosen = form.recipe(), form.clips(), 1
    window.projects.new()
    session.add_clips(takes)
    settle()
    assert (form.recipe(), form.clips(), form.seed.value()) == (usual, (takes, [], []), 0)
    assert not session.store.names("settings/")
    window.projects.open(path)
    assert (form.recipe(), form.clips(), form.seed.value()) == chosen
    del window.workspaces.pages["Errors"]  # as in the next run of the program
    form = window.workspaces.page("Errors").training
    assert (form.recipe(), form.clips(), form.seed.value()) == chosen


def test_every_pages_settings_are_kept_and_reset(window, session, takes, settle):
    def shown(page):
        window.workspaces.show_page(page)
        settle()
        read = {forms.Choice: "currentText", QCheckBox: "isChecked"}
        read |= {forms.LibraryChoice: "currentText", QSpinBox: "value", QDoubleSpinBox: "value"}
        controls = window.workspaces.page(page).controls.items()
        return {
            key: getattr(each, read[type(each)])()
            for key, each in controls
            if type(each) in read and not key.startswith(("Fit ", "Figures"))
        }

    pages, path = [name for name in PAGES if name != "Inspect"], session.store.path
    usual, changed = {name: shown(name) for name in pages}, {}
    assert not session.store.names("settings/")
    for name in pages:
        for key in shown(name):
            each = window.workspaces.page(name).controls[key]
            if isinstance(each, forms.Choice):
                each.setCurrentIndex((each.currentIndex() + 1) % max(each.count(), 1))
                each.activated.emit(each.currentIndex())
            elif isinstance(each, QCheckBox):
                each.toggle()
            else:
                each.stepUp()
        changed[name] = shown(name)
    window.projects.new()
    session.add_clips(takes)
    assert {name: shown(name) for name in pages} == usual
    window.projects.open(path)
    assert {name: shown(name) for name in pages} == changed != usual


def test_a_new_project_shows_its_imports_whatever_the_last_filter(
    qtbot, window, session, takes, settle
):
    path, listing = session.store.path, window.library.listing
    qtbot.keyClicks(window.library.filter, "door")
    listing.set_view(group_by="condition")
    window.projects.new()
    session.add_clips(takes)
    settle()
    assert sorted(listing.rows.groups) == ["rattle", "road", "squeak"]
    window.projects.open(path)
    settle()
    assert sorted(listing.rows.groups) == ["cold", "warm"]


def test_a_set_up_has_files_read_again_and_outdates_results(window, session, settle, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.01, 8000)
    soundfile.write(tmp_path / "two.wav", np.c_[np.clip(noise * 200, -1, 1), noise], 16000)
    session.add_clips([Clip(path := tmp_path / "two.wav")])
    settle()
    assert session.facts[path].clipped
    page = Page(session)
    page.add_run_button("Run", page.mark_result).click()
    session.edit_clips(session.clips, setup=Setup((ChannelSetup(1, role="ignore"),)))
    settle()
    assert not session.facts[path].clipped
    assert page.stale_reason() == OLD_FILES
    page.mark_result()
    session.undo_stack.undo()
    settle()
    assert session.facts[path].clipped
    assert page.stale_reason() == OLD_FILES
