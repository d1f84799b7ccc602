"""Recipes: TOML files that name the preprocessing, features, model and thresholds."""

import pkgutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import tomli_w

from workbench.core.errors import InputError
from workbench.core.folders import resource
from workbench.core.settings_file import read_settings
from workbench.engine.features import FEATURES
from workbench.engine.features.base import Feature
from workbench.engine.features.frames import Audio
from workbench.engine.methods import METHODS
from workbench.engine.methods.base import FrontEnd, Method
from workbench.engine.settings import Settings, about, parse_settings
from workbench.project.model_file import Model

PAPER_RECIPE = "squeak-rattle-gmm"
_type_info: Callable[[type], msgspec.inspect.Type] = cache(msgspec.inspect.type_info)


class Thresholds(Settings, frozen=True):
    """The `[thresholds]` table: how held-out scores set the thresholds."""

    rule: Annotated[
        Literal["false-reject", "equal-error"],
        about("Miss a set share of a class's own takes, or balance misses and false alarms"),
    ] = "false-reject"
    false_reject: Annotated[float, about("Share of own takes that may be missed", 0, 0.5)] = 0.05
    per_class: Annotated[bool, about("A threshold for each class, not one for all")] = True
    unknown_reject: Annotated[
        float, about("Share of known sounds that familiarity may call unknown", 0, 0.5)
    ] = 0.1


class _Tables(Settings, frozen=True):
    model: dict[str, Any]
    name: str = ""
    description: str = ""
    audio: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies empty defaults)
    features: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    thresholds: dict[str, Any] = {}  # noqa: RUF012


class Written(dict[str, Any]):
    """A recipe as plain values. A user's `code` goes along in memory, but is none of the values."""

    def __init__(self, values: Mapping[str, Any], code: Mapping[str, Any]) -> None:
        super().__init__(values)
        self.code = code


@dataclass(frozen=True)
class Recipe:
    """A checked recipe."""

    name: str
    description: str
    audio: Audio
    features: Mapping[str, Feature]
    kind: str
    method: Method
    thresholds: Thresholds

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], where: str = "") -> "Recipe":
        """Check the tables of a recipe. `where` names it in messages."""
        where = where or f"Recipe {values.get('name', '')}"
        tables = parse_settings(values, _Tables, where)
        settings, code = dict(tables.model), values.code if isinstance(values, Written) else {}

        def parsed(table: dict[str, Any], kind: Any, key: str) -> Any:
            found = parse_settings(table, kind, f"{where}, [{key}]")
            if not hasattr(found, "code"):
                return found
            if key not in code:
                argument, name = (
                    ("classifier", "classifier") if key == "model" else ("features", "function")
                )
                raise InputError(
                    f"{where}: needs the {name} {getattr(found, name)}, as a file holds no code. "
                    f"In Python, give it to load_model or make_recipe as `{argument}`."
                )
            return msgspec.structs.replace(found, code=code[key])

        kind = str(settings.pop("kind", ""))
        method = parsed(settings, _find(METHODS, kind, where), "model")
        features = {
            name: parsed(table, _find(FEATURES, name, where), f"features.{name}")
            for name, table in tables.features.items()
        }
        if method.uses_frames and not features:
            raise InputError(f"{where}: names no features. Add a table such as [features.mfcc].")
        audio = parse_settings(tables.audio, Audio, f"{where}, [audio]")
        thresholds = parse_settings(tables.thresholds, Thresholds, f"{where}, [thresholds]")
        return cls(tables.name, tables.description, audio, features, kind, method, thresholds)

    @classmethod
    def of(cls, model: Model) -> "Recipe":
        """The recipe that a model was trained with."""
        return cls.from_dict(model.recipe, model.file)

    def to_dict(self) -> dict[str, Any]:
        """Every setting written out, so that later defaults cannot change a stored model."""
        values = {
            "name": self.name,
            "description": self.description,
            "audio": _plain(self.audio),
            "features": {name: _plain(each) for name, each in self.features.items()},
            "model": {"kind": self.kind, **_plain(self.method)},
            "thresholds": _plain(self.thresholds),
        }
        return Written(values, self.code)

    @property
    def code(self) -> dict[str, Any]:
        """The user's own function and classifier, if any, by the keys of their tables."""
        return {key: each.code for key, each in self.tables.items() if hasattr(each, "code")}

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_dict())

    @property
    def tables(self) -> dict[str, Any]:
        """Each table of settings, by the prefix of its keys."""
        features = {f"features.{name}": each for name, each in self.features.items()}
        rest = {"model": self.method, "thresholds": self.thresholds}
        return {"audio": self.audio} | features | rest

    def settings(self) -> Iterator[tuple[str, Any, msgspec.inspect.Type]]:
        """Each setting's dotted key, value and described type."""
        is_framed = self.method.uses_frames and [*self.features] != ["own"]
        for prefix, table in self.tables.items():
            described = _type_info(type(table))
            assert isinstance(described, msgspec.inspect.StructType)
            for field in described.fields:
                is_unused = prefix == "audio" and field.name != "rate_hz" and not is_framed
                is_fixed = prefix in self.code and field.name != "differences"
                if not (is_unused or is_fixed):
                    yield f"{prefix}.{field.name}", getattr(table, field.name), field.type

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """This recipe with other values for dotted keys, such as `model.components`."""
        values = self.to_dict()
        for key, value in changes.items():
            *parents, name = key.split(".")
            table = values
            for parent in parents:
                table = table.setdefault(parent, {})
                if not isinstance(table, dict):
                    raise InputError(f"{key!r} is not a setting. Write one like model.components.")
            table[name] = value
        return Recipe.from_dict(values)

    def changes(self) -> dict[str, Any] | None:
        """What `changed` makes this of the built-in recipe of its name. None if nothing does."""
        if self.name not in recipe_names():
            return None
        base = load_recipe(self.name)
        usual = {key: value for key, value, _ in base.settings()}
        changes = {key: value for key, value, _ in self.settings() if usual.get(key) != value}
        with suppress(InputError):
            return changes if base.changed(changes) == self else None
        return None

    @property
    def title(self) -> str:
        """Its name, with the first few settings in which it differs from the built-in one."""
        changes = [f"{key}={value}" for key, value in (self.changes() or {}).items()]
        return ", ".join([self.name, *changes[:3]])

    def with_false_reject(self, rate: float) -> "Recipe":
        """This recipe, set to reject that share of a class's own takes."""
        if hasattr(self.method, "false_reject"):
            return self.changed({"model.false_reject": rate})
        return self.changed({"thresholds.rule": "false-reject", "thresholds.false_reject": rate})

    def pooled(self) -> "Recipe":
        """This recipe with one model a class, whatever the condition."""
        return replace(self, method=self.method.pooled())

    def front_end(self, rate_hz: float, unit: str = "FS") -> FrontEnd:
        run = object() if "own" in self.features else None
        return FrontEnd(self.audio, tuple(self.features.values()), rate_hz, unit, own_run=run)


