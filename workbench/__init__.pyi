# Written by packaging/stub.py.
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from workbench.api.check import check as check
from workbench.api.check import strays as strays
from workbench.api.check import watch as watch
from workbench.api.data import gather as gather
from workbench.api.data import info as info
from workbench.api.explain import explain as explain
from workbench.api.explain import explanation_figure as explanation_figure
from workbench.api.inputs import Reading
from workbench.api.measurement import EVERYTHING as EVERYTHING
from workbench.api.measurement import LimitProfile as LimitProfile
from workbench.api.measurement import Sensitivity as Sensitivity
from workbench.api.measurement import calibrate_from_sensitivity as calibrate_from_sensitivity
from workbench.api.measurement import calibrate_from_tone as calibrate_from_tone
from workbench.api.measurement import load_profile as load_profile
from workbench.api.measurement import measure as measure
from workbench.api.measurement import measurement_figure as measurement_figure
from workbench.api.measurement import save_profile as save_profile
from workbench.api.project import open_project as open_project
from workbench.api.ready_made.batch import batch_report as batch_report
from workbench.api.ready_made.comparison import before_after_report as before_after_report
from workbench.api.ready_made.diagnosis import diagnosis_report as diagnosis_report
from workbench.api.ready_made.verification import verification_report as verification_report
from workbench.api.recognition import evaluate as evaluate
from workbench.api.recognition import identify as identify
from workbench.api.recognition import load_model as load_model
from workbench.api.recognition import load_recipe as load_recipe
from workbench.api.recognition import portraits as portraits
from workbench.api.recognition import read_score_list as read_score_list
from workbench.api.recognition import recipe_names as recipe_names
from workbench.api.recognition import save_model as save_model
from workbench.api.recognition import train as train
from workbench.api.recognition import verify as verify
from workbench.api.recognition import with_threshold as with_threshold
from workbench.api.report import Item as Item
from workbench.api.report import Report as Report
from workbench.api.report import export_report as export_report
from workbench.api.report import read_report as read_report
from workbench.api.report import report_item as report_item
from workbench.api.report import save_report as save_report
from workbench.api.results import figure as figure
from workbench.api.results import table as table
from workbench.api.scan import find_similar as find_similar
from workbench.api.scan import save_event_labels as save_event_labels
from workbench.api.scan import scan as scan
from workbench.api.sound import curve_plot as curve_plot
from workbench.api.sound import save_sound as save_sound
from workbench.api.sound import spectrogram_figure as spectrogram_figure
from workbench.api.sound import waveform_figure as waveform_figure
from workbench.api.spectra import SpectrumStyle as SpectrumStyle
from workbench.api.spectra import bands_figure as bands_figure
from workbench.api.spectra import bands_table as bands_table
from workbench.api.spectra import difference as difference
from workbench.api.spectra import difference_figure as difference_figure
from workbench.api.spectra import difference_table as difference_table
from workbench.api.spectra import overview_figure as overview_figure
from workbench.api.spectra import slope_figure as slope_figure
from workbench.api.spectra import slope_table as slope_table
from workbench.api.spectra import spectra as spectra
from workbench.api.spectra import spectrum_figure as spectrum_figure
from workbench.api.spectra import spectrum_table as spectrum_table
from workbench.api.speech import adapt as adapt
from workbench.api.speech import mismatch_study as mismatch_study
from workbench.api.speech import noise_study as noise_study
from workbench.api.speech import save_segments as save_segments
from workbench.api.speech import segments as segments
from workbench.api.studies import ConditionTree as ConditionTree
from workbench.api.studies import Grid as Grid
from workbench.api.studies import study_conditions as study_conditions
from workbench.api.studies import study_scorers as study_scorers
from workbench.api.studies import study_sweep as study_sweep
from workbench.audio.formats import open_recording as open_recording
from workbench.audio.labels import Region as Region
from workbench.audio.labels import read_labels as read_labels
from workbench.audio.labels import write_labels as write_labels
from workbench.core.clip import Clip as Clip
from workbench.core.clip import Sensor as Sensor
from workbench.core.errors import Cancelled as Cancelled
from workbench.core.errors import InputError as InputError
from workbench.core.progress import Progress as Progress
from workbench.core.setup import ChannelSetup as ChannelSetup
from workbench.core.setup import Setup as Setup
from workbench.core.version import VERSION as VERSION
from workbench.drawing.export import save_figure as save_figure
from workbench.engine.clips.dataset import Data, Source, Where
from workbench.engine.clips.sound import load_sound as load_sound
from workbench.engine.demo import make_demo as make_demo
from workbench.engine.recognition.recipe import Recipe as _Recipe
from workbench.engine.studies.kl import KlStudy as _KlStudy
from workbench.engine.studies.quantity import QuantityStudy as _QuantityStudy
from workbench.engine.studies.timeline import Timeline as _Timeline
from workbench.engine.studies.tree import ConditionTree as _ConditionTree
from workbench.plots.detection import det_plot as det_plot
from workbench.plots.detection import detection_figure as detection_figure
from workbench.plots.evaluation import class_table as class_table
from workbench.plots.evaluation import confusion_plot as confusion_plot
from workbench.plots.evaluation import summary_table as summary_table
from workbench.plots.identification import identification_table as identification_table
from workbench.plots.mixtures import heatmap_figure as heatmap_figure
from workbench.plots.scorers import ranking_figure as ranking_figure
from workbench.project.model_file import Model as _Model
from workbench.project.setup_file import load_setup as load_setup
from workbench.project.setup_file import save_setup as save_setup

def study_kl(
    data: Data,
    recipe: _Recipe | str | Path = ...,
    test: Data = ...,
    unknown: Data = ...,
    seed: int = ...,
    pool: bool = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    test_where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _KlStudy:
    """Compare takes of one condition: all pairs, or those of a take in the data and one in `test`.

    Any recipe with frame features will do. Unrelated audio is out of class for everyone.
    """

def study_quantity(
    data: Data,
    recipe: _Recipe | str | Path = ...,
    test: Data = ...,
    unknown: Data = ...,
    seed: int = ...,
    pool: bool = ...,
    frames: Iterable[int] | int = ...,
    draws: int = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    test_where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _QuantityStudy:
    """Draw frames at random, from each test and then from each model's training takes."""

def timeline(
    model: _Model | str | Path,
    recording: Source,
    tree: _ConditionTree | str | Path | None = ...,
    *,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Timeline:
    """Find the likeliest run of conditions and vehicles, then verify each leg."""
