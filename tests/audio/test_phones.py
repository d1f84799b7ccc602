"""What phones and cameras record, against PyAV's reading of it."""

import numpy as np
import pytest

from workbench import Clip, InputError, Progress, open_recording
from workbench.api.sound import decode
from workbench.audio import formats
from workbench.plots.sound import Display

av = pytest.importorskip("av")


def encoded(path, codec="aac", layout="stereo", seconds=1, rate_hz=48000):
    with av.open(str(path), "w") as container:
        sound = container.add_stream(codec, rate_hz, layout=layout, bit_rate=96000)
        shape = (sound.channels, seconds * rate_hz)
        noise = np.random.default_rng(0).normal(0, 0.1, shape).astype("f4")
        frame = av.AudioFrame.from_ndarray(noise, "fltp", layout)
        frame.sample_rate, frame.pts = rate_hz, 0
        container.mux(sound.encode(frame) + sound.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("Prüfung 100% #1.m4a", "aac", "mono"),
        ("a.mp4", "aac", "5.1"),
        ("a.m4a", "alac", "stereo"),
        ("a.webm", "libopus", "stereo"),
        ("a.mov", "pcm_s16le", "stereo"),
        ("a.mkv", "pcm_u8", "stereo"),
    ],
)
def test_each_coding_gives_pyavs_samples(tmp_path, name, codec, layout):
    path = encoded(tmp_path / name, codec, layout)
    with av.open(str(path)) as container:
        to_float = av.AudioResampler("fltp")
        frames = (each for coded in container.decode() for each in to_float.resample(coded))
        expected = np.concatenate([each.to_ndarray().T for each in frames])
    with open_recording(path) as recording:
        assert (recording.info.rate_hz, recording.info.truncated) == (48000, False)
        assert recording.info.frames == pytest.approx(48000, abs=1024)
        np.testing.assert_allclose(recording.read(0, 48000), expected[:48000], atol=1e-5)


def test_a_stream_that_changes_its_channels_is_read_up_to_there(tmp_path):
    parts = [encoded(tmp_path / f"{each}.aac", layout=each) for each in ("stereo", "mono")]
    (tmp_path / "a.aac").write_bytes(b"".join(each.read_bytes() for each in parts))
    with open_recording(tmp_path / "a.aac") as recording:
        assert (len(recording.info.channels), recording.info.truncated) == (2, True)
        assert recording.info.duration_s == pytest.approx(1, abs=0.05)


def test_a_damaged_file_gives_samples_or_one_line(tmp_path):
    whole, rng, read = encoded(tmp_path / "a.m4a").read_bytes(), np.random.default_rng(0), 0
    for number in range(40):
        data = np.frombuffer(whole, "u1").copy()
        data[-rng.integers(800 if number % 2 else len(data), size=5)] = 255  # its index ends it
        (path := tmp_path / f"{number}.m4a").write_bytes(data[: None if number % 4 else -300])
        try:
            with open_recording(path) as recording:
                read += recording.info.frames > 0
        except InputError as error:
            assert path.name in str(error) and "\n" not in str(error)
    assert 0 < read < 40


def test_a_long_file_shows_its_beginning_until_it_is_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "_LONG_BYTES", 1000)
    monkeypatch.setattr(formats.cache, "MAX_MEMORY_BYTES", 1000)
    clip = Clip(encoded(tmp_path / "a.mkv", "pcm_s16le", "mono", 40, 8000))
    figures = []
    for _ in range(2):
        decode(clip, Display(), Progress(publish=figures.append))
    (figure,) = figures
    assert figure.plots[0].x.limits == (0, 30)
