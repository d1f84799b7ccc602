"""Fitting a table on a page or a slide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from workbench.core.table import Column, Table

# The colours of results, dark enough to read on white.
VERDICT_COLOURS = {"FAIL": "#b3261e", "INVALID": "#5f6368", "REVIEW": "#9a5b00", "PASS": "#1b6e3c"}
VERDICT_COLOURS |= dict.fromkeys(("GONE", "BETTER"), VERDICT_COLOURS["PASS"])
VERDICT_COLOURS |= dict.fromkeys(("WORSE", "NEW"), VERDICT_COLOURS["FAIL"])
VERDICT_COLOURS |= {"SAME": VERDICT_COLOURS["REVIEW"], "UNTESTED": VERDICT_COLOURS["INVALID"]}
VERDICT_COLOURS["BACKGROUND"] = VERDICT_COLOURS["REVIEW"]
INK, MUTED, ACCENT, RULE, TINT = "#1c2330", "#5b6472", "#1f5fa8", "#d5dae1", "#eef2f7"
_MOST_INDENT = 16.0
_SENTENCE = 24  # characters


@dataclass(frozen=True)
class Part:
    """Columns that fit side by side. The first of `rows` holds the headings."""

    rows: list[list[str]]
    widths: list[float]
    numeric: list[bool]
    indents: list[float]  # of text, to keep it clear of the numbers on its left


def first_rows(table: Table, most: int) -> tuple[Table, str]:
    """At most so many rows, and a sentence that says so if there are more."""
    if len(table.rows) <= most:
        return table, ""
    said = f"The first {most:,} of {len(table.rows):,} rows. The XLSX and CSV exports hold all."
    return replace(table, rows=table.rows[:most], clips=table.clips[:most]), said


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold no text, and so stand to the right."""
    return [
        not any(isinstance(row[index], str) and row[index] for row in table.rows)
        for index in range(len(table.columns))
    ]


def fitted(table: Table, room: float, measure: Callable[[str], float]) -> list[Part]:
    """The table within a width. Text wraps; columns that still do not fit go in further parts.

    Each part starts with the first column. `measure` gives a text's width with its padding.
    """
    rows = [[column.heading for column in table.columns], *table.shown_rows(Column.typeset)]
    numeric = numeric_columns(table)
    wanted: list[float] = []
    least: list[float] = []
    has_sentences = any(len(cell) > _SENTENCE and " " in cell for row in rows[1:] for cell in row)
    for heading, *cells in zip(*rows, strict=True):
        body = max(map(measure, set(cells)), default=0)
        words = {word for text in (heading, *cells) for word in text.split()}
        longest_word = min(max(map(measure, words), default=measure("")), room / 4)
        # A heading over numbers gives way to sentences, which would else take many lines.
        gives_way = has_sentences and numeric[len(wanted)]
        wanted.append(max(body, longest_word if gives_way else measure(heading)))
        least.append(max(min(body, room / 8 if least else room / 4), longest_word))
    groups = [[0]] if wanted else []
    for index in range(1, len(wanted)):
        if sum(least[each] for each in groups[-1]) + least[index] > room:
            groups.append([0])
        groups[-1].append(index)
    parts = []
    for group in groups:
        widths = shared_widths([least[i] for i in group], [wanted[i] for i in group], room)
        indents = [0.0] + [
            min(max(width - wanted[index], 0), _MOST_INDENT) * (numeric[left] > numeric[index])
            for left, index, width in zip(group, group[1:], widths[1:], strict=False)
        ]
        cells = [[row[index] for index in group] for row in rows]
        parts.append(Part(cells, widths, [numeric[index] for index in group], indents))
    return parts


def shared_widths(least: Sequence[float], wanted: Sequence[float], room: float) -> list[float]:
    """Widths that fill the room. The columns that lack least are satisfied first."""
    widths, spare = list(least), room - sum(least)
    order = sorted(range(len(widths)), key=lambda index: wanted[index] - least[index])
    for done, index in enumerate(order):
        given = min(max(wanted[index] - least[index], 0), spare / (len(order) - done))
        widths[index] += given
        spare -= given
    return [width + spare / len(widths) for width in widths]
