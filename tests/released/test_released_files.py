"""Files that released versions stored, of synthetic takes. `make.py` adds a new format's."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import workbench
from tests.released.make import PROCEDURE, REVIEW, rig_trials
from tests.synthetic import write_classes
from workbench.gui.pages.check.kept import read_batch
from workbench.gui.pages.rig.kept import kept_procedures
from workbench.project.kept import INPUT
from workbench.project.store import FORMAT_VERSION, Store
from workbench.project.stored_models import read_index

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
MODELS = [path for folder in FOLDERS for path in sorted(folder.glob("*.nwm"))]
MODELS = [path for path in MODELS if path.stem != "two-sensors"]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_gives_the_scores_that_it_gave(path, tmp_path):
    take = write_classes(tmp_path, takes=1, first_seed=9, classes=["knock"])
    given = json.loads((path.parent / "scores.json").read_text())[path.stem]
    assert workbench.identify(path, take)[0].scores == pytest.approx(given, rel=5e-3, abs=0.02)


@pytest.mark.parametrize("folder", FOLDERS[1:], ids=lambda folder: folder.name)
def test_a_released_model_of_two_sensors_gives_the_verdicts_that_it_gave(folder, tmp_path):
    given = json.loads((folder / "scores.json").read_text())["two-sensors"]
    verdicts = workbench.check(folder / "two-sensors.nwm", rig_trials(tmp_path)).verdicts
    assert [each.verdict for each in verdicts] == [e["verdict"] for e in given] == ["PASS", "FAIL"]
    assert [list(each.sensors) for each in verdicts] == [["Near", "Far"]] * 2
    for now, then in zip(verdicts, given, strict=True):
        assert now.sensors == pytest.approx(then["sensors"], rel=5e-3, abs=0.02)


@pytest.mark.parametrize("folder", FOLDERS[1:], ids=lambda folder: folder.name)
def test_a_released_project_keeps_its_set_ups_and_settings(folder, tmp_path):
    trials = rig_trials(tmp_path)
    with Store(shutil.copy(folder / "project.nwp", tmp_path)) as store:
        library, _ = store.load()
        assert [each.clip for each in read_batch(store).verdicts] == trials
        assert set(read_index(store).stamps.values()) == {library.stamp}
        assert store.document("settings/Train") == {"Ignore": "squeak"}
    *rig, logged = library.clips[5:]
    assert rig == trials
    assert logged.reading[:4] == (8000, "none", "gbk", "g")


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_released_project_opens_whole(folder, tmp_path):
    write_classes(tmp_path / "takes", takes=2, classes=["knock", "squeak"])
    path = shutil.copy(folder / "project.nwp", tmp_path)
    project = workbench.open_project(path)
    *takes, region = project.clips[:5]
    assert [(c.path, c.label) for c in takes] == [
        (c.path, c.label) for c in workbench.gather(tmp_path / "takes")
    ]
    assert (region.label, region.group, region.extra) == ("Tür 异响", "rig", {"Part": "A7"})
    assert (region.start_s, region.end_s, region.low_hz, region.high_hz) == (0.1, 0.4, 300, 900)
    assert region.sensors == (workbench.Sensor("Channel 1", "Pa", 20.0),)
    assert project.model.id == workbench.load_model(folder / "good-only.nwm").id
    assert len(workbench.read_report(path).items) == 2
    with Store(path) as store:
        assert {each.verdict for each in read_batch(store).verdicts} == {"PASS", "FAIL"}
    assert Path(path).read_bytes() == (folder / "project.nwp").read_bytes()


@pytest.mark.parametrize("folder", FOLDERS[:2], ids=lambda folder: folder.name)
def test_an_older_project_takes_the_present_format_at_its_first_edit(folder, tmp_path):
    def version():
        with closing(sqlite3.connect(path)) as db:
            return db.execute("PRAGMA user_version").fetchone()[0]

    path = shutil.copy(folder / "project.nwp", tmp_path)
    with Store(path) as store:
        before, names = store.load()[0].clips, store.names()
        store.put({"settings/Errors": {"Seed": 1}})
        assert folder.name == f"format-{version()}"
        store.put({"note": "an edit"})
        assert version() == FORMAT_VERSION
        assert store.load()[0].clips == before
        assert set(store.names()) == {*names, "settings/Errors", "note"}


@pytest.mark.parametrize("folder", FOLDERS[2:], ids=lambda folder: folder.name)
def test_a_released_project_opens_its_results_and_runs_its_copied_command(folder, tmp_path):
    write_classes(tmp_path / "takes", takes=2, classes=["knock", "squeak"])
    path = shutil.copy(folder / "project.nwp", tmp_path)
    results = workbench.open_project(path).results
    assert len(results) == 7
    assert all(each.table().columns and each.figure().plots for each in results.values())
    with Store(path) as store:
        (name,) = store.names(INPUT)
    again = workbench.evaluate(f"{path}#{name.removeprefix(INPUT)}", "vehicle-euc")
    assert again.clips == results["Errors"].clips
    assert again.scores == pytest.approx(results["Errors"].scores, rel=1e-3)


@pytest.mark.parametrize("folder", FOLDERS[2:], ids=lambda folder: folder.name)
def test_a_released_project_keeps_its_template_style_procedure_and_review(folder, tmp_path):
    path = shutil.copy(folder / "project.nwp", tmp_path)
    report = workbench.read_report(path)
    assert (report.template.vehicle, report.template.plan.width_m) == ("Van", 2)
    assert report.template.logo == report.template.plan.photo is not None
    assert report.items[0].shown.edits.series["knock"].name == "Door"
    with Store(path) as store:
        kept = kept_procedures(SimpleNamespace(store=store, document=store.document))
        review = store.document(REVIEW, None, workbench.Review)
    assert kept["Trim"].procedure == PROCEDURE
    assert [(each.name, len(each.marks)) for each in review.decided] == [("Glove box", 2)]
