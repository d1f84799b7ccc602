import datetime

import openpyxl
import pytest

from tests.shared import shared
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.engine.clips.dataset import gather


def listed(tmp_path, headings, cells):
    (tmp_path / "list.csv").write_text(f"file,{headings}\na.wav,{cells}\n")
    [clip] = gather(tmp_path / "list.csv")
    return clip.start_s, clip.end_s


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("start_s,duration_s", "0.5,1.5"),
        ("start_s,stop_s", "0.5,2"),
        ("start_s,end", "0.5,2"),
        ("onset,duration", "0.5,1.5"),
        ("t0,t1", "0.5,2"),
        ("offset,duration", "0.5,1.5"),
        ("start,end_s", "0.5,2"),
        ("from_s,to_s", "0.5,2"),
        ("Start (s),Length (ms)", "0.5,1500"),
        ("start_s,end_s,duration", "0.5,2,60"),
        ("start_s,end_s,duration_s", "0.5,,1.5"),
        ("start_s,end_s,end_sample", "0.5,2,16000"),
    ],
)
def test_a_span_however_it_is_headed(tmp_path, headings, cells):
    assert listed(tmp_path, headings, cells) == (0.5, 2)


@pytest.mark.parametrize(
    ("headings", "cells", "span"),
    [
        ("start_ms", "500", (0.5, None)),
        ("start_s,duration_s", ",2", (None, 2)),
        ("stop_s", "2", (None, 2)),
        ("duration", "60", (None, None)),
        ("start,duration", "2026-03-01 10:30,60", (None, None)),
        ("start_s,end_speed", "0.5,80", (0.5, None)),
    ],
)
def test_other_columns_are_no_part_of_a_span(tmp_path, headings, cells, span):
    assert listed(tmp_path, headings, cells) == span


@pytest.mark.parametrize(
    ("headings", "cells", "cause"),
    [
        ("start_s,end_sample", "0.5,16000", "'end_sample'"),
        ("Start (samples),End (samples)", "0,16000", r"'Start \(samples\)'"),
        ("start_s,end", "0.5,1m30", "line 2.*column 'end'"),
        ("onset", "0.5", "'onset'.*start_s"),
        ("end", "2", "'end'.*end_s"),
        ("from,to", "30,50", "'from'"),
        ("start_s,duration_s", "3,-1", "ends before it starts"),
    ],
)
def test_a_doubtful_span_is_refused_by_its_column(tmp_path, headings, cells, cause):
    with pytest.raises(InputError, match=cause):
        listed(tmp_path, headings, cells)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("manifest.xlsx", [("rattle", None, None)]),
        ("dcase_manifest.tsv", [("Dog", 1, 2)]),
        ("dcase_events.txt", [("car", 1, 2), ("brakes", 3, 4.5)]),
    ],
)
def test_other_peoples_lists(name, rows):
    clips = gather(shared(f"hard-files/{name}"))
    assert [(clip.label, clip.start_s, clip.end_s) for clip in clips] == rows
    assert {clip.path for clip in clips} == {shared("hard-files/take.wav")}


def test_a_workbook_as_people_keep_one(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "list.xlsx"
    book.active["A1"] = "Read me first"
    sheet = book.create_sheet("Takes")
    sheet["B2"] = "Door test"
    sheet.append([None, "File", "Label", "Group", "Start (s)", "End (s)"])
    sheet.append([None, "a, b.wav", '异响\n"2"', 7, 1.234, datetime.time(0, 1, 2, 500_000)])
    book.save(path)
    [clip] = gather(path)
    assert (clip.file, clip.label, clip.group) == ("a, b.wav", '异响 "2"', "7")
    assert (clip.start_s, clip.end_s) == (1.234, 62.5)
    sheet["E4"] = "soon"
    book.save(path)
    with pytest.raises(InputError, match="line 4: 'soon'"):
        gather(path)
    sheet["XFD1048576"] = "stray"
    book.save(path)
    with pytest.raises(InputError, match="as CSV"):
        gather(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        gather(path)


@pytest.mark.parametrize(
    ("page", "word"),
    [("gbk", "车门异响"), ("shift_jis", "びびり音"), ("euc-kr", "도어소음"), ("cp1251", "дребезг")],
)
def test_a_manifests_code_page_is_named_and_can_be_chosen(tmp_path, page, word):
    (path := tmp_path / "list.csv").write_bytes(f"file,label\r\n{word}.wav,{word}\r\n".encode(page))
    warnings = []
    progress = Progress(warn=warnings.append)
    [clip] = gather(path, encoding=page, progress=progress)
    assert (clip.file, clip.label, warnings) == (f"{word}.wav", word, [])
    gather(path, progress=progress)
    assert "was read as" in warnings[0] and "--encoding" in warnings[0]
