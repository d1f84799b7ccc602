import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import workbench
from workbench.cli import main
from workbench.plots.measurement_tables import basis_note


@pytest.fixture
def takes(tmp_path):
    hiss = 0.02 * np.random.default_rng(0).standard_normal(32000)
    hiss[16000:16080] += 0.5 * np.hanning(80) * np.sin(np.arange(80))
    for name, gain in (("quiet", 0.5), ("loud", 1)):
        (tmp_path / name).mkdir()
        soundfile.write(tmp_path / name / "take.wav", gain * hiss, 16000)
    return tmp_path


def printed(*words):
    return json.loads(CliRunner().invoke(main, [*map(str, words), "--json"]).stdout)


def test_results_give_what_their_commands_print(takes):
    file, figure = str(takes / "loud" / "take.wav"), takes / "figure.csv"
    assert workbench.info(file).to_dict() == printed("info", file)
    assert workbench.scan(file).to_dict()["rows"] == printed("scan", file) != []
    assert workbench.measure(file).to_dict()["rows"] == printed("measure", file)
    bands = workbench.spectra(file).to_dict("bands", octave=True, weighting="A")["rows"]
    assert bands == printed("plot", "bands", file, "--octave", "--weighting", "a", "-o", figure)


def test_a_view_takes_the_options_of_its_command(takes):
    found = workbench.spectra(takes, None, "label=loud")
    (row,) = found.table(cursor_hz=1000).rows
    assert row[:3] == ["take.wav", "Cursor", 1000]
    assert found.figure(scale="mel").plots[0].x.scale == "mel"
    assert len(found.figure("by-condition").plots) == 3
    with pytest.raises(workbench.InputError, match="harmonics cannot be 0"):
        found.figure(harmonics=0)


def test_named_groups_and_two_classes_know_their_recordings(takes):
    found = workbench.spectra({"a": takes / "loud", "b": takes / "quiet"}, pa_per_fs=2)
    assert [clip.pa_per_fs for clip in found.origin.clips] == [2, 2]
    change = workbench.difference(takes, between=("quiet", "loud"))
    assert change.difference_db == pytest.approx(6.02, abs=0.05)


def test_a_plot_of_what_was_not_measured_says_how_to_get_it(takes):
    with pytest.raises(workbench.InputError, match="everything=True"):
        workbench.measure(takes / "loud").figure("kurtosis")


def test_a_profile_built_in_python_is_checked(takes):
    judged = workbench.LimitProfile("door", "laeq_db", np.float32(200))
    assert workbench.measure(takes, profile=judged, pa_per_fs=1)[0].judgement.outcome == "pass"
    with pytest.raises(workbench.InputError, match="no metric"):
        workbench.measure(takes, profile=workbench.LimitProfile("door", "loud", 3))


def test_a_report_lists_the_settings_of_a_result_that_has_no_recipe(takes):
    item = workbench.report_item(workbench.spectra(takes, resolution_hz=10))
    page = workbench.save_report(workbench.Report("Door", [item]), takes / "door.html")
    assert "resolution_hz=10" in page.read_text("utf-8")


def test_the_footnote_names_gaps_in_a_sentence(takes):
    (row,) = workbench.measure(takes / "loud", pa_per_fs=1, analyses=["levels"])
    assert basis_note([replace(row, problems=("gaps",))]) == "It is broken by gaps."
