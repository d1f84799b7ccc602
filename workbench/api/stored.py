"""Results and arguments as a project stores them, and names such as `door.nwp#data-3f09c1a2`."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from workbench.audio.memory import ArraySource
from workbench.audio.recording import Channel
from workbench.core.clip import Clip
from workbench.core.codec import Codec, Damaged, Form, Outdated
from workbench.core.errors import InputError
from workbench.core.source import was_in_memory
from workbench.engine.recognition.recipe import Recipe
from workbench.project.kept import INPUT, Finder, Readings
from workbench.project.model_file import Model, model_from_bytes, model_to_bytes
from workbench.project.result import Origin
from workbench.project.store import FileFacts, Store, place_of
from workbench.project.stored_models import relinked

_ROOT = Path("/")
_PART = re.compile(r"(.+?\.nwp)#(.+)", re.IGNORECASE | re.DOTALL)
_INPUT_KEY = re.compile(r"(?!result-)[a-z_]+-[0-9a-f]{10}")


def _sound(source: ArraySource) -> tuple[Any, ...]:
    with source.open() as recording:
        return (
            recording.read(0, recording.info.frames),
            source.rate_hz,
            source.channels,
            source.name,
        )


def _codec(hints: Iterable[Any], facts: Mapping[Path, FileFacts]) -> Codec:
    def model(content: Any) -> Model:
        from workbench.engine.recognition.stored import checked

        found = model_from_bytes(content.tobytes(), _ROOT, "A stored model")
        return checked(relinked(found, facts))

    forms = {
        Model: Form(lambda each: np.frombuffer(model_to_bytes(each, _ROOT), np.uint8), model),
        Recipe: Form(Recipe.to_dict, Recipe.from_dict),
        Origin: Form(lambda _: None, lambda _: Origin()),  # made anew from the arguments
        ArraySource: Form(_sound, lambda parts: ArraySource(*parts)),  # such as a study's mixes
    }
    return Codec([Clip, Channel, *hints], forms)


def packed(value: Any, hints: Iterable[Any], project: Path, files: Readings) -> bytes:
    """A value of these types, for the project at that path, which knows those files."""

    def place(path: Path) -> list[str]:
        if was_in_memory(path):
            return [str(path), str(path), ""]
        return [*place_of(path.absolute(), project), files.get(path, ("",))[0]]

    return _codec(hints, {}).to_bytes(value, place)


def unpacked(store: Store, item: str, hints: Iterable[Any], what: str) -> Any:
    """What `packed` made an item of. `what` names it in a message."""
    if (content := store.blob(item, note=False)) is None:
        raise InputError(f"{store.path}: no longer has {what}.")
    facts = store.facts()
    try:
        if not item.endswith(key_of("", content)):
            raise Damaged
        return _codec(hints, facts).from_bytes(content, Finder(store, facts))
    except Outdated:
        cause = "was stored by another version of the program, in a form that this one lacks"
    except Damaged:
        cause = "is damaged"
    raise InputError(f"{store.path}: {what} {cause}. Make it again.")


def split(name: Any) -> tuple[str, str] | None:
    """The project and the part of it that `PROJECT.nwp#PART` names, or None for any other value."""
    found = _PART.fullmatch(str(name)) if isinstance(name, str | Path) else None
    return (found[1], found[2]) if found and not Path(name).exists() else None


def key_of(name: str, content: bytes) -> str:
    """A name for an archive, which is the same for an equal one."""
    return f"{re.sub('[^a-z_]', '', name)}-{hashlib.sha256(content).hexdigest()[:10]}"


def input_item(name: str, content: bytes) -> tuple[str, Mapping[str, bytes]]:
    """The key of a packed argument, and its item. Equal arguments share one."""
    key = key_of(name, content)
    return key, {INPUT + key: content}


def named_input(value: Any, hint: Any) -> Any:
    """The stored argument that a value names, or else the value. A list may name several."""
    if type(value) in (tuple, list) and any(map(_input_parts, value)):
        found = [named_input(each, hint) for each in value]
        lists = (each if type(each) in (tuple, list) else [each] for each in found)
        return found[0] if len(found) == 1 else [item for each in lists for item in each]
    if (parts := _input_parts(value)) is None:
        return value
    with Store(parts[0]) as store:
        return unpacked(store, INPUT + parts[1], [hint], parts[1])


def _input_parts(name: Any) -> tuple[str, str] | None:
    return parts if (parts := split(name)) and _INPUT_KEY.fullmatch(parts[1]) else None
