"""Comparing systems on the same trials, once or over several seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import counted
from workbench.engine.evaluate.job import make_plan, run_plan
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.runs import Run, aligned, run_of
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.settings import about
from workbench.models.det import Det
from workbench.models.intervals import LEAST_GROUPS, Interval, eer_interval, rate_interval
from workbench.models.paired import Paired, few_groups, paired_eers, paired_rates
from workbench.project.result import Result


@dataclass(frozen=True)
class Rate:
    """One system's EER or identification rate, and how it differs from the baseline's."""

    by_seed: tuple[float, ...]
    interval: Interval | None  # over several seeds, the mean of theirs
    paired: Paired | None = None

    @property
    def mean(self) -> float:
        return float(np.mean(self.by_seed))

    @property
    def deviation(self) -> float | None:
        """The standard deviation over seeds."""
        return float(np.std(self.by_seed, ddof=1)) if len(self.by_seed) > 1 else None


@dataclass(frozen=True, eq=False)
class System:
    """`det`, and the `interval` of its EER, are those of the first seed. A list has no accuracy."""

    name: str
    det: Det
    eer: Rate | None
    accuracy: Rate | None
    example: Clip | None = None  # a recording that it got wrong
    interval: Interval | None = None


@dataclass(frozen=True, eq=False)
class SystemComparison(Result):
    """The first system is the baseline of every difference."""

    systems: tuple[System, ...]
    notes: tuple[str, ...]
    seeds: tuple[int, ...] = ()

    def record(self) -> dict[str, Any]:
        """The figures, for JSON."""

        def said(rate: Rate | None) -> dict[str, Any] | None:
            return {"mean": rate.mean, "deviation": rate.deviation} | asdict(rate) if rate else None

        systems = [
            {"name": each.name, "eer": said(each.eer), "accuracy": said(each.accuracy)}
            for each in self.systems
        ]
        return {"systems": systems, "seeds": self.seeds, "notes": self.notes}


def compare_recipes(
    clips: Sequence[Clip],
    recipes: Sequence[Recipe],
    test: Sequence[Clip] = (),
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    repeats: Annotated[int, about("How many seeds to run, from the first one up", 1, 100)] = 3,
    progress: Progress = SILENT,
) -> SystemComparison:
    """Evaluate each recipe with each seed, and pair the others with the first, by take."""
    if not recipes:
        raise InputError("Give at least one recipe.")
    seeds, names = tuple(range(seed, seed + repeats)), distinct([each.title for each in recipes])
    runs, protocol = {name: list[Run]() for name in names}, ""
    rounds = [(*named, each) for named in zip(names, recipes, strict=True) for each in seeds]
    for (name, recipe, each), step in progress.part(0, 0.95).shares(rounds):
        plan = make_plan(clips, recipe, test, unknown, each, step.part(0, 0.4))
        runs[name].append(run_of(run_plan(plan, recipe, False, step.part(0.4, 1))))
        protocol = protocol or plan.protocol
    return _of_recipes(runs, protocol, seeds, progress)


def compare_evaluations(
    evaluations: Sequence[Evaluation], seed: int, progress: Progress = SILENT
) -> SystemComparison:
    """What `compare_recipes` gives with one seed, if the recipes have been evaluated already."""
    names = distinct([Recipe.from_dict(each.recipe).title for each in evaluations])
    runs = {name: [run_of(each)] for name, each in zip(names, evaluations, strict=True)}
    return _of_recipes(runs, evaluations[0].protocol, (seed,), progress)


def _of_recipes(
    runs: Mapping[str, Sequence[Run]], protocol: str, seeds: tuple[int, ...], progress: Progress
) -> SystemComparison:
    found, repeats = compare_runs(runs, progress), len(seeds)
    said = f"Tested on {protocol}" + f", with the seeds {seeds[0]} to {seeds[-1]}" * (repeats > 1)
    firsts = ((own[0], run) for own in runs.values() for run in own[1:])
    if repeats > 1 and all(np.array_equal(a.scores, b.scores, equal_nan=True) for a, b in firsts):
        said += ", which change nothing here"
    return replace(found, seeds=seeds, notes=(f"{said}.", *found.notes))


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with their places added to those that come more than once."""
    return [f"{n} ({at})" if names.count(n) > 1 else n for at, n in enumerate(names, 1)]


