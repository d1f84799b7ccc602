"""Pure functions on arrays of samples and spectra."""
