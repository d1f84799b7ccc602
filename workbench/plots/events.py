"""A recording's events, as a table and over time."""

from collections.abc import Sequence

import numpy as np

from workbench.core.speeds import speed_columns
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import band_name, counted, joined
from workbench.drawing.spec import Axis, Mark, Plot, Points, Role, Symbol
from workbench.engine.scan.result import Event, Match, Scan
from workbench.plots.identification import UNKNOWN

SYMBOLS: dict[str, Symbol] = {"impact": "circle", "squeak": "triangle", "buzz": "square"}

_PROMINENCE = Column("Prominence (dB)", ".1f", "How far the event rises above its background")
_CHARACTER = Column(
    "Character", tip="An impact dies away, a squeak holds a high pitch, a buzz is sustained"
)


def events_table(scan: Scan) -> Table:
    """A row for each event. Names and groups have columns only when there are any."""
    columns: list[tuple[Column, Sequence[Cell]]] = []

    def add(column: Column, name: str, missing: Cell = None) -> None:
        values = (getattr(event, name) for event in scan.events)
        columns.append((column, [missing if value is None else value for value in values]))

    add(Column("Start (s)", ".3f"), "start_s")
    add(Column("End (s)", ".3f"), "end_s")
    if _is_named(scan):
        add(Column("Name"), "label", UNKNOWN)
    if any(event.group for event in scan.events):
        add(Column("Group", tip="Unnamed events of one group sound alike"), "group")
    columns += speed_columns(scan.events)
    add(_CHARACTER, "character")
    add(_PROMINENCE, "prominence_db")
    add(Column("Channel", tip="Where it is loudest"), "channel")
    add(Column("Low (Hz)", ".0f"), "low_hz")
    add(Column("High (Hz)", ".0f"), "high_hz")
    if scan.model:
        add(Column("Closest", tip="The class that it most resembles, even if unknown"), "best")
    return Table(
        f"Events in {scan.clip.name}",
        [column for column, _ in columns],
        list(zip(*(cells for _, cells in columns), strict=True)),
        [event.clip for event in scan.events],
        summary(scan),
    )


def events_plot(scan: Scan) -> Plot:
    """Each event's prominence at its time, coloured by its name and shaped by its character."""
    kinds: dict[tuple[str, str], list[Event]] = {}
    for event in scan.events:
        kinds.setdefault((event.label or "", event.character), []).append(event)
    marks: list[Mark] = [
        Points(
            np.array([event.start_s for event in events]),
            np.array([event.prominence_db for event in events]),
            f"{name or UNKNOWN} ({character})" if _is_named(scan) else character,
            name or (Role.INK if _is_named(scan) else list(SYMBOLS).index(character)),
            SYMBOLS[character],
            7.0,
            [f"{each.start_s:.2f} s, {band_name(each.low_hz, each.high_hz)}" for each in events],
            [event.clip for event in events],
        )
        for (name, character), events in sorted(kinds.items())
    ]
    top_db = 1.1 * max((event.prominence_db for event in scan.events), default=20.0)
    return Plot(
        f"Events in {scan.clip.name}",
        Axis("Time", "s", limits=scan.span_s),
        Axis("Prominence", "dB", limits=(0.0, top_db)),
        marks,
        summary(scan),
    )


def matches_table(matches: Sequence[Match]) -> Table:
    """The sounds found by a search, the most alike first."""
    alike = Column("Similarity", ".2f", "1 is the same sound; unrelated sounds reach about 0.4")
    rows = [
        (
            match.clip.path.name,
            match.event.start_s if match.event else match.clip.start_s,
            match.similarity,
            match.event.character if match.event else None,
        )
        for match in matches
    ]
    columns = [Column("Recording"), Column("Start (s)", ".2f"), alike, _CHARACTER]
    return Table("Similar sounds", columns, rows, [match.clip for match in matches])


def summary(scan: Scan) -> str:
    """How many events were found, where, which model named them, and what the review did."""
    count, length_s = len(scan.events), scan.span_s[1] - scan.span_s[0]
    where = f"{len(scan.channels)} channels" if scan.channels[1:] else scan.channels[0]
    named = f", named by {scan.model}" if scan.model and count else ""
    events = counted(count, "event") if count else "No events"
    review = [f"{scan.labelled} labelled"] if scan.labelled else []
    review += [f"{scan.rejected} more rejected and left out"] if scan.rejected else []
    reviewed = f" In review: {joined(review)}." if review else ""
    return f"{events} in {length_s:.1f} s of {where}{named}.{reviewed}"


def _is_named(scan: Scan) -> bool:
    return bool(scan.model or scan.labelled)