def _plain(table: Settings) -> dict[str, Any]:
    values = msgspec.structs.asdict(table)
    return msgspec.to_builtins({name: each for name, each in values.items() if name != "code"})


def _find(table: Mapping[str, str], name: str, where: str) -> Any:
    if name not in table:
        raise InputError(f"{where}: there is no {name!r}. Choose from: {', '.join(table)}.")
    return pkgutil.resolve_name(table[name])


def recipe_names() -> list[str]:
    """The built-in recipes, `default` first."""
    names = (path.stem for path in resource("recipes").glob("*.toml"))
    return sorted(names, key=lambda name: (name != "default", name))


@cache
def built_in_tables() -> dict[str, dict[str, Any]]:
    """Each built-in recipe's tables, unchecked, so that no kind of model has to be imported."""
    folder = resource("recipes")
    return {name: read_settings(folder / f"{name}.toml") for name in recipe_names()}


def load_recipe(recipe: str | Path | Recipe = "default") -> Recipe:
    """A built-in recipe by name, or a TOML file."""
    if isinstance(recipe, Recipe):
        return recipe
    path = resource("recipes") / f"{recipe}.toml" if recipe in recipe_names() else Path(recipe)
    if not path.is_file():
        raise InputError(
            f"{recipe}: is no recipe. Give a TOML file or one of: {', '.join(recipe_names())}."
        )
    return Recipe.from_dict(read_settings(path), str(path))


def method_of(model: Model) -> Method:
    """The embedder and classifier of a model."""
    return Recipe.of(model).method


Suits = Callable[[Mapping[str, Any]], bool]  # whether a page can run a recipe with these tables


def any_recipe(tables: Mapping[str, Any]) -> bool:
    return True


def names_classes(tables: Mapping[str, Any]) -> bool:
    return bool(tables["model"]["kind"] != "good-only")


def has_frames(tables: Mapping[str, Any]) -> bool:
    return bool(tables.get("features"))


def is_gaussian(tables: Mapping[str, Any]) -> bool:
    return bool(tables["model"]["kind"] == "gaussian")
