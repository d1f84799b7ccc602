import gzip
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core import delimited
from workbench.core.cells import parse_number
from workbench.core.delimited import parse_table, read_table
from workbench.core.errors import InputError
from workbench.core.table import Column, Table
from workbench.core.text import read_text

CLEAN = "file,label,start_s\na b.wav,Tür,0.5\nc.wav,seat creak,12.25\n"


def table(text, required=("file",), headless=False):
    return parse_table("t.csv", text, required, headless)


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(coding) for coding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace("\n", end).encode() for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n")),
        *(CLEAN.replace(",", mark).encode() for mark in (";", "\t", "|", " , ")),
        "file;label;start_s\na b.wav;Tür;0,5\nc.wav;seat creak;12,25".encode(),
        'file label start_s\n"a b.wav"  Tür 0.5\n c.wav "seat creak" 12.25\n'.encode(),
        ("sep=,\n" + CLEAN).encode(),
        ("Test file list\n\n" + CLEAN + "# checked\n").encode(),
        CLEAN.replace("file,label,start_s", ' FILE ,"Label",Start (s)').encode(),
        CLEAN.replace("start_s\n", "start_s\n,,[s]\n").encode(),
        CLEAN.replace("ü", "u\u0308").replace("seat ", "seat\xa0").encode(),
        CLEAN.replace("0.5", "500 ms").replace("12.25", "0:12.25").encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    sheet = read_table(tmp_path / "t.csv", ["file"])
    assert sheet.texts("file") == ["a b.wav", "c.wav"]
    assert sheet.texts("label") == ["Tür", "seat creak"]
    assert sheet.seconds("start_s").tolist() == [0.5, 12.25]
    assert sheet.texts("group") == ["", ""]


def test_packed_text_is_unpacked_and_limited(tmp_path):
    path = tmp_path / "t.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode() * 100))
    assert read_text(path) == CLEAN * 100
    with pytest.raises(InputError, match="over the limit"):
        read_text(path, 1000)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match="damaged gzip"):
        read_text(path)


def test_one_column_keeps_spaces_and_commas_in_names():
    assert table("file\nseat, left.wav\n").texts("file") == ["seat, left.wav"]


@pytest.mark.parametrize(
    "text",
    [
        "1 2.5\n-1 nan\n-1 -3\n",
        "  1\t 2.5\n -1 NaN\n-1   -3",
        "1;2,5\n-1;\n-1;-3\n",
        "1,2.5\n-1,n/a\n-1,−3",
    ],
)
def test_a_list_needs_no_header(text):
    sheet = table(text, ("label", "score"), headless=True)
    assert sheet.header == ("", "")
    assert sheet.numbers(0).tolist() == [1, -1, -1]
    np.testing.assert_array_equal(sheet.numbers(1), [2.5, math.nan, -3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title\n\nfile,x\na,1\n\nb,two\n", r"line 6: 'two' is not a number"),
        ('file,x\n"a\nb",1\nc,#DIV/0!\n', r"line 4: '#DIV/0!' is not a number"),
        ('file,x\na,7\nb,"1,234"\n', r"line 3: '1,234' could be 1.234 or 1234"),
        ("file;x\na;0,5\nb;1.234\n", r"line 3: '1.234' could be 1.234 or 1234"),
        ("file\tx\na\t1,234.5\nb\t2,000\n", r"line 3: '2,000' could be"),
        ("file;x;y\na;4.000;1.500,5\n", r"line 2: '4.000' could be 4.000 or 4000"),
        ("file,x\na,0,5\n", r"line 2: has 3 cells where 2"),
        ('file,x\na,1\n"b,2\nc,3\nd,4\n', r"line 3: a cell does not end"),
        ("name,x\na,1\n", r"no header naming 'file'"),
        ("\n", r"is empty"),
    ],
)
def test_a_message_names_the_line_and_the_value(text, message):
    with pytest.raises(InputError, match=message):
        table(text).numbers("x")


def test_a_mistyped_first_row_is_not_taken_for_a_title():
    with pytest.raises(InputError, match="line 1: '#NUM!'"):
        table("1,#NUM!\n0,2\n1,3\n", (), headless=True).numbers(1)


@pytest.mark.parametrize("text", ["file;x\na;1,234\n", "file\tx\ty\na\t1,234\t0,5\n"])
def test_the_rest_of_the_file_can_settle_a_decimal_comma(text):
    assert table(text).numbers("x").tolist() == [1.234]


@pytest.mark.parametrize("text", ["1,234.5", "1.234,5", "1\xa0234,5", "1'234.5", "１２３４．５"])
def test_grouped_numbers(text):
    assert parse_number(text) == 1234.5


@given(
    st.lists(st.tuples(st.text("=+-@a,;\"é'\n", min_size=1).map(lambda t: t + "z"), st.floats()))
)
def test_what_we_export_reads_back(tmp_path_factory, rows):
    rows = [(text.lstrip("'\n"), value) for text, value in rows]
    path = tmp_path_factory.getbasetemp() / "exported.csv"
    Table("", [Column("file"), Column("x")], rows).save_csv(path)
    sheet = read_table(path, ["file"])
    assert sheet.texts("file") == [text for text, _ in rows]
    np.testing.assert_array_equal(sheet.numbers("x"), [value for _, value in rows])


def test_parts_join_with_their_line_numbers(monkeypatch):
    monkeypatch.setattr(delimited, "PART_CHARACTERS", 50)
    rows = [f"f{n},{n}\n" for n in range(100)]
    rows[40], rows[70] = "\nf40,40\n", '"f\n70",70\n'
    sheet = table("file,x\n" + "".join(rows))
    assert sheet.numbers("x").tolist() == list(range(100))
    assert [sheet.lines[n] for n in (0, 39, 40, 70, 99)] == [2, 41, 43, 73, 103]
