"""Comparing events by place, and pooling them into a location."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.wording import joined, with_minus
from workbench.dsp.location.pairs import delays_s, likeness
from workbench.dsp.location.search import CLEAR, MARGIN_M, Frame, find_place, whole_region
from workbench.engine.clips.sound import sensors_of
from workbench.engine.faults.place import (
    Heard,
    Layout,
    Location,
    Point,
    Reading,
    known,
    packed,
    unpacked,
)

FIXED_M = 0.5  # a coordinate with more doubt than this is not fixed
TOGETHER_MS, TOGETHER_DB = 0.15, 1.0  # sensors this close are equally early, or strong
APART_MS, APART_DB = 2.0, 6.0  # what tells two places apart, without two microphones
_LAYOUTS: tuple[Layout, ...] = ("none", "line", "plane", "space")


def positions_of(clip: Clip) -> dict[str, Point]:
    """The positions that the clip's set-up gives, by the name of the sensor."""
    return {each.name: each.position_m for each in sensors_of(clip) if each.position_m}


def place_distances(heard: Sequence[Heard]) -> Array:
    """[events, events], from 0 for one place to 1 for different ones. NaN if no sensors tell.

    It needs no positions. Microphones are compared by the phases between them, and other sensors
    by their levels and arrivals.
    """
    paired = [set(each.pairs) for each in heard if each.pairs]
    shared = [pair for pair in _pairs(heard) if all(pair in each for each in paired)]
    if not shared:
        return _by_readings(heard)
    by_phase = 1 - likeness(_of_pair(heard, pair) for pair in shared)
    has = np.isfinite(by_phase.diagonal())
    return by_phase if has.all() else np.where(np.outer(has, has), by_phase, _by_readings(heard))


def _pairs(heard: Sequence[Heard]) -> tuple[tuple[str, str], ...]:
    return tuple(dict.fromkeys(pair for each in heard for pair in each.pairs))


def _of_pair(heard: Sequence[Heard], pair: tuple[str, str]) -> Array:
    """Each event's phases [events, bins] at one pair, or zeros."""
    values = np.zeros((len(heard), max(each.phases.shape[1] for each in heard), 2), np.float32)
    for row, each in zip(values, heard, strict=True):
        if pair in each.pairs:
            row[: each.phases.shape[1]] = each.phases[each.pairs.index(pair)]
    return values.view(np.complex64)[..., 0]


def _summed(heard: Sequence[Heard], name: str) -> Array:
    """The events' `onsets`, `phases` or `paths`, [pairs, bins]."""
    rows = {pair: row for row, pair in enumerate(_pairs(heard))}
    bins = max(getattr(each, name).shape[1] for each in heard)
    total = np.zeros((len(rows), bins), np.complex64)
    for each in heard:
        cross = each.events * unpacked(getattr(each, name))
        total[[rows[pair] for pair in each.pairs], : cross.shape[1]] += cross
    return total


def _sensors(heard: Sequence[Heard]) -> list[Reading]:
    return list({each.sensor: each for event in heard for each in event.readings}.values())


def _values(heard: Sequence[Heard], name: str, lost: float = np.nan) -> Array:
    """A field of the readings [events, sensors]: `lost` for None, and NaN for no such sensor."""
    columns = {each.sensor: at for at, each in enumerate(_sensors(heard))}
    values = np.full((len(heard), len(columns)), np.nan)
    for row, event in zip(values, heard, strict=True):
        for each in event.readings:
            row[columns[each.sensor]] = lost if (value := getattr(each, name)) is None else value
    return values


def _by_readings(heard: Sequence[Heard]) -> Array:
    def spread(values: Array) -> Array:
        """The mean square difference between two sensors' differences from event to event."""
        has, values = np.isfinite(values).astype(float), np.nan_to_num(values)
        count, squares, sums = has @ has.T, values**2 @ has.T, values @ has.T
        count[count < 2] = np.nan
        total = squares + squares.T - 2 * values @ values.T - (sums - sums.T) ** 2 / count
        return 2 * np.maximum(total, 0) / (count - 1)

    levels = spread(_values(heard, "excess_db", 0) / APART_DB)
    arrivals = spread(_values(heard, "arrival_ms") / APART_MS)
    return 1 - np.exp(-(levels + np.where(np.isnan(arrivals), levels, np.minimum(arrivals, 2))) / 2)


def _medians(values: Array) -> Array:
    """Of each column's finite values."""
    columns = (each[np.isfinite(each)] for each in values.T)
    return np.array([np.median(each) if len(each) else np.nan for each in columns])


def pooled(heard: Sequence[Heard]) -> Heard:
    """Events of one source as one, which can be compared and located as they can."""
    if len(heard) == 1:
        return heard[0]
    sensors, pairs = _sensors(heard), _pairs(heard)
    cross, count = _summed(heard, "onsets"), sum(each.events for each in heard)
    excess_db = _medians(_values(heard, "excess_db", 0))
    lost = np.where(excess_db > 0, 1, np.nan)
    is_microphone = np.array([each.role == "microphone" for each in sensors])
    anchor = int(np.argmax(excess_db + 1000 * is_microphone))
    arrivals_ms = _values(heard, "arrival_ms")
    arrivals_ms = _medians(arrivals_ms - arrivals_ms[:, [anchor]]) * lost
    if pairs:
        late_ms = 1000 * delays_s(cross, _indices(pairs, [s.sensor for s in sensors]), len(sensors))
        arrivals_ms = np.where(is_microphone, (late_ms - late_ms[anchor]) * lost, arrivals_ms)
    coherences = _medians(_values(heard, "coherence"))
    coherences[anchor] = np.nan
    columns = (
        excess_db * lost,
        _medians(_values(heard, "level_db")) * lost,
        arrivals_ms - np.fmin.reduce(arrivals_ms),
        coherences,
    )
    readings = tuple(
        Reading(each.sensor, each.role, each.unit, *map(known, values))
        for each, *values in zip(sensors, *columns, strict=True)
    )
    phases, paths = (packed(_summed(heard, name)) for name in ("phases", "paths"))
    return Heard(readings, pairs, packed(cross), phases, paths, count)


