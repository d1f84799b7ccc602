"""The tree of conditions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from workbench.core.delimited import read_table
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Column, Table
from workbench.engine.settings import about
from workbench.project.result import Result

MOST_NODES = 1000
_PAPER = {
    "Vehicle": "",
    "Windows closed": "Vehicle",
    "A/C off": "Windows closed",
    **dict.fromkeys(("NAWC", "IDL", "REV", "TRN", "HNK", "LDR", "RDR"), "A/C off"),
    "A/C on": "Windows closed",
    "ACWC": "A/C on",
    "Windows open": "Vehicle",
    "NAWO": "Windows open",
    "External": "",
}


@dataclass(frozen=True)
class ConditionTree:
    """Each node's parent, or "" at the top. A condition that it lacks stands at the top."""

    parents: Mapping[str, str]

    @classmethod
    def paper(cls) -> "ConditionTree":
        """The vehicle paper's: the source, then the windows, then the air conditioning."""
        return cls(_PAPER)

    @classmethod
    def of(
        cls, pairs: Iterable[Iterable[str]], where: str = "The condition tree"
    ) -> "ConditionTree":
        """From (name, parent) pairs, checked. A parent with no pair of its own is at the top."""
        rows = [tuple(pair) for pair in pairs]
        if len(rows) > MOST_NODES:
            raise InputError(f"{where}: has over {MOST_NODES:,} entries. Keep fewer.")
        spellings: dict[str, str] = {}
        for name, _ in rows:
            if not name or name.casefold() in spellings:
                cause = f"has {name!r} twice" if name else "has an entry with no name"
                raise InputError(f"{where}: {cause}. Give each entry a name of its own.")
            spellings[name.casefold()] = name
        parents = {name: spellings.setdefault(above.casefold(), above) for name, above in rows}
        parents |= {above: "" for above in parents.values() if above and above not in parents}
        for name in parents:
            above = name
            for _ in parents:
                above = parents.get(above, "")
            if above:
                raise InputError(f"{where}: {above!r} is inside itself. Give it another parent.")
        return cls(parents)

    @classmethod
    def read(cls, path: str | Path) -> "ConditionTree":
        """From a CSV file with the columns `condition` and `parent`."""
        sheet = read_table(path, required=["condition", "parent"])
        return cls.of(zip(sheet.texts("condition"), sheet.texts("parent"), strict=True), str(path))

    def table(self) -> Table:
        """What `read` reads."""
        columns = (Column("condition"), Column("parent"))
        return Table("Condition tree", columns, list(self.parents.items()))

    def including(self, conditions: Iterable[str]) -> "ConditionTree":
        """This tree, with any of these conditions that it lacks at the top."""
        added = {self.path(name)[0]: "" for name in conditions if name}
        return ConditionTree({**self.parents, **added})

    def path(self, condition: str) -> tuple[str, ...]:
        """The nodes from the top down to a condition, found whatever its letter case."""
        folded = condition.casefold()
        nodes = [next((name for name in self.parents if name.casefold() == folded), condition)]
        while above := self.parents.get(nodes[0]):
            nodes.insert(0, above)
        return tuple(nodes)

    def at_depth(self, condition: str, depth: int) -> str:
        """The branch that holds a condition, `depth` levels down; with 0, the condition itself."""
        path = self.path(condition)
        return path[depth - 1] if 0 < depth < len(path) else condition

    def nodes(self) -> list[str]:
        """Every node, each followed by what is in it."""
        places = {name: place for place, name in enumerate(self.parents)}
        return sorted(places, key=lambda name: [places[node] for node in self.path(name)])


Tree = Annotated[
    ConditionTree | None,
    about("A CSV of condition,parent rows", read=ConditionTree.read, metavar="FILE"),
]


@dataclass(frozen=True)
class DrawnTree(Result):
    """A tree as a result, which has a figure and a table."""

    tree: ConditionTree


def draw_tree(tree: Tree = None, progress: Progress = SILENT) -> DrawnTree:
    """A tree of conditions to draw. Without one, it is the vehicle paper's."""
    return DrawnTree(tree or ConditionTree.paper())
