"""MATLAB files of versions 4 to 7.3: vectors and matrices, with a rate stored beside them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workbench.audio.formats import limits, makers, mat5, rates
from workbench.audio.formats.clock import Clock, within_range
from workbench.audio.formats.track import Request, Track, measured_channel
from workbench.core.arrays import Array
from workbench.core.cells import heading_key
from workbench.core.errors import InputError

Variables = dict[str, Any]  # by dotted name: text, arrays, or HDF5 data sets that are yet unread

_BLOCK_SAMPLES = 1 << 20


def tracks(path: Path, request: Request) -> Iterator[Track]:
    """Each real vector or matrix, the longest first. Time runs along the longer side."""
    with _variables(path) as variables:
        arrays = {name: value for name, value in variables.items() if _is_series(value)}
        limits.check_decoded(path, sum(value.size for value in arrays.values()))
        limits.check_channels(path, len(arrays), limits.MAX_TRACKS)
        wanted = rates.chosen_time(request.time_column)[0]
        if wanted not in ("", "none", *arrays):
            raise InputError(f"{path}: has no vector {wanted!r} of times. Give its name, or none.")
        said = {name: _stated(name, variables, wanted) for name in arrays}
        clocks = {each.times for each in said.values()}
        if not wanted:
            clocks |= {name for name in arrays if _key(name) in rates.TIME_NAMES}
        signals = [name for name in arrays if name not in clocks]
        if signals and all(said[name].is_spectrum for name in signals):
            raise InputError(f"{path}: is not a recording but a spectrum. Export the time signal.")
        signals = [name for name in signals if not said[name].is_spectrum]
        signals.sort(key=lambda name: (-max(arrays[name].shape), name.count(".")))
        if not signals:
            raise InputError(
                f"{path}: is not a recording: it holds no vector of real numbers. "
                "Save the samples as a vector, and the rate as fs."
            )
        axes = [name for name in signals if _key(name) in ("f", "freq", "frequency", "frequencies")]
        if axes and max(arrays[axes[0]].shape) == max(arrays[signals[0]].shape):
            raise InputError(
                f"{path}: is not a recording but a spectrum over {axes[0]}. Save the time signal."
            )
        for name in signals:
            for track in _tracks(path, name, said[name], variables, request):
                track.unit_from = said[name].unit_from if said[name].unit else ""
                yield track


def _tracks(
    path: Path, name: str, said: makers.Stated, variables: Variables, request: Request
) -> Iterator[Track]:
    value = variables[name]
    count = value.size // max(value.shape)
    limits.check_channels(path, count)
    channels = []
    for ending in [""] if count == 1 else [f" {n + 1}" for n in range(count)]:
        channel = measured_channel((said.name or name) + ending, said.unit)
        known_as = name + ending if said.name else ""
        channels.append(replace(channel, scale=channel.scale * said.factor, name_in_file=known_as))
    track = Track("MAT", channels, said.rate_hz, _blocks(value, count), rate_from=said.rate_from)
    if count == 1 and isinstance(value, np.ndarray) and np.isinf(value).any():
        samples, channels[0] = within_range(value.ravel(), channels[0])
        track.blocks = [samples]
    if said.times and not (said.rate_hz or request.rate_hz):
        unit = rates.chosen_time(request.time_column)[1] or rates.time_unit(_key(said.times))
        times_s = rates.in_seconds(np.ravel(variables[said.times]), unit or "")
        track.rate_from, track.time_column = rates.no_unit(said.times), said.times
        if times_s is not None:
            clock = Clock(times_s, f"the times in {said.times}")
            if not clock.even_hz:
                rows = np.concatenate(list(track.blocks)).reshape(len(times_s), count).T
                for channel, row in zip(channels, rows, strict=True):
                    yield replace(clock.track("MAT", channel, row), time_column=said.times)
                return
            track.rate_hz, track.rate_from = clock.even_hz, clock.source
            track.start_s = float(times_s[0])
    yield track


def _blocks(value: Any, channels: int) -> Iterator[Array]:
    step = _BLOCK_SAMPLES // channels
    for start in range(0, max(value.shape), step):
        part = slice(start, start + step)
        yield value[part] if value.shape[0] == max(value.shape) else value[:, part].T


def _stated(name: str, variables: Variables, wanted: str) -> makers.Stated:
    """What a maker's layout says, or else the variables beside it. `wanted` names its times."""
    said = makers.stated(name, variables) or _stated_beside(name, variables)
    times: Any = variables.get(wanted or said.times)
    if name != wanted and _is_series(times) and times.size == max(variables[name].shape):
        return replace(said, times=wanted, rate_hz=None) if wanted else said
    return replace(said, times="")


