"""Levels and sound quality, their calibration and their limits."""
