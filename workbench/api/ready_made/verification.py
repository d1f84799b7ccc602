"""The ready-made verification study."""

from typing import Unpack

from workbench.api.arguments import RecipeLike
from workbench.api.inputs import Reading
from workbench.api.studies import VEHICLE_RECIPE, study_kl, study_scorers
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.core.wording import counted
from workbench.drawing.spec import Figure
from workbench.engine.clips.dataset import Data, Where
from workbench.engine.studies.scorers import Outcome, ScorerStudy
from workbench.plots.kl import kl_figure, kl_table
from workbench.plots.scorers import ranking_figure, scorers_figure, scorers_table
from workbench.report.document import Item, Report, item_of
from workbench.report.provenance import provenance_of


def verification_report(
    data: Data,
    recipe: RecipeLike = VEHICLE_RECIPE,
    *,
    where: Where = (),
    test: Data = (),
    label: str | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
    **reading: Unpack[Reading],
) -> Report:
    """Each scorer's errors by condition, and the KL divergence within and between classes."""
    given = study_scorers.resolve(data, recipe, where=where, test=test, label=label, **reading)
    shared = given["clips"], given["recipe"], given["test"]
    progress, warnings = progress.noting()
    study = study_scorers.run(*shared, seed=seed, progress=progress.part(0, 0.7))
    basis = provenance_of(study.origin)
    shown: list[Figure | Table] = [scorers_figure(study), scorers_table(study)]
    if len(study.conditions) > 2:
        shown.insert(0, ranking_figure(study))
    try:
        kl = study_kl.run(*shared, seed=seed, progress=progress.part(0.7, 1))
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
