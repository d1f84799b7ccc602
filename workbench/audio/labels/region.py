"""A labelled part of a recording."""

import math
import unicodedata
from dataclasses import dataclass, replace

from workbench.core.errors import InputError
from workbench.core.speeds import AtSpeed


@dataclass(frozen=True)
class Region(AtSpeed):
    """A span of time, or a point if it ends where it starts. Empty text means not given."""

    start_s: float
    end_s: float
    label: str = ""
    low_hz: float | None = None  # with high_hz, the band of a time-frequency region
    high_hz: float | None = None
    channel: str = ""  # a name, or a number from 1
    tier: str = ""


def checked(region: Region, where: str) -> Region:
    """A region as read from a file. Its band is kept only if it has an upper edge."""
    if math.isnan(region.start_s + region.end_s):
        raise InputError(f"{where}: its start or end is missing. Give both, in seconds.")
    if not 0 <= region.start_s <= region.end_s < math.inf:
        raise InputError(
            f"{where}: {region.start_s:g} to {region.end_s:g} is not a span of time. "
            "Give a start of 0 s or more, and an end that is no earlier."
        )
    region = replace(region, label=unicodedata.normalize("NFC", region.label))
    low_hz, high_hz = region.low_hz or 0.0, region.high_hz or 0.0
    if not 0 < high_hz < math.inf or high_hz == low_hz:
        return replace(region, low_hz=None, high_hz=None)
    if low_hz > high_hz:
        raise InputError(
            f"{where}: the band runs from {low_hz:g} down to {high_hz:g} Hz. Swap them."
        )
    return replace(region, low_hz=low_hz if low_hz > 0 else 0.0)


def below_nyquist(region: Region, rate_hz: float) -> Region:
    """A region with only as much of its band as a recording at this rate holds, if any."""
    if region.high_hz is None or region.high_hz <= rate_hz / 2:
        return region
    if (region.low_hz or 0) >= rate_hz / 2:
        return replace(region, low_hz=None, high_hz=None)
    return replace(region, high_hz=rate_hz / 2)


def one_line(text: str) -> str:
    """Text for a format in which tabs and line ends have a meaning."""
    return " ".join(text.replace("\t", " ").splitlines())
