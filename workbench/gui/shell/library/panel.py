"""The library panel: filter, list, description fields and the state of the files."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QToolButton, QVBoxLayout, QWidget

from workbench.core.wording import counted
from workbench.gui import theme
from workbench.gui.shell.library.editor import Editor
from workbench.gui.shell.library.intake import Intake
from workbench.gui.shell.library.listing import Listing
from workbench.gui.shell.library.rows import NOT_CALIBRATED, calibration_text
from workbench.gui.state.arrangement import SORT_ORDERS
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.actions import action
from workbench.gui.widgets.notices import Banner
from workbench.gui.widgets.plain import plain_tip

_WARNED = {
    "unreadable": "unreadable",
    "clipped": "clipped",
    "silent": "silent",
    "gaps": "with gaps",
}
FILTER_TIP = (
    "Shows the clips that have every word in their name or description. Also try condition=idle, "
    "unlabelled, uncalibrated, flagged, clipped, silent, gaps, missing or unreadable. (Ctrl+F)"
)


class LibraryPanel(QWidget):
    """Its actions also go into the window's menus."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.intake = Intake(session, self)
        self.listing, self.editor = Listing(session), Editor(session)
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setToolTip(plain_tip(FILTER_TIP))
        self.filter.textChanged.connect(lambda words: self.listing.set_view(words=words))
        session.project_changed.connect(self.filter.clear)
        self.problems = Banner(closable=False)
        self.summary, self.calibration = forms.label(role="muted"), forms.label(role="muted")
        self._make_actions()
        self._lay_out()
        self.listing.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.listing.customContextMenuRequested.connect(self._show_context_menu)
        self.listing.arranged.connect(self._summarise)
        session.selection_changed.connect(self._summarise)
        theme.notifier.changed.connect(self.listing.viewport().update)
        self._summarise()

    def _make_actions(self) -> None:
        intake = self.intake
        self.add_files = action(
            self, "Add &Files…", intake.ask_files, "Ctrl+I", "file-plus-outline"
        )
        self.add_folder = action(
            self, "Add F&older…", intake.ask_folder, "Ctrl+Shift+I", "folder-plus-outline"
        )
        self.calibrate = action(
            self, "&Calibrate…", partial(self._session.request, "calibrate"), icon="gauge"
        )
        self.set_up = action(
            self, "&Set-up…", partial(self._session.request, "set_up"), icon="tune-vertical"
        )
        self.relink = action(self, "Re&link Files…", intake.relink, icon="link-variant")
        self.set_rate = action(self, "Set Sample &Rate…", intake.ask_rate)
        self.relabel = action(self, "Edit La&bel", self._edit_label, "F2", "tag-outline")
        self.remove = action(
            self, "Re&move from Library", self._remove, QKeySequence.StandardKey.Delete, "close"
        )
        self.edits = [self.relabel, self.set_up, self.calibrate, self.set_rate, self.remove]
        for each in (self.remove, self.relabel):  # Inspect has its own use for these keys
            each.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.listing.addAction(each)

    def _lay_out(self) -> None:
        self.add_menu, self.view_menu = QMenu(self), QMenu(self)
        self.add_menu.addActions([self.add_files, self.add_folder])
        self.view_menu.aboutToShow.connect(self._fill_view_menu)
        top = QHBoxLayout()
        top.setSpacing(2)
        top.addWidget(self.filter)
        top.addWidget(_menu_button("sort-variant", "Group and sort", self.view_menu))
        top.addWidget(_menu_button("plus", "Add recordings", self.add_menu))
        rig = QHBoxLayout()
        for each in (self.set_up, self.calibrate):
            button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setDefaultAction(each)
            button.setIconSize(forms.ICON_BESIDE_TEXT)
            rig.addWidget(button)
        rig.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 0, 2, 2)
        layout.setSpacing(4)
        layout.addLayout(top)
        layout.addWidget(self.problems)
        layout.addWidget(self.listing, 1)
        layout.addWidget(self.summary)
        layout.addWidget(self.calibration)
        layout.addLayout(rig)
        layout.addWidget(self.editor)

    def _fill_view_menu(self) -> None:
        menu, listing = self.view_menu, self.listing
        menu.clear()
        for old in menu.findChildren(QMenu):  # which `clear` leaves
            old.deleteLater()
        columns = dict.fromkeys(["label", "condition", "group", "fold", *self._session.columns()])
        groupings = {f"Group by {name}": name for name in (*columns, "folder", "recording")}
        self._add_choices("group_by", groupings | {"No groups": ""})
        sorting = menu.addMenu("Sort By")
        self._add_choices("sort_by", {name: name for name in SORT_ORDERS}, sorting)
        for name, text, target in (
            ("descending", "Descending", sorting),
            ("regions", "Show Regions", menu),
        ):
            toggle = QAction(text, target, checkable=True, checked=getattr(listing.view, name))
            toggle.toggled.connect(lambda on, name=name: listing.set_view(**{name: on}))
            target.addAction(toggle)
        folds: list[str | int] = [*listing.rows.groups, *listing.rows.folds]
        menu.addAction("Collapse All", lambda: listing.set_open(folds, False))
        menu.addAction("Expand All", lambda: listing.set_open(folds, True))

    def _add_choices(self, field: str, options: dict[str, str], menu: QMenu | None = None) -> None:
        menu = menu or self.view_menu
        group = QActionGroup(menu)
        menu.aboutToHide.connect(group.deleteLater)
        for text, value in options.items():
            choose = partial(self.listing.set_view, **{field: value})
            entry = action(menu, text.replace("&", "&&"), choose)
            entry.setCheckable(True)
            entry.setChecked(getattr(self.listing.view, field) == value)
            menu.addAction(group.addAction(entry))
        menu.addSeparator()

    def _show_context_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if clip := self.listing.rows.clip(self.listing.indexAt(point).row()):
            menu.addAction(theme.icon("waveform"), "Open", lambda: self._session.open_clip(clip))
            menu.addAction(theme.icon("play"), "Play", lambda: self._session.play(clip))
            menu.addSeparator()
        menu.addActions([*self.edits, self.relink])
        menu.addSeparator()
        menu.addActions([self.add_files, self.add_folder])
        menu.popup(self.listing.viewport().mapToGlobal(point))

    def _edit_label(self) -> None:
        self.editor.fields["label"].setFocus()
        self.editor.fields["label"].selectAll()

    def _remove(self) -> None:
        count = len(self._session.selection)
        if self._session.remove_clips(self._session.selection):
            self._session.notify(f"Removed {count:,} from the library. Undo brings them back.")

    def _summarise(self) -> None:
        session, counts = self._session, self.listing.flag_counts
        library, selection = session.library, session.selection
        total = len(library.whole)
        parts = {
            "recording": total,
            "region": len(library.rows) - total,
            "class": len(library.label_counts),
        }
        text = " · ".join(counted(count, noun) for noun, count in parts.items() if count)
        if self.listing.view.words.strip():
            text = f"{sum(map(len, self.listing.rows.groups.values())):,} shown of {text}"
        self.summary.setText(text if total else "Drop files, folders or a manifest here")
        if len(selection) == 1:
            state = calibration_text(selection[0], session.facts.get(selection[0].path))
        elif counts["calibrated"] or counts["partly calibrated"]:
            state = f"{counts['calibrated']:,} of {total:,} calibrated"
            if partly := counts["partly calibrated"]:
                state += f", {partly:,} in part"
        else:
            state = NOT_CALIBRATED if total else ""
        self.calibration.setText(state)
        for each in (self.set_up, self.calibrate, self.relink):
            each.setEnabled(total > 0)
        self.editor.setVisible(total > 0)
        self.set_rate.setEnabled(bool(counts["no rate"] or (selection and selection[0].rate_hz)))
        for each in (self.remove, self.relabel):
            each.setEnabled(bool(selection))
        self._show_problems()

    def _show_problems(self) -> None:
        counts = self.listing.flag_counts
        flagged = [f"{counts[flag]:,} {said}" for flag, said in _WARNED.items() if counts[flag]]
        if counts["missing"]:
            text = f"{counted(counts['missing'], 'file')} missing"
            self.problems.say(text, "error", ("Relink…", self.intake.relink))
        elif counts["no rate"]:
            text = f"No sample rate in {counted(counts['no rate'], 'file')}"
            self.problems.say(text, "warning", ("Set…", self.intake.ask_rate))
        elif flagged:
            words = "" if self.filter.text() == "flagged" else "flagged"
            show = ("Show" if words else "Show All", partial(self.filter.setText, words))
            self.problems.say(", ".join(flagged), "warning", show)
        else:
            self.problems.clear()


def _menu_button(icon: str, tip: str, menu: QMenu) -> QToolButton:
    button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setIcon(theme.icon(icon))
    button.setToolTip(tip)
    button.setMenu(menu)
    return button
