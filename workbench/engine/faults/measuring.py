"""Measuring a scanned drive: its conditions, and its events with the background taken out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.processes import process_map
from workbench.core.progress import Progress
from workbench.dsp.events.lasting import LOW_HZ
from workbench.dsp.events.tiles import grid_for
from workbench.dsp.ripple import ripple
from workbench.dsp.series import neighbours
from workbench.engine.faults import bands
from workbench.engine.faults.background import Background, Sensors, Steps, open_sensors
from workbench.engine.faults.hearing import hear_events
from workbench.engine.faults.result import PROBE_STEPS, RPM, SPEED, STEP_S, Drive, Occurrence
from workbench.engine.scan.result import SPEECH, Event, Scan
from workbench.engine.signals.job import signals_of
from workbench.engine.signals.spans import with_speeds

MOST_PIECES = 240  # of a long event, spread evenly over it
MOST_SIGNALS = 32
ROAD_CHANGE = 1.0  # times the background's power
RIPPLE_S = 4.0  # of a longer event, the middle is taken
_MOMENT = np.array([0.3, 0.4, 0.3], np.float32)  # frames 8 ms apart, as a mean over 20 ms
_BATCH = 32  # events for one process
_AROUND_S = 10.0


class _Batch(NamedTuple):
    events: Sequence[Event]
    unders: Sequence[Array]
    others: Sequence[Event]  # around them, which are no background either


def measure_drive(scan: Scan, progress: Progress) -> tuple[Drive, list[Occurrence]]:
    """The drive, and an occurrence for each of its events."""
    scan = replace(scan, events=tuple(with_speeds(scan.events, scan.spans, progress.quiet())))
    steps, clip = Steps(scan), scan.clip
    background = Background(scan, steps, progress.part(0, 0.2))
    with open_sensors(clip, scan.channels) as groups:
        sensors = tuple(sensor for each in groups for sensor in each.channels)
    is_live = (background.by_second.sum(axis=(1, 2)) > 0).repeat(PROBE_STEPS)[: steps.count]
    signals, units = _signals(clip, steps, progress)
    is_open = is_live & ~steps.talk
    drive = Drive(scan, clip.fingerprint(), sensors, signals, units, background.by_second, is_open)
    work = partial(_measured, clip, scan.channels)
    batches = _batches(scan.events, background)
    measured = process_map(work, batches, progress.part(0.2, 1), "Measuring events")
    values = (each for batch in measured for each in batch)
    return drive, [
        Occurrence(
            drive, event, shareable, steps.quiet_near(event), **_undisturbed(own, event, steps)
        )
        for event, shareable, own in zip(
            scan.events, scan.clips_without_speech(), values, strict=True
        )
    ]


def _undisturbed(own: dict[str, Any], event: Event, steps: Steps) -> dict[str, Any]:
    """A long event without the pieces that hold a knock or talk, whose level is not its own."""
    if not event.is_long:
        return own
    ends = [[steps.at(at_s) for at_s in piece] for piece in _pieces(event).tolist()]
    kept = ~(steps.short[ends] | steps.talk[ends]).any(axis=1)
    if kept.mean() < 0.25:  # they are its own blows
        return own
    return own | {name: own[name][kept] for name in ("peaks", "times_s")}


def _signals(
    clip: Clip, steps: Steps, progress: Progress
) -> tuple[dict[str, Array], dict[str, str]]:
    found = signals_of(clip, progress.quiet().muted())
    traces = {RPM: found.best_rpm, SPEED: found.best_speed}
    others = [each for each in found.traces if each.role == "signal" and each.name not in traces]
    traces |= {each.name: each for each in others[:MOST_SIGNALS]}
    starts_s = steps.start_s + np.arange(steps.count) * STEP_S
    middles_s = (starts_s + np.minimum(starts_s + STEP_S, steps.end_s)) / 2
    values = {name: each.signal.at(middles_s) for name, each in traces.items() if each}
    values = {name: each for name, each in values.items() if np.isfinite(each).any()}
    return values, {name: each.unit for name, each in traces.items() if each and name in values}


def _pieces(event: Event) -> Array:
    """[pieces, 2] the spans in which an event is measured."""
    length_s = event.end_s - event.start_s
    if not event.is_long and event.kind != SPEECH:
        return np.array([[event.start_s, event.end_s]])
    count = min(ceil(length_s / STEP_S), MOST_PIECES if event.is_long else 4)
    starts_s = np.linspace(event.start_s, max(event.end_s - STEP_S, event.start_s), count)
    return np.column_stack([starts_s, starts_s + STEP_S])


def _batches(events: Sequence[Event], background: Background) -> list[_Batch]:
    starts_s, ends_s = np.array([(each.start_s, each.end_s) for each in events]).reshape(-1, 2).T
    batches = []
    for rows in (slice(first, first + _BATCH) for first in range(0, len(events), _BATCH)):
        near = (ends_s > starts_s[rows].min() - _AROUND_S) & (
            starts_s < ends_s[rows].max() + _AROUND_S
        )
        near[rows] = False
        others = [events[row] for row in np.flatnonzero(near).tolist()]
        batches.append(_Batch(events[rows], [*map(background.under, events[rows])], others))
    return batches


def _measured(
    clip: Clip, names: Sequence[str], batch: _Batch, progress: Progress
) -> list[dict[str, Any]]:
    """For each event, the fields of its occurrence that need its sound."""
    heard, found = hear_events(clip, batch.events, progress.part(0, 0.7), batch.others), []
    with open_sensors(clip, names) as groups:
        floor = np.concatenate([each.floor for each in groups])
        cuts = np.cumsum([len(each.channels) for each in groups])[:-1]
        for row, event in enumerate(progress.part(0.7, 1).each(batch.events)):
            under = np.maximum(batch.unders[row], floor)
            parts = zip(groups, np.split(under, cuts), strict=True)
            power, peaks, held = zip(
                *(_alone(each, event, own) for each, own in parts), strict=True
            )
            at = next(
                at
                for at, it in enumerate(groups)
                if any(c.name == event.channel for c in it.channels)
            )
            fine = (
                _ripple(groups[0], event, power[0][0], under[0]) if len(names) == 1 else np.zeros(0)
            )
            found.append(
                {
                    "heard": heard[row],
                    "power": np.concatenate(power),
                    "under": under,
                    "peaks": np.concatenate(peaks, axis=1),
                    "times_s": _pieces(event).mean(axis=1),
                    "ripple": fine,
                    "held_s": held[at] * grid_for(groups[at].rate_hz).hop_s,
                }
            )
    return found


def _ripple(sensor: Sensors, event: Event, power: Array, under: Array) -> Array:
    cut_s = max(event.end_s - event.start_s - RIPPLE_S, 0) / 2
    samples = sensor.samples(event.start_s + cut_s - 0.024, event.end_s - cut_s + 0.048)[:, 0]
    density, ratios = under / np.diff(bands.EDGES_HZ), power / (under + bands.TINY)
    return ripple(samples, sensor.rate_hz, bands.CENTRES_HZ, density, ratios)


def _holding(low_hz: float, high_hz: float) -> Array:
    return (bands.EDGES_HZ[1:] > low_hz) & (bands.EDGES_HZ[:-1] < high_hz)


def _alone(sensors: Sensors, event: Event, under: Array) -> tuple[Array, Array, float]:
    """An event's spectrum, each piece's loudest moment, and the frames for which it holds."""
    pieces = [sensors.powers(*span) - under[..., None] for span in _pieces(event).tolist()]
    weights = bands.weights_of(sensors.channels)
    whitening = _holding(event.low_hz, event.high_hz) / bands.masked(under, weights).astype(float)
    spectra, held = [], []
    for piece in pieces:
        rises = np.maximum(np.einsum("sb,sbt->st", whitening, piece), 0)
        rise = rises[rises.max(axis=1).argmax()] + bands.TINY
        rise /= rise.sum()
        # Loud frames count most, so it matters little how much of its tail was found.
        spectra.append(piece @ rise)
        held.append(1 / (rise @ rise))
    power = np.maximum(np.median(spectra, axis=0), 0).astype(np.float32)
    if event.is_long:  # meanwhile the road and the engine change, which is no part of it
        is_plain = (power > ROAD_CHANGE * under) & (bands.CENTRES_HZ > LOW_HZ)
        power *= is_plain | _holding(event.low_hz / 2, event.high_hz * 2)
    ratios = power / (bands.chance(np.median(held)) * under + bands.TINY)
    counted = weights * (ratios >= np.minimum(ratios.max(axis=1, keepdims=True), 1))
    courses = (np.einsum("sb,sbt->st", counted, piece) for piece in pieces)
    peaks = np.array([(neighbours(each, 1, None) @ _MOMENT).max(axis=1) for each in courses])
    return power, np.maximum(peaks, 0), float(np.median(held))
