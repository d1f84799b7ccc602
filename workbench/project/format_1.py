"""What must change for a project of format 1 to mean what it meant.

In format 1 a file's own rate won over the user's, and every channel counted as sound.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.project.library import Change, Library

if TYPE_CHECKING:
    from workbench.project.store import FileFacts

_MAY_LACK_A_RATE = {".csv", ".tsv", ".txt", ".asc", ".dat", ".mat", ".tdms"}
_SCANS, _MODELS, _VERDICTS = "events ", "models", "verdicts/"
_CHECK_AGAIN = "It passed on its loudest channel alone, which may be no sensor. Check it again."
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError)  # reported by whatever reads it next


def overruled(clip: Clip, facts: FileFacts | None = None) -> bool:
    """Whether the clip has a rate that went unused, because its file states one."""
    if clip.rate_hz is None:
        return False
    if Path(clip.path.name.lower().removesuffix(".gz")).suffix not in _MAY_LACK_A_RATE:
        return True
    if facts and facts.rate_hz and facts.read_as == f"{clip.channel}@{clip.rate_hz}":
        return facts.rate_hz != clip.rate_hz
    from workbench.audio.formats import open_recording

    try:
        open_recording(clip.path, None, clip.channel).close()
    except InputError:
        return False
    return True


def clip_changes(library: Library, facts: Mapping[Path, FileFacts]) -> Change:
    """The change that takes away the rates that went unused."""
    old = {n: clip for n, clip in library.rows.items() if overruled(clip, facts.get(clip.path))}
    edited = {number: replace(clip, rate_hz=None) for number, clip in old.items()}
    return library.change((), edited, (), 0)


def item_changes(
    before: Library,
    after: Library,
    facts: Mapping[Path, FileFacts],
    names: list[str],
    read: Callable[[str], bytes | None],
    locate: Callable[[str, str], Path],
) -> dict[str, bytes | None]:
    """New contents for stored items, or None for those that go.

    Any file of several channels may hold a tacho. Its scan goes, though not the decisions on its
    events; a model trained on it is out of date; and its PASS is in need of review.
    """
    mono = {_SCANS + each.fingerprint for each in facts.values() if each.channels == 1}
    items: dict[str, bytes | None] = {
        name: None for name in names if name.startswith(_SCANS) and name not in mono
    }
    is_doubtful = any(
        clip.path in facts and facts[clip.path].channels > 1 and not clip.channel
        for clip in after.labelled or after.recordings
    )
    with suppress(*_DAMAGE):
        index = json.loads(read(_MODELS) or b"")
        for name, stamp in index["stamps"].items():
            if stamp == before.stamp:
                index["stamps"][name] = -1 if is_doubtful else after.stamp
        items[_MODELS] = json.dumps(index).encode()
    for name in (name for name in names if name.startswith(_VERDICTS)):
        with suppress(*_DAMAGE):
            verdicts = json.loads(read(name) or b"")
            for each in verdicts:
                known = facts.get(locate(*each["clip"]["path"]))
                has_several = known.channels > 1 if known else is_doubtful
                is_decided = each["by_ear"] or each["clip"]["channel"]
                if each["verdict"] == "PASS" and has_several and not is_decided:
                    each |= {"verdict": "REVIEW", "reason": _CHECK_AGAIN}
            items[name] = json.dumps(verdicts).encode()
    return items
