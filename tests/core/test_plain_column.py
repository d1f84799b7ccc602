"""Reading a column in bulk gives what reading it cell by cell does."""

from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.delimited import parse_table
from workbench.core.plain_column import PlainColumn

FORMS = ["", ".3f", "+.6E", "12.4g", ".0f", "#.0f", ".45f"]


def table(cells):
    text = "n;x\n" + "".join(f"1;{cell}\n" for cell in cells)
    sheet = parse_table(Path("t.csv"), text, ["x"])
    assert isinstance(sheet.columns[1], PlainColumn)
    return sheet


@given(st.lists(st.floats(), min_size=1, max_size=9), st.sampled_from(FORMS))
def test_numbers_are_those_of_float(values, form):
    cells = [format(value, form) for value in values]
    np.testing.assert_array_equal(table(cells).numbers("x"), [float(cell) for cell in cells])


@given(st.lists(st.text("aé1 ", max_size=24), max_size=30))
def test_kinds_give_back_the_cells(cells):
    cells = ["1", *cells]
    texts, indices = table(cells).kinds("x")
    assert [texts[index] for index in indices] == [cell.strip() for cell in cells]


def test_a_long_column_with_a_late_decimal_comma_and_a_gap():
    values = np.random.default_rng(0).normal(size=40_000)
    np.testing.assert_array_equal(table(values).numbers("x"), values)
    found = table([*values, "1,5", ""]).numbers("x")
    np.testing.assert_array_equal(found, [*values, 1.5, np.nan])
    texts, indices = table(np.sort(values > 1)).kinds("x")
    assert (texts, indices.sum()) == (["False", "True"], (values > 1).sum())
