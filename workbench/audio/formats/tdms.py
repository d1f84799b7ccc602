"""NI's TDMS files, through npTDMS."""

from collections.abc import Iterator
from pathlib import Path

from nptdms import TdmsChannel, TdmsFile

from workbench.audio.formats import limits
from workbench.audio.formats.rates import TIME_NAMES, nominal_rate, rate_of_times
from workbench.audio.formats.track import Track, measured_channel
from workbench.core.cells import heading_key
from workbench.core.errors import InputError

_BLOCK_FRAMES = 1 << 20


def tracks(path: Path) -> Iterator[Track]:
    """Each numeric channel that runs over time, with NI's scaling applied."""
    with path.open("rb") as stream, TdmsFile.open(stream) as file:
        numeric = [
            channel
            for group in file.groups()
            for channel in group.channels()
            if len(channel) and channel.dtype.kind in "fiub"
        ]
        limits.check_decoded(path, sum(map(len, numeric)))
        clocks = {each.group_name: each for each in numeric if _is_clock(each)}
        signals = [each for each in numeric if not _is_clock(each) and not _is_spectrum(each)]
        if not signals:
            holds = "spectra" if any(map(_is_spectrum, numeric)) else "no channel of numbers"
            raise InputError(f"{path}: is not a recording: it holds {holds}. Log the time data.")
        for channel in signals:
            track = _track(channel, clocks.get(channel.group_name))
            if file.file_status.incomplete_final_segment:
                track.cut_short()
            yield track


def _is_clock(channel: TdmsChannel) -> bool:
    return heading_key(channel.name).removesuffix("_s") in TIME_NAMES


def _is_spectrum(channel: TdmsChannel) -> bool:
    return str(channel.properties.get("wf_xunit_string", "")).lower() == "hz"


def _track(channel: TdmsChannel, clock: TdmsChannel | None) -> Track:
    properties = channel.properties
    step_s = float(properties.get("wf_increment", 1))
    if step_s != 1:  # LabVIEW writes 1 when it knows no timing
        rate_hz = nominal_rate(step_s, 1e-7)
    else:
        rate_hz = None if clock is None else rate_of_times(clock[:])
    unit = properties.get("unit_string") or properties.get("NI_UnitDescription", "")
    starts = range(0, len(channel), _BLOCK_FRAMES)
    blocks = (channel.read_data(start, _BLOCK_FRAMES) for start in starts)
    channels = [measured_channel(channel.name, str(unit))]
    return Track("TDMS", channels, rate_hz, blocks, channel.group_name)