def _indices(pairs: Sequence[tuple[str, str]], names: list[str]) -> Array:
    return np.array([[names.index(name) for name in pair] for pair in pairs])


def locate(heard: Sequence[Heard], positions_m: Mapping[str, Point]) -> Location:
    """Where the events come from. It reads no sound, so sensors can be moved afterwards.

    Only microphones give the position, since a structure carries sound at other speeds than air.
    """
    if not heard:
        return Location()
    whole = pooled(heard)
    nearest, sentence = _first_and_strongest(whole.readings)
    found = Location(whole.readings, sentence, nearest)
    cross = unpacked(whole.onsets)
    rows = [
        row
        for row, pair in enumerate(whole.pairs)
        if all(name in positions_m for name in pair) and cross[row].any()
    ]
    pairs = [whole.pairs[row] for row in rows]
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    microphones_m = np.array([positions_m[name] for name in names], float)
    if not rows or not (frame := Frame.of(microphones_m)).rank:
        return _saying(found, _why_not(whole, positions_m))
    found = replace(found, layout="pair" if len(names) == 2 else _LAYOUTS[frame.rank])
    paths = unpacked(whole.paths)[rows]
    fix = find_place(cross[rows], paths, _indices(pairs, names), microphones_m, frame)
    hearing = [each for each in whole.readings if each.sensor in names and each.excess_db]
    if fix.clarity < CLEAR or len(hearing) < 2:
        return _saying(found, "The microphones agree on no position.")

    region_m, cell_m = whole_region(fix, frame)
    found = replace(found, region_m=region_m.astype(np.float32), cell_m=cell_m)
    if found.layout == "pair":
        return _saying(found, "Two microphones give a direction, but no position.")
    doubt_m = float(np.linalg.norm(fix.region_m - fix.position_m, axis=1).max()) + MARGIN_M
    is_open = np.abs(frame.axes[frame.rank :]).max(axis=0, initial=0) > 0.2
    fixed = ~is_open & (np.abs(fix.region_m - fix.position_m).max(axis=0) <= FIXED_M)
    found = replace(
        found,
        position_m=tuple((fix.position_m.round(3) + 0.0).tolist()),
        fixed=tuple(fixed.tolist()),
        doubt_m=round(doubt_m, 2),
    )
    away_m = float(np.linalg.norm(frame.axes[frame.rank :] @ (fix.position_m - frame.centre_m)))
    return _saying(found, _position_words(found, is_open, away_m))


def _saying(location: Location, more: str) -> Location:
    return replace(location, sentence=f"{location.sentence} {more}".strip())


def _first_and_strongest(readings: Sequence[Reading]) -> tuple[str | None, str]:
    """The sensor to name the place by, and a sentence on it."""
    excess_db = {each.sensor: each.excess_db for each in readings if each.excess_db is not None}
    if len(readings) < 2 or not excess_db:
        return next(iter(excess_db), None), ""
    strongest = max(excess_db, key=excess_db.__getitem__)
    if len(excess_db) == 1:
        return strongest, f"Stands out only at {strongest}."
    late_ms = {each.sensor: each.arrival_ms for each in readings if each.arrival_ms is not None}
    if len(late_ms) < 2:
        return strongest, f"Strongest at {strongest}."
    early = [name for name in late_ms if late_ms[name] <= TOGETHER_MS]
    first = max(early, key=lambda name: excess_db.get(name, 0))
    if excess_db.get(first, 0) >= excess_db[strongest] - TOGETHER_DB:
        return first, f"First and strongest at {first}."
    return first, f"First at {first}, and strongest at {strongest}."


def _why_not(heard: Heard, positions_m: Mapping[str, Point]) -> str:
    microphones = [each.sensor for each in heard.readings if each.role == "microphone"]
    if len(heard.readings) < 2:
        return "One sensor cannot tell where it is."
    if len(microphones) < 3:
        return "A position needs three microphones or more."
    if len({positions_m[name] for name in microphones if name in positions_m}) < 2:
        return "A position needs the positions of the microphones."
    return "The microphones agree on no position."


def _position_words(location: Location, is_open: Array, away_m: float) -> str:
    """The coordinates that the layout can fix, their doubt, and what it leaves open."""
    named = zip("xyz", location.position_m or (), is_open, strict=True)
    parts = [f"{a} = {with_minus(f'{round(m, 2) + 0.0:.2f}')} m" for a, m, no in named if not no]
    text = f"At {', '.join(parts)}" if parts else ""
    if is_open.any():
        away = f"{away_m:.2f} m from the {location.layout} of the microphones"
        text = f"{text}, {away}" if text else f"It is {away}"
    text += f", within {location.doubt_m:.2f} m."
    unfixed = joined([axis for axis, no in zip("xyz", is_open, strict=True) if no] or [""], " or ")
    if location.layout == "line":
        return f"{text} A line of microphones cannot fix {unfixed}."
    if location.layout == "plane":
        return f"{text} It may be on either side of that plane, so {unfixed} is not fixed."
    return text