def compare_runs(runs: Mapping[str, Sequence[Run]], progress: Progress) -> SystemComparison:
    """Each system has a run for each seed. One that cannot be paired is shown with a warning."""
    (baseline, first), *others = runs.items()
    systems, notes = [_system(baseline, first)], list[str]()
    for name, own in others:
        system = _system(name, own)
        try:
            system, said = _paired(system, first, own)
        except InputError as error:
            progress.warn(said := f"{name} is not paired with {baseline}, as {error}.")
        systems.append(system)
        notes += filter(None, [said])
    groups = len(np.unique(first[0].groups))
    notes.insert(0, f"Intervals resample {counted(groups, 'group')}, by {first[0].grouped_by}.")
    if groups < LEAST_GROUPS:
        notes[0] = f"Intervals need {LEAST_GROUPS} groups, by {first[0].grouped_by}."
    elif first[0].grouped_by == "trial":
        notes[0] = "The trials name no group, so the intervals take them to be independent."
    if len(others) > 1:
        notes.append("Each interval holds for its own pair, not for all pairs at once.")
    return SystemComparison(tuple(systems), tuple(dict.fromkeys(notes)))


def _system(name: str, runs: Sequence[Run]) -> System:
    dets, eer, accuracy = [Det.of(run.scores, run.is_target) for run in runs], None, None
    interval = None
    if all(det.complete for det in dets):
        groups = (few_groups(np.unique(run.groups, return_inverse=True)[1]) for run in runs)
        trials = zip(runs, groups, strict=True)
        intervals = [eer_interval(run.scores, run.is_target, each) for run, each in trials]
        eer, interval = Rate(tuple(det.eer for det in dets), _mean(intervals)), intervals[0]
    if len(runs[0].claims) > 1:
        intervals = [rate_interval(run.right, run.groups) for run in runs]
        accuracy = Rate(tuple(float(run.right.mean()) for run in runs), _mean(intervals))
    first = runs[0]
    takes = (len(np.unique(first.groups)),) * 2 if first.clips else None
    example = next(compress(first.clips, ~first.right), None)
    return System(name, replace(dets[0], takes=takes), eer, accuracy, example, interval)


def _mean(intervals: Sequence[Interval | None]) -> Interval | None:
    if None in intervals:
        return None
    low, high = np.mean(np.array(intervals), axis=0).tolist()
    return low, high


def _paired(system: System, first: Sequence[Run], second: Sequence[Run]) -> tuple[System, str]:
    """The system with its differences, and a note if they rest on only some of the trials."""
    runs = [*first, *second]
    rows, claims = aligned(runs)
    cells = [np.ix_(*each) for each in zip(rows, claims, strict=True)]
    scores = np.array([run.scores[at] for run, at in zip(runs, cells, strict=True)])
    truths = np.array([run.is_target[at] for run, at in zip(runs, cells, strict=True)])
    if unlike := int((truths != truths[0]).any(axis=(0, 2)).sum()):
        raise InputError(f"they label {unlike:,} of their common rows differently")
    # Where the two group the trials differently, the coarser way is the safe one.
    groups = min(
        (run.groups[at] for run, at in zip(runs, rows, strict=True)),
        key=lambda each: len(np.unique(each)),
    )
    tried, seeds = ~np.isnan(scores).any(axis=0), len(first)
    is_target, eer, accuracy = truths[0][tried], system.eer, system.accuracy
    if eer and is_target.any() and not is_target.all():
        members: Array = np.broadcast_to(groups[:, None], tried.shape)[tried]
        both = scores[:, tried]
        eer = replace(eer, paired=paired_eers(both[:seeds], both[seeds:], is_target, members))
    if accuracy and all(len(run.claims) == len(claims[0]) for run in runs):
        right = np.array([run.right[at] for run, at in zip(runs, rows, strict=True)])
        accuracy = replace(accuracy, paired=paired_rates(right[:seeds], right[seeds:], groups))
    counts, note = [int((~np.isnan(run.scores)).sum()) for run in (second[0], first[0])], ""
    if max(counts) > len(is_target):
        note = (
            f"The differences of {system.name} rest on the {len(is_target):,} trials that it "
            f"shares with the baseline, of {counts[0]:,} and {counts[1]:,}."
        )
    elif any(run.rows is None for run in runs):
        note = "Trials without names are paired in the order of their rows."
    return replace(system, eer=eer, accuracy=accuracy), note
