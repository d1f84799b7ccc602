"""Recordings and label files, read in blocks."""
