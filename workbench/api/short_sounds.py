"""Sharper pictures of a short sound, and its pitch."""

from workbench.api.analysis import Analysis, View
from workbench.engine.inspect import short_sounds
from workbench.plots.short_sounds import pitch_plot, sharp_plot

constant_q = Analysis("constant_q", short_sounds.constant_q, [View("constant-q", sharp_plot)])
reassigned = Analysis("reassigned", short_sounds.reassigned, [View("reassigned", sharp_plot)])
pitch = Analysis("pitch", short_sounds.pitch, [View("pitch", pitch_plot)])
