"""Recipes, features from clips, training, naming sounds and adapting to a device."""
