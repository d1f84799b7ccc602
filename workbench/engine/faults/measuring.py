"""Measuring a scanned drive: its conditions, its background, and its events without that."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.progress import Progress
from workbench.dsp.events.tiles import SILENT_POWER, grid_for
from workbench.dsp.ripple import ripple
from workbench.dsp.series import neighbours, running_median
from workbench.engine.clips.channels import open_channels
from workbench.engine.clips.sound import OpenClip
from workbench.engine.faults import bands
from workbench.engine.faults.lasting import with_true_spans
from workbench.engine.faults.result import PROBE_STEPS, RPM, SPEED, STEP_S, Drive, Occurrence
from workbench.engine.faults.where import hear_events
from workbench.engine.scan.result import SPEECH, Event, Scan
from workbench.engine.signals.job import signals_of
from workbench.engine.signals.spans import with_speeds

PROBE_S = 0.128  # of each second, from which its background is measured
RINGING_S = 0.15  # after an event, which is no background yet
MOST_PIECES = 240  # of a long event, spread evenly over it
MOST_SIGNALS = 32
RIPPLE_S = 4.0  # of a longer event, the middle is taken
_MOMENT = np.array([0.3, 0.4, 0.3], np.float32)  # frames 8 ms apart, as a mean over 20 ms
_NONE = np.zeros(0, np.float32)


@dataclass(frozen=True, eq=False)
class _Measured:
    """The sensors of one rate. Each list has an item for each event."""

    sensors: list[Channel]
    background: Array
    power: list[Array]
    under: list[Array]
    peaks: list[Array]
    ripples: list[Array]
    held_s: list[float]  # 0 for an event of another rate's sensor


class _Steps:
    """Which steps of a drive its events take up."""

    def __init__(self, scan: Scan) -> None:
        self.start_s, self.end_s = scan.span_s
        self.count = ceil((self.end_s - self.start_s) / STEP_S)
        talk = [each for each in (*scan.events, *scan.rejected_speech) if each.kind == SPEECH]
        self.talk = self._taken(talk, 0, 0)
        self.short = self._taken((e for e in scan.events if not e.is_long), 0.02, RINGING_S)
        self.long = self._taken((e for e in scan.events if e.is_long), 0.5, 0.5)
        self._starts = {inside: self._quiet_starts(inside) for inside in (False, True)}

    def _taken(self, events: Iterable[Event], before_s: float, after_s: float) -> Array:
        taken = np.zeros(self.count, bool)
        for each in events:
            taken[self.at(each.start_s - before_s) : self.at(each.end_s + after_s) + 1] = True
        return taken

    def at(self, time_s: float) -> int:
        return min(max(int((time_s - self.start_s) / STEP_S), 0), self.count - 1)

    def probes(self) -> Array:
        """The steps at which the background is measured: the first free one of each second."""
        free = np.flatnonzero(~self.short[: max(self.count - 1, 1)])  # the last may be a scrap
        free = free if len(free) else np.arange(max(self.count - 1, 1))
        return free[np.unique(free // PROBE_STEPS, return_index=True)[1]]

    def _quiet_starts(self, within_long: bool) -> tuple[Array, int]:
        """Where stretches without events start, and their length: a second if any is that long."""
        free = ~self.short & (self.long == within_long)
        for length in (4, 2, 1):
            if len(starts := np.flatnonzero(np.convolve(free, np.ones(length), "valid") == length)):
                return starts, length
        return np.arange(self.count), 1

    def quiet_near(self, event: Event) -> Clip:
        """The nearest stretch that has what the event stands out from, and nothing else."""
        starts, length = self._starts[bool(self.long[self.at(event.start_s)] and not event.is_long)]
        step = int(starts[np.abs(starts + length - self.at(event.start_s)).argmin()])
        start_s = self.start_s + step * STEP_S
        return replace(
            event.clip, start_s=start_s, end_s=min(start_s + length * STEP_S, self.end_s)
        )


def measure_drive(scan: Scan, progress: Progress) -> tuple[Drive, list[Occurrence]]:
    """The drive, and an occurrence for each of its events."""
    scan = with_true_spans(scan, progress)
    scan = replace(scan, events=tuple(with_speeds(scan.events, scan.spans, progress.quiet())))
    steps, clip = _Steps(scan), scan.clip
    heard = hear_events(clip, scan.events, progress.part(0, 0.6))
    groups = [_measure(each, scan, steps, progress.part(0.6, 1)) for each in _sources(scan)]
    background = np.concatenate([each.background for each in groups], axis=1)
    is_live = (background.sum(axis=(1, 2)) > 0).repeat(PROBE_STEPS)[: steps.count]
    signals, units = _signals(clip, steps, progress)
    sensors = tuple(sensor for each in groups for sensor in each.sensors)
    drive = Drive(
        scan, clip.fingerprint(), sensors, signals, units, background, is_live & ~steps.talk
    )
    occurrences = [
        Occurrence(
            drive,
            event,
            shareable,
            steps.quiet_near(event),
            heard[row],
            np.concatenate([each.power[row] for each in groups]),
            np.concatenate([each.under[row] for each in groups]),
            np.concatenate([each.peaks[row] for each in groups], axis=1),
            _pieces(event).mean(axis=1),
            groups[0].ripples[row],
            max(each.held_s[row] for each in groups),
        )
        for row, (event, shareable) in enumerate(
            zip(scan.events, scan.clips_without_speech(), strict=True)
        )
    ]
    return drive, occurrences


def _sources(scan: Scan) -> Iterator[tuple[OpenClip, list[int]]]:
    """Each group of channels that was scanned, open, with the indices of its sensors."""
    left = list(scan.channels)
    while left:
        with open_channels(replace(scan.clip, channel=scan.clip.channel or left[0])) as recording:
            source = OpenClip(scan.clip, recording)
            own = [at for at, each in enumerate(source.info.channels) if each.name in left]
            left = [name for name in left if name not in source.info.channel_names]
            yield source, own


def _signals(
    clip: Clip, steps: _Steps, progress: Progress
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


def _measure(
    opened: tuple[OpenClip, list[int]], scan: Scan, steps: _Steps, progress: Progress
) -> _Measured:
    source, rows = opened
    sensors, rate_hz = [source.info.channels[row] for row in rows], source.info.rate_hz
    grid, weights = grid_for(rate_hz), bands.weights_of(sensors)
    gains = np.array([each.scale**2 for each in sensors], np.float32)[:, None, None]

    def read(start_s: float, end_s: float) -> Array:
        """Mean squares [sensors, bands, frames], of three frames or more."""
        least = grid.size + 2 * grid.hop + 1
        start = max(min(round(start_s * rate_hz) - grid.hop, source.stop - least), 0)
        stop = min(max(round(end_s * rate_hz) + grid.hop, start + least), source.info.frames)
        samples = source.recording.read(start, stop)[:, rows]
        samples = np.pad(samples, ((0, max(least - len(samples), 0)), (0, 0)))
        return bands.powers(samples, rate_hz) * gains

    probes = steps.probes()
    starts_s = progress.part(0, 0.5).each(steps.start_s + probes * STEP_S, "Measuring the road")
    probed = np.array([read(at_s + 0.01, at_s + PROBE_S).mean(axis=2) for at_s in starts_s])
    probed = np.moveaxis(running_median(np.moveaxis(probed, 0, 2), 2, "symmetric"), 2, 0)
    seconds = np.arange(ceil(steps.count / PROBE_STEPS))
    nearest = np.interp(seconds, probes // PROBE_STEPS, np.arange(len(probes))).round()
    found = _Measured(sensors, probed[nearest.astype(int)], [], [], [], [], [])
    outside = np.flatnonzero(~steps.long[probes])
    for event in progress.part(0.5, 1).each(scan.events, "Measuring events"):
        under, within = found.background[steps.at(event.start_s) // PROBE_STEPS], np.True_
        if event.is_long and len(outside):  # it is a part of the background at its own time
            at = np.searchsorted(probes[outside], steps.at(event.start_s))
            under = probed[outside[max(at - 1, 0) : at + 1]].mean(axis=0)
            # The road changes meanwhile, which must not be taken for the noise.
            within = _holding(event.low_hz / 2, event.high_hz * 2)
        # Over digital silence, the bands that the sensor has must still be told from the rest.
        under = np.maximum(under, SILENT_POWER * bands.reached(rate_hz) * gains[..., 0])
        pieces = [read(*span) - under[..., None] for span in _pieces(event).tolist()]
        power, peaks, held = _alone(pieces, under, weights, within, event)
        found.power.append(power)
        found.under.append(under)
        found.peaks.append(peaks)
        is_alone = len(scan.channels) == 1
        found.ripples.append(
            _ripple(source, rows[0], event, power[0], under[0]) if is_alone else _NONE
        )
        is_own = any(each.name == event.channel for each in sensors)
        found.held_s.append(held * grid.hop_s * is_own)
    return found


def _ripple(source: OpenClip, row: int, event: Event, power: Array, under: Array) -> Array:
    rate_hz, cut_s = source.info.rate_hz, max(event.end_s - event.start_s - RIPPLE_S, 0) / 2
    start = max(round((event.start_s + cut_s - 0.024) * rate_hz), 0)
    stop = min(round((event.end_s - cut_s + 0.048) * rate_hz), source.info.frames)
    samples, density = source.recording.read(start, stop)[:, row], under / np.diff(bands.EDGES_HZ)
    return ripple(samples, rate_hz, bands.CENTRES_HZ, density, power / (under + bands.TINY))


def _holding(low_hz: float, high_hz: float) -> Array:
    return (bands.EDGES_HZ[1:] > low_hz) & (bands.EDGES_HZ[:-1] < high_hz)


def _alone(
    pieces: Sequence[Array], under: Array, weights: Array, within: Array | np.bool_, event: Event
) -> tuple[Array, Array, float]:
    """An event's spectrum, each piece's loudest moment, and the frames for which it holds.

    `pieces` are [sensors, bands, frames], less the background.
    """
    whitening = _holding(event.low_hz, event.high_hz) / bands.masked(under, weights).astype(float)
    spectra, held = [], []
    for piece in pieces:
        rises = np.maximum(np.einsum("sb,sbt->st", whitening, piece), 0)
        rise = rises[rises.max(axis=1).argmax()] + bands.TINY
        rise /= rise.sum()
        # Loud frames count most, so it matters little how much of its tail was found.
        spectra.append(piece @ rise)
        held.append(1 / (rise @ rise))
    power = (np.maximum(np.median(spectra, axis=0), 0) * within).astype(np.float32)
    ratios = power / (bands.chance(np.median(held)) * under + bands.TINY)
    counted = weights * (ratios >= np.minimum(ratios.max(axis=1, keepdims=True), 1))
    courses = (np.einsum("sb,sbt->st", counted, piece) for piece in pieces)
    peaks = np.array([(neighbours(each, 1, None) @ _MOMENT).max(axis=1) for each in courses])
    return power, np.maximum(peaks, 0), float(np.median(held))
