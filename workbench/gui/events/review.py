"""What the project remembers of scans, and of the user's decisions on their events."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from workbench.core.clip import Clip
from workbench.core.fingerprint import fingerprint
from workbench.engine.scan.result import Scan
from workbench.gui.session import Session
from workbench.project.library import is_region

SAME_S = 0.2  # a region that starts this near an event, and ends about as near, is that event
REJECTED = "rejected events "
_EVENTS = "events "


@dataclass(frozen=True)
class Decision:
    """What has been said of a sound: the library's clip for it, or that it is no event."""

    stored: Clip | None = None
    rejected: bool = False

    @property
    def label(self) -> str:
        return self.stored.label if self.stored else ""

    @property
    def text(self) -> str:
        return f"Labelled {self.label}" if self.label else "Rejected" if self.rejected else ""


class Review:
    """Accepted events are labelled regions of the library. The rest is kept by the file's content,
    so it follows a file that moves and is dropped for one that changes."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def load(self, recording: Clip) -> Scan | None:
        """The recording's last scan."""
        content = self._session.blob(_EVENTS + self._key(recording.path))
        try:
            return msgspec.msgpack.decode(
                content or b"", type=Scan, dec_hook=lambda *_: recording.path
            )
        except msgspec.DecodeError:  # there is none, or another version wrote it
            return None

    def store(self, scan: Scan) -> None:
        content = msgspec.msgpack.encode(scan, enc_hook=lambda _: "")
        self._session.set_blob(_EVENTS + self._key(scan.clip.path), content)

    def decisions(self, clips: Sequence[Clip]) -> list[Decision]:
        """The decision on each clip."""
        library, paths = self._session.library, {clip.path for clip in clips}
        regions = {path: library.regions(path) for path in paths}
        rejected = {path: self._rejected(path) for path in paths}

        def decision(clip: Clip) -> Decision:
            start_s, others, times_s = _start_s(clip), regions[clip.path], rejected[clip.path]
            at = bisect_left(times_s, start_s - SAME_S)
            refused = at < len(times_s) and times_s[at] <= start_s + SAME_S
            if not is_region(clip):
                return Decision(library.recording_of(clip), refused)
            first = bisect_left(others, start_s - SAME_S, key=_start_s)
            near = others[first : bisect_right(others, start_s + SAME_S, key=_start_s)]
            gaps = {each: abs((each.end_s or 0) - (clip.end_s or 0)) for each in near}
            same = [each for each in near if gaps[each] <= 3 * SAME_S]
            return Decision(min(same, key=gaps.__getitem__, default=None), refused)

        return [decision(clip) for clip in clips]

    def accept(self, clips: Sequence[Clip], labels: Sequence[str]) -> bool:
        """Make each clip a labelled region, or rename the one that it already is."""
        add, swap = [], []
        for clip, label, decision in zip(clips, labels, self.decisions(clips), strict=True):
            if decision.stored:
                swap.append((decision.stored, replace(decision.stored, label=label)))
            else:
                # The library has the calibration and the group as they are now.
                holder = self._session.library.recording_of(clip) or clip
                region = replace(holder, start_s=clip.start_s, end_s=clip.end_s)
                add.append(replace(region, label=label, channel=clip.channel))
        return self._session.edit("Accept Event", add=add, swap=swap)

    def reject(self, clips: Sequence[Clip]) -> None:
        """Mark the clips as no events, and take those that were accepted out of the library."""
        session = self._session
        stored = [each.stored for each in self.decisions(clips) if each.stored]
        with session.undo_step("Reject Event"):
            if regions := list(filter(is_region, stored)):
                session.remove_clips(regions)
            for path in {clip.path for clip in clips}:
                times_s = {*self._rejected(path), *(_start_s(c) for c in clips if c.path == path)}
                session.set_document(REJECTED + self._key(path), sorted(times_s), "Reject Event")

    def _rejected(self, path: Path) -> list[float]:
        return self._session.document(REJECTED + self._key(path), [], list[float])

    def _key(self, path: Path) -> str:
        if (facts := self._session.facts.get(path)) and facts.fingerprint:
            return facts.fingerprint
        try:
            return fingerprint(path)
        except OSError:
            return "missing"


def _start_s(clip: Clip) -> float:
    """A whole take sorts before every region, and is never taken for one."""
    return (clip.start_s or 0.0) if is_region(clip) else -1.0
