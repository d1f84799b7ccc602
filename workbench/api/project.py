"""Reading a project that was made in the window."""

from dataclasses import dataclass
from pathlib import Path

from workbench.api.recognition import load_model
from workbench.core.clip import Clip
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


def open_project(path: str | Path) -> Project:
    """Read a `.nwp` file. It is not changed, and may be open in the window."""
    with Store(path) as store:
        library, facts = store.load()
        index = read_index(store)
        models = {name: load_model.run(read_model(store, name, facts)) for name in index.stamps}
    training = readable(library.labelled, facts)
    return Project(store.path, library.clips, tuple(training), models, models.get(index.current))
