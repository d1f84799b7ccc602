"""The project's procedures, each with the folder in which its tests are filed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.engine.rig.filing import in_file_names
from workbench.engine.rig.procedure import Procedure, checked_procedure
from workbench.gui.state.microphone import recordings_folder
from workbench.gui.state.session import Session

DOCUMENT = "rig procedures"


@dataclass(frozen=True)
class Kept:
    procedure: Procedure
    folder: Path | None = None  # fixed at the first test, so that Save As does not move it

    def place(self, session: Session) -> Path:
        """Where its tests go."""
        name = f"{in_file_names(self.procedure.name)}-tests"
        return self.folder or recordings_folder(session.store.path) / name


class _Stored(msgspec.Struct):
    """Paths are as `Store.place` gives them, so that they move with the project."""

    procedure: dict[str, Any]
    empty_rig: tuple[str, str] | None = None
    folder: tuple[str, str] | None = None


def kept_procedures(session: Session) -> dict[str, Kept]:
    """By name. A damaged one is reported and left out."""
    found, locate = {}, session.store.locate
    for each in session.document(DOCUMENT, [], list[_Stored]):
        try:
            procedure = checked_procedure(each.procedure, "A procedure in the project")
        except InputError as error:
            session.notify(str(error), "error")
            continue
        procedure = replace(procedure, empty_rig=each.empty_rig and str(locate(*each.empty_rig)))
        found[procedure.name] = Kept(procedure, each.folder and locate(*each.folder))
    return found


def keep_procedure(session: Session, name: str, new: Kept | None, undo: str = "") -> bool:
    """Put `new` in the place of the procedure of this name, or add it, or with None remove one."""
    session.attempt(session.catch_up)
    changed = kept_procedures(session) | {name: new}
    stored = [_stored(session, each) for each in changed.values() if each]
    return session.set_document(DOCUMENT, stored, undo)


def _stored(session: Session, kept: Kept) -> dict[str, Any]:
    procedure, place = kept.procedure, session.store.place
    return {
        "procedure": msgspec.to_builtins(replace(procedure, empty_rig=None)),
        "empty_rig": place(Path(procedure.empty_rig)) if procedure.empty_rig else None,
        "folder": kept.folder and place(kept.folder),
    }
