"""The ready-made reports, one a module."""
