"""Finding what the result on a page was made from."""

from collections.abc import Iterator, Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.core.clip import Clip
from workbench.core.table import Table
from workbench.drawing.spec import Figure, Plot
from workbench.gui.pages.page import Page
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.project.model_file import Model
from workbench.report.document import Provenance, clips_of


def shown_page(window: QWidget) -> Page | None:
    """The page that the user is looking at."""
    return next((page for page in window.findChildren(Page) if page.isVisible()), None)


def inputs_of(page: Page | None, session: Session) -> list[Any]:
    """What the page's result came from. That may not be what the library says by now."""
    if page is None:
        return []
    found = list(_parts(page.made_from)) if page.made_from else []
    model = session.model
    if model and page.uses_model and not any(isinstance(each, Model) for each in found):
        return [model, *(each.clip for each in model.trained_on)]  # it shows the model itself
    return found


def provenance(shown: Figure | Plot | Table, inputs: list[Any], session: Session) -> Provenance:
    """The recordings, recipe and model among a result's inputs, and the clips that it leads to."""
    from workbench.engine.recognition.recipe import Recipe, load_recipe, recipe_names
    from workbench.report.provenance import provenance_of

    clips = [each for each in inputs if isinstance(each, Clip)]
    paths = {clip.path for clip in clips}
    clips += [clip for clip in clips_of(shown) if clip.path not in paths]
    if not inputs and not clips and session.current_clip:
        clips = [session.current_clip]
    model = next((each for each in inputs if isinstance(each, Model)), None)
    if model is None and session.model and session.model.name in _words(shown):
        model = session.model
    known = recipe_names()
    given = [e for e in inputs if isinstance(e, Recipe) or (isinstance(e, str) and e in known)]
    recipes = {each.name: each.to_dict() for each in map(load_recipe, given)}
    recipe = recipes.popitem()[1] if len(recipes) == 1 else recipes | {"name": ", ".join(recipes)}
    return provenance_of(clips, model, recipe, session.facts)


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, Call):
        value = [value.args, [each for each in value.kwargs.values() if not isinstance(each, str)]]
    elif isinstance(value, Mapping):
        value = list(value.values())
    value = getattr(value, "curves", None) or getattr(value, "clips", value)
    if isinstance(value, list | tuple):
        for each in value:
            yield from (each,) if isinstance(each, Clip) else _parts(each)
    else:
        yield value


def _words(shown: Figure | Plot | Table) -> str:
    parts = [shown, *getattr(shown, "plots", ())]
    return " ".join(f"{each.title} {each.note}" for each in parts)
