"""The arithmetic of frame features: cepstra, linear prediction and the cues to whisper."""
