"""The edits that the project keeps for the figures of its pages."""

from PySide6.QtCore import QObject, Signal

from workbench.drawing.editing.edits import HOUSE_STYLE, NO_EDITS, Edits
from workbench.drawing.editing.names import figure_name
from workbench.drawing.spec import Figure
from workbench.gui.state.session import Session

_EDITS = "figures/edits/"


class KeptEdits(QObject):
    """Reads each figure's once, since a page may show a figure anew many times a second."""

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._read: dict[str, Edits | None] = {}
        session.read_anew.connect(self._forget)
        session.project_loaded.connect(self.changed)
        session.document_changed.connect(self._follow)

    def of(self, figure: Figure) -> Edits:
        """The figure's own, or else the project's house style."""
        own = self._stored(_document(figure))
        return own or figure.edits or self.house

    @property
    def house(self) -> Edits:
        return self._stored(HOUSE_STYLE) or NO_EDITS

    def keep(self, figure: Figure, edits: Edits) -> None:
        """Store them, as one step of Undo."""
        self._session.set_document(_document(figure), edits.to_dict(), "Edit Figure")

    def _stored(self, name: str) -> Edits | None:
        if name not in self._read:
            self._read[name] = self._session.document(name, None, Edits)
        return self._read[name]

    def _forget(self) -> None:
        self._read.clear()

    def _follow(self, name: str) -> None:
        if name in self._read:
            del self._read[name]
            self.changed.emit()


def set_house_style(session: Session, style: Edits) -> bool:
    """Give every figure of the project this style, under its own edits. It is one step of Undo."""
    old, step = session.document(HOUSE_STYLE, NO_EDITS, Edits), "Set House Style"
    with session.undo_step(step):
        if not session.set_document(HOUSE_STYLE, style.to_dict() or None, step):
            return False
        for name in session.store.names(_EDITS):
            own = session.document(name, NO_EDITS, Edits)
            session.set_document(name, own.restyled(old, style).to_dict(), step)
    return True


def _document(figure: Figure) -> str:
    return _EDITS + figure_name(figure)
