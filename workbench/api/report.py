"""Reports: a project's own, or one put together from figures and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.api.arguments import ModelLike, RecipeLike, as_model
from workbench.api.inputs import origin_of
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.editing.apply import combine_figures
from workbench.drawing.editing.edits import Edits, Style
from workbench.drawing.spec import Figure, Plot, title_of
from workbench.drawing.storage import to_bytes
from workbench.engine.clips.dataset import Data, gather
from workbench.engine.recognition.recipe import load_recipe
from workbench.project.result import Origin, Result
from workbench.project.store import FileFacts, Store
from workbench.report.document import Item, Provenance, Report
from workbench.report.output import checked_path, save_report
from workbench.report.provenance import item_from
from workbench.report.stored import Entry, packed, read_index, read_report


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


def project_figure(project: Path, key: str, progress: Progress = SILENT) -> Figure:
    """One figure of a project's report, in the report's colours."""
    return _figure_items(project, [key])[0][1]


def edited_for_project(
    entry: Entry, figure: Figure, edits: Edits, progress: Progress = SILENT
) -> tuple[Entry, dict[str, bytes | None]]:
    """A report's figure with other edits, as a project keeps it. A new title is the item's too."""
    edited = replace(figure, edits=edits)
    title = entry.title if title_of(edited) == title_of(figure) else title_of(edited)
    return replace(entry, title=title), {entry.blob_names[0]: to_bytes(edited)}


def combined_for_project(
    project: Path, keys: Sequence[str], progress: Progress = SILENT
) -> tuple[list[Entry], dict[str, bytes | None]]:
    """One item of several figures of a project's report, which cites all that they did."""
    items, figures = zip(*_figure_items(project, keys), strict=True)
    bases = [item.provenance for item in items]

    def every(name: str, parts: Sequence[object], between: str = "; ") -> str:
        return between.join(dict.fromkeys(filter(None, (getattr(each, name) for each in parts))))

    words = {name: every(name, bases) for name in ("recipe", "settings", "model", "training")}
    basis = Provenance(
        tuple(dict.fromkeys(source for each in bases for source in each.sources)),
        **words,
        date=max(each.date for each in bases),
        version=every("version", bases, ", "),
    )
    caption = every("caption", items, " ")
    return packed([Item(every("title", items), caption, combine_figures(figures), basis)])


def _figure_items(project: Path, keys: Sequence[str]) -> list[tuple[Item, Figure]]:
    with Store(project) as store:
        stored = [entry.key for entry in read_index(store).entries]
    items = dict(zip(stored, read_report(project).items, strict=False))
    found = [(i, i.shown) for key in keys if (i := items.get(key)) and isinstance(i.shown, Figure)]
    if len(found) < len(keys):
        raise InputError("That figure is no longer in the report. Choose another.")
    return found


def export_report(
    project: str | Path,
    path: str | Path,
    preset: str | None = None,
    progress: Progress = SILENT,
    style: Style | None = None,
) -> Path:
    """Write the report that a `.nwp` file keeps."""
    checked_path(path)
    return save_report(read_report(project), path, preset, progress, style)
