"""What the project remembers of scans, and of the user's decisions on their events."""

from collections.abc import Sequence
from copy import copy
from dataclasses import fields, make_dataclass, replace
from functools import partial
from pathlib import Path

import msgspec

from workbench.core.clip import Clip
from workbench.core.fingerprint import fingerprint
from workbench.engine.scan.result import Scan
from workbench.engine.scan.review import Decision, Reviewed, start_s
from workbench.gui.state.session import Session
from workbench.project.library import is_region
from workbench.project.store import read_as

REJECTED = "rejected events "
_EVENTS = "events "
_KEPT = [each for each in fields(Scan) if each.name != "origin"]
_Stored = make_dataclass("_Stored", [(each.name, each.type, copy(each)) for each in _KEPT])


class Review:
    """Accepted events are labelled regions of the library. The rest is kept by the file's content,
    so it follows a file that moves and is dropped for one that changes."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def load(self, recording: Clip) -> Scan | None:
        """The recording's last scan, unless that was under another set-up."""
        content = self._session.blob(_EVENTS + self._key(recording.path))
        try:
            stored: object = msgspec.msgpack.decode(
                content or b"", type=_Stored, dec_hook=lambda *_: recording.path
            )
        except msgspec.DecodeError:  # there is none, or another version wrote it
            return None
        scan = Scan(**vars(stored))
        if scan.clip.signals or recording.signals:  # no path is stored, so neither is the log's
            said = partial(replace, signals=recording.signals)
            events = tuple(replace(each, clip=said(each.clip)) for each in scan.events)
            scan = replace(scan, clip=said(scan.clip), events=events)
        then, now = (read_as(replace(clip, channel="")) for clip in (scan.clip, recording))
        return scan if then == now else None

    def store(self, scan: Scan) -> None:
        kept = {each.name: getattr(scan, each.name) for each in _KEPT}
        content = msgspec.msgpack.encode(kept, enc_hook=lambda _: "")
        self._session.set_document(_EVENTS + self._key(scan.clip.path), content)

    def of(self, path: Path) -> Reviewed:
        """The decisions on one recording."""
        return Reviewed(tuple(self._session.library.regions(path)), self._rejected(path))

    def for_report(self, recordings: Sequence[Clip]) -> dict[Path, Reviewed]:
        """The decisions on those recordings that have any, with the scans that were reviewed."""
        found = ((clip, self.of(clip.path)) for clip in recordings)
        return {
            clip.path: replace(each, scan=self.load(clip))
            for clip, each in found
            if each.regions or each.rejected_s
        }

    def decisions(self, clips: Sequence[Clip]) -> list[Decision]:
        """The decision on each clip."""
        reviewed = {path: self.of(path) for path in {clip.path for clip in clips}}

        def decision(clip: Clip) -> Decision:
            found = reviewed[clip.path].decision(clip)
            if is_region(clip):
                return found
            return replace(found, stored=self._session.library.recording_of(clip))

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
                times_s = {*self._rejected(path), *(start_s(c) for c in clips if c.path == path)}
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
