"""What each channel is taken for, with and without a set-up."""

import numpy as np
import pytest
import soundfile
from nptdms import ChannelObject, TdmsWriter

import workbench
from tests.commands import run, run_json
from tests.parts import RATE, drive, hiss, knock, mixed, save
from tests.rig import tacho, with_tacho
from tests.shared import shared
from workbench.audio.recording import Channel
from workbench.engine.clips.roles import by_unit_and_name


def roles(*words):
    return [each["role"] for each in run_json("info", *words)["channels"]]


@pytest.mark.parametrize(
    ("name", "unit", "role"),
    [
        ("Left", "Pa", "microphone"),
        ("Mic near tacho", "V", "microphone"),
        ("Dynamic pressure", "FS", "microphone"),
        ("Strut Z", "g", "vibration"),
        ("Acc_1", "V", "vibration"),
        ("Panel", "mm/s", "vibration"),
        ("TACHO", "V", "tacho"),
        ("speed", "rpm", "rpm"),
        ("Data1_EngineSpeed", "FS", "rpm"),
        ("EngSpd", "FS", "rpm"),
        ("VehSpd", "FS", "speed"),
        ("v", "km/h", "speed"),
        ("VehicleSpeed", "m/s", "speed"),
        ("Oil", "kPa", "signal"),
        ("Coolant", "°C", "signal"),
        ("t", "ms", "ignore"),
    ],
)
def test_units_and_names(name, unit, role):
    assert by_unit_and_name(Channel(name, unit)).role == role


def test_real_rigs():
    assert roles(shared("data/roadtest/before.flac")) == ["microphone"] * 4 + ["tacho"]
    assert roles(shared("data/runup/accel_with_rpm.wav")) == ["microphone", "rpm"]


def test_a_set_up_overrules_the_look_and_renames(tmp_path):
    path = save(tmp_path / "a.wav", with_tacho(np.column_stack([hiss(2), hiss(2, 1)]), RATE)).path
    assert roles(path) == ["microphone", "microphone", "tacho"]
    setup = tmp_path / "rig.toml"
    setup.write_text(
        '[[channel]]\nnumber = 1\nrole = "ignore"\n'
        '[[channel]]\nnumber = 3\nname = "Shaker"\ng_per_fs = 10\n'
    )
    assert roles(path, "--setup", setup) == ["ignore", "microphone", "vibration"]
    (tmp_path / "list.csv").write_text("file,setup\na.wav,rig.toml\n")
    for words in ([path, "--setup", setup], [tmp_path / "list.csv"]):
        assert [row["channel"] for row in run_json("measure", *words)] == ["Channel 2", "Shaker"]
    refusal = run("scan", path, "--setup", setup, "--channel", 1, status=2)
    assert "has the role ignore" in refusal.stderr


def test_a_file_with_no_sensor_is_refused(tmp_path):
    times_s = np.arange(2000) / 1000
    table = np.column_stack([times_s, 900 + 500 * times_s])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header="time [s],speed [rpm]", comments="")
    with pytest.raises(workbench.InputError, match="no microphone or vibration sensor"):
        workbench.scan(tmp_path / "a.csv")


def test_a_tacho_changes_no_event_of_a_real_drive(tmp_path):
    path = shared("data/drive/snr6.flac")
    samples, rate_hz = soundfile.read(path)
    both = np.column_stack([samples, tacho(len(samples), rate_hz, 5)])
    alone, beside = workbench.scan(path), workbench.scan(save(tmp_path / "a.wav", both, rate_hz))
    assert len(alone.events) > 20
    assert [e.as_json() for e in beside.events] == [e.as_json() for e in alone.events]


def test_sensors_at_every_rate_are_scanned(tmp_path):
    slow_hz = RATE // 4
    thumps = {at_s: knock(slow_hz, 600) for at_s in (1, 6)}
    sensors = {"Strut": (mixed(hiss(13, 1, slow_hz), thumps, slow_hz), slow_hz, "g")}
    sensors["Ear"] = (drive(), RATE, "Pa")
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        for name, (samples, rate_hz, unit) in sensors.items():
            said = {"wf_increment": 1 / rate_hz, "unit_string": unit}
            writer.write_segment([ChannelObject("Rig", name, samples, said)])
    found = workbench.scan(tmp_path / "a.tdms")
    assert found.channels == ("Ear", "Strut")
    heard = {round(event.start_s): event.channel for event in found.events}
    assert heard == dict.fromkeys(range(1, 12, 2), "Ear") | {6: "Strut"}


def test_of_channels_that_say_nothing_the_fastest_is_the_microphone(tmp_path):
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        for name, samples, rate_hz in (("Gear", np.arange(130) // 30, 10), ("AI0", drive(), RATE)):
            writer.write_segment(
                [ChannelObject("Rig", name, samples, {"wf_increment": 1 / rate_hz})]
            )
    assert workbench.load_sound(workbench.gather(tmp_path / "a.tdms")[0]).channel.name == "AI0"
    assert {event.channel for event in workbench.scan(tmp_path / "a.tdms").events} == {"AI0"}


def test_a_unit_for_the_sensors_makes_no_microphone_of_a_tacho(tmp_path):
    path = save(tmp_path / "a.wav", with_tacho(hiss(2), RATE)).path
    channels = run_json("info", path, "--unit", "Pa")["channels"]
    assert [(c["role"], c["unit"]) for c in channels] == [("microphone", "Pa"), ("tacho", "FS")]
