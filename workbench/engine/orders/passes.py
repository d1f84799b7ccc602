"""One reading of a recording, gathered into maps and cuts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.signals import Signal
from workbench.dsp.rotation.angle import BANDWIDTH
from workbench.dsp.rotation.maps import Map, directions
from workbench.dsp.rotation.orders import OrderFrames, Tracking, order_frames
from workbench.dsp.rotation.shaft import Shaft
from workbench.engine.clips.sound import open_clip
from workbench.engine.orders.drives import Drive
from workbench.engine.orders.result import (
    DIRECTIONS,
    Frames,
    Maps,
    Run,
)


@dataclass(frozen=True)
class Pass:
    """A reading of one recording, whose frames are placed by `axis`, or else by time."""

    drive: Drive
    shaft: Shaft
    axis: Signal | None

    def extent(self) -> tuple[float, float]:
        return self.drive.extent(self.axis, "speed") if self.axis else self.drive.span_s

    def cuts(self, tracking: Tracking, orders: Sequence[float], progress: Progress) -> Array:
        return np.concatenate([each.cuts(orders) for each in self._frames(tracking, progress)])

    def mapped(
        self,
        tracking: Tracking,
        orders: Sequence[float],
        edges: Array,
        rpm_edges: Array,
        top_hz: float,
        progress: Progress,
    ) -> tuple[Run, Map]:
        """The run, and its orders against rpm, in which the strongest are best found."""
        frequencies_hz = tracking.frequencies_hz(self.drive.rate_hz)
        frequencies_hz = frequencies_hz[frequencies_hz <= top_hz]
        bins, rows = len(tracking.orders), len(frequencies_hz)
        maps = {name: Map(edges, 2 + bins + rows) for name in ("all", *DIRECTIONS)}
        seconds, by_rpm, kept = dict.fromkeys(maps, 0.0), Map(rpm_edges, bins), []
        for frames in self._frames(tracking, progress):
            place = self.axis.at(frames.times_s) if self.axis else frames.times_s
            direction = directions(self.axis or self.shaft.rpm, frames.times_s)
            kept.append(
                (frames.times_s, frames.rpm, place, direction, frames.overall, frames.cuts(orders))
            )
            used = (place >= edges[0]) & (place <= edges[-1]) & np.isfinite(frames.rpm)
            by_rpm.add(frames.by_order[used], frames.spans_s[used], self.shaft.rpm)
            values = np.column_stack(
                [frames.rpm, frames.overall, frames.by_order, frames.by_frequency[:, :rows]]
            )
            for name, each in maps.items():
                own = used if name == "all" else used & (direction == DIRECTIONS[name])
                if own.any():
                    each.add(values[own], frames.spans_s[own], self.axis)
                    seconds[name] += float(np.diff(frames.spans_s[own]).sum())
        if not seconds["all"]:
            raise self._nothing(tracking, edges if kept else None)
        every = Frames(*map(np.concatenate, zip(*kept, strict=True)))
        self._check(every, orders)
        finished = {
            name: _finished(each, seconds[name], bins)
            for name, each in maps.items()
            if seconds[name]
        }
        drive, signals = self.drive, self.drive.signals
        trace = signals.best_rpm if self.shaft is signals.shaft else signals.best_speed
        source = trace.source if trace else ""
        run = Run(drive.clip, drive.sensors, self.shaft, source, frequencies_hz, finished, every)
        return run, by_rpm

    def _frames(self, tracking: Tracking, progress: Progress) -> Iterator[OrderFrames]:
        clip, rate_hz = self.drive.clip, self.drive.rate_hz
        if tracking.envelope_hz and tracking.envelope_hz[0] >= 0.9 * BANDWIDTH * rate_hz:
            raise InputError(
                f"{clip.path}: holds too little above {tracking.envelope_hz[0]:g} Hz. "
                f"Give the envelope a band under {BANDWIDTH * rate_hz:g} Hz."
            )
        gain = np.float32(1 / self.drive.reference.value)
        with open_clip(clip, progress) as source:
            scaled = (block * gain for block in source.blocks(scaled=True))
            blocks = progress.stream(scaled, source.stop - source.start, "Tracking orders")
            yield from order_frames(blocks, rate_hz, self.shaft, tracking, source.start_s)

    def _nothing(self, tracking: Tracking, edges: Array | None) -> InputError:
        path = self.drive.clip.path
        if edges is not None:
            low, high = self.extent()
            return InputError(
                f"{path}: has no frame between {edges[0]:g} and {edges[-2]:g}. "
                f"Give a range within {low:.4g} to {high:.4g}."
            )
        return InputError(
            f"{path}: never has the {1 / tracking.resolution:.3g} turns in a row that one frame "
            "needs. Choose a part in which the shaft turns, or a coarser resolution."
        )

    def _check(self, frames: Frames, orders: Sequence[float]) -> None:
        clip = self.drive.clip
        if not np.nanmax(frames.overall) > 0:
            raise InputError(f"{clip.path}: {clip.channel} is silent. Choose another sensor.")
        for order, cut in zip(orders, frames.cuts.T, strict=True):
            if np.isnan(cut).all():
                least_hz = order * np.nanmin(frames.rpm) / 60
                raise InputError(
                    f"{clip.path}: order {order:g} starts at {least_hz:,.0f} Hz, and so lies above "
                    "the bandwidth. Give a lower order."
                )


def _finished(picture: Map, seconds: float, bins: int) -> Maps:
    power = picture.power.astype(np.float32)
    orders = slice(2, 2 + bins)
    parts = power[:, 0], power[:, 1], power[:, orders], power[:, orders.stop :]
    return Maps(seconds, *parts, picture.mean[orders])
