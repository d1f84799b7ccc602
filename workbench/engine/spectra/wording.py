"""A difference in words."""

from collections.abc import Sequence

from workbench.core.wording import joined
from workbench.engine.spectra.result import LEAST_CHANGE_DB, Band, Change, Difference

JOIN_S = 0.25  # spans closer than this are one, and a shorter one is a moment
_LISTED = 3
_LISTED_SENSORS = 4


def sentence(found: Difference) -> str:
    """What differs on one sensor, and when."""
    reference, other = found.reference.group, found.other.group
    if found.changes:
        return f"Compared with {reference}, {other} is {_changes(found)}"
    return f"{_no_change(found)}. But {_burst(found)}" if found.timing else f"{_no_change(found)}."


def headline(sensors: Sequence[Difference]) -> str:
    """Where it fell, rose and stayed, then the largest fall, rise and brief sound in full."""
    count, text, details = len(sensors), [], []
    for sign, way in sorted(
        ((-1, "lower"), (1, "higher")), key=lambda pair: -max(_most(e, pair[0]) for e in sensors)
    ):
        moved = sorted((e for e in sensors if _most(e, sign)), key=lambda e: -_most(e, sign))
        if moved:
            amounts = [f"{each.sensor} by up to {_most(each, sign):.1f} dB" for each in moved]
            share = f"all {count}" if len(moved) == count else f"{len(moved)} of {count}"
            text.append(f"{way} on {share} sensors ({_few(amounts)})")
            details.append(f"On {moved[0].sensor} it is {_changes(moved[0])}")
    same = [each for each in sensors if not each.changes]
    if text:
        reference, other = sensors[0].reference.group, sensors[0].other.group
        text = [f"Compared with {reference}, {other} has bands that are {joined(text, ', and ')}."]
        if same:
            text.append(f"No band differs clearly on {_few([each.sensor for each in same])}.")
    else:
        text = [f"{_no_change(sensors[0])}, on any of the {count} sensors."]
    if bursts := sorted((each for each in same if each.timing), key=lambda each: -each.rise_db):
        details.append(f"On {bursts[0].sensor}, {_burst(bursts[0])}")
        if bursts[1:]:
            details.append(f"A brief sound differs on {_few([e.sensor for e in bursts[1:]])} too.")
    return " ".join([*text, *dict.fromkeys(details)])


def _most(found: Difference, sign: int) -> float:
    return max([0.0, *(sign * change.most_db for change in found.changes)])


def _few(parts: Sequence[str]) -> str:
    if len(parts) > _LISTED_SENSORS:
        parts = [*parts[: _LISTED_SENSORS - 1], f"{len(parts) - _LISTED_SENSORS + 1} more"]
    return joined(parts)


def _no_change(found: Difference) -> str:
    return (
        f"No third-octave band of {found.other.group} differs clearly, and by "
        f"{LEAST_CHANGE_DB:g} dB or more, from {found.reference.group} on average"
    )


def _burst(found: Difference) -> str:
    assert found.timing
    timing = found.timing
    clip, quieter = timing.histories[timing.louder].clip, found.sides[1 - timing.louder]
    return (
        f"{clip.name} rises {timing.rise_db:.0f} dB above the highest moment of "
        f"{quieter.group}, between {_range(timing.band_hz)}, {_times(timing.spans_s)}."
    )


def _changes(found: Difference) -> str:
    changes, timing, edges_hz = found.changes, found.timing, found.bands.edges_hz
    everywhere = changes[0].band_hz == (edges_hz[0], edges_hz[-1])
    text = joined([_describe(change, everywhere) for change in changes[:_LISTED]], ", and ") + "."
    if timing and timing.spans_s:
        clip = timing.histories[timing.louder].clip
        text += f" Between {_range(timing.band_hz)}, {clip.name} stands out"
        text += f" {_times(timing.spans_s)}."
    elif timing:
        subject = "The largest difference" if len(changes) > 1 else "The difference"
        text += f" {subject} lasts throughout."
    return text


def _describe(change: Change, everywhere: bool) -> str:
    amount = f"{abs(change.most_db):.1f} dB {'higher' if change.most_db > 0 else 'lower'}"
    low_hz, high_hz = change.nominal_hz
    if low_hz == high_hz:
        return f"{amount} in the {_hertz(low_hz)} band"
    where = "in every band" if everywhere else f"from {_hertz(low_hz)} to {_hertz(high_hz)}"
    return f"up to {amount} {where} (most at {_hertz(change.most_hz)})"


def _times(spans_s: Sequence[tuple[float, float]]) -> str:
    parts = [
        f"at {(start + end) / 2:.2f} s"
        if end - start < JOIN_S
        else f"from {start:.1f} to {end:.1f} s"
        for start, end in spans_s[:_LISTED]
    ]
    if (more := len(spans_s) - _LISTED) > 0:
        parts.append("1 more time" if more == 1 else f"{more} more times")
    return joined(parts)


def _range(band_hz: Band) -> str:
    low, high = (_hertz(float(f"{edge:.2g}")) for edge in band_hz)
    return f"{low} and {high}"


def _hertz(value: float) -> str:
    return f"{value / 1000:g} kHz" if value >= 1000 else f"{value:g} Hz"
