"""Choosing what to overlay."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from workbench.engine.spectra.groups import Groups, grouped
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.plain import plain_tip

AUTOMATIC, RECORDINGS = "", "file"
MOST_SEPARATE = 12  # more chosen recordings than this are averaged by class
_NAMES = {"label": "Classes", "condition": "Conditions", "group": "Groups", "fold": "Folds"}
_LISTED_ROWS = 8


def overlay_choice(session: Session) -> forms.Choice:
    """A choice of what each curve stands for."""

    def options() -> dict[str, str]:
        columns = {_NAMES.get(column, column): column for column in session.columns()}
        return {"Automatic": AUTOMATIC, "Chosen recordings": RECORDINGS} | columns

    return forms.LibraryChoice(session, options)


def chosen_groups(session: Session, by: str) -> Groups:
    """The clips behind each curve. Two or more chosen rows narrow any overlay to themselves.

    Left to itself, it shows a few chosen recordings, or else the classes beside a single one.
    """
    chosen = session.readable([*session.selection, *filter(None, [session.region])])
    library = session.readable(session.clips)
    if by == RECORDINGS:
        return grouped(chosen or library[:MOST_SEPARATE], RECORDINGS)
    pool = chosen if len(session.selection) > 1 else library
    if by != AUTOMATIC:
        return grouped(pool, by)
    if 1 < len(chosen) <= MOST_SEPARATE:
        return grouped(chosen, RECORDINGS)
    if labelled := [clip for clip in pool if clip.label]:
        alone = chosen if len(chosen) == 1 and len(labelled) > 1 else []
        return grouped(labelled, "label") | grouped(alone, RECORDINGS)
    if len(chosen) > MOST_SEPARATE:
        return {"Chosen recordings": chosen}
    return grouped(chosen or library[:MOST_SEPARATE], RECORDINGS)


class CurveList(QListWidget):
    """The curves, each with a box that shows or hides it."""

    changed = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.hidden: set[str] = set()
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.itemChanged.connect(self._ticked)

    def set_names(self, names: Sequence[str]) -> None:
        """List these curves. Those that were hidden stay so, unless that would hide them all."""
        if self.hidden.issuperset(names):
            self.hidden.clear()
        with QSignalBlocker(self):
            self.clear()
            for name in names:
                item = QListWidgetItem(name, self)
                item.setToolTip(plain_tip(name))
                item.setCheckState(
                    Qt.CheckState.Unchecked if name in self.hidden else Qt.CheckState.Checked
                )
        self.setFixedHeight(
            max(self.sizeHintForRow(0), 12) * min(max(len(names), 2), _LISTED_ROWS) + 6
        )

    def _ticked(self, item: QListWidgetItem) -> None:
        self.hidden.discard(item.text())
        if item.checkState() == Qt.CheckState.Unchecked:
            self.hidden.add(item.text())
        self.changed.emit()
