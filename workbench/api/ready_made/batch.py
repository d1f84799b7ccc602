"""The ready-made batch check."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from workbench.api.arguments import ModelLike, as_model
from workbench.api.check import check
from workbench.api.inputs import origin_of
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Column, Table
from workbench.core.wording import counted
from workbench.drawing.spec import Figure
from workbench.engine.check.result import Batch
from workbench.engine.clips.dataset import Data
from workbench.models.normality import PASS_LIMIT
from workbench.plots.check import MEANINGS, drift, drift_figure, verdict_table
from workbench.project.model_file import Model
from workbench.report.document import Item, Report, item_of
from workbench.report.provenance import provenance_of


def batch_report(
    model: ModelLike, data: Data, *, progress: Progress = SILENT, **options: Any
) -> Report:
    """How many takes passed, those that did not with the worst first, and drift over the batch.

    It takes the keywords of `check`.
    """
    model = as_model(model)
    progress, warnings = progress.noting()
    batch = check(model, data, progress=progress.part(0, 0.9), **options)
    return batch_summary(batch, model, warnings, progress=progress.part(0.9, 1))


def batch_summary(
    batch: Batch, model: Model | None, notes: Sequence[str] = (), *, progress: Progress = SILENT
) -> Report:
    """The same report, of verdicts that have been given already."""
    if not batch.verdicts:
        raise InputError("There are no verdicts yet. Check some takes first.")
    basis = provenance_of(
        origin_of(data=[each.clip for each in batch.verdicts], model=model), progress=progress
    )
    verdicts, total = verdict_table(batch), len(batch.verdicts)
    flagged = total - batch.counts["PASS"]
    shown: list[Figure | Table] = [
        _counts_table(batch),
        replace(drift_figure(batch), note=_DRIFT_NOTE),
    ]
    for title, part in (
        ("Takes that did not pass, worst first", slice(flagged)),
        ("Takes that passed, closest to the limit first", slice(flagged, None)),
    ):
        if rows := verdicts.rows[part]:
            shown.append(Table(title, verdicts.columns, rows, verdicts.clips[part]))
    profiles = f"Limit profiles applied: {', '.join(batch.profiles)}." if batch.profiles else ""
    outcome = f"{total - flagged:,} of {counted(total, 'take')} passed."
    if heard := [each.verdict for each in batch.verdicts if each.by_ear]:
        outcome += f" Decided by ear: {heard.count('PASS')} passed, {heard.count('FAIL')} failed."
    lines = [outcome, drift(batch), *_by_sensor(batch), batch.assurance.sentence, profiles, *notes]
    findings = Item("Findings", "\n".join(filter(None, lines)), None, basis)
    return Report("Batch check", [findings, *(item_of(each, basis) for each in shown)])


def _by_sensor(batch: Batch) -> list[str]:
    """Where takes have several sensors, how many takes each found unlike the good parts."""
    several = [each.sensors for each in batch.verdicts if len(each.sensors) > 1]
    over = Counter(name for each in several for name in each if each[name] > PASS_LIMIT)
    found = ", ".join(f"{name} in {counted(count, 'take')}" for name, count in over.most_common())
    return [f"Sensors outside the range of good parts: {found}."] if found else []


_DRIFT_NOTE = (
    "Takes in the order given. Dashed lines are the limits. Level is relative to the good parts."
)


def _counts_table(batch: Batch) -> Table:
    columns = (Column("Verdict"), Column("Meaning"), Column("Takes"), Column("Share (%)", ".1f"))
    total = len(batch.verdicts)
    rows = [(name, MEANINGS[name], n, 100 * n / total) for name, n in batch.counts.items()]
    return Table("Verdicts", columns, rows)
