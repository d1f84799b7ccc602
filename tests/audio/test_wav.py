import os
import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from workbench.audio import wav_out
from workbench.audio.formats import open_recording
from workbench.audio.recording import FileChanged
from workbench.audio.wav_out import write_wav
from workbench.core.errors import Cancelled, InputError

NOISE = np.random.default_rng(0).uniform(-0.9, 0.9, (3001, 3)).astype(np.float32)


def read(path):
    with open_recording(path) as recording:
        return recording.info, recording.read(0, recording.info.frames)


def header(data_bytes, channels=1, rate_hz=48000, bits=16):
    form = struct.pack("<IHHIIHH", 16, 1, channels, rate_hz, 0, channels * bits // 8, bits)
    return b"RIFF\0\0\0\0WAVEfmt " + form + b"data" + struct.pack("<I", data_bytes)


@pytest.mark.parametrize(
    "subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"]
)
@pytest.mark.parametrize(("form", "endian"), [("WAV", "BIG"), ("WAVEX", "FILE"), ("RF64", "FILE")])
def test_samples_agree_with_libsndfile(tmp_path, subtype, form, endian):
    path = tmp_path / "Tür.WAV"
    soundfile.write(path, NOISE, 44100, subtype, endian, form)
    expected = soundfile.read(path, dtype="float32")[0]
    with open_recording(path) as recording:
        assert not recording.info.notes
        np.testing.assert_array_equal(recording.read(-5, 9999), expected)
        np.testing.assert_array_equal(recording.read(17, 1234), expected[17:1234])
        assert recording.read(5000, 6000).shape == (0, 3)


@pytest.mark.parametrize(
    ("stated", "truncated"), [(0, False), (1000, False), (0xFFFFFFFF, False), (90000, True)]
)
def test_a_wrong_data_size_gives_the_samples_that_are_there(tmp_path, stated, truncated):
    samples = (NOISE[:, 0] * 32768).astype("<i2")
    (tmp_path / "a.wav").write_bytes(header(stated) + samples.tobytes() + b"\1")
    info, found = read(tmp_path / "a.wav")
    np.testing.assert_array_equal(found[:, 0], samples / 32768)
    assert info.notes
    assert info.truncated == truncated


@pytest.mark.parametrize("tail", [b"LIST\xd0\x07\0\0", b"ID3\3\0\0\0\0", b"smpl\xd0\x07\0\0"])
def test_what_follows_the_samples_is_not_played(tmp_path, tail):
    (tmp_path / "a.wav").write_bytes(header(2000) + bytes(2000) + tail + b"x" * 2000)
    info, _ = read(tmp_path / "a.wav")
    assert (info.frames, info.notes) == (1000, ())


def test_a_compressed_wav_with_no_size_is_refused_with_that_cause(tmp_path):
    soundfile.write(tmp_path / "a.wav", NOISE[:, 0], 8000, "IMA_ADPCM")
    before, _, after = (tmp_path / "a.wav").read_bytes().partition(b"data")
    (tmp_path / "a.wav").write_bytes(before + b"data" + bytes(4) + after[4:])
    with pytest.raises(InputError, match="data size"):
        open_recording(tmp_path / "a.wav")


@pytest.mark.skipif(os.name == "nt", reason="Windows would write all 4 GB of this sparse file")
@pytest.mark.parametrize("stated", [6000, 0xFFFFFFFF])
def test_a_wav_over_4_gb_has_its_whole_length(tmp_path, stated):
    size = (1 << 32) + 6000
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(header(stated))
        file.seek(size - 2, os.SEEK_CUR)
        file.write(struct.pack("<h", 16384))
    with open_recording(tmp_path / "a.wav") as recording:
        assert recording.info.frames == size // 2
        assert recording.read(size // 2 - 2, size).tolist() == [[0], [0.5]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (header(0), "holds no samples"),
        (header(0)[:30], "damaged WAV header"),
        (header(8, channels=0) + bytes(8), "0 channels"),
        (header(8, channels=300) + bytes(8), "300 channels, over the limit of 256"),
        (header(8, rate_hz=0) + bytes(8), "rate of 0 Hz"),
        (header(8, rate_hz=4 * 10**9) + bytes(8), "outside the limits"),
        (b"%PDF-1.4", "a PDF document"),
        (b"not sound at all", "not a recording"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, data, message):
    (tmp_path / "a.wav").write_bytes(data)
    with pytest.raises(InputError, match=f"a.wav: .*{message}"):
        open_recording(tmp_path / "a.wav")


@pytest.mark.skipif(os.name == "nt", reason="Windows does not let an open file be deleted")
@pytest.mark.parametrize("suffix", [".wav", ".flac", ".ogg"])
def test_a_file_that_changes_or_goes_while_open_says_so(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    soundfile.write(path, NOISE, 8000)
    with open_recording(path) as recording:
        os.truncate(path, 500)
        with pytest.raises(FileChanged, match="changed"):
            recording.read(0, 10)
        path.unlink()
        with pytest.raises(FileChanged, match="moved"):
            recording.read(0, 10)
    with pytest.raises(FileChanged, match="does not exist"):
        open_recording(path)


@given(st.sampled_from([16, 24, 32]), st.integers(1, 3), st.integers(1, 9), st.booleans())
def test_what_we_write_reads_back_in_libsndfile(tmp_path_factory, bits, channels, parts, large):
    path, samples = tmp_path_factory.getbasetemp() / "written.wav", NOISE[:, :channels]
    with pytest.MonkeyPatch.context() as patch:
        if large:
            patch.setattr(wav_out, "MAX_RIFF_BYTES", 1000)
        write_wav(path, np.array_split(samples, parts), 44100, bits, len(samples))
    assert soundfile.info(path).format == ("RF64" if large else "WAV")
    found, rate_hz = soundfile.read(path, always_2d=True)
    assert rate_hz == 44100
    np.testing.assert_allclose(found, samples, atol=2.0**-bits * 1.5, rtol=0)
    np.testing.assert_array_equal(read(path)[1], found.astype(np.float32))


def test_integers_clip_and_do_not_wrap(tmp_path):
    write_wav(tmp_path / "a.wav", [np.array([2.0, -2.0])], 8000, 16)
    assert soundfile.read(tmp_path / "a.wav", dtype="int16")[0].tolist() == [32767, -32768]


def test_a_cancelled_write_leaves_the_old_file(tmp_path):
    def blocks():
        yield NOISE
        raise Cancelled

    (tmp_path / "a.wav").write_bytes(b"old")
    with pytest.raises(Cancelled):
        write_wav(tmp_path / "a.wav", blocks(), 8000)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
