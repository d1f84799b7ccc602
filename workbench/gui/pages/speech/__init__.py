"""The Mismatch, Noise level and Segments pages."""
