"""Errors, units, clips, tables, progress and safe writing."""
