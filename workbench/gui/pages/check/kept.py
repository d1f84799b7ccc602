"""The last batch's verdicts, kept in the project in parts, so that one more is a small write."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from workbench.api.ready_made.batch import batch_summary
from workbench.core.errors import InputError
from workbench.engine.check.result import Batch, Verdict
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.project.library import Library
from workbench.project.model_file import Model
from workbench.project.store import Store
from workbench.report.document import Report

DOCUMENT = "verdicts"
_PART_TAKES = 100


def read_batch(store: Store) -> Batch | None:
    """The kept batch, whose takes have moved with the project's folder."""

    def located(_: type, place: list[str]) -> Path:
        return store.locate(*place)

    head = store.document(DOCUMENT, None, Batch)
    parts = (f"{DOCUMENT}/{number}" for number in range(len(store.names(f"{DOCUMENT}/"))))
    verdicts = [each for name in parts for each in store.document(name, [], list[Verdict], located)]
    return head and replace(head, verdicts=tuple(verdicts))


def write_batch(store: Store, batch: Batch | None, before: Batch | None) -> None:
    """Keep a batch in place of the one `before`, in one commit."""
    new, old = _parts(batch), _parts(before)
    items: dict[str, Any] = dict.fromkeys(n for n in store.names(DOCUMENT) if n not in new)
    for name, part in new.items():
        if part != old.get(name):
            items[name] = msgspec.to_builtins(part, enc_hook=store.place)
    store.put(items)


def judge_of(batch: Batch | None, session: Session) -> Model | None:
    """The model that gave the verdicts, if the project still has it."""
    if batch and session.model and session.model.name == batch.model:
        return session.model
    known = batch and batch.model in session.models.names()
    return session.models.get(batch.model) if batch and known else None


def is_read_otherwise(batch: Batch, library: Library) -> bool:
    """Whether the library now has another set-up or calibration for a take that it gave."""
    for verdict in () if batch.from_folder else batch.verdicts:
        readings = [clip.reading for clip in library.of_file(verdict.clip.path)]
        if readings and verdict.clip.reading not in readings:
            return True
    return False


def summary_job(batch: Batch | None, session: Session) -> Call[Report]:
    """The job that makes a report of the verdicts as they stand."""
    if batch is None:
        raise InputError("There are no verdicts yet. Check a batch under Check, Pass or fail.")
    return Call(batch_summary, batch, judge_of(batch, session))


def _parts(batch: Batch | None) -> dict[str, Any]:
    if batch is None:
        return {}
    starts = enumerate(range(0, len(batch.verdicts), _PART_TAKES))
    parts = {f"{DOCUMENT}/{n}": batch.verdicts[at : at + _PART_TAKES] for n, at in starts}
    head = {name: value for name, value in vars(batch).items() if name != "origin"}
    return parts | {DOCUMENT: head | {"verdicts": ()}}
