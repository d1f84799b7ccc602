"""Copy as Command and Copy as Python, on every page. A new page joins by itself."""

import shlex
import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QTabWidget

import workbench
from tests.commands import run, run_json
from tests.rig import with_tacho
from workbench import ChannelSetup, Clip, Setup
from workbench.api.analysis import Analysis
from workbench.api.copying import Wanted, copied, quoted
from workbench.api.inputs import origin_of
from workbench.core.progress import SILENT
from workbench.core.table import Table
from workbench.drawing.editing.edits import load_style
from workbench.gui.shell.tabs import PAGES
from workbench.gui.widgets.outputs import OutputView
from workbench.gui.widgets.remembered import set_states
from workbench.project.model_file import Model
from workbench.project.store import Store

RATE_HZ, RECIPE = 8000, "vehicle-euc"
LABELS = ("-it's $HOME", 'a "b"; c')
UNCOPIED = ("Inspect", "Record", "Rig test", "Report")  # which show no one analysis
RIG = Setup(
    (
        ChannelSetup(1, "Near", "microphone", "Pa", 20.0),
        ChannelSetup(2, "Far", "microphone", "Pa", 2.0),
        ChannelSetup(3, "Shaft", "tacho", pulses_per_rev=2.0),
    )
)
TYPED = {  # to be quick, and to leave the defaults
    "Grid": "Your own",
    "Up to": "50 frames",
    "Draws": 1,
    "Repeats": 2,
    "SNRs (dB)": "0",
    "Compare with a baseline": False,
    "Compare the usual three recipes": False,
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Labelled regions of takes by two microphones and a tacho, and one unlabelled take."""
    folder, rng, clips = tmp_path_factory.mktemp("Bob's takes"), np.random.default_rng(0), []
    for take in range(9):
        frames = RATE_HZ * (3 if take == 8 else 1)
        tone = 0.05 * np.sin(2 * np.pi * 500 * (1 + take % 2) * np.arange(frames) / RATE_HZ)
        sound = tone[:, None] + 0.02 * rng.standard_normal((frames, 2))
        sound[RATE_HZ * 3 // 2 :][:80] *= 12
        pulses_hz = np.linspace(40, 70, frames)
        soundfile.write(
            folder / f"{take}.wav", with_tacho(sound, RATE_HZ, pulses_hz=pulses_hz), RATE_HZ
        )
        clips.append(whole := Clip(folder / f"{take}.wav", f"{take}.wav", setup=RIG))
        said = {"label": LABELS[take % 2], "condition": "AB"[take // 2 % 2]}
        clips += [replace(whole, start_s=0.1, end_s=0.7, **said)] * (take < 8)
    return clips


@pytest.fixture(scope="module")
def model(library):
    return workbench.train([clip for clip in library if clip.label], RECIPE)


@pytest.fixture(autouse=True)
def each_job_once(monkeypatch):
    """Copies of a page's views often ask for one job. It runs again if any argument differs."""
    done, run = [], Analysis.run

    def once(analysis, *args, progress=SILENT, **kwargs):
        asked = analysis, args, {n: v.id if isinstance(v, Model) else v for n, v in kwargs.items()}
        with suppress(StopIteration, ValueError):  # the second from comparing arrays
            return next(result for each, result in done if each == asked)
        done.append((asked, run(analysis, *args, progress=progress, **kwargs)))
        return done[-1][1]

    once.__name__ = "run"  # by which a worker is told the method
    monkeypatch.setattr(Analysis, "run", once)


def numbers(shown):
    """A table's numbers, or a figure's arrays."""
    if isinstance(shown, Table):
        cells = (cell for row in shown.rows for cell in row)
        return sorted(cell for cell in cells if isinstance(cell, float) and cell == cell)
    parts = (part for plot in shown.plots for mark in plot.marks for part in vars(mark).values())
    return [zlib.crc32(part.tobytes()) for part in parts if isinstance(part, np.ndarray)]


def copy(view, text, settle):
    QGuiApplication.clipboard().clear()
    next(each for each in view.actions() if each.text() == text).trigger()
    settle()
    return QGuiApplication.clipboard().text()


def assert_reproduced(view, settle, monkeypatch, table=None):
    """Both ways give the numbers on show, and a figure's edits."""
    drawn, printed = [], []
    with monkeypatch.context() as patch:  # drawing on paper takes longer than all the rest
        for name in ("workbench.save_figure", "workbench.drawing.export.save_figure"):
            patch.setattr(name, lambda figure, *_, style=None, **__: drawn.append((figure, style)))
        patch.setattr("workbench.cli.analysis.print_table", lambda t, **_: printed.append(t))
        exec(copy(view, "Copy as Python", settle), made := {})
        program, *words = shlex.split(copy(view, "Copy as Command", settle))
        run(*words, status=int(words[0] == "check" and not made["result"].all_passed))
    assert program == "workbench"
    if (edits := view.edits_in_view()) is None:
        expected = numbers(table or view.table)
        assert [numbers(made["table"]), numbers(printed[0])] == [expected] * 2, words
    else:
        assert [numbers(figure) for figure, _ in drawn] == [numbers(view.figure)] * 2, words
        assert [load_style(style) for _, style in drawn] == [edits] * 2


@pytest.mark.parametrize("name", [name for name in PAGES if name not in UNCOPIED])
def test_what_a_page_shows_is_made_again_with_equal_numbers(
    name, library, model, session, settle, show, click, choose_file, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    session.add_clips(library)
    takes = session.training_clips()
    if name == "Pass or fail":
        session.models.add(workbench.train([replace(c, label="good") for c in takes], "good-only"))
    else:
        session.models.add(model)
    session.select(library[-1:])
    session.set_current_clip(library[-1])
    page = show(PAGES[name].load()(session))
    if training := getattr(page, "training", None):
        training.settings.set_recipe(workbench.load_recipe(RECIPE).changed({"audio.step_ms": 40}))
        training.seed.setValue(3)
    set_states(page.controls, TYPED)
    if name == "Sweeps":
        page.rows.set("audio.frame_ms", (40, 50))
        page.columns.set("audio.step_ms", (40,))
    if name == "Scorers":
        (tmp_path / "theirs.csv").write_text("label,score\n1,3\n1,1\n0,2\n0,0\n")
        choose_file(tmp_path / "theirs.csv")
        click(page, "Overlay Scores…")
    if name == "Mismatch":
        session.models.add(workbench.adapt(model, takes))
    page.start()
    settle()
    tabs, done = page.findChild(QTabWidget), []
    for tab in range(tabs.count() if tabs else 1):
        if tabs:
            tabs.setCurrentIndex(tab)
            settle()
        for view in page.findChildren(OutputView):
            has_content = view.figure if view.edits_in_view() is not None else view.table
            if view.isVisible() and has_content and view.origin.view is not None:
                assert_reproduced(view, settle, monkeypatch)
                done.append(view)
    if name == "Faults":  # its list is laid out for the window
        page.reviewer.rate(page.listed.found.groups[0], 4)
        settle()
        assert "review" in page.ranking.origin.arguments
        assert_reproduced(page.ranking, settle, monkeypatch, page.listed.result.table())
        done.append(page.ranking)
    assert done, page.messages.text
    assert {getattr(page, each, done[0]) for each in ("correction", "comparison")} <= set(done)
    assert not [text for text, level in session.messages if level != "info"]
    if name == "Scorers":  # an overlay is no part of the kept result
        click(page, "Remove Overlays")
    if page.kept:
        kept = workbench.open_project(session.store.path).results[page.kept.present.name]
        assert numbers(kept.table()) == numbers(page.result.table())
        both = workbench.overlay({"a": kept, "b": page.result})
        assert numbers(both.table()) == sorted(numbers(kept.table()) * 2)


def test_a_difference_on_one_sensor_keeps_its_zoom(
    library, session, settle, show, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    session.add_clips(library)
    page = show(PAGES["Spectra"].load()(session))
    settle()
    page.settings.sensors.hidden.add("Near")
    page.settings.view.setCurrentText("Difference")
    settle()
    page.figure.canvas.finish()
    page.figure.canvas.show_range(0, page.figure.panels[0].frame().x_range, None)
    page.figure.canvas.zoomed.add((0, "x"))
    assert page.figure.edits_in_view().to_dict()
    assert page.figure.origin.analysis is workbench.difference
    assert_reproduced(page.figure, settle, monkeypatch)


def test_a_command_needs_no_library_but_its_stored_data(library, session, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    origin = origin_of(workbench.study_kl, clips=library, recipe=workbench.load_recipe(RECIPE))
    made = copied(Wanted(origin, True), "posix", session.store.path, {})
    session.results.put(made.items)
    session.results.remove_inputs()
    assert "no longer has data-" in run(*shlex.split(made.text)[1:], status=2).output
    session.undo_stack.undo()
    run(*shlex.split(made.text)[1:], "-o", "kl.csv")


def test_on_windows_what_a_shell_would_act_on_is_stored_in_the_project(library, model, tmp_path):
    origin = origin_of(workbench.verify, model=model, claim=LABELS[1], clips=library[:2])
    with Store(tmp_path / "R & D.nwp", create=True) as store:
        made = copied(Wanted(origin, False), "windows", store.path, {})
        store.put(made.items)
    words = [word.strip('"') for word in shlex.split(made.text, posix=False)]
    assert made.text == "workbench verify " + " ".join(f'"{word}"' for word in words[2:])
    assert [word.split("#")[0] for word in words[2:]] == [str(store.path)] * 3
    assert LABELS[1] in run(*words[1:]).stdout
    assert len(run_json(*words[1:], words[-1])) == 4  # stored data joins other data
    assert quoted("C:\\Bob's $1\\a.nwp#b", "windows") == "'C:\\Bob''s $1\\a.nwp#b'"
