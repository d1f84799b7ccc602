"""Taking the user's folders out of text that others will read."""

import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from workbench.core.clip import Clip

# Control characters, and the stand-ins for a file name's undecodable bytes: XML holds neither.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def hider(paths: Iterable[str]) -> Callable[[str], str]:
    """A function that cuts these files' folders from a text, but for what tells files apart.

    Any other path under those folders, the home folder or the current one loses that part too.
    """
    files = {os.path.normpath(path) for path in paths}
    whole = dict(zip(files, map(os.path.abspath, files), strict=True))
    depths = _depths(set(whole.values()))
    kept: dict[str, int] = defaultdict(int)
    for path in filter(_is_private, files):
        parent = os.path.split(path)[0]
        kept[parent] = max(kept[parent], depths[whole[path]] - 1)
    cuts = {Path(folder): _last_names(Path(folder), count) for folder, count in kept.items()}
    for folder in [*cuts, Path.home(), Path.cwd()]:
        for each in (folder, *folder.parents):
            cuts.setdefault(each, "")
    spelled = {
        os.path.normcase(folder).rstrip(os.sep): (cut, folder.name)
        for folder, cut in cuts.items()
        if folder.name or folder.drive.startswith("\\")  # or a server's share
    }
    longest_first = "|".join(map(_any_spelling, sorted(spelled, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(rf"(?<![\w/\\.<])({longest_first})(?:[/\\](?=[^\s,;])|([/\\]|(?![\w-])))")

    def shortened(found: re.Match[str]) -> str:
        cut, name = spelled.get(os.path.normcase(found[1]), ("", ""))
        return cut if found[2] is None else name

    def hide(text: str) -> str:
        if "/" in text or "\\" in text:
            text = pattern.sub(shortened, text)
        return _UNWRITABLE.sub("\ufffd", text.replace("\r\n", "\n"))

    return hide


def _any_spelling(folder: str) -> str:
    """A pattern. Windows takes either slash, and either case."""
    if os.sep == "/":
        return re.escape(folder)
    return "(?i:" + r"[/\\]".join(map(re.escape, folder.split("\\"))) + ")"


def _is_private(path: str) -> bool:
    # On Windows a path without a drive, as in a project from Linux, does not count as absolute.
    return bool(Path(path).root) or path.startswith("..")


def _last_names(folder: Path, count: int) -> str:
    inside = folder.relative_to(Path.home()) if folder.is_relative_to(Path.home()) else folder
    names = [name for name in inside.parts if name not in (inside.anchor, "..")]
    return "".join(f"{name}/" for name in names[max(len(names) - count, 0) :])


def _depths(files: set[str]) -> dict[str, int]:
    """How many of its last parts tell each file from the others."""
    parts = {file: tuple(file.split(os.sep)) for file in files}  # noqa: PTH206
    depths: dict[str, int] = {}
    for depth in itertools.count(1):
        counts = Counter(each[-depth:] for each in parts.values())
        depths |= {file: depth for file, each in parts.items() if counts[each[-depth:]] == 1}
        parts = {file: each for file, each in parts.items() if file not in depths}
        if not parts:
            break
    return depths


def reworded(value: Any, change: Callable[[str], str]) -> Any:
    """A figure, a table or a part of one, with `change` applied to all the text that it shows."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return tuple([reworded(each, change) for each in value])
    if is_dataclass(value) and not isinstance(value, Clip | type):
        parts = {each.name: reworded(getattr(value, each.name), change) for each in fields(value)}
        return replace(value, **parts)
    return value
