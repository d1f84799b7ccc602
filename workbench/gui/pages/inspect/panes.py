"""Which plots a picture is shown in, and how high each is."""

from dataclasses import dataclass
from typing import Literal

from workbench.core.units import reference
from workbench.drawing.spec import Axis, Plot
from workbench.engine.inspect.picture import Picture
from workbench.plots import sound

MOST_SPECTROGRAMS = 3  # more channels than this share a plot, as its lanes


@dataclass(frozen=True)
class Pane:
    """One of the plots, and its channels in the order of their places on its y axis."""

    kind: Literal["waveform", "spectrogram", "lanes", "curve"]
    plot: Plot
    channels: tuple[int, ...] = ()
    height: float = 1.0


def curve_pane(plot: Plot) -> Pane:
    """A curve over time. A heatmap needs more height than a line."""
    return Pane("curve", plot, height=2.4 if plot.y.categories else 1.4)


def panes_of(
    picture: Picture, axis: Axis, display: sound.Display, tops_db: dict[str, float]
) -> list[Pane]:
    """The waveform, then the spectrograms."""
    channels, panes = picture.view.channels, []
    if display.waveform or picture.spectrogram is None:
        height = 1 + 0.12 * (len(channels) - 1)
        panes.append(Pane("waveform", sound.waveform_plot(picture), channels, height))
    if picture.spectrogram is None:
        return panes
    plots = sound.spectrogram_plots(picture, axis, display, tops_db)
    by_channel, height = dict(zip(channels, plots, strict=True)), 3.2 / len(channels)
    if len(channels) <= MOST_SPECTROGRAMS:
        return [*panes, *(Pane("spectrogram", p, (c,), height) for c, p in by_channel.items())]
    units = [reference(each.unit).level_unit for each in picture.channels]
    for unit in dict.fromkeys(units):
        group = tuple(c for c, own in zip(channels, units, strict=True) if own == unit)
        plot = sound.in_lanes([by_channel[each] for each in group])
        panes.append(Pane("lanes", plot, group[::-1], height * len(group)))
    return panes
