"""NI's TDMS files, through npTDMS."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from nptdms import TdmsChannel, TdmsFile
from nptdms.log import log_manager
from nptdms.scaling import get_scaling

from workbench.audio.formats import limits, rates
from workbench.audio.formats.clock import Clock
from workbench.audio.formats.track import Request, Track, measured_channel
from workbench.core.errors import InputError
from workbench.core.units import SECONDS

_BLOCK_FRAMES = 1 << 20

log_manager.set_level(logging.ERROR)  # what it warns of is in our notes


def tracks(path: Path, request: Request) -> Iterator[Track]:
    """Each numeric channel that runs over time, with NI's scaling applied."""
    with path.open("rb") as stream, TdmsFile.open(stream) as file:
        numeric = [
            channel
            for group in file.groups()
            for channel in group.channels()
            if len(channel) and channel.dtype.kind in "fiub"
        ]
        limits.check_decoded(path, sum(map(len, numeric)))
        wanted, unit = rates.chosen_time(request.time_column)
        times = _time_channels(path, numeric, wanted)
        clocks = {each.group_name: each for each in times}
        signals = [
            c for c in numeric if c.path not in {t.path for t in times} and not _is_spectrum(c)
        ]
        if not signals:
            holds = "spectra" if any(map(_is_spectrum, numeric)) else "no channel of numbers"
            raise InputError(f"{path}: is not a recording: it holds {holds}. Log the time data.")
        for channel in signals:
            clock = None if request.rate_hz else clocks.get(channel.group_name)
            track = _track(channel, _is_unscaled(file, channel))
            if clock is not None and (wanted or not track.rate_hz):
                track = _on_clock(track, channel, clock, unit)
            if file.file_status.incomplete_final_segment:
                track.cut_short()
            yield track


def _time_channels(path: Path, channels: Sequence[TdmsChannel], wanted: str) -> list[TdmsChannel]:
    if not wanted:
        return [each for each in channels if rates.time_unit(each.name) is not None]
    numbered = enumerate(channels, 1)
    found = [c for n, c in numbered if wanted.casefold() in (c.name.casefold(), str(n))]
    if not found and wanted.casefold() != "none":
        raise InputError(f"{path}: has no channel {wanted!r} of times. Give its name, or none.")
    return found


def _is_unscaled(file: TdmsFile, channel: TdmsChannel) -> bool:
    """Whether it holds the converter's counts, with a scale that npTDMS cannot apply."""
    own = channel.properties
    if own.get("NI_Scaling_Status") != "unscaled":
        return False
    has_scale = own.get("NI_Number_Of_Scales") or channel.dtype.kind != "f"
    group = file[channel.group_name].properties
    return bool(has_scale) and get_scaling(own, group, file.properties) is None


def _unit(channel: TdmsChannel) -> str:
    properties = channel.properties
    return str(properties.get("unit_string") or properties.get("NI_UnitDescription", ""))


def _is_spectrum(channel: TdmsChannel) -> bool:
    return str(channel.properties.get("wf_xunit_string", "")).lower() == "hz"


def _track(channel: TdmsChannel, is_unscaled: bool) -> Track:
    properties = channel.properties
    step = float(properties.get("wf_increment", 1))  # LabVIEW writes 1 when it knows no timing
    size_s = SECONDS.get(str(properties.get("wf_xunit_string", "")).lower(), 1.0)
    rate_hz = None if step * size_s == 1 else rates.nominal_rate(step * size_s, 1e-7)
    starts = range(0, len(channel), _BLOCK_FRAMES)
    blocks = (channel.read_data(start, _BLOCK_FRAMES) for start in starts)
    channels = [measured_channel(channel.name, "" if is_unscaled else _unit(channel))]
    track = Track("TDMS", channels, rate_hz, blocks, channel.group_name)
    track.start_s = float(properties.get("wf_start_offset", 0)) * size_s
    if is_unscaled:
        track.notes.append(
            f"{channel.name} is uncalibrated: it holds raw counts, and its scale cannot be "
            "applied. Calibrate it, or export scaled values."
        )
    return track


def _on_clock(track: Track, channel: TdmsChannel, times: TdmsChannel, unit: str) -> Track:
    times_s = rates.in_seconds(times[:], unit or _unit(times) or rates.time_unit(times.name) or "")
    if times_s is None:
        track.rate_hz, track.rate_from = None, rates.no_unit(times.name)
        return track
    clock = Clock(times_s, f"the times in {times.name}")
    if clock.even_hz or len(times) != len(channel):
        track.rate_hz, track.start_s = clock.even_hz, float(times_s[0])
        track.rate_from = clock.source if clock.even_hz else ""
    else:
        notes, values = track.notes, np.asarray(channel[:], np.float64)
        track = clock.track("TDMS", track.channels[0], values, track.group)
        track.notes += notes
    track.time_column = times.name
    return track
