"""Recordings in makers' layouts, on odd clocks, or with values that are no measurements."""

import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.io import savemat

from tests.shared import shared
from workbench.api.data import info
from workbench.audio.formats import is_recording, open_recording
from workbench.audio.formats.markers import read_markers
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.clips.sound import load_sound


def hard(name):
    if name.endswith(".mf4"):
        pytest.importorskip("asammdf")
    return shared(f"hard-files/{name}")


@pytest.mark.parametrize(
    ("name", "rate_hz", "unit", "level_db", "problems"),
    [
        ("shaft_rate.mat", 48828, "FS", None, ()),
        ("time_ms.tdms", 8000, "Pa", 94, ()),
        ("ms_uneven.uff", 25600, "Pa", 60, ()),
        ("testlab_time.mat", 25600, "Pa", 94, ()),
        ("pulse.mat", 16384, "Pa", 94, ()),
        ("picoscope.mat", 20000, "V", None, ()),
        ("rigol.csv", 10000, "V", None, ()),
        ("labview.lvm", 1000, "g", None, ()),
        ("si_nolabel.uff", 25600, "Pa", 60, ()),
        ("pretrig.uff", 25600, "Pa", 60, ()),
        ("can_first.mf4", 48000, "Pa", 60, ()),
        ("kpa.mf4", 48000, "Pa", 60, ()),
        ("phyphox.csv", 83.5, "m/s²", None, ()),
        ("sensor_logger.csv", 100, "FS", None, ()),
        ("invalid_bits.mf4", 8000, "Pa", 94, ("gaps",)),
        ("unscaled.tdms", 8000, "FS", None, ()),
        ("picoscope_over.csv", 1000, "V", None, ("clipped",)),
        ("memo.amr", 8000, "FS", None, ()),
    ],
)
def test_rate_unit_level_and_flags(name, rate_hz, unit, level_db, problems):
    found = info(hard(name))
    assert (found.info.rate_hz, found.chosen.unit, found.problems) == (rate_hz, unit, problems)
    if level_db:
        assert 20 * np.log10(found.chosen.rms / 20e-6) == pytest.approx(level_db, abs=0.05)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("logger_ms.csv", "timestamp has no unit"),
        ("angle.mf4", "sampled by angle"),
        ("testlab_psd.mat", "but a spectrum"),
        ("meter_log_stop.csv", "log of levels"),
        ("artemis.hdf", "HEAD acoustics.*export"),
    ],
)
def test_a_refusal_names_the_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        info(hard(name))


@pytest.mark.parametrize("name", ["dewesoft.mat", "counter.csv"])
def test_the_tone_is_heard_and_not_the_clock(name):
    sound = load_sound(Clip(hard(name)))
    peak = np.abs(np.fft.rfft(sound.samples)).argmax()
    assert peak * sound.rate_hz / len(sound.samples) == pytest.approx(200)


@pytest.mark.parametrize("name", ["late_sound.mp4", "gap.mkv"])
def test_a_videos_sound_keeps_its_times(name):
    sound = load_sound(Clip(hard(name)))
    onset = np.argmax(np.abs(sound.samples) > 0.3 * np.abs(sound.samples).max())
    assert onset / sound.rate_hz == pytest.approx(4.0, abs=0.025)


def test_a_short_gap_in_a_tone_leaves_no_click():
    samples = load_sound(Clip(hard("invalid_bits.mf4"))).samples
    np.testing.assert_allclose(samples, 2**0.5 * np.sin(np.arange(8000) * np.pi / 4), atol=1e-5)


def test_the_user_overrules_the_file():
    logger = hard("logger_ms.csv")
    assert info(logger, time_column="timestamp [ms]").info.rate_hz == 500
    assert info(logger, 400, time_column="none").info.channel_names == ["timestamp", "accX"]
    assert info(hard("shaft_rate.mat"), 1000).info.rate_hz == 1000
    assert info(hard("marked.wav"), 16000).info.duration_s == 1


