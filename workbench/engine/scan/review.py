"""The user's decisions on a recording's events, and the scan as they leave it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.core.clip import Clip
from workbench.engine.scan.result import SPEECH, Event, Scan
from workbench.project.library import is_region

SAME_S = 0.2  # a region that starts this near an event, and ends about as near, is that event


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


@dataclass(frozen=True)
class Reviewed:
    """One recording's regions and the starts of its rejected events, both in order of time."""

    regions: Sequence[Clip] = ()
    rejected_s: Sequence[float] = ()
    scan: Scan | None = None  # the last one, on which the decisions were made

    def decision(self, clip: Clip) -> Decision:
        """The decision on a part of the recording."""
        at_s, times_s = start_s(clip), self.rejected_s
        at = bisect_left(times_s, at_s - SAME_S)
        refused = at < len(times_s) and times_s[at] <= at_s + SAME_S
        first = bisect_left(self.regions, at_s - SAME_S, key=start_s)
        near = self.regions[first : bisect_right(self.regions, at_s + SAME_S, key=start_s)]
        gaps = {each: abs((each.end_s or 0) - (clip.end_s or 0)) for each in near}
        same = [each for each in near if gaps[each] <= 3 * SAME_S]
        return Decision(min(same, key=gaps.__getitem__, default=None), refused)

    def applied(self, scan: Scan) -> Scan:
        """The scan without its rejected events, and with the user's names for the rest."""
        events, talk, labelled = [], list(scan.rejected_speech), 0
        for event in scan.events:
            decision = self.decision(event.clip)
            labelled += bool(decision.label)
            if decision.label or not decision.rejected:
                events.append(_labelled(event, decision.label))
            elif event.kind == SPEECH:
                talk.append(event)
        rejected = len(scan.events) - len(events)
        scan = replace(scan, events=tuple(events), rejected_speech=tuple(talk))
        return replace(scan, labelled=labelled, rejected=rejected)


def _labelled(event: Event, label: str) -> Event:
    """The label “speech” makes an event speech, and any other makes it a noise."""
    unnamed = replace(event, label=None, best=None, probability=None, ignored=False)
    if label.casefold() == SPEECH:
        return replace(unnamed, kind=SPEECH, group=None)
    return event if label in ("", event.label) else replace(unnamed, label=label, kind="noise")


def start_s(clip: Clip) -> float:
    """A whole take sorts before every region, and is never taken for one."""
    return (clip.start_s or 0.0) if is_region(clip) else -1.0
