"""Plots as data, and their export."""
