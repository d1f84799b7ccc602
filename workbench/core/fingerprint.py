"""Recognising a file by its content, wherever it has moved."""

import hashlib
from pathlib import Path

Stamp = tuple[int, int]  # the size, and the time of the last change

_PROBES = 16
_PROBE_BYTES = 1 << 14


def fingerprint(path: Path) -> str:
    """A digest of the size and of evenly spread stretches, so that hours of audio cost nothing."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        if size <= _PROBES * _PROBE_BYTES:
            digest.update(file.read())
        else:
            for probe in range(_PROBES):
                file.seek((size - _PROBE_BYTES) * probe // (_PROBES - 1))
                digest.update(file.read(_PROBE_BYTES))
    return digest.hexdigest()[:32]


def stamp(path: Path) -> Stamp:
    """What changes when a file is written to or replaced."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns
