"""Which of the library's recordings a model is to judge."""

from collections.abc import Sequence

from workbench.core.clip import Clip
from workbench.gui.state.session import Session

NEW, SELECTED, ALL = "Not trained on", "Selected recordings", "All recordings"


def chosen_takes(session: Session, choice: str) -> Sequence[Clip]:
    """The recordings that one of the choices above stands for, under the current model."""
    if choice == NEW and session.model:
        learned = {each.clip.path for each in session.model.trained_on}
        return [clip for clip in session.recordings if clip.path not in learned]
    return session.selection if choice == SELECTED else session.recordings
