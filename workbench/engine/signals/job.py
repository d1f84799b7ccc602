"""A clip's signals, with the rpm and the road speed from the best source that it has."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from workbench.audio.logs import log_beside, meaning, read_log
from workbench.audio.memory import Stream
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.signal_settings import SignalSettings
from workbench.core.signals import Signal
from workbench.dsp.rotation.shaft import Shaft
from workbench.engine.signals import measured
from workbench.engine.signals.kept import kept, whole
from workbench.engine.signals.listening import heard_rpm
from workbench.engine.signals.measured import Contents, Held
from workbench.engine.signals.placing import UNITS, best, place
from workbench.engine.signals.result import PlacedLog, Signals, Trace

MOST_READ = 16  # of a recording's plain signals: a bus may have thousands
_USUAL_ORDER = 2.0  # to line a log up, any order that keeps step with the engine will do

UNCOUNTED = (
    "is a tacho, but its pulses in one turn are not known. Give its pulses_per_rev in a set-up."
)

_contents, _read_log = kept(measured.contents_of), kept(read_log)
_channel_trace, _tacho = kept(measured.channel_trace), kept(measured.read_tacho)
_pulse_rate = kept(measured.pulse_rate)


def signals_of(clip: Clip, progress: Progress = SILENT, *, also: Sequence[str] = ()) -> Signals:
    """The signals of a clip's whole recording. Each of the notes is also given as a warning.

    The rpm is from the sound if the user asked for that, else from a tacho, a channel or the log.
    Of a recording's plain signals the first 16 are read, and those named in `also`.
    """
    said = clip.signals or SignalSettings()
    recording = replace(whole(clip), signals=said)
    if isinstance(clip.source, Stream) and not clip.source.is_finished:
        recording = replace(recording, source=clip.source.so_far())
    found = _signals(recording, log_of(clip), _found(said.dbc, clip), tuple(also), progress)
    for note in found.notes:
        progress.warn(note)
    return found


def log_of(clip: Clip) -> Path | None:
    """The log that the user has named, or else the one that comes with the recording."""
    named = _found(clip.signals.log, clip) if clip.signals else None
    return named or (None if clip.source else log_beside(clip.path))


def _found(path: Path | None, clip: Clip) -> Path | None:
    """A file that has moved with its recording is found beside it."""
    if path is None or path.is_file():
        return path
    return beside if (beside := clip.path.parent / path.name).is_file() else path


@kept
def _signals(
    clip: Clip, log: Path | None, dbc: Path | None, also: tuple[str, ...], progress: Progress
) -> Signals:
    found = _Finder(clip, progress)
    unread = found.read_channels(also)
    said, heard = found.said, None
    if said.rpm_from_sound is not None:
        order = None if said.rpm_from_sound == "firing" else said.rpm_from_sound
        heard = heard_rpm(clip, order, said.rpm_at, progress=progress.part(0.1, 0.8))
        found.take(Trace("rpm from sound", "rpm", "rpm", heard.rpm, "sound"), first=True)
        if not heard.sure_share:
            found.notes.append("No engine was heard clearly. Check the order, or give a point.")
    elif said.rpm_at:
        found.notes.append("Its points of rpm were not used. They need --rpm-from-sound.")
    placed = found.read_log(log, dbc) if log else None
    found.count_pulses()
    duration_s, traces = found.contents.duration_s, found.traces
    rpm = found.rpm or (None if heard else best(traces, "rpm", duration_s))
    rpm = rpm if rpm and len(rpm.signal.spans_s) else None
    speed = best(traces, "speed", duration_s)
    for role, chosen in (("rpm", rpm), ("speed", speed)):
        found.notes += [] if chosen else [*filter(None, (_useless(t, role) for t in traces))][:1]
    shaft = (found.shafts.get(rpm) or Shaft.from_rpm(rpm.signal)) if rpm else None
    notes = tuple(f"{clip.path}: {note}" for note in found.notes)
    return Signals(
        clip.path, duration_s, tuple(traces), rpm, speed, shaft, placed, heard, unread, notes
    )


def _useless(trace: Trace, role: str) -> str:
    """Why a trace of this role gave nothing, if nothing else has said so."""
    if trace.role != role or trace.source not in ("channel", "log"):
        return ""
    if trace.unit == UNITS[role]:
        is_standing = role == "rpm" and not (trace.signal.values > 0).any()
        return f"{trace.name} {'is 0 throughout' if is_standing else 'has no value in the sound'}."
    if trace.source == "log":
        return f"The log's {trace.name} has no unit. Add one to its heading, as ({UNITS[role]})."
    return f"{trace.name} has no scale in {UNITS[role]}. Give its unit and per_fs in a set-up."


class _Finder:
    """Collects the traces, the shafts and the notes of one recording."""

    def __init__(self, clip: Clip, progress: Progress) -> None:
        self.said, self._clip, self._progress = clip.signals or SignalSettings(), clip, progress
        self._file = whole(clip)
        self.contents: Contents = _contents(self._file, progress)
        self.traces: list[Trace] = []
        self.notes: list[str] = []
        self.shafts: dict[Trace, Shaft] = {}
        self.rpm: Trace | None = None  # from the sound or a tacho
        self._uncounted: list[Held] = []  # tachos whose pulses in a turn are not known

    def take(self, trace: Trace, first: bool = False) -> None:
        """Keep a trace of rpm that is better than a channel's or a log's."""
        self.traces.append(trace)
        self.rpm = trace if first or not self.rpm else self.rpm

    def read_channels(self, also: Sequence[str]) -> tuple[str, ...]:
        """Read the recording's own channels, and give the names of those that were left."""
        held = sorted(self.contents.held, key=lambda each: meaning.preference(each.channel.name))
        plain = [each for each in self.contents.held if each.channel.role == "signal"]
        left = {
            e: e.channel.name for e in plain[MOST_READ:] if not any(map(e.channel.is_called, also))
        }
        for each, share in self._progress.part(0, 0.6).shares([h for h in held if h not in left]):
            if each.channel.role != "tacho":
                self.traces.append(_channel_trace(self._file, each, self.contents.start_s, share))
            elif each.channel.pulses_per_rev:
                self._read_tacho(each, each.channel.pulses_per_rev, share)
            else:
                self._uncounted.append(each)
        return tuple(left.values())

    def read_log(self, path: Path, dbc: Path | None) -> PlacedLog | None:
        """Read and place the log. One that merely lies beside the recording may be unreadable."""
        try:
            log = _read_log(path, dbc, self._clip.encoding, self._progress.part(0.8, 1))
        except InputError as error:
            if self.said.log:
                raise
            self.notes.append(f"Its log was left out. {str(error).replace(str(path), path.name)}")
            return None
        duration_s = self.contents.duration_s
        is_measured = bool(self.rpm or best(self.traces, "rpm", duration_s))
        placed, notes = place(self._clip, path, log, duration_s, self._reference, is_measured)
        self.notes += notes
        self.traces += placed.traces if placed.placed_by else ()
        return placed

    def count_pulses(self) -> None:
        """Read each tacho whose pulses in a turn another source of rpm tells."""
        known = best(self.traces, "rpm", self.contents.duration_s)
        for held in [] if self.rpm else self._uncounted:
            name, from_s = held.channel.name, float(known.signal.times_s[0]) if known else 0.0
            count = known and measured.pulses_per_rev(self._pulse_rate(held, from_s), known.signal)
            if known and count:
                self.notes.append(
                    f"{name} gives {count:g} pulses a turn, going by {known.name}. "
                    "Put that in a set-up as pulses_per_rev."
                )
                self._read_tacho(held, count, self._progress.part(0.9, 1))
            else:
                self.notes.append(f"{name} {UNCOUNTED}")

    def _read_tacho(self, held: Held, pulses_per_rev: float, progress: Progress) -> None:
        shaft = _tacho(self._file, held, self.contents.start_s, pulses_per_rev, progress).shaft
        if len(shaft.rpm.spans_s):
            self.take(trace := Trace(held.channel.name, "rpm", "rpm", shaft.rpm, "tacho"))
            self.shafts[trace] = shaft
        else:
            self.notes.append(
                f"The tacho {held.channel.name} has no steady pulses. "
                "Check its wiring, and that the engine was running."
            )

    def _pulse_rate(self, held: Held, from_s: float) -> Signal:
        quiet = self._progress.quiet()
        return _pulse_rate(self._file, held, self.contents.start_s, max(from_s, 0.0), quiet)

    def _reference(self) -> tuple[Signal, bool]:
        if rpm := self.rpm or best(self.traces, "rpm", self.contents.duration_s):
            return rpm.signal, True
        for rate in map(partial(self._pulse_rate, from_s=0), self._uncounted):
            if len(rate.spans_s):
                return rate, False
        vehicle = self._clip.setup and self._clip.setup.vehicle
        order = (vehicle.firing_order if vehicle else None) or _USUAL_ORDER
        return heard_rpm(self._file, order, progress=self._progress.part(0.8, 1)).rpm, False
