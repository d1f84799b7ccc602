"""Putting a take into the project, also one that a crash kept from getting there."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from workbench.audio.formats.markers import Marker, read_markers
from workbench.core.clip import Clip
from workbench.core.setup import Setup
from workbench.gui.state.session import Session

DOCUMENT = "record/unfinished"
_GROWING_S = 2.0  # a file written this lately is still being recorded, in another window


def note_take(session: Session, take: tuple[Path, Setup | None] | None) -> None:
    """Say which file is being recorded and with which set-up, or that none is."""
    session.set_document(DOCUMENT, take and [str(take[0]), msgspec.to_builtins(take[1])])


def add_take(session: Session, clip: Clip, markers: Sequence[Marker]) -> bool:
    """Add a take, with its markers as regions, and make it the current recording."""
    regions = [each.as_region(clip) for each in markers]
    if not session.add_clips([clip, *regions], "Add Take"):
        return False
    note_take(session, None)
    session.set_current_clip(clip)
    return True


def recover_take(session: Session) -> None:
    """Add the take that was being recorded when the program last ended, if there was one."""
    if noted := session.document(DOCUMENT, None, tuple[str, Setup | None] | None):
        clip = Clip(Path(noted[0]), setup=noted[1])
        with suppress(OSError, ValueError):  # its drive may come back
            is_over = abs(time.time() - clip.path.stat().st_mtime) > _GROWING_S
            if is_over and add_take(session, clip, read_markers(clip.path)):
                text = f"{clip.name} was being recorded when the program ended, and has been added."
                session.notify(text, "warning")
