"""The speed of a shaft, from pulses, sound or a log, and the orders that go with it."""
