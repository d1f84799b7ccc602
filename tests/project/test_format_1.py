"""A project of format 1 means what it meant, and is changed only by an edit."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import workbench
from workbench.core.clip import Clip, Sensor
from workbench.core.errors import InputError
from workbench.core.setup import ChannelSetup, Setup
from workbench.gui.pages.check.kept import read_batch
from workbench.project.library import Change, Library
from workbench.project.store import FileFacts, Store, read_as
from workbench.project.stored_models import read_index

RELEASED = Path(__file__).parents[1] / "released" / "format-1" / "project.nwp"
RIG = Setup(tuple(ChannelSetup(n, f"Microphone {n}", "microphone") for n in range(1, 17)))
SIGNAL = "0.1\n-0.2\n" * 400


def ask(path, query, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(query, values).fetchall()


def add(path, name, said, **facts):
    """Add a clip as the release stored it, with what it had found in the file."""
    key = f"@{said.get('rate_hz', 0.0)}"
    found = json.dumps({"fingerprint": name, "read_as": key, **facts}) if facts else None
    query = "INSERT INTO files (place, facts) VALUES (?, ?) RETURNING id"
    [(file,)] = ask(path, query, json.dumps([name, f"/gone/{name}"]), found)
    ask(path, "INSERT INTO clips (file, said) VALUES (?, ?)", file, json.dumps(said))


def put(path, name, value):
    item = json.dumps(name), json.dumps(value).encode()
    ask(path, "INSERT OR REPLACE INTO items VALUES (?, ?)", *item)


def stamp_as_released(path):
    with Store(path) as store:
        put(path, "models", {"current": "a", "stamps": {"a": store._read_library()[0].stamp}})


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(RELEASED, tmp_path))


def test_looking_changes_nothing_and_an_edit_upgrades(old):
    with Store(old) as store:
        library, _ = store.load()
        first = library.rows[0]
        store.save_facts({first.path: FileFacts("new", read_as=read_as(first))})
        assert old.read_bytes() == RELEASED.read_bytes()
        store.put({"settings/Train": {"Seed": 1}})
        assert ask(old, "PRAGMA user_version") == [(1,)]
        names = store.names()
        store.apply(Change({0: first}, {0: replace(first, setup=RIG)}))
    assert ask(old, "PRAGMA user_version") == [(3,)]  # which the release refuses
    with Store(old) as store:
        after, facts = store.load()
        assert sorted(store.names()) == sorted(names)
    assert after.clips == (replace(first, setup=RIG), *library.clips[1:])
    assert facts[first.path].fingerprint == "new"
    assert len(workbench.read_report(old).items) == 2


def test_an_edit_that_fails_takes_the_upgrade_back_with_it(old):
    add(old, "a.wav", {"rate_hz": 8000.0})
    before = old.read_bytes()
    with Store(old) as store:
        store.load()
        with pytest.raises(InputError):
            store.apply(Change({}, {99: Clip(Path("/a.wav"), start_s="soon")}))
        assert old.read_bytes() == before
        store._db.execute("PRAGMA query_only = ON")
        with pytest.raises(InputError, match="read-only"):
            store.put({"limits": []})
        assert store.load()[0].clips[-1].rate_hz is None


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_rate_that_the_file_overruled_stays_unused(old, is_edited):
    said = {"rate_hz": 8000.0, "label": "knock"}
    (old.parent / "unread, timed.csv").write_text("Sample rate: 16000 Hz\n" + SIGNAL)
    (old.parent / "unread, bare.csv").write_text(SIGNAL)
    rates_hz = {"a.wav": None, "unread, timed.csv": None, "unread, bare.csv": 8000}
    for name in rates_hz:
        add(old, name, said)
    add(old, "timed.csv", said, rate_hz=16000.0, channels=1)
    add(old, "bare.csv", said, rate_hz=8000.0, channels=1)
    add(old, "timed.csv", said | {"start_s": 0.0, "end_s": 0.1})
    stamp_as_released(old)
    with Store(old) as store:
        store.put({"note": 1} if is_edited else {})
        library, _ = store.load()
        assert read_index(store).stamps == {"a": library.stamp}
    rates_hz |= {"timed.csv": None, "bare.csv": 8000}
    assert [c.rate_hz for c in library.clips[5:]] == [
        rates_hz[c.path.name] for c in library.clips[5:]
    ]


@pytest.mark.parametrize("is_edited", [False, True])
def test_what_may_rest_on_a_tacho_is_worked_out_again(old, is_edited):
    add(old, "mono.wav", {"label": "good"}, channels=1)
    add(old, "rig.wav", {"label": "good"}, channels=2, clipped=True)
    for name in ("events mono.wav", "events rig.wav", "rejected events rig.wav"):
        put(old, name, [1.5])
    stamp_as_released(old)
    with Store(old) as store:
        store.put({"note": 1} if is_edited else {})
        library, facts = store.load()
        assert store.blob("events rig.wav") is None
        kept = [name for name in store.names() if "events" in name]
        assert read_index(store).stamps["a"] != library.stamp
    assert kept == ["events mono.wav", "rejected events rig.wav"]
    assert facts[library.clips[-1].path].read_as != read_as(library.clips[-1])


@pytest.mark.parametrize(("channels", "outcome"), [(1, "PASS"), (2, "REVIEW")])
def test_a_pass_that_a_tacho_may_have_earned_does_not_stand(old, channels, outcome):
    ask(old, "UPDATE files SET facts = ?", json.dumps({"channels": channels}))
    with Store(old) as store:
        store.load()
        assert {each.verdict for each in read_batch(store).verdicts} == {outcome, "FAIL"}


def stamp(clip):
    return Library().changed(Change({}, {1: clip})).stamp


def test_a_stamp_is_the_releases_until_the_file_is_read_another_way():
    sensors = (Sensor("Channel 1", "Pa", 20.0),)
    clip = Clip(Path("/a.wav"), label="x", sensors=sensors, extra={"a": "b"}, rate_hz=8000.0)
    assert stamp(clip) == 869706016  # as the release gave it
    ways = [{}, {"setup": RIG}, {"setup": Setup(RIG.channels[1:])}, {"unit": "g"}]
    ways += [{"time_column": "2"}, {"encoding": "gbk"}]
    for key in (stamp, read_as):
        assert len({key(replace(clip, **way)) for way in ways}) == len(ways)


def test_a_set_up_is_stored_and_read_once_for_all_its_clips(tmp_path):
    rows = {n: Clip(tmp_path / f"{n}.wav", setup=RIG) for n in range(200)}
    with Store(tmp_path / "p.nwp", create=True) as store:
        store.apply(Change({}, rows))
        library, _ = store.load()
    assert library.rows == rows
    assert len({id(clip.setup) for clip in library.clips}) == 1
    assert store.path.read_bytes().count(b"Microphone 16") <= 2  # the row, and its index
