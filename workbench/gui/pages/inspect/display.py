"""The controls for which channels are shown, and how."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from workbench.audio.recording import Channel
from workbench.engine.inspect.picture import FFT_SIZES, MAX_STACKED
from workbench.gui.pages.inspect.loader import Opened
from workbench.gui.pages.inspect.state import Inspection
from workbench.gui.settings import settings
from workbench.gui.widgets import forms

_SHOWN = {"Both": (True, True), "Waveform": (True, False), "Spectrogram": (False, True)}
_SCALES = {"Linear": "linear", "Logarithmic": "log", "Mel": "mel"}
_HIGH_PASS = {"Off": 0.0} | {f"{hz} Hz": float(hz) for hz in (50, 100, 200, 500, 1000, 2000)}
_LISTED_ROWS = 5


def _keep(name: str, value: int) -> None:
    settings().setValue(f"inspect/{name}", value)


def _kept(name: str) -> int | None:
    text = str(settings().value(f"inspect/{name}"))
    return int(text) if text.isdecimal() else None


class DisplayBox(QWidget):
    """Edits the state's `display`."""

    def __init__(self, state: Inspection) -> None:
        super().__init__()
        self._state, usual = state, state.display
        self.shown, self.scale = forms.Choice(_SHOWN), forms.Choice(_SCALES, usual.scale)
        self.fft_size = forms.Choice({str(size): size for size in FFT_SIZES}, usual.fft_size)
        self.high_pass = forms.Choice(_HIGH_PASS)
        self.range = forms.integer(round(usual.range_db), 5, 200, "dB")
        self.range.setSingleStep(5)
        self.top = forms.integer(0, -200, 300, "dB")
        self.top.setSingleStep(5)
        self.fixed = QCheckBox()
        self.fixed.setAccessibleName("Fix the top level")
        self.background = QCheckBox("Subtract background")
        form = forms.form_layout(self)
        forms.add_row(form, "Show", self.shown)
        tip = "Draw the waveform without the rumble below this frequency, which hides knocks."
        forms.add_row(form, "High-pass", self.high_pass, tip)
        forms.add_row(form, "Frequency", self.scale, "The scale of the frequency axis.")
        tip = "Small sizes show when something happens; large sizes show at what frequency."
        forms.add_row(form, "FFT size", self.fft_size, tip)
        forms.add_row(form, "Range", self.range, "How many decibels the colours cover.")
        tip = "Tick to fix the level of the brightest colour, so that recordings can be compared."
        forms.add_row(form, "Top", forms.row(self.fixed, self.top), tip)
        tip = "Show each band against its own running median, so that faint short sounds stand out."
        forms.add_row(form, "", self.background, tip)
        self.top.setEnabled(False)
        self.top.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.shown.changed.connect(self._set_shown)
        self.high_pass.changed.connect(
            lambda: state.set_display(high_pass_hz=self.high_pass.value())
        )
        self.scale.changed.connect(lambda: state.set_display(scale=self.scale.value()))
        self.fft_size.changed.connect(lambda: state.set_display(fft_size=self.fft_size.value()))
        self.range.valueChanged.connect(self._set_range)
        self.top.valueChanged.connect(self._set_top)
        self.fixed.toggled.connect(self._set_top)
        self.background.toggled.connect(self._set_background)
        state.recording_changed.connect(self._name_sizes)
        self._remember()

    def show_top(self, top_db: float) -> None:
        """Show the level that the colours end at, unless the user has fixed it."""
        if not self.fixed.isChecked():
            self.top.setValue(round(top_db))

    def _remember(self) -> None:
        """Start as the last run ended. Top and background suit one recording, so are not kept."""
        for name in ("shown", "high_pass", "scale", "fft_size"):
            choice = getattr(self, name)
            if (index := _kept(name)) in range(choice.count()):
                choice.setCurrentIndex(index)
            choice.currentIndexChanged.connect(partial(_keep, name))
        if range_db := _kept("range_db"):
            self.range.setValue(range_db)

    def _set_shown(self) -> None:
        waveform, spectrogram = self.shown.value()
        self._state.set_display(waveform=waveform, spectrogram=spectrogram)

    def _set_range(self, range_db: int) -> None:
        name = "background_range_db" if self.background.isChecked() else "range_db"
        self._state.set_display(**{name: float(range_db)})
        if name == "range_db":
            _keep(name, range_db)

    def _set_top(self) -> None:
        self.top.setEnabled(self.fixed.isChecked() and not self.background.isChecked())
        top_db = float(self.top.value()) if self.fixed.isChecked() else None
        if top_db != self._state.display.top_db:
            self._state.set_display(top_db=top_db)

    def _set_background(self, on: bool) -> None:
        display = self._state.display
        self._state.set_display(above_background=on)
        self.range.setValue(round(display.background_range_db if on else display.range_db))
        self._set_top()

    def _name_sizes(self) -> None:
        if self._state.opened:
            rate_hz = self._state.rate_hz
            self.fft_size.set_options({f"{n} ({rate_hz / n:.3g} Hz)": n for n in FFT_SIZES})


