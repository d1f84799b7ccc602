"""Coherence and transfer functions between the channels of a recording."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.wording import listed
from workbench.dsp.blocks import rechunk, resampled
from workbench.dsp.cross_spectra import CrossSpectra, chance_coherence, delay_s
from workbench.dsp.spectrum import FIRST_BIN, FLOOR, segment_size, smoothed
from workbench.dsp.windows import Windowing
from workbench.engine.clips.sound import OpenClip
from workbench.engine.spectra.sensors import open_at_any_rate, sensor_blocks, sensor_groups
from workbench.project.result import Result

Estimator = Literal["H1", "H2"]
MOST_VALUES = 20_000_000  # pairs of channels times bins
LEAST_AVERAGES = 2  # of one segment, the coherence is 1 whatever the signals
_CHUNK_FRAMES = 1 << 18


@dataclass(frozen=True, eq=False)
class Response:
    """How one channel follows another."""

    name: str
    unit: str  # of the ratio
    frequency_hz: Array
    ratio: Array  # complex: the response over the reference
    coherence: Array  # the magnitude squared
    coherent_share: float  # of its power, beyond chance
    delay_s: float | None  # None where the coherence is that of chance


@dataclass(frozen=True, eq=False)
class Transfer(Result):
    """The cross spectral densities [bins, X, Y] of a recording's channels, from 0 Hz."""

    clip: Clip
    names: tuple[str, ...]
    units: tuple[str, ...]
    step_hz: float
    densities: Array
    windowing: Windowing
    averages: float  # the independent segments that its overlapping ones are worth

    @property
    def chance(self) -> float:
        """The coherence that unrelated channels exceed at one line in 100."""
        return chance_coherence(self.averages)

    def named(self, channel: str) -> str:
        """A channel's name in any letter case. With none, it is the first."""
        for name in self.names:
            if channel.strip().casefold() in ("", name.casefold()):
                return name
        raise InputError(f"There is no channel {channel!r} here. Choose {listed(self.names)}.")

    def response(
        self, reference: str, channel: str, estimator: Estimator = "H1", smoothing: int = 0
    ) -> Response:
        """H1 is right where the noise is on the response, and H2 where it is on the reference."""
        x, y = (self.names.index(self.named(each)) for each in (reference, channel))
        shown = slice(FIRST_BIN, -1)
        frequency_hz = self.step_hz * np.arange(len(self.densities))[shown]
        xx, yy = (np.maximum(self.densities[:, at, at].real, FLOOR) for at in (x, y))
        xy = self.densities[:, x, y]
        coherence = np.minimum(np.abs(xy) ** 2 / xx / yy, 1)
        coherence[:FIRST_BIN] = 0
        ratio = xy / xx if estimator == "H1" else xy * yy / np.maximum(np.abs(xy) ** 2, FLOOR**2)
        unbiased = (self.averages * coherence - 1) / (self.averages - 1)
        is_related = np.mean(coherence[shown] > self.chance) > 0.05
        # The magnitudes are smoothed, since a delay would make complex values cancel.
        size = np.sqrt(smoothed(frequency_hz, np.abs(ratio[shown]) ** 2, smoothing))
        return Response(
            self.names[y],
            "1" if self.units[x] == self.units[y] else _over(self.units[y], self.units[x]),
            frequency_hz,
            size * np.exp(1j * np.angle(smoothed(frequency_hz, ratio[shown], smoothing))),
            smoothed(frequency_hz, coherence[shown], smoothing),
            max(float(unbiased[shown] @ yy[shown] / yy[shown].sum()), 0.0),
            delay_s(xy, coherence, self.step_hz) if is_related else None,
        )


def _over(upper: str, lower: str) -> str:
    return "/".join(f"({unit})" if "/" in unit else unit or "1" for unit in (upper, lower))


