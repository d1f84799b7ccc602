"""Plots as data, and the renderer for paper. Nothing here knows any acoustics."""
