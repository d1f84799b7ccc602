# Written by packaging/stub.py.
import collections.abc
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy

from workbench.api.check import strays as strays
from workbench.api.check import watch as watch
from workbench.api.comparisons import Overlay as _Overlay
from workbench.api.data import gather as gather
from workbench.api.data import info as info
from workbench.api.explain import explanation_figure as explanation_figure
from workbench.api.faults import reviewed as reviewed
from workbench.api.inputs import Reading
from workbench.api.measurement import calibrate_from_tone as calibrate_from_tone
from workbench.api.measurement import measurement_figure as measurement_figure
from workbench.api.project import open_project as open_project
from workbench.api.ready_made.batch import batch_report as batch_report
from workbench.api.ready_made.comparison import before_after_report as before_after_report
from workbench.api.ready_made.diagnosis import diagnosis_report as diagnosis_report
from workbench.api.ready_made.faults import faults_report as faults_report
from workbench.api.ready_made.verification import verification_report as verification_report
from workbench.api.recognition import load_recipe as load_recipe
from workbench.api.recognition import portraits as portraits
from workbench.api.recognition import recipe_names as recipe_names
from workbench.api.recognition import save_model as save_model
from workbench.api.recognition import score_list as score_list
from workbench.api.recognition import with_threshold as with_threshold
from workbench.api.record import input_devices as input_devices
from workbench.api.record import record as record
from workbench.api.report import export_report as export_report
from workbench.api.report import report_item as report_item
from workbench.api.results import figure as figure
from workbench.api.results import table as table
from workbench.api.rig import certify as certify
from workbench.api.rig import record_empty_rig as record_empty_rig
from workbench.api.rig import rig_test as rig_test
from workbench.api.rig import rig_tests as rig_tests
from workbench.api.scan import save_event_labels as save_event_labels
from workbench.api.sound import Drawing as _Drawing
from workbench.api.sound import curve_plot as curve_plot
from workbench.api.sound import save_sound as save_sound
from workbench.api.sound import spectrogram_figure as spectrogram_figure
from workbench.api.sound import waveform_figure as waveform_figure
from workbench.api.speech import save_segments as save_segments
from workbench.api.studies import ConditionTree as ConditionTree
from workbench.api.studies import Grid as Grid
from workbench.audio.formats import open_recording as open_recording
from workbench.audio.labels import Region as Region
from workbench.audio.labels import read_labels as read_labels
from workbench.audio.labels import write_labels as write_labels
from workbench.core.clip import Clip as Clip
from workbench.core.clip import Sensor as Sensor
from workbench.core.errors import Cancelled as Cancelled
from workbench.core.errors import InputError as InputError
from workbench.core.photo import load_photo as load_photo
from workbench.core.progress import Progress as Progress
from workbench.core.setup import ChannelSetup as ChannelSetup
from workbench.core.setup import Setup as Setup
from workbench.core.signal_settings import SignalSettings as SignalSettings
from workbench.core.vehicle import Vehicle as Vehicle
from workbench.core.version import VERSION as VERSION
from workbench.drawing.editing.apply import combine_figures as combine_figures
from workbench.drawing.editing.apply import edit_figure as edit_figure
from workbench.drawing.editing.edits import save_style as save_style
from workbench.drawing.export import save_figure as save_figure
from workbench.engine.check.result import Batch as _Batch
from workbench.engine.clips.arrays import from_array as from_array
from workbench.engine.clips.dataset import Data, SetupLike, Source, Where
from workbench.engine.clips.sound import load_sound as load_sound
from workbench.engine.demo import make_demo as make_demo
from workbench.engine.evaluate.comparison import SystemComparison as _SystemComparison
from workbench.engine.evaluate.result import Evaluation as _Evaluation
from workbench.engine.evaluate.score_list import ScoreList as _ScoreList
from workbench.engine.explain.result import Explanation as _Explanation
from workbench.engine.faults.decisions import Review as Review
from workbench.engine.faults.decisions import Review as _Review
from workbench.engine.faults.listening import sound_alone as sound_alone
from workbench.engine.faults.result import Comparison as _Comparison
from workbench.engine.faults.result import Faults as _Faults
from workbench.engine.inspect.short_sounds import Pitch as _Pitch
from workbench.engine.inspect.short_sounds import SharpSpectrogram as _SharpSpectrogram
from workbench.engine.measure.calibration import Sensitivity as Sensitivity
from workbench.engine.measure.calibration import (
    calibrate_from_sensitivity as calibrate_from_sensitivity,
)
from workbench.engine.measure.job import EVERYTHING as EVERYTHING
from workbench.engine.measure.limits import Measurements as _Measurements
from workbench.engine.measure.profile import LimitProfile as LimitProfile
from workbench.engine.measure.profile import LimitProfile as _LimitProfile
from workbench.engine.measure.profile import load_profile as load_profile
from workbench.engine.measure.profile import save_profile as save_profile
from workbench.engine.methods.weights import fetch_weights as fetch_weights
from workbench.engine.orders.levels import BySpeed as _BySpeed
from workbench.engine.orders.result import Orders as _Orders
from workbench.engine.orders.track import RpmTrack as _RpmTrack
from workbench.engine.recognition.identify import Identification as _Identification
from workbench.engine.recognition.identify import Verification as _Verification
from workbench.engine.recognition.matrices import Features as _Features
from workbench.engine.recognition.own_code import make_recipe as make_recipe
from workbench.engine.recognition.recipe import Recipe as _Recipe
from workbench.engine.rig.procedure import Criterion as Criterion
from workbench.engine.rig.procedure import Procedure as Procedure
from workbench.engine.rig.procedure_file import load_procedure as load_procedure
from workbench.engine.rig.procedure_file import save_procedure as save_procedure
from workbench.engine.scan.result import Match as _Match
from workbench.engine.scan.result import Scan as _Scan
from workbench.engine.spectra.result import Difference as _Difference
from workbench.engine.spectra.result import Spectra as _Spectra
from workbench.engine.spectra.transfer import Transfer as _Transfer
from workbench.engine.speech.rasta import RastaAnalysis as _RastaAnalysis
from workbench.engine.speech.result import MismatchStudy as _MismatchStudy
from workbench.engine.speech.result import NoiseStudy as _NoiseStudy
from workbench.engine.speech.segments import Segmentation as _Segmentation
from workbench.engine.studies.conditions import ConditionStudy as _ConditionStudy
from workbench.engine.studies.kl import KlStudy as _KlStudy
from workbench.engine.studies.quantity import QuantityStudy as _QuantityStudy
from workbench.engine.studies.scorers import ScorerStudy as _ScorerStudy
from workbench.engine.studies.sweep import Grid as _Grid
from workbench.engine.studies.sweep import Sweep as _Sweep
from workbench.engine.studies.timeline import Timeline as _Timeline
from workbench.engine.studies.tree import ConditionTree as _ConditionTree
from workbench.engine.studies.tree import DrawnTree as _DrawnTree
from workbench.plots.detection import det_plot as det_plot
from workbench.plots.detection import detection_figure as detection_figure
from workbench.plots.difference import difference_figure as difference_figure
from workbench.plots.difference import difference_table as difference_table
from workbench.plots.evaluation import class_table as class_table
from workbench.plots.evaluation import confusion_plot as confusion_plot
from workbench.plots.evaluation import summary_table as summary_table
from workbench.plots.identification import identification_table as identification_table
from workbench.plots.mixtures import heatmap_figure as heatmap_figure
from workbench.plots.plan import Plan as Plan
from workbench.plots.scorers import ranking_figure as ranking_figure
from workbench.plots.slopes import overview_figure as overview_figure
from workbench.plots.slopes import slope_figure as slope_figure
from workbench.plots.slopes import slope_table as slope_table
from workbench.plots.spectra import SpectrumStyle as SpectrumStyle
from workbench.plots.spectra import bands_figure as bands_figure
from workbench.plots.spectra import bands_table as bands_table
from workbench.plots.spectra import spectrum_figure as spectrum_figure
from workbench.plots.spectra import spectrum_table as spectrum_table
from workbench.project.model_file import Model as _Model
from workbench.project.result import Results as _Results
from workbench.project.setup_file import load_setup as load_setup
from workbench.project.setup_file import save_setup as save_setup
from workbench.report.document import Item as Item
from workbench.report.document import Report as Report
from workbench.report.output import save_report as save_report
from workbench.report.stored import read_report as read_report
from workbench.report.template import Captioned as Captioned
from workbench.report.template import Signer as Signer
from workbench.report.template import Template as Template
from workbench.report.template import load_template as load_template
from workbench.report.template import save_template as save_template

