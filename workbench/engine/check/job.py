"""Passing or failing takes against a model of good parts, and against limit profiles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from workbench.core.arrays import Arrays
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.processes import process_map
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import capital, listed
from workbench.engine.check.reasons import Take, findings, why_invalid
from workbench.engine.check.result import OUTCOMES, RECIPE, Batch, Outcome, Verdict
from workbench.engine.measure import limits
from workbench.engine.measure.profile import LimitProfile
from workbench.engine.methods.base import Example
from workbench.engine.methods.good_only import GoodOnly, assurance, deviations, unpack
from workbench.engine.recognition.identify import model_examples
from workbench.engine.recognition.recipe import load_recipe, method_of
from workbench.engine.recognition.train import train
from workbench.models import normality
from workbench.models.normality import ASPECTS, FAIL_LIMIT, PASS_LIMIT
from workbench.project.model_file import Model

MOMENT_S = 0.3  # played on each side of a click
_STEP_CLIPS = 256

_LIMIT_OUTCOMES: dict[str, Outcome] = {"pass": "PASS", "fail": "FAIL", "background": "INVALID"}


def learn_good_parts(
    clips: Sequence[Clip], false_reject: float, progress: Progress = SILENT
) -> Model:
    """A good-only model of all these clips, whatever their labels."""
    good = [replace(clip, label=GoodOnly.sole_class) for clip in clips]
    return train(good, load_recipe(RECIPE), progress=progress, false_reject=false_reject)


def check(
    model: Model,
    clips: Sequence[Clip],
    profiles: Sequence[LimitProfile] = (),
    progress: Progress = SILENT,
) -> Batch:
    """A verdict for every clip, in order. A recording that cannot be judged is INVALID."""
    if not method_of(model).gives_verdicts:
        raise InputError(
            f"The model {model.name} names sounds and gives no verdicts. "
            f"Train one on good parts with the recipe {RECIPE}."
        )
    verdicts: list[Verdict] = []
    progress, _ = progress.noting()
    for some, step in progress.batches(clips, _STEP_CLIPS):
        share = 1 / (1 + len(profiles))
        judged = list(_against_model(model, some, step.part(0, share)))
        if profiles:
            work = partial(_against_profiles, profiles)
            judged = process_map(work, judged, step.part(share, 1), "Applying limits")
        verdicts += judged
    return Batch(
        tuple(verdicts),
        model.name,
        assurance(model.arrays, model.recipe["model"]["false_reject"]),
        max(float(each["limits"][0]) for each in _sensors(model)),
        tuple(profile.name for profile in profiles),
    )


def strays_of(model: Model) -> list[Clip]:
    """The takes that a good-only model found too unlike its other good parts to learn from."""
    found = normality.strays(model.arrays) if method_of(model).gives_verdicts else []
    return [model.trained_on[index].clip for index in found]


def _sensors(model: Model) -> list[Arrays]:
    return [normality.of_sensor(model.arrays, index) for index in range(len(model.sensors) or 1)]


def _against_model(model: Model, clips: Sequence[Clip], progress: Progress) -> Iterator[Verdict]:
    sensors = _sensors(model)
    for clip, found in zip(clips, model_examples(model, clips, progress), strict=True):
        if isinstance(found, Example):
            each = [_verdict(sensors[one.sensor], one) for one in found.by_sensor]
            yield _of_take(each, named=len(sensors) > 1)
        else:
            yield Verdict(clip, "INVALID", _reason(found, clip))


def _of_take(verdicts: list[Verdict], named: bool) -> Verdict:
    """The worst sensor's verdict. A take is judged only if every sensor can be."""
    worst, *others = sorted(verdicts, key=lambda v: (v.verdict != "INVALID", -(v.deviation or 0)))
    reason = worst.reason
    if named and worst.verdict != "PASS":
        joint = " " if worst.verdict == "INVALID" else ": "
        reason = f"{worst.channel}{joint}{reason[0].lower()}{reason[1:]}"
        if also := [str(each.channel) for each in others if each.verdict == worst.verdict]:
            reason += f" Also {worst.verdict} on {listed(also)}."
    sensors = {name: value for each in verdicts for name, value in each.sensors.items()}
    return replace(worst, reason=reason, sensors=sensors)


def _verdict(arrays: Arrays, example: Example) -> Verdict:
    """On one sensor."""
    clip, takes = example.clip, unpack([example], float(arrays["rate_hz"][0]))
    take = _in_file_time({name: values[0] for name, values in takes.items()}, clip)
    if problem := why_invalid(arrays, take):
        return Verdict(clip, "INVALID", problem, channel=example.channel)
    each = deviations(arrays, takes)[0]
    passed = Verdict(
        clip,
        "PASS",
        "Within the range of good parts.",
        deviation=float(each.max()),
        level_db=float((take["level"] - arrays["level centre"])[0]),
        aspects={aspect.name: float(value) for aspect, value in zip(ASPECTS, each, strict=False)},
        channel=example.channel,
        sensors={example.channel: float(each.max())},
    )
    if each.max() <= PASS_LIMIT:
        return passed
    reason, at_s = findings(arrays, take, each)
    moment = None
    if at_s is not None:
        start_s = max(at_s - MOMENT_S, clip.start_s or 0)
        moment = replace(clip, start_s=start_s, end_s=at_s + MOMENT_S, channel=example.channel)
    outcome: Outcome = "FAIL" if each.max() > FAIL_LIMIT else "REVIEW"
    return replace(passed, verdict=outcome, reason=reason, moment=moment)


def _in_file_time(take: Take, clip: Clip) -> Take:
    start_s = clip.start_s or 0
    return {name: v + start_s if name.endswith(" at") else v for name, v in take.items()}


def _against_profiles(
    profiles: Sequence[LimitProfile], verdict: Verdict, progress: Progress
) -> Verdict:
    if verdict.verdict == "INVALID":
        return verdict
    found: list[tuple[Outcome, str]] = [(verdict.verdict, verdict.reason)]
    found += [_limit_outcome(verdict.clip, each, progress.quiet()) for each in profiles]
    found.sort(key=lambda pair: OUTCOMES.index(pair[0]))
    reason = " ".join(text for outcome, text in found if outcome != "PASS")
    return replace(verdict, verdict=found[0][0], reason=reason or verdict.reason)


def _limit_outcome(clip: Clip, profile: LimitProfile, progress: Progress) -> tuple[Outcome, str]:
    try:
        judged = limits.judge(clip, profile, progress)
    except InputError as error:
        return "INVALID", f"{profile.name}: {_reason(error, clip)}"
    return _LIMIT_OUTCOMES[judged.outcome], f"{profile.name}: {judged.reason}"


def _reason(error: InputError, clip: Clip) -> str:
    """The message without the file's name, which its row already shows."""
    text = str(error).removeprefix(f"{clip.path}: ")
    return text if text == str(error) else capital(text)
