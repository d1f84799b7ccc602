"""Cutting a recording into segments, and naming them."""

from dataclasses import replace

from workbench.audio.labels import LABEL_FORMATS
from workbench.core.clip import Clip
from workbench.engine.clips.dataset import relabel
from workbench.engine.speech.result import SHORTEST_S, WINDOW_S
from workbench.engine.speech.segments import Segmentation
from workbench.gui.pages.page import Call, Empty, Page, needs_recordings
from workbench.gui.state.aside import run_aside
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.outputs import file_name, save_in_worker
from workbench.gui.widgets.picker import (
    RecordingPicker,
    detection_column,
    labelled_by,
    undescribed,
)
from workbench.plots.speech_time import segment_figure, segment_table
from workbench.project.model_file import Model

Source = tuple[str, str]  # ("model", its name), ("column", its name), or nothing
_NOTHING = ("", "")


class SegmentsPage(Page):
    icon = "chart-gantt"

    def __init__(self, session: Session) -> None:
        about = (
            "Find where a recording holds each class, such as whisper, voiced speech and noise, "
            "and have a second model name each segment."
        )
        super().__init__(session, "Segments", about)
        self.result: Segmentation | None = None
        self._chosen_by_user = False
        self.recording = self.add_setting(
            "Recording", RecordingPicker(session, "recording", self._suggest)
        )
        self.detector = self.add_setting(
            "Find", forms.Choice(), "A model, or a column on which to train the whisper recipe"
        )
        self.namer = self.add_setting(
            "Name by", forms.Choice(), "A model, or a column on which to train the speaker recipe"
        )
        for choice in (self.detector, self.namer):
            choice.activated.connect(lambda: setattr(self, "_chosen_by_user", True))
        self.shortest = self.add_setting(
            "Shortest", forms.number(SHORTEST_S, 0, 600, "s"), "No segment is shorter"
        )
        self.window_s = self.add_setting(
            "Window", forms.number(WINDOW_S, 0.05, 60, "s", 2), "Sound scored at once", True
        )
        self.add_run_button("Find Segments", self._find)
        self.figure, self.table = self.add_figure(), self.add_table()
        self._result_buttons = [
            forms.button("Add as Regions", self._add_regions, tip="Label them in the library"),
            forms.button("Export Labels…", self._export, tip="For Audacity, Raven or Praat"),
        ]
        for button in self._result_buttons:
            self.add_detail(button).setEnabled(False)

    def lacks(self) -> Empty | None:
        return needs_recordings(self.session, demo="voices")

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
        self.recording.refresh()

    def reset(self) -> None:
        self.result, self._chosen_by_user = None, False
        for button in self._result_buttons:
            button.setEnabled(False)

    def _suggest(self) -> Clip | None:
        return next(iter(undescribed(self.session)), self.session.current_clip)

    def _model_or_takes(self, source: Source) -> Model | list[Clip] | None:
        kind, name = source
        if kind == "column":
            takes, jobs = labelled_by(self.session, name), self.session.jobs
            return takes if name == "label" else run_aside(lambda: relabel(takes, name), jobs)
        return self.session.models.get(name) if kind == "model" else None

    def _find(self) -> None:
        work = Call(
            "workbench.engine.speech.segments:train_and_find",
            self._model_or_takes(self.detector.value()),
            self.recording.clip(),
            self._model_or_takes(self.namer.value()),
            self.window_s.value(),
            self.shortest.value(),
        )
        self.run(work, self._show_result, "Finding segments")

    def _show_result(self, result: Segmentation) -> None:
        self.result = result
        self.figure.set_figure(run_aside(lambda: segment_figure(result), self.session.jobs))
        self.table.set_table(segment_table(result))
        for button in self._result_buttons:
            button.setEnabled(bool(result.segments))

    def _add_regions(self) -> None:
        """Add the chosen rows, or all. A named segment is labelled with its name."""
        if self.result is None:
            return
        segments = self.result.segments
        chosen = [segments[row] for row in self.table.selected_rows()] or list(segments)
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
            work = Call("workbench.api.speech:save_segments", self.result, path)
            save_in_worker(self.session, work, path.name)
