"""Reading an event's loud moments, and the background on each side of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.dsp.descriptor import moments
from workbench.dsp.descriptor.describe import BROAD
from workbench.dsp.descriptor.pieces import PIECE_S
from workbench.dsp.events.bursts import JOIN_S
from workbench.engine.clips.sound import open_clip
from workbench.engine.methods.base import FrontEnd
from workbench.engine.recognition.device import Listener
from workbench.engine.recognition.in_noise import MOMENTS_A_SOUND, Heard
from workbench.engine.scan.result import Event, Scan

_AROUND_S = 2.0  # short enough for the road to be the same
_NOISES = 4


class Surroundings:
    """Hears a scan's events as a model does."""

    def __init__(self, scan: Scan, front_end: FrontEnd) -> None:
        self._span_s, self._front_end = scan.span_s, front_end
        # A long event is the background of those within it.
        brief = (event.clip for event in scan.events if not event.is_long)
        self._taken_s = np.array([(clip.start_s, clip.end_s) for clip in brief]).reshape(-1, 2)

    def hear(self, event: Event, clip: Clip) -> Heard:
        """The event on the channel of `clip`."""
        rate_hz, end_s = self._front_end.rate_hz, min(event.end_s, event.start_s + PIECE_S)
        from_s = max(event.start_s - _AROUND_S, self._span_s[0])
        to_s = min(end_s + _AROUND_S, self._span_s[1])
        with open_clip(replace(clip, start_s=from_s, end_s=to_s)) as source:
            if self._front_end.gain_db:
                source.treat = Listener(source.treat, rate_hz, self._front_end.gain_db, False)
            samples = source.samples(rate_hz)
        power, hop_s = moments.track(samples, rate_hz), moments.hop_samples(rate_hz) / rate_hz
        times_s = from_s + (np.arange(power.shape[1]) + 0.5) * hop_s
        quiet = self._quiet(event, times_s)
        noises = moments.cut(samples, quiet, rate_hz) if quiet else np.zeros((0, moments.VALUES))
        under = moments.steady(noises).mean(0)[: BROAD.bands] if quiet else np.median(power, axis=1)
        inside = (times_s > event.start_s - JOIN_S) & (times_s < end_s + JOIN_S)
        rise = moments.evening(under) @ moments.excess(power, under)
        own = moments.cut(samples, moments.peaks((rise + 1e-36) * inside, MOMENTS_A_SOUND), rate_hz)
        steady = moments.steady(noises) if quiet else moments.steady(own, 0.4)
        return Heard(own, np.median(steady, axis=0), noises)

    def _quiet(self, event: Event, times_s: Array) -> Sequence[int]:
        """The frames of the moments nearest the event that hold no event."""
        starts_s, ends_s = self._taken_s.T
        near = self._taken_s[(ends_s > times_s[0]) & (starts_s < times_s[-1])]
        spans_s = np.r_[near, [(event.start_s, event.end_s)]]
        taken = ((times_s >= spans_s[:, :1]) & (times_s <= spans_s[:, 1:])).any(0)
        firsts = range(1, len(times_s) - moments.FRAMES - 1, moments.FRAMES // 4)
        free = [at + moments.BEFORE for at in firsts if not taken[at : at + moments.FRAMES].any()]
        return sorted(free, key=lambda at: abs(times_s[at] - event.start_s))[: 2 * _NOISES : 2]
