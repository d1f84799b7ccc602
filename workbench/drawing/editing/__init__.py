"""A user's edits of a figure: a plain value, and the pure functions that apply it."""
