from contextlib import suppress

import pytest

from tests.synthetic import write_classes
from workbench.core.errors import InputError
from workbench.engine.clips.dataset import gather


def described(clips):
    return [(c.path.name, c.label, c.group, c.fold, c.start_s) for c in clips]


def test_subfolders_are_labels_and_strays_are_passed_over(tmp_path):
    write_classes(tmp_path, takes=1, classes=["knock", "squeak"])
    sound = (tmp_path / "knock/0.wav").read_bytes()
    (tmp_path / "squeak/day 2").mkdir()
    for name in ("squeak/day 2/Tür.WAV", "squeak/._0.wav", "knock/Thumbs.db", "loose.wav"):
        (tmp_path / name).write_bytes(sound)
    with suppress(OSError):  # Windows lets only administrators make a link
        (tmp_path / "squeak/again").symlink_to(tmp_path)
    found = [(clip.path.name, clip.label) for clip in gather(tmp_path)]
    assert found == [
        ("loose.wav", ""),
        ("0.wav", "knock"),
        ("0.wav", "squeak"),
        ("Tür.WAV", "squeak"),
    ]
    assert [clip.label for clip in gather([tmp_path / "knock", tmp_path / "loose.wav"])] == [
        "knock",
        "",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "file,label,group,fold,start_s\na/1.wav,Tür,g,1,0.5\na/2.wav,Tür,h,2,\n",
        "Rig takes\r\n\r\nFile;LABEL;Group;Fold;Start (s)\r\n"
        "a\\1.wav;Tür;g;1;0,5\r\n;;;;\r\na\\2.wav;tür;h;2;\r\n",
        "label\tfile\tgroup\tfold\tstart_s\n"
        " Tür \ta/1.wav\tg\t1.0\t0:00.5\nTür\ta/2.wav\th\t2.0\t\n",
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, text):
    (tmp_path / "list.csv").write_bytes(text.encode("utf-8-sig"))
    clips = gather(tmp_path / "list.csv")
    assert described(clips) == [("1.wav", "Tür", "g", "1", 0.5), ("2.wav", "Tür", "h", "2", None)]
    assert clips[0].path == tmp_path / "a/1.wav"


@pytest.fixture
def manifest(tmp_path):
    rows = "file,label,fold,Speaker\n1.wav,a,1,Ann\n2.wav,a,2,Bo\n3.wav,b,3,Ann\n"
    (tmp_path / "list.csv").write_text(rows)
    return tmp_path / "list.csv"


def test_filters_and_another_label(manifest):
    assert [c.file for c in gather(manifest, ["fold=1", "fold=2"])] == ["1.wav", "2.wav"]
    assert [c.file for c in gather(manifest, {"label": "a", "speaker": "ann"})] == ["1.wav"]
    assert [c.label for c in gather(manifest, label="speaker")] == ["Ann", "Bo", "Ann"]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (["fold=9"], "has: 1, 2, 3"),
        (["colour=red"], "no column 'colour'"),
        (["fold"], "COLUMN=VALUE"),
    ],
)
def test_a_filter_that_leaves_nothing_says_why(manifest, where, message):
    with pytest.raises(InputError, match=message):
        gather(manifest, where)
