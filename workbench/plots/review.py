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
    """The held-out confusions, and the examples behind them with doubtful labels first."""
    found = review(model)
    wrong, clearness, doubtful = found.best != found.targets, found.clearness, found.doubtful
    plot = confusion_matrix(
        found,
        f"Held out in training: {(~wrong).sum():,} of {len(wrong):,} closest to their own class",
        "Each example was scored by a model fitted without it. Cells count examples.",
    )
    order = [row for row in np.lexsort((-clearness, ~doubtful)).tolist() if wrong[row]]
    verdicts = np.select(
        [doubtful, found.learned], ["Looks mislabelled", "Close call"], "Class not learned"
    ).tolist()
    rows = [
        (
            found.clips[row].name,
            found.clips[row].label,
            found.classes[found.best[row]],
            verdicts[row],
            100 * float(clearness[row]),
        )
        for row in order
    ]
    columns = (
        *map(Column, ("Example", "Label", "Sounds like", "Verdict")),
        Column("Clearness (%)", ".0f", _CLEARNESS),
    )
    note = "Every example is closest to its own class."
    if rows:
        note = (
            f"{counted(len(rows), 'example')} came closest to another class. Click one to hear it."
        )
    return plot, Table("Labels to check", columns, rows, [found.clips[r] for r in order], note)
