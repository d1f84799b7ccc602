"""UFF, TDMS, MAT and MDF files, written by other libraries."""

import sys

import nptdms
import numpy as np
import pytest
import pyuff
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from workbench.audio.formats import open_recording, uff
from workbench.audio.formats.rates import nominal_rate, rate_of_times
from workbench.audio.recording import MissingRate
from workbench.core.errors import InputError

X = np.random.default_rng(0).normal(size=(2001, 3))
RATES = [1000, 2048, 8000, 11025, 12800, 22050, 25600, 32768, 44100, 48000, 51200, 65536, 131072]


def read(path, **options):
    with open_recording(path, **options) as recording:
        return recording.info, recording.read(0, recording.info.frames)


@pytest.mark.parametrize("rate_hz", RATES)
def test_rounded_steps_and_times_give_the_nominal_rate(rate_hz):
    assert nominal_rate(float(f"{1 / rate_hz:.5e}")) == rate_hz
    assert rate_of_times(np.round(np.arange(5000) / rate_hz, 6)) == rate_hz
    assert rate_of_times(np.round(np.arange(500000) / rate_hz, 4)) == rate_hz


def test_an_odd_rate_is_not_rounded_away():
    assert nominal_rate(1 / 17066.667) == pytest.approx(17066.667)


@given(st.sampled_from(RATES), st.integers(1, 998))
def test_one_lost_sample_is_noticed(rate_hz, lost):
    assert rate_of_times(np.delete(np.round(np.arange(1000) / rate_hz, 7), lost)) is None


