"""What a kind of model provides: features from a clip, arrays from examples, scores from both."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.dsp.prominence import STANDS_OUT_DB
from workbench.engine.clips.sound import OpenClip
from workbench.engine.features.base import Feature
from workbench.engine.recognition.frame_features import Audio, frame_features
from workbench.engine.settings import Settings
from workbench.models.mixture import Mixture
from workbench.project.model_file import ModelSensor

IGNORED = -1  # the target of unrelated audio
_KEPT_S = 60.0  # a longer clip is read twice to find its peak


@dataclass(frozen=True)
class FrontEnd:
    """How clips become features: the recipe's part, and the rate and unit fixed by training."""

    audio: Audio
    features: tuple[Feature, ...]
    rate_hz: float
    unit: str = "FS"
    gain_db: tuple[float, ...] = ()  # an adapted model's correction, in the bands of `device`
    sensors: tuple[ModelSensor, ...] = ()  # without them, a clip is heard on its loudest sensor
    finds_copies: bool = True  # whether examples get landmarks, which only splitting needs

    def of_sensor(self, index: int) -> "FrontEnd":
        """The front end for one of `sensors` alone, at its own rate and in its own unit."""
        if not self.sensors:
            return self
        sensor = self.sensors[index]
        gain_db = self.gain_db if sensor.rate_hz == self.rate_hz else ()
        return replace(self, rate_hz=sensor.rate_hz, unit=sensor.unit, gain_db=gain_db, sensors=())

    @property
    def calibrated(self) -> bool:
        return self.unit != "FS"

    @property
    def names(self) -> list[str]:
        return [name for feature in self.features for name in feature.all_names()]


