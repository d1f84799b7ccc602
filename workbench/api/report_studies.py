"""The ready-made verification study and batch check."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.api.arguments import ModelLike, RecipeLike, as_model
from workbench.api.check import Limits, check
from workbench.api.studies import VEHICLE_RECIPE, study_kl, study_scorers
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Column, Table
from workbench.engine.check_result import Batch
from workbench.engine.dataset import Data, Where, gather
from workbench.engine.recipe import load_recipe
from workbench.engine.studies.scorers import Outcome, ScorerStudy
from workbench.plots.check import drift, drift_figure, verdict_table
from workbench.plots.kl import kl_figure, kl_table
from workbench.plots.scorers import ranking_figure, scorers_figure, scorers_table
from workbench.plots.spec import Figure
from workbench.project.model_file import Model
from workbench.report.document import Item, Report, item_of
from workbench.report.provenance import counted, provenance_of


def verification_report(
    data: Data,
    recipe: RecipeLike = VEHICLE_RECIPE,
    *,
    where: Where = (),
    test: Data = (),
    label: str | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Report:
    """Each scorer's errors by condition, and the KL divergence within and between classes."""
    clips, recipe = gather(data, where, label=label), load_recipe(recipe)
    tested = gather(test, label=label) if test else []
    progress, warnings = progress.noting()
    study = study_scorers(clips, recipe, test=tested, seed=seed, progress=progress.part(0, 0.7))
    basis = provenance_of([*clips, *tested], None, recipe.to_dict() | {"seed": seed})
    shown: list[Figure | Table] = [scorers_figure(study), scorers_table(study)]
    if len(study.conditions) > 2:
        shown.insert(0, ranking_figure(study))
    try:
        kl = study_kl(clips, recipe, test=tested, seed=seed, progress=progress.part(0.7, 1))
        shown += [kl_figure(kl), kl_figure(kl, by="matrix"), kl_table(kl)]
    except InputError as error:
        progress.warn(f"The KL divergences are left out. {error}")
    text = "\n".join(dict.fromkeys([*_study_findings(study), *study.notes, *warnings]))
    items = [Item("Findings", text, None, basis), *(item_of(each, basis) for each in shown)]
    return Report("Verification study", items)


def _study_findings(study: ScorerStudy) -> list[str]:
    first, *others = study.conditions
    ranked = sorted(study.of(first), key=lambda each: each.evaluation.det.eer)
    result = ranked[0].evaluation
    rates = []
    for each in ranked:
        interval = each.interval and " ({:.1%} to {:.1%})".format(*each.interval)
        rates.append(f"{each.scorer} {each.evaluation.det.eer:.1%}{interval or ''}")
    found = [
        f"{counted(len(result.clips), 'take')} of {len(result.classes)} classes, "
        f"tested by {study.protocol}.",
        f"{first}: the equal error rates, with 95% intervals, are {', '.join(rates)}.",
    ]
    own = [each for each in study.outcomes if each.scorer == ranked[0].scorer]
    order = sorted((o for o in own if o.condition in others), key=lambda o: o.evaluation.det.eer)
    return found + ([_extremes(order[0], order[-1])] if len(order) > 1 else [])


def _extremes(best: Outcome, worst: Outcome) -> str:
    low, high = (f"{each.evaluation.det.eer:.1%} in {each.condition}" for each in (best, worst))
    apart = best.interval and worst.interval and best.interval[1] < worst.interval[0]
    doubt = "" if apart else " Their intervals do not show that these conditions differ."
    return f"With {best.scorer}, the rate runs from {low} to {high}.{doubt}"


def batch_report(
    model: ModelLike,
    data: Data,
    *,
    where: Where = (),
    limits: Limits = (),
    progress: Progress = SILENT,
) -> Report:
    """How many takes passed, those that did not with the worst first, and drift over the batch."""
    model, clips = as_model(model), gather(data, where)
    progress, warnings = progress.noting()
    batch = check(model, clips, limits=limits, progress=progress.part(0, 0.9))
    return batch_summary(batch, model, warnings, progress=progress.part(0.9, 1))


def batch_summary(
    batch: Batch, model: Model | None, notes: Sequence[str] = (), *, progress: Progress = SILENT
) -> Report:
    """The same report, of verdicts that have been given already."""
    if not batch.verdicts:
        raise InputError("There are no verdicts yet. Check some takes first.")
    basis = provenance_of([each.clip for each in batch.verdicts], model, progress=progress)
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
    profiles = f"Limit profiles applied: {', '.join(batch.profiles)}." * bool(batch.profiles)
    outcome = f"{total - flagged:,} of {counted(total, 'take')} passed."
    if heard := [each.verdict for each in batch.verdicts if each.by_ear]:
        outcome += f" Decided by ear: {heard.count('PASS')} passed, {heard.count('FAIL')} failed."
    lines = [outcome, drift(batch), batch.assurance.sentence, profiles, *notes]
    findings = Item("Findings", "\n".join(filter(None, lines)), None, basis)
    return Report("Batch check", [findings, *(item_of(each, basis) for each in shown)])


_DRIFT_NOTE = (
    "Takes in the order given. Dashed lines are the limits. Level is relative to the good parts."
)
_MEANINGS = {
    "FAIL": "Clearly unlike the good parts, or over a limit",
    "INVALID": "The recording cannot be judged: record the part again",
    "REVIEW": "Near the limit: listen to it",
    "PASS": "Like the good parts",
}


def _counts_table(batch: Batch) -> Table:
    columns = (Column("Verdict"), Column("Meaning"), Column("Takes"), Column("Share (%)", ".1f"))
    total = len(batch.verdicts)
    rows = [(name, _MEANINGS[name], n, 100 * n / total) for name, n in batch.counts.items()]
    return Table("Verdicts", columns, rows)
