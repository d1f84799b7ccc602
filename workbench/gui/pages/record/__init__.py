"""Recording from a sound card."""
