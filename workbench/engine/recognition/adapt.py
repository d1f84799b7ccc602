"""Fitting a model to another device, from unlabelled recordings made with it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.recognition import device
from workbench.engine.recognition.identify import model_examples
from workbench.project.model_file import Model

ENOUGH_RECORDINGS = 20
MOST_RECORDINGS = 1000  # more would hardly change their mean spectrum
_ADAPTED = (device.GAIN, device.RESCALING)
_NOTE = "Adapted to another device"


def adapt(model: Model, clips: Sequence[Clip], progress: Progress = SILENT) -> Model:
    """The model with a filter that makes these clips' device sound like the training device.

    Labels are never read. Adapting again replaces the first adaptation.
    """
    if not device.is_profiled(model.arrays):
        raise InputError(
            f"{model.name}: holds no spectrum of its training device, so it cannot be adapted. "
            "Train it again on takes of 0.1 s or more."
        )
    arrays = {name: array for name, array in model.arrays.items() if name not in _ADAPTED}
    drawn = np.sort(np.random.default_rng(model.seed).permutation(len(clips))[:MOST_RECORDINGS])
    clips = [clips[row] for row in drawn]
    heard = model_examples(replace(model, arrays=arrays), clips, progress.part(0, 0.5))
    examples = usable(heard, progress)
    signatures = np.array([each.signature for each in examples if each.signature is not None])
    if not len(signatures):
        raise InputError("No recording is long enough to adapt from. Give some of 0.1 s or more.")
    if few := len(signatures) < ENOUGH_RECORDINGS:
        progress.warn(
            f"With so few recordings ({len(signatures)}), their own character may be taken for "
            f"the device's. Adapt from {ENOUGH_RECORDINGS} or more, of varied sounds."
        )
    notes = [note for note in model.notes if not note.startswith(_NOTE)]
    notes.append(f"{_NOTE} from {len(signatures)} of its recordings. Use it with that device only.")
    response = device.find_response(arrays, signatures)
    model = replace(model, arrays=arrays | {device.GAIN: response.correction_db}, notes=(*notes,))
    if few or device.MOMENTS not in arrays or not response.mixed_as_in_training:
        return model
    # No filter undoes a device's noise, codec or missing bands, which shift and shrink features.
    filtered = model_examples(model, [each.clip for each in examples], progress.part(0.5, 1))
    found = device.moments([each.values for each in usable(filtered, progress)])
    rescaling = device.rescaling(arrays[device.MOMENTS], found)
    return replace(model, arrays=model.arrays | {device.RESCALING: rescaling})
