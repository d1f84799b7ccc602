"""The span in which a long event really sounds.

The search finds such an event by one of its ends. Talk or a knock beside it, or a road that grows
louder, can carry the other end far off. So each is read again, once the other events are known.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.progress import Progress
from workbench.dsp.events.lasting import CHANGE_DB, LOW_HZ, STEP_FRAMES
from workbench.dsp.events.tiles import SILENT_POWER, band_power_blocks, grid_for
from workbench.dsp.series import running_median, runs
from workbench.engine.clips.sound import open_clip
from workbench.engine.scan.result import SPEECH, Event, Scan
from workbench.engine.scan.search import AFTER_S, BEFORE_S

BESIDE_S = 3.0  # on each side, from which the road's level is taken
STEADY_STEPS = 4  # on each side: a sound of a second leaves no trace in their median
HELD_STEPS = 6  # a shorter sound at an end is another one
FADED_DB = 12.0  # under its full strength, a sound has ended
AROUND_TALK_S = 0.5
LEAST_CUT_S = 0.4  # away from talk, the search has an end as closely as this does
BRIEF_S = 4.0  # a shorter event may be a row of brief sounds, with little steady rise


def with_true_spans(scan: Scan, progress: Progress) -> Scan:
    """The scan with its long events cut to their own sound. Those that have none are left out."""
    events = (
        _trimmed(each, scan, progress) if each.is_long and each.character != "impact" else each
        for each in scan.events
    )
    return replace(scan, events=tuple(sorted(filter(None, events), key=lambda e: e.start_s)))


def _trimmed(event: Event, scan: Scan, progress: Progress) -> Event | None:
    times_s, edges_hz, levels_db = _levels(event, scan, progress)
    half_s = (times_s[1] - times_s[0]) / 2
    near = [e for e in scan.events if e.end_s > times_s[0] and e.start_s < times_s[-1]]
    is_talk = _during(times_s, [each for each in near if each.kind == SPEECH], AROUND_TALK_S)
    inside = (times_s > event.start_s) & (times_s < event.end_s)
    sides = [s for s in (times_s < event.start_s - 0.3, times_s > event.end_s + 0.3) if s.sum() > 2]
    if not sides or not len(levels_db):
        return event
    beside_db = np.array([np.quantile(levels_db[:, side], 0.35, axis=1) for side in sides])
    shares = np.clip((times_s - event.start_s) / (event.end_s - event.start_s), 0, 1)
    rises_db = (
        levels_db - np.outer(beside_db[0], 1 - shares) - np.outer(beside_db[-1], shares)
    ) * inside
    steady_db = running_median(rises_db * ~is_talk, STEADY_STEPS, "edge")
    if steady_db.max() < CHANGE_DB:
        return (
            event if event.end_s - event.start_s < BRIEF_S and not is_talk[inside].any() else None
        )
    # The bands that it raises where it is strong. Another sound seldom raises all of them.
    tops_db = steady_db.max(axis=0)
    usual_db = np.median(steady_db[:, tops_db >= max(tops_db.max() / 2, CHANGE_DB)], axis=1)
    own = usual_db >= usual_db.max() / 2
    least_db = np.maximum(np.minimum(usual_db[own] / 2, CHANGE_DB), usual_db[own] - FADED_DB)
    sounds = (rises_db[own] >= least_db[:, None]).mean(axis=0) >= 0.5
    held = [(first, stop) for first, stop in runs(sounds) if stop - first >= HELD_STEPS]
    if not held:  # its pitch moves, or it comes and goes
        return event
    # At an end, a short event's own steps do not show that the long one sounds.
    shown = np.concatenate([np.arange(*held[0]), np.arange(*held[-1])])
    alone = shown[
        ~_during(times_s[shown], [e for e in near if e.kind != SPEECH and not e.is_long], 0)
    ]
    first, last = (alone if len(alone) else shown)[[0, -1]]
    start_s, end_s = (round(float(each), 4) for each in times_s[[first, last]] + [-half_s, half_s])
    ends_s = np.array([event.start_s, event.end_s])
    least_s = LEAST_CUT_S * ~_during(ends_s, [e for e in near if e.kind == SPEECH], AROUND_TALK_S)
    start_s = start_s if start_s > event.start_s + least_s[0] else event.start_s
    end_s = end_s if end_s < event.end_s - least_s[1] else event.end_s
    raised = np.flatnonzero(own | (usual_db >= CHANGE_DB))
    low_hz, high_hz = edges_hz[[raised[0], raised[-1] + 1]].round(1).tolist()
    low_hz, high_hz = min(low_hz, event.low_hz), max(high_hz, event.high_hz)
    from_s = round(max(start_s - BEFORE_S, scan.span_s[0]), 4)
    clip = replace(event.clip, start_s=from_s, end_s=round(min(end_s + AFTER_S, scan.span_s[1]), 4))
    cut = replace(event, clip=clip, start_s=start_s, end_s=end_s, low_hz=low_hz, high_hz=high_hz)
    return cut if cut.is_long else replace(event, low_hz=low_hz, high_hz=high_hz)


def _during(times_s: Array, events: Sequence[Event], around_s: float) -> Array:
    starts_s, ends_s = np.array([(each.start_s, each.end_s) for each in events]).reshape(-1, 2).T
    is_in = (times_s[:, None] > starts_s - around_s) & (times_s[:, None] < ends_s + around_s)
    return np.asarray(is_in.any(axis=1))


def _levels(event: Event, scan: Scan, progress: Progress) -> tuple[Array, Array, Array]:
    """In and around the event: the middles of a scan's steps, its bands' edges, and levels."""
    start_s = max(event.start_s - BESIDE_S, scan.span_s[0])
    end_s = min(event.end_s + BESIDE_S, scan.span_s[1])
    with open_clip(replace(event.clip, start_s=start_s, end_s=end_s), progress) as source:
        grid = grid_for(source.info.rate_hz)
        first = int(np.searchsorted(grid.centres_hz, min(event.low_hz / 1.5, LOW_HZ)))
        blocks = (block[:, None] for block in source.blocks())
        power = np.hstack([each[0, first:] for each in band_power_blocks(blocks, grid)])
    firsts = np.arange(0, power.shape[1], STEP_FRAMES)
    means = np.add.reduceat(power, firsts, axis=1) / np.diff(firsts, append=power.shape[1])
    times_s = start_s + (firsts + STEP_FRAMES / 2) * grid.hop_s
    return times_s, grid.edges_hz[first:], 10 * np.log10(means + SILENT_POWER)
