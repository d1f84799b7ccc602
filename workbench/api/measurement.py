"""Calibrating and measuring recordings."""

from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any

from workbench.api.analysis import Analysis, View
from workbench.api.arguments import as_profiles, one_clip
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.drawing.spec import Figure, Plot
from workbench.dsp.meters.loudness import Field
from workbench.dsp.weighting import Weighting
from workbench.engine.clips.dataset import Data, Source, gather
from workbench.engine.measure import calibration as calibrating
from workbench.engine.measure import job as measuring
from workbench.engine.measure.calibration import Calibration, ToneCalibration
from workbench.engine.measure.job import EVERYTHING, USUAL
from workbench.engine.measure.limits import Measurements, measure_against
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.profile import Background, LimitProfile, load_profile
from workbench.engine.measure.result import Measurement
from workbench.engine.settings import about
from workbench.engine.signals.spans import with_speeds
from workbench.plots import measurement as draw
from workbench.plots.measurement_tables import measurement_record, measurement_table
from workbench.plots.measurement_views import limit_plot, overview


def _measure(
    clips: Sequence[Clip],
    *,
    pa_per_fs: Annotated[float | None, about("Pascals at full scale")] = None,
    calibration: Calibration | None = None,
    field: Annotated[
        Field | None, about("Free: sound from the front. Diffuse: from all sides, as in a cabin")
    ] = None,
    profile: Annotated[
        LimitProfile | None,
        about(
            "A limit profile. Everything is measured through its filter, and judged",
            flag="--limits",
            metavar="TOML",
            read=load_profile,
        ),
    ] = None,
    background: Background = None,
    analyses: Collection[str] = USUAL,
    everything: Annotated[
        bool, about("Add roughness, tones, repetition rate and kurtosis", flag="--all")
    ] = False,
    progress: Progress = SILENT,
) -> Measurements:
    """Measure each sensor of each recording, in order. A bad input's row has an `error`.

    `pa_per_fs`, or a `calibration` from a tone or a `Sensitivity`, overrides any other.
    `field` is free unless the profile says otherwise.
    `background` is a take of the empty rig, or the start and end of a still stretch of each take.
    """
    clips = gather(clips, pa_per_fs=pa_per_fs)
    if calibration is not None:
        if pa_per_fs is not None:
            raise InputError("Calibrate in one way: by a factor, a calibrator or a sensitivity.")
        clips = [calibrating.with_calibration(clip, calibration, progress) for clip in clips]
    if unknown := set(analyses) - set(EVERYTHING):
        raise InputError(f"There is no analysis {min(unknown)!r}. Choose {', '.join(EVERYTHING)}.")
    analyses = EVERYTHING if everything else analyses
    if not (profiles := as_profiles(profile or (), background)):
        return _at_speeds(
            measuring.measure(clips, analyses, field or "free", progress), None, progress
        )
    (profile,) = profiles
    if field not in (None, profile.field):
        raise InputError(f"{profile.name} is for the {profile.field} field. Leave the field out.")
    return _at_speeds(measure_against(clips, profile, analyses, progress), profile, progress)


def _at_speeds(
    rows: Sequence[Measurement], profile: LimitProfile | None, progress: Progress
) -> Measurements:
    clips = [None if row.error else row.clip for row in rows]
    return Measurements(with_speeds(rows, clips, progress.quiet()), profile)


def _view(name: str, title: str, figure: Callable[..., Plot | Figure], *analyses: str) -> View:
    return View(name, figure, needs={"analyses": analyses, "everything": False}, title=title)


measure = Analysis(
    "measure",
    _measure,
    [
        _view("overview", "Level and loudness", overview, "levels", "loudness", "events"),
        _view("level", "Level", draw.level_plot, "levels"),
        _view("loudness", "Loudness", draw.loudness_plot, "loudness", "events"),
        _view("specific-loudness", "Specific loudness", draw.specific_loudness_plot, "loudness"),
        _view("loudness-map", "Loudness map", draw.loudness_map_plot, "loudness"),
        _view("third-octaves", "Third-octave levels", draw.third_octave_plot, "bands"),
        _view("kurtosis", "Band kurtosis", draw.kurtosis_plot, "bands"),
        _view("envelope", "Envelope spectrum", draw.envelope_plot, "envelope"),
        _view("roughness", "Roughness", draw.roughness_plot, "roughness"),
        _view("prominence", "Prominence ratio", draw.prominence_plot, "tones"),
        _view("limits", "Against the limit", limit_plot),
    ],
    [measurement_table],
    json=lambda rows: [measurement_record(row) for row in rows],
    csv=lambda rows: measurement_table(rows, list(METRICS)),
    errors=lambda rows: (row.error for row in rows),
    about="Measure levels, slope and loudness. Without --channel, every sensor gets a row.",
)


def measurement_figure(
    kind: str, data: Data, *, weighting: Weighting = "A", progress: Progress = SILENT, **more: Any
) -> Plot | Figure:
    """One of the views of `measure`, such as `level` or `envelope`, with any of its settings."""
    view = measure.view(kind)
    assert view is not None
    rows = measure(data, **view.needs, **more, progress=progress)
    if all(row.error for row in rows):
        raise InputError(rows[0].error)
    for error in filter(None, (row.error for row in rows)):
        progress.warn(error)
    options = {"weighting": weighting} if "weighting" in measure.options(kind) else {}
    shown: Plot | Figure = measure.apply(view.figure, rows, kind, **options)
    return shown


def calibrate_from_tone(
    recording: Source, level_db: float = 94.0, progress: Progress = SILENT
) -> ToneCalibration:
    """The calibration, with its `pa_per_fs`, that a calibrator at `level_db` gives."""
    return calibrating.calibrate_from_tone(one_clip(recording), level_db, progress)
