"""The recordings, models and recipes that a user names, turned into what a job takes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from workbench.api.arguments import as_model, only_clip
from workbench.api.door import conformed, guarded, hints_of
from workbench.api.parameters import REQUIRED, Parameter
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.core.signal_settings import SignalSettings
from workbench.engine.clips.dataset import SetupLike, Where, gather
from workbench.engine.recognition.recipe import Recipe, load_recipe
from workbench.project.model_file import Model
from workbench.project.result import Origin, Views


class Reading(TypedDict, total=False):
    """How recordings are read. Every job that reads any takes these."""

    setup: SetupLike
    channel: str | int | None
    rate_hz: float | None
    time_column: str | int | None
    unit: str | None
    encoding: str | None
    pa_per_fs: float | None
    log: str | Path | None
    dbc: str | Path | None
    log_offset: float | str | None
    rpm_from_sound: float | str | None
    rpm_at: list[tuple[float, float]] | None


class Picking(TypedDict, total=False):
    """Which of the data is used. Each is taken by the jobs that it suits."""

    where: Where
    label: str | None
    test_where: Where
    start_s: float | None
    end_s: float | None


_PUBLIC_NAMES = {"clips": "data", "clip": "recording"}
_READERS: dict[Any, Callable[[Any], Any]] = {Model: as_model, Recipe: load_recipe}


def public_name(parameter: Parameter) -> str:
    """What a user calls it, who may give more than clips."""
    return _PUBLIC_NAMES.get(parameter.name, parameter.name)


def reader_of(parameter: Parameter) -> Callable[[Any], Any] | None:
    """What turns a name or a path into one of its values, and leaves such a value as it is."""
    if read := parameter.details.get("read"):
        return lambda value: value if isinstance(value, parameter.kind) else guarded(read)(value)
    return guarded(read) if (read := _READERS.get(parameter.kind)) else None


def shared_names(parameters: Sequence[Parameter]) -> list[str]:
    """The keywords of `Picking` and `Reading` that come with a job's recordings."""
    names, data = {each.name for each in parameters}, [p for p in parameters if p.kind is Clip]
    if not data:
        return []
    shared = ["start_s", "end_s"] if data[0].count == 1 else []
    shared += ["where"]
    shared += ["label"] * any(each.kind is Recipe for each in parameters)
    shared += ["test_where"] * ("test" in names)
    return [name for name in (*shared, *Reading.__annotations__) if name not in names]


def public_signature(
    parameters: Sequence[Parameter], positional: Sequence[str] = ()
) -> inspect.Signature:
    """The job's own parameters, then those that jobs share."""
    of = inspect.Parameter
    own = [
        of(public_name(p), of.KEYWORD_ONLY if p.is_keyword else of.POSITIONAL_OR_KEYWORD).replace(
            default=p.default
        )
        for p in parameters
    ]
    shared = [
        of(name, of.POSITIONAL_OR_KEYWORD if name in positional else of.KEYWORD_ONLY, default=None)
        for name in shared_names(parameters)
    ]
    every = [*own, *shared, of("progress", of.KEYWORD_ONLY, default=SILENT)]
    return inspect.Signature(sorted(every, key=lambda each: each.kind))


def resolved(
    parameters: Sequence[Parameter], given: Mapping[str, Any], progress: Progress
) -> dict[str, Any]:
    """The job's arguments by their names, from all those of its public signature."""
    shared = {name: given[name] for name in shared_names(parameters) if given[name] is not None}
    hints = hints_of(Reading) | hints_of(Picking)
    shared = {name: conformed(name, value, hints[name]) for name, value in shared.items()}
    arguments, first = {}, next((p for p in parameters if p.kind is Clip), None)
    for each in parameters:
        value = given[public_name(each)]
        if each.kind is Clip:
            is_empty = isinstance(value, list | tuple | None) and not value
            if each.name == "test" and is_empty and shared.get("test_where") and first:
                value, is_empty = given[public_name(first)], False
            if not is_empty or each.default is REQUIRED:
                value = _clips(each, value, shared, progress)
        elif read := reader_of(each):
            value = each.each(value, read)
        arguments[each.name] = True if each.details.get("implied_by") in shared else value
    return arguments


def origin_of(analysis: Views | None = None, **arguments: Any) -> Origin:
    """What a result of these arguments rests on."""
    origin, data, settings, recipes = Origin(analysis), {}, {}, dict[str, Any]()
    for name, value in arguments.items():
        items = value if isinstance(value, list | tuple) else [value]
        if name == "clips" and isinstance(value, Mapping):
            items = [clip for clips in value.values() for clip in clips]
        if items and isinstance(items[0], Clip):
            data[name] = items
        elif items and isinstance(items[0], Recipe):
            recipes |= {each.name: each.to_dict() for each in items}
        elif isinstance(value, Model) and not origin.model:
            origin = replace(origin, recipe=value.recipe, model=value.name, training=value.training)
        else:
            settings[name] = _cited(value)
    if recipes:
        several = recipes | {"name": ", ".join(recipes)}
        origin = replace(origin, recipe=several if len(recipes) > 1 else recipes.popitem()[1])
    return replace(origin, data=data, settings=settings, arguments=arguments)


def _cited(value: Any) -> Any:
    """A model goes by its name. An outside path becomes a `Path`, of which reports show the end."""
    if type(value) is tuple or type(value) is list:
        return type(value)(map(_cited, value))
    if isinstance(value, str) and (Path(value).is_absolute() or value.startswith(("../", "..\\"))):
        return Path(value)
    return value.name if isinstance(value, Model) else value


def _clips(parameter: Parameter, data: Any, shared: Mapping[str, Any], progress: Progress) -> Any:
    if parameter.takes_mapping and isinstance(data, Mapping):
        return {name: _clips(parameter, each, shared, progress) for name, each in data.items()}
    reading = {name: shared[name] for name in Reading.__annotations__ if name in shared}
    if parameter.details.get("foreign"):
        for name in ("setup", *SignalSettings.__annotations__):
            reading.pop(name, None)
        shared = {name: shared[name] for name in ("start_s", "end_s") if name in shared}
        if parameter.count == 1:  # such as a noise to mix in, which is read as it is
            reading = {}
    where = shared.get("test_where" if parameter.name == "test" else "where", ())
    clips = gather(data, where, label=shared.get("label"), progress=progress, **reading)
    if parameter.count != 1:
        return clips
    part = {name: shared[name] for name in ("start_s", "end_s") if name in shared}
    part |= {"channel": str(shared["channel"])} if "channel" in shared else {}
    return replace(only_clip(clips, data), **part)
