"""The vehicle paper's studies, and sweeps of any recipe."""
