"""Physical sizes and type sizes for exported figures."""

from dataclasses import dataclass

from workbench.core.errors import InputError

FORMATS = ("pdf", "svg", "eps", "png", "tiff")
USUAL_FONT = "DejaVu Sans"
SIZE_LIMITS_MM = (30.0, 2000.0)
DPI_LIMITS = (30, 2400)
TALLEST_MM = 235.0  # of a journal's page, less a caption
MOST_PIXELS = 150_000_000


@dataclass(frozen=True)
class Preset:
    """Without a height, a figure takes the one that suits its plots."""

    title: str
    width_mm: float
    height_mm: float | None
    font_pt: float
    dpi: int = 300
    grey: bool = False
    font: str = USUAL_FONT


PRESETS = {
    "column": Preset("Journal column", 85, None, 7, 600),
    "page": Preset("Full page", 170, None, 8),
    "slide": Preset("Slide", 254, 143, 12, 200),
    "greyscale": Preset("Greyscale", 170, None, 8, 600, grey=True),
}


def choose_preset(
    name: str | None = None,
    width_mm: float | None = None,
    height_mm: float | None = None,
    dpi: int | None = None,
) -> Preset:
    """A preset, `page` unless named, with any of its sizes replaced."""
    if (preset := PRESETS.get(name or "page")) is None:
        raise InputError(f"There is no figure preset {name!r}. Use one of {', '.join(PRESETS)}.")
    sizes = ("width", width_mm, "mm"), ("height", height_mm, "mm"), ("resolution", dpi, "dpi")
    for what, size, unit in sizes:
        low, high = SIZE_LIMITS_MM if unit == "mm" else DPI_LIMITS
        if size is not None and not low <= size <= high:
            raise InputError(
                f"A figure's {what} cannot be {size:g} {unit}. Give {low:g} to {high:g} {unit}."
            )
    width_mm, height_mm = width_mm or preset.width_mm, height_mm or preset.height_mm
    return Preset(preset.title, width_mm, height_mm, preset.font_pt, dpi or preset.dpi, preset.grey)
