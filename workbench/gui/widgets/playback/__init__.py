"""Playing sounds, for every page."""
