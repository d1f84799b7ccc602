"""A live input's channels as its set-up describes them, and calibrating one from a tone."""

import math
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from workbench.audio.memory import ArraySource
from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import ChannelSetup, Setup
from workbench.core.units import reference
from workbench.engine.clips.channels import with_rows
from workbench.engine.record.job import CLIPPING
from workbench.engine.record.settings import channel_names

TONE_S = 3.0
_LEVEL_DB = 94.0


def live_channels(inputs: Sequence[int], setup: Setup | None) -> list[Channel]:
    """The channels with their names, roles and calibrations."""
    return with_rows(
        [*map(Channel, channel_names(inputs, setup))], Clip(Path("The input"), setup=setup)
    )


def calibrate_live(
    samples: Array, rate_hz: float, name: str, rms: float, progress: Progress = SILENT
) -> tuple[float, float]:
    """What full scale stands for if a channel's tone has this RMS, and the tone's frequency."""
    from workbench.engine.measure.calibration import tone_for_channel

    source = ArraySource(samples.reshape(-1, 1), rate_hz, [Channel(name)])
    clip = Clip(source.path, source=source)
    is_clipped = np.abs(samples).max(initial=0) >= CLIPPING
    try:
        found = tone_for_channel(clip, _LEVEL_DB, "", progress)
    except InputError as error:  # whose advice is about files
        found, is_clipped = None, is_clipped or "clipped" in str(error)
    if is_clipped:
        raise InputError(f"{name} is clipping. Lower its gain, and calibrate again.")
    # An older tone may have been that of the calibrator being fitted.
    if found is None or found.tone.end_s - found.tone.start_s < TONE_S / 2:
        raise InputError(
            f"{name} has had no steady, pure tone in the last {TONE_S:g} s. Seat the calibrator, "
            "switch it on, wait a moment, and calibrate again."
        )
    return rms / math.pow(10, found.tone.level_db / 20), found.tone.frequency_hz


def pascals(level_db: float) -> float:
    """The RMS of a sound pressure level."""
    return reference("Pa").value * 10 ** (level_db / 20)


def with_factor(setup: Setup | None, count: int, number: int, unit: str, per_fs: float) -> Setup:
    """The set-up of `count` channels, with one of them calibrated."""
    setup = setup or Setup(name="Calibrated live")
    rows = {row.number or row.name: row for row in setup.channels}
    rows = {each: ChannelSetup(each) for each in range(1, count + 1) if not rows} | rows
    rows[number] = msgspec.structs.replace(
        rows.get(number, ChannelSetup(number)),
        role="microphone" if unit == "Pa" else "vibration",
        unit=unit,
        per_fs=float(f"{per_fs:.6g}"),
        mv_per_unit=None,
    )
    return msgspec.structs.replace(setup, channels=tuple(rows.values()))
