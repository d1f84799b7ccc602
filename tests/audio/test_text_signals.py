import numpy as np
import pytest

from workbench.audio.formats import is_manifest, is_recording, open_recording
from workbench.audio.recording import MissingRate
from workbench.core import delimited
from workbench.core.errors import InputError

X = np.random.default_rng(0).normal(size=(150, 2)).round(4)


def rows(form):
    return "".join(
        form.format(n=n, t=n / 8000, ms=n / 8, a=a, b=b) + "\n" for n, (a, b) in enumerate(X)
    )


def saved(tmp_path, text, name="a.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


NAMED = [("Mic", "Pa"), ("Seat", "m/s²")]
BARE = [("Channel 1", "FS"), ("Channel 2", "FS")]


@pytest.mark.parametrize(
    ("text", "channels"),
    [
        ("Time (s),Mic [Pa],Seat (m/s2)\n" + rows("{t:.6f},{a},{b}"), NAMED),
        ("Mic [Pa],t_ms,Seat [m/s^2]\n" + rows("{a},{ms},{b}"), NAMED),
        ("Zeit;Mic;Seat\nms;Pa;m/s²\n" + rows("{ms};{a};{b}").replace(".", ","), NAMED),
        (",time,Mic [Pa],Seat [m/s²]\n" + rows("{n},{t},{a},{b}"), NAMED),
        (
            "Rig 4,,\nSample rate,8000,Hz\n\nSample,Mic,Seat\n,Pa,m/s²\n" + rows("{n},{a},{b}"),
            NAMED,
        ),
        ("Stamp,Mic [Pa],Seat [m/s²]\n" + rows("2024-05-01 10:00:0{t:.6f},{a},{b}"), NAMED),
        ("# time Mic Seat\n" + rows("{t:.18e} {a:.18e} {b:.18e}"), [("Mic", "FS"), ("Seat", "FS")]),
        ("x-axis,1,2\nsecond,Volt,Volt\n" + rows("{t},{a},{b},"), [("1", "V"), ("2", "V")]),
        (rows("{t:12.6f} {a:10.4f} {b:10.4f}"), BARE),
        (rows("{t}\t{a}\t{b}"), BARE),
        ("Fs,8000\n" + rows("{a},{b}"), BARE),
        ("Sampling frequency: 8 kHz\n" + rows("{a}\t{b}"), BARE),
        ("dt [ms] = 0.125\n" + rows("{a};{b}"), BARE),
        ("Sample rate: 8000 Hz\n" + rows("{a}"), BARE[:1]),
        ("Sample rate: 8000 Hz\n" + rows("{a}").replace(".", ","), BARE[:1]),
        ("time_s,mic_pa\n" + rows("{t},{a}"), [("mic_pa", "Pa")]),
    ],
    ids=range(16),
)
def test_signals_as_programs_export_them(tmp_path, monkeypatch, text, channels):
    path = saved(tmp_path, text)
    assert is_recording(path)
    monkeypatch.setattr(delimited, "PART_CHARACTERS", 1500)
    with open_recording(path) as recording:
        assert recording.info.rate_hz == 8000
        assert [(each.name, each.unit) for each in recording.info.channels] == channels
        np.testing.assert_allclose(recording.read(0, 999), X[:, : len(channels)], atol=1e-6)


@pytest.mark.parametrize(
    "text", [rows("{a}"), rows("{n},{a}"), "Rate 8,000\n" + rows("{a}")], ids=range(3)
)
def test_a_rate_is_asked_for_where_there_is_none(tmp_path, text):
    with pytest.raises(MissingRate):
        open_recording(saved(tmp_path, text))
    with open_recording(tmp_path / "a.csv", 500) as recording:
        assert recording.info.rate_hz == 500
        np.testing.assert_allclose(recording.read(0, 999), X[:, :1], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "t,x\n" + "".join(f"{n / 100},1\n" for n in range(500) if not 20 <= n < 470),
            "line 22: the times are not even",
        ),
        ("t,x\n0,1\n0.1,\n0.2,3\n", "line 3: column 2 has no finite number"),
        ("t,x\n0,1\n0.1,over\n0.2,3\n", "line 3: 'over' is not a number"),
        ("t,x\n" + rows("{t},{a}").replace(".", ","), "decimal"),
    ],
    ids=range(4),
)
def test_a_doubtful_signal_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        open_recording(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("file,label,fold\n" + rows("{n}.wav,knock,{n}"), "a manifest"),
        ("file\n" + rows("{n}.wav"), "a manifest"),
        ("label,score\n" + rows("1,{a}"), "a list of scores"),
        (rows("1 {a}") + rows("-1 {b}"), "a list of scores"),
        (rows("{t}\t{ms}\tknock"), "a label file"),
        (rows("{t}\t{ms}\t{n}\n\\\t100\t200"), "a label file"),
        ("start_s,end_s,label\n" + rows("{t},{ms},3"), "a label file"),
        ("Frequency (Hz),Mic\n" + rows("{n},{a}"), "a spectrum"),
        ("Time,LAeq\n" + rows("{n},{a}"), "a log of levels"),
        ("Time (s),Mic (dB(A))\n" + rows("{n},{a}"), "a log of levels"),
    ],
    ids=range(10),
)
def test_other_tables_are_named_and_passed_over(tmp_path, text, what):
    path = saved(tmp_path, text)
    assert not is_recording(path)
    assert is_manifest(path) == (what == "a manifest")
    with pytest.raises(InputError, match=f"not a recording but {what}"):
        open_recording(path, 8000)


def test_a_short_signal_is_no_manifest_but_a_list_with_a_wrong_header_is(tmp_path):
    assert not is_manifest(saved(tmp_path, "t,x\n0,1\n0.1,2\n"))
    assert is_manifest(saved(tmp_path, "name,fold\na.wav,1\nb.wav,2\n"))


def test_a_walk_passes_over_stray_files(tmp_path):
    strays = {
        "README.txt": "Recorded in 2024 at 48000 Hz.\n" * 200,
        "parts.csv": "serial,operator,torque\n" + rows("{n},Lee,{a}"),
        "speeds.csv": "take,speed\n1,50\n2,80\n",
        "curve.csv": "Time (s),Loudness (sone)\n" + rows("{ms},{a}"),
        "empty.txt": "",
        "._a.wav": "x",
        "Thumbs.db": "x",
        "notes.md": "x",
    }
    for name, text in strays.items():
        saved(tmp_path, text, name)
    takes = {saved(tmp_path, "x", name) for name in ("A.WAV", "b.Flac", "c.uff.gz")}
    assert {path for path in tmp_path.iterdir() if is_recording(path)} == takes
