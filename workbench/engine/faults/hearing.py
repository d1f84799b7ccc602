"""Reading each event, and some background beside it, from every sensor of a drive."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from math import ceil

import numpy as np
import soxr

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.core.units import reference
from workbench.dsp.frames import usable_band_hz
from workbench.dsp.location.onsets import LEAD_S
from workbench.dsp.location.pairs import pairs_of
from workbench.dsp.location.sensing import sense
from workbench.engine.clips.channels import described, open_channels
from workbench.engine.clips.sound import open_clip
from workbench.engine.faults.place import Heard, Reading, known, packed
from workbench.engine.scan.result import LONG_S, Event

RATE_STEP_HZ = 16_000  # sensors are brought to one rate: the least multiple that holds the event
PIECE_S = 0.4
SHORT_PIECES, LONG_PIECES = 2, 6
QUIET_S, LEAST_QUIET_S = 0.2, 0.08
TAIL_S = 0.05  # what an event leaves ringing is no background

Span = tuple[float, float]


class _Rig:
    """The sensors of a clip, whatever their rates, on the clock of its events."""

    def __init__(self, clip: Clip, stack: ExitStack, progress: Progress) -> None:
        source = stack.enter_context(open_clip(clip, progress))
        self.span_s = (source.start_s, source.start_s + source.duration_s)
        self._start_s, self._groups = source.info.start_s, []
        for group in (() if clip.channel else source.info.groups) or [source.info.channels]:
            if group == source.info.channels:
                self._groups.append((source.recording, source.info, list(source.sensors)))
            elif names := [each.name for each in group if each.is_sensor]:
                recording = stack.enter_context(open_channels(replace(clip, channel=names[0])))
                info = described(recording, clip)
                if columns := [at for at, each in enumerate(info.channels) if each.is_sensor]:
                    self._groups.append((recording, info, columns))
        rows = [(info.channels[at], info.rate_hz) for _, info, own in self._groups for at in own]
        self.sensors = [sensor for sensor, _ in rows]
        self.tops_hz = np.array([usable_band_hz(rate_hz) for _, rate_hz in rows])

    def read(self, span_s: Span, rate_hz: int) -> Array:
        """Samples [sensors, time]. A sensor that has not begun, or has ended, is silent."""
        count = round((span_s[1] - span_s[0]) * rate_hz)
        samples, row = np.zeros((len(self.sensors), count), np.float32), 0
        for recording, info, columns in self._groups:
            from_s = span_s[0] + self._start_s - info.start_s
            margin = ceil(0.002 * info.rate_hz) + 16  # for the resampler to settle
            first = max(int(from_s * info.rate_hz) - margin, 0)
            stop = min(ceil((from_s + count / rate_hz) * info.rate_hz) + margin, info.frames)
            if first < stop:
                block = recording.read(first, stop)[:, columns]
                block -= block[0]  # an offset would ring in the resampler
                if info.rate_hz != rate_hz:
                    block = soxr.resample(block, info.rate_hz, rate_hz)
                skip = round((from_s - first / info.rate_hz) * rate_hz)
                part = block[max(skip, 0) : max(skip + count, 0)].T
                samples[row : row + len(columns), max(-skip, 0) :][:, : part.shape[1]] = part
            row += len(columns)
        return samples


def hear_events(
    clip: Clip, events: Sequence[Event], progress: Progress = SILENT, others: Sequence[Event] = ()
) -> list[Heard]:
    """Each event on all the clip's sensors. Its `others` are no background either."""
    spans_s = np.array([(each.start_s, each.end_s) for each in (*events, *others)]).reshape(-1, 2)
    is_short = spans_s[:, 1] - spans_s[:, 0] < LONG_S
    with ExitStack() as stack:
        rig = _Rig(clip, stack, progress)
        # A long sound is the background of the short ones within it.
        silences_s, lulls_s = (_gaps(each, rig.span_s) for each in (spans_s, spans_s[is_short]))
        heard = []
        for event, short in zip(progress.each(events, "Locating events"), is_short, strict=False):
            span_s = (event.start_s, event.end_s)
            if short:
                pieces_s = _pieces(np.array([span_s]), SHORT_PIECES)
            else:
                clear_s = np.clip(np.add(lulls_s, (LEAD_S, -LEAD_S)), *span_s)
                clear_s = clear_s[clear_s[:, 1] - clear_s[:, 0] >= PIECE_S]
                pieces_s = _pieces(clear_s if len(clear_s) else np.array([span_s]), LONG_PIECES)
            quiet_s = _quiet(lulls_s if short else silences_s, span_s, rig.span_s)
            heard.append(_hear(rig, event, pieces_s, quiet_s, not short))
    return heard


