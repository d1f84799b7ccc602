"""Noise Workbench."""
