import math
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

from tests.plots.samples import CLIPS
from workbench.core.table import Column, Table
from workbench.gui.widgets.table_view import TableView

ROWS = [["=b", 10.0], ["<i>a long name that has markup</i>", 9.0], ["C", None], ["d", -100.0]]
TABLE = Table("Scores", [Column("Name"), Column("Score", ".1f")], ROWS, CLIPS)


@pytest.fixture
def table(session, show):
    view = show(TableView(session))
    view.set_table(TABLE)
    return view


def shown(table, column):
    return [table.model.index(row, column).data() for row in range(table.model.rowCount())]


def click_heading(qtbot, table, column):
    header = table.view.horizontalHeader()
    at = QPoint(header.sectionViewportPosition(column) + 15, 8)
    qtbot.mouseClick(header.viewport(), Qt.LeftButton, pos=at)


def test_numbers_sort_by_size_with_blanks_last_and_a_third_click_unsorts(qtbot, table):
    orders = []
    for _ in range(3):
        click_heading(qtbot, table, 1)
        orders.append(shown(table, 1))
    assert orders == [
        ["−100.0", "9.0", "10.0", ""],
        ["10.0", "9.0", "−100.0", ""],
        ["10.0", "9.0", "", "−100.0"],
    ]
    click_heading(qtbot, table, 0)
    assert shown(table, 0)[2:] == ["C", "d"]


def test_a_sorted_row_still_leads_to_its_own_sound(qtbot, table, session):
    opened, rows = [], []
    session.clip_opened.connect(opened.append)
    table.row_selected.connect(rows.append)
    click_heading(qtbot, table, 1)
    cell = table.view.visualRect(table.model.index(0, 0)).center()
    qtbot.mouseClick(table.view.viewport(), Qt.LeftButton, pos=cell)
    qtbot.keyClick(table.view, Qt.Key_Down)
    qtbot.keyClick(table.view, Qt.Key_Return)
    assert opened == [CLIPS[3], CLIPS[1]] and rows[-2:] == [3, 1]
    click_heading(qtbot, table, 1)
    assert table.selected_rows() == [1]


def test_sorting_outlasts_new_rows(qtbot, table):
    click_heading(qtbot, table, 1)
    table.set_table(replace(TABLE, rows=[["x", 2.0], ["y", math.nan], ["z", 1.0]], clips=()))
    assert shown(table, 0) == ["z", "x", "y"]


def test_markup_stays_text_in_a_tooltip(table):
    assert "&lt;i&gt;" in table.model.index(1, 0).data(Qt.ToolTipRole)


def test_copy_csv_and_report(qtbot, table, session, click, choose_file, settle, tmp_path):
    table.select_row(0)
    qtbot.keyClick(table.view, Qt.Key_C, Qt.ControlModifier)
    assert QGuiApplication.clipboard().text() == "Name\tScore\n'=b\t10.0\n"
    QGuiApplication.clipboard().clear()
    reported = []
    session.report_requested.connect(lambda shown, _: reported.append(shown))
    click_heading(qtbot, table, 1)
    click(table, "Add to report")
    assert (reported[0].rows[0], reported[0].clips[0]) == (ROWS[3], CLIPS[3])
    choose_file(tmp_path / "t.csv")
    click(table, "Save as CSV")
    settle()
    assert (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()[:2] == [
        "Name,Score",
        "d,-100.0",
    ]


def test_a_wide_table_fits_by_leaving_out_spare_columns_until_asked(qtbot, table, click):
    columns = [Column("File"), *(Column(f"Level {n} (dBFS)", ".1f") for n in range(12))]
    table.spare = [column.heading for column in columns[:2:-1]]
    table.resize(500, 300)
    table.set_table(Table("Wide", columns, [["a.wav", *[-10.0] * 12]]))
    view, bar = table.view, table.view.horizontalScrollBar()
    qtbot.waitUntil(lambda: bar.maximum() == 0)
    assert view.isColumnHidden(12) and not view.isColumnHidden(3)
    table.copy()
    assert QGuiApplication.clipboard().text().split("\n")[1] == "a.wav" + "\t-10.0" * 12
    table.all_columns.trigger()
    qtbot.waitUntil(lambda: bar.maximum() > 0)
    assert not view.isColumnHidden(12)
    table.resize(1900, 300)
    qtbot.waitUntil(lambda: not table.all_columns.isVisible())


def test_a_column_has_room_for_its_widest_text_and_not_only_its_longest(table):
    table.set_table(Table("T", [Column("A")], [["i" * 21], ["W" * 20]]))
    assert table.view.columnWidth(0) > table.view.fontMetrics().horizontalAdvance("W" * 20)
