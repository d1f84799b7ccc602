"""Files that released versions stored, of synthetic takes. Add a folder for each new format."""

import json
import shutil
from pathlib import Path

import pytest

import workbench
from tests.synthetic import write_classes

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
MODELS = [path for folder in FOLDERS for path in sorted(folder.glob("*.nwm"))]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_gives_the_scores_that_it_gave(path, tmp_path):
    take = write_classes(tmp_path, takes=1, first_seed=9, classes=["knock"])
    given = json.loads((path.parent / "scores.json").read_text())[path.stem]
    assert workbench.identify(path, take)[0].scores == pytest.approx(given, rel=5e-3, abs=0.02)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_released_project_opens_whole(folder, tmp_path):
    write_classes(tmp_path / "takes", takes=2, classes=["knock", "squeak"])
    path = shutil.copy(folder / "project.nwp", tmp_path)
    project = workbench.open_project(path)
    *takes, region = project.clips
    assert [(c.path, c.label) for c in takes] == [
        (c.path, c.label) for c in workbench.gather(tmp_path / "takes")
    ]
    assert (region.label, region.group, region.extra) == ("Tür 异响", "rig", {"Part": "A7"})
    assert (region.start_s, region.end_s, region.low_hz, region.high_hz) == (0.1, 0.4, 300, 900)
    assert region.sensors == (workbench.Sensor("Channel 1", "Pa", 20.0),)
    assert project.model.id == workbench.load_model(folder / "good-only.nwm").id
    assert len(workbench.read_report(path).items) == 2
