"""The library's rows as a flat Qt model, and how a row is drawn.

A tree view asks its model about every open row, which takes too long for 100,000 of them. So
groups are heading rows in a table, which asks only about those on the screen.
"""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from workbench.audio.formats.markers import MARK
from workbench.core.clip import Clip
from workbench.core.units import reference
from workbench.core.wording import counted
from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.state.arrangement import calibrated_sensors, duration_s, flags
from workbench.gui.state.session import Session
from workbench.gui.widgets.plain import plain_tip
from workbench.project.library import is_region
from workbench.project.store import FileFacts

Index = QModelIndex | QPersistentModelIndex

ICON_SIZE = 16
NOT_CALIBRATED = "Not calibrated (dBFS)"
FLAG_ICONS = {
    "calibrated": ("gauge", Role.GOOD),
    "partly calibrated": ("gauge-low", Role.WARNING),
    "clipped": ("square-wave", Role.WARNING),
    "silent": ("volume-off", Role.WARNING),
    "gaps": ("dots-horizontal", Role.WARNING),
    "no rate": ("help-circle-outline", Role.WARNING),
    "missing": ("link-variant-off", Role.BAD),
    "unreadable": ("alert-circle-outline", Role.BAD),
}
_DESCRIBED = ("label", "condition", "group")


