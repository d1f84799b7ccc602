"""Channel names and calibrations that recorders and analysers write into a WAV."""

import html
import re
import struct
from dataclasses import replace

from workbench.audio.formats.track import named
from workbench.audio.recording import Channel
from workbench.core.text import decode
from workbench.core.units import reference, standard_unit

_NTI_FULL_SCALE = re.compile(rb"0 ?dBFS ?= ?(\d{1,3}(?:\.\d+)?) ?dB ?SPL")
_ANSYS_CHUNK = re.compile(rb"LEA ...\0", re.DOTALL)  # the chunks before it have wrong sizes


def describe_channels(
    count: int, chunks: dict[bytes, bytes], tail: bytes
) -> tuple[tuple[Channel, ...], list[str]]:
    """The channels, and notes on their calibration. `tail` is what follows the samples."""
    names = _ixml_names(chunks.get(b"iXML", b""))
    channels = named(Channel(names.get(number, "")) for number in range(1, count + 1))
    if stated := _NTI_FULL_SCALE.search(chunks.get(b"bext", b"")[:256]):
        level_db = float(stated[1])
        scales = [("Pa", reference("Pa").value * 10 ** (level_db / 20))] * count
        note = f"Calibrated by the meter: full scale is {level_db:g} dB peak."
    elif stated := _ANSYS_CHUNK.search(tail):
        scales = _ansys_scales(tail[stated.start() :])
        note = "Calibrated by the factor that Ansys Sound stored in the file."
    else:
        return channels, []
    if len(scales) != count:
        return channels, ["The file's calibration cannot be read. Calibrate it by hand."]
    pairs = zip(channels, scales, strict=True)
    return tuple(replace(each, unit=unit, scale=scale) for each, (unit, scale) in pairs), [note]


def _ixml_names(chunk: bytes) -> dict[int, str]:
    """Names by position in the frame. Recorders' XML is often ill-formed, so it is not parsed."""
    names = {}
    for number, track in enumerate(chunk.split(b"<TRACK>")[1:1000], 1):
        track = track.partition(b"</TRACK>")[0]
        position = re.search(rb"<INTERLEAVE_INDEX>\s*(\d{1,4})", track)
        if name := re.search(rb"<NAME>([^<]{1,400})", track):
            names[int(position[1]) if position else number] = html.unescape(decode(name[1]) or "")
    return names


def _ansys_scales(chunk: bytes) -> list[tuple[str, float]]:
    """Each channel's record has a size, its units per full scale, its name and its unit."""
    scales = []
    for record in re.finditer(rb"le\d\d", chunk[: 1 << 16]):
        try:
            scale, name_bytes = struct.unpack_from("<fH", chunk, record.end() + 4)
            at = record.end() + 10 + name_bytes
            (unit_bytes,) = struct.unpack_from("<H", chunk, at)
        except struct.error:
            break
        unit = standard_unit(decode(chunk[at + 2 : at + 2 + min(unit_bytes, 40)]) or "")
        if unit and unit.isprintable() and 0 < scale < 1e12:
            scales.append((unit, scale))
    return scales
