"""The user's decisions on faults, as steps of Undo that the project keeps."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from workbench.core.clip import Clip
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.result import Fault, Occurrence
from workbench.engine.scan.review import Reviewed
from workbench.gui.pages.events.review import Review as EventReview
from workbench.gui.state.session import Session

DOCUMENT = "fault review"


class Reviewer:
    """A fault's name is also the label of its events in the library, where a model learns it."""

    def __init__(self, session: Session) -> None:
        self._session, self._events = session, EventReview(session)

    def review(self) -> Review:
        review: Review = self._session.document(DOCUMENT, Review(), Review)
        return review

    def of_events(self, drives: Iterable[Clip]) -> dict[Path, Reviewed]:
        """What was labelled or rejected in each drive, here or in Inspect."""
        return {clip.path: self._events.of(clip.path) for clip in drives}

    def rename(self, fault: Fault, name: str) -> None:
        name = self._session.class_for(name)
        self._change("Name Fault", self.review().renamed(fault, name), fault.occurrences, name)

    def merge(self, faults: Sequence[Fault]) -> None:
        review = self.review().merged(faults)
        name = review.decided[-1].name
        events = [each for fault in faults for each in fault.occurrences] if name else []
        self._change("Merge Faults", review, events, name)

    def split(self, fault: Fault, away: Sequence[Occurrence]) -> None:
        review = self.review().split(fault, away)
        self._change("Split Fault", review, away if fault.named_by == "user" else ())

    def set_apart(self, faults: Sequence[Fault], is_apart: bool) -> None:
        review = self.review()
        for fault in faults:
            review = review.dismissed(fault) if is_apart else review.restored(fault)
        self._change("Dismiss Fault" if is_apart else "Restore Fault", review)

    def rate(self, fault: Fault, rating: int | None) -> None:
        self._change("Rate Fault", self.review().rated(fault, rating))

    def _change(
        self, text: str, review: Review, events: Sequence[Occurrence] = (), label: str = ""
    ) -> None:
        """Store the review, and give the events this label or take theirs away."""
        session = self._session
        clips = [
            each.event.clip for each in events if session.library.first_of(each.drive.clip.path)
        ]
        with session.undo_step(text):
            if not session.set_document(DOCUMENT, review.to_json(), text) or not clips:
                return
            if label:
                self._events.accept(clips, [label] * len(clips))
                self._unlabel_drives(clips)
            else:
                session.remove_clips(d.stored for d in self._events.decisions(clips) if d.stored)

    def _unlabel_drives(self, events: Sequence[Clip]) -> None:
        """A drive with its folder's name as a label would be learned as one more class."""
        drives = {self._session.library.recording_of(each) for each in events}
        if named := [each for each in drives if each and each.label == each.path.parent.name]:
            self._session.edit_clips(named, "Name Fault", label="")
