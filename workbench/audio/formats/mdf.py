"""ASAM MDF files, through asammdf."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.audio.formats import limits
from workbench.audio.formats.extras import import_extra
from workbench.audio.formats.rates import rate_of_times
from workbench.audio.formats.track import Track, measured_channel
from workbench.core.errors import InputError


def tracks(path: Path) -> Iterator[Track]:
    """Each numeric channel of each group that has a fixed rate, in physical units."""
    asammdf = import_extra(path, "asammdf", "mdf", "MDF")
    with path.open("rb") as stream, asammdf.MDF(stream) as file:
        sizes = [len(group.channels) * group.channel_group.cycles_nr for group in file.groups]
        limits.check_decoded(path, sum(sizes))
        rates_hz = [rate_of_times(file.get_master(number)) for number in range(len(sizes))]
        if not any(rates_hz):
            raise InputError(
                f"{path}: is not a recording: no group is sampled at a fixed rate. "
                "Export the sound or vibration channels at a fixed rate."
            )
        uneven = any(size and not rate_hz for size, rate_hz in zip(sizes, rates_hz, strict=True))
        notes = ["Channels that have no fixed rate were left out."] * uneven
        for number, rate_hz in enumerate(rates_hz):
            for signal in _signals(file, number) if rate_hz else ():
                channels = [measured_channel(signal.name, signal.unit)]
                yield Track("MDF", channels, rate_hz, [signal.samples], str(number), notes)


def _signals(file: Any, group: int) -> Iterator[Any]:
    for index in range(len(file.groups[group].channels)):
        if index != file.masters_db.get(group):
            wanted = [(None, group, index)]
            signal = file.select(wanted, ignore_value2text_conversions=True, copy_master=False)[0]
            if signal.samples.ndim == 1 and signal.samples.dtype.kind in "fiub":
                yield signal
