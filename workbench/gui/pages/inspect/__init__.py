"""The Inspect workspace: see, hear and label one recording."""
