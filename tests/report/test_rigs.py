"""Reports on a synthetic rig of two microphones and a tacho, in every format."""

import io
import zipfile

import numpy as np
import pytest
import soundfile

from tests.commands import run
from tests.report.test_ready_made import RATE_HZ, pdf_text, write
from tests.rig import with_tacho
from workbench.api.ready_made.diagnosis import diagnosis_report
from workbench.api.recognition import train
from workbench.report.document import FORMATS
from workbench.report.output import save_report

SETUP = """
[[channel]]
number = 1
name = "Ear"
pa_per_fs = 20

[[channel]]
number = 2
name = "Boot"
pa_per_fs = 20
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "secret-customer" / "data").mkdir(parents=True)
    (folder.parent / "rig.toml").write_text(SETUP)
    return folder


def drive(path, seconds, knocks):
    samples = 0.003 * np.random.default_rng(0).standard_normal((seconds * RATE_HZ, 2))
    for at_s, channel in knocks:
        samples[at_s * RATE_HZ :][:800, channel] *= 40
    soundfile.write(path, with_tacho(samples, RATE_HZ), RATE_HZ)
    return path


def text_of(path):
    if path.suffix == ".pdf":
        return pdf_text(path)
    if not zipfile.is_zipfile(path):
        return path.read_text("utf-8")
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
        return " ".join(archive.read(name).decode() for name in archive.namelist() if "xml" in name)


def assert_clean(text):
    assert all(said in text for said in ("Ear", "Boot", "20 Pa at full scale"))
    for unwanted in ("secret-customer", "Without calibration", "ot calibrated", "Channel 3"):
        assert unwanted not in text


def test_before_and_after_is_calibrated_and_private_in_every_format(folder):
    sides = drive(folder / "before.wav", 2, [(1, 1)]), drive(folder / "after.wav", 2, [])
    outputs = [folder / f"report{suffix}" for suffix in FORMATS]
    words = [word for path in outputs for word in ("-o", path)]
    run("report", "before-after", *sides, "--setup", folder.parent / "rig.toml", *words)
    for path in outputs:
        assert_clean(text_of(path))


def test_no_measurement_asks_to_calibrate_a_tacho(folder):
    words = drive(folder / "take.wav", 2, []), "--setup", folder.parent / "rig.toml"
    for command in (("measure",), ("plot", "loudness", "-o", folder / "loudness.svg")):
        assert "alibrat" not in run(*command, *words).output


def test_a_diagnosis_hears_every_sensor_and_no_tacho(folder):
    takes = [
        write(folder / f"{hz}" / f"{n}.wav", hz, hz + n) for hz in (500, 2000) for n in range(4)
    ]
    model = train([take.parent for take in takes[::4]])
    recording = drive(folder / "drive.wav", 31, [(10, 0), (20, 1)])
    report = diagnosis_report(model, recording, setup=folder.parent / "rig.toml")
    table = next(item.shown for item in report.items if "did not recur" in item.title)
    assert {(round(clip.start_s), clip.channel) for clip in table.clips[:2]} == {
        (10, "Ear"),
        (20, "Boot"),
    }
    assert {clip.channel for clip in table.clips} == {"Ear", "Boot"}
    assert_clean(text_of(save_report(report, folder / "report.html")))
