"""Logs in the layouts of real loggers. The values are made up."""

import gc
from datetime import UTC, date, datetime

import numpy as np
import pytest

from workbench.audio.logs import meaning, read_log
from workbench.audio.logs.log import Start
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.engine.signals.placing import best, traces_of

UNIX = datetime(2026, 3, 4, 13, 0, 5).timestamp()
START = Start(13 * 3600 + 5, (date(2026, 3, 4),))
TORQUE_HEAD = (
    "GPS Time, Device Time, Longitude, Latitude,GPS Speed (Meters/second), G(x),"
    "Average trip speed(whilst stopped or moving)(km/h),"
)
# In each, the speed is 36 and 72 km/h at 0 and 2 s, and any rpm is 1,000 and 3,000.
LAYOUTS = {
    "plain": "time_s,speed_kmh,rpm\n0,36,1000\n1,,\n2,72,3000\n",
    "torque": f"{TORQUE_HEAD}Engine RPM(rpm),Speed (OBD)(km/h)\n"
    "Wed Mar 04 13:00:04 GMT+01:00 2026,04-Mar-2026 13:00:05.000,7.6,45.1,3,0.1,5,1000,36\n"
    "-,04-Mar-2026 13:00:06.000,7.6,45.1,3,0.1,∞,-,-\n"
    f"{TORQUE_HEAD}Speed (OBD)(km/h),Engine RPM(rpm)\n"
    "Wed Mar 04 13:00:04 GMT+01:00 2026,04-Mar-2026 13:00:07.000,7.6,45.1,3,0.1,5,72,3000\n",
    "car scanner": '"SECONDS";"PID";"VALUE";"UNITS";\n'
    '"46805";"Average speed";"3";"km/h";\n"46805";"Vehicle speed";"36";"km/h";\n'
    '"46805";"Engine RPM x1000";"1";"rpm";\n"46805";"Engine RPM";"1000";"rpm";\n'
    '"46806";"Fuel system";"Closed loop";"";\n"46807";"Average speed";"4";"km/h";\n'
    '"46807";"Engine RPM x1000";"3";"rpm";\n"46807";"Engine RPM";"3000";"rpm";\n'
    '"46807";"Vehicle speed";"72";"km/h";\n"46808";"Vehicle sp',
    "obdlink": "# StartTime = 03/04/2026 01:00:05.0000 PM\n"
    "Time (sec), Vehicle speed (MPH), Engine RPM (RPM)\n0,22.369363,1000\n2,44.738726,3000\n",
    "phyphox": '"Time (s)";"Latitude (°)";"Velocity (m/s)";"Horizontal Accuracy (m)"\n'
    "0,000000000E0;4,0E1;1,000000000E1;3\n1,0E0;4,0E1;NaN;3\n2,0E0;4,0E1;2,0E1;3\n",
    "sensor logger": "time,seconds_elapsed,speedAccuracy,speed,latitude\n"
    f"{UNIX:.0f}000000000,0,1,10,40\n{UNIX + 2:.0f}000000000,2,1,20,40\n",
    "racechrono": "This file is created using RaceChrono v9.1.3 ( http://racechrono.com/ ).\n"
    'Format,3\nSession title,"A, B"\nCreated,04/03/2026,12:00\nNote,\n\n'
    "timestamp,fragment_id,lap_number,elapsed_time,speed,rpm,speed\n"
    "unix time,,,s,m/s,rpm,m/s\n,,,,100: gps,200: obd,calc\n"
    f"{UNIX},0,,0,10,1000,10\n{UNIX + 2},0,,2,20,3000,20\n",
    "milliseconds": "Time (msec);Engine Speed (rpm);Speed [km/h]\n0;1000;36,0\n2000;3000;72,0\n",
    "midnight": "Date,Time,KPH\n31.12.2025,23:59:59,36\n01.01.2026,00:00:01,72\n",
    "french months": "Time,Vitesse (km/h)\n31-déc.-2025 23:59:59,36\n01-janv.-2026 00:00:01,72\n",
    "spreadsheet": "Time,Speed（km/h）,rpm\ns,-,-\n0,36,1000\n2,72,3000\n",
    "serial days": "Time,KPH\n46085.5,36\n46085.50002314815,72\n",
    "newest first": "t,speed_m_s\n2,20\n0,10\n",
}