def faults(
    data: Data,
    model: _Model | str | Path | None = ...,
    *,
    sensitivity: Literal["low", "normal", "high"] = ...,
    review: _Review | None = ...,
    decisions: Any | None = ...,
    must_read: bool = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Faults:
    """The faults of one or several drives of a vehicle, worst first.

    `review` and `decisions`, on each drive's events, are those that a project keeps.
    Without `must_read`, a drive that cannot be searched is left out with a warning.
    """

def compare(
    before: Data,
    after: Data,
    model: _Model | str | Path | None = ...,
    *,
    sensitivity: Literal["low", "normal", "high"] = ...,
    review: _Review | None = ...,
    decisions: Any | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Comparison:
    """What became of each fault, from the drives before a change to those after it."""

def spectra(
    data: Data,
    by: str | None = ...,
    *,
    resolution_hz: float = ...,
    window: Literal["hann", "hamming", "blackman-harris", "flat-top", "rectangular"] = ...,
    overlap_percent: float | None = ...,
    equalise: bool = ...,
    over_time: bool = ...,
    usually_by: str | None = ...,
    sensors: Iterable[str] | str = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Spectra:
    """Mean spectra of every sensor, for each name of a mapping or each value of the column `by`.

    Without `by`, it is `usually_by` if a recording has that column, else "label" if there are two
    labels or more, else "file". `over_time` adds what slope over time and spectrograms need.
    `sensors` keeps only those of these names. A recording that cannot be used is left out, with
    its message in `errors`.
    """

def difference(
    reference: Data,
    other: Data | None = ...,
    names: Iterable[str] = ...,
    *,
    by: str | None = ...,
    between: Iterable[str] | None = ...,
    resolution_hz: float = ...,
    window: Literal["hann", "hamming", "blackman-harris", "flat-top", "rectangular"] = ...,
    overlap_percent: float | None = ...,
    equalise: bool = ...,
    sensors: Iterable[str] | str = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Difference:
    """Which bands of `other` differ from `reference`, by how many dB, and when.

    Each side is one recording or several. With no `other`, the sides are two of the curves that
    `spectra` would draw. Each sensor is compared with itself: the result's `sensors` has them all,
    and its `sentence` says it in words.
    """

def spectrograms(
    data: Data,
    *,
    sensor: str = ...,
    curve: Literal["level", "loudness", "tilt", "rpm", "speed", "none"] = ...,
    scale: Literal["linear", "log", "mel"] = ...,
    resolution_hz: float = ...,
    high_hz: float | None = ...,
    range_db: float = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Drawing:
    """Spectrograms of one sensor with one time, frequency and colour scale, above their curves.

    Each recording's time runs from its own start.
    """

def transfer(
    recording: Source,
    channels: Iterable[str] | str = ...,
    *,
    resolution_hz: float = ...,
    window: Literal["hann", "hamming", "blackman-harris", "flat-top", "rectangular"] = ...,
    overlap_percent: float | None = ...,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Transfer:
    """Cross spectra between a recording's sensors. `response` gives one pair's numbers."""

def measure(
    data: Data,
    *,
    pa_per_fs: float | None = ...,
    calibration: Any | None = ...,
    field: Literal["free", "diffuse"] | None = ...,
    profile: _LimitProfile | str | Path | None = ...,
    background: Any | None = ...,
    analyses: Iterable[str] | str = ...,
    everything: bool = ...,
    where: Where = ...,
    setup: SetupLike = ...,
    channel: str | int | None = ...,
    rate_hz: float | None = ...,
    time_column: str | int | None = ...,
    unit: str | None = ...,
    encoding: str | None = ...,
    log: str | Path | None = ...,
    dbc: str | Path | None = ...,
    log_offset: float | str | None = ...,
    rpm_from_sound: float | str | None = ...,
    rpm_at: list[tuple[float, float]] | None = ...,
    progress: Progress = ...,
) -> _Measurements:
    """Measure each sensor of each recording, in order. A bad input's row has an `error`.

    `pa_per_fs`, or a `calibration` from a tone or a `Sensitivity`, overrides any other.
    `field` is free unless the profile says otherwise.
    `background` is a take of the empty rig, or the start and end of a still stretch of each take.
    """

def orders(
    data: Data,
    orders: Iterable[float] | float = ...,
    *,
    against: Literal["auto", "rpm", "speed", "time"] = ...,
    of: Literal["engine", "wheel"] = ...,
    weighting: Literal["A", "C", "Z"] = ...,
    envelope: bool = ...,
    cylinders: int | None = ...,
    highest: int = ...,
    resolution: float = ...,
    high_hz: float | None = ...,
    band_hz: Iterable[float] = ...,
    between: Iterable[float] | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Orders:
    """Maps and cuts of each recording's orders, against rpm, road speed or time."""

def by_speed(
    data: Data,
    quantity: Literal["LAF", "LCF", "LZF", "loudness"] = ...,
    against: Literal["auto", "rpm", "speed"] = ...,
    *,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _BySpeed:
    """The Fast level or the loudness against rpm or road speed, run-up and coast-down apart."""

def rpm_track(
    recording: Source,
    *,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _RpmTrack:
    """The rpm over a map of the sound, in which the engine shows as a ridge at its speed."""

def rasta(
    data: Data,
    noise: Source | None = ...,
    snrs_db: Iterable[float] | float = ...,
    pole: float = ...,
    seed: int = ...,
    *,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _RastaAnalysis:
    """Critical-band and RASTA-filtered spectra, RASTA-PLP cepstra and entropy, frame by frame.

    The frames are those of the `whisper` recipe. With `noise`, it is mixed in at each of `snrs_db`.
    """

def load_model(
    path: _Model | str | Path,
    *,
    features: collections.abc.Callable[
        [numpy.ndarray[tuple[Any, ...], numpy.dtype[Any]], float], Any
    ]
    | None = ...,
    classifier: Any = ...,
    progress: Progress = ...,
) -> _Model:
    """Read a `.nwm` file. It holds no code, so give again what you gave to `make_recipe`."""

def features(
    data: Data,
    recipe: _Recipe | str | Path = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Features | _Results[_Features]:
    """A recipe's features of one recording, or a list of those of several.

    Several are analysed at one rate, as in training. Digital silence has no frames.
    """

def train(
    data: Data,
    recipe: _Recipe | str | Path = ...,
    unknown: Data = ...,
    seed: int = ...,
    *,
    false_reject: float | None = ...,
    keep_channel: bool = ...,
    where: Where = ...,
    label: str | None = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Model:
    """A model of the labelled clips. `unknown` is unrelated audio, which it learns to reject.

    With `keep_channel`, which naming a `channel` implies, even a model of regions uses their one
    channel on later takes.
    """

def adapt(
    model: _Model | str | Path,
    data: Data,
    *,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Model:
    """The model with a filter that makes these clips' device sound like the training device.

    Labels are never read. Adapting again replaces the first adaptation.
    """

def study_sweep(
    data: Data,
    grid: _Grid | str | Path = ...,
    recipe: _Recipe | str | Path = ...,
    test: Data = ...,
    unknown: Data = ...,
    seed: int = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    test_where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Sweep:
    """Evaluate every cell on the same splits, and publish the sweep as each one finishes.

    `grid` may name one of the squeak-and-rattle paper's: `table-1` or `table-2`.
    """

def evaluate(
    data: Data,
    recipe: _Recipe | str | Path = ...,
    test: Data = ...,
    unknown: Data = ...,
    seed: int = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    test_where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Evaluation:
    """Cross-validate, by `fold` if given, or test on `test`. Each round sets its thresholds."""

def read_score_list(
    path: Path | str,
    key: Path | str | None = ...,
    *,
    alike: Literal["higher", "lower"] | None = ...,
    encoding: str = ...,
    progress: Progress = ...,
) -> _ScoreList:
    """A `label,score` list. Without a header, the last two columns are the label and the score.

    `key` is a file of labels, for a list that only names its trials. `alike` says which scores mean
    more alike: by default higher ones, or lower ones under the heading `distance`.
    """

def study_recipes(
    data: Data,
    recipes: Iterable[_Recipe | str | Path] | _Recipe | str | Path = ...,
    test: Data = ...,
    unknown: Data = ...,
    seed: int = ...,
    repeats: int = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    test_where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _SystemComparison:
    """Evaluate each recipe with each seed, and pair the others with the first, by take."""

def compare_systems(
    systems: Iterable[Path | str] | Path | str,
    key: Path | str | None = ...,
    *,
    by: str = ...,
    alike: Literal["higher", "lower"] | None = ...,
    encoding: str = ...,
    progress: Progress = ...,
) -> _SystemComparison:
    """DET curves with intervals, and each system's paired difference from the first.

    A system is an evaluation, a score list or its file, or a kept evaluation such as
    `door.nwp#default`. A mapping gives them names. Trials are paired where both have them.
    """

def overlay(
    results: Iterable[Path | str] | Path | str,
    view: str = ...,
    *,
    options: Any | None = ...,
    progress: Progress = ...,
) -> _Overlay:
    """Results of one analysis in one figure and one table. `options` are those of the view.

    A kept result is named as in `door.nwp#default`. A mapping gives the results other names.
    """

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

def study_scorers(
    data: Data,
    recipe: _Recipe | str | Path = ...,
    test: Data = ...,
    unknown: Data = ...,
    seed: int = ...,
    pool: bool = ...,
    segment_s: float = ...,
    score_lists: Iterable[Path | str] | Path | str = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    test_where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _ScorerStudy:
    """Score held-out takes with every scorer. It publishes the curves before their intervals."""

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

def study_conditions(
    data: Data,
    recipe: _Recipe | str | Path = ...,
    test: Data = ...,
    unknown: Data = ...,
    seed: int = ...,
    tree: _ConditionTree | str | Path | None = ...,
    depth: int = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    test_where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _ConditionStudy:
    """Recognise each held-out take's condition, then verify it with that condition's models."""

def condition_tree(
    tree: _ConditionTree | str | Path | None = ..., *, progress: Progress = ...
) -> _DrawnTree:
    """A tree of conditions to draw. Without one, it is the vehicle paper's."""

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

def mismatch_study(
    data: Data,
    recipes: Iterable[_Recipe | str | Path] | _Recipe | str | Path = ...,
    by: str = ...,
    test: Data = ...,
    test_frames: int | None = ...,
    seed: int = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    test_where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _MismatchStudy:
    """Every pair of the conditions in the column `by`, before and after adapting.

    Adapting uses the test condition's training takes, without their labels, never the tested ones.
    With `test_frames`, only so many frames from the start of each tested take are scored.
    """

def noise_study(
    data: Data,
    noise: Source,
    recipes: Iterable[_Recipe | str | Path] | _Recipe | str | Path = ...,
    snrs_db: Iterable[float] | float = ...,
    each_feature: bool = ...,
    seed: int = ...,
    *,
    where: Where = ...,
    label: str | None = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _NoiseStudy:
    """Cross-validate at each level. `each_feature` adds each feature alone, and MFCC."""

def segments(
    model: _Model | str | Path,
    recording: Source,
    name_with: _Model | str | Path | None = ...,
    window_s: float = ...,
    shortest_s: float = ...,
    skip: Iterable[str] | str = ...,
    *,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Segmentation:
    """Cut a recording into the model's classes, and name all but those in `skip` by another."""

def identify(
    model: _Model | str | Path,
    data: Data,
    *,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Results[_Identification]:
    """Name each recording, in order. A bad one has `error` set, and the rest go on."""

def verify(
    model: _Model | str | Path,
    claim: str,
    data: Data,
    *,
    condition: str | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Results[_Verification]:
    """Test whether each recording is of the class `claim`, in `condition` if that is known."""

def check(
    model: _Model | str | Path,
    data: Data,
    *,
    limits: Iterable[_LimitProfile | str | Path] | _LimitProfile | str | Path = ...,
    background: Any | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Batch:
    """A verdict for each recording, in order, from a `good-only` model and any limit profiles."""

def explain(
    model: _Model | str | Path,
    recording: Source,
    *,
    examples: int = ...,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Explanation:
    """What a recording resembles, its nearest training examples, and the times and bands."""

def scan(
    file: Source,
    model: _Model | str | Path | None = ...,
    *,
    sensitivity: Literal["low", "normal", "high"] = ...,
    group: bool = ...,
    must_name: bool = ...,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Scan:
    """The events in one recording, on every sensor unless one is given.

    Without `must_name`, a model that does not suit the recording only brings a warning.
    """

def find_similar(
    example: Source,
    data: Data,
    *,
    sensitivity: Literal["low", "normal", "high"] = ...,
    model: _Model | str | Path | None = ...,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Results[_Match]:
    """The events and short takes in `data` that sound most like `example`, best first."""

def waveform(
    recording: Source,
    *,
    all_channels: bool = ...,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Drawing:
    """Waveforms that keep every peak, however long the recording."""

def spectrogram(
    recording: Source,
    *,
    all_channels: bool = ...,
    low_hz: float | None = ...,
    high_hz: float | None = ...,
    scale: Literal["linear", "log", "mel"] = ...,
    fft_size: int = ...,
    range_db: float | None = ...,
    top_db: float | None = ...,
    above_background: bool = ...,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Drawing:
    """Spectrograms in which each pixel holds its highest level. A `Clip` narrows time and band."""

def curve(
    kind: str,
    recording: Source,
    model: _Model | str | Path | None = ...,
    *,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Drawing:
    """One of `CURVES`, `rpm`, `speed` or a signal's name, over time."""

def constant_q(
    recording: Source,
    *,
    low_hz: float | None = ...,
    high_hz: float | None = ...,
    bands_per_octave: int = ...,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _SharpSpectrogram:
    """A spectrogram whose bands are a fixed share of an octave wide, of 20 s at most."""

def reassigned(
    recording: Source,
    *,
    low_hz: float | None = ...,
    high_hz: float | None = ...,
    fft_size: int = ...,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _SharpSpectrogram:
    """A spectrogram in which tones, glides and clicks are thin lines, of 20 s at most."""

def pitch(
    recording: Source,
    *,
    low_hz: float | None = ...,
    high_hz: float | None = ...,
    start_s: float | None = ...,
    end_s: float | None = ...,
    where: Where = ...,
    progress: Progress = ...,
    **reading: Unpack[Reading],
) -> _Pitch:
    """The pitch of a squeak or a voice over 20 s at most. A band leaves the other sounds out."""
