import json

import pytest

from tests.commands import run
from tests.parts import drive, save
from workbench.audio.labels import read_labels


@pytest.fixture
def path(tmp_path):
    return save(tmp_path / "drive.wav", drive()).path


def test_json_and_the_files_agree(tmp_path, path):
    labels, table = tmp_path / "events.txt", tmp_path / "events.csv"
    result = run("scan", path, "--json", "--group", "--labels", labels, "--csv", table)
    events = json.loads(result.stdout)
    assert [(round(e["start_s"]), e["label"], e["best"], e["group"]) for e in events[:2]] == [
        (1, None, None, 1),
        (3, None, None, 2),
    ]
    assert [r.end_s for r in read_labels(labels)] == pytest.approx([e["end_s"] for e in events])
    assert len(table.read_text().splitlines()) == 7


def test_the_table_and_the_plot(tmp_path, path):
    assert "6 events in 13.0 s" in run("scan", path).stdout
    run("plot", "events", path, "-o", tmp_path / "plot.csv")
    assert "squeak" in (tmp_path / "plot.csv").read_text()


def test_bad_input_is_one_line_and_the_recording_is_never_overwritten(tmp_path, path):
    for words in (["gone.wav"], [path, "--channel", "9"], [path, "--csv", path]):
        result = run("scan", *words, status=2)
        assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
