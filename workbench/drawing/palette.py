"""Colours for classes, roles and heatmaps, as #rrggbb text."""

import colorsys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.drawing.spec import Colour, ColourBar, Figure, Ink, Role

Look = Literal["light", "dark", "grey"]

# Petroff's ten colours (arXiv:2107.02270), which colour-blind readers can tell apart.
_SERIES = {
    "light": "3f90da ffa90e bd1f01 94a4a2 832db6 a96b59 e76300 b9ac70 717581 6cc5c9",
    "dark": "4f9fe8 ffb02e e5482b a9b8b6 ad66dd bd8270 f7791a c9bd82 858a98 92dadd",
    "grey": "000000 787878 404040 a4a4a4",
}
# In the order of `Role`.
_ROLES = {
    "light": "1c2128 69727e 1f6fc5 0b7f5f c4391d a86a00",
    "dark": "e3e7ec 98a2ae 5aa7f5 3cc49a ff7a5c f0b13c",
    "grey": "000000 666666 333333 888888 000000 555555",
}
# Even samples of viridis, magma, inferno and cividis (all CC0), and of two of Brewer's scales.
_MAPS = {
    "sequential": "440154 481769 472a7a 433d84 3d4e8a 355e8d 2e6d8e 297b8e 23898e 1f978b 21a585 "
    "2eb37c 46c06f 65cb5e 89d548 b0dd2f d8e219 fde725",
    "spectrogram": "000004 090720 1a1042 311165 4a1079 621980 792282 912b81 aa337d c23b75 d9466b "
    "ec5860 f7725c fc8e64 feaa74 fec68a fde2a3 fcfdbf",
    "diverging": "053061 2166ac 4393c3 92c5de d1e5f0 f7f7f7 fddbc7 f4a582 d6604d b2182b 67001f",
    "inferno": "000004 0a0722 1e0c45 380962 510e6c 69166e 801f6c 982766 b0315b c63d4d d94d3d "
    "e9612b f47918 fa9407 fcb014 f8cd37 f2ea69 fcffa4",
    "cividis": "00224e 083370 35456c 4f576c 666970 7d7c78 948e77 aea371 c8b866 e5cf52 fee838",
    "blues": "f7fbff deebf7 c6dbef 9dcae1 6aaed6 4191c6 2070b4 08509b 08306b",
    "grey": "ffffff 000000",
    "pale grey": "ffffff 999999",
    # Steepest about zero, where most signed values lie.
    "signed grey": "ffffff fdfdfd f8f8f8 eeeeee d8d8d8 adadad 747474 484848 282828 111111 000000",
}
_USUAL_MAPS = {"viridis": "sequential", "magma": "spectrogram", "red-blue": "diverging"}
_HATCHES = ("", "/", "", "x", "\\", ".", "-", "|")
_GOLDEN_TURN = 0.381966


@dataclass(frozen=True)
class Palette:
    """Turns a mark's colour into ink. `places` gives each class's place in the series."""

    places: dict[str, int]
    look: Look = "light"
    # In grey, the figure's own series are numbered afresh, so that the plainest styles serve them.
    ranks: dict[Colour, int] = field(default_factory=dict)
    pale: bool = False  # in grey, for cells that hold their numbers and would print as black slabs

    @classmethod
    def of(cls, figure: Figure, look: Look = "light") -> "Palette":
        """The figure's palette. Names outside its class order take colours that it leaves free."""
        used = {getattr(mark, "colour", None) for plot in figure.plots for mark in plot.marks}
        used.update(figure.hidden)
        places = class_places(figure.classes)
        taken = {places.get(each) if isinstance(each, str) else each for each in used}
        others = sorted(each for each in used if isinstance(each, str) and each not in places)
        free = (place for place in range(len(used)) if place not in taken)
        return cls(places | dict(zip(others, free, strict=False)), look)

    def place(self, colour: Colour) -> int:
        """The colour's place in the series. A role counts as the first."""
        if isinstance(colour, str):
            return self.places.get(colour, len(self.places))
        return 0 if isinstance(colour, Role | Ink) else int(colour)

    def map_name(self, bar: ColourBar) -> str:
        """The name of a bar's colour map."""
        name = bar.map or bar.colours
        if self.look == "grey":
            plain = "pale grey" if self.pale else "grey"
            return "signed grey" if bar.colours == "diverging" else plain
        return _USUAL_MAPS.get(name, name)

    def filling(self, colour: Colour, opacity: float) -> tuple[float, str]:
        """The opacity and hatching of a box or bar. In grey they tell the series apart."""
        if (rank := self.ranks.get(colour)) is None or len(self.ranks) == 1:
            return opacity, ""
        hatch = _HATCHES[rank % len(_HATCHES)]
        return 0.0 if hatch else 0.7 if rank % len(_HATCHES) else 0.16, hatch

    def __call__(self, colour: Colour) -> str:
        if isinstance(colour, Ink) and (
            self.look != "grey" or colour.rgb[1:] == colour.rgb[1:3] * 3
        ):
            return colour.rgb
        if colour in self.ranks:
            return series_colour(self.ranks[colour], "grey")
        if isinstance(colour, Role):
            return "#" + _ROLES[self.look].split()[list(Role).index(colour)]
        return series_colour(self.place(colour), self.look)


def class_places(classes: Iterable[str]) -> dict[str, int]:
    """Each name's place, in the order given."""
    return {name: place for place, name in enumerate(dict.fromkeys(classes))}


@cache
def series_colour(place: int, look: Look = "light") -> str:
    """The colour at a place. Past the tenth, neighbours differ in both hue and lightness."""
    series = _SERIES[look].split()
    if place < len(series) or look == "grey":
        return "#" + series[place % len(series)]
    lightness = (0.36, 0.62, 0.48)[place % 3] + (0.1 if look == "dark" else 0.0)
    channels = colorsys.hls_to_rgb((0.55 + place * _GOLDEN_TURN) % 1, lightness, 0.6)
    return "#" + bytes(round(255 * each) for each in channels).hex()


@cache
def colour_map(name: str) -> Array:
    """256 rows of red, green and blue bytes, from the lowest value to the highest."""
    anchors = np.frombuffer(bytes.fromhex(_MAPS[name]), np.uint8).reshape(-1, 3)
    at = np.linspace(0, len(anchors) - 1, 256)
    channels = [np.interp(at, range(len(anchors)), channel) for channel in anchors.T]
    return np.stack(channels, axis=1).round().astype(np.uint8)


def ink_on(value: float, limits: Sequence[float], name: str) -> str:
    """Black or white, whichever reads better on a heatmap's cell."""
    share = (value - limits[0]) / ((limits[1] - limits[0]) or 1)
    return ink_over("#" + colour_map(name)[round(255 * min(max(share, 0), 1))].tobytes().hex())


def ink_over(colour: str) -> str:
    """Black or white, whichever reads better on a colour."""
    red, green, blue = bytes.fromhex(colour[1:])
    return "#000000" if 0.3 * red + 0.59 * green + 0.11 * blue > 125 else "#ffffff"
