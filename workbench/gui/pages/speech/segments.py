"""Cutting a recording into segments, and naming them."""

from dataclasses import replace

from workbench.api.speech import save_segments, segments, train_and_segment
from workbench.audio.labels import LABEL_FORMATS
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.clips.dataset import relabel
from workbench.engine.speech.segments import Segmentation
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.page import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.outputs import file_name, save_in_worker
from workbench.gui.widgets.picker import detection_column, undescribed
from workbench.project.model_file import Model

Source = tuple[str, str]  # ("model", its name), ("column", its name), or nothing
_NOTHING = ("", "")


class SegmentsPage(AnalysisPage[Segmentation]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, segments)
        self.uses_model, self.uses_labels = False, True  # it trains, or takes any model
        self._chosen_by_user = False
        self.pickers["clip"].suggest = self._suggest
        self.detector = self.add_setting(
            "Find", forms.Choice(), "A model, or a column on which to train the whisper recipe"
        )
        self.namer = self.add_setting(
            "Name by", forms.Choice(), "A model, or a column on which to train the speaker recipe"
        )
        for choice in (self.detector, self.namer):
            choice.activated.connect(lambda: setattr(self, "_chosen_by_user", True))
        self._result_buttons = [
            forms.button("Add as Regions", self._add_regions, tip="Label them in the library"),
            forms.button("Export Labels…", self._export, tip="For Audacity, Raven or Praat"),
        ]
        for button in self._result_buttons:
            self.add_detail(button).setEnabled(False)

    def refresh(self) -> None:
        session = self.session
        columns = [name for name in session.columns() if name not in ("group", "fold")]
        columns = [name for name in columns if len(session.values(name)) > 1]
        sources = {f"Model {name}": ("model", name) for name in session.models.names()}
        sources |= {f"Train on {name}": ("column", name) for name in columns}
        self.detector.set_options(sources or {"Train on label": ("column", "label")})
        self.namer.set_options({"No names": _NOTHING} | sources)
        if not self._chosen_by_user:
            fitting = detection_column(session)
            current = ("model", session.models.current_name)
            self.detector.set_value(("column", fitting) if fitting else current)
            self.namer.set_value(_NOTHING if fitting in (None, "label") else ("column", "label"))
        super().refresh()

    def reset(self) -> None:
        self.result, self._chosen_by_user = None, False
        for button in self._result_buttons:
            button.setEnabled(False)

    def _suggest(self) -> Clip | None:
        return next(iter(undescribed(self.session)), self.session.current_clip)

    def _model_or_takes(self, source: Source) -> Model | list[Clip] | None:
        kind, name = source
        if kind != "column":
            return self.session.models.get(name) if kind == "model" else None
        if takes := self.session.training_clips(name):
            return takes if name == "label" else relabel(takes, name)
        raise InputError(f"No recording has a {name}. Give takes of two classes or more a {name}.")

    def analyse(self) -> None:
        given = self.arguments()
        given["model"] = self._model_or_takes(self.detector.value())
        given["name_with"] = self._model_or_takes(self.namer.value())
        self.run(Call(train_and_segment, **given), self.take)

    def take(self, result: Segmentation) -> None:
        super().take(result)
        for button in self._result_buttons:
            button.setEnabled(bool(result.segments))

    def _add_regions(self) -> None:
        """Add the chosen rows, or all. A named segment is labelled with its name."""
        if self.result is None:
            return
        found = self.result.segments
        chosen = [found[row] for row in self.table.selected_rows()] or list(found)
        if self.result.namer:
            regions = [replace(each.clip, label=each.name) for each in chosen if each.name]
        else:
            regions = [each.clip for each in chosen]
        if self.session.add_clips(regions, "Add Segments"):
            self.mark_result()
            self.session.notify(
                f"Added {len(regions):,} model-labelled regions. Check them by ear."
            )

    def _export(self) -> None:
        if self.result is None:
            return
        kinds = ";;".join(f"{name} (*{suffix})" for name, suffix in LABEL_FORMATS.values())
        name = file_name(f"{self.result.track.clip.path.stem} segments", ".txt")
        if path := forms.ask_save_path(self, "Export Labels", name, kinds):
            work = Call(save_segments, self.result, path)
            save_in_worker(self.session, work, path.name)
