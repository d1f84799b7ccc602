import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.project.library import Change, Library
from workbench.project.store import FileFacts, Store


@pytest.fixture
def project(tmp_path):
    """A project with one labelled recording in a folder beside it."""
    take = tmp_path / "job" / "takes" / "a.wav"
    take.parent.mkdir(parents=True)
    take.touch()
    with Store(tmp_path / "job" / "p.nwp", create=True) as store:
        store.apply(Change({}, {1: Clip(take, label="rattle")}))
        store.save_facts({take: FileFacts("abc", duration_s=2.0)})
        store.put({"limits": {"a": [1, 2]}, "picture": b"\0\xff"})
    return store.path


def clips_in(path):
    with Store(path) as store:
        return list(store.load()[0].clips)


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_everything_stored_comes_back(project):
    with Store(project) as store:
        library, facts = store.load()
        assert facts[library.clips[0].path] == FileFacts("abc", duration_s=2.0)
        assert store.document("limits") == {"a": [1, 2]}
        assert store.blob("picture") == b"\0\xff"
        store.put({"limits": None})
        assert store.names() == ["picture"]
        assert store.document("limits", 7) == 7


def test_any_text_is_stored_as_typed(project):
    text = "'); DROP TABLE clips; -- <b>异响</b> \0 \udcff"
    clip = Clip(project.parent / "\udce9.wav", text, text, start_s=0, end_s=1, extra={text: text})
    with Store(project) as store:
        store.load()
        store.apply(Change({}, {2: clip}))
        store.put({text: text})
        assert store.document(text) == text
    assert clips_in(project)[1] == clip


def test_a_moved_or_copied_folder_uses_its_own_recordings(project, tmp_path):
    shutil.copytree(project.parent, tmp_path / "copy")
    assert clips_in(tmp_path / "copy" / "p.nwp")[0].path == tmp_path / "copy" / "takes" / "a.wav"


def test_a_project_file_moved_alone_finds_its_recordings(project, tmp_path):
    assert clips_in(project.rename(tmp_path / "p.nwp"))[0].path.exists()


def test_save_as_goes_on_in_the_copy_whose_folder_can_move(project, tmp_path):
    with Store(project) as store:
        clip = store.load()[0].clips[0]
        store.save_as(project.parent / "takes" / "q.nwp")
        store.apply(Change({1: clip}, {1: replace(clip, label="squeak")}))
    assert clips_in(project)[0].label == "rattle"
    moved = (project.parent / "takes").rename(tmp_path / "moved")
    assert clips_in(moved / "q.nwp") == [Clip(moved / "a.wav", label="squeak")]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("PRAGMA user_version = 99", "newer version"),
        ("PRAGMA application_id = 0", "not a Noise Workbench project"),
        ("DROP TABLE files", "damaged"),
        ("""UPDATE clips SET said = '{"label": 3}'""", "damaged"),
        ("""UPDATE files SET facts = '{"size": null}'""", "damaged"),
        ("CREATE TRIGGER t AFTER INSERT ON items BEGIN DELETE FROM clips; END", "damaged"),
    ],
)
def test_a_foreign_file_is_refused_with_the_reason_and_left_alone(project, script, reason):
    run_sql(project, script)
    before = project.read_bytes()
    with pytest.raises(InputError, match=reason):
        clips_in(project)
    assert project.read_bytes() == before


def test_random_damage_opens_or_gives_one_line(project):
    whole, rng, refused = project.read_bytes(), random.Random(0), []
    used = [at for at, byte in enumerate(whole) if byte]
    for _ in range(300):
        damaged = bytearray(whole[: rng.choice([None, None, None, rng.randrange(len(whole))])])
        for at in rng.sample(used, 2):
            damaged[at : at + 1] = rng.randbytes(1)
        project.write_bytes(damaged)
        try:
            clips_in(project)
        except InputError as error:
            refused.append(str(error))
    assert len(refused) > 100
    assert all(line.startswith(str(project)) and "\n" not in line for line in refused)


def test_a_full_disk_loses_nothing_stored(project):
    with Store(project) as store:
        clip = store.load()[0].clips[0]
        store._db.execute("PRAGMA max_page_count = 6")  # SQLite then fails as on a full disk
        many = {n: Clip(project.parent / f"{n}.wav") for n in range(2, 2000)}
        with pytest.raises(InputError, match="Make room"):
            store.apply(Change({1: clip}, many))
        store.apply(Change({}, {2: many[2]}))
    assert clips_in(project) == [clip, many[2]]


