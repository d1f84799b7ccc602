"""The report that a project keeps: one list of entries, and two blobs for each entry."""

import json
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from workbench.core.errors import InputError
from workbench.drawing.editing.edits import HOUSE_STYLE, NO_EDITS, Edits
from workbench.drawing.spec import Figure, Plot, as_figure
from workbench.drawing.storage import from_bytes, to_bytes
from workbench.project.store import Store
from workbench.report.document import UNTITLED, Item, Placing, Provenance, Report
from workbench.report.template import Template, stored_template

INDEX = "report"


@dataclass(frozen=True)
class Entry:
    """What can be edited of an item. `key` names its blobs."""

    key: str
    kind: str
    title: str
    caption: str = ""
    placing: Placing | None = None
    house: Edits = NO_EDITS  # the project's house style, as far as it is among a figure's edits

    @property
    def blob_names(self) -> tuple[str, str]:
        return f"{INDEX}/{self.key}/shown", f"{INDEX}/{self.key}/provenance"


@dataclass(frozen=True)
class Index:
    """The report's settings and its entries in order."""

    title: str = UNTITLED
    author: str = ""
    preset: str = "page"
    entries: tuple[Entry, ...] = ()


def read_index(store: Store) -> Index:
    """The project's list of report items."""
    index: Index = store.document(INDEX, Index(), Index)
    return index


def packed(items: Iterable[Item]) -> tuple[list[Entry], dict[str, bytes | None]]:
    """New entries for items, and the blobs to store with them."""
    entries = []
    blobs: dict[str, bytes | None] = {}
    for item in items:
        entry = Entry(uuid.uuid4().hex[:12], item.kind, item.title, item.caption, item.placing)
        entries.append(entry)
        # By way of `json`, which keeps a file name that is not valid Unicode.
        basis = json.dumps(item.provenance, default=vars).encode()
        contents = to_bytes(item.shown) if item.shown else None, basis
        blobs |= dict(zip(entry.blob_names, contents, strict=True))
    return entries, blobs


def read_report(project: str | Path) -> Report:
    """The report in a `.nwp` file. Its sounds lead to where the library has the files now."""
    with Store(project) as store:
        index, (_, facts) = read_index(store), store.load()
        places = {each.fingerprint: path for path, each in facts.items() if not each.missing}
        house = store.document(HOUSE_STYLE, NO_EDITS, Edits)
        items = [_item(store, entry, places, house) for entry in index.entries]
        classes = store.document("classes", [], list[str])
        template = stored_template(store)
    # Training may have reordered the colours between one item and the next.
    former = [n for item in items if isinstance(item.shown, Figure) for n in item.shown.classes]
    title = template.title if template.title and index.title == UNTITLED else index.title
    is_formal = template != Template(plan=template.plan) or any(item.placing for item in items)
    report = Report(title, items, index.author, index.preset, template if is_formal else None)
    return report.coloured(list(dict.fromkeys(classes + former)))


def _item(store: Store, entry: Entry, places: Mapping[str, Path], house: Edits) -> Item:
    figure, provenance = entry.blob_names
    try:
        basis = msgspec.convert(store.document(provenance), Provenance)
        if entry.kind == "Text":
            return Item(entry.title, entry.caption, None, basis, entry.placing)
        stored = from_bytes(store.blob(figure) or b"")
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(
            f"The report's item “{entry.title}” is damaged or from a newer version. "
            "Remove it and add it again."
        ) from error
    shown = as_figure(stored) if isinstance(stored, Plot) else stored
    if isinstance(shown, Figure) and house != entry.house and not entry.placing:
        shown = replace(shown, edits=(shown.edits or NO_EDITS).restyled(entry.house, house))
    moves = {
        each.path: str(places[each.fingerprint])
        for each in basis.sources
        if each.fingerprint and each.fingerprint in places and not Path(each.path).exists()
    }
    if moves:
        sources = tuple(replace(each, now=moves.get(each.path, "")) for each in basis.sources)
        basis = replace(basis, sources=sources)
    return Item(entry.title, entry.caption, shown, basis, entry.placing)
