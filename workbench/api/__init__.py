"""The public Python names. Each module loads when one of its names is first used."""

import importlib
from typing import Any

_PUBLIC = {
    "api.data": "gather info",
    "api.recognition": "evaluate identify load_model load_recipe portraits read_score_list "
    "recipe_names save_model score_curve train verify with_threshold",
    "audio.formats": "open_recording",
    "audio.labels": "Region read_labels write_labels",
    "core.clip": "Clip",
    "core.errors": "Cancelled InputError",
    "core.progress": "Progress",
    "core.version": "VERSION",
    "engine.demo": "make_demo",
    "engine.sound": "load_sound",
    "models.det": "Det",
    "plots.detection": "det_plot detection_figure",
    "plots.evaluation": "class_table confusion_plot summary_table",
    "plots.export": "save_figure",
    "plots.identification": "identification_table",
    "plots.mixtures": "heatmap_figure",
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names.split()}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"workbench.{_MODULES[name]}"), name)
