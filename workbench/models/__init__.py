"""Gaussians, mixtures, classifiers and detection metrics."""
