"""A method is an embedder, which turns a clip into numbers, and a classifier of those numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.wording import listed
from workbench.dsp.prominence import STANDS_OUT_DB
from workbench.engine.clips.sound import OpenClip
from workbench.engine.features.base import Feature
from workbench.engine.features.frames import Audio, frame_features
from workbench.engine.settings import Settings
from workbench.models.mixture import Mixture
from workbench.project.model_file import Model, ModelSensor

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
    # Unique, with a user's own function: it may read variables that have changed since last time.
    own_run: object = None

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


@dataclass(frozen=True)
class Embedder:
    """Turns a clip into rows of numbers. This one gives the recipe's frame features."""

    uses_frames: ClassVar[bool] = True
    # Whether each sensor is learned apart. Then a take needs them all, and has its worst score.
    every_sensor: ClassVar[bool] = False
    # Whether `vector` has a fixed scale, on which sounds can be compared with no training.
    compares: ClassVar[bool] = False

    def embed(self, source: OpenClip, front_end: FrontEnd) -> tuple[Array, Array]:
        """A clip's values, and their times from its start. Raises `InputError` if it has none."""
        audio, rate_hz = front_end.audio, front_end.rate_hz
        require_length(source, audio.frame_ms)
        blocks = source.blocks(rate_hz, front_end.calibrated)
        if audio.peak_normalise:
            kept = list(blocks) if source.duration_s < _KEPT_S else None
            peak = max(np.abs(block).max(initial=1e-9) for block in kept or blocks)
            blocks = (each / peak for each in kept or source.blocks(rate_hz, front_end.calibrated))
        values, times_s = frame_features(blocks, rate_hz, audio, front_end.features)
        if not len(values):
            raise silent(source)
        return values, times_s

    def names(self, front_end: FrontEnd) -> list[str]:
        """A name for each value in a row."""
        return front_end.names

    def vector(self, example: Example) -> Array:
        """The whole clip as one vector: here each value's mean, then its deviation."""
        return np.r_[example.values.mean(axis=0), example.values.std(axis=0)]

    def for_scoring(self) -> "Embedder":
        """This embedder, without whatever it adds only for training."""
        return self

    def as_recorded(self, example: Example) -> Example:
        """The example as `for_scoring` would have embedded it."""
        return example


def require_length(source: OpenClip, shortest_ms: float) -> None:
    """Refuse a clip that is too short to embed."""
    if source.duration_s * 1000 < shortest_ms:
        raise InputError(
            f"{source.clip.path}: is too short to analyse ({source.duration_s * 1000:.3g} ms). "
            f"Use at least {shortest_ms:g} ms."
        )


def numbered(sizes: Mapping[str, int]) -> list[str]:
    """Names for the values of parts with these sizes."""
    return [f"{part} {at + 1}" if n > 1 else part for part, n in sizes.items() for at in range(n)]


def silent(source: OpenClip) -> InputError:
    return InputError(f"{source.clip.path}: is silent. Check the channel and the recording.")


class Method(Settings, frozen=True):
    """A recipe's `[model]` table: an `embedder`, and a classifier with `fit` and `score`."""

    score_name: ClassVar[str] = "Score"
    held_out_folds: ClassVar[int] = 5
    gives_verdicts: ClassVar[bool] = False  # it passes or fails parts, and names no sounds
    learns_backgrounds: ClassVar[bool] = False  # when it scans: see `recognition.in_noise`
    sole_class: ClassVar[str] = ""  # if set, unlabelled recordings train as this class
    fixed_threshold: ClassVar[float | None] = None  # for a method whose `fit` sets its own limits

    @property
    def embedder(self) -> Embedder:
        return Embedder()

    @property
    def uses_frames(self) -> bool:
        return self.embedder.uses_frames

    def pooled(self) -> "Method":
        """This method with one model a class, whatever the condition."""
        return self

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

    def check(self, model: Model, front_end: FrontEnd) -> None:
        """Raise `Misfit` if a stored model's arrays are not such as `fit` makes."""

    def conditions(self, arrays: Arrays) -> list[str]:
        """The conditions that have models of their own."""
        return []

    def mixtures(self, arrays: Arrays) -> list[Mixture] | None:
        """Each class as a mixture over the recipe's frame features, if that is what it is."""
        return None

    def likeness(self, model: Model, example: Example) -> Array | None:
        """How like the example each training clip is, from 0 to 1, if the model itself can say."""
        return None


def no_such_condition(name: str, known: Sequence[str]) -> str:
    return f"The model has no condition {name!r}. It has: {listed(known, 20)}."
