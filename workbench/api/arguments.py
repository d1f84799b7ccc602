"""What users may pass, such as a file's name, turned into what the engine takes."""

import os
from collections.abc import Iterable
from pathlib import Path

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.clips.dataset import Source, gather
from workbench.engine.measure.profile import (
    Background,
    LimitProfile,
    load_profile,
    profile_from_dict,
)
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.recognition.stored import load_model
from workbench.project.model_file import Model
from workbench.project.result import plain

ModelLike = Model | str | Path
RecipeLike = Recipe | str | Path
ProfileLike = LimitProfile | str | os.PathLike[str]
Limits = ProfileLike | Iterable[ProfileLike]


def as_model(model: ModelLike) -> Model:
    """A model, or the one in a `.nwm` file."""
    return model if isinstance(model, Model) else load_model(model)


def as_profiles(limits: Limits, background: Background = None) -> list[LimitProfile]:
    """Limit profiles, or those in TOML files, with `background` in place of their own."""
    given = [limits] if isinstance(limits, LimitProfile | str | os.PathLike) else limits
    profiles = [p if isinstance(p, LimitProfile) else load_profile(os.fspath(p)) for p in given]
    for each in profiles:  # one that was built in Python has not been checked
        profile_from_dict(plain(each.as_dict()), each.name)
    if background is not None and all(each.background is None for each in profiles):
        raise InputError("A background needs a limit profile that allows one. Give such a profile.")
    return [each.with_background(background) for each in profiles]


def one_clip(source: Source) -> Clip:
    """The one recording that a file, a folder, a manifest or a clip holds."""
    return only_clip(gather(source), source)


def only_clip(clips: list[Clip], source: object) -> Clip:
    """The one clip that `source` gave."""
    first, *others = clips
    if others:
        raise InputError(f"{source}: holds {len(others) + 1} recordings. Name one of them.")
    return first
