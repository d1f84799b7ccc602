import errno
import gzip
import os
import sys

import numpy as np
import pytest
import soundfile

from workbench.audio.formats import cache, limits, open_recording, sndfile
from workbench.core.errors import Cancelled, InputError
from workbench.core.progress import Progress

NOISE = np.random.default_rng(0).uniform(-0.3, 0.3, (60000, 2)).astype(np.float32)


def read(path):
    with open_recording(path) as recording:
        return recording.info, np.concatenate(list(recording.blocks(block_frames=7001)))


def saved(path, samples=NOISE, **settings):
    if path.suffix == ".opus":
        settings = {"format": "OGG", "subtype": "OPUS"}
    soundfile.write(path, samples, 48000, **settings)
    return path


@pytest.mark.parametrize("suffix", [".flac", ".aiff", ".w64", ".ogg", ".opus", ".mp3"])
def test_blocks_join_up_and_a_cut_file_gives_its_start(tmp_path, suffix):
    path = saved(tmp_path / f"a{suffix}", np.tile(NOISE, (2, 1)))
    expected = soundfile.read(path, dtype="float32")[0]
    info, whole = read(path)
    assert (info.truncated, info.notes) == (False, ())
    np.testing.assert_allclose(whole, expected, atol=1e-6)
    with open_recording(path) as recording:
        for start in (50000, 123, 50100):
            np.testing.assert_array_equal(recording.read(start, start + 100), whole[start:][:100])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    info, part = read(path)
    assert info.truncated
    assert "cut short" in info.notes[0]
    assert 0.3 < info.frames / len(whole) < 0.7
    np.testing.assert_allclose(part, whole[: info.frames], atol=1e-6)


def test_an_mp3_without_a_frame_count_is_read_to_its_end(tmp_path):
    # A loud start makes the first frame large, and so the length guessed from it short.
    loud_start = np.concatenate([NOISE[:10000], np.zeros((200000, 2))])
    path = saved(tmp_path / "a.mp3", loud_start, bitrate_mode="VARIABLE", compression_level=0.0)
    data = path.read_bytes()
    path.write_bytes(data[data.index(data[:2], 200) :])
    assert soundfile.info(path).frames < 100000
    info, _ = read(path)
    assert info.frames == pytest.approx(len(loud_start), abs=3000)
    assert not info.truncated


def test_a_flac_that_never_got_its_length_is_read(tmp_path):
    data = bytearray(saved(tmp_path / "a.flac").read_bytes())
    data[22:26] = bytes(4)
    (tmp_path / "a.flac").write_bytes(data)
    np.testing.assert_allclose(read(tmp_path / "a.flac")[1], NOISE, atol=1e-4)


def test_damage_inside_a_flac_is_reported_and_the_rest_still_reads(tmp_path):
    data = bytearray(saved(tmp_path / "a.flac").read_bytes())
    data[100000:100050] = bytes(50)
    (tmp_path / "a.flac").write_bytes(data)
    with open_recording(tmp_path / "a.flac") as recording:
        with pytest.raises(InputError, match="damaged between"):
            recording.read(0, 60000)
        np.testing.assert_allclose(recording.read(50000, 60000), NOISE[50000:], atol=1e-4)


def test_contents_count_for_more_than_the_name(tmp_path):
    saved(tmp_path / "a.flac").rename(tmp_path / "a.wav")
    assert read(tmp_path / "a.wav")[0].format.startswith("FLAC")


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".ogg"])
def test_a_packed_file_reads_as_the_plain_one(tmp_path, suffix):
    plain, packed = saved(tmp_path / f"a{suffix}"), tmp_path / f"a{suffix}.gz"
    packed.write_bytes(gzip.compress(plain.read_bytes(), 1))
    np.testing.assert_array_equal(read(packed)[1], read(plain)[1])
    packed.write_bytes(gzip.compress(b"no sound"))
    with pytest.raises(InputError, match=f"a{suffix}.gz: is not a recording"):
        open_recording(packed)


@pytest.fixture
def decoded(tmp_path, monkeypatch):
    """The cache's folder, taking even short files."""
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_MEMORY_BYTES", 1000)
    return tmp_path / "cache" / "decoded"


def test_a_long_file_is_decoded_once_and_again_when_it_changes(tmp_path, decoded, monkeypatch):
    first = read(saved(tmp_path / "a.ogg"))
    with monkeypatch.context() as patch:
        patch.delattr(sndfile, "tracks")
        again = read(tmp_path / "a.ogg")
    assert again[0] == first[0]
    np.testing.assert_array_equal(again[1], first[1])
    (entry,) = decoded.iterdir()
    entry.write_bytes(entry.read_bytes()[:5000])
    np.testing.assert_array_equal(read(tmp_path / "a.ogg")[1], first[1])
    assert read(saved(tmp_path / "a.ogg", NOISE[:5000]))[0].frames == 5000


def test_the_cache_is_bounded(tmp_path, decoded, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 100000)
    for name in "abcd":
        read(saved(tmp_path / f"{name}.ogg", NOISE[:5000]))
    assert len(list(decoded.iterdir())) == 2


def test_a_full_cache_drive_is_named_as_the_cause(tmp_path, decoded, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = saved(tmp_path / "a.ogg")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"a\.ogg: cannot be decoded .*No space"):
        open_recording(path)
    assert not list(decoded.iterdir())


def test_cancel_and_the_size_limit_leave_nothing_behind(tmp_path, decoded, monkeypatch):
    path, answers = saved(tmp_path / "a.ogg"), iter([False] * 3 + [True])
    with pytest.raises(Cancelled):
        open_recording(path, progress=Progress(is_cancelled=lambda: next(answers)))
    monkeypatch.setattr(limits, "MAX_DECODED_BYTES", 100000)
    with pytest.raises(InputError, match="over the limit"):
        open_recording(path)
    assert not list(decoded.iterdir())


def test_a_missing_extra_gives_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "asammdf", None)
    (tmp_path / (name := "a.mf4")).write_bytes(b"anything")
    with pytest.raises(InputError, match=r'pip install ".\[mdf\]"'):
        open_recording(tmp_path / name)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(InputError, match="Convert the file to WAV"):
        open_recording(tmp_path / name)


def test_a_videos_sound_keeps_its_channels_apart(tmp_path):
    av = pytest.importorskip("av")
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        picture = container.add_stream("mpeg4", 25, width=32, height=32)
        sound = container.add_stream("pcm_f32le", 48000, layout="stereo")
        frame = av.AudioFrame.from_ndarray(NOISE.reshape(1, -1), "flt", "stereo")
        frame.sample_rate = 48000
        container.mux(picture.encode(av.VideoFrame(32, 32, "yuv420p")) + picture.encode())
        container.mux(sound.encode(frame) + sound.encode())
    info, samples = read(tmp_path / "a.mkv")
    assert info.rate_hz == 48000
    np.testing.assert_array_equal(samples, NOISE)


def test_a_playlist_named_as_a_video_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "other.wav")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="not the format"):
        open_recording(tmp_path / "a.mp4")
