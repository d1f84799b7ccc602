"""Naming the selection, and the table of a recording's labelled regions."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QMenu, QToolButton, QWidget

from workbench.audio.labels import LABEL_FORMATS
from workbench.core.clip import Clip
from workbench.engine.inspect.regions import export_regions, import_regions, regions_table
from workbench.engine.signals.result import Signals
from workbench.gui.pages.inspect.state import Inspection
from workbench.gui.state.jobs import Call
from workbench.gui.theme import icon
from workbench.gui.widgets import forms
from workbench.gui.widgets.actions import bind
from workbench.gui.widgets.completion import completions
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.outputs import save_in_worker
from workbench.gui.widgets.table_view import TableView

_KINDS = "Label files (*.txt *.TextGrid *.csv *.tsv *.xlsx *.wav);;All files (*)"


class LabelBox(QWidget):
    """Type a name and press Enter to store the selection as a labelled region, or to rename it."""

    finished = Signal()

    def __init__(self, state: Inspection) -> None:
        super().__init__()
        self._state, self._session = state, state.session
        self.extent = forms.label(role="muted")
        self.name = QLineEdit(placeholderText="Label (Enter)", maxLength=200)
        self.name.setAccessibleName("Label")
        self._names = completions(self.name)
        self.name.returnPressed.connect(self.store)
        tip = "Store the selection under this label. It then trains as a file does."
        self.button = forms.button("Add", self.store, "tag-plus-outline", tip)
        layout = tight_column(self)
        layout.addWidget(self.extent)
        layout.addWidget(forms.row(self.name, self.button))
        bind(self.name, "Leave", "Esc", self.finished.emit)
        for signal in (
            self._session.region_changed,
            state.regions_changed,
            state.recording_changed,
        ):
            signal.connect(self._follow)
        self._follow()

    def begin(self) -> None:
        """Take the keyboard. The last label stays in the box, so Enter again repeats it."""
        if self._state.selection:
            self._names.setStringList(self._session.class_names)
            self.name.setFocus()
            self.name.selectAll()

    def store(self) -> None:
        session, old = self._session, self._state.selection
        name = session.class_for(self.name.text())
        if old is None or not name:
            self.begin()
            return
        new = replace(old, label=name)
        if old in session.library.numbers:
            stored = session.edit("Rename Label", swap=[(old, new)])
        else:
            stored = session.add_clips([new], "Add Label")
            new = session.library.adding([new])[-1]
        if stored:
            session.set_region(new)
            self.finished.emit()

    def _follow(self) -> None:
        clip, box = self._state.selection, self._state.box
        for widget in (self.name, self.button):
            widget.setEnabled(clip is not None)
        self.button.setText("Rename" if clip in self._session.library.numbers else "Add")
        if clip is None or box is None:
            self.extent.setText("Drag on a plot to select a time, or a box of time and frequency.")
            return
        start_s, end_s = box.time_s
        length = (
            f"{end_s - start_s:.2f} s"
            if end_s - start_s >= 1
            else f"{1e3 * (end_s - start_s):.3g} ms"
        )
        band = f"{box.band_hz[0]:.0f}–{box.band_hz[1]:.0f} Hz" if box.band_hz else "All frequencies"
        where = ", ".join(filter(None, (band, clip.channel)))
        self.extent.setText(f"{start_s:.3f}–{end_s:.3f} s ({length})\n{where}")
        if clip.label:
            self.name.setText(clip.label)


class LabelsTable(TableView):
    """A click on a row selects, shows and plays its region."""

    def __init__(self, state: Inspection) -> None:
        super().__init__(state.session)
        self._state, self._session = state, state.session
        self.opens_clips = False
        self._following = False
        self._signals: Signals | None = None
        self.clip_activated.connect(self._session.play)
        self.row_selected.connect(self._select)
        self.remove = bind(
            self.view, "Remove the label", "Del Backspace", self._remove_rows, "delete-outline"
        )
        self.load = QAction(icon("import"), "Import labels…", self)
        self.load.triggered.connect(self._import)
        self.formats = QMenu(self)
        for key, (name, _) in LABEL_FORMATS.items():
            self.formats.addAction(f"{name}…", partial(self._export, key))
        self.save = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.save.setIcon(icon("export"))
        self.save.setToolTip("Export labels")
        self.save.setMenu(self.formats)
        self.toolbar.addActions([self.remove, self.load])
        self.toolbar.addWidget(self.save)
        for signal in (state.regions_changed, state.recording_changed):
            signal.connect(self._fill)
        self._session.region_changed.connect(self._follow)
        self._fill()

    def remove_selection(self) -> None:
        """Remove the labelled region that is selected on the plots."""
        if (clip := self._state.selection) is not None:
            self._remove([clip])

    def set_signals(self, signals: Signals | None) -> None:
        """Take the labels' rpm and road speed from these."""
        self._signals = signals
        self._fill()

    def _fill(self) -> None:
        state = self._state
        self.set_table(regions_table(state.regions, state.duration_s, self._signals))
        self.load.setEnabled(state.opened is not None)
        self.save.setEnabled(bool(state.regions))
        self.remove.setEnabled(bool(state.regions))
        self._follow()

    def _follow(self) -> None:
        self._following = True
        if (row := self._state.selected_row()) is None:
            self.view.clearSelection()
        elif row not in self.selected_rows():
            self.select_row(row)
        self._following = False

    def _select(self, row: int) -> None:
        if not self._following and self._state.opened:
            clip = self._state.regions[row]
            self._state.select(clip)
            self._session.attempt(lambda: self._state.reveal(clip))

    def _remove_rows(self) -> None:
        self._remove([self._state.regions[row] for row in self.selected_rows()])

    def _remove(self, clips: list[Clip]) -> None:
        clips = [each for each in clips if each in self._session.library.numbers]
        if clips and self._session.remove_clips(clips, "Remove Label"):
            self._state.select(None)

    def _import(self) -> None:
        if (recording := self._state.recording) is None:
            return
        path, encoding = forms.ask_open_text(self, "Import Labels", _KINDS)
        if path:
            work = Call(import_regions, path, recording, encoding)
            self._session.jobs.run(work, lambda clips: self._add(path, clips), title="Importing")

    def _add(self, path: Path, clips: list[Clip]) -> None:
        if not clips:
            self._session.notify(f"{path}: has no labels for this recording.", "warning")
        else:
            self._session.add_clips(clips, "Import Labels")

    def _export(self, format: str) -> None:
        recording, (name, suffix) = self._state.recording, LABEL_FORMATS[format]
        if recording is None:
            return
        kinds = f"{name} (*{suffix})"
        if path := forms.ask_save_path(self, "Export Labels", recording.path.stem + suffix, kinds):
            work = Call(export_regions, path, recording, self._state.regions, format)
            save_in_worker(self._session, work, path.name)
