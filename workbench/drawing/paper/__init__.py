"""The matplotlib renderer. `plots.export` is the way in."""
