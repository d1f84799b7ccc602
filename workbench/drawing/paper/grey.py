"""Without colour: shades, dashes, symbols and hatching tell the series apart."""

from dataclasses import replace
from typing import get_args

from workbench.drawing import spec
from workbench.drawing.layout.layout import Keyed
from workbench.drawing.palette import Palette
from workbench.drawing.spec import Colour, Figure, Ink, Plot, Role

_DASHES, _SYMBOLS = get_args(spec.Dash), get_args(spec.Symbol)
_PLAIN = Role.INK, Role.MUTED  # which are grey already, and are no series
_BY_DASH_ALONE = 2  # curves. Dashes are lost in a jagged one, so more get symbols as well


def in_grey(figure: Figure) -> tuple[Figure, Palette]:
    """The figure with its curves and points restyled, and the palette that goes with it."""
    marks = [mark for plot in figure.plots for mark in plot.marks if isinstance(mark, Keyed)]
    marks.sort(key=lambda mark: not mark.label)
    colours = dict.fromkeys(mark.colour for mark in marks if mark.colour not in _PLAIN)
    ranks = {colour: rank for rank, colour in enumerate(colours)}
    plots = [_restyled(plot, ranks) for plot in figure.plots]
    maps = [m for plot in plots for m in plot.marks if isinstance(m, spec.Cells | spec.Image)]
    pale = all(isinstance(each, spec.Cells) and len(each.texts) for each in maps)
    return replace(figure, plots=plots), replace(Palette.of(figure, "grey"), ranks=ranks, pale=pale)


def _restyled(plot: Plot, ranks: dict[Colour, int]) -> Plot:
    lines = [
        m for m in plot.marks if isinstance(m, spec.Line) and m.colour in ranks and not m.filled
    ]
    count = len({line.colour for line in lines})
    # Where one colour has two dashes, these already mean something.
    has_dashes = len({(line.colour, line.dash) for line in lines if not line.styled}) > count
    dotted = {m.colour for m in plot.marks if isinstance(m, spec.Points) and len(m.x) > 1}
    has_symbols = count > (1 if has_dashes else _BY_DASH_ALONE)
    has_boxes = any(isinstance(mark, spec.Boxes) for mark in plot.marks)

    def marked(mark: spec.Mark) -> spec.Mark:
        if not isinstance(mark, spec.Line | spec.Points) or mark.colour not in ranks:
            return mark
        rank = ranks[mark.colour]
        symbol = _SYMBOLS[rank % len(_SYMBOLS)]
        if isinstance(mark, spec.Points):
            if has_boxes:  # dark points would bury their box
                shade = Ink("#b8b8b8" if rank % 2 else "#7a7a7a")
                return replace(mark, colour=shade, size=0.6 * mark.size)
            is_free = mark.symbol == "circle" and not len(mark.texts)
            return replace(mark, symbol=symbol) if is_free else mark
        if mark.styled or mark.filled or count == 1:
            return mark
        if mark.dash == "solid" and not has_dashes:
            mark = replace(mark, dash=_DASHES[(rank + rank // len(_SYMBOLS)) % len(_DASHES)])
        return replace(mark, symbol=symbol) if has_symbols and mark.colour not in dotted else mark

    return replace(plot, marks=[*map(marked, plot.marks)])
