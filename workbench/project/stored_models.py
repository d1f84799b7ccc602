"""The models kept in a project. Each is a blob, listed in one document."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from workbench.project.model_file import Model, TrainingClip, model_from_bytes, model_to_bytes
from workbench.project.store import FileFacts, Store

INDEX = "models"
# Paths are stored whole, since Save As moves the project and fingerprints find moved files.
_ROOT = Path("/")


@dataclass(frozen=True)
class ModelIndex:
    """The current model's name, and for each name the library's stamp when it was trained."""

    current: str = ""
    stamps: dict[str, int | None] = field(default_factory=dict)


def read_index(store: Store) -> ModelIndex:
    """The project's list of models."""
    index: ModelIndex = store.document(INDEX, ModelIndex(), ModelIndex)
    return index


def write_models(store: Store, index: ModelIndex, models: Mapping[str, Model | None]) -> None:
    """Store the list and some models, in one commit. None removes a model."""
    items: dict[str, Any] = {
        f"model/{name}": model and model_to_bytes(model, _ROOT) for name, model in models.items()
    }
    store.put(items | {INDEX: msgspec.to_builtins(index)})


def read_model(store: Store, name: str, facts: Mapping[Path, FileFacts]) -> Model:
    """A stored model, whose training clips point to where the library has those files now."""
    content = store.blob(f"model/{name}") or b""
    return relinked(model_from_bytes(content, _ROOT, f"{store.path}: {name}"), facts)


def relinked(model: Model, facts: Mapping[Path, FileFacts]) -> Model:
    """The model, with training clips that have moved found again by their fingerprints."""
    places = {found.fingerprint: path for path, found in facts.items() if not found.missing}

    def follow(each: TrainingClip) -> TrainingClip:
        found = facts.get(each.clip.path)
        if (found and not found.missing) or each.fingerprint not in places:
            return each
        return replace(each, clip=replace(each.clip, path=places[each.fingerprint]))

    trained_on = tuple(map(follow, model.trained_on))
    return model if trained_on == model.trained_on else replace(model, trained_on=trained_on)
