"""Synthetic signals that a rig records beside its sensors."""

import numpy as np


def tacho(frames, rate_hz, pulses_hz=25.0, duty=0.3, height=0.7, seed=0):
    """A pulse train with a little noise. `pulses_hz` may have a value for every frame."""
    turns = np.cumsum(np.broadcast_to(pulses_hz, frames)) / rate_hz + 0.4
    noise = 0.002 * np.random.default_rng(seed).standard_normal(frames)
    return (height * (turns % 1 < duty) + noise).astype(np.float32)


def with_tacho(samples, rate_hz, **shape):
    """The samples [frames] or [frames, channels], with a tacho as a last channel."""
    return np.column_stack([samples, tacho(len(samples), rate_hz, **shape)])