def test_a_cached_text_follows_its_overrides(tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.audio.formats.cache.MAX_MEMORY_BYTES", 0)
    rows = "".join(f"{n / 1000},{n / 2000},{n % 3}\n" for n in range(200))
    (path := tmp_path / "a.csv").write_bytes(f"t,b,Шум\n{rows}".encode("cp1251"))
    assert info(path, encoding="cp1251").info.channel_names == ["b", "Шум"]
    assert info(path, encoding="cp1252").info.channel_names == ["b", "Øóì"]
    assert info(path, encoding="cp1252", time_column="b").info.rate_hz == 2000


def test_a_wandering_clock_is_resampled_and_a_speed_keeps_its_times(tmp_path):
    times_s = 7 + np.cumsum(np.random.default_rng(0).uniform(0.0015, 0.0025, 1000))
    speeds = ["" if n % 50 else n for n in range(1000)]
    rows = [f"{t},{np.sin(60 * t)},{v}\n" for t, v in zip(times_s, speeds, strict=True)]
    (tmp_path / "a.csv").write_text("Time (s),Seat [g],Speed [rpm]\n" + "".join(rows))
    with open_recording(tmp_path / "a.csv") as recording:
        seat, speed = recording.signal("Seat"), recording.signal("Speed")
    np.testing.assert_allclose(seat.values, np.sin(60 * (seat.times_s + times_s[0])), atol=1e-3)
    np.testing.assert_allclose(speed.times_s, times_s[::50] - times_s[0])
    np.testing.assert_array_equal(speed.values, np.arange(0, 1000, 50))


def test_a_lost_row_shifts_nothing_and_is_flagged(tmp_path):
    rows = "".join(f"{n / 8000},{n == 300:d}\n" for n in range(400) if not 100 <= n < 120)
    (tmp_path / "a.csv").write_text(f"t,x\n{rows}")
    assert load_sound(Clip(tmp_path / "a.csv")).samples.argmax() == 300
    assert "gaps" in info(tmp_path / "a.csv").problems


def test_bus_signals_are_on_the_sounds_time_axis(tmp_path):
    asammdf = pytest.importorskip("asammdf")
    with asammdf.MDF() as file:
        file.append([asammdf.Signal(np.arange(20.0), 4 + np.arange(20) / 10, "km/h", "Speed")])
        file.append([asammdf.Signal(np.arange(4.0), [4, 5, 5.1, 7], "", "Gear")])
        file.append([asammdf.Signal(np.ones(800), 5 + np.arange(800) / 8000, "Pa", "Mic")])
        file.save(tmp_path / "a.mf4")
    with open_recording(tmp_path / "a.mf4") as recording:
        np.testing.assert_allclose(recording.signal("gear"), [[-1, 0, 0.1, 2], [0, 1, 2, 3]])
        assert np.interp(0, *recording.signal("Speed")) == pytest.approx(10)


def test_testlab_stores_si_values_under_the_users_unit(tmp_path):
    quantity = {"label": "g", "unit_transformation": {"factor": 1 / 9.80665}}
    signal = {"x_values": {"increment": 1e-3}}
    signal["y_values"] = {"values": np.full(99, 9.80665), "quantity": quantity}
    savemat(tmp_path / "a.mat", {"Signal": signal})
    assert info(tmp_path / "a.mat").chosen.rms == pytest.approx(1)


def test_markers_have_their_labels_and_lengths(tmp_path):
    assert read_markers(hard("marked.wav")) == [(1, 1, "Marker")]
    soundfile.write(path := tmp_path / "a.wav", np.zeros(8000), 8000)
    cue = struct.pack("<4sIIII4sIII", b"cue ", 28, 1, 7, 0, b"data", 0, 0, 2000)
    notes = struct.pack("<4sII6s4sIII", b"labl", 10, 7, b"knock", b"ltxt", 8, 7, 4000)
    path.write_bytes(path.read_bytes() + cue + b"LIST" + struct.pack("<I", 38) + b"adtl" + notes)
    assert read_markers(path) == [(0.25, 0.75, "knock")]


def test_a_walk_takes_aborted_takes_and_no_other_tables(tmp_path):
    head = "Time (s),Mic [Pa]\n"
    whole = head + "".join(f"{n / 8000},{n % 5}\n" for n in range(200))
    takes = {"a.csv": whole, "b.csv": "", "c.csv": head, "d.csv": whole[:50], "e.csv": "\0" * 99}
    others = {"a.log.csv": whole, "list.csv": "file\na.csv\n", "out.csv": "Take,File,Verdict\n"}
    for name, text in (takes | others | {"notes.txt": ""}).items():
        Path(tmp_path, name).write_text(text)
    assert {path.name for path in tmp_path.iterdir() if is_recording(path)} == set(takes)
    with pytest.raises(InputError, match="header but no samples"):
        open_recording(tmp_path / "c.csv")
