"""The public Python names. Each module loads when one of its names is first used."""

import importlib
from typing import Any

_PUBLIC = {
    "api.check": "check strays watch",
    "api.data": "gather info",
    "api.explain": "explain explanation_figure",
    "api.measurement": "EVERYTHING LimitProfile Sensitivity calibrate_from_sensitivity "
    "calibrate_from_tone load_profile measure measurement_figure save_profile",
    "api.project": "open_project",
    "api.recognition": "evaluate identify load_model load_recipe portraits read_score_list "
    "recipe_names save_model train verify with_threshold",
    "api.report": "Item Report export_report read_report report_item save_report",
    "api.ready_made.comparison": "before_after_report",
    "api.ready_made.diagnosis": "diagnosis_report",
    "api.ready_made.batch": "batch_report",
    "api.ready_made.verification": "verification_report",
    "api.results": "figure table",
    "api.scan": "find_similar save_event_labels scan",
    "api.sound": "curve_plot save_sound spectrogram_figure waveform_figure",
    "api.spectra": "SpectrumStyle bands_figure bands_table difference difference_figure "
    "difference_table overview_figure slope_figure slope_table spectra spectrum_figure "
    "spectrum_table",
    "api.speech": "adapt mismatch_study noise_study save_segments segments",
    "api.studies": "ConditionTree Grid study_conditions study_kl study_quantity study_scorers "
    "study_sweep timeline",
    "audio.formats": "open_recording",
    "audio.labels": "Region read_labels write_labels",
    "core.clip": "Clip Sensor",
    "core.errors": "Cancelled InputError",
    "core.progress": "Progress",
    "core.setup": "ChannelSetup Setup",
    "core.version": "VERSION",
    "engine.demo": "make_demo",
    "engine.clips.sound": "load_sound",
    "plots.detection": "det_plot detection_figure",
    "plots.evaluation": "class_table confusion_plot summary_table",
    "plots.export": "save_figure",
    "plots.identification": "identification_table",
    "plots.mixtures": "heatmap_figure",
    "plots.scorers": "ranking_figure",
    "project.setup_file": "load_setup save_setup",
}
MODULES = {name: module for module, names in _PUBLIC.items() for name in names.split()}


def load(name: str) -> Any:
    """What a public name stands for."""
    return getattr(importlib.import_module(f"workbench.{MODULES[name]}"), name)
