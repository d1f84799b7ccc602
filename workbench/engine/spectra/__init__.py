"""Mean spectra, and how two of them differ."""