def written(tmp_path, text, name="log.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def gpx(points, head=""):
    return f'<?xml version="1.0"?>{head}<gpx><trk><trkseg>{"".join(points)}</trkseg></trk></gpx>'


def point(second, north, inside=""):
    time = datetime.fromtimestamp(UNIX + second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return f'<trkpt lat="{north}" lon="9"><time>{time}</time>{inside}</trkpt>'


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_loggers_table_gives_the_same_drive(tmp_path, layout):
    traces = traces_of(read_log(written(tmp_path, LAYOUTS[layout])))
    assert best(traces, "speed").signal.at([0, 1, 2]) == pytest.approx([36, 54, 72])
    if "1000" in LAYOUTS[layout]:
        assert best(traces, "rpm").signal.at([0, 1, 2]) == pytest.approx([1000, 2000, 3000])


@pytest.mark.parametrize(
    "layout", ["torque", "car scanner", "obdlink", "sensor logger", "racechrono"]
)
def test_a_log_tells_when_it_began(tmp_path, layout):
    log = read_log(written(tmp_path, LAYOUTS[layout]))
    assert min(map(abs, log.start.after(START))) < 1e-3
    assert log.counts_seconds == (layout in ("obdlink", "sensor logger"))


def test_a_pause_is_a_gap(tmp_path):
    rows = "".join(f"{second},50\n" for second in [*range(10), *range(30, 40)])
    (logged,) = read_log(written(tmp_path, f"time,speed_kmh\n{rows}")).signals
    assert logged.signal.spans_s.tolist() == [[0, 9], [30, 39]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,rpm\n0,900\n100,950\n200,990\n", "seconds or milliseconds"),
        ("time_s,rpm\n0,900\n10,950\n0,990\n1,990\n", "goes back"),
        ("rpm,speed\n900,1\n950,2\n", "no column of times"),
        ("time_s,rpm\n", "no values"),
        ('time_s,rpm\n0.5,"1,234"\n', "could be"),
    ],
)
def test_a_table_that_could_mislead_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_log(written(tmp_path, text))


@pytest.mark.parametrize(
    ("name", "unit", "role"),
    [
        ("EngSpeed", "1/min", "rpm"),
        ("Обороты двигателя", "об/мин", "rpm"),
        ("N", "min⁻¹", "rpm"),
        ("N", "ｒｐｍ", "rpm"),
        ("N", "U/min.", "rpm"),
        ("Cooling fan speed", "rpm", "signal"),
        ("Wind speed", "m/s", "signal"),
        ("Force", "kN", "signal"),
        ("WheelBasedVehicleSpeed", "km/h", "speed"),
    ],
)
def test_roles(name, unit, role):
    assert meaning.role_of(name, unit) == role


def test_a_track_gives_its_own_speed_or_that_of_its_positions(tmp_path):
    step = 20 / 111_195  # degrees of latitude in 20 m
    stated = "<extensions><gpxtpx:speed>5</gpxtpx:speed></extensions>"
    for inside, kmh in (("", 72), (stated, 18)):
        text = gpx(point(second, 48 + second * step, inside) for second in range(5))
        log = read_log(written(tmp_path, text[:-20], "cut short.gpx"))
        assert best(traces_of(log), "speed").signal.at(2) == pytest.approx(kmh, rel=1e-3)
        assert log.start == START


@pytest.mark.parametrize(
    "text",
    [
        gpx([point(0, 48, "<name>&a;</name>")], '<!DOCTYPE gpx [<!ENTITY a "aaaa">]>'),
        gpx(["<a>" * 100_000]),
        gpx(f"<a{n}/>" for n in range(20_000)),
        gpx(["<a " + "x" * 6_000_000]),
    ],
    ids=["entity", "deep", "names", "long"],
)
def test_xml_that_could_fill_the_memory_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="no GPX track has"):
        read_log(written(tmp_path, text, "track.gpx"))


def test_an_mdf_file_with_no_fixed_rate_is_a_log(tmp_path):
    asammdf, times = pytest.importorskip("asammdf"), np.array([0, 0.3, 2.0])
    with asammdf.MDF() as file:
        file.append([asammdf.Signal(1000 + 1000 * times, times, "rpm", "EngSpeed")])
        file.save(tmp_path / "bus.mf4")
    assert best(traces_of(read_log(tmp_path / "bus.mf4")), "rpm").signal.at(1) == 2000


