from dataclasses import replace

import numpy as np
import pytest
import soundfile

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.engine.inspect.regions import export_regions, import_regions


@pytest.fixture
def recording(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((8000, 2)), 1000)
    return Clip(tmp_path / "a.wav", group="take 1", pa_per_fs=2.0)


@pytest.mark.parametrize("format", ["raven", "csv"])
def test_a_box_keeps_its_band_and_channel(recording, tmp_path, format):
    box = replace(
        recording, label="=x", start_s=1, end_s=2, low_hz=10, high_hz=90, channel="Channel 2"
    )
    path = export_regions(tmp_path / "labels.txt", recording, [box], format)
    assert import_regions(path, recording) == [box]


def test_labels_that_do_not_fit_the_recording_are_reported(recording, tmp_path):
    (tmp_path / "a.csv").write_text("start_s,end_s,label,channel\n1,2,a,7\n9,10,b,1\n")
    warnings = []
    clips = import_regions(tmp_path / "a.csv", recording, Progress(warn=warnings.append))
    assert clips == [replace(recording, label="a", start_s=1, end_s=2)]
    assert "1 of 2 labels start after a.wav ends" in warnings[0]
    assert "names channel '7'" in warnings[1]


def test_labels_never_replace_the_recording(recording):
    with pytest.raises(InputError, match="is the recording itself"):
        export_regions(recording.path, recording, [], "csv")
