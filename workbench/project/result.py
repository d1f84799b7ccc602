"""What every result can do: show itself, and say what it was made from."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import msgspec

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.table import Table
from workbench.core.version import VERSION
from workbench.drawing.spec import Figure

T = TypeVar("T")


class Views(Protocol):
    """The declaration of an analysis, as its results know it."""

    @property
    def name(self) -> str: ...
    def figure(self, result: Any, view: str = "", **options: Any) -> Figure: ...
    def table(self, result: Any, view: str = "", **options: Any) -> Table: ...
    def record(self, result: Any, view: str = "", **options: Any) -> Any: ...


@dataclass(frozen=True, eq=False)
class Origin:
    """The data, settings and version that made a result. Empty text means that none was used."""

    analysis: Views | None = None
    data: Mapping[str, Sequence[Clip]] = field(default_factory=dict, repr=False)  # by argument
    settings: Mapping[str, Any] = field(default_factory=dict)
    recipe: Mapping[str, Any] = field(default_factory=dict, repr=False)  # or the model's
    model: str = ""
    training: str = ""  # what the model learned from
    version: str = VERSION

    @property
    def clips(self) -> list[Clip]:
        """All the recordings that were read."""
        return [clip for clips in self.data.values() for clip in clips]


@dataclass(frozen=True, eq=False)
class Result:
    """The base of what an analysis returns. `options` are those of its `plot` command."""

    origin: Origin = field(default=Origin(), kw_only=True, compare=False, repr=False)

    def figure(self, view: str = "", **options: Any) -> Figure:
        """Its usual figure, or another that is named as its `plot` command is."""
        return self._views().figure(self, view, **options)

    def table(self, view: str = "", **options: Any) -> Table:
        """The table that its command prints."""
        return self._views().table(self, view, **options)

    def to_dict(self, view: str = "", **options: Any) -> dict[str, Any]:
        """What its command prints with `--json`. Where that is a list, it is under `rows`."""
        record = plain(self._views().record(self, view, **options))
        return record if isinstance(record, dict) else {"rows": record}

    def _views(self) -> Views:
        if self.origin.analysis is None:
            raise InputError(
                f"This {type(self).__name__} is a part of another result. Ask that one instead."
            )
        return self.origin.analysis


class Results(list[T], Result):
    """A result that is a list, with an item for each recording or channel."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        super().__init__(items)


def plain(value: Any) -> Any:
    """A value as strict JSON holds it: NaN and infinity become None, and arrays lists."""

    def other(part: Any) -> Any:
        return part.tolist() if hasattr(part, "tolist") else str(part)

    loose = json.dumps(msgspec.to_builtins(value, enc_hook=other))
    return json.loads(loose, parse_constant=lambda _: None)
