"""Other people's files, against what other libraries read from them."""

import csv

import numpy as np
import pytest

from tests.shared import SHARED, shared
from workbench.audio.formats import is_recording, open_recording
from workbench.audio.labels import read_labels
from workbench.audio.recording import MissingRate
from workbench.core.errors import InputError


def rows_of(name):
    path = SHARED / "reference" / name
    if not path.exists():
        return [
            pytest.param({}, marks=pytest.mark.skip(reason=f"needs ../shared/reference/{name}"))
        ]
    with path.open(encoding="utf-8", newline="") as file:
        return [pytest.param(row, id=row["file"]) for row in csv.DictReader(file)]


@pytest.mark.parametrize("row", rows_of("expected.csv"))
def test_every_recording_reads_right_or_is_refused_with_the_reason(row):
    path = shared(f"reference/{row['file']}")
    if ".mf4" in path.suffixes:
        pytest.importorskip("asammdf")
    if "NOT a" in row["notes"]:
        with pytest.raises(InputError, match=r"not a recording.*(spectr|response|levels)"):
            open_recording(path)
        return
    if not row["sample_rate_hz"]:
        with pytest.raises(MissingRate):
            open_recording(path)
    assert is_recording(path)
    with open_recording(path, None if row["sample_rate_hz"] else 123) as recording:
        info = recording.info
        first = np.concatenate(list(recording.blocks(block_frames=5000)))[:, 0].astype(float)
    assert info.rate_hz == pytest.approx(float(row["sample_rate_hz"] or 123), rel=1e-4)
    assert info.frames == len(first) == int(row["frames"])
    text_channels = "ASAP2" in path.name  # its calibration log
    if "not a recording" not in row["notes"]:
        assert len(info.channel_names) == int(row["channels"]) - text_channels
    rms = pytest.approx(float(row["rms_first_channel"]), rel=1e-4, abs=5e-8)
    assert np.sqrt(np.mean(first**2)) == rms
    if "calibrated" not in row["file"]:
        units = {"full scale": "FS", "NONE": "FS", "": "FS", "Volt": "V"}
        assert info.channels[0].unit == units.get(row["unit"], row["unit"])
    if row["first_channel"] not in ("", "NONE"):
        assert info.channels[0].name.split() == row["first_channel"].split()
    assert info.truncated == ("milestone" in path.name)


@pytest.mark.parametrize(
    ("name", "level_db"),
    [
        ("ansys/flute_nonUnitaryCalib.wav", 88.2142),
        ("nti_xl2/2026-02-06_SLM_000_Audio_FS128.1dB(PK)_00.wav", 94.0),
    ],
)
def test_a_stored_calibration_gives_the_instruments_level(name, level_db):
    with open_recording(shared(f"reference/calibrated/{name}")) as recording:
        (channel,) = recording.info.channels
        pressure = recording.read(0, recording.info.frames).astype(float) * channel.scale
    assert channel.unit == "Pa"
    assert 10 * np.log10(np.mean(pressure**2) / 20e-6**2) == pytest.approx(level_db, abs=0.05)


def test_track_names_come_from_ixml():
    with open_recording(shared("reference/wav/sounddevices_bext_ixml.WAV")) as recording:
        assert recording.info.channel_names == ["MKH516 A", "Boom"]


def test_a_meters_logs_and_reports_are_named_and_passed_over():
    logs = list(shared("reference/calibrated/nti_xl2").glob("*.txt"))
    assert logs
    for path in logs:
        assert not is_recording(path)
        with pytest.raises(InputError, match="log of levels"):
            open_recording(path)


@pytest.mark.parametrize("row", rows_of("labels/expected.csv"))
def test_every_label_file_reads_right(row):
    path = shared(f"reference/labels/{row['file']}")
    tier = row["tier"].rpartition(" (")[0]
    regions = [region for region in read_labels(path) if region.tier == tier and region.label]
    assert not is_recording(path)
    assert len(regions) == int(row["labelled"])
    if regions:
        assert regions[0].start_s == pytest.approx(float(row["first_labelled_start_s"]))
        assert regions[-1].end_s == pytest.approx(float(row["last_labelled_end_s"]))
        assert regions[0].label == row["first_label"]
        banded = "raven" in row["file"] or ("frequency" in row["notes"] and row["notes"][0] != "0")
        assert all((region.high_hz is not None) == banded for region in regions)
