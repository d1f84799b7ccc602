from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.shared import shared
from workbench.audio.labels import read_labels, write_labels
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
    clips = import_regions(tmp_path / "a.csv", recording, progress=Progress(warn=warnings.append))
    assert clips == [replace(recording, label="a", start_s=1, end_s=2)]
    assert "1 of 2 labels start after a.wav ends" in warnings[0]
    assert "names channel '7'" in warnings[1]


def test_labels_never_replace_the_recording(recording):
    with pytest.raises(InputError, match="is the recording itself"):
        export_regions(recording.path, recording, [], "csv")


def imported(name):
    take = Clip(shared("hard-files/take.wav"))
    clips = import_regions(shared(f"hard-files/{name}"), take)
    return [(clip.start_s, clip.end_s, clip.label, clip.high_hz) for clip in clips]


@pytest.mark.parametrize(
    ("name", "regions"),
    [
        ("raven_second_file.selections.txt", [(2, 3, "wren", 900)]),
        ("above_nyquist.txt", [(1, 2, "wren", 4000)]),
        ("event_label.csv", [(1, 2, "3-1", None), (3, 4, "4-2", None)]),
        ("source_file.csv", [(1, 2, "", None)]),
        ("dcase_events.txt", [(1, 2, "car", None), (3, 4.5, "brakes", None)]),
    ],
)
def test_other_programs_label_files(name, regions):
    assert imported(name) == regions


def test_timit_labels_lie_past_the_end():
    with pytest.raises(InputError, match=r"lie past the end of take\.wav.*in seconds"):
        imported("timit.phn")


@pytest.mark.parametrize("text", ["0 3 sil\n3 7000 aa", "20.5 30 a"])
def test_labels_in_another_unit_are_refused(recording, tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match="lie past the end"):
        import_regions(tmp_path / "a.txt", recording)


def test_a_region_is_cut_to_the_recording(recording, tmp_path):
    (tmp_path / "a.csv").write_text("start,end,low,high\n7,8.2,100,900\n1,2,600,900")
    clips = import_regions(tmp_path / "a.csv", recording)
    assert [(clip.end_s, clip.high_hz) for clip in clips] == [(8, 500), (2, None)]


def test_a_raven_table_ends_at_half_the_rate(tmp_path):
    path = tmp_path / "a.selections.txt"
    write_labels(path, read_labels(shared("hard-files/above_nyquist.txt")), rate_hz=8000)
    assert [(each.low_hz, each.high_hz) for each in read_labels(path)] == [(100, 4000)]


def test_a_label_files_code_page_is_named_and_can_be_chosen(recording, tmp_path):
    (path := tmp_path / "a.txt").write_bytes("1\t2\t异响".encode("gbk"))
    warnings = []
    import_regions(path, recording, progress=Progress(warn=warnings.append))
    assert "was read as cp1252" in warnings[0]
    assert import_regions(path, recording, "gbk")[0].label == "异响"


def test_a_recorders_marker_is_a_label(recording):
    assert imported("marked.wav") == [(1, 1, "Marker", None)]
    with pytest.raises(InputError, match="no markers"):
        read_labels(recording.path)
