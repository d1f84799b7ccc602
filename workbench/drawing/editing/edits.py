"""Edits as a value. Everything is keyed by name, so it still holds for a result made again.

None leaves a thing as it is. A house style is edits that would suit any figure.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import tomli_w
from msgspec import Meta, Struct

from workbench.core.atomic import atomic_write
from workbench.core.errors import InputError
from workbench.core.settings_file import read_settings
from workbench.drawing.presets import DPI_LIMITS, SIZE_LIMITS_MM
from workbench.drawing.spec import ColourMap, Dash, GridLines, Symbol

FONT_LIMITS_PT = (4.0, 40.0)
WIDTH_LIMITS = (0.2, 8.0)
MOST_COLUMNS = 12

Hex = Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")]
Number = Annotated[float, Meta(ge=-1e100, le=1e100)]
Size = Annotated[float, Meta(ge=SIZE_LIMITS_MM[0], le=SIZE_LIMITS_MM[1])]
Width = Annotated[float, Meta(ge=WIDTH_LIMITS[0], le=WIDTH_LIMITS[1])]


class _Part(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class AxisEdits(_Part, frozen=True):
    """Of an axis or a colour bar. Limits are the numbers that a reader sees."""

    label: str | None = None
    unit: str | None = None
    scale: Literal["linear", "log"] | None = None
    low: Number | None = None
    high: Number | None = None
    hidden: tuple[str, ...] = ()  # categories, such as features
    names: dict[str, str] = {}  # of categories


class SeriesEdits(_Part, frozen=True):
    """Of a named curve, set of points or boxes, rule or span, in every plot."""

    name: str | None = None
    hidden: bool | None = None
    colour: Hex | None = None
    dash: Dash | None = None
    width: Width | None = None
    symbol: Symbol | None = None


class NoteEdits(_Part, frozen=True):
    """Text at a point of the data, with an arrow if it points `to` another."""

    at: tuple[Number, Number]
    text: str = ""
    to: tuple[Number, Number] | None = None


class PlotEdits(_Part, frozen=True):
    title: str | None = None
    note: str | None = None
    hidden: bool | None = None
    axes: dict[str, AxisEdits] = {}  # these win over the figure's
    notes: tuple[NoteEdits, ...] = ()


class Edits(_Part, frozen=True):
    """All that was changed in a figure. `names.py` says what the keys are."""

    title: str | None = None
    note: str | None = None
    bare: bool | None = None
    # On paper
    preset: Literal["column", "page", "slide", "greyscale"] | None = None
    width_mm: Size | None = None
    height_mm: Size | None = None
    dpi: Annotated[int, Meta(ge=DPI_LIMITS[0], le=DPI_LIMITS[1])] | None = None
    font: str | None = None
    font_pt: Annotated[float, Meta(ge=FONT_LIMITS_PT[0], le=FONT_LIMITS_PT[1])] | None = None
    grey: bool | None = None
    # In every plot
    grid: GridLines | None = None
    colour_map: ColourMap | None = None
    line_scale: Width | None = None
    legend: Literal["full", "names", "none"] | None = None
    # Panels
    columns: Annotated[int, Meta(ge=1, le=MOST_COLUMNS)] | None = None
    letters: bool | None = None
    share_x: bool | None = None
    share_y: bool | None = None
    one_bar: bool | None = None
    plot_order: tuple[str, ...] = ()
    series_order: tuple[str, ...] = ()
    axes: dict[str, AxisEdits] = {}
    series: dict[str, SeriesEdits] = {}
    plots: dict[str, PlotEdits] = {}

    def to_dict(self) -> dict[str, Any]:
        """What was changed, as JSON holds it."""
        return dict(msgspec.json.decode(self.to_json()))

    def to_json(self) -> str:
        """On one line, as `--style` takes it."""
        return msgspec.json.encode(self).decode()

    def changed(self, path: Sequence[str], value: Any) -> "Edits":
        """With one thing set, as at ("series", "door", "dash"). None takes the edit back."""
        return _converted(_put(self.to_dict(), path, msgspec.to_builtins(value)), "The edit")

    def house_style(self) -> "Edits":
        """Without what belongs to one figure: its words, limits, panels and choice of curves."""
        style = _without(self.to_dict(), "title", "note", "columns", "plot_order", "plots")
        for table in ("axes", "series"):
            parts = style.pop(table, {}).items()
            kept = {name: _without(part, "low", "high", "hidden") for name, part in parts}
            style[table] = {name: part for name, part in kept.items() if part}
        return _converted(style, "The style")

    def restyled(self, old: "Edits", new: "Edits") -> "Edits":
        """With another house style. What was set apart from the old one stays."""
        own = _apart(self.to_dict(), old.to_dict())
        return _converted(_over(new.to_dict(), own), "The style")


NO_EDITS = Edits()
HOUSE_STYLE = "figures/style"  # the item in which a project keeps its own
# Edits, a TOML file's path, JSON text or a dictionary. Of several, the later ones win.
OneStyle = Edits | str | Path | Mapping[str, Any]
Style = Edits | str | Path | Mapping[str, Any] | Sequence[OneStyle]


def load_style(style: Style | None) -> Edits:
    """The edits that a style stands for."""
    if style is None or isinstance(style, Edits):
        return style or NO_EDITS
    if isinstance(style, Mapping):
        return _converted(style, "The style")
    if isinstance(style, str) and style.lstrip().startswith("{"):
        try:
            return _converted(msgspec.json.decode(style), "The style")
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"The style is not JSON: {error}. Correct it.") from None
    if isinstance(style, str | Path):
        return _converted(_without(read_settings(style), "name"), f"{style}: this style")
    whole: dict[str, Any] = {}
    for each in style:
        whole = _over(whole, load_style(each).to_dict())
    return _converted(whole, "The style")


def save_style(style: Style, path: str | Path) -> None:
    """Write a style, or a figure's edits, as a TOML file."""
    text = tomli_w.dumps(load_style(style).to_dict())
    with atomic_write(path) as partial:
        partial.write_text(text, encoding="utf-8")


def _converted(plain: Any, subject: str) -> Edits:
    try:
        return msgspec.convert(plain, Edits)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`").replace(" - at", " at")
        raise InputError(f"{subject} cannot be used. {cause}. Correct it.") from None


def _without(table: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in table.items() if name not in names}


def _put(table: Mapping[str, Any], path: Sequence[str], value: Any) -> dict[str, Any]:
    name, *rest = path
    value = _put(table.get(name, {}), rest, value) if rest else value
    return _without(table, name) if value in (None, {}, [], ()) else {**table, name: value}


def _apart(table: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _apart(value, usual.get(name, {})) if isinstance(value, dict) else value
        for name, value in table.items()
        if value != usual.get(name)
    }


def _over(under: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    return dict(under) | {
        name: _over(under.get(name, {}), value) if isinstance(value, dict) else value
        for name, value in upper.items()
    }