@dataclass(frozen=True, eq=False)
class Example:
    """A clip's features. For frame methods, [frames, n] and the frames' times in the file.

    A take that is heard on several sensors has the first one's features, and all in `by_sensor`.
    """

    clip: Clip
    values: Array
    times_s: Array
    channel: str = ""  # the name of the channel analysed
    signature: Array | None = None  # the clip's long-term spectrum: see `device`
    landmarks: Array | None = None  # what recognises a copy of it: see `dsp.landmarks`
    sensor: int = 0  # which of the front end's sensors, for a method that learns each apart
    others: tuple["Example", ...] = ()  # the same take on its other sensors
    alone: bool = True  # whether the clip itself leads to this channel and no other
    excess_db: Array = field(default_factory=lambda: np.zeros(0))  # see `dsp.prominence`

    @property
    def heard(self) -> Clip:
        """The clip on the channel that was analysed."""
        return self.clip if self.alone else replace(self.clip, channel=self.channel)

    @property
    def prominence_db(self) -> float:
        return float(self.excess_db.max(initial=0))

    @property
    def stands_out(self) -> bool:
        return self.prominence_db > STANDS_OUT_DB

    @property
    def by_sensor(self) -> tuple["Example", ...]:
        """An example for each sensor that was heard."""
        return (replace(self, others=()), *self.others) if self.others else (self,)

    def on(self, channel: str | None) -> "Example":
        """The example of the sensor with this name."""
        return next(each for each in self.by_sensor if each.channel == channel)

    def take(self, rows: slice | Array) -> "Example":
        """Some of the first sensor's frames."""
        return replace(self, values=self.values[rows], times_s=self.times_s[rows], others=())


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Examples, each with a class index (or `IGNORED`) and a take that no split may divide."""

    examples: Sequence[Example]
    targets: Array
    takes: Array
    classes: tuple[str, ...]
    front_end: FrontEnd
    seed: int = 0

    def of_class(self, index: int) -> list[Example]:
        return [self.examples[row] for row in np.flatnonzero(self.targets == index).tolist()]

    def take_counts(self) -> list[int]:
        """How many separate takes each class has."""
        return [len(set(self.takes[self.targets == index])) for index in range(len(self.classes))]

    def frames(self, index: int) -> Array:
        """All the frames of one class."""
        return np.concatenate([example.values for example in self.of_class(index)])

    def subset(self, keep: Array) -> "TrainingSet":
        """The examples where `keep` is true, with only the classes that remain."""
        rows = np.flatnonzero(keep).tolist()
        present = np.setdiff1d(self.targets[rows], IGNORED)
        targets = self.targets[rows]
        return replace(
            self,
            examples=[self.examples[row] for row in rows],
            targets=np.where(targets == IGNORED, IGNORED, np.searchsorted(present, targets)),
            takes=self.takes[rows],
            classes=tuple(self.classes[index] for index in present),
        )


@dataclass(frozen=True, eq=False)
class Scores:
    """Scores [examples, classes], higher meaning more alike.

    A method that can tell unknown sounds apart gives `familiarity` [examples], and one whose scores
    are calibrated gives `probabilities` [examples, classes]. One whose scores have a scale for
    each condition gives `conditions` [examples], the names of those whose models it used.
    """

    values: Array
    familiarity: Array | None = None
    probabilities: Array | None = None
    conditions: Sequence[str] = ()


class Method(Settings, frozen=True):
    """The `[model]` table of a recipe. By default it works on the recipe's frame features."""

    score_name: ClassVar[str] = "Score"
    uses_frames: ClassVar[bool] = True
    held_out_folds: ClassVar[int] = 5
    # Whether each sensor is learned apart. Then a take needs them all, and has its worst score.
    every_sensor: ClassVar[bool] = False
    sole_class: ClassVar[str] = ""  # if set, unlabelled recordings train as this class
    fixed_threshold: ClassVar[float | None] = None  # for a method whose `fit` sets its own limits

    def extraction_key(self) -> Hashable:
        """Whichever of this method's own settings change what `extract` gives."""
        return None if self.uses_frames else self

    def extract(self, source: OpenClip, front_end: FrontEnd) -> tuple[Array, Array]:
        """A clip's values, and their times from its start. Raises `InputError` if it has none."""
        audio, rate_hz = front_end.audio, front_end.rate_hz
        blocks = source.blocks(rate_hz, front_end.calibrated)
        if audio.peak_normalise:
            kept = list(blocks) if source.duration_s < _KEPT_S else None
            peak = max(np.abs(block).max(initial=1e-9) for block in kept or blocks)
            blocks = (each / peak for each in kept or source.blocks(rate_hz, front_end.calibrated))
        values, times_s = frame_features(blocks, rate_hz, audio, front_end.features)
        if source.duration_s * 1000 < audio.frame_ms:
            raise InputError(
                f"{source.clip.path}: is too short to analyse ({source.duration_s * 1000:.3g} ms)."
                f" Use at least {audio.frame_ms:g} ms."
            )
        if not len(values):
            raise InputError(f"{source.clip.path}: is silent. Check the channel and the recording.")
        return values, times_s

    def for_scoring(self) -> "Method":
        """This method, without whatever `extract` adds only for training."""
        return self

    def as_recorded(self, example: Example) -> Example:
        """The example as `for_scoring` would have extracted it."""
        return example

    def enrolments(self, data: TrainingSet) -> Array:
        """A number for each example, shared by those that are modelled together."""
        return data.targets

    def select(self, clips: Sequence[Clip], progress: Progress) -> Sequence[Clip]:
        """Those of the offered clips that this method learns from."""
        return clips

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        """The model's numbers. Every class has an example, but there may be only one class."""
        raise NotImplementedError

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        """Score examples, each of one sensor, against every class."""
        raise NotImplementedError

    def mixtures(self, arrays: Arrays) -> list[Mixture] | None:
        """Each class as a mixture over the recipe's frame features, if that is what it is."""
        return None


def pack_mixtures(mixtures: Sequence[Mixture], prefix: str = "") -> Arrays:
    """Mixtures of any sizes as named arrays."""
    parts = {
        name: np.concatenate([getattr(mixture, name) for mixture in mixtures])
        for name in ("weights", "means", "covariances")
    }
    parts["sizes"] = np.array([len(mixture.weights) for mixture in mixtures])
    return {prefix + name: array for name, array in parts.items()}


def unpack_mixtures(arrays: Arrays, prefix: str = "") -> list[Mixture]:
    """The reverse of `pack_mixtures`."""
    cuts = np.cumsum(arrays[f"{prefix}sizes"])[:-1]
    parts = (np.split(arrays[prefix + name], cuts) for name in ("weights", "means", "covariances"))
    return [Mixture(*part) for part in zip(*parts, strict=True)]


def joined_frames(examples: Sequence[Example]) -> tuple[Array, Array]:
    """All the examples' frames, and how many each has."""
    frames = [example.values for example in examples]
    return np.concatenate(frames), np.array([*map(len, frames)])


def mean_per_example(values: Array, counts: Array) -> Array:
    """Average values [all frames, ...] over each example's own frames."""
    sums = np.add.reduceat(values, np.cumsum(counts) - counts, dtype=np.float64)
    return (sums.T / counts).T
