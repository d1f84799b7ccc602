"""The thread that reads pictures, so that the window never waits for the disk."""

import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal

from workbench.audio.recording import Channel, RecordingInfo
from workbench.core.clip import Clip
from workbench.core.errors import Cancelled, InputError
from workbench.core.faults import report_fault
from workbench.core.progress import Progress
from workbench.engine.inspect.picture import Pictures, View
from workbench.engine.inspect.reader import Reader


@dataclass(frozen=True)
class Opened:
    """A recording that is ready to be drawn."""

    clip: Clip
    info: RecordingInfo
    channels: tuple[Channel, ...]  # with the user's calibration
    usual: tuple[int, ...]  # the channels that play unless one is chosen


class Loader(QObject):
    """Works on the newest request only. Signals arrive on the GUI thread."""

    opened = Signal(object)
    pictured = Signal(object, bool)  # a Picture, and whether no better one is on its way
    overviewed = Signal(object)
    failed = Signal(object)  # an InputError
    _arrived = Signal(int, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = pool = ThreadPoolExecutor(1, "workbench-pictures")
        self._pictures: Pictures | None = None
        self._file_number = 0
        self._overview: View | None = None  # one that is still owed
        self._request = 0
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.destroyed.connect(lambda: pool.shutdown(wait=False, cancel_futures=True))

    def open(self, clip: Clip | None) -> None:
        """Let go of the last recording, and open this one."""
        self._file_number += 1
        self._request += 1
        self._overview = None
        self._submit(partial(self._open, clip))

    def want(self, view: View, overview: View | None = None) -> None:
        """Ask for a picture: a quick one first, and then the best that there is."""
        self._request += 1
        self._overview = overview or self._overview
        self._submit(partial(self._draw, view, self._request))

    def check(self) -> None:
        """Report it if the file has gone or changed."""
        self._submit(self._check)

    def _check(self, _: int) -> None:
        if self._pictures is not None:
            self._pictures.reader.check_unchanged()

    def _submit(self, work: Callable[[int], object]) -> None:
        self._pool.submit(self._guarded, work, self._file_number)

    def _guarded(self, work: Callable[[int], object], number: int) -> None:
        try:
            if number == self._file_number:
                work(number)
        except Cancelled:
            pass
        except Exception as error:
            if not isinstance(error, InputError):
                error = InputError(report_fault(traceback.format_exc()))
            self._close()
            self._arrived.emit(number, partial(self.failed.emit, error))

    def _open(self, clip: Clip | None, number: int) -> None:
        self._close()
        if clip is not None:
            reader = Reader(clip, Progress(is_cancelled=lambda: number != self._file_number))
            self._pictures = Pictures(reader)
            reader.frames_of(clip)  # refuses a file with no samples
            opened = Opened(clip, reader.info, reader.channels, reader.usual_channels(clip))
            self._arrived.emit(number, partial(self.opened.emit, opened))

    def _draw(self, view: View, request: int, number: int) -> None:
        if request != self._request or (pictures := self._pictures) is None:
            return
        # A quick picture is always finished, or a steady drag would show none.
        picture = pictures.picture(view, quick=True)
        self._arrived.emit(number, partial(self.pictured.emit, picture, not picture.provisional))
        progress = Progress(is_cancelled=lambda: request != self._request)
        if picture.provisional:
            progress.check()
            picture = pictures.picture(view, progress=progress)
            self._arrived.emit(number, partial(self.pictured.emit, picture, True))
        if (overview := self._overview) is not None:
            picture = pictures.picture(overview, progress=progress)
            self._arrived.emit(number, partial(self._deliver_overview, overview, picture))

    def _deliver_overview(self, overview: View, picture: object) -> None:
        if overview is self._overview:
            self._overview = None
            self.overviewed.emit(picture)

    def _close(self) -> None:
        pictures, self._pictures = self._pictures, None
        if pictures is not None:
            pictures.reader.close()

    def _deliver(self, number: int, announce: Callable[[], None]) -> None:
        if number == self._file_number:
            announce()
