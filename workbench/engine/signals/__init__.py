"""Signals beside the sound: rpm, road speed and whatever else was logged."""
