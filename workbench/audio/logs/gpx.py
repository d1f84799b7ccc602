"""GPX tracks: the speed that they state, or else that between their positions."""

import math
from array import array
from pathlib import Path
from xml.parsers import expat

import numpy as np

from workbench.audio.logs.log import Log, Logged, in_order
from workbench.audio.logs.times import of_texts
from workbench.core.arrays import Array
from workbench.core.cells import parse_number
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.signals import Signal
from workbench.core.text import read_text

MAX_BYTES = 128 << 20
_DEEPEST, _MOST_NAMES, _LONGEST_TAG = 50, 10_000, 1 << 20
_EARTH_M = 6_371_008.8
_BASE_S = 1.0  # positions that are closer in time differ mostly by their error


class _Points:
    """Keeps a few numbers for each point of a track, and builds no tree."""

    def __init__(self, path: Path) -> None:
        self.times: list[str] = []
        self.values = array("d")  # latitude, longitude, speed and height of each
        self._path, self._depth, self._text = path, 0, ""
        self._point: dict[str, str] = {}
        self._names: set[str] = set()  # the parser keeps each of them

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth, self._text = self._depth + 1, ""
        self._names.update(attributes, [name])
        if self._depth > _DEEPEST or len(self._names) > _MOST_NAMES:
            self.refuse()
        if name.rpartition(":")[2] == "trkpt":
            self._point = attributes

    def text(self, text: str) -> None:
        self._text = (self._text + text).lstrip()[:80]

    def end(self, name: str) -> None:
        self._depth, name = self._depth - 1, name.rpartition(":")[2].lower()
        if name in ("time", "speed", "ele"):
            self._point[name] = self._text.strip()
        elif name == "trkpt" and "time" in self._point:
            self.times.append(self._point["time"])
            numbers = (parse_number(self._point.get(n, "")) for n in ("lat", "lon", "speed", "ele"))
            self.values.extend(math.nan if each is None else each for each in numbers)

    def refuse(self, *_: object) -> None:
        """Entities, and endless names or nesting, can fill the memory. GPX needs none."""
        raise InputError(f"{self._path}: holds XML that no GPX track has. Export it again.")


def read(path: Path, encoding: str, progress: Progress) -> Log:
    """The speed and the height along every track."""
    points, parser = _Points(path), expat.ParserCreate(intern=None)
    parser.StartElementHandler, parser.EndElementHandler = points.start, points.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = points.text, points.refuse
    text, fed = read_text(path, MAX_BYTES, encoding).lstrip(), 0
    try:
        for at in range(0, len(text), _LONGEST_TAG):
            progress.check()
            parser.Parse(part := text[at : at + _LONGEST_TAG])
            if (fed := fed + len(part.encode())) - parser.CurrentByteIndex > 4 * _LONGEST_TAG:
                points.refuse()
    except expat.ExpatError as error:  # a track that is only cut short raises none
        raise InputError(f"{path}: is damaged XML ({error}). Export it again.") from error
    if not points.times:
        raise InputError(f"{path}: has no track with times. Export a recorded track, not a route.")
    times_s, start, _ = of_texts(points.times)
    north, east, stated, height = np.array(points.values).reshape(-1, 4).T
    if (stated > 0).any():
        speed = in_order(path, "Speed", times_s, np.where(stated < 0, np.nan, stated))
    else:
        speed = in_order(path, "Speed", *_speeds(path, times_s, north, east))
    height_m = in_order(path, "Height", times_s, height)
    return Log((Logged("Speed", "m/s", speed), Logged("Height", "m", height_m)), start, False)


def _speeds(path: Path, times_s: Array, north: Array, east: Array) -> tuple[Array, Array]:
    """The times, and the straight distance in each second around them."""
    with np.errstate(invalid="ignore"):
        north, east = np.radians(north), np.radians(east)
        axes = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    places: list[Signal] = [in_order(path, "Position", times_s, each + 0 * east) for each in axes]
    middles = (places[0].times_s[1:] + places[0].times_s[:-1]) / 2
    moves = [each.at(middles + _BASE_S / 2) - each.at(middles - _BASE_S / 2) for each in places]
    return middles, _EARTH_M * np.linalg.norm(moves, axis=0) / _BASE_S