DBC = """VERSION ""
BU_: ECU
BO_ 256 Engine: 4 ECU
 SG_ EngSpeed : 0|16@1+ (0.25,0) [0|16000] "rpm" Vector__XXX
 SG_ VehSpeed : 16|16@1+ (0.01,0) [0|300] "km/h" Vector__XXX
"""


@pytest.mark.parametrize("suffix", [".blf", ".asc", ".log"])
def test_can_frames_are_decoded_with_their_dbc(tmp_path, suffix):
    can, path = pytest.importorskip("can"), tmp_path / f"bus{suffix}"
    pytest.importorskip("cantools")
    frames = [(0, 256, 4000, 3600), (0.5, 300, 1, 1), (1, 256, 65535, 65535), (2, 256, 12000, 7200)]
    with can.Logger(path) as logger:
        for second, number, *counts in frames:
            data = np.array(counts, "<u2").tobytes()
            logger(can.Message(UNIX + second, number, is_extended_id=False, data=data))
    traces = traces_of(read_log(path, written(tmp_path, DBC, "car.dbc")))
    assert best(traces, "rpm").signal.at(1) == pytest.approx(2000)
    assert best(traces, "speed").signal.at(1) == pytest.approx(54)
    with pytest.raises(InputError, match=r"no frame that other\.dbc describes"):
        read_log(path, written(tmp_path, DBC.replace("256", "257"), "other.dbc"))
    with pytest.raises(InputError, match="damaged"):
        read_log(path, written(tmp_path, "not a DBC", "bad.dbc"))


def test_a_can_log_says_once_that_lines_were_passed_over(tmp_path):
    pytest.importorskip("cantools")
    line, said = "     1)         5  0100  4  09 14 09 14\n", []
    path = written(tmp_path, f"{line}x\nx\n", "bus.trc")
    read_log(path, written(tmp_path, DBC, "car.dbc"), progress=Progress(warn=said.append))
    assert said == ["bus.trc has parts that cannot be read. They were passed over."]


def mdf_log(path, version, **conversion):
    asammdf, times = pytest.importorskip("asammdf"), np.arange(3.0)
    with asammdf.MDF(version=version) as file:
        speed = asammdf.Signal(times, times, "km/h", "Speed", conversion=conversion or None)
        file.append([asammdf.Signal(1000 + times, times, "rpm", "EngSpeed"), speed])
        return file.save(path)


@pytest.mark.parametrize("version", ["3.30", "4.10"])
def test_an_mdf_formula_gives_values_only_if_it_is_arithmetic(tmp_path, version):
    log = read_log(mdf_log(tmp_path / "a.mdf", version, formula="X * 2"))
    assert log.signals[1].signal.at(2) == 4
    log = read_log(mdf_log(tmp_path / "b.mdf", version, formula="[X][0]"))
    assert [each.name for each in log.signals] == ["EngSpeed"]


@pytest.mark.parametrize(("version", "at", "size"), [("3.30", 4, 4), ("4.10", 24, 8)])
def test_an_mdf_file_whose_groups_never_end_is_refused(tmp_path, version, at, size):
    data = bytearray((path := mdf_log(tmp_path / "a.mdf", version)).read_bytes())
    link = data[64 + at :][:size]
    group = int.from_bytes(link, "little")
    data[group + at : group + at + size] = link
    path.write_bytes(data)
    with pytest.raises(InputError, match="in a circle"):
        read_log(path)


def test_an_mdf_channel_that_is_a_part_of_itself_is_refused(tmp_path):
    data = bytearray((path := mdf_log(tmp_path / "a.mdf", "4.10")).read_bytes())
    at = data.rindex(b"##CN")
    data[at + 32 : at + 40] = at.to_bytes(8, "little")
    path.write_bytes(data)
    with pytest.raises(InputError, match="in a circle"):
        read_log(path)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_an_mdf_file_that_is_cut_short_gives_one_line_and_no_more(tmp_path, capfd, caplog):
    whole = (path := mdf_log(tmp_path / "a.mdf", "4.10")).read_bytes()
    for data in (whole[:100], whole.replace(b"##DG", b"##XX")):
        path.write_bytes(data)
        with pytest.raises(InputError, match="damaged"):
            read_log(path)
    gc.collect(1)
    assert capfd.readouterr() == ("", "") and not caplog.records
