"""Passing or failing takes."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Unpack

from workbench.api.analysis import Analysis, View
from workbench.api.arguments import Limits, ModelLike, as_model, as_profiles
from workbench.api.inputs import Reading, origin_of
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.check import job as checking
from workbench.engine.check import watch as watching
from workbench.engine.check.result import Batch
from workbench.engine.check.watch import SETTLE_S, Watch
from workbench.engine.clips.dataset import gather
from workbench.engine.measure.profile import Background, LimitProfile, load_profile
from workbench.engine.settings import about
from workbench.plots.check import drift_figure, verdict_table
from workbench.project.model_file import Model
from workbench.project.result import Origin

_LIMITS = about("Also apply a limit profile", metavar="PROFILE", read=load_profile)
_SETTLE = about("How long a watched file must stay unchanged", 0.1, 3600)


def _check(
    model: Model,
    clips: Sequence[Clip],
    *,
    limits: Annotated[Sequence[LimitProfile], _LIMITS] = (),
    background: Background = None,
    progress: Progress = SILENT,
) -> Batch:
    """A verdict for each recording, in order, from a `good-only` model and any limit profiles."""
    return checking.check(model, clips, as_profiles(limits, background), progress)


check = Analysis(
    "check",
    _check,
    [View("drift", drift_figure)],
    [verdict_table],
    json=Batch.records,
    about="Give each recording PASS, FAIL, REVIEW or INVALID, against a good-only model. "
    "The status is 0 when all pass, and 1 otherwise.",
)


def strays(model: ModelLike) -> list[Clip]:
    """The training takes that a `good-only` model would fail, and that set none of its limits."""
    return checking.strays_of(as_model(model))


def origin_of_batch(batch: Batch, model: Model | None, limits: Sequence[LimitProfile]) -> Origin:
    """That of the `check` which gives these verdicts."""
    clips = [each.clip for each in batch.verdicts]
    return origin_of(check, model=model, clips=clips, limits=limits)


def check_folder(
    folder: Path,
    model: Model,
    limits: Sequence[LimitProfile] = (),
    rig: Clip | None = None,
    progress: Progress = SILENT,
) -> Batch:
    """`check` of all that a folder holds now, read as the clip `rig` is."""
    clips = [clip.read_like(rig) if rig else clip for clip in gather(folder)]
    return replace(check.run(model, clips, limits=limits, progress=progress), from_folder=True)


def look(
    watched: Watch | str,
    model: Model,
    limits: Sequence[LimitProfile] = (),
    rig: Clip | None = None,
    progress: Progress = SILENT,
) -> tuple[Watch, Batch]:
    """One look of `watch`: what to pass next time, and the new verdicts."""
    now, batch = watching.look(watched, model, limits, rig, progress)
    return now, replace(batch, origin=origin_of_batch(batch, model, limits))


def watch(
    model: ModelLike,
    folder: str | os.PathLike[str],
    *,
    limits: Limits = (),
    background: Background = None,
    settle_s: Annotated[float, _SETTLE] = SETTLE_S,
    progress: Progress = SILENT,
    **reading: Unpack[Reading],
) -> Iterator[Batch]:
    """Look at a folder for ever, and after each look yield the new verdicts, which may be none.

    A file's verdict comes once it has not changed for `settle_s`. If it changes later, that is a
    new take, with another `written`. A folder that goes away is waited for.
    `reading` says how the files are read, as for `check`.
    """
    loaded, profiles = as_model(model), as_profiles(limits, background)
    (rig,) = gather(Clip(Path(folder)), **reading)
    watched = Watch(os.fspath(folder), rig.channel or None, settle_s)
    while True:
        if watched.is_there is not True:  # warn once of each thing, until the folder next goes
            once, _ = progress.quiet().noting()
        watched, batch = look(watched, loaded, profiles, rig, once)
        yield batch
        progress.check()
        time.sleep(min(0.5, settle_s / 2))
