"""The public Python names. Each module loads when one of its names is first used."""

import importlib
import inspect
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """What is known of an analysis before its module, in this package, is loaded."""

    name: str
    module: str
    command: str  # empty if it has only its `plot` commands
    tab: str  # its workspace and its page, if it has one
    summary: str


_ANALYSES = [  # in the order of the window's tabs
    ("faults", "faults", "faults", "", "List the faults of a drive, worst first"),
    ("compare", "faults", "compare", "", "Say which faults a change has cured"),
    ("spectra", "spectra", "", "Spectra/Spectra", "Overlay and compare spectra"),
    ("difference", "spectra", "", "", "Which bands differ, by how much and when"),
    ("spectrograms", "stacked", "", "Spectra/Stacked", "Several spectrograms on one scale"),
    ("transfer", "spectra", "", "Spectra/Transfer", "Coherence and transfer between channels"),
    ("measure", "measurement", "measure", "Spectra/Measure", "Measure levels, slope and loudness"),
    ("orders", "orders", "orders", "Spectra/Orders", "Track engine or wheel orders"),
    ("by_speed", "orders", "", "Spectra/By speed", "A level or loudness against rpm or road speed"),
    ("rpm_track", "orders", "", "", "Draw a recording's rpm over its sound"),
    ("rasta", "speech", "rasta", "Spectra/RASTA", "RASTA-PLP and entropy, side by side"),
    ("load_model", "recognition", "model", "", "What a model learned, and its thresholds"),
    ("features", "features", "", "", "A recipe's raw features, frame by frame"),
    ("train", "recognition", "train", "Models/Train", "Train a model on labelled recordings"),
    ("adapt", "speech", "adapt", "", "Fit a model to another device"),
    ("study_sweep", "studies", "study sweep", "Models/Sweeps", "Two recipe settings as a grid"),
    ("evaluate", "recognition", "evaluate", "Evaluate/Errors", "Cross-validate or test a recipe"),
    ("read_score_list", "recognition", "det", "", "EER, minDCF and Cllr of any label,score list"),
    ("study_recipes", "comparisons", "study recipes", "Evaluate/Systems", "Paired differences"),
    ("compare_systems", "comparisons", "study systems", "", "Score lists in one DET, and paired"),
    ("overlay", "comparisons", "", "", "Draw kept results together"),
    ("study_kl", "studies", "study kl", "Evaluate/KL", "Divergence within and between classes"),
    ("study_scorers", "studies", "study scorers", "Evaluate/Scorers", "DET curves by scorer"),
    ("study_quantity", "studies", "study quantity", "Evaluate/Quantity", "Error by amount of data"),
    ("study_conditions", "studies", "study conditions", "Evaluate/Conditions", "Condition first"),
    ("condition_tree", "studies", "", "", "Draw the tree of conditions"),
    ("timeline", "studies", "timeline", "", "The condition and the vehicle along a recording"),
    ("mismatch_study", "speech", "study mismatch", "Evaluate/Mismatch", "Errors across devices"),
    ("noise_study", "speech", "study noise", "Evaluate/Noise level", "Error against added noise"),
    ("segments", "speech", "segments", "Evaluate/Segments", "Cut a recording into classes"),
    ("identify", "recognition", "identify", "Check/Identify", "Name recordings with a model"),
    ("verify", "recognition", "verify", "", "Test the claim that recordings are of one class"),
    ("check", "check", "check", "Check/Pass or fail", "Pass or fail parts against good ones"),
    ("explain", "explain", "explain", "Check/Explain", "What a sound resembles, and what shows it"),
    ("scan", "scan", "scan", "", "Find and name the events in a long recording"),
    ("find_similar", "scan", "similar", "", "Find more sounds like an example"),
    ("waveform", "sound", "", "", "Draw a recording's waveform"),
    ("spectrogram", "sound", "", "", "Draw a recording's spectrogram"),
    ("curve", "sound", "", "", "Draw a curve over time"),
    ("constant_q", "short_sounds", "", "", "Draw a short sound's constant-Q spectrogram"),
    ("reassigned", "short_sounds", "", "", "Draw a short sound's reassigned spectrogram"),
    ("pitch", "short_sounds", "", "", "Draw the pitch of a squeak or a voice"),
]
ANALYSES = {row[0]: Entry(*row) for row in _ANALYSES}

_PUBLIC = {
    "api.check": "strays watch",
    "api.data": "gather info",
    "api.explain": "explanation_figure",
    "api.faults": "reviewed",
    "api.measurement": "calibrate_from_tone measurement_figure",
    "api.project": "open_project",
    "api.recognition": "load_recipe portraits recipe_names save_model score_list with_threshold",
    "api.record": "input_devices record",
    "api.report": "export_report report_item",
    "api.ready_made.comparison": "before_after_report",
    "api.ready_made.diagnosis": "diagnosis_report",
    "api.ready_made.faults": "faults_report",
    "api.ready_made.batch": "batch_report",
    "api.ready_made.verification": "verification_report",
    "api.results": "figure table",
    "api.rig": "certify record_empty_rig rig_test rig_tests",
    "api.scan": "save_event_labels",
    "api.sound": "curve_plot save_sound spectrogram_figure waveform_figure",
    "api.speech": "save_segments",
    "api.studies": "ConditionTree Grid",
    "audio.formats": "open_recording",
    "audio.labels": "Region read_labels write_labels",
    "core.clip": "Clip Sensor",
    "core.errors": "Cancelled InputError",
    "core.photo": "load_photo",
    "core.progress": "Progress",
    "core.setup": "ChannelSetup Setup",
    "core.signal_settings": "SignalSettings",
    "core.vehicle": "Vehicle",
    "core.version": "VERSION",
    "engine.demo": "make_demo",
    "engine.clips.arrays": "from_array",
    "engine.clips.sound": "load_sound",
    "engine.faults.decisions": "Review",
    "engine.faults.listening": "sound_alone",
    "engine.measure.calibration": "Sensitivity calibrate_from_sensitivity",
    "engine.measure.job": "EVERYTHING",
    "engine.measure.profile": "LimitProfile load_profile save_profile",
    "engine.methods.weights": "fetch_weights",
    "engine.recognition.own_code": "make_recipe",
    "engine.rig.procedure": "Criterion Procedure",
    "engine.rig.procedure_file": "load_procedure save_procedure",
    "plots.detection": "det_plot detection_figure",
    "plots.difference": "difference_figure difference_table",
    "plots.evaluation": "class_table confusion_plot summary_table",
    "drawing.editing.apply": "combine_figures edit_figure",
    "drawing.editing.edits": "save_style",
    "drawing.export": "save_figure",
    "plots.identification": "identification_table",
    "plots.mixtures": "heatmap_figure",
    "plots.plan": "Plan",
    "plots.scorers": "ranking_figure",
    "plots.slopes": "overview_figure slope_figure slope_table",
    "plots.spectra": "SpectrumStyle bands_figure bands_table spectrum_figure spectrum_table",
    "project.setup_file": "load_setup save_setup",
    "report.document": "Item Report",
    "report.output": "save_report",
    "report.stored": "read_report",
    "report.template": "Captioned Signer Template load_template save_template",
}
MODULES = {name: module for module, names in _PUBLIC.items() for name in names.split()}
MODULES |= {name: f"api.{entry.module}" for name, entry in ANALYSES.items()}


def load(name: str) -> Any:
    """What a public name stands for. A function then checks its arguments."""
    from workbench.api.door import guarded

    found = getattr(importlib.import_module(f"workbench.{MODULES[name]}"), name)
    return guarded(found) if inspect.isfunction(found) else found
