"""Adapting to a device, detection over time, and the mismatch and noise studies."""

from collections.abc import Sequence
from typing import Any

from workbench.api.analysis import Analysis, View
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.recognition import adapt as adapting
from workbench.engine.recognition.recipe import names_classes
from workbench.engine.speech import mismatch, noise
from workbench.engine.speech.rasta import rasta_stages
from workbench.engine.speech.result import MismatchStudy, NoiseStudy
from workbench.engine.speech.segments import Segmentation, find_segments, trained_without
from workbench.engine.speech.segments import save_segments as save_segments
from workbench.plots.mismatch_loss import bars_plot, loss_table
from workbench.plots.rasta import bands_figure, frame_table, rasta_figure, rasta_table
from workbench.plots.speech import (
    correction_plot,
    correction_record,
    correction_table,
    mismatch_figure,
    mismatch_table,
    noise_plot,
    noise_table,
)
from workbench.plots.speech_time import segment_figure, segment_table
from workbench.project.model_file import Model, save_model

MISMATCH_RECIPES = ("speaker-mfcc", "speaker-lpc", "speaker")

adapt = Analysis(
    "adapt",
    adapting.adapt,
    [View("correction", correction_plot)],
    [correction_table],
    json=correction_record,
    saves={"--output": save_model},
    about="Fit a model to another device, from unlabelled recordings made with it.",
)
mismatch_study = Analysis(
    "mismatch_study",
    mismatch.mismatch_study,
    [
        View("mismatch", mismatch_figure, title="Matrix"),
        View("mismatch-bars", bars_plot, loss_table, title="Bars"),
    ],
    [mismatch_table, loss_table],
    json=MismatchStudy.records,
    defaults={"recipes": MISMATCH_RECIPES},
    about="Train on each device and test on each, to see what another device costs and how much "
    "of it adapting wins back.",
    title="Channel mismatch",
    verb="Run Study",
    icon="swap-horizontal",
    demo="voices",
    suits=names_classes,
)
noise_study = Analysis(
    "noise_study",
    noise.noise_study,
    [View("noise", noise_plot)],
    [noise_table],
    json=NoiseStudy.records,
    defaults={"recipes": ("whisper",)},
    about="Train on the takes as recorded, then test with more and more of a noise mixed in.",
    title="Error against noise",
    verb="Run Study",
    icon="volume-high",
    demo="voices",
    suits=names_classes,
)
rasta = Analysis(
    "rasta",
    rasta_stages,
    [
        View("rasta", rasta_figure, title="RASTA-PLP"),
        View("critical-bands", bands_figure, title="Critical bands"),
    ],
    [rasta_table],
    csv=frame_table,
    about="See what RASTA-PLP and spectral entropy make of a few recordings, or of one in noise.",
    title="RASTA-PLP and entropy",
    verb="Analyse",
    icon="account-voice",
    demo="voices",
)
segments = Analysis(
    "segments",
    find_segments,
    [View("segments", segment_figure)],
    [segment_table],
    json=Segmentation.records,
    saves={"--labels": save_segments},
    about="Find where a recording holds each class, such as whisper, voiced speech and noise, "
    "and have a second model name each segment.",
    verb="Find Segments",
    icon="chart-gantt",
    demo="voices",
)


def train_and_segment(
    model: Model | Sequence[Clip],
    clip: Clip,
    name_with: Model | Sequence[Clip] | None,
    progress: Progress = SILENT,
    **settings: Any,
) -> Segmentation:
    """`segments`, first training the `whisper` or `speaker` recipe on any takes given."""
    if not isinstance(model, Model):
        model = trained_without(clip, model, "whisper", progress.part(0, 0.2))
    if not (name_with is None or isinstance(name_with, Model)):
        name_with = trained_without(clip, name_with, "speaker", progress.part(0.2, 0.6))
    return segments.run(model, clip, name_with, progress=progress.part(0.6, 1), **settings)
