"""Reports: a project's own, or one put together from figures and tables."""

from pathlib import Path

from workbench.api.arguments import ModelLike, RecipeLike, as_model
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.spec import Figure, Plot
from workbench.engine.clips.dataset import Data, gather
from workbench.engine.recognition.recipe import load_recipe
from workbench.report.document import Item, Report, clips_of, item_of
from workbench.report.output import checked_path, save_report
from workbench.report.provenance import provenance_of
from workbench.report.stored import read_report

__all__ = [
    "Item",
    "Report",
    "checked_path",
    "export_report",
    "read_report",
    "report_item",
    "save_report",
]


def report_item(
    shown: Figure | Plot | Table,
    caption: str = "",
    *,
    data: Data = (),
    model: ModelLike | None = None,
    recipe: RecipeLike | None = None,
) -> Item:
    """A figure or table with what it was made from: `data`, or else the clips that it leads to."""
    clips = gather(data) if data else clips_of(shown)
    loaded = None if model is None else as_model(model)
    settings = None if recipe is None else load_recipe(recipe).to_dict()
    return item_of(shown, provenance_of(clips, loaded, settings), caption)


def export_report(
    project: str | Path, path: str | Path, preset: str | None = None, progress: Progress = SILENT
) -> Path:
    """Write the report that a `.nwp` file keeps."""
    checked_path(path)
    return save_report(read_report(project), path, preset, progress)