def record(name, values, rate_hz=51200, **fields):
    return pyuff.prepare_58(
        **{"id1": name, "func_type": 1, "rsp_node": 1, "rsp_dir": 3, "ref_node": 0, "ref_dir": 0}
        | {"abscissa_spacing": 1, "abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12}
        | {"orddenom_spec_data_type": 0, "data": values, "x": np.arange(len(values)) / rate_hz}
        | fields
    )


def write_uff(path, *records):
    pyuff.UFF(str(path)).write_sets(list(records), "add")
    return path


@pytest.mark.parametrize("binary", [0, 1])
def test_uff_records_at_one_rate_are_channels(tmp_path, monkeypatch, binary):
    monkeypatch.setattr(uff, "_BLOCK_BYTES", 1000)
    path = write_uff(
        tmp_path / "a.uff",
        record("Spectrum", X[:, 2], func_type=2, abscissa_spec_data_type=18, binary=binary),
        record("Mic", X[:, 0], ordinate_axis_units_lab="Pa", binary=binary),
        record("Speed", X[:50, 2], 100, binary=binary),
        record(
            "NONE", X[:, 1], rsp_ent_name="Seat", ordinate_axis_units_lab="m/s^2", binary=binary
        ),
    )
    info, samples = read(path)
    assert [(c.name, c.unit) for c in info.channels] == [("Mic", "Pa"), ("Seat +Z", "m/s²")]
    assert (info.rate_hz, info.truncated) == (51200, False)
    np.testing.assert_allclose(samples, X[:, :2], atol=1e-6)
    for channel in ("speed", "3"):
        info, samples = read(path, channel=channel)
        assert (info.rate_hz, info.channel_index(channel)) == (100, 0)
        np.testing.assert_allclose(samples[:, 0], X[:50, 2], atol=1e-6)
    with pytest.raises(InputError, match="from 1 to 3"):
        read(path, channel="4")


@pytest.mark.parametrize("binary", [0, 1])
def test_a_cut_uff_gives_only_whole_values(tmp_path, binary):
    path = write_uff(tmp_path / "a.uff", record("Mic", X[:, 0], binary=binary))
    path.write_bytes(path.read_bytes()[:9003])
    info, samples = read(path)
    assert info.truncated
    np.testing.assert_allclose(samples[:, 0], X[: info.frames, 0], atol=1e-6)


def test_a_uff_may_give_each_values_time(tmp_path):
    path = write_uff(tmp_path / "a.uff", record("Mic", X[:, 0], 8000, abscissa_spacing=0))
    info, samples = read(path)
    assert info.rate_hz == 8000
    np.testing.assert_allclose(samples[:, 0], X[:, 0], atol=1e-6)


def write_tdms(path, *channels):
    with nptdms.TdmsWriter(path) as writer:
        for half in (slice(1000), slice(1000, None)):
            writer.write_segment(
                [
                    nptdms.ChannelObject("Rig", name, x[half].copy(), more)
                    for name, x, more in channels
                ]
            )
    return path


def test_tdms_keeps_names_and_units_and_notices_a_cut(tmp_path):
    timing = {"wf_increment": 1 / 25600}
    path = write_tdms(
        tmp_path / "a.tdms",
        ("Mic", X[:, 0], timing | {"unit_string": "Pascals"}),
        ("Seat", X[:, 1], timing | {"unit_string": "g"}),
    )
    info, samples = read(path)
    assert [(c.name, c.unit) for c in info.channels] == [("Mic", "Pa"), ("Seat", "g")]
    assert (info.rate_hz, info.truncated) == (25600, False)
    np.testing.assert_allclose(samples, X[:, :2], atol=1e-6)
    path.write_bytes(path.read_bytes()[:-100])
    assert read(path)[0].truncated


def test_tdms_without_timing_uses_its_time_channel_or_asks(tmp_path):
    mic, time = ("Mic", X[:, 0], {}), ("Time", np.arange(len(X)) / 5000, {})
    info, _ = read(write_tdms(tmp_path / "a.tdms", time, mic))
    assert (info.rate_hz, info.channel_names) == (5000, ["Mic"])
    with pytest.raises(MissingRate):
        read(write_tdms(tmp_path / "b.tdms", mic))


@pytest.mark.parametrize(
    "variables",
    [
        {"y": X, "Fs": 8000},
        {"gains": [1.0, 2.0], "y": X.T, "SampleRate": np.uint16(8000)},
        {"t": np.arange(len(X)) / 8000, "y": X},
        {"run": {"y": X, "dt": 1 / 8000, "note": "cold"}, "fs": "unknown"},
        {"y": X, "fs_y": 8000, "fs": 10},
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_a_mat_file_finds_its_rate(tmp_path, variables, packed):
    savemat(
        tmp_path / "a.mat",
        variables | {"z": X * 1j, "cell": np.array(["a", 1], object)},
        do_compression=packed,
    )
    info, samples = read(tmp_path / "a.mat")
    assert info.rate_hz == 8000
    np.testing.assert_allclose(samples, X, atol=1e-6)


def test_a_mat_file_keeps_its_unit(tmp_path):
    savemat(tmp_path / "a.mat", {"seat": X[:, 0].astype("f4"), "fs": 8000, "unit": "m/s²"})
    (channel,) = read(tmp_path / "a.mat")[0].channels
    assert (channel.name, channel.unit) == ("seat", "m/s²")


def test_a_mat_file_of_version_7_3_without_h5py(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    (tmp_path / "a.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    with pytest.raises(InputError, match="Save it with -v7"):
        open_recording(tmp_path / "a.mat")


def test_a_mat_file_of_version_7_3(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["run/y"], file["run/fs"] = X.T, [[48000.0]]
        file["run/unit"] = np.array([[ord("P")], [ord("a")]], np.uint16)
        file["run/unit"].attrs["MATLAB_class"] = np.bytes_("char")
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    info, samples = read(tmp_path / "a.mat")
    assert (info.rate_hz, info.channels[2].name, info.channels[2].unit) == (48000, "run.y 3", "Pa")
    np.testing.assert_allclose(samples, X, atol=1e-6)


@pytest.mark.parametrize(
    ("variables", "message"),
    [({"f": X[:, 0], "psd": X[:, 1], "fs": 8000}, "a spectrum"), ({"fs": 8000}, "no vector")],
)
def test_a_mat_file_that_is_no_recording(tmp_path, variables, message):
    savemat(tmp_path / "a.mat", variables)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.mat")


def test_a_fast_mdf_channel_keeps_its_rate_behind_a_slow_one(tmp_path):
    asammdf = pytest.importorskip("asammdf")
    with asammdf.MDF() as file:
        file.append([asammdf.Signal(X[:20, 0], np.arange(20) / 100, "km/h", "Speed")])
        file.append([asammdf.Signal(X[:4, 0], [0, 1, 1.1, 7], "", "Gear")])
        file.append([asammdf.Signal(X[:, 1], np.arange(len(X)) / 48000, "Pa", "Mic")])
        file.save(tmp_path / "a.mf4")
    info, samples = read(tmp_path / "a.mf4", channel="Mic")
    assert (info.rate_hz, len(info.groups), info.channel_names) == (48000, 2, ["Speed", "Mic"])
    assert [each.name for each in info.timed] == ["Gear"]
    np.testing.assert_allclose(samples[:, 0], X[:, 1], atol=1e-6)
