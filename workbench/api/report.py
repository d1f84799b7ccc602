"""Reports: a project's own, or one put together from figures and tables."""

from collections.abc import Mapping
from pathlib import Path

from workbench.api.arguments import ModelLike, RecipeLike, as_model
from workbench.api.inputs import origin_of
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.spec import Figure, Plot
from workbench.engine.clips.dataset import Data, gather
from workbench.engine.recognition.recipe import load_recipe
from workbench.project.result import Origin, Result
from workbench.project.store import FileFacts
from workbench.report.document import Item, Report
from workbench.report.output import checked_path, save_report
from workbench.report.provenance import item_from
from workbench.report.stored import Entry, packed, read_report


def report_item(
    shown: Figure | Plot | Table | Result,
    caption: str = "",
    *,
    data: Data = (),
    model: ModelLike | None = None,
    recipe: RecipeLike | None = None,
) -> Item:
    """A figure, a table, or a result's figure or else its table, with what it was made from.

    A result knows that. For the others it is `data`, or else the clips that they lead to.
    """
    if isinstance(shown, Result):
        try:
            return item_from(shown.figure(), shown.origin, caption)
        except InputError:
            return item_from(shown.table(), shown.origin, caption)
    origin = origin_of(
        data=gather(data) if data else [],
        model=None if model is None else as_model(model),
        recipe=None if recipe is None or model else load_recipe(recipe),
    )
    return item_from(shown, origin, caption)


def packed_for_project(
    shown: Figure | Plot | Table | Report,
    origin: Origin,
    known: Mapping[Path, FileFacts],
    progress: Progress = SILENT,
) -> tuple[list[Entry], dict[str, bytes | None]]:
    """A report's items, or one that cites its origin, as a project keeps them."""
    return packed(
        shown.items if isinstance(shown, Report) else [item_from(shown, origin, known=known)]
    )


def export_report(
    project: str | Path, path: str | Path, preset: str | None = None, progress: Progress = SILENT
) -> Path:
    """Write the report that a `.nwp` file keeps."""
    checked_path(path)
    return save_report(read_report(project), path, preset, progress)
