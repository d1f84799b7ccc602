"""The Pass or fail page."""
