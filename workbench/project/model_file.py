"""A trained model and its file: a zip of one JSON header and NumPy arrays, never a pickle."""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from tokenize import TokenError
from typing import Any

import msgspec
import numpy as np

from workbench.core.arrays import Array
from workbench.core.atomic import atomic_write
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.core.source import was_in_memory
from workbench.core.version import VERSION
from workbench.core.wording import as_text, counted
from workbench.project.format_1 import overruled
from workbench.project.model_paths import finder, relative, unnamed
from workbench.project.result import Result

FORMAT_VERSION = 3
MAX_UNPACKED_BYTES = 2 << 30
_HEADER = "model.json"
_NOT_STORED = ("file", "origin")


@dataclass(frozen=True)
class TrainingClip:
    """One clip that a model learned from, and the fingerprint by which to find its file again."""

    clip: Clip
    fingerprint: str


@dataclass(frozen=True)
class ModelSensor:
    """A sensor that a model learned from, with the unit and rate at which it is analysed."""

    number: int  # of its channel in the file, from 1; 0 if not known
    name: str
    role: str  # empty where nothing said whether it is a microphone
    unit: str  # "FS" unless it was calibrated alike in every training recording
    rate_hz: float = 0.0
    name_in_file: str = ""  # if a set-up renamed it
    chosen: bool = False  # by the user, from among several

    @property
    def title(self) -> str:
        """Its name, with its number where the name does not say it."""
        plain = not self.number or self.name == f"Channel {self.number}"
        return self.name if plain else f"{self.name} (channel {self.number})"


@dataclass(frozen=True, eq=False)
class Model(Result):
    """All that is needed to score a recording. Change one with `dataclasses.replace`."""

    recipe: dict[str, Any]  # with every default written out
    classes: tuple[str, ...]
    rate_hz: float
    unit: str  # "FS" unless every training recording was calibrated in one unit
    seed: int
    arrays: dict[str, Array]
    thresholds: tuple[float, ...]  # one for each class
    familiarity_threshold: float | None = None  # None where the class thresholds alone decide
    trained_on: tuple[TrainingClip, ...] = ()  # in the order in which the method saw them
    notes: tuple[str, ...] = ()  # what the training data lacked
    program_version: str = VERSION
    # In place of `thresholds`, under a condition's name in lower case.
    condition_thresholds: dict[str, tuple[float, ...]] = field(default_factory=dict)
    sensors: tuple[ModelSensor, ...] = ()  # if none, it hears the loudest
    file: str = ""  # that it was loaded from, for messages; not stored

    def thresholds_in(self, condition: str) -> tuple[float, ...]:
        """Each class's threshold for a recording that was scored by this condition's models."""
        return self.condition_thresholds.get(condition.casefold(), self.thresholds)

    @cached_property
    def recordings(self) -> list[Clip]:
        """The training clips, counting once a take that was learned on several sensors."""
        clips = (each.clip for each in self.trained_on)
        return [*{(c.path, c.start_s, c.end_s, c.label): c for c in clips}.values()]

    @cached_property
    def data_fingerprint(self) -> str:
        """A digest of the training audio and its labels."""
        said = attrgetter("label", "group", "condition", "channel", "start_s", "end_s")
        uses = [(each.fingerprint, *said(each.clip)) for each in self.trained_on]
        return hashlib.sha256(msgspec.json.encode(uses)).hexdigest()[:32]

    @cached_property
    def id(self) -> str:
        """A short digest of everything that decides a result."""
        settings = (self.recipe, self.classes, float(self.rate_hz), self.unit)
        limits = (
            self.thresholds,
            self.familiarity_threshold,
            *sorted(self.condition_thresholds.items()),
        )
        digest = hashlib.sha256(msgspec.json.encode((settings, limits), order="sorted"))
        for name, array in sorted(self.arrays.items()):
            digest.update(f"{name}{array.shape}".encode())
            digest.update(array.ravel().data)  # no copy, and other threads run meanwhile
        return digest.hexdigest()[:8]

    @property
    def name(self) -> str:
        """How results name the model that made them."""
        return f"{self.recipe['name']} {self.id}"

    @property
    def training(self) -> str:
        """What it learned from, in words."""
        return (
            f"trained on {counted(len(self.recordings), 'recording')} "
            f"(fingerprint {self.data_fingerprint[:8]}) at {self.rate_hz:g} Hz "
            f"with seed {self.seed}, by version {self.program_version}"
        )


