"""Keeping a result in a project, and opening it again."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from workbench import api
from workbench.api.analysis import Analysis, stamped
from workbench.api.door import hints_of
from workbench.api.inputs import origin_of
from workbench.api.stored import key_of, packed, split, unpacked
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import listed
from workbench.engine.clips.dataset import is_project
from workbench.engine.recognition.recipe import Recipe
from workbench.project.kept import (
    CONTENT,
    Kept,
    Readings,
    by_name,
    file_key,
    kept_results,
    with_fingerprints,
)
from workbench.project.result import Origin, Result
from workbench.project.store import Store


def _hints(analysis: Analysis) -> list[Any]:
    return [hint for name, hint in hints_of(analysis.job).items() if name != "progress"]


def usual_name(origin: Origin) -> str:
    """What a result is called until the user names it: what sets it apart from others."""
    given = origin.arguments
    parts = [origin.model or origin.recipe.get("name", "")]
    if isinstance(recipe := given.get("recipe"), Recipe):
        parts = [recipe.title]
    if not origin.recipe or origin.model:
        files = [Path(each).name for each in given.get("systems", ()) if isinstance(each, Path)]
        parts.insert(0, listed(files or [clip.name for clip in origin.clips], 2))
    parts.insert(0, given["grid"].title if "grid" in given else "")
    parts += ["separate test"] * bool(given.get("test"))
    for each in cast(Analysis, origin.analysis).parameters if origin.analysis else ():
        value = given.get(each.name)
        if each.help and isinstance(value, str | int | float) and value != each.default:
            words = " ".join(each.words)
            switch = words if value else f"no {words}"
            parts.append(switch if each.kind is bool else f"{words} {value} {each.unit}".strip())
    kind = cast(Analysis, origin.analysis).name if origin.analysis else "result"
    return ", ".join(filter(None, parts)) or kind.replace("_", " ").capitalize()


def pack_result(
    result: Result, about: Kept, project: Path, files: Readings, progress: Progress = SILENT
) -> tuple[Kept, bytes]:
    """The description, with its key and the files that the result rests on, and the archive."""
    origin = result.origin
    files = with_fingerprints(files, dict.fromkeys(clip.path for clip in origin.clips))
    hints = _hints(cast(Analysis, origin.analysis))
    content = packed((result, origin.arguments), hints, project, files)
    keys = tuple(map(file_key, files.values()))
    return replace(about, key=key_of("result", content), files=keys), content


def open_result(project: Path, about: Kept, progress: Progress = SILENT) -> Result:
    """A kept result, with its origin. Raises InputError if this version cannot read it."""
    what = f"the result {about.name!r}"
    if about.analysis not in api.ANALYSES:
        raise InputError(f"{project}: {what} is damaged, or from another version. Make it again.")
    analysis = api.load(about.analysis)
    with Store(project) as store:
        result, arguments = unpacked(store, CONTENT + about.key, _hints(analysis), what)
    return stamped(result, replace(origin_of(analysis, **arguments), version=about.version))


def named_result(name: Any) -> tuple[str, Result] | None:
    """The result that `PROJECT.nwp#NAME` names, after its name. None for any other value."""
    if isinstance(name, str | Path) and is_project(Path(name)):
        name = f"{name}#NAME"  # which brings the list of its names
    if (parts := split(name)) is None:
        return None
    with Store(parts[0]) as store:
        every = by_name(kept_results(store))
    for known_as, about in every.items():
        if parts[1] in (known_as, about.key, f"{about.analysis}/{about.name}"):
            return about.name, open_result(store.path, about)
    names = listed(list(map(repr, every))) or "none"
    raise InputError(f"{parts[0]}: keeps no result {parts[1]!r}. It has: {names}.")
