"""Drawn figures, kept so that a change of words or order does not draw them again."""

import hashlib

from cachetools import LRUCache

from workbench.core.progress import Progress
from workbench.drawing.export import figure_bytes
from workbench.drawing.spec import Figure
from workbench.drawing.storage import to_bytes

_drawn: LRUCache[tuple, tuple[bytes, list[str]]] = LRUCache(64 << 20, lambda kept: len(kept[0]))


def page_wide(preset: str) -> str:
    """The preset for a figure of a composed page, whose height is meant for a page's width."""
    return preset if preset == "greyscale" else "page"


def drawing(
    figure: Figure,
    kind: str,
    preset: str,
    progress: Progress,
    width_mm: float | None = None,
    height_mm: float | None = None,
    dpi: int | None = None,
) -> bytes:
    """What `figure_bytes` gives, with its warnings."""
    style = kind, preset, width_mm, height_mm, dpi
    key = hashlib.sha256(to_bytes(figure)).digest(), *style
    if (kept := _drawn.get(key)) is None:
        noted, warnings = progress.quiet().muted().noting()
        kept = figure_bytes(figure, *style, noted), warnings
        if len(kept[0]) <= _drawn.maxsize:
            _drawn[key] = kept
    for warning in kept[1]:
        progress.warn(warning)
    return kept[0]
