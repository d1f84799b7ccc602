"""The command, or the Python, that makes a result and its figure or table again.

Whatever plain text cannot spell, such as the library's labelled clips or a model, is stored in the
project as it is now, and named as `PROJECT.nwp#KEY`. Later edits thus do not change the numbers.
"""

import json
import math
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np

from workbench.api import ANALYSES
from workbench.api.analysis import Analysis, View
from workbench.api.door import hints_of
from workbench.api.inputs import public_name
from workbench.api.parameters import REQUIRED, Parameter
from workbench.api.stored import input_item, packed, split
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.clips.dataset import gather
from workbench.engine.recognition.recipe import Recipe
from workbench.project.kept import Readings
from workbench.project.result import Origin

Language = Literal["posix", "windows", "python"]

_MOST_FILES = 6  # that are named one by one
_MOST_LETTERS = 2000  # of one value; cmd.exe takes 8,191 in all
_WRITTEN_OUT = ("Grid", "ConditionTree")  # public classes of plain values
# Between double quotes, PowerShell, cmd.exe or click would act on these.
_ACTIVE_IN_WINDOWS = re.compile(r'["“”„$`%!*?\[]|^~|\\$|^$')
_BARE_IN_WINDOWS = re.compile(r"-{0,2}[A-Za-z][\w-]*|\d+(\.\d+)?", re.ASCII)


@dataclass(frozen=True)
class Wanted:
    """What is to be made again. `style` holds the figure's edits."""

    origin: Origin
    is_figure: bool
    style: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Copied:
    """The text, which works once the project has these items."""

    text: str
    items: dict[str, bytes]


def copied(
    wanted: Wanted, language: Language, project: Path, files: Readings, progress: Progress = SILENT
) -> Copied:
    """Raises InputError if no declared analysis made it."""
    writer = _Writer(wanted, language, project, files)
    return Copied(writer.python() if language == "python" else writer.command(), writer.items)


def quoted(word: str, language: Language) -> str:
    """A word as a shell takes it. On Windows it suits cmd.exe too, unless it has single quotes."""
    if language != "windows":
        return shlex.quote(word)
    if _BARE_IN_WINDOWS.fullmatch(word):
        return word
    if _ACTIVE_IN_WINDOWS.search(word):  # only the project's own path
        return "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"
    return f'"{word}"'


