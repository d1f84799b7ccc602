"""Mean spectra, slopes, octave bands and differences."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from workbench.api.analysis import Analysis, View, stamped
from workbench.api.inputs import origin_of
from workbench.api.sound import spectrogram_of
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.core.wording import listed
from workbench.drawing.spec import Figure
from workbench.dsp.spectrum import RESOLUTION_HZ
from workbench.dsp.windows import NAMES, Window, Windowing
from workbench.engine.inspect.picture import FFT_SIZES
from workbench.engine.settings import about
from workbench.engine.spectra.difference import compare
from workbench.engine.spectra.groups import Groups, groups_of, two_of
from workbench.engine.spectra.history import with_histories
from workbench.engine.spectra.job import RESOLUTION_LIMITS_HZ, mean_spectra
from workbench.engine.spectra.result import MOST_SPECTROGRAMS, Band, Difference, Spectra
from workbench.engine.spectra.transfer import Transfer, cross_spectra
from workbench.plots import slopes
from workbench.plots import spectra as plots
from workbench.plots import transfer as transfer_plots
from workbench.plots.difference import difference_figure, difference_table
from workbench.plots.sound import Display
from workbench.plots.spectra import Deviation, Weighted

_By = Annotated[
    str | None, about("A curve for each value. `file` for each recording", metavar="COLUMN")
]
_Resolution = Annotated[
    float,
    about(
        "Between spectral lines. A finer one parts close tones and reaches lower bands",
        *RESOLUTION_LIMITS_HZ,
        options={f"{hz:g} Hz": hz for hz in (0.1, 0.5, 1.0, 2.0, 5.0, 10.0, 25.0, 50.0)},
    ),
]
_Window = Annotated[
    Window,
    about(
        "Hann suits most sounds. Flat top draws a tone's level truly, and Blackman-Harris shows "
        "a faint tone beside a strong one",
        options=NAMES,
    ),
]
_Overlap = Annotated[
    float | None,
    about(
        "Of the segments, in percent. Usually the least at which every moment counts alike",
        0,
        95,
        flag="--overlap",
        label="Overlap",
        options={"Automatic": None} | {f"{p:g}%": p for p in (0.0, 25.0, 50.0, 75.0, 90.0)},
    ),
]
_Equalise = Annotated[
    bool,
    about(
        "Scale each recording to a total of 0 dB, to compare shapes whatever the gain or unit",
        label="Equalise levels",
    ),
]
_Octave = Annotated[
    bool,
    about(
        "Whole octaves of IEC 61260-1, not thirds",
        label="Bands",
        options={"Third octaves": False, "Octaves": True},
    ),
]
_Linear = Annotated[
    Sequence[float],
    about(
        "Use a linear frequency axis from 0 to this. Several are for the rows in turn",
        10,
        5e5,
        flag="--linear-to",
        label="Linear to (Hz)",
    ),
]
_LINEAR_LINES, _LINEAR_RANGE_DB = 128, 70.0  # of a spectrogram on such an axis
_Band = Annotated[Band | None, about("The band to fit, in Hz", metavar="LOW HIGH")]


def _spectra(
    clips: Sequence[Clip] | Mapping[str, Sequence[Clip]],
    by: _By = None,
    *,
    resolution_hz: _Resolution = RESOLUTION_HZ,
    window: _Window = "hann",
    overlap_percent: _Overlap = None,
    equalise: _Equalise = False,
    over_time: bool = False,
    usually_by: str | None = None,
    sensors: Sequence[str] = (),
    progress: Progress = SILENT,
) -> Spectra:
    """Mean spectra of every sensor, for each name of a mapping or each value of the column `by`.

    Without `by`, it is `usually_by` if a recording has that column, else "label" if there are two
    labels or more, else "file". `over_time` adds what slope over time and spectrograms need.
    `sensors` keeps only those of these names. A recording that cannot be used is left out, with
    its message in `errors`.
    """
    if isinstance(clips, Mapping):
        groups = {name: list(each) for name, each in clips.items()}
    else:
        groups = groups_of(clips, by, usually_by)
    share = 0.7 if over_time else 1.0
    windowing = Windowing(window, overlap_percent)
    found = _some_spectra(groups, resolution_hz, windowing, equalise, progress.part(0, share))
    found = _on_sensors(found, sensors)
    return with_histories(found, progress.part(share, 1)) if over_time else found


def _difference(
    reference: Sequence[Clip],
    other: Sequence[Clip] | None = None,
    names: tuple[str, str] = ("Before", "After"),
    *,
    by: _By = None,
    between: Annotated[
        tuple[str, str] | None, about("Which two, if there are more", metavar="REFERENCE OTHER")
    ] = None,
    resolution_hz: _Resolution = RESOLUTION_HZ,
    window: _Window = "hann",
    overlap_percent: _Overlap = None,
    equalise: _Equalise = False,
    sensors: Sequence[str] = (),
    progress: Progress = SILENT,
) -> Difference:
    """Which bands of `other` differ from `reference`, by how many dB, and when.

    Each side is one recording or several. With no `other`, the sides are two of the curves that
    `spectra` would draw. Each sensor is compared with itself: the result's `sensors` has them all,
    and its `sentence` says it in words.
    """
    if other is None:
        names, (reference, other) = two_of(reference, by, between)
    windowing = Windowing(window, overlap_percent)
    first, second = (
        _some_spectra({name: list(clips)}, resolution_hz, windowing, equalise, part)
        for (name, clips), part in progress.part(0, 0.7).shares(
            list(zip(names, (reference, other), strict=True))
        )
    )
    kept = _on_sensors(Spectra([*first.curves, *second.curves]), sensors).curves
    sides = ([curve for curve in side.curves if curve in kept] for side in (first, second))
    found = compare(next(sides), next(sides), progress.part(0.7, 1))
    return replace(found, errors=[*first.errors, *second.errors])


def _transfer(
    clip: Clip,
    channels: Annotated[
        Sequence[str],
        about(
            "Only these, by name or number. One may be a force or a drive signal",
            flag="--use",
            lowest="All sensors",
        ),
    ] = (),
    *,
    resolution_hz: _Resolution = RESOLUTION_HZ,
    window: _Window = "hann",
    overlap_percent: _Overlap = None,
    progress: Progress = SILENT,
) -> Transfer:
    """Cross spectra between a recording's sensors. `response` gives one pair's numbers."""
    windowing = Windowing(window, overlap_percent)
    return cross_spectra(clip, channels, resolution_hz, windowing, progress)


def _on_sensors(found: Spectra, sensors: Sequence[str]) -> Spectra:
    if not sensors:
        return found
    every = found.by_sensor
    kept = [curve for name in sensors for curve in every.get(name, ())]
    if not kept:
        raise InputError(f"There is no sensor {sensors[0]!r}. There are: {listed([*every])}.")
    return replace(found, curves=[curve for curve in found.curves if curve in kept])


def _some_spectra(
    groups: Groups, resolution_hz: float, windowing: Windowing, equalise: bool, progress: Progress
) -> Spectra:
    found = mean_spectra(groups, resolution_hz, equalise, progress, windowing)
    if not found.curves:
        raise InputError(found.errors[0])
    return found


def _bands(
    found: Spectra, octave: _Octave = False, weighting: Weighted = "Z", deviation: Deviation = None
) -> Figure:
    """Overlay third-octave or octave band levels."""
    style = plots.SpectrumStyle(weighting=weighting, deviation=deviation)
    return plots.bands_figure(found, 1 if octave else 3, style)


def _bands_table(found: Spectra, octave: _Octave = False, weighting: Weighted = "Z") -> Table:
    return plots.bands_table(found, 1 if octave else 3, weighting)


def _slope(
    found: Spectra,
    band_hz: _Band = None,
    over_time: Annotated[bool, about("Show slope over time in place of box plots")] = False,
    progress: Progress = SILENT,
) -> Figure:
    """Spectral slopes in dB per octave, and their spread."""
    found = with_histories(found, progress) if over_time else found
    return slopes.slope_figure(found, band_hz, over_time)


def _slope_table(found: Spectra, band_hz: _Band = None) -> Table:
    return slopes.slope_table(found, slopes.checked_band_hz(found, band_hz))


def _overview(
    found: Spectra, band_hz: _Band = None, linear_hz: _Linear = (), progress: Progress = SILENT
) -> Figure:
    """Spectrogram, spectrum and slope by condition.

    These are the vehicle paper's Figures 4 and 7. Without conditions it goes by class or file.
    """
    found, pictures = with_histories(found, progress.part(0, 0.6)), []
    rows = found.curves[:MOST_SPECTROGRAMS] if linear_hz else ()
    for row, step in progress.part(0.6, 1).shares(range(len(rows))):
        curve, top_hz = rows[row], linear_hz[min(row, len(linear_hz) - 1)]
        wanted = _LINEAR_LINES * curve.rate_hz / top_hz
        size = min(FFT_SIZES, key=lambda size: abs(math.log(size / wanted)))
        clip = replace(plots.typical_clip(curve), low_hz=None, high_hz=top_hz)
        pictures += spectrogram_of(clip, Display("linear", size, _LINEAR_RANGE_DB), step)[:1]
    return slopes.overview_figure(found, band_hz, pictures)


def _findings(found: Difference) -> Table:
    return replace(difference_table(found), note=found.sentence)


def _record(found: Difference) -> dict[str, Any]:
    return {"sentence": found.sentence, "bands": difference_table(found).records()}


spectra = Analysis(
    "spectra",
    _spectra,
    [
        View("spectrum", plots.spectrum_figure, plots.spectrum_table),
        View("bands", _bands, _bands_table),
        View("slope", _slope, _slope_table),
        View("by-condition", _overview, _slope_table, {"usually_by": "condition"}),
    ],
    positional=["where"],
    errors=lambda found: found.errors,
)
transfer = Analysis(
    "transfer",
    _transfer,
    [
        View("transfer", transfer_plots.transfer_figure, transfer_plots.summary_table),
        View("coherence", transfer_plots.coherence_plot, transfer_plots.summary_table),
    ],
    about="See how much of one channel follows another, and with what gain, phase and delay.",
    verb="Compare Channels",
    icon="swap-horizontal",
    demo="road_test",
)
difference = Analysis(
    "difference",
    _difference,
    [View("difference", difference_figure, _findings, record=_record)],
    errors=lambda found: found.errors,
)


def difference_of(
    found: Spectra, names: tuple[str, str], progress: Progress = SILENT
) -> Difference:
    """What `difference` gives for two of the named groups of `spectra`, without reading again."""
    given = dict(found.origin.arguments)
    clips = dict(zip(("reference", "other"), map(given.pop("clips").get, names), strict=True))
    first, second = ([curve for curve in found.curves if curve.group == name] for name in names)
    origin = origin_of(difference, **clips, names=names, **given)
    return stamped(compare(first, second, progress), origin)