def _listed(channel: Channel, opened: Opened | None) -> str:
    """A channel's name, with its role unless it is a microphone."""
    said = ["" if channel.role == "microphone" else channel.role, channel.unit.replace("FS", "")]
    if opened and channel not in opened.channels:
        said.append("other rate or length")
    return f"{channel.name} ({', '.join(filter(None, said))})" if any(said) else channel.name


def _stack_of(opened: Opened) -> tuple[int, ...]:
    """Several sensors stack without their tacho, whose rpm has a lane already."""
    sensors = tuple(index for index, each in enumerate(opened.channels) if each.is_sensor)
    return (sensors if len(sensors) > 1 else tuple(range(len(opened.channels))))[:MAX_STACKED]


class ChannelBox(QWidget):
    """Click a name to see that channel alone; tick boxes to stack several."""

    def __init__(self, state: Inspection) -> None:
        super().__init__()
        self._state = state
        self._toggled = False
        self.list = QListWidget()
        self.list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.all = QCheckBox("Stack all channels")
        form = forms.form_layout(self)
        forms.add_row(
            form, "", self.list, "Click a name to see it alone. Tick boxes to stack channels."
        )
        forms.add_row(form, "", self.all, f"At most {MAX_STACKED} are shown at once.")
        self.list.itemChanged.connect(self._tick)
        self.list.itemPressed.connect(lambda: setattr(self, "_toggled", False))
        self.list.itemClicked.connect(self._choose)
        self.all.clicked.connect(self._stack)
        state.recording_changed.connect(self._fill)
        state.channels_changed.connect(self._follow)
        self.hide()

    def _fill(self) -> None:
        opened = self._state.opened
        names = opened.info.channel_names if opened else []
        with QSignalBlocker(self.list):
            self.list.clear()
            for channel in opened.info.all_channels if opened else ():
                item = QListWidgetItem(_listed(channel, opened), self.list)
                item.setSizeHint(QSize(0, self.fontMetrics().height() + 6))
                item.setData(Qt.ItemDataRole.UserRole, channel.name)
        rows = min(len(names), _LISTED_ROWS + 0.5)
        self._follow()
        self.list.setFixedHeight(round(rows * max(self.list.sizeHintForRow(0), 0)) + 6)
        self.setVisible(len(names) > 1)

    def _follow(self) -> None:
        if (opened := self._state.opened) is None:
            return
        shown = {opened.channels[index].name for index in self._state.channels}
        with QSignalBlocker(self.list):
            for item in map(self.list.item, range(self.list.count())):
                is_shown = item.data(Qt.ItemDataRole.UserRole) in shown
                item.setCheckState(Qt.CheckState.Checked if is_shown else Qt.CheckState.Unchecked)
                if is_shown and len(shown) == 1:
                    self.list.scrollToItem(item)
        self.list.viewport().update()
        stack = _stack_of(opened)
        is_of_sensors = not all(each.is_sensor for each in opened.channels) and all(
            opened.channels[index].is_sensor for index in stack
        )
        self.all.setText("Stack all sensors" if is_of_sensors else "Stack all channels")
        self.all.setChecked(len(stack) > 1 and set(stack) <= set(self._state.channels))

    def _tick(self, item: QListWidgetItem) -> None:
        self._toggled = True
        if (index := self._index(item)) is not None:
            self._show(tuple(sorted(set(self._state.channels) ^ {index})))

    def _choose(self, item: QListWidgetItem) -> None:
        if not self._toggled and (index := self._index(item)) is not None:
            self._show((index,))

    def _stack(self, on: bool) -> None:
        if opened := self._state.opened:
            self._show(_stack_of(opened) if on else opened.usual[:1])

    def _show(self, channels: tuple[int, ...]) -> None:
        if len(channels) <= MAX_STACKED:
            self._state.choose_channels(channels)
        self._follow()

    def _index(self, item: QListWidgetItem) -> int | None:
        """The channel's place in the open group. One of another group is opened instead."""
        state, name = self._state, item.data(Qt.ItemDataRole.UserRole)
        assert state.opened is not None
        names = [each.name for each in state.opened.channels]
        if name in names:
            return names.index(name)
        state.session.set_current_clip(replace(state.whole(), channel=name))
        return None
