import numpy as np
import pytest
from msgspec.structs import replace

from tests.acoustics import RATE, calibrated_take, impacts, noise, tone
from workbench.core.clip import Clip, Sensor
from workbench.core.errors import InputError
from workbench.engine.measure.limits import judge, measure_against
from workbench.engine.measure.profile import LimitProfile, load_profile, save_profile

DOOR = LimitProfile("Tür <1>", "n_max_sone", limit=3.0, background=1.5, low_hz=300.0)


@pytest.mark.parametrize(
    ("sound", "outcome"),
    [
        (noise(30) + tone(40, 95), "pass"),
        (noise(30) + impacts([0.5], 1), "fail"),
        (np.r_[noise(55), noise(30)], "background"),
    ],
    ids=["rig rumble", "rattle", "noisy room"],
)
def test_outcomes(tmp_path, sound, outcome):
    found = judge(calibrated_take(tmp_path, sound), DOOR.with_background((0, 0.4)))
    assert (found.outcome, found.unit) == (outcome, "sone")
    assert ("N90" if outcome == "background" else f"Nmax {found.value:.2f}") in found.reason


def test_the_quieter_channel_can_fail_and_an_accelerometer_is_not_judged(tmp_path):
    channels = np.c_[tone(50, 90), tone(2000, 70), noise(90)]
    clip = calibrated_take(tmp_path, channels, sensors=(Sensor("Channel 3", "m/s²", 10.0),))
    profile = LimitProfile("Whine", "laeq_db", 65.0)
    rows = measure_against([clip], profile)
    assert [row.judgement and row.judgement.outcome for row in rows] == ["pass", "fail", None]
    found = judge(clip, profile)
    assert (found.outcome, found.channel) == ("fail", "Channel 2")
    assert found.value == pytest.approx(71.2, abs=0.05)
    assert judge(clip, replace(profile, limit=72.0)).outcome == "pass"
    assert judge(clip, replace(profile, unit="m/s²")).channel == "Channel 3"
    with pytest.raises(InputError, match="is for channels in m/s"):
        judge(clip, replace(profile, unit="m/s"))


def test_a_dead_second_microphone_is_no_pass(tmp_path):
    with pytest.raises(InputError, match=r"Channel 2.*silent"):
        judge(calibrated_take(tmp_path, np.c_[noise(30), np.zeros(RATE)]), DOOR)


def test_a_part_that_rattles_nonstop_is_not_its_own_background(tmp_path):
    rattle = noise(30) + impacts(np.arange(0, 1, 0.02), 1)
    part = calibrated_take(tmp_path, np.c_[noise(30), rattle])
    profile = LimitProfile("Seat", "n10_sone", 4.0, background=1.5)
    assert judge(part, profile).outcome == "fail"
    named = profile.with_background(tmp_path / "rig.wav")
    with pytest.raises(InputError, match=r"background.*rig\.wav"):
        judge(part, named)
    calibrated_take(tmp_path, np.c_[noise(30), noise(30)], "rig.wav")
    assert judge(part, named).outcome == "fail"
    calibrated_take(tmp_path, np.c_[noise(30, 0.5), noise(55, 0.5)], "rig.wav")
    assert [row.judgement.outcome for row in measure_against([part], named)] == [
        "pass",
        "background",
    ]


def test_a_profile_finds_its_empty_rig_after_both_have_moved(tmp_path):
    (tmp_path / "old").mkdir()
    named = DOOR.with_background(Clip(tmp_path / "old" / "rig.wav", start_s=1.0))
    save_profile(named, tmp_path / "old" / "door.toml")
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert load_profile(moved / "door.toml") == replace(
        named, background_take=str(moved / "rig.wav")
    )


def test_a_band_that_the_recording_lacks_is_no_pass(tmp_path):
    profile = LimitProfile("Squeak", "lzeq_db", 60.0, low_hz=4000.0, high_hz=16000.0)
    with pytest.raises(InputError, match="sampled at 16000 Hz"):
        judge(calibrated_take(tmp_path, noise(40, 1, 16000), rate_hz=16000), profile)
    loud = calibrated_take(tmp_path, noise(80, 1, 16000), "loud.wav", rate_hz=16000)
    assert judge(loud, profile).outcome == "fail"
    enough = calibrated_take(tmp_path, noise(40, 1, 32000), "fast.wav", rate_hz=32000)
    assert judge(enough, profile).outcome == "pass"


def test_a_knock_that_clipped_below_full_scale_fails_only_if_that_lowered_its_figure(tmp_path):
    rail_pa = 10 * 10 ** (-1 / 20)
    clip = calibrated_take(tmp_path, np.clip(noise(50) + impacts([0.5], 1, 20), -rail_pa, rail_pa))
    for metric, limit in (("lzpeak_db", 118.0), ("laeq_db", 40.0)):
        with pytest.raises(InputError, match="clipped"):
            judge(clip, LimitProfile("Knock", metric, limit))
    assert judge(clip, LimitProfile("Knock", "lzpeak_db", 110.0)).outcome == "fail"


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
