"""What the user has decided about faults. It names events, so it outlasts a new search."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import msgspec

from workbench.core.errors import InputError
from workbench.engine.faults.result import Fault, Kind, Mark, Occurrence

RATINGS = range(1, 11)
RATING_SCALE = "From 1, intolerable, to 10, not noticed, as vehicles are rated (SAE J1060)"


class Decided(msgspec.Struct, frozen=True, omit_defaults=True):
    """Events that belong together, and what was said of them."""

    marks: tuple[Mark, ...]
    name: str = ""
    rating: Annotated[int, msgspec.Meta(ge=RATINGS[0], le=RATINGS[-1])] | None = None
    kind: Kind = "fault"


class Review(msgspec.Struct, frozen=True, omit_defaults=True):
    """The decisions, oldest first. Each change gives a new review, so undo is the one before.

    Changes take faults as they now stand, with the review so far applied.
    """

    decided: tuple[Decided, ...] = ()

    def merged(self, faults: Sequence[Fault]) -> "Review":
        """With these as one fault, which keeps the first name and the worst rating given."""
        said = [_said(each) for each in faults]
        marks = tuple(mark for each in said for mark in each.marks)
        name = next((each.name for each in said if each.name), "")
        rating = min((each.rating for each in said if each.rating), default=None)
        return self._with(Decided(marks, name, rating))

    def split(self, fault: Fault, away: Iterable[Occurrence]) -> "Review":
        """With some of a group's events as a fault of their own."""
        moved = dict.fromkeys(each.mark for each in away)
        kept = tuple(each.mark for each in fault.occurrences if each.mark not in moved)
        if not moved or (not kept and fault.kind == "fault"):
            raise InputError(f"Choose some of the events of {fault.name}, but not all.")
        rest = [_said(fault, marks=kept)] if kept and fault.kind != "stray" else []
        return self._with(*rest, Decided(tuple(moved)))

    def renamed(self, fault: Fault, name: str) -> "Review":
        """An empty name brings back the automatic one."""
        return self._with(_said(fault, name=name.strip()))

    def dismissed(self, fault: Fault) -> "Review":
        """With the fault set apart, as `ignored`."""
        return self._with(_said(fault, kind="ignored"))

    def restored(self, fault: Fault) -> "Review":
        """With a group that was set apart as a fault."""
        return self._with(_said(fault, kind="fault"))

    def rated(self, fault: Fault, rating: int | None) -> "Review":
        if rating is not None and rating not in RATINGS:
            raise InputError(f"A rating cannot be {rating!r}. Give a whole number from 1 to 10.")
        return self._with(_said(fault, rating=rating and int(rating)))

    def to_json(self) -> Any:
        return msgspec.to_builtins(self)

    @classmethod
    def from_json(cls, stored: Any) -> "Review":
        try:
            return msgspec.convert(stored, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"The review of the faults is damaged: {error}.") from error

    def _with(self, *new: Decided) -> "Review":
        taken = {mark for each in new for mark in each.marks}
        older = (
            msgspec.structs.replace(each, marks=tuple(m for m in each.marks if m not in taken))
            for each in self.decided
        )
        return Review((*(each for each in older if each.marks), *new))


def _said(fault: Fault, **changes: Any) -> Decided:
    name = fault.name if fault.named_by == "user" else ""
    marks = tuple(each.mark for each in fault.occurrences)
    return msgspec.structs.replace(Decided(marks, name, fault.rating, fault.kind), **changes)
