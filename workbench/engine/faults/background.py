"""A drive's background between its events, and reading its sensors band by band."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.processes import process_map
from workbench.core.progress import Progress
from workbench.dsp.events.tiles import SILENT_POWER, grid_for
from workbench.dsp.series import running_median
from workbench.engine.clips.channels import open_channels
from workbench.engine.clips.sound import OpenClip
from workbench.engine.faults import bands
from workbench.engine.faults.result import PROBE_STEPS, STEP_S
from workbench.engine.scan.result import SPEECH, Event, Scan

PROBE_S = 0.11  # of each second, from which its background is measured
RINGING_S = 0.15  # after an event, which is no background yet
_BATCH = 150  # probes for one process


class Sensors:
    """Those of a recording's sensors that have one rate."""

    def __init__(self, source: OpenClip, names: Sequence[str]) -> None:
        self._source, self.rate_hz = source, source.info.rate_hz
        self._rows = [at for at, each in enumerate(source.info.channels) if each.name in names]
        self.channels = [source.info.channels[row] for row in self._rows]
        self._gains = np.array([each.scale**2 for each in self.channels], np.float32)[:, None]
        # Even over digital silence, the bands that a sensor has must be told from the rest.
        self.floor = np.float32(SILENT_POWER) * self._gains * bands.reached(self.rate_hz)

    def samples(self, start_s: float, end_s: float) -> Array:
        """[time, sensors] as stored, as far as the recording goes."""
        first, last = (round(each * self.rate_hz) for each in (start_s, end_s))
        last = min(max(last, 1), self._source.info.frames)
        return self._source.recording.read(min(max(first, 0), last - 1), last)[:, self._rows]

    def powers(self, start_s: float, end_s: float) -> Array:
        """Mean squares [sensors, bands, frames] in their units, of three frames or more."""
        hop_s = grid_for(self.rate_hz).hop_s
        start_s = min(start_s - hop_s, self._source.info.duration_s - 4.1 * hop_s)
        samples = self.samples(start_s, max(end_s + hop_s, max(start_s, 0) + 4.1 * hop_s))
        return bands.powers(samples, self.rate_hz) * self._gains[..., None]


@contextmanager
def open_sensors(clip: Clip, names: Sequence[str]) -> Iterator[list[Sensors]]:
    """The sensors of these names, by their rate."""
    with ExitStack() as stack:
        found, left = [], list(names)
        while left:
            recording = open_channels(replace(clip, channel=clip.channel or left[0]))
            source = OpenClip(clip, stack.enter_context(recording))
            found.append(Sensors(source, left))
            left = [name for name in left[1:] if name not in source.info.channel_names]
        yield found


class Steps:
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


class Background:
    """Mean squares [sensors, bands] of what a drive's events stand out from."""

    def __init__(self, scan: Scan, steps: Steps, progress: Progress) -> None:
        self._steps, probes = steps, steps.probes()
        batches = np.array_split(steps.start_s + probes * STEP_S, ceil(len(probes) / _BATCH))
        work = partial(_probed, scan.clip, scan.channels)
        probed = np.concatenate(process_map(work, batches, progress, "Measuring the road"), axis=2)
        probed = np.moveaxis(running_median(probed, 2, "symmetric"), 2, 0)
        seconds = np.arange(ceil(steps.count / PROBE_STEPS))
        nearest = np.interp(seconds, probes // PROBE_STEPS, np.arange(len(probes))).round()
        self.by_second = probed[nearest.astype(int)]
        self._outside = probes[~steps.long[probes]]

    def under(self, event: Event) -> Array:
        """A long event is a part of the background at its own time, so it gets that beside it."""
        steps = np.array([self._steps.at(event.start_s)])
        if event.is_long and len(self._outside):
            at = int(np.searchsorted(self._outside, steps[0]))
            steps = self._outside[max(at - 1, 0) : at + 1]
        return np.asarray(self.by_second[steps // PROBE_STEPS].mean(axis=0))


def _probed(clip: Clip, names: Sequence[str], starts_s: Array, progress: Progress) -> Array:
    """[sensors, bands, probes]"""
    with open_sensors(clip, names) as groups:
        probes = [
            np.vstack([each.powers(at_s + 0.01, at_s + PROBE_S).mean(axis=2) for each in groups])
            for at_s in progress.each(starts_s.tolist())
        ]
    return np.stack(probes, axis=2)
