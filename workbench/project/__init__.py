"""The project store and the model file."""
