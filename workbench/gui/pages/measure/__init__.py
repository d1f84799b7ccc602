"""Calibration, measurements and limit profiles in the window."""
