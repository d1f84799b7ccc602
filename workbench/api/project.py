"""Reading a project that was made in the window."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.api.kept import open_result
from workbench.api.recognition import load_model
from workbench.core.clip import Clip
from workbench.project.kept import by_name, kept_results
from workbench.project.model_file import Model
from workbench.project.store import Store, readable
from workbench.project.stored_models import read_index, read_model


@dataclass(frozen=True)
class Project:
    """A project as it was when read. Its clips can be given to any function that takes data."""

    path: Path
    clips: tuple[Clip, ...]  # recordings and regions
    training_clips: tuple[Clip, ...]  # those that are labelled and were readable
    models: dict[str, Model]
    model: Model | None  # the current one
    results: Mapping[str, Any]  # by name, oldest first; each is read when it is asked for


class _Results(Mapping[str, Any]):
    def __init__(self, store: Store) -> None:
        self._path, self._kept = store.path, by_name(kept_results(store))

    def __getitem__(self, name: str) -> Any:
        return open_result(self._path, self._kept[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._kept)

    def __len__(self) -> int:
        return len(self._kept)

    def __repr__(self) -> str:
        return f"<results {[*self]}>"


def open_project(path: str | Path) -> Project:
    """Read a `.nwp` file. It is not changed, and may be open in the window."""
    with Store(path) as store:
        library, facts = store.load()
        index = read_index(store)
        models = {name: load_model.run(read_model(store, name, facts)) for name in index.stamps}
        results = _Results(store)
    training = readable(library.labelled, facts)
    model = models.get(index.current)
    return Project(store.path, library.clips, tuple(training), models, model, results)
