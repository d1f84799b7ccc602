"""Constant-Q and reassigned spectrograms, and pitch tracks."""

from typing import Annotated

import numpy as np

from workbench.core.units import reference
from workbench.drawing.spec import Axis, ColourBar, Image, Line, Plot, Role
from workbench.engine.inspect.short_sounds import Pitch, SharpSpectrogram
from workbench.engine.settings import about
from workbench.plots.sound import time_axis, top_level_db


def sharp_plot(
    found: SharpSpectrogram,
    range_db: Annotated[float, about("What the colours cover", 1, 300)] = 60.0,
    top_db: Annotated[float | None, about("The brightest level", -300, 300)] = None,
) -> Plot:
    """The spectrogram, on the frequency scale of its rows."""
    top_db = top_level_db(found.levels_db) if top_db is None else top_db
    unit, band_hz = reference(found.channel.unit).level_unit, (*found.edges_hz[[0, -1]].tolist(),)
    bar = ColourBar("Level", unit, (top_db - range_db, top_db), "spectrogram")
    y = Axis("Frequency", "Hz", "log" if found.is_log else "linear", band_hz)
    title = f"{found.method} spectrogram of {found.clip.name}, {found.channel.name}"
    image = Image(found.levels_db, found.span_s, band_hz, bar)
    return Plot(title, time_axis(*found.span_s), y, [image])


def pitch_plot(found: Pitch) -> Plot:
    """The track, with gaps where there is no pitch."""
    known = found.pitch_hz[np.isfinite(found.pitch_hz)]
    limits = (0.9 * known.min(), 1.1 * known.max()) if len(known) else found.range_hz
    note = "" if len(known) else "No pitch was found. Give a band that leaves other sounds out."
    line = Line(found.times_s, found.pitch_hz, colour=Role.ACCENT, width=2.0)
    title = f"Pitch of {found.clip.name}, {found.channel.name}"
    return Plot(title, time_axis(*found.span_s), Axis("Pitch", "Hz", limits=limits), [line], note)