def _gaps(spans_s: Array, whole_s: Span) -> Array:
    """The times [n, 2] between the spans."""
    starts_s, ends_s = spans_s[np.argsort(spans_s[:, 0])].T
    from_s = np.append(whole_s[0], np.maximum.accumulate(ends_s) + TAIL_S)
    gaps_s = np.column_stack([from_s, np.append(starts_s - LEAD_S / 2, whole_s[1])])
    return gaps_s[gaps_s[:, 1] - gaps_s[:, 0] >= LEAST_QUIET_S]


def _pieces(spans_s: Array, most: int) -> list[Span]:
    """Some pieces, spread evenly over the spans."""
    cuts = [np.linspace(a, b, max(ceil((b - a) / PIECE_S), 1) + 1) for a, b in spans_s]
    pieces = [(each[at], each[at + 1]) for each in cuts for at in range(len(each) - 1)]
    count = min(most, len(pieces))
    return [pieces[at * len(pieces) // count] for at in range(count)]


def _quiet(gaps_s: Array, span_s: Span, whole_s: Span) -> Span:
    """The nearest background, for choice before the event, where nothing of it rings."""
    start_s, end_s = span_s
    if not len(gaps_s):
        return whole_s[0], min(whole_s[0] + QUIET_S, whole_s[1])
    is_before = gaps_s[:, 0] < start_s
    away_s = np.where(is_before, start_s - gaps_s[:, 1], gaps_s[:, 0] - end_s + 1)
    from_s, to_s = gaps_s[away_s.argmin()]
    if from_s < start_s:
        return max(from_s, to_s - QUIET_S), to_s
    from_s = max(min(from_s + QUIET_S, to_s - QUIET_S), from_s)
    return from_s, min(from_s + QUIET_S, to_s)


def _hear(rig: _Rig, event: Event, pieces_s: list[Span], quiet_s: Span, is_long: bool) -> Heard:
    wanted_hz = min(event.high_hz, max(14_000, 1.5 * event.low_hz), rig.tops_hz.max())
    rate_hz = RATE_STEP_HZ * ceil(wanted_hz / usable_band_hz(RATE_STEP_HZ))
    is_microphone = np.array([each.role == "microphone" for each in rig.sensors])
    spans_s = np.clip(np.add(pieces_s, (-LEAD_S, LEAD_S)), *rig.span_s)
    found = sense(
        [rig.read((from_s, to_s), rate_hz) for from_s, to_s in spans_s],
        rig.read(quiet_s, rate_hz),
        rate_hz,
        (event.low_hz, event.high_hz),
        np.minimum(rig.tops_hz, usable_band_hz(rate_hz)),
        is_microphone,
        is_long,
    )
    arrivals_ms = 1000 * (found.arrival_s - np.fmin.reduce(found.arrival_s))
    readings = tuple(
        Reading(
            each.name,
            each.role or "microphone",
            each.unit,
            known(found.excess_db[at]),
            known(10 * np.log10(found.power[at] * each.scale**2) + reference(each.unit).offset_db),
            known(arrivals_ms[at]),
            known(found.coherence[at]),
        )
        for at, each in enumerate(rig.sensors)
    )
    names = [each.name for each in rig.sensors if each.role == "microphone"]
    pairs = tuple((names[first], names[second]) for first, second in pairs_of(len(names)))
    return Heard(readings, pairs, packed(found.cross), packed(found.phases), packed(found.paths))
