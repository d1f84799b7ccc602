"""Gathering clips, and reading and surveying their sound."""
