"""A batch on the page: its table, drift and tally, and the review of one take at a time."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from workbench.api.check import check
from workbench.engine.check.result import Batch, Outcome, Verdict
from workbench.gui.pages.check import kept
from workbench.gui.pages.check.controls import Tally
from workbench.gui.state.aside import run_aside
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView
from workbench.plots.check import drift_figure, verdict_table

_DECISIONS: dict[Outcome, str] = {"PASS": "Pass", "FAIL": "Fail"}


def _is_same(new: Verdict, old: Verdict) -> bool:
    same_place = (new.clip.path, new.clip.start_s) == (old.clip.path, old.clip.start_s)
    return same_place and old.written in ("", new.written)


class Results(QWidget):
    """Shows only what the project has stored. The widget itself is for the details column."""

    changed = Signal()

    def __init__(self, session: Session, table: TableView, figure: FigureView) -> None:
        super().__init__()
        self._session, self._table, self._figure = session, table, figure
        self.batch: Batch | None = None
        self._replaced: Batch | None = None  # a watched folder may bring its takes again
        self._rows: list[Verdict] = []  # as in the table
        self.tally = Tally()
        self.take, self.reason = forms.label(role="heading"), forms.label()
        self.take.setMinimumWidth(80)  # a long name must not widen the column
        self._decisions = [self._decision(*each) for each in _DECISIONS.items()]
        self._open = forms.button("Inspect", self._inspect, tip="Open this take in Inspect")
        column = tight_column(self, 6)
        for widget in (self.tally, forms.row(*self._decisions, self._open), self.take, self.reason):
            column.addWidget(widget)
        self.hide()
        # Leaving the page for every take would make a review of fifty a chore.
        table.opens_clips = figure.opens_clips = False
        table.row_selected.connect(self._describe)
        table.clip_activated.connect(self._play)
        figure.clips_clicked.connect(self._find)

    @property
    def current(self) -> Verdict | None:
        """The verdict in the chosen row."""
        row = self._table.view.currentIndex().row()
        return self._rows[self._table.model.order[row]] if row >= 0 and self._rows else None

    def clear(self) -> None:
        """Show no batch, and leave the project as it is."""
        self._replaced = None
        self._show(None)

    def reload(self) -> None:
        """Show the project's batch."""
        session, found = self._session, list[Batch | None]()
        if session.store.names(kept.DOCUMENT):
            read = partial(kept.read_batch, session.store)
            session.attempt(lambda: found.append(run_aside(read, session.jobs)))
        self._show(found[0] if found else None)

    def begin(self, batch: Batch) -> bool:
        """Keep a new batch in place of the last one, which Undo brings back."""
        self._replaced = self.batch
        other: list[Batch | None] = [batch.with_decisions(self.batch)]

        def swap() -> None:
            shown = self.batch
            self._keep(lambda _: other[0])
            other[0] = shown

        if done := self._session.attempt(swap):
            self._session.record("Check", swap, swap)
        return done

    def extend(self, new: Batch) -> bool:
        """Add takes to the batch, if it is that of a watch by the same model and limits."""
        old, new = self.batch, new.with_decisions(self._replaced).with_decisions(self.batch)
        watched = old and any(each.written for each in old.verdicts)
        if not (old and watched) or (old.model, old.profiles) != (new.model, new.profiles):
            return self.begin(new)
        return self._session.attempt(
            lambda: self._keep(lambda now: now.with_verdicts(new.verdicts) if now else new)
        )

    def _keep(self, change: Callable[[Batch | None], Batch | None]) -> None:
        session = self._session
        session.catch_up()
        batch = change(self.batch)
        write = partial(kept.write_batch, session.store, batch, self.batch)
        run_aside(write, session.jobs, len(batch.verdicts) if batch else 0)
        self._show(batch)

    def _show(self, batch: Batch | None) -> None:
        table, chosen, bar = self._table, self.current, self._table.view.verticalScrollBar()
        scrolled = bar.value()
        rows = [batch.verdicts[index] for index in batch.worst_first] if batch else []
        verdicts = verdict_table(batch, short_names=True) if batch else None
        self.batch, self._rows = batch, rows
        table.set_table(verdicts)
        self._session.jobs.drop(self._figure)
        if batch:
            work = Call(check.apply, drift_figure, batch)
            self._session.jobs.run(work, self._figure.set_figure, key=self._figure, quick=True)
        else:
            self._figure.set_figure(None)
        self.tally.set_batch(batch)
        self.setVisible(batch is not None)
        if verdicts:
            # A take that arrives must not take away the one that is being reviewed.
            row = next((row for row, v in enumerate(rows) if chosen and _is_same(v, chosen)), None)
            with QSignalBlocker(table):
                table.select_row(row or 0)
            bar.setValue(0 if row is None else scrolled)
        self._describe()
        self.changed.emit()

    def _decision(self, outcome: Outcome, text: str) -> QWidget:
        decide = partial(self._decide, outcome)
        QShortcut(
            text[0], self._table, decide, context=Qt.ShortcutContext.WidgetWithChildrenShortcut
        )
        return forms.button(
            text, decide, tip=f"{text} this take by ear, and play the next ({text[0]})"
        )

    def _decide(self, outcome: Outcome) -> None:
        if not ((old := self.current) and old.needs_ear):
            return
        session, new = self._session, old.decided(outcome)

        def put(first: Verdict, second: Verdict) -> None:
            self._keep(lambda now: now and now.with_verdicts([second] * (first in now.verdicts)))

        if session.attempt(partial(put, old, new)):
            session.record("Decide by Ear", partial(put, old, new), partial(put, new, old))
            if self._select(lambda each: each.verdict == "REVIEW"):
                self._play()

    def _select(self, wanted: Callable[[Verdict], bool]) -> bool:
        row = next((row for row, each in enumerate(self._rows) if wanted(each)), None)
        if row is not None:
            self._table.select_row(row)
            self._table.view.setFocus()
        return row is not None

    def _find(self, clips: list) -> None:
        if self._select(lambda each: clips[0] in (each.clip, each.heard)):
            self._play()

    def _describe(self, *_: object) -> None:
        verdict = self.current
        self.take.setText(f"{verdict.verdict}: {verdict.clip.name}" if verdict else "")
        self.reason.setText(verdict.reason if verdict else "")
        self._open.setEnabled(verdict is not None)
        for button in self._decisions:
            button.setEnabled(bool(verdict and verdict.needs_ear))

    def _audible(self) -> Verdict | None:
        """The chosen verdict, unless its file now holds another take."""
        if (verdict := self.current) and verdict.is_overwritten():
            said = f"{verdict.clip.name} now holds a later take, so this one cannot be heard."
            self._session.notify(said, "warning")
            return None
        return verdict

    def _play(self, *_: object) -> None:
        if verdict := self._audible():
            self._session.set_current_clip(verdict.clip)  # for Explain
            self._session.play(verdict.heard)

    def _inspect(self) -> None:
        if verdict := self._audible():
            self._session.open_clip(verdict.heard)