def _stated_beside(name: str, variables: Variables) -> makers.Stated:
    def number(pattern: str) -> tuple[float, str]:
        found = _beside(name, pattern, variables)
        return makers.number_in(variables.get(found)), found

    rate_hz: float | None
    rate_hz, source = number(f"({rates.RATE_NAMES})(_?hz)?")
    if not rate_hz:
        step_s, source = number(rates.STEP_NAMES)
        rate_hz = rates.nominal_rate(step_s)
    times = _beside(name, f"({'|'.join(rates.TIME_NAMES)})(_[mun]?s)?", variables)
    if not rate_hz and not _is_series(variables.get(times)):
        rate_hz, source = number("rate(_?hz)?")
    unit = variables.get(unit_from := _beside(name, "units?", variables))
    return makers.Stated(
        rate_hz or None,
        f"the variable {source}" if rate_hz else "",
        times,
        unit if isinstance(unit, str) else "",
        f"the variable {unit_from}",
    )


def _beside(name: str, pattern: str, variables: Variables) -> str:
    """The variable that describes this one: `mic_fs`, or else `fs` in the nearest structure."""
    own = re.escape(_key(name))
    scope = name
    while scope:
        scope = scope.rpartition(".")[0]
        for wanted in (f"{own}_?({pattern})|({pattern})_?{own}", pattern):
            for other in variables:
                if other.rpartition(".")[0] == scope and re.fullmatch(wanted, _key(other)):
                    return other
    return ""


def _key(name: str) -> str:
    return heading_key(name.rpartition(".")[2])


def _is_real(value: Any) -> bool:
    return hasattr(value, "__array__") and value.dtype.kind in "fiu"


def _is_series(value: Any) -> bool:
    return _is_real(value) and value.ndim in (1, 2) and value.size > 1


@contextmanager
def _variables(path: Path) -> Iterator[Variables]:
    with path.open("rb") as file:
        head = file.read(128)
        if head[124:] in (b"\x00\x02IM", b"\x02\x00MI"):
            try:
                import h5py
            except ImportError as error:
                raise InputError(
                    f"{path}: MATLAB 7.3 files need h5py, which is not installed. "
                    "Save it with -v7, or install Noise Workbench on Python 3.14 or earlier."
                ) from error

            with h5py.File(file) as root:
                yield dict(_from_hdf5(root))
        elif b"\0" in head[:4]:  # version 4 has no header
            from scipy.io import loadmat

            limits.check_loaded(path, path.stat().st_size)
            yield loadmat(file)
        elif head[124:] in (b"\x00\x01IM", b"\x01\x00MI"):
            yield dict(mat5.variables(path))
        else:
            raise InputError(f"{path}: is not a binary MAT file. Save it from MATLAB, or with -v7.")


def _from_hdf5(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    import h5py

    for name in group:
        # Links and outside storage could lead to other files; MATLAB writes neither.
        if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            continue
        value = group[name]
        if isinstance(value, h5py.Group):
            if prefix.count(".") < mat5.MAX_DEPTH and "MATLAB_sparse" not in value.attrs:
                yield from _from_hdf5(value, f"{prefix}{name}.")
        elif value.external or value.is_virtual or "MATLAB_empty" in value.attrs:
            continue
        elif value.attrs.get("MATLAB_class") == b"char":
            yield prefix + name, "".join(map(chr, np.ravel(value))) if value.size < 100 else ""
        elif "MATLAB_object_decode" not in value.attrs:
            yield prefix + name, value
