"""Rig tests on files: verdicts, filing and certificates."""

import csv
import hashlib
import re
from pathlib import PureWindowsPath

import numpy as np
import pytest
from msgspec.structs import replace
from pypdf import PdfReader

import workbench
from tests.commands import run, run_json
from tests.parts import RATE, hiss, knock, mixed, save
from workbench import ChannelSetup, Criterion, InputError, Procedure, Setup
from workbench.api.rig_table import add_to_table
from workbench.audio.capture.growing_wav import GrowingWav
from workbench.audio.formats.markers import DROPOUT, Marker
from workbench.core.progress import SILENT, Progress
from workbench.engine.measure.metrics import METRICS
from workbench.engine.rig import filing
from workbench.engine.rig.judging import judge_take
from workbench.engine.rig.procedure_file import name_empty_rig
from workbench.plots.rig import figure_text, limit_text
from workbench.report.certificate import certificate_bytes

LEVELS = (Criterion("lzeq_db", 83, 82), Criterion("lzpeak_db", 100))


def microphones(count):
    return Setup(tuple(ChannelSetup(n + 1, f"Mic {n + 1}", None, "Pa", 20) for n in range(count)))


def noise(seed, count=2, seconds=1.0):
    """80 dB on each microphone."""
    return np.column_stack([hiss(seconds, 100 * seed + n) for n in range(count)])


@pytest.fixture
def procedure(tmp_path):
    rig = save(tmp_path / "rig.wav", noise(0)).path
    return Procedure("Door", 1, LEVELS, str(rig), setup=microphones(2))


@pytest.fixture
def judge(tmp_path, procedure):
    def judge(samples, **changes):
        clip = save(tmp_path / "take.wav", samples)
        return judge_take(clip, replace(procedure, **changes))[0]

    return judge


def second(change):
    """A good take, but for its second microphone."""
    samples = noise(1)
    samples[:, 1] = change(samples[:, 1])
    return samples


def times(start_s, end_s, gain):
    moments = np.arange(RATE) / RATE
    return lambda samples: np.where((moments >= start_s) & (moments < end_s), gain, 1) * samples


def test_the_worst_sensor_decides_with_the_figures_that_measure_gives(judge, tmp_path, procedure):
    assert judge(noise(1)).verdict == "PASS"
    found = judge(second(lambda samples: 2 * samples))
    worst = found.worst(0)
    assert (found.verdict, worst.sensor, found.worst(sensor="Mic 1").verdict) == (
        *("FAIL", "Mic 2", "PASS"),
    )
    assert (worst.value, worst.empty_rig) == pytest.approx((86, 80), abs=0.15)
    rows = workbench.measure(tmp_path / "take.wav", setup=procedure.setup, analyses=["levels"])
    assert worst.value == rows[1].values["lzeq_db"]


