"""The default recogniser's description of a sound, and the sound's variations."""
