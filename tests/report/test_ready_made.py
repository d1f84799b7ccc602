import numpy as np
import pypdfium2
import pytest
import soundfile

from tests.commands import run
from workbench.api.ready_made.batch import batch_report
from workbench.api.ready_made.comparison import before_after_report
from workbench.api.ready_made.diagnosis import diagnosis_report
from workbench.api.ready_made.verification import verification_report
from workbench.api.recognition import evaluate, save_model, train
from workbench.core.clip import Clip
from workbench.core.errors import InputError

RATE_HZ = 16000


def write(path, tone_hz, seed, gain=1.0, seconds=1.0):
    path.parent.mkdir(exist_ok=True, parents=True)
    time_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    noise = 0.02 * np.random.default_rng(seed).standard_normal(len(time_s))
    soundfile.write(path, gain * (0.1 * np.sin(2 * np.pi * tone_hz * time_s) + noise), RATE_HZ)
    return path


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    for name, tone_hz in (("hum", 500), ("whine", 2000)):
        for n in range(8):
            write(folder / name / f"{name} {n}.wav", tone_hz, tone_hz + n)
    return folder


def rows(report, title):
    return next(item.shown.rows for item in report.items if item.title.startswith(title))


def pdf_text(path):
    return " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))


def test_before_and_after_gives_the_true_change(tmp_path):
    before, after = write(tmp_path / "a.wav", 1000, 0), write(tmp_path / "b.wav", 1000, 0, 0.5)
    report = before_after_report(*(Clip(path, pa_per_fs=10.0) for path in (before, after)))
    assert "LAeq changed by −6.0 dB" in report.items[0].caption
    level_db = 10 * np.log10(100 * (0.1**2 / 2 + 0.02**2) / 20e-6**2)
    assert rows(report, "Levels")[1][1:] == pytest.approx(
        [level_db, level_db - 6.02, -6.02], abs=0.1
    )
    assert rows(report, "Loudness")[0][3] < 0
    run("report", "before-after", before, after, "-o", tmp_path / "r.pdf", "--title", "Tür")
    assert all(said in pdf_text(tmp_path / "r.pdf") for said in ("Tür", "Without calibration"))


def test_a_diagnosis_names_takes_scans_a_drive_and_goes_on_past_a_bad_file(takes, tmp_path):
    model = train(takes)
    (tmp_path / "bad.wav").write_text("no sound")
    write(tmp_path / "new.wav", 2000, 99)
    drive = 0.003 * np.random.default_rng(0).standard_normal(31 * RATE_HZ)
    drive[10 * RATE_HZ :][:800] *= 40
    soundfile.write(tmp_path / "drive.wav", drive, RATE_HZ)
    report = diagnosis_report(model, tmp_path)
    assert [row[3] for row in rows(report, "Identification")] == [None, "whine"]
    assert [row[0] for row in rows(report, "Nearest")][:3] == ["new.wav"] * 3
    texts = {item.title: item.caption for item in report.items}
    assert "Unusable: 1." in texts["Short takes"]
    assert "bad.wav" in texts["Short takes"]
    assert texts["Conclusion"].startswith("No fault was found in 31 s, only 1 sound")
    assert {item.provenance.model for item in report.items} == {model.name}
    with pytest.raises(InputError, match=r"bad\.wav"):
        diagnosis_report(model, tmp_path / "bad.wav")
    soundfile.write(tmp_path / "broken.wav", np.r_[drive, np.nan], RATE_HZ, "FLOAT")
    report = diagnosis_report(model, [tmp_path / "broken.wav", tmp_path / "drive.wav"])
    texts = {item.title: item.caption for item in report.items}
    assert texts["Conclusion"].startswith("No fault was found in 31 s")
    assert "broken.wav" in texts["Left out"]


def test_a_batch_check_lists_the_worst_first(takes, tmp_path):
    save_model(train(takes / "hum", "good-only"), model := tmp_path / "good.nwm")
    write(tmp_path / "batch" / "loud.wav", 500, 500, 4)
    write(tmp_path / "batch" / "same.wav", 500, 500)
    (tmp_path / "batch" / "broken.wav").write_text("")
    report = batch_report(model, tmp_path / "batch")
    assert [row[2] for row in rows(report, "Takes that did not")] == ["FAIL", "INVALID"]
    assert report.items[0].caption.startswith("1 of 3 takes passed.")
    outputs = ("-o", tmp_path / "r.pdf", "-o", tmp_path / "r.csv")
    run("report", "batch", model, tmp_path / "batch", *outputs)
    for text in (pdf_text(tmp_path / "r.pdf"), (tmp_path / "r.csv").read_text("utf-8")):
        assert "broken.wav" in text
        assert tmp_path.name not in text


def test_a_verification_study_agrees_with_evaluate(takes):
    report = verification_report(takes)
    assert f"KLD {evaluate(takes, 'vehicle-kld').eer:.1%}" in report.items[0].caption
    assert {item.provenance.recipe for item in report.items} == {"vehicle-kld"}
    assert len(report.items[1].provenance.sources) == 16


def test_the_command_names_what_is_wrong(takes, tmp_path):
    (manifest := tmp_path / "list.csv").write_text(listed := f"file\n{takes}/hum/hum 0.wav\n")
    run("report", "before-after", manifest, takes, "-o", manifest, status=2)
    assert manifest.read_text() == listed
    for words, cause in (
        ((tmp_path / "no.nwp", "-o", tmp_path / "r.pdf"), "no such project"),
        ((takes, "-o", tmp_path / "r.pdf"), "before-after"),
        (("-o", tmp_path / "r.doc", "p.nwp"), "not a report's name"),
    ):
        assert cause in run("report", *words, status=2).output


def test_a_diagnosis_of_many_classes_draws_the_commonest(takes, monkeypatch):
    monkeypatch.setattr("workbench.api.ready_made.diagnosis._MOST_NAMED", 1)
    report = diagnosis_report(train(takes), [takes / "hum", takes / "whine/whine 0.wav"])
    assert "“hum” (8) and 1 more" in report.items[0].caption
    [spectra] = [each.shown for each in report.items if "commonest" in each.title]
    assert [mark.label.split()[0] for mark in spectra.plots[0].marks if mark.label] == ["hum"]
