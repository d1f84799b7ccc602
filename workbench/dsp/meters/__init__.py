"""Levels, loudness, roughness, tones and modulation, and the filters that they use."""
