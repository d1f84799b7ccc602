"""A model of good parts alone. Its score is minus the deviation from them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, ClassVar

import numpy as np
import soxr

from workbench.core.arrays import Array, Arrays
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.wording import counted, listed
from workbench.dsp.descriptor.excerpt import EXCERPT_S, excerpt_flux
from workbench.dsp.descriptor.texture import FLUX_VALUES
from workbench.dsp.events.signature import SHORTEST_FRAMES, bands_hz, signature
from workbench.dsp.events.tiles import grid_for
from workbench.dsp.series import runs
from workbench.engine.clips.sound import OpenClip
from workbench.engine.clips.survey import survey_open
from workbench.engine.methods.base import (
    Embedder,
    Example,
    FrontEnd,
    Method,
    Scores,
    TrainingSet,
    numbered,
)
from workbench.engine.methods.good_parts import GOOD_LABELS, SHORTEST_SHARE, Assurance, shortest_s
from workbench.engine.settings import about
from workbench.models import normality
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

LONGEST_S = 600.0
FEW_TAKES = 10
MOST_NAMED = 30
DROPOUT_S = 0.005  # a live signal never holds one value for this long

_PROBLEMS = {
    "not finite": "holds samples that are not numbers. Export it again.",
    "silent": "is dead: it holds no signal. Check the sensor, the cable and the channel.",
    "clipped": "is clipped. Lower the gain and record it again.",
    "truncated": "is truncated: it holds less than its header promises. Record it again.",
    "gaps": "has gaps, where samples were lost or marked invalid. Record it again.",
}


class SignatureEmbedder(Embedder):
    """One row for a take: its level, spectrum, texture, tones, clicks, dips, timing, pattern."""

    uses_frames = False
    every_sensor = True

    def embed(self, source: OpenClip, front_end: FrontEnd) -> tuple[Array, Array]:
        path, rate_hz = source.clip.path, source.info.rate_hz
        if source.duration_s > LONGEST_S:
            raise InputError(
                f"{path}: is longer than the {LONGEST_S / 60:g} minutes that a take may last. "
                "Cut it into takes, or scan it for events."
            )
        if problems := survey_open(source).problems:
            raise InputError(f"{path}: {_PROBLEMS[problems[0]]}")
        samples = source.samples(scaled=front_end.calibrated)
        timing = timing_s(samples, rate_hz)
        if rate_hz != front_end.rate_hz:
            samples = soxr.resample(samples, rate_hz, front_end.rate_hz)
        samples = np.concatenate([*source.treat(iter([samples]), front_end.rate_hz)])
        grid = grid_for(front_end.rate_hz)
        parts = signature(samples, grid)
        if parts is None:
            raise InputError(
                f"{path}: holds too little sound to judge. "
                f"Record at least {(SHORTEST_FRAMES + 2) * grid.hop_s:.2g} s."
            )
        parts |= {"timing": timing, "pattern": excerpt_flux(samples, front_end.rate_hz)}
        values = np.concatenate([parts[name] for name in _layout(front_end.rate_hz)])
        return values.astype(np.float32), np.array([source.duration_s / 2])

    def names(self, front_end: FrontEnd) -> list[str]:
        return numbered(_layout(front_end.rate_hz))


class GoodOnly(Method, frozen=True):
    """Compares a take with good parts in level, spectrum, texture, tones, clicks and dips."""

    false_reject: Annotated[float, about("Share of good parts that may not pass", 0.0001, 0.5)] = (
        0.02
    )
    labels: Annotated[str, about("Labels of the good parts, between commas, if not plain")] = ""

    score_name: ClassVar[str] = "Minus deviation"
    gives_verdicts: ClassVar[bool] = True
    sole_class: ClassVar[str] = "good"
    fixed_threshold: ClassVar[float | None] = -normality.PASS_LIMIT

    @property
    def embedder(self) -> Embedder:
        return SignatureEmbedder()

    def select(self, clips: Sequence[Clip], progress: Progress) -> Sequence[Clip]:
        present = {clip.label.casefold() for clip in clips}
        wanted = {name.strip().casefold() for name in self.labels.split(",")} - {""}
        good = present & (wanted or GOOD_LABELS)
        if not wanted and len(present) == 1:
            good = present
        if not good:
            names = ", ".join(sorted({clip.label or "(none)" for clip in clips})[:12])
            raise InputError(
                f"It is not clear which recordings are the good parts: their labels are {names}. "
                "Label them good, give only them, or list their labels in the setting model.labels."
            )
        kept = [replace(c, label=self.sole_class) for c in clips if c.label.casefold() in good]
        if len(kept) < len(clips):
            progress.warn(f"Left out {len(clips) - len(kept)} recordings that are not good parts.")
        return kept

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        examples, groups = data.of_class(0), data.takes[data.targets == 0]
        if len(set(groups)) == 1 < len(groups):
            groups = np.arange(len(groups))
            progress.warn(
                "All the good takes are of one part or file, so other good parts may fail more "
                "often than stated. Add takes of other parts."
            )
        if len(examples) < FEW_TAKES:
            progress.warn(
                f"With fewer than {FEW_TAKES} good takes the limits are mostly assumed. Add more."
            )
        heard = [*zip(*(example.by_sensor for example in examples), strict=True)]
        rates_hz = [data.front_end.of_sensor(each[0].sensor).rate_hz for each in heard]
        sensors = [*map(unpack, heard, rates_hz)]
        arrays = normality.fit(sensors, groups.tolist(), self.false_reject)
        strays = normality.strays(arrays)
        for index, takes in enumerate(sensors):
            own = {
                "rate_hz": np.array([rates_hz[index]]),
                "timing": _usual(takes["timing"], strays),
            }
            arrays |= normality.for_sensor(own, index)
        arrays["groups"] = groups[: len(arrays["held_out"])]
        progress.warn(assurance(arrays, self.false_reject).sentence)
        if strays:
            names = listed([examples[index].clip.name for index in strays], MOST_NAMED)
            progress.warn(
                f"Found {counted(len(strays), 'stray')} among the good takes: {names}. A stray "
                "would fail, and sets no limit. Listen to each, as its part may be faulty."
            )
        return arrays

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        worst, sensors = np.empty((len(examples), 1)), np.array([e.sensor for e in examples])
        for sensor in np.unique(sensors).tolist():
            own, rows = normality.of_sensor(arrays, sensor), np.flatnonzero(sensors == sensor)
            takes = unpack([examples[row] for row in rows.tolist()], float(own["rate_hz"][0]))
            worst[rows, 0] = deviations(own, takes).max(axis=1)
        return Scores(-worst)

    def check(self, model: Model, front_end: FrontEnd) -> None:
        whole, count = Shapes(model.arrays), np.size(model.arrays.get("held_out", ()))
        whole.require("held_out", len(model.classes) == 1 and count <= len(model.trained_on))
        whole.numbers("held_out", count)
        whole.integers("groups", count)
        for sensor in range(len(model.sensors) or 1):
            rate_hz = front_end.of_sensor(sensor).rate_hz
            shapes = normality.check(model.arrays, sensor, _layout(rate_hz))
            shapes.require("rate_hz", shapes.numbers("rate_hz", 1)[0] == rate_hz)
            shapes.numbers("timing", "takes", 2)


def assurance(arrays: Arrays, accepted: float) -> Assurance:
    """What the held-out good takes say of the false-reject rate."""
    held_out = arrays["held_out"]
    rejected = int(np.sum(held_out > normality.PASS_LIMIT))
    parts, strays = len(set(arrays["groups"].tolist())), len(normality.strays(arrays))
    return Assurance(accepted, rejected, len(held_out), parts, strays)


def deviations(sensor: Arrays, takes: normality.Takes) -> Array:
    """As in `normality`. Pattern changes with length, so a take that is far longer has none."""
    if "pattern centre" in sensor:
        heard_s = np.minimum(takes["timing"][:, :1], EXCERPT_S)
        longer = heard_s * SHORTEST_SHARE > sensor["timing"][:, 0].max()
        takes = {**takes, "pattern": np.where(longer, sensor["pattern centre"], takes["pattern"])}
    return normality.deviations(sensor, takes)


def unpack(examples: Sequence[Example], rate_hz: float) -> dict[str, Array]:
    """The examples' signatures [examples, values] by name, with `timing` from `_timing_s`."""
    layout = _layout(rate_hz)
    values = np.stack([example.values for example in examples])
    return dict(zip(layout, np.split(values, np.cumsum([*layout.values()])[:-1], 1), strict=True))


@lru_cache
def _layout(rate_hz: float) -> dict[str, int]:
    sizes = {name: len(bands) for name, bands in bands_hz(grid_for(rate_hz)).items()}
    times = {f"{name} at": sizes[name] for name in ("thumps", "clicks", "dips", "ends")}
    return sizes | times | {"timing": 2, "pattern": FLUX_VALUES}


def _usual(timing: Array, strays: list[int]) -> Array:
    """The timings without those of strays, or of a few cut takes, which would let others pass."""
    timing = np.delete(timing, strays, axis=0) if len(strays) < len(timing) else timing
    lengths_s = np.quantile(timing[:, 0], [0.1, 0.9], method="nearest")
    return timing[timing[:, 0] >= shortest_s(lengths_s)]


def timing_s(samples: Array, rate_hz: float) -> Array:
    """How long the signal lasts without any padding, and its longest dropout."""
    still = runs(samples[1:] == samples[:-1])
    lengths = np.diff(still)[:, 0]
    at_end = (still[:, 0] == 0) | (still[:, 1] == len(samples) - 1)
    longest = lengths[~at_end & (lengths > max(16, DROPOUT_S * rate_hz))].max(initial=0)
    return np.array([len(samples) - lengths[at_end].sum(), longest]) / rate_hz
