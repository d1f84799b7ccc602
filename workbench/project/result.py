"""What every result can do: show itself, and say what it was made from."""

import base64
import html
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import msgspec

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.table import Table
from workbench.core.version import VERSION
from workbench.core.wording import counted
from workbench.drawing.spec import Figure

T = TypeVar("T")


class Views(Protocol):
    """The declaration of an analysis, as its results know it."""

    @property
    def name(self) -> str: ...
    def figure(self, result: Any, view: str = "", **options: Any) -> Figure: ...
    def table(self, result: Any, view: str = "", **options: Any) -> Table: ...
    def has_table(self, view: str = "") -> bool: ...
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
    arguments: Mapping[str, Any] = field(default_factory=dict, repr=False)  # as the job took them
    view: str | None = None  # of a figure or table on show, if a declared view made it
    options: Mapping[str, Any] = field(default_factory=dict)  # of that view

    @property
    def clips(self) -> list[Clip]:
        """All the recordings that were read."""
        return [clip for clips in self.data.values() for clip in clips]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The base of what an analysis returns. `options` are those of its `plot` command."""

    origin: Origin = field(default=Origin(), kw_only=True, compare=False, repr=False)

    def figure(self, view: str = "", **options: Any) -> Figure:
        """Its usual figure, or another that is named as its `plot` command is."""
        return self._views().figure(self, view, **options)

    def table(self, view: str = "", **options: Any) -> Table:
        """The table that its command prints, or else its figure's numbers."""
        return self._views().table(self, view, **options)

    def to_dict(self, view: str = "", **options: Any) -> dict[str, Any]:
        """What its command prints with `--json`. Where that is a list, it is under `rows`."""
        record = plain(self._views().record(self, view, **options))
        return record if isinstance(record, dict) else {"rows": record}

    def __init_subclass__(cls) -> None:
        # Set on the class itself, or `dataclass` would write one that prints every array.
        cls.__repr__ = vars(cls).get("__repr__", Result.__repr__)  # type: ignore[method-assign]

    def __repr__(self) -> str:
        origin = self.origin
        parts = (
            counted(len(self), "row") if isinstance(self, list) else "",
            f"of {counted(len(origin.clips), 'clip')}" if origin.clips else "",
            (maker := origin.model or origin.recipe.get("name")) and f"by {maker!r:.60}",
        )
        return f"<{' '.join(filter(None, (type(self).__name__, *parts)))}>"

    def _repr_html_(self) -> str:
        """Its figure above its table, as far as it has them."""
        parts = [f"<code>{html.escape(repr(self))}</code>"]
        with suppress(InputError):
            picture = base64.b64encode(self.figure()._repr_png_()).decode()
            parts.append(f'<br><img alt="Its figure" src="data:image/png;base64,{picture}">')
        if self.origin.analysis is None or self.origin.analysis.has_table():
            with suppress(InputError):
                parts.append(self.table()._repr_html_())
        return "".join(parts)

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
