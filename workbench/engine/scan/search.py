"""Searching a recording's sensors for short sounds, long sounds and talk."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from math import ceil
from operator import call
from typing import Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.parallel import parallel_map
from workbench.core.progress import Progress
from workbench.dsp.events.bursts import Burst, find_bursts, join, sections, shifted, threshold_for
from workbench.dsp.events.character import Character, character
from workbench.dsp.events.lasting import (
    STEP_FRAMES,
    Lasting,
    find_lasting,
    masked,
    merged,
    step_levels,
    without_steps,
)
from workbench.dsp.events.speech import MARGIN_S, is_speech
from workbench.dsp.events.tiles import SILENT_POWER, band_power_blocks, grid_for
from workbench.engine.clips.channels import leading
from workbench.engine.clips.sound import MAX_SAMPLE, OpenClip
from workbench.engine.scan.result import LONG_S, SENSITIVITIES, Kind

# An event's clip has this much around it, from which the recogniser takes the background.
BEFORE_S, AFTER_S, SHORTEST_CLIP_S = 0.1, 0.2, 0.5
CHARACTER_S = 0.5  # on each side of the peak: enough to hear what it is
PAUSE_S = 0.9  # the sounds of one phrase are closer than this
PHRASE_S = 0.4  # anything shorter is too little to tell
SYLLABLE_S = 0.06  # a phrase of nothing longer is a row of clicks
PIECE_S = 4.0  # a longer phrase is judged in pieces
KNOCK_S = 0.6
WAVERING_DB = 4.0  # the level of talk spreads by more, and that of a buzz under it by less


@dataclass(frozen=True, eq=False)
class Sound:
    """What a burst turned out to be."""

    burst: Burst
    character: Character
    kind: Kind = "noise"


class Search:
    """One pass over the sensors of an open clip. Frames count from its start."""

    def __init__(self, source: OpenClip, sensitivity: str, whole_s: float = 0.0) -> None:
        self.source, self.channels = source, list(source.sensors)
        self.grid = grid_for(source.info.rate_hz)
        deviations, self.masking_db = SENSITIVITIES[sensitivity]
        searched_s = max(source.duration_s, whole_s) * len(self.channels)
        self.threshold = threshold_for(deviations, searched_s)
        rivals = leading([source.info.channels[index] for index in self.channels])
        gains = [each.scale**2 * (each in rivals) for each in source.info.channels]
        self.gains = gains if len({each.unit for each in rivals}) == 1 else None

    def sounds(self, progress: Progress) -> list[Sound]:
        """Every sound, in order of its start. Only a long sound has others within it."""
        bursts, lasting = self._first_pass(progress.part(0, 0.8))
        noises = merged([each for each in lasting if each.character])
        changes = [each for each in lasting if not each.character]
        # A few seconds of rough road were taken for one event.
        long_bursts = [each for each in bursts if self._seconds(each) >= LONG_S]
        roads = merged([c for c in changes if any(_same(c.burst, each) for each in long_bursts)])
        long: list[Sound] = []
        for each in progress.part(0.8, 0.9).each([*roads, *noises], "Searching long sounds"):
            burst = self._on_leading_channel(each)
            if each.spread_db > WAVERING_DB and np.mean(self._talk(burst)) >= 0.5:
                continue
            # Its own edges and blows were taken for events, so its span is searched again.
            first, last = max(burst.first - 2 * STEP_FRAMES, 0), burst.last + 2 * STEP_FRAMES
            bursts = [b for b in bursts if not (first <= b.peak <= last or _same(b, burst))]
            bursts += self._within(first, last, each.shares, progress.quiet())
            long += [Sound(burst, each.character)] if each.character else []
        bursts = without_steps(bursts, changes)
        phrases = self._phrases(join(bursts, self.grid, self.gains))
        steps = progress.part(0.9, 1).each(phrases, "Describing events")
        short = [sound for phrase in steps for sound in self._described(phrase)]
        return sorted([*long, *short], key=lambda sound: sound.burst.first)

    def times_s(self, burst: Burst) -> tuple[float, float, float, float]:
        """In seconds of the file: where its clip starts, its own span, and where its clip ends."""
        first_s, hop_s = self.source.start_s, self.grid.hop_s
        start_s, end_s = first_s + (burst.first + 0.5) * hop_s, first_s + (burst.last + 1.5) * hop_s
        from_s = max(start_s - BEFORE_S, first_s)
        to_s = max(end_s + AFTER_S, from_s + SHORTEST_CLIP_S)
        return from_s, start_s, end_s, min(to_s, self.source.stop / self.grid.rate_hz)

    def _seconds(self, burst: Burst) -> float:
        return (burst.last + 1 - burst.first) * self.grid.hop_s

    def _first_pass(self, progress: Progress) -> tuple[list[Burst], list[Lasting]]:
        bursts: list[Burst] = []
        lasting: list[Lasting] = []
        heard = False

        def levels() -> Iterator[Array]:
            nonlocal heard
            every = self._sections(self.source.start, self.source.stop, progress)
            ahead = [*islice(every, 1)]
            while ahead:
                offset, own, power = ahead.pop()
                heard = heard or bool(power.max() > SILENT_POWER)
                # Reading takes one core, so the next section is read while this one is searched.
                read = partial(ahead.extend, islice(every, 1))
                bursts.extend(self._bursts(offset, own, power, progress, read))
                yield step_levels(power[..., own.start - offset : own.stop - offset])

        # The levels are cut into sections too, of about half an hour, so memory stays constant.
        for offset, _, section in sections(levels()):

            def read(row: int, first: int, last: int, offset: int = offset) -> Array:
                progress.check()
                frames = (offset + first) * STEP_FRAMES, (offset + last) * STEP_FRAMES
                return self._read(self.channels[row], *frames)

            for each in find_lasting(section, self.grid, self.masking_db, read):
                lasting.append(replace(each, burst=shifted(each.burst, offset * STEP_FRAMES)))
        if not heard:
            progress.warn(
                f"{self.source.clip.path}: is silent. Check the channel and the recording."
            )
        return bursts, lasting

    def _within(self, first: int, last: int, shares: Array, progress: Progress) -> list[Burst]:
        """The bursts that stand out from a long sound."""
        start, hop = self.source.start, self.grid.hop
        stop = min(start + last * hop, self.source.stop)
        found = []
        for offset, own, power in self._sections(start + first * hop, stop, progress):
            power = np.stack([masked(*pair) for pair in zip(power, shares, strict=True)])
            found += [shifted(each, first) for each in self._bursts(offset, own, power, progress)]
        return found

    def _on_leading_channel(self, sound: Lasting) -> Burst:
        """Its burst on the channel where it is loudest, if channels can be compared."""
        row = sound.burst.channel
        if self.gains and (loudness := sound.excesses * np.take(self.gains, self.channels)).any():
            row = int(loudness.argmax())
        return replace(sound.burst, channel=self.channels[row])

    def _bursts(
        self, offset: int, own: range, power: Array, progress: Progress, *also: Callable[[], None]
    ) -> list[Burst]:
        searches = (
            partial(find_bursts, each, self.grid, self.threshold, self.masking_db, channel)
            for channel, each in zip(self.channels, power, strict=True)
        )
        tasks: list[Callable[[], Any]] = [*also, *searches]
        by_channel = parallel_map(call, tasks, progress.quiet())[len(also) :]
        placed = (shifted(burst, offset) for bursts in by_channel for burst in bursts)
        return [burst for burst in placed if burst.first < own.stop and burst.last >= own.start]

    def _phrases(self, bursts: Sequence[Burst]) -> list[list[Burst]]:
        phrases: list[list[Burst]] = []
        for burst in bursts:
            if not phrases or (burst.first - phrases[-1][-1].last) * self.grid.hop_s > PAUSE_S:
                phrases.append([])
            phrases[-1].append(burst)
        return phrases

    def _described(self, phrase: list[Burst]) -> list[Sound]:
        """The phrase's sounds. Those that are talk become one."""
        sounds = [Sound(burst, self._character(burst)) for burst in phrase]
        whole = self._as_one(phrase)
        if self._seconds(whole) < PHRASE_S or max(map(self._seconds, phrase)) < SYLLABLE_S:
            return sounds
        talk, cuts = np.array(self._talk(whole)), self._pieces(whole)[1:-1]
        talk[1:-1] |= talk[:-2] & talk[2:]
        kept: list[Sound] = []
        for sound, knock in zip(sounds, self._knocks(sounds), strict=True):
            burst = sound.burst
            first, last = np.searchsorted(cuts, [burst.first, burst.last])
            spoken = talk[first : last + 1].mean() >= 0.5
            if not spoken or knock:
                kept.append(sound)
            elif kept and kept[-1].kind == "speech":
                kept[-1] = replace(kept[-1], burst=self._as_one([kept[-1].burst, burst]))
            else:
                kept.append(replace(sound, kind="speech"))
        return kept

    def _knocks(self, phrase: Sequence[Sound]) -> list[bool]:
        """Which sounds are no words, even among talk: brief impacts, the loudest or set apart."""
        hop_s, bursts = self.grid.hop_s, [sound.burst for sound in phrase]
        brief = [
            sound.character == "impact" and self._seconds(burst) < KNOCK_S
            for sound, burst in zip(phrase, bursts, strict=True)
        ]
        words = [burst for burst, is_brief in zip(bursts, brief, strict=True) if not is_brief]
        if not words:
            return [False] * len(phrase)
        loudest, reach = max(each.excess for each in words), KNOCK_S / hop_s
        first, last = words[0].first - reach, words[-1].last + reach
        return [
            is_brief and (each.excess > loudest or each.last < first or each.first > last)
            for each, is_brief in zip(bursts, brief, strict=True)
        ]

    def _as_one(self, bursts: Sequence[Burst]) -> Burst:
        spanning = [replace(each, first=bursts[0].first) for each in bursts]
        return join(spanning, self.grid, self.gains)[0]

    def _pieces(self, burst: Burst) -> list[int]:
        """The frames at which a span is cut into equal pieces, with both of its ends."""
        count = ceil(self._seconds(burst) / PIECE_S)
        return np.linspace(burst.first, burst.last + 2, count + 1).astype(int).tolist()

    def _talk(self, burst: Burst) -> list[bool]:
        """Which of its pieces are talk."""
        hears_air = self.source.info.channels[burst.channel].role == "microphone"
        hop_s, found = self.grid.hop_s, []
        margin = round(MARGIN_S / hop_s)
        for first, last in pairwise(self._pieces(burst)):
            start = max(first - margin, 0)
            span_s = (first - start) * hop_s, (last - start) * hop_s
            found.append(
                hears_air
                and is_speech(
                    self._read(burst.channel, start, last + margin), self.grid.rate_hz, span_s
                )
            )
        return found

    def _character(self, burst: Burst) -> Character:
        from_s, _, _, to_s = self.times_s(burst)
        peak_s = self.source.start_s + (burst.peak + 1) * self.grid.hop_s
        heard = max(from_s, peak_s - CHARACTER_S), min(to_s, peak_s + CHARACTER_S)
        samples = self.source.recording.read(*(round(each * self.grid.rate_hz) for each in heard))
        return character(samples[:, burst.channel], burst, self.grid)

    def _read(self, channel: int, first: int, last: int) -> Array:
        source, hop = self.source, self.grid.hop
        stop = min(source.start + last * hop + 1, source.stop)
        return source.recording.read(source.start + first * hop, stop)[:, channel]

    def _sections(
        self, start: int, stop: int, progress: Progress
    ) -> Iterator[tuple[int, range, Array]]:
        return sections(band_power_blocks(self._blocks(start, stop, progress), self.grid))

    def _blocks(self, start: int, stop: int, progress: Progress) -> Iterator[Array]:
        source, done = self.source, 0
        for block in source.recording.blocks(start, stop):
            progress.update(done / (stop - start), "Scanning")
            done += len(block)
            chosen = block if len(self.channels) == block.shape[1] else block[:, self.channels]
            if not np.abs(chosen).max(initial=0) < MAX_SAMPLE:
                raise InputError(
                    f"{source.clip.path}: holds samples that are not finite numbers of a usual "
                    f"size, before {(start + done) / source.info.rate_hz:.1f} s. Export it again."
                )
            yield chosen


def _same(one: Burst, other: Burst) -> bool:
    """Whether two bursts share most of their time."""
    shared = min(one.last, other.last) - max(one.first, other.first)
    return 2 * shared > max(one.last - one.first, other.last - other.first)