def model_to_bytes(model: Model, folder: Path) -> bytes:
    """The model's file, with paths relative to `folder`."""

    def spelled(path: Path) -> str:
        return as_text(relative(path, folder).as_posix())

    header = {f.name: getattr(model, f.name) for f in fields(model) if f.name not in _NOT_STORED}
    header |= {"arrays": {}, "format_version": FORMAT_VERSION, "id": model.id}
    header["data_fingerprint"] = model.data_fingerprint
    # Thousands of takes share one set-up.
    setups = {setup: n for n, setup in enumerate({e.clip.setup: 0 for e in model.trained_on})}
    header |= {"setups": [*setups], "setup_of": [setups[e.clip.setup] for e in model.trained_on]}
    # A model holds no audio, and names no log.
    bare = _with_clips(model, lambda e: replace(e.clip, setup=None, source=None, signals=None))
    header["trained_on"] = bare.trained_on
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), msgspec.json.encode(header, enc_hook=spelled))
        for name, array in model.arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    return content.getvalue()


def model_from_bytes(content: bytes, folder: Path, name: str = "model") -> Model:
    """The model in `content`. `folder` anchors its paths and `name` is for messages."""
    return _read(io.BytesIO(content), folder, name)


def save_model(model: Model, path: str | Path) -> None:
    """Write a `.nwm` file, which names no folder above the training data."""
    folder = Path(path).parent
    model = _with_clips(
        model, lambda e: replace(e.clip, path=unnamed(e.clip.path, e.clip.label, folder))
    )
    with atomic_write(path) as partial:
        partial.write_bytes(model_to_bytes(model, folder))


def load_model(path: str | Path) -> Model:
    """Read a `.nwm` file."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file. Make one with `workbench train`.")
    model, find = _read(Path(path), Path(path).parent, str(path)), finder()
    model = _with_clips(model, lambda e: replace(e.clip, path=find(e.clip.path, e.fingerprint)))
    return replace(model, file=str(path))


def _with_clips(model: Model, change: Callable[[TrainingClip], Clip]) -> Model:
    changed = (TrainingClip(change(each), each.fingerprint) for each in model.trained_on)
    return replace(model, trained_on=tuple(changed))


def _read(source: Path | io.BytesIO, folder: Path, name: str) -> Model:
    def anchored(_: type, text: str) -> Path:
        if was_in_memory(Path(text)):
            return Path(text)
        return Path(os.path.normpath(folder.absolute() / text))

    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("too large")
            header = msgspec.json.decode(archive.read(_HEADER), type=dict[str, Any])
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{name}: was saved by a newer Noise Workbench. Update the program to open it."
                )
            header.pop("origin", None)
            model = msgspec.convert(header, Model, dec_hook=anchored)
            if "setups" in header:
                setups = msgspec.convert(header["setups"], list[Setup | None])
                own = iter([setups[number] for number in header["setup_of"]])
                model = _with_clips(model, lambda each: replace(each.clip, setup=next(own, None)))
            for member in archive.namelist():
                if member != _HEADER:
                    with archive.open(member) as stream:
                        array = np.lib.format.read_array(stream, allow_pickle=False)
                    model.arrays[member.removesuffix(".npy")] = array
        if model.id != header["id"]:
            raise ValueError("changed since it was saved")
        limits = (model.thresholds, *model.condition_thresholds.values())
        if "name" not in model.recipe or {*map(len, limits)} != {len(model.classes)}:
            raise ValueError("its parts disagree")
    except _DAMAGE as error:
        raise InputError(
            f"{name}: is not a Noise Workbench model, or is damaged. Train the model again."
        ) from error
    return _from_format_1(model) if header["format_version"] == 1 else model


def _from_format_1(model: Model) -> Model:
    """In format 1 a file's own rate won over the user's, and a model had no sensors."""
    unused: dict[Hashable, bool] = {}

    def as_read(each: TrainingClip) -> Clip:
        clip = each.clip
        kind = (clip.path.parent, clip.path.suffix, clip.rate_hz)  # one of a kind is opened
        if kind not in unused:
            unused[kind] = overruled(clip)
        return replace(clip, rate_hz=None) if unused[kind] else clip

    return replace(_with_clips(model, as_read), sensors=_sensors_of_format_1(model))


def _sensors_of_format_1(model: Model) -> tuple[ModelSensor, ...]:
    """A channel that was chosen for all of training, or else any sensor of the unit's kind."""
    channel, *others = {each.clip.channel.strip() for each in model.trained_on} or {""}
    of_good_parts = "level centre" in model.arrays
    of_takes = of_good_parts or any(each.clip.end_s is None for each in model.trained_on)
    if channel and of_takes and not others:
        digits = channel.casefold().removeprefix("channel ")
        number = int(digits) if digits.isdecimal() and len(digits) < 9 else 0
        name = f"Channel {number}" if number else channel
        return (ModelSensor(number, name, "", model.unit, model.rate_hz, chosen=True),)
    if of_good_parts:
        return ()  # it learned the loudest
    role = "" if model.unit in ("FS", "Pa", "V", "mV") else "vibration"
    return (ModelSensor(0, "", role, model.unit, model.rate_hz),)


# What zipfile, NumPy and msgspec raise on bytes that are not what they expect.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    msgspec.MsgspecError,
    TokenError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)
