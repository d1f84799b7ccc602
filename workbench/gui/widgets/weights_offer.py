"""The offer to fetch a pretrained encoder's weights, for a recipe that lacks them."""

from contextlib import suppress
from typing import Any

from PySide6.QtWidgets import QFormLayout, QWidget

from workbench.core.errors import InputError
from workbench.engine.methods.weights import ENCODERS, fetch_weights, is_fetched, require_extra
from workbench.gui.state.jobs import Call, Job
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.layouts import tight_column
from workbench.gui.widgets.recipe_form import RecipeForm


class WeightsOffer(QWidget):
    """A row of `rows`, hidden unless the form's recipe needs weights that are not here."""

    def __init__(self, session: Session, form: RecipeForm, rows: QFormLayout) -> None:
        super().__init__()
        self._session, self._form, self._rows = session, form, rows
        self._encoder: Any = None
        self._job: Job | None = None
        self.text = forms.label(role="muted")
        self.download = forms.button("Download", lambda: self._fetch(None))
        self.choose = forms.button(
            "From Folder…", self._choose, tip="Use a model.safetensors that you already have"
        )
        self.cancel = forms.button("Cancel", self._cancel)
        column = tight_column(self, 4)
        column.addWidget(self.text)
        column.addWidget(forms.row(self.download, self.choose, self.cancel))
        rows.addRow(self)
        self._read()
        form.edited.connect(self._read)
        session.project_changed.connect(self._end)
        session.jobs.changed.connect(self._follow)  # another page may have fetched them

    def _read(self) -> None:
        with suppress(InputError):  # settings that contradict each other are reported on running
            self._encoder = getattr(self._form.recipe().method, "encoder", None)
        self._follow()

    def _follow(self) -> None:
        encoder = self._encoder
        is_lacking = encoder is not None and not is_fetched(encoder)
        self._rows.setRowVisible(self, is_lacking)
        if not is_lacking:
            return
        text, can_fetch = f"This recipe needs {ENCODERS[encoder].offer}, once.", not self._job
        try:
            require_extra()
        except InputError as error:
            text, can_fetch = str(error), False
        self.text.setText(f"Fetching {ENCODERS[encoder].repository}…" if self._job else text)
        self.download.setVisible(can_fetch)
        self.choose.setVisible(can_fetch)
        self.cancel.setVisible(self._job is not None)

    def _choose(self) -> None:
        if folder := forms.ask_folder(self, "Folder with model.safetensors"):
            self._fetch(str(folder))

    def _fetch(self, folder: str | None) -> None:
        self._job = self._session.jobs.run(
            Call(fetch_weights, self._encoder, folder),
            lambda _: self._end(),
            title="Fetching weights",
            on_error=self._end,
            on_cancel=self._end,
        )
        self._follow()

    def _cancel(self) -> None:
        if self._job:
            self._session.jobs.cancel(self._job)

    def _end(self, error: str = "") -> None:
        self._job = None
        if error:
            self._session.jobs.message.emit(error, "error")
        self._follow()
