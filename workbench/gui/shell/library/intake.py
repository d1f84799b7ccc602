"""Bringing recordings into the library, and keeping track of their files."""

import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QInputDialog, QWidget

from workbench.audio.formats import SUFFIXES
from workbench.audio.recording import TAKEN
from workbench.core.clip import Clip
from workbench.core.wording import counted
from workbench.core.workbook import WORKBOOK_SUFFIXES
from workbench.gui.state.aside import run_aside
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.logs import add_logs
from workbench.project.library import Library
from workbench.project.store import FileFacts, read_as

RECHECK_EVERY_S = 5.0
MOST_SELECTED = 500  # of the clips that have just been added
_ADDING = "Finding recordings"
_PATTERNS = " ".join(f"*{suffix}" for suffix in (*SUFFIXES, *WORKBOOK_SUFFIXES, ".gz", ".toml"))
_KINDS = f"Recordings and manifests ({_PATTERNS});;All files (*)"


def _what_came(before: Library, after: Library, updated: int) -> str:
    recordings = len(after.whole) - len(before.whole)
    regions = len(after.rows) - len(before.rows) - recordings
    parts = [counted(n, noun) for n, noun in ((recordings, "recording"), (regions, "region")) if n]
    labels = list(after.label_counts - before.label_counts)
    said = f", labelled “{labels[0]}”" if len(labels) == 1 else ""
    new = (clip for number, clip in after.whole.items() if number not in before.whole)
    if setups := {clip.setup.name for clip in new if clip.setup}:
        said += f", with the set-up “{min(setups)}”" if len(setups) == 1 else ", with their set-ups"
    text = f"Added {' and '.join(parts)}{said}." if parts else "Already in the library."
    return f"{text} Updated {counted(updated, 'recording')}." if updated else text


