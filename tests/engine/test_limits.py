import numpy as np
import pytest
from msgspec.structs import replace

from tests.acoustics import RATE, calibrated_take, impacts, noise, tone
from workbench.core.errors import InputError
from workbench.engine.measure.limits import LimitProfile, judge, load_profile, save_profile

DOOR = LimitProfile("Tür <1>", "n_max_sone", limit=3.0, background=1.5, low_hz=300.0)


@pytest.mark.parametrize(
    ("sound", "outcome"),
    [
        (noise(30) + tone(40, 95), "pass"),
        (noise(30) + impacts([0.5], 1), "fail"),
        (noise(55), "background"),
    ],
    ids=["rig rumble", "rattle", "noisy room"],
)
def test_outcomes(tmp_path, sound, outcome):
    found = judge(calibrated_take(tmp_path, sound), DOOR)
    assert (found.outcome, found.unit) == (outcome, "sone")
    assert ("N90" if outcome == "background" else f"Nmax {found.value:.2f}") in found.reason


def test_what_cannot_be_judged_never_passes(tmp_path):
    lenient = LimitProfile("Lenient", "laeq_db", 200.0)
    for clip, profile, cause in (
        (calibrated_take(tmp_path, noise(30), "a.wav", pa_per_fs=None), DOOR, "Calibrate it"),
        (calibrated_take(tmp_path, noise(60), "b.wav", pa_per_fs=None), lenient, "Calibrate it"),
        (calibrated_take(tmp_path, np.zeros(RATE), "c.wav"), DOOR, "silent"),
        (calibrated_take(tmp_path, np.clip(tone(90, 120), -10, 10), "d.wav"), lenient, "clipped"),
        (calibrated_take(tmp_path, noise(60), "e.wav"), replace(DOOR, low_hz=3e4), "nothing above"),
    ):
        with pytest.raises(InputError, match=cause):
            judge(clip, profile)


def test_limits_that_need_no_calibration(tmp_path):
    clip = calibrated_take(tmp_path, noise(74), pa_per_fs=None)
    assert judge(clip, LimitProfile("Raw", "lzeq_db", -45.0, unit="FS")).outcome == "fail"
    assert judge(clip, LimitProfile("Squeal", "prominence_db", 9.0)).outcome == "pass"


def test_a_profile_survives_its_file(tmp_path):
    save_profile(DOOR, tmp_path / "door.toml")
    assert load_profile(tmp_path / "door.toml") == DOOR
    (tmp_path / "seat.toml").write_text('metric = "laeq_db"\r\nlimit = 60\r\n', "utf-8-sig")
    assert load_profile(tmp_path / "seat.toml") == LimitProfile("seat", "laeq_db", 60.0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("limit = ", "not valid TOML"),
        ('metric = "n10_sone"', "limit"),
        ('metric = "n10_sone"\nlimit = nan', "limit"),
        ('metric = "sones"\nlimit = 1', "no metric 'sones'"),
        ('metric = "n10_sone"\nlimit = 1\nbackgruond = 1', "backgruond"),
        ('metric = "n10_sone"\nlimit = 1\nlow_hz = 500\nhigh_hz = 100', "passes nothing"),
    ],
)
def test_a_bad_profile_names_its_file_and_fault(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.toml.*{cause}"):
        load_profile(tmp_path / "bad.toml")
