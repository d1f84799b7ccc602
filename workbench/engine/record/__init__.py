"""Recording from a sound card, with marks and live events."""
