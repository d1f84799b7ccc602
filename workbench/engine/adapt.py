"""Fitting a model to another device, from unlabelled recordings made with it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine import device
from workbench.engine.extraction import usable
from workbench.engine.identify import model_examples
from workbench.engine.methods.base import Example
from workbench.project.model_file import Model

FEW_RECORDINGS = 10
_NOTE = "Adapted to another device"


def adapt(model: Model, clips: Sequence[Clip], progress: Progress = SILENT) -> Model:
    """The model with a filter that makes these clips' device sound like the training device.

    Labels are never read. Adapting again replaces the filter.
    """
    if not device.is_profiled(model.arrays):
        raise InputError(
            f"{model.name}: holds no spectrum of its training device, so it cannot be adapted. "
            "Train it again on takes of 0.1 s or more."
        )
    arrays = {name: array for name, array in model.arrays.items() if name != device.GAIN}
    examples = usable(model_examples(replace(model, arrays=arrays), clips, progress), progress)
    signatures = signatures_of(examples)
    if not len(signatures):
        raise InputError("No recording is long enough to adapt from. Give some of 0.1 s or more.")
    if len(signatures) < FEW_RECORDINGS:
        progress.warn(
            f"With so few recordings ({len(signatures)}), their own character may be taken for "
            f"the device's. Adapt from {FEW_RECORDINGS} or more, of varied sounds."
        )
    notes = [note for note in model.notes if not note.startswith(_NOTE)]
    notes.append(f"{_NOTE} from {len(signatures)} of its recordings. Use it with that device only.")
    arrays[device.GAIN] = device.correction_db(arrays, signatures)
    return replace(model, arrays=arrays, notes=tuple(notes))


def signatures_of(examples: Sequence[Example]) -> Array:
    """The signatures [examples, bands] of those examples that are long enough to have one."""
    return np.array([each.signature for each in examples if each.signature is not None])