@pytest.mark.parametrize(
    ("samples", "changes", "cause"),
    [
        (noise(1)[:-800], {}, "cut short"),
        (noise(1)[:, :1], {}, "lacks channel 2"),
        (noise(1)[:, :1], {"setup": microphones(1)}, "lacks Channel 2"),
        (second(lambda x: 0 * x), {}, "silent"),
        (second(lambda x: x / 100), {"empty_rig": None}, "dead"),
        (noise(1) / 5, {}, "quieter than the empty rig"),
        (second(lambda x: np.clip(x, -0.015, 0.015)), {}, "clipped"),
        (second(times(0.5, 0.51, 0)), {}, "dropout of 10 ms"),
        (second(times(0.9, 1, 0)), {}, "lasts only 0.90"),
        (second(times(0.5, 0.7, 0.02)), {}, "falls 3"),
        (noise(1), {"setup": None, "criteria": (Criterion("crest_db", 30),)}, "not calibrated"),
        (noise(1), {"criteria": (Criterion("crest_db", 30, unit="m/s²"),)}, "none in m/s²"),
        (noise(1), {"criteria": (Criterion("lzeq_db", 90, high_hz=16000),)}, "too slowly"),
        (noise(1), {"empty_rig": "gone.wav"}, "empty rig's take cannot be used"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_flawed_take_never_passes(judge, samples, changes, cause):
    found = judge(samples, **changes)
    assert found.verdict == "INVALID"
    assert cause in found.reason


def test_a_marked_dropout_or_a_clipped_empty_rig_is_invalid(tmp_path, procedure, judge):
    take = GrowingWav(tmp_path / "marked.wav", RATE, ["Mic 1", "Mic 2"])
    take.append(noise(1))
    take.set_markers([Marker(0.4, 0.4, DROPOUT)])
    take.close()
    found, _ = judge_take(workbench.Clip(tmp_path / "marked.wav"), procedure)
    assert (found.verdict, "1 dropout, from 0.40 s" in found.reason) == ("INVALID", True)
    clipped = save(tmp_path / "clipped.wav", np.clip(noise(0), -0.015, 0.015)).path
    assert judge(noise(1), empty_rig=str(clipped), criteria=LEVELS[1:]).verdict == "INVALID"


def test_a_loud_rig_blames_no_part_and_a_loud_part_blames_no_rig(judge):
    rattling = mixed(hiss(1), {0.5: knock()})[:, None] * [2, 2]
    assert judge(rattling).verdict == "FAIL"
    assert judge(rattling, criteria=(Criterion("lzeq_db", 83, 75), LEVELS[1])).verdict == (
        "BACKGROUND"
    )
    assert judge(rattling, criteria=(Criterion("lzeq_db", 79),)).verdict == "BACKGROUND"


def test_quiet_time_in_a_long_file_does_not_hide_a_loud_second(judge):
    samples = noise(1, seconds=6)
    samples[4 * RATE : 5 * RATE] *= 2  # 81.8 dB over the whole file
    found = judge(samples)
    assert (found.verdict, found.stretches) == ("FAIL", 6)


def test_a_figure_is_never_rounded_across_its_limit():
    sone = METRICS["n10_sone"]
    assert [figure_text(sone, v, 4) for v in (4.004, 3.999, 4.2)] == ["4.004", "4.00", "4.20"]
    assert (figure_text(sone, 3.1249, 3.125), limit_text(sone, 3.125)) == ("3.12", "3.125")


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [*csv.DictReader(file)]


def text_of(pdf):
    (page,) = PdfReader(pdf).pages
    assert (round(page.mediabox.width), round(page.mediabox.height)) == (595, 842)
    return " ".join(page.extract_text().split())


def test_a_retest_is_filed_beside_the_first_and_says_so(tmp_path, procedure):
    workbench.save_procedure(procedure, path := tmp_path / "door.toml")
    take, words = tmp_path / "take.wav", ("rig", "certify", path, tmp_path / "take.wav")
    save(take, 2 * noise(1))
    failed = take.read_bytes()
    first = run_json(*words, "--part", "D/7", status=1)
    save(take, noise(2))
    assert "retest" in run(*words, "--part", "d/7", "--operator", "Early shift").stdout
    one, two = workbench.rig_tests(folder := tmp_path / "door-tests")
    assert (one.take.path.read_bytes(), first["verdict"]) == (failed, "FAIL")
    assert first["sha256"] == hashlib.sha256(failed).hexdigest() in text_of(one.certificate)
    text = text_of(two.certificate)
    for said in (
        "d/7",
        "Door",
        "RETEST",
        "no. 1 FAIL",
        "Early shift",
        "≤ 83.0 dB",
        "20 Pa",
        "PASS",
    ):
        assert said in text
    assert tmp_path.name not in text
    table = [(row["Part"], row["Test"], row["Verdict"]) for row in rows_of(folder / "results.csv")]
    assert table == [("D/7", "1", "FAIL"), ("d/7", "2", "PASS")]


def test_a_test_that_is_stopped_keeps_its_number_and_its_row(tmp_path, procedure):
    take, folder = save(tmp_path / "take.wav", noise(1)), tmp_path / "tests"
    stop = Progress(is_cancelled=lambda: any(folder.glob("*.wav")))
    with pytest.raises(workbench.Cancelled):
        workbench.certify(procedure, take, "A", folder, progress=stop)
    (stopped,) = workbench.rig_tests(folder)
    assert (stopped.verdict, stopped.certificate) == ("INVALID", None)
    assert "stopped" in rows_of(folder / "results.csv")[0]["Reason"]


def test_a_certificate_is_one_page_whatever_it_holds(tmp_path):
    procedure = Procedure("W" * 100, 0.5, LEVELS[1:], setup=microphones(8))
    take = save(tmp_path / "take.wav", noise(1, 8, 0.5))
    test = workbench.certify(procedure, take, "<b>" + "8" * 97, tmp_path / "tests")
    assert "Mic 8" in text_of(test.certificate)
    long = "word " * 40
    template = workbench.Template(
        fields=tuple((f"Field {n}", long) for n in range(10)),
        sign_off=(workbench.Signer(long, long),) * 4,
    )
    sensors = test.record.findings.calibrations | {f"Extra {n}": "" for n in range(56)}
    record = replace(test.record, findings=replace(test.record.findings, calibrations=sensors))
    (crowded := tmp_path / "crowded.pdf").write_bytes(certificate_bytes(record, (), template))
    assert all(each in text_of(crowded) for each in ("Extra 55", "Field 9", "Signature"))


PARTS = {
    **{text: text for text in ("CON", "nul.txt", "../../up", "a:b*?|", "A.", "4711", "Tür-門")},
    **{text: f"'{text}" for text in ("=1+1", "@x", "00123", "1E5", "3-4", "MAR1", "4" * 18)},
    **{"a;=b": "a;'=b", "01\x1d21\nx": "01 21 x", 'q"1,2': 'q"1,2'},
}


def filed(folder, procedure, part):
    with filing.writing_in(folder):
        record = filing.begin(folder, filing.part_number(part), "", procedure, ".wav")
        filing.keep(folder, replace(record, is_finished=True))
    return record


def test_any_part_number_is_safe_as_a_file_name_and_in_a_spreadsheet(tmp_path, procedure):
    names = [filed(tmp_path, procedure, part).take for part in PARTS]
    assert all(re.fullmatch(r"\d{5}_[\w-]+\.wav", name) for name in names)
    assert len({*map(PureWindowsPath, names)}) == len(PARTS)
    add_to_table(tmp_path, procedure, SILENT)
    assert [row["Part"] for row in rows_of(tmp_path / "results.csv")] == [*PARTS.values()]
    for wrong in (" \r", "x" * 101):
        with pytest.raises(InputError):
            filing.part_number(wrong)


def test_the_table_catches_up_and_never_loses_what_it_holds(tmp_path, procedure):
    table, warnings = tmp_path / "results.csv", []
    table.mkdir()  # which cannot be opened, like a file that Excel holds
    filed(tmp_path, procedure, "A")
    add_to_table(tmp_path, procedure, Progress(warn=warnings.append))
    table.rmdir()
    filed(tmp_path, procedure, "B")
    add_to_table(tmp_path, procedure, SILENT)
    assert (len(warnings), [row["Part"] for row in rows_of(table)]) == (1, ["A", "B"])
    table.write_bytes(edited := table.read_bytes().replace(b",", b";"))
    add_to_table(tmp_path, procedure, SILENT)
    assert (table.read_bytes(), len(rows_of(tmp_path / "results-2.csv"))) == (edited, 2)


def test_a_procedure_survives_its_file_and_keeps_its_comments(tmp_path, procedure):
    workbench.save_procedure(procedure, path := tmp_path / "door.toml")
    assert workbench.load_procedure(path) == procedure
    path.write_text("# Agreed with the customer\n" + path.read_text())
    name_empty_rig(path, tmp_path / "tests" / "new.wav")
    assert workbench.load_procedure(path).empty_rig == str(tmp_path / "tests" / "new.wav")
    assert "# Agreed" in path.read_text()


@pytest.mark.parametrize(
    ("criterion", "cause"),
    [
        ("", "no criteria"),
        ('metric = "n10"\nlimit = 1', "no metric"),
        ('metric = "n10_sone"', "limit"),
        ('metric = "n10_sone"\nlimit = nan', "limit"),
        ('metric = "n10_sone"\nlimit = 1\nunit = "g"', "only sound"),
        ('metric = "lzeq_db"\nlimit = 1\nunit = "FS"', "no calibrated sensor"),
        ('metric = "n10_sone"\nlimit = 2\nbackground = 1', "no take of the empty rig"),
    ],
)
def test_a_wrong_procedure_is_refused_before_anything_is_filed(tmp_path, criterion, cause):
    path, take = tmp_path / "door.toml", save(tmp_path / "take.wav", noise(1))
    path.write_text("duration_s = 1\n" + f"[[criterion]]\n{criterion}" * bool(criterion))
    with pytest.raises(InputError, match=cause):
        workbench.certify(path, take, "A", tmp_path / "tests")
    assert not (tmp_path / "tests").exists()
