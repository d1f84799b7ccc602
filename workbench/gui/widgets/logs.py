"""Giving a recording its log, and saying where the log lies. Each is one step to undo."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.audio.logs import SUFFIXES, log_beside
from workbench.core.clip import Clip
from workbench.core.signal_settings import SignalSettings
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms

_KINDS = f"Logs, with a DBC for CAN (*{' *'.join(SUFFIXES)} *.dbc);;All files (*)"


def set_signals(session: Session, recording: Clip, text: str, **values: Any) -> bool:
    """Change what is said of a file's signals, for all its clips in the library."""
    clips = session.library.of_file(recording.path)
    if not clips:
        session.notify(f"{recording.name}: is not in the library. Add it first.", "warning")
        return False
    said = replace(clips[0].signals or SignalSettings(), **values)
    return session.edit_clips(clips, text, signals=None if said == SignalSettings() else said)


def ask_log(session: Session, parent: QWidget) -> None:
    """Ask for the current recording's log."""
    add_logs(session, forms.ask_open_paths(parent, "Add Log", _KINDS))


def add_logs(session: Session, paths: Sequence[Path], among: Sequence[Clip] = ()) -> None:
    """Give each log to the recording of its name, or a lone one to the current recording.

    `among` are the recordings that came with the logs. A DBC goes where its log goes.
    """
    dbcs = [each.resolve() for each in paths if each.suffix.lower() == ".dbc"]
    logs = [each.resolve() for each in paths if each.suffix.lower() != ".dbc"]
    current = next(iter(among), session.current_clip)
    is_lone = len(logs) < 2 and len({each.path for each in among}) < 2
    for path in logs or dbcs[:1]:
        stems = {path.stem.casefold(), Path(path.stem).stem.casefold()}
        named = {c.path: c for c in among or session.recordings if c.path.stem.casefold() in stems}
        near = [clip for clip in named.values() if clip.path.parent == path.parent]
        fitting = near or [*named.values()]
        recording = fitting[0] if len(fitting) == 1 else current if is_lone else None
        if recording is None:
            remedy = "Open its recording in Inspect, then choose File > Add Log."
            session.notify(f"{path.name}: is a log. {remedy}", "warning")
            continue
        values: dict[str, Any] = {"dbc": dbcs[0]} if dbcs else {}
        if logs and not (among and path == log_beside(recording.path)):  # that comes by itself
            values = {"log": path, "dbc": None, "log_offset": None} | values
        if values and set_signals(session, recording, "Add Log", **values):
            session.notify(f"Added {path.name} to {recording.path.name}.")
            session.set_current_clip(session.library.first_of(recording.path) or recording)
            if not among:
                session.show_page("Inspect")
