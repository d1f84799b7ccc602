"""The example notebook runs, and the API behaves as a notebook's user expects."""

import ast
import json
import subprocess
import sys

import matplotlib.figure
import numpy as np
import pytest

import workbench
from tests.manual_files import make_files
from tests.test_manual import ROOT
from workbench.api import ANALYSES

CALLS = {
    "spectra": ["takes"],
    "difference": ["before.wav", "after.wav"],
    "measure": ["before.wav"],
    "info": ["drive.wav"],
    "load_model": ["faults.nwm"],
    "features": ["before.wav"],
    "evaluate": ["takes", "squeak-rattle-gmm"],
    "study_kl": ["fleet/manifest.csv"],
    "study_scorers": ["fleet/manifest.csv"],
    "study_conditions": ["fleet/manifest.csv"],
    "identify": ["faults.nwm", "new-takes"],
    "check": ["motor.nwm", "shift"],
    "explain": ["faults.nwm", "new-takes/door.wav"],
    "scan": ["drive.wav"],
    "waveform": ["drive.wav"],
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    make_files(folder := tmp_path_factory.mktemp("notebook"))
    return folder


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    names, shown = {"__name__": "__main__"}, []
    for cell in json.loads((ROOT / "docs/notebook.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            *body, last = ast.parse("".join(cell["source"])).body
            is_shown = isinstance(last, ast.Expr)
            exec(ast.unparse(ast.Module(body if is_shown else [*body, last], [])), names)
            shown += [eval(ast.unparse(last), names)] if is_shown else []
    spectra, _, levels, evaluation, named, _, accuracy, scores = shown
    assert all("<img" in each._repr_html_() for each in (spectra, evaluation, scores))
    assert len(levels) == 3 and named[0].best == "knock"
    assert evaluation.accuracy > 0.9 and accuracy > 0.7
    assert scores.det.eer == pytest.approx(0.1587, abs=0.03)  # of two normals 2 deviations apart
    assert len(names["left"].get_legend().get_texts()) == 3


@pytest.mark.parametrize("name", CALLS)
def test_a_result_shows_itself(files, monkeypatch, name):
    monkeypatch.chdir(files)
    result = getattr(workbench, name)(*CALLS[name])
    assert len(repr(result)) < 200
    assert all(len(repr(each)) < 2500 for each in (result if isinstance(result, list) else ()))
    html = result._repr_html_()
    assert "<img" in html or "<table" in html
    assert json.dumps(result.to_dict(), allow_nan=False)
    assert result.origin.version == workbench.VERSION
    if "<img" in html:
        page = result.figure().to_matplotlib()
        assert isinstance(page, matplotlib.figure.Figure) and page._repr_png_()
    assert len(result.table().to_pandas()) == len(result.table().rows)


def test_a_plot_is_drawn_in_the_units_of_its_data_and_text_stays_text():
    name = "<b>$x^$</b>"
    tone = np.sqrt(2) * np.sin(2 * np.pi * 1000 * np.arange(16000) / 16000)
    result = workbench.spectra(workbench.from_array(tone, 16000, unit="Pa", name=name))
    axes = (page := matplotlib.figure.Figure()).add_subplot()
    assert result.figure(scaling="amplitude").to_matplotlib(ax=axes) is page
    hz, level_db = axes.lines[0].get_data()
    assert hz[np.argmax(level_db)] == 1000 and level_db.max() == pytest.approx(94, abs=0.05)
    page.draw_without_rendering()
    assert name not in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()


def test_the_stub_is_up_to_date_and_lets_mypy_reject_mistakes(tmp_path):
    sys.path.insert(0, str(ROOT / "packaging"))
    stub = __import__("stub")
    sys.path.pop(0)
    assert stub.STUB.read_text(encoding="utf-8") == stub.stub_text(), "Run packaging/stub.py"
    assert all(f"def {name}(" in stub.STUB.read_text(encoding="utf-8") for name in ANALYSES)
    lines = [
        'workbench.train("a", seed=1).classes',
        "workbench.trian",
        'workbench.scan("a", sed=1)',
    ]
    (script := tmp_path / "script.py").write_text("\n".join(["import workbench", *lines]))
    command = [sys.executable, "-m", "mypy", script]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    faulty = {line.split(".py:")[1][0] for line in printed.splitlines() if ": error:" in line}
    assert faulty == {"3", "4"}, printed
