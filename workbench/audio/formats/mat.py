"""MATLAB files of versions 4 to 7.3: vectors and matrices, with a rate stored beside them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from workbench.audio.formats import limits, mat5, rates
from workbench.audio.formats.track import Track, measured_channel
from workbench.core.arrays import Array
from workbench.core.cells import heading_key
from workbench.core.errors import InputError

Variables = dict[str, Any]  # by dotted name: text, arrays, or HDF5 data sets that are yet unread

_BLOCK_SAMPLES = 1 << 20


def tracks(path: Path) -> Iterator[Track]:
    """Each real vector or matrix, the longest first. Time runs along the longer side."""
    with _variables(path) as variables:
        arrays = {name: value for name, value in variables.items() if _is_series(value)}
        limits.check_decoded(path, sum(value.size for value in arrays.values()))
        signals = [name for name in arrays if _key(name) not in rates.TIME_NAMES]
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
            yield _track(path, name, variables)


def _track(path: Path, name: str, variables: Variables) -> Track:
    value = variables[name]
    count = value.size // max(value.shape)
    limits.check_channels(path, count)
    unit = _beside(name, "units?", variables)
    names = [name] if count == 1 else [f"{name} {n + 1}" for n in range(count)]
    channels = [measured_channel(each, unit if isinstance(unit, str) else "") for each in names]
    return Track("MAT", channels, _rate_hz(path, name, variables), _blocks(value, count))


def _blocks(value: Any, channels: int) -> Iterator[Array]:
    step = _BLOCK_SAMPLES // channels
    for start in range(0, max(value.shape), step):
        part = slice(start, start + step)
        yield value[part] if value.shape[0] == max(value.shape) else value[:, part].T


def _rate_hz(path: Path, name: str, variables: Variables) -> float | None:
    if rate_hz := _scalar(_beside(name, f"({rates.RATE_NAMES})(_?hz)?", variables)):
        return rate_hz
    if step_s := _scalar(_beside(name, rates.STEP_NAMES, variables)):
        return rates.nominal_rate(step_s)
    times = _beside(name, "|".join(rates.TIME_NAMES), variables)
    if not _is_series(times) or times.size != max(variables[name].shape):
        return None
    if rate_hz := rates.rate_of_times(np.ravel(times)):
        return rate_hz
    raise InputError(f"{path}: its times are not evenly spaced. Resample it at a fixed rate.")


def _beside(name: str, pattern: str, variables: Variables) -> Any:
    """The variable that describes this one: `mic_fs`, or else `fs` in the nearest structure."""
    own = re.escape(_key(name))
    scope = name
    while scope:
        scope = scope.rpartition(".")[0]
        for wanted in (f"{own}_?({pattern})|({pattern})_?{own}", pattern):
            for other, value in variables.items():
                if other.rpartition(".")[0] == scope and re.fullmatch(wanted, _key(other)):
                    return value
    return None


def _key(name: str) -> str:
    return heading_key(name.rpartition(".")[2])


def _is_real(value: Any) -> bool:
    return hasattr(value, "__array__") and value.dtype.kind in "fiu"


def _is_series(value: Any) -> bool:
    return _is_real(value) and value.ndim in (1, 2) and value.size > 1


def _scalar(value: Any) -> float | None:
    return float(np.ravel(value)[0]) if _is_real(value) and value.size == 1 else None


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
