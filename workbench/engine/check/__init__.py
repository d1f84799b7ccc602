"""Verdicts on takes against good parts, for a batch or a watched folder."""
