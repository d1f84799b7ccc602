"""Calibrating and measuring recordings."""

from collections.abc import Collection

from workbench.api.arguments import ProfileLike, as_profiles, gather_calibrated, one_clip
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.drawing.spec import Figure, Plot
from workbench.dsp.meters.loudness import Field
from workbench.dsp.weighting import WEIGHTINGS, Weighting
from workbench.engine.clips.dataset import Data, SetupLike, Source
from workbench.engine.measure import calibration as calibrating
from workbench.engine.measure import job as measuring
from workbench.engine.measure import limits
from workbench.engine.measure.calibration import (
    Calibration,
    Sensitivity,
    ToneCalibration,
    calibrate_from_sensitivity,
)
from workbench.engine.measure.job import EVERYTHING, USUAL
from workbench.engine.measure.profile import Background, LimitProfile, load_profile, save_profile
from workbench.engine.measure.result import Measurement
from workbench.plots.measurement import level_plot, loudness_plot
from workbench.plots.measurement_views import VIEWS

__all__ = [
    "EVERYTHING",
    "USUAL",
    "LimitProfile",
    "Sensitivity",
    "calibrate_from_sensitivity",
    "calibrate_from_tone",
    "level_curve",
    "load_profile",
    "loudness_curve",
    "measure",
    "measurement_figure",
    "save_profile",
]


def measure(
    data: Data,
    *,
    pa_per_fs: float | None = None,
    calibration: Calibration | None = None,
    field: Field | None = None,
    profile: ProfileLike | None = None,
    background: Background = None,
    analyses: Collection[str] = USUAL,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> list[Measurement]:
    """Measure each sensor of each recording, in order. A bad input's row has an `error`.

    `pa_per_fs`, or a `calibration` from a tone or a `Sensitivity`, overrides any other.
    `field` is free unless the profile says otherwise.
    With a limit `profile`, everything is measured through its filter, and each row is judged.
    `background` is a take of the empty rig, or the start and end of a still stretch of each take.
    """
    clips = gather_calibrated(data, (), pa_per_fs, setup)
    if calibration is not None:
        if pa_per_fs is not None:
            raise InputError("Calibrate in one way: by a factor, a calibrator or a sensitivity.")
        clips = [calibrating.with_calibration(clip, calibration, progress) for clip in clips]
    if unknown := set(analyses) - set(EVERYTHING):
        raise InputError(f"There is no analysis {min(unknown)!r}. Choose {', '.join(EVERYTHING)}.")
    if (profile := _profile(profile, background)) is None:
        return measuring.measure(clips, analyses, field or "free", progress)
    if field not in (None, profile.field):
        raise InputError(f"{profile.name} is for the {profile.field} field. Leave the field out.")
    return limits.measure_against(clips, profile, analyses, progress)


def measurement_figure(
    kind: str,
    data: Data,
    *,
    weighting: Weighting = "A",
    pa_per_fs: float | None = None,
    calibration: Calibration | None = None,
    field: Field | None = None,
    profile: ProfileLike | None = None,
    background: Background = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Plot | Figure:
    """One of the plots in `plots.measurement_views.VIEWS`, such as `level` or `envelope`."""
    if kind not in VIEWS:
        raise InputError(f"There is no plot {kind!r}. Choose {', '.join(VIEWS)}.")
    if weighting not in WEIGHTINGS:
        raise InputError(f"There is no weighting {weighting!r}. Choose A, C or Z.")
    view, profile = VIEWS[kind], _profile(profile, background)
    rows = measure(
        data,
        pa_per_fs=pa_per_fs,
        calibration=calibration,
        setup=setup,
        field=field,
        profile=profile,
        analyses=view.analyses,
        progress=progress,
    )
    if all(row.error for row in rows):
        raise InputError(rows[0].error)
    for error in filter(None, (row.error for row in rows)):
        progress.warn(error)
    return view.draw(rows, weighting, profile)


def calibrate_from_tone(
    recording: Source, level_db: float = 94.0, progress: Progress = SILENT
) -> ToneCalibration:
    """The calibration, with its `pa_per_fs`, that a calibrator at `level_db` gives."""
    return calibrating.calibrate_from_tone(one_clip(recording), level_db, progress)


def level_curve(clip: Clip, model: object = None, progress: Progress = SILENT) -> Plot:
    """A clip's A-weighted Fast and Slow levels over time."""
    return level_plot([measuring.measure_channel(clip, ["levels"], progress=progress)])


def loudness_curve(clip: Clip, model: object = None, progress: Progress = SILENT) -> Plot:
    """A calibrated clip's free-field loudness over time."""
    analyses = VIEWS["loudness"].analyses
    return loudness_plot([measuring.measure_channel(clip, analyses, progress=progress)])


def _profile(profile: ProfileLike | None, background: Background) -> LimitProfile | None:
    return next(iter(as_profiles(() if profile is None else profile, background)), None)
