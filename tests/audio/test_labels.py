from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from workbench.audio.labels import LABEL_FORMATS, Region, read_labels, write_labels
from workbench.core.errors import InputError

WORDS = st.text('ab é音"=-,;\\1', max_size=8).map(lambda text: text.strip() + "x")


@st.composite
def any_region(draw):
    start, length = draw(st.integers(0, 10**7)), draw(st.integers(0, 10**7))
    band = draw(st.sampled_from([(None, None), (0.0, 500.0), (120.5, 8000.0)]))
    where = draw(st.sampled_from(["", "2", "Mic"])), draw(st.sampled_from(["rig", "road test"]))
    return Region(start / 1e6, (start + length) / 1e6, draw(WORDS), *band, *where)


def saved(tmp_path, text):
    (tmp_path / "labels.txt").write_text(text, encoding="utf-8")
    return tmp_path / "labels.txt"


@pytest.mark.parametrize("form", LABEL_FORMATS)
@given(regions=st.lists(any_region(), max_size=6))
def test_regions_survive_a_round_trip(tmp_path_factory, form, regions):
    path = tmp_path_factory.getbasetemp() / f"trip{LABEL_FORMATS[form][1]}"
    write_labels(path, regions)
    found = read_labels(path)
    if form == "audacity":
        regions = [replace(each, channel="", tier="") for each in regions]
    if form == "textgrid":
        regions = [replace(each, low_hz=None, high_hz=None, channel="") for each in regions]
        found = [replace(each, tier=each.tier.partition("_")[0]) for each in found]
        regions, found = sorted(regions, key=repr), sorted(found, key=repr)
    assert found == regions


def test_a_textgrid_spans_the_recording_and_stacks_overlaps(tmp_path):
    regions = [Region(1, 3, "a"), Region(2, 4, "b"), Region(3, 5, "")]
    write_labels(tmp_path / "a.TextGrid", regions, duration_s=10)
    grid = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), False, duplicateNamesMode="rename")
    assert grid.maxTimestamp == 10
    assert [[entry.label for entry in tier.entries] for tier in grid.tiers] == [["a", "?"], ["b"]]


@pytest.mark.parametrize(
    "label",
    [
        "item [1]",
        "intervals [2]:",
        "points [1]",
        'text = "x"',
        "xmin = -1",
        "a\nb",
        "! 3",
        '"TextTier"',
    ],
)
def test_a_textgrid_label_may_look_like_its_structure(tmp_path, label):
    tier = label.replace("\n", " ")
    regions = [Region(1e-5, 2, label, tier=tier), Region(3, 3, label, tier="marks")]
    write_labels(tmp_path / "a.TextGrid", regions)
    assert read_labels(tmp_path / "a.TextGrid") == regions


def test_a_textgrid_that_was_cut_short_is_refused(tmp_path):
    write_labels(path := tmp_path / "a.TextGrid", [Region(1, 2, "a"), Region(2, 3, "b")])
    path.write_text(path.read_text().rpartition("text")[0])
    with pytest.raises(InputError, match="damaged TextGrid"):
        read_labels(path)


def test_a_raven_selection_in_two_views_is_one_region(tmp_path):
    head = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
    path = saved(
        tmp_path,
        f"{head}\tMax Amp (U)\tFault\n"
        "1\tWaveform 1\t2\t1.5\t2\t0\t24000\t30\tbuzz\n"
        "1\tSpectrogram 1\t2\t1.5\t2\t100\t900\t\tbuzz\n",
    )
    assert read_labels(path) == [Region(1.5, 2, "buzz", 100, 900, "2")]


@pytest.mark.parametrize(
    "text",
    [
        "61,5\t62,25\tdoor creak\n\\\t-1,000000\t-1,000000\n",
        "61.5 62.25 door creak",
        "61.5,62.25,door creak\n",
        "Onset;Offset;Event\n61,5;62,25;door creak\n",
        "label,Start (ms),Duration (ms)\ndoor creak,61500,750\n",
        "label,Start (ms),End (ms)\ndoor creak,1:01.5,62.25 s\n",
        "start_seconds,stop_seconds,side,Fault type\n61.5,62.25,left,door creak\n",
        "Drive 4,,,\na.wav,61.5,62.25,door creak\n",
        "clip,start,end,what\na.wav,61.5,62.25,door creak\n",
        "a.wav\tstreet\t61.5\t62.25\tdoor creak\tmixture\na.wav\tstreet\n",
        "start,end,label\nms,ms,\n61500,62250,door creak\n",
        "Drive 4\n\nStart,End,Fault\n1:01.5,0:01:02.25,door creak\n",
    ],
)
def test_labels_as_people_write_them(tmp_path, text):
    assert read_labels(saved(tmp_path, text)) == [Region(61.5, 62.25, "door creak")]


def test_a_table_of_several_recordings_gives_only_this_ones_rows(tmp_path):
    path = saved(tmp_path, "file,start_s,end_s,label\nleft\\a.wav,0,1,x\nright/a.wav,2,3,y\n")
    assert read_labels(path, tmp_path / "left" / "a.wav") == [Region(0, 1, "x")]
    for recording in (None, tmp_path / "b.wav", tmp_path / "a.wav"):
        with pytest.raises(InputError, match="labels of 2 recordings"):
            read_labels(path, recording)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\t1\ta\n3\t2\tb\n", "line 2: 3 to 2 is not a span"),
        ("0\t1\ta\nnotes\n", "line 2: 'notes' is not a label"),
        ("start_s,end_s\n1,\n", "line 2: its start or end is missing"),
        ("start_s,end_s,low_hz,high_hz\n1,2,900,100\n", "line 2: the band"),
        ("start_s,end_sample\n1,9000\n", "'end_sample' does not count seconds"),
        ("Begin Time (s),File Offset (s)\n1,1\n7,2\n", "sequence of files"),
        ("file,label\na.wav,knock\n", "no header naming 'start_s'"),
        ('File type = "ooTextFile"\nObject class = "Pitch"\n', "damaged TextGrid"),
    ],
)
def test_bad_labels_are_refused_with_their_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_labels(saved(tmp_path, text))


def test_exported_tables_do_not_start_a_formula(tmp_path):
    for name in ("a.csv", "a.selections.txt"):
        write_labels(tmp_path / name, [Region(0, 1, "=1+1")])
        assert "'=1+1" in (tmp_path / name).read_text(encoding="utf-8")
