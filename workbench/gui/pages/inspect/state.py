"""What Inspect is looking at. Its parts share this, and never call each other."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from workbench.core.clip import Clip
from workbench.drawing.spec import Axis
from workbench.engine.inspect.regions import span_s
from workbench.gui.pages.inspect.loader import Opened
from workbench.gui.state.session import Session
from workbench.gui.widgets.playback.player import Player
from workbench.plots.sound import Display, band_of, frequency_axis
from workbench.project.library import whole_file

Range = tuple[float, float]

FEWEST_FRAMES = 4  # in view


@dataclass(frozen=True)
class Box:
    """A selection as it is being drawn."""

    time_s: Range
    band_hz: Range | None = None


class Inspection(QObject):
    """The open recording, the part of it in view, and how it is shown."""

    recording_changed = Signal()
    view_changed = Signal()  # the range, the channels or the display
    channels_changed = Signal()
    regions_changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session, self.player = session, Player.of(session)
        self.opened: Opened | None = None
        self.recording: Clip | None = None  # as the library has it
        self.regions: list[Clip] = []
        self.channels: tuple[int, ...] = ()
        self.display = Display()
        self.time_s: Range = (0.0, 1.0)
        self.band_hz: Range | None = None  # of the spectrograms, when zoomed
        session.library_changed.connect(lambda: self.set_recording(self.recording))

    @property
    def duration_s(self) -> float:
        return self.opened.info.duration_s if self.opened else 1.0

    @property
    def rate_hz(self) -> float:
        return self.opened.info.rate_hz if self.opened else 1.0

    @property
    def frequency_axis(self) -> Axis:
        """The spectrograms' axis, as zoomed."""
        axis = frequency_axis(self.display.scale, self.rate_hz, self.display.fft_size)
        return replace(axis, limits=self.band_hz) if self.band_hz else axis

    @property
    def selection(self) -> Clip | None:
        """The session's region, if it is in this recording."""
        region = self.session.region
        return region if region and self.opened and region.path == self.opened.clip.path else None

    @property
    def box(self) -> Box | None:
        """The selection's extent."""
        if (clip := self.selection) is None:
            return None
        return Box(span_s(clip, self.duration_s), band_of(clip, self.rate_hz / 2))

    def set_opened(self, opened: Opened | None) -> None:
        """Show another recording, or the same one as read anew, which keeps the view."""
        before, self.opened = self.opened, opened
        if opened is not None and not (before and _alike(before, opened)):
            self.channels, self.band_hz = opened.usual, None
            self.time_s = (0.0, self.duration_s)
        self.recording_changed.emit()
        self.channels_changed.emit()
        self.view_changed.emit()

    def set_recording(self, recording: Clip | None) -> None:
        """Follow the library's entry for the file, and its regions."""
        self.recording = recording
        regions = self.session.regions(recording) if recording else []
        if regions != self.regions:
            self.regions = regions
            self.regions_changed.emit()

    def regions_before(self, at_s: float) -> int:
        """How many regions start before a time."""
        return bisect_left(self.regions, at_s, key=lambda each: each.start_s or 0)

    def selected_row(self) -> int | None:
        """Where the selection stands among the regions, if it is one of them."""
        chosen = self.selection
        if chosen is not None and chosen in self.session.library.numbers:
            with suppress(ValueError):
                return self.regions.index(chosen, self.regions_before(chosen.start_s or 0))
        return None

    def set_channels(self, channels: tuple[int, ...]) -> None:
        if channels and channels != self.channels:
            self.channels = channels
            self.channels_changed.emit()
            self.view_changed.emit()

    def choose_channels(self, channels: tuple[int, ...]) -> None:
        """Show these channels, and hear one of them from now on."""
        self.set_channels(channels)
        channel, player = self.whole().channel, self.player
        if (chosen := self.selection) and chosen not in self.session.library.numbers:
            self.session.set_region(replace(chosen, channel=channel))
        if player.cued and player.cued.path == self.whole().path and not player.on_reference:
            clip = replace(player.cued, channel=channel)
            if player.is_playing:
                player.switch(clip, player.reference)
            else:
                player.cue(clip, player.position_s)

    def set_display(self, **settings: Any) -> None:
        if "scale" in settings:
            self.band_hz = None
        self.display = replace(self.display, **settings)
        self.view_changed.emit()

    def show_time(self, start_s: float, end_s: float) -> None:
        """Show this range, or the nearest one that lies in the file."""
        length_s = min(max(end_s - start_s, FEWEST_FRAMES / self.rate_hz), self.duration_s)
        start_s = min(max((start_s + end_s - length_s) / 2, 0.0), self.duration_s - length_s)
        self.time_s = (start_s, start_s + length_s)
        self.view_changed.emit()

    def show_band(self, band_hz: Range | None) -> None:
        """Show these frequencies, as far as there are any, or all of them."""
        self.band_hz = None
        lowest, highest = self.frequency_axis.limits or (0.0, 0.0)
        if band_hz and (low := max(band_hz[0], lowest)) < (high := min(band_hz[1], highest)):
            self.band_hz = (low, high)
        self.view_changed.emit()

    def show_all(self) -> None:
        self.band_hz = None
        self.show_time(0, self.duration_s)

    def pan(self, share: float) -> None:
        """Move the view by a share of its length."""
        start_s, end_s = self.time_s
        self.show_time(start_s + share * (end_s - start_s), end_s + share * (end_s - start_s))

    def zoom(self, factor: float, about_s: float) -> None:
        """Multiply the view's length, about a time in it or else about its middle."""
        start_s, end_s = self.time_s
        about_s = about_s if start_s < about_s < end_s else (start_s + end_s) / 2
        self.show_time(about_s + (start_s - about_s) * factor, about_s + (end_s - about_s) * factor)

    def reveal(self, clip: Clip) -> None:
        """Bring a region and its channel into view. The zoom stays if the region shows well."""
        if self.opened and clip.channel:
            index = self.opened.info.channel_index(clip.channel)
            self.set_channels(self.channels if index in self.channels else (index,))
        (start_s, end_s), (left_s, right_s) = span_s(clip, self.duration_s), self.time_s
        length_s, middle_s = right_s - left_s, (start_s + end_s) / 2
        if not end_s - start_s <= length_s <= max(100 * (end_s - start_s), 20):
            length_s = max(3 * (end_s - start_s), 2.0)
        elif left_s <= start_s and end_s <= right_s:
            return
        self.show_time(middle_s - length_s / 2, middle_s + length_s / 2)

    def whole(self, channel: int | None = None) -> Clip:
        """The recording on one channel, or else on the one to hear of those shown."""
        assert self.opened is not None and self.recording is not None
        opened = self.opened
        clip = replace(whole_file(self.recording), channel=opened.clip.channel)
        if channel is None:
            if len(opened.channels) <= 2 and self.channels == opened.usual:
                return clip
            channel = opened.usual[0] if opened.usual[0] in self.channels else self.channels[0]
        if len(opened.info.channel_names) == 1:
            return clip
        return replace(clip, channel=opened.channels[channel].name)

    def boxed(self, clip: Clip, box: Box) -> Clip | None:
        """The clip with this extent, on whole samples of the file. None if that is empty."""
        start_s, end_s = (
            round(min(max(at_s, 0), self.duration_s) * self.rate_hz) / self.rate_hz
            for at_s in sorted(box.time_s)
        )
        low_hz = high_hz = None
        if box.band_hz:
            low_hz, high_hz = (
                round(min(max(hz, 0.0), self.rate_hz / 2), 1) for hz in sorted(box.band_hz)
            )
        if start_s == end_s or (box.band_hz and low_hz == high_hz):
            return None
        return replace(clip, start_s=start_s, end_s=end_s, low_hz=low_hz, high_hz=high_hz)

    def select(self, clip: Clip | None) -> None:
        """Make this the selection, and what Play plays."""
        self.session.set_region(clip)
        if clip is not None and self.player.is_playing and self.player.loop:
            self.player.play(clip)
        else:
            self.player.cue(clip or self.whole(), None if clip else self.player.position_s)

    def reshape(self, old: Clip, new: Clip | None) -> None:
        """Change the selection's extent. A labelled region's new extent is stored."""
        stored = old in self.session.library.numbers
        if new is None or (stored and not self.session.edit("Resize Label", swap=[(old, new)])):
            new = old
        self.select(new)

    def seek(self, at_s: float, channel: int | None = None) -> None:
        """Drop the selection and put the cursor here. A sound that is playing jumps to it."""
        self.session.set_region(None)
        move = self.player.play if self.player.is_playing else self.player.cue
        move(self.whole(channel), min(max(at_s, 0.0), self.duration_s))


def _alike(first: Opened, second: Opened) -> bool:
    shapes = [(o.clip.path, o.info.frames, o.info.channels, o.usual) for o in (first, second)]
    return shapes[0] == shapes[1]