WRITER = """
import itertools, sys
from pathlib import Path
from workbench.core.clip import Clip
from workbench.project.library import Change
from workbench.project.store import Store
store = Store(sys.argv[1])
first = len(store.load()[0].rows) + 1
for n in itertools.count(first, 50):
    store.apply(Change({}, {k: Clip(Path(f"/{k}.wav")) for k in range(n, n + 50)}))
    print(n + 49, flush=True)
"""


def test_a_kill_loses_no_finished_edit_and_leaves_no_half_one(project):
    for delay_s in (0.003, 0.011, 0.03):
        command = [sys.executable, "-c", WRITER, project]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            first = writer.stdout.readline()
            time.sleep(delay_s)
            writer.kill()
            shown = int((first + writer.stdout.read()).split()[-1])
        count = len(clips_in(project))
        assert count in (shown, shown + 50)


def edited(library, add=(), swap=(), remove=()):
    first = max(library.rows, default=0) + 1
    return library.change(
        library.removing(remove), library.editing(swap), library.adding(add), first
    )


TAKE = Clip(Path("/a.wav"), group="g", pa_per_fs=2.0)
REGION = Clip(TAKE.path, label="knock", start_s=1.0, end_s=2.0)


def test_regions_follow_their_recording_but_keep_their_own_values():
    own = replace(REGION, start_s=0.0, group="mine")
    library = Library().changed(edited(Library(), [TAKE, REGION, own]))
    assert [(c.group, c.pa_per_fs) for c in library.regions(TAKE.path)] == [("mine", 2), ("g", 2)]
    new = replace(TAKE, label="drive", group="h")
    library = library.changed(edited(library, swap=[(TAKE, new)]))
    said = [(clip.label, clip.group) for clip in library.clips]
    assert said == [("drive", "h"), ("knock", "h"), ("knock", "mine")]
    assert library.changed(edited(library, remove=[new])).clips == ()


def test_a_manifest_overrides_a_label_and_a_folder_does_not():
    mine = replace(TAKE, label="mine")
    library = Library().changed(edited(Library(), [mine]))
    again = Clip(TAKE.path, label="theirs")
    assert library.merging([again], []) == ([], [])
    assert library.merging([], [again]) == ([], [(mine, replace(mine, label="theirs"))])


some_clips = st.builds(
    Clip,
    path=st.sampled_from([Path("/a.wav"), Path("/b.wav")]),
    label=st.sampled_from(["", "x", "y"]),
    group=st.sampled_from(["", "g"]),
    channel=st.sampled_from(["", "2"]),
    start_s=st.sampled_from([None, 0.0, 1.0]),
)


@given(st.lists(some_clips, min_size=1, max_size=8), st.data())
def test_any_edit_keeps_the_indexes_right_and_can_be_undone(clips, data):
    before = Library().changed(edited(Library(), clips))
    chosen = st.lists(st.sampled_from(before.clips), max_size=3, unique=True)
    swap = [(clip, replace(clip, label="x", group="g")) for clip in data.draw(chosen)]
    change = edited(before, swap=swap, remove=data.draw(chosen))
    after = before.changed(change)
    fresh = Library().changed(Change({}, after.rows))
    for one, other in ((after, fresh), (after.changed(change.reversed()), before)):
        for name in ("clips", "numbers", "whole", "by_path", "counts", "stamp"):
            assert getattr(one, name) == getattr(other, name)
    assert len(after.numbers) == len(after.rows)
    assert all(after.first_of(path) for path in after.by_path)


def test_a_copy_tells_nothing_of_what_was_removed(project, tmp_path):
    secret = {2: Clip(tmp_path / "Other Customer" / "a.wav", label="prototype")}
    with Store(project) as store:
        store.load()
        store.apply(Change({}, secret))
        store.apply(Change(secret, {}))
        store.save_as(copy := tmp_path / "copy.nwp")
        assert b"Other Customer" not in copy.read_bytes()
        assert b"prototype" not in copy.read_bytes()
        store.apply(Change({}, secret))  # as Undo would
    assert clips_in(copy)[1] == secret[2]
