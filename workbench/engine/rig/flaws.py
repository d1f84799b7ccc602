"""Signs that a sensor did not hear the whole test, which no single figure of a take shows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from workbench.audio.formats.markers import DROPOUT, read_markers
from workbench.audio.recording import Channel
from workbench.core.clip import Clip
from workbench.core.progress import Progress
from workbench.core.units import reference
from workbench.core.wording import counted
from workbench.engine.clips.sound import open_clip
from workbench.engine.methods.good_only import timing_s

UNDER_RIG_DB = 10.0  # a part does not make the rig this much quieter
FALL_DB = 20.0
UNDER_OTHERS_DB = 30.0
_WINDOW_S = 0.05
_SLACK_S = 0.02  # as a file's codec may pad or trim


@dataclass(frozen=True)
class Liveness:
    """One sensor over one stretch. Levels are of short windows, in dB over its reference."""

    channel: Channel
    length_s: float
    signal_s: float  # without digital silence at its ends
    held_s: float  # the longest that it stays at one value, if no live signal would
    usual_db: float
    lowest_db: float


def liveness(clip: Clip, sensor: str, progress: Progress) -> Liveness:
    with open_clip(replace(clip, channel=sensor), progress) as source:
        samples, rate_hz, channel = source.samples(), source.info.rate_hz, source.calibrated
    signal_s, held_s = timing_s(samples, rate_hz).tolist()
    width = min(max(round(_WINDOW_S * rate_hz), 16), len(samples))
    power = samples[: len(samples) // width * width].reshape(-1, width).var(axis=1)
    gain_db = 20 * np.log10(channel.scale) + reference(channel.unit).offset_db
    levels_db = 10 * np.log10(power + 1e-30) + gain_db
    usual_db, lowest_db = float(np.median(levels_db)), float(levels_db.min())
    return Liveness(channel, len(samples) / rate_hz, signal_s, held_s, usual_db, lowest_db)


def is_short(length_s: float, wanted_s: float) -> bool:
    return length_s < wanted_s - max(_SLACK_S, 0.005 * wanted_s)


def marked_dropouts(clip: Clip) -> str:
    """A sentence on the dropouts that the recorder marked within the clip, or nothing."""
    start_s, end_s = clip.start_s or 0, clip.end_s or np.inf
    marked = (each.start_s for each in read_markers(clip.path) if each.label.startswith(DROPOUT))
    if times_s := [each for each in marked if start_s <= each <= end_s]:
        lost = counted(len(times_s), "dropout")
        return f"The recording has {lost}, from {times_s[0]:.2f} s on. Record it again."
    return ""


def flaw_of(sensor: str, take: Mapping[str, Liveness], rig: Liveness | None = None) -> str:
    """Why a sensor cannot be trusted, beside the take's others and its own empty rig."""
    own = take[sensor]
    if is_short(own.signal_s, own.length_s):
        return (
            f"The signal lasts only {own.signal_s:.2f} of {own.length_s:.2f} s. "
            "Check the sensor and record it again."
        )
    if own.held_s:
        return f"The recording has a dropout of {own.held_s * 1000:.0f} ms. Record it again."
    others = [e.usual_db for e in take.values() if e is not own and e.channel.unit == "Pa"]
    if own.channel.unit == "Pa" and others:
        under_db = float(np.median(others)) - own.usual_db
        if under_db > UNDER_OTHERS_DB:
            return f"The microphone is dead: {under_db:.0f} dB below the others. Check its cable."
    if rig and (under_db := rig.usual_db - own.usual_db) > UNDER_RIG_DB:
        return (
            f"The recording is {under_db:.0f} dB quieter than the empty rig. "
            "Check the sensor, the gain and that the rig ran."
        )
    if rig and (under_db := rig.lowest_db - own.lowest_db) > FALL_DB:
        return (
            f"For a time the recording falls {under_db:.0f} dB below the empty rig. "
            "Check the cable and that the rig ran throughout."
        )
    return ""
