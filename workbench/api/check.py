"""Passing or failing takes."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from workbench.api.arguments import ModelLike, as_model, gather_calibrated
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.check import job as checking
from workbench.engine.check.result import Batch
from workbench.engine.check.watch import SETTLE_S, Watch, look
from workbench.engine.clips.dataset import Data, SetupLike, Where, gather
from workbench.engine.measure.limits import LimitProfile, load_profile

Limits = LimitProfile | str | Path | Iterable[LimitProfile | str | Path]


def check(
    model: ModelLike,
    data: Data,
    *,
    where: Where = (),
    limits: Limits = (),
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Batch:
    """A verdict for each recording, in order, from a `good-only` model and any limit profiles."""
    return checking.check(
        as_model(model), gather(data, where, setup=setup), _profiles(limits), progress
    )


def watch(
    model: ModelLike,
    folder: str | os.PathLike[str],
    *,
    limits: Limits = (),
    channel: str | None = None,
    settle_s: float = SETTLE_S,
    pa_per_fs: float | None = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
    **reading: Any,
) -> Iterator[Batch]:
    """Look at a folder for ever, and after each look yield the new verdicts, which may be none.

    A file is judged once it has not changed for `settle_s`, and again if it changes later.
    `reading` is any of `rate_hz`, `time_column`, `encoding` and `unit`, as for `gather`.
    """
    loaded, profiles = as_model(model), _profiles(limits)
    watched = Watch(os.fspath(folder), channel, settle_s)
    (rig,) = gather_calibrated(gather(Clip(Path(folder)), setup=setup, **reading), (), pa_per_fs)
    while True:
        watched, batch = look(watched, loaded, profiles, rig, progress.quiet())
        yield batch
        progress.check()
        time.sleep(min(0.5, settle_s / 2))


def _profiles(limits: Limits) -> list[LimitProfile]:
    given = [limits] if isinstance(limits, LimitProfile | str | Path) else limits
    return [each if isinstance(each, LimitProfile) else load_profile(each) for each in given]
