"""Passing or failing takes."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.api.arguments import Limits, ModelLike, as_model, as_profiles, gather_calibrated
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.check import job as checking
from workbench.engine.check.result import Batch
from workbench.engine.check.watch import SETTLE_S, Watch, look
from workbench.engine.clips.dataset import Data, SetupLike, Where, gather
from workbench.engine.measure.profile import Background


def check(
    model: ModelLike,
    data: Data,
    *,
    where: Where = (),
    limits: Limits = (),
    background: Background = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Batch:
    """A verdict for each recording, in order, from a `good-only` model and any limit profiles."""
    return checking.check(
        as_model(model), gather(data, where, setup=setup), as_profiles(limits, background), progress
    )


def strays(model: ModelLike) -> list[Clip]:
    """The training takes that a `good-only` model would fail, and that set none of its limits."""
    return checking.strays_of(as_model(model))


def watch(
    model: ModelLike,
    folder: str | os.PathLike[str],
    *,
    limits: Limits = (),
    background: Background = None,
    channel: str | None = None,
    settle_s: float = SETTLE_S,
    pa_per_fs: float | None = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
    **reading: Any,
) -> Iterator[Batch]:
    """Look at a folder for ever, and after each look yield the new verdicts, which may be none.

    A file's verdict comes once it has not changed for `settle_s`. If it changes later, that is a
    new take, with another `written`. A folder that goes away is waited for.
    `reading` is any of `rate_hz`, `time_column`, `encoding` and `unit`, as for `gather`.
    """
    loaded, profiles = as_model(model), as_profiles(limits, background)
    watched = Watch(os.fspath(folder), channel, settle_s)
    (rig,) = gather_calibrated(gather(Clip(Path(folder)), setup=setup, **reading), (), pa_per_fs)
    while True:
        if watched.is_there is not True:  # warn once of each thing, until the folder next goes
            once, _ = progress.quiet().noting()
        watched, batch = look(watched, loaded, profiles, rig, once)
        yield batch
        progress.check()
        time.sleep(min(0.5, settle_s / 2))