class Intake(QObject):
    """Reads new files in the background, and notices those that are missing or have changed."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._widget = session, parent
        self._checks_all = True
        self._last_check = 0.0
        self._seen: dict[int, Clip] = {}  # the recordings when files were last read
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._later = QTimer(self, singleShot=True, interval=100)
        for timer in (self._soon, self._later):
            timer.timeout.connect(self._examine)
        session.library_changed.connect(self._soon.start)
        session.project_changed.connect(self._check_all)
        session.clip_opened.connect(self._check_one)

    @property
    def is_adding(self) -> bool:
        """Whether recordings are still being found."""
        return any(job.title == _ADDING for job in self._session.jobs.running)

    def ask_files(self) -> None:
        """Ask for recordings or manifests, and add them."""
        paths, encoding = forms.ask_open_texts(self._widget, "Add Files", _KINDS)
        if {path.suffix.lower() for path in paths} == {".toml"}:
            self._session.notify(
                "A set-up alone adds nothing. Choose its recordings too.", "warning"
            )
        self.add(paths, encoding)

    def ask_folder(self) -> None:
        """Ask for a folder, and add its recordings."""
        if folder := forms.ask_folder(self._widget, "Add Folder"):
            self.add([folder])

    def add(self, paths: Sequence[Path], encoding: str = "") -> None:
        """Add files, folders and manifests. A set-up's file among them describes them."""
        from workbench.engine.clips.intake import collect_with_logs  # not before the window is up

        setup = next((path for path in paths if path.suffix.lower() == ".toml"), None)
        if paths := [path for path in paths if path.suffix.lower() != ".toml"]:
            # Once there is a model, a loose folder holds takes to be named, not a new class.
            classes = self._session.class_names if self._session.model else []
            work = Call(collect_with_logs, paths, classes, encoding, setup)
            self._session.jobs.run(work, lambda found: self._add_with_logs(*found), title=_ADDING)

    def recheck(self) -> None:
        """Look for missing and changed files, unless that has just been done."""
        if time.monotonic() - self._last_check > RECHECK_EVERY_S:
            self._check_all()

    def ask_rate(self) -> None:
        """Ask for the sample rate of the files that state none: the selected ones, or all."""
        session = self._session
        lacking = {path for path, facts in session.facts.items() if facts.needs_rate}
        paths = {clip.path for clip in session.selection if clip.rate_hz or clip.path in lacking}
        clips = [clip for clip in session.recordings if clip.path in (paths or lacking)]
        if not clips:
            return
        question = f"Samples per second (Hz) in {counted(len(clips), 'file')}:"
        rate_hz, is_given = QInputDialog.getDouble(
            self._widget, "Sample Rate", question, clips[0].rate_hz or 48000, 1, 1e7, 2
        )
        if is_given:
            session.edit_clips(clips, "Set Sample Rate", rate_hz=rate_hz)

    def relink(self) -> None:
        """Ask where the missing files are. With none missing, ask for the selected clip's file."""
        from workbench.engine.clips.intake import find_moved

        session = self._session
        lost = {
            p: f for p, f in session.facts.items() if f.missing and p in session.library.by_path
        }
        chosen = session.selection[0] if session.selection else session.current_clip
        if len(lost) > 1:
            if folder := forms.ask_folder(self._widget, "Choose the Folder That the Files Are In"):
                work = Call(find_moved, lost, folder)
                session.jobs.run(work, partial(self._found, len(lost)), title="Searching")
        elif old := next(iter(lost), chosen and chosen.path):
            if new := forms.ask_open_path(self._widget, f"Where Is {old.name}?", _KINDS):
                self._move({old: new.parent.resolve() / new.name})
        else:
            session.notify("No file is missing. Select a recording to link it to another file.")

    def _found(self, wanted: int, moved: Mapping[Path, Path]) -> None:
        if self._move(moved):
            text = f"Found {len(moved):,} of {counted(wanted, 'missing file')}."
            if len(moved) < wanted:
                self._session.notify(f"{text} Relink again to search another folder.", "warning")
            else:
                self._session.notify(text)

    def _move(self, moved: Mapping[Path, Path]) -> bool:
        session, library = self._session, self._session.library
        swaps = (
            (clip, replace(clip, path=new, file=str(new)))
            for old, new in moved.items()
            for clip in library.of_file(old)
        )
        # The old fingerprints come along, so that a different file is noticed as a change.
        facts = {
            new: replace(known, missing=False, problem="", read_as="")
            for old, new in moved.items()
            if (known := session.facts.get(old))
        }
        if not session.edit("Relink", swap=swaps):
            return False
        session.set_facts(facts)
        session.models.relink()
        self._check_all()
        return True

    def _add_with_logs(
        self, collected: tuple[list[Clip], list[Clip], list[Clip]], logs: list[Path]
    ) -> None:
        self._add_collected(collected)
        add_logs(self._session, logs, [*collected[0], *collected[1]])

    def _add_collected(self, collected: tuple[list[Clip], list[Clip], list[Clip]]) -> None:
        session, (found, listed, markers) = self._session, collected
        before = session.library
        add, swap = run_aside(
            partial(before.merging, found, listed), session.jobs, len(before.rows)
        )
        add += [each for each in markers if each.path not in before.by_path]
        if (found or listed) and session.edit("Add Recordings", add, swap):
            session.notify(_what_came(before, session.library, len(swap)))
            if before.rows and 0 < len(add) <= MOST_SELECTED:
                session.select(filter(session.library.numbers.__contains__, add))  # to describe
            if add:
                session.set_current_clip(add[0])

    def _check_all(self) -> None:
        self._checks_all = True
        self._soon.start()

    def _check_one(self, clip: Clip) -> None:
        session = self._session
        if clip.path in session.facts and (recording := session.library.first_of(clip.path)):
            self._read([recording], {clip.path: session.facts[clip.path]}, key=(self, "one"))

    def _examine(self) -> None:
        session, facts = self._session, self._session.facts
        if session.jobs.is_running(self) or session.jobs.holds:
            self._later.start()
            return
        library, seen = session.library, self._seen
        self._seen = library.whole
        if self._checks_all:
            self._checks_all, self._last_check = False, time.monotonic()
            clips, is_news = list(library.recordings), len(facts) < len(library.by_path)
        else:
            edited = [
                clip for number, clip in library.whole.items() if seen.get(number) is not clip
            ]
            unread = (
                c for c in edited if c.path not in facts or facts[c.path].read_as != read_as(c)
            )
            clips, is_news = [library.first_of(clip.path) or clip for clip in unread], True
        if clips:
            self._read(clips, facts, self, "Reading recordings" if is_news else "")

    def _read(
        self, clips: list[Clip], known: Mapping[Path, FileFacts], key: Hashable, title: str = ""
    ) -> None:
        from workbench.engine.clips.intake import examine

        work = Call(examine, clips, known)
        self._session.jobs.run(work, title=title, key=key, on_partial=self._take_facts)

    def _take_facts(self, news: Mapping[Path, FileFacts]) -> None:
        session = self._session
        guessed = [
            p for p, f in news.items() if f.note.startswith(TAKEN) and p not in session.facts
        ]
        changed = session.set_facts(news)
        if guessed:
            more = f" (and {counted(len(guessed) - 1, 'other')})" if guessed[1:] else ""
            said = f"{guessed[0].name}{more}: {news[guessed[0]].note}"
            session.notify(f"{said} To change this, open “How it is read” in the library.")
        for path in changed:
            text = f"{path}: has changed. Its labels are kept: check them, or relink the original."
            session.notify(text, "warning")
        if any(clip.label for path in changed for clip in session.library.of_file(path)):
            session.models.outdate()
