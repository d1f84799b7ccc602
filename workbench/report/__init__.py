"""Figures and tables into documents."""
