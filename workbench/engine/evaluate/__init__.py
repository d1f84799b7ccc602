"""Testing a recipe on held-out takes, and reading other systems' scores."""
