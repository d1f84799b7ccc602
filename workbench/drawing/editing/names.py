"""The names by which edits know a figure's parts. They leave out the figures that a run found."""

import re
from collections import Counter
from typing import Literal

from workbench.drawing import spec
from workbench.drawing.layout.layout import Keyed, colour_bar
from workbench.drawing.scales import heading
from workbench.drawing.spec import Axis, ColourBar, Figure, Mark, Plot

Part = Literal["x", "y", "bar"]

_FOUND = r"[−+-]?\d+(?:\.\d+(?!\w)%?|%)"  # a decimal or a percentage
# As in "KLD: EER 3.2%", "KLD: no errors", "door (12 takes)" and "EER 3.2% (1% to 5%)".
_FINDINGS = re.compile(rf": (?!.*: )(?=[a-z]|.*\d)|,? {_FOUND}| \([−+-]?\d")


def figure_name(figure: Figure) -> str:
    """What a project keeps a page's edits under: the title, and what the first plot shows."""
    first = figure.plots[0]
    axes = [first.x.label] if figure.link_x else [first.x.label, first.y.label]
    return _storable("/".join([re.sub(_FOUND, "#", figure.title or first.title), *axes]))


def _storable(text: str) -> str:
    """JSON cannot hold the stand-ins for a file name's undecodable bytes. The length is kept."""
    return text.encode(errors="replace").decode()


def plot_names(figure: Figure) -> list[str]:
    """Each plot's title, or else what it shows. A repeated name is numbered."""
    whole = [plot.title or heading(colour_bar(plot) or plot.y) or "Plot" for plot in figure.plots]
    whole = [*map(_storable, whole)]
    short = {text: re.sub(_FOUND, "#", text) for text in whole}
    uses, seen, names = Counter(short.values()), Counter[str](), []
    for text in whole:
        seen[name := short[text] if uses[short[text]] == 1 else text] += 1
        names.append(name if seen[name] == 1 else f"{name} [{seen[name]}]")
    return names


def scales_of(plot: Plot) -> dict[Part, tuple[str, Axis | ColourBar]]:
    """A plot's axes and colour bar, each with its name: its label, its unit, or "x" or "y"."""
    x_name, y_name = (axis.label or axis.unit for axis in (plot.x, plot.y))
    found: dict[Part, tuple[str, Axis | ColourBar]] = {
        "x": (x_name or "x", plot.x),
        "y": ("y" if y_name in ("", x_name) else y_name, plot.y),
    }
    if bar := colour_bar(plot):
        found["bar"] = f"{bar.label} colour bar".strip(), bar
    return found


def text_of(mark: Mark) -> str:
    """What is written of a mark, in the legend or beside it."""
    return mark.text if isinstance(mark, spec.Text) else getattr(mark, "label", "")


def series_names(plot: Plot) -> list[str]:
    """For each mark, the series that it belongs to, or "".

    A mark without a label goes with the labelled one of its colour, as a band does with its curve.
    """
    texts = [_storable(text_of(mark)) for mark in plot.marks]
    short = {text: _FINDINGS.split(text, 1)[0] or text for text in set(texts)}
    uses = Counter(short.values())
    names = [short[text] if uses[short[text]] == 1 else text for text in texts]
    owners: dict[spec.Colour, str] = {}
    for mark, name in zip(plot.marks, names, strict=True):
        if name and isinstance(mark, Keyed):
            owners.setdefault(mark.colour, name)

    def owner(mark: Mark) -> str:
        if not isinstance(mark, Keyed | spec.Span):
            return ""
        by_class = _storable(mark.colour) if isinstance(mark.colour, str) else ""
        return owners.get(mark.colour, by_class) if isinstance(mark, Keyed) else by_class

    return [name or owner(mark) for mark, name in zip(plot.marks, names, strict=True)]


def series_of(figure: Figure) -> dict[str, Mark]:
    """Every series by name, with the mark that stands for it."""
    found: dict[str, Mark] = {}
    for plot in figure.plots:
        for name, mark in zip(series_names(plot), plot.marks, strict=True):
            if name and (name not in found or (text_of(mark) and not text_of(found[name]))):
                found[name] = mark
    return found
