"""Naming a scan's events with a model."""

from dataclasses import replace

from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.recognition.identify import identify
from workbench.engine.scan.result import Scan
from workbench.project.model_file import Model


def name_events(scan: Scan, model: Model, progress: Progress = SILENT) -> Scan:
    """The scan, with the model's name for each event."""
    results = identify(model, [event.clip for event in scan.events], progress)
    errors = list(dict.fromkeys(result.error for result in results if result.error))
    if errors and all(result.error for result in results):
        raise InputError(errors[0])
    for error in errors:
        progress.warn(f"Some events have no name. {error}")
    named = (
        replace(
            event,
            label=result.label,
            best=result.best,
            probability=(result.probabilities or {}).get(result.best or ""),
        )
        for event, result in zip(scan.events, results, strict=True)
    )
    return replace(scan, events=tuple(named), model=model.name)
