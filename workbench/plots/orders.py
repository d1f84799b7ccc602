"""Order cuts, mean order spectra, levels against a speed, and their tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import band_name, joined
from workbench.drawing.spec import Axis, Dash, Figure, Line, Mark, Plot, Role, Text
from workbench.dsp.rotation.orders import LOBE_BINS, order_power
from workbench.dsp.series import neighbours
from workbench.engine.orders.levels import QUANTITIES, BySpeed
from workbench.engine.orders.result import DIRECTIONS, Against, Direction, Orders, Run, levels_db
from workbench.engine.settings import about

_SHOWN = {"All the time": "all", "Run-up": "run-up", "Coast-down": "coast-down", "Steady": "steady"}
Going = Annotated[Direction, about("Only while the speed rises, falls or holds", options=_SHOWN)]

SOURCES = {"tacho": "the tacho", "channel": "a channel", "log": "the log", "sound": "the sound"}
_DASHES: dict[Direction, Dash] = {"run-up": "solid", "coast-down": "dashed", "steady": "dotted"}
_OVERLAID_REACH = 2  # columns on either side: ragged curves hide each other
_LEAST_SHARE = 0.1  # of the time, for a direction to be drawn unasked
_AXES = {
    "rpm": Axis("Engine speed", "rpm"),
    "speed": Axis("Road speed", "km/h"),
    "time": Axis("Time", "s"),
}


def speed_axis(found: Orders) -> Axis:
    is_wheel = (found.turning, found.against) == ("wheel", "rpm")
    axis = Axis("Wheel speed", "rpm") if is_wheel else _AXES[found.against]
    return replace(axis, limits=(float(found.edges[0]), float(found.edges[-1])))


def order_axis(found: Orders) -> Axis:
    return Axis(f"{found.turning.capitalize()} order", limits=(0, found.tracking.highest))


def value_axis(found: Orders) -> Axis:
    weighting = found.tracking.weighting
    level = "Level" if weighting == "Z" else f"{weighting}-weighted level"
    return Axis("Modulation depth" if found.tracking.envelope_hz else level, found.unit)


def run_names(clips: Sequence[Clip]) -> list[str]:
    """Each with its sensor, and with its folder if two would be the same."""
    names = [f"{clip.name}, {clip.channel}" for clip in clips]
    if len(set(names)) == len(names):
        return names
    return [f"{clip.path.parent.name}/{name}" for clip, name in zip(clips, names, strict=True)]


def order_label(found: Orders, at: int) -> str:
    """Such as `Order 2: firing`. A name that only repeats the number is left out."""
    name = found.names[at]
    is_plain = not name or (found.turning == "engine" and name.startswith("engine, "))
    return f"Order {found.orders[at]:g}" + ("" if is_plain else f": {name}")


def titled(found: Orders, title: str, direction: Direction = "all") -> str:
    envelope = " of the envelope" * bool(found.tracking.envelope_hz)
    return title + envelope + ("" if direction == "all" else f", {direction}")


def method_note(found: Orders) -> str:
    tracking, what = found.tracking, "Road speed" if found.turning == "wheel" else "rpm"
    sources = joined([SOURCES[each] for each in dict.fromkeys(r.source for r in found.runs)])
    band = tracking.envelope_hz
    return (
        f"{what} from {sources}. Hann frames of {1 / tracking.resolution:.3g} turns, "
        f"resolution {tracking.resolution:g} order."
        + (f" Envelope of {band_name(*band)}, as far as it is recorded." if band else "")
    )


def having(found: Orders, direction: Direction) -> list[tuple[int, Run, str]]:
    """The runs that ever go in this direction, with their places and names."""
    named = zip(found.runs, run_names([run.clip for run in found.runs]), strict=True)
    if runs := [(at, run, name) for at, (run, name) in enumerate(named) if direction in run.maps]:
        return runs
    first = found.runs[0]
    others = joined([each for each in first.maps if each != "all"], " or ")
    raise InputError(f"{first.clip.path}: has no {direction} part. Choose {others}.")


def _apart(
    seconds: Sequence[Mapping[Direction, float]], direction: Direction, against: Against
) -> list[Direction]:
    """The directions to draw a curve for."""
    if direction != "all" or against == "time":
        return [direction]
    totals = [sum(each.get(name, 0) for name in DIRECTIONS) for each in seconds]
    shares = [(each, _LEAST_SHARE * total) for each, total in zip(seconds, totals, strict=True)]
    return [d for d in DIRECTIONS if any(each.get(d, 0) >= least for each, least in shares)]


def _directions(found: Orders, direction: Direction) -> list[Direction]:
    seconds = [{name: maps.seconds for name, maps in run.maps.items()} for run in found.runs]
    return _apart(seconds, direction, found.against)


def _cuts(found: Orders, run: Run, direction: Direction) -> Array:
    """The powers [columns, orders]."""
    return order_power(run.maps[direction].by_order, found.tracking.resolution, found.orders)


def _curves(
    found: Orders, run: Run, direction: Direction
) -> Iterator[tuple[str, int | Role, Array]]:
    reach = _OVERLAID_REACH if len(found.runs) > 1 else 0
    if not found.tracking.envelope_hz:
        yield "Overall", Role.INK, levels_db(_smoothed(run.maps[direction].overall, reach))
    for at, cut in enumerate(_cuts(found, run, direction).T):
        yield order_label(found, at), at, found.values(_smoothed(cut, reach))


def _smoothed(power: Array, reach: int) -> Array:
    """The mean over neighbouring columns. A gap stays one."""
    around = np.ma.masked_invalid(neighbours(power, reach, "edge"))
    return np.where(np.isfinite(power), around.mean(axis=-1).filled(np.nan), np.nan)


def cuts_figure(found: Orders, direction: Going = "all") -> Figure:
    """Order cuts and the overall level, with run-up and coast-down apart."""
    runs, apart = having(found, direction), _directions(found, direction)
    panels: dict[str, list[Line]] = {}
    for place, run, name in runs:
        for going in (each for each in apart if each in run.maps):
            for label, colour, values in _curves(found, run, going):
                line = Line(found.centres, values, label, colour, clip=run.clip)
                if len(found.runs) == 1:
                    title = name if going == "all" else f"{going.capitalize()}: {name}"
                    panels.setdefault(title, []).append(line)
                else:
                    legend = name if len(apart) == 1 else f"{name}, {going}"
                    dash = _DASHES[going] if len(apart) > 1 else "solid"
                    line = replace(line, label=legend, colour=place, dash=dash, width=1.2)
                    panels.setdefault(label, []).append(line)
    if not panels:
        raise InputError("No order stands out of the envelope. Name the orders to cut.")
    x, y = speed_axis(found), value_axis(found)
    if len(found.runs) == 1:
        y = _covering(y, [line.y for lines in panels.values() for line in lines])
    plots = [Plot(title, x, y, lines) for title, lines in panels.items()]
    columns = len(plots) if len(plots) < 4 else 2 if len(plots) == 4 else 3
    title = titled(found, "Order cuts", direction)
    width = (2 * _OVERLAID_REACH + 1) * (found.edges[1] - found.edges[0])
    smoothing = f" Running means over {width:.3g} {x.unit}." * (len(found.runs) > 1)
    return Figure(title, plots, columns, method_note(found) + smoothing, link_x=True)


def _covering(axis: Axis, curves: Sequence[Array], widest: float = 80) -> Axis:
    """The axis, with round limits that hold the curves but not their deepest dips."""
    values = np.concatenate(curves)
    if not len(values := values[np.isfinite(values)]):
        return axis
    top = 5 * np.ceil(values.max() / 5 + 0.5)
    bottom = 0 if axis.unit == "%" else max(5 * np.floor(values.min() / 5), top - widest)
    return replace(axis, limits=(float(bottom), float(top)))


def mean_spectra(found: Orders, direction: Direction) -> tuple[list[Array], str]:
    """Of each run that has the direction, and how it was taken.

    Several are averaged over the speeds and directions that all have, each speed counting alike.
    """
    runs = [run for _, run, _ in having(found, direction)]
    own = [run.maps[direction].mean for run in runs]
    if len(runs) == 1 or found.against == "time":
        return own, "Means are over time."
    wanted = DIRECTIONS if direction == "all" else [direction]
    shared = [each for each in wanted if all(each in run.maps for run in runs)]
    if shared:
        cells = np.array([np.vstack([run.maps[d].by_order for d in shared]) for run in runs])
        common = np.isfinite(cells).all(axis=0)
        if common.any():
            counts = np.where(common.any(axis=0), common.sum(axis=0), np.nan)
            means = np.where(common, cells, 0).sum(axis=1) / counts
            return list(means), "Means are over the speeds and directions that all recordings have."
    return own, "The recordings share no speed and direction, so their means are not comparable."


def order_spectrum_plot(found: Orders, direction: Going = "all") -> Plot:
    """The mean order spectrum, with the strongest orders named."""
    means, note = mean_spectra(found, direction)
    orders, spectra = found.tracking.orders, [found.values(each) for each in means]
    marks: list[Mark] = [
        Line(orders[LOBE_BINS:], values[LOBE_BINS:], name, place, clip=run.clip)
        for (place, run, name), values in zip(having(found, direction), spectra, strict=True)
    ]
    highest = np.fmax.reduce(spectra)
    for at, order in enumerate(found.orders):
        if np.isfinite(top := highest[round(order / found.tracking.resolution)]):
            text = order_label(found, at).removeprefix("Order ")
            marks.append(Text(order, float(top), text, align="above"))
    y = _covering(value_axis(found), [each[LOBE_BINS:] for each in spectra])
    title = titled(found, "Mean order spectrum", direction)
    return Plot(title, order_axis(found), y, marks, f"{note} {method_note(found)}")


def orders_table(found: Orders, direction: Going = "all") -> Table:
    """Each order's mean and highest level. A later recording's change is from the first."""
    runs, (means, note) = having(found, direction), mean_spectra(found, direction)
    axis, unit = speed_axis(found), "%" if found.tracking.envelope_hz else "dB"
    levels = [found.values(order_power(m, found.tracking.resolution, found.orders)) for m in means]
    rows: list[list[Cell]] = []
    clips = []
    for at, order in enumerate(found.orders):
        for (_, run, name), level in zip(runs, levels, strict=True):
            cut = found.values(_cuts(found, run, direction)[:, at])
            column = int(np.nan_to_num(cut, nan=-np.inf).argmax())
            place = found.centres[column] if np.isfinite(cut[column]) else np.nan
            change = np.nan if level is levels[0] else level[at] - levels[0][at]
            numbers = (level[at], change, cut[column], place)
            cells = (float(each) if np.isfinite(each) else None for each in numbers)
            rows.append([order, found.names[at], name, *cells])
            clips.append(run.clip)
    columns = (
        Column("Order", "g", f"Cycles in one turn of the {found.turning}"),
        Column("Name", tip="From the vehicle in the set-up"),
        Column("Recording"),
        Column(f"Mean ({unit})", ".1f", note),
        Column(f"Change ({unit})", "+.1f", "Of the mean, from the first recording"),
        Column(f"Highest ({unit})", ".1f", "In any column of the map"),
        Column(f"At ({axis.unit})", ".0f" if axis.unit == "rpm" else ".1f"),
    )
    note = f"{value_axis(found).label} in {found.unit}. {note}" if rows else "No order stands out."
    title = titled(found, "Orders", direction) + (f": {runs[0][2]}" if len(runs) == 1 else "")
    table = Table(title, columns, rows, clips, note)
    return table if len(runs) > 1 else table.only([0, 1, 3, 5, 6])


def frames_table(found: Orders) -> Table:
    """Every frame's time, rpm and levels."""
    heads = ["Recording", "Channel", "Time (s)", "rpm", f"Overall ({found.reference.level_unit})"]
    heads += [f"Order {order:g} ({found.unit})" for order in found.orders]
    rows: list[list[Cell]] = []
    for run in found.runs:
        frames = run.frames
        parts = frames.time_s, frames.rpm, levels_db(frames.overall), found.values(frames.cuts)
        numbers = np.column_stack(parts)
        cells = np.where(np.isfinite(numbers), numbers, np.array(None)).tolist()
        rows += [[run.clip.name, run.clip.channel, *row] for row in cells]
    return Table("Order cuts", [Column(head) for head in heads], rows)


