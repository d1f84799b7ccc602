"""The error rates of every scorer in every condition."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.score_list import ScoreList, read_with_keys
from workbench.engine.methods.gaussian import SCORERS, Gaussian
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.settings import about
from workbench.engine.studies.rounds import ALL, Bench, Pool, find_condition, make_bench
from workbench.models.det import Det
from workbench.models.intervals import eer_interval
from workbench.project.result import Result

_Segment = Annotated[
    float,
    about("Cut tests into trials of this length", 0, 3600, label="Trial", lowest="Whole recording"),
]
_ScoreLists = Annotated[
    Sequence[str | Path | ScoreList],
    about("Another system's score list, or its key", flag="--overlay", metavar="SCORES.csv"),
]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One scorer's trials in one condition, and the 95% interval of their EER."""

    condition: str
    scorer: str
    evaluation: Evaluation
    interval: tuple[float, float] | None = None

    def record(self) -> dict[str, Any]:
        evaluation, det = self.evaluation, self.evaluation.det
        return {
            "eer": evaluation.eer,
            "eer_interval": self.interval,
            "min_dcf": det.min_dcf(),
            "accuracy": evaluation.accuracy,
            "unknown_auc": evaluation.unknown_auc,
            "true_trials": len(det.targets),
            "false_trials": len(det.nontargets),
        }


@dataclass(frozen=True, eq=False)
class ScorerStudy(Result):
    """Outcomes for all conditions together, then for each, the best separated first."""

    protocol: str
    outcomes: tuple[Outcome, ...]
    imported: tuple[ScoreList, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(each.condition for each in self.outcomes))

    def of(self, condition: str = ALL) -> list[Outcome]:
        """Each scorer's outcome in one condition."""
        name = find_condition(self.conditions, condition)
        return [each for each in self.outcomes if each.condition == name]

    def record(self) -> dict[str, Any]:
        """Each scorer's figures, over all conditions and in each, as plain values."""
        found = {name: {o.scorer: o.record() for o in self.of(name)} for name in self.conditions}
        return {
            "scorers": found.pop(self.conditions[0]),
            "conditions": found,
            "imported": {each.name: {"eer": each.det.eer} for each in self.imported},
            "protocol": self.protocol,
            "notes": self.notes,
        }


def study_scorers(
    clips: Sequence[Clip],
    recipe: Recipe,
    test: Sequence[Clip] = (),
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    pool: Pool = False,
    segment_s: _Segment = 0,
    score_lists: _ScoreLists = (),
    progress: Progress = SILENT,
) -> ScorerStudy:
    """Score held-out takes with every scorer. It publishes the curves before their intervals."""
    progress, notes = progress.noting()
    recipe = recipe.pooled() if pool else recipe
    files = [each for each in score_lists if not isinstance(each, ScoreList)]
    imported = read_score_lists(files, progress)
    imported += tuple(each for each in score_lists if isinstance(each, ScoreList))
    bench = make_bench(clips, recipe, test, unknown, seed, progress.part(0, 0.7), segment_s)
    scores = bench.score(bench.rounds, bench.described, list(SCORERS))
    scored = ~np.isnan(scores[0]).all(axis=1)
    panels = []
    for condition, mask in bench.conditions.items():
        panel = _outcomes(bench, recipe, scores, condition, np.flatnonzero(mask & scored))
        if all(each.evaluation.det.complete for each in panel):  # sorted here, not in the window
            panels.append(panel)
        else:
            progress.warn(f"{condition} has no curve. Add two takes of two classes in it.")
    panels[1:] = sorted(panels[1:], key=lambda panel: sum(o.evaluation.det.eer for o in panel))
    outcomes = tuple(outcome for panel in panels for outcome in panel)
    study = ScorerStudy(bench.plan.protocol, outcomes, imported, tuple(notes))
    progress.publish(study)

    def with_interval(outcome: Outcome) -> Outcome:
        e = outcome.evaluation
        _ = e.best  # here, so that the window need not
        return replace(outcome, interval=eer_interval(e.trial_scores(), e.is_target, e.takes, seed))

    finished = parallel_map(with_interval, outcomes, progress.part(0.7, 1), "Resampling")
    return replace(study, outcomes=tuple(finished))


def read_score_lists(
    paths: Sequence[str | Path], progress: Progress = SILENT
) -> tuple[ScoreList, ...]:
    """Other systems' trials. Lists whose files have one name go by their paths."""
    found = read_with_keys(paths, progress)
    lists = list(found.values())
    if len({each.name for each in lists}) < len(lists):
        lists = [replace(each, name=str(path)) for each, path in zip(lists, found, strict=True)]
    return tuple(lists)


def packed_score_lists(
    paths: Sequence[str | Path], progress: Progress = SILENT
) -> dict[str, bytes]:
    """`read_score_lists`, by name and in the form that a project keeps."""
    packed = {}
    for each in read_score_lists(paths, progress):
        content = io.BytesIO()
        np.savez(content, targets=each.det.targets, nontargets=each.det.nontargets)
        packed[each.name] = content.getvalue()
    return packed


def unpacked_score_list(name: str, content: bytes) -> ScoreList:
    """One of `packed_score_lists`."""
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            det = Det(arrays["targets"], arrays["nontargets"])
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"The overlay {name} is damaged. Remove the overlays.") from error
    scores = np.concatenate([det.targets, det.nontargets])
    return ScoreList(name, scores, np.arange(len(scores)) < len(det.targets), det, 0)


def _outcomes(
    bench: Bench, recipe: Recipe, scores: Array, condition: str, rows: Array
) -> list[Outcome]:
    clips = tuple(bench.clips[row] for row in rows)
    takes = bench.plan.data.takes[bench.sources[rows]]
    outcomes = []
    for scorer, values in zip(SCORERS, scores[:, rows], strict=True):
        described = recipe.to_dict()
        described["model"]["scorer"] = scorer
        evaluation = Evaluation(
            described,
            f"scorer {scorer}, {condition}, {bench.plan.protocol}",
            Gaussian(scorer=scorer).score_name,
            bench.classes,
            clips,
            bench.targets[rows],
            takes,
            values,
            np.zeros(values.shape, bool),  # no threshold is set
            np.fmax.reduce(values, axis=1),
        )
        outcomes.append(Outcome(condition, scorer, evaluation))
    return outcomes