class _Writer:
    def __init__(self, wanted: Wanted, language: Language, project: Path, files: Readings) -> None:
        origin = wanted.origin
        self._wanted, self._language = wanted, language
        self._project, self._files = project, files
        self._analysis = analysis = cast(Analysis, origin.analysis)
        if analysis is None or any(
            each.default is REQUIRED and origin.arguments.get(each.name) is None
            for each in analysis.parameters
        ):
            raise InputError("This was made in the window alone, so no command gives it.")
        self._view = analysis.view(origin.view or "")
        self._options = analysis.options(origin.view or "")
        self._is_figure = wanted.is_figure and bool(self._view)
        self.items: dict[str, bytes] = {}

    def python(self) -> str:
        analysis, view = self._analysis, self._view
        lines = [f"    {public_name(p)}={self._source(p, v)},\n" for p, v in self._arguments({})]
        given = [repr(view.name)] if view else []
        given += [f"{p.name}={self._source(p, value)}" for p, value in self._chosen()]
        name = view.name if view else analysis.name
        if self._is_figure:
            style = f", style={dict(self._wanted.style)!r}" if self._wanted.style else ""
            last = f"figure = result.figure({', '.join(given)})\n"
            last += f"workbench.save_figure(figure, '{name}.pdf'{style})"
        else:
            last = f"table = result.table({', '.join(given)})\ntable.save_csv('{name}.csv')"
        call = f"result = workbench.{analysis.name}(\n{''.join(lines)})"
        return f"import workbench\n\n{call}\n{last}\n"

    def command(self) -> str:
        words, needs, output = self._start()
        positional, flags = list[str](), list[str]()
        for each, value in (*self._arguments(needs), *self._chosen()):
            if each.is_argument:
                positional += self._argument(each, value)
            else:
                flags += self._flags(each, value, each.name in needs)
        if self._is_figure and (style := self._wanted.style):
            text = json.dumps(style, separators=(",", ":"), ensure_ascii=False)
            flags += ["--style", text if self._is_tame(text) else self._stored("style", style)]
        words = ["workbench", *words, *positional, *flags, *output]
        return " ".join(quoted(word, self._language) for word in words)

    def _start(self) -> tuple[list[str], Mapping[str, Any], list[str]]:
        """The command's name, the settings that it fixes, and its output."""
        analysis, view = self._analysis, self._view
        own = ANALYSES[analysis.name].command.split()
        if "--output" in analysis.saves:
            return own, {}, ["-o", "model.nwm"]
        is_own = view is analysis.view() if self._is_figure else not (view and view.table)
        if own and (is_own or self._wanted.origin.view is None):
            return own, {}, ["-o", f"{view.name}.pdf"] if view and self._is_figure else []
        assert isinstance(view, View)
        if not self._is_figure and analysis.tables and not view.table:
            raise InputError("No command prints this table. Copy it as Python.")
        is_data = not (self._is_figure or view.table)
        return ["plot", view.name], view.needs, ["-o", f"{view.name}.{'csv' if is_data else 'pdf'}"]

    def _arguments(self, needs: Mapping[str, Any]) -> Iterator[tuple[Parameter, Any]]:
        given = self._wanted.origin.arguments
        for each in self._analysis.parameters:
            default = needs.get(each.name, each.default)
            if each.name in given and not _is_same(given[each.name], default):
                yield each, given[each.name]

    def _chosen(self) -> Iterator[tuple[Parameter, Any]]:
        for name, value in self._wanted.origin.options.items():
            if not _is_same(value, self._options[name].default):
                yield self._options[name], value

    # Values

    def _stored(self, name: str, value: Any) -> str:
        hint = hints_of(self._analysis.job).get(name)
        content = packed(value, [hint], self._project, self._files)
        key, item = input_item({"clips": "data", "path": "model"}.get(name, name), content)
        self.items |= item
        return f"{self._project}#{key}"

    def _source(self, parameter: Parameter, value: Any) -> str:
        """A value as Python."""
        if isinstance(value, Recipe) and (changes := value.changes()):
            return f"workbench.load_recipe({value.name!r}).changed({changes!r})"
        if (kind := type(value).__name__) in _WRITTEN_OUT:
            parts = (f"{each.name}={getattr(value, each.name)!r}" for each in fields(value))
            return f"workbench.{kind}({', '.join(parts)})"
        try:
            return repr(_plain(value))
        except _NotPlain:
            return repr(self._stored(parameter.name, value))

    def _words(self, value: Any) -> list[str] | None:
        """A value as a word for each of its items, if its option can take it so."""
        with suppress(_NotPlain):
            plain = _plain(value)
            items = plain if isinstance(plain, list) else [plain]
            words = [str(each) for each in items if isinstance(each, str | int | float)]
            if words and len(words) == len(items) and all(map(self._is_tame, words)):
                return words
        return None

    def _is_tame(self, word: str) -> bool:
        if (parts := split(word)) and parts[0] == str(self._project):
            word = parts[1]
        is_active = self._language == "windows" and _ACTIVE_IN_WINDOWS.search(word)
        return word.isprintable() and len(word) < _MOST_LETTERS and not is_active

    def _argument(self, parameter: Parameter, value: Any) -> list[str]:
        words = self._words(value)
        most = 1 if "argument" in parameter.details else _MOST_LETTERS
        if words and len(words) <= most and not any(word.startswith("-") for word in words):
            return words
        return [self._stored(parameter.name, value)]

    def _flags(self, parameter: Parameter, value: Any, is_fixed: bool) -> list[str]:
        name, flag = parameter.name, "" if is_fixed else parameter.flag
        if name == "recipe" and (changes := value.changes()) is not None:
            pairs = [f"{key}={_toml(each)}" for key, each in changes.items()]
            if all(map(self._is_tame, pairs)):
                return ["--recipe", value.name, *(w for pair in pairs for w in ("--set", pair))]
        elif name == "grid" and (words := value.options()) and all(map(self._is_tame, words)):
            return list(words)
        elif flag and isinstance(value, bool) and parameter.kind is bool:
            return [flag.split("/")[0 if value else -1]]
        elif flag and (words := self._words(value)):
            if parameter.count is None:
                return [part for word in words for part in (flag, word)]
            return [flag, *words]
        elif flag and name != "recipe" and value and _takes_names(parameter):
            return [flag, self._stored(name, value)]
        with suppress(_NotPlain):
            if self._is_tame(text := f"{public_name(parameter)}={_toml(_plain(value))}"):
                return ["--with", text]
        return ["--with", f"{public_name(parameter)}={self._stored(name, value)}"]


def _takes_names(parameter: Parameter) -> bool:
    """Whether its option takes any text, and so the name of a stored item."""
    is_text = not parameter.choices and parameter.kind not in (bool, int, float)
    return is_text and parameter.count in (1, None)


class _NotPlain(Exception):
    """A value has no spelling but as a stored item."""


def _plain(value: Any) -> Any:
    """A value as the numbers, texts and lists that the API takes for it."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, Path):
        return str(value.absolute())
    if isinstance(value, Recipe) and value.changes() == {}:
        return value.name
    if isinstance(value, Clip) and _is_only_a_file(value):
        return str(value.path)
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: _plain(each) for key, each in value.items()}
    is_long = isinstance(value, Sequence) and len(value) > _MOST_FILES
    if isinstance(value, list | tuple) and not (is_long and isinstance(value[0], Clip)):
        return [_plain(each) for each in value]
    raise _NotPlain


def _is_only_a_file(clip: Clip) -> bool:
    with suppress(InputError):
        named = gather(clip.path)
        return [replace(each, file=clip.file) for each in named] == [clip]
    return False


def _toml(value: Any) -> str:
    """As `--set` and `--with` read a value."""
    if isinstance(value, str) and re.fullmatch(r"(?!(true|false|inf|nan)$)[A-Za-z][\w-]*", value):
        return value
    if isinstance(value, dict | None) or (isinstance(value, list) and None in value):
        raise _NotPlain
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _is_same(value: Any, default: Any) -> bool:
    """Recordings and recipes are always spelled out."""
    plain = (str, int, float, type(None))
    if isinstance(value, list | tuple) and isinstance(default, list | tuple):
        return len(value) == len(default) and all(map(_is_same, value, default))
    return isinstance(value, plain) and isinstance(default, plain) and value == default
