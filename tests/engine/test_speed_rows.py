"""Events, labels and rows get the rpm and the road speed of their own time."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import workbench
from workbench.api.scan import save_event_labels
from workbench.engine.clips.logs import is_log
from workbench.engine.inspect.regions import export_regions
from workbench.plots.events import matches_table

RATE_HZ = 8000


@pytest.fixture
def drive(tmp_path):
    """Clicks at 2 and 5 s. For 4 s the log has 1000 + 100 t rpm, and 10 t km/h."""
    sound = 0.01 * np.random.default_rng(0).normal(size=8 * RATE_HZ)
    for at_s in (2, 5):
        sound[at_s * RATE_HZ :][:80] *= 25
    soundfile.write(tmp_path / "drive.wav", sound, RATE_HZ)
    rows = "".join(f"{t / 2},{1000 + 50 * t},{5 * t},{t}\n" for t in range(9))
    (tmp_path / "drive.log.csv").write_text("time_s,rpm,speed_kmh,Oil\n" + rows)
    return workbench.Clip(tmp_path / "drive.wav")


def headings(table):
    return [each.heading for each in table.columns]


def test_events_have_speeds_where_the_log_is(drive, tmp_path):
    found = workbench.scan(drive)
    first, second = found.to_dict()["rows"]
    assert (first["rpm"], first["speed_kmh"]) == pytest.approx((1200, 20), rel=0.01)
    assert (second["rpm"], second["speed_kmh"]) == (None, None)
    assert {"rpm", "Speed (km/h)"} <= {*headings(found.table())}
    moved = workbench.scan(drive, log_offset=3).events
    assert [moved[0].rpm, moved[1].rpm] == [None, pytest.approx(1200, rel=0.01)]
    (match,) = workbench.find_similar(found.events[1].clip, drive)
    assert matches_table([match]).records()[0]["rpm"] == first["rpm"]
    save_event_labels(found, tmp_path / "events.csv")
    assert "rpm,speed_kmh" in (tmp_path / "events.csv").read_text()
    assert not is_log(tmp_path / "events.csv")
    (tmp_path / "drive.log.csv").unlink()
    assert "rpm" not in headings(workbench.scan(drive).table())


@pytest.mark.parametrize("format", ["csv", "raven"])
def test_exported_labels_have_speeds_and_are_read_back(drive, tmp_path, format):
    labels = [replace(drive, start_s=t, end_s=t + 1, label="buzz") for t in (1.0, 6.0)]
    path = export_regions(tmp_path / "labels.txt", drive, labels, format)
    assert path.read_text().splitlines()[1].replace("\t", ",").endswith(",1150.0,15.0")
    assert [(r.start_s, r.label) for r in workbench.read_labels(path)] == [(1, "buzz"), (6, "buzz")]


def test_rows_of_spans_have_speeds_and_whole_recordings_have_none(drive):
    spans = [replace(drive, start_s=t / 2, end_s=t / 2 + 0.5, label="ab"[t % 2]) for t in range(8)]
    model = workbench.train(spans, "squeak-rattle-gmm")
    for rows in (
        workbench.measure([spans[2], drive], analyses=["levels"]),
        workbench.identify(model, [spans[2], drive]),
    ):
        assert [(row.rpm, row.speed_kmh) for row in rows] == [(1125, 12.5), (None, None)]
        assert rows.table().records()[0]["rpm"] == rows.to_dict()["rows"][0]["rpm"] == 1125
    assert "rpm" not in headings(workbench.identify(model, drive).table())


def test_a_signal_is_drawn_by_its_name(drive):
    for kind, at_2_s in {"rpm": 1200, "speed": 20, "oil": 4}.items():
        (line,) = workbench.curve_plot(replace(drive, start_s=1.0), kind).marks
        assert np.interp(2, line.x, line.y) == pytest.approx(at_2_s)
    with pytest.raises(workbench.InputError, match=r"no curve 'water'.*Oil"):
        workbench.curve("water", drive)


def test_a_table_of_sound_with_rpm_beside_it_is_no_log(drive, tmp_path):
    rows = "".join(f"{n / 1000},{np.sin(n)},{900 + n}\n" for n in range(2000))
    (tmp_path / "rig.csv").write_text("time_s,Mic (Pa),rpm\n" + rows)
    assert not is_log(tmp_path / "rig.csv")
    assert is_log((tmp_path / "drive.log.csv").rename(tmp_path / "obd.csv"))
