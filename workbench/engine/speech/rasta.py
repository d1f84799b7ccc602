"""The stages of RASTA-PLP, and spectral entropy, of a few recordings or noise levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import with_minus
from workbench.dsp.features.plp import band_centres_bark
from workbench.engine.features.entropy import Entropy
from workbench.engine.features.plp import RastaPlp
from workbench.engine.methods.base import Embedder, FrontEnd
from workbench.engine.recognition.extraction import extract
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.settings import about
from workbench.engine.speech.curves import highest_rate_hz
from workbench.engine.speech.noise import Mixer, load_noise, mix_clip
from workbench.project.result import Result

MOST_PANELS = 6
_DB_A_NEPER = 10 / np.log(10)  # of power

_Noise = Annotated[Clip | None, about("A recording to mix in", flag="--noise", foreign=True)]
_Levels = Annotated[
    Sequence[float],
    about("The recording's level over the noise's", -100, 100, flag="--snr", label="SNRs (dB)"),
]


@dataclass(frozen=True, eq=False)
class Stages:
    """One recording's values [frames, n]. Digital silence has no frames."""

    name: str
    clip: Clip
    times_s: Array
    bands_db: Array  # in critical bands, with no calibration
    filtered_db: Array  # the same after the RASTA filter
    cepstra: Array  # RASTA-PLP, from the zeroth
    entropies: Array  # in nats: of the whole spectrum, and then in bands of equal width

    @property
    def output_db(self) -> Array:
        """The auditory spectrum that the cepstra describe, at the critical bands' centres."""
        order = np.arange(self.cepstra.shape[1])
        cosines = np.cos(np.outer(order, np.linspace(0, np.pi, self.bands_db.shape[1])))
        return np.asarray(_DB_A_NEPER * (self.cepstra * np.where(order, 2, 1)) @ cosines)


@dataclass(frozen=True, eq=False)
class RastaAnalysis(Result):
    """The stages of each recording, at each noise level."""

    stages: Sequence[Stages]
    rate_hz: float
    step_s: float
    bands_bark: Array


class _Bands(RastaPlp, frozen=True):
    """The critical bands in dB, before the filter and then after it, and then the cepstra."""

    def over_time(self, values: Array, rate_hz: float) -> Array:
        logs = np.hstack([np.log(values), self.filtered(values)])
        return np.hstack([_DB_A_NEPER * logs, super().over_time(values, rate_hz)])


def rasta_stages(
    clips: Sequence[Clip],
    noise: _Noise = None,
    snrs_db: _Levels = (5, 10),
    pole: Annotated[float, about("Pole of the RASTA filter", 0, 0.999, advanced=True)] = 0.98,
    seed: int = 0,
    progress: Progress = SILENT,
) -> RastaAnalysis:
    """Critical-band and RASTA-filtered spectra, RASTA-PLP cepstra and entropy, frame by frame.

    The frames are those of the `whisper` recipe. With `noise`, it is mixed in at each of `snrs_db`.
    """
    levels = list(dict.fromkeys(snrs_db)) if noise else [0]
    if not 0 < (count := len(clips) * len(levels)) <= MOST_PANELS:
        raise InputError(
            f"That makes {count} panels side by side, and a figure holds 1 to {MOST_PANELS}. "
            "Choose fewer recordings or noise levels."
        )
    recipe = load_recipe("whisper")
    rate_hz = min(highest_rate_hz(clip, recipe.audio.rate_hz) for clip in clips)
    features = _Bands(energy=True, pole=pole), Entropy(bands=1), Entropy()
    front_end = FrontEnd(recipe.audio, features, rate_hz, finds_copies=False)
    names = [clip.name for clip in clips]
    if noise:
        mixer = Mixer(load_noise(noise, rate_hz, progress), seed)
        ratios = [with_minus(f"SNR {level:g} dB") for level in levels]
        names = ratios if len(clips) == 1 else [f"{n}, {each}" for n in names for each in ratios]
        clips = [
            mix_clip(clip, take, level, mixer, front_end)
            for take, clip in enumerate(clips)
            for level in levels
        ]
    bark = band_centres_bark(rate_hz)
    cuts = np.cumsum([len(bark), len(bark), len(features[0].names())])
    stages = []
    for (name, clip), step in progress.shares(list(zip(names, clips, strict=True))):
        [found] = usable(extract([clip], Embedder(), front_end, step), step)
        name += "" if found.alone else f", {found.channel}"
        stages.append(Stages(name, found.heard, found.times_s, *np.hsplit(found.values, cuts)))
    step_s = recipe.audio.frame_samples(rate_hz)[1] / rate_hz
    return RastaAnalysis(stages, rate_hz, step_s, bark)
