"""Mean spectra, slopes, octave bands and differences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from workbench.api.arguments import gather_calibrated
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.dsp.spectrum import RESOLUTION_HZ
from workbench.engine.clips.dataset import Data, SetupLike, Where
from workbench.engine.spectra.difference import compare
from workbench.engine.spectra.groups import Groups, grouped
from workbench.engine.spectra.history import with_histories
from workbench.engine.spectra.job import mean_spectra
from workbench.engine.spectra.result import Difference, MeanSpectrum, Spectra
from workbench.plots.difference import difference_figure, difference_table
from workbench.plots.slopes import checked_band_hz, overview_figure, slope_figure, slope_table
from workbench.plots.spectra import (
    SpectrumStyle,
    bands_figure,
    bands_table,
    spectrum_figure,
    spectrum_table,
)

__all__ = [
    "SpectrumStyle",
    "bands_figure",
    "bands_table",
    "checked_band_hz",
    "difference",
    "difference_figure",
    "difference_table",
    "groups_of",
    "overview_figure",
    "slope_figure",
    "slope_table",
    "spectra",
    "spectrum_figure",
    "spectrum_table",
]


def spectra(
    data: Data | Mapping[str, Data],
    by: str | None = None,
    where: Where = (),
    *,
    resolution_hz: float = RESOLUTION_HZ,
    equalise: bool = False,
    over_time: bool = False,
    pa_per_fs: float | None = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Spectra:
    """Mean spectra of every sensor, for each name of a mapping or each value of the column `by`.

    `by` is "label" if there are two labels or more, else "file". `equalise` scales each recording
    to a total of 0 dB. `over_time` adds what slope over time and spectrograms need. A recording
    that cannot be used is left out, with its message in `errors`.
    """
    if isinstance(data, Mapping):
        groups = {
            name: gather_calibrated(each, where, pa_per_fs, setup) for name, each in data.items()
        }
    else:
        groups = groups_of(gather_calibrated(data, where, pa_per_fs, setup), by)
    share = 0.7 if over_time else 1.0
    found = _some_spectra(groups, resolution_hz, equalise, progress.part(0, share))
    return with_histories(found, progress.part(share, 1)) if over_time else found


def difference(
    reference: Data,
    other: Data,
    names: tuple[str, str] = ("Before", "After"),
    *,
    resolution_hz: float = RESOLUTION_HZ,
    equalise: bool = False,
    pa_per_fs: float | None = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Difference:
    """Which bands of `other` differ from `reference`, by how many dB, and when.

    Each side is one recording or several. Each sensor is compared with itself: the result's
    `sensors` has them all, and its `sentence` says it in words.
    """
    sides: list[Sequence[MeanSpectrum]] = []
    errors: list[str] = []
    for index, (name, data) in enumerate(zip(names, (reference, other), strict=True)):
        part = progress.part(0.35 * index, 0.35 * (index + 1))
        found = _some_spectra(
            {name: gather_calibrated(data, (), pa_per_fs, setup)}, resolution_hz, equalise, part
        )
        sides.append(found.curves)
        errors += found.errors
    return replace(compare(sides[0], sides[1], progress.part(0.7, 1)), errors=errors)


def groups_of(clips: list[Clip], by: str | None = None) -> Groups:
    """The clips of each curve that `spectra` would draw."""
    has_classes = len({clip.label for clip in clips} - {""}) > 1
    return grouped(clips, by or ("label" if has_classes else "file"))


def _some_spectra(
    groups: Groups, resolution_hz: float, equalise: bool, progress: Progress
) -> Spectra:
    found = mean_spectra(groups, resolution_hz, equalise, progress)
    if not found.curves:
        raise InputError(found.errors[0])
    return found
