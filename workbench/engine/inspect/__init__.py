"""Looking at, listening to and labelling one open recording."""
