"""The speech papers' studies of mismatch and noise, their cues, and segments."""
