"""What a model confused in training, and which of its examples look mislabelled."""

import numpy as np

from workbench.core.table import Column, Table
from workbench.core.wording import counted
from workbench.drawing.spec import Plot
from workbench.engine.recognition.review import review
from workbench.plots.evaluation import confusion_matrix
from workbench.project.model_file import Model

_CLEARNESS = (
    "How far that class leads the label's. At 100% it leads as far as it does on its own examples"
)


def review_views(model: Model) -> tuple[Plot, Table]:
    """The held-out confusions, and the examples behind them with the clearest first."""
    found = review(model)
    wrong, clearness, doubtful = found.best != found.targets, found.clearness, found.doubtful
    plot = confusion_matrix(
        found,
        f"Held out in training: {(~wrong).sum():,} of {len(wrong):,} closest to their own class",
        "Each example was scored by a model fitted without it. Cells count examples.",
    )
    order = [row for row in np.argsort(-clearness, kind="stable").tolist() if wrong[row]]
    rows = [
        (
            found.clips[row].name,
            found.clips[row].label,
            found.classes[found.best[row]],
            100 * float(clearness[row]),
            "Looks mislabelled" if doubtful[row] else "Unclear",
        )
        for row in order
    ]
    columns = (
        *map(Column, ("Example", "Label", "Sounds like")),
        Column("Clearness (%)", ".0f", _CLEARNESS),
        Column("Verdict"),
    )
    note = "Every example is closest to its own class."
    if rows:
        note = (
            f"{counted(len(rows), 'example')} came closest to another class, "
            f"{doubtful.sum() or 'none'} of them clearly. Listen before you change a label."
        )
    return plot, Table("Labels to check", columns, rows, [found.clips[r] for r in order], note)
