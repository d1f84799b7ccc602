"""A recording's events, as a table and over time."""

from collections.abc import Sequence

import numpy as np

from workbench.core.speeds import speed_columns
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import band_name, counted, joined
from workbench.drawing.spec import Axis, Colour, Line, Mark, Plot, Points, Role, Symbol
from workbench.engine.scan.result import SPEECH, Event, Match, Scan
from workbench.plots.identification import UNKNOWN

SYMBOLS: dict[str, Symbol] = {"impact": "circle", "squeak": "triangle", "buzz": "square"}

_KIND = Column(
    "Kind",
    tip="Speech is no fault, and reports leave out its sound. "
    "Label an event “speech”, or anything else, to change this",
)
_EXCESS = Column("Excess (dB)", ".1f", "How far the event rises above its background")
_CHARACTER = Column(
    "Character", tip="An impact dies away, a squeak holds a high pitch, a buzz is sustained"
)


def events_table(scan: Scan) -> Table:
    """A row for each event. Names and groups have columns only when there are any.

    The rows' sounds hold no speech, because a table may go into a report.
    """
    columns: list[tuple[Column, Sequence[Cell]]] = []

    def add(column: Column, name: str) -> None:
        columns.append((column, [getattr(event, name) for event in scan.events]))

    add(Column("Start (s)", ".3f"), "start_s")
    add(Column("End (s)", ".3f"), "end_s")
    if len(scan.noises) < len(scan.events):
        add(_KIND, "kind")
    if _is_named(scan):
        names = [each.label or (None if each.kind == SPEECH else UNKNOWN) for each in scan.events]
        columns.append((Column("Name"), names))
    if any(event.group for event in scan.events):
        add(Column("Group", tip="Unnamed events of one group sound alike"), "group")
    columns += speed_columns(scan.events)
    columns.append((_CHARACTER, [None if e.kind == SPEECH else e.character for e in scan.events]))
    add(_EXCESS, "prominence_db")
    add(Column("Channel", tip="Where it is loudest"), "channel")
    add(Column("Low (Hz)", ".0f"), "low_hz")
    add(Column("High (Hz)", ".0f"), "high_hz")
    if scan.model:
        add(Column("Closest", tip="The class that it most resembles, even if unknown"), "best")
    return Table(
        f"Events in {scan.clip.name}",
        [column for column, _ in columns],
        list(zip(*(cells for _, cells in columns), strict=True)),
        scan.clips_without_speech(),
        summary(scan),
    )


def events_plot(scan: Scan) -> Plot:
    """Each event's excess at its time, coloured by its name and shaped by its character."""
    kinds: dict[tuple[str, str], list[Event]] = {}
    sounds = dict(zip(scan.events, scan.clips_without_speech(), strict=True))
    for event in scan.noises:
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
            [sounds[event] for event in events],
        )
        for (name, character), events in sorted(kinds.items())
    ]
    for (name, character), events in sorted(kinds.items()):
        colour = name or (Role.INK if _is_named(scan) else list(SYMBOLS).index(character))
        if long := [each for each in events if each.is_long]:
            marks.append(_bars(long, "", colour))
    if talk := [event for event in scan.events if event.kind == SPEECH]:
        marks.append(_bars(talk, SPEECH, Role.MUTED))
    top_db = 1.1 * max((event.prominence_db for event in scan.events), default=20.0)
    return Plot(
        f"Events in {scan.clip.name}",
        Axis("Time", "s", limits=scan.span_s),
        Axis("Excess", "dB", limits=(0.0, top_db)),
        marks,
        summary(scan),
    )


def _bars(events: Sequence[Event], label: str, colour: Colour) -> Line:
    """A stroke from each event's start to its end."""
    times_s = np.ravel([(each.start_s, each.end_s, np.nan) for each in events])
    return Line(times_s, np.repeat([each.prominence_db for each in events], 3), label, colour)


def matches_table(matches: Sequence[Match]) -> Table:
    """The sounds found by a search, the most alike first."""
    alike = Column("Similarity", ".2f", "1 is the same sound; unrelated sounds reach about 0.4")
    speeds = speed_columns(matches)
    rows = [
        (
            match.clip.path.name,
            match.event.start_s if match.event else match.clip.start_s,
            match.similarity,
            match.event.plain_name if match.event else None,
            *(cells[row] for _, cells in speeds),
        )
        for row, match in enumerate(matches)
    ]
    columns = [Column("Recording"), Column("Start (s)", ".2f"), alike, _CHARACTER]
    sounds = [None if match.near_speech else match.clip for match in matches]
    columns += [column for column, _ in speeds]
    return Table("Similar sounds", columns, rows, sounds)


def summary(scan: Scan) -> str:
    """How many events were found, where, which model named them, and what the review did."""
    count, length_s = len(scan.noises), scan.span_s[1] - scan.span_s[0]
    where = f"{len(scan.channels)} channels" if scan.channels[1:] else scan.channels[0]
    named = f", named by {scan.model}" if scan.model and count else ""
    events = counted(count, "event") if count else "No events"
    review = [f"{scan.labelled} labelled"] if scan.labelled else []
    review += [f"{scan.rejected} more rejected and left out"] if scan.rejected else []
    reviewed = f" In review: {joined(review)}." if review else ""
    talk = len(scan.events) - count
    speech = f" Not counted: speech, {counted(talk, 'time')}." if talk else ""
    return f"{events} in {length_s:.1f} s of {where}{named}.{speech}{reviewed}"


def _is_named(scan: Scan) -> bool:
    return bool(scan.model or scan.labelled)