def cross_spectra(
    clip: Clip,
    channels: Sequence[str],
    resolution_hz: float,
    windowing: Windowing,
    progress: Progress,
) -> Transfer:
    """Of these channels, or of every sensor with the clip's own first, at their lowest rate."""
    names = _chosen(clip, channels, progress)
    with ExitStack() as stack:
        groups: list[tuple[OpenClip, list[int]]] = []
        while left := [name for name in names if name not in _names_in(groups)]:
            source = stack.enter_context(open_at_any_rate(replace(clip, channel=left[0]), progress))
            here = [at for at, each in enumerate(source.info.channels) if each.name in left]
            groups.append((source, here))
        rate_hz = min(source.info.rate_hz for source, _ in groups)
        size = segment_size(rate_hz, resolution_hz)
        if len(names) ** 2 * size / 2 > MOST_VALUES:
            raise InputError(
                f"{clip.path}: {len(names)} channels are too many at {resolution_hz:g} Hz. "
                "Name fewer, or choose a coarser resolution."
            )
        late_s = _start_together([source for source, _ in groups])
        average = CrossSpectra(len(names), size, windowing)
        streams = [
            _chunks(source, here, rate_hz, progress.quiet() if at else progress)
            for at, (source, here) in enumerate(groups)
        ]
        for parts in zip(*streams, strict=False):
            average.add(np.concatenate([part[: min(map(len, parts))].T for part in parts]))
    averages = windowing.averages(average.segments, size) if average.segments else 0.0
    if averages < LEAST_AVERAGES:
        raise InputError(
            f"{clip.path}: is too short for a coherence at {resolution_hz:g} Hz. "
            f"Give {3 * size / rate_hz:.2g} s or more, or choose a coarser resolution."
        )
    read = [source.info.channels[at] for source, here in groups for at in here]
    order = [[each.name for each in read].index(name) for name in names]
    late_s = np.repeat(late_s, [len(here) for _, here in groups])[order]
    turns = np.outer(np.fft.rfftfreq(size, 1 / rate_hz), late_s)
    gains = np.array([read[at].scale for at in order]) * np.exp(-2j * np.pi * turns)
    densities = average.densities(rate_hz)[:, order][:, :, order]
    densities *= gains.conj()[:, :, None] * gains[:, None]
    for name, power in zip(names, np.einsum("fxx->x", densities[FIRST_BIN:]).real, strict=True):
        if power <= FLOOR:
            raise InputError(f"{clip.path}: {name} is silent. Name the channels to use.")
    units = tuple(read[at].unit for at in order)
    return Transfer(clip, tuple(names), units, rate_hz / size, densities, windowing, averages)


def _chosen(clip: Clip, channels: Sequence[str], progress: Progress) -> list[str]:
    with open_at_any_rate(clip, progress) as source:
        names = [source.info.channel_name(each) for each in (clip.channel, *channels) if each]
    if not channels:
        for group in sensor_groups(replace(clip, channel=""), progress):
            names += [group.info.channels[at].name for at in group.sensors]
    if len(names := list(dict.fromkeys(names))) < 2:
        raise InputError(
            f"{clip.path}: a transfer function needs two channels, and there is only {names[0]}. "
            "Choose a recording with two sensors, or name both channels."
        )
    return names


def _start_together(sources: Sequence[OpenClip]) -> Array:
    """Move each to its sample nearest to the latest start, and give how late that sample is."""
    start_s = max(each.info.start_s + each.start_s for each in sources)
    for each in sources:
        each.start = min(round((start_s - each.info.start_s) * each.info.rate_hz), each.stop)
    return np.array([each.info.start_s + each.start_s - start_s for each in sources])


def _names_in(groups: Sequence[tuple[OpenClip, list[int]]]) -> list[str]:
    return [source.info.channels[at].name for source, here in groups for at in here]


def _chunks(
    source: OpenClip, indices: Sequence[int], rate_hz: float, progress: Progress
) -> Iterator[Array]:
    blocks = (block.T for block in sensor_blocks(source, indices, progress))
    return rechunk(resampled(blocks, source.info.rate_hz, rate_hz, len(indices)), _CHUNK_FRAMES)