class Rows(QAbstractListModel):
    """Each row is a group's name or the number of a clip.

    A drive's many regions lie folded under it. A group of nothing else starts closed.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.library = session.library  # the one that the rows were made from
        self.group_by = ""
        self.groups: dict[str, list[int]] = {}
        self.folds: dict[int, list[int]] = {}
        self.folded: set[int] = set()  # the regions in `folds`
        self.is_open: dict[str | int, bool] = {}  # the groups and recordings that the user has set
        self.closed: set[str] = set()
        self.rows: list[str | int] = []

    def rebuild(self) -> bool:
        """Make the rows from the groups and the folds. Returns whether they differ from before."""
        rows: list[str | int] = []
        self.folded, self.closed = {n for regions in self.folds.values() for n in regions}, set()
        for name, members in self.groups.items():
            loose = [n for n in members if n not in self.folded] if self.folds else members
            if self.group_by:
                rows.append(name)
                if not self.is_open.get(name, bool(loose)):
                    self.closed.add(name)
                    continue
            for number in loose or members:
                rows.append(number)
                if self.is_open.get(number):
                    rows.extend(self.folds.get(number, ()))
        if rows == self.rows:
            return False
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()
        return True

    def clip(self, row: int) -> Clip | None:
        """The clip in a row, or None for a heading."""
        entry = self.rows[row] if 0 <= row < len(self.rows) else ""
        return None if isinstance(entry, str) else self.library.rows[entry]

    def numbers_in(self, spans: list[tuple[int, int]]) -> list[int]:
        """The clips in (first, last) rows. A heading that is closed, or alone, gives its group."""
        numbers: list[int] = []
        for first, last in spans:
            for entry in self.rows[first : last + 1]:
                if not isinstance(entry, str):
                    numbers.append(entry)
                elif entry in self.closed or first == last:
                    numbers.extend(self.groups[entry])
        return list(dict.fromkeys(numbers)) if len(spans) > 1 or self.folds else numbers

    def heading(self, name: str) -> str:
        """What a group is called."""
        return name or ("Unlabelled" if self.group_by == "label" else f"No {self.group_by}")

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        clip = self.clip(index.row())
        if role == Qt.ItemDataRole.DisplayRole:
            return clip.name if clip else self.heading(str(self.rows[index.row()]))
        if role == Qt.ItemDataRole.ToolTipRole and clip:
            return plain_tip(describe(clip, self.session.facts.get(clip.path)))
        return None


def describe(clip: Clip, facts: FileFacts | None) -> str:
    """All that is known of a clip, a line for each thing."""
    said = {name.title(): getattr(clip, name) for name in (*_DESCRIBED, "fold", "channel")}
    lines = [str(clip.path), *(f"{k}: {v}" for k, v in (said | clip.extra).items() if v)]
    if clip.setup:
        lines.append(f"Set-up: {clip.setup.name or 'unnamed'}")
    if is_region(clip):
        lines.insert(1, f"Region of {clip.name}")
    if facts is None:
        return "\n".join([*lines, "Not read yet"])
    if facts.rate_hz:
        channels = counted(facts.channels, "channel")
        lines.append(f"{clock(facts.duration_s)}, {facts.rate_hz:g} Hz, {channels}")
    lines += [calibration_text(clip, facts), facts.problem, facts.note]
    lines += [
        "Clipped: its crests are cut off" if facts.clipped else "",
        "Silent" if facts.silent else "",
        "Gaps: samples were lost or marked invalid" if facts.gaps else "",
    ]
    return "\n".join(filter(None, lines))


def calibration_text(clip: Clip, facts: FileFacts | None) -> str:
    """Whether a clip is calibrated, and by what."""
    done, sensors = calibrated_sensors(clip, facts)
    if done < sensors:
        is_volts = facts and reference(facts.unit).is_voltage
        none = "Not calibrated (volts)" if is_volts else NOT_CALIBRATED
        return f"{done} of {sensors} sensors calibrated" if done else none
    if len(clip.sensors) == 1 and (sensors == 1 or not clip.sensors[0].channel):
        only = clip.sensors[0]
        return f"Calibrated: {only.per_fs:.4g} {only.unit}/{only.per or 'FS'}"
    if clip.sensors:
        return "Calibrated by channel"
    if clip.pa_per_fs:
        return f"Calibrated: {clip.pa_per_fs:.4g} Pa/FS"
    if clip.setup and any(row.unit for row in clip.setup.channels):
        return "Calibrated by its set-up"
    return f"Calibrated in the file ({facts and facts.unit})"


def clock(seconds: float) -> str:
    """A length as 4.2 s, 3:05 or 1:02:03."""
    if seconds < 59.95:
        return f"{seconds:.2f} s" if seconds < 1 else f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


class RowPainter(QStyledItemDelegate):
    """Draws a class's colour, the name, what else is said of the clip, its flags and length."""

    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._rows = rows

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        rows, surfaces = self._rows, theme.surfaces()
        clip = rows.clip(index.row())
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(surfaces.selection))
        elif clip is None:
            painter.fillRect(option.rect, QColor(surfaces.stripe))
        if clip and clip == rows.session.current_clip:
            mark = QRect(option.rect.topLeft(), QSize(3, option.rect.height()))
            painter.fillRect(mark, theme.colour(Role.ACCENT))
        line = _Line(painter, option.rect.adjusted(4, 0, -6, 0))
        if clip:
            self._paint_clip(line, clip, rows.rows[index.row()])
        else:
            self._paint_heading(line, str(rows.rows[index.row()]))
        painter.restore()

    def _paint_heading(self, line: "_Line", name: str) -> None:
        rows = self._rows
        line.icon(
            theme.icon("chevron-right" if name in rows.closed else "chevron-down", Role.MUTED)
        )
        if rows.group_by == "label" and name:
            line.icon(theme.icon("square-rounded", name))
        line.text(f"{len(rows.groups[name]):,}", Role.MUTED, at_right=True)
        font = QFont(line.painter.font())
        font.setWeight(QFont.Weight.DemiBold)
        line.painter.setFont(font)
        line.text(rows.heading(name), Role.INK if name else Role.MUTED)

    def _paint_clip(self, line: "_Line", clip: Clip, number: str | int) -> None:
        rows = self._rows
        facts = rows.session.facts.get(clip.path)
        if rows.group_by:
            line.rect.adjust(ICON_SIZE // 2, 0, 0, 0)
        shape = "arrow-expand-horizontal" if is_region(clip) else "circle-medium"
        regions = rows.folds.get(int(number), ())
        if regions:
            shape = "chevron-down" if rows.is_open.get(number) else "chevron-right"
        elif number in rows.folded:
            line.rect.adjust(ICON_SIZE // 2, 0, 0, 0)
        line.icon(theme.icon(shape, clip.label or Role.MUTED))
        if length_s := duration_s(clip, facts):
            line.text(clock(length_s), Role.MUTED, at_right=True)
        for flag in flags(clip, facts):
            line.icon(theme.icon(*FLAG_ICONS[flag]), at_right=True)
        said = [getattr(clip, name) for name in _DESCRIBED if name != rows.group_by]
        name = clip.name
        if regions:
            said.insert(0, counted(len(regions), "region"))
        elif number in rows.folded and not rows.is_open.get(clip.label):
            name, said = (
                clip.label or clip.column(MARK) or "Region",
                [f"at {clip.start_s or 0:.2f} s"],
            )
        line.text(name, Role.MUTED if facts and facts.problem else Role.INK)
        if line.rect.width() > 3 * ICON_SIZE:
            line.text(" · ".join(filter(None, said)), Role.MUTED, Qt.TextElideMode.ElideRight)


class _Line:
    """Draws things one after another, from either end of a row."""

    def __init__(self, painter: QPainter, rect: QRect) -> None:
        self.painter, self.rect = painter, rect

    def icon(self, icon: QIcon, at_right: bool = False) -> None:
        icon.paint(self.painter, self._take(ICON_SIZE, 2, at_right))

    def text(
        self,
        text: str,
        role: Role,
        elide: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle,
        at_right: bool = False,
    ) -> None:
        metrics = self.painter.fontMetrics()
        shown = metrics.elidedText(text, elide, self.rect.width())
        self.painter.setPen(theme.colour(role))
        place = self._take(metrics.horizontalAdvance(shown) + 1, 6, at_right)
        self.painter.drawText(
            place, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, shown
        )

    def _take(self, width: int, gap: int, at_right: bool) -> QRect:
        left = self.rect.right() - width + 1 if at_right else self.rect.left()
        self.rect.adjust(0 if at_right else width + gap, 0, -width - gap if at_right else 0, 0)
        return QRect(left, self.rect.top(), width, self.rect.height())