def orders_record(found: Orders) -> dict[str, Any]:
    """The first recording's frames, with those of any further ones under `others`."""
    keys = [f"{order:g}" for order in found.orders]
    first, *others = (
        {
            "file": run.clip.file or run.clip.name,
            "channel": run.clip.channel,
            "unit": found.unit,
            "rpm_from": run.source,
            "names": dict(zip(keys, found.names, strict=True)),
            "time_s": run.frames.time_s,
            "rpm": run.frames.rpm,
            "overall": levels_db(run.frames.overall),
            "orders": dict(zip(keys, found.values(run.frames.cuts).T, strict=True)),
        }
        for run in found.runs
    )
    return first | {"others": others} if others else first


def by_speed_plot(found: BySpeed) -> Plot:
    """A level or loudness against rpm or road speed, with run-up and coast-down apart."""
    apart, names = _apart(found.seconds, "all", found.against), run_names(found.clips)
    lines = [
        Line(found.centres, values[going], f"{names[at]}, {going}", at, _DASHES[going], clip=clip)
        for at, (clip, values) in enumerate(zip(found.clips, found.values, strict=True))
        for going in apart
        if going in values
    ]
    name, x = {v: k for k, v in QUANTITIES.items()}[found.quantity], _AXES[found.against]
    note = "Each point is the mean over the time spent at that speed."
    return Plot(f"{name} against {x.label.lower()}", x, Axis(name, found.unit), lines, note)
