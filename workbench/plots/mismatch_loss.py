"""The channel-mismatch paper's bar chart, and what a mismatch costs."""

from collections import defaultdict

import numpy as np

from workbench.core.table import Cell, Column, Table
from workbench.drawing.spec import Axis, Line, Mark, Plot, Points, Role, Text
from workbench.engine.speech.result import MismatchStudy, Tally
from workbench.models.intervals import fall_interval

_MOST_PAIRS = 9  # with more, the bars are of all matched and all mismatched pairs
_MOST_NUMBERED = 12


def bars_plot(study: MismatchStudy) -> Plot:
    """A bar for each recipe and pair of training and test conditions, the matched pairs first."""
    apart = len(study.conditions) ** 2 <= _MOST_PAIRS
    series: dict[str, dict[str, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for cell in sorted(study.cells, key=lambda cell: cell.trained != cell.tested):
        kind = "Matched" if cell.trained == cell.tested else "Mismatched"
        series[f"{cell.trained} → {cell.tested}" if apart else kind][cell.recipe].append(cell.plain)
    width, is_numbered = 0.84 / len(series), len(series) * len(study.recipes) <= _MOST_NUMBERED
    marks: list[Mark] = []
    for index, (name, by_recipe) in enumerate(series.items()):
        tallies = [Tally.joined(each) for each in by_recipe.values()]
        x = np.array([*map(study.recipes.index, by_recipe)]) + (index + 0.5) * width - 0.42
        y = 100 * np.array([each.accuracy for each in tallies])
        ends = 100 * np.array([(*each.interval, np.nan) for each in tallies])
        across = np.add.outer(x, 0.46 * width * np.array([-1, -1, 1, 1, np.nan])).ravel()
        tips = [f"{name}: {len(each.wrong)} of {len(each)} wrong" for each in tallies]
        clips = [each.clips[0] for each in tallies]
        marks += [
            Line(across, np.outer(y, [0, 1, 1, 0, np.nan]).ravel(), name, index, filled=True),
            Line(np.repeat(x, 3), ends.ravel(), colour=Role.INK, width=1),
            Points(x, y, colour=Role.INK, size=2, tips=tips, clips=clips),
        ]
        if is_numbered:
            tops = zip(x.tolist(), ends[:, 1].tolist(), y.tolist(), strict=True)
            marks += [Text(at, top, f"{rate:.0f}", align="above") for at, top, rate in tops]
    return Plot(
        f"Identification by training → test {study.column}",
        Axis("Recipe", categories=study.recipes),
        Axis("Identification rate", "%", limits=(0, 119.9 if is_numbered else 104)),
        marks,
        f"Tested by {study.protocol}. Lines are 95% intervals.",
    )


def loss_table(study: MismatchStudy) -> Table:
    """How far each model's rate falls when it is tested in another condition than its own."""
    matched = {(c.recipe, c.trained): c.plain for c in study.cells if c.trained == c.tested}
    cells = [c for c in study.cells if c.trained != c.tested and (c.recipe, c.trained) in matched]
    rows: list[tuple[Cell, ...]] = []
    for c in cells:
        own, other = 100 * matched[c.recipe, c.trained].accuracy, 100 * c.plain.accuracy
        relative = 100 * (own - other) / own if own else None
        left = own - 100 * c.adapted.accuracy if c.adapted else None
        sides = ((t.right.astype(int), t.groups) for t in (matched[c.recipe, c.trained], c.plain))
        loss = own - other, *(100 * end for end in fall_interval(*sides))
        rows.append((c.recipe, c.trained, c.tested, own, other, *loss, relative, left))
    columns = [
        *map(Column, ("Recipe", "Trained on", "Tested on")),
        Column("Matched (%)", ".1f", "The same model's rate in its own condition"),
        Column("Mismatched (%)", ".1f"),
        Column("Loss (points)", ".1f", "Matched less mismatched"),
        Column("From", ".1f", "The lower end of the loss's 95% interval, allowing for takes"),
        Column("To", ".1f", "Its upper end"),
        Column("Relative loss (%)", ".1f", "The loss as a share of the matched rate"),
        Column("Loss after adapting (points)", ".1f"),
    ]
    clips = [cell.plain.clips[0] for cell in cells]
    note = "From and To are the ends of the loss's 95% interval."
    return Table("Loss from matched to mismatched", columns, rows, clips, note)
